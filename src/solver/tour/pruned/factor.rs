//! The search's 2-factor, and merging its cycles. A 2-factor is a set of edges with two at every vertex, so a tour is a
//! 2-factor with a single cycle.
//!
//! Finding a 2-factor is a matching problem, so it takes polynomial time. After `sync`, the factor has every edge that
//! the trail takes and none that it excludes. That can leave vertices deficient, with fewer than two edges. They are
//! listed in `deficient`, and `repair` completes them by changing only unassigned edges.
//!
//! Cycles are merged by 2-opt exchanges. If two cycles have edges (`=`) on opposite sides of a 4-cycle of the graph,
//! swapping those edges for the other two sides joins the cycles. Every vertex keeps two edges, and only unassigned
//! edges change.
//!
//! ```text
//! a = b        a   b
//!         to   |   |
//! c = d        c   d
//! ```
//!
//! The cycles are labelled once, and a union-find over the labels tells which have been merged since.

use std::hint::select_unpredictable;

use super::assignment::Assignment;
use crate::board::SeededRng;
use crate::solver::tour::graph::{Edge, EdgeGraph, IndexVec, Link, NONE, UnionFind, Vertex};
use crate::solver::{Budget, Stop};

/// A 2-factor, or a partial one: each vertex has at most two edges.
pub(super) struct TwoFactor<'a> {
    graph: &'a EdgeGraph,
    /// Each vertex's edges. A missing one is `Link::NONE` and comes last.
    pairs: IndexVec<Vertex, [Link; 2]>,
    /// Includes every deficient vertex, and may include vertices that no longer are.
    pub deficient: Vec<Vertex>,
    /// The number of trail entries that the factor agrees with.
    synced: usize,
}

impl<'a> TwoFactor<'a> {
    pub fn empty(graph: &'a EdgeGraph) -> Self {
        Self { graph, pairs: IndexVec::filled([Link::NONE; 2], graph.vertex_count()), deficient: Vec::new(), synced: 0 }
    }

