//! The probability solvers.

use criterion::Criterion;

pub fn benches(_: &mut Criterion) {}
