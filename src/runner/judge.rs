//! Turns a solver's claim into a checked outcome, off the clock.
//!
//! A path goes through the checker. Other answers of a built-in solver are compared with a plain method, and those of
//! a user's solver with the built-in solvers, which act as referees.
//!
//! `judge` runs first, and has `check` build the outcome. The trial then calls `second_opinion` or the referees, and last
//! `with_verdict`.

use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;

use super::SolverHandle;
use super::agreement::Bounds;
use super::executor::{Attempt, Measurement, NoAnswer};
use super::external::half_unit;
use crate::record::{Outcome, ROUNDED, Status, UNCONFIRMED};
use crate::solver::check::{ReferenceProbabilities, Verdict, check_no_tour, end_of_path, end_of_tour, recount_tours};
use crate::solver::{About, Accuracy, Answer, BUILT_IN, Limits, Probability, Problem, Stop, Task};

/// The accuracy of [`ReferenceProbabilities`], which sums eight doubles for each move.
const PLAIN_ACCURACY: Accuracy = Accuracy::Relative { base: 1e-13, per_move: 1e-15 };

/// Checks all that can be checked without solving again. None if the solve was interrupted.
pub(super) fn judge(task: &Task, &Measurement { ref result, nodes, .. }: &Measurement) -> Option<Outcome> {
    let outcome = match result {
        Ok(answer) => check(task, answer).unwrap_or_else(|fault| Outcome::bare(Status::Invalid, fault)),
        Err(NoAnswer::Invalid(fault)) => Outcome::bare(Status::Invalid, fault.clone()),
        Err(NoAnswer::Stopped(stop, detail)) => match stop {
            Stop::Interrupted => return None,
            Stop::Timeout => Outcome::bare(Status::Timeout, detail.clone()),
            Stop::NodeLimit => Outcome::bare(Status::NodeLimit, ""),
            Stop::MemoryLimit if !detail.is_empty() => Outcome::bare(Status::MemoryLimit, detail.clone()),
            Stop::MemoryLimit => Outcome::bare(Status::MemoryLimit, "outgrew the memory limit"),
        },
    };
    // A time-out has no `nodes`, since the count would differ from run to run.
    Some(Outcome { nodes: (nodes > 0 && outcome.status != Status::Timeout).then_some(nodes), ..outcome })
}

/// The checked outcome of one of the many probabilities that a built-in solver gives in one pass.
pub(crate) fn judge_probability(
    found: Probability,
    about: &About,
    task: &Task,
    chances: &mut ReferenceProbabilities,
) -> Outcome {
    match check(task, &Answer::Probability(found)) {
        Ok(claim) => second_opinion(claim, about, task, chances),
        Err(fault) => Outcome::bare(Status::Invalid, fault),
    }
}

/// Compares a built-in solver's probability, count or proof with the plainest method, where that is cheap.
pub(super) fn second_opinion(
    claim: Outcome,
    about: &About,
    task: &Task,
    chances: &mut ReferenceProbabilities,
) -> Outcome {
    let Task { problem, start, k, .. } = *task;
    let solved = Outcome::bare(Status::Solved, "");
    let truth = match (claim.status, problem) {
        (Status::Solved, Problem::Probability) => {
            chances.after(k, start).map(|probability| Outcome { probability: Some(probability), ..solved })
        }
        (Status::Solved, Problem::Count) => {
            recount_tours(task).map(|tours| Outcome { tours: Some(tours.into()), ..solved })
        }
        (Status::NoTour, _) => match check_no_tour(task, &claim.detail) {
            Ok(()) => None,
            Err(fault) => return invalid(&claim, fault),
        },
        _ => None,
    };
    match truth {
        Some(truth) => compare_claim(claim, about.accuracy, (&truth, PLAIN_ACCURACY), "the plain method", k),
        None => claim,
    }
}

/// The claim if it agrees with the truth within their accuracies, else an `invalid` outcome that names `checked_by`.
fn compare_claim(
    claim: Outcome,
    accuracy: Accuracy,
    (truth, true_accuracy): (&Outcome, Accuracy),
    checked_by: &str,
    k: u64,
) -> Outcome {
    let both = Bounds::of(&claim, accuracy, k).zip(Bounds::of(truth, true_accuracy, k));
    if both.is_some_and(|(claimed, proved)| claimed.meets(proved)) {
        return claim;
    }
    let fault = format!("claims {}, but {checked_by} finds {}", claim.format_answer(), truth.format_answer());
    Outcome { tour_exists: truth.tour_exists, ..invalid(&claim, fault) }
}

