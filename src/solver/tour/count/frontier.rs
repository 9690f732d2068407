//! Counting by the frontier method: settle the vertices in turn, and merge the choices that leave the same state.
//!
//! Layer `d` lists the states that the first `d` steps can leave, each with the number of ways to choose moves that
//! lead to it. Choices with the same state have the same completions, so their numbers are added and the state is taken
//! up once:
//!
//! ```text
//! layer d     layer d + 1
//! A: 2   -->  C: 2
//!        \->  D: 2 + 3
//! B: 3   -/
//! ```
//!
//! Each tour is one route through the layers, so the last layer's numbers add up to the count. As the count is a sum
//! over a layer's states, a layer can also be split and its parts finished one after the other, which bounds the
//! memory.

use super::state::{MAX_SUCCESSORS, MateState, successors};
use super::steps::FrontierStep;
use crate::solver::{Budget, Stop};

/// States, each with the number of ways to reach it. A number that overflows stays at `u64::MAX`.
type Layer<S> = Vec<(S, u64)>;

/// The bytes that [`count`] holds, from above.
pub(super) fn memory(steps: u64, room: usize) -> u64 {
    // Past its room, the search keeps the successors of one state for each step.
    let waiting = room as u64 + steps * (MAX_SUCCESSORS as u64 + 2);
    // Two layers of a quarter of the room, each with as much spare capacity, and an index.
    let active = 3 * (room as u64 + 4 * MAX_SUCCESSORS as u64) / 2;
    (waiting + active) * size_of::<(u128, u64)>() as u64
}

/// The number of tours, or `u64::MAX` if there are that many or more. A node is a state that is taken up.
///
/// About `room` states are held at most. A layer that outgrows its share is taken to the end first, and the rest of
/// the layer before it waits: that loses some merging, and no tour.
pub(super) fn count<S: MateState>(steps: &[FrontierStep], room: usize, budget: &mut Budget) -> Result<u64, Stop> {
    let mut tours = 0u64;
    let (mut waiting, mut held) = (Vec::new(), 0);
    let (mut depth, mut layer) = (0, vec![(S::blank(), 1)]);
    let mut next = LayerBuilder { entries: Vec::new(), index: Vec::new() };
    loop {
        if let Some(step) = steps.get(depth)
            && !layer.is_empty()
        {
            next.fill(&mut layer, step, room.saturating_sub(held) / 4, budget)?;
            if !layer.is_empty() {
                layer.shrink_to_fit();
                held += layer.len();
                waiting.push((depth, std::mem::take(&mut layer)));
            }
            std::mem::swap(&mut layer, &mut next.entries);
            depth += 1;
        } else {
            tours = layer.iter().fold(tours, |tours, &(_, ways)| tours.saturating_add(ways));
            if tours == u64::MAX {
                return Ok(tours);
            }
            let Some(resumed) = waiting.pop() else { return Ok(tours) };
            (depth, layer) = resumed;
            held -= layer.len();
        }
    }
}

/// A layer being built, with an index by open addressing. Unlike a `HashMap`, it has one order on every platform.
struct LayerBuilder<S> {
    entries: Layer<S>,
    /// One more than an entry's place, or 0.
    index: Vec<u32>,
}

impl<S: MateState> LayerBuilder<S> {
    /// Fills the empty table with successors of states taken from `layer`, until that is empty or there are `limit`.
    fn fill(
        &mut self,
        layer: &mut Layer<S>,
        step: &FrontierStep,
        limit: usize,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.reindex((2 * layer.len()).min(limit), budget)?;
        while let Some((state, ways)) = layer.pop() {
            budget.node()?;
            budget.work(16)?;
            successors(state, step, |successor| self.add(successor, ways));
            if self.entries.len() >= limit {
                break;
            }
            if 2 * self.entries.len() > self.index.len() {
                self.reindex(self.entries.len(), budget)?;
            }
        }
        Ok(())
    }

    /// Rebuilds the index, to be at most half full with this many entries and the successors of one more state.
    fn reindex(&mut self, entries: usize, budget: &mut Budget) -> Result<(), Stop> {
        self.index.clear();
        self.index.resize((2 * (entries + MAX_SUCCESSORS)).next_power_of_two(), 0);
        for (place, &(state, _)) in (1..).zip(&self.entries) {
            budget.work(4)?;
            let bucket = self.bucket(state);
            self.index[bucket] = place;
        }
        Ok(())
    }

    /// The bucket that holds a state, or the empty one where it belongs.
    #[inline]
    fn bucket(&self, state: S) -> usize {
        let mask = self.index.len() - 1;
        let mut bucket = (state.hash() >> 32) as usize & mask;
        while self.index[bucket] != 0 && self.entries[self.index[bucket] as usize - 1].0 != state {
            bucket = (bucket + 1) & mask;
        }
        bucket
    }

    #[inline]
    fn add(&mut self, state: S, ways: u64) {
        let bucket = self.bucket(state);
        if let Some(place) = self.index[bucket].checked_sub(1) {
            let total = &mut self.entries[place as usize].1;
            *total = total.saturating_add(ways);
        } else {
            self.entries.push((state, ways));
            self.index[bucket] = self.entries.len() as u32;
        }
    }
}
