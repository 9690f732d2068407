//! One pass of a tabulation, from 0 moves up, which answers many starts and many k on its way.

use super::count::{SHRINK_BITS, TotalWalks, WalkCount};
use super::geometry::Window;
use crate::board::{Board, Piece, Square, Wrap};
use crate::solver::{About, Accuracy, Answer, Budget, Probability, Solver, Stop, Task};

/// The number of moves between two checks of a table's scale. In that time the counts grow by at most 2^192, which is
/// less than one shrink undoes.
pub(super) fn moves_per_scale_check(piece: &Piece) -> u64 {
    if piece.steps().len() <= 8 { 64 } else { 32 }
}

/// Many questions about one board.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queries<'a> {
    pub board: &'a Board,
    pub piece: &'a Piece,
    pub starts: &'a [Square],
    /// The numbers of moves, in ascending order. There is at least one.
    pub ks: &'a [u64],
}

impl<'a> Queries<'a> {
    pub fn new(board: &'a Board, piece: &'a Piece, starts: &'a [Square], ks: &'a [u64]) -> Self {
        Self { board, piece, starts, ks }
    }

    /// A single query.
    pub(super) fn of(task: &'a Task) -> Self {
        Self::new(task.board, task.piece, std::slice::from_ref(&task.start), std::slice::from_ref(&task.k))
    }

    /// Whether both odd and even numbers of moves are asked for.
    pub(super) fn mixes_parities(&self) -> bool {
        self.ks.iter().any(|k| k % 2 != self.last_k() % 2)
    }

    /// The most rows or columns that a walk crosses.
    pub(super) fn distance(&self) -> u64 {
        u64::from(self.piece.reach()) * self.last_k()
    }

    /// The block of a flat board that the piece can reach.
    pub(super) fn window(&self) -> Window {
        match self.starts {
            &[start] => Window::around(self.board, start, self.distance()),
            _ => Window::whole(self.board),
        }
    }

    pub(super) fn last_k(&self) -> u64 {
        self.ks[self.ks.len() - 1]
    }
}

/// Takes the answers of a pass: for each k in turn, one for each start.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Probability);

/// A solver that tabulates, and so answers many starts and values of k for about the cost of the largest k.
#[derive(Clone, Copy)]
pub(crate) struct Tabulation {
    pub name: &'static str,
    pub summary: &'static str,
    pub accuracy: Accuracy,
    /// Answers the queries in one pass.
    pub pass: fn(Queries, &mut Budget, Sink) -> Result<(), Stop>,
    /// An upper bound on the bytes that `pass` holds at once.
    pub bytes: fn(Queries) -> u64,
    /// Whether the solver applies [`without_idle_moves`] to a single question.
    pub skips_idle_moves: bool,
}

impl Tabulation {
    /// Whether one pass is faster than answering the queries one by one.
    pub fn is_worthwhile(&self, queries: Queries) -> bool {
        let Queries { board, piece, starts, ks, .. } = queries;
        let k = queries.last_k();
        let is_instant = |&start| self.task_to_solve(&Task::probability(board, start, k).with_piece(piece)).k < k;
        starts.len() * ks.len() > 1 && !starts.iter().all(is_instant)
    }

    fn task_to_solve<'a>(&self, task: &Task<'a>) -> Task<'a> {
        if self.skips_idle_moves { without_idle_moves(task) } else { *task }
    }
}

impl Solver for Tabulation {
    fn about(&self) -> About {
        super::about(self.name, self.accuracy, self.summary)
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let mut answer = None;
        (self.pass)(Queries::of(&self.task_to_solve(task)), budget, &mut |probability| answer = Some(probability))?;
        Ok(Answer::Probability(answer.expect("a pass that ends has answered every question")))
    }

    fn memory(&self, task: &Task) -> u64 {
        (self.bytes)(Queries::of(&self.task_to_solve(task)))
    }
}

/// Lowers k where further moves cannot change the answer: no move leaves a torus, and the first move from an isolated
/// square always leaves the board.
pub(super) fn without_idle_moves<'a>(task: &Task<'a>) -> Task<'a> {
    let isolated = || task.piece.steps().iter().all(|&step| task.board.landing(task.start, step).is_none());
    match task.board.wrap() {
        Wrap::Torus => Task { k: 0, ..*task },
        _ if task.k > 1 && isolated() => Task { k: 1, ..*task },
        _ => *task,
    }
}

/// The number of walks from each square, for a number of moves that rises from 0.
pub(super) trait WalkTable {
    type WalkCount: WalkCount;

    /// Extends the walks, which have `made` moves so far, by `moves` more.
    fn advance(&mut self, made: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop>;

    /// The count at a start of the queries, when the moves made are one of their ks or an even number short of the
    /// last.
    fn at(&self, start: Square) -> &Self::WalkCount;

    /// Calls [`WalkCount::shrink`] on every count that still matters.
    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop>;

    /// Whether a start's count is beyond what the table can get right.
    fn is_unreliable(&self, count: &Self::WalkCount, _all: TotalWalks) -> bool {
        count.overflowed()
    }
}

/// Advances a table and sends each answer to `sink`. If a count becomes unreliable, it returns the unanswered queries.
pub(super) fn tabulate<'a, T: WalkTable>(
    mut table: T,
    queries: Queries<'a>,
    budget: &mut Budget,
    sink: Sink,
) -> Result<Option<Queries<'a>>, Stop> {
    let (mut all, check_interval) = (TotalWalks::of(queries.piece, 0), moves_per_scale_check(queries.piece));
    for (done, &k) in queries.ks.iter().enumerate() {
        while all.moves < k {
            let to_next_check = (queries.last_k() - all.moves - 1) % check_interval + 1;
            let moves = to_next_check.min(k - all.moves);
            table.advance(all.moves, moves, budget)?;
            all.moves += moves;
            let counts = || queries.starts.iter().map(|&start| table.at(start));
            if counts().any(|count| table.is_unreliable(count, all)) {
                return Ok(Some(Queries { ks: &queries.ks[done..], ..queries }));
            }
            if moves == to_next_check && all.moves < queries.last_k() && WalkCount::needs_shrinking(counts()) {
                table.shrink(budget)?;
                all.shrunk_bits += SHRINK_BITS;
            }
        }
        for &start in queries.starts {
            budget.work(16 * T::WalkCount::cost(all.moves))?;
            sink(table.at(start).share(all));
        }
    }
    Ok(None)
}

/// `len` copies of a value, written in chunks so that the budget can stop a huge table.
pub(super) fn filled<T: Clone>(len: usize, value: T, budget: &mut Budget) -> Result<Vec<T>, Stop> {
    let mut cells = Vec::with_capacity(len);
    while cells.len() < len {
        let chunk = CHUNK.min(len - cells.len());
        budget.work(chunk as u64)?;
        cells.resize(cells.len() + chunk, value.clone());
    }
    Ok(cells)
}

/// The most cells that a loop handles before it reports to the budget.
pub(super) const CHUNK: usize = 1 << 10;

pub(super) fn shrink_all(counts: &mut [impl WalkCount], budget: &mut Budget) -> Result<(), Stop> {
    counts.chunks_mut(CHUNK).try_for_each(|chunk| {
        chunk.iter_mut().for_each(WalkCount::shrink);
        budget.work(chunk.len() as u64 / 4)
    })
}
