//! A cover of the board by paths and cycles.

use std::hint::select_unpredictable;

use crate::solver::tour::graph::{Graph, IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// Added to a vertex's count of unvisited neighbours once it is visited. No piece has as many moves.
const VISITED: u8 = 128;

/// At most two partners for each vertex. The given ends have the outside as one of theirs.
pub(super) struct Cover<'a> {
    graph: &'a Graph,
    /// Each vertex's partners, a vacancy last.
    partners: IndexVec<Vertex, [Vertex; 2]>,
    /// Every vertex that has a vacancy, and perhaps others.
    pub lacking: Vec<Vertex>,
    /// The vacancies beyond those of a tour's free ends.
    pub excess: i64,
    /// Flips these bits of the vertices' numbers, where those break a tie.
    shuffle: u32,
}

impl<'a> Cover<'a> {
    /// Walks by Warnsdorff's rule, and from each dead end goes to the first unvisited square. None if the degrees
    /// alone rule out a tour.
    pub fn greedy(graph: &'a Graph, shuffle: u32, budget: &mut Budget) -> Result<Option<Self>, Stop> {
        let count = graph.vertex_count();
        let mut degrees: IndexVec<Vertex, u8> = graph.vertices().map(|vertex| graph.degree(vertex) as u8).collect();
        let ends = if graph.closed { 0 } else { 2 };
        let is_one_end = graph.end.is_some() && graph.end == graph.start;
        if count < 3 || is_one_end || degrees.iter().filter(|&&degree| degree < 2).count() > ends {
            return Ok(None);
        }
        let partners = IndexVec::filled([Vertex::NONE; 2], count);
        let mut cover =
            Self { graph, partners, lacking: Vec::new(), excess: 2 * i64::from(count) - ends as i64, shuffle };
        let given_ends = graph.start.into_iter().chain(graph.end).filter(|_| !graph.closed);
        for end in given_ends.clone() {
            cover.partners[end][0] = cover.outside();
            degrees[end] += VISITED;
        }
        for end in given_ends {
            cover.extend(end, &mut degrees, budget)?;
        }
        for first in graph.vertices() {
            if degrees[first] < VISITED {
                degrees[first] += VISITED;
                cover.extend(first, &mut degrees, budget)?;
                cover.lacking.push(first);
            }
        }
        Ok(Some(cover))
    }

    /// Walks on to a dead end, always to the first neighbour with the fewest unvisited neighbours.
    fn extend(&mut self, mut at: Vertex, degrees: &mut IndexVec<Vertex, u8>, budget: &mut Budget) -> Result<(), Stop> {
        loop {
            let mut least = u64::MAX;
            for &to in self.graph.neighbours(at) {
                let degree = degrees[to] - 1;
                degrees[to] = degree;
                least = least.min(u64::from(degree) << 32 | u64::from(to.0 ^ self.shuffle));
            }
            if least >> 32 >= u64::from(VISITED) {
                self.lacking.push(at);
                return Ok(());
            }
            budget.node()?;
            let next = Vertex(least as u32 ^ self.shuffle);
            degrees[next] += VISITED;
            self.join(at, next);
            at = next;
        }
    }

    /// What lies before a given start and after a given end.
    #[inline]
    pub fn outside(&self) -> Vertex {
        Vertex(self.graph.square_count())
    }

    #[inline]
    pub fn partners(&self, vertex: Vertex) -> [Vertex; 2] {
        self.partners[vertex]
    }

    /// The partners that are squares.
    #[inline]
    pub fn beside(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> + use<> {
        let outside = self.outside();
        self.partners[vertex].into_iter().filter(move |&partner| partner < outside)
    }

    #[inline]
    pub fn lacks(&self, vertex: Vertex) -> bool {
        self.partners[vertex][1] == Vertex::NONE
    }

    #[inline]
    pub fn join(&mut self, a: Vertex, b: Vertex) {
        for (end, partner) in [(a, b), (b, a)] {
            debug_assert!(self.lacks(end) && self.partners[end][0] != partner);
            self.partners[end] = [partner, self.partners[end][0]];
        }
        self.excess -= 2;
    }

    #[inline]
    pub fn part(&mut self, a: Vertex, b: Vertex) {
        for (end, partner) in [(a, b), (b, a)] {
            let [first, second] = self.partners[end];
            self.partners[end] = [select_unpredictable(first == partner, second, first), Vertex::NONE];
        }
        self.excess += 2;
    }

    /// Where a tour begins, in a cover without excess: the start, or else an end of the one path.
    pub fn first(&self) -> Vertex {
        let free_end = || self.lacking.iter().copied().find(|&vertex| self.lacks(vertex));
        self.graph.start.or_else(free_end).expect("a path has ends")
    }

    /// Once round the cycle through `first`, or along the path that it ends.
    #[inline]
    pub fn walk(&self, first: Vertex) -> impl Iterator<Item = Vertex> {
        let [one, other] = self.partners[first];
        let (mut previous, mut at, outside) = (one.max(other), first, self.outside());
        std::iter::from_fn(move || {
            let vertex = Some(at).filter(|&at| at < outside)?;
            let [one, other] = self.partners[vertex];
            let next = select_unpredictable(one == previous, other, one);
            previous = vertex;
            at = if next == first { outside } else { next };
            Some(vertex)
        })
    }
}
