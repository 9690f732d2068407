//! What changed between two runs of the same cases.

use super::speed::SpeedSamples;
use super::{Dataset, Record, Speed};
use crate::record::{AnswerSummary, CaseId, IdLookup, Status};

/// All that a diff needs of one case in one run.
pub(crate) struct CaseSummary {
    shared_id: CaseId,
    pub status: Status,
    pub answer: AnswerSummary,
    pub nodes: Option<u64>,
    /// Whether another program has dropped digits from its row.
    pub is_rounded: bool,
    /// The seconds of its fastest sample, since a busy machine only ever adds time.
    pub fastest: Option<f64>,
    /// Its median sample's time as a multiple of `fastest`, if the run has repeats.
    pub jitter: Option<f32>,
}

impl CaseSummary {
    pub fn of(data: &Dataset, record: &Record) -> Self {
        let median = record.seconds();
        let [fastest, _] = record.samples.cpu_range();
        let has_repeats = data.repeats > 1 && record.status.is_repeated();
        Self {
            shared_id: shared_id(data, record),
            status: record.status,
            answer: record.answer.clone(),
            nodes: record.nodes,
            is_rounded: data.common_cells(record).is_rounded,
            fastest: median.and(Some(fastest)),
            jitter: median.filter(|_| has_repeats).map(|median| (median / fastest) as f32),
        }
    }

    /// Sums up a whole run and frees it, so that two runs need not be in memory at once.
    pub fn of_all(data: Dataset) -> Vec<Self> {
        data.records.iter().map(|record| Self::of(&data, record)).collect()
    }
}

/// A case's id without its program's fingerprint, so that two versions of an external solver share it.
fn shared_id(data: &Dataset, record: &Record) -> CaseId {
    data.variant(record).id(data.instance_info(record).id, 0)
}

/// Probabilities that agree to this relative error differ only in how their sums were rounded.
const ROUNDING: f64 = 1e-12;

#[derive(Default)]
pub(crate) struct Diff<'a> {
    /// The number of cases in both sweeps.
    pub shared: usize,
    pub only_old: usize,
    /// The shared cases whose status or answer differs, other than by a time-out.
    pub changed: usize,
    /// The first [`Diff::MOST_KEPT`] of the changed cases.
    pub first_changed: Vec<ChangedCase<'a>>,
    pub new_timeouts: usize,
    pub ended_timeouts: usize,
    /// The number of cases that ended as before, but with another number of nodes.
    pub other_nodes: usize,
    pub speeds: Vec<Speed<'a>>,
}

pub(crate) struct ChangedCase<'a> {
    pub old: CaseSummary,
    pub new: &'a Record,
}

impl<'a> Diff<'a> {
    pub const MOST_KEPT: usize = 100_000;

    /// Compares two runs. `threshold` is the least factor, above 1, that counts as a change of speed.
    pub fn new(before: Vec<CaseSummary>, after: &'a Dataset, threshold: f64) -> Self {
        let mut lookup = IdLookup::new(after.records.iter().map(|record| shared_id(after, record)).collect());
        let mut diff = Self::default();
        let mut speeds = SpeedSamples::new(after);
        for old in before {
            let Some(record) = lookup.find(old.shared_id).map(|index| &after.records[index as usize]) else {
                diff.only_old += 1;
                continue;
            };
            let new = CaseSummary::of(after, record);
            speeds.add(record, &old, &new);
            diff.add(record, old, new);
        }
        Self { speeds: speeds.judge(threshold), ..diff }
    }

    fn add(&mut self, record: &'a Record, old: CaseSummary, new: CaseSummary) {
        let has_same_decision = record.is_decided() && old.status == new.status;
        self.shared += 1;
        self.new_timeouts += usize::from(old.status != Status::Timeout && new.status == Status::Timeout);
        self.ended_timeouts += usize::from(old.status == Status::Timeout && new.status != Status::Timeout);
        self.other_nodes += usize::from(has_same_decision && old.nodes != new.nodes);
        let is_comparable = old.status != new.status || !(old.is_rounded || new.is_rounded);
        if is_comparable && is_changed((old.status, &old.answer), (new.status, &new.answer)) {
            self.changed += 1;
            self.first_changed.extend((self.changed <= Self::MOST_KEPT).then_some(ChangedCase { old, new: record }));
        }
    }

    pub fn found_change(&self) -> bool {
        self.changed > 0 || self.speeds.iter().any(Speed::is_changed)
    }
}

/// Whether two endings of a case disagree. A time-out or a skip says nothing of the answer, and so agrees with anything.
pub(crate) fn is_changed(
    (old_status, old_answer): (Status, &AnswerSummary),
    (new_status, new_answer): (Status, &AnswerSummary),
) -> bool {
    let near = |a: f64, b: f64, scale: f64| a == b || (a - b).abs() <= ROUNDING * scale;
    let same_answer = match (old_answer, new_answer) {
        (AnswerSummary::Probability(old), AnswerSummary::Probability(new)) => {
            let log_scale = old.log10.abs().min(new.log10.abs()).max(1.0);
            near(old.value, new.value, old.value) && near(old.log10, new.log10, log_scale)
        }
        // Older formats have no last square.
        (AnswerSummary::Path(old, _), AnswerSummary::Path(new, _)) => old == new,
        (old, new) => old == new,
    };
    let timed_out = [old_status, new_status].iter().any(|status| matches!(status, Status::Timeout | Status::Skipped));
    !timed_out && (old_status != new_status || !same_answer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset, diff};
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
            assert_eq!([diff(&old, &new, 1.1).changed, diff(&new, &old, 1.1).changed], [changes; 2]);
        }
    }
}
