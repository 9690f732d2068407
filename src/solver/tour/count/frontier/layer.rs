//! The states that some steps can leave, sorted by pattern.

use super::{Limbs, Merger, Meter, Pattern, Relink, matchings};
use crate::solver::Stop;

/// States lie in chunks, so that a layer can be freed while it is read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layer {
    pub(super) chunks: Vec<Chunk>,
    /// The 32-bit limbs in each state's number of ways, the lowest first. 0 where ways are not counted.
    pub limbs: usize,
    /// No top limb has a bit that this lacks.
    pub(super) top_bits: u32,
    pub states: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Chunk {
    pub patterns: Vec<Pattern>,
    /// Where each pattern's words end.
    pub bounds: Vec<u32>,
    pub words: Vec<u32>,
}

/// The states of one pattern, in rising order. Each is its matching's rank, in one word or two, and then its limbs.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    pub ends: usize,
    pub words: &'a [u32],
}

/// The words in the rank of a matching.
#[inline]
pub(super) fn rank_words(ends: usize) -> usize {
    const MOST_IN_A_WORD: usize = 20;
    const _: () = assert!(matchings(MOST_IN_A_WORD) <= u32::MAX as u64);
    if ends <= MOST_IN_A_WORD { 1 } else { 2 }
}

impl<'a> Group<'a> {
    /// Each state's rank and limbs.
    #[inline(always)]
    pub fn states(self, limbs: usize) -> impl ExactSizeIterator<Item = (u64, &'a [u32])> {
        let rank_words = rank_words(self.ends);
        self.words.chunks_exact(rank_words + limbs).map(move |state| read_state(state, rank_words))
    }

    /// Adds the states to a merger, with `taken` of their `limbs`, from the one at `place`.
    #[inline(always)]
    pub fn add_to(
        self,
        merger: &mut Merger,
        relink: Relink,
        (place, taken, limbs): (usize, impl Limbs, impl Limbs),
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        // Two calls, so that the length of a rank is a constant in each.
        if rank_words(self.ends) == 1 {
            let states = (self.words, 1 + limbs.count());
            merger.add(relink, states, |state| (state[0].into(), &state[1 + place..]), taken, meter)
        } else {
            let states = (self.words, 2 + limbs.count());
            merger.add(relink, states, |state| (read_state(state, 2).0, &state[2 + place..]), taken, meter)
        }
    }
}

#[inline(always)]
fn read_state(state: &[u32], rank_words: usize) -> (u64, &[u32]) {
    let high = if rank_words == 2 { state[1] } else { 0 };
    (u64::from(high) << 32 | u64::from(state[0]), &state[rank_words..])
}

impl Chunk {
    #[inline]
    pub fn words_of(&self, place: usize) -> &[u32] {
        let begin = place.checked_sub(1).map_or(0, |before| self.bounds[before]);
        &self.words[begin as usize..self.bounds[place] as usize]
    }

    fn group(&self, place: usize) -> Group<'_> {
        Group { ends: self.patterns[place].end_count(), words: self.words_of(place) }
    }

    /// The bytes that a copy holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.patterns[..]) + size_of_val(&self.bounds[..]) + size_of_val(&self.words[..])
    }
}

impl Layer {
    /// The one state before any step, reached in one way unless ways are not counted.
    pub fn first(counts_ways: bool, meter: &mut Meter) -> Result<Self, Stop> {
        let words = if counts_ways { vec![0, 1] } else { vec![0] };
        let mut layer = Self::empty(counts_ways.into());
        layer.push(&Chunk { patterns: vec![Pattern(0)], bounds: vec![words.len() as u32], words }, meter)?;
        Ok(Self { top_bits: counts_ways.into(), states: 1, ..layer })
    }

    pub(super) fn empty(limbs: usize) -> Self {
        Self { chunks: Vec::new(), limbs, top_bits: 0, states: 0 }
    }

    /// Appends a copy of a chunk, which has no spare room.
    pub(super) fn push(&mut self, chunk: &Chunk, meter: &mut Meter) -> Result<(), Stop> {
        meter.budget.work(chunk.words.len() as u64 / 4)?;
        meter.take(chunk.bytes())?;
        meter.reserve(&mut self.chunks, 1)?;
        self.chunks.push(chunk.clone());
        Ok(())
    }

    pub fn copy(&self, meter: &mut Meter) -> Result<Self, Stop> {
        let mut copy = Self { chunks: Vec::new(), ..*self };
        self.chunks.iter().try_for_each(|chunk| copy.push(chunk, meter))?;
        Ok(copy)
    }

    pub fn release(self, meter: &mut Meter) {
        self.chunks.iter().for_each(|chunk| meter.give_back(chunk.bytes()));
        meter.release(self.chunks);
    }

    /// Puts empty slots into every pattern, for vertices that become open.
    pub fn widen(&mut self, slots: u64, meter: &mut Meter) -> Result<(), Stop> {
        if slots != 0 {
            for chunk in &mut self.chunks {
                meter.budget.work(chunk.patterns.len() as u64)?;
                chunk.patterns.iter_mut().for_each(|pattern| *pattern = pattern.widened(slots));
            }
        }
        Ok(())
    }

    pub fn groups(&self) -> impl Iterator<Item = (Pattern, Group<'_>)> {
        let chunks = self.chunks.iter();
        chunks.flat_map(|chunk| (0..chunk.patterns.len()).map(|place| (chunk.patterns[place], chunk.group(place))))
    }

    pub fn find(&self, pattern: Pattern) -> Option<Group<'_>> {
        let chunk = self.chunks[..self.chunks.partition_point(|chunk| chunk.patterns[0] <= pattern)].last()?;
        Some(chunk.group(chunk.patterns.binary_search(&pattern).ok()?))
    }
}
