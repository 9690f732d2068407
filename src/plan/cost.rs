//! Estimates the time, disk and memory that a plan's cases could take.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::{CaseIndex, Plan, PlannedCase};
use crate::board::{Board, BoardSpec, End, SeededRng, Square, Start};
use crate::solver::{Problem, Task};

/// Roughly the bytes of a line of either CSV, without the names of its shape and its solver.
const LINE_BYTES: u64 = 115;
/// The memory of a sweep with more cases is judged from a sample of this many, and from each block's largest.
const MOST_PROBES: u32 = 100_000;
/// A block's largest board is probed from this many of the starts that it lists.
const STARTS_PROBED: u32 = 8;

/// What some cases could cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub cases: u64,
    pub worst_seconds: f64,
    pub disk_bytes: u64,
    /// The memory that the largest case needs.
    pub largest_bytes: u64,
    /// The cases that need more memory than is allowed.
    pub too_large: u64,
}

/// Keyed by the problem and the solver's index.
type CostTable = BTreeMap<(Problem, usize), Cost>;

pub(crate) struct Costs {
    pub by_solver: CostTable,
    pub total: Cost,
    /// Whether memory was judged from a sample of the cases.
    pub is_sampled: bool,
}

/// A case whose memory is worked out, and the number of cases that it stands for.
struct Probe {
    case: CaseIndex,
    weight: u32,
}

impl Plan {
    /// `bytes_needed` gives the memory for a task under the solver of this index, and `memory` is what is allowed.
    pub fn costs(&self, memory: u64, bytes_needed: impl Fn(usize, &Task) -> u64) -> Costs {
        let mut table = CostTable::new();
        for cases in self.board_runs(0..self.case_count()) {
            self.add_time_and_disk(cases, &mut table);
        }
        let mut stand_in = None;
        for Probe { case, weight } in self.probes() {
            let case = self.case(case);
            let bytes = bytes_needed(case.solver_index(), &StandIn::held_for(case, &mut stand_in).task(case));
            let cost = table.entry((case.problem(), case.solver_index())).or_default();
            cost.largest_bytes = cost.largest_bytes.max(bytes);
            if bytes > memory {
                cost.too_large += u64::from(weight);
            }
        }
        let mut total = Cost::default();
        for cost in table.values_mut() {
            // A sample may miss the few cases that are too large, or overweigh them.
            cost.too_large = cost.too_large.clamp(u64::from(cost.largest_bytes > memory), cost.cases);
            total.cases += cost.cases;
            total.worst_seconds += cost.worst_seconds;
            total.disk_bytes += cost.disk_bytes;
            total.largest_bytes = total.largest_bytes.max(cost.largest_bytes);
            total.too_large += cost.too_large;
        }
        Costs { by_solver: table, total, is_sampled: self.case_count() > MOST_PROBES }
    }

    /// Splits a range of cases into a run for each block, piece and board.
    fn board_runs(&self, cases: Range<CaseIndex>) -> impl Iterator<Item = Range<CaseIndex>> {
        self.runs_by(cases, |case| (case.instance.block, case.instance.piece, case.instance.board))
    }

    /// Adds the cases of one block on one board. Their time and disk are counted in full, in a sweep of any size.
    fn add_time_and_disk(&self, cases: Range<CaseIndex>, table: &mut CostTable) {
        let first = self.case(cases.start);
        let mut counts = BTreeMap::new();
        let entries = &self.cases[cases.start as usize..cases.end as usize];
        for run in entries.chunk_by(|one, next| (one.solver, one.settings) == (next.solver, next.settings)) {
            *counts.entry((run[0].solver as usize, run[0].settings as usize)).or_insert(0) += run.len() as u64;
        }
        for ((solver, settings), count) in counts {
            let name_bytes = first.planned_board().shape_name.len() + self.solvers[solver].about.name.len();
            let (cost, settings) = (table.entry((first.problem(), solver)).or_default(), self.settings[settings]);
            cost.cases += count;
            cost.worst_seconds += count as f64 * settings.worst_seconds();
            cost.disk_bytes += count * u64::from(1 + settings.repeats) * (LINE_BYTES + name_bytes as u64);
        }
    }

    /// The cases whose memory is worked out. They are in plan order, so that each board is made once.
    fn probes(&self) -> Vec<Probe> {
        let mut rng = SeededRng::new("cost", &[]);
        let sample = rng.stratified(self.case_count(), MOST_PROBES);
        let mut probes: Vec<_> = sample.map(|(case, weight)| Probe { case, weight }).collect();
        if self.case_count() <= MOST_PROBES {
            return probes;
        }
        let shapes = self.runs_by(0..self.case_count(), |case| {
            (case.instance.block, case.instance.piece, &case.planned_board().shape_name)
        });
        for shape in shapes {
            let area = |cases: &Range<CaseIndex>| self.case(cases.start).board_spec().sides().area();
            let largest = self.board_runs(shape).max_by_key(area).expect("a run has a case");
            self.probe_largest_k(largest, &mut probes);
        }
        probes.sort_unstable_by_key(|probe| probe.case);
        probes
    }

    /// Probes one case at the largest k of a board for each solver, listed start and listed end.
    fn probe_largest_k(&self, cases: Range<CaseIndex>, probes: &mut Vec<Probe>) {
        let largest_k = cases.clone().map(|index| self.case(index).instance.k).max();
        let mut seen = HashSet::new();
        for run in self.instance_runs(cases) {
            let instance = self.case(run.start).instance;
            let is_wanted = Some(instance.k) == largest_k && instance.start < STARTS_PROBED;
            if is_wanted && seen.insert((instance.start, instance.closed, instance.end)) {
                let solvers = self.runs_by(run, PlannedCase::solver_index);
                probes.extend(solvers.map(|own| Probe { case: own.start, weight: 0 }));
            }
        }
    }
}

/// One board in place of all that differ from it only in their board seed, so that holes are drawn once.
struct StandIn<'a> {
    spec: &'a BoardSpec,
    board: Arc<Board>,
    corner: Square,
    center: Square,
}

impl<'a> StandIn<'a> {
    fn held_for<'held>(case: PlannedCase<'a>, held: &'held mut Option<Self>) -> &'held Self {
        let spec = case.board_spec();
        held.take_if(|held| held.spec != spec);
        held.get_or_insert_with(|| {
            let board = case.planned_board().board();
            let find = |start: Start| start.first_square(&board, 0).expect("a board has a square");
            Self { spec, corner: find(Start::Corner), center: find(Start::Center), board }
        })
    }

    /// The case's task on this board. A start that the holes here may cover is replaced by the centre, which reaches
    /// the most squares, and a given end by the last square.
    fn task(&self, case: PlannedCase<'a>) -> Task<'_> {
        if !self.spec.is_seeded() {
            return case.task(&self.board);
        }
        let start = match case.start() {
            Start::Corner | Start::Any => self.corner,
            start if start.is_fixed() => start.first_square(&self.board, 0).unwrap_or(self.center),
            _ => self.center,
        };
        let end = (case.end() != End::Any).then(|| self.board.last_square());
        case.task_between(start, end, &self.board)
    }
}
