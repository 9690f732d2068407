//! One step of any piece on one strip.
//!
//! Each of the piece's steps is a fixed offset in a plane, so a vector of squares is the sum of a shifted vector for
//! each step. Where a plane has every second column, a step over an odd number of columns lands one lane further on in
//! the rows that begin on an odd column.
//!
//! The king has a kernel of its own, since its planes hold every square, and so get no gain from the colours.

use std::ops::{Add, Range};

use fearless_simd::prelude::*;

use super::kernel::{Strip, masked, shifts};
use super::layout::{LANES, PlaneLayout};
use crate::board::{Piece, Step};

/// How a piece's step is worked out.
pub(super) enum Kernel {
    Knight,
    King,
    Any(Stencil),
}

pub(super) struct Stencil {
    /// For each step, from a square to its target in the rows of even columns.
    offsets: Vec<isize>,
    /// How many of them, from the first, are 1 more in the other rows.
    shifted: usize,
}

impl Kernel {
    pub fn of(piece: &Piece, layout: &PlaneLayout) -> Self {
        match piece.leaps() {
            [(1, 2)] => Self::Knight,
            [(0, 1), (1, 1)] => Self::King,
            _ => Self::Any(Stencil::new(piece, layout)),
        }
    }

    /// The steps of work in a row of a strip.
    pub fn cost(&self) -> u64 {
        if let Self::Any(stencil) = self { stencil.offsets.len() as u64 / 4 } else { 1 }
    }

    /// Works out some rows of a plane of this colour, and perhaps one more at each end.
    #[inline(always)]
    pub fn step<S: Simd>(&self, simd: S, strip: Strip, Range { start, end }: Range<usize>, colour: usize) {
        match self {
            // Widened to whole pairs of rows, each of which begins with a row of odd columns.
            Self::Knight => strip.knight_step(simd, start - (start + colour + 1) % 2..end + (end + colour + 1) % 2),
            Self::King => strip.king_step(simd, start..end),
            Self::Any(stencil) => stencil.step(simd, strip, start..end, colour),
        }
    }
}

impl Stencil {
    fn new(piece: &Piece, layout: &PlaneLayout) -> Self {
        let bits = layout.colouring().bits();
        let is_shifted = |&&(_, right): &&Step| bits == 1 && right % 2 != 0;
        let (shifted, others) =
            (piece.steps().iter().filter(is_shifted), piece.steps().iter().filter(|step| !is_shifted(step)));
        let mut offsets = Vec::with_capacity(piece.steps().len());
        let offset = |&(down, right): &Step| down as isize * layout.stride as isize + (right >> bits) as isize;
        offsets.extend(shifted.clone().chain(others).map(offset));
        Self { offsets, shifted: shifted.count() }
    }

    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, strip: Strip, rows: Range<usize>, colour: usize) {
        match (self.offsets.as_array(), self.shifted) {
            (Some(eight), 0) => strip.sum_eight::<S, 0>(simd, eight, rows, colour),
            (Some(eight), 4) => strip.sum_eight::<S, 4>(simd, eight, rows, colour),
            (Some(eight), 8) => strip.sum_eight::<S, 8>(simd, eight, rows, colour),
            _ => strip.sum_any(simd, self, rows, colour),
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, cells: &[f64], at: usize) -> S::f64s {
    S::f64s::from_slice(simd, &cells[at..at + S::f64s::LEN])
}

#[inline(always)]
fn sum_of_eight<V: Add<Output = V>>([a, b, c, d, e, f, g, h]: [V; 8]) -> V {
    ((a + b) + (c + d)) + ((e + f) + (g + h))
}

impl Strip<'_> {
    #[inline(always)]
    fn sum_eight<S: Simd, const SHIFTED: usize>(
        self,
        simd: S,
        offsets: &[isize; 8],
        rows: Range<usize>,
        colour: usize,
    ) {
        let (stride, width) = (self.stride as usize, S::f64s::LEN);
        let first = self.origin + rows.start * stride;
        // All the slices are cut to fit the last row, so that one comparison covers all the accesses of a row.
        let last = ((rows.len() - 1) * stride) as u32 as usize;
        let term = |index: usize| &self.from[first.wrapping_add_signed(offsets[index])..][..last + LANES + 1];
        let [a, b, c, d, e, f, g, h] = [term(0), term(1), term(2), term(3), term(4), term(5), term(6), term(7)];
        let (to, mut at, mut parity) = (&mut self.to[first..][..last + LANES], 0, rows.start + colour);
        for mask in &self.masks[rows] {
            assert!(at <= last);
            for lane in (0..LANES / width).map(|vector| vector * width) {
                if lane == 0 || lane < self.lanes {
                    let (at, shifted) = (at + lane, at + lane + parity % 2);
                    let (x, y) = (if SHIFTED > 0 { shifted } else { at }, if SHIFTED > 4 { shifted } else { at });
                    let former = (load(simd, a, x) + load(simd, b, x)) + (load(simd, c, x) + load(simd, d, x));
                    let latter = (load(simd, e, y) + load(simd, f, y)) + (load(simd, g, y) + load(simd, h, y));
                    masked(simd, former + latter, mask >> lane).store_slice(&mut to[at..at + width]);
                }
            }
            at += stride;
            parity += 1;
        }
    }

    /// The same for any multiple of 4 moves, whose sums form a tree as in `WalkCount::sum_of`.
    #[inline(always)]
    fn sum_any<S: Simd>(self, simd: S, Stencil { offsets, shifted }: &Stencil, rows: Range<usize>, colour: usize) {
        let (from, width) = (self.from, S::f64s::LEN);
        for row in rows {
            let shifted = shifted * ((row + colour) % 2);
            for lane in (0..LANES.min(self.lanes)).step_by(width) {
                let at = self.origin + row * self.stride as usize + lane;
                let target = |index: usize| at.wrapping_add_signed(offsets[index]) + usize::from(index < shifted);
                let mut eights = [S::f64s::splat(simd, 0.0); 8];
                for index in (0..offsets.len()).step_by(4) {
                    let [a, b, c, d] = [index, index + 1, index + 2, index + 3].map(target);
                    eights[index / 8] +=
                        (load(simd, from, a) + load(simd, from, b)) + (load(simd, from, c) + load(simd, from, d));
                }
                masked(simd, sum_of_eight(eights), self.masks[row] >> lane).store_slice(&mut self.to[at..at + width]);
            }
        }
    }

    /// Going down the strip, each row is loaded once. Its sum of two serves itself, and its sum of three the rows above
    /// and below.
    #[inline(always)]
    fn king_step<S: Simd>(self, simd: S, rows: Range<usize>) {
        let (stride, width, masks) = (self.stride as usize, S::f64s::LEN, &self.masks[rows.clone()]);
        let (read, last) = (width + 2 * LANES, ((rows.len() - 1) * stride) as u32 as usize);
        for lane in (0..LANES.min(self.lanes)).step_by(width) {
            let first = self.origin + rows.start * stride + lane;
            let from = &self.from[first - stride - LANES..][..2 * stride + last + read];
            let to = &mut self.to[first..][..last + width];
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
    let [left, own, right] = shifts(simd, row);
    (left + right, (left + right) + own)
}
