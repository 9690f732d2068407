//! Counts a sweep by multiplying, so that one past a limit or too large for memory is refused before its cases are listed.
//!
//! The counts are upper bounds. They include the cases that are named twice, and the fixed starts and ends that may
//! fall on a hole, since no holes are drawn to count.

use super::boards::PlannedBoard;
use super::build::{Axes, Ending, listed_endings};
use super::{CaseEntry, InstanceEntry};
use crate::board::{BoardSpec, End, MoveOrder, NumberedBoard, Piece, Start};
use crate::config::{Block, ConfigError, Integers, ListedBoard, Sizes};
use crate::text::{counted, format_size, grouped};

const MAX_CASES: u64 = 100_000_000;
const MAX_BOARDS: u64 = 10_000_000;
/// The most memory for boards that stay in memory only to save making them again.
const MAX_CACHE_BYTES: u64 = 64 << 20;

/// What a hash table takes for each 32-bit index, at its emptiest.
const TABLE_BYTES: u64 = 12;
/// What a hash set takes for each 64-bit value, at its emptiest.
const SET_BYTES: u64 = 21;
const CASE_BYTES: u64 = size_of::<CaseEntry>() as u64 + TABLE_BYTES;
const INSTANCE_BYTES: u64 = size_of::<InstanceEntry>() as u64;
const BOARD_BYTES: u64 = size_of::<PlannedBoard>() as u64 + TABLE_BYTES;

fn check_cases(count: u64, block: &Block) -> Result<(), ConfigError> {
    check(count, MAX_CASES, "cases", block)
}

pub(super) fn check_boards(count: u64, block: &Block) -> Result<(), ConfigError> {
    check(count, MAX_BOARDS, "boards", block)
}

fn check(count: u64, limit: u64, things: &str, block: &Block) -> Result<(), ConfigError> {
    if count <= limit {
        return Ok(());
    }
    let (count, limit) = (grouped(count), grouped(limit));
    Err(block.error(format!(
        "with this block the sweep names {count} {things} or more, past the limit of {limit}; narrow an axis, or split the sweep"
    )))
}

/// Refuses a sweep that is too large by the lengths of its axes alone. No axis of a sweep that passes is longer than
/// the limit on cases, unless it multiplies nothing.
pub(super) fn check_lengths(blocks: &[Block]) -> Result<(), ConfigError> {
    let mut cases = 0u64;
    for block in blocks {
        let (unseeded, seeded) = listed_boards(block);
        let boards = unseeded.saturating_add(seeded);
        let random_starts = if block.starts.contains(&Start::Random) { block.board_seeds.count() } else { 1 };
        let orders = block.orders.count().min(MoveOrder::COUNT.into());
        for piece in &block.pieces {
            let per_instance = cases_per_instance(block, piece, orders, block.seeds.count());
            if block.filter.is_some() {
                let judged_pairs = product(&[boards, block.ks.count(), block.pieces.len() as u64]);
                check_cases(cases.saturating_add(judged_pairs), block)?;
                // One pair of a board and a k that passes `where` brings at least this many cases.
                check_cases(product(&[random_starts, per_instance]), block)?;
                continue;
            }
            // `all` counts as one start, or one end, here.
            let listed_starts = product(&[boards, block.starts.len() as u64]);
            let starts = listed_starts.saturating_add(product(&[unseeded, random_starts - 1]));
            let endings = listed_endings(block).count() as u64;
            cases = cases.saturating_add(product(&[starts, block.ks.count(), endings, per_instance]));
            check_cases(cases, block)?;
            check_boards(boards, block)?;
        }
    }
    Ok(())
}

/// The numbers of a block's boards before `where`: first those without drawn holes, then those with.
fn listed_boards(block: &Block) -> (u64, u64) {
    let (sizes, masks) = match &block.sizes {
        Sizes::Product { m, n } => (product(&[m.as_ref().map_or(1, Integers::count), n.count()]), 0),
        Sizes::Listed(all) => {
            let masks = all.iter().filter(|one| matches!(one, ListedBoard::Mask(_))).count() as u64;
            (all.len() as u64 - masks, masks)
        }
    };
    let seeded_shapes = block.shapes.iter().filter(|shape| shape.is_seeded()).count() as u64;
    let unseeded_shapes = block.shapes.len() as u64 - seeded_shapes;
    let unseeded = product(&[sizes, unseeded_shapes]).saturating_add(masks);
    (unseeded, product(&[sizes, seeded_shapes, block.board_seeds.count()]))
}

fn cases_per_instance(block: &Block, piece: &Piece, orders: u64, seeds: u64) -> u64 {
    let per_solver = block.solvers.iter().map(|solver| {
        let orders = if solver.about.ordered && piece.has_orders() { orders } else { 1 };
        let seeds = if solver.about.seeded { seeds } else { 1 };
        orders.saturating_mul(seeds)
    });
    per_solver.fold(0, u64::saturating_add)
}

fn product(factors: &[u64]) -> u64 {
    factors.iter().copied().fold(1, u64::saturating_mul)
}

/// What the blocks so far add up to.
#[derive(Default)]
pub(super) struct Totals {
    pub cases: u64,
    pub instances: u64,
    /// A board counts once for each block that has it.
    boards: u64,
    /// Pairs of a board and a start. Each takes time to look up, even if the board lacks the square.
    start_lookups: u64,
    end_lookups: u64,
    /// The most bytes that listing the cases of one board needs for a while.
    scratch_bytes: u64,
}

