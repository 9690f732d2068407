//! `exact`: the tabulation in big integers.

use num_bigint::BigUint;

use super::graph::{FoldedGraph, GraphTable};
use super::pass::{Queries, Sink, shortened, solve_by, tabulate};
use crate::answer::Answer;
use crate::case::Task;
use crate::solver::{About, Accuracy, Budget, Solver, Stop};

pub(super) struct Exact;

impl Solver for Exact {
    fn about(&self) -> About {
        // The fraction is exact; this is the rounding of `value`, or of `log10` below the range of a double.
        let accuracy = Accuracy::Relative { base: 1e-15, per_move: 6e-16 };
        super::about("exact", accuracy, "The tabulation in big integers; gives the fraction in lowest terms")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        solve_by(pass, &shortened(task), budget)
    }

    fn memory(&self, task: &Task) -> u64 {
        bytes(Queries::of(&shortened(task)))
    }
}

pub(super) fn bytes(queries: Queries) -> u64 {
    let answers = (queries.ks.iter().map(|k| u128::from(k * 3 / 8 + 32)).sum::<u128>() * queries.starts.len() as u128)
        .try_into()
        .unwrap_or(u64::MAX);
    // Three bits a move, in a vector that may be half empty, and the allocator's own words.
    FoldedGraph::bytes(queries, size_of::<BigUint>() as u64 + 32 + queries.last_k() * 3 / 4).saturating_add(answers)
}

pub(super) fn pass(queries: Queries, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    tabulate(GraphTable::<BigUint>::new(queries, budget)?, queries, budget, sink).map(drop)
}
