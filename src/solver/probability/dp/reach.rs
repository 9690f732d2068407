//! How far from the start a square can lie and still matter.

use crate::board::{Board, Square};
use crate::solver::probability::gait::Gait;
use crate::solver::probability::pass::Queries;
use crate::solver::probability::symmetry::Fold;
use crate::solver::probability::window::Window;
use crate::solver::{Budget, Stop};

/// The relative error that leaving out unlikely walks may add: less than a hundred moves' rounding.
const NEGLECTED: f64 = 2e-14;
/// With fewer moves, nearly all that is in reach is also likely.
const MIN_MOVES_TO_NEGLECT: u64 = 128;

/// A disc round the start, which grows with the moves.
///
/// With L the longest leap's length squared (5 for the knight), a move is sub-Gaussian with variance L/2 in every
/// direction. That holds for the four turns of any step, which are the sum of two fair coins at right angles, and so
/// for any mix of them. So t moves end beyond √(L t x) with a chance below x e^(1-x).
///
/// Leaving such walks out makes the disc grow with √t in place of t. That is sound only while
/// the answer stays above a floor, which the table checks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// None where there are many, so that every square matters.
    start: Option<Square>,
    pub gait: Gait,
    k: u64,
    /// The x above.
    rarity: f64,
    floor: f64,
}

impl Reach {
    /// Every square that the piece can get to.
    pub fn full(queries: Queries) -> Self {
        let start = (queries.starts.len() == 1).then(|| queries.starts[0]);
        Self { start, gait: Gait::of(queries.piece), k: queries.last_k(), rarity: f64::INFINITY, floor: 0.0 }
    }

    /// The whole board, at every step.
    pub fn everywhere(queries: Queries) -> Self {
        Self { start: None, ..Self::full(queries) }
    }

    /// The squares that it is at all likely to get to, if that saves enough to risk a second attempt.
    pub fn likely(queries: Queries) -> Self {
        let full = Self::full(queries);
        let Some(start) = full.start.filter(|_| full.k >= MIN_MOVES_TO_NEGLECT) else { return full };
        // From the corner of a vast board the chance falls as 1/k.
        let floor = 1e-3 / full.k as f64;
        // The chance of straying, summed over k moves, is below NEGLECTED × floor for any x up to 200.
        let likely = Self { rarity: (200.0 * full.k as f64 / (NEGLECTED * floor)).ln().ceil() + 1.0, floor, ..full };
        if likely.radius(full.k / 4) < farthest(&Window::whole(queries.board), start) { likely } else { full }
    }

    /// The least answer that is still right.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    pub fn radius(&self, moves: u64) -> f64 {
        (f64::from(self.gait.squared_length) * moves as f64 * self.rarity.min(moves as f64)).sqrt()
    }

    /// The most rows or columns that so many moves cross.
    pub fn distance(&self, moves: u64) -> u64 {
        (u64::from(self.gait.straight) * moves).min(self.radius(moves) as u64)
    }

    /// The middles of the discs on a folded board.
    pub fn centres(&self, fold: &Fold) -> Option<[Square; 2]> {
        self.start.map(|start| fold.centres(start))
    }

    /// The block that holds the discs of a folded board at their largest.
    pub fn window(&self, board: &Board, fold: &Fold) -> Window {
        let Some(centres) = self.centres(fold) else { return Window::whole(board) };
        let [first, second] = centres.map(|centre| Window::around(board, centre, self.distance(self.k)));
        first.hull(second)
    }

    /// Whether all that is in reach is on the board, so that the piece stays on it.
    pub fn meets_no_edge(&self, queries: Queries, budget: &mut Budget) -> Result<bool, Stop> {
        let Window { rows, cols } = self.window(queries.board, &Fold::none(queries.board));
        let side = 2 * self.distance(self.k) as usize + 1;
        if self.start.is_none() || rows.len() < side || cols.len() < side {
            return Ok(false);
        }
        budget.work(side as u64)?;
        Ok(rows.into_iter().all(|row| {
            let runs = queries.board.runs(row);
            runs.get(runs.partition_point(|run| run.end < cols.end)).is_some_and(|run| run.start <= cols.start)
        }))
    }
}

/// The distance to the window's farthest corner.
pub(super) fn farthest(window: &Window, from: Square) -> f64 {
    let far = |at: u32, first: u32, end: u32| f64::from(at.abs_diff(first).max(at.abs_diff(end - 1))).powi(2);
    (far(from.row, window.rows.start, window.rows.end) + far(from.col, window.cols.start, window.cols.end)).sqrt()
}
