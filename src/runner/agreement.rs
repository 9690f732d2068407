//! Checks that the solvers which answered one instance agree within their stated errors.

use std::collections::HashMap;
use std::f64::consts::LN_10;

use super::SolverHandle;
use crate::record::{InstanceId, Outcome, ResultRow, Status};
use crate::solver::{Accuracy, Probability, TourCount};

/// A sampled answer is doubted only if the chance of it is below e to minus this.
const NEGATIVE_LOG_CHANCE: f64 = 30.0;

/// The relative error allowed in a logarithm, since a spreadsheet that saves the results keeps only 15 digits.
const LAST_DIGITS: f64 = 1e-14;

/// An answer in a form that can be ordered. All the answers to one instance are of one kind.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Value {
    /// 0 for no tour, 1 for a tour, or the digest of a count.
    Tours(u64),
    Log10Probability(f64),
}

/// The range in which the true answer lies, if a solver's answer is right.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    low: Value,
    high: Value,
}

impl Bounds {
    /// None for an outcome that has no answer.
    pub fn of(outcome: &Outcome, accuracy: Accuracy, k: u64) -> Option<Self> {
        let tours = match (outcome.status, &outcome.probability) {
            (Status::Solved, Some(probability)) => return Some(Self::of_probability(probability, accuracy, k)),
            (Status::Solved, None) => outcome.tours.as_ref().map_or(1, TourCount::digest),
            (Status::NoTour, _) => 0,
            _ => return None,
        };
        Some(Self { low: Value::Tours(tours), high: Value::Tours(tours) })
    }

    fn of_probability(&Probability { value, log10, rounding, .. }: &Probability, accuracy: Accuracy, k: u64) -> Self {
        match accuracy {
            Accuracy::Sampled { walks } => Self::sampled(value, walks as f64),
            Accuracy::Relative { base, .. } if rounding > 0.0 => {
                let error = rounding + base * value;
                Self::of_logarithms((value - error).max(0.0).log10(), (value + error).log10())
            }
            _ if log10 == f64::NEG_INFINITY => Self::of_logarithms(log10, log10),
            Accuracy::Relative { base, per_move } => {
                let error = (base + per_move * k as f64) / LN_10 + LAST_DIGITS * log10.abs();
                Self::of_logarithms(log10 - error, log10 + error)
            }
        }
    }

    fn of_logarithms(low: f64, high: f64) -> Self {
        Self { low: Value::Log10Probability(low), high: Value::Log10Probability(high) }
    }

    /// The chances that could plausibly give this share of surviving walks, found by bisection on the Chernoff bound.
    /// Unlike a multiple of the standard error, that bound holds where few walks survive, or none.
    fn sampled(share: f64, walks: f64) -> Self {
        let part = |seen: f64, chance: f64| if seen == 0.0 { 0.0 } else { seen * (seen / chance).ln() };
        let is_plausible =
            |chance: f64| walks * (part(share, chance) + part(1.0 - share, 1.0 - chance)) <= NEGATIVE_LOG_CHANCE;
        let edge = |mut outside: f64| {
            let mut inside = share;
            for _ in 0..64 {
                let middle = inside.midpoint(outside);
                if is_plausible(middle) { inside = middle } else { outside = middle }
            }
            outside.log10()
        };
        Self::of_logarithms(edge(0.0), edge(1.0))
    }

    pub fn meets(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }
}

/// Whether two answers to one instance cannot both be right, each within its solver's accuracy.
pub(crate) fn are_at_odds(answers: [(&Outcome, Accuracy); 2], k: u64) -> bool {
    let [one, other] = answers.map(|(outcome, accuracy)| Bounds::of(outcome, accuracy, k));
    one.zip(other).is_some_and(|(one, other)| !one.meets(other))
}

/// The range that all of an instance's answers so far allow, and the indices of the solvers that set its ends.
struct Consensus {
    bounds: Bounds,
    low_solver: u32,
    high_solver: u32,
}

/// Compares each row of a sweep with the earlier rows of its instance.
pub(crate) struct Agreement<'a> {
    solvers: &'a [SolverHandle],
    solver_indices: HashMap<&'a str, u32>,
    instances: HashMap<InstanceId, Consensus>,
}

impl<'a> Agreement<'a> {
    pub fn among(solvers: &'a [SolverHandle]) -> Self {
        let solver_indices = solvers.iter().map(|solver| solver.about.name.as_str()).zip(0..).collect();
        Self { solvers, solver_indices, instances: HashMap::new() }
    }

    /// Records a row, and describes its conflict with an earlier one, if it has any.
    pub fn conflict(&mut self, ResultRow { case, outcome, .. }: &ResultRow) -> Option<String> {
        let index = *self.solver_indices.get(case.variant.solver)?;
        let solver = &self.solvers[index as usize];
        // A row does not keep how many digits a `text` program printed. The referee has checked those.
        if solver.rounding_program().is_some() && outcome.probability.is_some() {
            return None;
        }
        let claim = Bounds::of(outcome, solver.about.accuracy, case.instance.k.unwrap_or(0))?;
        let first = Consensus { bounds: claim, low_solver: index, high_solver: index };
        let known = self.instances.entry(case.instance_id).or_insert(first);
        if !claim.meets(known.bounds) {
            let other = if claim.low > known.bounds.high { known.high_solver } else { known.low_solver };
            let other = &self.solvers[other as usize].about.name;
            let (id, answer) = (case.instance_id, outcome.format_answer());
            return Some(format!("solvers disagree on instance {id}: {case} finds {answer}, and {other} does not"));
        }
        if claim.low > known.bounds.low {
            known.bounds.low = claim.low;
            known.low_solver = index;
        }
        if claim.high < known.bounds.high {
            known.bounds.high = claim.high;
            known.high_solver = index;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(probability: f64, accuracy: Accuracy) -> Bounds {
        let outcome = Outcome { probability: Some(probability.into()), ..Outcome::default() };
        Bounds::of(&outcome, accuracy, 10).unwrap()
    }

    #[test]
    fn counts_meet_only_to_their_last_digit() {
        let count = |tours: u128| {
            let outcome = Outcome { tours: Some(tours.into()), ..Outcome::bare(Status::Solved, "") };
            Bounds::of(&outcome, Accuracy::Sampled { walks: 1 }, 0).unwrap()
        };
        for tours in [12_915_658_669_929_760_610, 1 << 100] {
            assert_eq!([tours, tours + 1].map(|other| count(tours).meets(count(other))), [true, false]);
        }
    }

    #[test]
    fn answers_meet_within_their_errors_and_no_further() {
        let (exact, sampled) = (Accuracy::Relative { base: 1e-9, per_move: 0.0 }, Accuracy::Sampled { walks: 10_000 });
        for (truth, claim, accuracy, meets) in [
            (0.25, 0.25 + 4e-10, exact, true),
            (0.25, 0.25 + 6e-10, exact, false),
            (0.0, 0.0, exact, true),
            (0.0, 1e-300, exact, false),
            (0.25, 0.27, sampled, true),
            (0.25, 0.30, sampled, false),
            (1e-4, 0.0, sampled, true),
            (0.0, 0.0, sampled, true),
            (1e-7, 1e-4, sampled, true),
            (0.0, 1e-4, sampled, false),
            (0.01, 0.0, sampled, false),
            (1.0, 1.0, sampled, true),
        ] {
            assert_eq!(interval(truth, exact).meets(interval(claim, accuracy)), meets, "{claim} against {truth}");
        }
    }
}
