//! Whether one solver is slower than another, by timing the two in turns on one CPU.
//!
//! A machine's speed changes from millisecond to millisecond, so only times that were taken side by side are compared.
//! A *pair* is a case of the solver and the baseline's case of the same instance. In a *bout*, each side of a pair is
//! timed for one short *slice*, in a random order. A *set* is a few bouts of one pair in a row, and its result is the
//! ratio of each side's fastest slice. Two processes of one program differ a little for as long as they live, so sets
//! come in *rounds*, each with new processes, and the interval is worked out from the spread between rounds.
//!
//! ```text
//! round 1, new processes              round 2, new processes
//! [AB BA BA AB] [AB BA AB AB] ...     [BA AB AB BA] [BA BA AB BA] ...
//! ```
//!
//! This file pairs up the solvers and their cases, [`contest`] times them, and [`verdict`] has the statistics.

mod contest;
mod verdict;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use contest::DuelContext;
pub(crate) use contest::{Contest, DuelSide, LeftOut};
use parking_lot::Mutex;
pub(crate) use verdict::ContestResult;

use super::Engine;
use super::workers::BoardCache;
use crate::analysis::group_by;
use crate::plan::{CaseIndex, Plan};
use crate::record::InstanceId;
use crate::runner::SolverHandle;
use crate::runner::external::Program;
use crate::runner::platform::pin_thread;
use crate::runner::platform::process::{find_on_path, is_executable};
use crate::solver::{About, Problem, SolverName};
use crate::store::check_for_run;
use crate::text::{InputError, bail, ensure, format_duration, input_error};

/// The most bouts of a duel, which are all held in memory.
const MOST_BOUTS: usize = 4_000_000;
/// The chance that one row's interval misses the truth.
const MISS_OF_A_ROW: f64 = 0.01;
/// The chance that any row's interval misses. With many rows, this lowers the chance that each is allowed.
const MISS_OF_ANY_ROW: f64 = 0.05;

/// What a duel is to find out, and how long it may take.
#[derive(Clone, Copy)]
pub(crate) struct DuelOptions {
    /// The factor between an interval's ends at which it is narrow enough.
    pub precision: f64,
    /// The factor by which the times may differ without a verdict of slower or faster.
    pub threshold: f64,
    pub time: Duration,
    /// Whether wall time is compared, in place of CPU time.
    pub is_by_wall: bool,
    pub seed: u64,
}

/// A duel that has ended.
pub(crate) struct Duel<'a> {
    pub options: DuelOptions,
    /// Confidence level of each interval, from 0 to 1.
    pub confidence: f64,
    pub took: Duration,
    pub contests: Vec<Contest<'a>>,
}

impl DuelOptions {
    /// The largest ratio of two times that still counts as `same`.
    pub fn margin(self) -> f64 {
        self.precision.max(self.threshold)
    }
}

impl<'a> Engine<'a> {
    /// Runs a duel on the pool, which has one job. After a signal, it gives what is known so far.
    pub fn duel(&self, opponents: &Opponents, options: DuelOptions) -> Result<Duel<'a>, InputError> {
        check_for_run(self.plan, None)?;
        let matchups = match opponents {
            Opponents::Baselines(names) => against_baselines(self, names)?,
            Opponents::Build(binary) => against_build(self, binary)?,
        };
        let confidence = 1.0 - MISS_OF_A_ROW.min(MISS_OF_ANY_ROW / matchups.len() as f64);
        let contests = matchups.into_iter().map(|matchup| Contest::new(self.plan, matchup, options, confidence));
        let contests = Mutex::new(Vec::from_iter(contests));
        self.observer.note(format!("timing the solvers in turns for up to {}", format_duration(options.time)));
        let began = Instant::now();
        let run_contests = |_| {
            if let Err(cause) = pin_thread(None) {
                self.observer.warning(format!("the solvers cannot be kept on one CPU, which adds noise: {cause}"));
            }
            let mut context = DuelContext { engine: *self, boards: BoardCache::default(), began };
            take_turns(&mut contests.lock(), &mut context);
        };
        let end_long_solves = || {
            if began.elapsed() >= options.time {
                self.stop.interrupt_workers();
            }
        };
        self.pool.broadcast(run_contests, end_long_solves);
        self.report_notices();
        let contests = contests.into_inner();
        Ok(Duel { options, confidence, took: began.elapsed(), contests })
    }
}

