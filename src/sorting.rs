//! Sorting for cold paths.
//!
//! The standard sort is compiled anew for each caller, at about 12 kB of code each. These sort a list's places through
//! one shared copy, at the price of a word for each item and an indirect call for each comparison.

use std::cmp::Ordering;

/// Stable sorts, for lists that are short or seldom sorted.
pub(crate) trait ColdSort<T> {
    fn cold_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn cold_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.cold_sort_by(|one, other| key(one).cmp(&key(other)));
    }
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let partners = sorting_swaps(self.len(), &|one, other| compare(&self[one], &self[other]));
        for (place, partner) in partners.into_iter().enumerate() {
            self.swap(place, partner);
        }
    }
}

/// For each place in turn, the place to swap it with.
#[inline(never)]
fn sorting_swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut partners = Vec::from_iter(0..length);
    partners.sort_by(|&one, &other| compare(one, other));
    for place in 0..length {
        // An item that stood further left has been swapped away since, perhaps more than once.
        while partners[place] < place {
            partners[place] = partners[partners[place]];
        }
    }
    partners
}

/// The items in order, each once.
pub(crate) fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.cold_sort_by(T::cmp);
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draws::Draws;

    #[test]
    fn a_cold_sort_is_the_standard_stable_one() {
        let mut draws = Draws::new("sorting", &[]);
        for length in 0..200 {
            let mut items = Vec::from_iter((0..length).map(|place| (draws.below(12), place)));
            let mut expected = items.clone();
            expected.sort_by_key(|&(key, _)| key);
            items.cold_sort_by_key(|&(key, _)| key);
            assert_eq!(items, expected);
        }
        assert_eq!(distinct([3, 1, 3, 2, 1]), [1, 2, 3]);
    }
}
