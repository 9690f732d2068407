//! The vectorised kernels of `dp`. Each makes one step on one strip: every square gets the sum of the counts a move
//! away.
//!
//! The eight targets of a leap a:b are four pairs, each within a row. Call a row's pair a columns to each side `near`,
//! and its pair b columns to each side `far`. For the knight:
//!
//! ```text
//! . n . n .     near(r - b)
//! f . . . f     far(r - a)
//! . . x . .     x = (near(r - b) + far(r - a)) + (far(r + a) + near(r + b))
//! f . . . f     far(r + a)
//! . n . n .     near(r + b)
//! ```
//!
//! Going down a strip, each row is loaded once, and its two sums are each used twice: five additions for a vector of
//! squares in place of seven. The sums wait in registers until they are needed, so the leap must be a constant. Rows go
//! in pairs, as a plane has the even columns of one and the odd columns of the next, and so finds their pairs in
//! different lanes.
//!
//! The order of the additions does not depend on the vectors' width, so every processor gives the same bits.

use std::ops::{Add, Range};

use fearless_simd::prelude::*;

use super::layout::{LANES, PlaneLayout};
use crate::board::{Piece, Step};

/// The two planes, and a strip of them.
pub(super) struct Strip<'a> {
    pub from: &'a [f64],
    pub to: &'a mut [f64],
    /// The colour of `to`.
    pub colour: usize,
    /// The index of the strip's first double, in the top row of the border.
    pub origin: usize,
    /// For each row, the lanes of `to` that hold a square.
    pub masks: &'a [u8],
    /// The doubles from one row to the next. As a `u32`, it lets the compiler drop the checks for overflow.
    pub stride: u32,
    /// The lanes that the board reaches into. Short vectors skip the rest, which stay 0.
    pub lanes: usize,
}

pub(super) trait Kernel {
    /// Works out some rows of a strip, and perhaps one more at each end.
    fn step<S: Simd>(&self, simd: S, strip: Strip, rows: Range<usize>);

    /// The cost of one row of a strip, in steps of the budget.
    fn cost(&self) -> u64 {
        1
    }
}

/// The kernel for the leap A:B, where 0 < A < B <= 5.
pub(super) struct Leap<const A: usize, const B: usize>;

