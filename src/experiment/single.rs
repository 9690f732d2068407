//! Cases outside a sweep: the questions of `tour`, `count` and `probability`, and stored cases that are solved again.
//! They are run and checked as a sweep would run and check them.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use super::workers::BoardCache;
use crate::board::{Board, BoardSpec, End, Piece, Square, Start};
use crate::config::{Integers, Sweep};
use crate::plan::{Plan, PlannedCase, case_columns};
use crate::record::{Case, CaseId, Instance, Outcome, ResultRow, Results, Status, Variant};
use crate::runner::platform::usable_memory;
use crate::runner::{BoardFacts, CaseSettings, Executors, SolverHandle, Trial, judge_probability};
use crate::solver::check::ReferenceProbabilities;
use crate::solver::probability::{Queries, Tabulation, is_beyond_dp, tabulation};
use crate::solver::{
    Answer, BUILT_IN, Budget, Limits, NEVER_INTERRUPTED, Path as TourPath, Problem, Registry, SharedProgress, Stop,
    Task,
};
use crate::store::{CaseLookup, Manifest, read};
use crate::text::{InputError, bail, counted, format_duration, format_size, input_error};

/// A case is solved again with this multiple of its time limit, so that a slow moment does not lose its tour.
const TIME_LIMIT_FACTOR: u32 = 10;

/// Making the board may take as long as the time limit, or this long if that is more.
const LEAST_MAKING_TIME: Duration = Duration::from_secs(1);

/// A piece, a board and its starts as the user names them, and the limits of a solve.
pub(crate) struct BoardSetup {
    pub spec: BoardSpec,
    pub board_seed: u64,
    pub piece: Piece,
    pub start: Start,
    pub limits: Limits,
    /// The bytes that a solve may take. None means all free memory.
    pub memory: Option<u64>,
}

/// A board on which single tasks can be solved.
pub(crate) struct SingleBoard {
    pub board: Board,
    pub setup: BoardSetup,
    shape_name: String,
    facts: BoardFacts,
    memory: u64,
}

impl SingleBoard {
    pub fn new(setup: BoardSetup) -> Result<Self, InputError> {
        let setup = BoardSetup { start: setup.spec.resolve_mark(setup.start), ..setup };
        let memory = setup.memory.unwrap_or_else(usable_memory);
        let time = setup.limits.time.max(LEAST_MAKING_TIME);
        setup.spec.check_fits(memory)?;
        let mut budget = Budget::new(time);
        let board = setup.spec.try_board(setup.board_seed, &mut |steps| budget.work(steps)).map_err(|_| {
            let time = format_duration(time);
            input_error!("making this board takes more than {time}; raise --time-limit, or choose a smaller board")
        })?;
        let single = Self { board, shape_name: setup.spec.shape_name(), setup, facts: BoardFacts::default(), memory };
        if single.starts().next().is_none() {
            return Err(single.missing_square(single.setup.start));
        }
        Ok(single)
    }

    fn missing_square(&self, square: impl Display) -> InputError {
        let (rows, cols) = (self.board.rows(), self.board.cols());
        input_error!(
            "this {rows}x{cols} board has no square {square}; rows and columns count from 0, and `board` shows the squares"
        )
    }

    /// A tour task from each start to each end.
    pub fn tours(&self, closed: bool, end: End) -> Result<impl Iterator<Item = Task<'_>>, InputError> {
        if closed && end != End::Any {
            bail!("a closed tour ends where it began; leave out --end or --closed");
        }
        let end = if let End::At(square) = end { End::At(self.setup.spec.resolve_mark(square)) } else { end };
        if end.squares(&self.board).next().is_none() {
            return Err(self.missing_square(end));
        }
        let any_start = self.setup.start == Start::Any;
        Ok(self.starts().flat_map(move |start| {
            let task = Task::tour(&self.board, start, closed).with_piece(&self.setup.piece);
            end.squares(&self.board).map(move |end| Task { any_start, end, ..task })
        }))
    }

    /// The squares that the start names, of which there is at least one.
    pub fn starts(&self) -> impl Iterator<Item = Square> {
        self.setup.start.squares(&self.board, self.setup.board_seed)
    }

    /// Solves and checks a task, while another thread may read `progress`. Returns its row, and the solver's answer.
    pub fn solve<'a>(
        &'a self,
        solver: &'a SolverHandle,
        task: Task,
        limits: Limits,
        progress: Option<&SharedProgress>,
    ) -> (ResultRow<'a>, Option<Answer>) {
        let case = self.case(solver, &task);
        let trial = Trial::new(solver, case, task, CaseSettings::once(limits), &self.facts, &NEVER_INTERRUPTED);
        let result = Trial { progress, ..trial }.run_alone(&mut *solver.executor(), self.memory);
        (ResultRow { case, outcome: result.outcome, limits }, result.answer)
    }

    /// The columns that a sweep would write for this task.
    fn case<'a>(&'a self, solver: &'a SolverHandle, task: &Task) -> Case<'a> {
        let about = &solver.about;
        let variant = Variant {
            solver: &about.name,
            order: (about.ordered && task.piece.has_orders()).then_some(task.order),
            seed: about.seeded.then_some(task.seed),
        };
        case_columns(self.instance(task), variant, &self.setup.spec, solver)
    }

    pub fn instance(&self, task: &Task) -> Instance<'_> {
        let BoardSetup { spec, board_seed, piece, start, .. } = &self.setup;
        Instance::on(spec, &self.shape_name, self.board.square_count(), *board_seed, *start)
            .asking(task.problem, piece, task.k, task.closed)
            .between(task.given_start(), task.end)
    }
}

