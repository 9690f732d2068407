//! A sweep's cases, in plan order.
//!
//! A plan is a list of small cases. Each case holds indices into the plan's lists of instances, solvers and settings,
//! and each instance holds the index of its board. [`PlannedCase`] follows these indices for the other modules.

mod boards;
mod build;
#[cfg(test)]
mod config_tests;
mod cost;
mod curves;
mod limits;
mod schedule;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use boards::{PlannedBoard, PlannedSquare};
pub(crate) use build::distinct_values;
pub(crate) use cost::{Cost, Costs};
pub(crate) use curves::{Curves, SkipForecast};
pub(crate) use schedule::{RemainingWork, Shard};

use crate::board::{Board, BoardSpec, End, MoveOrder, Piece, Square, Start};
use crate::config::{Block, Sweep};
use crate::record::{Case, CaseId, Instance, InstanceId, Variant};
use crate::runner::platform::usable_memory;
use crate::runner::{CaseSettings, SolverHandle};
use crate::solver::{NEVER_INTERRUPTED, Problem, Task};
use crate::text::{InputError, grouped};

/// A case's index in plan order.
pub(crate) type CaseIndex = u32;

pub(crate) struct Plan {
    pub sweep: Sweep,
    pub solvers: Vec<SolverHandle>,
    pub skipped: Omissions,
    boards: Vec<PlannedBoard>,
    /// An instance that two blocks name has an entry for each of them.
    instances: Vec<InstanceEntry>,
    settings: Vec<CaseSettings>,
    cases: Vec<CaseEntry>,
}

/// An instance as one block names it.
#[derive(Clone, Copy)]
struct InstanceEntry {
    block: u32,
    board: u32,
    /// The index in the block's `pieces`.
    piece: u32,
    /// The index in the block's `starts`.
    start: u32,
    start_square: PlannedSquare,
    /// The seed that drew the holes or the start, or else 0.
    board_seed: u64,
    k: u64,
    closed: bool,
    /// The index in the block's `ends`. A closed tour ignores it.
    end: u32,
    end_square: Option<PlannedSquare>,
}

#[derive(Clone, Copy)]
struct CaseEntry {
    instance: u32,
    solver: u32,
    settings: u32,
    /// The rank of the move order, if the solver and the piece use one.
    order: Option<u16>,
    /// The seed, or 0 if the solver draws nothing at random.
    seed: u64,
}

impl Plan {
    /// Refuses a sweep that is past a limit, or whose plan or one of whose boards will not fit in memory.
    pub fn new(sweep: Sweep) -> Result<Self, InputError> {
        build::plan(sweep, usable_memory())
    }

    pub fn solver_names(&self) -> Vec<&str> {
        self.solvers.iter().map(|solver| solver.about.name.as_str()).collect()
    }

    pub fn case_count(&self) -> u32 {
        self.cases.len() as u32
    }

