//! A counting task as a graph, with its squares numbered in reading order.

use crate::board::{Square, Wrap};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// The paths to count begin at `start`, cover the graph and end on a vertex that may end.
pub(super) struct CountGraph {
    pub start: usize,
    pub may_end: Vec<bool>,
    targets: Vec<u32>,
    /// Where each vertex's targets begin, and the last one's end.
    bounds: Vec<usize>,
}

impl CountGraph {
    pub fn of(task: &Task, budget: &mut Budget) -> Result<Self, Stop> {
        let size = task.board.square_count() as usize;
        let mut squares = Vec::with_capacity(size);
        for square in task.board.squares() {
            budget.work(1)?;
            squares.push(square);
        }
        let vertex = |square: Square| squares.partition_point(|&other| other < square);
        let mut graph = Self {
            start: vertex(task.start),
            may_end: Vec::with_capacity(size),
            targets: Vec::with_capacity(8 * size),
            bounds: Vec::with_capacity(size + 1),
        };
        graph.bounds.push(0);
        for &square in &squares {
            budget.work(64)?;
            graph.targets.extend(task.board.neighbours(square).map(|to| vertex(to) as u32));
            graph.bounds.push(graph.targets.len());
            graph.may_end.push(may_end(task, square));
        }
        Ok(graph)
    }

    pub fn len(&self) -> usize {
        self.may_end.len()
    }

    #[inline]
    pub fn neighbours(&self, vertex: usize) -> &[u32] {
        &self.targets[self.bounds[vertex]..self.bounds[vertex + 1]]
    }
}

/// A closed tour ends beside its start, and on a flat board the number of squares fixes the colour of the last.
fn may_end(task: &Task, square: Square) -> bool {
    if task.closed {
        return task.board.neighbours(square).any(|to| to == task.start);
    }
    let colour_changes = u64::from(square.row + square.col + task.start.row + task.start.col);
    square != task.start && (task.board.wrap() != Wrap::Flat || colour_changes % 2 != task.board.square_count() % 2)
}
