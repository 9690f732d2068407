//! Comparing each solver's success and cost with those of a baseline.

use std::cell::LazyCell;
use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::pairing::{InstanceScore, RatioBound, SuccessGap, instance_scores};
use super::stats::{Interval, MIN_UNITS, Mean, holm, sign_flip_test};
use super::{
    CaseColumn, Cases, Checks, Dataset, Key, Measure, PairedDifferences, Record, Share, TestUnit, Timing, group_by,
};
use crate::record::Status;
use crate::solver::Problem;
use crate::text::{InputError, counted, grouped, input_error};

/// The most rows in a comparison: room for a few solvers under every move order.
const MAX_SCORES: usize = 250_000;

/// The scores of all solvers on one problem.
pub(crate) struct Comparison<'a> {
    pub problem: Problem,
    pub baseline: &'a str,
    /// Whether the baseline gave any wrong answer to this problem.
    pub is_baseline_wrong: bool,
    pub by: Vec<CaseColumn>,
    /// What the ratios are of.
    pub measure: Measure,
    /// Sorted by group and solver. If move orders are ranked, sorted by solver and then from best to worst.
    pub scores: Vec<Score<'a>>,
}

/// How one solver did in one group of cases.
pub(crate) struct Score<'a> {
    pub solver: &'a str,
    /// A value for each `by` column.
    pub keys: Vec<Key<'a>>,
    pub counts: CaseCounts,
    pub success: Option<Share>,
    /// The solver's wrong answers to this problem, in any group.
    pub wrong_answers: u64,
    pub timing: Timing<'a>,
    /// The timing of the baseline's cases that the ratio is against.
    pub baseline_timing: Timing<'a>,
    pub checks: Checks,
    /// The number of instances that both the solver and the baseline solved with a cost above 0.
    pub common: u64,
    pub ratio: Option<f64>,
    pub ratio_interval: Option<Interval>,
    pub unlimited: Unlimited,
    /// Bounds on the solver's success minus the baseline's, over the instances that both tried.
    pub success_gain: Option<Interval>,
    pub p_success: Option<f64>,
    pub p_cost: Option<f64>,
    /// What the tests of success and of cost took as independent.
    pub units: [TestUnit; 2],
}

/// What is known of the ratio that a solver and the baseline would have had without limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unlimited {
    /// No limit bears on the ratio.
    Same,
    /// A limit stopped only the solver, on this many instances.
    AtLeast { ratio: f64, stopped: u64 },
    /// A limit stopped only the baseline, on this many instances.
    AtMost { ratio: f64, stopped: u64 },
    /// Limits stopped both, or a stopped case has no cost to count.
    Unknown,
}

/// Counts of cases, without the unsupported ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CaseCounts {
    pub cases: u64,
    pub solved: u64,
    pub no_tour: u64,
    pub gave_up: u64,
    /// The cases that hit a limit or were skipped.
    pub limited: u64,
    pub skipped: u64,
    pub failed: u64,
    pub solvable: u64,
    /// The cases that count as solvable only because no row shows whether they are.
    pub undecided: u64,
    /// Mean seconds over the solvable cases, an unsolved one counting as twice its limit.
    pub par2: Option<f64>,
    /// PAR2 if the skipped cases had taken no time. `par2` counts them as unsolved.
    pub least_par2: Option<f64>,
    /// The most squares, or in a probability the largest k, among the solved cases.
    pub largest_solved: Option<u64>,
    /// The solved cases that have no cost above 0, and so take no part in a ratio.
    pub unmeasured: u64,
    /// The instances with a solved case that has a cost above 0.
    measured_instances: u64,
}