    /// Greedily adds unassigned edges that join the two colours. Choosing them at random spreads the deficient vertices
    /// evenly over both colours, which keeps the augmenting paths short.
    pub fn fill(&mut self, assignment: &Assignment, rng: &mut SeededRng, budget: &mut Budget) -> Result<(), Stop> {
        for vertex in self.graph.vertices() {
            budget.work(8)?;
            let links = self.graph.links(vertex);
            while self.is_deficient(vertex) {
                let bits = rng.bits();
                let fits = |link: &&Link| {
                    self.graph.changes_colour(vertex, link.to)
                        && self.is_deficient(link.to)
                        && assignment.is_unassigned(link.edge)
                        && !self.holds(vertex, link.edge)
                };
                let rank = |link: &&Link| bits.wrapping_mul(u64::from(link.edge.0) + 1);
                let Some(link) = links.iter().filter(fits).min_by_key(rank) else {
                    self.deficient.push(vertex);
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
        self.pairs[vertex].into_iter().filter(|link| link.edge != Edge::NONE)
    }

    /// Whether the factor has `edge`, which must be an edge of `vertex`.
    #[inline]
    pub fn holds(&self, vertex: Vertex, edge: Edge) -> bool {
        let [first, second] = self.pairs[vertex];
        (first.edge == edge) | (second.edge == edge)
    }

    pub fn has(&self, edge: Edge) -> bool {
        self.holds(self.graph.ends(edge)[0], edge)
    }

    #[inline]
    pub fn is_deficient(&self, vertex: Vertex) -> bool {
        self.pairs[vertex][1].edge == Edge::NONE
    }

    pub fn has_no_edge(&self, vertex: Vertex) -> bool {
        self.pairs[vertex][0].edge == Edge::NONE
    }

    pub fn insert(&mut self, edge: Edge) {
        let [a, b] = self.graph.ends(edge);
        for (end, to) in [(a, b), (b, a)] {
            debug_assert!(self.is_deficient(end));
            self.pairs[end] = [Link { to, edge }, self.pairs[end][0]];
        }
    }

    pub fn remove(&mut self, edge: Edge) {
        for end in self.graph.ends(edge) {
            let [first, second] = self.pairs[end];
            let kept = select_unpredictable(first.edge == edge, second, first);
            self.pairs[end] = [kept, Link::NONE];
        }
    }

    /// Inserts the edges that the trail has taken since the last call, and removes those that it has excluded.
    pub fn sync(&mut self, assignment: &Assignment, budget: &mut Budget) -> Result<(), Stop> {
        let entries = &assignment.trail()[self.synced..];
        self.synced = assignment.trail().len();
        // Removals come first, because they make room at every vertex that has taken two edges.
        for takes in [false, true] {
            for edge in entries.iter().filter(|entry| entry.literal.takes() == takes).map(|entry| entry.literal.edge())
            {
                budget.work(4)?;
                if takes && !self.has(edge) {
                    budget.node()?;
                    self.force_in(edge, assignment);
                } else if !takes && self.has(edge) {
                    self.evict(edge);
                }
            }
        }
        Ok(())
    }

    /// Notes that the trail was cut back to this length.
    pub fn rewind(&mut self, kept: usize) {
        self.synced = self.synced.min(kept);
    }

    fn force_in(&mut self, edge: Edge, assignment: &Assignment) {
        for end in self.graph.ends(edge) {
            if !self.is_deficient(end) {
                // The trail has taken at most one of these two edges, or it could not have taken `edge` as well.
                let [first, second] = self.pairs[end];
                let spare = if assignment.is_unassigned(second.edge) { second } else { first };
                self.evict(spare.edge);
            }
        }
        self.insert(edge);
    }

    fn evict(&mut self, edge: Edge) {
        self.remove(edge);
        self.deficient.extend(self.graph.ends(edge));
    }

    /// The vertices of the cycle through `first`, in order. If `first` is next to a hub, the hub comes last.
    pub fn cycle(&self, first: Vertex) -> impl Iterator<Item = Vertex> {
        let pair = self.pairs[first];
        let mut previous = pair[0].to.max(pair[1].to);
        std::iter::successors(Some(first), move |&at| {
            let [one, other] = self.pairs[at];
            let next = select_unpredictable(one.to == previous, other.to, one.to);
            previous = at;
            (next != first).then_some(next)
        })
    }
}

/// The cycles of a complete 2-factor, and which of them have been merged.
pub(super) struct Cycles<'a> {
    graph: &'a EdgeGraph,
    /// The cycle of each vertex, before merging.
    labels: IndexVec<Vertex, u32>,
    /// A vertex of each cycle.
    members: IndexVec<u32, Vertex>,
    merged: UnionFind,
}

impl<'a> Cycles<'a> {
    pub fn new(graph: &'a EdgeGraph) -> Self {
        let labels = IndexVec::filled(0, graph.vertex_count());
        Self { graph, labels, members: IndexVec::default(), merged: UnionFind::default() }
    }

    /// Merges cycles wherever an unassigned edge of each can be swapped for two between them.
    /// Returns a vertex of each cycle that remains, the shortest cycle first.
    pub fn merge(
        &mut self,
        factor: &mut TwoFactor,
        assignment: &Assignment,
        budget: &mut Budget,
    ) -> Result<Vec<Vertex>, Stop> {
        self.label(factor, budget)?;
        // Every edge between two cycles has an end outside the longest.
        let longest = self.merged.roots().max_by_key(|&cycle| self.merged.size(cycle));
        let mut count = self.merged.len();
        for vertex in self.graph.vertices() {
            if count == 1 {
                break;
            }
            if Some(self.labels[vertex]) == longest {
                continue;
            }
            budget.work(16)?;
            for &link in self.graph.links(vertex) {
                if self.are_apart(vertex, link.to) && self.swap(vertex, link, factor, assignment) {
                    budget.spend(2)?;
                    self.merged.union(self.labels[vertex], self.labels[link.to]);
                    count -= 1;
                }
            }
        }
        let mut remaining: Vec<_> = self.merged.roots().collect();
        remaining.sort_by_key(|&cycle| self.merged.size(cycle));
        Ok(remaining.iter().map(|&cycle| self.members[cycle]).collect())
    }

    /// Lists the edges that leave the cycle through `member`.
    pub fn exits(&mut self, member: Vertex, factor: &TwoFactor, budget: &mut Budget) -> Result<Vec<Edge>, Stop> {
        let mut exits = Vec::new();
        for vertex in factor.cycle(member) {
            budget.work(16)?;
            let links = self.graph.links(vertex).iter();
            exits.extend(links.filter(|link| self.are_apart(vertex, link.to)).map(|link| link.edge));
        }
        Ok(exits)
    }

    fn label(&mut self, factor: &TwoFactor, budget: &mut Budget) -> Result<(), Stop> {
        self.labels.fill(NONE);
        self.members.clear();
        self.merged.clear();
        for member in self.graph.vertices() {
            if self.labels[member] == NONE {
                let (label, mut length) = (self.merged.len(), 0);
                for vertex in factor.cycle(member) {
                    budget.work(2)?;
                    self.labels[vertex] = label;
                    length += 1;
                }
                self.members.push(member);
                self.merged.add(length);
            }
        }
        Ok(())
    }

    /// Makes a 2-opt exchange that brings `link` into the factor, if one exists among the unassigned edges. Returns
    /// whether it did.
    fn swap(&self, from: Vertex, link: Link, factor: &mut TwoFactor, assignment: &Assignment) -> bool {
        if !assignment.is_unassigned(link.edge) {
            return false;
        }
        let unassigned_pair = |vertex| factor.edges(vertex).filter(|side| assignment.is_unassigned(side.edge));
        let found = unassigned_pair(from).find_map(|near| {
            unassigned_pair(link.to).find_map(|far| {
                let opposite =
                    self.graph.edge_between(near.to, far.to).filter(|&edge| assignment.is_unassigned(edge))?;
                Some(([near.edge, far.edge], [link.edge, opposite]))
            })
        });
        let Some((old, new)) = found else { return false };
        old.into_iter().for_each(|edge| factor.remove(edge));
        new.into_iter().for_each(|edge| factor.insert(edge));
        true
    }

    #[inline]
    fn are_apart(&mut self, a: Vertex, b: Vertex) -> bool {
        self.labels[a] != self.labels[b] && !self.merged.same_set(self.labels[a], self.labels[b])
    }
}
