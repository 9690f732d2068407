//! Calibration, which times the same few cases on pools of several sizes to see how parallel running distorts times.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::time::Duration;

use parking_lot::Mutex;

use super::engine::{Round, Scheduler};
use super::workers::Finished;
use super::{Engine, Observer, StopReason, StopToken};
use crate::analysis::{Distortion, group_by};
use crate::board::SeededRng;
use crate::config::Sweep;
use crate::plan::{CaseIndex, Plan};
use crate::record::Status;
use crate::runner::Pool;
use crate::solver::Problem;
use crate::text::{InputError, counted};

const ROUNDS: usize = 5;
/// The shortest sample, which is long enough for the other workers to have woken.
const LEAST_SAMPLE: Duration = Duration::from_millis(2);

/// A sample of a sweep's cases, each with one timing and no long solve.
pub(crate) struct Calibration {
    plan: Plan,
    sample: Vec<CaseIndex>,
}

/// How the times of one solver change on one pool.
pub(crate) struct PoolTiming<'a> {
    pub problem: Problem,
    pub solver: &'a str,
    pub jobs: usize,
    pub distortion: Option<Distortion>,
}

impl Calibration {
    pub fn new(mut sweep: Sweep, time_limit: Duration, cases: usize, seed: u64) -> Result<Self, InputError> {
        for settings in sweep.blocks.iter_mut().map(|block| &mut block.settings) {
            settings.repeats = 1;
            settings.min_sample = settings.min_sample.max(LEAST_SAMPLE);
            settings.limits.time = settings.limits.time.min(time_limit);
        }
        let plan = Plan::new(sweep)?;
        Ok(Self { sample: sample_cases(&plan, cases, seed), plan })
    }

    /// Each solver's time on each later pool over its time on the first, which has one job.
    pub fn measure(
        &self,
        pools: &[Pool],
        stop: &StopToken,
        observer: &dyn Observer,
    ) -> Result<Vec<PoolTiming<'_>>, StopReason> {
        let Self { plan, sample } = self;
        let time = |pool: &Pool, cases: &[CaseIndex]| {
            let times = time_under_load(Engine { plan, pool, stop, observer }, cases);
            stop.reason().map_or(Ok((pool.jobs(), times)), Err)
        };
        observer.note(format!("trying {}", counted(sample.len(), "case")));
        let (_, trial) = time(&pools[pools.len() - 1], sample)?;
        let cases: Vec<_> = sample.iter().copied().filter(|case| trial.contains_key(case)).collect();
        let mut ratios = HashMap::<_, Vec<f64>>::new();
        for round in 1..=ROUNDS {
            observer.note(format!("round {round} of {ROUNDS}, on the {} that ended in time", cases.len()));
            // Each pool takes its turn to go first, so that drift favours none.
            let turns = pools.iter().cycle().skip(round).take(pools.len());
            let times: BTreeMap<_, _> = turns.map(|pool| time(pool, &cases)).collect::<Result<_, _>>()?;
            for (&jobs, loaded) in times.range(2..) {
                for (case, alone) in &times[&1] {
                    ratios.entry((jobs, *case)).or_default().extend(loaded.get(case).map(|time| time / alone));
                }
            }
        }
        let mut timings = Vec::new();
        let by_solver = group_by(sample, |&&case| (plan.case(case).problem(), plan.case(case).solver_index()));
        for ((problem, solver), cases) in by_solver {
            for jobs in pools[1..].iter().map(Pool::jobs) {
                let distortion = Distortion::of(cases.iter().filter_map(|&&case| ratios.get(&(jobs, case)).cloned()));
                timings.push(PoolTiming { problem, solver: &plan.solvers[solver].about.name, jobs, distortion });
            }
        }
        Ok(timings)
    }
}

/// Up to `count` cases of each solver and problem, drawn evenly, in a random order.
fn sample_cases(plan: &Plan, count: usize, seed: u64) -> Vec<CaseIndex> {
    let mut rng = SeededRng::new("calibrate", &[seed]);
    let mut reservoirs = BTreeMap::<_, (u64, Vec<CaseIndex>)>::new();
    for case in plan.cases() {
        let (seen, kept) = reservoirs.entry((case.problem(), case.solver_index())).or_default();
        *seen += 1;
        if kept.len() < count {
            kept.push(case.index);
        } else if let Some(slot) = kept.get_mut(rng.below(*seen) as usize) {
            *slot = case.index;
        }
    }
    let mut cases: Vec<_> = reservoirs.into_values().flat_map(|(_, kept)| kept).collect();
    rng.shuffle(&mut cases);
    cases
}

/// The CPU nanoseconds of each case while every worker is busy. A case whose work was not fixed, as after a time-out,
/// is left out.
fn time_under_load(engine: Engine, cases: &[CaseIndex]) -> HashMap<CaseIndex, f64> {
    // The copies keep the other workers busy until the slowest case is done.
    let round = Some(cases.repeat(engine.pool.jobs()));
    let mut scheduler = LoadScheduler { round, distinct: cases.len(), times: Mutex::default() };
    engine.run_rounds(&mut scheduler);
    let times = scheduler.times.into_inner();
    times.into_iter().filter_map(|(case, time)| Some((case, time.filter(|&time| time > 0.0)?))).collect()
}

/// One round, which ends once each of its distinct cases has been timed.
struct LoadScheduler {
    round: Option<Vec<CaseIndex>>,
    distinct: usize,
    times: Mutex<HashMap<CaseIndex, Option<f64>>>,
}

impl Scheduler for LoadScheduler {
    fn next_round(&mut self) -> Option<Round> {
        self.round.take().map(Round::without_skips)
    }

    fn observe(&self, Finished { planned, samples, .. }: &Finished) -> ControlFlow<()> {
        let sample = samples.first().filter(|sample| sample.status.is_repeated() || sample.status == Status::NodeLimit);
        let mut times = self.times.lock();
        times.entry(planned.index).or_insert(sample.map(|sample| sample.cpu_ns));
        if times.len() == self.distinct { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::plan;

    #[test]
    fn every_solver_gets_its_share_of_a_seeded_sample() {
        let plan = plan("[[tour]]\nn = \"5..7\"\nsolvers = [\"warnsdorff\", \"warnsdorff:random\"]\nseeds = \"1..99\"")
            .unwrap();
        let cases = sample_cases(&plan, 5, 1);
        let of_solver = |solver| cases.iter().filter(|&&index| plan.case(index).solver_index() == solver).count();
        assert_eq!([of_solver(0), of_solver(1)], [3, 5]);
        assert_eq!(cases, sample_cases(&plan, 5, 1));
        assert_ne!(cases, sample_cases(&plan, 5, 2));
    }
}
