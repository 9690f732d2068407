//! The tour checker, which follows a path move by move.

use super::{Point, area, landing, point, steps_of};
use crate::board::{Board, Square};
use crate::solver::{Path, Route, Task};

/// The bytes that checking a path on this board takes.
pub(crate) fn checker_memory(board: &Board) -> u64 {
    area(board) / 8
}

/// Checks that the path is a tour that answers the task. The error describes the first fault.
pub(crate) fn check_tour_of(task: &Task, path: &Path) -> Result<(), String> {
    end_of_tour(task, path).map(drop)
}

/// Checks that a path of any length is legal and begins on the task's start. The error describes the first fault.
pub(crate) fn check_path_of(task: &Task, path: &Path) -> Result<(), String> {
    end_of_path(task, path).map(drop)
}

/// The last square of a path that passes [`check_tour_of`].
pub(crate) fn end_of_tour(task: &Task, path: &Path) -> Result<Square, String> {
    let [first, last] = walk(task, path)?;
    let (visited, squares) = (path.visited(), task.board.square_count());
    if visited != squares {
        Err(format!("the path visits {visited} of {squares} squares"))
    } else if task.closed && squares < 3 {
        Err("a closed tour needs three squares".into())
    } else if task.closed && !is_a_move(task.board, &steps_of(task.piece), last, first) {
        Err(format!("the tour ends on {last:?}, which is not a move from its start"))
    } else if let Some(end) = task.end.filter(|&end| point(end) != last) {
        Err(format!("the tour ends on {last:?}, not on the end {end}"))
    } else {
        Ok(square(last))
    }
}

/// The last square of a path that passes [`check_path_of`].
pub(crate) fn end_of_path(task: &Task, path: &Path) -> Result<Square, String> {
    walk(task, path).map(|[_, last]| square(last))
}

fn square((row, col): Point) -> Square {
    Square::new(row as u32, col as u32)
}

/// Follows a path, and gives its first square and its last.
fn walk(task: &Task, path: &Path) -> Result<[Point; 2], String> {
    let Task { board, piece, .. } = *task;
    let first = match &path.0 {
        Route::Moves { start, .. } => *start,
        Route::Squares(squares) => *squares.first().ok_or("the path is empty")?,
    };
    if let Some(start) = task.given_start().filter(|&start| start != first) {
        return Err(format!("the path begins on {first}, not on the start {start}"));
    }
    let mut free = FreeSquares::of(board);
    let mut at = point(first);
    if !free.take(at) {
        return Err(format!("the path begins on {first}, which is off the board"));
    }
    let fault = |number: usize, from: Point, to: Point, why: &str| format!("move {number}, {from:?} to {to:?}, {why}");
    let blocked_move = |number: usize, from: Point, to: Point| {
        let square = u32::try_from(to.0).and_then(|row| Ok(Square::new(row, u32::try_from(to.1)?)));
        let seen = square.is_ok_and(|square| board.contains(square));
        fault(number, from, to, if seen { "returns to a visited square" } else { "leaves the board" })
    };
    let legal_steps = steps_of(piece);
    let illegal_move = |number, from, to| fault(number, from, to, &format!("is not {} move", piece.possessive()));
    match &path.0 {
        Route::Moves { steps, moves, .. } => {
            let steps = Vec::from_iter(steps.iter().map(|&(down, right)| (i64::from(down), i64::from(right))));
            let are_all_legal = steps.iter().all(|step| legal_steps.contains(step));
            for (&index, number) in moves.iter().zip(1..) {
                let to = landing(board, at, steps[usize::from(index)]);
                if !are_all_legal && !is_a_move(board, &legal_steps, at, to) {
                    return Err(illegal_move(number, at, to));
                }
                if !free.take(to) {
                    return Err(blocked_move(number, at, to));
                }
                at = to;
            }
        }
        Route::Squares(squares) => {
            for (to, number) in squares[1..].iter().copied().map(point).zip(1..) {
                if !is_a_move(board, &legal_steps, at, to) {
                    return Err(illegal_move(number, at, to));
                }
                if !free.take(to) {
                    return Err(blocked_move(number, at, to));
                }
                at = to;
            }
        }
    }
    Ok([point(first), at])
}

fn is_a_move(board: &Board, steps: &[Point], from: Point, to: Point) -> bool {
    steps.iter().any(|&step| landing(board, from, step) == to)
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

    /// Marks a point as visited, and returns whether it was an unvisited square of the board.
    #[inline]
    fn take(&mut self, (row, col): Point) -> bool {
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
        check_tour_of(&Task::tour(&Board::new(shape, 3, 4, 0).unwrap(), Square::new(0, 0), closed), &path.into())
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
    fn a_tour_is_held_to_its_piece_its_start_and_its_end() {
        let (board, wazir) = (Board::new("rect", 1, 3, 0).unwrap(), "wazir".parse().unwrap());
        let [left, middle, right] = [0, 1, 2].map(|col| Square::new(0, col));
        let (knights, backwards) = (Task::tour(&board, left, false), Path::from(vec![right, middle, left]));
        let wazirs = knights.with_piece(&wazir);
        assert_eq!(check_tour_of(&wazirs.with_any_start().with_end(left), &backwards), Ok(()));
        for (task, fault) in [
            (wazirs, "not on the start (0, 0)"),
            (wazirs.with_any_start().with_end(right), "not on the end (0, 2)"),
            (Task { closed: true, ..wazirs.with_any_start() }, "not a move from its start"),
            (knights.with_any_start(), "is not a knight's move"),
        ] {
            assert!(check_tour_of(&task, &backwards).unwrap_err().contains(fault), "{fault}");
        }
    }

    #[test]
    fn a_move_over_an_edge_is_legal_only_where_that_edge_wraps() {
        let corner = Square::new(0, 0);
        for (step, legal_on) in [(Move::M6, &["cylinder", "torus", "mobius"][..]), (Move::M1, &["torus"])] {
            for shape in ["rect", "cylinder", "torus", "mobius"] {
                let board = Board::new(shape, 5, 5, 0).unwrap();
                let legal =
                    check_path_of(&Task::tour(&board, corner, false), &Path::from_moves(corner, vec![step])).is_ok();
                assert_eq!(legal, legal_on.contains(&shape), "{step:?} on {shape}");
            }
        }
        let mobius = Board::new("mobius", 5, 5, 0).unwrap();
        assert_eq!(landing(&mobius, (0, 0), (1, -2)), (3, 3));
    }
}
