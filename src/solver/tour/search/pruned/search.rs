//! The search for a Hamiltonian cycle.
//!
//! It keeps a 2-factor that agrees with its choices, and merges that factor's cycles. Where a cycle will not merge,
//! it guesses an edge out of it. Every guess settles an edge and every conflict teaches a clause, so it ends.

use super::super::graph::{Edge, Graph, Vertex};
use super::choices::{Choices, Claim};
use super::cuts::{check_cuts, settle_rigid_edges};
use super::cycles::Cycles;
use super::factor::Factor;
use super::flow;
use super::learn::Learner;
use super::proof::{Conflict, Halt, Rule};
use super::repair::Repairer;
use crate::answer::Path;
use crate::draws::Draws;
use crate::solver::{Budget, Stop};

/// Conflicts between restarts: this many, times a power of two that follows the ruler sequence.
const RESTART_UNIT: u64 = 32;
/// How many of the latest clauses the factor is made to meet before its cycles are merged.
const RECENT_CLAUSES: usize = 64;
/// The number of clauses at which some are first forgotten.
const FIRST_CLAUSE_LIMIT: usize = 2000;

/// Finds a tour of a graph of three vertices or more, or the rule by which there is none.
pub(super) fn decide(graph: &Graph, draws: Draws, budget: &mut Budget) -> Result<Result<Path, Rule>, Stop> {
    match Search::new(graph, draws, budget).and_then(|mut search| search.run(budget)) {
        Ok(path) => Ok(Ok(path)),
        Err(Halt::Conflict(conflict)) => Ok(Err(conflict.rule)),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}

pub(super) struct Search<'a> {
    graph: &'a Graph,
    pub choices: Choices<'a>,
    factor: Factor<'a>,
    repairer: Repairer<'a>,
    cycles: Cycles<'a>,
    learner: Learner,
    draws: Draws,
    /// Edges to guess, the next one last: a way out of each cycle that would not merge.
    bridges: Vec<Edge>,
    restarts: u64,
    /// The number of conflicts at which to restart.
    next_restart: u64,
    clause_limit: usize,
    /// The number of facts when the whole board was last examined.
    examined: Option<usize>,
}

