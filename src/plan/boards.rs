//! The distinct boards of a sweep. A board is not made, and its holes are not drawn, until its squares are needed.

use std::convert::Infallible;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use hashbrown::{DefaultHashBuilder, HashSet, HashTable};

use crate::board::{Board, BoardSpec, Sides, Square, Start};

/// What a cached board takes beside its squares: its own fields, and what an allocator adds to its allocations.
const CACHE_OVERHEAD_BYTES: u64 = 144;

/// A start or an end. All but `At` take the whole board to find, so they are found only when a case is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PlannedSquare {
    At(Square),
    Corner,
    Center,
    Last,
    /// The random start that the seed of the board's holes gives.
    Random,
}

pub(super) struct PlannedBoard {
    pub spec: BoardSpec,
    pub shape_name: Arc<str>,
    /// The seed of the holes, or 0 for a board without drawn holes.
    pub seed: u64,
    square_count: OnceLock<u32>,
    /// The corner, the centre, the random start and the last square. They are found together, so that holes are drawn once.
    named_squares: OnceLock<[Square; 4]>,
    /// Whether the board stays in `cache` once it is made.
    is_cached: bool,
    cache: OnceLock<Arc<Board>>,
}

impl PlannedBoard {
    pub fn square_count(&self) -> u64 {
        u64::from(*self.square_count.get_or_init(|| self.spec.square_count() as u32))
    }

    pub fn board(&self) -> Arc<Board> {
        let Ok(board) = self.try_board(&mut |_| Ok::<(), Infallible>(()));
        board
    }

    /// Makes the board, calling `work` often with the steps taken and stopping at its first error.
    pub fn try_board<E>(&self, work: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Arc<Board>, E> {
        if let Some(board) = self.cache.get() {
            return Ok(board.clone());
        }
        let board = Arc::new(self.spec.try_board(self.seed, work)?);
        Ok(if self.is_cached { self.cache.get_or_init(|| board).clone() } else { board })
    }

    pub fn square(&self, square: PlannedSquare) -> Square {
        self.square_on(square, || self.board())
    }

    /// Like [`PlannedBoard::square`], for a caller that may already hold the board.
    pub fn square_on(&self, square: PlannedSquare, board: impl FnOnce() -> Arc<Board>) -> Square {
        let index = match square {
            PlannedSquare::At(square) => return square,
            PlannedSquare::Corner => 0,
            PlannedSquare::Center => 1,
            PlannedSquare::Random => 2,
            PlannedSquare::Last => 3,
        };
        self.named_squares.get_or_init(|| {
            let board = board();
            let find = |start: Start| start.first_square(&board, self.seed).expect("a board has a square");
            [find(Start::Corner), find(Start::Center), find(Start::Random), board.last_square()]
        })[index]
    }

    fn key(&self) -> (&str, Sides, u64) {
        (&self.shape_name, self.spec.sides(), self.seed)
    }
}

/// Gives each distinct board its index while a sweep is planned.
#[derive(Default)]
pub(super) struct BoardSet {
    pub boards: Vec<PlannedBoard>,
    /// Whether some board was asked for twice.
    pub has_repeats: bool,
    indices: HashTable<u32>,
    hasher: DefaultHashBuilder,
    shape_names: HashSet<Arc<str>>,
    /// The bytes that are left for cached boards.
    cache_bytes: u64,
}

impl BoardSet {
    pub fn new(capacity: usize, cache_bytes: u64) -> Self {
        let (boards, indices) = (Vec::with_capacity(capacity), HashTable::with_capacity(capacity));
        Self { boards, indices, cache_bytes, ..Self::default() }
    }

    /// The name of a board's shape, in one allocation that all boards of the shape share.
    pub fn shape_name(&mut self, spec: &BoardSpec) -> Arc<str> {
        self.shape_names.get_or_insert_with(spec.shape_name().as_str(), |name| name.into()).clone()
    }

    /// The index of a board, which is added if it is new.
    pub fn index_of(&mut self, spec: &BoardSpec, shape_name: &Arc<str>, seed: u64) -> u32 {
        let key = (&**shape_name, spec.sides(), seed);
        let hash = self.hasher.hash_one(key);
        if let Some(&index) = self.indices.find(hash, |&index| self.boards[index as usize].key() == key) {
            self.has_repeats = true;
            self.cache_if_room(index);
            return index;
        }
        let index = self.boards.len() as u32;
        self.boards.push(PlannedBoard {
            spec: spec.clone(),
            shape_name: shape_name.clone(),
            seed,
            square_count: OnceLock::new(),
            named_squares: OnceLock::new(),
            is_cached: false,
            cache: Default::default(),
        });
        self.indices.insert_unique(hash, index, |&index| self.hasher.hash_one(self.boards[index as usize].key()));
        index
    }

    /// Has a board stay in memory once it is made. Other boards are made again whenever a worker comes back to them.
    pub fn cache_if_room(&mut self, index: u32) {
        let board = &mut self.boards[index as usize];
        let bytes = board.spec.bytes() + CACHE_OVERHEAD_BYTES;
        if !board.is_cached && bytes <= self.cache_bytes {
            board.is_cached = true;
            self.cache_bytes -= bytes;
        }
    }
}
