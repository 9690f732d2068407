//! Counting tours by the frontier method, from both sides of the board.
//!
//! The time of the [frontier method](super::frontier) depends on the board's width, and not on the number of tours.
//! `plan` chooses a cut, which is a set of vertices that separates the board into a left and a right half. Each half is
//! swept towards the cut, and `join` counts the pairs of final states that form one cycle. A board too wide for this is
//! left to `depth_first`, which counts its tours one by one.
//!
//! As long as the two halves take equal steps, as those of a symmetric board do, they share one layer.
//!
//! If the layers do not fit in memory, the count is split into subproblems, each of which fixes the degrees that the
//! left half gives to some vertices of the cut. A subproblem has only a fraction of the last layers, but must recompute
//! the earlier ones. Vertices are fixed in pairs from the two ends of the cut. On a symmetric board, the image of a
//! subproblem is then another subproblem with the same count, and only one of the two is solved.

mod depth_first;
mod estimate;
mod join;
mod plan;
#[cfg(test)]
mod tests;

use num_bigint::BigUint;

use super::frontier::{Layer, MemoryTracker, StepBuilder, Sweeper, UsableMoves};
use super::graph::{EdgeGraph, Graph};
use super::normalised;
use crate::solver::check::{Existence, Verdict};
use crate::solver::{Answer, Budget, Stop, Task, TourCount};
use join::{CutSlots, join};
use plan::Plan;

/// Covers the symmetries, the candidate plans and their estimates, or else the stack of the depth-first count.
const BYTES_PER_SQUARE: u64 = 256;
/// The time for a unit of a plan's cost, given enough memory. Measured counts take from half of this to five times it.
const SECONDS_PER_COST: f64 = 1e-8;

/// Counts the tours from the task's start, or from every start. A tour and its reverse count separately.
pub(super) fn count_tours(task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    // A closed tour can begin at each of its squares.
    let starts = if task.closed && task.any_start { task.board.square_count() } else { 1 };
    Ok(TourCount(count_normalised(&normalised(task), budget)? * starts).into())
}

fn count_normalised(task: &Task, budget: &mut Budget) -> Result<BigUint, Stop> {
    budget.node()?;
    if let Some(Verdict::NoTour(_)) = Existence::survey(task, |steps| budget.work(steps))?.decide(task) {
        return Ok(BigUint::ZERO);
    }
    if task.board.square_count() == 1 {
        return Ok(1u8.into());
    }
    match count_by_frontier(task, budget)? {
        Some(tours) => Ok(tours),
        None => depth_first::count(Graph::new(task, budget)?, budget).map(BigUint::from),
    }
}

/// Counts the tours by the frontier method, or returns `None` if the board is too wide.
fn count_by_frontier(task: &Task, budget: &mut Budget) -> Result<Option<BigUint>, Stop> {
    let graph = Graph::new(task, budget)?.with_one_hub(budget)?;
    let Some(moves) = UsableMoves::of(&graph, budget)? else { return Ok(Some(BigUint::ZERO)) };
    let Some(plan) = plan::choose(task.board, &moves, budget)? else { return Ok(None) };
    budget.report(|progress| progress.expected_seconds = plan.cost * SECONDS_PER_COST);
    // Each cycle gives two tours, one in each direction, unless the edge from the hub to a given start fixes the
    // direction.
    let directions = if graph.fixed_edge().is_some() { 1u8 } else { 2 };
    Ok(Some(count_cycles(&moves, &plan, 0, budget)? * directions))
}

/// An upper bound on the bytes that [`count_tours`] holds, apart from its layers, which it reserves as it goes.
pub(super) fn count_memory(task: &Task) -> u64 {
    let counting =
        EdgeGraph::memory_with_edges(task) + BYTES_PER_SQUARE * task.board.square_count() + MemoryTracker::ALLOWANCE;
    counting.max(Existence::survey_memory(task))
}

/// The possible degrees of a pair of vertices. Those with the most states come first, so that a lack of memory shows
/// early.
const PAIRS: [[i32; 2]; 9] = [[1, 1], [1, 0], [1, 2], [0, 1], [2, 1], [0, 0], [0, 2], [2, 0], [2, 2]];

/// For progress reports, about how the work divides among the three degrees of a vertex.
const DEGREE_SHARES: [f64; 3] = [0.3, 0.4, 0.3];

/// The degrees that the left half must give to the outermost pairs of the cut's vertices, from the outside in.
type Subproblem = Vec<[i32; 2]>;

