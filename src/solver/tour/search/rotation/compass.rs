//! Distances from a square that the path's end should go to.

use super::super::graph::{Graph, Vertex};
use super::super::table::{NONE, Table};
use crate::solver::{Budget, Stop};

/// A breadth-first search that goes only as far as it is asked to.
pub(super) struct Compass<'a> {
    graph: &'a Graph,
    distances: Table<u32>,
    reached: Vec<Vertex>,
    expanded: usize,
}

impl<'a> Compass<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, distances: Table::filled(NONE, graph.vertex_count()), reached: Vec::new(), expanded: 0 }
    }

    pub fn point_at(&mut self, origin: Vertex) {
        self.reached.drain(..).for_each(|vertex| self.distances[vertex] = NONE);
        self.distances[origin] = 0;
        self.reached.push(origin);
        self.expanded = 0;
    }

    /// The number of moves between the origin and a vertex that it is connected to.
    pub fn distance(&mut self, vertex: Vertex, budget: &mut Budget) -> Result<u32, Stop> {
        while self.distances[vertex] == NONE && self.expand(budget)?.is_some() {}
        Ok(self.distances[vertex])
    }

    /// The nearest vertex an odd number of moves from the origin that passes a test, or else any that does.
    pub fn nearest(&mut self, wanted: impl Fn(Vertex) -> bool, budget: &mut Budget) -> Result<Option<Vertex>, Stop> {
        let mut fallback = None;
        while let Some(vertex) = self.expand(budget)? {
            if wanted(vertex) {
                if self.distances[vertex] % 2 == 1 {
                    return Ok(Some(vertex));
                }
                fallback = fallback.or(Some(vertex));
            }
        }
        Ok(fallback)
    }

    fn expand(&mut self, budget: &mut Budget) -> Result<Option<Vertex>, Stop> {
        let Some(&vertex) = self.reached.get(self.expanded) else { return Ok(None) };
        budget.work(8)?;
        self.expanded += 1;
        for link in self.graph.links(vertex) {
            if self.distances[link.to] == NONE {
                self.distances[link.to] = self.distances[vertex] + 1;
                self.reached.push(link.to);
            }
        }
        Ok(Some(vertex))
    }
}
