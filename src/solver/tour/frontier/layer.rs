//! Layers of states, and computing each layer from the one before.
//!
//! Each way to choose a step's edges has a `Cursor`, which runs through the patterns to which that choice applies. The
//! `Sweeper` repeatedly takes the least pattern that any cursor leads to, and merges the states that lead there. Counts
//! are integers of any size, stored as 32-bit digits, which are called limbs as in the GMP library.

use super::step::Choice;
use super::{DegreePattern, Limbs, MAX_WIDTH, MatchingUpdate, MemoryTracker, Merger, Step, matchings};
use crate::solver::Stop;

/// The states that are possible after some steps, sorted by pattern. They are stored in chunks, so that a layer can be
/// freed while it is read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layer {
    chunks: Vec<Chunk>,
    /// The number of limbs in each state's count, which is stored with its lowest limb first. It is 0 if counts are not
    /// kept.
    pub limbs: usize,
    /// An upper bound on the highest limb of every count, as the OR of those limbs.
    top_bits: u32,
    pub states: u64,
}

/// The states of some consecutive patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Chunk {
    pub patterns: Vec<DegreePattern>,
    /// The index in `words` at which each pattern's states end.
    pub word_ends: Vec<u32>,
    pub words: Vec<u32>,
}

/// The states of one pattern, in increasing order of rank. Each is its matching's rank, in one or two words, followed
/// by its count's limbs.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    pub ends: usize,
    pub words: &'a [u32],
}

/// The number of 32-bit words in the rank of a matching with this many ends.
#[inline]
fn rank_words(ends: usize) -> usize {
    const MAX_ENDS_IN_A_WORD: usize = 20;
    const _: () = assert!(matchings(MAX_ENDS_IN_A_WORD) <= u32::MAX as u64);
    if ends <= MAX_ENDS_IN_A_WORD { 1 } else { 2 }
}

impl<'a> Group<'a> {
    /// Each state's rank and limbs.
    #[inline(always)]
    pub fn states(self, limbs: usize) -> impl ExactSizeIterator<Item = (u64, &'a [u32])> {
        let rank_words = rank_words(self.ends);
        self.words.chunks_exact(rank_words + limbs).map(move |state| read_state(state, rank_words))
    }

    /// Adds the states to a merger after applying `update`. Each count has `limbs` limbs, of which `taken` are used,
    /// beginning at `index`.
    #[inline(always)]
    pub fn add_to(
        self,
        merger: &mut Merger,
        update: MatchingUpdate,
        (index, taken, limbs): (usize, impl Limbs, impl Limbs),
        tracker: &mut MemoryTracker,
    ) -> Result<(), Stop> {
        // The call is written twice so that the length of a rank is a compile-time constant in each.
        if rank_words(self.ends) == 1 {
            let states = (self.words, 1 + limbs.count());
            merger.add(update, states, |state| (state[0].into(), &state[1 + index..]), taken, tracker)
        } else {
            let states = (self.words, 2 + limbs.count());
            merger.add(update, states, |state| (read_state(state, 2).0, &state[2 + index..]), taken, tracker)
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
    pub fn words_of(&self, index: usize) -> &[u32] {
        let begin = index.checked_sub(1).map_or(0, |before| self.word_ends[before]);
        &self.words[begin as usize..self.word_ends[index] as usize]
    }

    fn group(&self, index: usize) -> Group<'_> {
        Group { ends: self.patterns[index].end_count(), words: self.words_of(index) }
    }

    /// The bytes that a clone of the chunk holds, which has no spare capacity.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.patterns[..]) + size_of_val(&self.word_ends[..]) + size_of_val(&self.words[..])
    }
}

impl Layer {
    /// The layer before any step, which has a single empty state. Its count is 1 if `counts_ways` is set.
    pub fn first(counts_ways: bool, tracker: &mut MemoryTracker) -> Result<Self, Stop> {
        let words = if counts_ways { vec![0, 1] } else { vec![0] };
        let mut layer = Self::empty(counts_ways.into());
        layer.push(&Chunk { patterns: vec![DegreePattern(0)], word_ends: vec![words.len() as u32], words }, tracker)?;
        Ok(Self { top_bits: counts_ways.into(), states: 1, ..layer })
    }

    fn empty(limbs: usize) -> Self {
        Self { chunks: Vec::new(), limbs, top_bits: 0, states: 0 }
    }

    /// Appends a clone of a chunk, so that the layer holds no spare capacity.
    fn push(&mut self, chunk: &Chunk, tracker: &mut MemoryTracker) -> Result<(), Stop> {
        tracker.budget.work(chunk.words.len() as u64 / 4)?;
        tracker.allocate(chunk.bytes())?;
        tracker.reserve(&mut self.chunks, 1)?;
        self.chunks.push(chunk.clone());
        Ok(())
    }

    pub fn copy(&self, tracker: &mut MemoryTracker) -> Result<Self, Stop> {
        let mut copy = Self { chunks: Vec::new(), ..*self };
        self.chunks.iter().try_for_each(|chunk| copy.push(chunk, tracker))?;
        Ok(copy)
    }

