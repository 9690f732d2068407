//! What the cases on one board share, so that it is worked out once.

use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::HashMap;

use crate::board::Piece;
use crate::check::Existence;
use crate::plan::PlannedCase;
use crate::poison::Unpoisoned;

/// A smaller board is surveyed as quickly as it is made, and a sweep may have millions of them.
const LEAST_KEPT_SIZE: u64 = 2_000;

/// A board's [`Existence`] for each piece, once some case has had the time to work that out.
#[derive(Default)]
pub(crate) struct BoardFacts(OnceLock<Box<Survey>>);

struct Survey {
    piece: Piece,
    existence: Existence,
    others: BoardFacts,
}

impl BoardFacts {
    pub(super) fn existence(&self, piece: &Piece, survey: impl Fn() -> Option<Existence>) -> Option<&Existence> {
        let mut facts = self;
        loop {
            let known = match facts.0.get() {
                Some(known) => known,
                None => {
                    let existence = survey()?;
                    facts.0.get_or_init(|| Survey { piece: piece.clone(), existence, others: Self::default() }.into())
                }
            };
            if known.piece == *piece {
                return Some(&known.existence);
            }
            facts = &known.others;
        }
    }
}

/// The facts of a plan's larger boards.
#[derive(Default)]
pub(crate) struct PlanFacts(Mutex<HashMap<usize, Arc<BoardFacts>>>);

impl PlanFacts {
    /// Those of a case's board, kept in `held` for as long as the next cases have the same one.
    pub fn of<'held>(&self, case: PlannedCase, held: &'held mut Option<(usize, Arc<BoardFacts>)>) -> &'held BoardFacts {
        let board = case.board_index();
        held.take_if(|(held, _)| *held != board);
        let shared = || self.0.lock().unpoisoned().entry(board).or_default().clone();
        &held.get_or_insert_with(|| (board, if case.size() < LEAST_KEPT_SIZE { Arc::default() } else { shared() })).1
    }
}
