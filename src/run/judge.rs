//! From a solver's word to a checked outcome.

use crate::answer::Answer;
use crate::case::{Problem, Task};
use crate::check::{Verdict, check_path, check_tour};
use crate::record::{Outcome, Status};
use crate::solver::Stop;

/// Checks all that can be checked without solving again. None if the solve was interrupted.
pub(super) fn judge(task: &Task, result: &Result<Answer, Stop>, nodes: u64) -> Option<Outcome> {
    let outcome = match result {
        Ok(answer) => check(task, answer).unwrap_or_else(|fault| Outcome::bare(Status::Invalid, fault)),
        Err(Stop::Interrupted) => return None,
        Err(Stop::Timeout) => Outcome::bare(Status::Timeout, ""),
        Err(Stop::NodeLimit) => Outcome::bare(Status::NodeLimit, ""),
        Err(Stop::MemoryLimit) => Outcome::bare(Status::MemoryLimit, "outgrew the memory limit"),
    };
    // How far a solve got by the clock would differ from run to run.
    Some(Outcome { nodes: (nodes > 0 && outcome.status != Status::Timeout).then_some(nodes), ..outcome })
}

fn check(task: &Task, answer: &Answer) -> Result<Outcome, String> {
    let solved = Outcome::bare(Status::Solved, "");
    Ok(match (task.problem, answer) {
        (Problem::Probability, Answer::Probability(probability)) => {
            // Rounding may carry a certainty a hair past 1.
            if !(0.0..=1.0 + 1e-9).contains(&probability.value) {
                return Err(format!("the probability {} is not between 0 and 1", probability.value));
            }
            Outcome { probability: Some(probability.clone()), ..solved }
        }
        (Problem::Tour, Answer::Tour(path)) => {
            check_tour(task.board, task.start, task.closed, path)?;
            Outcome { visited: Some(path.visited()), tour_exists: Some(true), ..solved }
        }
        (Problem::Tour, Answer::NoTour(proof)) => {
            Outcome { tour_exists: Some(false), ..Outcome::bare(Status::NoTour, proof.clone()) }
        }
        (Problem::Count, Answer::Count(tours)) => {
            Outcome { tours: Some(*tours), tour_exists: Some(*tours > 0), ..solved }
        }
        (Problem::Count, Answer::NoTour(_)) => return check(task, &Answer::Count(0)),
        (_, Answer::GaveUp(path, reason)) => {
            path.iter().try_for_each(|path| check_path(task.board, task.start, path))?;
            Outcome {
                visited: path.as_ref().map(|path| path.visited()),
                ..Outcome::bare(Status::GaveUp, reason.clone())
            }
        }
        (_, Answer::Unsupported(reason)) => Outcome::bare(Status::Unsupported, reason.clone()),
        (_, Answer::Error(reason)) => Outcome::bare(Status::Error, reason.clone()),
        (problem, _) => return Err(format!("the answer is not one to a {problem} case")),
    })
}

/// Adds what the quick arguments show to an outcome, and holds its own answer to them.
pub(super) fn with_verdict(outcome: Outcome, verdict: Option<Verdict>) -> Outcome {
    let invalid = |fault: String| Outcome { nodes: outcome.nodes, ..Outcome::bare(Status::Invalid, fault) };
    match (outcome.tour_exists, verdict) {
        (Some(false), Some(Verdict::Tour)) => {
            Outcome { tour_exists: Some(true), ..invalid("claims no tour, but a theorem shows one".into()) }
        }
        (Some(true), Some(Verdict::NoTour(proof))) => {
            invalid(format!("claims a tour against this proof of none: {proof}"))
        }
        (None, Some(verdict)) => Outcome { tour_exists: Some(matches!(verdict, Verdict::Tour)), ..outcome },
        _ => outcome,
    }
}
