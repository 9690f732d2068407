//! Two runs of the same cases.

use super::stats::{Interval, quantile};
use super::{Dataset, Pairs, Record, Reply, group_by};
use crate::case::Problem;
use crate::record::{CaseId, IdMap, Status};

/// Probabilities that agree to this relative error differ only in how their sums were rounded.
const ROUNDING: f64 = 1e-12;

/// A case in the old sweep and in the new.
type Pair<'a> = (&'a Record, &'a Record);

pub(crate) struct Diff<'a> {
    /// The number of cases in both sweeps.
    pub shared: usize,
    /// Those whose status or answer differs, other than by a time-out.
    pub changed: Vec<Pair<'a>>,
    pub new_timeouts: usize,
    pub ended_timeouts: usize,
    /// Those that reached the same answer through another number of nodes.
    pub other_nodes: usize,
    pub speeds: Vec<Speed<'a>>,
}

/// One solver's time in the new sweep over its time in the old.
pub(crate) struct Speed<'a> {
    pub problem: Problem,
    pub solver: &'a str,
    pub cases: u64,
    /// The geometric mean over the cases.
    pub ratio: f64,
    pub interval: Option<Interval>,
    /// The factor by which the samples of one case commonly differ.
    pub noise: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Same,
    /// The ratio is past the threshold, but noise could have put it there.
    Unclear,
    Slower,
    Faster,
}

impl<'a> Diff<'a> {
    /// `threshold` is the least factor, above 1, that counts as a change of speed.
    pub fn new(old: &'a Dataset, new: &'a Dataset, threshold: f64) -> Self {
        let pairs = pairs(old, new);
        let count = |test: fn(&Record, &Record) -> bool| pairs.iter().filter(|(old, new)| test(old, new)).count();
        let solvers = group_by(pairs.iter().copied(), |(_, case)| (new.question(case).problem, new.solver(case)));
        Self {
            shared: pairs.len(),
            changed: pairs
                .iter()
                .copied()
                .filter(|(old, new)| is_changed((old.status, old.reply), (new.status, new.reply)))
                .collect(),
            new_timeouts: count(|old, new| old.status != Status::Timeout && new.status == Status::Timeout),
            ended_timeouts: count(|old, new| old.status == Status::Timeout && new.status != Status::Timeout),
            other_nodes: count(|old, new| old.is_decided() && old.status == new.status && old.nodes != new.nodes),
            speeds: solvers.into_values().filter_map(|pairs| Speed::new(new, &pairs, threshold)).collect(),
        }
    }

    pub fn found_change(&self) -> bool {
        !self.changed.is_empty() || self.speeds.iter().any(Speed::is_changed)
    }
}

fn pairs<'a>(old: &'a Dataset, new: &'a Dataset) -> Vec<Pair<'a>> {
    // Without the program's fingerprint, so that two versions of an external solver meet.
    let name = |data: &Dataset, record| data.variant(record).id(data.case(record).instance_id, 0);
    let earlier: IdMap<CaseId, &Record> = old.records.iter().map(|record| (name(old, record), record)).collect();
    new.records.iter().filter_map(|record| Some((*earlier.get(&name(new, record))?, record))).collect()
}

/// Whether two endings of a case disagree. A time-out depends on the machine, and so agrees with anything.
pub(crate) fn is_changed(old: (Status, Reply), new: (Status, Reply)) -> bool {
    let near = |a: f64, b: f64, scale: f64| a == b || (a - b).abs() <= ROUNDING * scale;
    let same_reply = match (old.1, new.1) {
        (Reply::Probability { value, log10, .. }, Reply::Probability { value: other, log10: other_log10, .. }) => {
            near(value, other, value) && near(log10, other_log10, log10.abs().min(other_log10.abs()).max(1.0))
        }
        (old, new) => old == new,
    };
    old.0 != Status::Timeout && new.0 != Status::Timeout && (old.0 != new.0 || !same_reply)
}

/// The logarithm of the new time over the old, where the two can be compared.
///
/// It takes each run's fastest sample, since a busy machine only ever adds time.
fn log_ratio(old: &Record, new: &Record) -> Option<f64> {
    old.seconds().and(new.seconds())?;
    let ratio = f64::from(new.extremes[0] / old.extremes[0]).ln();
    // A time-out is a lower bound, which tells something only if it lies above the other time.
    let comparable = match (old.status, new.status) {
        (Status::Timeout, status) => status.is_repeated() && ratio < 0.0,
        (status, Status::Timeout) => status.is_repeated() && ratio > 0.0,
        (Status::NodeLimit, Status::NodeLimit) => old.nodes == new.nodes,
        (before, after) => before == after && before.is_repeated(),
    };
    comparable.then_some(ratio)
}