impl CaseCounts {
    /// Counts some cases, which are sorted by instance.
    fn of(data: &Dataset, measure: &Measure, records: &[&Record]) -> Self {
        let mut last_measured = None;
        let (mut counts, mut penalised, mut of_skipped) = (Self::default(), Mean::default(), Mean::default());
        for record in records.iter().filter(|record| record.is_supported()) {
            let (status, solvable) = (record.status, data.instance_info(record).solvable);
            counts.cases += 1;
            counts.solved += u64::from(status == Status::Solved);
            counts.no_tour += u64::from(status == Status::NoTour);
            counts.gave_up += u64::from(status == Status::GaveUp);
            counts.limited += u64::from(status.is_limit());
            counts.skipped += u64::from(status == Status::Skipped);
            counts.failed += u64::from(status.is_failure());
            counts.solvable += u64::from(solvable != Some(false));
            counts.undecided += u64::from(solvable.is_none());
            if status == Status::Solved {
                let instance = data.instance(record);
                counts.largest_solved = counts.largest_solved.max(Some(instance.k.unwrap_or(instance.squares)));
                if measure.of(data, record).is_none_or(|cost| cost <= 0.0) {
                    counts.unmeasured += 1;
                } else if last_measured.replace(record.instance_index) != Some(record.instance_index) {
                    counts.measured_instances += 1;
                }
            }
            match (solvable, status, record.seconds()) {
                (Some(false), ..) | (_, Status::Solved, None) => {}
                (_, Status::Solved, Some(seconds)) => penalised.add(seconds),
                (_, Status::Skipped, _) => of_skipped.add(2.0 * data.limits(record).time.as_secs_f64()),
                _ => penalised.add(2.0 * data.limits(record).time.as_secs_f64()),
            }
        }
        let par2 = Mean::merged([penalised, of_skipped]).value();
        let least_par2 = Mean::merged([penalised, Mean { sum: 0.0, ..of_skipped }]).value();
        Self { par2, least_par2, ..counts }
    }
}

/// How one solver differs from another, on the instances of both.
#[derive(Default)]
struct HeadToHead {
    success: SuccessGap,
    log_cost: PairedDifferences,
    ours_over_theirs: RatioBound,
    theirs_over_ours: RatioBound,
}

impl HeadToHead {
    fn between(ours: impl Iterator<Item = InstanceScore>, theirs: &[InstanceScore]) -> Self {
        let mut both = Self::default();
        for our in ours {
            let Ok(index) = theirs.binary_search_by_key(&our.instance_index, |their| their.instance_index) else {
                continue;
            };
            let their = &theirs[index];
            both.success.add(&our, their);
            if let Some((our_cost, their_cost)) = our.log_cost.zip(their.log_cost) {
                both.log_cost.push(our.keys, our_cost - their_cost);
            }
            both.ours_over_theirs.add(&our, their);
            both.theirs_over_ours.add(their, &our);
        }
        both
    }

    fn unlimited(&self) -> Unlimited {
        let (ours, theirs) = (&self.ours_over_theirs, &self.theirs_over_ours);
        match (ours.ratio(), theirs.ratio()) {
            _ if ours.stopped + theirs.stopped == 0 => Unlimited::Same,
            (Some(ratio), _) => Unlimited::AtLeast { ratio, stopped: ours.stopped },
            (_, Some(inverse)) => Unlimited::AtMost { ratio: 1.0 / inverse, stopped: theirs.stopped },
            (None, None) => Unlimited::Unknown,
        }
    }
}

/// The baseline's cases that a group is measured against.
struct Baseline<'a> {
    instance_scores: Vec<InstanceScore>,
    timing: Timing<'a>,
}

impl<'a> Baseline<'a> {
    fn of(data: &'a Dataset, measure: &Measure, records: &[&Record]) -> Self {
        Self {
            instance_scores: instance_scores(data, measure, records).collect(),
            timing: Timing::of(data, records.iter().copied()),
        }
    }
}

impl<'a> Score<'a> {
    /// A solver's score before it is compared with the baseline. `records` are sorted by instance.
    fn alone(data: &'a Dataset, measure: &Measure, keys: Vec<Key<'a>>, records: &[&Record]) -> Self {
        // Over millions of cases, these passes are most of a comparison's time.
        let ((success, checks), (counts, timing)) = rayon::join(
            || (Share::solved(data, records), Checks::of(data, records.iter().copied())),
            || (CaseCounts::of(data, measure, records), Timing::of(data, records.iter().copied())),
        );
        let common = counts.measured_instances;
        Self {
            solver: &data.solvers[records[0].solver()],
            keys,
            counts,
            success,
            wrong_answers: data.wrong_answers(data.problem(records[0]), records[0].solver()),
            timing,
            baseline_timing: Timing::default(),
            checks,
            common,
            ratio: (common > 0).then_some(1.0),
            ratio_interval: (common >= MIN_UNITS as u64).then_some(Interval { low: 1.0, high: 1.0 }),
            unlimited: Unlimited::Same,
            success_gain: None,
            p_success: None,
            p_cost: None,
            units: [TestUnit::Instance; 2],
        }
    }

