//! The chance that a randomly moving piece is still on the board.
//!
//! The deterministic solvers count the walks of k moves that stay on the board, of m^k in all for a piece of m moves.

mod count;
mod dp;
mod geometry;
mod graph;
mod monte_carlo;
mod pass;
mod plain;
mod recursive;
mod spectral;
#[cfg(test)]
pub(super) mod tests;

use std::time::Duration;

use super::{About, Accuracy, Family, Problem, Task};
use crate::board::Wrap;
use geometry::StepBounds;
pub(crate) use pass::{Queries, Tabulation};

/// The accuracy of the solvers that add doubles. In a sum of d positive doubles, each term is rounded about log2 d
/// times, by 2^-53 each time. The remaining margin covers `log10`, which is a double of up to k log10 (m / d) and is
/// all that holds a probability too small for `value`.
const SUMMATION_ACCURACY: Accuracy = Accuracy::Relative { base: 1e-13, per_move: 1e-15 };

pub(super) fn families() -> Vec<Family> {
    vec![
        Family::of(dp::DP),
        Family::of(plain::PLAIN),
        Family::of(recursive::Recursive),
        Family::of(recursive::Memo),
        Family::of(graph::EXACT),
        Family::of(spectral::Spectral),
        monte_carlo::family(),
    ]
}

/// The solver with this name, if it tabulates.
pub(crate) fn tabulation(name: &str) -> Option<Tabulation> {
    [dp::DP, plain::PLAIN, graph::EXACT].into_iter().find(|solver| solver.name == name)
}

/// Whether `dp` is likely to take over half of this time, on a task that suits `spectral`.
pub(crate) fn is_beyond_dp(task: &Task, time: Duration) -> bool {
    const NANOS_PER_MOVE: f64 = 80.0;
    const NANOS_PER_CELL: f64 = 0.3;
    /// The walks that matter spread over about this many squares for each move, times its length squared.
    const SPREAD: f64 = 100.0;
    let bounds = StepBounds::of(task.piece);
    let spread = SPREAD * f64::from(bounds.squared_length);
    // The constants above are for a piece of one short leap, which has the fastest kernel.
    let is_short_leap = task.piece.leaps().len() == 1 && task.piece.reach() <= 5;
    let effort = if is_short_leap { 1 } else { task.piece.steps().len() / 2 / bounds.colouring.colours() };
    let (board, k) = (task.board, pass::without_idle_moves(task).k as f64);
    // A wrapped board folds into one column.
    let cells = if board.wrap() == Wrap::Flat { board.square_count() } else { board.rows().into() } as f64;
    let nanos = k * (NANOS_PER_MOVE + NANOS_PER_CELL * effort as f64 * cells.min(spread * k));
    // `spectral` works on the whole board, which pays only once the walks have long covered it.
    nanos > time.as_nanos() as f64 / 2.0 && spread * k > 10.0 * cells
}

fn about(name: &str, accuracy: Accuracy, summary: &str) -> About {
    About { accuracy, ..About::new(name, &[Problem::Probability], summary).any_piece() }
}
