//! Boards and their squares, with the shapes, masks, pieces and starts that users name.

mod holes;
#[cfg(feature = "harness")]
mod mask;
mod piece;
mod rng;
mod shape;
#[cfg(feature = "harness")]
mod spec;
mod start;
#[cfg(test)]
pub(crate) mod strategies;

use std::iter::{Chain, Take};
use std::ops::Range;
use std::sync::Arc;
use std::{array, fmt, vec};

#[cfg(feature = "harness")]
pub(crate) use mask::{Legend, Mask, SquareMarks};
pub use piece::Piece;
pub(crate) use piece::{Move, MoveOrder, Step};
pub(crate) use rng::SeededRng;
pub(crate) use shape::{Shape, ShapeName};
#[cfg(feature = "harness")]
pub(crate) use spec::{BoardName, BoardSpec};
pub(crate) use start::{End, Start};

use crate::text::{InputError, bail, grouped, input_error};

/// A square of a board, counted from 0 at the top left. Squares sort in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square {
    /// The row, from the top.
    pub row: u32,
    /// The column, from the left.
    pub col: u32,
}

impl Square {
    /// The square at this row and column.
    pub const fn new(row: u32, col: u32) -> Self {
        Self { row, col }
    }
}

impl fmt::Display for Square {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "({}, {})", self.row, self.col)
    }
}

impl From<(u32, u32)> for Square {
    fn from((row, col): (u32, u32)) -> Self {
        Self { row, col }
    }
}

impl From<&Square> for Square {
    fn from(square: &Square) -> Self {
        *square
    }
}

impl From<&(u32, u32)> for Square {
    fn from(&(row, col): &(u32, u32)) -> Self {
        Self { row, col }
    }
}

const MAX_SIDE: u64 = 10_000_000;
/// With its border, a board of this many squares still has indices below 2^31.
const MAX_AREA: u64 = 1_000_000_000;

/// The rows and columns of a board, within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sides {
    pub rows: u32,
    pub cols: u32,
}

impl Sides {
    pub fn new(rows: u64, cols: u64) -> Result<Self, InputError> {
        if rows == 0 || cols == 0 {
            Err(input_error!("a board of {rows}x{cols} has no square; give sides from 1 up"))
        } else if rows.saturating_mul(cols) > MAX_AREA {
            Err(input_error!("{rows}x{cols} is past the limit of {} squares on a board", grouped(MAX_AREA)))
        } else if rows.max(cols) > MAX_SIDE {
            Err(input_error!("{rows}x{cols} is past the limit of {} squares along a side", grouped(MAX_SIDE)))
        } else {
            Ok(Self { rows: rows as u32, cols: cols as u32 })
        }
    }

    pub fn area(self) -> u64 {
        u64::from(self.rows) * u64::from(self.cols)
    }
}

/// An iterator over a square's neighbours that does not borrow the board.
type Neighbours = Chain<Take<array::IntoIter<Square, 8>>, vec::IntoIter<Square>>;

/// Which edges of a board are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Wrap {
    Flat,
    Cylinder,
    Torus,
    Mobius,
}

/// The squares that a piece may stand on. There is at least one.
///
/// The squares are stored as runs of columns in each row, so a huge board of a simple shape takes little memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Board {
    rows: u32,
    cols: u32,
    wrap: Wrap,
    square_count: u64,
    runs: Vec<Range<u32>>,
    /// The index in `runs` of each row's first run, followed by the number of runs. Empty on a full board, whose rows
    /// all share one run.
    row_bounds: Vec<u32>,
}

impl Board {
    /// The bytes that a full board holds.
    const FULL_BYTES: u64 = (size_of::<Self>() + size_of::<Range<u32>>()) as u64;

    /// A board of a named shape, such as `rect`, `torus` or `holes:0.05`. Holes are drawn from `board_seed`.
    pub fn new(shape: &str, rows: u32, cols: u32, board_seed: u64) -> Result<Self, InputError> {
        Ok(shape.parse::<Shape>()?.board(Sides::new(rows.into(), cols.into())?, board_seed))
    }

    /// A rectangle with every square. Fails if a side is 0 or above 10^7, or the area is above 10^9.
    pub fn rectangle(rows: u32, cols: u32) -> Result<Self, InputError> {
        Self::new("rect", rows, cols, 0)
    }

    /// The squares of a rectangle for which `has_square(row, col)` is true.
    ///
    /// Fails if there is no such square, or if [`Board::rectangle`] refuses the size.
    pub fn from_fn(rows: u32, cols: u32, mut has_square: impl FnMut(u32, u32) -> bool) -> Result<Self, InputError> {
        Sides::new(rows.into(), cols.into())?;
        let board = Self::from_square_fn(rows, cols, |square| has_square(square.row, square.col));
        if board.square_count == 0 {
            bail!("the board has no square, since the function is false on all of {rows}x{cols}");
        }
        Ok(board)
    }

