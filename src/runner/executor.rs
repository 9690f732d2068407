//! The trait through which every solver is run and timed, and its implementation for solvers in this process.

use std::borrow::Cow;
use std::cell::Cell;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use super::clock::{PauseMark, Stopwatch, Times};
use crate::record::{Case, Sample, Status};
use crate::solver::metrics::Metrics;
use crate::solver::{Answer, Budget, Limits, MetricsInbox, Reported, SharedProgress, Solver, Stop, Task, heap};

/// How often a measurement is repeated after a pause. The limit lets a case end on a machine that keeps suspending it.
const MOST_RETAKES: u32 = 8;

/// Runs and times one solver for one worker. It may keep a process between measurements.
pub(crate) trait Executor: Send {
    fn measure(&mut self, attempt: &Attempt) -> Measurement;
}

/// What an executor is to solve, and what it may spend.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub case: &'a Case<'a>,
    pub task: &'a Task<'a>,
    /// The solves to time together. Only an executor that [can batch](Measurement::can_batch) is asked for several.
    pub iterations: u64,
    /// The limits for all the iterations together.
    pub limits: Limits,
    /// The bytes that a solve may take beyond its estimate.
    pub spare_memory: u64,
    /// Whether the case starts again with more memory if this is too little.
    pub can_retry_with_more_memory: bool,
    pub interrupt: &'a AtomicBool,
    pub progress: Option<&'a SharedProgress>,
}

/// A batch's times, and what its last solve gave.
pub(crate) struct Measurement {
    pub result: Result<Answer, NoAnswer>,
    pub nodes: u64,
    pub iterations: u64,
    pub wall: Duration,
    pub cpu: Duration,
    pub can_batch: bool,
    /// Whether the times hold a program's reading and printing, and perhaps its start, beside the solve.
    pub has_overhead: bool,
    /// The most bytes that one solve held at once. None if they were not measured.
    pub peak_bytes: Option<u64>,
    pub metrics: Metrics,
}

/// Why a measurement has no [`Answer`].
pub(crate) enum NoAnswer {
    /// The solve was cut off. The text is a detail for its row, such as the end of a program's stderr.
    Stopped(Stop, Cow<'static, str>),
    /// A program's reply is so wrong that no [`Answer`] can hold it.
    Invalid(String),
}

impl From<Stop> for NoAnswer {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop, "".into())
    }
}

impl<'a> Attempt<'a> {
    /// An attempt at a single solve, with no spare memory, no retry and no progress report.
    pub fn new(case: &'a Case<'a>, task: &'a Task<'a>, limits: Limits, interrupt: &'a AtomicBool) -> Self {
        Self {
            case,
            task,
            iterations: 1,
            limits,
            spare_memory: 0,
            can_retry_with_more_memory: false,
            interrupt,
            progress: None,
        }
    }

    pub fn budget(&self, began: Instant) -> Budget<'a> {
        let mut budget = Budget::until(began + self.limits.time, self.limits.nodes, self.spare_memory, self.interrupt);
        budget.can_retry_with_more_memory = self.can_retry_with_more_memory;
        budget.progress = self.progress;
        budget
    }

    /// Takes a measurement, and repeats it if the process was paused meanwhile, since the wall clock ran on.
    pub fn run(&self, executor: &mut dyn Executor) -> Measurement {
        for _ in 0..MOST_RETAKES {
            let mark = PauseMark::now();
            let measurement = executor.measure(self);
            let timed_out = matches!(measurement.result, Err(NoAnswer::Stopped(Stop::Timeout, _)));
            let due = if timed_out { self.limits.time } else { measurement.wall };
            let was_off_the_cpu = measurement.cpu < due - due / 10;
            let is_spoilt =
                was_off_the_cpu && if timed_out { mark.was_paused_after_delay() } else { mark.was_paused() };
            if !is_spoilt {
                return measurement;
            }
            // Slurm sends SIGCONT before every SIGTERM.
            if self.interrupt.load(Relaxed) {
                return Measurement { result: Err(Stop::Interrupted.into()), ..measurement };
            }
        }
        executor.measure(self)
    }
}

impl Measurement {
    pub fn sample(&self, status: Status, repetition: u32) -> Sample {
        let per_solve = |time: Duration| (time.as_nanos() as f64 * 100.0 / self.iterations as f64).round() / 100.0;
        let (wall_ns, cpu_ns) = (per_solve(self.wall), per_solve(self.cpu));
        let Self { iterations, peak_bytes, .. } = *self;
        Sample { status, repetition, iterations, wall_ns, cpu_ns, peak_bytes, metrics: self.metrics.to_string().into() }
    }
}

/// The executor of a solver that is compiled into this binary.
pub(crate) struct InProcess(pub Arc<dyn Solver>);

impl Executor for InProcess {
    /// A panic or a bad metric becomes an [`Answer::Error`]. The peak and the metrics are those of the last solve.
    fn measure(&mut self, attempt: &Attempt) -> Measurement {
        let Attempt { task, iterations, limits, interrupt, .. } = *attempt;
        let inbox = MetricsInbox::default();
        let stopwatch = Stopwatch::start();
        let fresh = attempt.budget(stopwatch.began);
        let mut budget = fresh.clone().reporting_to(&inbox);
        let result = catch_panic(|| {
            for _ in 1..iterations {
                heap::restart_count();
                black_box(self.0.solve(black_box(task), &mut fresh.clone())?);
                // A short solve never polls its budget, so the interrupt is checked here.
                if interrupt.load(Relaxed) {
                    return Err(Stop::Interrupted);
                }
            }
            heap::restart_count();
            self.0.solve(black_box(task), &mut budget)
        });
        let Times { wall, cpu } = stopwatch.stop();
        // A panic's own allocations would spoil the peak.
        let peak_bytes = heap::peak_bytes().filter(|_| result.is_ok());
        let nodes = budget.nodes();
        let Reported { metrics, metric_error } = inbox.into_reported();
        let result = match (result, metric_error) {
            (Ok(Err(Stop::Interrupted)), _) => Err(Stop::Interrupted),
            (Err(message), _) | (_, Some(message)) => Ok(Answer::Error(message.into())),
            (Ok(Ok(Answer::Unsupported(reason))), None) => Ok(Answer::Unsupported(reason)),
            // An answer that came between two polls may still be late.
            (Ok(Ok(_)), None) if wall > limits.time => Err(Stop::Timeout),
            (Ok(result), None) => result,
        };
        let result = result.map_err(Into::into);
        Measurement { result, nodes, iterations, wall, cpu, can_batch: true, has_overhead: false, peak_bytes, metrics }
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and turns a panic into a message with its location in the source, instead of printing it.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location().filter(|_| CATCHING.get()) {
            Some(location) => {
                CAUGHT.set(Some(format!("panic at {location}: {}", info.payload_as_str().unwrap_or("no message"))))
            }
            None => usual(info),
        }));
    });
    CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(false);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| "panic".into()))
}
