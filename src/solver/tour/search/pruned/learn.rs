//! Learning a clause from each conflict, as SAT solvers do, so that a fault in one corner of the board is found once
//! and not under every arrangement of the rest.

use super::super::graph::Edge;
use super::super::table::Table;
use super::choices::{Choices, Claim, Reason};
use crate::solver::{Budget, Stop};

pub(super) struct Learner {
    /// The number of the last conflict in which each edge had a part.
    last_conflict: Table<u64>,
    conflicts: u64,
}

impl Learner {
    pub fn new(edge_count: u32) -> Self {
        Self { last_conflict: Table::filled(0, edge_count), conflicts: 0 }
    }

    pub fn conflicts(&self) -> u64 {
        self.conflicts
    }

    /// Higher for an edge that caused trouble more lately.
    pub fn heat(&self, edge: Edge) -> u64 {
        self.last_conflict[edge]
    }

    /// Learns from conflicting claims, one or more of which rest on the last guess. It withdraws every guess that
    /// the lesson does not need, and asserts what then follows.
    pub fn learn(&mut self, choices: &mut Choices, conflict: Vec<Claim>, budget: &mut Budget) -> Result<(), Stop> {
        self.conflicts += 1;
        let (culprit, mut context) = self.trace(choices, conflict, budget)?;
        self.shorten(choices, &mut context, budget)?;
        context.sort_by_key(|claim| std::cmp::Reverse(choices.step(claim.edge()).level));
        choices.retreat(context.first().map_or(0, |claim| choices.step(claim.edge()).level));
        let reason = if context.is_empty() {
            Reason::Given
        } else {
            let clause = [culprit].into_iter().chain(context).map(|claim| !claim).collect();
            Reason::Clause(choices.clauses.add(clause, budget)?)
        };
        choices.assert(!culprit, reason);
        Ok(())
    }

    /// Replaces claims by their causes until only one rests on the last guess (the first unique implication point).
    /// Returns that one and the others.
    fn trace(
        &mut self,
        choices: &Choices,
        mut causes: Vec<Claim>,
        budget: &mut Budget,
    ) -> Result<(Claim, Vec<Claim>), Stop> {
        let (mut context, mut untraced) = (Vec::new(), 0);
        let mut steps = choices.trail().iter().rev();
        loop {
            budget.work(4 * causes.len() as u64)?;
            for cause in causes.drain(..) {
                let level = choices.step(cause.edge()).level;
                if level > 0 && !self.has_part(cause) {
                    self.last_conflict[cause.edge()] = self.conflicts;
                    if level == choices.level() {
                        untraced += 1;
                    } else {
                        context.push(cause);
                    }
                }
            }
            let step = steps.find(|step| self.has_part(step.claim)).expect("a claim rests on the last guess");
            untraced -= 1;
            if untraced == 0 {
                return Ok((step.claim, context));
            }
            choices.explain(step.claim, step.reason, &mut causes);
        }
    }

    /// Drops the claims that follow from the others.
    fn shorten(&self, choices: &Choices, context: &mut Vec<Claim>, budget: &mut Budget) -> Result<(), Stop> {
        let mut causes = Vec::new();
        for claim in std::mem::take(context) {
            let reason = choices.step(claim.edge()).reason;
            choices.explain(claim, reason, &mut causes);
            budget.work(causes.len() as u64)?;
            let is_known = |cause: Claim| self.has_part(cause) || choices.step(cause.edge()).level == 0;
            if reason == Reason::Given || !causes.drain(..).all(is_known) {
                context.push(claim);
            }
        }
        Ok(())
    }

    fn has_part(&self, claim: Claim) -> bool {
        self.last_conflict[claim.edge()] == self.conflicts
    }
}
