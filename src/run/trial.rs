//! One case, from its first solve to its last sample.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use super::judge::{judge, with_verdict};
use super::referee::Referees;
use super::stopwatch::{Lap, Stopwatch, catch_panic};
use crate::answer::Answer;
use crate::case::{Limits, Problem, Task};
use crate::check::{Existence, checker_memory};
use crate::config::Settings;
use crate::external::Call;
use crate::plan::{Contender, PlannedCase};
use crate::record::{Outcome, Sample, Status};
use crate::solver::Solver;
use crate::spell::spell_size;

/// After the first sample has decided a case, a slow moment must not cost it a sample.
const LATER_LIMITS: u32 = 10;

pub(crate) struct Trial<'a> {
    pub contender: &'a Contender,
    pub task: Task<'a>,
    pub settings: Settings,
    /// For a user's solver.
    pub referees: Option<&'a Referees>,
    /// Shared by all the cases on the board.
    pub existence: &'a OnceLock<Existence>,
    pub interrupt: &'a AtomicBool,
}

pub(crate) struct Measured {
    pub outcome: Outcome,
    pub samples: Vec<Sample>,
    /// The answer itself, if the case was solved just once. Else it would take memory from the next solve.
    pub answer: Option<Answer>,
    /// The failure of a sample after the first, which has decided the status.
    pub late_fault: Option<Outcome>,
}

/// The most bytes that a case holds at once, from above.
pub(crate) fn memory_needed(solver: &dyn Solver, task: &Task, referees: Option<&Referees>) -> u64 {
    // A panic here will come again in `solve`, or not matter.
    let solving = catch_panic(|| solver.memory(task)).unwrap_or(0).max(referees.map_or(0, |panel| panel.memory(task)));
    let working = match task.problem {
        Problem::Probability => solving,
        _ => solving.saturating_add(checker_memory(task.board)).max(Existence::memory(task.board)),
    };
    working.saturating_add(task.board.bytes())
}

impl Trial<'_> {
    pub fn memory_needed(&self) -> u64 {
        memory_needed(&*self.contender.solver, &self.task, self.referees)
    }

    /// As [`Trial::run`], for a case of a plan, whose solver may be a user's program.
    pub fn run_planned(&self, case: PlannedCase, first_repetition: u32, memory: u64) -> Option<Measured> {
        let Some(program) = case.program() else { return self.run(first_repetition, memory) };
        let call = Arc::new(Call::new(program.clone(), case.case(), self.settings.limits));
        let contender = Contender { solver: call.clone(), about: self.contender.about.clone() };
        let mut measured = Trial { contender: &contender, ..*self }.run(first_repetition, memory)?;
        call.amend(measured.late_fault.as_mut().unwrap_or(&mut measured.outcome));
        Some(measured)
    }

    /// Takes the samples from `first_repetition` on, within `memory` bytes. None if interrupted.
    pub fn run(&self, first_repetition: u32, memory: u64) -> Option<Measured> {
        let needed = self.memory_needed();
        let mut measured = match memory.checked_sub(needed) {
            Some(spare_memory) => {
                let (solver, task) = (&*self.contender.solver, &self.task);
                self.measure(Stopwatch { solver, task, spare_memory, interrupt: self.interrupt }, first_repetition)?
            }
            None => Measured::from(Outcome::bare(Status::MemoryLimit, format!("needs about {}", spell_size(needed)))),
        };
        let Task { problem, board, start, closed, .. } = self.task;
        if problem != Problem::Probability && (needed <= memory || Existence::memory(board) <= memory) {
            let verdict = self.existence.get_or_init(|| Existence::of(board)).verdict(board, start, closed);
            measured.outcome = with_verdict(measured.outcome, verdict);
        }
        Some(measured)
    }

    fn measure(&self, watch: Stopwatch, first_repetition: u32) -> Option<Measured> {
        let Settings { limits, repeats, .. } = self.settings;
        let later = Limits { time: limits.time * LATER_LIMITS, ..limits };
        let mut lap = watch.time(1, if first_repetition == 0 { limits } else { later });
        let claim = judge(&self.task, &lap.result, lap.nodes)?;
        let mut measured = Measured::from(self.review(claim.clone(), watch)?);
        match measured.outcome.status {
            Status::Unsupported | Status::MemoryLimit => return Some(measured),
            status if !status.is_repeated() || (repeats == 1 && self.batch_size(&lap).is_none()) => {
                measured.samples.push(lap.sample(first_repetition));
                return Some(Measured { answer: lap.result.ok(), ..measured });
            }
            _ => {}
        }
        let mut repetition = first_repetition;
        loop {
            let (sample, larger) = (lap.sample(repetition), self.batch_size(&lap));
            drop(lap);
            if larger.is_none() {
                measured.samples.push(sample);
                repetition += 1;
                if repetition >= repeats {
                    return Some(measured);
                }
            }
            let time = later.time + self.settings.min_sample * LATER_LIMITS;
            lap = watch.time(larger.unwrap_or(sample.iterations), Limits { time, ..limits });
            let again = judge(&self.task, &lap.result, lap.nodes)?;
            let again = if again == claim { again } else { self.review(again, watch)? };
            if !again.status.is_repeated() {
                // A case that ran has a sample, even if that is a short one.
                measured.samples.extend(measured.samples.is_empty().then_some(sample));
                return Some(Measured { late_fault: again.status.is_failure().then_some(again), ..measured });
            }
        }
    }

    /// The iterations that should fill a sample, if this lap fell short of one.
    fn batch_size(&self, lap: &Lap) -> Option<u64> {
        (lap.wall < self.settings.min_sample && !lap.is_reported).then(|| {
            let shortfall = self.settings.min_sample.as_secs_f64() / lap.wall.as_secs_f64().max(1e-8);
            (lap.iterations as f64 * shortfall * 1.2).ceil() as u64
        })
    }

    fn review(&self, claim: Outcome, watch: Stopwatch) -> Option<Outcome> {
        match self.referees {
            Some(referees) => referees.review(claim, &self.contender.about, watch, self.settings.limits),
            None => Some(claim),
        }
    }
}

/// What came of a trial that nothing was to interrupt. If it stopped all the same, the solver is at fault.
pub(crate) fn uninterrupted(measured: Option<Measured>) -> (Outcome, Option<Answer>) {
    match measured {
        Some(measured) => (measured.outcome, measured.answer),
        None => (Outcome::bare(Status::Error, "the solver stopped unasked"), None),
    }
}

impl From<Outcome> for Measured {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, samples: Vec::new(), answer: None, late_fault: None }
    }
}
