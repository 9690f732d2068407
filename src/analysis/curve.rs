//! Times as curves: against a size, and over instances from the easiest to the hardest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::pairing::standings;
use super::stats::{Growth, Observation};
use super::{CaseCost, Dataset, Measure, Record, group_by};
use crate::case::Problem;

/// What a time may grow with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    Squares,
    K,
}

impl Variable {
    pub fn name(self) -> &'static str {
        match self {
            Self::Squares => "squares",
            Self::K => "k",
        }
    }

    /// None where a log axis has no place for it.
    pub fn of(self, data: &Dataset, record: &Record) -> Option<u64> {
        let instance = data.instance(record);
        match self {
            Self::Squares => Some(instance.squares),
            Self::K => instance.k.filter(|&k| k > 0),
        }
    }
}

/// One solver's growth in one variable, if there are enough sizes to tell.
pub(crate) struct Fit<'a> {
    pub solver: &'a str,
    pub variable: Variable,
    pub growth: Option<Growth>,
}

/// Fits each solver's median times along every curve on which only the variable changes.
pub(crate) fn fit_growth(data: &Dataset, problem: Problem) -> Vec<Fit<'_>> {
    let variables =
        if problem == Problem::Probability { &[Variable::Squares, Variable::K][..] } else { &[Variable::Squares] };
    let solvable = || data.attempts(problem).filter(|record| data.is_solvable(record));
    let mut fits: BTreeMap<usize, Vec<Fit>> = BTreeMap::new();
    for &variable in variables {
        for (solver, curves) in curves(data, solvable(), variable) {
            let fit = Fit { solver: &data.solvers[solver], variable, growth: Growth::fit(curves) };
            fits.entry(solver).or_default().push(fit);
        }
    }
    fits.into_values().flatten().collect()
}

/// Each solver's curves.
fn curves<'a>(
    data: &'a Dataset,
    records: impl Iterator<Item = &'a Record>,
    variable: Variable,
) -> BTreeMap<usize, Vec<Vec<Observation>>> {
    let place = |record: &Record| {
        let instance = data.instance(record);
        let (boards, k) = match variable {
            Variable::Squares => (data.shape(record), instance.k),
            Variable::K => (data.question(record).board, None),
        };
        let curve = (boards, instance.start, k, instance.closed, instance.piece, instance.end().is_some());
        (data.solver(record), curve, variable.of(data, record))
    };
    let mut points: BTreeMap<_, Vec<CaseCost>> = BTreeMap::new();
    let mut records = records.peekable();
    while let Some(first) = records.next() {
        // The orders and seeds of one solver on one instance come together, and need only one look-up.
        let is_alike = |next: &&Record| next.question == first.question && data.solver(next) == data.solver(first);
        let run = std::iter::once(first).chain(std::iter::from_fn(|| records.next_if(is_alike)));
        points.entry(place(first)).or_default().extend(run.filter_map(CaseCost::time));
    }
    let mut curves: BTreeMap<usize, BTreeMap<_, Vec<Observation>>> = BTreeMap::new();
    for ((solver, curve, size), mut costs) in points {
        let observation = size.zip(CaseCost::quantile(&mut costs, 0.5)).and_then(|(size, (median, _))| {
            Some(Observation {
                size: size as f64,
                seconds: median.value()?,
                censored: matches!(median, CaseCost::Over(_)),
            })
        });
        curves.entry(solver).or_default().entry(curve).or_default().extend(observation);
    }
    curves.into_iter().map(|(solver, curves)| (solver, curves.into_values().collect())).collect()
}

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

/// The cases of the instances that one set of solvers was given.
pub(crate) struct LineUp<'a> {
    pub instances: usize,
    /// By instance.
    pub records: Vec<&'a Record>,
    /// Their places in the dataset, in order.
    pub solvers: Vec<usize>,
}

/// One solver's success on one instance.
struct Success {
    question: u32,
    solver: usize,
    seconds: f64,
    /// The share of its orders and seeds that solved the instance.
    weight: f64,
}

/// The solvable cases, split by the set of solvers that their instance was put to, since only there is the race fair.
/// Line-ups with a rival come first, and of those the one with the most instances.
pub(crate) fn line_ups<'a>(data: &Dataset, solvable: &[&'a Record]) -> Vec<LineUp<'a>> {
    let mut records = std::borrow::Cow::from(solvable);
    if !records.is_sorted_by_key(|record| record.question) {
        records.to_mut().sort_by_key(|record| record.question);
    }
    let solvers = |cases: &&[&Record]| {
        let runs = cases.chunk_by(|a, b| data.solver(a) == data.solver(b));
        let mut solvers = Vec::from_iter(runs.map(|run| data.solver(run[0])));
        solvers.sort_unstable();
        solvers.dedup();
        solvers
    };
    let mut line_ups = Vec::from_iter(group_by(records.chunk_by(|a, b| a.question == b.question), solvers));
    line_ups.sort_by_key(|(solvers, instances)| Reverse((solvers.len() > 1, instances.len())));
    line_ups
        .into_iter()
        .map(|(solvers, instances)| LineUp { instances: instances.len(), records: instances.concat(), solvers })
        .collect()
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
    use crate::analysis::stats::Law;
    use crate::record::Status;

    #[test]
    fn growth_is_fitted_within_shapes() {
        let case = |shape, side: u32, factor| Fake { shape, ..Fake::tour("a", side, factor * f64::from(side).powi(4)) };
        let data = dataset((5..10).flat_map(|side| [case("rect", side, 1e-3), case("torus", side + 9, 1e-7)]));
        let law = fit_growth(&data, Problem::Tour)[0].growth.unwrap().law;
        assert!(matches!(law, Law::Power(exponent) if (exponent - 2.0).abs() < 1e-9), "{law:?}");
    }

    #[test]
    fn the_virtual_best_takes_each_instance_from_its_fastest_solver() {
        let data = dataset([
            Fake::tour("a", 5, 1.0),
            Fake::tour("a", 6, 4.0),
            Fake::tour("b", 5, 0.1).ending(Status::GaveUp),
            Fake::tour("b", 6, 2.0),
            Fake::tour("a", 7, 9.0),
        ]);
        let line_ups = line_ups(&data, &Vec::from_iter(&data.records));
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