    pub fn release(self, tracker: &mut MemoryTracker) {
        self.chunks.iter().for_each(|chunk| tracker.free(chunk.bytes()));
        tracker.release(self.chunks);
    }

    /// Inserts slots of degree 0 into every pattern, for vertices that enter the frontier.
    pub fn widen(&mut self, slots: u64, tracker: &mut MemoryTracker) -> Result<(), Stop> {
        if slots != 0 {
            for chunk in &mut self.chunks {
                tracker.budget.work(chunk.patterns.len() as u64)?;
                chunk.patterns.iter_mut().for_each(|pattern| *pattern = pattern.widened(slots));
            }
        }
        Ok(())
    }

    pub fn groups(&self) -> impl Iterator<Item = (DegreePattern, Group<'_>)> {
        let chunks = self.chunks.iter();
        chunks.flat_map(|chunk| (0..chunk.patterns.len()).map(|index| (chunk.patterns[index], chunk.group(index))))
    }

    pub fn find(&self, pattern: DegreePattern) -> Option<Group<'_>> {
        let chunk = self.chunks[..self.chunks.partition_point(|chunk| chunk.patterns[0] <= pattern)].last()?;
        Some(chunk.group(chunk.patterns.binary_search(&pattern).ok()?))
    }
}

/// A chunk is closed once it has this many words.
const CHUNK_WORDS: usize = 1 << 12;
/// The target of a cursor that has reached the end. It is no valid pattern, since no slot holds the bits 10.
const EXHAUSTED: DegreePattern = DegreePattern(u64::MAX - 1);

/// Computes each layer from the one before, and keeps its tables and buffers between steps.
#[derive(Default)]
pub(crate) struct Sweeper {
    pub merger: Merger,
    chunk: Chunk,
    cursors: Vec<Cursor>,
}

/// One choice's position in a layer, at the next pattern to which it applies. `target` is the pattern that the choice
/// turns it into.
struct Cursor {
    choice: Choice,
    chunk: usize,
    index: usize,
    target: DegreePattern,
}

impl Cursor {
    /// Moves to the first pattern, at or after the current position, to which the choice applies.
    #[inline]
    fn seek(&mut self, step: &Step, chunks: &[Chunk]) {
        while let Some(chunk) = chunks.get(self.chunk) {
            for (index, &source) in chunk.patterns.iter().enumerate().skip(self.index) {
                if self.choice.applies_to(source) && step.ends.allow(step.target(&self.choice, source)) {
                    self.index = index;
                    self.target = step.target(&self.choice, source);
                    return;
                }
            }
            self.chunk += 1;
            self.index = 0;
        }
        self.target = EXHAUSTED;
    }
}

impl Sweeper {
    /// Computes the layer after a step. Each state of the old layer counts as a node.
    pub fn advance(&mut self, mut layer: Layer, step: &Step, tracker: &mut MemoryTracker) -> Result<Layer, Stop> {
        layer.widen(step.entering, tracker)?;
        self.cursors.clear();
        for choice in step.choices() {
            let mut cursor = Cursor { choice, chunk: 0, index: 0, target: EXHAUSTED };
            cursor.seek(step, &layer.chunks);
            tracker.budget.work(layer.chunks.len() as u64 * 64)?;
            if cursor.target != EXHAUSTED {
                tracker.reserve(&mut self.cursors, 1)?;
                self.cursors.push(cursor);
            }
        }
        // For each choice, fewer than `MAX_WIDTH` old states lead to one new state. That bounds the new counts, and
        // tells whether they need another limb.
        let largest_top = (u64::from(layer.top_bits) + 1) * (self.cursors.len() * MAX_WIDTH) as u64;
        let limbs = layer.limbs + usize::from(largest_top >> 32 > 0);
        tracker.budget.spend(layer.states)?;
        let next = match (layer.limbs, limbs) {
            (0, _) => self.merge(&mut layer, step, ([(); 0], [(); 0]), tracker),
            (1, 1) => self.merge(&mut layer, step, ([(); 1], [(); 1]), tracker),
            (2, 2) => self.merge(&mut layer, step, ([(); 2], [(); 2]), tracker),
            limbs => self.merge(&mut layer, step, limbs, tracker),
        };
        layer.release(tracker);
        next
    }

    /// Merges the cursors' streams into the next layer. Counts have `limbs.0` limbs in the old layer and `limbs.1` in
    /// the new one.
    fn merge(
        &mut self,
        layer: &mut Layer,
        step: &Step,
        limbs: (impl Limbs, impl Limbs),
        tracker: &mut MemoryTracker,
    ) -> Result<Layer, Stop> {
        let mut next = Layer::empty(limbs.1.count());
        if next.limbs == layer.limbs {
            // Some groups are copied without reading their counts, so the old bound must carry over.
            next.top_bits = layer.top_bits;
        }
        let mut freed = 0;
        while self.fill_chunk(&layer.chunks, step, limbs, &mut next, tracker)? {
            let passed = self.cursors.iter().map(|cursor| cursor.chunk).min().unwrap_or(freed);
            for chunk in &mut layer.chunks[freed..passed] {
                tracker.free(std::mem::take(chunk).bytes());
            }
            freed = passed;
            tracker.budget.report(|progress| progress.share_of_stage = passed as f64 / layer.chunks.len() as f64);
            next.push(&self.chunk, tracker)?;
        }
        Ok(next)
    }

