//! The chance that a randomly moving knight is still on the board.

use super::Family;

pub(super) fn families() -> Vec<Family> {
    vec![]
}
