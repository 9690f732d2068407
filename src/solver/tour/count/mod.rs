//! Counting tours with sound pruning.

mod graph;
mod paths;
#[cfg(test)]
mod tests;

use crate::case::Task;
use crate::check::{Existence, Verdict};
use crate::solver::{Budget, Stop};
use graph::Graph;

/// The number of tours that begin at the start, each direction apart.
pub(super) fn count_tours(task: &Task, budget: &mut Budget) -> Result<u64, Stop> {
    budget.node()?;
    let existence = Existence::try_of(task.board, |steps| budget.work(steps))?;
    if let Some(Verdict::NoTour(_)) = existence.verdict(task.board, task.start, task.closed) {
        return Ok(0);
    }
    if task.board.square_count() == 1 {
        return Ok(1);
    }
    paths::count(&Graph::of(task, budget)?, budget)
}

/// The bytes that [`count_tours`] holds at once, from above.
pub(super) fn count_memory(task: &Task) -> u64 {
    Existence::memory(task.board).max(96 * task.board.square_count())
}
