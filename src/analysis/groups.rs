//! Cases grouped by some columns, in linear time and 12 bytes a case.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Dataset, Dimension, Key, Record};

pub(crate) struct Groups<'a> {
    records: Vec<&'a Record>,
    /// Each group's keys, and the place in `records` where it ends.
    groups: Vec<(Vec<Key<'a>>, usize)>,
}

impl<'a> Groups<'a> {
    /// None if there are more than `most` groups.
    pub fn new(
        data: &'a Dataset,
        records: impl Iterator<Item = &'a Record> + Clone,
        by: &[Dimension],
        most: usize,
    ) -> Option<Self> {
        let coders = Vec::from_iter(by.iter().map(Dimension::coder));
        // Keys are slow to make and compare, so a case finds its group by its codes.
        let (mut by_codes, mut by_keys) = (HashMap::<Vec<u64>, u32>::new(), BTreeMap::<Vec<Key>, u32>::new());
        let (mut codes, mut group, mut groups) = (vec![0; by.len()], None, Vec::new());
        for record in records.clone() {
            for (code, coder) in codes.iter_mut().zip(&coders) {
                let own = coder(data, record);
                group = group.filter(|_| own == *code);
                *code = own;
            }
            groups.push(*group.get_or_insert_with(|| {
                *by_codes.entry_ref(&codes[..]).or_insert_with(|| {
                    let next = by_keys.len() as u32;
                    *by_keys.entry(by.iter().map(|column| column.key(data, record)).collect()).or_insert(next)
                })
            }));
            if by_keys.len() > most {
                return None;
            }
        }
        drop(by_codes);
        let mut grouped = Self::by_counting(records, &groups, by_keys);
        grouped.sort_each();
        Some(grouped)
    }

    /// A counting sort, where `groups` has each record's number in `numbers`.
    fn by_counting(
        records: impl Iterator<Item = &'a Record>,
        groups: &[u32],
        numbers: BTreeMap<Vec<Key<'a>>, u32>,
    ) -> Self {
        let mut next_places = vec![0; numbers.len()];
        groups.iter().for_each(|&group| next_places[group as usize] += 1);
        let (mut ends, mut end) = (Vec::new(), 0);
        for (keys, group) in numbers {
            end += std::mem::replace(&mut next_places[group as usize], end);
            ends.push((keys, end));
        }
        let mut records = records.peekable();
        let mut sorted = records.peek().map_or(Vec::new(), |&filler| vec![filler; groups.len()]);
        for (record, &group) in records.zip(groups) {
            sorted[next_places[group as usize]] = record;
            next_places[group as usize] += 1;
        }
        Self { records: sorted, groups: ends }
    }

    fn sort_each(&mut self) {
        let mut start = 0;
        for &(_, end) in &self.groups {
            sort_by_instance(&mut self.records[start..end]);
            start = end;
        }
    }

    /// In the order of their keys. Each group's cases are in the order of their questions.
    pub fn iter(&self) -> impl Iterator<Item = (&[Key<'a>], &[&'a Record])> + Clone {
        let starts = std::iter::once(0).chain(self.groups.iter().map(|(_, end)| *end));
        self.groups.iter().zip(starts).map(|((keys, end), start)| (&keys[..], &self.records[start..*end]))
    }
}

/// The cases of one instance come in the dataset's order.
#[inline(never)]
pub(crate) fn sort_by_instance(records: &mut [&Record]) {
    records.sort_unstable_by_key(|&record| (record.question, &raw const *record));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::analysis::group_by;

    #[test]
    fn every_pair_of_columns_groups_as_its_keys_do() {
        let data = dataset((0..60u32).map(|case| Fake {
            shape: ["holes:0.1", "rect", "holes:0.2"][case as usize % 3],
            col: case % 4,
            seed: Some(case.into()).filter(|seed| seed % 5 > 0),
            order: ["", "12345678", "81726354"][case as usize / 20],
            ..Fake::tour(["a@x=1", "a@x=2.5", "b"][case as usize / 7 % 3], 9 - case % 5, f64::from(case % 6))
        }));
        let all = Dimension::all(&data);
        for by in all.windows(2) {
            let keys = |record: &&Record| Vec::from_iter(by.iter().map(|column| column.key(&data, record)));
            let places = |records: &[&Record]| {
                std::collections::BTreeSet::from_iter(records.iter().map(|record| data.place(record)))
            };
            let plain = group_by(&data.records, keys).into_iter().map(|(keys, records)| (keys, places(&records)));
            let groups = Groups::new(&data, data.records.iter(), by, usize::MAX).unwrap();
            assert!(
                groups.iter().map(|(keys, records)| (keys.to_vec(), places(records))).eq(plain),
                "{}",
                by[0].name()
            );
        }
        assert!(Groups::new(&data, data.records.iter(), &all[..1], 10).is_none());
    }
}
