//! Evenly spaced values of an axis, and the values that several such stretches share.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The values `first`, `first + step` and so on, which stand at consecutive places of an axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub first: u64,
    pub step: u64,
    pub len: u32,
    /// The place of the first value.
    pub place: u32,
}

impl Stretch {
    pub fn single(value: u64, place: u32) -> Self {
        Self { first: value, step: 1, len: 1, place }
    }

    pub fn value(self, offset: u32) -> u64 {
        self.first + self.step * u64::from(offset)
    }

    /// Adds a value if it can be the next one.
    pub fn extend(&mut self, value: u64) -> bool {
        if self.len == 1 && value > self.first {
            self.step = value - self.first;
        }
        let is_next = self.value(self.len) == value;
        self.len += u32::from(is_next);
        is_next
    }

    /// What follows the first `count` values, if anything.
    pub fn after(self, count: u32) -> Option<Self> {
        (count < self.len).then(|| Self {
            first: self.value(count),
            len: self.len - count,
            place: self.place + count,
            ..self
        })
    }
}

/// A stretch that has some shared values.
#[derive(Clone, Copy)]
pub(super) struct Sharer {
    /// Its index in the list that was given.
    pub stretch: usize,
    /// The place at which it has the first of them.
    pub place: u32,
}

/// The most bytes that [`for_each_shared`] holds for each stretch, the stretch included.
pub(super) const BYTES_PER_STRETCH: u64 = (size_of::<Stretch>() + 3 * size_of::<Sharer>()) as u64;

/// Calls `shared` for the values that two stretches or more have: with those stretches in their order, and a count of
/// consecutive values of theirs.
///
/// It sweeps upwards with the rest of each stretch on a heap. Stretches of one step move together until one ends or
/// another may join, so long ranges cost no more than short ones.
pub(super) fn for_each_shared<E>(
    mut stretches: Vec<Stretch>,
    mut shared: impl FnMut(&[Sharer], u32) -> Result<(), E>,
) -> Result<(), E> {
    let mut waiting: BinaryHeap<_> =
        stretches.iter().enumerate().map(|(index, stretch)| Reverse((stretch.first, index))).collect();
    let mut sharers = Vec::new();
    while waiting.len() > 1 {
        sharers.clear();
        let Some(&Reverse((lowest, leader))) = waiting.peek() else { break };
        while let Some(&Reverse((value, index))) = waiting.peek()
            && value == lowest
        {
            waiting.pop();
            sharers.push(Sharer { stretch: index, place: stretches[index].place });
        }
        let step = stretches[leader].step;
        let before_next = waiting.peek().map_or(u64::MAX, |Reverse((next, _))| (next - lowest).div_ceil(step));
        let in_step = sharers
            .iter()
            .map(|sharer| stretches[sharer.stretch])
            .map(|one| if one.step == step { one.len } else { 1 });
        let count = in_step.map(u64::from).fold(before_next, u64::min) as u32;
        if sharers.len() > 1 {
            shared(&sharers, count)?;
        }
        for &Sharer { stretch: index, .. } in &sharers {
            if let Some(rest) = stretches[index].after(count) {
                stretches[index] = rest;
                waiting.push(Reverse((rest.first, index)));
            }
        }
    }
    Ok(())
}
