//! One step of the knight on one strip: each square gets the sum of the counts a move away.
//!
//! The eight targets are four pairs, each within a row. Call a row's pair one column to each side `near`, and its pair
//! two columns to each side `far`:
//!
//! ```text
//! . n . n .     near(r - 2)
//! f . . . f     far(r - 1)
//! . . x . .     x = (near(r - 2) + far(r - 1)) + (far(r + 1) + near(r + 2))
//! f . . . f     far(r + 1)
//! . n . n .     near(r + 2)
//! ```
//!
//! Going down a strip, each row is loaded once, and its two sums are each used twice: five additions for a vector of
//! squares in place of seven. After row `r + 2` is read, `PartialSums` gives row `r` and holds all that is known of the
//! next three. Rows go in pairs, as a plane has the even columns of one and the odd columns of the next, and so finds
//! their pairs in different lanes.
//!
//! The order of the additions does not depend on the vectors' width, so every processor gives the same bits.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::layout::LANES;

/// The two planes, and a strip of them.
pub(super) struct Strip<'a> {
    pub from: &'a [f64],
    pub to: &'a mut [f64],
    /// The place of the strip's first double, in the top row of the border.
    pub origin: usize,
    /// For each row, the lanes of `to` that hold a square.
    pub masks: &'a [u8],
    /// Narrow, which spares the checks for overflow.
    pub stride: u32,
    /// The lanes that the board reaches into. Short vectors skip the rest, which stay 0.
    pub lanes: usize,
}

/// For each square that is written, the sums of one row's squares to its left and right.
#[derive(Clone, Copy)]
struct RowSums<V> {
    /// One column to each side.
    near: V,
    /// Two columns to each side.
    far: V,
}

/// What the rows read so far add to the rows that are not yet written.
struct PartialSums<V> {
    /// The last row's sums.
    near: V,
    far: V,
    /// For the next three rows to be written, the sum of their four targets above.
    above: [V; 3],
}

impl<V: Copy + std::ops::Add<Output = V>> PartialSums<V> {
    /// Takes a row's sums, and returns the sum of all eight targets for the row two above it.
    #[inline(always)]
    fn push(&mut self, RowSums { near, far }: RowSums<V>) -> V {
        let done = self.above[0] + (self.far + near);
        *self = Self { near, far, above: [self.above[1], self.above[2], self.near + far] };
        done
    }
}

/// The vector that begins a cache line into `row`, between those a double before and after it.
#[inline(always)]
pub(super) fn shifts<S: Simd>(simd: S, row: &[f64]) -> [S::f64s; 3] {
    let load = |at: usize| S::f64s::from_slice(simd, &row[at..at + S::f64s::LEN]);
    let own = load(LANES);
    if S::f64s::LEN == LANES {
        // A shifted load of a whole line always straddles two, and makes the step half as slow again.
        [load(0).slide::<{ LANES - 1 }>(own), own, own.slide::<1>(load(2 * LANES))]
    } else {
        [load(LANES - 1), own, load(LANES + 1)]
    }
}

/// The near and far sums of two rows, the first of which has its squares in the even columns.
#[inline(always)]
fn pair_sums<S: Simd>(simd: S, rows: &[f64], stride: usize) -> [RowSums<S::f64s>; 2] {
    let [left, own, right] = shifts(simd, rows);
    let [odd_left, odd, odd_right] = shifts(simd, &rows[stride..]);
    [RowSums { near: own + right, far: left + right }, RowSums { near: odd + odd_left, far: odd_left + odd_right }]
}

/// For each four bits of a mask, a word of ones for each bit that is set.
static LANE_MASKS: [[u64; 4]; 16] = {
    let (mut masks, mut bit) = ([[0; 4]; 16], 0);
    while bit < 64 {
        masks[bit / 4][bit % 4] = u64::MAX * ((bit / 4) >> (bit % 4) & 1) as u64;
        bit += 1;
    }
    masks
};

/// Zeroes the lanes whose bits are not set. Multiplying would not do, as a count may be infinite.
#[inline(always)]
pub(super) fn masked<S: Simd>(simd: S, counts: S::f64s, bits: u8) -> S::f64s {
    if S::f64s::LEN == LANES {
        S::mask64s::from_bitmask(simd, bits.into()).select(counts, S::f64s::splat(simd, 0.0))
    } else {
        let mask = &LANE_MASKS[usize::from(bits % 16)][..S::f64s::LEN];
        S::f64s::from_bits(counts.to_bits() & S::u64s::from_slice(simd, mask))
    }
}

impl Strip<'_> {
    /// Works out an even number of rows. In the first of them, `from` has its squares in the even columns.
    #[inline(always)]
    pub fn knight_step<S: Simd>(self, simd: S, rows: Range<usize>) {
        let Self { from, to, origin, masks, stride, lanes } = self;
        let (from, to) = (&from[origin - LANES..], &mut to[origin..]);
        let (stride, width, zero) = (stride as usize, S::f64s::LEN, S::f64s::splat(simd, 0.0));
        let masks = masks[rows.clone()].as_chunks::<2>().0;
        // A pair of rows ends with the last double that a vector of the second one touches.
        let (read, written) = (stride + width + 2 * LANES, stride + width);
        // Both planes are cut to fit the last pair, so that one comparison covers all the accesses of a pair.
        let last = ((rows.len() - 2) * stride) as u32 as usize;
        for lane in (0..LANES).step_by(width).take_while(|&lane| lane == 0 || lane < lanes) {
            let from = &from[(rows.start - 2) * stride + lane..][..4 * stride + last + read];
            let to = &mut to[rows.start * stride + lane..][..last + written];
            let mut partial = PartialSums { near: zero, far: zero, above: [zero; 3] };
            for pair in [0, 2 * stride] {
                for sums in pair_sums(simd, &from[pair..][..read], stride) {
                    partial.push(sums);
                }
            }
            let (from, mut pair) = (&from[4 * stride..][..last + read], 0);
            for masks in masks {
                assert!(pair <= last);
                let sums = pair_sums(simd, &from[pair..pair + read], stride);
                let targets = &mut to[pair..pair + written];
                for row in 0..2 {
                    let all_targets = partial.push(sums[row]);
                    let counts = masked(simd, all_targets, masks[row] >> lane);
                    counts.store_slice(&mut targets[row * stride..][..width]);
                }
                pair += 2 * stride;
            }
        }
    }
}
