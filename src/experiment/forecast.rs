//! Predicting how long a plan's cases take from those that have run. The progress bar and the pilot share this model.
//!
//! Cases with the same problem, solver and limits lie on one *cost curve*, which is divided into *buckets* by size.
//! Cost is assumed to rise with size. Where the observed buckets say otherwise, neighbours are pooled into one
//! *plateau* (isotonic regression, by pooling adjacent violators), which evens out the luck of a few cases. A bucket
//! between two plateaus is interpolated, and one beyond the last follows the curve's growth so far, up to the time
//! limit.

use std::ops::Range;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use itertools::Itertools;

use crate::analysis::group_by;
use crate::analysis::stats::Mean;
use crate::board::SeededRng;
use crate::plan::{CaseIndex, Plan, PlannedCase};
use crate::record::Status;
use crate::runner::CaseSettings;
use crate::solver::{Problem, SolverName};

/// The number of buckets for each doubling of the size.
const BUCKETS_PER_OCTAVE: f64 = 4.0;
/// A solver with more settings than this has one cost curve for them all.
const MOST_SETTINGS_APART: usize = 16;

pub(super) struct Forecast<'a> {
    pub plan: &'a Plan,
    /// For each solver, the solver whose cost curves it uses.
    curve_solvers: Vec<usize>,
    /// The buckets of each curve in turn, from the smallest size up.
    pub buckets: Vec<SizeBucket>,
    pub curves: Vec<CostCurve>,
    /// The index in `buckets` of each bucket's key.
    indices: HashMap<BucketKey, usize>,
    next_skip_update: Instant,
}

pub(super) struct CostCurve {
    pub buckets: Range<usize>,
    /// The time limit of one solve, in seconds.
    pub time_limit: f64,
    pub repeats: f64,
}

#[derive(Clone, Copy)]
pub(super) struct SizeBucket {
    /// The mean logarithm of the sizes of the bucket's cases.
    pub log_size: f64,
    pub cases: f64,
    /// The number of cases that are expected to run, which leaves out the likely skips.
    pub expected: f64,
}

/// A curve's problem, solver, time limit, node limit and repeats, and a bucket's step in size.
type BucketKey = ((Problem, usize, Duration, Option<u64>, u32), u64);

impl<'a> Forecast<'a> {
    /// A forecast for these cases, each of which stands for `weight` cases of the plan.
    pub fn new(plan: &'a Plan, cases: impl Iterator<Item = CaseIndex>, weight: f64) -> Self {
        let mut forecast = Self {
            plan,
            curve_solvers: curve_solvers(plan),
            buckets: Vec::new(),
            curves: Vec::new(),
            indices: HashMap::new(),
            next_skip_update: Instant::now(),
        };
        let mut log_sizes = HashMap::<BucketKey, Mean>::new();
        for case in cases.map(|index| plan.case(index)) {
            log_sizes.entry(forecast.key(case)).or_default().add((case.size() as f64).ln());
        }
        for ((_, _, time, _, repeats), buckets) in group_by(log_sizes, |((curve, _), _)| *curve) {
            let first = forecast.buckets.len();
            for (key, Mean { sum, count }) in buckets.into_iter().sorted_by_key(|(key, _)| *key) {
                let cases = count * weight;
                forecast.indices.insert(key, forecast.buckets.len());
                forecast.buckets.push(SizeBucket { log_size: sum / count, cases, expected: cases });
            }
            let (time_limit, repeats) = (time.as_secs_f64(), repeats.into());
            forecast.curves.push(CostCurve { buckets: first..forecast.buckets.len(), time_limit, repeats });
        }
        forecast
    }

    /// The index in `buckets` of a case that the forecast was made for.
    pub fn bucket_of(&self, case: PlannedCase) -> usize {
        self.find_bucket(case).expect("a forecast knows its own cases")
    }

    pub fn nothing_seen(&self) -> Vec<Observed> {
        vec![Observed::default(); self.buckets.len()]
    }

    /// The cost of a case in each bucket, or None where no case of the bucket's curve has run.
    pub fn costs(&self, seen: &[Observed]) -> Vec<Option<Cost>> {
        let of =
            |curve: &CostCurve| curve_costs(curve, &self.buckets[curve.buckets.clone()], &seen[curve.buckets.clone()]);
        self.curves.iter().flat_map(of).collect()
    }

