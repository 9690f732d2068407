//! Which stored rows no longer hold: the user wants them run again, a limit has changed, or the user's code has.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use super::{StoreError, read};
use crate::config::Snapshot;
use crate::plan::PlannedCase;
use crate::record::{Case, CaseId, IdMap, Outcome, ResultRow, Sample, SampleRow, Status, Timings};
use crate::solver::Limits;
use crate::text::{InputError, choose};

/// The rows that the user wants dropped.
#[derive(Clone, Default)]
pub(crate) struct Redo {
    /// The solvers whose rows are dropped, by their indices in the plan.
    pub solvers: BTreeSet<usize>,
    pub retries: Vec<Retry>,
    /// Whether a `memory_limit` row stays. A run drops it, since the row does not record that limit.
    pub keeps_memory_limits: bool,
}

/// A kind of outcome whose cases `--retry` runs again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retry {
    /// The time-outs that [had little CPU](Sample::is_starved).
    Starved,
    Status(Status),
}

/// How a folder differs from what the plan wants.
#[derive(Default)]
pub(crate) struct Changes {
    /// Rows that the plan does not name, newly retired.
    pub retired: u64,
    /// Rows that come back from `retired/`.
    pub returned: u64,
    /// Rows that hit a limit which may since have been raised.
    pub retried: u64,
    /// Rows that the user wants run again.
    pub rerun: u64,
    /// Rows that are newly retired, because they spent more than the lowered limits allow.
    pub above_limits: u64,
    /// Rows that were skipped on grounds that no longer hold.
    pub unskipped: u64,
    /// Rows that run again because they have lost digits.
    pub rounded: u64,
}

impl Redo {
    /// Whether the user wants this row dropped.
    pub(super) fn drops_row(&self, case: PlannedCase, outcome: &Outcome) -> bool {
        self.solvers.contains(&case.solver_index()) || self.retries.contains(&Retry::Status(outcome.status))
    }

    /// Whether a row that ran under the `old` limits stays. Otherwise its case runs again.
    pub(super) fn keeps(&self, case: PlannedCase, outcome: &Outcome, old: Limits, changes: &mut Changes) -> bool {
        let new = case.settings().limits;
        let (old_nodes, new_nodes) = (old.nodes.unwrap_or(u64::MAX), new.nodes.unwrap_or(u64::MAX));
        let was_held_back = match outcome.status {
            Status::Timeout => new.time > old.time,
            Status::NodeLimit => new_nodes > old_nodes,
            Status::MemoryLimit => !self.keeps_memory_limits,
            _ if outcome.is_overflowed_count() => case.solver_handle().program().is_none(),
            _ => outcome.is_unconfirmed() && new.time > old.time,
        };
        let is_dropped = self.drops_row(case, outcome);
        changes.rerun += u64::from(is_dropped);
        changes.retried += u64::from(was_held_back && !is_dropped);
        !is_dropped && !was_held_back
    }

    /// Whether this sample's case is to run again.
    pub(super) fn drops(&self, sample: &Sample) -> bool {
        self.retries.iter().any(|retry| match *retry {
            Retry::Starved => sample.is_starved(),
            Retry::Status(status) => sample.status == status,
        })
    }
}

impl FromStr for Retry {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let can_be_retried = |status: &Status| !matches!(status, Status::Solved | Status::NoTour | Status::Skipped);
        let statuses = Status::ALL.into_iter().filter(can_be_retried);
        let all = [("starved", Self::Starved)].into_iter().chain(statuses.map(|it| (it.name(), Self::Status(it))));
        choose("ending", text, &Vec::from_iter(all))
    }
}

/// Finds the rows of one folder that might have ended otherwise under limits that have since been lowered.
///
/// Such a row must not compete with rows that ran under the lower limits. It waits in `retired/` for its limits to
/// come back, and its case runs again.
pub(super) struct LoweredLimits<'a> {
    folder: &'a Path,
    /// The wall and CPU time of the sample that decided each case. They are read only if a time limit has been lowered.
    first_samples: Option<IdMap<CaseId, [f64; 2]>>,
}