fn invalid(claim: &Outcome, fault: String) -> Outcome {
    Outcome { nodes: claim.nodes, ..Outcome::bare(Status::Invalid, fault) }
}

fn check(task: &Task, answer: &Answer) -> Result<Outcome, String> {
    let solved = Outcome::bare(Status::Solved, "");
    Ok(match (task.problem, answer) {
        (Problem::Probability, Answer::Probability(probability)) => {
            if !probability.is_in_range() {
                return Err(format!("the probability {} is not between 0 and 1", probability.value));
            }
            let detail = match probability.rounding {
                0.0 => "".into(),
                rounding => format!("{ROUNDED}{rounding:e}").into(),
            };
            Outcome { probability: Some(probability.clone()), detail, ..solved }
        }
        (Problem::Tour, Answer::Tour(path)) => {
            let last = end_of_tour(task, path)?;
            Outcome { visited: Some(path.visited()), tour_exists: Some(true), ..solved }.with_last_square(Some(last))
        }
        (Problem::Tour, Answer::NoTour(proof)) => {
            Outcome { tour_exists: Some(false), ..Outcome::bare(Status::NoTour, proof.clone()) }
        }
        (Problem::Count, _) if let Some(tours) = answer.tours() => {
            Outcome { tour_exists: Some(tours.to_u64() != Some(0)), tours: Some(tours), ..solved }
        }
        (Problem::Count, Answer::NoTour(_)) => return check(task, &Answer::Count(0)),
        (_, Answer::GaveUp(path, reason)) => {
            let last = path.as_ref().map(|path| end_of_path(task, path)).transpose()?;
            let visited = path.as_ref().map(|path| path.visited());
            Outcome { visited, ..Outcome::bare(Status::GaveUp, reason.clone()) }.with_last_square(last)
        }
        (_, Answer::Unsupported(reason)) => Outcome::bare(Status::Unsupported, reason.clone()),
        (_, Answer::Error(reason)) => Outcome::bare(Status::Error, reason.clone()),
        (problem, _) => return Err(format!("the answer is not one to a {problem} case")),
    })
}

/// Fills in `tour_exists` from what a theorem or a linear-time test shows. An outcome that contradicts it is `invalid`.
pub(crate) fn with_verdict(outcome: Outcome, verdict: Option<Verdict>) -> Outcome {
    match (outcome.tour_exists, verdict) {
        (Some(false), Some(Verdict::Tour)) => {
            Outcome { tour_exists: Some(true), ..invalid(&outcome, "claims no tour, but a theorem shows one".into()) }
        }
        (Some(true), Some(Verdict::NoTour(proof))) => {
            invalid(&outcome, format!("claims a tour against this proof of none: {proof}"))
        }
        (None, Some(verdict)) => Outcome { tour_exists: Some(matches!(verdict, Verdict::Tour)), ..outcome },
        _ => outcome,
    }
}

/// A referee has ten times the case's limit, and no less than this.
const LEAST_REFEREE_TIME: Duration = Duration::from_secs(10);
/// The relative error that a `text` program's few digits may cause, unless it has `decimals`.
const MOST_PRINTED_ERROR: f64 = 0.01;
/// A relative error that covers the referee's own rounding, so that an exact half may be rounded either way.
const DOUBLE_ERROR: f64 = 1e-12;

/// The built-in solvers that check the claims of users' solvers, in the order in which they are tried.
fn referees(problem: Problem) -> &'static [SolverHandle] {
    fn built_in(name: &str) -> SolverHandle {
        BUILT_IN.solver(name).expect("it is built in").into()
    }
    static OF_PROBABILITIES: LazyLock<[SolverHandle; 2]> = LazyLock::new(|| ["dp", "spectral"].map(built_in));
    static OF_TOURS: LazyLock<[SolverHandle; 1]> = LazyLock::new(|| [built_in("auto")]);
    static OF_COUNTS: LazyLock<[SolverHandle; 1]> = LazyLock::new(|| [built_in("pruned")]);
    match problem {
        Problem::Probability => &*OF_PROBABILITIES,
        Problem::Tour => &*OF_TOURS,
        Problem::Count => &*OF_COUNTS,
    }
}

pub(super) fn referee_memory(task: &Task) -> u64 {
    referees(task.problem).iter().map(|referee| referee.memory(task)).max().unwrap_or(0)
}

