//! `dp`: the fastest tabulation.

use super::pass::solve_by;
use super::plain::{self, Grid};
use crate::answer::Answer;
use crate::case::Task;
use crate::solver::{About, Budget, Solver, Stop};

pub(super) struct Dp;

impl Solver for Dp {
    fn about(&self) -> About {
        super::about("dp", super::SUMMED, "The fastest tabulation")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        solve_by(plain::pass, task, budget)
    }

    fn memory(&self, task: &Task) -> u64 {
        Grid::<f64>::bytes(task.board)
    }
}
