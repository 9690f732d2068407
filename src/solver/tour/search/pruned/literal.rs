//! The variables of the search are the edges. A literal says that the tour takes an edge, or that it leaves it.

use std::ops::Not;

use crate::solver::tour::graph::{Edge, Idx};

/// Twice the edge's number, plus 1 if it is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Literal(u32);

impl Literal {
    pub fn new(edge: Edge, taken: bool) -> Self {
        Self(2 * edge.0 + u32::from(taken))
    }

    pub fn edge(self) -> Edge {
        Edge(self.0 / 2)
    }

    pub fn takes(self) -> bool {
        self.0 % 2 == 1
    }
}

impl Idx for Literal {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
