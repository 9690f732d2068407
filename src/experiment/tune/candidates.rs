//! The candidates of a race, the instances that all of them meet, and the split of those instances into training and
//! held-out ones.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::str::FromStr;

use itertools::Itertools;

use super::Goal;
use crate::analysis::group_by;
use crate::board::{BoardSpec, MoveOrder, SeededRng};
use crate::plan::{CaseIndex, Plan, PlannedCase};
use crate::runner::CaseSettings;
use crate::solver::check::{Existence, Verdict};
use crate::solver::{Limits, Problem, SolverName};
use crate::text::{InputError, bail, input_error, parse_scaled};

/// A solver at one setting of its parameters, with an order if it takes one. Its seeds are repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TuneCandidate {
    /// The solver's index in [`Plan::solvers`].
    pub solver: usize,
    pub order: Option<MoveOrder>,
}

impl TuneCandidate {
    fn of(case: PlannedCase) -> Self {
        Self { solver: case.solver_index(), order: case.order() }
    }
}

/// An instance that every candidate meets.
pub(super) struct SharedInstance {
    /// The instance's cases, as one range for each block that names it.
    runs: Vec<Range<CaseIndex>>,
    /// The largest limits among the instance's cases, so that a failure costs all candidates the same.
    pub limits: Limits,
    /// The number of the instance's board. Boards are numbered by shape and then by size.
    pub board: u32,
}

impl SharedInstance {
    fn cases(&self) -> impl Iterator<Item = CaseIndex> {
        self.runs.iter().cloned().flatten()
    }

    fn first_case(&self) -> CaseIndex {
        self.runs[0].start
    }
}

/// The candidates of a race, and the instances that all of them meet.
pub(super) struct Candidates<'a> {
    plan: &'a Plan,
    pub problem: Problem,
    /// The candidates, in the config's order.
    pub entries: Vec<TuneCandidate>,
    /// The indices of the candidates that a case with this solver and order counts for.
    indices: HashMap<TuneCandidate, Vec<usize>>,
    /// The baselines' indices in `entries`.
    pub baselines: Vec<usize>,
    /// The instances of the race, in plan order.
    pub instances: Vec<SharedInstance>,
    /// Each candidate's mean number of cases on one instance.
    pub repeats: Vec<f64>,
    /// The number of cases on all shared instances, impossible ones included.
    pub shared_cases: u64,
    /// The number of instances that are left out because some candidate does not meet them.
    pub unshared: u64,
    /// The number of instances that are left out because a quick test shows that they have no tour.
    pub impossible: u64,
}

impl<'a> Candidates<'a> {
    /// `memory` is the most bytes that a quick test against a tour may take.
    pub fn new(plan: &'a Plan, goal: Goal, baselines: &[String], memory: u64) -> Result<Self, InputError> {
        let problem = only_problem(plan)?;
        let mut entries = Vec::from_iter(plan.cases().map(TuneCandidate::of).unique());
        // A solver's cases on a piece without move orders are no extra candidate if it has orders on another piece.
        let ordered = HashSet::<_>::from_iter(entries.iter().filter_map(|entry| entry.order.and(Some(entry.solver))));
        entries.retain(|entry| entry.order.is_some() || !ordered.contains(&entry.solver));
        let mut indices: HashMap<TuneCandidate, Vec<usize>> = HashMap::new();
        for (index, &entry) in entries.iter().enumerate() {
            indices.entry(entry).or_default().push(index);
            if entry.order.is_some() {
                indices.entry(TuneCandidate { order: None, ..entry }).or_default().push(index);
            }
        }
        if entries.len() < 2 {
            bail!(
                "the config has one candidate, so there is nothing to choose; add `solvers`, `params` or `orders` \
                 (`seeds` only repeat a candidate), or use `run`"
            );
        }
        let baselines: Vec<_> = baselines.iter().map(|name| find_baseline(plan, &entries, name)).try_collect()?;
        let mut candidates = Self {
            plan,
            problem,
            baselines: baselines.into_iter().unique().collect(),
            repeats: Vec::new(),
            entries,
            indices,
            instances: Vec::new(),
            shared_cases: 0,
            unshared: 0,
            impossible: 0,
        };
        candidates.find_shared_instances()?;
        if goal == Goal::Success && problem == Problem::Tour {
            candidates.leave_out_impossible(memory)?;
        }
        candidates.number_boards();
        Ok(candidates)
    }

