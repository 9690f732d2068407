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
    Disconnected,
    CutSquare,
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
            Self::CutSquare => "a square that cuts the board would be visited twice",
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
