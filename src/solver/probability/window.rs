//! The part of a board that a piece can reach.

use std::ops::Range;

use crate::board::{Board, Square};

/// A block of rows and columns.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub rows: Range<u32>,
    pub cols: Range<u32>,
}

impl Window {
    pub fn whole(board: &Board) -> Self {
        Self { rows: 0..board.rows(), cols: 0..board.cols() }
    }

    /// The part of the board at most `distance` rows and columns from `centre`, not counting any wrap.
    pub fn around(board: &Board, centre: Square, distance: u64) -> Self {
        let near = |at: u32, side: u32| {
            u64::from(at).saturating_sub(distance) as u32..(u64::from(at) + distance + 1).min(side.into()) as u32
        };
        Self { rows: near(centre.row, board.rows()), cols: near(centre.col, board.cols()) }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { rows: hull(self.rows, other.rows), cols: hull(self.cols, other.cols) }
    }

    pub fn overlap(self, other: Self) -> Self {
        Self { rows: overlap(self.rows, other.rows), cols: overlap(self.cols, other.cols) }
    }

    pub fn area(&self) -> u64 {
        self.rows.len() as u64 * self.cols.len() as u64
    }

    pub fn contains(&self, square: Square) -> bool {
        self.rows.contains(&square.row) && self.cols.contains(&square.col)
    }

    /// A square's row and column, counted from the window's corner.
    #[inline]
    pub fn within(&self, square: Square) -> (usize, usize) {
        ((square.row - self.rows.start) as usize, (square.col - self.cols.start) as usize)
    }
}

/// The least range that holds both.
pub(super) fn hull<T: Ord>(a: Range<T>, b: Range<T>) -> Range<T> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

#[inline]
pub(super) fn overlap<T: Ord>(a: Range<T>, b: Range<T>) -> Range<T> {
    a.start.max(b.start)..a.end.min(b.end)
}
