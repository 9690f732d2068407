//! The CDCL loop, which looks for a Hamiltonian cycle.
//!
//! ```text
//! propagate -> repair the 2-factor -> merge its cycles -> one cycle: a tour
//!     |               |                      |
//!     +---- conflict -+----------------------+-> several: decide an edge out of one
//!              |
//!    level 0: no tour; else learn a clause and backjump
//! ```
//!
//! The 2-factor plays the part of saved phases: it outlives backjumps and restarts, and changes only where the trail
//! contradicts it. Decisions are made only where it falls short of a tour, so most edges are never assigned. Every
//! decision assigns an edge, every conflict teaches a clause, and the room for clauses and the longest run between
//! restarts both grow, so the search ends.

use super::assignment::Assignment;
use super::cuts::{check_cuts, settle_rigid_edges};
use super::cycles::Cycles;
use super::factor::Factor;
use super::flow;
use super::learn::Learner;
use super::literal::Literal;
use super::proof::{Conflict, Halt, Refutation};
use super::repair::Repairer;
use crate::answer::Path;
use crate::draws::Draws;
use crate::solver::tour::graph::{Edge, EdgeGraph, Vertex};
use crate::solver::{Budget, Stop};

/// Conflicts between restarts: this many, times a power of two that follows the ruler sequence.
const RESTART_UNIT: u64 = 32;
/// How many of the latest clauses the factor is made to meet before its cycles are merged.
const RECENT_CLAUSES: usize = 64;
/// The number of clauses at which some are first dropped.
const FIRST_CLAUSE_LIMIT: usize = 2000;

/// Finds a tour of a graph of three vertices or more, or the rule by which there is none.
pub(super) fn solve(graph: &EdgeGraph, draws: Draws, budget: &mut Budget) -> Result<Result<Path, Refutation>, Stop> {
    match Cdcl::new(graph, draws, budget).and_then(|mut search| search.run(budget)) {
        Ok(path) => Ok(Ok(path)),
        Err(Halt::Conflict(conflict)) => Ok(Err(conflict.refutation)),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}

pub(super) struct Cdcl<'a> {
    graph: &'a EdgeGraph,
    pub assignment: Assignment<'a>,
    factor: Factor<'a>,
    repairer: Repairer<'a>,
    cycles: Cycles<'a>,
    learner: Learner,
    draws: Draws,
    /// Edges to decide on, the next one last: a way out of each cycle that would not merge.
    bridges: Vec<Edge>,
    restarts: u64,
    /// The number of conflicts at which to restart.
    next_restart: u64,
    clause_limit: usize,
    /// The number of facts when the whole board was last examined.
    examined: Option<usize>,
}

impl<'a> Cdcl<'a> {
    pub fn new(graph: &'a EdgeGraph, mut draws: Draws, budget: &mut Budget) -> Result<Self, Halt> {
        let mut assignment = Assignment::new(graph, budget)?;
        assignment.propagate(budget)?;
        let mut factor = Factor::empty(graph);
        factor.sync(&assignment, budget)?;
        factor.fill(&assignment, &mut draws, budget)?;
        flow::drain(graph, &mut factor, &assignment, budget)?;
        Ok(Self {
            graph,
            assignment,
            factor,
            repairer: Repairer::new(graph),
            cycles: Cycles::new(graph),
            learner: Learner::new(graph.edge_count()),
            draws,
            bridges: Vec::new(),
            restarts: 0,
            next_restart: 1,
            clause_limit: FIRST_CLAUSE_LIMIT,
            examined: None,
        })
    }

    /// Returns a conflict only if it rests on no decision.
    fn run(&mut self, budget: &mut Budget) -> Result<Path, Halt> {
        loop {
            match self.advance(budget) {
                Ok(false) => {}
                Ok(true) => return Ok(self.tour(budget)?),
                Err(Halt::Conflict(conflict)) => self.resolve_conflict(conflict, budget)?,
                Err(stop) => return Err(stop),
            }
        }
    }

    /// The squares of the factor's one cycle, from the start or else from beside a hub.
    fn tour(&self, budget: &mut Budget) -> Result<Path, Stop> {
        let beside_hub = || self.factor.edges(Vertex(self.graph.square_count())).map(|link| link.to).min();
        let first = self.graph.start.or_else(beside_hub).expect("a hub of a tour has two edges");
        self.graph.path(self.factor.cycle(first).filter(|&vertex| !self.graph.is_hub(vertex)), budget)
    }

