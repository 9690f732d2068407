//! Two runs of the same cases.

use super::pairing::CasePair;
use super::speed::speeds;
use super::{BriefAnswer, Dataset, Record, Speed};
use crate::record::{CaseId, IdMap, Status};

/// Probabilities that agree to this relative error differ only in how their sums were rounded.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Diff<'a> {
    /// The number of cases in both sweeps.
    pub shared: usize,
    /// Those whose status or answer differs, other than by a time-out.
    pub changed: Vec<CasePair<'a>>,
    pub new_timeouts: usize,
    pub ended_timeouts: usize,
    /// Those that reached the same answer through another number of nodes.
    pub other_nodes: usize,
    pub speeds: Vec<Speed<'a>>,
}

impl<'a> Diff<'a> {
    /// `threshold` is the least factor, above 1, that counts as a change of speed.
    pub fn new(old: &'a Dataset, new: &'a Dataset, threshold: f64) -> Self {
        let pairs = pairs(old, new);
        let count =
            |test: fn(&Record, &Record) -> bool| pairs.iter().filter(|CasePair { old, new }| test(old, new)).count();
        Self {
            shared: pairs.len(),
            changed: pairs
                .iter()
                .copied()
                .filter(|CasePair { old, new }| old.status != new.status || !(old.is_rounded || new.is_rounded))
                .filter(|CasePair { old, new }| is_changed((old.status, old.answer), (new.status, new.answer)))
                .collect(),
            new_timeouts: count(|old, new| old.status != Status::Timeout && new.status == Status::Timeout),
            ended_timeouts: count(|old, new| old.status == Status::Timeout && new.status != Status::Timeout),
            other_nodes: count(|old, new| old.is_decided() && old.status == new.status && old.nodes != new.nodes),
            speeds: speeds(new, &pairs, threshold),
        }
    }

    pub fn found_change(&self) -> bool {
        !self.changed.is_empty() || self.speeds.iter().any(Speed::is_changed)
    }
}

fn pairs<'a>(old: &'a Dataset, new: &'a Dataset) -> Vec<CasePair<'a>> {
    // Without the program's fingerprint, so that two versions of an external solver meet.
    let name = |data: &Dataset, record| data.variant(record).id(data.case(record).instance_id, 0);
    let earlier: IdMap<CaseId, &Record> = old.records.iter().map(|record| (name(old, record), record)).collect();
    new.records
        .iter()
        .filter_map(|record| Some(CasePair { old: earlier.get(&name(new, record))?, new: record }))
        .collect()
}

/// Whether two endings of a case disagree. A time-out or a skip says nothing of the answer, and so agrees with anything.
pub(crate) fn is_changed(
    (old_status, old_answer): (Status, BriefAnswer),
    (new_status, new_answer): (Status, BriefAnswer),
) -> bool {
    let near = |a: f64, b: f64, scale: f64| a == b || (a - b).abs() <= ROUNDING * scale;
    let same_answer = match (old_answer, new_answer) {
        (
            BriefAnswer::Probability { value, log10, .. },
            BriefAnswer::Probability { value: other, log10: other_log10, .. },
        ) => near(value, other, value) && near(log10, other_log10, log10.abs().min(other_log10.abs()).max(1.0)),
        (old, new) => old == new,
    };
    let timed_out = [old_status, new_status].iter().any(|status| matches!(status, Status::Timeout | Status::Skipped));
    !timed_out && (old_status != new_status || !same_answer)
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
}
