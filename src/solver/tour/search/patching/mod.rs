//! Karp's patching heuristic: cover the board with cycles, which is easy, and patch them into one.
//!
//! | File | Step |
//! |---|---|
//! | `cover` | Warnsdorff's rule covers the board with a few long paths |
//! | `augment` | Augmenting paths pair off their ends, which leaves cycles, and one path if the tour is open |
//! | `merge` | 2-opt exchanges merge those. Where none will, a move out of a cycle is forced in and the rest mended |
//!
//! `pruned` takes the same steps under a search that can prove that there is no tour. This one proves nothing and
//! soon gives up, and so needs no numbered edges, hub or trail, which is most of the time that an easy board takes.

mod augment;
mod cover;
mod merge;

use augment::Augmenter;
use cover::Cover;
use merge::Components;

use crate::answer::Path;
use crate::case::Task;
use crate::solver::tour::graph::Graph;
use crate::solver::{Budget, Stop};

/// How often to force moves in and merge again.
const ROUNDS: u32 = 24;
/// The cover, the searches' queues, the components at one a square, and the tour.
const BYTES_PER_SQUARE: u64 = 96;

/// A tour of an anchored task, if one comes easily. A node is a move put into the cover.
pub(super) fn find(task: &Task, budget: &mut Budget) -> Result<Option<Path>, Stop> {
    let graph = Graph::new(task, budget)?;
    let Some(mut cover) = Cover::greedy(&graph, budget)? else { return Ok(None) };
    let mut augmenter = Augmenter::new(&graph);
    if !augmenter.complete(&mut cover, budget)? {
        return Ok(None);
    }
    let (mut components, mut draws) = (Components::new(&graph), super::draws("patching", task));
    for _ in 0..ROUNDS {
        components.label(&cover, budget)?;
        if components.merge(&mut cover, budget)? {
            return graph.path(cover.walk(cover.first()), budget).map(Some);
        }
        components.kick(&mut cover, &mut augmenter, &mut draws, budget)?;
    }
    Ok(None)
}

pub(super) fn memory(task: &Task) -> u64 {
    Graph::memory(task) + BYTES_PER_SQUARE * task.board.square_count() + 4096
}
