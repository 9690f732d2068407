//! Timing a solve, or a batch of them.

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::answer::Answer;
use crate::case::{Limits, Task};
use crate::platform::thread_cpu_time;
use crate::record::Sample;
use crate::solver::{Budget, Solver, Stop};

/// All that a timed solve needs but its limits.
#[derive(Clone, Copy)]
pub(super) struct Stopwatch<'a> {
    pub solver: &'a dyn Solver,
    pub task: &'a Task<'a>,
    pub spare_memory: u64,
    pub interrupt: &'a AtomicBool,
}

/// A batch's times, and what its last solve gave.
pub(super) struct Lap {
    pub result: Result<Answer, Stop>,
    pub nodes: u64,
    pub iterations: u64,
    pub wall: Duration,
    pub cpu: Duration,
    /// Whether the solver gave its own times, as an external program does.
    pub is_reported: bool,
}

impl Stopwatch<'_> {
    /// Solves `iterations` times, with `limits.time` for them all. A panic becomes an [`Answer::Error`].
    pub fn time(self, iterations: u64, limits: Limits) -> Lap {
        // The CPU clock is the dearer to read, so it goes outside.
        let (cpu_before, began) = (thread_cpu_time(), Instant::now());
        let fresh = Budget::until(began + limits.time, limits.nodes, self.spare_memory, self.interrupt);
        let mut budget = fresh.clone();
        let result = catch_panic(|| {
            for _ in 1..iterations {
                black_box(self.solver.solve(black_box(self.task), &mut fresh.clone())?);
                // A short solve never polls.
                if self.interrupt.load(Ordering::Relaxed) {
                    return Err(Stop::Interrupted);
                }
            }
            self.solver.solve(black_box(self.task), &mut budget)
        });
        let (wall, cpu) = (began.elapsed(), thread_cpu_time().saturating_sub(cpu_before));
        let reported = budget.reported_times();
        let result = match result {
            Err(message) => Ok(Answer::Error(message.into())),
            Ok(Ok(Answer::Unsupported(reason))) => Ok(Answer::Unsupported(reason)),
            // An answer that came between two polls may still be late. A program's end is watched for.
            Ok(Ok(_)) if wall > limits.time && reported.is_none() => Err(Stop::Timeout),
            Ok(result) => result,
        };
        let (wall, cpu) = reported.unwrap_or((wall, cpu));
        Lap { result, nodes: budget.nodes(), iterations, wall, cpu, is_reported: reported.is_some() }
    }
}

impl Lap {
    pub fn sample(&self, repetition: u32) -> Sample {
        let per_solve = |time: Duration| (time.as_nanos() as f64 * 100.0 / self.iterations as f64).round() / 100.0;
        Sample { repetition, iterations: self.iterations, wall_ns: per_solve(self.wall), cpu_ns: per_solve(self.cpu) }
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and turns its panic into a message with the place in the source, which is not also printed.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location().filter(|_| CATCHING.get()) {
            Some(place) => {
                CAUGHT.set(Some(format!("panic at {place}: {}", info.payload_as_str().unwrap_or("no message"))))
            }
            None => usual(info),
        }));
    });
    CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(false);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| "panic".into()))
}
