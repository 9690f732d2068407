//! A sweep's cases, in plan order.
//!
//! No case is stored. A plan holds a [`Group`] for each instance of each block, and the groups share a few
//! [`Lineup`]s of solvers, orders and seeds, so millions of cases take little memory and no time.

mod boards;
mod expand;
mod lineup;
mod outline;
mod schedule;
mod shard;
#[cfg(test)]
pub(crate) mod tests;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use boards::PlannedBoard;
use lineup::{Entry, Lineup};
pub(crate) use outline::Skipped;
pub(crate) use schedule::Due;
pub(crate) use shard::Shard;

use crate::board::{Board, MoveOrder, Square};
use crate::case::{Problem, Task};
use crate::config::{Contender, Settings, Sweep};
use crate::input::InputError;
use crate::record::{Case, Instance, InstanceId, StartKind, Variant};

/// A case's place in plan order.
pub(crate) type CaseIndex = u32;

pub(crate) struct Plan {
    pub sweep: Sweep,
    pub boards: Vec<PlannedBoard>,
    pub solvers: Vec<Contender>,
    pub skipped: Skipped,
    groups: Vec<Group>,
    lineups: Vec<Lineup>,
    case_count: u32,
}

/// One instance's cases in one block.
#[derive(Clone, Copy)]
struct Group {
    id: InstanceId,
    first_case: CaseIndex,
    lineup: u32,
    board: u32,
    problem: Problem,
    start: StartKind,
    closed: bool,
    square: Square,
    board_seed: u64,
    k: u64,
}

/// A view of one case of a plan.
#[derive(Clone, Copy)]
pub(crate) struct PlannedCase<'a> {
    pub index: CaseIndex,
    plan: &'a Plan,
    group: &'a Group,
    entry: &'a Entry,
}

impl Plan {
    pub fn new(sweep: Sweep) -> Result<Self, InputError> {
        let outline = outline::outline(&sweep).map_err(|fault| sweep.snapshot.explain(fault))?;
        Ok(expand::expand(sweep, outline))
    }

    pub fn case_count(&self) -> u32 {
        self.case_count
    }

    pub fn case(&self, index: CaseIndex) -> PlannedCase<'_> {
        self.case_in(&self.groups[self.groups.partition_point(|group| group.first_case <= index) - 1], index)
    }

    pub fn cases(&self) -> impl Iterator<Item = PlannedCase<'_>> {
        self.groups.iter().flat_map(move |group| self.indices(group).map(move |index| self.case_in(group, index)))
    }

    /// Whether two plans have the same cases, in the same order and under the same settings.
    pub fn has_cases_of(&self, other: &Self) -> bool {
        let key = |case: PlannedCase| (case.case().id, case.settings());
        self.cases().map(key).eq(other.cases().map(key))
    }

    /// What a user should hear before the sweep runs.
    pub fn warnings(&self) -> Vec<String> {
        let lines = self.sweep.snapshot.lines();
        let doubts = self.sweep.doubts.iter();
        let doubts = doubts.map(|doubt| format!("at line {}, {}", lines.at(doubt.span.start), doubt.cause));
        let idle = self.sweep.blocks.iter().flat_map(|block| {
            let line = lines.at(block.span.start);
            block.idle_keys.iter().map(move |key| {
                format!("`{key}` multiplies nothing in the block at line {line}: none of its cases uses it")
            })
        });
        let skipped = self.skipped.describe_missing_starts().map(|starts| format!("skipped {starts}"));
        doubts.chain(idle).chain(skipped).collect()
    }

    fn case_in<'a>(&'a self, group: &'a Group, index: CaseIndex) -> PlannedCase<'a> {
        let entry = &self.lineups[group.lineup as usize][(index - group.first_case) as usize];
        PlannedCase { index, plan: self, group, entry }
    }

    fn indices(&self, group: &Group) -> Range<CaseIndex> {
        group.first_case..group.first_case + self.lineups[group.lineup as usize].len() as u32
    }
}

impl Group {
    fn instance<'a>(&self, board: &'a PlannedBoard) -> Instance<'a> {
        let sides = board.spec.sides();
        Instance {
            problem: self.problem,
            board_shape: &board.shape_name,
            rows: sides.rows,
            cols: sides.cols,
            squares: board.squares,
            board_seed: (board.spec.is_seeded() || self.start == StartKind::Random).then_some(self.board_seed),
            start: self.start,
            square: self.square,
            k: (self.problem == Problem::Probability).then_some(self.k),
            closed: (self.problem != Problem::Probability).then_some(self.closed),
            ..Instance::BLANK
        }
    }

    /// A rough measure of the work, for telling large instances from small.
    fn size(&self, board: &PlannedBoard) -> u64 {
        board.squares.saturating_mul(self.k + 1)
    }
}

impl<'a> PlannedCase<'a> {
    /// The case's columns.
    pub fn case(self) -> Case<'a> {
        let about = &self.contender().about;
        let variant = Variant { solver: &about.name, order: self.entry.order, seed: self.entry.seed };
        let instance = self.group.instance(self.planned_board());
        Case { id: variant.id(self.group.id, about.fingerprint), instance_id: self.group.id, instance, variant }
    }

    pub fn problem(self) -> Problem {
        self.group.problem
    }

    /// The case's place in [`Plan::boards`].
    pub fn board_index(self) -> usize {
        self.group.board as usize
    }

    /// The case's place in [`Plan::solvers`].
    pub fn solver_index(self) -> usize {
        self.entry.solver as usize
    }

    pub fn contender(self) -> &'a Contender {
        &self.plan.solvers[self.solver_index()]
    }

    pub fn settings(self) -> Settings {
        self.entry.settings
    }

    pub fn size(self) -> u64 {
        self.group.size(self.planned_board())
    }

    /// The case's board, kept in `held` for as long as the next cases have the same one.
    pub fn board(self, held: &mut Option<(usize, Arc<Board>)>) -> &Board {
        held.take_if(|(index, _)| *index != self.board_index());
        &held.get_or_insert_with(|| (self.board_index(), self.planned_board().board())).1
    }

    pub fn task(self, board: &Board) -> Task<'_> {
        let Group { problem, square, k, closed, .. } = *self.group;
        let (order, seed) = (self.entry.order.unwrap_or(MoveOrder::READING), self.entry.seed.unwrap_or(0));
        Task { problem, k, seed, order, ..Task::tour(board, square, closed) }
    }

    fn planned_board(self) -> &'a PlannedBoard {
        &self.plan.boards[self.board_index()]
    }
}
