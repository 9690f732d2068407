//! Deciding which subtrees of a depth-first search to hand to the faster search in `batch`.
//!
//! A depth-first search visits every node of a subtree that has no tour, so the order of those nodes affects neither
//! its path nor its node count. Such subtrees make up nearly all of a long search, and the batched search visits them
//! many times faster. Nothing is pruned: every placement is still made.
//!
//! After backtracking, the search gathers a `Region`: the last squares of its path and all the unvisited squares that
//! they can reach, if these are at most 64. A subtree within the region is treated as follows:
//!
//! | The subtree | Treatment |
//! |---|---|
//! | Has no square on which a tour could end, or its tours are only counted | The batched search finishes it |
//! | Might have a tour, and the earlier subtrees at its depth were small | The batched search attempts it |
//! | Might have a tour, and is the first at its depth or follows a large one | The ordinary search keeps it |
//!
//! If an attempt finds a tour or exceeds its allowance of nodes, its work is discarded and the ordinary search
//! continues. So nodes are counted only for subtrees that the ordinary search would also have finished.

use super::batch::Batches;
use super::grid::Grid;
use crate::solver::{Budget, Problem, Stop, Task};

/// A search of fewer nodes ends before gathering a region would save time.
const MIN_NODES_TO_BATCH: u64 = 100;

/// The current region and the sizes of past subtrees, from which the decision is made.
pub(super) struct SubtreeSearch<'a> {
    task: &'a Task<'a>,
    /// The current region, and the set of its squares on which a tour can end. The set is empty if some unvisited
    /// square is outside the region.
    region: Option<(Region, u64)>,
    batches: Batches,
    /// The sizes of past subtrees, indexed by the number of unvisited squares.
    levels: [SubtreeSizes; 64],
}

#[derive(Clone, Copy, Default)]
struct SubtreeSizes {
    /// The node count when the search last came down to this level.
    entered: u64,
    /// The most nodes that a subtree has had here, or 0 before the first.
    largest: u64,
}

impl<'a> SubtreeSearch<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self { task, region: None, batches: Batches::default(), levels: [SubtreeSizes::default(); 64] }
    }

    /// Searches the whole subtree below `path` in batches, and returns its number of tours. Returns `None` if the
    /// caller must search it instead. `backtracked` says that the path's last move was not the first one tried from its
    /// square.
    #[inline]
    pub fn try_batched_search<const MOVES: usize>(
        &mut self,
        grid: &mut Grid<MOVES>,
        mut path: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
        backtracked: bool,
        budget: &mut Budget,
    ) -> Result<Option<u64>, Stop> {
        let (depth, nodes) = (path.len(), budget.nodes());
        let mut largest = 0;
        if let Some(level) = self.level(depth) {
            level.entered = nodes;
            largest = level.largest;
        }
        if self.region.as_ref().is_some_and(|(region, _)| depth <= region.depth) {
            self.region = None;
        }
        if self.region.is_none() && backtracked && nodes > MIN_NODES_TO_BATCH {
            budget.work(32 * MOVES as u64)?;
            self.region = Region::gather(grid, path.clone()).map(|region| self.with_ends(region, grid));
        }
        let Some((region, ends)) = &self.region else { return Ok(None) };
        let must_finish = *ends == 0 || self.task.problem == Problem::Count;
        // This allowance keeps the cost of a failed attempt to a small share of the search so far.
        let allowance = nodes / 8 + nodes.min(4096);
        if !must_finish && !(1..allowance / 4).contains(&largest) {
            return Ok(None);
        }

        let free = region.squares(|cell| grid.is_free(cell));
        let at = path.next_back().expect("a path has its start");
        self.batches.begin(free, region.neighbours_of(at) & free);
        if must_finish {
            while !self.batches.is_done() {
                let placements = self.batches.round(&region.neighbours, *ends);
                budget.spend(placements)?;
            }
            return Ok(Some(self.batches.tours));
        }
        let mut tried = 0;
        while !self.batches.is_done() && self.batches.tours == 0 && tried <= allowance {
            tried += self.batches.round(&region.neighbours, *ends);
            budget.work(16)?;
        }
        self.finished(depth, nodes + tried);
        if !self.batches.is_done() || self.batches.tours > 0 {
            return Ok(None);
        }
        budget.spend(tried)?;
        Ok(Some(0))
    }

    /// Records that the subtree below a path of `depth` squares ended at this node count.
    #[inline]
    pub fn finished(&mut self, depth: usize, nodes: u64) {
        if let Some(level) = self.level(depth) {
            level.largest = level.largest.max(nodes - level.entered);
        }
    }

    #[inline]
    fn level(&mut self, depth: usize) -> Option<&mut SubtreeSizes> {
        self.levels.get_mut(self.task.board.square_count() as usize - depth)
    }

    fn with_ends<const MOVES: usize>(&self, region: Region, grid: &Grid<MOVES>) -> (Region, u64) {
        let has_all = region.longest_path() as u64 == self.task.board.square_count();
        let ends = if has_all { region.squares(|cell| grid.may_end(self.task, cell)) } else { 0 };
        (region, ends)
    }
}

