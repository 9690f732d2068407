//! `dp-plain`: the textbook tabulation, of every square at every step.

use std::ops::Range;

use super::count::{WalkCount, WideFloat};
use super::geometry::steps_of;
use super::pass::{CHUNK, Queries, Sink, Tabulation, WalkTable, filled, shrink_all, tabulate};
use crate::board::{Board, Square, Step, Wrap};
use crate::solver::{Budget, Stop};

pub(super) const PLAIN: Tabulation = Tabulation {
    name: "dp-plain",
    summary: "The textbook tabulation: every square at every step",
    accuracy: super::SUMMATION_ACCURACY,
    pass,
    bytes,
    skips_idle_moves: false,
};

fn bytes(queries: Queries) -> u64 {
    PlainTable::<f64>::bytes(queries)
}

fn pass(queries: Queries, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    if let Some(rest) = tabulate(PlainTable::<f64>::new(queries, budget)?, queries, budget, sink)? {
        budget.reserve(PlainTable::<WideFloat>::bytes(queries) - bytes(queries))?;
        tabulate(PlainTable::<WideFloat>::new(queries, budget)?, rest, budget, sink)?;
    }
    Ok(())
}

/// Two tables of the whole board.
struct PlainTable<'a, C> {
    board: &'a Board,
    steps: &'a [Step],
    border: Border,
    now: Vec<C>,
    next: Vec<C>,
}

/// The zeros around a board: as deep as a move goes, or as the board is if that is less.
#[derive(Clone, Copy)]
struct Border {
    rows: usize,
    cols: usize,
    /// The distance from a cell to the one below it.
    width: usize,
}

impl Border {
    fn of(Queries { board, piece, .. }: Queries) -> Self {
        let [rows, cols] = [board.rows(), board.cols()].map(|side| piece.reach().min(side) as usize);
        Self { rows, cols, width: board.cols() as usize + 2 * cols }
    }

    fn cells(self, board: &Board) -> usize {
        (board.rows() as usize + 2 * self.rows) * self.width
    }

    fn index(self, square: Square) -> usize {
        (square.row as usize + self.rows) * self.width + square.col as usize + self.cols
    }

    /// A step as an offset between cells. A step longer than the border is deep leaves the board from any square, so it
    /// is clamped to the border.
    fn offset(self, (down, right): Step) -> isize {
        let within = |step: i32, depth: usize| (step as isize).clamp(-(depth as isize), depth as isize);
        within(down, self.rows) * self.width as isize + within(right, self.cols)
    }
}

impl<'a, C: WalkCount> PlainTable<'a, C> {
    fn bytes(queries: Queries) -> u64 {
        2 * (Border::of(queries).cells(queries.board) * size_of::<C>()) as u64
    }

    fn new(queries: Queries<'a>, budget: &mut Budget) -> Result<Self, Stop> {
        let (board, border) = (queries.board, Border::of(queries));
        let mut now = filled(border.cells(board), C::ZERO, budget)?;
        for (row, cols) in chunks_of_squares(board) {
            budget.work(cols.len() as u64)?;
            now[border.index(Square::new(row, cols.start))..][..cols.len()].fill(C::one());
        }
        let next = filled(border.cells(board), C::ZERO, budget)?;
        Ok(Self { board, steps: steps_of(queries.piece), border, now, next })
    }

    /// Makes one move. The first row of cells is in the border, so its zeros serve for moves off the board and pad a
    /// piece's moves to eight.
    fn step(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let Self { board, steps, border, now, next } = self;
        let offset = |index: usize| steps.get(index).map(|&step| border.offset(step));
        let first_eight: [_; 8] = std::array::from_fn(offset);
        for (row, cols) in chunks_of_squares(board) {
            budget.work((cols.len() * steps.len().div_ceil(8)) as u64 * C::cost(0))?;
            let first = border.index(Square::new(row, cols.start));
            let sums = &mut next[first..][..cols.len()];
            if board.wrap() == Wrap::Flat && steps.len() <= 8 {
                let begin = |offset: Option<isize>| offset.map_or(0, |offset| first.wrapping_add_signed(offset));
                let targets = first_eight.map(|offset| &now[begin(offset)..][..sums.len()]);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = C::sum(targets.map(|target| &target[index]));
                }
            } else {
                for (col, sum) in cols.zip(sums) {
                    let landing = |index: usize| board.landing(Square::new(row, col), *steps.get(index)?);
                    *sum = C::sum_of(steps.len(), |index| &now[landing(index).map_or(0, |to| border.index(to))]);
                }
            }
        }
        std::mem::swap(now, next);
        Ok(())
    }
}

/// The board's runs of squares, with the long ones cut up.
fn chunks_of_squares(board: &Board) -> impl Iterator<Item = (u32, Range<u32>)> {
    let cut = |run: &Range<u32>| {
        let end = run.end;
        run.clone().step_by(CHUNK).map(move |first| first..end.min(first + CHUNK as u32))
    };
    (0..board.rows()).flat_map(move |row| board.runs(row).iter().flat_map(cut).map(move |cols| (row, cols)))
}

impl<C: WalkCount> WalkTable for PlainTable<'_, C> {
    type WalkCount = C;

    fn advance(&mut self, _: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop> {
        (0..moves).try_for_each(|_| self.step(budget))
    }

    fn at(&self, start: Square) -> &C {
        &self.now[self.border.index(start)]
    }

    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        shrink_all(&mut self.now, budget)
    }
}
