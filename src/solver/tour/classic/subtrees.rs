//! Which subtrees of a search go to the batches.
//!
//! The search goes through the whole of any subtree that has no tour, so the order of those placements shows in neither
//! its path nor its node count. Such subtrees are nearly all of a long search, and batches go through them many times
//! faster. Every placement is still made. Where a subtree might have a tour the batches only try: if they meet one, or
//! take too long, their work is dropped and the search goes on in order.

use super::batch::Batches;
use super::grid::Grid;
use super::region::Region;
use crate::case::{Problem, Task};
use crate::solver::{Budget, Stop};

/// A search this short is over before a region pays for itself.
const FIRST_NODES: u64 = 100;

pub(super) struct Subtrees<'a> {
    task: &'a Task<'a>,
    /// Where the search is, and the squares there on which a tour can end. There are none if it cannot reach them all.
    region: Option<(Region, u64)>,
    batches: Batches,
    /// By the number of unvisited squares, up to 64.
    levels: [Level; 64],
}

#[derive(Clone, Copy, Default)]
struct Level {
    /// The node count when the search last came down to this level.
    entered: u64,
    /// The most nodes that a subtree has had here, or 0 before the first.
    largest: u64,
}

impl<'a> Subtrees<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self { task, region: None, batches: Batches::default(), levels: [Level::default(); 64] }
    }

    /// Goes through all that follows the path, if that is worth it, and returns the number of tours there.
    /// `turned_back` tells that the path's last move was not the first to be tried from its square.
    #[inline]
    pub fn exhaust(
        &mut self,
        grid: &mut Grid,
        mut path: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
        turned_back: bool,
        budget: &mut Budget,
    ) -> Result<Option<u64>, Stop> {
        let (depth, nodes) = (path.len(), budget.nodes());
        let largest = self.level(depth).map_or(0, |level| {
            level.entered = nodes;
            level.largest
        });
        self.region.take_if(|(region, _)| depth <= region.depth);
        if self.region.is_none() && turned_back && nodes > FIRST_NODES {
            budget.work(256)?;
            self.region = Region::gather(grid, path.clone()).map(|region| self.with_ends(region, grid));
        }
        let Some((region, ends)) = &self.region else { return Ok(None) };
        let is_sure = *ends == 0 || self.task.problem == Problem::Count;
        // A try that fails costs a small share of the search so far, and few fail.
        let allowance = nodes / 8 + nodes.min(4096);
        if !is_sure && !(1..allowance / 4).contains(&largest) {
            return Ok(None);
        }

        let free = region.squares(|cell| grid.is_free(cell));
        let at = path.next_back().expect("a path has its start");
        self.batches.begin(free, region.around(at) & free);
        if is_sure {
            while !self.batches.is_done() {
                budget.spend(self.batches.round(&region.neighbours, *ends))?;
            }
            return Ok(Some(self.batches.tours));
        }
        let mut tried = 0;
        while !self.batches.is_done() && self.batches.tours == 0 && tried <= allowance {
            tried += self.batches.round(&region.neighbours, *ends);
            budget.work(16)?;
        }
        self.finished(depth, nodes + tried);
        let is_barren = self.batches.is_done() && self.batches.tours == 0;
        if is_barren { budget.spend(tried).map(|()| Some(0)) } else { Ok(None) }
    }

    /// Notes the node count at the end of the subtree of a path of `depth` squares.
    #[inline]
    pub fn finished(&mut self, depth: usize, nodes: u64) {
        if let Some(level) = self.level(depth) {
            level.largest = level.largest.max(nodes - level.entered);
        }
    }

    #[inline]
    fn level(&mut self, depth: usize) -> Option<&mut Level> {
        self.levels.get_mut(self.task.board.square_count() as usize - depth)
    }

    fn with_ends(&self, region: Region, grid: &Grid) -> (Region, u64) {
        let home = grid.around(grid.cell(self.task.start));
        let has_all = region.longest_path() as u64 == self.task.board.square_count();
        let ends = if has_all { region.squares(|cell| !self.task.closed || home.contains(&cell)) } else { 0 };
        (region, ends)
    }
}