impl<'a> Search<'a> {
    pub fn new(graph: &'a Graph, mut draws: Draws, budget: &mut Budget) -> Result<Self, Halt> {
        let mut choices = Choices::new(graph, budget)?;
        choices.propagate(budget)?;
        let mut factor = Factor::empty(graph);
        factor.obey(&choices, budget)?;
        factor.fill(&choices, &mut draws, budget)?;
        flow::drain(graph, &mut factor, &choices, budget)?;
        Ok(Self {
            graph,
            choices,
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

    /// Returns a conflict only if it rests on no guess.
    fn run(&mut self, budget: &mut Budget) -> Result<Path, Halt> {
        loop {
            match self.advance(budget) {
                Ok(false) => {}
                Ok(true) => {
                    let squares = self.factor.cycle(self.graph.start).filter(|&vertex| Some(vertex) != self.graph.hub);
                    return Ok(self.graph.path(squares, budget)?);
                }
                Err(Halt::Conflict(conflict)) => self.recover(conflict, budget)?,
                Err(stop) => return Err(stop),
            }
        }
    }

    /// Draws all consequences and takes one step. Returns whether the factor is a tour.
    pub fn advance(&mut self, budget: &mut Budget) -> Result<bool, Halt> {
        self.choices.propagate(budget)?;
        self.factor.obey(&self.choices, budget)?;
        let claim = if let Some(vertex) = self.repairer.repair(&mut self.factor, &self.choices, budget)? {
            let edges = self.graph.links(vertex).iter().map(|link| link.edge);
            let spare: Vec<_> = edges.filter(|&edge| !self.factor.has(edge)).collect();
            Claim::new(self.pick(&spare).expect("a vertex that lacks an edge has one open"), true)
        } else if self.choices.level() == 0 && self.examine(budget)? {
            return Ok(false);
        } else if let Some(claim) = self.unmet_claim(budget)?.or_else(|| self.next_bridge()) {
            claim
        } else {
            let members = self.cycles.merge(&mut self.factor, &self.choices, budget)?;
            if members.len() == 1 {
                return Ok(true);
            }
            self.plan_bridges(&members, budget)?;
            self.next_bridge().expect("every cycle has an open exit")
        };
        // Before the first guess, a cut is a proof that can be named.
        if self.choices.level() == 0 && self.learner.conflicts() == 0 {
            check_cuts(self.graph, &self.choices, budget)?;
        }
        budget.node()?;
        self.choices.guess(claim);
        Ok(false)
    }

    /// Applies the arguments about the whole board, once after each restart that has new facts.
    /// Returns whether it did.
    fn examine(&mut self, budget: &mut Budget) -> Result<bool, Halt> {
        let due = self.examined.is_none() && self.restarts > 0;
        if due {
            settle_rigid_edges(self.graph, &self.factor, &mut self.choices, budget)?;
            self.choices.propagate(budget)?;
            check_cuts(self.graph, &self.choices, budget)?;
            self.examined = Some(self.choices.trail().len());
        }
        Ok(due)
    }

    /// A claim that would mend a recent clause which the factor breaks.
    fn unmet_claim(&self, budget: &mut Budget) -> Result<Option<Claim>, Stop> {
        for clause in self.choices.clauses.latest_first().take(RECENT_CLAUSES) {
            budget.work(8)?;
            if clause.iter().all(|claim| self.factor.has(claim.edge()) != claim.takes()) {
                let open = clause.iter().filter(|claim| self.choices.is_open(claim.edge()));
                return Ok(open.max_by_key(|claim| self.learner.heat(claim.edge())).copied());
            }
        }
        Ok(None)
    }

    fn next_bridge(&mut self) -> Option<Claim> {
        let mut bridges = std::iter::from_fn(|| self.bridges.pop());
        bridges.find(|&edge| self.choices.is_open(edge)).map(|edge| Claim::new(edge, true))
    }

    /// Picks a way out of every cycle but the longest.
    fn plan_bridges(&mut self, members: &[Vertex], budget: &mut Budget) -> Result<(), Halt> {
        for &member in &members[..members.len() - 1] {
            let exits = self.cycles.exits(member, &self.factor, budget)?;
            let Some(bridge) = self.pick(&exits) else {
                self.bridges.clear();
                let claims = exits.iter().map(|&edge| Claim::new(edge, false)).collect();
                return Err(Conflict { rule: Rule::Disconnected, claims }.into());
            };
            self.bridges.push(bridge);
        }
        self.bridges.reverse();
        self.bridges.sort_by_key(|&edge| self.learner.heat(edge));
        Ok(())
    }

    /// The open edge that was in a conflict most lately, or else any. The hub's come last, since only one can be had.
    fn pick(&mut self, edges: &[Edge]) -> Option<Edge> {
        let open = edges.iter().copied().filter(|&edge| self.choices.is_open(edge));
        open.max_by_key(|&edge| {
            (Some(self.graph.ends(edge)[1]) != self.graph.hub, self.learner.heat(edge), self.draws.bits())
        })
    }

    /// Learns from a conflict, or hands it on if it rests on no guess.
    pub fn recover(&mut self, mut conflict: Conflict, budget: &mut Budget) -> Result<(), Halt> {
        let level = conflict.claims.iter().map(|claim| self.choices.step(claim.edge()).level).max().unwrap_or(0);
        if level == 0 {
            if self.learner.conflicts() > 0 {
                conflict.rule = Rule::Exhausted;
            }
            return Err(conflict.into());
        }
        self.choices.retreat(level);
        self.learner.learn(&mut self.choices, conflict.claims, budget)?;
        self.factor.rewind(self.choices.trail().len() - 1);
        if self.learner.conflicts() >= self.next_restart {
            self.restart(budget)?;
        }
        Ok(())
    }

    /// Withdraws every guess. The factor stays, so no progress towards a tour is lost.
    pub fn restart(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.choices.retreat(0);
        self.factor.rewind(self.choices.trail().len());
        self.restarts += 1;
        self.next_restart = self.learner.conflicts() + RESTART_UNIT * (1 << self.restarts.trailing_zeros());
        self.examined.take_if(|facts| *facts < self.choices.trail().len());
        if self.choices.clauses.latest_first().len() > self.clause_limit {
            self.choices.clauses.forget_half(budget)?;
            self.clause_limit += self.clause_limit / 16;
        }
        Ok(())
    }
}
