//! The degrees of the open vertices, in one word.
//!
//! Each open vertex has a *slot* of two bits, and the next to be settled has the lowest. The degrees 0, 1 and 2 are
//! written 00, 01 and 11, so that any bounds on any of them are tested with one mask. A set of slots is a word with
//! their low bits.

use super::Relink;

/// The most vertices that can be open at once.
pub(crate) const MAX_WIDTH: usize = 32;
const LOW_BITS: u64 = u64::MAX / 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern(pub u64);

impl Pattern {
    /// A slot of this degree, which is held to the range from 0 to 2, among empty ones.
    pub fn of_degree(slot: usize, degree: i32) -> Self {
        Self([0, 1, 3][degree.clamp(0, 2) as usize] << (2 * slot))
    }

    /// This many slots of degree 2.
    pub fn full(width: usize) -> Self {
        Self(u64::MAX.unbounded_shr(64 - 2 * width as u32))
    }

    /// The slots that end a path.
    #[inline]
    pub fn ends(self) -> u64 {
        self.0 & !(self.0 >> 1) & LOW_BITS
    }

    #[inline]
    pub fn end_count(self) -> usize {
        count_slots(self.ends())
    }

    /// With one more move at each of some slots.
    #[inline]
    pub fn raised(self, slots: u64) -> Self {
        Self(self.0 | slots | (self.0 & slots) << 1)
    }

    /// With one move fewer at each of some slots.
    pub fn lowered(self, slots: u64) -> Self {
        Self(self.0 & !(3 * slots) | self.0 >> 1 & slots)
    }

    /// With empty slots put in, so that they become the given ones.
    #[inline]
    pub fn widened(self, slots: u64) -> Self {
        Self(members(slots).fold(self.0, |bits, slot| bits & (slot - 1) | (bits & !(slot - 1)) << 2))
    }

    /// Without the given slots. None unless they are empty.
    pub fn narrowed(self, slots: u64) -> Option<Self> {
        let without = |bits: u64, (gone, slot): (usize, u64)| {
            let below = (slot >> (2 * gone)) - 1;
            bits & below | bits >> 2 & !below
        };
        (self.0 & slots == 0).then(|| Self(members(slots).enumerate().fold(self.0, without)))
    }

    /// The degrees that complete these to 2, with the first `reversed` of the `width` slots in reverse order.
    #[inline]
    pub fn complement(self, reversed: usize, width: usize) -> Self {
        // Swapping a slot's bits and inverting them turns 00 into 11, and 01 into itself.
        let front = Self::full(reversed).0;
        let swapped = (self.0 & LOW_BITS) << 1 | self.0 >> 1 & LOW_BITS;
        let turned = self.0.reverse_bits().unbounded_shr(64 - 2 * reversed as u32);
        Self(!(turned | swapped & !front) & Self::full(width).0)
    }

    /// What a path between two slots, the lower first, does to this pattern's matchings.
    #[inline]
    pub fn relink(self, [low, high]: [u64; 2]) -> Relink {
        let ends = self.ends();
        let place = |slot: u64| count_slots((ends | low) & (slot - 1));
        Relink::link(count_slots(ends), [place(low), place(high)], [ends & low != 0, ends & high != 0])
    }
}

/// As `count_ones`, which without its own instruction would not know that every other bit is clear.
#[inline]
fn count_slots(slots: u64) -> usize {
    let fours = (slots + (slots >> 2)) & (u64::MAX / 5);
    let bytes = (fours + (fours >> 4)) & (u64::MAX / 17);
    (bytes.wrapping_mul(u64::MAX / 255) >> 56) as usize
}

/// A set's bits one by one, from the lowest.
#[inline]
pub(super) fn members(mut set: u64) -> impl Iterator<Item = u64> + Clone {
    std::iter::from_fn(move || {
        let lowest = set & set.wrapping_neg();
        set ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}
