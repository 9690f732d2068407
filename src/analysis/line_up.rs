//! Instances by the set of solvers that they were put to, since only within one is a ranking fair.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::{Dataset, Record};
use crate::sorting::ColdSort;

/// The cases of the instances that one set of solvers was given.
pub(crate) struct LineUp<'a> {
    pub instances: usize,
    /// By instance, and then by solver.
    pub records: Vec<&'a Record>,
    /// Their places in the dataset, in order.
    pub solvers: Vec<usize>,
}

/// Line-ups with a rival come first, and of those the one with the most instances.
pub(crate) fn line_ups<'a>(data: &Dataset, mut records: Vec<&'a Record>) -> Vec<LineUp<'a>> {
    records.sort_unstable_by_key(|&record| (record.question, data.solver(record), &raw const *record));
    let (mut line_ups, mut places, mut solvers) = (Vec::new(), HashMap::<Vec<usize>, usize>::new(), Vec::new());
    for cases in records.chunk_by(|a, b| a.question == b.question) {
        solvers.clear();
        solvers.extend(cases.iter().map(|record| data.solver(record)));
        solvers.dedup();
        let place = *places.entry_ref(&solvers[..]).or_insert_with(|| {
            line_ups.push(LineUp { instances: 0, records: Vec::new(), solvers: solvers.clone() });
            line_ups.len() - 1
        });
        line_ups[place].instances += 1;
        line_ups[place].records.extend(cases);
    }
    let weight = |line_up: &LineUp| Reverse((line_up.solvers.len() > 1, line_up.instances));
    line_ups.cold_sort_by(|one, other| weight(one).cmp(&weight(other)).then_with(|| one.solvers.cmp(&other.solvers)));
    line_ups
}