    /// Fills `self.chunk` with the next states of the new layer. Returns false if none were left.
    #[inline(always)]
    fn fill_chunk(
        &mut self,
        chunks: &[Chunk],
        step: &Step,
        limbs: (impl Limbs, impl Limbs),
        next: &mut Layer,
        tracker: &mut MemoryTracker,
    ) -> Result<bool, Stop> {
        self.chunk.patterns.clear();
        self.chunk.word_ends.clear();
        self.chunk.words.clear();
        let mut sources = Vec::with_capacity(self.cursors.len());
        while self.chunk.words.len() < CHUNK_WORDS {
            self.cursors.retain(|cursor| cursor.target != EXHAUSTED);
            let Some(target) = self.cursors.iter().map(|cursor| cursor.target).min() else { break };
            tracker.budget.work(4 * self.cursors.len() as u64)?;
            sources.clear();
            for cursor in self.cursors.iter_mut().filter(|cursor| cursor.target == target) {
                let chunk = &chunks[cursor.chunk];
                if let Some(update) = step.update(&cursor.choice, chunk.patterns[cursor.index]) {
                    sources.push((update, Group { ends: update.ends.into(), words: chunk.words_of(cursor.index) }));
                }
                cursor.index += 1;
                cursor.seek(step, chunks);
            }
            self.add_group(target, &sources, limbs, next, tracker)?;
        }
        Ok(!self.chunk.patterns.is_empty())
    }

    /// Appends the states of one pattern to the chunk.
    #[inline(always)]
    fn add_group(
        &mut self,
        pattern: DegreePattern,
        sources: &[(MatchingUpdate, Group)],
        (limbs, next_limbs): (impl Limbs, impl Limbs),
        next: &mut Layer,
        tracker: &mut MemoryTracker,
    ) -> Result<(), Stop> {
        let Self { merger, chunk, .. } = self;
        let (ends, begin) = (pattern.end_count(), chunk.words.len());
        let stride = rank_words(ends) + next_limbs.count();
        match *sources {
            [] => return Ok(()),
            [(update, group)] if update.is_keep() && limbs.count() == next_limbs.count() => {
                tracker.budget.work(group.words.len() as u64 / 8)?;
                tracker.reserve(&mut chunk.words, group.words.len())?;
                chunk.words.extend_from_slice(group.words);
            }
            _ => {
                let states = sources.iter().map(|(_, group)| group.words.len()).sum::<usize>() / (1 + limbs.count());
                let states = merger.begin(ends, states, limbs, tracker)?;
                for &(update, group) in sources {
                    group.add_to(merger, update, (0, limbs, limbs), tracker)?;
                }
                tracker.reserve(&mut chunk.words, states * stride)?;
                next.top_bits |= match rank_words(ends) {
                    1 => write_states(merger, &mut chunk.words, states, [(); 1], (limbs, next_limbs)),
                    _ => write_states(merger, &mut chunk.words, states, [(); 2], (limbs, next_limbs)),
                };
            }
        }
        let states = (chunk.words.len() - begin) as u32 / stride as u32;
        if states > 0 {
            tracker.reserve(&mut chunk.patterns, 1)?;
            tracker.reserve(&mut chunk.word_ends, 1)?;
            chunk.patterns.push(pattern);
            chunk.word_ends.push(u32::try_from(chunk.words.len()).map_err(|_| Stop::MemoryLimit)?);
            next.states += u64::from(states);
        }
        Ok(())
    }
}

/// Appends the merger's states to `words`, propagating the carries between limbs. There are at most `most` states.
/// Returns the OR of their highest limbs.
#[inline(always)]
fn write_states(
    merger: &mut Merger,
    words: &mut Vec<u32>,
    most: usize,
    rank_words: impl Limbs,
    limbs: (impl Limbs, impl Limbs),
) -> u32 {
    let stride = rank_words.count() + limbs.1.count();
    let (mut end, mut top_bits) = (words.len(), 0);
    words.resize(end + most * stride, 0);
    let room = &mut words[..];
    merger.drain(limbs.0, |rank, sums| {
        let state = &mut room[end..][..stride];
        end += stride;
        let (rank_part, number) = state.split_at_mut(rank_words.count());
        for (word, shift) in rank_part.iter_mut().zip([0, 32]) {
            *word = (rank >> shift) as u32;
        }
        let mut carry = 0;
        for (index, limb) in number.iter_mut().enumerate() {
            carry += sums.get(index).unwrap_or(&0);
            *limb = carry as u32;
            carry >>= 32;
        }
        top_bits |= number.last().unwrap_or(&0);
    });
    words.truncate(end);
    top_bits
}
