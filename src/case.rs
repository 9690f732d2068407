//! What to run: the words that name a case.

use std::fmt;
use std::time::Duration;

use crate::board::{Board, MoveOrder, Square};
use crate::input::{InputError, refusal};
use crate::param::Setting;
use crate::spell::grouped;

/// The kinds of question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// The chance that a randomly moving knight is still on the board.
    Probability,
    /// A path through every square.
    Tour,
    /// The number of tours.
    Count,
}

impl Problem {
    pub(crate) const ALL: [Self; 3] = [Self::Probability, Self::Tour, Self::Count];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Probability => "probability",
            Self::Tour => "tour",
            Self::Count => "count",
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

/// One question for a solver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Task<'a> {
    /// What is asked.
    pub problem: Problem,
    /// The board.
    pub board: &'a Board,
    /// Where the knight begins: always a square of the board.
    pub start: Square,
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
            start,
            k: 0,
            closed,
            seed: 0,
            order: MoveOrder::READING,
            setting: Setting::NONE,
        }
    }

    /// The same task with a move order, as in `56781234`.
    pub fn with_order(self, order: &str) -> Result<Self, InputError> {
        Ok(Self { order: order.parse()?, ..self })
    }

    /// The value of a parameter. Panics unless [`About::params`](crate::About::params) declared it.
    pub fn param(&self, name: &str) -> f64 {
        self.setting.declared(name)
    }

    /// The distinct other squares a move from `square`, in the task's move order.
    pub fn neighbours(&self, square: Square) -> impl Iterator<Item = Square> + use<> {
        self.board.neighbours_in(square, self.order).map(|(_, to)| to)
    }
}

/// What one solve may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Limits {
    pub time: Duration,
    pub nodes: Option<u64>,
}

/// The largest number of moves in a probability.
pub(crate) const MAX_K: u64 = 1_000_000_000_000_000;
/// Seeds stay below 2^53, so that a double holds them.
pub(crate) const MAX_SEED: u64 = (1 << 53) - 1;

pub(crate) fn check_k(k: u64) -> Result<u64, InputError> {
    if k <= MAX_K { Ok(k) } else { Err(refusal!("k = {k} is past the limit of {} moves", grouped(MAX_K))) }
}
