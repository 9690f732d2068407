//! Knight's tours: finding, refuting and counting them.

mod classic;
mod construct;
mod count;
mod graph;
mod search;
#[cfg(test)]
mod small;
mod strip;

pub use classic::Candidate;
pub(crate) use classic::{RULE_VARIABLES, TieBreak, has_added_rule};

use super::Family;

pub(super) fn families() -> Vec<Family> {
    [classic::families(), search::families(), construct::families()].into_iter().flatten().collect()
}
