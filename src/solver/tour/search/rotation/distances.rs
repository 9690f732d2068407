//! Where the path's end should go, and how many rotations that takes at least.

use super::path::ReversiblePath;
use crate::solver::tour::graph::{Graph, IndexVec, NONE, Vertex};
use crate::solver::{Budget, Stop};

/// Breadth-first searches over the places that rotations can take the end to. They let a rotation go on to either
/// side of its pivot, since which side comes later changes with nearly every rotation.
pub(super) struct Distances<'a> {
    graph: &'a Graph,
    distances: IndexVec<Vertex, u32>,
    reached: Vec<Vertex>,
    expanded: usize,
}

impl<'a> Distances<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, distances: IndexVec::filled(NONE, graph.vertex_count()), reached: Vec::new(), expanded: 0 }
    }

    /// Searches on from the end for a place next to a vertex that passes the test, and returns that vertex.
    pub fn find(
        &mut self,
        path: &ReversiblePath,
        wanted: impl Fn(Vertex) -> bool,
        budget: &mut Budget,
    ) -> Result<Option<Vertex>, Stop> {
        self.clear();
        self.reach(path.end(), 0);
        while let Some(end) = self.next(budget)? {
            for pivot in self.graph.neighbours(end).iter().copied() {
                if wanted(pivot) {
                    return Ok(Some(pivot));
                }
                if !path.are_consecutive(end, pivot) {
                    path.beside(pivot).for_each(|next| self.reach(next, 0));
                }
            }
        }
        Ok(None)
    }

    /// Measures distances to the neighbours of `target` from now on.
    pub fn set_target(&mut self, target: Vertex) {
        self.clear();
        self.graph.neighbours(target).iter().copied().for_each(|goal| self.reach(goal, 0));
    }

    /// Searches back from the target, as far as it takes to reach one of these ends.
    pub fn measure(
        &mut self,
        path: &ReversiblePath,
        ends: impl Iterator<Item = Vertex> + Clone,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        while ends.clone().all(|end| self.distances[end] == NONE) {
            let Some(end) = self.next(budget)? else { break };
            let distance = self.distances[end] + 1;
            for pivot in path.beside(end) {
                let earlier = self
                    .graph
                    .neighbours(pivot)
                    .iter()
                    .copied()
                    .filter(|&earlier| !path.are_consecutive(pivot, earlier));
                earlier.for_each(|earlier| self.reach(earlier, distance));
            }
        }
        Ok(())
    }

    /// The distance of an end or, if it has not been reached, just over the greatest so far.
    pub fn distance(&self, end: Vertex) -> u32 {
        self.distances[end].min(self.reached.last().map_or(0, |&last| self.distances[last] + 1))
    }

    fn clear(&mut self) {
        self.reached.drain(..).for_each(|vertex| self.distances[vertex] = NONE);
        self.expanded = 0;
    }

    #[inline]
    fn reach(&mut self, vertex: Vertex, distance: u32) {
        if self.distances[vertex] == NONE {
            self.distances[vertex] = distance;
            self.reached.push(vertex);
        }
    }

    fn next(&mut self, budget: &mut Budget) -> Result<Option<Vertex>, Stop> {
        budget.work(16)?;
        let Some(&vertex) = self.reached.get(self.expanded) else { return Ok(None) };
        self.expanded += 1;
        Ok(Some(vertex))
    }
}
