//! The board as a grid of bytes that count each square's unvisited neighbours, for any piece.
//!
//! A cell is one byte of the grid, which has the board's rows with a border round them. The cell of an unvisited square
//! holds its degree plus one, where the degree is the number of unvisited neighbours. Every other cell holds a value
//! from -64 to 0, and is negative while the piece stands a move away from it.
//!
//! Entering a square subtracts `VISIT` from its cell and 1 from each cell a move away, visited or not, and leaving it
//! adds them back. So one load tells both whether a square is free, which means unvisited, and what its degree is. The
//! border is as wide as the piece's leap, which makes every move on a flat board a fixed offset. Here is 3x4 for the
//! knight, before and after entering the top left corner:
//!
//! ```text
//! 3 4 4 3      -6 4 4 3
//! 3 3 3 3       3 3 2 3
//! 3 4 4 3       3 3 4 3
//! ```
//!
//! Lane `i` is the piece's `i`th step in reading order. The code is compiled twice: for pieces of up to 8 moves, with
//! the loops over the lanes unrolled, and for pieces with more.

use std::array;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::move_set::{LANES, MoveSet, each_lane};
use super::rules::VisitedSquares;
use crate::board::{Board, MoveOrder, Piece, Square, Step, Wrap};
use crate::solver::{Budget, Stop, Task};

/// A cell that is no square. It is the target of a move that duplicates an earlier one, and of a lane that has no move.
const DUMMY_CELL: usize = 0;
/// The number of cells whose degrees are counted at once, as a vector. A grid ends with this many cells of padding.
const CHUNK: usize = 16;

/// A grid for a piece of up to `MOVES` moves.
pub(super) struct Grid<'a, const MOVES: usize> {
    pub board: &'a Board,
    pub piece: &'a Piece,
    pub cells: Vec<i8>,
    /// The cell of the top left corner.
    origin: usize,
    /// The offset from a cell to the one below it. A row's right border is also the left border of the next row.
    width: usize,
    /// The most rows or columns that a move crosses.
    pub reach: u32,
    /// The offset from a cell to each lane's target, where no joined edge is crossed. It is 0 for a lane that has no
    /// step, or one too long for the board.
    pub offsets: [isize; MOVES],
    /// All ones in the lanes whose step can land, so that the others lead to [`DUMMY_CELL`] without a branch.
    masks: [usize; MOVES],
    /// Each lane's step on a wrapped board.
    wrapped_steps: [WrappedStep; MOVES],
    /// Whether the board is so small that two moves can go round it to the same square.
    moves_coincide: bool,
    /// Of several moves to the same square, only the first in this order counts.
    order: MoveOrder,
}

/// A step without its whole turns round the board. Along a joined side, it goes forwards by less than one turn.
#[derive(Clone, Copy, Default)]
struct WrappedStep {
    /// The rows that the step goes down, times the grid's width.
    down: isize,
    right: isize,
    /// Whether the turns that were taken out are odd in number, which flips a Möbius board.
    has_odd_turns: bool,
}

/// The border's thickness in rows and in columns. A longer step could never land on a flat board.
fn border(&Task { board, piece, .. }: &Task) -> [usize; 2] {
    [board.rows(), board.cols()].map(|side| piece.reach().min(side - 1) as usize)
}

/// The cells of a task's grid, each of which takes one byte.
pub(super) fn cell_count(task: &Task) -> usize {
    let [rows, cols] = border(task);
    1 + (task.board.rows() as usize + 2 * rows) * (task.board.cols() as usize + cols) + cols + CHUNK
}

impl<'a, const MOVES: usize> Grid<'a, MOVES> {
    /// The amount that a visit subtracts from the square's own cell. It makes the cell at most 0 whatever its degree.
    const VISIT: i8 = MOVES as i8 + 1;

