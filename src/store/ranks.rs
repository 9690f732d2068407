//! From a stored case's id to its rank.

use crate::plan::Plan;
use crate::record::{CaseId, IdMap};

/// Ranks are places in the plan. Ids that it does not name get the ranks after those.
///
/// A finished file is in the plan's order, so each id is first looked for beside the last one. The map, whose every
/// look misses the cache, is made only when that fails. A new folder has no row, and is spared both.
pub(super) struct Ranks<'a> {
    plan: &'a Plan,
    in_order: Vec<CaseId>,
    latest: u32,
    by_id: IdMap<CaseId, u32>,
}

impl<'a> Ranks<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, in_order: Vec::new(), latest: 0, by_id: IdMap::default() }
    }

    pub fn find(&mut self, id: CaseId) -> Option<u32> {
        if self.by_id.is_empty() {
            if self.in_order.is_empty() {
                self.in_order.reserve_exact(self.plan.case_count() as usize);
                self.in_order.extend(self.plan.cases().map(|case| case.case().id));
            }
            let near = [self.latest, self.latest + 1, 0];
            if let Some(rank) = near.into_iter().find(|&rank| self.in_order.get(rank as usize) == Some(&id)) {
                self.latest = rank;
                return Some(rank);
            }
            self.by_id = std::mem::take(&mut self.in_order).into_iter().zip(0..).collect();
        }
        self.by_id.get(&id).copied()
    }

    /// Gives the rank `next` to an id that has none.
    pub fn find_or_add(&mut self, id: CaseId, next: u32) -> u32 {
        self.find(id).unwrap_or_else(|| *self.by_id.entry(id).or_insert(next))
    }
}
