//! Symmetries that can swap the two halves of a board.

use super::super::frontier::Moves;
use crate::board::{Board, Square};
use crate::solver::tour::graph::{Edge, IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// A half turn or a reflection that keeps the moves as they are, and at most one square in its place.
pub(super) struct Mirror(IndexVec<Vertex, Vertex>);

impl Mirror {
    pub fn all(board: &Board, moves: &Moves, budget: &mut Budget) -> Result<Vec<Self>, Stop> {
        let (bottom, right) = (board.rows() - 1, board.cols() - 1);
        let mut mirrors = Vec::new();
        for (flips_rows, flips_cols) in [(false, true), (true, false), (true, true)] {
            let image = |Square { row, col }| {
                Square::new(if flips_rows { bottom - row } else { row }, if flips_cols { right - col } else { col })
            };
            mirrors.extend(Self::of(board, moves, image, budget)?);
        }
        Ok(mirrors)
    }

    fn of(
        board: &Board,
        moves: &Moves,
        image: impl Fn(Square) -> Square,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        let graph = moves.graph;
        let mut images = IndexVec::with_capacity(graph.vertex_count());
        for square in moves.squares() {
            budget.work(32)?;
            let image = image(graph.square(square));
            if !board.contains(image) {
                return Ok(None);
            }
            images.push(graph.vertex(image));
        }
        images.extend(moves.hub());
        let mirror = Self(images);
        for edge in graph.edges() {
            budget.work(8)?;
            if mirror.of_edge(moves, edge).is_none_or(|image| moves.use_of(image) != moves.use_of(edge)) {
                return Ok(None);
            }
        }
        let fixed_squares = moves.squares().filter(|&square| mirror.of_vertex(square) == square).count();
        Ok((fixed_squares <= 1).then_some(mirror))
    }

    #[inline]
    pub fn of_vertex(&self, vertex: Vertex) -> Vertex {
        self.0[vertex]
    }

    pub fn of_edge(&self, moves: &Moves, edge: Edge) -> Option<Edge> {
        let [one, other] = moves.graph.ends(edge).map(|end| self.of_vertex(end));
        moves.graph.edge_between(one, other)
    }
}
