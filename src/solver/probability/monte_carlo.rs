//! `monte-carlo`: the share of seeded random walks that stay on the board.

use crate::board::{Move, SeededRng};
use crate::solver::{About, Accuracy, Answer, Budget, Family, Probability, Registry, Solver, Stop, Task};
use crate::text::{InputError, input_error, parse_integer};

const DEFAULT_WALKS: u64 = 100_000;
/// Three bits choose a knight's move.
const MOVES_PER_DRAW: u64 = 21;

pub(super) fn family() -> Family {
    Family::of(MonteCarlo(None)).with_variants("WALKS", &["20000"], MonteCarlo::parse)
}

/// The number of walks, if the name gives one.
struct MonteCarlo(Option<u64>);

impl MonteCarlo {
    fn parse(walks: &str, _: &Registry) -> Result<Self, InputError> {
        match parse_integer(walks) {
            Ok(0) => Err(input_error!("`monte-carlo` needs at least one walk, as in `monte-carlo:1000000`")),
            Ok(walks) => Ok(Self(Some(walks))),
            Err(cause) => Err(input_error!("`monte-carlo` takes a number of walks, as in `monte-carlo:1e6`: {cause}")),
        }
    }

    fn walks(&self) -> u64 {
        self.0.unwrap_or(DEFAULT_WALKS)
    }
}

impl Solver for MonteCarlo {
    fn about(&self) -> About {
        let name = self.0.map_or("monte-carlo".into(), |walks| format!("monte-carlo:{walks}"));
        let summary = "Seeded random walks (100,000 unless named), with a standard error";
        super::about(&name, Accuracy::Sampled { walks: self.walks() }, summary).seeded()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let [rows, cols, row, col] =
            [task.board.rows(), task.board.cols(), task.start.row, task.start.col].map(u64::from);
        let mut rng = SeededRng::new("monte-carlo", &[task.seed, rows, cols, row, col, task.k]);
        let mut stayed = 0;
        for _ in 0..self.walks() {
            budget.work(1)?;
            stayed += u64::from(match task.piece.is_knight() {
                true => knight_stays(task, &mut rng, budget)?,
                false => stays(task, &mut rng, budget)?,
            });
        }
        Ok(Answer::Probability(Probability::sampled(stayed, self.walks())))
    }

    fn memory(&self, _: &Task) -> u64 {
        0
    }
}

/// Whether one random walk stays on the board. Each move takes one draw.
fn stays(task: &Task, rng: &mut SeededRng, budget: &mut Budget) -> Result<bool, Stop> {
    let (mut square, steps) = (task.start, task.piece.steps());
    for _ in 0..task.k {
        budget.work(1)?;
        let step = steps[rng.below(steps.len() as u64) as usize];
        let Some(to) = task.board.landing(square, step) else { return Ok(false) };
        square = to;
    }
    Ok(true)
}

/// Whether one random walk of the knight stays on the board. The walk begins on a fresh draw, and takes three bits for
/// each move from the lowest up.
fn knight_stays(task: &Task, rng: &mut SeededRng, budget: &mut Budget) -> Result<bool, Stop> {
    let (mut square, mut left) = (task.start, task.k);
    while left > 0 {
        let (bits, moves) = (rng.bits(), left.min(MOVES_PER_DRAW));
        budget.work(moves)?;
        for index in 0..moves {
            let Some(to) = task.board.landing(square, Move::STEPS[(bits >> (3 * index) & 7) as usize]) else {
                return Ok(false);
            };
            square = to;
        }
        left -= moves;
    }
    Ok(true)
}
