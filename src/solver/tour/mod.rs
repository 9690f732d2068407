//! The solvers that find, refute and count tours, and the helpers that they share.
//!
//! | Module | Job |
//! |---|---|
//! | `classic` | Backtracking, Warnsdorff's rule and users' strategies, on a grid of bytes |
//! | `portfolio` | A user's list of solvers, tried in turn |
//! | `construct` | Linear-time construction of a knight's tour on a rectangle |
//! | `rotation`, `patching` | Heuristics that find a tour on any board, and may give up |
//! | `pruned` | A complete search by clause learning, which can prove that there is no tour |
//! | `count`, `strip` | Counting tours, and deciding narrow boards, both by the method in `frontier` |
//! | `auto` | Chooses among the others |
//! | `graph` | The board as a graph, for the methods that do not work on a grid |
//!
//! Every solver reports to a [`Budget`]. `node` counts one node and `spend` several; nodes are part of the result. `work`
//! counts other effort, in steps of a few nanoseconds, so that the clock is read often enough.

mod auto;
mod classic;
mod construct;
mod count;
mod frontier;
mod graph;
mod patching;
mod portfolio;
mod pruned;
mod rotation;
#[cfg(test)]
mod small_tasks;
mod strip;
#[cfg(test)]
mod tests;

use crate::board::SeededRng;
use crate::solver::check::{Existence, Verdict};
use crate::solver::{Answer, Budget, Family, Path, Stop, Task};

pub use classic::Candidate;
pub(crate) use classic::{DISCREPANCIES, RESTARTS, RULE_VARIABLES, Strategy, TieBreak, why_no_ranking};
pub(crate) use portfolio::{Portfolio, PortfolioEntry};

/// Every tour solver, in the order in which the `solvers` command lists them. Add a new one here.
pub(super) fn families() -> Vec<Family> {
    let mut families = classic::families();
    families.push(Family::of(pruned::Pruned));
    families.push(Family::of(rotation::Rotation::THOROUGH));
    families.push(Family::of(auto::Auto));
    families.push(Family::of(construct::Construct));
    families
}

/// Returns `NoTour` if a linear-time test, such as the colour count, shows that there is no tour.
fn refute(task: &Task, budget: &mut Budget) -> Result<Option<Answer>, Stop> {
    Ok(refutation(&Existence::survey(task, |steps| budget.work(steps))?, task))
}

/// Returns `NoTour` if the facts in `existence` rule out a tour.
fn refutation(existence: &Existence, task: &Task) -> Option<Answer> {
    match existence.decide(task) {
        Some(Verdict::NoTour(proof)) => Some(Answer::NoTour(proof.into())),
        _ => None,
    }
}

/// An equivalent task that has a fixed start wherever possible. A closed tour may as well begin at `task.start`, and a
/// tour from any start to a given end is the reverse of a tour from that end.
fn normalised<'a>(task: &Task<'a>) -> Task<'a> {
    match task.end {
        Some(end) if task.any_start => Task { start: end, any_start: false, end: None, ..*task },
        _ => Task { any_start: task.any_start && !task.closed, ..*task },
    }
}

/// Runs `method` on the [`normalised`] task, and reverses the tour if normalising swapped its ends.
fn solve_normalised(task: &Task, method: impl FnOnce(&Task) -> Result<Answer, Stop>) -> Result<Answer, Stop> {
    Ok(match method(&normalised(task))? {
        Answer::Tour(path) if task.any_start && task.end.is_some() => {
            let mut squares = Vec::with_capacity(path.visited() as usize);
            squares.extend(path.squares(task.board));
            squares.reverse();
            Answer::Tour(squares.into())
        }
        answer => answer,
    })
}

/// The answer of a later try, unless both gave up and the earlier one got as far.
fn further(earlier: Option<Answer>, later: Answer) -> Answer {
    let visited = |path: &Option<Path>| path.as_ref().map_or(0, Path::visited);
    match (earlier, &later) {
        (Some(Answer::GaveUp(kept, reason)), Answer::GaveUp(path, _)) if visited(&kept) >= visited(path) => {
            Answer::GaveUp(kept, reason)
        }
        _ => later,
    }
}

/// A random generator that depends only on `purpose` and on the task's seed, board size and start.
fn rng(purpose: &str, task: &Task) -> SeededRng {
    let Task { board, start, seed, .. } = task;
    SeededRng::new(purpose, &[*seed, board.rows().into(), board.cols().into(), start.row.into(), start.col.into()])
}