    /// The cases of an instance that count for some competitor, each with the ranks of the competitors that it counts
    /// for. `ranks` has each candidate's rank, if it is still in the race.
    pub fn cases_on(&self, instance: usize, ranks: &[Option<usize>]) -> impl Iterator<Item = (CaseIndex, Vec<usize>)> {
        self.instances[instance].cases().filter_map(|case| {
            let ranks = Vec::from_iter(self.candidates_of(case).iter().filter_map(|&candidate| ranks[candidate]));
            (!ranks.is_empty()).then_some((case, ranks))
        })
    }

    /// The name of each board's shape, by the board's number. Masks have one board each, and so share a name.
    pub fn shapes_of_boards(&self) -> HashMap<u32, String> {
        let shape = |instance: &SharedInstance| match self.plan.case(instance.first_case()).board_spec() {
            BoardSpec::Mask(_) => "masks".into(),
            spec => spec.shape_name(),
        };
        self.instances.iter().unique_by(|instance| instance.board).map(|it| (it.board, shape(it))).collect()
    }

    /// The candidates that a case counts for. A case without an order counts for all its solver's orders.
    fn candidates_of(&self, case: CaseIndex) -> &[usize] {
        &self.indices[&TuneCandidate::of(self.plan.case(case))]
    }

    fn find_shared_instances(&mut self) -> Result<(), InputError> {
        let mut case_counts = vec![0u64; self.entries.len()];
        for runs in self.plan.cases_by_instance() {
            let cases = runs.iter().cloned().flatten();
            let mut entered: Vec<usize> = cases.clone().flat_map(|case| self.candidates_of(case)).copied().collect();
            entered.sort_unstable();
            if entered.chunk_by(usize::eq).count() < self.entries.len() {
                self.unshared += 1;
                continue;
            }
            entered.into_iter().for_each(|candidate| case_counts[candidate] += 1);
            let settings = cases.map(|case| self.plan.case(case).settings()).reduce(CaseSettings::larger);
            self.instances.push(SharedInstance { runs, limits: settings.unwrap_or_default().limits, board: 0 });
        }
        if self.instances.is_empty() {
            bail!(
                "no instance is met by all the candidates, so they cannot be ranked; give every block the same \
                 `solvers`, `params` and `orders`, or tune each block in a config of its own"
            );
        }
        self.instances.sort_by_key(SharedInstance::first_case);
        self.shared_cases = case_counts.iter().sum();
        self.repeats = case_counts.into_iter().map(|cases| cases as f64 / self.instances.len() as f64).collect();
        Ok(())
    }

    /// Instances without a tour count in no success rate, so running them would only waste the budget.
    fn leave_out_impossible(&mut self, memory: u64) -> Result<(), InputError> {
        let before = self.instances.len();
        let (mut board, mut surveyed) = (None, None);
        self.instances.retain(|instance| {
            let case = self.plan.case(instance.first_case());
            let task = case.task(case.board(&mut board));
            let graph = (case.board_index(), case.case().instance.piece);
            surveyed.take_if(|(known, _)| *known != graph);
            let (_, existence) = surveyed.get_or_insert_with(|| {
                let fits = Existence::survey_memory(&task) <= memory;
                (graph, fits.then(|| Existence::survey(&task, |_| Ok::<(), ()>(())).ok()).flatten())
            });
            !matches!(existence.as_ref().and_then(|known| known.decide(&task)), Some(Verdict::NoTour(_)))
        });
        self.impossible = (before - self.instances.len()) as u64;
        if self.instances.is_empty() {
            bail!("none of the instances has a tour, so no candidate can succeed; choose other boards or starts");
        }
        Ok(())
    }

    /// Boards with the same squares get one number, whatever their names: a mask of a rectangle, or two seeds that
    /// draw the same holes, must not lie on both sides of the split.
    fn number_boards(&mut self) {
        let plan = self.plan;
        let sort_key = |instance: &&mut SharedInstance| {
            let case = plan.case(instance.first_case());
            let spec = case.board_spec();
            let shape = matches!(spec, BoardSpec::Shaped(..)).then(|| spec.shape_name());
            (shape, spec.square_count(), case.board_index())
        };
        let hasher = RandomState::new();
        let (mut numbers, mut held) = (HashMap::new(), None);
        for on_board in group_by(&mut self.instances, sort_key).into_values() {
            let squares = hasher.hash_one(plan.case(on_board[0].first_case()).board(&mut held));
            let next = numbers.len() as u32;
            let number = *numbers.entry(squares).or_insert(next);
            on_board.into_iter().for_each(|instance| instance.board = number);
        }
    }
}

/// The baseline's candidate: the named solver in its default order, or else in the first that the config gives it.
fn find_baseline(plan: &Plan, candidates: &[TuneCandidate], name: &str) -> Result<usize, InputError> {
    let solver = SolverName::of(name).find_one("baseline", &plan.solver_names())?;
    let own = (0..candidates.len()).filter(|&index| candidates[index].solver == solver);
    own.min_by_key(|&index| candidates[index].order != Some(MoveOrder::READING))
        .ok_or_else(|| input_error!("the baseline `{name}` has no case in this sweep; choose another"))
}

