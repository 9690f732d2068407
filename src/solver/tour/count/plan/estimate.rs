//! An estimate of the states in a layer: the product of a factor for each open vertex.

use super::super::frontier::Moves;
use crate::solver::tour::graph::{Edge, IndexVec, Vertex};

/// By the degree that it comes to, the states that a vertex adds after 0 to 5 of its free edges. An end adds the most,
/// as it has a mate to choose.
const REACHED: [[f64; 6]; 3] =
    [[1.0, 1.0, 1.0, 1.0, 1.0, 1.0], [0.0, 0.7, 0.9, 1.0, 1.06, 1.1], [0.0, 0.0, 0.45, 0.75, 0.9, 1.0]];
const END_FACTOR: f64 = 1.6;

/// The edges of one vertex.
#[derive(Clone, Copy)]
struct Tally {
    free_done: u32,
    free_left: u32,
    forced_done: u32,
    /// The free edges that a tour uses.
    wanted: u32,
    factor: f64,
}

impl Tally {
    #[inline]
    fn after(mut self, is_forced: bool) -> Self {
        self.forced_done += u32::from(is_forced);
        self.free_done += u32::from(!is_forced);
        self.free_left -= u32::from(!is_forced);
        let chosen = self.wanted.saturating_sub(self.free_left)..self.wanted + 1;
        let factor_of = |chosen: u32| {
            let reached = REACHED[chosen as usize][self.free_done.min(5) as usize];
            if chosen + self.forced_done == 1 { reached * END_FACTOR } else { reached }
        };
        Self { factor: chosen.map(factor_of).sum(), ..self }
    }

    #[inline]
    fn is_open(&self) -> bool {
        self.free_done + self.forced_done > 0
    }
}

/// The frontier of one sweep.
pub(super) struct Estimate<'a> {
    moves: &'a Moves<'a>,
    tallies: IndexVec<Vertex, Tally>,
    pub states: f64,
    /// The vertices that are open, and the most that were.
    open: usize,
    pub width: usize,
}

impl<'a> Estimate<'a> {
    pub fn new(moves: &'a Moves<'a>) -> Self {
        Self { moves, tallies: IndexVec::with_capacity(moves.graph.vertex_count()), states: 1.0, open: 0, width: 0 }
    }

    pub fn restart(&mut self) {
        let moves = self.moves;
        self.tallies.clear();
        self.tallies.extend(moves.graph.vertices().map(|vertex| {
            let forced = moves.forced_degree(vertex);
            let free_left = moves.degree(vertex) - forced;
            Tally { free_done: 0, free_left, forced_done: 0, wanted: 2 - forced, factor: 1.0 }
        }));
        (self.states, self.open, self.width) = (1.0, 0, 0);
    }

    /// Takes in the decision on one of a vertex's edges.
    #[inline]
    pub fn touch(&mut self, vertex: Vertex, edge: Edge) {
        let before = self.tallies[vertex];
        let after = before.after(self.moves.is_forced(edge));
        self.tallies[vertex] = after;
        self.states *= after.factor / before.factor;
        self.open += usize::from(!before.is_open());
    }

    /// Ends a step, in which a square may have been settled.
    #[inline]
    pub fn end_step(&mut self, settled: Option<Vertex>) {
        let settled = settled.map(|square| self.tallies[square]);
        self.width = self.width.max(self.open + usize::from(settled.is_some_and(|tally| !tally.is_open())));
        if let Some(tally) = settled {
            self.states /= tally.factor;
            self.open -= usize::from(tally.is_open());
        }
    }

    /// The factor by which deciding an edge would multiply the states.
    pub fn growth(&self, edge: Edge) -> f64 {
        let tallies = self.moves.graph.ends(edge).map(|end| self.tallies[end]);
        tallies.iter().map(|tally| tally.after(self.moves.is_forced(edge)).factor / tally.factor).product()
    }
}
