//! `pruned`: a complete search over the board's edges, with clause learning, guided by a 2-factor.

mod choices;
mod clauses;
mod cuts;
mod cycles;
mod factor;
mod flow;
mod learn;
mod proof;
mod repair;
mod search;
#[cfg(test)]
mod tests;

use super::super::count::{count_memory, count_tours};
use super::graph::Graph;
use crate::answer::Answer;
use crate::case::{Problem, Task};
use crate::check::Existence;
use crate::solver::{About, Budget, Solver, Stop};

/// The search's tables, with five edges a square.
const BYTES_PER_SQUARE: u64 = 450;

pub(super) struct Pruned;

impl Solver for Pruned {
    fn about(&self) -> About {
        About::new("pruned", &[Problem::Tour, Problem::Count], "Complete search with sound pruning, on any board")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        if task.problem == Problem::Count {
            return count_tours(task, budget);
        }
        // A fixed seed breaks the ties between edges.
        super::refute(task, budget)?.map_or_else(|| search(&Task { seed: 0, ..*task }, budget), Ok)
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
pub(super) fn search(task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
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
