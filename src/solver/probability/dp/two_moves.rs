//! The vectorised table as the matrix of two moves, for `spectral`. On a flat board it beats a graph's scattered reads.

use fearless_simd::Level;

use super::layout::Layout;
use super::reach::Reach;
use super::table::ColourTable;
use super::{CELLS_PER_NODE, suits_graph};
use crate::board::Square;
use crate::solver::probability::graph::Graph;
use crate::solver::probability::pass::Survey;
use crate::solver::probability::window::Window;
use crate::solver::{Budget, Stop};

/// On a smaller board, copying in and out costs more than the vectors save.
const MIN_SQUARES: u64 = 1000;

pub(crate) struct TwoMoves {
    table: ColourTable,
    /// The place in the plane of each square that the knight can end on, and its node in the graph.
    cells: Vec<[u32; 2]>,
}

impl TwoMoves {
    fn suits(survey: Survey) -> bool {
        let reaches_all = survey.window().area() == Window::whole(survey.board).area();
        reaches_all && survey.board.square_count() >= MIN_SQUARES && !suits_graph(survey)
    }

    pub fn bytes(survey: Survey) -> u64 {
        let bytes = || ColourTable::bytes(survey, &Reach::everywhere(survey)) + 8 * survey.board.square_count();
        if Self::suits(survey) { bytes() } else { 0 }
    }

    /// For vectors on the side of `graph` that the survey's walks end on. None where the graph itself is the better way.
    pub fn new(survey: Survey, graph: &Graph, budget: &mut Budget) -> Result<Option<Self>, Stop> {
        // Counts would leak out of a graph that k has cut short.
        if !Self::suits(survey) || graph.radius() + 1 >= survey.last_k() {
            return Ok(None);
        }
        let layout = Layout::plan(survey, Reach::everywhere(survey), budget)?;
        let (start, Window { rows, cols }) = (survey.starts[0], layout.fold.window(0));
        let parity = (survey.last_k() % 2) as u32 + start.row + start.col;
        let mut cells = Vec::new();
        for row in rows {
            budget.work(cols.len() as u64)?;
            let squares = ((parity + row) % 2..cols.end).step_by(2).map(|col| Square::new(row, col));
            let kept = squares.filter(|&square| layout.fold.apply(square) == square);
            let nodes = kept.map(|square| [layout.place(square).1 as u32, graph.node(survey.last_k(), square) as u32]);
            cells.extend(nodes.filter(|&[_, node]| node != 0));
        }
        if cells.len() as u64 * CELLS_PER_NODE < layout.plane_len() as u64 {
            return Ok(None);
        }
        let mut table = ColourTable::new(survey, layout, Level::new(), budget)?;
        table.plane().fill(0.0);
        Ok(Some(Self { table, cells }))
    }

    pub fn multiply(&mut self, vector: &[f64], product: &mut [f64], budget: &mut Budget) -> Result<(), Stop> {
        let plane = self.table.plane();
        self.cells.iter().for_each(|&[place, node]| plane[place as usize] = vector[node as usize]);
        self.table.step_twice(budget)?;
        let plane = self.table.plane();
        self.cells.iter().for_each(|&[place, node]| product[node as usize] = plane[place as usize]);
        Ok(())
    }
}