    fn against(self, baseline: &Baseline<'a>, own: impl Iterator<Item = InstanceScore>) -> Self {
        let both = HeadToHead::between(own, &baseline.instance_scores);
        Self {
            baseline_timing: baseline.timing.clone(),
            common: both.log_cost.total.count as u64,
            ratio: both.log_cost.total.value().map(f64::exp),
            ratio_interval: both.log_cost.interval().map(Interval::exp),
            unlimited: both.unlimited(),
            success_gain: both.success.range(),
            p_success: both.success.p_value(),
            p_cost: sign_flip_test(&both.log_cost.sums()),
            units: [both.success.unit(), both.log_cost.unit()],
            ..self
        }
    }

    /// The share of the solvable cases that are known to be solved.
    pub fn success_rate(&self) -> Option<f64> {
        self.success.map(|success| success.least)
    }

    /// How the solver's and the baseline's cases were timed, together.
    pub fn ratio_timing(&self) -> Timing<'a> {
        Timing::merged([&self.timing, &self.baseline_timing])
    }

    /// Orders scores from best to worst: by success and then by PAR2, with any solver that gave a wrong answer last.
    pub fn rank(&self, other: &Score) -> std::cmp::Ordering {
        let is_wrong = |score: &Score| score.wrong_answers > 0;
        let success = |score: &Score| score.success_rate().unwrap_or(-1.0);
        let par2 = |score: &Score| score.counts.par2.unwrap_or(f64::MAX);
        let by_success = success(other).total_cmp(&success(self));
        is_wrong(self).cmp(&is_wrong(other)).then(by_success).then(par2(self).total_cmp(&par2(other)))
    }
}

impl<'a> Comparison<'a> {
    /// A comparison for each problem that has cases. Its baseline is the first of `baselines` that attempts the
    /// problem, or else the config's first solver that does.
    pub fn all(
        data: &'a Dataset,
        baselines: &[usize],
        by: &[CaseColumn],
        measure: &Measure,
    ) -> Result<Vec<Self>, InputError> {
        let comparisons = Problem::ALL.into_iter().map(|problem| Self::new(data, problem, baselines, by, measure));
        comparisons.filter_map(Result::transpose).collect()
    }

    fn new(
        data: &'a Dataset,
        problem: Problem,
        baselines: &[usize],
        by: &[CaseColumn],
        measure: &Measure,
    ) -> Result<Option<Self>, InputError> {
        let cases = Cases::new(data, data.records.iter().filter(|record| data.problem(record) == problem));
        let Some(baseline) = choose_baseline(&cases, baselines) else { return Ok(None) };
        let columns = [by, &[CaseColumn::solver_groups(&data.solvers)]].concat();
        let groups = cases.group(&columns, MAX_SCORES).ok_or_else(|| {
            let limit = grouped(MAX_SCORES);
            input_error!("the table is past the limit of {limit} rows; use fewer --by columns, or --where")
        })?;
        // A baseline that takes no order or seed is in none of their groups, so each group meets all of its cases.
        let whole_baseline =
            LazyLock::new(|| Baseline::of(data, measure, &cases.filter(|record| record.solver() == baseline).records));
        let groups = group_by(groups.iter().map(|(keys, cases)| (&keys[..by.len()], &*cases.records)), |group| group.0);
        let scores_of_group = |(keys, solvers): (&[Key<'a>], Vec<(_, &[&Record])>)| {
            let own_baseline = solvers.iter().find(|(_, records)| records[0].solver() == baseline && solvers.len() > 1);
            let own_baseline = own_baseline.map(|(_, records)| Baseline::of(data, measure, records));
            let mut scores = Vec::new();
            for (_, records) in solvers {
                let mut score = Score::alone(data, measure, keys.into(), records);
                if records[0].solver() != baseline {
                    let baseline = own_baseline.as_ref().unwrap_or_else(|| &whole_baseline);
                    score = score.against(baseline, instance_scores(data, measure, records));
                }
                scores.push(score);
            }
            scores
        };
        let mut scores: Vec<Score> = groups.into_par_iter().flat_map_iter(scores_of_group).collect();
        holm(scores.iter_mut().filter_map(|score| score.p_success.as_mut()));
        holm(scores.iter_mut().filter_map(|score| score.p_cost.as_mut()));
        let is_baseline_wrong = data.wrong_answers(problem, baseline) > 0;
        let (baseline, measure) = (&data.solvers[baseline], measure.clone());
        let mut comparison = Self { problem, baseline, is_baseline_wrong, by: by.into(), measure, scores };
        if comparison.is_ranking() {
            let indices: HashMap<&str, usize> = data.solvers.iter().map(String::as_str).zip(0..).collect();
            let index = |score: &Score| indices[score.solver];
            comparison.scores.sort_by(|a, b| index(a).cmp(&index(b)).then_with(|| a.rank(b)));
        }
        Ok(Some(comparison))
    }

    /// A sentence on the solved cases that the ratios leave out, if there are any.
    pub fn omission(&self) -> Option<String> {
        let unmeasured = self.scores.iter().map(|score| score.counts.unmeasured).sum::<u64>();
        let (cases, label) = (counted(unmeasured, "solved case"), self.measure.label());
        (unmeasured > 0).then(|| format!("The ratios leave out {cases} with no value above 0 for {label}."))
    }

    /// All the ways in which its cases were timed.
    pub fn timing(&self) -> Timing<'a> {
        Timing::merged(self.scores.iter().map(|score| &score.timing))
    }

