//! The vectorised table as the matrix of two moves, for `spectral`. On a flat board it beats a graph's scattered reads.

use fearless_simd::Level;

use super::layout::PlaneLayout;
use super::reach::Reach;
use super::table::ColourTable;
use super::{CELLS_PER_NODE, suits_graph};
use crate::board::Square;
use crate::solver::probability::graph::FoldedGraph;
use crate::solver::probability::pass::Queries;
use crate::solver::probability::window::Window;
use crate::solver::{Budget, Stop};

/// On a smaller board, copying in and out costs more than the vectors save.
const MIN_SQUARES: u64 = 1000;

pub(crate) struct TwoMoves {
    table: ColourTable,
    cells: Vec<NodeCell>,
}

/// A square that the piece can end on: its place in the plane, and its node in the graph.
struct NodeCell {
    place: u32,
    node: u32,
}

impl TwoMoves {
    fn suits(queries: Queries) -> bool {
        let reaches_all = queries.window().area() == Window::whole(queries.board).area();
        reaches_all && queries.board.square_count() >= MIN_SQUARES && !suits_graph(queries)
    }

    pub fn bytes(queries: Queries) -> u64 {
        let bytes = || ColourTable::bytes(queries, &Reach::everywhere(queries)) + 8 * queries.board.square_count();
        if Self::suits(queries) { bytes() } else { 0 }
    }

    /// For vectors on the side of `graph` that the queries' walks end on. None where the graph itself is the better
    /// way.
    pub fn new(queries: Queries, graph: &FoldedGraph, budget: &mut Budget) -> Result<Option<Self>, Stop> {
        // Counts would leak out of a graph that k has cut short.
        if !Self::suits(queries) || graph.radius() + 1 >= queries.last_k() {
            return Ok(None);
        }
        let layout = PlaneLayout::plan(queries, Reach::everywhere(queries), budget)?;
        let (start, Window { rows, cols }) = (queries.starts[0], layout.fold.window(0));
        let (colouring, colours) = (layout.colouring(), layout.colouring().colours());
        let last_colour = colouring.after((start.row + start.col) as usize % 2, queries.last_k());
        let mut cells = Vec::new();
        for row in rows {
            budget.work(cols.len() as u64)?;
            let first = (last_colour + row as usize) % colours;
            let squares = (first as u32..cols.end).step_by(colours).map(|col| Square::new(row, col));
            let kept = squares.filter(|&square| layout.fold.apply(square) == square);
            let nodes = kept.map(|square| NodeCell {
                place: layout.place(square).1 as u32,
                node: graph.node(queries.last_k(), square) as u32,
            });
            cells.extend(nodes.filter(|cell| cell.node != 0));
        }
        if cells.len() as u64 * CELLS_PER_NODE < layout.plane_len() as u64 {
            return Ok(None);
        }
        let mut table = ColourTable::new(queries, layout, Level::new(), budget)?;
        table.plane().fill(0.0);
        Ok(Some(Self { table, cells }))
    }

    pub fn multiply(&mut self, vector: &[f64], product: &mut [f64], budget: &mut Budget) -> Result<(), Stop> {
        let plane = self.table.plane();
        for &NodeCell { place, node } in &self.cells {
            plane[place as usize] = vector[node as usize];
        }
        self.table.step_twice(budget)?;
        let plane = self.table.plane();
        for &NodeCell { place, node } in &self.cells {
            product[node as usize] = plane[place as usize];
        }
        Ok(())
    }
}
