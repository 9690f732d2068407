//! From the times of sets to a ratio, its interval and a verdict.
//!
//! Each pair has a log ratio of its own, and the estimate is the mean of those, so a slowdown on a few pairs is diluted
//! but never trimmed away. The interval is a jackknife's: the rounds are cut into blocks, the estimate is made again
//! without each block in turn, and the spread of those estimates gives the standard error. All that the sets of a
//! block share, such as their processes, thus counts as noise. So does the difference between pairs where they were
//! met in one block only, as when time allows only a sample of them.

use std::collections::BTreeMap;

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::contest::FAIR_SAMPLE;
use super::{Contest, DuelOptions, DuelSide, LeftOut};
use crate::analysis::stats::{Interval, Mean};
use crate::analysis::{SpeedVerdict, group_by};

/// What a contest has shown.
pub(crate) struct ContestResult<'a> {
    /// The names of the solver and the baseline.
    pub names: [&'a str; 2],
    /// The ratio to report, which is `typical` or `of_means`. None if no pair could be compared.
    pub estimate: Option<TimeRatio>,
    /// The ratio of undisturbed solves, which is by far the more precise one.
    pub typical: Option<TimeRatio>,
    /// The ratio of the mean times, in which a solver's own slow solves count.
    pub of_means: Option<TimeRatio>,
    /// Whether `typical` and `of_means` clearly differ.
    pub do_means_differ: bool,
    /// Whether their verdicts differ too, so that the mean times decide.
    pub is_by_means: bool,
    pub verdict: SpeedVerdict,
    /// Whether the interval is as narrow as was asked.
    pub is_precise: bool,
    /// The number of pairs in the ratio.
    pub pairs: usize,
    pub bouts: usize,
    /// The number of pairs in the ratio on which both sides gave up.
    pub given_up: usize,
    /// The number of pairs in the ratio on which the sides counted different nodes.
    pub other_nodes: usize,
    pub left_out: BTreeMap<LeftOut, usize>,
    /// The side whose times include a program's overhead, if the other side's do not.
    pub side_with_overhead: Option<DuelSide>,
}

impl Contest<'_> {
    pub fn names(&self) -> [&str; 2] {
        self.matchup.sides.each_ref().map(|side| side.about.name.as_str())
    }

    pub fn standing(&self) -> ContestResult<'_> {
        let counted = Vec::from_iter(self.pairs.iter().filter(|pair| pair.has_set && pair.left_out.is_none()));
        let (typical, of_means) = (self.estimate(), self.estimate_of_means());
        let intervals = [typical, of_means].map(|estimate| estimate?.interval);
        let verdicts = intervals.map(|it| it.map_or(SpeedVerdict::Inconclusive, |it| verdict(it, self.options)));
        let do_means_differ = intervals[0].zip(intervals[1]).is_some_and(|(typical, means)| {
            (means.low / typical.high).max(typical.low / means.high) > self.options.precision
        });
        let is_by_means = do_means_differ && verdicts[0] != verdicts[1];
        let (estimate, verdict) = if is_by_means { (of_means, verdicts[1]) } else { (typical, verdicts[0]) };
        let has_overhead = |side: DuelSide| self.has_overhead[side as usize];
        let mut standing = ContestResult {
            names: self.names(),
            estimate,
            typical,
            of_means,
            do_means_differ,
            is_by_means,
            verdict,
            is_precise: typical.is_some_and(|typical| typical.is_within(self.options.precision)),
            pairs: counted.len(),
            bouts: self.counted_bouts().count(),
            given_up: counted.iter().filter(|pair| pair.has_given_up).count(),
            other_nodes: counted.iter().filter(|pair| pair.has_other_nodes).count(),
            left_out: self.left_out(counted.len()),
            side_with_overhead: DuelSide::BOTH
                .into_iter()
                .find(|&side| has_overhead(side) && !has_overhead(side.other())),
        };
        standing.verdict = standing.overall_verdict();
        standing
    }

    fn left_out(&self, counted: usize) -> BTreeMap<LeftOut, usize> {
        let reasons = self.pairs.iter().filter_map(|pair| pair.left_out);
        let mut counts = BTreeMap::from_iter(reasons.counts());
        let not_reached = self.matchup.pairs.len() - counted - counts.values().sum::<usize>();
        counts.extend([(LeftOut::NotReached, not_reached), (LeftOut::Unpaired, self.matchup.unpaired)]);
        counts.retain(|_, count| *count > 0);
        counts
    }
}

