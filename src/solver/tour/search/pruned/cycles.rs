//! Merging the cycles of a 2-factor, by 2-opt exchanges.
//!
//! Where two cycles have edges (`=`) on opposite sides of a quadrilateral of moves, swapping those for the other two
//! sides makes them one. Every vertex keeps two edges, and only unassigned edges change.
//!
//! ```text
//! a = b        a   b
//!         to   |   |
//! c = d        c   d
//! ```
//!
//! The cycles are labelled once, and a union-find over the labels tells which have been merged since.

use super::super::forest::Forest;
use super::assignment::Assignment;
use super::factor::Factor;
use crate::solver::tour::graph::{Edge, EdgeGraph, IndexVec, Link, NONE, Vertex};
use crate::solver::{Budget, Stop};

pub(super) struct Cycles<'a> {
    graph: &'a EdgeGraph,
    /// The cycle of each vertex, before merging.
    labels: IndexVec<Vertex, u32>,
    /// A vertex of each cycle.
    members: IndexVec<u32, Vertex>,
    merged: Forest,
}

impl<'a> Cycles<'a> {
    pub fn new(graph: &'a EdgeGraph) -> Self {
        let labels = IndexVec::filled(0, graph.vertex_count());
        Self { graph, labels, members: IndexVec::default(), merged: Forest::default() }
    }

    /// Merges cycles wherever an unassigned edge of each can be swapped for two between them.
    /// Returns a vertex of each cycle that remains, the shortest cycle first.
    pub fn merge(
        &mut self,
        factor: &mut Factor,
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
                    self.merged.unite(self.labels[vertex], self.labels[link.to]);
                    count -= 1;
                }
            }
        }
        let mut remaining: Vec<_> = self.merged.roots().collect();
        remaining.sort_by_key(|&cycle| self.merged.size(cycle));
        Ok(remaining.iter().map(|&cycle| self.members[cycle]).collect())
    }

    /// Lists the edges that leave the cycle through `member`.
    pub fn exits(&mut self, member: Vertex, factor: &Factor, budget: &mut Budget) -> Result<Vec<Edge>, Stop> {
        let mut exits = Vec::new();
        for vertex in factor.cycle(member) {
            budget.work(16)?;
            let links = self.graph.links(vertex).iter();
            exits.extend(links.filter(|link| self.are_apart(vertex, link.to)).map(|link| link.edge));
        }
        Ok(exits)
    }

    fn label(&mut self, factor: &Factor, budget: &mut Budget) -> Result<(), Stop> {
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

    /// Brings `link` into the factor, if it is a side of a quadrilateral of unassigned edges with two sides in the
    /// factor.
    fn swap(&self, from: Vertex, link: Link, factor: &mut Factor, assignment: &Assignment) -> bool {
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
        self.labels[a] != self.labels[b] && !self.merged.are_united(self.labels[a], self.labels[b])
    }
}