    /// Draws all consequences and takes one step. Returns whether the factor is a tour.
    pub fn advance(&mut self, budget: &mut Budget) -> Result<bool, Halt> {
        self.assignment.propagate(budget)?;
        self.factor.sync(&self.assignment, budget)?;
        let literal = if let Some(vertex) = self.repairer.repair(&mut self.factor, &self.assignment, budget)? {
            let edges = self.graph.links(vertex).iter().map(|link| link.edge);
            let spare: Vec<_> = edges.filter(|&edge| !self.factor.has(edge)).collect();
            Literal::new(self.pick(&spare).expect("a vertex that lacks an edge has one unassigned"), true)
        } else if self.assignment.level() == 0 && self.examine(budget)? {
            return Ok(false);
        } else if let Some(literal) = self.unmet_literal(budget)?.or_else(|| self.next_bridge()) {
            literal
        } else {
            let members = self.cycles.merge(&mut self.factor, &self.assignment, budget)?;
            if members.len() == 1 {
                return Ok(true);
            }
            self.plan_bridges(&members, budget)?;
            self.next_bridge().expect("every cycle has an unassigned exit")
        };
        // Before the first decision, a cut is a proof that can be named.
        if self.assignment.level() == 0 && self.learner.conflicts() == 0 {
            check_cuts(self.graph, &self.assignment, budget)?;
        }
        budget.node()?;
        self.assignment.decide(literal);
        Ok(false)
    }

    /// Applies the arguments about the whole board, once after each restart that has new facts.
    /// Returns whether it did.
    fn examine(&mut self, budget: &mut Budget) -> Result<bool, Halt> {
        let due = self.examined.is_none() && self.restarts > 0;
        if due {
            settle_rigid_edges(self.graph, &self.factor, &mut self.assignment, budget)?;
            self.assignment.propagate(budget)?;
            check_cuts(self.graph, &self.assignment, budget)?;
            self.examined = Some(self.assignment.trail().len());
        }
        Ok(due)
    }

    /// A literal that would mend a recent clause which the factor breaks.
    fn unmet_literal(&self, budget: &mut Budget) -> Result<Option<Literal>, Stop> {
        for clause in self.assignment.clauses.latest_first().take(RECENT_CLAUSES) {
            budget.work(8)?;
            if clause.iter().all(|literal| self.factor.has(literal.edge()) != literal.takes()) {
                let unassigned = clause.iter().filter(|literal| self.assignment.is_unassigned(literal.edge()));
                return Ok(unassigned.max_by_key(|literal| self.learner.activity(literal.edge())).copied());
            }
        }
        Ok(None)
    }

    fn next_bridge(&mut self) -> Option<Literal> {
        while let Some(edge) = self.bridges.pop() {
            if self.assignment.is_unassigned(edge) {
                return Some(Literal::new(edge, true));
            }
        }
        None
    }

    /// Picks a way out of every cycle but the longest.
    fn plan_bridges(&mut self, members: &[Vertex], budget: &mut Budget) -> Result<(), Halt> {
        for &member in &members[..members.len() - 1] {
            let exits = self.cycles.exits(member, &self.factor, budget)?;
            let Some(bridge) = self.pick(&exits) else {
                self.bridges.clear();
                let literals = exits.iter().map(|&edge| Literal::new(edge, false)).collect();
                return Err(Conflict { refutation: Refutation::Disconnected, literals }.into());
            };
            self.bridges.push(bridge);
        }
        self.bridges.reverse();
        self.bridges.sort_by_key(|&edge| self.learner.activity(edge));
        Ok(())
    }

    /// The unassigned edge that was in a conflict most lately, or else any. The hub's come last, since only one can be
    /// had.
    fn pick(&mut self, edges: &[Edge]) -> Option<Edge> {
        let unassigned = edges.iter().copied().filter(|&edge| self.assignment.is_unassigned(edge));
        unassigned.max_by_key(|&edge| {
            let is_move = !self.graph.is_hub(self.graph.ends(edge)[1]);
            (is_move, self.learner.activity(edge), self.draws.bits())
        })
    }

    /// Learns from a conflict, or hands it on if it rests on no decision.
    pub fn resolve_conflict(&mut self, mut conflict: Conflict, budget: &mut Budget) -> Result<(), Halt> {
        let level =
            conflict.literals.iter().map(|literal| self.assignment.entry(literal.edge()).level).max().unwrap_or(0);
        if level == 0 {
            if self.learner.conflicts() > 0 {
                conflict.refutation = Refutation::Exhausted;
            }
            return Err(conflict.into());
        }
        self.assignment.backjump(level);
        self.learner.learn(&mut self.assignment, conflict.literals, budget)?;
        self.factor.rewind(self.assignment.trail().len() - 1);
        if self.learner.conflicts() >= self.next_restart {
            self.restart(budget)?;
        }
        Ok(())
    }

    /// Withdraws every decision. The factor stays, so no progress towards a tour is lost.
    pub fn restart(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.assignment.backjump(0);
        self.factor.rewind(self.assignment.trail().len());
        self.restarts += 1;
        self.next_restart = self.learner.conflicts() + RESTART_UNIT * (1 << self.restarts.trailing_zeros());
        if self.examined.is_some_and(|facts| facts < self.assignment.trail().len()) {
            self.examined = None;
        }
        if self.assignment.clauses.latest_first().len() > self.clause_limit {
            self.assignment.clauses.reduce(budget)?;
            self.clause_limit += self.clause_limit / 16;
        }
        Ok(())
    }
}
