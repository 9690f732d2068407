//! All that the rest of a tour needs to know of the moves chosen so far, packed into an integer.
//!
//! A vertex is *settled* once all its moves are chosen, and *open* while it is not but a neighbour is. Each open vertex
//! holds a slot. The chosen moves form disjoint paths, and how they can be completed depends only on which open
//! vertices end the same path. So a slot holds its vertex's *mate*, as in Knuth's Simpath:
//!
//! ```text
//! start - . - a      b - . - c - . - d      e        a to e are open, in slots 0 to 4
//!
//! slot 0 1 2 3 4 mate TERMINAL 3 FULL 1 4 ```
//!
//! A vertex with no move is its own mate. The tour's first and last squares need no slot once settled: the far end of a
//! path from either has the mate `TERMINAL`. A move between two mates would close a cycle, and is never made.
//!
//! A free slot holds its own number and the scratch field holds 0, so states that mean the same are equal as integers.

use super::steps::{FrontierStep, Slots};

/// A field for each slot, and two more.
pub(super) trait MateState: Copy + Eq {
    /// The number of slots.
    const WIDTH: u32;
    /// The mate of a path's end whose far end is the tour's first or last square. As a field it is scratch.
    const TERMINAL: u32 = Self::WIDTH;
    /// The mate of a vertex that has all its moves.
    const FULL: u32 = Self::WIDTH + 1;
    /// A field past the slots, which is 1 once the last square has been chosen.
    const HAS_END: u32 = Self::WIDTH + 1;
    const ZERO: Self;

    fn get(self, field: u32) -> u32;
    fn with(self, field: u32, value: u32) -> Self;
    /// A hash whose high bits are well mixed.
    fn hash(self) -> u64;

    /// The state before any move is chosen.
    fn blank() -> Self {
        (0..Self::WIDTH).fold(Self::ZERO, |state, slot| state.with(slot, slot))
    }
}

macro_rules! packed_state {
    ($integer:ty, $bits:literal) => {
        impl MateState for $integer {
            const WIDTH: u32 = <$integer>::BITS / $bits - 2;
            const ZERO: Self = 0;

            #[inline]
            fn get(self, field: u32) -> u32 {
                (self >> ($bits * field)) as u32 & ((1 << $bits) - 1)
            }

            #[inline]
            fn with(self, field: u32, value: u32) -> Self {
                let changed_bits = Self::from(self.get(field) ^ value);
                self ^ (changed_bits << ($bits * field))
            }

            #[inline]
            fn hash(self) -> u64 {
                let mix = |word: u64| (word ^ word >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                mix(self as u64 ^ mix(self.unbounded_shr(64) as u64))
            }
        }
    };
}
packed_state!(u64, 4);
packed_state!(u128, 5);

/// The most successors of a state: two of eight moves and the tour's end.
pub(super) const MAX_SUCCESSORS: usize = 36;

/// Hands on each state that settling a vertex can lead to, unless it is plainly hopeless.
#[inline]
pub(super) fn successors<S: MateState>(mut state: S, step: &FrontierStep, mut emit: impl FnMut(S)) {
    if let Some(start) = step.start {
        state = state.with(start.into(), S::TERMINAL);
    }
    let mate = state.get(step.slot);
    let state = state.with(step.slot, step.slot);
    let mut offer = |state: Option<S>| {
        if let Some(state) = state.filter(|&state| is_viable(state, step)) {
            emit(state);
        }
    };
    if mate == S::FULL {
        return offer(Some(state));
    }
    // Gives the vertex, whose path runs to `far`, its second move or makes it the last square.
    let mut complete = |state: S, far: u32, onward: Slots| {
        if step.may_end.contains(step.slot) && state.get(S::HAS_END) == 0 {
            offer(join(state.with(S::HAS_END, 1), far, S::TERMINAL, step));
        }
        for to in onward.filter(|&to| to != far && state.get(to) != S::FULL) {
            offer(join(state.with(to, S::FULL), far, state.get(to), step));
        }
    };
    if mate != step.slot {
        return complete(state, mate, step.onward);
    }
    let mut onward = step.onward;
    while let Some(to) = onward.next() {
        if state.get(to) != S::FULL {
            complete(state.with(to, S::FULL), state.get(to), onward);
        }
    }
}

/// Makes two ends each other's mates. Joining the first square to the last is too early while a vertex is unopened;
/// if it leaves an open one out, that one's path can never be finished, and dies in a later step.
#[inline]
fn join<S: MateState>(state: S, one: u32, other: u32, step: &FrontierStep) -> Option<S> {
    let finishes = one == S::TERMINAL && other == S::TERMINAL;
    if finishes && !step.can_finish {
        return None;
    }
    let joined = state.with(one, other).with(other, one);
    // A terminal end has no slot, so its mate went to the scratch field, which must not tell states apart.
    Some(joined.with(S::TERMINAL, 0))
}

/// Whether the vertices with few moves left can still get what they need. One may go a move short, as the last square.
#[inline]
fn is_viable<S: MateState>(state: S, step: &FrontierStep) -> bool {
    let has_end = state.get(S::HAS_END);
    let mut strain = has_end;
    for (moves_left, slots) in (0..).zip(step.cornered) {
        for slot in slots {
            let mate = state.get(slot);
            let moves_needed = u32::from(mate != S::FULL) + u32::from(mate == slot);
            let short = moves_needed.saturating_sub(moves_left);
            // Counted double where the tour may not end, which puts it over the limit.
            strain += short << u32::from(!step.may_end.contains(slot));
        }
    }
    strain <= 1 && (has_end == 1 || step.can_end_later)
}
