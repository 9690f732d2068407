//! Judging answers, with no code shared with the solvers that find tours.

mod existence;
mod tour;

pub(crate) use existence::{Existence, Verdict};
pub(crate) use tour::{check_path, check_tour, checker_memory};
