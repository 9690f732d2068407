//! `dp-plain`: the textbook tabulation, of every square at every step.

use std::ops::Range;

use super::count::{WalkCount, Wide};
use super::pass::{PIECE, Queries, Sink, WalkTable, filled, shrink_all, solve_by, tabulate};
use crate::answer::Answer;
use crate::board::{Board, Move, Square, Wrap};
use crate::case::Task;
use crate::solver::{About, Budget, Solver, Stop};

pub(super) struct Plain;

impl Solver for Plain {
    fn about(&self) -> About {
        super::about("dp-plain", super::SUMMED, "The textbook tabulation: every square at every step")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        solve_by(pass, task, budget)
    }

    fn memory(&self, task: &Task) -> u64 {
        bytes(Queries::of(task))
    }
}

pub(super) fn bytes(queries: Queries) -> u64 {
    PlainTable::<f64>::bytes(queries.board)
}

pub(super) fn pass(queries: Queries, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    if let Some(rest) = tabulate(PlainTable::<f64>::new(queries.board, budget)?, queries, budget, sink)? {
        budget.reserve(PlainTable::<Wide>::bytes(queries.board) - bytes(queries))?;
        tabulate(PlainTable::<Wide>::new(queries.board, budget)?, rest, budget, sink)?;
    }
    Ok(())
}

/// Two tables of the whole board, in a border of zeros two squares deep.
struct PlainTable<'a, C> {
    board: &'a Board,
    now: Vec<C>,
    next: Vec<C>,
}

impl<'a, C: WalkCount> PlainTable<'a, C> {
    fn cells(board: &Board) -> usize {
        (board.rows() as usize + 4) * (board.cols() as usize + 4)
    }

    fn bytes(board: &Board) -> u64 {
        2 * (Self::cells(board) * size_of::<C>()) as u64
    }

    fn new(board: &'a Board, budget: &mut Budget) -> Result<Self, Stop> {
        let mut now = filled(Self::cells(board), C::ZERO, budget)?;
        for (row, cols) in pieces(board) {
            budget.work(cols.len() as u64)?;
            now[place(board, Square::new(row, cols.start))..][..cols.len()].fill(C::one());
        }
        Ok(Self { board, now, next: filled(Self::cells(board), C::ZERO, budget)? })
    }

    fn step(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let Self { board, now, next } = self;
        let width = board.cols() as isize + 4;
        let offsets = Move::ALL.map(Move::delta).map(|(down, right)| down as isize * width + right as isize);
        for (row, cols) in pieces(board) {
            budget.work(cols.len() as u64 * C::cost(0))?;
            let first = place(board, Square::new(row, cols.start));
            let sums = &mut next[first..][..cols.len()];
            if board.wrap() == Wrap::Flat {
                let targets = offsets.map(|offset| &now[first.wrapping_add_signed(offset)..][..sums.len()]);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = C::sum(targets.map(|target| &target[index]));
                }
            } else {
                for (col, sum) in cols.zip(sums) {
                    // The first cell is in the border.
                    let target = |step| board.step(Square::new(row, col), step).map_or(0, |to| place(board, to));
                    *sum = C::sum(Move::ALL.map(|step| &now[target(step)]));
                }
            }
        }
        std::mem::swap(now, next);
        Ok(())
    }
}

fn place(board: &Board, square: Square) -> usize {
    (square.row as usize + 2) * (board.cols() as usize + 4) + square.col as usize + 2
}

/// The board's runs of squares, with the long ones cut up.
fn pieces(board: &Board) -> impl Iterator<Item = (u32, Range<u32>)> {
    let cut = |run: &Range<u32>| {
        let end = run.end;
        run.clone().step_by(PIECE).map(move |first| first..end.min(first + PIECE as u32))
    };
    (0..board.rows()).flat_map(move |row| board.runs(row).iter().flat_map(cut).map(move |cols| (row, cols)))
}

impl<C: WalkCount> WalkTable for PlainTable<'_, C> {
    type WalkCount = C;

    fn advance(&mut self, _: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop> {
        (0..moves).try_for_each(|_| self.step(budget))
    }

    fn at(&self, start: Square) -> &C {
        &self.now[place(self.board, start)]
    }

    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        shrink_all(&mut self.now, budget)
    }
}
