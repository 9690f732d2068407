//! `auto`: the quickest method that applies.

use super::super::construct::Construct;
use super::pruned::Pruned;
use crate::answer::Answer;
use crate::board::{Board, Wrap};
use crate::case::{Problem, Task};
use crate::check::{Existence, Verdict};
use crate::solver::{About, Budget, Solver, Stop};

pub(super) struct Auto;

impl Solver for Auto {
    fn about(&self) -> About {
        About::new("auto", &[Problem::Tour], "The fastest way to a tour or a proof of none, on any board").seeded()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        delegate(task, |solver, task| solver.solve(task, budget))
    }

    fn memory(&self, task: &Task) -> u64 {
        delegate(task, |solver, task| solver.memory(task))
    }
}

/// Picks the solver, and the task to give it. A tour of a rectangle is also one of the wrapped boards of its size.
fn delegate<T>(task: &Task, ask: impl FnOnce(&dyn Solver, &Task) -> T) -> T {
    if task.board.is_rectangle() {
        return ask(&Construct, task);
    }
    if task.board.is_full() {
        let flat = Board::full(task.board.rows(), task.board.cols(), Wrap::Flat);
        if Existence::of(&flat).verdict(&flat, task.start, task.closed) == Some(Verdict::Tour) {
            return ask(&Construct, &Task { board: &flat, ..*task });
        }
    }
    ask(&Pruned { seed: task.seed }, task)
}