    #[inline]
    pub fn new(task: &Task<'a>, order: MoveOrder, budget: &mut Budget) -> Result<Self, Stop> {
        let Task { board, piece, .. } = *task;
        let [border_rows, border_cols] = border(task);
        let width = board.cols() as usize + border_cols;
        let reach = piece.reach();
        let [joins_rows, joins_cols] = [board.wrap() == Wrap::Torus, board.wrap() != Wrap::Flat];
        let mut grid = Self {
            board,
            piece,
            cells: vec![0; cell_count(task)],
            origin: 1 + border_rows * width + border_cols,
            width,
            reach,
            offsets: [0; MOVES],
            masks: [0; MOVES],
            wrapped_steps: [WrappedStep::default(); MOVES],
            moves_coincide: joins_cols && board.cols() <= 2 * reach || joins_rows && board.rows() <= 2 * reach,
            order,
        };
        for (lane, &(down, right)) in piece.steps().iter().enumerate() {
            let fits_rows = down.unsigned_abs() < board.rows();
            let fits_cols = right.unsigned_abs() < board.cols();
            if fits_rows && fits_cols {
                grid.offsets[lane] = down as isize * width as isize + right as isize;
            }
            if (fits_rows || joins_rows) && (fits_cols || joins_cols) {
                grid.masks[lane] = usize::MAX;
            }
            if joins_cols {
                grid.wrapped_steps[lane] = WrappedStep::new((down, right), board, width);
            }
        }
        if board.is_full() {
            grid.fill_full(budget)?
        } else {
            grid.fill_with_holes(budget)?
        }
        if grid.moves_coincide {
            grid.count_distinct_neighbours(budget)?;
        }
        Ok(grid)
    }

    #[inline]
    pub fn cell(&self, Square { row, col }: Square) -> usize {
        self.origin + row as usize * self.width + col as usize
    }

    #[inline]
    pub fn square(&self, cell: usize) -> Square {
        let (cell, width) = ((cell - self.origin) as u32, self.width as u32);
        Square::new(cell / width, cell % width)
    }

