//! Boards with holes drawn from a seed.

use std::fmt;
use std::str::FromStr;

use super::{Board, Sides};
use crate::draws::Draws;
use crate::input::{InputError, parse_scaled, refusal};

const DECIMALS: usize = 12;
const WHOLE: u64 = 10u64.pow(DECIMALS as u32);

/// A share below 1, kept in decimal so that 0.29 of 100 is 29.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Share(u64);

impl Share {
    /// This share of a count, rounded down.
    fn of(self, count: u64) -> u64 {
        (u128::from(self.0) * u128::from(count) / u128::from(WHOLE)) as u64
    }
}

impl FromStr for Share {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text.contains(',') {
            return Err(refusal!("`{text}` has a comma; write {}", text.replace(',', ".")));
        }
        let scaled = match text.strip_suffix('%') {
            Some(percent) => parse_scaled(percent, WHOLE / 100),
            None => parse_scaled(text, WHOLE),
        };
        match scaled.filter(|scaled| scaled.whole < WHOLE.into()) {
            Some(scaled) if scaled.exact => Ok(Self(scaled.whole as u64)),
            Some(_) => Err(refusal!("`{text}` is past the limit of {DECIMALS} decimals for a share; round it")),
            None => Err(refusal!("`{text}` is not a share of holes; give one from 0 to below 1, as in 0.05 or 5%")),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(format!("0.{:0DECIMALS$}", self.0).trim_end_matches('0').trim_end_matches('.'))
    }
}

/// An even choice among the numbers below a bound, as a bit for each.
struct Choice(Vec<u64>);

impl Choice {
    /// Floyd's algorithm, which takes one draw for each number chosen.
    fn draw(draws: &mut Draws, count: u64, bound: u64) -> Self {
        let mut choice = Self(vec![0; bound.div_ceil(64) as usize]);
        for last in bound - count..bound {
            let drawn = draws.below(last + 1);
            let number = if choice.has(drawn) { last } else { drawn };
            choice.0[(number / 64) as usize] |= 1 << (number % 64);
        }
        choice
    }

    fn has(&self, number: u64) -> bool {
        self.0[(number / 64) as usize] >> (number % 64) & 1 == 1
    }
}

pub(super) fn even(sides: Sides, share: Share, seed: u64) -> Board {
    let mut draws = Draws::new("holes", &[seed, sides.rows.into(), sides.cols.into()]);
    let holes = Choice::draw(&mut draws, share.of(sides.area()), sides.area());
    Board::from_fn(sides.rows, sides.cols, |at| !holes.has(u64::from(at.row * sides.cols + at.col)))
}

pub(super) fn balanced(sides: Sides, share: Share, seed: u64) -> Board {
    let mut draws = Draws::new("balanced-holes", &[seed, sides.rows.into(), sides.cols.into()]);
    let area = sides.area();
    let holes = [area.div_ceil(2), area / 2].map(|squares| Choice::draw(&mut draws, share.of(area) / 2, squares));
    // Places 2i and 2i + 1 in reading order always differ in colour, so half a place numbers the squares of each.
    Board::from_fn(sides.rows, sides.cols, |at| {
        !holes[((at.row + at.col) % 2) as usize].has(u64::from(at.row * sides.cols + at.col) / 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_of_holes_is_exact() {
        for (rows, cols, share, holes) in
            [(10, 10, "0.29", 29), (7, 9, "10%", 6), (1, 1, "0.99", 0), (5, 8, "0.99", 39)]
        {
            let (sides, share) = (Sides { rows, cols }, share.parse().unwrap());
            assert_eq!(even(sides, share, 3).square_count(), sides.area() - holes);
            let board = balanced(sides, share, 3);
            let light = board.squares().filter(|at| (at.row + at.col) % 2 == 0).count() as u64;
            assert_eq!(light, sides.area().div_ceil(2) - holes / 2);
            assert_eq!(board.square_count() - light, sides.area() / 2 - holes / 2);
        }
    }
}