/// Gives each round to the open contest that has had the least time.
fn take_turns(contests: &mut [Contest], context: &mut DuelContext) {
    while contests.iter().map(|contest| contest.bouts.len()).sum::<usize>() < MOST_BOUTS {
        let open = contests.iter_mut().filter(|contest| contest.is_open());
        let Some(contest) = open.min_by_key(|contest| contest.spent) else { return };
        if contest.run_round(context).is_none() {
            return;
        }
    }
}

/// What the solvers are measured against.
pub(crate) enum Opponents {
    /// For each problem, the first of these solvers that answers it, or else the first that the config names.
    Baselines(Vec<String>),
    /// Each solver meets itself, as this other build has it.
    Build(PathBuf),
}

/// A solver and its baseline. Every array of two has them in this order.
pub(super) struct Matchup {
    pub sides: [SolverHandle; 2],
    pub pairs: Vec<[CaseIndex; 2]>,
    /// The number of the solver's cases for which the baseline has no partner.
    pub unpaired: usize,
    /// Whether the sides are one solver in two builds, which must then end every case alike.
    pub is_one_solver: bool,
}

/// The cases of each solver, by its index in the plan.
type CasesBySolver = BTreeMap<usize, Vec<CaseIndex>>;

/// Matches each built-in solver with itself in another build. Both run as programs, so that they are timed alike.
fn against_build(Engine { plan, observer, stop, .. }: &Engine, binary: &Path) -> Result<Vec<Matchup>, InputError> {
    let own = std::env::current_exe().map_err(|cause| input_error!("cannot find this build's own file: {cause}"))?;
    let other = locate(binary)?;
    let served = |binary: &Path, about: &About| {
        let rules = SolverName::of(&about.name).may_need_config().then_some(plan.sweep.snapshot.path.as_path());
        Arc::new(Program::served(binary, about, rules))
    };
    served(&other, &About::new(COMMON_SOLVER, &[], "")).check_replies(stop.interrupt()).map_err(|fault| {
        input_error!(
            "{} does not answer to `serve`, which a duel needs; give a build of knightsweep that has that command, \
             or compare a `run` of each build with `diff`\n{fault}",
            binary.display()
        )
    })?;
    let mut matchups = Vec::new();
    for (solver, cases) in group_by(0..plan.case_count(), |&case| plan.case(case).solver_index()) {
        let solver = &plan.solvers[solver];
        if solver.program().is_some() {
            observer.warning(format!("{} is left out, as it is part of neither build", solver.about.name));
            continue;
        }
        served(&other, &solver.about).check_replies(stop.interrupt()).map_err(|fault| {
            let (other, solver) = (other.display(), &solver.about.name);
            input_error!("{other} cannot serve `{solver}`; name only solvers that both builds have\n{fault}")
        })?;
        let sides = [&own, &other].map(|binary| served(binary, &solver.about).into());
        let pairs = cases.into_iter().map(|case| [case; 2]).collect();
        matchups.push(Matchup { sides, pairs, unpaired: 0, is_one_solver: true });
    }
    if matchups.is_empty() {
        bail!(
            "--against compares built-in solvers, and the config has none; for two versions of a program, give each \
             an [external.NAME] table and leave out --against"
        );
    }
    Ok(matchups)
}

