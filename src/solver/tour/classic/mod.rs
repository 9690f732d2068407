//! Backtracking and Warnsdorff's rule, whose paths and node counts never change.

use crate::solver::Family;

pub(super) fn families() -> Vec<Family> {
    vec![]
}
