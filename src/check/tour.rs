//! The tour checker.

use super::moves::{Place, STEPS, area, landing, place};
use crate::answer::{Path, Route};
use crate::board::{Board, Square};

/// The bytes that checking a path on this board takes.
pub(crate) fn checker_memory(board: &Board) -> u64 {
    area(board) / 8
}

/// Passes a tour from `start`, or names its first fault.
pub(crate) fn check_tour(board: &Board, start: Square, closed: bool, path: &Path) -> Result<(), String> {
    let end = walk(board, start, path)?;
    let (visited, squares) = (path.visited(), board.square_count());
    if visited != squares {
        Err(format!("the path visits {visited} of {squares} squares"))
    } else if closed && squares < 3 {
        Err("a closed tour needs three squares".into())
    } else if closed && !is_a_move(board, end, place(start)) {
        Err(format!("the tour ends on {end:?}, which is not a move from its start"))
    } else {
        Ok(())
    }
}

/// Passes a legal path of any length from `start`, or names its first fault.
pub(crate) fn check_path(board: &Board, start: Square, path: &Path) -> Result<(), String> {
    walk(board, start, path).map(drop)
}

/// Follows a path to its last square.
fn walk(board: &Board, start: Square, path: &Path) -> Result<Place, String> {
    let first = match &path.0 {
        Route::Moves(first, _) => *first,
        Route::Squares(squares) => *squares.first().ok_or("the path is empty")?,
    };
    let mut free = FreeSquares::of(board);
    let mut at = place(first);
    if first != start || !free.take(at) {
        return Err(format!("the path begins on {first}, not on the start {start}"));
    }
    let fault = |number: usize, from: Place, to: Place, why: &str| format!("move {number}, {from:?} to {to:?}, {why}");
    let mut advance = |number: usize, from: Place, to: Place| {
        if free.take(to) {
            return Ok(to);
        }
        let square = u32::try_from(to.0).and_then(|row| Ok(Square::new(row, u32::try_from(to.1)?)));
        let seen = square.is_ok_and(|square| board.contains(square));
        Err(fault(number, from, to, if seen { "returns to a visited square" } else { "leaves the board" }))
    };
    match &path.0 {
        Route::Moves(_, moves) => {
            for (step, number) in moves.iter().zip(1..) {
                at = advance(number, at, landing(board, at, STEPS[*step as usize]))?;
            }
        }
        Route::Squares(squares) => {
            for (to, number) in squares[1..].iter().copied().map(place).zip(1..) {
                if !is_a_move(board, at, to) {
                    return Err(fault(number, at, to, "is not a knight's move"));
                }
                at = advance(number, at, to)?;
            }
        }
    }
    Ok(at)
}

fn is_a_move(board: &Board, from: Place, to: Place) -> bool {
    STEPS.iter().any(|&step| landing(board, from, step) == to)
}

/// A bit for each square that the path may still visit.
struct FreeSquares {
    rows: u64,
    cols: u64,
    bits: Vec<u64>,
}

impl FreeSquares {
    fn of(board: &Board) -> Self {
        let (rows, cols) = (u64::from(board.rows()), u64::from(board.cols()));
        let mut bits = vec![if board.is_full() { u64::MAX } else { 0 }; (rows * cols).div_ceil(64) as usize];
        if !board.is_full() {
            board.squares().for_each(|square| {
                let bit = u64::from(square.row) * cols + u64::from(square.col);
                bits[(bit / 64) as usize] |= 1 << (bit % 64);
            });
        }
        Self { rows, cols, bits }
    }

    /// Marks a place as visited, and tells whether it was a free square.
    #[inline]
    fn take(&mut self, (row, col): Place) -> bool {
        if row as u64 >= self.rows || col as u64 >= self.cols {
            return false;
        }
        let bit = row as u64 * self.cols + col as u64;
        let (word, mask) = (&mut self.bits[(bit / 64) as usize], 1 << (bit % 64));
        let was_free = *word & mask != 0;
        *word &= !mask;
        was_free
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Move;

    const TOUR_3X4: [(u32, u32); 12] =
        [(0, 0), (1, 2), (2, 0), (0, 1), (1, 3), (2, 1), (0, 2), (2, 3), (1, 1), (0, 3), (2, 2), (1, 0)];

    fn check(shape: &str, closed: bool, squares: &[(u32, u32)]) -> Result<(), String> {
        let path: Vec<_> = squares.iter().map(|&(row, col)| Square::new(row, col)).collect();
        check_tour(&Board::new(shape, 3, 4, 0).unwrap(), Square::new(0, 0), closed, &path.into())
    }

    #[test]
    fn a_tour_passes() {
        assert_eq!(check("rect", false, &TOUR_3X4), Ok(()));
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        for (fault, result) in [
            ("is empty", check("rect", false, &[])),
            ("begins on (1, 2)", check("rect", false, &TOUR_3X4[1..])),
            ("visits 11 of 12", check("rect", false, &TOUR_3X4[..11])),
            ("ends on (1, 0)", check("rect", true, &TOUR_3X4)),
            ("move 1, (0, 0) to (1, 1), is not a knight's", check("rect", false, &[(0, 0), (1, 1)])),
            ("move 2, (1, 2) to (0, 0), returns", check("rect", false, &[(0, 0), (1, 2), (0, 0)])),
            ("move 6, (2, 1) to (0, 2), leaves", check("ell", false, &TOUR_3X4)),
        ] {
            assert!(result.as_ref().is_err_and(|message| message.contains(fault)), "{fault}: {result:?}");
        }
    }

    #[test]
    fn a_move_over_an_edge_is_legal_only_where_that_edge_wraps() {
        let corner = Square::new(0, 0);
        for (step, legal_on) in [(Move::M6, &["cylinder", "torus", "mobius"][..]), (Move::M1, &["torus"])] {
            for shape in ["rect", "cylinder", "torus", "mobius"] {
                let board = Board::new(shape, 5, 5, 0).unwrap();
                let legal = check_path(&board, corner, &Path::from_moves(corner, vec![step])).is_ok();
                assert_eq!(legal, legal_on.contains(&shape), "{step:?} on {shape}");
            }
        }
        let mobius = Board::new("mobius", 5, 5, 0).unwrap();
        assert_eq!(landing(&mobius, (0, 0), (1, -2)), (3, 3));
    }
}
