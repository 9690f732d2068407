//! Which squares the table of `dp` holds, and where each lies in memory.
//!
//! A knight's move changes colour, so each colour has a plane of its own, which holds every second square of each row.
//! A step reads one plane and overwrites the other. Column `c` of the window goes to lane `c / 2` of its row:
//!
//! ```text
//! window           one plane    the other
//! A a B b C c      A B C 0      a b c 0
//! d D e E f F      D E F 0      d e f 0
//! ```
//!
//! If no move changes colour, both planes hold the same one. If only some do, both hold every square.
//!
//! A plane is cut into upright strips, a cache line wide, which is 8 doubles. Every cell that is not a square is
//! 0 and stays so, as the kernel masks what it writes. That goes for holes, for some rows above and below, and for
//! the end of each row, which is also the left border of the next. So no move needs a test of the edges.
//!
//! A folded board keeps one of each set of mirror images, by mirrors that keep the colours. Moves still cross the fold,
//! so a margin of *ghost* cells lies beyond it, copied from their images before each sweep. Each step spoils one move's
//! depth of that margin, which is therefore `sweep` moves deep.

use std::ops::Range;

use crate::board::{Board, Square};
use crate::solver::probability::geometry::{Colouring, Fold, StepBounds, Window, hull, overlap};
use crate::solver::probability::pass::Queries;
use crate::solver::{Budget, Stop};

/// The doubles across a strip.
pub(super) const LANES: usize = 8;
/// The most doubles in a plane for which two planes surely fit in a second-level cache.
const CACHED_CELLS: u64 = 50_000;
/// Up to this many rows, a deep sweep fits in one band, and spreads its setup cost over its steps.
const FEW_ROWS: u32 = 16;
/// With fewer moves, a fold does not repay its list of copies.
const MIN_FOLDED_MOVES: u64 = 16;

/// The steps that a table too large for the cache takes on each trip through it. Long moves would need wide margins.
pub(super) fn deep_sweep(bounds: StepBounds) -> u32 {
    (16 / bounds.lines_crossed).clamp(2, 8)
}

/// A fold across a shorter side than this, for each step of a sweep, costs more in copies than it saves.
fn min_folded_side(bounds: StepBounds) -> u32 {
    (16 * bounds.lines_crossed).max(32 * bounds.diagonals_crossed / 3)
}

/// A cell beyond the fold, and the kept cell of the same plane that it is copied from.
#[derive(Clone, Copy)]
pub(super) struct Ghost {
    pub index: u32,
    pub source: u32,
}

/// The part of a board that a table holds.
#[derive(Clone, Debug)]
pub(super) struct PlaneLayout {
    pub reach: Reach,
    pub fold: Fold,
    /// The most steps between two refreshes of the squares beyond the fold.
    pub sweep: u32,
    window: Window,
    /// The doubles from a row to the next. The last few are 0, and serve as the border on both sides.
    pub stride: usize,
}

impl PlaneLayout {
    pub fn new(board: &Board, reach: Reach, fold: Fold, sweep: u32) -> Self {
        let window = reach.window(board, &fold).overlap(fold.window(reach.bounds.lines_crossed * sweep));
        let colours = reach.bounds.colouring.colours();
        let lanes = window.cols.len().div_ceil(colours) + (reach.bounds.lines_crossed as usize).div_ceil(colours);
        // An odd number of cache lines spreads a strip over all the cache's sets.
        let lines = lanes.div_ceil(LANES);
        let lines = if lines < 8 { lines } else { lines | 1 };
        Self { reach, fold, sweep, window, stride: LANES * lines }
    }

    /// The layout that promises the least work.
    pub fn plan(queries: Queries, reach: Reach, budget: &mut Budget) -> Result<Self, Stop> {
        let (board, bounds) = (queries.board, reach.bounds);
        let (deep, min_side) = (deep_sweep(bounds), min_folded_side(bounds));
        let fitting = |fold: &dyn Fn(u32) -> Fold| {
            let shallow = Self::new(board, reach, fold(1), 1);
            let cached = shallow.window.area() <= CACHED_CELLS << bounds.colouring.bits();
            if cached { shallow } else { Self::new(board, reach, fold(deep), deep) }
        };
        let flat = match board.rows() {
            ..=FEW_ROWS => Self::new(board, reach, Fold::none(board), deep),
            _ => fitting(&|_| Fold::none(board)),
        };
        if queries.last_k() < MIN_FOLDED_MOVES || board.rows().max(board.cols()) < min_side {
            return Ok(flat);
        }
        let mirrors = Fold::of(board, (flat.window.area() / 16).saturating_mul(queries.last_k()), budget)?;
        let folded = fitting(&|sweep| mirrors.keeping_colours(bounds.colouring, min_side * sweep));
        Ok(if folded.plane_len() <= flat.plane_len() { folded } else { flat })
    }

    pub fn colouring(&self) -> Colouring {
        self.reach.bounds.colouring
    }

    /// The rows of zeros above and below the board: as many as a move crosses, plus one since a leap's kernel takes
    /// rows in pairs.
    pub fn border(&self) -> usize {
        self.reach.bounds.lines_crossed as usize + 1
    }

