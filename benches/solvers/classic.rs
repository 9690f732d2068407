//! Backtracking and the Warnsdorff family.

use criterion::Criterion;

pub fn benches(_: &mut Criterion) {}