/// The verdict of an interval alone. Without a threshold, an interval as narrow as the precision is never inconclusive.
fn verdict(Interval { low, high }: Interval, options: DuelOptions) -> SpeedVerdict {
    if high.max(1.0 / low) <= options.margin() {
        SpeedVerdict::Same
    } else if low > options.threshold {
        SpeedVerdict::Slower
    } else if 1.0 / high > options.threshold {
        SpeedVerdict::Faster
    } else {
        SpeedVerdict::Inconclusive
    }
}

impl ContestResult<'_> {
    pub fn has_fault(&self) -> bool {
        self.left_out.keys().any(|reason| reason.is_fault())
    }

    /// Adjusts the interval's verdict for what the interval does not cover: limits, faults and pairs that were not
    /// reached.
    fn overall_verdict(&self) -> SpeedVerdict {
        let has = |reason| self.left_out.contains_key(&reason);
        let is_shown_behind = |side, verdict| self.verdict == verdict || has(LeftOut::Outrun(side));
        let may_be_behind = |side, verdict| is_shown_behind(side, verdict) || has(LeftOut::Limited(side));
        let may_be_slower = may_be_behind(DuelSide::Solver, SpeedVerdict::Slower);
        let may_be_faster = may_be_behind(DuelSide::Baseline, SpeedVerdict::Faster);
        match (may_be_slower, may_be_faster) {
            _ if self.has_fault() => SpeedVerdict::Inconclusive,
            (true, false) if is_shown_behind(DuelSide::Solver, SpeedVerdict::Slower) => SpeedVerdict::Slower,
            (false, true) if is_shown_behind(DuelSide::Baseline, SpeedVerdict::Faster) => SpeedVerdict::Faster,
            (false, false) if !has(LeftOut::NotReached) || self.pairs >= FAIR_SAMPLE => self.verdict,
            _ => SpeedVerdict::Inconclusive,
        }
    }
}

/// The share of a pair's log ratios that is dropped at each end, where the disturbed sets lie.
const TRIM: f64 = 0.25;
const MOST_BLOCKS: usize = 64;
const FEWEST_BLOCKS: usize = 3;

/// The times of the solver and the baseline in one set.
#[derive(Clone, Copy)]
pub(super) struct SetTimes {
    pub pair: u32,
    pub round: u32,
    pub times: [f64; 2],
}

/// The solver's time over the baseline's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeRatio {
    pub ratio: f64,
    pub interval: Option<Interval>,
    pub rounds: u32,
}

#[derive(Clone, Copy)]
struct BlockSet {
    block: usize,
    times: [f64; 2],
    log_ratio: f64,
}

impl TimeRatio {
    /// Whether the ends of the interval differ by at most this factor.
    pub(super) fn is_within(self, precision: f64) -> bool {
        self.interval.is_some_and(|interval| interval.high / interval.low <= precision)
    }

    /// The ratio by the trimmed mean of each pair's log ratios. The sets must be in the order of their rounds.
    pub(super) fn typical(sets: &[SetTimes], confidence: f64) -> Option<Self> {
        Self::jackknife(sets, confidence, trimmed_mean)
    }

    /// The ratio by each pair's mean times, in which a rare slow solve counts in full.
    pub(super) fn of_means(sets: &[SetTimes], confidence: f64) -> Option<Self> {
        Self::jackknife(sets, confidence, |points| {
            let total = |side: usize| points.iter().map(|point| point.times[side]).sum::<f64>();
            total(0).ln() - total(1).ln()
        })
    }

    /// `log_ratio_of` gets some of a pair's points, sorted by their log ratios.
    fn jackknife(sets: &[SetTimes], confidence: f64, log_ratio_of: impl Fn(&[BlockSet]) -> f64) -> Option<Self> {
        let rounds = Vec::from_iter(sets.chunk_by(|one, next| one.round == next.round));
        let blocks = rounds.len().min(MOST_BLOCKS);
        let mut whole = Mean::default();
        // What the mean over pairs gains and loses without each block.
        let mut changes = vec![Mean::default(); blocks];
        let mut freedom = DegreesOfFreedom::default();
        for points in points_by_pair(&rounds, blocks) {
            let own = log_ratio_of(&points);
            whole.add(own);
            let own_blocks = group_by(&points, |point| point.block);
            freedom.add_pair(points.len(), own_blocks.len());
            for &block in own_blocks.keys() {
                let rest = Vec::from_iter(points.iter().copied().filter(|point| point.block != block));
                changes[block].merge(match rest[..] {
                    [] => Mean { sum: -own, count: -1.0 },
                    _ => Mean { sum: log_ratio_of(&rest) - own, count: 0.0 },
                });
            }
        }
        let center = whole.value()?;
        let without = Vec::from_iter(changes.into_iter().filter_map(|change| Mean::merged([whole, change]).value()));
        let interval = (blocks >= FEWEST_BLOCKS).then(|| interval(center, &without, freedom, confidence)).flatten();
        Some(Self { ratio: center.exp(), interval, rounds: rounds.len() as u32 })
    }
}

