//! Checks of the solvers' answers.
//!
//! The checks have their own table of moves and their own wrapping of edges, which are in this file, so that a bug in a
//! solver's cannot hide. Only [`Existence`] is used by the solvers too, and `recompute` checks it in turn.

mod degrees;
mod existence;
#[cfg(feature = "harness")]
mod reading;
mod recompute;
mod tour;

use crate::board::{Board, Piece, Square, Wrap};
pub(crate) use existence::{Existence, Verdict};
#[cfg(feature = "harness")]
pub(crate) use reading::{Checked, check_reading, path_of_reading};
pub(crate) use recompute::{ReferenceProbabilities, check_no_tour, recount_tours};
pub(crate) use tour::{check_path_of, check_tour_of, checker_memory, end_of_path, end_of_tour};

/// A row and a column, on the board or off it.
type Point = (i64, i64);

fn point(square: Square) -> Point {
    (square.row.into(), square.col.into())
}

/// A piece's distinct steps, computed from its leaps without [`Piece::steps`].
fn steps_of(piece: &Piece) -> Vec<Point> {
    let mut steps = Vec::with_capacity(8);
    for &(short, long) in piece.leaps() {
        let (a, b) = (i64::from(short), i64::from(long));
        for step in [(-b, a), (-a, b), (a, b), (b, a), (b, -a), (a, -b), (-a, -b), (-b, -a)] {
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
    }
    steps
}

/// The point that a step lands on after wrapping, which may be off the board.
#[inline]
fn landing(board: &Board, from: Point, step: Point) -> Point {
    let (rows, cols) = (i64::from(board.rows()), i64::from(board.cols()));
    let (mut row, mut col) = (from.0 + step.0, from.1 + step.1);
    if board.wrap() != Wrap::Flat {
        while col < 0 || col >= cols {
            col -= col.signum() * cols;
            if board.wrap() == Wrap::Mobius {
                row = rows - 1 - row;
            }
        }
        while board.wrap() == Wrap::Torus && (row < 0 || row >= rows) {
            row -= row.signum() * rows;
        }
    }
    (row, col)
}

/// A small board's squares, numbered in reading order, and where each step of a piece leads from each.
struct MoveTable {
    pub squares: Vec<Square>,
    /// The number of the piece's steps.
    pub moves: usize,
    /// For each square in turn, the numbers of its `moves` targets. A move off the board has the target
    /// `squares.len()`.
    pub targets: Vec<u32>,
}

impl MoveTable {
    pub fn of(board: &Board, piece: &Piece) -> Self {
        let squares: Vec<Square> = board.squares().collect();
        let (rows, cols, off) = (i64::from(board.rows()), i64::from(board.cols()), squares.len() as u32);
        let mut numbers = vec![off; (rows * cols) as usize];
        for (&square, number) in squares.iter().zip(0..) {
            numbers[(square.row * board.cols() + square.col) as usize] = number;
        }
        let number = |(row, col): Point| {
            let is_inside = (0..rows).contains(&row) && (0..cols).contains(&col);
            if is_inside { numbers[(row * cols + col) as usize] } else { off }
        };
        let steps = steps_of(piece);
        let mut targets = Vec::with_capacity(squares.len() * steps.len());
        for &from in &squares {
            targets.extend(steps.iter().map(|&step| number(landing(board, point(from), step))));
        }
        Self { squares, moves: steps.len(), targets }
    }

    pub fn number(&self, square: Square) -> usize {
        self.squares.partition_point(|&other| other < square)
    }

    /// The other squares that are a move from `from`. On a wrapped board, one may be listed twice.
    pub fn neighbours(&self, from: usize) -> impl Iterator<Item = usize> {
        let targets = self.targets[from * self.moves..][..self.moves].iter().map(|&to| to as usize);
        targets.filter(move |&to| to != from && to < self.squares.len())
    }
}

fn area(board: &Board) -> u64 {
    u64::from(board.rows()) * u64::from(board.cols())
}
