//! The distinct boards of a sweep. None is made until a case needs it.
//!
//! Boards that differ only in evenly spaced seeds are held as one series, so millions of them take 4 bytes each.

use std::convert::Infallible;
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::stretch::Stretch;
use crate::board::{Board, BoardSpec, End, NumberedBoard, Square, Start};

/// Boards of one shape and size.
pub(crate) struct BoardSeries {
    pub spec: BoardSpec,
    pub(super) shape_name: Arc<str>,
    /// The seeds of their holes, or 0, at the boards' indices.
    pub(super) seeds: Stretch,
    /// Whether a board stays in memory once it is made.
    pub(super) is_kept: bool,
    /// The place of its first board among the kept ones.
    first_kept: u32,
    squares: OnceLock<u32>,
}

/// The starts and ends that take a look at the whole board to find.
#[derive(Clone, Copy)]
pub(super) enum Landmark {
    Corner,
    Center,
    /// For the seed of its holes.
    Random,
    Last,
}

#[derive(Default)]
pub(crate) struct Boards {
    pub(super) series: Vec<BoardSeries>,
    /// Empty until [`Boards::settle`].
    kept: Vec<OnceLock<Box<NumberedBoard>>>,
    /// For each landmark that is asked for and each board, 1 more than its place in the rows and columns, or 0.
    landmarks: [OnceLock<Vec<AtomicU32>>; Landmark::COUNT],
}

/// A view of one board of a plan.
#[derive(Clone, Copy)]
pub(crate) struct PlannedBoard<'a> {
    boards: &'a Boards,
    pub series: &'a BoardSeries,
    index: u32,
}

impl Landmark {
    pub const COUNT: usize = 4;
}

impl BoardSeries {
    pub(super) fn new(spec: BoardSpec, shape_name: Arc<str>, seeds: Stretch, is_kept: bool) -> Self {
        Self { spec, shape_name, seeds, is_kept, first_kept: 0, squares: OnceLock::new() }
    }

    pub(super) fn squares(&self) -> u32 {
        *self.squares.get_or_init(|| self.spec.square_count() as u32)
    }
}

impl Boards {
    pub fn len(&self) -> u32 {
        self.series.last().map_or(0, |last| last.seeds.place + last.seeds.len)
    }

    #[inline]
    pub fn get(&self, index: u32) -> PlannedBoard<'_> {
        PlannedBoard { boards: self, series: &self.series[self.series_with(index)], index }
    }

    #[inline]
    pub(super) fn series_with(&self, index: u32) -> usize {
        self.series.partition_point(|series| series.seeds.place <= index) - 1
    }

    /// Makes room to remember boards and landmarks, once all the boards are known.
    pub(super) fn settle(&mut self) {
        let mut kept = 0;
        for series in self.series.iter_mut().filter(|series| series.is_kept) {
            series.first_kept = kept;
            kept += series.seeds.len;
        }
        self.kept.resize_with(kept as usize, OnceLock::new);
        self.landmarks = Default::default();
    }
}

impl Deref for PlannedBoard<'_> {
    type Target = BoardSeries;

    fn deref(&self) -> &BoardSeries {
        self.series
    }
}

impl<'a> PlannedBoard<'a> {
    /// 0 for a board without holes.
    pub(super) fn holes_seed(self) -> u64 {
        self.seeds.value(self.index - self.seeds.place)
    }

    pub(super) fn board(self) -> Arc<Board> {
        let Ok(board) = self.try_board(&mut |_| Ok::<(), Infallible>(()));
        board
    }

    pub(super) fn try_board<E>(self, work: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Arc<Board>, E> {
        if let Some(kept) = self.slot().and_then(OnceLock::get) {
            return Ok(kept.board.clone());
        }
        let board = self.spec.try_board(self.holes_seed(), work)?;
        Ok(match self.slot() {
            Some(slot) => slot.get_or_init(|| Box::new(NumberedBoard::new(board))).board.clone(),
            None => Arc::new(board),
        })
    }

    /// The square of a start that the board has. `place` tells apart the squares of `all`.
    pub(super) fn square(self, start: Start, place: u32, board_seed: u64) -> Square {
        match start {
            Start::Corner | Start::Any => self.landmark(Landmark::Corner),
            Start::Center => self.landmark(Landmark::Center),
            Start::All => self.with_numbers(|numbered| numbered.square(place)),
            Start::Random if self.spec.is_seeded() => self.landmark(Landmark::Random),
            Start::Random => self.with_numbers(|it| it.square(Start::random_place(&it.board, board_seed))),
            _ => self.spec.fixed_square(start).expect("the board has this start"),
        }
    }

    /// The same for an end.
    pub(super) fn end(self, end: End, place: u32) -> Option<Square> {
        match end {
            End::Any => None,
            End::Last => Some(self.landmark(Landmark::Last)),
            End::All => Some(self.square(Start::All, place, 0)),
            End::At(square) => Some(self.square(square, 0, 0)),
        }
    }

    /// A square's place in reading order.
    pub(super) fn place(self, square: Square) -> u32 {
        self.with_numbers(|numbered| numbered.place(square))
    }

    /// Tells whether the board has a fixed start. It draws the holes only if it must, and then once.
    pub(super) fn square_finder(self) -> impl FnMut(Start) -> bool {
        let mut drawn = None;
        move |start| {
            self.spec.fixed_square(start).is_some_and(|square| {
                self.spec.contains(square).unwrap_or_else(|| drawn.get_or_insert_with(|| self.board()).contains(square))
            })
        }
    }

    fn slot(self) -> Option<&'a OnceLock<Box<NumberedBoard>>> {
        let place = self.is_kept.then(|| self.first_kept + (self.index - self.seeds.place))?;
        self.boards.kept.get(place as usize)
    }

    fn with_numbers<T>(self, look: impl FnOnce(&NumberedBoard) -> T) -> T {
        let make = || Box::new(NumberedBoard::new(self.spec.board(self.holes_seed())));
        match self.slot() {
            Some(slot) => look(slot.get_or_init(make)),
            None => look(&make()),
        }
    }

    fn landmark(self, landmark: Landmark) -> Square {
        let unknown = || (0..self.boards.len()).map(|_| AtomicU32::new(0)).collect();
        let known = self.boards.landmarks[landmark as usize].get_or_init(unknown).get(self.index as usize);
        let cols = self.spec.sides().cols;
        if let Some(place) = known.and_then(|known| known.load(Relaxed).checked_sub(1)) {
            return Square::new(place / cols, place % cols);
        }
        let square = self.find(landmark);
        known.inspect(|known| known.store(square.row * cols + square.col + 1, Relaxed));
        square
    }

    fn find(self, landmark: Landmark) -> Square {
        let start = match landmark {
            Landmark::Corner => Start::Corner,
            Landmark::Center => Start::Center,
            Landmark::Random => Start::Random,
            Landmark::Last => return self.board().last_square(),
        };
        start.first_square(&self.board(), self.holes_seed()).expect("a board has a square")
    }
}
