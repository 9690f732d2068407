//! How often each character occurs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(super) struct Tally {
    /// Apart from the rest, for the speed of a vast mask.
    ascii: [u64; 128],
    others: BTreeMap<char, u64>,
}

impl Tally {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut tally = Self { ascii: [0; 128], others: BTreeMap::new() };
        for mark in texts.into_iter().flat_map(str::chars) {
            match tally.ascii.get_mut(mark as usize) {
                Some(count) => *count += 1,
                None => *tally.others.entry(mark).or_default() += 1,
            }
        }
        tally
    }

    pub fn count(&self, mark: char) -> u64 {
        self.ascii.get(mark as usize).or_else(|| self.others.get(&mark)).copied().unwrap_or(0)
    }

    /// All that occur but blanks, the most frequent first.
    pub fn marks(&self) -> Vec<char> {
        let all = ('\0'..='\x7f').chain(self.others.keys().copied());
        let mut marks = Vec::from_iter(all.filter(|&mark| self.count(mark) > 0 && !mark.is_whitespace()));
        marks.sort_by_key(|&mark| Reverse(self.count(mark)));
        marks
    }
}
