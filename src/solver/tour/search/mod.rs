//! The solvers that take any board.

mod auto;
mod pruned;
mod rotation;
#[cfg(test)]
mod tests;

use crate::answer::Answer;
use crate::case::Task;
use crate::check::{Existence, Verdict};
use crate::draws::Draws;
use crate::solver::{Budget, Family, Stop};

pub(super) fn families() -> Vec<Family> {
    vec![Family::of(pruned::Pruned), Family::of(rotation::Rotation::THOROUGH), Family::of(auto::Auto)]
}

/// The answer, if an argument in linear time shows that there is no tour.
fn refute(task: &Task, budget: &mut Budget) -> Result<Option<Answer>, Stop> {
    let existence = Existence::try_of(task.board, |steps| budget.work(steps))?;
    Ok(match existence.verdict(task.board, task.start, task.closed) {
        Some(Verdict::NoTour(proof)) => Some(Answer::NoTour(proof.into())),
        _ => None,
    })
}

fn draws(purpose: &str, task: &Task) -> Draws {
    let Task { board, start, seed, .. } = task;
    Draws::new(purpose, &[*seed, board.rows().into(), board.cols().into(), start.row.into(), start.col.into()])
}
