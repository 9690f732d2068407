//! A benchmark for each kernel. Each asserts its answer before it is timed.

mod classic;
mod construct;
mod probability;
mod search;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use knightsweep::{Answer, Budget, Registry, Task};

/// Times a solver on a task as `solver/label`, once `check` has seen its answer and its node count.
fn bench(criterion: &mut Criterion, solver: &str, label: &str, task: &Task, check: impl Fn(&Answer, u64)) {
    let id = format!("{solver}/{label}");
    let solver = classic::with_formulas(Registry::default()).solver(solver).unwrap();
    let solve = || {
        let mut budget = Budget::new(Duration::from_secs(600));
        (solver.solve(black_box(task), &mut budget).unwrap(), budget.nodes())
    };
    let mut checked = false;
    criterion.bench_function(&id, |bencher| {
        if !std::mem::replace(&mut checked, true) {
            let (answer, nodes) = solve();
            check(&answer, nodes);
        }
        bencher.iter(solve);
    });
}

criterion_group! {
    name = solvers;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = probability::benches, classic::benches, construct::benches, search::benches
}
criterion_main!(solvers);
