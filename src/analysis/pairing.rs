//! Solvers side by side on the same instances.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::stats::{Interval, MAX_UNITS, Mean, bootstrap};
use super::{Dataset, Measure, Record};
use crate::record::Status;

/// With this many boards, the boards are the independent units.
const MIN_BOARDS: usize = 10;

/// How a solver fared on one solvable instance, over all its orders and seeds there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    pub question: u32,
    pub board: u32,
    solved: u32,
    cases: u32,
    /// The mean log cost of the solved ones; or else that of those which a limit stopped; or else NaN.
    log_bound: f64,
    is_bound: bool,
}

impl Standing {
    /// Of one solver's cases on one instance. None if it is impossible, or the solver applies to none.
    #[inline]
    pub fn of(data: &Dataset, measure: &Measure, cases: &[&Record]) -> Option<Self> {
        let (mut solved, mut attempts) = (0, 0);
        let (mut of_solved, mut of_limited) = (Mean::default(), Mean::default());
        for &record in cases.iter().filter(|record| record.status != Status::Unsupported) {
            let log_cost = || measure.of(data, record).filter(|&cost| cost > 0.0).map(f64::ln);
            attempts += 1;
            if record.status == Status::Solved {
                solved += 1;
                log_cost().into_iter().for_each(|log_cost| of_solved.add(log_cost));
            } else if record.status.is_limit() && measure.only_grows() {
                log_cost().into_iter().for_each(|log_cost| of_limited.add(log_cost));
            }
        }
        (attempts > 0 && data.is_solvable(cases[0])).then(|| Self {
            question: cases[0].question,
            board: data.question(cases[0]).board,
            solved,
            cases: attempts,
            log_bound: of_solved.value().or(of_limited.value()).unwrap_or(f64::NAN),
            is_bound: of_solved.value().is_none(),
        })
    }

    /// The solved cases among all.
    pub fn shares(&self) -> Mean {
        Mean { sum: self.solved.into(), count: self.cases.into() }
    }

    pub fn success(&self) -> f64 {
        f64::from(self.solved) / f64::from(self.cases)
    }

    /// The mean log cost of the solved cases.
    pub fn log_cost(&self) -> Option<f64> {
        (!self.is_bound).then_some(self.log_bound)
    }

    /// That, or else the mean log cost at which a limit stopped them: a lower bound.
    pub fn log_bound(&self) -> Option<f64> {
        (!self.log_bound.is_nan()).then_some(self.log_bound)
    }
}

/// The standings of one solver, whose cases are in the order of their questions.
pub(super) fn standings(data: &Dataset, measure: &Measure, records: &[&Record]) -> impl Iterator<Item = Standing> {
    records.chunk_by(|a, b| a.question == b.question).filter_map(|cases| Standing::of(data, measure, cases))
}

/// What the bootstrap and the tests take to be independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Board,
    Instance,
}

/// A difference on each of some instances, gathered into independent units.
///
/// Starts on one board are alike, so boards are the units if there are enough. Past [`MAX_UNITS`], a unit joins an
/// earlier one at random: sums of independent units are independent too, and the memory stays bounded.
#[derive(Default)]
pub(crate) struct PairedDifferences {
    by_instance: Vec<Mean>,
    by_board: Vec<Mean>,
    /// The places in `by_board` of the first boards.
    boards: HashMap<u32, usize>,
    total: Mean,
}

fn random_pool(unit: u64) -> usize {
    (xxh3_64(&unit.to_le_bytes()) % MAX_UNITS as u64) as usize
}

impl PairedDifferences {
    #[inline]
    pub fn push(&mut self, board: u32, difference: f64) {
        if self.by_instance.len() < MAX_UNITS {
            self.by_instance.push(Mean { sum: difference, count: 1.0 });
        } else {
            self.by_instance[random_pool(self.total.count as u64)].add(difference);
        }
        let place = self.boards.get(&board).copied().unwrap_or_else(|| self.add_board(board));
        self.by_board[place].add(difference);
        self.total.add(difference);
    }

    fn add_board(&mut self, board: u32) -> usize {
        if self.by_board.len() == MAX_UNITS {
            return random_pool(board.into());
        }
        self.boards.insert(board, self.by_board.len());
        self.by_board.push(Mean::default());
        self.by_board.len() - 1
    }

    pub fn unit(&self) -> Unit {
        if self.by_board.len() >= MIN_BOARDS { Unit::Board } else { Unit::Instance }
    }

    fn units(&self) -> &[Mean] {
        if self.unit() == Unit::Board { &self.by_board } else { &self.by_instance }
    }

    /// The sum and the number of the differences.
    pub fn total(&self) -> Mean {
        self.total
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

/// Each difference comes after its board.
impl FromIterator<(u32, f64)> for PairedDifferences {
    fn from_iter<I: IntoIterator<Item = (u32, f64)>>(differences: I) -> Self {
        let mut all = Self::default();
        differences.into_iter().for_each(|(board, difference)| all.push(board, difference));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::stats::sign_flip_test;
    use crate::draws::Draws;

    /// Each board has a luck of its own, which its three starts share.
    #[test]
    fn pooled_boards_keep_the_false_alarm_rate_and_find_a_small_lead() {
        let p_value = |trial: u64, lead: f64| {
            let mut draws = Draws::new("pooling", &[trial]);
            let lucks = (0..5000).map(|board| (board, draws.below(2001) as f64 / 1000.0 - 1.0 + lead));
            sign_flip_test(&PairedDifferences::from_iter(lucks.flat_map(|luck| [luck; 3])).sums()).unwrap()
        };
        let alarms = (0..200).filter(|&trial| p_value(trial, 0.0) < 0.05).count();
        assert!((3..=18).contains(&alarms), "{alarms} alarms in 200");
        assert!(p_value(0, 0.05) < 0.001);
    }
}
