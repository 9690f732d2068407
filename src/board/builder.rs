//! Putting a flat board together, a run at a time.

use std::ops::Range;

use super::{Board, Sides, Wrap};

pub(super) struct Builder {
    sides: Sides,
    runs: Vec<Range<u32>>,
    row_bounds: Vec<u32>,
    /// Where the runs of the unfinished row begin.
    row_start: usize,
    square_count: u64,
}

impl Builder {
    /// With room for `runs` runs, so that a vast board is never copied as it grows.
    pub fn new(sides: Sides, runs: u64) -> Self {
        let mut row_bounds = Vec::with_capacity(sides.rows as usize + 1);
        row_bounds.push(0);
        Self { sides, runs: Vec::with_capacity(runs as usize), row_bounds, row_start: 0, square_count: 0 }
    }

    /// The bytes of a builder with this room, and of the board that it makes.
    pub fn bytes(sides: Sides, runs: u64) -> u64 {
        let row_bounds = (u64::from(sides.rows) + 1) * size_of::<u32>() as u64;
        Board::FULL_BYTES + runs * size_of::<Range<u32>>() as u64 + row_bounds
    }

    /// Adds columns to the right of those that the row has. The run may be empty, or touch the last.
    #[inline]
    pub fn add(&mut self, run: Range<u32>) {
        if run.start >= run.end {
            return;
        }
        self.square_count += u64::from(run.end - run.start);
        match self.runs[self.row_start..].last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }

    pub fn end_row(&mut self) {
        self.row_start = self.runs.len();
        self.row_bounds.push(self.row_start as u32);
    }

    pub fn finish(self) -> Board {
        let Self { sides, mut runs, row_bounds, square_count, .. } = self;
        if square_count == sides.area() {
            return Board::full(sides.rows, sides.cols, Wrap::Flat);
        }
        runs.shrink_to_fit();
        Board { rows: sides.rows, cols: sides.cols, wrap: Wrap::Flat, square_count, runs, row_bounds }
    }
}
