//! What a solver hands back.

use std::borrow::Cow;
use std::f64::consts::LOG10_2;

use crate::board::{Board, Move, Square};

/// A solver's answer to a task.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// The chance of still being on the board.
    Probability(Probability),
    /// A tour, which the harness checks.
    Tour(Path),
    /// The number of tours.
    Count(u64),
    /// There is no tour, and this names the proof.
    NoTour(Cow<'static, str>),
    /// An incomplete method stopped, perhaps with the path so far, for this reason.
    GaveUp(Option<Path>, Cow<'static, str>),
    /// The solver does not apply, for this reason.
    Unsupported(Cow<'static, str>),
}

/// The squares that a knight visits, in order. Make one from a `Vec<Square>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(pub(crate) Route);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// A byte for each move, an eighth of the memory of squares.
    Moves(Square, Vec<Move>),
    /// As a user's solver gave them, legal or not.
    Squares(Vec<Square>),
}

impl Path {
    pub(crate) fn from_moves(start: Square, moves: Vec<Move>) -> Self {
        Self(Route::Moves(start, moves))
    }

    /// The number of squares on the path.
    pub fn visited(&self) -> u64 {
        match &self.0 {
            Route::Moves(_, moves) => moves.len() as u64 + 1,
            Route::Squares(squares) => squares.len() as u64,
        }
    }

    /// The squares in order. A path of moves ends early if one leaves the board.
    pub(crate) fn squares<'a>(&'a self, board: &'a Board) -> Box<dyn Iterator<Item = Square> + 'a> {
        match &self.0 {
            Route::Moves(start, moves) => {
                let mut moves = moves.iter();
                Box::new(std::iter::successors(Some(*start), move |&at| board.step(at, *moves.next()?)))
            }
            Route::Squares(squares) => Box::new(squares.iter().copied()),
        }
    }
}

impl From<Vec<Square>> for Path {
    fn from(squares: Vec<Square>) -> Self {
        Self(Route::Squares(squares))
    }
}

/// A probability, which may lie far below the range of a double. Make one from an `f64`.
#[derive(Clone, Debug, PartialEq)]
pub struct Probability {
    /// 0 below the range of a double.
    pub(crate) value: f64,
    /// Minus infinity for a true 0.
    pub(crate) log10: f64,
    /// The nearest integer, a half going to the even one.
    pub(crate) percent: u8,
    pub(crate) std_error: Option<f64>,
    /// In lowest terms, as in `3/16`.
    pub(crate) fraction: Option<String>,
}

impl Probability {
    /// The probability `mantissa` × 2^`exponent`.
    pub(crate) fn scaled(mantissa: f64, exponent: i64) -> Self {
        // In two halves, since a power of two may be out of range where the product is not.
        let half = (exponent / 2).clamp(-1100, 1000) as i32;
        let value = mantissa * 2f64.powi(half) * 2f64.powi(half + (exponent % 2) as i32);
        if value >= f64::MIN_POSITIVE {
            return value.into();
        }
        Self { log10: mantissa.log10() + exponent as f64 * LOG10_2, ..0.0.into() }
    }

    /// The probability, or 0 below the range of a double.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The probability's logarithm to base 10, which never underflows.
    pub fn log10(&self) -> f64 {
        self.log10
    }
}

impl From<f64> for Probability {
    fn from(value: f64) -> Self {
        let percent = (value * 100.0).round_ties_even() as u8;
        Self { value, log10: value.log10(), percent, std_error: None, fraction: None }
    }
}