    /// A board with every square. Wrapped boards are always full.
    pub(crate) fn full(rows: u32, cols: u32, wrap: Wrap) -> Self {
        let square_count = u64::from(rows) * u64::from(cols);
        Self { rows, cols, wrap, square_count, runs: vec![Range { start: 0, end: cols }], row_bounds: Vec::new() }
    }

    /// A flat board of the squares that pass a test. Neither its size nor that it has a square is checked.
    pub(crate) fn from_square_fn(rows: u32, cols: u32, mut has: impl FnMut(Square) -> bool) -> Self {
        let mut builder = Builder::new(Sides { rows, cols }, 0);
        for row in 0..rows {
            for col in (0..cols).filter(|&col| has(Square { row, col })) {
                builder.add(col..col + 1);
            }
            builder.end_row();
        }
        builder.finish()
    }

    /// The number of rows.
    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> u32 {
        self.cols
    }

    /// The number of squares, which is less than rows × columns where some are missing.
    pub fn square_count(&self) -> u64 {
        self.square_count
    }

    pub(crate) fn wrap(&self) -> Wrap {
        self.wrap
    }

    /// Whether no square is missing.
    pub(crate) fn is_full(&self) -> bool {
        self.row_bounds.is_empty()
    }

    /// Whether the board is full and flat.
    pub(crate) fn is_rectangle(&self) -> bool {
        self.is_full() && self.wrap == Wrap::Flat
    }

    /// The bytes that the board holds.
    pub(crate) fn bytes(&self) -> u64 {
        (size_of::<Self>() + size_of_val(&self.runs[..]) + size_of_val(&self.row_bounds[..])) as u64
    }

    /// A row's squares as ranges of columns, from left to right, with a gap between any two.
    #[inline]
    pub(crate) fn runs(&self, row: u32) -> &[Range<u32>] {
        if self.is_full() {
            return &self.runs;
        }
        &self.runs[self.row_bounds[row as usize] as usize..self.row_bounds[row as usize + 1] as usize]
    }

    /// Whether the board has this square.
    #[inline]
    pub fn contains(&self, Square { row, col }: Square) -> bool {
        row < self.rows && {
            let runs = self.runs(row);
            runs.get(runs.partition_point(|run| run.end <= col)).is_some_and(|run| run.start <= col)
        }
    }

    /// Every square, in reading order.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        (0..self.rows).flat_map(|row| self.runs(row).iter().cloned().flatten().map(move |col| Square { row, col }))
    }

    /// The first square in reading order.
    pub(crate) fn first_square(&self) -> Square {
        self.squares().next().expect("a board has a square")
    }

    /// The last square in reading order.
    pub(crate) fn last_square(&self) -> Square {
        let last_of = |row| self.runs(row).last().map(|run| Square::new(row, run.end - 1));
        (0..self.rows).rev().find_map(last_of).expect("a board has a square")
    }

    /// The square that a knight's move lands on, or `None` if it leaves the board.
    #[inline]
    pub(crate) fn step(&self, from: Square, step: Move) -> Option<Square> {
        self.landing(from, step.delta())
    }

    /// The square that a step lands on, or `None` if it leaves the board. A long step may go round a joined edge
    /// several times.
    #[inline]
    pub(crate) fn landing(&self, from: Square, (down, right): Step) -> Option<Square> {
        let (rows, cols) = (self.rows as i32, self.cols as i32);
        let (mut row, mut col) = (from.row as i32 + down, from.col as i32 + right);
        if self.wrap == Wrap::Torus && !(0..rows).contains(&row) {
            row = row.rem_euclid(rows);
        }
        if self.wrap != Wrap::Flat && !(0..cols).contains(&col) {
            if self.wrap == Wrap::Mobius && col.div_euclid(cols) % 2 != 0 {
                row = rows - 1 - row;
            }
            col = col.rem_euclid(cols);
        }
        // A negative coordinate becomes one far past the edge.
        Some(Square::new(row as u32, col as u32)).filter(|&to| self.contains(to))
    }

    /// The distinct other squares a move away, each with the first move of `order` that reaches it.
    pub(crate) fn neighbours_in(&self, from: Square, order: MoveOrder) -> impl Iterator<Item = (Move, Square)> + use<> {
        let targets = order.0.map(|step| self.step(from, step));
        (0..8).filter_map(move |index| {
            let to = targets[index].filter(|&to| to != from && !targets[..index].contains(&Some(to)))?;
            Some((order.0[index], to))
        })
    }

    /// The distinct squares other than `from` that these steps reach, in the order in which they are first reached.
    pub(crate) fn neighbours_by(&self, from: Square, steps: impl Iterator<Item = Step>) -> Neighbours {
        // Only a piece of more than eight moves allocates.
        let (mut inline, mut count, mut overflow) = ([from; 8], 0, Vec::new());
        for to in steps.filter_map(|step| self.landing(from, step)) {
            if self.wrap != Wrap::Flat && (to == from || inline.contains(&to) || overflow.contains(&to)) {
                continue;
            }
            match inline.get_mut(count) {
                Some(slot) => *slot = to,
                None => overflow.push(to),
            }
            count += 1;
        }
        inline.into_iter().take(count).chain(overflow)
    }

    /// The distinct other squares a knight's move away.
    pub fn neighbours(&self, from: Square) -> impl Iterator<Item = Square> + use<> {
        self.neighbours_in(from, MoveOrder::READING).map(|(_, to)| to)
    }

    /// The rows of the board's mask: `.` for a square and `#` for none.
    pub(crate) fn mask_rows(&self) -> impl Iterator<Item = String> {
        (0..self.rows).map(|row| {
            let mut line = String::with_capacity(self.cols as usize);
            for run in self.runs(row).iter().chain([&(self.cols..self.cols)]) {
                line.extend(std::iter::repeat_n('#', run.start as usize - line.len()));
                line.extend(std::iter::repeat_n('.', run.len()));
            }
            line
        })
    }
}
/// Hints to the CPU that a value will soon be read. It does nothing on CPUs other than x86-64.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Assembles a flat board from its runs of squares, row by row.
struct Builder {
    sides: Sides,
    runs: Vec<Range<u32>>,
    row_bounds: Vec<u32>,
    /// Where the runs of the unfinished row begin.
    row_start: usize,
    square_count: u64,
}

