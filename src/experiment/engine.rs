//! The engine, which runs the rounds of a scheduler on the workers and reports their progress.

use std::mem::take;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::StopToken;
use super::forecast::{Forecast, Observed};
use super::workers::{Finished, Workers};
use crate::plan::{CaseIndex, Plan, RemainingWork};
use crate::record::Status;
use crate::runner::Pool;
use crate::store::{Journal, Restored};

/// Receives the messages and the progress that a user should see, as they happen.
pub(crate) trait Observer: Sync {
    fn note(&self, message: String);

    fn warning(&self, message: String);

    /// Reports a wrong answer or a crash. There may be millions, so the message is only built on demand.
    fn fault(&self, message: &dyn Fn() -> String);

    /// Called several times a second while cases run, and with None when they have stopped.
    fn progress(&self, progress: Option<Progress>);
}

#[derive(Clone, Copy)]
pub(crate) struct Progress {
    pub done: u64,
    pub total: u64,
    pub seconds_left: Option<f64>,
}

/// Chooses cases for the [`Engine`] in rounds, and may learn from each round before it chooses the next.
pub(super) trait Scheduler: Sync {
    /// The next cases to run, or None when the work is over.
    fn next_round(&mut self) -> Option<Round>;

    /// Sees each case as it ends, on its worker's thread. `Break` ends the round, and drops the cases in flight.
    fn observe(&self, _finished: &Finished) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The cases of the rounds after the first, if they are known. Otherwise progress is reported round by round.
    fn later_cases(&self) -> Option<Vec<CaseIndex>> {
        None
    }

    /// The later cases that would be skipped, if each case ended as `guess` says.
    fn likely_skips(&self, _guess: &dyn Fn(CaseIndex) -> Status) -> Vec<CaseIndex> {
        Vec::new()
    }
}

pub(super) struct Round {
    /// The cases to run, in order.
    pub run: Vec<CaseIndex>,
    /// The cases that get a `skipped` row and do not run.
    pub skip: Vec<CaseIndex>,
}

impl Round {
    pub fn without_skips(run: Vec<CaseIndex>) -> Self {
        Self { run, skip: Vec::new() }
    }
}

/// A scheduler that fills a results folder. Its rounds name only cases with work remaining, and each case once.
pub(super) trait FolderScheduler: Scheduler {
    /// Whether the folder is to hold every wanted case. If not, it is complete with those that the rounds name.
    const COVERS_ALL: bool;

    /// Starts from what the folder holds. After a repair of the folder this is called again, and must start afresh.
    fn begin(&mut self, state: &FolderState) -> anyhow::Result<()>;
}

/// What a folder holds when it has been opened.
pub(super) struct FolderState<'a> {
    /// The folder's path. Its CSVs have only the rows and samples that count.
    pub folder: &'a Path,
    /// What each case of the plan still lacks.
    pub remaining: &'a [RemainingWork],
    /// The status of each case of the plan that has a row.
    pub statuses: &'a [Option<Status>],
    /// False for a case that this run is not to touch.
    pub is_wanted: &'a dyn Fn(CaseIndex) -> bool,
}

/// A plan, and everything that is needed to run its cases.
#[derive(Clone, Copy)]
pub(crate) struct Engine<'a> {
    pub plan: &'a Plan,
    pub pool: &'a Pool,
    pub stop: &'a StopToken,
    pub observer: &'a dyn Observer,
}

/// The results folder that finished cases are written to.
#[derive(Clone, Copy)]
pub(super) struct Recorder<'a, 'folder> {
    pub journal: &'a Journal<'folder>,
    /// What each case of the plan still lacks.
    pub remaining: &'a [RemainingWork],
    /// Takes the seconds that the run is expected still to need.
    pub write_time_left: &'a (dyn Fn(f64) + Sync),
}