const MOST_BYTES: u64 = 1 << 40;

/// The probabilities for each k from each start, found under one time limit. A question's number is its index in
/// `outcomes`.
pub(crate) struct Probabilities {
    pub single: SingleBoard,
    pub starts: Vec<Square>,
    /// The numbers of moves, in ascending order.
    pub ks: Vec<u64>,
    /// The outcomes of all starts for the first k, then for the second, and so on.
    pub outcomes: Vec<Outcome>,
    seed: u64,
    /// The solver for each range of indices into `ks`.
    solvers: Vec<(Range<usize>, SolverHandle)>,
}

impl Probabilities {
    /// With no solver named, `dp` takes each k that it can finish, and `spectral` the rest.
    pub fn find(
        single: SingleBoard,
        ks: &Integers,
        seed: u64,
        solver: Option<SolverHandle>,
    ) -> Result<Self, InputError> {
        if single.setup.start == Start::Any {
            bail!("a probability depends on its start; give `--start all` for that of each square");
        }
        let starts = if single.starts().nth(1).is_some() { single.board.square_count() } else { 1 };
        let questions = starts.saturating_mul(ks.count());
        let bytes = questions.saturating_mul((size_of::<Outcome>() + size_of::<u64>()) as u64);
        // The cap matters on systems that do not report their free memory.
        let memory = usable_memory().min(MOST_BYTES).checked_sub(bytes).ok_or_else(|| {
            let (answers, bytes) = (counted(questions, "answer"), format_size(bytes));
            input_error!(
                "{answers} would take {bytes}, more than is free; ask for fewer, as in --k \"1..1e6 times 10\""
            )
        })?;
        let starts = Vec::from_iter(single.starts());
        let mut ks = Vec::from_iter(ks.values());
        ks.sort_unstable();
        let solvers = match solver {
            Some(solver) => vec![(0..ks.len(), solver)],
            None => {
                let built_in = |name| BUILT_IN.solver_of(Problem::Probability, name).map(SolverHandle::from);
                let task = |k| Task::probability(&single.board, starts[0], k).with_piece(&single.setup.piece);
                let split = ks.partition_point(|&k| !is_beyond_dp(&task(k), single.setup.limits.time));
                vec![(0..split, built_in("dp")?), (split..ks.len(), built_in("spectral")?)]
            }
        };
        let mut found = Self { single, starts, ks, outcomes: Vec::new(), seed, solvers };
        found.outcomes = found.answer_all(memory);
        Ok(found)
    }

    pub fn task(&self, question: usize) -> Task<'_> {
        let start = self.starts[question % self.starts.len()];
        let k = self.ks[question / self.starts.len()];
        Task { seed: self.seed, piece: &self.single.setup.piece, ..Task::probability(&self.single.board, start, k) }
    }

    pub fn row(&self, question: usize) -> ResultRow<'_> {
        let index = self.solvers.partition_point(|(ks, _)| ks.end <= question / self.starts.len());
        let case = self.single.case(&self.solvers[index].1, &self.task(question));
        ResultRow { case, outcome: self.outcomes[question].clone(), limits: self.single.setup.limits }
    }

    fn answer_all(&self, memory: u64) -> Vec<Outcome> {
        let deadline = Instant::now() + self.single.setup.limits.time;
        let mut outcomes = Vec::with_capacity(self.starts.len() * self.ks.len());
        for (indices, solver) in self.solvers.iter().filter(|(indices, _)| !indices.is_empty()) {
            let queries =
                Queries::new(&self.single.board, &self.single.setup.piece, &self.starts, &self.ks[indices.clone()]);
            let end = indices.end * self.starts.len();
            let ended = match tabulation(&solver.about.name).filter(|table| table.is_worthwhile(queries)) {
                Some(table) => self.answer_in_one_pass(table, solver, queries, (deadline, memory), &mut outcomes),
                None => self.answer_one_by_one(solver, end, deadline, &mut outcomes),
            };
            let rest = if ended == Err(Stop::MemoryLimit) { Status::MemoryLimit } else { Status::Timeout };
            outcomes.resize(end, Outcome::bare(rest, ""));
        }
        outcomes
    }

    fn answer_in_one_pass(
        &self,
        table: Tabulation,
        solver: &SolverHandle,
        queries: Queries,
        (deadline, memory): (Instant, u64),
        outcomes: &mut Vec<Outcome>,
    ) -> Result<(), Stop> {
        let spare_memory = memory.checked_sub((table.bytes)(queries)).ok_or(Stop::MemoryLimit)?;
        let mut chances = ReferenceProbabilities::of(queries.board, &self.single.setup.piece);
        (table.pass)(queries, &mut Budget::until(deadline, None, spare_memory, &NEVER_INTERRUPTED), &mut |found| {
            outcomes.push(judge_probability(found, &solver.about, &self.task(outcomes.len()), &mut chances));
        })
    }

    fn answer_one_by_one(
        &self,
        solver: &SolverHandle,
        end: usize,
        deadline: Instant,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<(), Stop> {
        while outcomes.len() < end {
            let time = deadline.checked_duration_since(Instant::now()).ok_or(Stop::Timeout)?;
            let limits = Limits { time, ..self.single.setup.limits };
            outcomes.push(self.single.solve(solver, self.task(outcomes.len()), limits, None).0.outcome);
        }
        Ok(())
    }
}

