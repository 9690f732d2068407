//! One pass of a tabulation, from 0 moves up, which answers many starts and many k on its way.

use super::count::{Count, SHRINK_BITS};
use crate::answer::{Answer, Probability};
use crate::board::{Board, Square};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// Moves between two looks at the scale. The counts grow by at most 2^192 in that time, less than a shrink undoes.
const MOVES_PER_LOOK: u64 = 64;

/// Many questions about one board.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey<'a> {
    pub board: &'a Board,
    pub starts: &'a [Square],
    /// Rising, and not empty.
    pub ks: &'a [u64],
}

impl Survey<'_> {
    pub(super) fn last_k(&self) -> u64 {
        self.ks[self.ks.len() - 1]
    }
}

/// Takes the answers of a pass: for each k in turn, one for each start.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Probability);

/// Answers a survey in one pass.
pub(crate) type Pass = fn(Survey, &mut Budget, Sink) -> Result<(), Stop>;

/// Answers a task as a survey of one question.
pub(super) fn solve_by(pass: Pass, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    let mut answer = None;
    let survey = Survey { board: task.board, starts: &[task.start], ks: &[task.k] };
    pass(survey, budget, &mut |probability| answer = Some(probability))?;
    Ok(Answer::Probability(answer.expect("a pass that ends has answered every question")))
}

/// The number of walks from each square, for a number of moves that rises from 0.
pub(super) trait Table {
    type Count: Count;

    /// Goes from the walks of `moves - 1` moves to those of `moves`.
    fn advance(&mut self, moves: u64, budget: &mut Budget) -> Result<(), Stop>;

    /// The count at a start of the survey, when the moves made are one of its ks or an even number short of the last.
    fn at(&self, start: Square) -> &Self::Count;

    /// Calls [`Count::shrink`] on every count that still matters.
    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop>;
}

/// Runs a table through a survey. If a count overflows, it returns what is left of the survey.
pub(super) fn tabulate<'a, T: Table>(
    mut table: T,
    survey: Survey<'a>,
    budget: &mut Budget,
    sink: Sink,
) -> Result<Option<Survey<'a>>, Stop> {
    let (mut moves, mut halvings) = (0, 0);
    for (done, &k) in survey.ks.iter().enumerate() {
        let overflowed = |table: &T| survey.starts.iter().any(|&start| table.at(start).overflowed());
        while moves < k {
            (moves, halvings) = (moves + 1, halvings + 3);
            table.advance(moves, budget)?;
            if (survey.last_k() - moves) % MOVES_PER_LOOK != 0 || moves == survey.last_k() {
                continue;
            }
            if overflowed(&table) {
                break;
            }
            if Count::needs_shrinking(survey.starts.iter().map(|&start| table.at(start))) {
                table.shrink(budget)?;
                halvings -= SHRINK_BITS;
            }
        }
        if overflowed(&table) {
            return Ok(Some(Survey { ks: &survey.ks[done..], ..survey }));
        }
        for &start in survey.starts {
            budget.work(16 * T::Count::cost(moves))?;
            sink(table.at(start).share(halvings));
        }
    }
    Ok(None)
}

/// `len` copies of a value, made in pieces so that the budget can stop a vast table.
pub(super) fn filled<T: Clone>(len: usize, value: T, budget: &mut Budget) -> Result<Vec<T>, Stop> {
    let mut cells = Vec::with_capacity(len);
    while cells.len() < len {
        let piece = PIECE.min(len - cells.len());
        budget.work(piece as u64)?;
        cells.resize(cells.len() + piece, value.clone());
    }
    Ok(cells)
}

/// The most cells that a loop handles before it reports to the budget.
pub(super) const PIECE: usize = 1 << 10;

pub(super) fn shrink_all(counts: &mut [impl Count], budget: &mut Budget) -> Result<(), Stop> {
    counts.chunks_mut(PIECE).try_for_each(|piece| {
        piece.iter_mut().for_each(Count::shrink);
        budget.work(piece.len() as u64 / 4)
    })
}
