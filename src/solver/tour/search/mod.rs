//! The solvers that decide any board.

use crate::solver::Family;

pub(super) fn families() -> Vec<Family> {
    vec![]
}
