//! Giving each distinct board of a sweep its index, and choosing which stay in memory.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::boards::{BoardSeries, Boards, Landmark};
use super::room::{Burden, Room};
use super::stretch::Stretch;
use crate::board::{BoardSpec, NumberedBoard, Shape, Sides};

/// Past this many bytes of boards, the rest are made again whenever a case needs them.
const KEPT_BYTES: u64 = 64 << 20;
/// A kept board's slot, and what an allocator adds to its few allocations.
const KEPT_OVERHEAD: u64 = 144;

/// What a visit needs of its board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    OneCase,
    SeveralCases,
    /// Its squares by their places, for which it is always kept.
    Numbering,
}

pub(super) struct BoardRegister {
    pub boards: Boards,
    indices: HashTable<u32>,
    hasher: DefaultHashBuilder,
    names: HashSet<Arc<str>>,
    /// Boards come shape by shape, so a name is seldom spelt.
    latest_shape: Option<(Shape, Arc<str>)>,
    /// The bytes that are left for boards which are kept only to save time.
    spare_bytes: u64,
}

/// What tells boards apart: the address of the shape's name, the sides and the seed of the holes.
type Key = (*const str, Sides, u64);

fn key(shape_name: &Arc<str>, spec: &BoardSpec, seed: u64) -> Key {
    (Arc::as_ptr(shape_name), spec.sides(), seed)
}

fn key_at(boards: &Boards, index: u32) -> Key {
    let board = boards.get(index);
    key(&board.shape_name, &board.spec, board.holes_seed())
}

impl BoardRegister {
    pub fn new(room: &Room) -> Self {
        let (boards, indices, hasher, names) = Default::default();
        Self { boards, indices, hasher, names, latest_shape: None, spare_bytes: KEPT_BYTES.min(room.total / 8) }
    }

    /// The index of a board, which is added if it is new.
    pub fn index_of(&mut self, spec: &BoardSpec, seed: u64, demand: Demand, room: &mut Room) -> Result<u32, Burden> {
        if self.indices.len() == self.indices.capacity() {
            self.grow_indices(room)?;
        }
        let (shape_name, new_index) = (self.name_of(spec), self.boards.len());
        let Self { boards, indices, hasher, .. } = self;
        let wanted = key(&shape_name, spec, seed);
        let is_wanted = |index: &u32| key_at(boards, *index) == wanted;
        let hash = |index: &u32| hasher.hash_one(key_at(boards, *index));
        let index = *indices.entry(hasher.hash_one(wanted), is_wanted, hash).or_insert(new_index).get();
        if index == new_index {
            let is_kept = demand != Demand::OneCase && self.keeps(spec, 1, demand, room)?;
            self.add(BoardSeries::new(spec.clone(), shape_name, Stretch::single(seed, index), is_kept), room)?;
            return Ok(index);
        }
        let place = self.boards.series_with(index);
        let BoardSeries { is_kept, seeds, .. } = self.boards.series[place];
        self.boards.series[place].is_kept = is_kept || self.keeps(spec, seeds.len, demand, room)?;
        Ok(index)
    }

    pub fn finish(mut self, room: &mut Room) -> Boards {
        room.release(self.indices.allocation_size() as u64);
        self.boards.settle();
        self.boards
    }

    /// Fills a larger table in the boards' own order. To rehash the old one would take a search for each board.
    fn grow_indices(&mut self, room: &mut Room) -> Result<(), Burden> {
        let Self { boards, indices, hasher, .. } = self;
        room.release(indices.allocation_size() as u64);
        *indices = HashTable::with_capacity(indices.capacity() + 1);
        room.book(indices.allocation_size() as u64, Burden::Boards)?;
        for BoardSeries { shape_name, spec, seeds, .. } in &boards.series {
            for offset in 0..seeds.len {
                let hash = hasher.hash_one(key(shape_name, spec, seeds.value(offset)));
                indices.insert_unique(hash, seeds.place + offset, |index| hasher.hash_one(key_at(boards, *index)));
            }
        }
        Ok(())
    }

    /// Books the memory for so many boards, if they must be kept or there is memory to spare.
    fn keeps(&mut self, spec: &BoardSpec, count: u32, demand: Demand, room: &mut Room) -> Result<bool, Burden> {
        let bytes = (NumberedBoard::bytes(spec.bytes()) + KEPT_OVERHEAD).saturating_mul(count.into());
        if demand != Demand::Numbering && bytes > self.spare_bytes {
            return Ok(false);
        }
        room.book(bytes, Burden::Boards)?;
        self.spare_bytes = self.spare_bytes.saturating_sub(bytes);
        Ok(true)
    }

    /// Adds a series of one board, as a part of the last series if it can be.
    fn add(&mut self, single: BoardSeries, room: &mut Room) -> Result<(), Burden> {
        room.book((Landmark::COUNT * size_of::<u32>()) as u64, Burden::Boards)?;
        let is_alike = |last: &&mut BoardSeries| {
            single.spec.is_seeded() && last.spec == single.spec && last.is_kept == single.is_kept
        };
        if self.boards.series.last_mut().filter(is_alike).is_some_and(|last| last.seeds.extend(single.seeds.first)) {
            return Ok(());
        }
        room.push(&mut self.boards.series, single, Burden::Boards)
    }

    /// Boards of one shape share their name, so that its address stands for it.
    fn name_of(&mut self, spec: &BoardSpec) -> Arc<str> {
        if let (BoardSpec::Shaped(shape, _), Some((latest, name))) = (spec, &self.latest_shape)
            && shape == latest
        {
            return name.clone();
        }
        let spelt = spec.shape_name();
        let name = self.names.get(spelt.as_str()).cloned().unwrap_or_else(|| spelt.into());
        self.names.insert(name.clone());
        if let BoardSpec::Shaped(shape, _) = spec {
            self.latest_shape = Some((*shape, name.clone()));
        }
        name
    }
}
