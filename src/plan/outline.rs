//! A sweep's boards and starts, and the count of its cases. A sweep past a limit is refused before it is expanded.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::boards::{Boards, PlannedBoard};
use super::lineup::lineup_size;
use crate::board::{BoardSpec, Shape, Sides, Square, Start};
use crate::config::{Block, Fault, Integers, Listed, Sizes, Sweep};
use crate::input::refusal;
use crate::record::StartKind;
use crate::spell::grouped;

const MAX_CASES: u64 = 100_000_000;
const MAX_BOARDS: u64 = 10_000_000;

/// One start on one board of a block.
pub(super) struct Opening {
    pub block: u32,
    pub board: u32,
    pub board_seed: u64,
    pub start: StartKind,
    /// None for every square.
    pub square: Option<Square>,
    /// The values of k that `where` lets through, or None for all.
    pub ks: Option<Arc<[u64]>>,
}

/// What the config names and the plan leaves out.
#[derive(Default)]
pub(crate) struct Skipped {
    /// For each start, the boards that lack it.
    pub missing_starts: BTreeMap<String, u64>,
    /// Pairs of a board and a k that `where` drops.
    pub filtered: u64,
    /// Cases that are named more than once, and run once.
    pub repeated: u64,
}

impl Skipped {
    pub(super) fn describe_missing_starts(&self) -> Option<String> {
        let total: u64 = self.missing_starts.values().sum();
        let each: Vec<_> = self.missing_starts.iter().map(|(start, boards)| format!("{start} on {boards}")).collect();
        (total > 0).then(|| format!("{total} of the starts, on boards that lack the square: {}", each.join("; ")))
    }

    /// Each kind of thing that was skipped, with its count and its reason.
    pub fn reasons(&self) -> Vec<String> {
        let counts = [
            (self.filtered, "of the boards, or pairs of a board and a k, which `where` drops"),
            (self.repeated, "of the cases, which are named twice and run once"),
        ];
        let counts =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{} {why}", grouped(*count)));
        self.describe_missing_starts().into_iter().chain(counts).collect()
    }
}

pub(super) struct Outline {
    pub boards: Vec<PlannedBoard>,
    pub openings: Vec<Opening>,
    pub skipped: Skipped,
}

#[derive(Default)]
struct Outliner {
    boards: Boards,
    openings: Vec<Opening>,
    skipped: Skipped,
    cases: u64,
}

pub(super) fn outline(sweep: &Sweep) -> Result<Outline, Fault> {
    // Multiplying the axes' lengths refuses most sweeps that are too large at once.
    sweep.blocks.iter().try_fold(0u64, |before, block| {
        let (boards, cases) = named_counts(block);
        check_limit(before.saturating_add(cases), MAX_CASES, "cases", block)?;
        check_limit(if block.filter.is_some() { 0 } else { boards }, MAX_BOARDS, "boards", block)?;
        Ok(if block.filter.is_some() { before } else { before + cases })
    })?;
    let mut outliner = Outliner::default();
    for (block, number) in sweep.blocks.iter().zip(0..) {
        outliner.add_block(block, number)?;
    }
    Ok(Outline { boards: outliner.boards.all, openings: outliner.openings, skipped: outliner.skipped })
}

fn check_limit(count: u64, limit: u64, things: &str, block: &Block) -> Result<(), Fault> {
    if count <= limit {
        return Ok(());
    }
    let (count, limit) = (grouped(count), grouped(limit));
    let cause = refusal!(
        "with this block the sweep names {count} {things} or more, past the limit of {limit}; narrow an axis, or split the sweep"
    );
    Err(Fault { span: block.span.clone(), cause })
}

/// A block's boards and cases, with `all` as one start. Under `where`, the cases are the values that it must judge.
fn named_counts(block: &Block) -> (u64, u64) {
    let product = |factors: &[u64]| factors.iter().fold(1u64, |product, &factor| product.saturating_mul(factor));
    let (sizes, masks) = match &block.sizes {
        Sizes::Product { m, n } => (product(&[m.as_ref().map_or(1, Integers::count), n.count()]), 0),
        Sizes::Listed(all) => {
            let masks = all.iter().filter(|one| matches!(one, Listed::Mask(_))).count() as u64;
            (all.len() as u64 - masks, masks)
        }
    };
    let seeded_shapes = block.shapes.iter().filter(|shape| shape.is_seeded()).count() as u64;
    let fixed = product(&[sizes, block.shapes.len() as u64 - seeded_shapes]).saturating_add(masks);
    let seeded = product(&[sizes, seeded_shapes, block.board_seeds.count()]);
    let boards = fixed.saturating_add(seeded);
    if block.filter.is_some() {
        return (boards, product(&[boards, block.ks.count()]));
    }
    let more_random_starts = if block.starts.contains(&Start::Random) { block.board_seeds.count() - 1 } else { 0 };
    let starts = product(&[boards, block.starts.len() as u64]).saturating_add(product(&[fixed, more_random_starts]));
    (boards, product(&[starts, block.ks.count(), block.closed.len() as u64, lineup_size(block)]))
}

