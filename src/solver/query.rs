//! The library's front door: one call to find, count or check tours, or to get a probability.

use std::time::Duration;

use super::budget::deadline_after;
use super::check::check_tour_of;
use super::probability::is_beyond_dp;
use super::{Answer, BUILT_IN, Budget, NEVER_INTERRUPTED, Probability, Problem, Stop, Task, TourCount, check_k};
use crate::board::{Board, Piece, Square};
use crate::text::{InputError, bail};

/// A probability goes to `spectral` if `dp` is likely to need more than half of this time.
const DP_TIME: Duration = Duration::from_secs(10);

/// A question about a board. Set what differs from the defaults, and then ask it.
///
/// By default it is about the knight's open tours from any square to any other, with no limit on time or memory.
///
/// ```
/// use knightsweep::{Board, Piece, Query, Square};
///
/// let board = Board::rectangle(3, 3)?;
/// let wazir: Piece = "wazir".parse()?;
/// let across = Query::new(&board).piece(&wazir).start((0, 0)).end((2, 2));
/// assert_eq!(across.count_tours()?.to_u64(), Some(2));
/// assert_eq!(across.find_tour()?.unwrap().last(), Some(&Square::new(2, 2)));
/// # Ok::<(), knightsweep::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    board: &'a Board,
    piece: &'a Piece,
    start: Option<Square>,
    end: Option<Square>,
    closed: bool,
    solver: Option<&'a str>,
    seed: u64,
    time_limit: Duration,
    memory_limit: u64,
}

/// Why a [`Query`] has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The question is malformed, as with a start that is off the board or an unknown solver.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The squares given to [`Query::check_tour`] are not a tour. The text describes the first fault.
    #[error("not a tour: {0}")]
    NotATour(String),
    /// The chosen solver does not apply to this board, piece, start or end, for this reason.
    #[error("the solver does not apply: {0}")]
    Unsupported(String),
    /// An incomplete method stopped for this reason. That does not show that there is no answer.
    #[error("the solver gave up: {0}")]
    GaveUp(String),
    /// The solver reached the time limit or the memory limit.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// The solver failed or gave an invalid answer, which is a bug in knightsweep.
    #[error("the solver failed: {0}")]
    Failed(String),
}

impl<'a> Query<'a> {
    /// A question about the knight on this board.
    pub fn new(board: &'a Board) -> Self {
        Self {
            board,
            piece: Piece::KNIGHT,
            start: None,
            end: None,
            closed: false,
            solver: None,
            seed: 0,
            time_limit: Duration::MAX,
            memory_limit: u64::MAX,
        }
    }

    /// Sets the piece that moves.
    pub fn piece(self, piece: &'a Piece) -> Self {
        Self { piece, ..self }
    }

    /// Sets the square on which the piece begins, as a [`Square`] or a `(row, col)` pair.
    pub fn start(self, square: impl Into<Square>) -> Self {
        Self { start: Some(square.into()), ..self }
    }

    /// Sets the square on which an open tour must end.
    pub fn end(self, square: impl Into<Square>) -> Self {
        Self { end: Some(square.into()), ..self }
    }

    /// Requires a tour to end a move from its start.
    pub fn closed(self) -> Self {
        Self { closed: true, ..self }
    }

    /// Chooses a built-in solver by name, as in `exact` or `warnsdorff:roth`.
    pub fn solver(self, name: &'a str) -> Self {
        Self { solver: Some(name), ..self }
    }

    /// Sets the seed of a solver that makes random choices. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stops the solver after this time, with [`Stop::Timeout`].
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Stops the solver before it holds more than this many bytes, with [`Stop::MemoryLimit`].
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The squares of a tour in order, or `None` if it is proved that there is no tour.
    ///
    /// The tour has passed the checker. A closed tour does not repeat its start. The default solver is `auto`.
    pub fn find_tour(&self) -> Result<Option<Vec<Square>>, Error> {
        let task = self.task(Problem::Tour)?;
        match self.solve(&task, "auto")? {
            Answer::Tour(path) => {
                check_tour_of(&task, &path).map_err(Error::Failed)?;
                Ok(Some(path.squares(self.board).collect()))
            }
            Answer::NoTour(_) => Ok(None),
            other => Err(error_of(other)),
        }
    }

    /// Checks that these squares are a tour with the query's piece, start and end, and closed if that was asked.
    ///
    /// Each square must come once, so a closed tour does not repeat its start. The checker shares no code with the
    /// solvers.
    pub fn check_tour(&self, squares: impl IntoIterator<Item = impl Into<Square>>) -> Result<(), Error> {
        let task = self.task(Problem::Tour)?;
        let squares: Vec<Square> = squares.into_iter().map(Into::into).collect();
        check_tour_of(&task, &squares.into()).map_err(Error::NotATour)
    }

    /// The exact number of tours. The default solver is `pruned`.
    ///
    /// A tour is a sequence of squares, so its two directions count separately. Without a start, the count is the total
    /// over all starts, which for closed tours counts each cycle once from each of its squares.
    pub fn count_tours(&self) -> Result<TourCount, Error> {
        match self.solve(&self.task(Problem::Count)?, "pruned")? {
            Answer::NoTour(_) => Ok(TourCount::default()),
            answer => answer.tours().ok_or_else(|| error_of(answer)),
        }
    }

