//! Each solver against a baseline.

use std::collections::{BTreeMap, HashMap};

use super::pairing::{Standing, standings};
use super::stats::{Interval, MIN_UNITS, Mean, holm, share_variance, sign_flip_test, test_of_shares, wilson};
use super::{Dataset, Grouping, Key, PairedDifferences, Record, Unit, group_by};
use crate::case::Problem;
use crate::input::{InputError, refusal};
use crate::record::Status;
use crate::spell::grouped;

/// The most rows in a comparison: room for a few solvers under every move order.
const MAX_SCORES: usize = 250_000;

/// The solvers of one problem.
pub(crate) struct Comparison<'a> {
    pub problem: Problem,
    pub baseline: &'a str,
    pub by: Vec<Grouping>,
    /// By group and solver; or, where move orders are ranked, by solver and from best to worst.
    pub scores: Vec<Score<'a>>,
}

/// One solver in one group.
pub(crate) struct Score<'a> {
    pub solver: &'a str,
    /// A value for each `by` column.
    pub keys: Vec<Key<'a>>,
    pub counts: CaseCounts,
    /// The instances that it and the baseline both solved.
    pub common: u64,
    pub time_ratio: Option<f64>,
    pub ratio_interval: Option<Interval>,
    /// The log time ratio over the common instances and those where a limit stopped it: a lower bound.
    pub at_least: Mean,
    /// The same with those where a limit stopped the baseline: an upper bound.
    pub at_most: Mean,
    /// Its success less the baseline's, on average over the instances that both tried.
    pub success_gain: Option<f64>,
    pub p_success: Option<f64>,
    pub p_time: Option<f64>,
    /// What the tests of success and of time took as independent.
    pub units: [Unit; 2],
}

/// Counts of cases, without the unsupported ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CaseCounts {
    pub cases: u64,
    pub solved: u64,
    pub no_tour: u64,
    pub gave_up: u64,
    pub limited: u64,
    pub failed: u64,
    pub solvable: u64,
    /// The solvable cases that no row shows to have a solution either.
    pub undecided: u64,
    /// Mean seconds over the solvable cases, an unsolved one counting as twice its limit.
    pub par2: Option<f64>,
}

impl CaseCounts {
    pub fn of(data: &Dataset, records: &[&Record]) -> Self {
        let attempts = || records.iter().copied().filter(|record| record.status != Status::Unsupported);
        let count = |test: &dyn Fn(&Record) -> bool| attempts().filter(|record| test(record)).count() as u64;
        let penalised = |record: &Record| match record.status == Status::Solved {
            true => record.seconds(),
            false => Some(2.0 * data.limits(record).time.as_secs_f64()),
        };
        Self {
            cases: count(&|_| true),
            solved: count(&|record| record.status == Status::Solved),
            no_tour: count(&|record| record.status == Status::NoTour),
            gave_up: count(&|record| record.status == Status::GaveUp),
            limited: count(&|record| record.status.is_limit()),
            failed: count(&|record| record.status.is_failure()),
            solvable: count(&|record| data.is_solvable(record)),
            undecided: count(&|record| data.question(record).solvable.is_none()),
            par2: attempts().filter(|record| data.is_solvable(record)).filter_map(penalised).collect::<Mean>().value(),
        }
    }

    pub fn success_rate(&self) -> Option<f64> {
        (self.solvable > 0).then(|| self.solved as f64 / self.solvable as f64)
    }

    pub fn success_interval(&self) -> Option<Interval> {
        wilson(self.solved, self.solvable)
    }
}