fn only_problem(plan: &Plan) -> Result<Problem, InputError> {
    let (first, blocks) = (plan.sweep.blocks[0].problem, &plan.sweep.blocks);
    let Some(other) = blocks.iter().find(|block| block.problem != first) else { return Ok(first) };
    Err(plan.sweep.snapshot.explain(other.error(format!(
        "a race ranks the solvers of one problem, and this config has both [[{first}]] and [[{}]]; tune each in a \
         config of its own",
        other.problem
    ))))
}

const MILLION: u64 = 1_000_000;
/// The fractional parts of this number's multiples lie evenly over 0..1, however many are taken.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;

/// The share of the boards that take no part in the choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Holdout {
    millionths: u64,
}

impl Holdout {
    /// How many of these boards are held out. Unless the share is 0, each side gets at least one.
    fn of(self, boards: usize) -> Result<usize, InputError> {
        if self.millionths == 0 {
            return Ok(0);
        } else if boards < 2 {
            bail!(
                "the race has a single board, so none can be held out to score the winner; add boards, or give \
                 --holdout 0 to tune for this board alone"
            );
        }
        let nearest = (boards as u64 * self.millionths + MILLION / 2) / MILLION;
        Ok((nearest as usize).clamp(1, boards - 1))
    }
}

impl FromStr for Holdout {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let scaled = match text.trim().strip_suffix('%') {
            Some(percent) => parse_scaled(percent.trim_end(), MILLION / 100),
            None => parse_scaled(text, MILLION),
        };
        let millionths = scaled.map(|scaled| scaled.whole.saturating_add(u128::from(!scaled.exact)));
        let Some(millionths) = millionths.filter(|&millionths| millionths < MILLION.into()) else {
            bail!("`{text}` is not a share of the boards; give one from 0 to below 1, as in 25% or 0.25");
        };
        Ok(Self { millionths: millionths as u64 })
    }
}

/// An instance in the order of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RaceInstance {
    /// The index in [`Candidates::instances`].
    pub instance: usize,
    pub board: u32,
}

/// The training instances in the order of the race, and then the held-out ones.
pub(super) struct InstanceSplit {
    pub order: Vec<RaceInstance>,
    training_count: usize,
}

impl InstanceSplit {
    /// `boards` has each instance's board. Similar boards must have nearby numbers.
    pub fn new(boards: impl IntoIterator<Item = u32>, holdout: Holdout) -> Result<Self, InputError> {
        let order = boards.into_iter().enumerate().map(|(instance, board)| RaceInstance { instance, board });
        let mut training: Vec<_> = group_by(order, |entry| entry.board).into_values().collect();
        let mut rng = SeededRng::new("course", &[]);
        let mut held_out = Vec::new();
        for index in one_of_each_run(training.len(), holdout.of(training.len())?, &mut rng) {
            held_out.append(&mut training[index]);
        }
        let mut order = interleave(training, &mut rng);
        let training_count = order.len();
        order.append(&mut held_out);
        Ok(Self { order, training_count })
    }

    pub fn training(&self) -> Range<usize> {
        0..self.training_count
    }

    pub fn held_out(&self) -> Range<usize> {
        self.training_count..self.order.len()
    }
}

/// Cuts `0..count` into even runs, and draws a number from each. Every fourth number would be as well spread, but
/// would hold out only the even sides, or only the odd ones.
fn one_of_each_run(count: usize, runs: usize, rng: &mut SeededRng) -> Vec<usize> {
    let draw = |run: usize| {
        let (start, end) = (run * count / runs, (run + 1) * count / runs);
        start + rng.below((end - start) as u64) as usize
    };
    (0..runs).map(draw).collect()
}

/// Spreads each board's instances evenly over the whole, so that any first part is a fair sample of the boards.
fn interleave(boards: Vec<Vec<RaceInstance>>, rng: &mut SeededRng) -> Vec<RaceInstance> {
    let mut timed = Vec::new();
    for (mut order, number) in boards.into_iter().filter(|order| !order.is_empty()).zip(1u32..) {
        rng.shuffle(&mut order);
        let (phase, count) = ((f64::from(number) * GOLDEN_RATIO).fract(), order.len() as f64);
        timed.extend(order.into_iter().enumerate().map(|(turn, entry)| ((turn as f64 + phase) / count, entry)));
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.into_iter().map(|(_, entry)| entry).collect()
}