    /// Guesses whether a case hits a limit, by a seeded draw with its bucket's chance. A cautious guess takes the low
    /// end of that chance.
    pub fn guess(&self, case: CaseIndex, costs: &[Option<Cost>], is_cautious: bool) -> Status {
        let cost = self.find_bucket(self.plan.case(case)).and_then(|bucket| costs[bucket]);
        let share = cost.map_or(0.0, |cost| if is_cautious { cost.least_limit_share } else { cost.limit_share });
        let draw = SeededRng::new("forecast", &[case.into()]).bits() as f64 / u64::MAX as f64;
        if draw < share { Status::Timeout } else { Status::Solved }
    }

    /// Expects every case to run but those that `predict` returns. Predicting is slow, so a call does nothing if it
    /// would take more than one part in `time_share` of the time.
    pub fn update_skips(&mut self, time_share: u32, predict: impl FnOnce(&Self) -> Vec<CaseIndex>) {
        let began = Instant::now();
        if began < self.next_skip_update || !self.plan.has_skips() {
            return;
        }
        let skips = predict(self);
        self.buckets.iter_mut().for_each(|bucket| bucket.expected = bucket.cases);
        for case in skips {
            if let Some(bucket) = self.find_bucket(self.plan.case(case)) {
                self.buckets[bucket].expected = (self.buckets[bucket].expected - 1.0).max(0.0);
            }
        }
        self.next_skip_update = began + began.elapsed() * time_share;
    }

    /// For each bucket, the cases that are expected to run and have not yet.
    pub fn cases_left(&self, seen: &[Observed]) -> Vec<f64> {
        self.buckets.iter().zip(seen).map(|(bucket, seen)| bucket.expected - seen.cases()).collect()
    }

    /// The seconds that the remaining cases will take. None until a case has run on every curve that has cases left.
    pub fn seconds_left(&self, seen: &[Observed]) -> Option<f64> {
        let buckets = self.cases_left(seen).into_iter().zip(self.costs(seen));
        buckets.filter(|&(left, _)| left > 0.0).map(|(left, cost)| Some(left * cost?.seconds)).sum()
    }

    fn find_bucket(&self, case: PlannedCase) -> Option<usize> {
        self.indices.get(&self.key(case)).copied()
    }

    fn key(&self, case: PlannedCase) -> BucketKey {
        let CaseSettings { limits, repeats, .. } = case.settings();
        let curve = (case.problem(), self.curve_solvers[case.solver_index()], limits.time, limits.nodes, repeats);
        (curve, ((case.size() as f64).log2() * BUCKETS_PER_OCTAVE) as u64)
    }
}

/// For each solver, the solver whose cost curves it uses: itself, or the first of a solver's many settings.
fn curve_solvers(plan: &Plan) -> Vec<usize> {
    let mut shared = Vec::from_iter(0..plan.solvers.len());
    let name = |&solver: &usize| SolverName::of(&plan.solvers[solver].about.name).without_params;
    for settings in group_by(0..plan.solvers.len(), name).values() {
        if settings.len() > MOST_SETTINGS_APART {
            settings.iter().for_each(|&solver| shared[solver] = settings[0]);
        }
    }
    shared
}

/// A bucket's own mean is blended with its plateau's mean, which weighs as much as this many cases.
const PLATEAU_WEIGHT: f64 = 2.0;
/// The spread that is assumed before any is seen, as a share of the mean.
const PRIOR_SPREAD: f64 = 0.6;
/// A power law with an exponent up to this counts as smooth growth. Steeper growth is about to hit its limit.
const STEEPEST_SMOOTH: f64 = 3.5;
/// The span of sizes, as a logarithm, over which growth is judged.
const GROWTH_SPAN: f64 = 1.0;

/// The times of the cases of one bucket that have run.
#[derive(Clone, Copy, Default)]
pub(super) struct Observed {
    count: f64,
    limited: f64,
    pub seconds: f64,
    squared_seconds: f64,
    /// The number of cases that the pilot cut off before their limit. They are not part of `count`.
    censored: f64,
    /// The seconds after which those cases were cut off.
    cutoff: f64,
}