impl Builder {
    /// Reserves space for `runs` runs, so that a huge board is never copied as it grows.
    pub fn new(sides: Sides, runs: u64) -> Self {
        let mut row_bounds = Vec::with_capacity(sides.rows as usize + 1);
        row_bounds.push(0);
        Self { sides, runs: Vec::with_capacity(runs as usize), row_bounds, row_start: 0, square_count: 0 }
    }

    /// The bytes that a builder with space for `runs` runs holds, which also bounds the finished board.
    pub fn bytes(sides: Sides, runs: u64) -> u64 {
        let row_bounds = (u64::from(sides.rows) + 1) * size_of::<u32>() as u64;
        Board::FULL_BYTES + runs * size_of::<Range<u32>>() as u64 + row_bounds
    }

    /// Appends a run of columns to the current row. The run may be empty, or adjacent to the previous one.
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

/// A board whose squares are numbered in reading order, with fast lookup in both directions.
pub(crate) struct NumberedBoard {
    pub board: Arc<Board>,
    /// The number of each run's first square. Empty on a full board.
    first_indices: Vec<u32>,
}

impl NumberedBoard {
    pub fn new(board: Board) -> Self {
        let runs = if board.is_full() { &[][..] } else { &board.runs };
        let mut first_indices = Vec::with_capacity(runs.len());
        let mut index = 0;
        for run in runs {
            first_indices.push(index);
            index += run.end - run.start;
        }
        Self { board: Arc::new(board), first_indices }
    }

    /// An upper bound on the bytes held, for a board of `board_bytes`.
    pub fn bytes(board_bytes: u64) -> u64 {
        // A run takes two `u32`s, and its entry in `first_indices` takes one.
        size_of::<Self>() as u64 + board_bytes + board_bytes / 2
    }

    /// The index in reading order of one of the board's squares.
    pub fn index_of(&self, Square { row, col }: Square) -> u32 {
        let board = &*self.board;
        if board.is_full() {
            return row * board.cols + col;
        }
        let run = board.row_bounds[row as usize] as usize + board.runs(row).partition_point(|run| run.end <= col);
        self.first_indices[run] + (col - board.runs[run].start)
    }

    /// The square with this index in reading order, which must be below the number of squares.
    pub fn square(&self, index: u32) -> Square {
        let board = &*self.board;
        if board.is_full() {
            return Square::new(index / board.cols, index % board.cols);
        }
        let run = self.first_indices.partition_point(|&first| first <= index) - 1;
        let row = board.row_bounds.partition_point(|&first_run| first_run as usize <= run) - 1;
        Square::new(row as u32, board.runs[run].start + (index - self.first_indices[run]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::{board_and_start, seeded};

    #[test]
    fn a_board_from_a_predicate_has_its_squares_or_is_refused() {
        let diagonal = Board::from_fn(2, 3, |row, col| row + 1 == col).unwrap();
        assert!(diagonal.squares().eq([Square::new(0, 1), Square::new(1, 2)]));
        assert_eq!(Board::from_fn(2, 3, |_, _| true), Board::rectangle(2, 3));
        for (rows, cols, cause) in [(2, 3, "false on all"), (0, 3, "no square"), (u32::MAX, u32::MAX, "past the limit")]
        {
            assert!(Board::from_fn(rows, cols, |_, _| false).unwrap_err().0.contains(cause), "{cause}");
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn indices_follow_reading_order((board, _) in board_and_start(1..=12, 1..=5)) {
            let numbered = NumberedBoard::new(board.clone());
            prop_assert!((0..board.square_count() as u32).map(|index| numbered.square(index)).eq(board.squares()));
            prop_assert!(board.squares().map(|square| numbered.index_of(square)).eq(0..board.square_count() as u32));
        }
    }
}
