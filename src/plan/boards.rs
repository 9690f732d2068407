//! The distinct boards of a sweep. None is made until a case needs it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use super::room::{Burden, Room};
use crate::board::{Board, BoardSpec, End, NumberedBoard, Shape, Sides, Square, Start};

/// Past this many bytes of boards, the rest are made again whenever a case needs them.
const KEPT_BYTES: u64 = 64 << 20;
/// What an allocator adds to the few allocations of a kept board.
const KEPT_OVERHEAD: u64 = 128;

pub(crate) struct PlannedBoard {
    pub spec: BoardSpec,
    pub(super) shape_name: Arc<str>,
    /// 0 for a board without holes.
    pub(super) holes_seed: u64,
    squares: OnceLock<u32>,
    is_kept: bool,
    kept: OnceLock<Box<NumberedBoard>>,
    landmarks: OnceLock<Box<Landmarks>>,
}

/// The starts and ends that take a look at the whole board to find.
struct Landmarks {
    corner: Square,
    center: Square,
    last: Square,
    /// For the seed of its holes.
    random: Square,
}

impl PlannedBoard {
    pub(super) fn squares(&self) -> u32 {
        *self.squares.get_or_init(|| self.spec.square_count() as u32)
    }

    pub(super) fn board(&self) -> Arc<Board> {
        let Ok(board) = self.try_board(&mut |_| Ok::<(), Infallible>(()));
        board
    }

    pub(super) fn try_board<E>(&self, work: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Arc<Board>, E> {
        if let Some(kept) = self.kept.get() {
            return Ok(kept.board.clone());
        }
        let board = self.spec.try_board(self.holes_seed, work)?;
        if !self.is_kept {
            return Ok(Arc::new(board));
        }
        Ok(self.kept.get_or_init(|| Box::new(NumberedBoard::new(board))).board.clone())
    }

    /// The square of a start that the board has. `place` tells apart the squares of `all`.
    pub(super) fn square(&self, start: Start, place: u32, board_seed: u64) -> Square {
        match start {
            Start::Corner | Start::Any => self.landmarks().corner,
            Start::Center => self.landmarks().center,
            Start::All => self.numbered().square(place),
            Start::Random if self.spec.is_seeded() => self.landmarks().random,
            Start::Random if self.is_kept => {
                let numbered = self.numbered();
                numbered.square(Start::random_place(&numbered.board, board_seed))
            }
            Start::Random => start.first_square(&self.board(), board_seed).expect("a board has a square"),
            _ => self.spec.fixed_square(start).expect("the board has this start"),
        }
    }

    /// The same for an end.
    pub(super) fn end(&self, end: End, place: u32) -> Option<Square> {
        match end {
            End::Any => None,
            End::Last => Some(self.landmarks().last),
            End::All => Some(self.numbered().square(place)),
            End::At(square) => Some(self.square(square, 0, 0)),
        }
    }

    /// A square's place in reading order.
    pub(super) fn place(&self, square: Square) -> u32 {
        if self.is_kept {
            self.numbered().place(square)
        } else {
            NumberedBoard::new(self.spec.board(self.holes_seed)).place(square)
        }
    }

    /// Tells whether the board has a fixed start. It draws the holes only if it must, and then once.
    pub(super) fn square_finder(&self) -> impl FnMut(Start) -> bool {
        let mut drawn = None;
        move |start| {
            self.spec.fixed_square(start).is_some_and(|square| {
                self.spec.contains(square).unwrap_or_else(|| drawn.get_or_insert_with(|| self.board()).contains(square))
            })
        }
    }

    fn numbered(&self) -> &NumberedBoard {
        self.kept.get_or_init(|| Box::new(NumberedBoard::new(self.spec.board(self.holes_seed))))
    }

    fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| {
            let board = self.board();
            let find = |start: Start| start.first_square(&board, self.holes_seed).expect("a board has a square");
            Box::new(Landmarks {
                corner: find(Start::Corner),
                center: find(Start::Center),
                last: board.last_square(),
                random: find(Start::Random),
            })
        })
    }
}

#[derive(PartialEq, Eq, Hash)]
struct BoardKey {
    /// Its index in [`Boards::names`].
    shape_name: u32,
    sides: Sides,
    holes_seed: u64,
}

pub(super) struct Boards {
    pub all: Vec<PlannedBoard>,
    indices: HashMap<BoardKey, u32>,
    names: Vec<Arc<str>>,
    name_indices: HashMap<Arc<str>, u32>,
    /// Boards come shape by shape, so a name is seldom spelt.
    latest_shape: Option<(Shape, u32)>,
    /// The bytes that are left for boards which are kept only to save time.
    spare_bytes: u64,
}

impl Boards {
    pub fn new(room: &Room) -> Self {
        Self {
            all: Vec::new(),
            indices: HashMap::new(),
            names: Vec::new(),
            name_indices: HashMap::new(),
            latest_shape: None,
            spare_bytes: KEPT_BYTES.min(room.total / 8),
        }
    }

    /// The index in `all` of a board, which is added if it is new. A board that is `numbered` is always kept.
    pub fn index_of(
        &mut self,
        spec: &BoardSpec,
        holes_seed: u64,
        numbered: bool,
        room: &mut Room,
    ) -> Result<u32, Burden> {
        let shape_name = self.name_index(spec);
        if self.indices.len() == self.indices.capacity() {
            let old_bytes = self.index_bytes();
            room.book(2 * old_bytes, Burden::Boards)?;
            self.indices.reserve(1);
            room.release(old_bytes);
        }
        let new_index = self.all.len() as u32;
        let index = *self.indices.entry(BoardKey { shape_name, sides: spec.sides(), holes_seed }).or_insert(new_index);
        if index == new_index {
            let board = PlannedBoard {
                spec: spec.clone(),
                shape_name: self.names[shape_name as usize].clone(),
                holes_seed,
                squares: OnceLock::new(),
                is_kept: false,
                kept: OnceLock::new(),
                landmarks: OnceLock::new(),
            };
            room.book(size_of::<Landmarks>().next_power_of_two() as u64, Burden::Boards)?;
            room.push(&mut self.all, board, Burden::Boards)?;
        }
        let board = &mut self.all[index as usize];
        let bytes = NumberedBoard::bytes(spec.bytes()) + KEPT_OVERHEAD;
        if !board.is_kept && (numbered || bytes <= self.spare_bytes) {
            room.book(bytes, Burden::Boards)?;
            self.spare_bytes = self.spare_bytes.saturating_sub(bytes);
            board.is_kept = true;
        }
        Ok(index)
    }

    pub fn finish(self, room: &mut Room) -> Vec<PlannedBoard> {
        room.release(self.index_bytes());
        self.all
    }

    /// A hash table has a byte beside each entry, and an eighth of its entries empty.
    fn index_bytes(&self) -> u64 {
        (self.indices.capacity() * (size_of::<(BoardKey, u32)>() + 1) * 8 / 7) as u64
    }

    fn name_index(&mut self, spec: &BoardSpec) -> u32 {
        if let (BoardSpec::Shaped(shape, _), Some((latest, index))) = (spec, self.latest_shape)
            && *shape == latest
        {
            return index;
        }
        let index = *self.name_indices.entry(spec.shape_name().into()).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        });
        if let BoardSpec::Shaped(shape, _) = spec {
            self.latest_shape = Some((*shape, index));
        }
        index
    }
}
