//! Folding a board along its mirrors. A leap goes in every direction, so for any piece a square and its image have the
//! same number of walks.

use super::gait::{Colouring, Gait};
use super::window::Window;
use crate::board::{Board, Square, Wrap};
use crate::solver::{Budget, Stop};

/// Roughly the nanoseconds that a search for mirrors takes on each row.
const SEARCH_NS_PER_ROW: u64 = 256;

/// Folds that bring every square into one part of the board, which hangs from its top row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fold {
    last_row: u32,
    last_col: u32,
    /// The board wraps, so all the squares of a row are alike.
    ring: bool,
    /// The board is a torus, so all its squares are alike.
    point: bool,
    top_bottom: bool,
    left_right: bool,
    diagonal: bool,
    antidiagonal: bool,
    /// Stands in for the first two mirrors where each of them swaps the colours.
    half_turn: bool,
}

impl Fold {
    pub fn none(board: &Board) -> Self {
        Self { last_row: board.rows() - 1, last_col: board.cols() - 1, ..Self::default() }
    }

    /// The board's mirrors, unless finding them would take longer than the `work_ns` that they could shorten.
    pub fn of(board: &Board, work_ns: u64, budget: &mut Budget) -> Result<Self, Stop> {
        let (none, diagonal) = (Self::none(board), board.rows() == board.cols());
        if board.wrap() != Wrap::Flat {
            return Ok(Self { ring: true, point: board.wrap() == Wrap::Torus, top_bottom: true, ..none });
        }
        if board.is_full() {
            return Ok(Self { top_bottom: true, left_right: true, diagonal, ..none });
        }
        if work_ns < SEARCH_NS_PER_ROW * u64::from(board.rows()) {
            return Ok(none);
        }
        let side = board.cols();
        let top_bottom = every_row(board, budget, |row| board.runs(row) == board.runs(none.last_row - row))?;
        let left_right = every_row(board, budget, |row| {
            let mirrored = board.runs(row).iter().rev().map(|run| side - run.end..side - run.start);
            mirrored.eq(board.runs(row).iter().cloned())
        })?;
        let antidiagonal = diagonal && !top_bottom && keeps_corners(board, budget, |r, c| (side - c, side - r))?;
        let diagonal = diagonal && keeps_corners(board, budget, |r, c| (c, r))?;
        Ok(Self { top_bottom, left_right, diagonal, antidiagonal, ..none })
    }

    /// The most of this fold that keeps each square's colour and cuts no side shorter than `min_side`.
    pub fn keeping_colours(self, colouring: Colouring, min_side: u32) -> Self {
        let (tall, wide) = (self.last_row + 1 >= min_side, self.last_col + 1 >= min_side);
        // A mirror across an even side swaps the colours.
        let keeps = |last: u32| colouring == Colouring::Mixes || last.is_multiple_of(2);
        let (rows_keep, cols_keep) = (keeps(self.last_row), keeps(self.last_col));
        let turns = tall && self.top_bottom && self.left_right && !rows_keep && !cols_keep;
        Self {
            top_bottom: self.top_bottom && rows_keep && tall,
            left_right: self.left_right && cols_keep && wide,
            diagonal: self.diagonal && tall,
            antidiagonal: (self.antidiagonal && tall) || (turns && self.diagonal),
            half_turn: turns && !self.diagonal,
            ..self
        }
    }

    /// The square of the kept part that stands for this one.
    #[inline]
    pub fn apply(&self, Square { mut row, mut col }: Square) -> Square {
        if self.half_turn && 2 * row > self.last_row {
            return self.turned(Square { row, col });
        }
        if self.top_bottom {
            row = if self.point { 0 } else { row.min(self.last_row - row) };
        }
        if self.left_right {
            col = col.min(self.last_col - col);
        }
        if self.antidiagonal && row + col > self.last_col {
            (row, col) = (self.last_col - col, self.last_row - row);
        }
        if self.diagonal {
            (row, col) = (row.min(col), row.max(col));
        }
        Square { row, col: if self.ring { 0 } else { col } }
    }

    fn turned(&self, square: Square) -> Square {
        Square::new(self.last_row - square.row, self.last_col - square.col)
    }

    /// Where the squares near `start` lie once folded: as near to one of these.
    pub fn centres(&self, start: Square) -> [Square; 2] {
        let kept = self.apply(start);
        [kept, if self.half_turn { self.turned(kept) } else { kept }]
    }

    /// How many squares (on a wrapped board, rows) a kept square stands for.
    pub fn weight(&self, Square { row, col }: Square) -> u8 {
        let doublings = [
            self.half_turn || (self.top_bottom && 2 * row != self.last_row),
            self.left_right && 2 * col != self.last_col,
            self.diagonal && row != col,
            self.antidiagonal && row + col != self.last_col,
        ];
        1 << doublings.into_iter().filter(|&doubles| doubles).count()
    }

    /// The block that holds the kept part and all that is within a `margin` of rows and columns of it.
    pub fn window(&self, margin: u32) -> Window {
        let half = |folded: bool, last: u32| 0..1 + if folded { last.min(last / 2 + margin) } else { last };
        let halves_rows = self.top_bottom || self.half_turn || (self.diagonal && self.antidiagonal);
        let cols = if self.ring { 0..1 } else { half(self.left_right, self.last_col) };
        Window { rows: half(halves_rows, self.last_row), cols }
    }

    /// How many rows of a column, from the top, are within so many moves of the kept part.
    pub fn depth(&self, col: u32, gait: Gait, moves: u32) -> u32 {
        let window = self.window(gait.straight * moves);
        let slope = |folded: bool, kept: u32| if folded { kept + 1 + gait.slant * moves } else { u32::MAX };
        let depth = window.rows.end.min(slope(self.diagonal, col)).min(slope(self.antidiagonal, self.last_col - col));
        if window.cols.contains(&col) { depth } else { 0 }
    }
}

fn every_row(board: &Board, budget: &mut Budget, holds: impl Fn(u32) -> bool) -> Result<bool, Stop> {
    for row in 0..board.rows() {
        budget.work(board.runs(row).len() as u64 + 1)?;
        if !holds(row) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a mirror of the grid's points keeps the board. A board is fixed by its corners, the points where
/// an odd number of squares meet, and those lie at the ends of its runs.
fn keeps_corners(board: &Board, budget: &mut Budget, mirror: impl Fn(u32, u32) -> (u32, u32)) -> Result<bool, Stop> {
    let is_corner = |(row, col): (u32, u32)| {
        let has = |up, left| board.contains(Square::new(row.wrapping_sub(up), col.wrapping_sub(left)));
        has(0, 0) ^ has(0, 1) ^ has(1, 0) ^ has(1, 1)
    };
    every_row(board, budget, |row| {
        let ends = board.runs(row).iter().flat_map(|run| [run.start, run.end]);
        let mut points = ends.flat_map(|col| [(row, col), (row + 1, col)]);
        points.all(|(row, col)| !is_corner((row, col)) || is_corner(mirror(row, col)))
    })
}
