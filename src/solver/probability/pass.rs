//! One pass of a tabulation, from 0 moves up, which answers many starts and many k on its way.

use super::count::{Count, SHRINK_BITS};
use super::window::Window;
use crate::answer::{Answer, Probability};
use crate::board::{Board, Move, Square, Wrap};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// Moves between two looks at the scale. The counts grow by at most 2^192 in that time, less than a shrink undoes.
pub(super) const MOVES_PER_LOOK: u64 = 64;

/// Many questions about one board.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey<'a> {
    pub board: &'a Board,
    pub starts: &'a [Square],
    /// Rising, and not empty.
    pub ks: &'a [u64],
}

impl<'a> Survey<'a> {
    /// The survey of one question.
    pub(super) fn of(task: &'a Task) -> Self {
        Self { board: task.board, starts: std::slice::from_ref(&task.start), ks: std::slice::from_ref(&task.k) }
    }

    /// Whether both odd and even numbers of moves are asked for.
    pub(super) fn mixes_parities(&self) -> bool {
        self.ks.iter().any(|k| k % 2 != self.last_k() % 2)
    }

    /// All that the knight can reach on a flat board.
    pub(super) fn window(&self) -> Window {
        match self.starts {
            &[start] => Window::around(self.board, start, 2 * self.last_k()),
            _ => Window::whole(self.board),
        }
    }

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
    pass(Survey::of(task), budget, &mut |probability| answer = Some(probability))?;
    Ok(Answer::Probability(answer.expect("a pass that ends has answered every question")))
}

/// The task without the moves that change nothing: no move leaves a torus, and the first leaves an isolated square.
pub(super) fn shortened<'a>(task: &Task<'a>) -> Task<'a> {
    let isolated = || Move::ALL.iter().all(|&step| task.board.step(task.start, step).is_none());
    match task.board.wrap() {
        Wrap::Torus => Task { k: 0, ..*task },
        _ if task.k > 1 && isolated() => Task { k: 1, ..*task },
        _ => *task,
    }
}

/// The number of walks from each square, for a number of moves that rises from 0.
pub(super) trait Table {
    type Count: Count;

    /// Makes the walks, which have `made` moves, so many `moves` longer.
    fn advance(&mut self, made: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop>;

    /// The count at a start of the survey, when the moves made are one of its ks or an even number short of the last.
    fn at(&self, start: Square) -> &Self::Count;

    /// Calls [`Count::shrink`] on every count that still matters.
    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop>;

    /// Whether a start's count, a share of 2^`halvings`, is beyond what the table can get right.
    fn is_lost(&self, count: &Self::Count, _halvings: u64) -> bool {
        count.overflowed()
    }
}

/// Runs a table through a survey. If a count is lost, it returns what is left of the survey.
pub(super) fn tabulate<'a, T: Table>(
    mut table: T,
    survey: Survey<'a>,
    budget: &mut Budget,
    sink: Sink,
) -> Result<Option<Survey<'a>>, Stop> {
    let (mut made, mut halvings) = (0, 0);
    for (done, &k) in survey.ks.iter().enumerate() {
        while made < k {
            let to_next_look = (survey.last_k() - made - 1) % MOVES_PER_LOOK + 1;
            let moves = to_next_look.min(k - made);
            table.advance(made, moves, budget)?;
            (made, halvings) = (made + moves, halvings + 3 * moves);
            let counts = || survey.starts.iter().map(|&start| table.at(start));
            if counts().any(|count| table.is_lost(count, halvings)) {
                return Ok(Some(Survey { ks: &survey.ks[done..], ..survey }));
            }
            if moves == to_next_look && made < survey.last_k() && Count::needs_shrinking(counts()) {
                table.shrink(budget)?;
                halvings -= SHRINK_BITS;
            }
        }
        for &start in survey.starts {
            budget.work(16 * T::Count::cost(made))?;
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