    /// The board's columns across a strip.
    fn strip_width(&self) -> usize {
        LANES << self.colouring().bits()
    }

    /// The lanes that so many columns take, the first of which has a square of the plane.
    fn lanes_across(&self, cols: usize) -> usize {
        (cols + self.colouring().colours() - 1) >> self.colouring().bits()
    }

    /// The rows of a plane, borders included.
    pub fn height(&self) -> usize {
        self.window.rows.len() + 2 * self.border()
    }

    /// The doubles of a row that may hold a square.
    pub fn lanes(&self) -> usize {
        self.lanes_across(self.window.cols.len())
    }

    pub fn strips(&self) -> usize {
        self.lanes().div_ceil(LANES)
    }

    /// With a spare cache line at each end, as the kernel reads the vectors on both sides of its own.
    pub fn plane_len(&self) -> usize {
        self.height() * self.stride + 2 * LANES
    }

    /// A square's colour, and its index in that colour's plane.
    pub fn index(&self, square: Square) -> (usize, usize) {
        let (row, col) = self.window.within(square);
        let (row, colouring) = (row + self.border(), self.colouring());
        ((row + col) % colouring.colours(), LANES + row * self.stride + (col >> colouring.bits()))
    }

    /// A byte for each colour, strip and row in turn, with a bit for each lane that holds a square.
    pub fn masks(&self, board: &Board, budget: &mut Budget) -> Result<Vec<u8>, Stop> {
        let (height, strips, cols) = (self.height(), self.strips(), &self.window.cols);
        let (colours, width) = (self.colouring().colours(), self.strip_width());
        let mut masks = vec![0; colours * strips * height];
        for (row, board_row) in (self.border()..).zip(self.window.rows.clone()) {
            let runs = board.runs(board_row);
            let runs = &runs[runs.partition_point(|run| run.end <= cols.start)..];
            budget.work(1)?;
            for run in runs.iter().take_while(|run| run.start < cols.end) {
                let Range { start, end } = overlap(run.clone(), cols.clone());
                let (start, end) = ((start - cols.start) as usize, (end - cols.start) as usize);
                for strip in start / width..end.div_ceil(width) {
                    budget.work(2)?;
                    for colour in 0..colours {
                        let first = strip * width + (row + colour) % colours;
                        let lanes_before =
                            |col: usize| (1u32 << self.lanes_across(col.saturating_sub(first)).min(LANES)) - 1;
                        masks[(colour * strips + strip) * height + row] |=
                            (lanes_before(end) - lanes_before(start)) as u8;
                    }
                }
            }
        }
        Ok(masks)
    }

    /// For each colour, the cells just beyond the fold that a sweep reads, each with the cell that it mirrors.
    pub fn ghosts(&self, board: &Board, budget: &mut Budget) -> Result<[Vec<Ghost>; 2], Stop> {
        let mut ghosts = [Vec::new(), Vec::new()];
        if self.fold == Fold::none(board) {
            return Ok(ghosts);
        }
        for col in self.window.cols.clone() {
            budget.work(1)?;
            for row in overlap(self.depth(col, 0)..self.depth(col, self.sweep), self.window.rows.clone()) {
                budget.work(2)?;
                let (ghost, kept) = (Square::new(row, col), self.fold.apply(Square::new(row, col)));
                if self.window.contains(kept) && board.contains(kept) {
                    let (colour, index) = self.index(ghost);
                    ghosts[colour].push(Ghost { index: index as u32, source: self.index(kept).1 as u32 });
                }
            }
        }
        Ok(ghosts)
    }

    fn depth(&self, col: u32, moves: u32) -> u32 {
        self.fold.depth(col, self.reach.bounds, moves)
    }

    fn strip_cols(&self, strip: usize) -> Range<u32> {
        let first = self.window.cols.start + (strip * self.strip_width()) as u32;
        first..self.window.cols.end.min(first + self.strip_width() as u32)
    }

    /// A plane's row for a row of the board, or the nearest to it.
    fn row(&self, board_row: u64) -> usize {
        let Range { start, end } = self.window.rows;
        (board_row.clamp(start.into(), end.into()) - u64::from(start)) as usize + self.border()
    }

    /// The rows of a strip that a sweep must work out, as far as the fold goes.
    pub fn rows_kept(&self, strip: usize) -> Range<usize> {
        let depth = self.strip_cols(strip).map(|col| self.depth(col, self.sweep - 1)).max();
        self.border()..self.row(depth.unwrap_or(0).into())
    }

    /// Whether so many moves from the start leave a part of the window out of reach.
    pub fn exceeds_reach(&self, moves: u64) -> bool {
        let centres = self.reach.centres(&self.fold);
        centres.is_some_and(|[centre, _]| self.reach.radius(moves) < farthest(&self.window, centre))
    }

