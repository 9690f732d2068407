//! The trial of one case, from its first solve to its last sample.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;

use super::SolverHandle;
use super::executor::{Attempt, Executor, Measurement};
use super::judge::{judge, referee, referee_memory, second_opinion, with_verdict};
use crate::board::Piece;
use crate::record::{Case, Outcome, Sample, Status};
use crate::solver::check::{Existence, ReferenceProbabilities, Verdict, checker_memory};
use crate::solver::{Answer, Limits, Problem, SharedProgress, Task};
use crate::text::format_size;

/// How a case is limited and timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CaseSettings {
    pub limits: Limits,
    pub repeats: u32,
    /// Shorter solves run in a batch until a sample is this long.
    pub min_sample: Duration,
    /// After this many sizes in a row at a limit, the larger ones are skipped.
    pub skip_after: Option<NonZeroU32>,
}

impl Default for CaseSettings {
    fn default() -> Self {
        let limits = Limits { time: Duration::from_secs(10), nodes: None };
        Self { limits, repeats: 3, min_sample: Duration::from_micros(50), skip_after: None }
    }
}

impl CaseSettings {
    /// The settings for when only the answer is wanted: one solve, and no batch.
    pub fn once(limits: Limits) -> Self {
        Self { limits, repeats: 1, min_sample: Duration::ZERO, skip_after: None }
    }

    /// About the longest that a case can take, which is when every sample nearly reaches the time limit.
    pub fn worst_seconds(self) -> f64 {
        self.limits.time.max(self.min_sample).as_secs_f64() * f64::from(self.repeats)
    }

    /// The larger of each setting, for a case that two blocks name.
    pub fn larger(self, other: Self) -> Self {
        let nodes = self.limits.nodes.zip(other.limits.nodes).map(|(one, other)| one.max(other));
        Self {
            limits: Limits { time: self.limits.time.max(other.limits.time), nodes },
            repeats: self.repeats.max(other.repeats),
            min_sample: self.min_sample.max(other.min_sample),
            skip_after: self.skip_after.zip(other.skip_after).map(|(one, other)| one.max(other)),
        }
    }
}

/// Later samples get this many times the time limit, so that a slow moment does not cost a decided case a sample.
const LATER_LIMIT_FACTOR: u32 = 10;
/// The survey of whether a board has tours gets the case's time limit, and no less than this.
const LEAST_SURVEY_TIME: Duration = Duration::from_millis(250);

/// A case with all that is needed to solve, time and check it.
pub(crate) struct Trial<'a> {
    pub solver: &'a SolverHandle,
    pub case: Case<'a>,
    pub task: Task<'a>,
    pub settings: CaseSettings,
    /// The first sample to take. If it is above 0, the case already has its row and the earlier samples.
    pub first_repetition: u32,
    pub facts: &'a BoardFacts,
    pub interrupt: &'a AtomicBool,
    /// Where the solver reports its progress, for another thread to read.
    pub progress: Option<&'a SharedProgress>,
}

/// The checked outcome and the samples of a trial.
pub(crate) struct TrialResult {
    pub outcome: Outcome,
    pub samples: Vec<Sample>,
    /// The answer, if the case has just one sample. It is dropped between samples, to free memory for the next.
    pub answer: Option<Answer>,
    /// A crash in a later sample, which leaves the outcome as it is.
    pub late_fault: Option<Outcome>,
}

/// An upper bound on the bytes that a case holds at once.
pub(crate) fn memory_needed(solver: &SolverHandle, task: &Task) -> u64 {
    let solving = solver.memory(task).max(if solver.is_refereed { referee_memory(task) } else { 0 });
    let working = match task.problem {
        Problem::Probability => solving,
        _ => solving.saturating_add(checker_memory(task.board)).max(Existence::survey_memory(task)),
    };
    working.saturating_add(task.board.bytes())
}

impl<'a> Trial<'a> {
    /// A trial of all its samples, whose progress nobody reads.
    pub fn new(
        solver: &'a SolverHandle,
        case: Case<'a>,
        task: Task<'a>,
        settings: CaseSettings,
        facts: &'a BoardFacts,
        interrupt: &'a AtomicBool,
    ) -> Self {
        Self { solver, case, task, settings, first_repetition: 0, facts, interrupt, progress: None }
    }