    /// The chance that the piece is still on the board after `k` random moves from the start, which must be set.
    ///
    /// The default solver is `dp`, or `spectral` where `dp` would take more than a few seconds.
    pub fn probability(&self, k: u64) -> Result<Probability, Error> {
        if self.start.is_none() {
            bail!("a probability needs a start; set one with `start`");
        }
        if self.closed || self.end.is_some() {
            bail!("`closed` and `end` apply only to tours; leave them out of a probability");
        }
        let task = Task { k: check_k(k)?, ..self.task(Problem::Probability)? };
        let default_solver = if is_beyond_dp(&task, DP_TIME) { "spectral" } else { "dp" };
        match self.solve(&task, default_solver)? {
            Answer::Probability(probability) => Ok(probability),
            other => Err(error_of(other)),
        }
    }

    fn task(&self, problem: Problem) -> Result<Task<'a>, InputError> {
        for (role, square) in [("start", self.start), ("end", self.end)] {
            if let Some(square) = square
                && !self.board.contains(square)
            {
                bail!("the {role} {square} is not a square of the board");
            }
        }
        if self.closed && self.end.is_some() {
            bail!("only an open tour has an end; leave out `closed` or `end`");
        }
        let tour = Task::tour_from(self.board, self.start, self.closed);
        Ok(Task { problem, piece: self.piece, end: self.end, seed: self.seed, ..tour })
    }

    fn solve(&self, task: &Task, default_solver: &str) -> Result<Answer, Error> {
        let solver = BUILT_IN.solver_of(task.problem, self.solver.unwrap_or(default_solver))?;
        let spare_memory = self.memory_limit.checked_sub(solver.memory(task)).ok_or(Stop::MemoryLimit)?;
        let mut budget = Budget::until(deadline_after(self.time_limit), None, spare_memory, &NEVER_INTERRUPTED);
        Ok(solver.solve(task, &mut budget)?)
    }
}

/// The error for an answer that does not answer the question.
fn error_of(answer: Answer) -> Error {
    match answer {
        Answer::Unsupported(reason) => Error::Unsupported(reason.into()),
        Answer::GaveUp(_, reason) => Error::GaveUp(reason.into()),
        Answer::Error(reason) => Error::Failed(reason.into()),
        _ => Error::Failed("its answer is to a different kind of question".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square_board(side: u32) -> Board {
        Board::rectangle(side, side).unwrap()
    }

    #[test]
    fn a_malformed_question_is_an_error_that_names_the_cause() {
        let board = Board::from_fn(5, 5, |row, col| (row, col) != (2, 2)).unwrap();
        let query = Query::new(&board);
        for (error, cause) in [
            (query.start((2, 2)).find_tour().err(), "the start (2, 2) is not a square"),
            (query.end((5, 0)).count_tours().err(), "the end (5, 0) is not a square"),
            (query.closed().end((0, 0)).find_tour().err(), "only an open tour"),
            (query.solver("warnsdorf").find_tour().err(), "did you mean `warnsdorff`"),
            (query.solver("dp").count_tours().err(), "does not solve count"),
            (query.probability(3).err(), "needs a start"),
            (query.start((0, 0)).closed().probability(3).err(), "only to tours"),
            (query.start((0, 0)).probability(u64::MAX).err(), "past the limit"),
        ] {
            assert!(matches!(&error, Some(Error::Input(error)) if error.0.contains(cause)), "{cause}: {error:?}");
        }
    }

    #[test]
    fn only_a_proof_is_reported_as_no_tour() {
        let board = square_board(4);
        let query = Query::new(&board);
        assert_eq!(query.find_tour(), Ok(None));
        assert_eq!(query.count_tours(), Ok(0u64.into()));
        assert!(matches!(query.solver("warnsdorff").start((0, 0)).find_tour(), Err(Error::GaveUp(_))));
        assert!(matches!(query.solver("construct").find_tour(), Err(Error::Unsupported(_))));
    }

    #[test]
    fn limits_stop_a_solver() {
        let board = square_board(10);
        let query = Query::new(&board).start((0, 0)).closed();
        assert_eq!(query.time_limit(Duration::ZERO).count_tours(), Err(Stop::Timeout.into()));
        assert_eq!(query.memory_limit(100).count_tours(), Err(Stop::MemoryLimit.into()));
    }

    #[test]
    fn the_checker_refuses_any_squares_that_are_not_the_tour_asked_for() {
        let board = square_board(5);
        let query = Query::new(&board);
        let tour = query.start((0, 0)).find_tour().unwrap().unwrap();
        assert_eq!(query.check_tour(&tour), Ok(()));
        for result in [
            query.check_tour(&tour[..0]),
            query.check_tour(&tour[1..]),
            query.check_tour([(u32::MAX, u32::MAX)]),
            query.closed().check_tour(&tour),
            query.start((2, 2)).check_tour(&tour),
            query.end((0, 0)).check_tour(&tour),
        ] {
            assert!(matches!(result, Err(Error::NotATour(_))), "{result:?}");
        }
    }

    #[test]
    fn a_huge_k_is_answered_by_default() {
        // From a corner of 3x3, two of the eight moves stay on the board at every step.
        let board = square_board(3);
        let probability = Query::new(&board).start((0, 0)).probability(1_000_000_000_000).unwrap();
        assert!((probability.log10() - 1e12 * 0.25f64.log10()).abs() < 0.01);
    }

    #[test]
    fn a_large_board_with_holes_needs_only_a_small_stack() {
        let solve = || {
            let board = Board::from_fn(200, 200, |row, col| row % 20 != 10 || col % 20 / 2 != 5).unwrap();
            for solver in ["auto", "pruned"] {
                let tour = Query::new(&board).closed().solver(solver).find_tour().unwrap().unwrap();
                assert_eq!(tour.len(), 39_800);
            }
        };
        std::thread::Builder::new().stack_size(1 << 20).spawn(solve).unwrap().join().unwrap();
    }
}
