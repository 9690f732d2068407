//! Whether a solver's speed changed between two runs, or only the machine's.

use std::collections::BTreeMap;

use super::stats::{Interval, Mean, quantile};
use super::{CaseSummary, Dataset, PairedDifferences, Record};
use crate::record::Status;
use crate::solver::Problem;

/// The most that is put down to a slow spell of the machine: a busy neighbour on the same core can halve its pace.
const MAX_DRIFT: f64 = 2.0;
/// A whole run may drift by this many standard deviations of a case's log ratio. On a shared virtual machine, six
/// still gave false alarms.
const DRIFT_DEVIATIONS: f64 = 10.0;

/// One solver's time in the new sweep over its time in the old.
pub(crate) struct Speed<'a> {
    pub problem: Problem,
    pub solver: &'a str,
    pub cases: u64,
    /// The geometric mean over the cases.
    pub ratio: f64,
    pub interval: Option<Interval>,
    /// The factor by which the machine alone may have changed the time.
    pub noise: f64,
    pub verdict: SpeedVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum SpeedVerdict {
    /// The whole interval lies within the threshold.
    Same,
    /// A change past the threshold is neither shown nor ruled out.
    Inconclusive,
    Slower,
    Faster,
}

/// The times of the cases that two runs share, by problem and solver.
pub(super) struct SpeedSamples<'a> {
    after: &'a Dataset,
    solvers: BTreeMap<(Problem, usize), Sums>,
}

#[derive(Default)]
struct Sums {
    ratios: PairedDifferences,
    squared_ratios: Mean,
    /// In each run, the factors by which the cases' median samples lie above their fastest.
    jitters: [Vec<f32>; 2],
}

impl<'a> SpeedSamples<'a> {
    pub fn new(after: &'a Dataset) -> Self {
        Self { after, solvers: BTreeMap::new() }
    }

    /// Adds a case that both runs have. `record` is from the new run.
    pub fn add(&mut self, record: &Record, old: &CaseSummary, new: &CaseSummary) {
        let sums = self.solvers.entry((self.after.problem(record), record.solver())).or_default();
        if let Some(ratio) = log_ratio(old, new) {
            sums.ratios.push_on_board(self.after.instance_info(record).board, ratio);
            sums.squared_ratios.add(ratio * ratio);
        }
        sums.jitters.iter_mut().zip([old, new]).for_each(|(jitters, case)| jitters.extend(case.jitter));
    }

    /// The speed of each solver that has times in both runs.
    pub fn judge(self, threshold: f64) -> Vec<Speed<'a>> {
        let after = self.after;
        let ratios = |((problem, solver), sums): ((_, usize), _)| LogRatios::new(problem, &after.solvers[solver], sums);
        speeds(&Vec::from_iter(self.solvers.into_iter().filter_map(ratios)), threshold)
    }
}

fn speeds<'a>(by_solver: &[LogRatios<'a>], threshold: f64) -> Vec<Speed<'a>> {
    // A machine that changes its pace does so from moment to moment too, which scatters the cases' ratios.
    let scatter = Mean::merged(by_solver.iter().map(|solver| solver.variance)).value().unwrap_or(0.0).sqrt();
    let unsteadiness = (DRIFT_DEVIATIONS * scatter).exp().min(MAX_DRIFT);
    // Whichever solver is judged, the other that moved most in its direction is among the two at that end.
    let mut by_mean: Vec<_> = by_solver.iter().collect();
    by_mean.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let extremes: Vec<_> = by_mean.iter().take(2).chain(by_mean.iter().rev().take(2)).copied().collect();
    let speed = |solver: &LogRatios<'a>| {
        // The solvers take turns, so the machine cannot have slowed one and spared all the others.
        let others = extremes.iter().filter(|other| !std::ptr::eq(**other, solver));
        let shared = others.map(|other| (other.mean * solver.mean.signum()).exp()).reduce(f64::max);
        solver.judge(threshold, unsteadiness.min(shared.unwrap_or(unsteadiness)))
    };
    by_solver.iter().map(speed).collect()
}

/// One solver's log ratios of new time to old.
struct LogRatios<'a> {
    problem: Problem,
    solver: &'a str,
    ratios: PairedDifferences,
    mean: f64,
    variance: Mean,
    jitter: f64,
}

impl<'a> LogRatios<'a> {
    fn new(problem: Problem, solver: &'a str, Sums { ratios, squared_ratios, jitters }: Sums) -> Option<Self> {
        let mean = ratios.total.value()?;
        let variance = Mean { sum: (squared_ratios.sum - mean * ratios.total.sum).max(0.0), ..squared_ratios };
        let jitter = jitters.into_iter().filter_map(median).fold(1.0, f64::max);
        Some(Self { problem, solver, ratios, mean, variance, jitter })
    }

