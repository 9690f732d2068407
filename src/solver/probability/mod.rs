//! The chance that a randomly moving knight is still on the board.
//!
//! The deterministic solvers count the walks of k moves that stay on the board, of 8^k in all.

mod count;
mod dp;
mod exact;
mod graph;
mod memo;
mod monte_carlo;
mod pass;
mod plain;
mod recursive;
mod spectral;
mod symmetry;
#[cfg(test)]
mod tests;
mod window;

use super::{About, Accuracy, Family};
use crate::case::Problem;
use pass::PassFn;
pub(crate) use pass::Queries;

/// A sum of eight positive doubles is rounded at most three times on any term's way, by 2^-53 each time.
/// The rest covers `log10`, a double of up to 0.91 k, which alone holds a probability too small for `value`.
const SUMMED: Accuracy = Accuracy::Relative { base: 1e-13, per_move: 1e-15 };

pub(super) fn families() -> Vec<Family> {
    vec![
        Family::of(dp::Dp),
        Family::of(plain::Plain),
        Family::of(recursive::Recursive),
        Family::of(memo::Memo),
        Family::of(exact::Exact),
        Family::of(spectral::Spectral),
        monte_carlo::family(),
    ]
}

/// A tabulation, which answers all its queries for about the cost of its largest k.
#[derive(Clone, Copy)]
pub(crate) struct OnePass {
    pub run: PassFn,
    /// As [`Solver::memory`](super::Solver::memory).
    pub bytes: fn(Queries) -> u64,
}

impl OnePass {
    /// The pass of the solver with this name, if it has one.
    pub fn of(solver: &str) -> Option<Self> {
        match solver {
            "dp" => Some(Self { run: dp::pass, bytes: dp::bytes }),
            "dp-plain" => Some(Self { run: plain::pass, bytes: plain::bytes }),
            "exact" => Some(Self { run: exact::pass, bytes: exact::bytes }),
            _ => None,
        }
    }
}

fn about(name: &str, accuracy: Accuracy, summary: &str) -> About {
    About { accuracy, ..About::new(name, &[Problem::Probability], summary) }
}