fn against_baselines(Engine { plan, observer, .. }: &Engine, names: &[String]) -> Result<Vec<Matchup>, InputError> {
    let known = plan.solver_names();
    let named = names.iter().map(|name| SolverName::of(name).find_one("baseline", &known));
    let mut baselines = named.collect::<Result<Vec<_>, _>>()?;
    let mut matchups = BTreeMap::new();
    let mut alone = Vec::new();
    for (problem, by_solver) in cases_by_problem(plan) {
        let baseline = choose_baseline(plan, &by_solver, &baselines);
        baselines.push(baseline);
        if by_solver.len() == 1 {
            alone.push(format!("the {problem} cases are left out, as only {} answers them", known[baseline]));
        }
        let theirs = by_instance(plan, &by_solver[&baseline]);
        for (&solver, cases) in by_solver.iter().filter(|(solver, _)| **solver != baseline) {
            let matchup = matchups.entry((solver, baseline)).or_insert_with(|| Matchup {
                sides: [solver, baseline].map(|index| plan.solvers[index].clone()),
                pairs: Vec::new(),
                unpaired: 0,
                is_one_solver: false,
            });
            for (instance, own) in by_instance(plan, cases) {
                matchup.pair_up(plan, &own, theirs.get(&instance).map_or(&[], Vec::as_slice));
            }
        }
    }
    if matchups.values().all(|matchup| matchup.pairs.is_empty()) {
        bail!(
            "no solver shares a case with the baseline; name two solvers in one block, or give --against another build"
        );
    }
    alone.into_iter().for_each(|warning| observer.warning(warning));
    Ok(matchups.into_values().collect())
}

fn cases_by_problem(plan: &Plan) -> BTreeMap<Problem, CasesBySolver> {
    let mut problems = BTreeMap::<_, CasesBySolver>::new();
    for case in plan.cases() {
        problems.entry(case.problem()).or_default().entry(case.solver_index()).or_default().push(case.index);
    }
    problems
}

/// The first solver of `preferred` that has cases, or else the solver of the first case.
fn choose_baseline(plan: &Plan, by_solver: &CasesBySolver, preferred: &[usize]) -> usize {
    let first_case = by_solver.values().map(|cases| cases[0]).min().unwrap_or(0);
    let chosen = preferred.iter().copied().find(|solver| by_solver.contains_key(solver));
    chosen.unwrap_or_else(|| plan.case(first_case).solver_index())
}

fn by_instance(plan: &Plan, cases: &[CaseIndex]) -> BTreeMap<InstanceId, Vec<CaseIndex>> {
    group_by(cases.iter().copied(), |&case| plan.case(case).case().instance_id)
}

impl Matchup {
    /// Pairs the two sides' cases of one instance. Where both sides use an order or a seed, a pair has the same one.
    /// Where only one does, the other's cases are used again until each of its cases has a partner.
    fn pair_up(&mut self, plan: &Plan, own: &[CaseIndex], theirs: &[CaseIndex]) {
        let share_orders = self.sides.iter().all(|side| side.about.ordered);
        let share_seeds = self.sides.iter().all(|side| side.about.seeded);
        let shared = |&case: &CaseIndex| {
            let variant = plan.case(case).case().variant;
            let order = variant.order.filter(|_| share_orders).map(|order| order.to_string());
            (order, variant.seed.filter(|_| share_seeds))
        };
        let partners = group_by(theirs.iter().copied(), shared);
        for (key, own) in group_by(own.iter().copied(), shared) {
            let Some(theirs) = partners.get(&key) else {
                self.unpaired += own.len();
                continue;
            };
            let count = own.len().max(theirs.len());
            self.pairs.extend((0..count).map(|index| [own[index % own.len()], theirs[index % theirs.len()]]));
        }
    }
}

/// A solver that every build has.
const COMMON_SOLVER: &str = "dp";

/// The absolute path of a binary. A bare name that is no file here is looked for on the PATH.
fn locate(binary: &Path) -> Result<PathBuf, InputError> {
    let name = binary.display();
    let is_bare = binary.components().count() == 1 && !binary.is_file();
    let on_path = is_bare.then(|| find_on_path(&binary.to_string_lossy(), Path::new("."))).flatten();
    let path = on_path.unwrap_or_else(|| binary.into());
    ensure!(path.is_file(), "there is no program {name}; give --against the path of another build of knightsweep");
    ensure!(is_executable(&path), "{name} is not executable; `chmod +x` it");
    std::path::absolute(&path).map_err(|cause| input_error!("cannot find {name}: {cause}"))
}
