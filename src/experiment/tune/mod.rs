//! Tuning: a race among a sweep's candidates, whose finalists are scored on boards that took no part in it.
//!
//! [`candidates`] finds the candidates and the instances in a plan, [`race`] decides which candidate meets which
//! instance, and [`scores`] turns results into scores. This file has the scheduler that runs the race's cases.

mod candidates;
mod race;
mod scores;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::ControlFlow;

use candidates::{Candidates, InstanceSplit};
pub(crate) use candidates::{Holdout, TuneCandidate};
use parking_lot::Mutex;
pub(crate) use race::Eliminations;
use race::Race;
use scores::{CaseResults, FailureCounts, Scorer};
pub(crate) use scores::{FailureKind, Finalist, Goal, HeldOutStanding, ShapeScores};

use super::engine::{FolderScheduler, FolderState, Round, Scheduler};
use super::workers::Finished;
use super::{Audit, Engine, RunEnd, RunOptions, StopReason};
use crate::analysis::stats::Mean;
use crate::board::SeededRng;
use crate::plan::{CaseIndex, RemainingWork};
use crate::record::Status;
use crate::store::{Retry, check_for_run};
use crate::text::{counted, grouped};

pub(crate) struct TuneOptions<'a> {
    pub run: RunOptions<'a>,
    pub goal: Goal,
    pub holdout: Holdout,
    /// The names of the solvers that stay in the race to its end.
    pub baselines: &'a [String],
}

pub(crate) enum TuneEnd {
    Finished(Box<TuneResult>),
    Stopped {
        reason: Option<StopReason>,
        /// The number of rows in the folder.
        done: u64,
        /// A description of the round that was under way.
        round: String,
    },
}

/// A finished race.
pub(crate) struct TuneResult {
    pub goal: Goal,
    /// All candidates, in the config's order.
    pub candidates: Vec<TuneCandidate>,
    /// The finalists as training ranked them, with the winner first.
    pub finalists: Vec<Finalist>,
    /// The baselines' indices in `candidates`. A baseline is always a finalist.
    pub baselines: Vec<usize>,
    /// The held-out scores on each shape that has a held-out board.
    pub shapes: Vec<ShapeScores>,
    pub eliminations: Eliminations,
    pub failure_counts: FailureCounts,
    /// The number of cases that the race used.
    pub cases: u64,
    pub audit: Audit,
}

impl Engine<'_> {
    /// Runs the race into a results folder, or what the folder lacks of it.
    pub fn tune(self, options: TuneOptions) -> anyhow::Result<TuneEnd> {
        let TuneOptions { mut run, goal, holdout, baselines } = options;
        check_for_run(self.plan, None)?;
        let candidates = Candidates::new(self.plan, goal, baselines, self.pool.memory())?;
        let split = InstanceSplit::new(candidates.instances.iter().map(|instance| instance.board), holdout)?;
        self.announce_race(&candidates, &split, goal);
        // A race needs real results, so the cases of `skipped` rows must run.
        run.redo.retries.push(Retry::Status(Status::Skipped));
        let mut scheduler = RaceScheduler::new(self, &candidates, &split, goal);
        let audit = match self.run_into_folder(&run, &mut scheduler)? {
            RunEnd::Complete(audit) => audit,
            RunEnd::Stopped { reason, done, .. } => {
                return Ok(TuneEnd::Stopped { reason, done, round: scheduler.describe_round() });
            }
        };
        // The folder may also hold wrong answers to cases that the race did not ask for.
        let wrong = Vec::from_iter(audit.tally.lines().filter(|line| line.by_status[Status::Invalid as usize] > 0));
        let name = |candidate: usize| &self.plan.solvers[candidates.entries[candidate].solver].about.name;
        scheduler.race.disqualify(|candidate| wrong.iter().any(|line| line.solver == *name(candidate)));
        Ok(TuneEnd::Finished(Box::new(TuneResult {
            goal,
            candidates: candidates.entries.clone(),
            finalists: scores::finalists(&scheduler.race, goal),
            baselines: candidates.baselines.clone(),
            shapes: scores::by_shape(&scheduler.race, goal, &candidates.shapes_of_boards()),
            eliminations: scheduler.race.eliminations,
            failure_counts: scheduler.scorer.failure_counts,
            cases: scheduler.cases,
            audit,
        })))
    }

    fn announce_race(&self, candidates: &Candidates, split: &InstanceSplit, goal: Goal) {
        if candidates.unshared > 0 {
            self.observer.warning(format!(
                "left out {} that only some of the candidates meet; to race there too, give every block the same \
                 `solvers`, `params` and `orders`",
                counted(candidates.unshared, "instance")
            ));
        }
        if goal == Goal::Nodes && candidates.instances.iter().any(|instance| instance.limits.nodes.is_none()) {
            let warning = "without a `node_limit`, a failure counts as two nodes for each nanosecond of the time \
                           limit, and a time-out can change the result; set one";
            self.observer.warning(warning.into());
        }
        if candidates.impossible > 0 {
            self.observer.note(format!("left out {} without a tour", counted(candidates.impossible, "instance")));
        }
        self.observer.note(format!(
            "racing {} on {}, with {} more held out",
            counted(candidates.entries.len(), "candidate"),
            counted(split.training().len(), "instance"),
            grouped(split.held_out().len()),
        ));
    }
}

