//! Paired differences between two solvers on the same instances, gathered into independent units for the tests.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::stats::{Interval, MAX_UNITS, Mean, TIE, bootstrap, share_variance, test_of_shares};
use super::{Dataset, Measure, Record, by_instance};
use crate::record::Status;

/// With this many boards, the boards are the independent units.
const MIN_BOARDS: usize = 10;

/// How a solver fared on one solvable instance, over all its orders and seeds there.
#[derive(Clone, Copy, Debug)]
pub(super) struct InstanceScore {
    pub instance_index: u32,
    pub keys: UnitKeys,
    cases: u32,
    solved: u32,
    pub skipped: u32,
    /// The mean log cost of the solved cases.
    pub log_cost: Option<f64>,
    /// Whether a limit stopped some case, or it was skipped.
    pub is_cut_short: bool,
    /// The mean log cost with each stopped case counted at what it had spent. None if one of those has no cost.
    least_log_cost: Option<f64>,
}

impl InstanceScore {
    /// Sums up one solver's cases on one instance. None if the instance is impossible, or no case is supported.
    pub fn of(data: &Dataset, measure: &Measure, cases: &[&Record]) -> Option<Self> {
        let count = |test: fn(Status) -> bool| cases.iter().filter(|record| test(record.status)).count() as u32;
        let attempts = count(|status| status != Status::Unsupported);
        if attempts == 0 || !data.is_solvable(cases[0]) {
            return None;
        }
        let log_costs = |test: fn(Status) -> bool| -> Mean {
            let costs = cases.iter().filter(|record| test(record.status)).filter_map(|record| measure.of(data, record));
            costs.filter(|&cost| cost > 0.0).map(f64::ln).collect()
        };
        let of_solved = log_costs(|status| status == Status::Solved);
        let of_stopped = log_costs(Status::is_limit);
        let stopped = count(Status::is_limit);
        let info = data.instance_info(cases[0]);
        let has_bound = stopped == 0 || (measure.only_grows() && of_stopped.count == f64::from(stopped));
        Some(Self {
            instance_index: cases[0].instance_index,
            keys: UnitKeys { board: info.board, instance: info.content_hash },
            cases: attempts,
            solved: count(|status| status == Status::Solved),
            skipped: count(|status| status == Status::Skipped),
            log_cost: of_solved.value(),
            is_cut_short: stopped > 0,
            least_log_cost: Mean::merged([of_solved, of_stopped]).value().filter(|_| has_bound),
        })
    }

    /// The solved cases among all, if every skipped one fails and if every one succeeds.
    fn outcomes(&self) -> [Mean; 2] {
        [self.solved, self.solved + self.skipped].map(|solved| Mean { sum: solved.into(), count: self.cases.into() })
    }

    /// The least and the most that the share of solved cases can be.
    pub fn success(&self) -> [f64; 2] {
        self.outcomes().map(|solved| solved.sum / solved.count)
    }

    /// Whether the solver has a cost here, or might have had one without limits.
    fn may_have_cost(&self) -> bool {
        self.log_cost.is_some() || self.is_cut_short
    }
}

/// One solver's score on each instance, from its cases sorted by instance.
pub(super) fn instance_scores(
    data: &Dataset,
    measure: &Measure,
    records: &[&Record],
) -> impl Iterator<Item = InstanceScore> {
    by_instance(records).filter_map(|cases| InstanceScore::of(data, measure, cases))
}

/// One solver's success minus another's. Each pair holds the worst and the best that skipped cases could make of it.
#[derive(Default)]
pub(super) struct SuccessGap {
    differences: [PairedDifferences; 2],
    /// The variance that the seeds' luck alone gives each total.
    luck: [f64; 2],
}

impl SuccessGap {
    pub fn add(&mut self, ours: &InstanceScore, theirs: &InstanceScore) {
        for (side, opposite) in [(0, 1), (1, 0)] {
            self.differences[side].push(ours.keys, ours.success()[side] - theirs.success()[opposite]);
            self.luck[side] += share_variance([ours.outcomes()[side], theirs.outcomes()[opposite]]);
        }
    }

    /// The worst and the best mean difference over the instances.
    pub fn range(&self) -> Option<Interval> {
        let [worst, best] = &self.differences;
        Some(Interval { low: worst.total.value()?, high: best.total.value()? })
    }

    /// The p-value of a difference that is to hold however the skipped cases go.
    pub fn p_value(&self) -> Option<f64> {
        let [worst, best] = [0, 1].map(|side| test_of_shares(&self.differences[side].sums(), self.luck[side]));
        let Interval { low, high } = self.range()?;
        let p_value = worst?.max(best?);
        Some(if low < -TIE && high > TIE { 1.0 } else { p_value })
    }

    pub fn unit(&self) -> TestUnit {
        self.differences[0].unit()
    }
}

