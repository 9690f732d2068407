//! Keeping apart the rows of a program's versions that their ids do not tell apart.
//!
//! An id leaves out a program's [indirect files](crate::external::Identity::indirect), whose hash is in the manifest
//! instead. A row that leaves `results.csv` leaves that manifest's word behind, so it takes the hash into its id, by
//! exclusive or. The same operation brings it back once the files are as they were.

use crate::config::Snapshot;
use crate::external::program_name;
use crate::record::{Case, CaseId};

/// The id under which a stored row is to go on. `then` is the sweep of its folder, and `now` that of the plan.
pub(super) fn current_id(
    case: &Case,
    then: Option<&Snapshot>,
    now: &Snapshot,
    mut is_planned: impl FnMut(CaseId) -> bool,
) -> CaseId {
    let Some(name) = program_name(case.variant.solver) else { return case.id };
    let current = now.identity(name).map_or(0, |identity| identity.indirect);
    let recorded = then.and_then(|sweep| sweep.identity(name)).filter(|identity| identity.indirect != 0);
    match recorded.filter(|identity| case.variant.id(case.instance_id, identity.fingerprint) == case.id) {
        Some(recorded) if recorded.indirect == current && is_planned(case.id) => case.id,
        Some(recorded) => case.id.toggled(recorded.indirect),
        None if is_planned(case.id.toggled(current)) => case.id.toggled(current),
        None => case.id,
    }
}
