//! What makes points unlike: the things that each one mixes, and the instances that each one met.

use std::collections::HashMap;
use std::hash::Hash;

use crate::analysis::{Dataset, Record};
use crate::record::Instance;

type Differs = fn(&Instance, &Instance) -> bool;

/// Starts, ends and board seeds are left out, since they are there to be pooled.
const KINDS: [(&str, Differs); 7] = [
    ("shapes", |a, b| a.board_shape != b.board_shape),
    ("board sizes", |a, b| (a.rows, a.cols) != (b.rows, b.cols)),
    ("pieces", |a, b| a.piece != b.piece),
    ("values of k", |a, b| a.k != b.k),
    ("open and closed tours", |a, b| a.closed != b.closed),
    ("kinds of start", |a, b| a.start != b.start),
    ("given and free ends", |a, b| a.end().is_some() != b.end().is_some()),
];

/// The things of which some group has more than one. Each group's cases are by instance.
pub(crate) fn pooled(data: &Dataset, groups: &[&[&Record]], counts_solvers: bool) -> Vec<&'static str> {
    let mut found = [false; KINDS.len()];
    for records in groups {
        let first = data.instance(records[0]);
        for cases in records.chunk_by(|a, b| a.question == b.question).skip(1) {
            let other = data.instance(cases[0]);
            found.iter_mut().zip(KINDS).for_each(|(found, (_, differs))| *found |= differs(&first, &other));
        }
    }
    let has_solvers = |records: &&[&Record]| records.iter().any(|it| data.solver(it) != data.solver(records[0]));
    let solvers = (counts_solvers && groups.iter().any(has_solvers)).then_some("solvers");
    solvers.into_iter().chain(KINDS.iter().zip(found).filter(|(_, found)| *found).map(|(kind, _)| kind.0)).collect()
}

/// The places of two groups that share a key, and so invite comparison, but not their instances.
pub(crate) fn unequal_pair<K: Hash + Eq>(groups: &[&[&Record]], key: impl Fn(usize) -> K) -> Option<(usize, usize)> {
    let instances = |place: usize| groups[place].chunk_by(|a, b| a.question == b.question).map(|it| it[0].question);
    let mut firsts = HashMap::new();
    (0..groups.len()).find_map(|place| {
        let first = *firsts.entry(key(place)).or_insert(place);
        (first != place && !instances(first).eq(instances(place))).then_some((first, place))
    })
}
