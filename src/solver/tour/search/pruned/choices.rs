//! Which edges the tour takes and which it leaves, with all that follows from that by local rules.

use std::ops::Not;

use super::super::graph::{Edge, Graph, Link, Vertex};
use super::super::table::{NONE, Table};
use super::clauses::{ClauseId, Clauses};
use super::proof::{Conflict, Halt, Rule};
use crate::solver::Budget;

/// The claim that the tour takes an edge, or that it leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claim(u32);

impl Claim {
    pub fn new(edge: Edge, taken: bool) -> Self {
        Self(2 * edge + u32::from(taken))
    }

    pub fn edge(self) -> Edge {
        self.0 / 2
    }

    pub fn takes(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn index(self) -> u32 {
        self.0
    }
}

impl Not for Claim {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Why a claim holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// It is a guess or, before the first guess, a fact.
    Given,
    /// This vertex has taken two other edges.
    Full(Vertex),
    /// This vertex has only two edges left.
    Forced(Vertex),
    /// The edge would close a path of taken edges too soon.
    ShortCycle,
    Clause(ClauseId),
}

/// A claim that has been made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub claim: Claim,
    pub reason: Reason,
    /// The number of guesses in force when it was made.
    pub level: u32,
}

/// What the claims followed so far say of a vertex.
#[derive(Clone, Copy)]
struct Junction {
    /// Its taken edges, the earlier first.
    taken: [Link; 2],
    taken_count: u32,
    /// Its edges that are not ruled out.
    possible: u32,
    /// If it ends a path of taken edges, that path's other end.
    far_end: Vertex,
}

pub(super) struct Choices<'a> {
    graph: &'a Graph,
    /// Whether each edge is taken, where that is settled.
    taken: Table<Option<bool>>,
    /// Each settled edge's place on the trail.
    places: Table<u32>,
    trail: Table<Step>,
    /// How much of the trail has had its consequences drawn.
    followed: u32,
    /// Where each guess is on the trail.
    guesses: Vec<u32>,
    junctions: Table<Junction>,
    taken_count: u32,
    pub clauses: Clauses,
}

impl<'a> Choices<'a> {
    /// Starts from what the degrees and the hub force.
    pub fn new(graph: &'a Graph, budget: &mut Budget) -> Result<Self, Halt> {
        let mut choices = Self {
            graph,
            taken: Table::filled(None, graph.edge_count()),
            places: Table::filled(0, graph.edge_count()),
            trail: Table::with_capacity(graph.edge_count()),
            followed: 0,
            guesses: Vec::new(),
            junctions: Table::with_capacity(graph.vertex_count()),
            taken_count: 0,
            clauses: Clauses::new(graph.edge_count()),
        };
        if graph.hub.is_some() {
            choices.assert(Claim::new(graph.edge_count() - 1, true), Reason::Given);
        }
        for vertex in 0..graph.vertex_count() {
            budget.work(4)?;
            let (taken, possible) = ([Link { to: NONE, edge: NONE }; 2], graph.links(vertex).len() as u32);
            choices.junctions.push(Junction { taken, taken_count: 0, possible, far_end: vertex });
            if possible <= 2 {
                choices.take_the_rest(vertex)?;
            }
        }
        Ok(choices)
    }

    #[inline]
    pub fn taken(&self, edge: Edge) -> Option<bool> {
        self.taken[edge]
    }

    #[inline]
    pub fn is_open(&self, edge: Edge) -> bool {
        self.taken[edge].is_none()
    }

    pub fn trail(&self) -> &[Step] {
        &self.trail
    }

    /// The step that settled an edge.
    pub fn step(&self, edge: Edge) -> Step {
        self.trail[self.places[edge]]
    }

    /// The number of guesses in force.
    pub fn level(&self) -> u32 {
        self.guesses.len() as u32
    }

    pub fn guess(&mut self, claim: Claim) {
        self.guesses.push(self.trail.count());
        self.assert(claim, Reason::Given);
    }

    /// Settles an open edge.
    pub fn assert(&mut self, claim: Claim, reason: Reason) {
        debug_assert!(self.is_open(claim.edge()));
        self.taken[claim.edge()] = Some(claim.takes());
        self.places[claim.edge()] = self.trail.count();
        let level = self.level();
        self.trail.push(Step { claim, reason, level });
    }

    /// Withdraws all but the first `level` guesses.
    pub fn retreat(&mut self, level: u32) {
        let Some(&kept) = self.guesses.get(level as usize) else { return };
        self.guesses.truncate(level as usize);
        for place in (kept..self.trail.count()).rev() {
            let claim = self.trail[place].claim;
            self.taken[claim.edge()] = None;
            if place < self.followed {
                self.unrecord(claim);
            }
        }
        self.trail.truncate(kept as usize);
        self.followed = self.followed.min(kept);
    }

    /// Draws the consequences of every claim.
    pub fn propagate(&mut self, budget: &mut Budget) -> Result<(), Halt> {
        while let Some(&Step { claim, .. }) = self.trail.get(self.followed as usize) {
            budget.work(16)?;
            self.followed += 1;
            if claim.takes() {
                self.follow_taken(claim.edge())?;
            } else {
                self.follow_left(claim.edge())?;
            }
            self.follow_clauses(!claim, budget)?;
        }
        Ok(())
    }

