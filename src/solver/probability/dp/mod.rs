//! `dp`: the fastest tabulation. It works on one colour at a time if the piece allows, on one part of a symmetric
//! board, and only on the squares in reach of the start.

mod kernel;
mod layout;
mod table;

use fearless_simd::Level;

use super::count::WideFloat;
use super::geometry::Window;
use super::graph::{FoldedGraph, GraphTable};
use super::pass::{Queries, Sink, Tabulation, tabulate};
use crate::board::{Square, Wrap};
use crate::solver::{Budget, Stop};
use layout::{PlaneLayout, Reach};
use table::ColourTable;

/// A node of a graph costs about as much as this many cells of a vectorised table.
const CELLS_PER_NODE: u64 = 16;

pub(super) const DP: Tabulation = Tabulation {
    name: "dp",
    summary: "The fastest tabulation: vectorised, and cut down by colour, symmetry and reach",
    accuracy: super::SUMMATION_ACCURACY,
    pass,
    bytes,
    skips_idle_moves: true,
};

/// The bytes of the first attempt. Each later attempt reserves what more it needs from the budget.
pub(super) fn bytes(queries: Queries) -> u64 {
    if suits_graph(queries) {
        GraphTable::<f64>::bytes(queries)
    } else {
        ColourTable::bytes(queries, &Reach::likely(queries))
    }
}

/// Whether a graph beats the vectorised table. It does on a wrapped board, which folds into one column, and where the
/// table would be mostly holes or border.
fn suits_graph(queries: Queries) -> bool {
    let (window, beyond_knight) = (queries.window(), queries.piece.reach().saturating_sub(2) as usize);
    let cells = (window.rows.len() + 2 * beyond_knight) as u64 * (window.cols.len() + beyond_knight) as u64;
    queries.board.wrap() != Wrap::Flat || queries.board.square_count() * CELLS_PER_NODE < cells
}

fn pass(queries: Queries, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    let mut held = bytes(queries);
    let mut hold = |bytes: u64, budget: &mut Budget| {
        let before = held;
        held = held.max(bytes);
        budget.reserve(held - before)
    };
    let mut rest;
    if suits_graph(queries) {
        rest = tabulate(GraphTable::<f64>::new(queries, budget)?, queries, budget, sink)?;
    } else {
        let reach = Reach::likely(queries);
        if reach.meets_no_edge(queries, budget)? {
            queries.ks.iter().for_each(|_| sink(1.0.into()));
            return Ok(());
        }
        rest = tabulate_colours(queries, reach, budget, sink)?;
        if let Some(queries) = rest
            && reach.floor() > 0.0
        {
            hold(ColourTable::bytes(queries, &Reach::full(queries)), budget)?;
            rest = tabulate_colours(queries, Reach::full(queries), budget, sink)?;
        }
    }
    if let Some(queries) = rest {
        hold(GraphTable::<WideFloat>::bytes(queries), budget)?;
        tabulate(GraphTable::<WideFloat>::new(queries, budget)?, queries, budget, sink)?;
    }
    Ok(())
}

fn tabulate_colours<'a>(
    queries: Queries<'a>,
    reach: Reach,
    budget: &mut Budget,
    sink: Sink,
) -> Result<Option<Queries<'a>>, Stop> {
    let layout = PlaneLayout::plan(queries, reach, budget)?;
    tabulate(ColourTable::new(queries, layout, Level::new(), budget)?, queries, budget, sink)
}

/// On a smaller board, copying in and out costs more than the vectors save.
const MIN_SQUARES: u64 = 1000;

/// The vectorised table used as the matrix of two moves, for `spectral`. On a flat board it is faster than a graph's
/// scattered reads.
pub(crate) struct TwoMoves {
    table: ColourTable,
    cells: Vec<NodeCell>,
}

/// A square that the piece can end on: its index in the plane, and its node in the graph.
struct NodeCell {
    index: u32,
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

    /// Makes the matrix for vectors on the parity class of `graph` that the queries' walks end on. `None` where the
    /// graph itself is faster.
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
                index: layout.index(square).1 as u32,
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
        for &NodeCell { index, node } in &self.cells {
            plane[index as usize] = vector[node as usize];
        }
        self.table.step_twice(budget)?;
        let plane = self.table.plane();
        for &NodeCell { index, node } in &self.cells {
            product[node as usize] = plane[index as usize];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::{board_and_start, seeded};
    use crate::board::{Board, Piece, Square};
    use crate::solver::Probability;
    use crate::solver::probability::geometry::{Fold, StepBounds};
    use crate::solver::probability::tests::{assert_close, board, large_budget, pieces, solve_for};

    fn tabulated(queries: Queries, layout: &PlaneLayout, level: Level) -> Vec<Probability> {
        let mut found = Vec::new();
        let table = ColourTable::new(queries, layout.clone(), level, &mut large_budget()).unwrap();
        assert!(tabulate(table, queries, &mut large_budget(), &mut |answer| found.push(answer)).unwrap().is_none());
        found
    }

    /// No vector instructions, and each set of them that this processor has.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let lesser = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let lesser = [None];
        lesser.into_iter().flatten().chain([Level::fallback(), best]).collect()
    }

