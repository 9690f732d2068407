//! Holding users' solvers to the built-in ones, off the clock.

use std::time::Duration;

use super::agreement::Interval;
use super::judge::judge;
use super::stopwatch::Stopwatch;
use crate::answer::Probability;
use crate::case::{Limits, Problem, Task};
use crate::plan::Contender;
use crate::record::{Outcome, Status};
use crate::solver::{About, Registry};

/// A referee has ten times the case's limit, and no less than this.
const LEAST_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Referees {
    built_in: Registry,
    /// For each problem, in the order to try them.
    panel: Vec<(Problem, Contender)>,
}

impl Default for Referees {
    fn default() -> Self {
        let built_in = Registry::default();
        let names = [
            (Problem::Probability, "dp"),
            (Problem::Probability, "spectral"),
            (Problem::Tour, "auto"),
            (Problem::Count, "pruned"),
        ];
        let panel = names.iter().filter_map(|&(problem, name)| Some((problem, built_in.solver(name).ok()?.into())));
        Self { panel: panel.collect(), built_in }
    }
}

impl Referees {
    /// These referees, unless the solver is built in.
    pub fn of(&self, about: &About) -> Option<&Self> {
        let family = about.name.split(':').next().unwrap_or_default();
        self.built_in.solver(family).is_err().then_some(self)
    }

    pub(super) fn memory(&self, task: &Task) -> u64 {
        self.for_problem(task.problem).map(|referee| referee.solver.memory(task)).max().unwrap_or(0)
    }

    fn for_problem(&self, problem: Problem) -> impl Iterator<Item = &Contender> {
        self.panel.iter().filter(move |(own, _)| *own == problem).map(|(_, referee)| referee)
    }

    /// Confirms or overturns a claim that the checker cannot judge. None if interrupted.
    pub(super) fn review(&self, claim: Outcome, about: &About, watch: Stopwatch, limits: Limits) -> Option<Outcome> {
        if claim.probability.is_none() && claim.tours.is_none() && claim.status != Status::NoTour {
            return Some(claim);
        }
        let limits = Limits { time: (limits.time * 10).max(LEAST_TIME), nodes: None };
        let mut names = Vec::new();
        for referee in self.for_problem(watch.task.problem) {
            let lap = Stopwatch { solver: &*referee.solver, ..watch }.time(1, limits);
            let truth = judge(watch.task, &lap.result, lap.nodes)?;
            if matches!(truth.status, Status::Solved | Status::NoTour) {
                return Some(rule(claim, about, &truth, &referee.about, watch.task.k));
            }
            names.push(referee.about.name.as_str());
        }
        let reason = format!("unconfirmed: {} could not decide the case", names.join(" and "));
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
    let both = Interval::of(&claim, about.accuracy, k).zip(Interval::of(truth, referee.accuracy, k));
    if both.is_some_and(|(claimed, proved)| claimed.meets(proved)) {
        return claim;
    }
    let fault = format!("claims {}, but {} finds {}", claim.spell_answer(), referee.name, truth.spell_answer());
    Outcome { nodes: claim.nodes, tour_exists: truth.tour_exists, ..Outcome::bare(Status::Invalid, fault) }
}