/// A lower bound on the cost ratio that two solvers would have without limits.
///
/// Counting a stopped case at what it had spent can only understate its solver's cost. That bounds the ratio only if
/// the other solver's cost is known on every instance, since a limit on that side could move the ratio by any amount.
#[derive(Default)]
pub(super) struct RatioBound {
    log_ratio: Mean,
    /// The number of instances on which the solver in the numerator was stopped.
    pub stopped: u64,
    is_unbounded: bool,
}

impl RatioBound {
    pub fn add(&mut self, numerator: &InstanceScore, denominator: &InstanceScore) {
        if !numerator.may_have_cost() || !denominator.may_have_cost() {
            return;
        }
        self.stopped += u64::from(numerator.is_cut_short);
        match numerator.least_log_cost.zip(denominator.log_cost.filter(|_| !denominator.is_cut_short)) {
            Some((numerator, denominator)) => self.log_ratio.add(numerator - denominator),
            None => self.is_unbounded = true,
        }
    }

    pub fn ratio(&self) -> Option<f64> {
        self.log_ratio.value().filter(|_| !self.is_unbounded).map(f64::exp)
    }
}

/// What the bootstrap and the tests take to be independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TestUnit {
    Board,
    Instance,
}

/// The board and the instance that a difference belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UnitKeys {
    pub board: u32,
    pub instance: u64,
}

/// Values gathered by their keys. Past [`MAX_UNITS`], a new key joins an earlier one at random: sums of independent
/// units are independent too, and the memory stays bounded.
#[derive(Default)]
struct Units {
    means: Vec<Mean>,
    indices: HashMap<u64, usize>,
}

impl Units {
    fn add(&mut self, key: u64, value: f64) {
        let index = match self.indices.get(&key) {
            Some(&index) => index,
            None if self.means.len() == MAX_UNITS => (xxh3_64(&key.to_le_bytes()) % MAX_UNITS as u64) as usize,
            None => {
                self.indices.insert(key, self.means.len());
                self.means.push(Mean::default());
                self.means.len() - 1
            }
        };
        self.means[index].add(value);
    }
}

/// A difference on each of some instances, gathered into independent units.
///
/// Starts on one board are alike, so boards are the units if there are enough.
#[derive(Default)]
pub(crate) struct PairedDifferences {
    by_instance: Units,
    by_board: Units,
    /// The sum and the number of the differences.
    pub total: Mean,
}

impl PairedDifferences {
    pub fn push(&mut self, keys: UnitKeys, difference: f64) {
        self.by_board.add(keys.board.into(), difference);
        if self.unit() == TestUnit::Instance {
            self.by_instance.add(keys.instance, difference);
        }
        self.total.add(difference);
    }

    /// Adds a difference that is an instance of its own.
    pub fn push_on_board(&mut self, board: u32, difference: f64) {
        self.push(UnitKeys { board, instance: self.total.count as u64 }, difference);
    }

    pub fn unit(&self) -> TestUnit {
        if self.by_board.means.len() >= MIN_BOARDS { TestUnit::Board } else { TestUnit::Instance }
    }

    fn units(&self) -> &[Mean] {
        if self.unit() == TestUnit::Board { &self.by_board.means } else { &self.by_instance.means }
    }

    /// The mean difference of each unit.
    pub fn by_unit(&self) -> Vec<f64> {
        self.units().iter().filter_map(|unit| unit.value()).collect()
    }

    /// The sum of each unit's differences.
    pub fn sums(&self) -> Vec<f64> {
        self.units().iter().map(|unit| unit.sum).collect()
    }

    pub fn interval(&self) -> Option<Interval> {
        bootstrap(self.units())
    }
}

/// Collects pairs of a board and a difference.
impl FromIterator<(u32, f64)> for PairedDifferences {
    fn from_iter<I: IntoIterator<Item = (u32, f64)>>(differences: I) -> Self {
        let mut all = Self::default();
        differences.into_iter().for_each(|(board, difference)| all.push_on_board(board, difference));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::stats::sign_flip_test;
    use crate::board::SeededRng;

    /// Each board has a luck of its own, which its three starts share.
    #[test]
    fn pooled_boards_keep_the_false_alarm_rate_and_find_a_small_lead() {
        let p_value = |trial: u64, lead: f64| {
            let mut rng = SeededRng::new("pooling", &[trial]);
            let lucks = (0..5000).map(|board| (board, rng.below(2001) as f64 / 1000.0 - 1.0 + lead));
            sign_flip_test(&PairedDifferences::from_iter(lucks.flat_map(|luck| [luck; 3])).sums()).unwrap()
        };
        let alarms = (0..200).filter(|&trial| p_value(trial, 0.0) < 0.05).count();
        assert!((3..=18).contains(&alarms), "{alarms} alarms in 200");
        assert!(p_value(0, 0.05) < 0.001);
    }
}
