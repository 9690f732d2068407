//! The task that a solver is given, and the limits on it.

use std::time::Duration;

use super::param::Setting;
use crate::board::{Board, MoveOrder, Piece, Square, Step};
use crate::text::{InputError, grouped, input_error};

/// The kinds of question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Problem {
    /// The chance that a randomly moving piece is still on the board.
    Probability,
    /// A path through every square.
    Tour,
    /// The number of tours.
    Count,
}

impl Problem {
    pub(crate) const ALL: [Self; 3] = [Self::Probability, Self::Tour, Self::Count];

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|problem| problem.name() == name)
    }
}

/// One question for a solver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Task<'a> {
    /// The kind of question.
    pub problem: Problem,
    /// The board.
    pub board: &'a Board,
    /// The piece. It is the knight unless the solver declared [`About::any_piece`](crate::About::any_piece).
    pub piece: &'a Piece,
    /// The start, which is always a square of the board. With `any_start` it is the first square, and the solver may
    /// ignore it.
    pub start: Square,
    /// Whether a tour may begin anywhere, and a count is the total over all starts. It is false unless the solver
    /// declared [`About::any_start`](crate::About::any_start).
    pub any_start: bool,
    /// The square of the board on which an open tour must end, which may be its start. It is `None` unless the solver
    /// declared [`About::given_end`](crate::About::given_end).
    pub end: Option<Square>,
    /// The number of moves of a probability, else 0.
    pub k: u64,
    /// Whether a tour must end a move from its start.
    pub closed: bool,
    /// The seed of a seeded solver, else 0.
    pub seed: u64,
    pub(crate) order: MoveOrder,
    /// Set by the solver that the registry gives for a name with parameters.
    pub(crate) setting: &'a Setting,
}

impl<'a> Task<'a> {
    /// The chance of being on the board after `k` moves from `start`.
    pub fn probability(board: &'a Board, start: Square, k: u64) -> Self {
        Self { problem: Problem::Probability, k, ..Self::tour(board, start, false) }
    }

    /// A tour from `start`. Panics if the board lacks that square.
    pub fn tour(board: &'a Board, start: Square, closed: bool) -> Self {
        assert!(board.contains(start), "the board has no square {start}");
        Self {
            problem: Problem::Tour,
            board,
            piece: Piece::KNIGHT,
            start,
            any_start: false,
            end: None,
            k: 0,
            closed,
            seed: 0,
            order: MoveOrder::READING,
            setting: Setting::NONE,
        }
    }

    /// A tour from `start`, or from any square if that is `None`.
    pub(crate) fn tour_from(board: &'a Board, start: Option<Square>, closed: bool) -> Self {
        Self { any_start: start.is_none(), ..Self::tour(board, start.unwrap_or_else(|| board.first_square()), closed) }
    }

    /// Sets the move order, as in `56781234`.
    pub fn with_order(self, order: &str) -> Result<Self, InputError> {
        Ok(Self { order: order.parse()?, ..self })
    }

    /// Sets the piece.
    pub fn with_piece(self, piece: &'a Piece) -> Self {
        Self { piece, ..self }
    }

    /// Sets the end of an open tour. Panics if the board lacks that square, or the task is not an open tour.
    pub fn with_end(self, end: Square) -> Self {
        assert!(self.board.contains(end), "the board has no square {end}");
        assert!(!self.closed && self.problem != Problem::Probability, "only an open tour has an end");
        Self { end: Some(end), ..self }
    }

    /// Lets the tour begin on any square. Panics if the task is a probability.
    pub fn with_any_start(self) -> Self {
        assert!(self.problem != Problem::Probability, "a probability needs its start");
        Self { any_start: true, start: self.board.first_square(), ..self }
    }

    /// The start, or `None` if the tour may begin anywhere.
    pub(crate) fn given_start(&self) -> Option<Square> {
        (!self.any_start).then_some(self.start)
    }

    /// Whether the task is for the knight, from a given start to any end, as the knight's theorems and tuned kernels
    /// assume.
    #[inline]
    pub(crate) fn is_classic(&self) -> bool {
        self.piece.is_knight() && self.end.is_none() && !self.any_start
    }

    /// The piece's steps, in the task's move order.
    pub(crate) fn steps(&self) -> impl ExactSizeIterator<Item = Step> + Clone + use<'a> {
        self.piece.steps_in(self.order)
    }

    /// The value of a parameter. Panics unless [`About::params`](crate::About::params) declared it.
    pub fn param(&self, name: &str) -> f64 {
        self.setting.declared(name)
    }

    /// The distinct other squares a move from `square`, in the task's move order.
    ///
    /// On a wrapped board, a square that two steps land on is listed once, at the first of them, and a step back to
    /// `square` is left out. A probability counts every step, so do not use this for one on such a board.
    pub fn neighbours(&self, square: Square) -> impl Iterator<Item = Square> + use<> {
        self.board.neighbours_by(square, self.steps())
    }
}

/// The time and the nodes that one solve may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Limits {
    pub time: Duration,
    pub nodes: Option<u64>,
}

impl Limits {
    /// Whether one of the two limits is lower than the other's, and neither is higher.
    pub fn are_below(self, other: Self) -> bool {
        self != other && self.time <= other.time && self.nodes.unwrap_or(u64::MAX) <= other.nodes.unwrap_or(u64::MAX)
    }
}

/// The largest number of moves in a probability.
pub(crate) const MAX_K: u64 = 1_000_000_000_000_000;
/// Seeds stay below 2^53, so that a double holds them.
pub(crate) const MAX_SEED: u64 = (1 << 53) - 1;

pub(crate) fn check_k(k: u64) -> Result<u64, InputError> {
    if k <= MAX_K { Ok(k) } else { Err(input_error!("k = {k} is past the limit of {} moves", grouped(MAX_K))) }
}
