//! The order in which cases run, and the shard in which each one runs.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::curves::hash;
use super::{CaseIndex, Plan, PlannedCase};
use crate::board::SeededRng;
use crate::record::InstanceId;
use crate::text::{InputError, grouped, input_error, parse_integer};

/// What a case still needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RemainingWork {
    Nothing,
    Everything,
    /// The case has its row, and lacks the samples from this repetition on.
    Samples(u32),
}

/// One instance's cases in one block.
struct Group {
    id: InstanceId,
    cases: Range<CaseIndex>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// How far through its instance the case runs, in parts of 2^32.
    time: u32,
    case: CaseIndex,
}

impl Plan {
    /// The cases that pass `wanted`, in the order to run them.
    ///
    /// Instances go by their ids, which shuffles them, and each one's solvers take turns in an order drawn from its id.
    /// So drift in the machine's speed favours no solver, and any first part of a sweep is a fair sample of the whole.
    pub fn schedule(&self, wanted: impl Fn(CaseIndex) -> bool) -> Vec<CaseIndex> {
        let count = (0..self.case_count()).filter(|&index| wanted(index)).count();
        let groups = self.sorted_groups(count, &wanted);
        let mut order = Vec::with_capacity(count);
        for instance in groups.chunk_by(|one, next| one.id == next.id) {
            let first = order.len();
            order.extend(instance.iter().flat_map(|group| group.cases.clone()).filter(|&index| wanted(index)));
            self.interleave(instance[0].id, &mut order[first..]);
        }
        order
    }

    /// Each instance's cases, as a range for each block that names it.
    pub fn cases_by_instance(&self) -> Vec<Vec<Range<CaseIndex>>> {
        let groups = self.sorted_groups(self.cases.len(), |_| true);
        let instances = groups.chunk_by(|one, next| one.id == next.id);
        instances.map(|groups| groups.iter().map(|group| group.cases.clone()).collect()).collect()
    }

    /// The most bytes that [`Plan::schedule`] takes for this many wanted cases, its result included.
    pub fn schedule_bytes(&self, wanted: u64) -> u64 {
        let groups = wanted.min(self.instances.len() as u64);
        let turns = if self.solvers.len() > 1 { wanted } else { 0 };
        groups * size_of::<Group>() as u64 + wanted * size_of::<CaseIndex>() as u64 + turns * size_of::<Turn>() as u64
    }

    /// The groups that have one of the `count` wanted cases, sorted by their ids and then in plan order.
    fn sorted_groups(&self, count: usize, wanted: impl Fn(CaseIndex) -> bool) -> Vec<Group> {
        let mut groups = Vec::with_capacity(count.min(self.instances.len()));
        for cases in self.instance_runs(0..self.case_count()) {
            if cases.clone().any(&wanted) {
                groups.push(Group { id: self.case(cases.start).instance_id(), cases });
            }
        }
        groups.sort_unstable_by_key(|group| (group.id, group.cases.start));
        groups
    }

    /// Spreads each solver's cases evenly among the cases of an instance, from a random phase.
    fn interleave(&self, instance: InstanceId, cases: &mut [CaseIndex]) {
        let solver_of = |index: CaseIndex| self.cases[index as usize].solver;
        if cases.iter().all(|&index| solver_of(index) == solver_of(cases[0])) {
            return;
        }
        let mut rng = SeededRng::new("schedule", &[instance.0]);
        let mut turns = Vec::with_capacity(cases.len());
        for own in cases.chunk_by(|&one, &next| solver_of(one) == solver_of(next)) {
            let phase = rng.bits() >> 32;
            for (&case, turn) in own.iter().zip(0u64..) {
                turns.push(Turn { time: ((turn << 32 | phase) / own.len() as u64) as u32, case });
            }
        }
        turns.sort_unstable();
        for (slot, turn) in cases.iter_mut().zip(turns) {
            *slot = turn.case;
        }
    }
}

/// One of `count` shares of a sweep. They are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shard {
    pub count: u32,
    pub number: u32,
}

impl Shard {
    pub const MAX_COUNT: u64 = 10_000;

