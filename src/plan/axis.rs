//! The values of an integer axis, by their places.

use std::convert::Infallible;
use std::sync::Arc;

use super::stretch::{Stretch, for_each_shared};
use super::subset::{Omissions, Subset};
use crate::config::Integers;

/// Distinct integers in the order of their listing. They are never spelt out.
pub(super) struct Axis {
    /// All that the config lists. The places in these count the values that are left out, too.
    listed: Arc<[Stretch]>,
    kept: Subset,
    len: u32,
}

impl Axis {
    /// Each value at its first mention. The caller has held their count to the limit on cases.
    pub fn new(integers: &Integers) -> Self {
        let mut listed = Vec::new();
        let mut place = 0;
        for range in &integers.0 {
            let len = range.count() as u32;
            match range.step() {
                Some(step) => listed.push(Stretch { first: range.first(), step, len, place }),
                None => listed.extend(range.values().zip(place..).map(|(value, place)| Stretch::single(value, place))),
            }
            place += len;
        }
        let mut repeats = Omissions::default();
        let Ok(()) = for_each_shared::<Infallible>(listed.clone(), |sharers, count| {
            for later in &sharers[1..] {
                repeats.add(later.place..later.place + count);
            }
            Ok(())
        });
        Self::of(listed.into(), repeats)
    }

    /// The whole axis if it multiplies some cases, and else its first value.
    pub fn whole_if(is_used: bool, integers: &Integers) -> Self {
        if is_used { Self::new(integers) } else { Self::new(&Integers(vec![integers.0[0].first().into()])) }
    }

    fn of(listed: Arc<[Stretch]>, omissions: Omissions) -> Self {
        let kept = Subset::without(omissions);
        let len = kept.rank(listed.last().map_or(0, |last| last.place + last.len));
        Self { listed, kept, len }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn value(&self, place: u32) -> u64 {
        let listed_place = self.kept.select(place);
        let stretch = self.listed[self.listed.partition_point(|stretch| stretch.place <= listed_place) - 1];
        stretch.value(listed_place - stretch.place)
    }

    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.stretches().flat_map(|stretch| (0..stretch.len).map(move |offset| stretch.value(offset)))
    }

    pub fn stretches(&self) -> impl Iterator<Item = Stretch> {
        self.listed.iter().flat_map(move |listed| {
            self.kept.runs(listed.place..listed.place + listed.len).map(move |run| Stretch {
                first: listed.value(run.start - listed.place),
                step: listed.step,
                len: run.end - run.start,
                place: self.kept.rank(run.start),
            })
        })
    }

    pub fn place_of_largest(&self) -> u32 {
        let highest = self.stretches().max_by_key(|stretch| stretch.value(stretch.len - 1));
        highest.map_or(0, |stretch| stretch.place + stretch.len - 1)
    }

    /// What to leave out so that only the values that pass a test remain.
    pub fn failing<E>(&self, mut passes: impl FnMut(u64) -> Result<bool, E>) -> Result<Omissions, E> {
        let mut omissions = self.kept.omissions().clone();
        for stretch in self.listed.iter() {
            for offset in 0..stretch.len {
                let place = stretch.place + offset;
                if !omissions.contains(place) && !passes(stretch.value(offset))? {
                    omissions.add(place..place + 1);
                }
            }
        }
        Ok(omissions)
    }

    /// The same listing, without what [`Axis::failing`] found.
    pub fn without(&self, omissions: Omissions) -> Self {
        Self::of(self.listed.clone(), omissions)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    fn range() -> impl Strategy<Value = String> {
        (1..200u32, 0..200u32, prop::sample::select(&["", "step 2", "step 3", "step 70", "times 2"][..]))
            .prop_map(|(first, more, stride)| format!("{first}..{} {stride}", first + more))
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn an_axis_has_each_listed_value_once(ranges in prop::collection::vec(range(), 1..5)) {
            let integers: Integers = ranges.join(", ").parse().unwrap();
            let axis = Axis::new(&integers);
            prop_assert!(axis.values().eq(integers.values()));
            prop_assert!((0..axis.len()).map(|place| axis.value(place)).eq(integers.values()));
            prop_assert_eq!(axis.value(axis.place_of_largest()), integers.largest());
            let Ok(failing) = axis.failing(|value| Ok::<_, Infallible>(value % 5 > 1));
            prop_assert!(axis.without(failing).values().eq(integers.values().filter(|value| value % 5 > 1)));
        }
    }
}