/// While a region is gathered, each of its cells holds this value plus its index in the region, which is less than any
/// ordinary cell.
const NUMBERED: i8 = i8::MIN;

/// The last squares of a path and every unvisited square that they can reach. There are at most 64, so a set of them is
/// a `u64`.
struct Region {
    cells: [u32; 64],
    len: usize,
    /// The set of each square's neighbours.
    pub neighbours: [u64; 64],
    /// The length of the path up to and including its first square in the region. The search stays in the region until
    /// it takes that square back.
    pub depth: usize,
}

impl Region {
    /// Gathers the region for as many of the path's last squares as fit. Returns `None` if it does not fit even for the
    /// last one.
    pub fn gather<const MOVES: usize>(
        grid: &mut Grid<MOVES>,
        path: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
    ) -> Option<Self> {
        let mut builder =
            RegionBuilder { region: Self { cells: [0; 64], len: 0, neighbours: [0; 64], depth: 0 }, values: [0; 64] };
        let (mut len, mut depth) = (0, 0);
        for (index, cell) in path.enumerate().rev() {
            if builder.flood(grid, cell).is_none() {
                break;
            }
            (len, depth) = (builder.region.len, index + 1);
        }
        let RegionBuilder { region, values } = builder;
        for (&cell, value) in region.cells[..region.len].iter().zip(values) {
            grid.cells[cell as usize] = value;
        }
        (len > 0).then_some(Self { len, depth, ..region })
    }

    /// The length of the longest path that the search could make in the region.
    pub fn longest_path(&self) -> usize {
        self.depth - 1 + self.len
    }

    /// The set of the region's squares whose cell indices pass `test`.
    #[inline]
    pub fn squares(&self, test: impl Fn(usize) -> bool) -> u64 {
        self.cells[..self.len].iter().rev().fold(0, |set, &cell| set << 1 | u64::from(test(cell as usize)))
    }

    /// The set of the neighbours of a cell in the region.
    #[inline]
    pub fn neighbours_of(&self, cell: usize) -> u64 {
        let number = self.cells.iter().position(|&other| other as usize == cell);
        self.neighbours[number.expect("the search stays in the region")]
    }
}

struct RegionBuilder {
    region: Region,
    /// What the region's cells held before they were numbered.
    values: [i8; 64],
}

impl RegionBuilder {
    /// Adds a cell and all the unvisited squares that it can reach. Returns `None` if the region would exceed 64
    /// squares.
    fn flood<const MOVES: usize>(&mut self, grid: &mut Grid<MOVES>, cell: usize) -> Option<()> {
        let mut from = self.add(grid, cell)?;
        while from < self.region.len {
            for cell in grid.targets(self.region.cells[from] as usize) {
                let to = match grid.cells[cell] {
                    -64..=0 => continue,
                    1.. => self.add(grid, cell)?,
                    numbered => (numbered - NUMBERED) as usize,
                };
                self.region.neighbours[from] |= 1 << to;
                self.region.neighbours[to] |= 1 << from;
            }
            from += 1;
        }
        Some(())
    }

    fn add<const MOVES: usize>(&mut self, grid: &mut Grid<MOVES>, cell: usize) -> Option<usize> {
        let number = self.region.len;
        *self.region.cells.get_mut(number)? = cell as u32;
        self.values[number] = grid.cells[cell];
        grid.cells[cell] = NUMBERED + number as i8;
        self.region.len += 1;
        Some(number)
    }
}