/// Confirms or overturns a user's probability, count or `no_tour`, which the checker cannot judge. None if interrupted.
pub(super) fn referee(claim: Outcome, solver: &SolverHandle, attempt: &Attempt) -> Option<Outcome> {
    if claim.probability.is_none() && claim.tours.is_none() && claim.status != Status::NoTour {
        return Some(claim);
    }
    let limits = Limits { time: (attempt.limits.time * 10).max(LEAST_REFEREE_TIME), nodes: None };
    for referee in referees(attempt.task.problem) {
        let truth = judge(attempt.task, &Attempt { limits, ..*attempt }.run(&mut *referee.executor()))?;
        if matches!(truth.status, Status::Solved | Status::NoTour) {
            return Some(compare_with_referee(claim, solver, &truth, &referee.about, attempt.task.k));
        }
    }
    let names = referees(attempt.task.problem).iter().map(|referee| &referee.about.name).join(" and ");
    Some(unconfirmed(&claim, &format!("{names} could not decide the case")))
}

/// Compares a user's claim with a referee's answer, allowing for underflow and for the few digits of a `text` program.
fn compare_with_referee(claim: Outcome, solver: &SolverHandle, truth: &Outcome, referee: &About, k: u64) -> Outcome {
    let (accuracy, name) = (solver.about.accuracy, &referee.name);
    let compare = |claim| compare_claim(claim, accuracy, (truth, referee.accuracy), name, k);
    let (Some(claimed), Some(actual)) = (claim.probability.clone(), &truth.probability) else { return compare(claim) };
    // A solver that works in doubles is right to say 0 below their range, but its logarithm would claim a true 0.
    let is_underflow = actual.log10.is_finite() && actual.value.max(claimed.value) < f64::MIN_POSITIVE;
    let outcome = if is_underflow {
        let detail = format!("below the range of a double; the logarithm is {name}'s").into();
        Outcome { probability: Some(actual.clone()), detail, ..claim }
    } else {
        compare(claim)
    };
    let is_vague = solver.rounding_program().is_some_and(|spec| !is_near(&claimed, actual, accuracy, spec.decimals));
    if outcome.status != Status::Solved || !is_vague {
        return outcome;
    }
    let (printed, found) = (claimed.value, truth.format_answer());
    let reason = format!(
        "{printed} is right in the digits printed, but over 1% from {name}'s {found}; print more digits, or set `decimals`"
    );
    unconfirmed(&outcome, &reason)
}

/// Whether a printed probability is near enough to the truth to show that the program found it.
fn is_near(printed: &Probability, truth: &Probability, accuracy: Accuracy, decimals: Option<u16>) -> bool {
    let tolerance = if let Accuracy::Relative { base, .. } = accuracy { base } else { 0.0 };
    // The logarithms hold where the values underflow.
    let relative_error = (10f64.powf(printed.log10 - truth.log10) - 1.0).abs();
    let is_declared_rounding = |places: u16| {
        let allowed = half_unit(places.into()) + tolerance.max(DOUBLE_ERROR) * truth.value;
        (printed.value - truth.value).abs() <= allowed
    };
    printed.log10 == truth.log10
        || relative_error <= tolerance.max(MOST_PRINTED_ERROR)
        || decimals.is_some_and(is_declared_rounding)
}

fn unconfirmed(claim: &Outcome, reason: &str) -> Outcome {
    Outcome { nodes: claim.nodes, ..Outcome::bare(Status::GaveUp, format!("{UNCONFIRMED}: {reason}")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::{Board, Square};

    #[test]
    fn a_lone_built_in_answer_is_held_to_the_plain_method() {
        let board = Board::new("rect", 5, 5, 0).unwrap();
        let (about, corner) = (BUILT_IN.solver("dp").unwrap().about(), Square::new(0, 0));
        let chances = &mut ReferenceProbabilities::of(&board, crate::Piece::KNIGHT);
        let task = Task::probability(&board, corner, 1);
        let judged = [0.25, 0.250_000_001].map(|chance| judge_probability(chance.into(), &about, &task, chances));
        assert_eq!(judged.each_ref().map(|outcome| outcome.status), [Status::Solved, Status::Invalid]);

        let task = Task { problem: Problem::Count, ..Task::tour(&board, corner, false) };
        let count = |tours: u64| Outcome { tours: Some(tours.into()), ..Outcome::bare(Status::Solved, "") };
        let claims =
            [count(304), count(305), Outcome::bare(Status::NoTour, "connectivity: some squares cannot be reached")];
        let judged = claims.map(|claim| second_opinion(claim, &about, &task, chances));
        assert_eq!(judged.each_ref().map(|outcome| outcome.status), [Status::Solved, Status::Invalid, Status::Invalid]);
    }
}
