//! Times as curves: against a size, and over instances from the easiest to the hardest.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use super::pairing::standings;
use super::stats::{Growth, Interval, Observation, straddle};
use super::{Dataset, Record, group_by};
use crate::case::Problem;
use crate::record::Status;

/// What a case cost, in seconds. Any answer ranks before a limit, and any limit before a failure.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum CaseTime {
    Took(f64),
    /// It hit a limit, so it needs more than this.
    Over(f64),
    /// It hit a limit or is taken to, and has no time at all.
    Skipped,
    Failed,
}

impl CaseTime {
    /// None for an answer without a sample.
    pub fn of(record: &Record) -> Option<Self> {
        match record.status {
            Status::Solved | Status::NoTour => record.seconds().map(Self::Took),
            // The limit is of wall time, and the case may have had far less on a CPU.
            Status::Timeout => Some(record.seconds().map_or(Self::Skipped, Self::Over)),
            Status::NodeLimit => Some(record.seconds().map_or(Self::Failed, Self::Over)),
            Status::Skipped => Some(Self::Skipped),
            _ => Some(Self::Failed),
        }
    }

    pub fn seconds(self) -> Option<f64> {
        match self {
            Self::Took(seconds) | Self::Over(seconds) => Some(seconds),
            Self::Skipped | Self::Failed => None,
        }
    }

    pub fn rank(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }

    /// Interpolates in log time. The result is no surer than the upper of its two neighbours.
    fn quantile(sorted: &[Self], share: f64) -> Option<Self> {
        let (below, above, weight) = straddle(sorted, share)?;
        let between = |seconds: f64| below.seconds().map_or(seconds, |low| low * (seconds / low).powf(weight));
        Some(match above {
            Self::Took(seconds) => Self::Took(between(seconds)),
            Self::Over(seconds) => Self::Over(between(seconds)),
            Self::Skipped | Self::Failed => above,
        })
    }
}

/// The middle of some cases' costs, failures included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeSummary {
    pub median: CaseTime,
    /// The quartiles of several cases, or the fastest and slowest sample of a single one.
    pub spread: Option<Interval>,
}

impl TimeSummary {
    /// None if the median was never measured.
    pub fn of(data: &Dataset, records: &[&Record]) -> Option<Self> {
        let mut costs: Vec<CaseTime> = records.iter().filter_map(|record| CaseTime::of(record)).collect();
        costs.sort_by(CaseTime::rank);
        let quartile = |share| CaseTime::quantile(&costs, share)?.seconds();
        let ends = match records {
            [only] => only.is_decided().then(|| data.extremes(only).into()),
            _ => quartile(0.25).zip(quartile(0.75)),
        };
        let spread = ends.map(|(a, b): (f64, f64)| Interval { low: a.min(b), high: a.max(b) });
        let median = CaseTime::quantile(&costs, 0.5).filter(|&median| median != CaseTime::Skipped)?;
        Some(Self { median, spread })
    }
}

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
    let solvable = data.attempts(problem).filter(|record| data.is_solvable(record));
    let mut fits = Vec::new();
    for (solver, mut records) in group_by(solvable, |record| data.solver(record)) {
        for &variable in variables {
            let growth = Growth::fit(curves(data, &mut records, variable));
            fits.push(Fit { solver: &data.solvers[solver], variable, growth });
        }
    }
    fits
}

fn curves(data: &Dataset, records: &mut [&Record], variable: Variable) -> Vec<Vec<Observation>> {
    let size = |record: &Record| variable.of(data, record);
    let curve = |record: &Record| {
        let instance = data.instance(record);
        match variable {
            Variable::Squares => (data.shape(record), instance.start, instance.k, instance.closed),
            Variable::K => (data.question(record).board, instance.start, None, None),
        }
    };
    let observe = |cases: &[&Record]| {
        let median = TimeSummary::of(data, cases)?.median;
        let censored = matches!(median, CaseTime::Over(_));
        Some(Observation { size: size(cases[0])? as f64, seconds: median.seconds()?, censored })
    };
    records.sort_by_key(|record| (curve(record), size(record)));
    records
        .chunk_by(|a, b| curve(a) == curve(b))
        .map(|records| records.chunk_by(|a, b| size(a) == size(b)).filter_map(observe).collect())
        .collect()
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
}

