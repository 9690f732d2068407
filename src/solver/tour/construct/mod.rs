//! Linear-time construction on rectangles.

use crate::solver::Family;

pub(super) fn families() -> Vec<Family> {
    vec![]
}