impl<'a> Score<'a> {
    /// `rival` is the baseline's standings, unless this is the baseline.
    fn new(data: &'a Dataset, keys: Vec<Key<'a>>, records: &[&Record], rival: Option<&[Standing]>) -> Self {
        let own = standings(data, records);
        let pairs = |difference| PairedDifferences::between(&own, rival.unwrap_or(&own), difference);
        let success = pairs(|ours, theirs| Some(ours.success - theirs.success));
        let time = pairs(|ours, theirs| Some(ours.log_time? - theirs.log_time?));
        let luck = pairs(|ours, theirs| Some(share_variance([ours.shares(), theirs.shares()])));
        let common = time.total().count as u64;
        let interval = match rival {
            Some(_) => time.interval(),
            None => (common >= MIN_UNITS as u64).then_some(Interval { low: 0.0, high: 0.0 }),
        };
        Self {
            solver: &data.solvers[data.solver(records[0])],
            keys,
            counts: CaseCounts::of(data, records),
            common,
            time_ratio: time.total().value().map(f64::exp),
            ratio_interval: interval.map(Interval::exp),
            at_least: pairs(|ours, theirs| Some(ours.log_bound? - theirs.log_time?)).total(),
            at_most: pairs(|ours, theirs| Some(ours.log_time? - theirs.log_bound?)).total(),
            success_gain: success.total().value(),
            p_success: rival.and_then(|_| test_of_shares(&success.sums(), luck.total().sum)),
            p_time: rival.and_then(|_| sign_flip_test(&time.sums())),
            units: [success.unit, time.unit],
        }
    }

    /// Most success first, and among equals the least penalised time.
    pub fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let success = |score: &Self| score.counts.success_rate().unwrap_or(-1.0);
        let par2 = |score: &Self| score.counts.par2.unwrap_or(f64::MAX);
        success(other).total_cmp(&success(self)).then(par2(self).total_cmp(&par2(other)))
    }
}

impl<'a> Comparison<'a> {
    /// A comparison for each problem that has cases. Its baseline is the first of `baselines` that attempts the
    /// problem, or else the config's first solver that does.
    pub fn all(data: &'a Dataset, baselines: &[usize], by: &[Grouping]) -> Result<Vec<Self>, InputError> {
        let problems = group_by(&data.records, |record| data.question(record).problem);
        problems.into_iter().map(|(problem, records)| Self::new(data, problem, &records, baselines, by)).collect()
    }

    fn new(
        data: &'a Dataset,
        problem: Problem,
        records: &[&'a Record],
        baselines: &[usize],
        by: &[Grouping],
    ) -> Result<Self, InputError> {
        let solvers = || data.attempts(problem).map(|record| data.solver(record));
        let mut wanted = baselines.iter().copied().chain(data.listed(problem));
        let named = wanted.find(|&named| solvers().any(|solver| solver == named));
        let baseline = named.or_else(|| solvers().next()).unwrap_or_else(|| data.solver(records[0]));
        let everywhere: Vec<_> = records.iter().copied().filter(|record| data.solver(record) == baseline).collect();
        let everywhere = standings(data, &everywhere);

        let mut scores = Vec::new();
        for (keys, solvers) in groups(data, records, by)? {
            // A baseline that takes no order or seed is in none of their groups, and so meets each as a whole.
            let here = solvers.get(&baseline).map(|records| standings(data, records));
            for (&solver, records) in &solvers {
                let rival = (solver != baseline).then(|| here.as_deref().unwrap_or(&everywhere));
                scores.push(Score::new(data, keys.clone(), records, rival));
            }
        }
        holm(scores.iter_mut().filter_map(|score| score.p_success.as_mut()));
        holm(scores.iter_mut().filter_map(|score| score.p_time.as_mut()));
        let mut comparison = Self { problem, baseline: &data.solvers[baseline], by: by.into(), scores };
        if comparison.is_ranking() {
            let places: HashMap<&str, usize> = data.solvers.iter().map(String::as_str).zip(0..).collect();
            let place = |score: &Score| places[score.solver];
            comparison.scores.sort_by(|a, b| place(a).cmp(&place(b)).then_with(|| a.rank(b)));
        }
        Ok(comparison)
    }

    /// Whether any solver but the baseline has a score.
    pub fn has_rivals(&self) -> bool {
        self.scores.iter().any(|score| score.solver != self.baseline)
    }

    /// Whether the scores rank move orders.
    pub fn is_ranking(&self) -> bool {
        self.by.iter().any(|column| column.name() == Grouping::ORDER)
    }
}

type Groups<'a> = BTreeMap<Vec<Key<'a>>, BTreeMap<usize, Vec<&'a Record>>>;

/// The cases by their keys, and then by solver.
fn groups<'a>(data: &'a Dataset, records: &[&'a Record], by: &[Grouping]) -> Result<Groups<'a>, InputError> {
    let (mut groups, mut count) = (Groups::new(), 0);
    for &record in records {
        let case = data.case(record);
        let keys = by.iter().map(|column| column.key(&case)).collect();
        let solvers = groups.entry(keys).or_default();
        let group = solvers.entry(data.solver(record)).or_default();
        count += usize::from(group.is_empty());
        group.push(record);
        if count > MAX_SCORES {
            let limit = grouped(MAX_SCORES as u64);
            return Err(refusal!("the table is past the limit of {limit} rows; use fewer --by columns, or --where"));
        }
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::draws::Draws;

    fn scores<'a>(data: &'a Dataset, by: &[Grouping]) -> Vec<Score<'a>> {
        Comparison::all(data, &[], by).unwrap().remove(0).scores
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
            ..CaseCounts::default()
        };
        assert_eq!(quick.counts, CaseCounts { par2: Some(41.0 / 3.0), ..expected });
        assert!(is_near(slow.counts.par2, 26.0 / 3.0) && is_near(slow.counts.success_rate(), 2.0 / 3.0));
        assert!(quick.common == 1 && is_near(quick.time_ratio, 0.5));
        assert_eq!((quick.ratio_interval, quick.p_time, slow.p_success), (None, None, None));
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
        assert!(is_near(random.time_ratio, 4.0) && is_near(random.success_gain, -1.0 / 3.0));
        let by_seed = scores(&data, &["seed".parse().unwrap()]);
        assert!(is_near(by_seed[1].time_ratio, 2.0) && is_near(by_seed[2].time_ratio, 8.0));
    }

