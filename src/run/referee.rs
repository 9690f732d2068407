//! Holding users' solvers to the built-in ones, off the clock.

use std::sync::LazyLock;
use std::time::Duration;

use super::judge::{hold_to, judge};
use crate::answer::Probability;
use crate::case::{Limits, Problem, Task};
use crate::config::Contender;
use crate::executor::Attempt;
use crate::record::{Outcome, Status, UNCONFIRMED};
use crate::solver::{About, Registry, SolverName};

/// A referee has ten times the case's limit, and no less than this.
const LEAST_TIME: Duration = Duration::from_secs(10);
/// For each problem, in the order to try them.
const PANEL: [(Problem, &str); 4] = [
    (Problem::Probability, "dp"),
    (Problem::Probability, "spectral"),
    (Problem::Tour, "auto"),
    (Problem::Count, "pruned"),
];

pub(crate) struct Referees {
    built_in: Registry,
    panel: Vec<(Problem, Contender)>,
}

static REFEREES: LazyLock<Referees> = LazyLock::new(|| {
    let built_in = Registry::default();
    let panel = PANEL.iter().filter_map(|&(problem, name)| Some((problem, built_in.solver(name).ok()?.into())));
    Referees { panel: panel.collect(), built_in }
});

impl Referees {
    /// The referees, unless the solver is built in.
    pub fn of(about: &About) -> Option<&'static Self> {
        REFEREES.built_in.solver(SolverName::of(&about.name).family).is_err().then_some(&REFEREES)
    }

    pub(super) fn memory(&self, task: &Task) -> u64 {
        self.for_problem(task.problem).map(|referee| referee.memory(task)).max().unwrap_or(0)
    }

    fn for_problem(&self, problem: Problem) -> impl Iterator<Item = &Contender> {
        self.panel.iter().filter(move |(own, _)| *own == problem).map(|(_, referee)| referee)
    }

    /// Confirms or overturns a claim that the checker cannot judge. None if interrupted.
    pub(super) fn review(&self, claim: Outcome, about: &About, attempt: &Attempt) -> Option<Outcome> {
        if claim.probability.is_none() && claim.tours.is_none() && claim.status != Status::NoTour {
            return Some(claim);
        }
        let limits = Limits { time: (attempt.limits.time * 10).max(LEAST_TIME), nodes: None };
        let mut names = Vec::new();
        for referee in self.for_problem(attempt.task.problem) {
            let truth = judge(attempt.task, &Attempt { limits, ..*attempt }.run(&mut *referee.executor()))?;
            if matches!(truth.status, Status::Solved | Status::NoTour) {
                return Some(rule(claim, about, &truth, &referee.about, attempt.task.k));
            }
            names.push(referee.about.name.as_str());
        }
        let reason = format!("{UNCONFIRMED}: {} could not decide the case", names.join(" and "));
        Some(Outcome { nodes: claim.nodes, ..Outcome::bare(Status::GaveUp, reason) })
    }
}

fn rule(claim: Outcome, about: &About, truth: &Outcome, referee: &About, k: u64) -> Outcome {
    // A solver that works in doubles is right to say 0 below their range, but its logarithm would claim a true 0.
    let underflows = |p: &Option<Probability>| p.as_ref().is_some_and(|p| p.value < f64::MIN_POSITIVE);
    if underflows(&claim.probability) && underflows(&truth.probability) {
        let detail = format!("below the range of a double; the logarithm is {}'s", referee.name).into();
        return Outcome { probability: truth.probability.clone(), detail, ..claim };
    }
    hold_to(claim, about.accuracy, (truth, referee.accuracy), &referee.name, k)
}
