//! The board as a byte for each square, which counts its unvisited neighbours.
//!
//! Entering a square takes `VISIT` from its own cell and 1 from each of the eight a move away, free or not, and leaving
//! gives them back. So one load tells both whether a square is free and what its degree is. A border two cells wide
//! makes every move on a flat board a fixed offset. On 3x4, before and after entering the top left corner:
//!
//! ```text
//! 3 4 4 3      -7 4 4 3
//! 3 3 3 3       3 3 2 3
//! 3 4 4 3       3 3 4 3
//! ```

use std::array;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::candidate::Visits;
use super::lanes::{LANES, PackedDegrees, each_lane, each_step};
use crate::board::{Board, MoveOrder, Square, Wrap};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// What a visit takes from a square's own cell. Every cell fits in five bits.
pub(super) const VISIT: i8 = 10;
/// A cell that no move reaches on a flat board. It stands for the moves that coincide on a narrow wrapped one.
const NOWHERE: usize = 0;
/// Cells whose degrees are counted at once, as a vector.
const CHUNK: usize = 16;

/// A border spares every test of the edges. The cell of an unvisited square is its degree plus one.
/// Every other cell is 0 or less, and is below 0 while the knight stands a move from it.
pub(super) struct DegreeGrid<'a> {
    pub board: &'a Board,
    pub cells: Vec<i8>,
    /// From a cell to the one below. A row's right border is the left border of the next.
    pub width: usize,
    /// Of moves that coincide, the first in this order counts.
    order: MoveOrder,
}

impl<'a> DegreeGrid<'a> {
    pub fn bytes(board: &Board) -> u64 {
        (u64::from(board.rows()) + 4) * (u64::from(board.cols()) + 2) + 2 + CHUNK as u64
    }

    #[inline]
    pub fn new(board: &'a Board, order: MoveOrder, budget: &mut Budget) -> Result<Self, Stop> {
        let cells = vec![0; Self::bytes(board) as usize];
        let mut grid = Self { board, cells, width: board.cols() as usize + 2, order };
        if board.is_full() {
            grid.fill_full(budget)?;
        } else {
            grid.fill_shaped(budget)?;
        }
        if grid.moves_coincide() {
            grid.recount_narrow(budget)?;
        }
        Ok(grid)
    }

    #[inline]
    pub fn cell(&self, Square { row, col }: Square) -> usize {
        (row as usize + 2) * self.width + col as usize + 2
    }

    #[inline]
    pub fn square(&self, cell: usize) -> Square {
        let (cell, width) = (cell as u32, self.width as u32);
        Square::new(cell / width - 2, cell % width - 2)
    }

    #[inline]
    pub fn is_free(&self, cell: usize) -> bool {
        self.cells[cell] > 0
    }

    /// The number of unvisited neighbours of an unvisited square, and 0 for any other cell.
    #[inline]
    pub fn degree(&self, cell: usize) -> u32 {
        self.cells[cell].max(1) as u32 - 1
    }

    /// The sum of the degrees of a square's unvisited neighbours.
    #[inline(always)]
    pub fn pohl(&self, cell: usize) -> u32 {
        self.around(cell).iter().map(|&to| self.degree(to)).sum()
    }

    /// How many moves the knight may make from this cell before one can cross a joined edge.
    #[inline]
    pub fn flat_moves(&self, cell: usize) -> u64 {
        if self.board.wrap() == Wrap::Flat {
            return u64::MAX;
        }
        let Square { row, col } = self.square(cell);
        let down = if self.board.wrap() == Wrap::Torus { row.min(self.board.rows() - 1 - row) } else { u32::MAX };
        u64::from(down.min(col).min(self.board.cols() - 1 - col) / 2)
    }

    /// The cell that each lane's move leads to.
    #[inline(always)]
    pub fn around(&self, cell: usize) -> [usize; 8] {
        if self.board.wrap() == Wrap::Flat { flat_around(cell, self.width) } else { self.wrapped_around(cell) }
    }

    /// Whether a path through every square is a tour, given the cells around its last.
    #[inline]
    pub fn may_end(&self, task: &Task, around: &[usize; 8]) -> bool {
        !task.closed || self.board.square_count() > 2 && around.contains(&self.cell(task.start))
    }

    /// Visits a cell, given the cells around it.
    #[inline(always)]
    pub fn enter(&mut self, cell: usize, around: &[usize; 8]) -> PackedDegrees {
        let cells = &mut self.cells[..];
        cells[cell] -= VISIT;
        let degrees = PackedDegrees::from_fn(|lane| {
            let to = &mut cells[around[lane]];
            *to -= 1;
            *to
        });
        cells[NOWHERE] = -VISIT;
        degrees
    }

    /// Takes back the latest visit.
    #[inline(always)]
    pub fn leave(&mut self, cell: usize) {
        let around = self.around(cell);
        let cells = &mut self.cells[..];
        cells[cell] += VISIT;
        for to in around {
            cells[to] += 1;
        }
        cells[NOWHERE] = -VISIT;
    }

    fn moves_coincide(&self) -> bool {
        let wrap = self.board.wrap();
        wrap != Wrap::Flat && self.board.cols() < 5 || wrap == Wrap::Torus && self.board.rows() < 5
    }

