//! The geometry that lets the solvers skip work: how far a piece's moves go, the window that it can reach, and the
//! symmetries of a board.

use std::ops::Range;

use crate::board::{Board, Move, Piece, Square, Step, Wrap};
use crate::solver::{Budget, Stop};

/// A piece's steps, in the order in which sums are rounded and random moves are drawn. Their number is a multiple of 4.
#[inline]
pub(super) fn steps_of(piece: &Piece) -> &[Step] {
    if piece.is_knight() { &Move::STEPS } else { piece.steps() }
}

/// What a move on a flat board does to the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Colouring {
    /// Every move changes colour, as the knight's does.
    Alternates,
    /// No move changes colour, as with the camel.
    Stays,
    /// Only some moves change colour, as with the king. The board then counts as having one colour.
    Mixes,
}

impl Colouring {
    pub fn of(piece: &Piece) -> Self {
        match piece.leaps().iter().all(|(short, long)| (short + long) % 2 == 0) {
            true => Self::Stays,
            false if piece.changes_colour() => Self::Alternates,
            false => Self::Mixes,
        }
    }

    /// The number of colours that are distinguished, which is also the distance in a row between squares of one colour.
    #[inline]
    pub fn colours(self) -> usize {
        1 << self.bits()
    }

    /// The base 2 logarithm of [`Self::colours`].
    #[inline]
    pub fn bits(self) -> u32 {
        u32::from(self != Self::Mixes)
    }

    /// The colour that so many moves lead to from this one.
    #[inline]
    pub fn after(self, colour: usize, moves: u64) -> usize {
        if self == Self::Alternates { colour ^ (moves % 2) as usize } else { colour }
    }
}

/// Upper bounds on a single move of a piece.
#[derive(Clone, Copy, Debug)]
pub(super) struct StepBounds {
    /// The most rows, or columns, that a move crosses.
    pub lines_crossed: u32,
    /// The most diagonals that a move crosses.
    pub diagonals_crossed: u32,
    pub squared_length: u32,
    pub colouring: Colouring,
}

impl StepBounds {
    pub fn of(piece: &Piece) -> Self {
        let most = |measure: fn(u32, u32) -> u32| piece.leaps().iter().fold(0, |most, &(a, b)| most.max(measure(a, b)));
        Self {
            lines_crossed: piece.reach(),
            diagonals_crossed: most(|a, b| a + b),
            squared_length: most(|a, b| a * a + b * b),
            colouring: Colouring::of(piece),
        }
    }
}

/// A block of rows and columns.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub rows: Range<u32>,
    pub cols: Range<u32>,
}

impl Window {
    pub fn whole(board: &Board) -> Self {
        Self { rows: 0..board.rows(), cols: 0..board.cols() }
    }

    /// The part of the board at most `distance` rows and columns from `centre`, not counting any wrap.
    pub fn around(board: &Board, centre: Square, distance: u64) -> Self {
        let near = |at: u32, side: u32| {
            u64::from(at).saturating_sub(distance) as u32..(u64::from(at) + distance + 1).min(side.into()) as u32
        };
        Self { rows: near(centre.row, board.rows()), cols: near(centre.col, board.cols()) }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { rows: hull(self.rows, other.rows), cols: hull(self.cols, other.cols) }
    }

    pub fn overlap(self, other: Self) -> Self {
        Self { rows: overlap(self.rows, other.rows), cols: overlap(self.cols, other.cols) }
    }

    pub fn area(&self) -> u64 {
        self.rows.len() as u64 * self.cols.len() as u64
    }

    pub fn contains(&self, square: Square) -> bool {
        self.rows.contains(&square.row) && self.cols.contains(&square.col)
    }

    /// A square's row and column, counted from the window's corner.
    #[inline]
    pub fn within(&self, square: Square) -> (usize, usize) {
        ((square.row - self.rows.start) as usize, (square.col - self.cols.start) as usize)
    }
}

/// The least range that holds both.
pub(super) fn hull<T: Ord>(a: Range<T>, b: Range<T>) -> Range<T> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

#[inline]
pub(super) fn overlap<T: Ord>(a: Range<T>, b: Range<T>) -> Range<T> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Roughly the nanoseconds that a search for mirrors takes on each row.
const SEARCH_NS_PER_ROW: u64 = 256;

/// The symmetries that map every square into one part of the board, the *kept part*, which includes the top row.
///
/// A leap goes in every direction, so for any piece a square and its mirror image have the same number of walks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fold {
    last_row: u32,
    last_col: u32,
    /// The board wraps, so all the squares of a row are alike.
    wraps: bool,
    /// The board is a torus, so all its squares are alike.
    is_torus: bool,
    top_bottom: bool,
    left_right: bool,
    diagonal: bool,
    antidiagonal: bool,
    /// A rotation by 180°. It replaces `top_bottom` and `left_right` where each of those swaps the colours.
    half_turn: bool,
}

impl Fold {
    pub fn none(board: &Board) -> Self {
        Self { last_row: board.rows() - 1, last_col: board.cols() - 1, ..Self::default() }
    }

