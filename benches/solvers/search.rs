//! The solvers that decide any board.

use criterion::Criterion;

pub fn benches(_: &mut Criterion) {}