impl<'a> LoweredLimits<'a> {
    pub fn of(folder: &'a Path) -> Self {
        Self { folder, first_samples: None }
    }

    /// Whether a row spent more than its case may now. `stored_id` is the id that the folder's files have for it.
    pub fn exceeded_by(&mut self, stored_id: CaseId, row: &ResultRow, case: PlannedCase) -> Result<bool, StoreError> {
        let (old, new) = (row.limits, case.settings().limits);
        let [old_nodes, new_nodes] = [old, new].map(|limits| limits.nodes.unwrap_or(u64::MAX));
        // A time-out has no count of nodes, and may have used nearly all that it had.
        let nodes = row.outcome.nodes.unwrap_or(if row.outcome.status == Status::Timeout { old_nodes } else { 0 });
        if new_nodes < old_nodes && nodes > new_nodes {
            return Ok(true);
        }
        if new.time >= old.time {
            return Ok(false);
        }
        let Some([wall_ns, cpu_ns]) = self.first_sample(stored_id)? else { return Ok(false) };
        // A program that reports its own time gives it for both clocks. The limit applies to the harness's clock, of
        // which that time says nothing.
        let is_self_timed = wall_ns == cpu_ns && case.solver_handle().program().is_some();
        Ok(is_self_timed || wall_ns > new.time.as_nanos() as f64)
    }

    fn first_sample(&mut self, id: CaseId) -> Result<Option<[f64; 2]>, StoreError> {
        if self.first_samples.is_none() {
            let samples = self.first_samples.insert(IdMap::default());
            read::<Timings>(self.folder, |SampleRow { case, sample, .. }, _| {
                samples.extend((sample.repetition == 0).then_some((case.id, [sample.wall_ns, sample.cpu_ns])));
            })?;
        }
        Ok(self.first_samples.as_ref().and_then(|samples| samples.get(&id).copied()))
    }
}

/// The id that a stored row is to have from now on. `then` is the sweep of its folder, and `now` that of the plan.
///
/// A case's plain id leaves out the hash of the user's code and of the data that it reads. The
/// manifest has those, but only for the rows in `results.csv`. So when the code or data change, each row takes the old
/// hashes into its id by exclusive or, which makes it unplanned and moves it to `retired/`. The same operation brings
/// it back once the files are as they were.
///
/// Earlier releases mixed in a hash of fewer files (`older_code`), or none. No migration can replace that hash,
/// since it can be recognised only when those files come back.
pub(super) fn current_id(
    case: &Case,
    then: Option<&Snapshot>,
    now: &Snapshot,
    mut is_planned: impl FnMut(CaseId) -> bool,
) -> CaseId {
    let solver = case.variant.solver;
    let recorded = then.and_then(|sweep| sweep.solver_identity(solver));
    let current = now.solver_identity(solver);
    let data_hash = |sweep: &Snapshot| sweep.input_hash(solver, &then.unwrap_or(now).outputs);

    // A row of the version that the manifest describes keeps its plain id only while that version is current.
    if let Some((then, recorded)) = then.zip(recorded) {
        let plain = case.variant.id(case.instance_id, recorded.fingerprint);
        if case.id == plain || case.id == plain.xor(recorded.older_code) {
            let is_unchanged = current.is_none_or(|current| {
                // After a crash, a data file that has changed may be the program's own log.
                let can_compare_data = recorded.code != 0 && current.code != 0 && !then.has_crashed;
                current.has_code_of(recorded) && (!can_compare_data || data_hash(then) == data_hash(now))
            });
            if is_unchanged && is_planned(plain) {
                return plain;
            }
            let version = if recorded.code == 0 { recorded.older_code } else { recorded.code ^ data_hash(then) };
            return plain.xor(version);
        }
    }
    // Any other row comes back if taking the current version out of its id gives a planned case.
    let Some(current) = current else { return case.id };
    let candidates = [current.code ^ data_hash(now), current.older_code].map(|version| case.id.xor(version));
    candidates.into_iter().find(|&id| is_planned(id)).unwrap_or(case.id)
}