/// What a scheduler's rounds achieved.
#[derive(Default)]
pub(super) struct RoundsSummary {
    /// The number of cases that ran or were skipped.
    pub finished: u64,
    /// The number of finished cases that had no row before.
    pub new_rows: u64,
    /// Whether the scheduler ran out of rounds, and was not stopped early.
    pub is_over: bool,
    /// Whether a new sample has shown a stored row to be `invalid`.
    pub has_invalidated_row: bool,
}

impl Engine<'_> {
    /// Runs a scheduler's rounds and stores nothing.
    pub(super) fn run_rounds(&self, scheduler: &mut dyn Scheduler) {
        if let Some(first) = scheduler.next_round() {
            self.run_rounds_from(first, scheduler, None);
        }
    }

    /// Runs `round` and the scheduler's next rounds, until it has none, a stop is asked for, or the folder cannot be
    /// written.
    pub(super) fn run_rounds_from(
        &self,
        mut round: Round,
        scheduler: &mut dyn Scheduler,
        recorder: Option<Recorder>,
    ) -> RoundsSummary {
        let remaining = recorder.map(|recorder| recorder.remaining);
        let workers = Workers::new(self.pool, self.plan, remaining, self.stop.interrupt());
        let later_cases = scheduler.later_cases();
        let tracker_from = |round: &Round| {
            let cases = round.run.iter().chain(&round.skip).chain(later_cases.iter().flatten());
            ProgressTracker::new(self.plan, cases.copied(), self.pool.jobs())
        };
        let mut tracker = tracker_from(&round);
        let mut summary = RoundsSummary::default();
        while self.stop.resume_workers() {
            tracker.expect_skips(scheduler, &round.skip);
            let is_stored = self.run_round(&workers, &round, scheduler, recorder, &tracker, &mut summary);
            if !is_stored || self.stop.reason().is_some() {
                break;
            }
            let Some(next) = scheduler.next_round() else {
                summary.is_over = true;
                break;
            };
            round = next;
            if later_cases.is_none() {
                tracker = tracker_from(&round);
            }
        }
        self.observer.progress(None);
        self.report_notices();
        summary
    }

    /// Runs one round and adds it to `summary`. Returns false if the folder could not be written.
    fn run_round(
        &self,
        workers: &Workers,
        round: &Round,
        scheduler: &dyn Scheduler,
        recorder: Option<Recorder>,
        tracker: &ProgressTracker,
        summary: &mut RoundsSummary,
    ) -> bool {
        let done_before = tracker.done();
        let had_rows = AtomicU64::new(0);
        let has_invalidated_row = AtomicBool::new(false);
        let sink = |worker: usize, finished: Finished| {
            tracker.note(worker, &finished);
            if finished.outcome.is_none() {
                had_rows.fetch_add(1, Relaxed);
            }
            self.report_faults(&finished, &has_invalidated_row);
            if scheduler.observe(&finished).is_break() {
                self.stop.interrupt_workers();
            }
            if let Some(recorder) = recorder {
                let Finished { planned, case, outcome, samples, .. } = finished;
                recorder.journal.append(worker, planned, case, outcome, samples);
            }
        };
        let flush = || recorder.is_none_or(|recorder| recorder.journal.flush(|file| self.report_restored(file)));
        let tick = || {
            if !flush() {
                self.stop.interrupt_workers();
            }
            let progress = tracker.progress();
            if let Some(recorder) = recorder {
                recorder.journal.sync_if_due();
                progress.seconds_left.into_iter().for_each(recorder.write_time_left);
            }
            self.observer.progress(Some(progress));
        };
        for &index in &round.skip {
            sink(0, Finished::skipped(self.plan.case(index)));
        }
        workers.run(&round.run, sink, tick);
        // The pool does not tick during a short round.
        if tracker.is_tick_due() {
            tick();
        }
        let finished = tracker.done() - done_before;
        summary.finished += finished;
        summary.new_rows += finished - had_rows.into_inner();
        summary.has_invalidated_row |= has_invalidated_row.into_inner();
        flush()
    }

    fn report_faults(&self, Finished { case, outcome, late_fault, .. }: &Finished, has_invalidated_row: &AtomicBool) {
        for fault in outcome.iter().chain(late_fault).filter(|outcome| outcome.status.is_failure()) {
            self.observer.fault(&|| format!("{case}: {}: {}", fault.status.name(), fault.detail));
            has_invalidated_row.fetch_or(outcome.is_none() && fault.status == Status::Invalid, Relaxed);
        }
    }

    /// Passes on the programs' warnings that made no case fail.
    pub(super) fn report_notices(&self) {
        let notices = self.plan.sweep.programs.iter().flat_map(|program| take(&mut *program.spec.notices.lock()));
        notices.for_each(|notice| self.observer.warning(notice));
    }

    pub(super) fn report_restored(&self, Restored { path, edited }: Restored) {
        let kept = edited.map_or(String::new(), |edited| format!("; the other version is now {}", edited.display()));
        let path = path.display();
        self.observer.warning(format!("{path} was replaced or moved during the run, and was put back whole{kept}"));
    }
}

