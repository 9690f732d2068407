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

use std::time::Duration;

use super::{About, Accuracy, Family};
use crate::board::Wrap;
use crate::case::{Problem, Task};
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
    /// Whether the solver, asked one question, leaves out the moves that change nothing.
    shortens: bool,
}

impl OnePass {
    /// The pass of the solver with this name, if it has one.
    pub fn of(solver: &str) -> Option<Self> {
        match solver {
            "dp" => Some(Self { run: dp::pass, bytes: dp::bytes, shortens: true }),
            "dp-plain" => Some(Self { run: plain::pass, bytes: plain::bytes, shortens: false }),
            "exact" => Some(Self { run: exact::pass, bytes: exact::bytes, shortens: true }),
            _ => None,
        }
    }

    /// Whether it beats asking the questions one by one.
    pub fn pays(&self, queries: Queries) -> bool {
        let k = queries.last_k();
        let is_instant = |&start| pass::shortened(&Task::probability(queries.board, start, k)).k < k;
        queries.starts.len() * queries.ks.len() > 1 && !(self.shortens && queries.starts.iter().all(is_instant))
    }
}

/// Whether `dp` is likely to take over half of this time, on a task that suits `spectral`.
pub(crate) fn is_beyond_dp(task: &Task, time: Duration) -> bool {
    const NANOS_PER_MOVE: f64 = 80.0;
    const NANOS_PER_CELL: f64 = 0.3;
    /// The walks that matter spread over about this many squares for each move.
    const SPREAD: f64 = 500.0;
    let (board, k) = (task.board, pass::shortened(task).k as f64);
    // A wrapped board folds into one column.
    let cells = if board.wrap() == Wrap::Flat { board.square_count() } else { board.rows().into() } as f64;
    let nanos = k * (NANOS_PER_MOVE + NANOS_PER_CELL * cells.min(SPREAD * k));
    // `spectral` works on the whole board, which pays only once the walks have long covered it.
    nanos > time.as_nanos() as f64 / 2.0 && SPREAD * k > 10.0 * cells
}

fn about(name: &str, accuracy: Accuracy, summary: &str) -> About {
    About { accuracy, ..About::new(name, &[Problem::Probability], summary) }
}