    /// The rows of a strip that are within so many moves of the start.
    pub fn rows_in_reach(&self, strip: usize, moves: u64) -> Range<usize> {
        let (cols, distance) = (self.strip_cols(strip), self.reach.distance(moves));
        let chord = |centre: Square| {
            let across = centre.col.abs_diff(centre.col.clamp(cols.start, cols.end - 1));
            if u64::from(across) > distance {
                return 0..0;
            }
            let half_chord = (self.reach.radius(moves).powi(2) - f64::from(across).powi(2) + 0.5).sqrt();
            let half = distance.min(half_chord as u64);
            self.row(u64::from(centre.row).saturating_sub(half))..self.row(u64::from(centre.row) + half + 1)
        };
        self.reach.centres(&self.fold).map_or(0..self.height(), |[first, second]| hull(chord(first), chord(second)))
    }
}

/// The relative error that leaving out unlikely walks may add: less than a hundred moves' rounding.
const TRUNCATION_ERROR: f64 = 2e-14;
/// With fewer moves, nearly all that is in reach is also likely.
const MIN_MOVES_TO_TRUNCATE: u64 = 128;

/// A disc round the start, which grows with the moves.
///
/// With L the longest leap's length squared (5 for the knight), a move is sub-Gaussian with variance L/2 in every
/// direction. That holds for the four turns of any step, which are the sum of two fair coins at right angles, and so
/// for any mix of them. So t moves end beyond √(L t x) with a chance below x e^(1-x).
///
/// Leaving such walks out makes the disc grow with √t in place of t. That is sound only while
/// the answer stays above a floor, which the table checks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// The start, or `None` if there are several, in which case every square matters.
    start: Option<Square>,
    pub bounds: StepBounds,
    k: u64,
    /// The x of the bound above.
    tail_exponent: f64,
    floor: f64,
}

impl Reach {
    /// Every square that the piece can get to.
    pub fn full(queries: Queries) -> Self {
        let start = (queries.starts.len() == 1).then(|| queries.starts[0]);
        Self {
            start,
            bounds: StepBounds::of(queries.piece),
            k: queries.last_k(),
            tail_exponent: f64::INFINITY,
            floor: 0.0,
        }
    }

    /// The whole board, at every step.
    pub fn everywhere(queries: Queries) -> Self {
        Self { start: None, ..Self::full(queries) }
    }

    /// The squares that the piece is at all likely to reach, if that saves enough to risk a second attempt.
    pub fn likely(queries: Queries) -> Self {
        let full = Self::full(queries);
        let Some(start) = full.start.filter(|_| full.k >= MIN_MOVES_TO_TRUNCATE) else { return full };
        // From the corner of a vast board the chance falls as 1/k.
        let floor = 1e-3 / full.k as f64;
        // The chance of straying, summed over k moves, is below NEGLECTED × floor for any x up to 200.
        let likely = Self {
            tail_exponent: (200.0 * full.k as f64 / (TRUNCATION_ERROR * floor)).ln().ceil() + 1.0,
            floor,
            ..full
        };
        if likely.radius(full.k / 4) < farthest(&Window::whole(queries.board), start) { likely } else { full }
    }

    /// The least answer for which leaving out the unlikely walks is within [`TRUNCATION_ERROR`].
    pub fn floor(&self) -> f64 {
        self.floor
    }

    pub fn radius(&self, moves: u64) -> f64 {
        (f64::from(self.bounds.squared_length) * moves as f64 * self.tail_exponent.min(moves as f64)).sqrt()
    }

    /// The most rows or columns that so many moves cross.
    pub fn distance(&self, moves: u64) -> u64 {
        (u64::from(self.bounds.lines_crossed) * moves).min(self.radius(moves) as u64)
    }

    /// The middles of the discs on a folded board.
    pub fn centres(&self, fold: &Fold) -> Option<[Square; 2]> {
        self.start.map(|start| fold.centres(start))
    }

    /// The block that holds the discs of a folded board at their largest.
    pub fn window(&self, board: &Board, fold: &Fold) -> Window {
        let Some(centres) = self.centres(fold) else { return Window::whole(board) };
        let [first, second] = centres.map(|centre| Window::around(board, centre, self.distance(self.k)));
        first.hull(second)
    }

    /// Whether all that is in reach is on the board, so that the piece stays on it.
    pub fn meets_no_edge(&self, queries: Queries, budget: &mut Budget) -> Result<bool, Stop> {
        let Window { rows, cols } = self.window(queries.board, &Fold::none(queries.board));
        let side = 2 * self.distance(self.k) as usize + 1;
        if self.start.is_none() || rows.len() < side || cols.len() < side {
            return Ok(false);
        }
        budget.work(side as u64)?;
        Ok(rows.into_iter().all(|row| {
            let runs = queries.board.runs(row);
            runs.get(runs.partition_point(|run| run.end < cols.end)).is_some_and(|run| run.start <= cols.start)
        }))
    }
}

/// The distance to the window's farthest corner.
fn farthest(window: &Window, from: Square) -> f64 {
    let far = |at: u32, first: u32, end: u32| f64::from(at.abs_diff(first).max(at.abs_diff(end - 1))).powi(2);
    (far(from.row, window.rows.start, window.rows.end) + far(from.col, window.cols.start, window.cols.end)).sqrt()
}