impl<'a> Speed<'a> {
    fn new(new: &'a Dataset, pairs: &[Pair], threshold: f64) -> Option<Self> {
        let ratios = Pairs::new(pairs.iter().filter_map(|(a, b)| Some((new.question(b).board, log_ratio(a, b)?))));
        let ratio = ratios.total().value()?.exp();
        let interval = ratios.interval().map(Interval::exp);
        // Too few cases for an interval must all agree.
        let mut units = ratios.by_unit();
        let range = Interval { low: quantile(&mut units, 0.0)?, high: quantile(&mut units, 1.0)? };
        let Interval { low, high } = interval.unwrap_or(range.exp());
        let noise = noise(pairs.iter().map(|pair| pair.0)).max(noise(pairs.iter().map(|pair| pair.1)));
        let margin = threshold * noise;
        let verdict = match ratio.max(1.0 / ratio) {
            _ if low > margin => Verdict::Slower,
            _ if high < 1.0 / margin => Verdict::Faster,
            factor if factor > threshold => Verdict::Unclear,
            _ => Verdict::Same,
        };
        let (problem, solver) = (new.question(pairs[0].1).problem, new.variant(pairs[0].1).solver);
        Some(Self { problem, solver, cases: ratios.total().count as u64, ratio, interval, noise, verdict })
    }

    pub fn is_changed(&self) -> bool {
        matches!(self.verdict, Verdict::Slower | Verdict::Faster)
    }
}

/// How far a case's median sample commonly lies above its fastest. A machine's state drifts for all cases alike,
/// so this does not shrink with their number.
fn noise<'a>(records: impl Iterator<Item = &'a Record>) -> f64 {
    let repeated = records.filter(|record| record.status.is_repeated());
    let mut factors =
        Vec::from_iter(repeated.filter_map(|record| Some(record.seconds()? / f64::from(record.extremes[0]))));
    quantile(&mut factors, 0.5).map_or(1.0, |factor| factor.max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::record::Outcome;

    #[test]
    fn any_change_but_a_time_out_or_rounding_counts() {
        let solved = || Fake::tour("a", 5, 1.0);
        let chance =
            |value: f64| Fake { outcome: Outcome { probability: Some(value.into()), ..solved().outcome }, ..solved() };
        for (old, new, changes) in [
            (solved(), solved().ending(Status::GaveUp), 1),
            (solved(), solved().ending(Status::NodeLimit), 1),
            (solved(), solved().ending(Status::Timeout), 0),
            (chance(0.25), chance(0.250_000_001), 1),
            (chance(0.0), chance(1e-300), 1),
            (chance(0.1 + 0.2), chance(0.3), 0),
        ] {
            let (old, new) = (dataset([old]), dataset([new]));
            assert_eq!(
                [Diff::new(&old, &new, 1.1).changed.len(), Diff::new(&new, &old, 1.1).changed.len()],
                [changes; 2]
            );
        }
    }

    #[test]
    fn a_change_of_speed_must_pass_the_threshold_and_the_noise() {
        let sweep = |cases: u32, samples: [f64; 3], status| {
            dataset(
                (5..5 + cases)
                    .map(|side| Fake { samples: samples.into(), ..Fake::tour("a", side, 0.0).ending(status) }),
            )
        };
        for (samples, status, verdict) in [
            ([1.1, 1.1, 1.1], Status::Solved, Verdict::Same),
            ([1.0, 3.0, 9.0], Status::Solved, Verdict::Same),
            ([1.5, 2.2, 2.5], Status::Solved, Verdict::Unclear),
            ([2.0, 2.1, 2.2], Status::Solved, Verdict::Slower),
            ([0.5, 0.5, 0.6], Status::Solved, Verdict::Faster),
            ([9.0, 9.0, 9.0], Status::Timeout, Verdict::Slower),
        ] {
            for cases in [1, 20] {
                let (old, new) = (sweep(cases, [1.0; 3], Status::Solved), sweep(cases, samples, status));
                assert_eq!(Diff::new(&old, &new, 1.25).speeds[0].verdict, verdict, "{samples:?}");
            }
        }
        let (old, cut_short) = (sweep(20, [1.0; 3], Status::Solved), sweep(20, [0.1; 3], Status::Timeout));
        assert!(Diff::new(&old, &cut_short, 1.25).speeds.is_empty());
    }
}
