//! Conflict analysis, so that a fault in one corner of the board is found once and not under every arrangement of the
//! rest.
//!
//! A conflict is a set of true literals that no tour meets together. Replacing one by its reason gives another such
//! set. That is done to the latest on the trail until one alone is of the present level, the first unique implication
//! point (UIP). With levels after `@`:
//!
//! ```text
//! conflict           x@5 y@5 p@2
//! y from u and q     x@5 u@5 p@2 q@1
//! x from u           u@5 p@2 q@1         learn (!u or !p or !q)
//! ```
//!
//! The search backjumps to the highest other level, here 2, where the clause implies `!u`. Literals of level 0 always
//! hold, and are left out.

use super::assignment::{Assignment, Reason};
use super::literal::Literal;
use crate::solver::tour::graph::{Edge, IndexVec};
use crate::solver::{Budget, Stop};

pub(super) struct Learner {
    /// The number of the last conflict in which each edge had a part.
    last_conflict: IndexVec<Edge, u64>,
    conflicts: u64,
}

impl Learner {
    pub fn new(edge_count: u32) -> Self {
        Self { last_conflict: IndexVec::filled(0, edge_count), conflicts: 0 }
    }

    pub fn conflicts(&self) -> u64 {
        self.conflicts
    }

    /// Higher for an edge that was in a conflict more lately, as in the VMTF heuristic.
    pub fn activity(&self, edge: Edge) -> u64 {
        self.last_conflict[edge]
    }

    /// Learns from conflicting literals, one or more of which rest on the last decision. It backjumps over every
    /// decision that the clause does not need, and assigns what then follows.
    pub fn learn(
        &mut self,
        assignment: &mut Assignment,
        conflict: Vec<Literal>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.conflicts += 1;
        let (uip, mut earlier) = self.analyse(assignment, conflict, budget)?;
        self.minimise(assignment, &mut earlier, budget)?;
        earlier.sort_by_key(|literal| std::cmp::Reverse(assignment.entry(literal.edge()).level));
        let jump_level = earlier.first().map_or(0, |literal| assignment.entry(literal.edge()).level);
        assignment.backjump(jump_level);
        let reason = if earlier.is_empty() {
            Reason::DecisionOrFact
        } else {
            let clause = [uip].into_iter().chain(earlier).map(|literal| !literal).collect();
            Reason::Clause(assignment.clauses.add(clause, budget)?)
        };
        assignment.assign(!uip, reason);
        Ok(())
    }

    /// Replaces literals by their causes until only one rests on the last decision (the first unique implication
    /// point). Returns that one and the others.
    fn analyse(
        &mut self,
        assignment: &Assignment,
        mut causes: Vec<Literal>,
        budget: &mut Budget,
    ) -> Result<(Literal, Vec<Literal>), Stop> {
        let (mut earlier, mut unresolved) = (Vec::new(), 0);
        let mut entries = assignment.trail().iter().rev();
        loop {
            budget.work(4 * causes.len() as u64)?;
            for cause in causes.drain(..) {
                let level = assignment.entry(cause.edge()).level;
                if level > 0 && !self.is_seen(cause) {
                    self.last_conflict[cause.edge()] = self.conflicts;
                    if level == assignment.level() {
                        unresolved += 1;
                    } else {
                        earlier.push(cause);
                    }
                }
            }
            let entry =
                entries.find(|entry| self.is_seen(entry.literal)).expect("a literal rests on the last decision");
            unresolved -= 1;
            if unresolved == 0 {
                return Ok((entry.literal, earlier));
            }
            assignment.explain(entry.literal, entry.reason, &mut causes);
        }
    }

    /// Drops the literals that follow from the others.
    fn minimise(&self, assignment: &Assignment, earlier: &mut Vec<Literal>, budget: &mut Budget) -> Result<(), Stop> {
        let mut causes = Vec::new();
        for literal in std::mem::take(earlier) {
            let reason = assignment.entry(literal.edge()).reason;
            assignment.explain(literal, reason, &mut causes);
            budget.work(causes.len() as u64)?;
            let is_known = |cause: Literal| self.is_seen(cause) || assignment.entry(cause.edge()).level == 0;
            if reason == Reason::DecisionOrFact || !causes.drain(..).all(is_known) {
                earlier.push(literal);
            }
        }
        Ok(())
    }

    fn is_seen(&self, literal: Literal) -> bool {
        self.last_conflict[literal.edge()] == self.conflicts
    }
}