/// The predicted cost of one case that has not run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub seconds: f64,
    /// The low and high ends of an interval for the mean time of such cases.
    pub low: f64,
    pub high: f64,
    /// The chance that the case hits a limit.
    pub limit_share: f64,
    /// A cautious lower bound on `limit_share`.
    pub least_limit_share: f64,
    /// The share of the observed cases behind this prediction that were cut off.
    pub censored_share: f64,
    /// The number of observed cases behind this prediction, or 0 for a bucket that is on no plateau.
    pub sample_size: f64,
    /// The first bucket of the plateau or gap. The predictions of one group would all be wrong together.
    pub group: usize,
    /// The total seconds of the bucket's observed cases, with a guess for any that were cut off.
    pub seen_seconds: f64,
}

impl Observed {
    pub fn add(&mut self, seconds: f64, is_limited: bool) {
        self.merge(&Self::of(1.0, seconds, is_limited));
    }

    /// Adds a case that was still running after `cutoff` seconds.
    pub fn add_censored(&mut self, cutoff: f64) {
        self.merge(&Self { censored: 1.0, cutoff, ..Self::default() });
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.limited += other.limited;
        self.seconds += other.seconds;
        self.squared_seconds += other.squared_seconds;
        self.censored += other.censored;
        self.cutoff = self.cutoff.max(other.cutoff);
    }

    pub fn cases(&self) -> f64 {
        self.count + self.censored
    }

    fn of(count: f64, seconds: f64, is_limited: bool) -> Self {
        let limited = if is_limited { count } else { 0.0 };
        Self { count, limited, seconds: count * seconds, squared_seconds: count * seconds * seconds, ..Self::default() }
    }

    fn mean(&self) -> f64 {
        (self.seconds / self.count).max(1e-9)
    }
}

/// Neighbouring buckets whose observations are pooled.
struct Plateau {
    buckets: Range<usize>,
    seen: Observed,
}

/// A power law through a point.
#[derive(Clone, Copy)]
struct PowerLaw {
    log_size: f64,
    seconds: f64,
    exponent: f64,
}

impl PowerLaw {
    /// Fits the growth to the largest buckets in which every case finished.
    fn below(buckets: &[SizeBucket], seen: &[Observed]) -> Option<Self> {
        let is_whole = |(_, seen): &(&SizeBucket, &Observed)| seen.count > 0.0 && seen.limited + seen.censored == 0.0;
        let mut whole =
            buckets.iter().zip(seen).rev().filter(is_whole).map(|(bucket, seen)| (bucket.log_size, seen.mean()));
        let (log_size, seconds) = whole.next()?;
        let smaller = whole.clone().find(|&(other, _)| log_size - other >= GROWTH_SPAN).or(whole.next_back());
        let exponent = smaller.map_or(1.0, |(other, cost_before)| (seconds / cost_before).ln() / (log_size - other));
        // A fixed overhead hides the growth of small cases, so growth is taken to be at least linear.
        Some(Self { log_size, seconds, exponent: exponent.max(1.0) })
    }

    fn at(self, log_size: f64) -> f64 {
        self.seconds * (self.exponent * (log_size - self.log_size)).exp()
    }
}

/// The cost of a case in each bucket of one curve.
fn curve_costs(curve: &CostCurve, buckets: &[SizeBucket], raw: &[Observed]) -> Vec<Option<Cost>> {
    let seen = Vec::from_iter((0..buckets.len()).map(|index| with_censored(curve, buckets, raw, index)));
    let plateaus = pool_plateaus(&seen);
    let first_limit = buckets.iter().zip(&seen).find(|(_, seen)| seen.limited > 0.0).map(|(bucket, _)| bucket.log_size);
    let on_plateau = |plateau: &Plateau, index: usize| {
        // Near a size at which some case hit its limit, an unseen one may do so too.
        let is_near_limits = first_limit.is_some_and(|first| buckets[index].log_size >= first - std::f64::consts::LN_2);
        cost_on_plateau(plateau, &seen[index], curve, is_near_limits)
    };
    let edge = |plateau: &Plateau, index: usize| (buckets[index].log_size, on_plateau(plateau, index));
    let cost = |index: usize| {
        let (smaller, others) = plateaus.split_at(plateaus.partition_point(|plateau| plateau.buckets.end <= index));
        if let Some(plateau) = others.first().filter(|plateau| plateau.buckets.contains(&index)) {
            return Some(on_plateau(plateau, index));
        }
        let below = smaller.last().map(|plateau| edge(plateau, plateau.buckets.end - 1));
        let above = others.first().map(|plateau| edge(plateau, plateau.buckets.start));
        let log_size = buckets[index].log_size;
        let cost = match (below, above) {
            (Some(below), Some(above)) => cost_between(below, above, log_size),
            (None, Some(above)) => cost_before(above, log_size),
            (Some((_, last)), None) => cost_beyond(last, PowerLaw::below(buckets, &seen), log_size, curve),
            (None, None) => return None,
        };
        let group = smaller.last().map_or(0, |plateau| plateau.buckets.end);
        Some(Cost { sample_size: 0.0, group, seen_seconds: 0.0, ..cost })
    };
    (0..buckets.len()).map(cost).collect()
}