    fn wrapped_around(&self, cell: usize) -> [usize; 8] {
        let Square { row, col } = self.square(cell);
        let (rows, cols) = (self.board.rows() as isize, self.board.cols() as isize);
        let (row, col) = (row as isize, col as isize);
        let cell_at = |row: isize, col: isize| ((row + 2) * self.width as isize + col + 2) as usize;
        let mut around = match self.board.wrap() {
            Wrap::Torus => each_step(|down, right| cell_at(wrapped(row, down, rows), wrapped(col, right, cols))),
            Wrap::Mobius => each_step(
                #[inline(always)]
                |down, right| {
                    // On a single column a step of two crosses twice, which turns the rows back.
                    let flips = !(0..cols).contains(&(col + right)) & (cols > 1 || right % 2 != 0);
                    let to_row = select_unpredictable(flips, rows - 1 - row - down, row + down);
                    cell_at(to_row, wrapped(col, right, cols))
                },
            ),
            _ => each_step(|down, right| cell_at(row + down, wrapped(col, right, cols))),
        };
        if self.moves_coincide() {
            self.drop_repeats(cell, &mut around);
        }
        around
    }

    /// Sends nowhere each move that leads back to the cell, or to the same place as an earlier move.
    fn drop_repeats(&self, cell: usize, around: &mut [usize; 8]) {
        let lanes = each_lane(|place| usize::from(LANES[self.order.0[place].index()]) % 8);
        let ordered = each_lane(|place| around[lanes[place]]);
        for (place, to) in ordered.into_iter().enumerate() {
            // Not `any`, whose early exit is a branch to mispredict.
            let is_repeat = ordered[..place].iter().fold(to == cell, |seen, &earlier| seen | (earlier == to));
            around[lanes[place]] = select_unpredictable(is_repeat, NOWHERE, to);
        }
    }

    #[inline]
    fn fill_full(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let (rows, cols, wrap) = (self.board.rows() as usize, self.board.cols() as usize, self.board.wrap());
        // In how many of the two directions a step of one, and a step of two, stays on the board.
        let room = |at: usize, side: usize| [1, 2].map(|step| i8::from(at >= step) + i8::from(at + step < side));
        for row in 0..rows {
            budget.work(1 + cols as u64 / 8)?;
            let [near, far] = if wrap == Wrap::Torus { [2, 2] } else { room(row, rows) };
            let first = self.cell(Square::new(row as u32, 0));
            let line = &mut self.cells[first..first + cols];
            line.fill(1 + 2 * (near + far));
            for col in (0..2).filter(|&col| wrap == Wrap::Flat && col < cols) {
                let [one, two] = room(col, cols);
                line[col] = 1 + near * two + far * one;
                line[cols - 1 - col] = line[col];
            }
        }
        Ok(())
    }

    /// Counts again where moves coincide. The squares of a row all have the same degree, unless the board is twisted.
    fn recount_narrow(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let cols = self.board.cols() as usize;
        let alike = if self.board.wrap() == Wrap::Mobius { 1 } else { cols };
        for row in 0..self.board.rows() {
            budget.work(16 + cols as u64 / 8)?;
            let first = self.cell(Square::new(row, 0));
            for cell in (first..first + cols).step_by(alike) {
                let degree = self.around(cell).into_iter().filter(|&to| self.is_free(to)).count();
                self.cells[cell..cell + alike].fill(1 + degree as i8);
            }
        }
        Ok(())
    }

    /// Marks the squares, then counts each one's marked neighbours. Wide gaps stay untouched, and so cost no memory.
    fn fill_shaped(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.for_each_stretch(budget, |cells, _, first, runs| {
            let line = &mut cells[first..];
            line[span(runs)].fill(1);
            for pair in runs.windows(2) {
                line[pair[0].end as usize..pair[1].start as usize].fill(0);
            }
        })?;
        self.for_each_stretch(budget, |cells, width, first, runs| {
            for cell in span(runs).step_by(CHUNK).map(|col| first + col) {
                let marks = |cell: usize| cells[cell..].first_chunk::<CHUNK>().expect("the border holds a chunk");
                let mut counts = [1; CHUNK];
                for to in flat_around(cell, width) {
                    let marks = marks(to);
                    counts = array::from_fn(|place| counts[place] + i8::from(marks[place] > 0));
                }
                let own = marks(cell);
                counts = array::from_fn(|place| if own[place] > 0 { counts[place] } else { 0 });
                cells[cell..][..CHUNK].copy_from_slice(&counts);
            }
        })
    }

    /// Hands over the cells, the width, a row's first cell and some of its runs that lie close together.
    fn for_each_stretch(
        &mut self,
        budget: &mut Budget,
        visit: impl Fn(&mut [i8], usize, usize, &[Range<u32>]),
    ) -> Result<(), Stop> {
        for row in 0..self.board.rows() {
            budget.work(1)?;
            let first = self.cell(Square::new(row, 0));
            for runs in self.board.runs(row).chunk_by(|left, right| right.start - left.end < 4 * CHUNK as u32) {
                budget.work(span(runs).len() as u64 / 4 + 1)?;
                visit(&mut self.cells, self.width, first, runs);
            }
        }
        Ok(())
    }
}

impl Visits for DegreeGrid<'_> {
    fn is_visited(&self, square: Square) -> bool {
        !self.is_free(self.cell(square))
    }

    fn pohl(&self, square: Square) -> u32 {
        self.pohl(self.cell(square))
    }
}

/// The cell that each lane's move leads to, where no edge is joined.
#[inline(always)]
pub(super) fn flat_around(cell: usize, width: usize) -> [usize; 8] {
    each_step(|down, right| cell.wrapping_add_signed(down * width as isize + right))
}

/// Where a step of up to two leads on a side whose ends are joined.
#[inline(always)]
fn wrapped(from: isize, step: isize, side: isize) -> isize {
    let to = from + step;
    // No division: one turn is enough on a side of two or more.
    if step < 0 {
        select_unpredictable(to < 0, to + side, to).max(0)
    } else {
        select_unpredictable(to < side, to, to - side).min(side - 1)
    }
}

fn span(runs: &[Range<u32>]) -> Range<usize> {
    runs[0].start as usize..runs[runs.len() - 1].end as usize
}