    /// Gives the solver's verdict. `drift` is the factor by which the machine's pace may have changed.
    fn judge(&self, threshold: f64, drift: f64) -> Speed<'a> {
        let (ratio, interval) = (self.mean.exp(), self.ratios.interval().map(Interval::exp));
        // Too few cases for an interval must all agree, and may all have fallen into one slow spell.
        let (ends, drift) = match interval {
            Some(Interval { low, high }) => (vec![low, high], drift),
            None => (self.ratios.by_unit().into_iter().map(f64::exp).collect(), MAX_DRIFT),
        };
        let noise = self.jitter.max(drift);
        let verdict = if ends.iter().all(|end| *end > threshold * noise) {
            SpeedVerdict::Slower
        } else if ends.iter().all(|end| 1.0 / end > threshold * noise) {
            SpeedVerdict::Faster
        } else if ends.iter().all(|end| end.max(1.0 / end) <= threshold) {
            SpeedVerdict::Same
        } else {
            SpeedVerdict::Inconclusive
        };
        let cases = self.ratios.total.count as u64;
        Speed { problem: self.problem, solver: self.solver, cases, ratio, interval, noise, verdict }
    }
}

impl Speed<'_> {
    pub fn is_changed(&self) -> bool {
        matches!(self.verdict, SpeedVerdict::Slower | SpeedVerdict::Faster)
    }
}

/// The logarithm of the new time over the old, where the two can be compared.
fn log_ratio(old: &CaseSummary, new: &CaseSummary) -> Option<f64> {
    let ratio = (new.fastest? / old.fastest?).ln();
    // A time-out is a lower bound, which tells something only if it lies above the other time.
    let comparable = match (old.status, new.status) {
        (Status::Timeout, status) => status.is_repeated() && ratio < 0.0,
        (status, Status::Timeout) => status.is_repeated() && ratio > 0.0,
        (Status::NodeLimit, Status::NodeLimit) => old.nodes == new.nodes,
        (then, now) => then == now && then.is_repeated(),
    };
    comparable.then_some(ratio)
}

fn median(factors: Vec<f32>) -> Option<f64> {
    quantile(&mut Vec::from_iter(factors.into_iter().map(f64::from)), 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset, diff};

    #[test]
    fn a_change_of_speed_must_pass_the_threshold_and_the_noise() {
        let sweep = |cases: u32, samples: [f64; 3], status| {
            dataset(
                (5..5 + cases)
                    .map(|side| Fake { samples: samples.into(), ..Fake::tour("a", side, 0.0).ending(status) }),
            )
        };
        for (samples, status, verdict) in [
            ([1.1, 1.1, 1.1], Status::Solved, SpeedVerdict::Same),
            ([1.0, 3.0, 9.0], Status::Solved, SpeedVerdict::Same),
            ([1.5, 2.2, 2.5], Status::Solved, SpeedVerdict::Inconclusive),
            ([3.0, 3.1, 3.2], Status::Solved, SpeedVerdict::Slower),
            ([0.3, 0.3, 0.4], Status::Solved, SpeedVerdict::Faster),
            ([9.0, 9.0, 9.0], Status::Timeout, SpeedVerdict::Slower),
        ] {
            for cases in [1, 20] {
                let (old, new) = (sweep(cases, [1.0; 3], Status::Solved), sweep(cases, samples, status));
                assert_eq!(diff(&old, &new, 1.25).speeds[0].verdict, verdict, "{samples:?}");
            }
        }
        let (old, cut_short) = (sweep(20, [1.0; 3], Status::Solved), sweep(20, [0.1; 3], Status::Timeout));
        assert!(diff(&old, &cut_short, 1.25).speeds.is_empty());
    }

    #[test]
    fn a_slow_spell_of_the_machine_is_no_change() {
        // Each solver's cases take its factor, times and divided by the scatter in turn.
        let sweep = |cases: u32, factors: &[f64], scatter: f64| {
            let solvers = ["a", "b"].into_iter().zip(factors);
            dataset(solvers.flat_map(|(name, factor)| {
                (0..cases)
                    .map(move |case| Fake::tour(name, 5 + case, factor * [scatter, 1.0 / scatter][case as usize % 2]))
            }))
        };
        for (cases, factors, scatter, verdict) in [
            (40, &[2.1, 1.9][..], 1.08, SpeedVerdict::Inconclusive),
            (40, &[0.6, 0.6], 1.12, SpeedVerdict::Inconclusive),
            (40, &[1.7], 1.12, SpeedVerdict::Inconclusive),
            (2, &[1.7, 1.0], 1.0, SpeedVerdict::Inconclusive),
            (10, &[1.14, 1.0], 1.3, SpeedVerdict::Inconclusive),
            (2, &[1.0, 1.0], 1.3, SpeedVerdict::Inconclusive),
            (40, &[1.14, 1.0], 1.05, SpeedVerdict::Same),
            (40, &[1.7, 1.6], 1.01, SpeedVerdict::Slower),
            (40, &[1.4, 1.0], 1.12, SpeedVerdict::Slower),
            (40, &[0.6, 1.6], 1.12, SpeedVerdict::Faster),
            (40, &[4.0, 4.0], 2.0, SpeedVerdict::Slower),
        ] {
            let (old, new) = (sweep(cases, &[1.0; 2], 1.0), sweep(cases, factors, scatter));
            assert_eq!(diff(&old, &new, 1.25).speeds[0].verdict, verdict, "{cases} {factors:?} {scatter}");
        }
    }
}
