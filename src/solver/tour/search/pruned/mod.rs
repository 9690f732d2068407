//! `pruned`: a complete search over the board's edges, with clause learning, guided by a 2-factor.

mod choices;
mod clauses;
mod cuts;
mod cycles;
mod factor;
mod learn;
mod proof;
mod repair;
mod search;

use super::super::count::{count_memory, count_tours};
use super::graph::Graph;
use crate::answer::Answer;
use crate::case::{Problem, Task};
use crate::check::{Existence, Verdict};
use crate::solver::{About, Budget, Solver, Stop};

/// The search's tables, with five edges a square.
const BYTES_PER_SQUARE: u64 = 400;

#[derive(Default)]
pub(super) struct Pruned {
    /// Breaks the ties between edges. It is 0 for `pruned` itself, and the task's seed for `auto`.
    pub seed: u64,
}

impl Solver for Pruned {
    fn about(&self) -> About {
        About::new("pruned", &[Problem::Tour, Problem::Count], "Complete search with sound pruning, on any board")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        if task.problem == Problem::Count {
            return count_tours(task, budget).map(Answer::Count);
        }
        let existence = Existence::try_of(task.board, |steps| budget.work(steps))?;
        match existence.verdict(task.board, task.start, task.closed) {
            Some(Verdict::NoTour(proof)) => Ok(Answer::NoTour(proof.into())),
            _ => search(&Task { seed: self.seed, ..*task }, budget),
        }
    }

    fn memory(&self, task: &Task) -> u64 {
        if task.problem == Problem::Count {
            return count_memory(task);
        }
        let search =
            (Graph::BYTES_PER_SQUARE + BYTES_PER_SQUARE) * task.board.square_count() + clauses::FIRST_ALLOWANCE;
        search.max(Existence::memory(task.board))
    }
}

/// Finds a tour or proves that there is none.
fn search(task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    budget.node()?;
    if task.board.square_count() == 1 && !task.closed {
        return Ok(Answer::Tour(vec![task.start].into()));
    }
    let graph = Graph::of_tours(task, budget)?;
    Ok(match search::decide(&graph, super::draws("pruned", task), budget)? {
        Ok(path) => Answer::Tour(path),
        Err(rule) => Answer::NoTour(rule.text().into()),
    })
}
