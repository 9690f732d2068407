//! `dead_ends(d)`: the fewest squares that the next d moves must pass by and leave with at most one neighbour.
//!
//! Such a square is called weak. If the piece stands beside one and goes elsewhere, the weak square can only be the last
//! of the tour. So a move costs the number of weak neighbours, less one if it goes to one of them, and `dead_ends` is
//! the least total cost of d moves. It is infinite if every line of d moves gets stuck short of the last square.
//!
//! Weak squares are rare, so the first line that is tried nearly always costs nothing, which ends the search.

use super::grid::Grid;
use crate::solver::{Budget, Stop};

/// The cost of a line that gets stuck. It is above any true cost, and leaves room to add to it.
const STUCK: u32 = 1 << 16;

impl<const MOVES: usize> Grid<'_, MOVES> {
    /// `dead_ends(depth)` for the move to `to`, from a square that has these targets and ends a path of `placed`.
    pub fn dead_ends(
        &mut self,
        targets: &[usize; MOVES],
        to: usize,
        depth: u32,
        placed: u64,
        budget: &mut Budget,
    ) -> Result<f64, Stop> {
        let passed = self.count_free(targets, 1) - u32::from(self.degree(to) <= 1);
        let later = self.dead_ends_after(to, depth - 1, placed, budget)?;
        Ok(if later >= STUCK { f64::INFINITY } else { (passed + later).into() })
    }

    /// The least cost of the `moves` moves that follow the move to `to`.
    #[inline(always)]
    pub fn dead_ends_after(&mut self, to: usize, moves: u32, placed: u64, budget: &mut Budget) -> Result<u32, Stop> {
        if moves == 0 || placed + 1 == self.board.square_count() {
            Ok(0)
        } else if self.degree(to) == 0 {
            Ok(STUCK)
        } else if moves == 1 {
            // The degrees still count `to` itself, since it has not been entered.
            Ok(self.count_free(&self.targets(to), 2).saturating_sub(1))
        } else {
            self.search_dead_ends(to, moves, placed, budget)
        }
    }

    #[inline(never)]
    fn search_dead_ends(&mut self, to: usize, moves: u32, placed: u64, budget: &mut Budget) -> Result<u32, Stop> {
        budget.work(self.lane_count() as u64)?;
        let targets = self.targets(to);
        let mut untried = self.enter(to, &targets);
        let weak = self.count_free(&targets, 1);
        let mut least = STUCK;
        // The moves are tried by rising degree, so that no move passes fewer weak squares than the one before it.
        while !untried.is_empty() {
            let lane = self.least_degree(&targets, untried).lowest();
            untried = untried.without(lane);
            let passed = weak - u32::from(self.degree(targets[lane]) <= 1);
            if passed >= least {
                break;
            }
            least = least.min(passed + self.dead_ends_after(targets[lane], moves - 1, placed + 1, budget)?);
        }
        self.leave(to);
        Ok(least)
    }

    /// The number of free targets whose degree is at most `degree`.
    #[inline(always)]
    fn count_free(&self, targets: &[usize; MOVES], degree: u8) -> u32 {
        // The cell of a target that is not free wraps round to a large number.
        let is_counted = |&to: &usize| self.cells[to].cast_unsigned().wrapping_sub(1) <= degree;
        targets[..self.lane_count()].iter().map(|to| u32::from(is_counted(to))).sum()
    }
}
