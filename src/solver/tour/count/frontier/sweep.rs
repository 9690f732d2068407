//! From one layer to the next.

use super::layer::{Chunk, rank_words};
use super::step::Choice;
use super::{Group, Layer, Limbs, MAX_WIDTH, Merger, Meter, Pattern, Relink, Step};
use crate::solver::Stop;

/// A chunk is closed once it has this many words.
const CHUNK_WORDS: usize = 1 << 12;
/// The target of a pass that has ended. No slot holds 10.
const ENDED: Pattern = Pattern(u64::MAX - 1);

/// The tables and buffers that steps share.
#[derive(Default)]
pub(crate) struct Sweeper {
    pub merger: Merger,
    chunk: Chunk,
    passes: Vec<Pass>,
}

/// One choice's way through a layer, which stands at the next pattern to which it applies.
struct Pass {
    choice: Choice,
    chunk: usize,
    place: usize,
    target: Pattern,
}

impl Pass {
    #[inline]
    fn seek(&mut self, step: &Step, chunks: &[Chunk]) {
        while let Some(chunk) = chunks.get(self.chunk) {
            for (place, &source) in chunk.patterns.iter().enumerate().skip(self.place) {
                if self.choice.applies_to(source) && step.ends.allow(step.target(&self.choice, source)) {
                    self.place = place;
                    self.target = step.target(&self.choice, source);
                    return;
                }
            }
            self.chunk += 1;
            self.place = 0;
        }
        self.target = ENDED;
    }
}

impl Sweeper {
    /// The layer after a step. A node is a state that is taken up.
    pub fn advance(&mut self, mut layer: Layer, step: &Step, meter: &mut Meter) -> Result<Layer, Stop> {
        layer.widen(step.opened, meter)?;
        self.passes.clear();
        for choice in step.choices() {
            let mut pass = Pass { choice, chunk: 0, place: 0, target: ENDED };
            pass.seek(step, &layer.chunks);
            meter.budget.work(layer.chunks.len() as u64 * 64)?;
            if pass.target != ENDED {
                meter.reserve(&mut self.passes, 1)?;
                self.passes.push(pass);
            }
        }
        // A choice leads to one state from fewer states than there are slots.
        let largest_top = (u64::from(layer.top_bits) + 1) * (self.passes.len() * MAX_WIDTH) as u64;
        let limbs = layer.limbs + usize::from(largest_top >> 32 > 0);
        meter.budget.spend(layer.states)?;
        let next = match (layer.limbs, limbs) {
            (0, _) => self.merge(&mut layer, step, ([(); 0], [(); 0]), meter),
            (1, 1) => self.merge(&mut layer, step, ([(); 1], [(); 1]), meter),
            (2, 2) => self.merge(&mut layer, step, ([(); 2], [(); 2]), meter),
            limbs => self.merge(&mut layer, step, limbs, meter),
        };
        layer.release(meter);
        next
    }

    /// Merges the passes. Numbers have `limbs.0` limbs before, and `limbs.1` after.
    fn merge(
        &mut self,
        layer: &mut Layer,
        step: &Step,
        limbs: (impl Limbs, impl Limbs),
        meter: &mut Meter,
    ) -> Result<Layer, Stop> {
        let mut next = Layer::empty(limbs.1.count());
        if next.limbs == layer.limbs {
            // Some groups are copied unread.
            next.top_bits = layer.top_bits;
        }
        let mut freed = 0;
        while self.fill_chunk(&layer.chunks, step, limbs, &mut next, meter)? {
            let passed = self.passes.iter().map(|pass| pass.chunk).min().unwrap_or(freed);
            for chunk in &mut layer.chunks[freed..passed] {
                meter.give_back(std::mem::take(chunk).bytes());
            }
            freed = passed;
            next.push(&self.chunk, meter)?;
        }
        Ok(next)
    }

    /// Whether any state was left to put in the chunk.
    #[inline(always)]
    fn fill_chunk(
        &mut self,
        chunks: &[Chunk],
        step: &Step,
        limbs: (impl Limbs, impl Limbs),
        next: &mut Layer,
        meter: &mut Meter,
    ) -> Result<bool, Stop> {
        self.chunk.patterns.clear();
        self.chunk.bounds.clear();
        self.chunk.words.clear();
        let mut sources = Vec::with_capacity(self.passes.len());
        while self.chunk.words.len() < CHUNK_WORDS {
            self.passes.retain(|pass| pass.target != ENDED);
            let Some(target) = self.passes.iter().map(|pass| pass.target).min() else { break };
            meter.budget.work(4 * self.passes.len() as u64)?;
            sources.clear();
            for pass in self.passes.iter_mut().filter(|pass| pass.target == target) {
                let chunk = &chunks[pass.chunk];
                if let Some(relink) = step.relink(&pass.choice, chunk.patterns[pass.place]) {
                    sources.push((relink, Group { ends: relink.ends.into(), words: chunk.words_of(pass.place) }));
                }
                pass.place += 1;
                pass.seek(step, chunks);
            }
            self.add_group(target, &sources, limbs, next, meter)?;
        }
        Ok(!self.chunk.patterns.is_empty())
    }

    /// Appends the states of one pattern to the chunk.
    #[inline(always)]
    fn add_group(
        &mut self,
        pattern: Pattern,
        sources: &[(Relink, Group)],
        (limbs, next_limbs): (impl Limbs, impl Limbs),
        next: &mut Layer,
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let Self { merger, chunk, .. } = self;
        let (ends, begin) = (pattern.end_count(), chunk.words.len());
        let stride = rank_words(ends) + next_limbs.count();
        match *sources {
            [] => return Ok(()),
            [(relink, group)] if relink.is_keep() && limbs.count() == next_limbs.count() => {
                meter.budget.work(group.words.len() as u64 / 8)?;
                meter.reserve(&mut chunk.words, group.words.len())?;
                chunk.words.extend_from_slice(group.words);
            }
            _ => {
                let states = sources.iter().map(|(_, group)| group.words.len()).sum::<usize>() / (1 + limbs.count());
                let states = merger.begin(ends, states, limbs, meter)?;
                for &(relink, group) in sources {
                    group.add_to(merger, relink, (0, limbs, limbs), meter)?;
                }
                meter.reserve(&mut chunk.words, states * stride)?;
                next.top_bits |= match rank_words(ends) {
                    1 => write(merger, &mut chunk.words, states, [(); 1], (limbs, next_limbs)),
                    _ => write(merger, &mut chunk.words, states, [(); 2], (limbs, next_limbs)),
                };
            }
        }
        let states = (chunk.words.len() - begin) as u32 / stride as u32;
        if states > 0 {
            meter.reserve(&mut chunk.patterns, 1)?;
            meter.reserve(&mut chunk.bounds, 1)?;
            chunk.patterns.push(pattern);
            chunk.bounds.push(u32::try_from(chunk.words.len()).map_err(|_| Stop::MemoryLimit)?);
            next.states += u64::from(states);
        }
        Ok(())
    }
}

/// Appends the merger's states, of which there are `most` at most, and gives the bits of their top limbs.
#[inline(always)]
fn write(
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
        for (place, limb) in number.iter_mut().enumerate() {
            carry += sums.get(place).unwrap_or(&0);
            *limb = carry as u32;
            carry >>= 32;
        }
        top_bits |= number.last().unwrap_or(&0);
    });
    words.truncate(end);
    top_bits
}
