//! The knight's board as a byte for each square, which counts its unvisited neighbours.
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

use std::hint::select_unpredictable;

use super::candidate::Visits;
use super::cells::{CHUNK, Frame, Grid, NOWHERE, count_wrapped};
use super::lanes::{LANES, PackedDegrees, each_lane, each_step};
use crate::board::{Board, MoveOrder, Square, Wrap};
use crate::solver::{Budget, Stop};

/// What a visit takes from a square's own cell. Every cell fits in five bits.
pub(super) const VISIT: i8 = 10;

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
            let frame = Frame { origin: grid.cell(Square::new(0, 0)), width: grid.width };
            frame.fill(board, &mut grid.cells, |cell| flat_around(cell, frame.width), 2, budget)?;
        }
        if grid.moves_coincide() {
            count_wrapped(&mut grid, board, board.wrap() != Wrap::Mobius, budget)?;
        }
        Ok(grid)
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
}

impl Grid<8> for DegreeGrid<'_> {
    #[inline]
    fn cells(&self) -> &[i8] {
        &self.cells
    }

    #[inline]
    fn cells_mut(&mut self) -> &mut [i8] {
        &mut self.cells
    }

    #[inline]
    fn cell(&self, Square { row, col }: Square) -> usize {
        (row as usize + 2) * self.width + col as usize + 2
    }

    #[inline]
    fn square(&self, cell: usize) -> Square {
        let (cell, width) = (cell as u32, self.width as u32);
        Square::new(cell / width - 2, cell % width - 2)
    }

    #[inline(always)]
    fn around(&self, cell: usize) -> [usize; 8] {
        if self.board.wrap() == Wrap::Flat { flat_around(cell, self.width) } else { self.wrapped_around(cell) }
    }
}

impl Visits for DegreeGrid<'_> {
    fn is_visited(&self, square: Square) -> bool {
        !self.is_free(self.cell(square))
    }

    fn pohl(&self, square: Square) -> u32 {
        self.onward_degrees(self.cell(square))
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
