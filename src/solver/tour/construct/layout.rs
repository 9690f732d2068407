//! Cutting a rectangle into a core round the start, and arms of equal tiles.

use super::tile::{Arms, Block, Point, Symmetry, Tile, centred};
use crate::board::{Board, Square};
use crate::check::{Existence, Verdict};

/// The shortest core that grows, and the length of a tile, along an arm of this breadth.
pub(super) fn growth(breadth: u32) -> (u32, u32) {
    match breadth {
        3 => (9, 4),
        4 => (5, 3),
        _ => (6, 6),
    }
}

/// How to tour a rectangle from a start that has a tour.
pub(super) struct Layout {
    pub block: Block,
    /// What turns the stored block into the core.
    symmetry: Symmetry,
    /// The start's place in the core.
    start: Point,
    pub arms: Arms,
}

impl Layout {
    pub fn of(board: &Board, start: Square) -> Self {
        let (rows, row, above_and_below) = cut(board.rows(), board.cols(), start.row);
        let (cols, col, left_and_right) = cut(board.cols(), board.rows(), start.col);
        let has_cycle = Existence::of(board).verdict(board, start, true) == Some(Verdict::Tour);

        // Blocks are stored with no more rows than columns, and with the start in the top left quarter.
        let (down, across) = ((rows, row.min(rows - 1 - row)), (cols, col.min(cols - 1 - col)));
        let ((short, from_long_side), (long, from_short_side)) = (down.min(across), down.max(across));
        let start = centred([rows, cols], [row as i32, col as i32]);
        Self {
            block: if has_cycle {
                Block::Cycle(short as u8, long as u8)
            } else {
                Block::Path(short as u8, long as u8, from_long_side as u8, from_short_side as u8)
            },
            symmetry: Symmetry { transposes: down > across, signs: start.map(|place| if place > 0 { -1 } else { 1 }) },
            start,
            arms: Arms([above_and_below, left_and_right]),
        }
    }

    /// The core's tour from the start. A cycle has its closing move.
    pub fn core(&self) -> Tile {
        let mut core = self.block.tile(self.symmetry);
        core.rotate_to(self.start);
        core
    }
}

/// Cuts one side: the core's length, the start's place in it, and the numbers of tiles before and after it.
fn cut(length: u32, breadth: u32, start: u32) -> (u32, u32, [u32; 2]) {
    let (shortest_core, tile) = growth(breadth);
    let tiles = length.saturating_sub(shortest_core) / tile;
    let before = tiles.min(start / tile);
    (length - tiles * tile, start - before * tile, [before, tiles - before])
}
