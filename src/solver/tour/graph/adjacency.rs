//! Finding each square's neighbours.

use super::Graph;
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// The most neighbours that a square can have.
pub(super) fn max_degree(_task: &Task) -> u64 {
    8
}

/// The bytes that finding the neighbours takes, besides the graph's own.
pub(super) fn memory(_task: &Task) -> u64 {
    0
}

impl Graph {
    pub(super) fn add_rows(&mut self, task: &Task, budget: &mut Budget) -> Result<(), Stop> {
        let mut rows = Vec::with_capacity(self.squares.len() * max_degree(task) as usize);
        self.bounds.push(0);
        for &square in self.squares.iter() {
            budget.work(8 * max_degree(task))?;
            rows.extend(task.neighbours(square).map(|to| self.vertex(to)));
            self.bounds.push(rows.len() as u32);
        }
        self.rows = rows;
        Ok(())
    }
}
