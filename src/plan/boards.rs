//! The distinct boards of a sweep.

use std::collections::HashMap;
use std::sync::Arc;

use crate::board::{Board, BoardSpec, Sides};

/// Past this many bytes of boards, the rest are made again whenever a case needs them.
const KEPT_BYTES: u64 = 64 << 20;

pub(crate) struct PlannedBoard {
    pub spec: BoardSpec,
    pub shape_name: Arc<str>,
    pub squares: u64,
    holes_seed: u64,
    kept: Option<Arc<Board>>,
}

impl PlannedBoard {
    pub fn board(&self) -> Arc<Board> {
        self.kept.clone().unwrap_or_else(|| Arc::new(self.spec.board(self.holes_seed)))
    }
}

#[derive(Default)]
pub(super) struct Boards {
    pub all: Vec<PlannedBoard>,
    places: HashMap<(Arc<str>, Sides, u64), u32>,
    kept_bytes: u64,
}

impl Boards {
    /// The place in `all` of `board`, which `spec` made from `board_seed`.
    pub fn place(&mut self, spec: &BoardSpec, board_seed: u64, board: &Arc<Board>) -> u32 {
        let holes_seed = if spec.is_seeded() { board_seed } else { 0 };
        let shape_name: Arc<str> = spec.shape_name().into();
        *self.places.entry((shape_name.clone(), spec.sides(), holes_seed)).or_insert_with(|| {
            let kept = (self.kept_bytes + board.bytes() <= KEPT_BYTES).then(|| board.clone());
            self.kept_bytes += kept.as_ref().map_or(0, |board| board.bytes());
            self.all.push(PlannedBoard {
                spec: spec.clone(),
                shape_name,
                squares: board.square_count(),
                holes_seed,
                kept,
            });
            self.all.len() as u32 - 1
        })
    }
}