impl<const A: usize, const B: usize> Kernel for Leap<A, B> {
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, strip: Strip, Range { start, end }: Range<usize>) {
        let Strip { from, to, colour, origin, masks, stride, lanes } = strip;
        // The rows are widened to whole pairs, each of which begins where the table's bands of rows do.
        let is_second = |row: usize| (row + colour + A + B) % 2;
        let rows = start - is_second(start)..end + is_second(end);
        let (from, to) = (&from[origin - LANES..], &mut to[origin..]);
        let (stride, width) = (stride as usize, S::f64s::LEN);
        let masks = masks[rows.clone()].as_chunks::<2>().0;
        // A pair of rows ends with the last double that a vector of the second one touches.
        let (read, written) = (stride + width + 2 * LANES, stride + width);
        // Both planes are cut to fit the last pair, so that one comparison covers all the accesses of a pair.
        let last = ((rows.len() - 2) * stride) as u32 as usize;
        for lane in (0..LANES).step_by(width).take_while(|&lane| lane == 0 || lane < lanes) {
            let from = &from[(rows.start - B) * stride + lane..][..2 * B * stride + last + read];
            let to = &mut to[rows.start * stride + lane..][..last + written];
            let zeros = History([S::f64s::splat(simd, 0.0); 9]);
            let mut partial = PartialSums::<_, A, B> { near: zeros, far: zeros, above: zeros };
            for pair in 0..B {
                let [first, second] = Self::row_sums(simd, &from[2 * pair * stride..][..read], stride);
                partial.push(first);
                partial.push(second);
            }
            let (from, mut pair) = (&from[2 * B * stride..][..last + read], 0);
            for masks in masks {
                assert!(pair <= last);
                let sums = Self::row_sums(simd, &from[pair..pair + read], stride);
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

impl<const A: usize, const B: usize> Leap<A, B> {
    /// The near and far sums of a pair of rows. The first row has its squares in the odd columns if B is odd.
    #[inline(always)]
    fn row_sums<S: Simd>(simd: S, rows: &[f64], stride: usize) -> [[S::f64s; 2]; 2] {
        let (first, second) = (shifts(simd, rows), shifts(simd, &rows[stride..]));
        [
            [pair_sum(first, A, B % 2), pair_sum(first, B, B % 2)],
            [pair_sum(second, A, 1 - B % 2), pair_sum(second, B, 1 - B % 2)],
        ]
    }
}

/// The sum of a row's squares that lie `distance` columns to each side of the squares being written. `parity` is that
/// of the columns that the row holds.
#[inline(always)]
fn pair_sum<V: Copy + Add<Output = V>>(shifts: [V; 7], distance: usize, parity: usize) -> V {
    let middle = 2 * MAX_SHIFT + (parity + distance) % 2;
    shifts[(middle - distance) / 2] + shifts[(middle + distance) / 2]
}

/// What the rows read so far add to the rows that are not yet written.
struct PartialSums<V, const A: usize, const B: usize> {
    near: History<V>,
    far: History<V>,
    /// For the next rows to be written, the sum of their four targets above.
    above: History<V>,
}

impl<V: Copy + Add<Output = V>, const A: usize, const B: usize> PartialSums<V, A, B> {
    /// Takes a row's sums, and returns the sum of all eight targets for the row B above it.
    #[inline(always)]
    fn push(&mut self, [near, far]: [V; 2]) -> V {
        let above = self.near.delay(near, B - A) + far;
        let below = self.far.delay(far, B - A) + near;
        self.above.delay(above, A + B) + below
    }
}

/// A value for each of the last rows, the latest first. The compiler drops those that are never read.
#[derive(Clone, Copy)]
struct History<V>([V; 9]);

impl<V: Copy> History<V> {
    /// Takes this row's value, and returns that of so many rows ago.
    #[inline(always)]
    fn delay(&mut self, value: V, rows: usize) -> V {
        let earlier @ [a, b, c, d, e, f, g, h, _] = self.0;
        self.0 = [value, a, b, c, d, e, f, g, h];
        earlier[rows - 1]
    }
}

const MAX_SHIFT: usize = 3;

/// The vector that begins a cache line into `row`, between its shifts by up to [`MAX_SHIFT`] doubles to each side.
#[inline(always)]
fn shifts<S: Simd>(simd: S, row: &[f64]) -> [S::f64s; 7] {
    let own = load(simd, row, LANES);
    if S::f64s::LEN == LANES {
        // A shifted load of a whole line always straddles two, and makes the step half as slow again.
        let (left, right) = (load(simd, row, 0), load(simd, row, 2 * LANES));
        let [a, b, c] = [left.slide::<5>(own), left.slide::<6>(own), left.slide::<7>(own)];
        [a, b, c, own, own.slide::<1>(right), own.slide::<2>(right), own.slide::<3>(right)]
    } else {
        let [a, b, c] = [load(simd, row, 5), load(simd, row, 6), load(simd, row, 7)];
        [a, b, c, own, load(simd, row, 9), load(simd, row, 10), load(simd, row, 11)]
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, cells: &[f64], at: usize) -> S::f64s {
    S::f64s::from_slice(simd, &cells[at..at + S::f64s::LEN])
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
fn masked<S: Simd>(simd: S, counts: S::f64s, bits: u8) -> S::f64s {
    if S::f64s::LEN == LANES {
        S::mask64s::from_bitmask(simd, bits.into()).select(counts, S::f64s::splat(simd, 0.0))
    } else {
        let mask = &LANE_MASKS[usize::from(bits % 16)][..S::f64s::LEN];
        S::f64s::from_bits(counts.to_bits() & S::u64s::from_slice(simd, mask))
    }
}

/// The king's kernel. Going down the strip, each row is loaded once. The sum of a square's two neighbours in the row
/// serves that row, and the sum with the square itself serves the rows above and below.
pub(super) struct King;

impl Kernel for King {
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, strip: Strip, rows: Range<usize>) {
        let (stride, width, masks) = (strip.stride as usize, S::f64s::LEN, &strip.masks[rows.clone()]);
        let (read, last) = (width + 2 * LANES, ((rows.len() - 1) * stride) as u32 as usize);
        for lane in (0..LANES.min(strip.lanes)).step_by(width) {
            let first = strip.origin + rows.start * stride + lane;
            let from = &strip.from[first - stride - LANES..][..2 * stride + last + read];
            let to = &mut strip.to[first..][..last + width];
            let (_, mut above) = king_sums(simd, from);
            let (mut beside, mut own) = king_sums(simd, &from[stride..]);
            let (from, mut at) = (&from[2 * stride..][..last + read], 0);
            for mask in masks {
                assert!(at <= last);
                let (next_beside, below) = king_sums(simd, &from[at..at + read]);
                masked(simd, (above + beside) + below, mask >> lane).store_slice(&mut to[at..at + width]);
                (above, beside, own) = (own, next_beside, below);
                at += stride;
            }
        }
    }
}

/// The sum of each square's two neighbours in a row, without the square itself and with it.
#[inline(always)]
fn king_sums<S: Simd>(simd: S, row: &[f64]) -> (S::f64s, S::f64s) {
    let [_, _, left, own, right, _, _] = shifts(simd, row);
    (left + right, (left + right) + own)
}

/// The kernel that takes any piece as data. Each step is a fixed offset in a plane, so a vector of squares is the sum
/// of one shifted vector for each step. The sums form a tree, as in `WalkCount::sum_of`.
pub(super) struct Stencil {
    /// From a square to its targets, plus `reach`, for the rows of even columns and for those of odd columns.
    offsets: [Vec<usize>; 2],
    /// The most doubles between a square and a target.
    reach: usize,
}

impl Stencil {
    pub fn new(piece: &Piece, layout: &PlaneLayout) -> Self {
        let bits = layout.colouring().bits();
        let reach = piece.reach() as usize * layout.stride + piece.reach().div_ceil(1 << bits) as usize;
        // Where a plane has every second column, a step's lane depends on the parity of the column that it leaves.
        let offset = |parity: i32, &(down, right): &Step| {
            let lanes = (right + parity * bits as i32) >> bits;
            reach.wrapping_add_signed(down as isize * layout.stride as isize + lanes as isize)
        };
        Self { offsets: [0, 1].map(|parity| piece.steps().iter().map(|step| offset(parity, step)).collect()), reach }
    }
}

impl Kernel for Stencil {
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, mut strip: Strip, rows: Range<usize>) {
        for first in rows.clone().take(2) {
            // The offsets of up to eight steps are copied, so that they stay in registers.
            match *self.offsets[(first + strip.colour) % 2].as_chunks().0 {
                [one] => self.alternate_rows(simd, &mut strip, first..rows.end, &[one]),
                [one, two] => self.alternate_rows(simd, &mut strip, first..rows.end, &[one, two]),
                ref fours => self.alternate_rows(simd, &mut strip, first..rows.end, fours),
            }
        }
    }

    fn cost(&self) -> u64 {
        self.offsets[0].len() as u64 / 4
    }
}

impl Stencil {
    /// Works out every second row, given those rows' offsets in groups of four.
    #[inline(always)]
    fn alternate_rows<S: Simd>(&self, simd: S, strip: &mut Strip, rows: Range<usize>, fours: &[[usize; 4]]) {
        let (stride, width) = (strip.stride as usize, S::f64s::LEN);
        let (read, last) = (2 * self.reach as u32 as usize + width, ((rows.len() - 1) * stride) as u32 as usize);
        for lane in (0..LANES.min(strip.lanes)).step_by(width) {
            let first = strip.origin + rows.start * stride + lane;
            let from = &strip.from[first - self.reach..][..last + read];
            let (to, mut at) = (&mut strip.to[first..][..last + width], 0);
            for masks in strip.masks[rows.clone()].chunks(2) {
                assert!(at <= last);
                let around = &from[at..at + read];
                // Adding a negative zero changes nothing, so the compiler drops the sums that a piece does not have.
                let mut eights = [S::f64s::splat(simd, -0.0); 8];
                for (index, &[a, b, c, d]) in fours.iter().enumerate() {
                    let pair = load(simd, around, a) + load(simd, around, b);
                    eights[index / 2 % 8] += pair + (load(simd, around, c) + load(simd, around, d));
                }
                let [a, b, c, d, e, f, g, h] = eights;
                let sum = ((a + b) + (c + d)) + ((e + f) + (g + h));
                masked(simd, sum, masks[0] >> lane).store_slice(&mut to[at..at + width]);
                at += 2 * stride;
            }
        }
    }
}
