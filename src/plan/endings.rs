//! How a visit's tours may end: closed, or open on each of the block's ends that the board has.

use std::collections::{HashMap, HashSet};

use super::boards::PlannedBoard;
use super::room::{Burden, Room};
use crate::board::End;
use crate::config::Block;

/// `closed` and `ends` as one axis, since a closed tour has no end of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ending {
    pub closed: bool,
    pub end: End,
}

/// Endings as listed. On a board, `all` is spread over its squares.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Endings {
    listed: Vec<Ending>,
    /// The index of `all`.
    all: Option<u32>,
}

impl Endings {
    pub fn of(block: &Block) -> Self {
        let ends = |closed| if closed { &[End::Any][..] } else { &block.ends };
        Self::new(block.closed.iter().flat_map(|&closed| ends(closed).iter().map(move |&end| Ending { closed, end })))
    }

    fn new(listed: impl Iterator<Item = Ending>) -> Self {
        let listed = Vec::from_iter(listed);
        let all = listed.iter().position(|ending| ending.end == End::All).map(|index| index as u32);
        Self { listed, all }
    }

    pub fn has_all(&self) -> bool {
        self.all.is_some()
    }

    /// The number of those that a board may lack.
    pub fn fixed_count(&self) -> u64 {
        self.listed.iter().filter(|ending| ending.end.is_fixed()).count() as u64
    }

    /// How many there are on a board of so many squares.
    pub fn count(&self, squares: impl FnOnce() -> u64) -> u64 {
        self.listed.len() as u64 + if self.has_all() { squares() - 1 } else { 0 }
    }

    /// Each as listed, with the number of its first.
    pub fn numbered(&self, board: PlannedBoard) -> impl Iterator<Item = (Ending, u32)> {
        let follows_all = |index| self.all.is_some_and(|all| all < index);
        let number = move |index| index + if follows_all(index) { board.squares() - 1 } else { 0 };
        self.listed.iter().copied().zip((0..).map(number))
    }

    /// The ending of this number, and for `all` the place of its square in reading order.
    pub fn get(&self, number: u32, board: PlannedBoard) -> (Ending, u32) {
        let (index, place) = match self.all.filter(|&all| all <= number) {
            Some(all) if number - all < board.squares() => (all, number - all),
            Some(_) => (number - (board.squares() - 1), 0),
            None => (number, 0),
        };
        (self.listed[index as usize], place)
    }
}

/// The distinct lists of endings that a sweep's boards are left with.
#[derive(Default)]
pub(super) struct EndingLists {
    all: Vec<Endings>,
    indices: HashMap<Endings, u32>,
}

impl EndingLists {
    pub fn get(&self, index: u32) -> &Endings {
        &self.all[index as usize]
    }

    pub fn index_of(&mut self, endings: &Endings, room: &mut Room) -> Result<u32, Burden> {
        if let Some(&index) = self.indices.get(endings) {
            return Ok(index);
        }
        // Each list is held twice, and both holders may be half empty.
        room.book(4 * (size_of::<Endings>() + size_of_val(&endings.listed[..])) as u64, Burden::Boards)?;
        self.indices.insert(endings.clone(), self.all.len() as u32);
        self.all.push(endings.clone());
        Ok(self.all.len() as u32 - 1)
    }

    /// The index of what a board leaves of the list at `index`. The ends that it lacks go, and `missing` is told of
    /// them. So does a second name for one square, since the CSVs know an end only by its square.
    pub fn on_board(
        &mut self,
        index: u32,
        board: PlannedBoard,
        room: &mut Room,
        mut missing: impl FnMut(End),
    ) -> Result<u32, Burden> {
        let endings = self.get(index);
        let has_several = endings.listed.iter().filter(|ending| ending.end != End::Any).count() > 1;
        if endings.fixed_count() == 0 && !has_several {
            return Ok(index);
        }
        let (mut has, mut seen) = (board.square_finder(), HashSet::new());
        let is_kept = |&Ending { end, .. }: &Ending| match end {
            End::At(square) if square.is_fixed() && !has(square) => {
                missing(end);
                false
            }
            End::Any | End::All => true,
            _ => !has_several || seen.insert(board.end(end, 0)),
        };
        let left = Endings::new(endings.listed.iter().copied().filter(is_kept));
        self.index_of(&left, room)
    }
}