fn points_by_pair(rounds: &[&[SetTimes]], blocks: usize) -> impl Iterator<Item = Vec<BlockSet>> {
    let in_blocks = rounds.iter().enumerate().flat_map(|(index, sets)| {
        let block = index * blocks / rounds.len();
        sets.iter().map(move |set_times| (block, set_times))
    });
    group_by(in_blocks, |(_, set_times)| set_times.pair).into_values().map(|sets| {
        let point =
            |(block, &SetTimes { times, .. })| BlockSet { block, times, log_ratio: times[0].ln() - times[1].ln() };
        let mut points = Vec::from_iter(sets.into_iter().map(point));
        points.sort_unstable_by(|one, other| one.log_ratio.total_cmp(&other.log_ratio));
        points
    })
}

/// A point that the cut goes through counts in part, so that the mean moves smoothly as points are left out.
fn trimmed_mean(sorted: &[BlockSet]) -> f64 {
    let count = sorted.len() as f64;
    let (from, to) = (TRIM * count, (1.0 - TRIM) * count);
    let kept = |index: usize| (index as f64 + 1.0).min(to) - (index as f64).max(from);
    let weighed = (from as usize..to.ceil() as usize).map(|index| kept(index) * sorted[index].log_ratio);
    weighed.sum::<f64>() / (to - from)
}

/// Student's interval around `center`, from the estimates that each lack one block.
fn interval(center: f64, without: &[f64], freedom: DegreesOfFreedom, confidence: f64) -> Option<Interval> {
    let blocks = without.len() as f64;
    let mean = without.iter().sum::<f64>() / blocks;
    let variance = without.iter().map(|one| (one - mean).powi(2)).sum::<f64>() * (blocks - 1.0) / blocks;
    let student = StudentsT::new(0.0, 1.0, freedom.degrees().min(blocks - 1.0)).ok()?;
    let reach = variance.sqrt() * student.inverse_cdf(confidence.midpoint(1.0));
    Some(Interval { low: center - reach, high: center + reach }.exp())
}

/// Welch and Satterthwaite's degrees of freedom, taking all sets to be equally noisy. They are few if most of the
/// uncertainty lies in a costly pair that had few sets, however many rounds the others had.
#[derive(Clone, Copy, Default)]
struct DegreesOfFreedom {
    variance: f64,
    variance_uncertainty: f64,
}

impl DegreesOfFreedom {
    fn add_pair(&mut self, sets: usize, blocks: usize) {
        let variance = 1.0 / sets as f64;
        self.variance += variance;
        self.variance_uncertainty += variance * variance / (blocks - 1).max(1) as f64;
    }

