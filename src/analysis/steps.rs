//! Times over instances, from the easiest to the hardest: the cactus plot and the performance profile.

use super::pairing::standings;
use super::{Dataset, Measure, Record, group_by};

/// How many instances are solved within each cost, from the least cost up.
pub(crate) struct StepCurve {
    /// None for the virtual best solver.
    pub solver: Option<usize>,
    pub points: Vec<StepPoint>,
}

#[derive(Clone, Copy)]
pub(crate) struct StepPoint {
    /// Seconds, or a multiple of the fastest time.
    pub cost: f64,
    /// The instances solved within that cost, or their share.
    pub solved: f64,
    /// The instance that makes the step, and who solved it.
    pub question: u32,
    pub solver: usize,
}

/// One solver's success on one instance.
struct Success {
    question: u32,
    solver: usize,
    seconds: f64,
    /// The share of its orders and seeds that solved the instance.
    weight: f64,
}

/// By instance, as the cases are, and fastest first.
fn successes(data: &Dataset, records: &[&Record]) -> Vec<Success> {
    let mut successes = Vec::new();
    for (solver, records) in group_by(records.iter().copied(), |record| data.solver(record)) {
        successes.extend(standings(data, &Measure::Time, &records).filter_map(|standing| {
            let seconds = standing.log_cost()?.exp();
            Some(Success { question: standing.question, solver, seconds, weight: standing.success() })
        }));
    }
    successes.sort_by(|a, b| a.question.cmp(&b.question).then(a.seconds.total_cmp(&b.seconds)));
    successes
}

/// The instances that a solver adds to its curve at one cost.
struct Increment<'a> {
    /// None for the virtual best solver.
    solver: Option<usize>,
    success: &'a Success,
    cost: f64,
    weight: f64,
}

/// Sums each solver's weights in the order of cost.
fn accumulate(increments: Vec<Increment>, unit: f64) -> Vec<StepCurve> {
    let mut curves = Vec::new();
    for (solver, mut increments) in group_by(increments, |increment| increment.solver) {
        increments.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut points = Vec::with_capacity(increments.len());
        let mut sum = 0.0;
        for Increment { cost, weight, success, .. } in increments {
            sum += weight;
            points.push(StepPoint { cost, solved: sum / unit, question: success.question, solver: success.solver });
        }
        curves.push(StepCurve { solver, points });
    }
    curves
}

/// The instances that each solver solves within a time. The virtual best, where there is a choice, comes first.
pub(crate) fn cactus(data: &Dataset, records: &[&Record]) -> Vec<StepCurve> {
    let successes = successes(data, records);
    let mut increments: Vec<_> = successes
        .iter()
        .map(|success| Increment {
            solver: Some(success.solver),
            success,
            cost: success.seconds,
            weight: success.weight,
        })
        .collect();
    if successes.iter().any(|success| success.solver != successes[0].solver) {
        for instance in successes.chunk_by(|a, b| a.question == b.question) {
            let mut best = 0.0;
            for success in instance {
                if success.weight > best {
                    let weight = success.weight - best;
                    increments.push(Increment { solver: None, success, cost: success.seconds, weight });
                    best = success.weight;
                }
            }
        }
    }
    accumulate(increments, 1.0)
}

/// The share of the solvable instances that each solver solves within a factor of the fastest (Dolan and Moré).
pub(crate) fn profile(data: &Dataset, records: &[&Record], instances: usize) -> Vec<StepCurve> {
    let (successes, mut increments) = (successes(data, records), Vec::new());
    for instance in successes.chunk_by(|a, b| a.question == b.question) {
        let fastest = instance[0].seconds;
        for success in instance {
            let cost = success.seconds / fastest;
            increments.push(Increment { solver: Some(success.solver), success, cost, weight: success.weight });
        }
    }
    accumulate(increments, instances as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::analysis::{LineUp, line_ups};
    use crate::record::Status;

    #[test]
    fn the_virtual_best_takes_each_instance_from_its_fastest_solver() {
        let data = dataset([
            Fake::tour("a", 5, 1.0),
            Fake::tour("a", 6, 4.0),
            Fake::tour("b", 5, 0.1).ending(Status::GaveUp),
            Fake::tour("b", 6, 2.0),
            Fake::tour("a", 7, 9.0),
        ]);
        let line_ups = line_ups(&data, Vec::from_iter(&data.records));
        let [LineUp { instances: 2, records: both, .. }, LineUp { instances: 1, .. }] = &line_ups[..] else {
            panic!("the instance that only one solver met is not apart")
        };
        let pairs = |steps: StepCurve| Vec::from_iter(steps.points.iter().map(|point| (point.cost, point.solved)));
        let points = |curves: Vec<StepCurve>| curves.into_iter().map(pairs).collect::<Vec<_>>();
        let solved = [vec![(1.0, 1.0), (2.0, 2.0)], vec![(1.0, 1.0), (4.0, 2.0)], vec![(2.0, 1.0)]];
        assert_eq!(points(cactus(&data, both)), solved);
        assert_eq!(points(profile(&data, both, 2)), [vec![(1.0, 0.5), (2.0, 1.0)], vec![(1.0, 0.5)]]);
    }
}