    /// Takes the samples that are due. None if interrupted.
    pub fn run(
        &self,
        executor: &mut dyn Executor,
        memory: u64,
        can_retry_with_more_memory: bool,
    ) -> Option<TrialResult> {
        let verdict = self.known_existence(memory);
        if self.interrupt.load(Relaxed) {
            return None;
        }
        let Some(attempt) = self.attempt(memory) else {
            let needed = format_size(memory_needed(self.solver, &self.task));
            return Some(
                with_verdict(Outcome::bare(Status::MemoryLimit, format!("needs about {needed}")), verdict).into(),
            );
        };
        self.measure(executor, Attempt { can_retry_with_more_memory, ..attempt }, verdict)
    }

    /// One solve for the first sample that is due. None if it needs more than `memory` bytes.
    fn attempt(&self, memory: u64) -> Option<Attempt<'_>> {
        let spare_memory = memory.checked_sub(memory_needed(self.solver, &self.task))?;
        let limits = if self.first_repetition == 0 { self.settings.limits } else { self.later_limits() };
        Some(Attempt {
            spare_memory,
            progress: self.progress,
            ..Attempt::new(&self.case, &self.task, limits, self.interrupt)
        })
    }

    /// Runs a trial that nothing interrupts, so that a solver which stops as if interrupted is at fault.
    pub fn run_alone(&self, executor: &mut dyn Executor, memory: u64) -> TrialResult {
        let fault = "the solver stopped as if interrupted, though nothing interrupted it";
        self.run(executor, memory, false).unwrap_or_else(|| Outcome::bare(Status::Error, fault).into())
    }

    /// Whether a theorem or a linear-time test, such as the colour count, shows that a tour exists or does not. None
    /// also if there is no time or memory for the tests.
    fn known_existence(&self, memory: u64) -> Option<Verdict> {
        let task = &self.task;
        if task.problem == Problem::Probability || Existence::survey_memory(task) > memory {
            return None;
        }
        let time = self.settings.limits.time.max(LEAST_SURVEY_TIME);
        self.facts.existence(task.piece, || Existence::survey_within(task, time, self.interrupt))?.decide(task)
    }

    fn later_limits(&self) -> Limits {
        let CaseSettings { limits, min_sample, .. } = self.settings;
        Limits { time: (limits.time + min_sample) * LATER_LIMIT_FACTOR, ..limits }
    }

    /// Solves until the case has its samples. A solve shorter than `min_sample` is replaced by a batch, and an answer
    /// is reviewed only if it differs from the first. None if interrupted.
    fn measure(&self, executor: &mut dyn Executor, first: Attempt, verdict: Option<Verdict>) -> Option<TrialResult> {
        let mut measurement = first.run(executor);
        let first_claim = judge(&self.task, &measurement)?;
        let mut measured = TrialResult::from(self.review(first_claim.clone(), &first, verdict)?);
        let mut status = measured.outcome.status;
        if matches!(status, Status::Unsupported | Status::MemoryLimit) {
            return Some(measured);
        }
        loop {
            let repetition = self.first_repetition + measured.samples.len() as u32;
            let sample = measurement.sample(status, repetition);
            let larger_batch = self.batch_size(&measurement).filter(|_| status.is_repeated());
            let mut too_short = None;
            if larger_batch.is_some() {
                too_short = Some(sample);
            } else {
                measured.samples.push(sample);
                if !status.is_repeated() || repetition + 1 >= self.settings.repeats {
                    measured.answer = measurement.result.ok().filter(|_| measured.samples.len() == 1);
                    return Some(measured);
                }
            }
            let iterations = larger_batch.unwrap_or(measurement.iterations);
            drop(measurement);
            measurement = Attempt { iterations, limits: self.later_limits(), ..first }.run(executor);
            let claim = judge(&self.task, &measurement)?;
            let outcome = if claim == first_claim { None } else { Some(self.review(claim, &first, verdict)?) };
            status = outcome.as_ref().unwrap_or(&measured.outcome).status;
            // The batch replaces the short measurement, unless the two ended differently.
            measured.samples.extend(too_short.filter(|short| short.status != status));
            if let Some(fault) = outcome.filter(|outcome| outcome.status.is_failure()) {
                measured.record_fault(fault, self.first_repetition);
            }
        }
    }

    /// The iterations that should fill a sample, if this measurement fell short of one.
    fn batch_size(&self, measurement: &Measurement) -> Option<u64> {
        (measurement.can_batch && measurement.wall < self.settings.min_sample).then(|| {
            let shortfall = self.settings.min_sample.as_secs_f64() / measurement.wall.as_secs_f64().max(1e-8);
            (measurement.iterations as f64 * shortfall * 1.2).ceil() as u64
        })
    }

    /// Checks a claim against the referees or the plain method, and against the quick tests. None if interrupted.
    fn review(&self, claim: Outcome, attempt: &Attempt, verdict: Option<Verdict>) -> Option<Outcome> {
        let Self { solver, task, settings, .. } = self;
        let outcome = if solver.is_refereed {
            referee(claim, solver, &Attempt { limits: settings.limits, can_retry_with_more_memory: false, ..*attempt })?
        } else {
            second_opinion(claim, &solver.about, task, &mut ReferenceProbabilities::of(task.board, task.piece))
        };
        Some(with_verdict(outcome, verdict))
    }
}

