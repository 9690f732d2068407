//! Timing a solver of this process.

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once};

use super::stopwatch::{Stopwatch, Times};
use super::{Attempt, Executor, Lap};
use crate::answer::Answer;
use crate::heap;
use crate::solver::{MetricsInbox, Reported, Solver, Stop};

pub(crate) struct InProcess(pub Arc<dyn Solver>);

impl Executor for InProcess {
    /// A panic or a bad metric becomes an [`Answer::Error`]. The peak and the metrics are those of the last solve.
    fn lap(&mut self, attempt: &Attempt) -> Lap {
        let Attempt { task, iterations, limits, interrupt, .. } = *attempt;
        let inbox = MetricsInbox::default();
        let stopwatch = Stopwatch::start();
        let fresh = attempt.budget(stopwatch.began);
        let mut budget = fresh.clone().reporting_to(&inbox);
        let result = catch_panic(|| {
            for _ in 1..iterations {
                heap::restart_count();
                black_box(self.0.solve(black_box(task), &mut fresh.clone())?);
                // A short solve never polls.
                if interrupt.load(Ordering::Relaxed) {
                    return Err(Stop::Interrupted);
                }
            }
            heap::restart_count();
            self.0.solve(black_box(task), &mut budget)
        });
        let Times { wall, cpu } = stopwatch.stop();
        // A panic allocates on its own account.
        let peak_bytes = heap::peak_bytes().filter(|_| result.is_ok());
        let nodes = budget.nodes();
        let Reported { metrics, refusal } = inbox.into_reported();
        let result = match (result, refusal) {
            (Ok(Err(Stop::Interrupted)), _) => Err(Stop::Interrupted),
            (Err(message), _) | (_, Some(message)) => Ok(Answer::Error(message.into())),
            (Ok(Ok(Answer::Unsupported(reason))), None) => Ok(Answer::Unsupported(reason)),
            // An answer that came between two polls may still be late.
            (Ok(Ok(_)), None) if wall > limits.time => Err(Stop::Timeout),
            (Ok(result), None) => result,
        };
        Lap {
            result: result.map_err(Into::into),
            nodes,
            iterations,
            wall,
            cpu,
            can_batch: true,
            has_overhead: false,
            peak_bytes,
            metrics,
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::case::{Problem, Task};
    use crate::plan::Due;
    use crate::plan::tests::plan_with;
    use crate::record::{Outcome, Sample, Status};
    use crate::run::{Finished, Pool, Workers, Workload};
    use crate::solver::{About, Budget, Registry};

    struct Mock(fn(&mut Budget) -> Result<(), Stop>);

    impl Solver for Mock {
        fn about(&self) -> About {
            About::new("mock", &[Problem::Tour], "")
        }

        fn solve(&self, _: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
            self.0(budget).map(|()| Answer::GaveUp(None, "no idea".into()))
        }
    }

    /// One case's outcome and sample. Unless the case hits a limit or fails, the sample is a batch.
    fn measure(mock: Mock) -> (Outcome, Sample) {
        let config = "repeats = 1\nmin_sample = '20ms'\nnode_limit = 5\n[[tour]]\nn = 5\nsolvers = 'mock'";
        let plan = &plan_with(config, &Registry::default().with_solver(mock)).unwrap();
        let work = Workload { cases: &[0], due: &|_| Due::Everything, interrupt: &AtomicBool::new(false) };
        let measured = Mutex::new(None);
        let sink =
            |_, case: Finished| *measured.lock().unwrap() = Some((case.outcome.unwrap(), case.samples[0].clone()));
        Workers::new(&Pool::new(1, u64::MAX, false).unwrap(), plan).run(&work, sink, || ());
        measured.into_inner().unwrap().unwrap()
    }

    #[test]
    fn a_batch_has_the_peak_of_one_solve_even_if_each_leaks() {
        let (_, sample) = measure(Mock(|_| {
            black_box(Box::leak(Box::new(0u64)));
            drop(black_box(vec![1u8; 1000]));
            Ok(())
        }));
        assert_eq!(sample.peak_bytes, Some(1008));
    }

    #[test]
    fn metrics_are_kept_and_add_nothing_to_the_peak() {
        let (_, sample) = measure(Mock(|budget| {
            budget.metric("ties", 41.0);
            budget.clone().metric("restarts", 3.0);
            Ok(())
        }));
        assert_eq!((sample.peak_bytes, &*sample.metrics), (Some(0), "restarts=3 ties=41"));
    }

    #[test]
    fn a_solve_that_hits_a_limit_keeps_its_peak_and_metrics() {
        let (outcome, sample) = measure(Mock(|budget| {
            let _table = black_box(vec![0u8; 64]);
            loop {
                budget.metric("depth", budget.nodes() as f64);
                budget.node()?;
            }
        }));
        assert_eq!((outcome.status, sample.peak_bytes, &*sample.metrics), (Status::NodeLimit, Some(64), "depth=5"));
    }

    #[test]
    fn a_bad_metric_is_an_error_even_at_a_limit() {
        let (outcome, _) = measure(Mock(|budget| {
            budget.metric("dead ends", 1.0);
            budget.spend(6)
        }));
        assert_eq!(outcome.status, Status::Error);
        assert!(outcome.detail.starts_with("`dead ends` cannot name a metric"), "{}", outcome.detail);
    }

    #[test]
    fn a_panic_has_no_peak() {
        let (outcome, sample) = measure(Mock(|_| panic!("broken")));
        assert_eq!((outcome.status, sample.peak_bytes), (Status::Error, None));
    }
}