    fn follow_taken(&mut self, edge: Edge) -> Result<(), Conflict> {
        let [a, b] = self.graph.ends(edge);
        let [far_a, far_b] = [a, b].map(|end| self.junctions[end].far_end);
        self.junctions[far_a].far_end = far_b;
        self.junctions[far_b].far_end = far_a;
        self.taken_count += 1;
        for (end, to) in [(a, b), (b, a)] {
            let junction = &mut self.junctions[end];
            junction.taken[junction.taken_count as usize] = Link { to, edge };
            junction.taken_count += 1;
        }
        for end in [a, b] {
            if self.junctions[end].taken_count == 2 {
                self.leave_the_rest(end)?;
            }
        }
        let spans = self.taken_count + 1 >= self.graph.vertex_count();
        match self.graph.edge_between(far_a, far_b) {
            Some(closing) if closing != edge && !spans => self.imply(Claim::new(closing, false), Reason::ShortCycle),
            _ => Ok(()),
        }
    }

    fn follow_left(&mut self, edge: Edge) -> Result<(), Conflict> {
        let ends = self.graph.ends(edge);
        for end in ends {
            self.junctions[end].possible -= 1;
        }
        for end in ends {
            if self.junctions[end].possible == 2 {
                self.take_the_rest(end)?;
            }
        }
        Ok(())
    }

    fn follow_clauses(&mut self, refuted: Claim, budget: &mut Budget) -> Result<(), Halt> {
        let mut watch = self.clauses.watch(refuted);
        while let Some((clause, claim)) = self.clauses.next_unit(&mut watch, &self.taken, budget)? {
            self.imply(claim, Reason::Clause(clause))?;
        }
        Ok(())
    }

    /// Undoes what following a claim did to the junctions.
    fn unrecord(&mut self, claim: Claim) {
        self.taken_count -= u32::from(claim.takes());
        for end in self.graph.ends(claim.edge()) {
            let junction = &mut self.junctions[end];
            if claim.takes() {
                junction.taken_count -= 1;
                // A vertex inside a path still holds the far end that it had when it last ended one.
                let far_end = if junction.taken_count == 0 { end } else { junction.far_end };
                self.junctions[far_end].far_end = end;
            } else {
                junction.possible += 1;
            }
        }
    }

    fn leave_the_rest(&mut self, vertex: Vertex) -> Result<(), Conflict> {
        let taken = self.junctions[vertex].taken.map(|link| link.edge);
        let mut rest = self.graph.links(vertex).iter().filter(|link| !taken.contains(&link.edge));
        rest.try_for_each(|link| self.imply(Claim::new(link.edge, false), Reason::Full(vertex)))
    }

    fn take_the_rest(&mut self, vertex: Vertex) -> Result<(), Conflict> {
        let links = self.graph.links(vertex);
        if self.left_at(vertex).count() + 2 > links.len() {
            return Err(Conflict { rule: Rule::DeadEnd, claims: self.left_at(vertex).collect() });
        }
        for link in links {
            if self.is_open(link.edge) {
                self.assert(Claim::new(link.edge, true), Reason::Forced(vertex));
            }
        }
        Ok(())
    }

    fn left_at(&self, vertex: Vertex) -> impl Iterator<Item = Claim> {
        let left = self.graph.links(vertex).iter().filter(|link| self.taken[link.edge] == Some(false));
        left.map(|link| Claim::new(link.edge, false))
    }

    fn imply(&mut self, claim: Claim, reason: Reason) -> Result<(), Conflict> {
        match self.taken[claim.edge()] {
            None => self.assert(claim, reason),
            Some(taken) if taken == claim.takes() => {}
            Some(_) => {
                let mut claims = vec![!claim];
                self.explain(claim, reason, &mut claims);
                let rule = if reason == Reason::ShortCycle { Rule::ShortCycle } else { Rule::ThirdMove };
                return Err(Conflict { rule, claims });
            }
        }
        Ok(())
    }

    /// Adds to `causes` the earlier claims from which `claim` follows.
    pub fn explain(&self, claim: Claim, reason: Reason, causes: &mut Vec<Claim>) {
        match reason {
            Reason::Given => {}
            Reason::Full(vertex) => causes.extend(self.junctions[vertex].taken.map(|link| Claim::new(link.edge, true))),
            Reason::Forced(vertex) => causes.extend(self.left_at(vertex)),
            Reason::Clause(clause) => {
                causes.extend(self.clauses.claims(clause).iter().filter(|&&other| other != claim).map(|&other| !other));
            }
            Reason::ShortCycle => {
                let [first, last] = self.graph.ends(claim.edge());
                let mut link = self.junctions[first].taken[0];
                causes.push(Claim::new(link.edge, true));
                while link.to != last {
                    let onward = self.junctions[link.to].taken;
                    link = onward[usize::from(onward[0].edge == link.edge)];
                    causes.push(Claim::new(link.edge, true));
                }
            }
        }
    }
}