impl TrialResult {
    /// Records that the next sample failed. A wrong answer overturns the outcome.
    fn record_fault(&mut self, fault: Outcome, first_repetition: u32) {
        let detail = format!("in repetition {}: {}", first_repetition + self.samples.len() as u32, fault.detail);
        let fault = Outcome { detail: detail.into(), ..fault };
        if fault.status == Status::Invalid {
            self.outcome = fault;
        } else {
            self.late_fault = Some(fault);
        }
    }
}

impl From<Outcome> for TrialResult {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, samples: Vec::new(), answer: None, late_fault: None }
    }
}

/// A solver's last claim on a case and its checked outcome, kept so that the same claim is not reviewed again.
pub(crate) type ReviewedClaim = Option<(Outcome, Outcome)>;

/// One checked measurement of a case that a duel times again and again.
pub(crate) struct CheckedMeasurement {
    pub outcome: Outcome,
    pub sample: Sample,
    pub can_batch: bool,
    /// See [`Measurement::has_overhead`](crate::runner::executor::Measurement::has_overhead).
    pub has_overhead: bool,
}

impl Trial<'_> {
    /// Times a batch of solves within `memory` bytes, and checks its last answer. None if interrupted.
    pub fn measure_once(
        &self,
        executor: &mut dyn Executor,
        memory: u64,
        iterations: u64,
        reviewed: &mut ReviewedClaim,
    ) -> Option<CheckedMeasurement> {
        let Some(attempt) = self.attempt(memory) else {
            let outcome = Outcome::bare(Status::MemoryLimit, "");
            return Some(CheckedMeasurement { outcome, sample: Sample::BLANK, can_batch: false, has_overhead: false });
        };
        let measurement = Attempt { iterations, ..attempt }.run(executor);
        let claim = judge(&self.task, &measurement)?;
        let outcome = match reviewed.take() {
            Some((known, outcome)) if known == claim => outcome,
            _ => self.review(claim.clone(), &attempt, self.known_existence(memory))?,
        };
        *reviewed = Some((claim, outcome.clone()));
        let sample = measurement.sample(outcome.status, self.first_repetition);
        let Measurement { can_batch, has_overhead, .. } = measurement;
        Some(CheckedMeasurement { outcome, sample, can_batch, has_overhead })
    }
}

/// A board's [`Existence`] for each piece, which the board's cases share once one of them has worked it out.
#[derive(Default)]
pub(crate) struct BoardFacts(Mutex<Vec<(Piece, Arc<Existence>)>>);

impl BoardFacts {
    fn existence(&self, piece: &Piece, survey: impl Fn() -> Option<Existence>) -> Option<Arc<Existence>> {
        if let Some((_, existence)) = self.0.lock().iter().find(|(known, _)| known == piece) {
            return Some(existence.clone());
        }
        // The lock is not held during a survey, which each case makes within its own time limit.
        let existence = Arc::new(survey()?);
        self.0.lock().push((piece.clone(), existence.clone()));
        Some(existence)
    }
}