const TICK: Duration = Duration::from_millis(100);
/// Predicting skips goes through every case, so it gets at most about one part in this many of the time.
const SKIP_FORECAST_SHARE: u32 = 50;

/// Counts the finished cases, and estimates the time that the others will take.
struct ProgressTracker<'a> {
    forecast: Forecast<'a>,
    total: u64,
    /// One for each worker, so that workers on tiny cases do not contend for a cache line.
    tallies: Vec<WorkerTally>,
    /// The cases that have been skipped so far.
    skipped: Vec<CaseIndex>,

    ticked: Mutex<Instant>,
}

#[repr(align(128))]
struct WorkerTally(Mutex<Work>);

struct Work {
    done: u64,
    /// The times of the finished cases in each bucket of the forecast.
    seen: Vec<Observed>,
}

impl<'a> ProgressTracker<'a> {
    fn new(plan: &'a Plan, cases: impl Iterator<Item = CaseIndex>, jobs: usize) -> Self {
        let mut total = 0;
        let forecast = Forecast::new(plan, cases.inspect(|_| total += 1), 1.0);
        let tallies = (0..jobs).map(|_| WorkerTally(Work { done: 0, seen: forecast.nothing_seen() }.into())).collect();
        Self { forecast, total, tallies, skipped: Vec::new(), ticked: Instant::now().into() }
    }

    fn note(&self, worker: usize, Finished { planned, outcome, took, .. }: &Finished) {
        let status = outcome.as_ref().map_or(Status::Solved, |outcome| outcome.status);
        let mut work = self.tallies[worker].0.lock();
        work.done += 1;
        if status != Status::Skipped {
            work.seen[self.forecast.bucket_of(*planned)].add(took.as_secs_f64(), status.is_limit());
        }
    }

    /// Leaves the cases that are skipped now, and those that are likely to be, out of the time left.
    fn expect_skips(&mut self, scheduler: &dyn Scheduler, now: &[CaseIndex]) {
        self.skipped.extend(now);
        self.forecast.update_skips(SKIP_FORECAST_SHARE, |forecast| {
            let costs = forecast.costs(&Self::seen(forecast, &self.tallies));
            let likely = scheduler.likely_skips(&|case| forecast.guess(case, &costs, false));
            [&self.skipped[..], &likely].concat()
        });
    }

    fn done(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.0.lock().done).sum()
    }

    fn is_tick_due(&self) -> bool {
        self.ticked.lock().elapsed() >= TICK
    }

    fn progress(&self) -> Progress {
        *self.ticked.lock() = Instant::now();
        let seen = Self::seen(&self.forecast, &self.tallies);
        let seconds_left = self.forecast.seconds_left(&seen).map(|work| work / self.tallies.len() as f64);
        Progress { done: self.done(), total: self.total, seconds_left }
    }

    fn seen(forecast: &Forecast, tallies: &[WorkerTally]) -> Vec<Observed> {
        let mut all = forecast.nothing_seen();
        for tally in tallies {
            all.iter_mut().zip(&tally.0.lock().seen).for_each(|(sum, seen)| sum.merge(seen));
        }
        all
    }
}
