//! The share of a board that is holes.

use std::fmt;
use std::str::FromStr;

use super::{Board, Builder, SeededRng, Sides, prefetch};
use crate::text::{InputError, bail, input_error, parse_scaled};

const DECIMALS: usize = 12;
const WHOLE: u64 = 10u64.pow(DECIMALS as u32);

/// The fraction of a board that is holes. It is below 1, and stored in decimal so that 0.29 of 100 is exactly 29.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HoleShare(u64);

impl HoleShare {
    /// This share of a count, rounded down.
    pub(super) fn of(self, count: u64) -> u64 {
        (u128::from(self.0) * u128::from(count) / u128::from(WHOLE)) as u64
    }
}

impl FromStr for HoleShare {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text.contains(',') {
            bail!("`{text}` has a comma; write {}", text.replace(',', "."));
        }
        let scaled = match text.strip_suffix('%') {
            Some(percent) => parse_scaled(percent, WHOLE / 100),
            None => parse_scaled(text, WHOLE),
        };
        match scaled.filter(|scaled| scaled.whole < WHOLE.into()) {
            Some(scaled) if scaled.exact => Ok(Self(scaled.whole as u64)),
            Some(_) => Err(input_error!("`{text}` is past the limit of {DECIMALS} decimals for a share; round it")),
            None => Err(input_error!("`{text}` is not a share of holes; give one from 0 to below 1, as in 0.05 or 5%")),
        }
    }
}

impl fmt::Display for HoleShare {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(format!("0.{:0DECIMALS$}", self.0).trim_end_matches('0').trim_end_matches('.'))
    }
}

/// The description of a board's random holes. A seed turns it into a board.
#[derive(Clone, Copy)]
pub(super) struct Holes {
    pub sides: Sides,
    pub share: HoleShare,
    /// Whether each colour loses as many squares as the other.
    pub balanced: bool,
}

impl Holes {
    pub fn count(self) -> u64 {
        let count = self.share.of(self.sides.area());
        if self.balanced { count / 2 * 2 } else { count }
    }

    /// The most bytes that [`Holes::draw`] holds.
    pub fn bytes(self) -> u64 {
        let samples = self.sides.area() / 8 + 6 * size_of::<u64>() as u64;
        samples + Builder::bytes(self.sides, self.max_runs())
    }

    /// A bound on the number of runs of squares. A draw exceeds it with a chance below 10^-20.
    fn max_runs(self) -> u64 {
        let (area, rows, holes) = (self.sides.area(), u64::from(self.sides.rows), self.count());
        let squares = area - holes;
        // A run begins a row or follows a hole. Moving one hole changes their number by two at most.
        let likely = holes * squares / area + 16 * holes.min(squares).isqrt();
        squares.min(rows + holes.min(likely + 1))
    }

    pub fn draw<E>(self, seed: u64, work: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Board, E> {
        let (area, cols) = (self.sides.area(), u64::from(self.sides.cols));
        let keys = [seed, self.sides.rows.into(), cols];
        let index = |row: u32, col: u32| u64::from(row) * cols + u64::from(col);
        if !self.balanced {
            let holes = FloydSample::draw(&mut SeededRng::new("holes", &keys), self.count(), area, work)?;
            return self.board(|row, col| holes.bits_from(index(row, col)), work);
        }
        let mut rng = SeededRng::new("balanced-holes", &keys);
        let light = FloydSample::draw(&mut rng, self.count() / 2, area.div_ceil(2), work)?;
        let dark = FloydSample::draw(&mut rng, self.count() / 2, area / 2, work)?;
        // Squares 2i and 2i + 1 in reading order always differ in colour, so index / 2 numbers the squares of each
        // colour.
        let holes_from = |row: u32, col: u32| {
            let (first, second) = if (row + col).is_multiple_of(2) { (&light, &dark) } else { (&dark, &light) };
            let index = index(row, col);
            spread(first.bits_from(index / 2)) | spread(second.bits_from(index.div_ceil(2))) << 1
        };
        self.board(holes_from, work)
    }

    /// Builds the board. `holes_from(row, col)` has a bit for each of the 64 columns from `col` on, set for a hole.
    fn board<E>(
        self,
        holes_from: impl Fn(u32, u32) -> u64,
        work: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Board, E> {
        let Sides { rows, cols } = self.sides;
        let mut builder = Builder::new(self.sides, self.max_runs());
        for row in 0..rows {
            for col in (0..cols).step_by(64) {
                let width = (cols - col).min(64);
                work(width.into())?;
                let mut squares = !holes_from(row, col) & (u64::MAX >> (64 - width));
                while squares != 0 {
                    let start = squares.trailing_zeros();
                    let end = start + (squares >> start).trailing_ones();
                    builder.add(col + start..col + end);
                    squares &= u64::MAX.unbounded_shl(end);
                }
            }
            builder.end_row();
        }
        Ok(builder.finish())
    }
}

/// Moves bit i of the low 32 to bit 2i.
fn spread(bits: u64) -> u64 {
    let mut bits = bits & 0xffff_ffff;
    bits = (bits | bits << 16) & 0x0000_ffff_0000_ffff;
    bits = (bits | bits << 8) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits << 2) & 0x3333_3333_3333_3333;
    (bits | bits << 1) & 0x5555_5555_5555_5555
}

/// A uniform random subset of the numbers below a bound, as a bit set. One extra word allows reading past the end.
struct FloydSample(Vec<u64>);

impl FloydSample {
    /// Floyd's algorithm: for each `last` in turn it takes a number up to `last`, or `last` itself if that is taken.
    fn draw<E>(
        rng: &mut SeededRng,
        count: u64,
        bound: u64,
        work: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut words = vec![0u64; (bound / 64) as usize + 2];
        let mut first = bound - count;
        // Each number is drawn 64 iterations early, and waits here while its word is prefetched.
        let mut ahead = [0u64; 64];
        for last in first..bound.min(first + 64) {
            ahead[(last % 64) as usize] = rng.below(last + 1);
        }
        while first < bound {
            let own_word = first / 64;
            let end = bound.min(64 * (own_word + 1));
            work(end - first)?;
            // The bits set for `last` are collected in a register, so that no iteration waits for the previous one's
            // store.
            let mut own_bits = 0;
            for last in first..end {
                let slot = &mut ahead[(last % 64) as usize];
                let drawn = *slot;
                if last + 64 < bound {
                    *slot = rng.below(last + 64 + 1);
                    prefetch(&words[(*slot / 64) as usize]);
                }
                let word = &mut words[(drawn / 64) as usize];
                if drawn / 64 == own_word {
                    *word |= own_bits;
                }
                let was_taken = *word >> (drawn % 64) & 1;
                *word |= 1 << (drawn % 64);
                own_bits |= was_taken << (last % 64);
            }
            words[own_word as usize] |= own_bits;
            first = end;
        }
        Ok(Self(words))
    }