    #[test]
    fn many_starts_on_ten_boards_count_as_ten_and_tests_are_corrected() {
        let sweep = |boards: u32| {
            let starts = (5..5 + boards).flat_map(|side| (0..4).map(move |col| (side, col)));
            dataset(starts.flat_map(|(side, col)| {
                [("a", 1.0), ("b", 2.0), ("c", 3.0)].map(|(name, time)| Fake { col, ..Fake::tour(name, side, time) })
            }))
        };
        for (boards, unit, units) in [(10, Unit::Board, 10), (9, Unit::Instance, 36)] {
            let data = sweep(boards);
            let score = &scores(&data, &[])[1];
            assert_eq!(score.units, [unit; 2]);
            assert!(is_near(score.p_time.map(|p| p * 2f64.powi(units)), 2.0 * 2.0));
        }
    }

    /// Both solvers have one chance of success on each board, and one skewed spread of times.
    #[test]
    fn equal_solvers_raise_few_alarms_whatever_their_seeds() {
        for (boards, seeds, chance) in [(10, [1, 20], 0.9), (30, [1, 10], 0.95), (30, [3, 8], 0.5), (20, [1, 1], 0.7)] {
            let trial = |trial| {
                let (mut draws, mut fakes) = (Draws::new("trial", &[trial]), Vec::new());
                let mut uniform = || (draws.below(1 << 30) + 1) as f64 / f64::from(1 << 30);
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
                let records =
                    |solver| Vec::from_iter(data.records.iter().filter(|record| data.solver(record) == solver));
                let score = Score::new(&data, Vec::new(), &records(1), Some(&standings(&data, &records(0))));
                [score.p_success, score.p_time].map(|p| p.is_some_and(|p| p < 0.05))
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
        let ranked: Vec<_> =
            scores(&data, &[Grouping::ORDER.parse().unwrap()]).iter().map(|score| score.keys[0].to_string()).collect();
        assert_eq!(ranked, ["31245678", "21345678", "12345678"]);
    }
}
