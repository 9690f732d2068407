//! The solvers that take any board.

mod auto;
mod graph;
mod pruned;
mod rotation;
mod table;

use crate::case::Task;
use crate::draws::Draws;
use crate::solver::Family;

pub(super) fn families() -> Vec<Family> {
    vec![Family::of(pruned::Pruned::default()), Family::of(rotation::Rotation), Family::of(auto::Auto)]
}

fn draws(purpose: &str, task: &Task) -> Draws {
    let Task { board, start, seed, .. } = task;
    Draws::new(purpose, &[*seed, board.rows().into(), board.cols().into(), start.row.into(), start.col.into()])
}
