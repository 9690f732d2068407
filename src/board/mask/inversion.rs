//! Masks whose marks are probably the other way round.

use crate::board::Board;

/// A larger mask is not looked at.
const MOST_PLACES: u64 = 1 << 20;
/// Fewer squares than this are hardly anybody's board.
const LEAST_SQUARES: u64 = 6;

/// Whether the holes make a better board than the squares: they are many, and a knight gets about on them alone.
pub(super) fn is_likely(board: &Board) -> bool {
    let (squares, places) = (board.square_count(), u64::from(board.rows()) * u64::from(board.cols()));
    let holes = places - squares;
    if places > MOST_PLACES || holes < LEAST_SQUARES || 2 * holes < squares {
        return false;
    }
    let is_mostly_joined = |board: &Board| 10 * largest_part(board) >= 9 * board.square_count();
    if squares < LEAST_SQUARES {
        return holes > squares;
    }
    let inverse = Board::from_fn(board.rows(), board.cols(), |at| !board.contains(at));
    !is_mostly_joined(board) && is_mostly_joined(&inverse)
}

/// The most squares that a knight's moves join.
fn largest_part(board: &Board) -> u64 {
    let mut is_seen = vec![false; board.rows() as usize * board.cols() as usize];
    let mut largest = 0;
    for first in board.squares() {
        let (mut size, mut stack) = (0, vec![first]);
        while let Some(at) = stack.pop() {
            if !std::mem::replace(&mut is_seen[(at.row * board.cols() + at.col) as usize], true) {
                size += 1;
                stack.extend(board.neighbours(at));
            }
        }
        largest = largest.max(size);
    }
    largest
}