    /// The bits of the 64 numbers from `number` on.
    fn bits_from(&self, number: u64) -> u64 {
        let (word, shift) = ((number / 64) as usize, (number % 64) as u32);
        self.0[word] >> shift | self.0[word + 1].unbounded_shl(64 - shift)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;
    use crate::board::{Shape, Square};

    #[test]
    fn the_number_of_holes_is_exact() {
        for (rows, cols, share, holes) in
            [(10, 10, "0.29", 29), (7, 9, "10%", 6), (1, 1, "0.99", 0), (5, 8, "0.99", 39)]
        {
            let (sides, share) = (Sides { rows, cols }, share.parse().unwrap());
            assert_eq!(Shape::Holes(share).board(sides, 3).square_count(), sides.area() - holes);
            let board = Shape::BalancedHoles(share).board(sides, 3);
            let light = board.squares().filter(|at| (at.row + at.col) % 2 == 0).count() as u64;
            assert_eq!(light, sides.area().div_ceil(2) - holes / 2);
            assert_eq!(board.square_count() - light, sides.area() / 2 - holes / 2);
        }
    }

    /// Floyd's sample of some squares, as `rng.rs` defines it.
    fn plain_sample(rng: &mut SeededRng, count: u64, squares: &[Square]) -> HashSet<Square> {
        let mut taken = HashSet::new();
        for last in squares.len() - count as usize..squares.len() {
            if !taken.insert(squares[rng.below(last as u64 + 1) as usize]) {
                taken.insert(squares[last]);
            }
        }
        taken
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn boards_are_those_of_the_definition(rows in 1..20u32, cols in 1..200u32, percent in 0..100, seed in 0..99u64) {
            let (sides, share) = (Sides { rows, cols }, format!("{percent}%").parse::<HoleShare>().unwrap());
            let (count, keys) = (share.of(sides.area()), [seed, rows.into(), cols.into()]);
            let squares: Vec<Square> = Shape::Rect.board(sides, 0).squares().collect();
            let even = plain_sample(&mut SeededRng::new("holes", &keys), count, &squares);
            let (light, dark): (Vec<_>, Vec<_>) = squares.iter().partition(|at| (at.row + at.col) % 2 == 0);
            let mut rng = SeededRng::new("balanced-holes", &keys);
            let mut balanced = plain_sample(&mut rng, count / 2, &light);
            balanced.extend(plain_sample(&mut rng, count / 2, &dark));
            for (shape, holes) in [(Shape::Holes(share), even), (Shape::BalancedHoles(share), balanced)] {
                let board = shape.board(sides, seed);
                prop_assert_eq!(&board, &Board::from_square_fn(rows, cols, |at| !holes.contains(&at)));
                prop_assert_eq!(board.square_count(), shape.square_count(sides));
                prop_assert!(board.bytes() + sides.area() / 8 <= shape.bytes(sides));
            }
        }
    }
}