    fn degrees(self) -> f64 {
        self.variance * self.variance / self.variance_uncertainty
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::SeededRng;

    const CONFIDENCE: f64 = 0.99;
    const DUELS: usize = 200;
    const TERMS: DuelOptions =
        DuelOptions { precision: 1.005, threshold: 1.0, time: std::time::Duration::ZERO, is_by_wall: false, seed: 0 };

    /// A machine on which each process has a pace of its own, and one slice in ten is held up.
    struct Machine {
        rng: SeededRng,
        between_processes: f64,
    }

    impl Machine {
        fn uniform(&mut self) -> f64 {
            (self.rng.bits() >> 11) as f64 / (1u64 << 53) as f64
        }

        fn normal(&mut self) -> f64 {
            (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
        }

        /// Simulates one set for each pair, given the pair's true log ratio.
        fn round(&mut self, round: u32, pairs: impl IntoIterator<Item = (u32, f64)>) -> Vec<SetTimes> {
            let solve_times = [(); 2].map(|()| self.between_processes * self.normal());
            let set = |(pair, truth): (u32, f64)| {
                let times = [solve_times[0] + truth, solve_times[1]].map(|solve| {
                    let delay = if self.rng.below(10) == 0 { self.uniform() } else { 0.0 };
                    (solve + 0.005 * self.normal() + delay).exp()
                });
                SetTimes { pair, round, times }
            };
            pairs.into_iter().map(set).collect()
        }
    }

    fn machine(between_processes: f64) -> Machine {
        Machine { rng: SeededRng::new("simulated duels", &[]), between_processes }
    }

    fn interval_of(sets: &[SetTimes]) -> Interval {
        TimeRatio::typical(sets, CONFIDENCE).unwrap().interval.unwrap()
    }

    fn misses(intervals: &[Interval], log_ratio: f64) -> usize {
        intervals.iter().filter(|interval| !(interval.low..=interval.high).contains(&log_ratio.exp())).count()
    }

    /// Duels that are looked at every five rounds, and stop on their width or after 45.
    fn stopped_duels(log_ratio: f64) -> Vec<Interval> {
        let mut machine = machine(0.003);
        let duel = |_| {
            let mut sets = Vec::new();
            for round in 1..=45 {
                sets.extend(machine.round(round, [(0, log_ratio); 5]));
                let interval = (round >= 20 && round % 5 == 0).then(|| interval_of(&sets));
                if interval.is_some_and(|interval| interval.high / interval.low <= TERMS.precision) {
                    break;
                }
            }
            interval_of(&sets)
        };
        (0..DUELS).map(duel).collect()
    }

    #[test]
    fn twins_seldom_raise_an_alarm_and_one_percent_is_found() {
        let count =
            |intervals: &[Interval], wanted| intervals.iter().filter(|&&it| verdict(it, TERMS) == wanted).count();
        let (twins, unequal) = (stopped_duels(0.0), stopped_duels(0.01));
        assert!(misses(&twins, 0.0) <= 6 && misses(&unequal, 0.01) <= 6);
        assert!(count(&twins, SpeedVerdict::Slower) + count(&twins, SpeedVerdict::Faster) <= 4);
        assert!(count(&twins, SpeedVerdict::Same) >= 180);
        assert_eq!(count(&unequal, SpeedVerdict::Slower), DUELS);
    }

    #[test]
    fn the_interval_covers_the_spread_between_processes_however_many_sets_each_has() {
        let mut machine = machine(0.03);
        let mut duel = || Vec::from_iter((0..6).flat_map(|round| machine.round(round, [(0, 0.0); 40])));
        let intervals = Vec::from_iter((0..DUELS).map(|_| interval_of(&duel())));
        assert!(misses(&intervals, 0.0) <= 10, "{}", misses(&intervals, 0.0));
    }

    #[test]
    fn the_interval_of_a_sample_of_unlike_pairs_covers_the_mean_of_all() {
        let mut machine = machine(0.003);
        let duel = |_| {
            let pairs = Vec::from_iter((0..60).map(|pair| (pair, 0.1 + 0.3 * machine.normal())));
            let rounds =
                pairs.chunks(4).zip(0..).flat_map(|(pairs, round)| machine.round(round, pairs.iter().copied()));
            interval_of(&Vec::from_iter(rounds))
        };
        assert!(misses(&Vec::from_iter((0..DUELS).map(duel)), 0.1) <= 6);
    }

    #[test]
    fn the_interval_covers_a_costly_pair_with_few_sets() {
        let mut machine = machine(0.003);
        let duel = |_| {
            let pairs = |round| if round % 10 == 0 { vec![(1, 0.2)] } else { vec![(0, 0.0); 5] };
            interval_of(&Vec::from_iter((0..30).flat_map(|round| machine.round(round, pairs(round)))))
        };
        assert!(misses(&Vec::from_iter((0..DUELS).map(duel)), 0.1) <= 6);
    }

    #[test]
    fn a_slow_pair_is_not_trimmed_away_and_a_slow_set_is() {
        let set_times = |round, pair| {
            let own = if pair == 0 { 1024.0 } else { 1.0 } * if round == 0 { 9.0 } else { 1.0 };
            SetTimes { pair, round, times: [own, 1.0] }
        };
        let sets = Vec::from_iter((0..8).flat_map(|round| (0..10).map(move |pair| set_times(round, pair))));
        assert!((TimeRatio::typical(&sets, CONFIDENCE).unwrap().ratio - 2.0).abs() < 1e-9);
        assert!((TimeRatio::of_means(&sets, CONFIDENCE).unwrap().ratio - 4.0).abs() < 1e-9);
    }

    #[test]
    fn same_needs_the_whole_interval_within_the_margin() {
        for (low, high, threshold, expected) in [
            (0.996, 1.004, 1.0, SpeedVerdict::Same),
            (1.001, 1.004, 1.0, SpeedVerdict::Same),
            (0.999, 1.006, 1.0, SpeedVerdict::Inconclusive),
            (1.002, 1.02, 1.0, SpeedVerdict::Slower),
            (1.002, 1.02, 1.03, SpeedVerdict::Same),
            (1.02, 1.04, 1.03, SpeedVerdict::Inconclusive),
            (0.9, 0.96, 1.03, SpeedVerdict::Faster),
        ] {
            assert_eq!(verdict(Interval { low, high }, DuelOptions { threshold, ..TERMS }), expected, "{low} {high}");
        }
    }
}
