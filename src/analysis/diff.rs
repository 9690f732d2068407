//! Two runs of the same cases.

use super::pairing::CasePair;
use super::speed::SpeedTally;
use super::{BriefAnswer, Dataset, Record, Speed};
use crate::record::{IdIndex, Status};

/// Probabilities that agree to this relative error differ only in how their sums were rounded.
const ROUNDING: f64 = 1e-12;

#[derive(Default)]
pub(crate) struct Diff<'a> {
    /// The number of cases in both sweeps.
    pub shared: usize,
    /// Those whose status or answer differs, other than by a time-out.
    pub changed: usize,
    /// At most [`Diff::MOST_KEPT`] of them.
    pub first_changed: Vec<CasePair<'a>>,
    pub new_timeouts: usize,
    pub ended_timeouts: usize,
    /// Those that reached the same answer through another number of nodes.
    pub other_nodes: usize,
    pub speeds: Vec<Speed<'a>>,
}

impl<'a> Diff<'a> {
    pub const MOST_KEPT: usize = 100_000;

    /// `threshold` is the least factor, above 1, that counts as a change of speed.
    pub fn new(before: &'a Dataset, after: &'a Dataset, threshold: f64) -> Self {
        let (mut diff, mut speeds) = (Self::default(), SpeedTally::new(before, after));
        for pair @ CasePair { old, new } in pairs(before, after) {
            let is_comparable = old.status != new.status || !(before.is_rounded(old) || after.is_rounded(new));
            if is_comparable && is_changed((old.status, before.answer(old)), (new.status, after.answer(new))) {
                diff.changed += 1;
                diff.first_changed.extend((diff.changed <= Self::MOST_KEPT).then_some(pair));
            }
            let has_same_decision = old.is_decided() && old.status == new.status;
            diff.shared += 1;
            diff.new_timeouts += usize::from(old.status != Status::Timeout && new.status == Status::Timeout);
            diff.ended_timeouts += usize::from(old.status == Status::Timeout && new.status != Status::Timeout);
            diff.other_nodes += usize::from(has_same_decision && before.nodes(old) != after.nodes(new));
            speeds.add(pair);
        }
        Self { speeds: speeds.judge(threshold), ..diff }
    }

    pub fn found_change(&self) -> bool {
        self.changed > 0 || self.speeds.iter().any(Speed::is_changed)
    }
}

fn pairs<'a>(before: &'a Dataset, after: &'a Dataset) -> impl Iterator<Item = CasePair<'a>> {
    // Without the program's fingerprint, so that two versions of an external solver meet.
    let name = |data: &Dataset, record: &Record| data.variant(record).id(data.case(record).instance_id, 0);
    let (mut index, mut next) = (IdIndex::default(), 0);
    after.records.iter().filter_map(move |new| {
        if before.records.get(next).is_none_or(|old| old.id != new.id) {
            next = index.find(name(after, new), &before.records, |old| name(before, old))? as usize;
        }
        next += 1;
        Some(CasePair { old: &before.records[next - 1], new })
    })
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
            assert_eq!([Diff::new(&old, &new, 1.1).changed, Diff::new(&new, &old, 1.1).changed], [changes; 2]);
        }
    }
}