    pub fn case(&self, index: CaseIndex) -> PlannedCase<'_> {
        let entry = &self.cases[index as usize];
        PlannedCase { index, plan: self, entry, instance: &self.instances[entry.instance as usize] }
    }

    pub fn cases(&self) -> impl Iterator<Item = PlannedCase<'_>> {
        (0..self.case_count()).map(|index| self.case(index))
    }

    /// Every case's id. The id of each instance is worked out only once.
    pub fn case_ids(&self) -> Vec<CaseId> {
        let mut ids = Vec::with_capacity(self.cases.len());
        for run in self.instance_runs(0..self.case_count()) {
            let instance = self.case(run.start).instance_id();
            let id = |case: PlannedCase| case.variant().id(instance, case.solver_handle().about.fingerprint);
            ids.extend(run.map(|index| id(self.case(index))));
        }
        ids
    }

    /// Whether two plans have the same cases, in the same order and under the same settings.
    pub fn has_cases_of(&self, other: &Self) -> bool {
        let key = |case: PlannedCase| (case.case().id, case.settings());
        self.case_count() == other.case_count() && self.cases().map(key).eq(other.cases().map(key))
    }

    /// The warnings to print before the sweep runs.
    pub fn warnings(&self) -> Vec<String> {
        let lines = self.sweep.snapshot.lines();
        let mut warnings = Vec::new();
        for warning in &self.sweep.warnings {
            warnings.push(format!("at line {}, {}", lines.at(warning.span.start), warning.cause));
        }
        for block in &self.sweep.blocks {
            let line = lines.at(block.span.start);
            for key in &block.idle_keys {
                let place = format!("in the block at line {line}");
                warnings.push(format!("`{key}` multiplies nothing {place}: none of its cases uses it"));
            }
        }
        warnings.extend(self.skipped.missing_squares().iter().map(|squares| format!("skipped {squares}")));
        warnings
    }

    /// Splits a range of cases into the longest runs in which all cases have the same key.
    fn runs_by<'a, K: PartialEq>(
        &'a self,
        mut cases: Range<CaseIndex>,
        key: impl Fn(PlannedCase<'a>) -> K,
    ) -> impl Iterator<Item = Range<CaseIndex>> {
        std::iter::from_fn(move || {
            let first = cases.next()?;
            let first_key = key(self.case(first));
            while !cases.is_empty() && key(self.case(cases.start)) == first_key {
                cases.start += 1;
            }
            Some(first..cases.start)
        })
    }

    /// Splits a range of cases into a run for each entry of `instances`.
    fn instance_runs(&self, cases: Range<CaseIndex>) -> impl Iterator<Item = Range<CaseIndex>> {
        self.runs_by(cases, |case| case.entry.instance)
    }
}

/// A view of one case of a plan. Only its columns, its task and its board may need a board to be made.
#[derive(Clone, Copy)]
pub(crate) struct PlannedCase<'a> {
    pub index: CaseIndex,
    plan: &'a Plan,
    entry: &'a CaseEntry,
    instance: &'a InstanceEntry,
}

