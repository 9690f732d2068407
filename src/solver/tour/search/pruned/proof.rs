//! The ways in which a branch of the search ends.

use super::literal::Literal;
use crate::solver::Stop;

/// An argument that rules out a tour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refutation {
    DeadEnd,
    ThirdMove,
    ShortCycle,
    Matching,
    Parity,
    Disconnected,
    /// Disconnected, once the edges that no 2-factor uses are dropped.
    RigidCut,
    CutSquare,
    Crossings,
    /// The others, on every branch.
    Exhausted,
}

impl Refutation {
    pub fn text(self) -> &'static str {
        match self {
            Self::DeadEnd => "forced moves leave a dead end",
            Self::ThirdMove => "forced moves meet too often on one square",
            Self::ShortCycle => "forced moves close a short cycle",
            Self::Matching => "a set of squares has too few neighbours (Hall's condition)",
            Self::Disconnected => "the usable moves do not connect the board",
            Self::Parity => "no set of moves gives every square two (Tutte's condition)",
            Self::RigidCut => "the moves that some 2-factor uses do not connect the board",
            Self::CutSquare => "a square that cuts the board would be visited twice",
            Self::Crossings => "no 2-factor has enough moves between some parts of the board",
            Self::Exhausted => "exhaustive search",
        }
    }
}

/// Literals that are all in force, and that no tour can meet together.
#[derive(Debug)]
pub(super) struct Conflict {
    pub refutation: Refutation,
    pub literals: Vec<Literal>,
}

/// Why a step of the search did not finish.
#[derive(Debug)]
pub(super) enum Halt {
    Conflict(Conflict),
    Stop(Stop),
}

impl From<Conflict> for Halt {
    fn from(conflict: Conflict) -> Self {
        Self::Conflict(conflict)
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}