/// The plan that a folder was last run with.
pub(crate) fn stored_plan(manifest: Manifest, registry: &Registry) -> anyhow::Result<Plan> {
    Ok(Plan::new(Sweep::restore(manifest.sweep, registry)?)?)
}

/// What a folder holds of one case.
pub(crate) struct StoredCase {
    pub outcome: Outcome,
    pub limits: Limits,
    /// Whether another program has dropped digits from its row.
    pub is_rounded: bool,
}

impl StoredCase {
    pub fn find(dir: &Path, id: CaseId) -> anyhow::Result<Self> {
        let mut found = None;
        read::<Results>(dir, |row, line| {
            if row.case.id == id {
                let (outcome, is_rounded) = (row.outcome.clone(), line.rounded.is_some());
                found = Some(Self { outcome, limits: row.limits, is_rounded });
            }
        })?;
        let missing =
            || input_error!("{} has no case {id}; take an id from the first column of its results.csv", dir.display());
        Ok(found.ok_or_else(missing)?)
    }
}

/// Solves a plan's cases one after another, keeping boards and programs from each to the next.
pub(crate) struct Replayer<'a> {
    plan: &'a Plan,
    cases: CaseLookup<'a>,
    memory: u64,
    executors: Executors,
    boards: BoardCache,
}

impl<'a> Replayer<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let (executors, boards) = Default::default();
        Self { plan, cases: CaseLookup::new(plan), memory: usable_memory(), executors, boards }
    }

    pub fn find(&mut self, id: CaseId) -> Option<PlannedCase<'a>> {
        self.cases.find(id).map(|index| self.plan.case(index))
    }

    pub fn board(&mut self, planned: PlannedCase<'a>) -> &Board {
        self.boards.trial(planned, &NEVER_INTERRUPTED).expect("nothing interrupts a replay").task.board
    }

    /// Solves a case once, and checks its answer.
    pub fn solve(&mut self, planned: PlannedCase<'a>, limits: Limits) -> (Outcome, Option<Answer>, &Board) {
        let mut trial = self.boards.trial(planned, &NEVER_INTERRUPTED).expect("nothing interrupts a replay");
        trial.settings = CaseSettings::once(limits);
        let result = trial.run_alone(self.executors.of(planned.solver_index(), trial.solver), self.memory);
        (result.outcome, result.answer, trial.task.board)
    }

    /// Solves a stored case again for its checked path. The error says how the case now differs from its row.
    pub fn path(&mut self, stored: &ResultRow) -> Result<(TourPath, &Board), String> {
        let planned = self.find(stored.case.id).ok_or("the folder's config does not plan it")?;
        let limits = Limits { time: stored.limits.time.saturating_mul(TIME_LIMIT_FACTOR), ..stored.limits };
        let (outcome, answer, board) = self.solve(planned, limits);
        let ending = |outcome: &Outcome| (outcome.status, outcome.visited, outcome.nodes);
        let has_same_end = stored.outcome.last_square().is_none_or(|last| outcome.last_square() == Some(last));
        let is_as_stored = ending(&outcome) == ending(&stored.outcome) && has_same_end;
        match answer {
            Some(Answer::Tour(path) | Answer::GaveUp(Some(path), _)) if is_as_stored => Ok((path, board)),
            _ => Err(format!("it is stored as {}, and now ends as {outcome}", stored.outcome)),
        }
    }
}