/// Turns a race's rounds into cases to run, and their results into scores.
struct RaceScheduler<'a> {
    engine: Engine<'a>,
    candidates: &'a Candidates<'a>,
    split: &'a InstanceSplit,
    race: Race<'a>,
    scorer: Scorer,
    /// The number of cases that the race has used, whether they ran now or before.
    cases: u64,
    /// For each case of the plan, whether it had work remaining when the folder was opened.
    is_due: Vec<bool>,
    results: Mutex<CaseResults>,
    /// Whether the cases of the current round have been handed to the engine.
    is_round_running: bool,
}

impl<'a> RaceScheduler<'a> {
    fn new(engine: Engine<'a>, candidates: &'a Candidates, split: &'a InstanceSplit, goal: Goal) -> Self {
        let penalty: Mean = candidates.instances.iter().map(|instance| goal.penalty(instance.limits)).collect();
        let penalty = penalty.value().unwrap_or(0.0);
        Self {
            engine,
            candidates,
            split,
            race: Race::new(split, &candidates.repeats, candidates.shared_cases, penalty, &candidates.baselines),
            scorer: Scorer { goal, problem: candidates.problem, failure_counts: FailureCounts::new() },
            cases: 0,
            is_due: Vec::new(),
            results: Mutex::default(),
            is_round_running: false,
        }
    }

    /// Where the race stands, as in `34 of 300 candidates on training instances 19 to 27 of 90`.
    fn describe_round(&self) -> String {
        let left = self.race.competitors.len() as u64;
        let round = &self.race.round;
        if !self.race.is_training() {
            return format!("{} on {}", counted(left, "finalist"), counted(round.len(), "held-out instance"));
        }
        let instances = match round.len() {
            1 => format!("instance {}", grouped(round.end)),
            _ => format!("instances {} to {}", grouped(round.start as u64 + 1), grouped(round.end)),
        };
        let candidates = grouped(self.candidates.entries.len());
        let training = grouped(self.split.training().len());
        format!("{} of {candidates} candidates on training {instances} of {training}", grouped(left))
    }

    /// For each candidate, its index among the competitors, if it is still one.
    fn ranks(&self) -> Vec<Option<usize>> {
        let mut ranks = vec![None; self.candidates.entries.len()];
        for (rank, competitor) in self.race.competitors.iter().enumerate() {
            ranks[competitor.candidate] = Some(rank);
        }
        ranks
    }

    /// The round's cases that the folder lacks. Each instance's are shuffled, so that drift in the machine favours no
    /// candidate.
    fn due_cases(&self) -> Vec<CaseIndex> {
        let ranks = self.ranks();
        let mut rng = SeededRng::new("turns", &[self.race.round.start as u64]);
        let mut cases = Vec::new();
        for entry in &self.split.order[self.race.round.clone()] {
            let first = cases.len();
            let needed = self.candidates.cases_on(entry.instance, &ranks).map(|(case, _)| case);
            cases.extend(needed.filter(|&case| self.is_due[case as usize]));
            rng.shuffle(&mut cases[first..]);
        }
        cases
    }

    fn end_round(&mut self) {
        let ranks = self.ranks();
        let results = self.results.get_mut();
        self.race.score_round(|instance, competitors| {
            let mut competitor_results = Vec::new();
            for (case, ranks) in self.candidates.cases_on(instance, &ranks) {
                let result = results.take(self.engine.plan.case(case).case().id);
                competitor_results.extend(ranks.into_iter().map(|rank| (rank, result)));
                self.cases += 1;
            }
            self.scorer.score(competitors, &competitor_results, self.candidates.instances[instance].limits)
        });
        // One wrong answer discredits the solver in all its move orders.
        let solver_of = |candidate: usize| self.candidates.entries[candidate].solver;
        let wrong_solvers = HashSet::<_>::from_iter(self.scorer.wrong_candidates().map(solver_of));
        self.race.disqualify(|candidate| wrong_solvers.contains(&solver_of(candidate)));
        self.race.end_round();
    }
}

impl Scheduler for RaceScheduler<'_> {
    /// Scores the round that has run, and then any rounds whose cases the folder already has.
    fn next_round(&mut self) -> Option<Round> {
        if std::mem::take(&mut self.is_round_running) {
            self.end_round();
        }
        while !self.race.round.is_empty() {
            let cases = self.due_cases();
            if !cases.is_empty() {
                let count = counted(cases.len(), "case");
                self.engine.observer.note(format!("{}: {count}", self.describe_round()));
                self.is_round_running = true;
                return Some(Round::without_skips(cases));
            }
            self.end_round();
        }
        None
    }

    fn observe(&self, finished: &Finished) -> ControlFlow<()> {
        self.results.lock().add(finished);
        ControlFlow::Continue(())
    }
}

impl FolderScheduler for RaceScheduler<'_> {
    const COVERS_ALL: bool = false;

    fn begin(&mut self, state: &FolderState) -> anyhow::Result<()> {
        *self = Self::new(self.engine, self.candidates, self.split, self.scorer.goal);
        self.is_due = state.remaining.iter().map(|&due| due != RemainingWork::Nothing).collect();
        self.results = CaseResults::stored(self.scorer.goal, state)?.into();
        Ok(())
    }
}
