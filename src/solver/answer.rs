//! The answers that solvers return: paths, counts and probabilities.

use std::borrow::Cow;
use std::f64::consts::LOG10_2;
use std::fmt;
use std::str::FromStr;

use num_bigint::BigUint;

use crate::board::{Board, Move, Piece, Square, Step};
use crate::text::{InputError, input_error};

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
    /// A number of tours from 2^64 up. `Answer::from` a [`TourCount`] picks between the two.
    LargeCount(TourCount),
    /// There is no tour, and this names the proof.
    NoTour(Cow<'static, str>),
    /// An incomplete method stopped, perhaps with the path so far, for this reason.
    GaveUp(Option<Path>, Cow<'static, str>),
    /// The solver does not apply, for this reason.
    Unsupported(Cow<'static, str>),
    /// The solver failed, for this reason.
    Error(Cow<'static, str>),
}

impl Answer {
    /// The number of tours, if this is a count of any size.
    pub fn tours(&self) -> Option<TourCount> {
        match self {
            Self::Count(tours) => Some((*tours).into()),
            Self::LargeCount(tours) => Some(tours.clone()),
            _ => None,
        }
    }
}

impl From<TourCount> for Answer {
    fn from(tours: TourCount) -> Self {
        tours.to_u64().map_or(Self::LargeCount(tours), Self::Count)
    }
}

/// An exact number of tours, of any size. Make one from a `u64`, a `u128` or its decimal digits.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TourCount(pub(crate) BigUint);

impl TourCount {
    /// The count, if it is below 2^64.
    pub fn to_u64(&self) -> Option<u64> {
        u64::try_from(&self.0).ok()
    }

    /// The count's logarithm to base 10, which never overflows. Minus infinity for 0.
    pub fn log10(&self) -> f64 {
        let dropped = self.0.bits().saturating_sub(64);
        let leading = (&self.0 >> dropped).iter_u64_digits().next().unwrap_or(0);
        (leading as f64).log10() + dropped as f64 * LOG10_2
    }
}

impl From<u64> for TourCount {
    fn from(tours: u64) -> Self {
        Self(tours.into())
    }
}

impl From<u128> for TourCount {
    fn from(tours: u128) -> Self {
        Self(tours.into())
    }
}

impl FromStr for TourCount {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        // `BigUint` would also accept a sign and underscores.
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit());
        let tours = text.parse().ok().filter(|_| is_plain);
        tours
            .map(Self)
            .ok_or_else(|| input_error!("`{text}` is not a count of tours: write it in decimal digits alone"))
    }
}

impl fmt::Display for TourCount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The squares that a piece visits, in order. Make one from a `Vec<Square>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(pub(crate) Route);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// The start, and each move as an index into `steps`. A move takes one byte, where a square takes eight.
    Moves { start: Square, steps: Cow<'static, [Step]>, moves: Vec<u8> },
    /// The squares as a solver gave them, which need not form a legal path.
    Squares(Vec<Square>),
}

impl Path {
    /// The most bytes that a path's table of steps takes.
    pub(crate) const TABLE_BYTES: u64 = (Piece::MAX_MOVES * size_of::<Step>()) as u64;

    /// A knight's path.
    pub(crate) fn from_moves(start: Square, moves: Vec<Move>) -> Self {
        let moves = moves.into_iter().map(|step| step as u8).collect();
        Self(Route::Moves { start, steps: Cow::Borrowed(&Move::STEPS), moves })
    }

    /// A path whose moves are indices into [`Piece::steps`].
    pub(crate) fn from_steps(start: Square, piece: &Piece, moves: Vec<u8>) -> Self {
        Self(Route::Moves { start, steps: piece.owned_steps(), moves })
    }

    /// The number of squares on the path.
    pub fn visited(&self) -> u64 {
        match &self.0 {
            Route::Moves { moves, .. } => moves.len() as u64 + 1,
            Route::Squares(squares) => squares.len() as u64,
        }
    }

    /// The squares in order, on the board of the task that the path answers.
    pub fn squares<'a>(&'a self, board: &'a Board) -> Box<dyn Iterator<Item = Square> + 'a> {
        match &self.0 {
            Route::Moves { start, steps, moves } => {
                let mut steps = moves.iter().map(|&index| steps[usize::from(index)]);
                Box::new(std::iter::successors(Some(*start), move |&at| board.landing(at, steps.next()?)))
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
    /// The probability, or 0 if it is below the range of a double.
    pub(crate) value: f64,
    /// The base 10 logarithm. It is minus infinity only if the probability is exactly 0.
    pub(crate) log10: f64,
    /// The percentage, rounded to the nearest integer with ties to even.
    pub(crate) percent: u8,
    pub(crate) std_error: Option<f64>,
    pub(crate) fraction: Option<Fraction>,
    /// Half a unit of the last digit that an external program printed, or 0 for other solvers.
    pub(crate) rounding: f64,
}

/// The fraction `numerator` / (`odd` × 2^`halvings`) in lowest terms. Its decimal digits are costly, so they are
/// computed only when it is printed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fraction {
    pub numerator: BigUint,
    pub odd: BigUint,
    pub halvings: u64,
}

impl fmt::Display for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.numerator, &self.odd << self.halvings)
    }
}

impl Probability {
    /// The probability `mantissa` × 2^`exponent`, for a mantissa that is 0 or a normal double.
    pub(crate) fn scaled(mantissa: f64, exponent: i64) -> Self {
        if mantissa == 0.0 {
            return 0.0.into();
        }
        let (mantissa, own_exponent) = split_exponent(mantissa);
        match exponent + own_exponent {
            // Rounding may have pushed a probability of 1 slightly above 1.
            0.. => 1.0.into(),
            exponent @ -1022.. => (mantissa * power_of_two(exponent)).into(),
            exponent => Self { log10: mantissa.log10() + exponent as f64 * LOG10_2, ..0.0.into() },
        }
    }

    /// The share of `walks` random walks that `stayed`, with its standard error.
    pub(crate) fn sampled(stayed: u64, walks: u64) -> Self {
        let value = stayed as f64 / walks as f64;
        // A single division keeps an exact tie, such as 14.5 in 100, a tie.
        let percent = (100.0 * stayed as f64 / walks as f64).round_ties_even() as u8;
        Self { percent, std_error: Some((value * (1.0 - value) / walks as f64).sqrt()), ..value.into() }
    }

    /// Whether the probability is from 0 to 1, allowing for rounding just above 1.
    pub(crate) fn is_in_range(&self) -> bool {
        (0.0..=1.0 + 1e-9).contains(&self.value)
    }

    /// The probability, or 0 below the range of a double.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The probability's logarithm to base 10, which never underflows.
    pub fn log10(&self) -> f64 {
        self.log10
    }

    /// The exact fraction in lowest terms, as in `3/16`. Only the solver `exact` gives one.
    pub fn fraction(&self) -> Option<String> {
        self.fraction.as_ref().map(Fraction::to_string)
    }

    /// The standard error of an estimate. Only the solver `monte-carlo` gives one.
    pub fn std_error(&self) -> Option<f64> {
        self.std_error
    }
}

impl From<f64> for Probability {
    fn from(value: f64) -> Self {
        let percent = (value * 100.0).round_ties_even() as u8;
        Self { value, log10: value.log10(), percent, std_error: None, fraction: None, rounding: 0.0 }
    }
}

/// A positive normal double as a mantissa from 1 to 2, and an exponent.
pub(crate) fn split_exponent(value: f64) -> (f64, i64) {
    let exponent = (value.to_bits() >> 52) as i64 - 1023;
    (f64::from_bits(value.to_bits().wrapping_sub((exponent << 52) as u64)), exponent)
}

/// 2^`exponent`, or 0 below the range of a normal double.
pub(crate) const fn power_of_two(exponent: i64) -> f64 {
    if exponent < -1022 { 0.0 } else { f64::from_bits(((exponent + 1023) as u64) << 52) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_keeps_its_digits_and_its_logarithm_past_the_range_of_a_double() {
        let digits = format!("2{}", "0".repeat(400));
        let tours: TourCount = digits.parse().unwrap();
        assert_eq!((tours.to_string(), tours.to_u64()), (digits, None));
        assert!((tours.log10() - 400.0 - LOG10_2).abs() < 1e-12);
        assert_eq!([0u64, 1000].map(|tours| TourCount::from(tours).log10()), [f64::NEG_INFINITY, 3.0]);
    }

    #[test]
    fn a_count_is_read_from_digits_alone() {
        for text in ["", "+1", "-1", "1_000", "1.0", "1e3", " 1"] {
            assert!(text.parse::<TourCount>().is_err(), "{text}");
        }
    }
}
