//! Counting tours with sound pruning.
//!
//! The frontier method merges partial tours that have the same future, so its time follows the board's width and not
//! the number of tours. A board too wide for it has its tours counted one by one.

mod frontier;
mod graph;
mod order;
mod paths;
mod state;
mod steps;
#[cfg(test)]
mod tests;

use crate::answer::Answer;
use crate::board::{Board, Wrap};
use crate::case::Task;
use crate::check::{Existence, Verdict};
use crate::solver::{Budget, Stop};
use graph::CountGraph;
use state::MateState;

/// The graph, with the orders and their steps or else the path.
const BYTES_PER_SQUARE: u64 = 128;
/// The logarithm of the most states that are held at once.
const MAX_ROOM_BITS: u64 = 23;

/// Counts the tours that begin at the start, each direction apart.
pub(super) fn count_tours(task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    Ok(match saturating_count(task, budget)? {
        u64::MAX => Answer::GaveUp(None, "the count does not fit in 64 bits".into()),
        tours => Answer::Count(tours),
    })
}

fn saturating_count(task: &Task, budget: &mut Budget) -> Result<u64, Stop> {
    budget.node()?;
    let existence = Existence::try_of(task.board, |steps| budget.work(steps))?;
    if let Some(Verdict::NoTour(_)) = existence.verdict(task.board, task.start, task.closed) {
        return Ok(0);
    }
    if task.board.square_count() == 1 {
        return Ok(1);
    }
    let graph = CountGraph::of(task, budget)?;
    let Some(order) = order::choose(&graph, u128::WIDTH as usize, budget)? else { return paths::count(&graph, budget) };
    let (steps, width) = steps::plan(&graph, &order, budget)?;
    let count = if width <= u64::WIDTH { frontier::count::<u64> } else { frontier::count::<u128> };
    count(&steps, room(task.board), budget)
}

/// The bytes that [`count_tours`] holds at once, from above.
pub(super) fn count_memory(task: &Task) -> u64 {
    let (board, squares) = (task.board, task.board.square_count());
    Existence::memory(board).max(BYTES_PER_SQUARE * squares + frontier::memory(squares, room(board)))
}

/// How many states the frontier method may hold: enough, short of the cap, for boards of this size and width.
fn room(board: &Board) -> usize {
    let width = u64::from(board.rows().min(board.cols()));
    let bits = match board.wrap() {
        Wrap::Flat => (board.square_count() / 2 + 1).min(4 * width + 3),
        _ => board.square_count(),
    };
    1 << bits.clamp(10, MAX_ROOM_BITS)
}
