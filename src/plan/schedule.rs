//! The order in which cases run.

use super::{CaseIndex, Group, Plan};
use crate::draws::Draws;

/// What a case still needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Due {
    Nothing,
    Everything,
    /// It has its row, and lacks the samples from this repetition on.
    Samples(u32),
}

impl Plan {
    /// The cases that pass `wanted`, in the order to run them.
    ///
    /// Instances go by their ids, which shuffles them, and each one's solvers take turns in an order drawn from its id.
    /// So drift in the machine's speed favours no solver, and any first part of a sweep is a fair sample of the whole.
    pub fn schedule(&self, wanted: impl Fn(CaseIndex) -> bool) -> Vec<CaseIndex> {
        let mut order = Vec::new();
        for groups in self.groups_by_instance().chunk_by(|one, next| one.id == next.id) {
            let first = order.len();
            order.extend(groups.iter().flat_map(|group| self.indices(group)).filter(|&index| wanted(index)));
            self.interleave(groups, &mut order[first..]);
        }
        order
    }

    pub(super) fn groups_by_instance(&self) -> Vec<&Group> {
        let mut groups: Vec<&Group> = self.groups.iter().collect();
        groups.sort_by_cached_key(|group| group.id);
        groups
    }

    /// Spreads each solver's cases evenly over an instance's, from a random phase.
    fn interleave(&self, groups: &[&Group], cases: &mut [CaseIndex]) {
        let solver = |index: CaseIndex| {
            let group = groups[groups.partition_point(|group| group.first_case <= index) - 1];
            self.case_in(group, index).solver_index()
        };
        if cases.iter().all(|&index| solver(index) == solver(cases[0])) {
            return;
        }
        let mut draws = Draws::new("schedule", &[groups[0].id.0]);
        let mut turns = Vec::with_capacity(cases.len());
        for own in cases.chunk_by(|&one, &next| solver(one) == solver(next)) {
            let phase = draws.bits() >> 32;
            turns.extend(own.iter().zip(0u64..).map(|(&index, turn)| ((turn << 32 | phase) / own.len() as u64, index)));
        }
        turns.sort_unstable();
        cases.iter_mut().zip(turns).for_each(|(slot, (_, index))| *slot = index);
    }
}
