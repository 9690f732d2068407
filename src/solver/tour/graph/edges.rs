//! The graph with numbered edges, in which every tour is a Hamiltonian cycle.
//!
//! For an open tour it has one more vertex, the *hub*, which is joined to every square where a tour might begin or end.

use std::hint::select_unpredictable;

use super::{Graph, Idx, IndexVec, NONE, Vertex, adjacency};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// A move, in either direction. Edges are numbered by their lower ends, and the hub's come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge(pub u32);

impl Edge {
    pub const NONE: Self = Self(NONE);
}

impl Idx for Edge {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub to: Vertex,
    pub edge: Edge,
}

impl Link {
    pub const NONE: Self = Self { to: Vertex::NONE, edge: Edge::NONE };
}

pub(crate) type EdgeGraph = Graph<Link>;

impl Graph {
    /// Numbers the edges, and adds the hub unless the tours are closed.
    pub fn with_edges(self, budget: &mut Budget) -> Result<EdgeGraph, Stop> {
        let ends = self.edge_list(budget)?;
        let Self { squares, start, end, closed, colours, is_bipartite, bounds, rows, .. } = self;
        drop((bounds, rows));
        let bounds = IndexVec::filled(0, squares.count() + u32::from(!closed) + 1);
        let mut graph = Graph { squares, start, end, closed, colours, is_bipartite, bounds, rows: Vec::new(), ends };
        graph.link(budget)?;
        Ok(graph)
    }

    fn edge_list(&self, budget: &mut Budget) -> Result<IndexVec<Edge, [Vertex; 2]>, Stop> {
        let mut ends = IndexVec::with_capacity(self.rows.len() as u32 / 2 + self.square_count());
        for from in self.vertices() {
            budget.work(self.degree(from).into())?;
            ends.extend(self.neighbours(from).iter().filter(|&&to| to > from).map(|&to| [from, to]));
        }
        if !self.closed {
            let hub = Vertex(self.square_count());
            // Without a start, the other end of the path is as free as the last one is without an end.
            let is_outer = |vertex| self.start.is_none() || self.may_end(vertex);
            for vertex in self.vertices().filter(|&vertex| Some(vertex) != self.start) {
                budget.work(1)?;
                if is_outer(vertex) {
                    ends.push([vertex, hub]);
                }
            }
            ends.extend(self.start.map(|start| [start, hub]));
        }
        Ok(ends)
    }
}

impl EdgeGraph {
    /// The bytes that building and holding the graph takes, from above.
    pub fn memory_with_edges(task: &Task) -> u64 {
        // Each edge has its two ends, and a link at each of them. The plain rows are gone before the links come.
        let per_edge = size_of::<[Vertex; 2]>() + 2 * size_of::<Link>();
        (per_edge as u64 * Self::edges_per_square(task) + 13) * (task.board.square_count() + 1)
            + adjacency::memory(task)
    }

    /// From above, the hub's edges included.
    pub fn edges_per_square(task: &Task) -> u64 {
        adjacency::max_degree(task).div_ceil(2) + 1
    }

    /// Sorts the edges' ends by vertex, by counting.
    fn link(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        for &[a, b] in self.ends.iter() {
            budget.work(1)?;
            self.bounds[a] += 1;
            self.bounds[b] += 1;
        }
        self.rows.reserve_exact(2 * self.ends.len());
        let mut total = 0;
        for bound in self.bounds.iter_mut() {
            budget.work(8)?;
            total += *bound;
            *bound = total;
            self.rows.resize(total as usize, Link { to: Vertex(0), edge: Edge(0) });
        }
        for edge in self.edges().rev() {
            budget.work(2)?;
            let [a, b] = self.ends[edge];
            for (from, to) in [(a, b), (b, a)] {
                self.bounds[from] -= 1;
                self.rows[self.bounds[from] as usize] = Link { to, edge };
            }
        }
        Ok(())
    }

    #[inline]
    pub fn hub(&self) -> Option<Vertex> {
        (!self.closed).then_some(Vertex(self.square_count()))
    }

    pub fn edge_count(&self) -> u32 {
        self.ends.count()
    }

    #[inline]
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = Edge> + use<> {
        (0..self.edge_count()).map(Edge)
    }

    /// Whether two neighbours are squares of different colours.
    #[inline]
    pub fn changes_colour(&self, a: Vertex, b: Vertex) -> bool {
        a.max(b).0 < self.square_count() && (self.is_bipartite || self.is_dark(a) != self.is_dark(b))
    }

    /// An edge's ends, the lower first.
    #[inline]
    pub fn ends(&self, edge: Edge) -> [Vertex; 2] {
        self.ends[edge]
    }

    /// The end of an edge that is not `from`.
    #[inline]
    pub fn other_end(&self, edge: Edge, from: Vertex) -> Vertex {
        let [a, b] = self.ends[edge];
        select_unpredictable(a == from, b, a)
    }

    /// A vertex's edges, in rising order.
    #[inline]
    pub fn links(&self, vertex: Vertex) -> &[Link] {
        self.row(vertex)
    }

    #[inline]
    pub fn edge_between(&self, a: Vertex, b: Vertex) -> Option<Edge> {
        // The hub has the highest number, and too many links to look through.
        self.links(a.min(b)).iter().find(|link| link.to == a.max(b)).map(|link| link.edge)
    }
}
