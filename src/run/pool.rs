//! The workers. Each pulls one case at a time, so no quick case is ever parked behind a slow one.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::forecast::Forecast;
use super::gate::Gate;
use super::referee::Referees;
use super::trial::{Measured, Trial};
use crate::check::Existence;
use crate::plan::{CaseIndex, Due, Plan, PlannedCase};
use crate::platform::pin_thread;
use crate::record::{Outcome, Sample, Status};

const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Pool {
    threads: rayon::ThreadPool,
    gate: Gate,
}

pub(crate) struct Workload<'a> {
    pub plan: &'a Plan,
    /// The cases to run, in the order to run them.
    pub cases: &'a [CaseIndex],
    pub due: &'a (dyn Fn(CaseIndex) -> Due + Sync),
    /// Once set, cases in flight are dropped and no more are begun.
    pub interrupt: &'a AtomicBool,
}

/// A finished case.
pub(crate) struct Record<'a> {
    pub case: PlannedCase<'a>,
    /// None if the case has its row and only lacked samples.
    pub outcome: Option<Outcome>,
    pub status: Status,
    pub samples: Vec<Sample>,
    /// The failure of a sample that came too late to decide the status.
    pub late_fault: Option<Outcome>,
}

pub(crate) struct Progress {
    pub done: u64,
    pub seconds_left: Option<f64>,
}

/// What the workers share while they run a workload.
struct Shift<'a> {
    work: &'a Workload<'a>,
    gate: &'a Gate,
    next: AtomicUsize,
    referees: Vec<Option<&'a Referees>>,
    existence: Vec<OnceLock<Existence>>,
    forecast: Forecast,
}

impl Pool {
    pub fn new(jobs: usize, memory: u64, pin: bool) -> io::Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs).thread_name(|place| format!("worker-{place}"));
        // Users' solvers may recurse.
        let threads = builder.stack_size(32 << 20).build().map_err(io::Error::other)?;
        if pin {
            threads.broadcast(|worker| pin_thread(worker.index())).into_iter().collect::<io::Result<()>>()?;
        }
        Ok(Self { threads, gate: Gate::new(memory, jobs) })
    }

    pub fn jobs(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// Runs the cases. `sink` gets each record on its worker's thread, with that worker's number;
    /// `tick` is called on this thread several times a second.
    pub fn run(&self, work: &Workload, sink: impl Fn(usize, Record) + Sync, mut tick: impl FnMut(Progress)) {
        let referees = Referees::default();
        let shift = Shift {
            work,
            gate: &self.gate,
            next: AtomicUsize::new(0),
            referees: work.plan.solvers.iter().map(|contender| referees.of(&contender.about)).collect(),
            existence: work.plan.boards.iter().map(|_| OnceLock::new()).collect(),
            forecast: Forecast::new(work.plan, work.cases, self.jobs()),
        };
        // Nothing is sent: the channel closes when the last worker is done.
        let (working, workers) = mpsc::channel::<()>();
        self.threads.in_place_scope(|scope| {
            let (shift, sink) = (&shift, &sink);
            scope.spawn_broadcast(move |_, worker| {
                let _working = &working;
                shift.work(worker.index(), sink);
            });
            let progress = || Progress { done: shift.forecast.done(), seconds_left: shift.forecast.seconds_left() };
            while workers.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                tick(progress());
            }
            tick(progress());
        });
    }

    /// Runs two chores side by side, if the pool has two workers.
    pub fn join<A: Send, B: Send>(&self, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
        self.threads.join(one, other)
    }
}

impl Shift<'_> {
    fn work(&self, worker: usize, sink: &impl Fn(usize, Record)) {
        let Workload { plan, cases, due, interrupt } = *self.work;
        let mut board = None;
        let mut began = Instant::now();
        while let Some(&index) = cases.get(self.next.fetch_add(1, Relaxed)) {
            let case = plan.case(index);
            let trial = Trial {
                contender: case.contender(),
                task: case.task(case.board(&mut board)),
                settings: case.settings(),
                referees: self.referees[case.solver_index()],
                existence: &self.existence[case.board_index()],
                interrupt,
            };
            let due = due(index);
            let first_repetition = if let Due::Samples(_, repetition) = due { repetition } else { 0 };
            let Some(measured) = self.admit_and_run(&trial, case, first_repetition) else { return };
            sink(worker, record(case, due, measured));
            let now = Instant::now();
            self.forecast.note(worker, case, now - std::mem::replace(&mut began, now));
        }
    }

    /// A solver that outgrows its estimate starts again with more, until that would pass the limit.
    fn admit_and_run(&self, trial: &Trial, case: PlannedCase, first_repetition: u32) -> Option<Measured> {
        let mut memory = trial.memory_needed().max(self.gate.small).min(self.gate.limit);
        loop {
            let _pass = self.gate.admit(memory);
            if trial.interrupt.load(Relaxed) {
                return None;
            }
            let measured = trial.run_planned(case, first_repetition, memory)?;
            if measured.outcome.status != Status::MemoryLimit || memory == self.gate.limit {
                return Some(measured);
            }
            memory = memory.saturating_mul(4).min(self.gate.limit);
        }
    }
}

fn record(case: PlannedCase, due: Due, Measured { outcome, samples, late_fault, .. }: Measured) -> Record {
    match due {
        Due::Samples(status, _) if outcome.status.is_repeated() => {
            Record { case, outcome: None, status, samples, late_fault }
        }
        Due::Samples(status, _) => {
            let late_fault = outcome.status.is_failure().then_some(outcome);
            Record { case, outcome: None, status, samples: Vec::new(), late_fault }
        }
        _ => Record { case, status: outcome.status, outcome: Some(outcome), samples, late_fault },
    }
}