/// Counts a case that was cut off as having hit its limit, unless smooth growth says that it was about to end.
fn with_censored(curve: &CostCurve, buckets: &[SizeBucket], all: &[Observed], index: usize) -> Observed {
    let mut seen = all[index];
    if seen.censored > 0.0 {
        let growth =
            PowerLaw::below(&buckets[..index], &all[..index]).filter(|growth| growth.exponent <= STEEPEST_SMOOTH);
        let solve = growth.map(|growth| growth.at(buckets[index].log_size) / curve.repeats);
        seen.merge(&match solve.filter(|solve| (seen.cutoff / 3.0..curve.time_limit).contains(solve)) {
            Some(solve) => Observed::of(seen.censored, solve.max(1.2 * seen.cutoff) * curve.repeats, false),
            None => Observed::of(seen.censored, curve.time_limit, true),
        });
    }
    seen
}

/// Pools neighbouring buckets until the mean cost rises from each plateau to the next.
fn pool_plateaus(seen: &[Observed]) -> Vec<Plateau> {
    let mut plateaus: Vec<Plateau> = Vec::new();
    for (index, &seen) in seen.iter().enumerate().filter(|(_, seen)| seen.count > 0.0) {
        let mut plateau = Plateau { buckets: index..index + 1, seen };
        // Buckets in which every case hit its limit cost the same, however their times happen to differ.
        let is_all_limited = |seen: &Observed| seen.limited == seen.count;
        while let Some(last) =
            plateaus.pop_if(|last| last.seen.mean() >= plateau.seen.mean() || is_all_limited(&last.seen))
        {
            plateau.buckets.start = last.buckets.start;
            plateau.seen.merge(&last.seen);
        }
        plateaus.push(plateau);
    }
    plateaus
}

fn cost_on_plateau(
    Plateau { buckets, seen: pooled }: &Plateau,
    own: &Observed,
    curve: &CostCurve,
    is_near_limits: bool,
) -> Cost {
    let (count, mean) = (pooled.count, pooled.mean());
    let blend =
        |own_sum: f64, pooled_mean: f64| (own_sum + PLATEAU_WEIGHT * pooled_mean) / (own.count + PLATEAU_WEIGHT);
    let (seconds, limit_share) = (blend(own.seconds, mean), blend(own.limited, pooled.limited / count));
    let squares = (pooled.squared_seconds - count * mean * mean).max(0.0) + (PRIOR_SPREAD * mean).powi(2);
    let error = 2.0 * squares.sqrt() / count / mean;
    let unseen_limits = if is_near_limits { (curve.time_limit - seconds).max(0.0) / (count + 1.0) } else { 0.0 };
    // A case that was cut off may have ended just afterwards, or may have taken all its samples at the limit.
    let censored_share = pooled.censored / count;
    let uncertainty =
        if censored_share > 0.0 { censored_share * (curve.time_limit / pooled.cutoff).ln() / 5.0 } else { 0.0 };
    let ceiling = (curve.time_limit * curve.repeats).max(seconds);
    Cost {
        seconds,
        low: seconds / (1.0 + error.hypot(uncertainty)),
        high: (seconds * (1.0 + error.hypot(uncertainty)) + unseen_limits).min(ceiling),
        limit_share,
        least_limit_share: limit_share * count / (count + 1.0),
        censored_share,
        sample_size: count,
        group: buckets.start,
        seen_seconds: own.seconds,
    }
}