    /// The number of lanes to loop over. It is a compile-time constant for pieces of up to 8 moves.
    #[inline(always)]
    pub fn lane_count(&self) -> usize {
        if MOVES == 8 { MOVES } else { self.piece.steps().len().min(MOVES) }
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
    pub fn onward_degrees(&self, cell: usize) -> u32 {
        self.targets(cell)[..self.lane_count()].iter().map(|&to| self.degree(to)).sum()
    }

    /// Whether a path through every square is a tour, if it stops on this cell.
    #[inline]
    pub fn may_end(&self, task: &Task, cell: usize) -> bool {
        match task.end {
            Some(end) => cell == self.cell(end),
            None => {
                !task.closed || task.board.square_count() > 2 && self.targets(cell).contains(&self.cell(task.start))
            }
        }
    }

    /// How many moves the piece may make from this cell before one can cross a joined edge.
    #[inline]
    pub fn flat_moves(&self, cell: usize) -> u64 {
        if self.board.wrap() == Wrap::Flat {
            return u64::MAX;
        }
        let Square { row, col } = self.square(cell);
        let down = if self.board.wrap() == Wrap::Torus { row.min(self.board.rows() - 1 - row) } else { u32::MAX };
        u64::from(down.min(col).min(self.board.cols() - 1 - col) / self.reach)
    }

    /// Marks a cell as visited, given its targets, and returns the moves to free squares.
    #[inline(always)]
    pub fn enter(&mut self, cell: usize, targets: &[usize; MOVES]) -> MoveSet {
        let (lanes, cells) = (self.lane_count(), &mut self.cells[..]);
        cells[cell] -= Self::VISIT;
        let free = MoveSet::among(lanes, |lane| {
            cells[targets[lane]] -= 1;
            cells[targets[lane]] > 0
        });
        cells[DUMMY_CELL] = 0;
        free
    }

    /// Undoes `enter` for the most recently entered cell.
    #[inline(always)]
    pub fn leave(&mut self, cell: usize) {
        let targets = self.targets(cell);
        let (lanes, cells) = (self.lane_count(), &mut self.cells[..]);
        cells[cell] += Self::VISIT;
        for &to in &targets[..lanes] {
            cells[to] += 1;
        }
        cells[DUMMY_CELL] = 0;
    }

    /// Those of some moves to free squares whose targets have the least degree.
    #[inline(always)]
    pub fn least_degree(&self, targets: &[usize; MOVES], moves: MoveSet) -> MoveSet {
        if MOVES == 8 {
            moves.with_least_degree(each_lane(|lane| self.cells[targets[lane]]))
        } else {
            moves.least(|lane| self.cells[targets[lane]].into())
        }
    }

    /// The cell that each lane's move leads to.
    #[inline(always)]
    pub fn targets(&self, cell: usize) -> [usize; MOVES] {
        if self.board.wrap() == Wrap::Flat { self.flat_targets(cell) } else { self.wrapped_targets(cell) }
    }

    /// The cell that each lane's move leads to, where no joined edge is crossed.
    #[inline(always)]
    pub fn flat_targets(&self, cell: usize) -> [usize; MOVES] {
        self.each_target(|lane| cell.wrapping_add_signed(self.offsets[lane]))
    }

    #[inline(always)]
    fn each_target(&self, target: impl Fn(usize) -> usize) -> [usize; MOVES] {
        let mut targets = [DUMMY_CELL; MOVES];
        for (lane, to) in targets[..self.lane_count()].iter_mut().enumerate() {
            *to = target(lane) & self.masks[lane];
        }
        targets
    }

    fn wrapped_targets(&self, cell: usize) -> [usize; MOVES] {
        let from = self.square(cell);
        let (width, cols) = (self.width as isize, self.board.cols() as isize);
        // Rows are counted in cells, which spares a multiplication for each lane.
        let (from_row, height) = (from.row as isize * width, self.board.rows() as isize * width);
        let target = |lane: usize, wrap: Wrap| {
            let WrappedStep { down, right, has_odd_turns } = self.wrapped_steps[lane];
            let (row, col) = (from_row + down, from.col as isize + right);
            let is_crossing = col >= cols;
            let row = match wrap {
                Wrap::Torus => select_unpredictable(row >= height, row - height, row),
                Wrap::Mobius => select_unpredictable(is_crossing != has_odd_turns, height - width - row, row),
                _ => row,
            };
            self.origin.wrapping_add_signed(row + select_unpredictable(is_crossing, col - cols, col))
        };
        // Each arm passes a constant, which takes the test of the wrap out of the loop over the lanes.
        let mut targets = match self.board.wrap() {
            Wrap::Torus => self.each_target(|lane| target(lane, Wrap::Torus)),
            Wrap::Mobius => self.each_target(|lane| target(lane, Wrap::Mobius)),
            _ => self.each_target(|lane| target(lane, Wrap::Cylinder)),
        };
        if self.moves_coincide {
            self.drop_repeats(cell, &mut targets);
        }
        targets
    }

    /// Redirects to `DUMMY_CELL` each move that returns to `cell` or has the same target as an earlier move.
    fn drop_repeats(&self, cell: usize, targets: &mut [usize; MOVES]) {
        let lane = |turn: usize| if MOVES == 8 { usize::from(LANES[self.order.0[turn].index()]) % 8 } else { turn };
        let ordered: [usize; MOVES] = array::from_fn(|turn| targets[lane(turn)]);
        for (turn, &to) in ordered[..self.lane_count()].iter().enumerate() {
            // This avoids `any`, whose early exit would be an unpredictable branch.
            let is_repeat = ordered[..turn].iter().fold(to == cell, |seen, &earlier| seen | (earlier == to));
            targets[lane(turn)] = select_unpredictable(is_repeat, DUMMY_CELL, to);
        }
    }

    /// Fills in the cells of a board without holes. The steps that differ only in their signs land in as many ways as
    /// they have directions that fit down the board, times directions that fit across it.
    #[inline]
    fn fill_full(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let (rows, cols, reach, wrap) = (self.board.rows(), self.board.cols(), self.reach, self.board.wrap());
        let directions = |step: u32, at: u32, side: u32, is_joined: bool| match step {
            0 => 1,
            _ if is_joined => 2,
            _ => i8::from(at >= step) + i8::from(at + step < side),
        };
        let leaps = self.piece.leaps();
        // Without a column, this is the cell of a square that is far from the left and right edges.
        let value = |row: u32, col: Option<u32>| {
            let ways = |down: u32, right: u32| {
                directions(down, row, rows, wrap == Wrap::Torus)
                    * directions(right, col.unwrap_or(0), cols, col.is_none())
            };
            let of_leap = |&(short, long): &(u32, u32)| ways(short, long) + i8::from(short != long) * ways(long, short);
            1 + leaps.iter().map(of_leap).sum::<i8>()
        };
        let edge_cols = if wrap == Wrap::Flat { reach.min(cols) } else { 0 };
        for row in 0..rows {
            budget.work(1 + u64::from(cols) / 8)?;
            let first = self.cell(Square::new(row, 0));
            // A row equals its mirror image in the top half, and the rows far from the top and bottom are all equal.
            let model = row.min(rows - 1 - row).min(reach);
            if model < row {
                let model = self.cell(Square::new(model, 0));
                self.cells.copy_within(model..model + cols as usize, first);
                continue;
            }
            let line = &mut self.cells[first..first + cols as usize];
            line.fill(value(row, None));
            for col in 0..edge_cols {
                line[col as usize] = value(row, Some(col));
                line[(cols - 1 - col) as usize] = line[col as usize];
            }
        }
        Ok(())
    }

    /// Fills in the cells of a board with holes: it marks the squares, and then counts each one's marked targets. Wide
    /// gaps are never written, so the system allocates no memory for them.
    fn fill_with_holes(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.for_each_run_group(budget, |cells, first, runs| {
            let line = &mut cells[first..];
            line[span(runs)].fill(1);
            for pair in runs.windows(2) {
                line[pair[0].end as usize..pair[1].start as usize].fill(0);
            }
        })?;
        let (offsets, lanes) = (self.offsets, self.lane_count());
        self.for_each_run_group(budget, |cells, first, runs| {
            for cell in span(runs).step_by(CHUNK).map(|col| first + col) {
                let marks = |cell: usize| cells[cell..].first_chunk::<CHUNK>().expect("the border holds a chunk");
                let mut counts = [1; CHUNK];
                for &offset in offsets[..lanes].iter().filter(|&&offset| offset != 0) {
                    let marks = marks(cell.wrapping_add_signed(offset));
                    counts = array::from_fn(|index| counts[index] + i8::from(marks[index] > 0));
                }
                let own = marks(cell);
                counts = array::from_fn(|index| if own[index] > 0 { counts[index] } else { 0 });
                cells[cell..][..CHUNK].copy_from_slice(&counts);
            }
        })
    }

    /// Calls `visit` for each group of runs of squares that lie close together in a row, with the cells and the index
    /// of the row's first cell.
    #[inline(always)]
    fn for_each_run_group(
        &mut self,
        budget: &mut Budget,
        mut visit: impl FnMut(&mut [i8], usize, &[Range<u32>]),
    ) -> Result<(), Stop> {
        for row in 0..self.board.rows() {
            budget.work(1)?;
            let first = self.cell(Square::new(row, 0));
            for runs in self.board.runs(row).chunk_by(|left, right| right.start - left.end < 4 * CHUNK as u32) {
                budget.work(span(runs).len() as u64 / 4 + 1)?;
                visit(&mut self.cells, first, runs);
            }
        }
        Ok(())
    }

    /// Counts the degrees again on a board where moves coincide. Only on a Möbius board do they differ along a row.
    fn count_distinct_neighbours(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let cols = self.board.cols() as usize;
        let alike = if self.board.wrap() == Wrap::Mobius { 1 } else { cols };
        for row in 0..self.board.rows() {
            let first = self.cell(Square::new(row, 0));
            for cell in (first..first + cols).step_by(alike) {
                budget.work((2 * MOVES + alike / 8) as u64)?;
                let degree = self.targets(cell).into_iter().filter(|&to| self.is_free(to)).count();
                self.cells[cell..cell + alike].fill(1 + degree as i8);
            }
        }
        Ok(())
    }
}

impl WrappedStep {
    fn new((down, right): Step, board: &Board, width: usize) -> Self {
        let (rows, cols) = (board.rows() as i32, board.cols() as i32);
        let down = if board.wrap() == Wrap::Torus { down.rem_euclid(rows) } else { down };
        Self {
            down: down as isize * width as isize,
            right: right.rem_euclid(cols) as isize,
            has_odd_turns: right.div_euclid(cols) % 2 != 0,
        }
    }
}

impl<const MOVES: usize> VisitedSquares for Grid<'_, MOVES> {
    fn is_visited(&self, square: Square) -> bool {
        !self.is_free(self.cell(square))
    }

    fn pohl(&self, square: Square) -> u32 {
        self.onward_degrees(self.cell(square))
    }
}

fn span(runs: &[Range<u32>]) -> Range<usize> {
    runs[0].start as usize..runs[runs.len() - 1].end as usize
}
