//! Construction and counting.

use criterion::Criterion;

pub fn benches(_: &mut Criterion) {}