    /// Whether any solver but the baseline has a score.
    pub fn has_rivals(&self) -> bool {
        self.scores.iter().any(|score| score.solver != self.baseline)
    }

    /// Whether the scores rank move orders.
    pub fn is_ranking(&self) -> bool {
        self.by.iter().any(|column| column.name() == CaseColumn::ORDER)
    }
}

/// The first of `requested` that attempts the cases' problem, or else the config's first solver that does. None if
/// there are no cases.
fn choose_baseline(Cases { data, records }: &Cases, requested: &[usize]) -> Option<usize> {
    let problem = data.problem(records.first()?);
    let attempting = LazyCell::new(|| data.attempts(problem).map(Record::solver).dedup().collect::<HashSet<_>>());
    let first_attempt = data.attempts(problem).next().unwrap_or(records[0]).solver();
    let has_attempts = |solver: &usize| *solver == first_attempt || attempting.contains(solver);
    let configured = data.configured_solvers.iter().filter(|(own, _)| *own == problem).map(|&(_, solver)| solver);
    let wanted = requested.iter().copied().chain(configured).find(has_attempts);
    Some(wanted.unwrap_or(first_attempt))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::board::SeededRng;

    fn scores<'a>(data: &'a Dataset, by: &[&str]) -> Vec<Score<'a>> {
        let by = Vec::from_iter(by.iter().map(|name| CaseColumn::named(name, data).unwrap()));
        Comparison::all(data, &[], &by, &Measure::Time).unwrap().remove(0).scores
    }

    fn is_near(found: Option<f64>, expected: f64) -> bool {
        found.is_some_and(|found| (found - expected).abs() < 1e-9)
    }

    #[test]
    fn a_quick_failure_is_never_a_fast_time() {
        let data = dataset([
            Fake::tour("slow", 5, 2.0),
            Fake::tour("slow", 6, 4.0),
            Fake::tour("slow", 4, 3.0).ending(Status::NoTour),
            Fake::tour("slow", 7, 10.0).ending(Status::Timeout),
            Fake::tour("quick", 5, 1.0),
            Fake::tour("quick", 6, 0.001).ending(Status::GaveUp),
            Fake::tour("quick", 4, 0.001).ending(Status::GaveUp),
            Fake::tour("quick", 7, 0.001).ending(Status::Error),
            Fake::tour("quick", 8, 0.001).ending(Status::Unsupported),
        ]);
        let [slow, quick] = &scores(&data, &[])[..] else { panic!("not two solvers") };
        let expected = CaseCounts {
            cases: 4,
            solved: 1,
            gave_up: 2,
            failed: 1,
            solvable: 3,
            undecided: 1,
            largest_solved: Some(25),
            measured_instances: 1,
            ..CaseCounts::default()
        };
        assert_eq!(quick.counts, CaseCounts { par2: Some(41.0 / 3.0), least_par2: Some(41.0 / 3.0), ..expected });
        assert!(is_near(slow.counts.par2, 26.0 / 3.0) && is_near(slow.success_rate(), 2.0 / 3.0));
        assert!(quick.common == 1 && is_near(quick.ratio, 0.5));
        assert_eq!((quick.ratio_interval, quick.p_cost, slow.p_success), (None, None, None));
    }

    #[test]
    fn seeds_give_a_share_and_the_geometric_mean_of_the_solved() {
        let seeded = |seed, seconds| Fake { seed: Some(seed), ..Fake::tour("random", 5, seconds) };
        let data = dataset([
            Fake::tour("base", 5, 1.0),
            seeded(1, 2.0),
            seeded(2, 8.0),
            seeded(3, 0.1).ending(Status::GaveUp),
        ]);
        let random = &scores(&data, &[])[1];
        assert!(is_near(random.ratio, 4.0) && is_near(random.success_gain.map(|gain| gain.low), -1.0 / 3.0));
        let by_seed = scores(&data, &["seed"]);
        assert!(is_near(by_seed[1].ratio, 2.0) && is_near(by_seed[2].ratio, 8.0));
    }

    #[test]
    fn many_starts_on_ten_boards_count_as_ten_and_tests_are_corrected() {
        let sweep = |boards: u32| {
            let starts = (5..5 + boards).flat_map(|side| (0..4).map(move |col| (side, col)));
            dataset(starts.flat_map(|(side, col)| {
                [("a", 1.0), ("b", 2.0), ("c", 3.0)].map(|(name, time)| Fake { col, ..Fake::tour(name, side, time) })
            }))
        };
        for (boards, unit, units) in [(10, TestUnit::Board, 10), (9, TestUnit::Instance, 36)] {
            let data = sweep(boards);
            let score = &scores(&data, &[])[1];
            assert_eq!(score.units, [unit; 2]);
            assert!(is_near(score.p_cost.map(|p| p * 2f64.powi(units)), 2.0 * 2.0));
        }
    }

    /// Both solvers have one chance of success on each board, and one skewed spread of times.
    #[test]
    fn equal_solvers_raise_few_alarms_whatever_their_seeds() {
        for (boards, seeds, chance) in [(10, [1, 20], 0.9), (30, [1, 10], 0.95), (30, [3, 8], 0.5), (20, [1, 1], 0.7)] {
            let trial = |trial| {
                let (mut rng, mut fakes) = (SeededRng::new("trial", &[trial]), Vec::new());
                let mut uniform = || (rng.below(1 << 30) + 1) as f64 / f64::from(1 << 30);
                for (side, (solver, seeds)) in
                    (5..5 + boards).flat_map(|side| [(side, ("a", seeds[0])), (side, ("b", seeds[1]))])
                {
                    for seed in 0..seeds {
                        let status = if uniform() < chance { Status::Solved } else { Status::GaveUp };
                        fakes.push(Fake {
                            seed: Some(seed),
                            ..Fake::tour(solver, side, 1.0 - uniform().ln()).ending(status)
                        });
                    }
                }
                let data = dataset(fakes);
                let score = &scores(&data, &[])[1];
                [score.p_success, score.p_cost].map(|p| p.is_some_and(|p| p < 0.05))
            };
            let alarms = Vec::from_iter((0..300).map(trial));
            let counts = [0, 1].map(|test| alarms.iter().filter(|alarm| alarm[test]).count());
            assert!(counts.iter().all(|&count| count <= 24), "{counts:?} alarms in 300 with {seeds:?} seeds");
        }
    }

    #[test]
    fn success_is_tested_by_its_mean_and_not_by_who_wins_more_boards() {
        let p_success = |is_solved: fn(u32) -> bool| {
            let ending = |is_solved| if is_solved { Status::Solved } else { Status::GaveUp };
            let data = dataset((0..100).flat_map(|board| {
                let seeded =
                    move |seed| Fake { seed: Some(seed), ..Fake::tour("b", 5 + board, 1.0).ending(ending(seed > 0)) };
                (0..10).map(seeded).chain([Fake::tour("a", 5 + board, 1.0).ending(ending(is_solved(board)))])
            }));
            scores(&data, &[])[1].p_success.unwrap()
        };
        assert!(p_success(|board| board >= 10) > 0.99);
        assert!(p_success(|board| board >= 30) < 0.001);
    }

    #[test]
    fn orders_are_ranked_by_success_before_speed() {
        let ordered = |order, seconds| Fake { order, ..Fake::tour("greedy", 5, seconds) };
        let data = dataset([
            ordered("12345678", 0.1).ending(Status::GaveUp),
            ordered("21345678", 2.0),
            ordered("31245678", 1.0),
        ]);
        let ranked: Vec<_> = scores(&data, &["order"]).iter().map(|score| score.keys[0].to_string()).collect();
        assert_eq!(ranked, ["31245678", "21345678", "12345678"]);
    }
}