    /// The board's mirrors, unless finding them would take longer than the `work_ns` that they could shorten.
    pub fn of(board: &Board, work_ns: u64, budget: &mut Budget) -> Result<Self, Stop> {
        let (none, diagonal) = (Self::none(board), board.rows() == board.cols());
        if board.wrap() != Wrap::Flat {
            return Ok(Self { wraps: true, is_torus: board.wrap() == Wrap::Torus, top_bottom: true, ..none });
        }
        if board.is_full() {
            return Ok(Self { top_bottom: true, left_right: true, diagonal, ..none });
        }
        if work_ns < SEARCH_NS_PER_ROW * u64::from(board.rows()) {
            return Ok(none);
        }
        let side = board.cols();
        let top_bottom = every_row(board, budget, |row| board.runs(row) == board.runs(none.last_row - row))?;
        let left_right = every_row(board, budget, |row| {
            let mirrored = board.runs(row).iter().rev().map(|run| side - run.end..side - run.start);
            mirrored.eq(board.runs(row).iter().cloned())
        })?;
        let antidiagonal = diagonal && !top_bottom && keeps_corners(board, budget, |r, c| (side - c, side - r))?;
        let diagonal = diagonal && keeps_corners(board, budget, |r, c| (c, r))?;
        Ok(Self { top_bottom, left_right, diagonal, antidiagonal, ..none })
    }

    /// The largest part of this fold that preserves each square's colour and halves no side shorter than `min_side`.
    pub fn keeping_colours(self, colouring: Colouring, min_side: u32) -> Self {
        let (tall, wide) = (self.last_row + 1 >= min_side, self.last_col + 1 >= min_side);
        // A mirror across an even side swaps the colours.
        let keeps = |last: u32| colouring == Colouring::Mixes || last.is_multiple_of(2);
        let (rows_keep, cols_keep) = (keeps(self.last_row), keeps(self.last_col));
        let turns = tall && self.top_bottom && self.left_right && !rows_keep && !cols_keep;
        Self {
            top_bottom: self.top_bottom && rows_keep && tall,
            left_right: self.left_right && cols_keep && wide,
            diagonal: self.diagonal && tall,
            antidiagonal: (self.antidiagonal && tall) || (turns && self.diagonal),
            half_turn: turns && !self.diagonal,
            ..self
        }
    }

    /// The square of the kept part that stands for this one.
    #[inline]
    pub fn apply(&self, Square { mut row, mut col }: Square) -> Square {
        if self.half_turn && 2 * row > self.last_row {
            return self.turned(Square { row, col });
        }
        if self.top_bottom {
            row = if self.is_torus { 0 } else { row.min(self.last_row - row) };
        }
        if self.left_right {
            col = col.min(self.last_col - col);
        }
        if self.antidiagonal && row + col > self.last_col {
            (row, col) = (self.last_col - col, self.last_row - row);
        }
        if self.diagonal {
            (row, col) = (row.min(col), row.max(col));
        }
        Square { row, col: if self.wraps { 0 } else { col } }
    }

    fn turned(&self, square: Square) -> Square {
        Square::new(self.last_row - square.row, self.last_col - square.col)
    }

    /// Two squares such that each square near `start`, once folded, is at least as near to one of them.
    pub fn centres(&self, start: Square) -> [Square; 2] {
        let kept = self.apply(start);
        [kept, if self.half_turn { self.turned(kept) } else { kept }]
    }

    /// How many squares (on a wrapped board, rows) a kept square stands for.
    pub fn weight(&self, Square { row, col }: Square) -> u8 {
        let doublings = [
            self.half_turn || (self.top_bottom && 2 * row != self.last_row),
            self.left_right && 2 * col != self.last_col,
            self.diagonal && row != col,
            self.antidiagonal && row + col != self.last_col,
        ];
        1 << doublings.into_iter().filter(|&doubles| doubles).count()
    }

    /// The block that holds the kept part and all that is within a `margin` of rows and columns of it.
    pub fn window(&self, margin: u32) -> Window {
        let half = |folded: bool, last: u32| 0..1 + if folded { last.min(last / 2 + margin) } else { last };
        let halves_rows = self.top_bottom || self.half_turn || (self.diagonal && self.antidiagonal);
        let cols = if self.wraps { 0..1 } else { half(self.left_right, self.last_col) };
        Window { rows: half(halves_rows, self.last_row), cols }
    }

    /// How many rows of a column, from the top, are within so many moves of the kept part.
    pub fn depth(&self, col: u32, bounds: StepBounds, moves: u32) -> u32 {
        let window = self.window(bounds.lines_crossed * moves);
        let slope =
            |folded: bool, kept: u32| if folded { kept + 1 + bounds.diagonals_crossed * moves } else { u32::MAX };
        let depth = window.rows.end.min(slope(self.diagonal, col)).min(slope(self.antidiagonal, self.last_col - col));
        if window.cols.contains(&col) { depth } else { 0 }
    }
}

fn every_row(board: &Board, budget: &mut Budget, holds: impl Fn(u32) -> bool) -> Result<bool, Stop> {
    for row in 0..board.rows() {
        budget.work(board.runs(row).len() as u64 + 1)?;
        if !holds(row) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a mirror of the grid's points keeps the board. A board is fixed by its corners, the points where
/// an odd number of squares meet, and those lie at the ends of its runs.
fn keeps_corners(board: &Board, budget: &mut Budget, mirror: impl Fn(u32, u32) -> (u32, u32)) -> Result<bool, Stop> {
    let is_corner = |(row, col): (u32, u32)| {
        let has = |up, left| board.contains(Square::new(row.wrapping_sub(up), col.wrapping_sub(left)));
        has(0, 0) ^ has(0, 1) ^ has(1, 0) ^ has(1, 1)
    };
    every_row(board, budget, |row| {
        let ends = board.runs(row).iter().flat_map(|run| [run.start, run.end]);
        let mut points = ends.flat_map(|col| [(row, col), (row + 1, col)]);
        points.all(|(row, col)| !is_corner((row, col)) || is_corner(mirror(row, col)))
    })
}