/// Counts the Hamiltonian cycles. The subproblems fix `depth` pairs of the cut's vertices, or more if memory runs
/// short.
fn count_cycles(moves: &UsableMoves, plan: &Plan, mut depth: usize, budget: &mut Budget) -> Result<BigUint, Stop> {
    let width = plan.schedules[0].cut.len();
    let cut = CutSlots { squares: width - usize::from(moves.hub().is_some()), width };
    let mut halves = Halves { moves, plan, cut, sweeper: Sweeper::default(), done: 0.0, share: 1.0 };
    let is_symmetric = halves.are_symmetric(budget)?;
    let tracker = &mut MemoryTracker::new(budget);
    let (mut subproblems, mut cycles) = (vec![Subproblem::new()], BigUint::ZERO);
    while let Some(subproblem) = subproblems.pop() {
        let image = Vec::from_iter(subproblem.iter().map(|&[first, last]| [2 - last, 2 - first]));
        if is_symmetric && image < subproblem {
            continue;
        }
        let copies = if is_symmetric && image != subproblem { 2u8 } else { 1 };
        if subproblem.len() == depth {
            let weights = subproblem.as_flattened().iter().map(|&degree| DEGREE_SHARES[degree as usize]);
            halves.share = f64::from(copies) * weights.product::<f64>();
            match halves.count(&subproblem, tracker) {
                Ok(count) => {
                    cycles += count * copies;
                    halves.done += halves.share;
                    continue;
                }
                Err(Stop::MemoryLimit) if !tracker.budget.can_retry_with_more_memory && depth < cut.squares / 2 => {
                    halves.sweeper = Sweeper::default();
                    tracker.free_all();
                    depth += 1;
                    tracker.budget.report(|progress| progress.splits += 1);
                }
                Err(stop) => return Err(stop),
            }
        }
        subproblems.extend(PAIRS.iter().rev().map(|&pair| [&subproblem[..], &[pair]].concat()));
    }
    Ok(cycles)
}

/// The state that the subproblems of one count share.
struct Halves<'a> {
    moves: &'a UsableMoves<'a>,
    plan: &'a Plan,
    cut: CutSlots,
    sweeper: Sweeper,
    /// For progress reports, the fraction of all the work that is done. `share` is the current subproblem's fraction.
    done: f64,
    share: f64,
}

impl<'a> Halves<'a> {
    fn builders(&self, subproblem: &Subproblem) -> [StepBuilder<'a>; 2] {
        let [mut left, mut right] =
            self.plan.schedules.each_ref().map(|schedule| StepBuilder::new(self.moves, schedule));
        let squares = &self.plan.schedules[0].cut[..self.cut.squares];
        for (index, &degrees) in subproblem.iter().enumerate() {
            for (vertex, degree) in [squares[index], squares[squares.len() - 1 - index]].into_iter().zip(degrees) {
                left.fix_final_degree(vertex, degree);
                right.fix_final_degree(vertex, 2 - degree);
            }
        }
        [left, right]
    }

    /// Whether the two halves take exactly the same steps, and so end with the same layer.
    fn are_symmetric(&self, budget: &mut Budget) -> Result<bool, Stop> {
        let [mut left, mut right] = self.builders(&Subproblem::new());
        loop {
            budget.work(256)?;
            match (left.next(), right.next()) {
                (None, None) => return Ok(left.unreached_slots() == right.unreached_slots()),
                (one, other) if one != other => return Ok(false),
                _ => {}
            }
        }
    }

    /// Sweeps both halves for one subproblem, and joins them.
    fn count(&mut self, subproblem: &Subproblem, tracker: &mut MemoryTracker) -> Result<BigUint, Stop> {
        let Self { plan, done, share, .. } = *self;
        let mut spent = 0.0;
        // Tells the progress that a stage with these estimated costs is next.
        let mut begin = |tracker: &MemoryTracker, costs: &[f64]| {
            let before = spent;
            spent = plan.cost.min(spent + costs.iter().sum::<f64>());
            let stage = done + share * before / plan.cost..done + share * spent / plan.cost;
            tracker.budget.report(|progress| progress.begin(stage));
        };
        let mut builders = self.builders(subproblem);
        let mut layer = Layer::first(true, tracker)?;
        let mut shared = 0;
        let first_difference = loop {
            match builders.each_mut().map(Iterator::next) {
                [Some(step), other] if Some(step) == other => {
                    begin(tracker, &plan.step_costs[0][shared..builders[0].taken]);
                    layer = self.sweeper.advance(layer, &step, tracker)?;
                }
                steps => break steps,
            }
            shared = builders[0].taken;
        };
        let is_symmetric =
            first_difference == [None; 2] && builders[0].unreached_slots() == builders[1].unreached_slots();
        let copy = if is_symmetric { None } else { Some(layer.copy(tracker)?) };
        let mut finish = |side: usize, mut layer: Layer| {
            let (mut next, mut taken) = (first_difference[side], shared);
            while let Some(step) = next {
                begin(tracker, &plan.step_costs[side][taken..builders[side].taken]);
                layer = self.sweeper.advance(layer, &step, tracker)?;
                taken = builders[side].taken;
                next = builders[side].next();
            }
            layer.widen(builders[side].unreached_slots(), tracker)?;
            Ok(layer)
        };
        let left = finish(0, layer)?;
        let right = copy.map(|copy| finish(1, copy)).transpose()?;
        begin(tracker, &[plan.cost]);
        let cycles = join(&left, right.as_ref(), self.cut, &mut self.sweeper.merger, tracker)?;
        left.release(tracker);
        right.into_iter().for_each(|right| right.release(tracker));
        Ok(cycles)
    }
}