impl Outliner {
    fn add_block(&mut self, block: &Block, number: u32) -> Result<(), Fault> {
        let (openings_before, boards_lacking_before) = (self.openings.len(), self.boards_lacking());
        for (place, &shape) in block.shapes.iter().enumerate() {
            match &block.sizes {
                Sizes::Product { m: None, n } => {
                    n.values().try_for_each(|n| self.add_size(block, number, shape, n, n))?
                }
                Sizes::Product { m: Some(m), n } => {
                    m.values()
                        .try_for_each(|m| n.values().try_for_each(|n| self.add_size(block, number, shape, m, n)))?;
                }
                Sizes::Listed(all) => all.iter().try_for_each(|listed| match listed {
                    Listed::Sides(sides) => self.add_size(block, number, shape, sides.rows.into(), sides.cols.into()),
                    Listed::Mask(mask) if place == 0 => self.add_board(block, number, &BoardSpec::Mask(mask.clone())),
                    Listed::Mask(_) => Ok(()),
                })?,
            }
        }
        if self.openings.len() > openings_before {
            return Ok(());
        }
        let cause = if self.boards_lacking() > boards_lacking_before {
            refusal!("this block has no case: none of its boards has a square of `starts`, which count from 0,0")
        } else {
            refusal!("this block has no case: its `where` lets none through; loosen it")
        };
        Err(Fault { span: block.span.clone(), cause })
    }

    fn boards_lacking(&self) -> u64 {
        self.skipped.missing_starts.values().sum()
    }

    fn add_size(&mut self, block: &Block, number: u32, shape: Shape, m: u64, n: u64) -> Result<(), Fault> {
        let sides = Sides::new(m, n);
        // A board that `where` drops is not made, unless its squares must be counted to tell.
        let needs_board = block.filter.as_ref().is_some_and(|filter| filter.text.contains("squares")) && sides.is_ok();
        if !needs_board && passing_ks(block, m, n, m.saturating_mul(n))?.is_some_and(|ks| ks.is_empty()) {
            self.skipped.filtered += block.ks.count();
            return Ok(());
        }
        let sides = sides.map_err(|cause| Fault { span: block.span.clone(), cause })?;
        self.add_board(block, number, &BoardSpec::Shaped(shape, sides))
    }

    fn add_board(&mut self, block: &Block, number: u32, spec: &BoardSpec) -> Result<(), Fault> {
        let mut board = Arc::new(spec.board(block.board_seeds.values().next().unwrap_or(0)));
        // A shape has as many squares with one seed as with another.
        let ks = passing_ks(block, board.rows().into(), board.cols().into(), board.square_count())?;
        let k_count = ks.as_ref().map_or(block.ks.count(), |ks| ks.len() as u64);
        self.skipped.filtered += block.ks.count() - k_count;
        if k_count == 0 {
            return Ok(());
        }
        let cases_per_square = lineup_size(block).saturating_mul(k_count * block.closed.len() as u64);
        let uses_seeds = spec.is_seeded() || block.starts.contains(&Start::Random);
        for (place, board_seed) in block.board_seeds.values().take(if uses_seeds { usize::MAX } else { 1 }).enumerate()
        {
            let is_new_board = place == 0 || spec.is_seeded();
            if place > 0 && is_new_board {
                board = Arc::new(spec.board(board_seed));
            }
            let board_place = self.boards.place(spec, board_seed, &board);
            check_limit(self.boards.all.len() as u64, MAX_BOARDS, "boards", block)?;
            for &start in block.starts.iter().filter(|&&start| is_new_board || start == Start::Random) {
                let Some(first) = start.squares(&board, board_seed).next() else {
                    *self.skipped.missing_starts.entry(start.to_string()).or_default() += 1;
                    continue;
                };
                let (square, squares) =
                    if start == Start::All { (None, board.square_count()) } else { (Some(first), 1) };
                self.cases = self.cases.saturating_add(cases_per_square.saturating_mul(squares));
                check_limit(self.cases, MAX_CASES, "cases", block)?;
                let (start, ks) = (start.into(), ks.clone());
                self.openings.push(Opening { block: number, board: board_place, board_seed, start, square, ks });
            }
        }
        Ok(())
    }
}

/// The values of k that pass the block's `where` on one board, or None if it has no `where`.
fn passing_ks(block: &Block, m: u64, n: u64, squares: u64) -> Result<Option<Arc<[u64]>>, Fault> {
    let Some(condition) = &block.filter else { return Ok(None) };
    let passing =
        block.ks.values().filter_map(|k| condition.holds(m, n, squares, k).map(|holds| holds.then_some(k)).transpose());
    passing.collect::<Result<_, _>>().map(Some)
}
