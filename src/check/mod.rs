//! Judging answers, with no code shared with the solvers that find tours.

mod tour;

pub(crate) use tour::{check_path, check_tour, checker_memory};