    pub fn new(number: u64, count: u64) -> Result<Self, InputError> {
        if count > Self::MAX_COUNT {
            Err(input_error!("{count} is past the limit of {} shards", grouped(Self::MAX_COUNT)))
        } else if (1..=count).contains(&number) {
            Ok(Self { number: number as u32, count: count as u32 })
        } else {
            Err(input_error!("there is no shard {number}/{count}; shards count from 1, as in 1/4 to 4/4"))
        }
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (number, count) =
            text.split_once('/').ok_or_else(|| input_error!("`{text}` is not a shard; write I/N, as in 2/8"))?;
        Self::new(parse_integer(number)?, parse_integer(count)?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

/// An instance that is yet to be assigned to a shard.
struct Unassigned {
    cases: u32,
    size: u64,
    /// The index of the instance's first group. Groups are sorted by id, so this also orders instances by id.
    first_group: u32,
}

/// What a shard holds so far. The lightest load sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    cases: u32,
    work: u128,
    number: u16,
}

struct Loads(BinaryHeap<Reverse<Load>>);

impl Loads {
    fn new(count: u32) -> Self {
        Self((1..=count as u16).map(|number| Reverse(Load { cases: 0, work: 0, number })).collect())
    }

    /// Adds cases to the lightest shard, and returns its number.
    fn assign(&mut self, cases: u32, size: u64) -> u16 {
        let Some(mut lightest) = self.0.peek_mut() else { return 0 };
        let Reverse(load) = &mut *lightest;
        load.cases += cases;
        load.work += u128::from(size);
        load.number
    }
}

impl Plan {
    /// The numbers, in order, of the shards among `count` that have a case which passes the test.
    pub fn shards_with(&self, count: u32, test: impl Fn(CaseIndex) -> bool) -> Vec<u32> {
        let mut found = vec![false; count as usize + 1];
        for (number, index) in self.shard_numbers(count).into_iter().zip(0..) {
            found[usize::from(number)] |= test(index);
        }
        (1..=count).filter(|&number| found[number as usize]).collect()
    }

    /// For each case, the number of its shard among `count`. An instance's cases stay together, and under
    /// `skip_after` all the sizes of one order and seed do instead, since they depend on one another.
    ///
    /// Instances are assigned from the largest down, each to the shard with the fewest cases and then the least work,
    /// so that every shard gets its part of each size.
    pub fn shard_numbers(&self, count: u32) -> Vec<u16> {
        let mut loads = Loads::new(count);
        let mut numbers = vec![0; self.cases.len()];
        if self.has_skips() {
            self.assign_families(&mut loads, &mut numbers);
        }
        self.assign_instances(&mut loads, &mut numbers);
        numbers
    }

    /// The most bytes that [`Plan::shard_numbers`] takes, its result included.
    pub fn shard_bytes(&self) -> u64 {
        let per_instance = size_of::<Group>() + size_of::<Unassigned>();
        self.instances.len() as u64 * per_instance as u64 + self.cases.len() as u64 * size_of::<u16>() as u64
    }

    /// Assigns the cases under `skip_after`, a whole [family](PlannedCase::family) at a time.
    fn assign_families(&self, loads: &mut Loads, numbers: &mut [u16]) {
        let cases = || self.cases().filter(|&case| may_be_skipped(case));
        let mut sizes = HashMap::<u64, u32>::new();
        for case in cases() {
            *sizes.entry(hash(&case.family())).or_default() += 1;
        }
        let mut families = Vec::from_iter(sizes);
        families.sort_unstable_by_key(|&(family, size)| (Reverse(size), family));
        let shards: HashMap<_, _> =
            families.into_iter().map(|(family, size)| (family, loads.assign(size, 0))).collect();
        for case in cases() {
            numbers[case.index as usize] = shards[&hash(&case.family())];
        }
    }

    /// Assigns the other cases, a whole instance at a time.
    fn assign_instances(&self, loads: &mut Loads, numbers: &mut [u16]) {
        let groups = self.sorted_groups(self.cases.len(), |index| !may_be_skipped(self.case(index)));
        let mut instances = Vec::with_capacity(groups.len());
        let mut first_group = 0;
        for own in groups.chunk_by(|one, next| one.id == next.id) {
            let cases = own.iter().map(|group| group.cases.len() as u32).sum();
            instances.push(Unassigned { cases, size: self.case(own[0].cases.start).size(), first_group });
            first_group += own.len() as u32;
        }
        instances.sort_unstable_by_key(|instance| (Reverse((instance.cases, instance.size)), instance.first_group));
        for instance in instances {
            let number = loads.assign(instance.cases, instance.size);
            let rest = &groups[instance.first_group as usize..];
            for group in rest.iter().take_while(|group| group.id == rest[0].id) {
                numbers[group.cases.start as usize..group.cases.end as usize].fill(number);
            }
        }
    }
}

fn may_be_skipped(case: PlannedCase) -> bool {
    case.settings().skip_after.is_some()
}
