//! From a stored case's id to its rank.

use crate::plan::Plan;
use crate::record::{CaseId, IdIndex};

/// Ranks are places in the plan. Ids that it does not name get the ranks after those.
pub(crate) struct Ranks<'a> {
    plan: &'a Plan,
    /// Worked out for the first row, so that a new folder is spared them.
    ids: Vec<CaseId>,
    index: IdIndex,
}

impl<'a> Ranks<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, ids: Vec::new(), index: IdIndex::default() }
    }

    pub fn find(&mut self, id: CaseId) -> Option<u32> {
        if self.ids.is_empty() {
            self.ids = self.plan.case_ids();
        }
        self.index.find(id, &self.ids, |id| *id)
    }

    /// Gives the next free rank to an id that has none.
    pub fn find_or_add(&mut self, id: CaseId) -> u32 {
        self.find(id).unwrap_or_else(|| {
            self.ids.push(id);
            self.ids.len() as u32 - 1
        })
    }

    /// Call it before another file is read.
    pub fn rewind(&mut self) {
        self.index.go_to(0);
    }
}
