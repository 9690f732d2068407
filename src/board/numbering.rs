//! A board's squares by their places in reading order.

use std::sync::Arc;

use super::{Board, Square};

/// A board with an index, which finds a square from its place without a walk over the rows.
pub(crate) struct NumberedBoard {
    pub board: Arc<Board>,
    /// The place of each run's first square. Empty on a full board.
    first_places: Vec<u32>,
}

impl NumberedBoard {
    pub fn new(board: Board) -> Self {
        let runs = if board.is_full() { &[][..] } else { &board.runs };
        let mut first_places = Vec::with_capacity(runs.len());
        let mut place = 0;
        for run in runs {
            first_places.push(place);
            place += run.end - run.start;
        }
        Self { board: Arc::new(board), first_places }
    }

    /// From above, for a board of `board_bytes`.
    pub fn bytes(board_bytes: u64) -> u64 {
        // A run has two numbers, and its index one.
        size_of::<Self>() as u64 + board_bytes + board_bytes / 2
    }

    /// The place of one of the board's squares.
    pub fn place(&self, Square { row, col }: Square) -> u32 {
        let board = &*self.board;
        if board.is_full() {
            return row * board.cols + col;
        }
        let run = board.row_bounds[row as usize] as usize + board.runs(row).partition_point(|run| run.end <= col);
        self.first_places[run] + (col - board.runs[run].start)
    }

    /// The square at a place below the count of squares.
    pub fn square(&self, place: u32) -> Square {
        let board = &*self.board;
        if board.is_full() {
            return Square::new(place / board.cols, place % board.cols);
        }
        let run = self.first_places.partition_point(|&first| first <= place) - 1;
        let row = board.row_bounds.partition_point(|&first_run| first_run as usize <= run) - 1;
        Square::new(row as u32, board.runs[run].start + (place - self.first_places[run]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::{board_and_start, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn places_follow_reading_order((board, _) in board_and_start(1..=12, 1..=5)) {
            let numbered = NumberedBoard::new(board.clone());
            prop_assert!((0..board.square_count() as u32).map(|place| numbered.square(place)).eq(board.squares()));
            prop_assert!(board.squares().map(|square| numbered.place(square)).eq(0..board.square_count() as u32));
        }
    }
}
