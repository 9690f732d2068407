//! Shares of a sweep.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::fmt;
use std::str::FromStr;

use super::{CaseIndex, Group, Plan};
use crate::input::{InputError, parse_integer, refusal};
use crate::spell::grouped;

/// The `number`th, from 1, of `count` shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shard {
    pub count: u32,
    pub number: u32,
}

impl Shard {
    const MAX_COUNT: u64 = 10_000;

    pub fn new(number: u64, count: u64) -> Result<Self, InputError> {
        if count > Self::MAX_COUNT {
            Err(refusal!("{count} is past the limit of {} shards", grouped(Self::MAX_COUNT)))
        } else if (1..=count).contains(&number) {
            Ok(Self { number: number as u32, count: count as u32 })
        } else {
            Err(refusal!("there is no shard {number}/{count}; shards count from 1, as in 1/4 to 4/4"))
        }
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (number, count) =
            text.split_once('/').ok_or_else(|| refusal!("`{text}` is not a shard; write I/N, as in 2/8"))?;
        Self::new(parse_integer(number)?, parse_integer(count)?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl Plan {
    /// The numbers, in order, of the shards among `count` that have a case which passes the test.
    pub fn shards_with(&self, count: u32, test: impl Fn(CaseIndex) -> bool) -> Vec<u32> {
        let numbers = self.shard_numbers(count).into_iter().zip(0..).filter(|&(_, index)| test(index));
        numbers.map(|(number, _)| number.into()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// For each case, the number of its shard among `count`. An instance's cases stay together.
    ///
    /// Instances are dealt from the largest down, each to the shard with the fewest cases and then the least work,
    /// so that every shard gets its part of each size.
    pub fn shard_numbers(&self, count: u32) -> Vec<u16> {
        let groups = self.groups_by_instance();
        let cases = |groups: &[&Group]| groups.iter().map(|group| self.indices(group).len()).sum::<usize>();
        let size = |groups: &[&Group]| groups[0].size(&self.boards[groups[0].board as usize]);
        let mut instances: Vec<_> = groups.chunk_by(|one, next| one.id == next.id).collect();
        instances.sort_by_cached_key(|groups| Reverse((cases(groups), size(groups))));
        let mut loads: BinaryHeap<_> = (1..=count as u16).map(|number| Reverse((0, 0u128, number))).collect();
        let mut numbers = vec![0; self.case_count as usize];
        for groups in instances {
            let Some(mut lightest) = loads.peek_mut() else { break };
            let Reverse((held, work, number)) = *lightest;
            *lightest = Reverse((held + cases(groups), work + u128::from(size(groups)), number));
            groups.iter().flat_map(|group| self.indices(group)).for_each(|index| numbers[index as usize] = number);
        }
        numbers
    }
}