impl Totals {
    /// Counts a block, and takes the memory that its part of the plan will need from the budget.
    pub fn add(&mut self, axes: &Axes, memory: &mut MemoryBudget) -> Result<(), ConfigError> {
        let block = axes.block;
        let (earlier_boards, earlier_bytes) = (self.boards, self.bytes());
        let pieces = block.pieces.len() as u64;
        let per_piece = |piece| cases_per_instance(block, piece, axes.orders.len() as u64, axes.seeds.len() as u64);
        let cases_for_all_pieces = block.pieces.iter().map(per_piece).fold(0, u64::saturating_add);
        axes.for_each_size(|spec, ks| {
            let boards = if spec.is_seeded() { axes.board_seeds.len() as u64 } else { 1 };
            let starts = block.starts.iter().map(|&start| start_count(start, spec, axes)).sum();
            let endings = listed_endings(block).map(|(_, _, end)| end_count(end, spec, axes)).sum();
            let instances = product(&[boards, starts, ks.len() as u64, endings]);
            self.boards += boards;
            self.instances = self.instances.saturating_add(instances.saturating_mul(pieces));
            self.cases = self.cases.saturating_add(instances.saturating_mul(cases_for_all_pieces));
            self.start_lookups += product(&[boards, pieces, block.starts.len() as u64]);
            self.end_lookups += product(&[boards, pieces, listed_endings(block).count() as u64]);
            check_boards(self.boards - earlier_boards, block)?;
            check_cases(self.cases, block)?;
            let lookups = self.start_lookups.max(self.end_lookups);
            check(lookups, MAX_CASES, "pairs of a board and a start or an end", block)?;
            spec.check_fits(memory.total).map_err(|cause| block.error(cause))?;
            self.scratch_bytes = self.scratch_bytes.max(scratch_bytes(block, spec, endings));
            Ok(())
        })?;
        if self.boards == earlier_boards {
            return Err(block.error("this block has no case: its `where` lets none through; loosen it"));
        }
        let what = || format!("the sweep's boards and {}", counted(self.cases, "case"));
        memory.take(self.bytes() - earlier_bytes, what, block)
    }

    /// Room for every board, or for the first one that passes the limit.
    pub fn board_capacity(&self) -> usize {
        self.boards.min(MAX_BOARDS + 1) as usize
    }

    fn bytes(&self) -> u64 {
        let boards = self.board_capacity() as u64;
        self.cases * CASE_BYTES + self.instances * INSTANCE_BYTES + boards * BOARD_BYTES + self.scratch_bytes
    }
}

/// The most squares that a start gives on one board.
fn start_count(start: Start, spec: &BoardSpec, axes: &Axes) -> u64 {
    match start {
        Start::All => spec.square_count(),
        Start::Random if !spec.is_seeded() => axes.board_seeds.len() as u64,
        _ if start.is_fixed() => {
            u64::from(spec.fixed_square(start).is_some_and(|square| spec.contains(square) != Some(false)))
        }
        _ => 1,
    }
}

fn end_count(end: End, spec: &BoardSpec, axes: &Axes) -> u64 {
    match end {
        End::Any | End::Last => 1,
        End::All => spec.square_count(),
        End::At(square) => start_count(square, spec, axes),
    }
}

/// The bytes of the board, of its numbered copy for random starts, and of the list of its endings.
fn scratch_bytes(block: &Block, spec: &BoardSpec, endings: u64) -> u64 {
    let is_numbered = block.starts.contains(&Start::Random) && !spec.is_seeded();
    let numbered = if is_numbered { NumberedBoard::bytes(spec.bytes()) } else { 0 };
    // A vector that grows may have as much spare room as content.
    spec.bytes() + numbered + 2 * endings * size_of::<Ending>() as u64
}

/// The memory that a plan may take. Whatever grows with a sweep is subtracted here before it is allocated, since a
/// failed allocation ends the process.
pub(super) struct MemoryBudget {
    total: u64,
    left: u64,
}

impl MemoryBudget {
    pub fn new(bytes: u64) -> Self {
        Self { total: bytes, left: bytes }
    }

    /// Takes the memory for the values of an axis, for the set that finds its repeats, and for the ks that pass `where`.
    pub fn take_for_axis(&mut self, key: &str, integers: &Integers, block: &Block) -> Result<(), ConfigError> {
        let set_bytes = if integers.0.len() > 1 { SET_BYTES } else { 0 };
        let is_filtered = key == "k" && block.filter.as_ref().is_some_and(|condition| condition.reads_k);
        let copies = if is_filtered { 2 } else { 1 };
        let bytes = integers.count().saturating_mul(copies * size_of::<u64>() as u64 + set_bytes);
        self.take(bytes, || format!("the {} of `{key}`", counted(integers.count(), "value")), block)
    }

    /// The bytes that cached boards may take.
    pub fn cache_bytes(&self) -> u64 {
        MAX_CACHE_BYTES.min(self.left / 8)
    }

    fn take(&mut self, bytes: u64, what: impl Fn() -> String, block: &Block) -> Result<(), ConfigError> {
        if bytes <= self.left {
            self.left -= bytes;
            return Ok(());
        }
        let needed = format_size((self.total - self.left).saturating_add(bytes));
        let (what, free) = (what(), format_size(self.total));
        Err(block.error(format!(
            "with this block {what} take more than the {free} of memory that is free: planning needs {needed} or more; \
             narrow an axis, or split the sweep"
        )))
    }
}