/// Interpolates between the edges of two plateaus, each given as its log size and its cost.
fn cost_between((low_size, below): (f64, Cost), (high_size, above): (f64, Cost), log_size: f64) -> Cost {
    let share = (log_size - low_size) / (high_size - low_size);
    let smooth = below.seconds * (above.seconds / below.seconds).powf(share);
    // A limit hides how steep the growth is, so the limit may be reached anywhere between the two sizes.
    let limit_share = below.limit_share + share * (above.limit_share - below.limit_share);
    let seconds = smooth + (limit_share - below.limit_share).max(0.0) * (above.seconds - smooth);
    let least_limit_share = below.least_limit_share.min(above.least_limit_share);
    let (low, high) = if above.limit_share > 0.0 {
        (below.low, above.high)
    } else {
        (below.low.max(smooth / 2.0), above.high.min(2.0 * smooth))
    };
    Cost { seconds, low: low.min(seconds), high: high.max(seconds), limit_share, least_limit_share, ..below }
}

/// Scales the first plateau's cost down in proportion to the size.
fn cost_before((size, above): (f64, Cost), log_size: f64) -> Cost {
    let share = (log_size - size).exp();
    let (seconds, limit_share) = (above.seconds * share, above.limit_share * share);
    Cost { seconds, low: 0.0, limit_share, least_limit_share: 0.0, ..above }
}

/// Extrapolates from the last plateau by the curve's growth, up to the time limit.
fn cost_beyond(last: Cost, growth: Option<PowerLaw>, log_size: f64, curve: &CostCurve) -> Cost {
    let Some(growth) = growth.filter(|_| last.limit_share < 0.5) else {
        return Cost { high: last.high.max(last.seconds / last.limit_share.max(0.5)), ..last };
    };
    let ceiling = curve.time_limit * curve.repeats;
    let grown = growth.at(log_size).max(last.seconds);
    // The uncertainty grows with the distance from the last observed size.
    let uncertainty = (0.7 * (log_size - growth.log_size)).exp().max(1.5);
    let (seconds, limit_share) = if grown < ceiling { (grown, last.limit_share) } else { (curve.time_limit, 1.0) };
    let low = (grown / uncertainty).min(curve.time_limit).clamp(last.low.min(seconds), seconds);
    let high = if grown / uncertainty < ceiling { (grown * uncertainty).min(ceiling) } else { curve.time_limit };
    Cost { seconds, low, high: high.max(seconds), limit_share, ..last }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The costs of sizes 1, 2, 4 and so on under a limit of 10 s, after cases with these times. A negative time is a
    /// case that was cut off.
    fn costs(cases: &[&[f64]]) -> Vec<f64> {
        let bucket = |index| SizeBucket { log_size: index as f64 * std::f64::consts::LN_2, cases: 9.0, expected: 9.0 };
        let seen = |times: &&[f64]| {
            let mut seen = Observed::default();
            times
                .iter()
                .for_each(|&time| if time < 0.0 { seen.add_censored(-time) } else { seen.add(time, time == 10.0) });
            seen
        };
        let curve = CostCurve { buckets: 0..cases.len(), time_limit: 10.0, repeats: 1.0 };
        let costs =
            curve_costs(&curve, &Vec::from_iter((0..cases.len()).map(bucket)), &Vec::from_iter(cases.iter().map(seen)));
        costs.into_iter().flatten().map(|cost| (cost.seconds * 1e3).round() / 1e3).collect()
    }

    #[test]
    fn unseen_sizes_follow_the_growth_up_to_the_limit() {
        assert!(costs(&[&[], &[]]).is_empty());
        assert_eq!(costs(&[&[], &[0.1], &[0.4], &[], &[], &[]]), [0.05, 0.1, 0.4, 1.6, 6.4, 10.0]);
        assert_eq!(costs(&[&[0.1], &[], &[1.6]]), [0.1, 0.4, 1.6]);
    }

    #[test]
    fn the_luck_of_a_few_cases_is_pooled() {
        assert_eq!(costs(&[&[10.0], &[], &[0.0, 0.0, 0.0]]), [5.0, 2.5, 1.0]);
    }

    #[test]
    fn a_case_that_was_cut_off_hit_its_limit_unless_growth_was_smooth() {
        assert_eq!(costs(&[&[0.1], &[0.4], &[-1.0]])[2], 1.6);
        assert_eq!(costs(&[&[0.001], &[0.002], &[-1.0]])[2], 10.0);
    }
}