impl<'a> PlannedCase<'a> {
    /// The case's columns.
    pub fn case(self) -> Case<'a> {
        case_columns(self.instance_columns(), self.variant(), self.board_spec(), self.solver_handle())
    }

    pub fn problem(self) -> Problem {
        self.block().problem
    }

    pub fn board_spec(self) -> &'a BoardSpec {
        &self.planned_board().spec
    }

    /// A number that all cases on one board share.
    pub fn board_index(self) -> usize {
        self.instance.board as usize
    }

    /// The index of the case's solver in [`Plan::solvers`].
    pub fn solver_index(self) -> usize {
        self.entry.solver as usize
    }

    pub fn solver_handle(self) -> &'a SolverHandle {
        &self.plan.solvers[self.solver_index()]
    }

    pub fn order(self) -> Option<MoveOrder> {
        self.entry.order.map(|rank| MoveOrder::from_rank(rank.into()))
    }

    pub fn settings(self) -> CaseSettings {
        self.plan.settings[self.entry.settings as usize]
    }

    /// A rough measure of the work, for telling large instances from small.
    pub fn size(self) -> u64 {
        self.planned_board().square_count().saturating_mul(self.instance.k + 1)
    }

    /// The case's board, kept in `held` for as long as the next cases have the same one.
    pub fn board(self, held: &mut Option<(usize, Arc<Board>)>) -> &Board {
        self.board_unless_interrupted(held, &NEVER_INTERRUPTED).expect("nothing interrupts it")
    }

    /// Like [`PlannedCase::board`], but gives up once `interrupt` is set, since a vast board takes long to make.
    pub fn board_unless_interrupted<'held>(
        self,
        held: &'held mut Option<(usize, Arc<Board>)>,
        interrupt: &AtomicBool,
    ) -> Option<&'held Board> {
        let mut go_on = |_| if interrupt.load(Relaxed) { Err(()) } else { Ok(()) };
        // Another case's board is freed before this one is made.
        let same = held.take().filter(|(index, _)| *index == self.board_index());
        let board = match same {
            Some((_, board)) => board,
            None => self.planned_board().try_board(&mut go_on).ok()?,
        };
        Some(&held.insert((self.board_index(), board)).1)
    }

    pub fn task(self, board: &'a Board) -> Task<'a> {
        self.task_between(self.start_square(), self.end_square(), board)
    }

    fn task_between(self, start: Square, end: Option<Square>, board: &'a Board) -> Task<'a> {
        Task {
            problem: self.problem(),
            piece: self.piece(),
            any_start: self.start() == Start::Any,
            end,
            k: self.instance.k,
            seed: self.entry.seed,
            order: self.order().unwrap_or(MoveOrder::READING),
            ..Task::tour(board, start, self.instance.closed)
        }
    }

    /// What a case has in common with the other cases on its [curves](Curves), apart from its solver and limits.
    /// Shards are assigned by the hash of this value, so a change to it moves cases between shards.
    fn family(self) -> impl Hash {
        let shape = &self.planned_board().shape_name;
        let ending = (self.instance.closed, self.end());
        (self.problem(), shape, self.start(), self.piece().name(), ending, self.order(), self.variant().seed)
    }

    fn instance_id(self) -> InstanceId {
        self.instance_columns().id(self.board_spec().content_hash())
    }

    fn instance_columns(self) -> Instance<'a> {
        let (board, InstanceEntry { board_seed, k, closed, .. }) = (self.planned_board(), *self.instance);
        Instance::on(&board.spec, &board.shape_name, board.square_count(), board_seed, self.start())
            .asking(self.problem(), self.piece(), k, closed)
            .between((self.start() != Start::Any).then(|| self.start_square()), self.end_square())
    }

    fn variant(self) -> Variant<'a> {
        let about = &self.solver_handle().about;
        Variant { solver: &about.name, order: self.order(), seed: about.seeded.then_some(self.entry.seed) }
    }

    fn block(self) -> &'a Block {
        &self.plan.sweep.blocks[self.instance.block as usize]
    }

    fn planned_board(self) -> &'a PlannedBoard {
        &self.plan.boards[self.board_index()]
    }

    fn piece(self) -> &'a Piece {
        &self.block().pieces[self.instance.piece as usize]
    }

    /// The start as the config names it.
    fn start(self) -> Start {
        self.block().starts[self.instance.start as usize]
    }

    /// The end as the config names it.
    fn end(self) -> End {
        if self.instance.closed { End::Any } else { self.block().ends[self.instance.end as usize] }
    }

    fn start_square(self) -> Square {
        self.planned_board().square(self.instance.start_square)
    }

    fn end_square(self) -> Option<Square> {
        self.instance.end_square.map(|end| self.planned_board().square(end))
    }
}

/// What a config names and its plan leaves out.
#[derive(Default)]
pub(crate) struct Omissions {
    /// For each start, the number of boards that lack it.
    pub missing_starts: BTreeMap<String, u64>,
    /// For each end, the number of boards that lack it.
    pub missing_ends: BTreeMap<String, u64>,
    /// Pairs of a board and a k that `where` drops.
    pub filtered: u64,
    /// Cases that are named more than once, and run once.
    pub repeated: u64,
}

impl Omissions {
    /// Each kind of thing that was skipped, with its count and its reason.
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons = self.missing_squares();
        if self.filtered > 0 {
            let count = grouped(self.filtered);
            reasons.push(format!("{count} of the boards, or pairs of a board and a k, which `where` drops"));
        }
        if self.repeated > 0 {
            reasons.push(format!("{} of the cases, which are named twice and run once", grouped(self.repeated)));
        }
        reasons
    }

    fn missing_squares(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for (kind, missing) in [("starts", &self.missing_starts), ("ends", &self.missing_ends)] {
            let total: u64 = missing.values().sum();
            let each: Vec<_> = missing.iter().map(|(square, boards)| format!("{square} on {boards}")).collect();
            if total > 0 {
                reasons.push(format!("{total} of the {kind}, on boards that lack the square: {}", each.join("; ")));
            }
        }
        reasons
    }
}

/// A case's columns, with its ids.
pub(crate) fn case_columns<'a>(
    instance: Instance<'a>,
    variant: Variant<'a>,
    spec: &BoardSpec,
    solver: &SolverHandle,
) -> Case<'a> {
    let instance_id = instance.id(spec.content_hash());
    Case { id: variant.id(instance_id, solver.about.fingerprint), instance_id, instance, variant }
}