    /// Folds the board as far as it goes, however small it is, and sweeps at several depths.
    fn assert_every_layout_agrees(board: &Board, piece: &Piece, start: Square, ks: &[u64]) {
        let (starts, bounds) = ([start], StepBounds::of(piece));
        let queries = Queries::new(board, piece, &starts, ks);
        let fold = Fold::of(board, u64::MAX, &mut large_budget()).unwrap().keeping_colours(bounds.colouring, 1);
        let truths: Vec<_> = ks.iter().map(|&k| (k, solve_for(piece, "dp-plain", board, start, k))).collect();
        for (fold, sweep) in [(Fold::none(board), 1), (fold, 1), (fold, 3), (fold, layout::deep_sweep(bounds))] {
            let layout = PlaneLayout::new(board, Reach::full(queries), fold, sweep);
            let found = tabulated(queries, &layout, Level::new());
            found.iter().zip(&truths).for_each(|(found, (k, truth))| assert_close("dp", *k, found, truth));
            for level in levels() {
                assert_eq!(tabulated(queries, &layout, level), found, "{level:?}");
            }
        }
    }

    #[test]
    fn each_symmetry_folds_right() {
        for shape in ["rect", "diamond", "triangle", "ell", "cross", "frame"] {
            for (rows, cols) in
                [(8, 8), (5, 13), (1, 64), (2, 33), (3, 22), (20, 20), (21, 21), (20, 34), (21, 34), (34, 21)]
            {
                let board = board(shape, rows, cols);
                let (first, last) = (board.squares().next().unwrap(), board.squares().last().unwrap());
                let pieces = ["knight", "king", "camel", "zebra", "giraffe", "antelope", "2:5"];
                for (piece, start) in pieces.map(|piece| (piece, last)).into_iter().chain([("knight", first)]) {
                    assert_every_layout_agrees(&board, &piece.parse().unwrap(), start, &[6, 41]);
                }
            }
        }
    }

    #[test]
    fn a_deep_sweep_crosses_the_bands_of_rows_with_every_kernel() {
        let board = board("holes:0.02", 150, 21);
        for piece in ["1:2", "1:3", "1:4", "1:5", "2:3", "2:4", "2:5", "3:4", "3:5", "4:5", "1:6", "king", "0:1+2:3"] {
            for start in board.squares().skip(1300).take(2) {
                assert_every_layout_agrees(&board, &piece.parse().unwrap(), start, &[45]);
            }
        }
    }

    #[test]
    fn mirrors_are_found_and_only_true_ones() {
        for (shape, side, count) in
            [("rect", 8, 10), ("rect", 9, 15), ("triangle", 8, 20), ("ell", 4, 7), ("holes:0.25", 8, 48)]
        {
            let board = board(shape, side, side);
            let fold = Fold::of(&board, u64::MAX, &mut large_budget()).unwrap();
            let weights: Vec<_> =
                board.squares().filter(|&at| fold.apply(at) == at).map(|at| u64::from(fold.weight(at))).collect();
            assert_eq!((weights.len(), weights.iter().sum()), (count, board.square_count()), "{shape}");
        }
    }

    #[test]
    fn unlikely_walks_are_left_out_only_where_they_do_not_matter() {
        // Those on 5 and 7 rows fall through the floor, and the knight on 600x600 meets no edge.
        for (piece, shape, rows, cols, row, col) in [
            ("knight", "rect", 300, 330, 2, 3),
            ("knight", "holes:0.01", 40, 700, 20, 350),
            ("knight", "rect", 5, 700, 2, 350),
            ("knight", "rect", 600, 600, 300, 300),
            ("king", "rect", 150, 160, 2, 3),
            ("camel", "holes:0.01", 60, 700, 20, 350),
            ("0:1+3:4", "rect", 7, 900, 2, 450),
            ("0:1+3:4", "rect", 60, 900, 30, 450),
        ] {
            let (piece, board, start, k) =
                (piece.parse().unwrap(), board(shape, rows, cols), Square::new(row, col), 141);
            assert!(Reach::likely(Queries::new(&board, &piece, &[start], &[k])).floor() > 0.0);
            let [found, truth] = ["dp", "dp-plain"].map(|solver| solve_for(&piece, solver, &board, start, k));
            assert_close("dp", k, &found, &truth);
        }
    }

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn every_layout_agrees_with_the_textbook(
            (board, start) in board_and_start(1..=80, 1..=50), piece in pieces(), k in 0..70u64,
        ) {
            if board.wrap() == Wrap::Flat {
                assert_every_layout_agrees(&board, &piece, start, &[k]);
            }
            let [found, truth] = ["dp", "dp-plain"].map(|solver| solve_for(&piece, solver, &board, start, k));
            assert_close("dp", k, &found, &truth);
        }
    }
}
