//! The numbers from 0 up, with some left out.

use std::ops::Range;

/// Some numbers to leave out, as a bit for each up to the highest. With none it takes no memory.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Omissions(Vec<u64>);

impl Omissions {
    /// The bytes that these and their [`Subset`] take, from above, once they reach `end`.
    pub fn bytes(end: u32) -> u64 {
        // A vector may have as much spare room as content.
        u64::from(end.div_ceil(64)) * (2 * size_of::<u64>() + size_of::<u32>()) as u64
    }

    pub fn add(&mut self, numbers: Range<u32>) {
        let words = numbers.end.div_ceil(64) as usize;
        if self.0.len() < words {
            self.0.resize(words, 0);
        }
        let mut number = numbers.start;
        while number < numbers.end {
            let width = (64 - number % 64).min(numbers.end - number);
            self.0[(number / 64) as usize] |= u64::MAX >> (64 - width) << (number % 64);
            number += width;
        }
    }

    pub fn contains(&self, number: u32) -> bool {
        self.0.get((number / 64) as usize).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

/// The numbers that are not omitted. It goes from a member to its rank among the members, and back.
#[derive(Default)]
pub(super) struct Subset {
    omissions: Omissions,
    /// For each word of the omissions, the members below its end.
    ranks_after: Vec<u32>,
}

impl Subset {
    pub fn without(omissions: Omissions) -> Self {
        let mut members = 0;
        let ranks_after = omissions.0.iter().map(|word| {
            members += word.count_zeros();
            members
        });
        Self { ranks_after: ranks_after.collect(), omissions }
    }

    pub fn omissions(&self) -> &Omissions {
        &self.omissions
    }

    /// The count of members below `number`.
    pub fn rank(&self, number: u32) -> u32 {
        let word = ((number / 64) as usize).min(self.ranks_after.len());
        let rest = number - 64 * word as u32;
        let omitted = self.omissions.0.get(word).map_or(0, |bits| (bits & ((1 << rest) - 1)).count_ones());
        self.rank_before(word) + rest - omitted
    }

    /// The ranks of the members among these numbers.
    pub fn ranks(&self, numbers: Range<u32>) -> Range<u32> {
        self.rank(numbers.start)..self.rank(numbers.end)
    }

    /// The member of this rank.
    pub fn select(&self, rank: u32) -> u32 {
        let word = self.ranks_after.partition_point(|&after| after <= rank);
        let skipped = rank - self.rank_before(word);
        let Some(omitted) = self.omissions.0.get(word) else { return 64 * word as u32 + skipped };
        let mut members = !omitted;
        for _ in 0..skipped {
            members &= members - 1;
        }
        64 * word as u32 + members.trailing_zeros()
    }

    /// The unbroken runs of members among these numbers.
    pub fn runs(&self, mut numbers: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        std::iter::from_fn(move || {
            let start = self.select(self.rank(numbers.start));
            numbers.start = self.first_omitted(start..numbers.end).unwrap_or(numbers.end);
            (start < numbers.end).then_some(start..numbers.start)
        })
    }

    fn first_omitted(&self, numbers: Range<u32>) -> Option<u32> {
        let mut number = numbers.start;
        while number < numbers.end {
            let omitted = self.omissions.0.get((number / 64) as usize)? >> (number % 64);
            if omitted != 0 {
                return Some(number + omitted.trailing_zeros()).filter(|&first| first < numbers.end);
            }
            number += 64 - number % 64;
        }
        None
    }

    fn rank_before(&self, word: usize) -> u32 {
        word.checked_sub(1).map_or(0, |before| self.ranks_after[before])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_subset_agrees_with_the_list_of_its_members(gaps in prop::collection::vec((0..300u32, 1..150u32), 0..5)) {
            let gaps: Vec<_> = gaps.into_iter().map(|(start, len)| start..start + len).collect();
            let mut omissions = Omissions::default();
            for gap in &gaps {
                omissions.add(gap.clone());
            }
            let subset = Subset::without(omissions);
            let members: Vec<u32> = (0..600).filter(|number| gaps.iter().all(|gap| !gap.contains(number))).collect();
            prop_assert!((0..members.len() as u32).map(|rank| subset.select(rank)).eq(members.iter().copied()));
            prop_assert!((0..600).all(|number| subset.rank(number) as usize == members.partition_point(|&one| one < number)));
            prop_assert!(subset.runs(70..333).flatten().eq(members.into_iter().filter(|one| (70..333).contains(one))));
        }
    }
}
