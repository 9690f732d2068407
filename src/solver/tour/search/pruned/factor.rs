//! A 2-factor: two edges at every vertex. A tour is a 2-factor with a single cycle.

use super::super::graph::{Edge, Graph, Link, Vertex};
use super::super::table::{NONE, Table};
use super::choices::Choices;
use crate::draws::Draws;
use crate::solver::{Budget, Stop};

const VACANT: Link = Link { to: NONE, edge: NONE };

/// At most two edges at each vertex.
pub(super) struct Factor<'a> {
    graph: &'a Graph,
    /// Each vertex's edges, a vacancy last.
    pairs: Table<[Link; 2]>,
    /// Every vertex that lacks an edge, and perhaps others.
    pub lacking: Vec<Vertex>,
    /// How much of the trail the edges agree with.
    obeyed: usize,
}

impl<'a> Factor<'a> {
    pub fn empty(graph: &'a Graph) -> Self {
        Self { graph, pairs: Table::filled([VACANT; 2], graph.vertex_count()), lacking: Vec::new(), obeyed: 0 }
    }

    /// Greedily adds open edges that change colour. Drawing them at random spreads what is lacking evenly over both colours,
    /// which keeps the repairs short.
    pub fn fill(&mut self, choices: &Choices, draws: &mut Draws, budget: &mut Budget) -> Result<(), Stop> {
        for vertex in 0..self.graph.vertex_count() {
            budget.work(8)?;
            let links = self.graph.links(vertex);
            while self.lacks(vertex) {
                let bits = draws.bits();
                let fits = |link: &&Link| {
                    self.graph.changes_colour(vertex, link.to)
                        && self.lacks(link.to)
                        && choices.is_open(link.edge)
                        && !self.holds(vertex, link.edge)
                };
                let rank = |link: &&Link| bits.wrapping_mul(u64::from(link.edge) + 1);
                let Some(link) = links.iter().filter(fits).min_by_key(rank) else {
                    self.lacking.push(vertex);
                    break;
                };
                budget.node()?;
                self.insert(link.edge);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn edges(&self, vertex: Vertex) -> impl Iterator<Item = Link> + use<> {
        self.pairs[vertex].into_iter().filter(|link| link.edge != NONE)
    }

    /// Whether the factor has this edge of this vertex.
    #[inline]
    pub fn holds(&self, vertex: Vertex, edge: Edge) -> bool {
        let [first, second] = self.pairs[vertex];
        (first.edge == edge) | (second.edge == edge)
    }

    pub fn has(&self, edge: Edge) -> bool {
        self.holds(self.graph.ends(edge)[0], edge)
    }

    #[inline]
    pub fn lacks(&self, vertex: Vertex) -> bool {
        self.pairs[vertex][1].edge == NONE
    }

    pub fn lacks_both(&self, vertex: Vertex) -> bool {
        self.pairs[vertex][0].edge == NONE
    }

    pub fn insert(&mut self, edge: Edge) {
        let [a, b] = self.graph.ends(edge);
        for (end, to) in [(a, b), (b, a)] {
            debug_assert!(self.lacks(end));
            self.pairs[end] = [Link { to, edge }, self.pairs[end][0]];
        }
    }

    pub fn remove(&mut self, edge: Edge) {
        for end in self.graph.ends(edge) {
            let pair = self.pairs[end];
            self.pairs[end] = [pair[usize::from(pair[0].edge == edge)], VACANT];
        }
    }

    /// Puts in the edges that were taken and removes those that were left, since the last call.
    pub fn obey(&mut self, choices: &Choices, budget: &mut Budget) -> Result<(), Stop> {
        let steps = &choices.trail()[self.obeyed..];
        self.obeyed = choices.trail().len();
        // Removals first: they make room at every vertex that has taken two edges.
        for takes in [false, true] {
            for edge in steps.iter().filter(|step| step.claim.takes() == takes).map(|step| step.claim.edge()) {
                budget.work(4)?;
                if takes && !self.has(edge) {
                    budget.node()?;
                    self.force_in(edge, choices);
                } else if !takes && self.has(edge) {
                    self.evict(edge);
                }
            }
        }
        Ok(())
    }

    /// Notes that the trail was cut back to this length.
    pub fn rewind(&mut self, kept: usize) {
        self.obeyed = self.obeyed.min(kept);
    }

    fn force_in(&mut self, edge: Edge, choices: &Choices) {
        for end in self.graph.ends(edge) {
            if !self.lacks(end) {
                let pair = self.pairs[end];
                self.evict(pair[usize::from(choices.is_open(pair[1].edge))].edge);
            }
        }
        self.insert(edge);
    }

    fn evict(&mut self, edge: Edge) {
        self.remove(edge);
        self.lacking.extend(self.graph.ends(edge));
    }

    /// The cycle through `first`, once round. Where `first` is next to the hub, the hub comes last.
    pub fn cycle(&self, first: Vertex) -> impl Iterator<Item = Vertex> {
        let pair = self.pairs[first];
        let mut previous = pair[0].to.max(pair[1].to);
        std::iter::successors(Some(first), move |&at| {
            let [one, other] = self.pairs[at];
            let next = one.to ^ other.to ^ std::mem::replace(&mut previous, at);
            (next != first).then_some(next)
        })
    }
}
