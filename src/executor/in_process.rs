//! Timing a solver of this process.

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once};
use std::time::Instant;

use super::{Attempt, Executor, Lap};
use crate::answer::Answer;
use crate::metrics::Metrics;
use crate::platform::thread_cpu_time;
use crate::solver::{Solver, Stop};

pub(crate) struct InProcess(pub Arc<dyn Solver>);

impl Executor for InProcess {
    /// A panic becomes an [`Answer::Error`].
    fn lap(&mut self, attempt: &Attempt) -> Lap {
        let Attempt { task, iterations, limits, interrupt, .. } = *attempt;
        let cpu_before = thread_cpu_time();
        let began = Instant::now();
        let fresh = attempt.budget(began);
        let mut budget = fresh.clone();
        let result = catch_panic(|| {
            for _ in 1..iterations {
                black_box(self.0.solve(black_box(task), &mut fresh.clone())?);
                // A short solve never polls.
                if interrupt.load(Ordering::Relaxed) {
                    return Err(Stop::Interrupted);
                }
            }
            self.0.solve(black_box(task), &mut budget)
        });
        let wall = began.elapsed();
        // The CPU clock costs a system call, which it counts itself. It is read outside the wall clock, and one thread
        // cannot have had more CPU than the time that passed, so the excess is that cost.
        let cpu = thread_cpu_time().saturating_sub(cpu_before).min(wall);
        let result = match result {
            Err(message) => Ok(Answer::Error(message.into())),
            Ok(Ok(Answer::Unsupported(reason))) => Ok(Answer::Unsupported(reason)),
            // An answer that came between two polls may still be late.
            Ok(Ok(_)) if wall > limits.time => Err(Stop::Timeout),
            Ok(result) => result,
        };
        Lap {
            result: result.map_err(Into::into),
            nodes: budget.nodes(),
            iterations,
            wall,
            cpu,
            can_batch: true,
            peak_bytes: None,
            metrics: Metrics::default(),
        }
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and turns its panic into a message with the place in the source, which is not also printed.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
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