/// The cases of the instances that one set of solvers was given.
pub(crate) struct LineUp<'a> {
    pub instances: usize,
    pub records: Vec<&'a Record>,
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
    let mut records = solvable.to_vec();
    records.sort_by_key(|record| record.question);
    let solvers = |cases: &&[&Record]| BTreeSet::from_iter(cases.iter().map(|record| data.solver(record)));
    let mut line_ups = Vec::from_iter(group_by(records.chunk_by(|a, b| a.question == b.question), solvers));
    line_ups.sort_by_key(|(solvers, instances)| Reverse((solvers.len() > 1, instances.len())));
    line_ups
        .into_iter()
        .map(|(_, instances)| LineUp { instances: instances.len(), records: instances.concat() })
        .collect()
}

/// By instance, and fastest first.
fn successes(data: &Dataset, records: &[&Record]) -> Vec<Success> {
    let mut successes = Vec::new();
    for (solver, mut records) in group_by(records.iter().copied(), |record| data.solver(record)) {
        records.sort_by_key(|record| record.question);
        successes.extend(standings(data, &super::Measure::Time, &records).filter_map(|standing| {
            let seconds = standing.log_cost()?.exp();
            Some(Success { question: standing.question, solver, seconds, weight: standing.success() })
        }));
    }
    successes.sort_by(|a, b| a.question.cmp(&b.question).then(a.seconds.total_cmp(&b.seconds)));
    successes
}

/// The instances that a solver adds to its curve at one cost.
struct Increment {
    /// None for the virtual best solver.
    solver: Option<usize>,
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
        for Increment { cost, weight, .. } in increments {
            sum += weight;
            points.push(StepPoint { cost, solved: sum / unit });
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
        .map(|success| Increment { solver: Some(success.solver), cost: success.seconds, weight: success.weight })
        .collect();
    if successes.iter().any(|success| success.solver != successes[0].solver) {
        for instance in successes.chunk_by(|a, b| a.question == b.question) {
            let mut best = 0.0;
            for success in instance {
                if success.weight > best {
                    increments.push(Increment { solver: None, cost: success.seconds, weight: success.weight - best });
                    best = success.weight;
                }
            }
        }
    }
    accumulate(increments, 1.0)
}

/// The share of the solvable instances that each solver solves within a factor of the fastest (Dolan and Moré).
pub(crate) fn profile(data: &Dataset, records: &[&Record], instances: usize) -> Vec<StepCurve> {
    let mut increments = Vec::new();
    for instance in successes(data, records).chunk_by(|a, b| a.question == b.question) {
        let fastest = instance[0].seconds;
        for success in instance {
            let cost = success.seconds / fastest;
            increments.push(Increment { solver: Some(success.solver), cost, weight: success.weight });
        }
    }
    accumulate(increments, instances as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::analysis::stats::Law;

    #[test]
    fn a_median_counts_limits_and_failures_as_the_slowest() {
        for (status, expected) in [(Status::Timeout, CaseTime::Over(4.0)), (Status::GaveUp, CaseTime::Failed)] {
            let lost = |side| Fake::tour("a", side, 4.0).ending(status);
            let data = dataset([lost(5), Fake::tour("a", 6, 2.0), Fake::tour("a", 7, 1.0), lost(8), lost(9)]);
            let median = |count| TimeSummary::of(&data, &Vec::from_iter(&data.records[..count])).unwrap().median;
            assert_eq!((median(3), median(5)), (CaseTime::Took(2.0), expected));
        }
    }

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
        let [LineUp { instances: 2, records: both }, LineUp { instances: 1, .. }] = &line_ups[..] else {
            panic!("the instance that only one solver met is not apart")
        };
        let pairs = |steps: StepCurve| Vec::from_iter(steps.points.iter().map(|point| (point.cost, point.solved)));
        let points = |curves: Vec<StepCurve>| curves.into_iter().map(pairs).collect::<Vec<_>>();
        let solved = [vec![(1.0, 1.0), (2.0, 2.0)], vec![(1.0, 1.0), (4.0, 2.0)], vec![(2.0, 1.0)]];
        assert_eq!(points(cactus(&data, both)), solved);
        assert_eq!(points(profile(&data, both, 2)), [vec![(1.0, 0.5), (2.0, 1.0)], vec![(1.0, 0.5)]]);
    }
}
