//! The workers, which solve a plan's cases. Each pulls one case at a time, so no quick case waits behind a slow one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::board::Board;
use crate::plan::{CaseIndex, Plan, PlannedCase, RemainingWork};
use crate::record::{Case, Instance, Outcome, Sample, Status};
use crate::runner::executor::Executor;
use crate::runner::{BoardFacts, Executors, Pool, Trial, TrialResult, memory_needed, with_verdict};
use crate::solver::check::Existence;
use crate::solver::{NEVER_INTERRUPTED, Problem};

/// A pool at work on one plan. Its workers keep their programs and boards from one round to the next.
pub(super) struct Workers<'a> {
    pool: &'a Pool,
    plan: &'a Plan,
    /// What each case of the plan lacks. Without it, every case runs in full.
    remaining: Option<&'a [RemainingWork]>,
    /// Once set, the cases in flight are dropped and no more are begun.
    interrupt: &'a AtomicBool,
    workers: Vec<Mutex<Worker>>,
}

struct Worker {
    executors: Executors,
    boards: BoardCache,
}

/// A case whose remaining work is done.
pub(super) struct Finished<'a> {
    pub planned: PlannedCase<'a>,
    pub case: Case<'a>,
    /// None if the case has its row and only lacked samples.
    pub outcome: Option<Outcome>,
    pub samples: Vec<Sample>,
    /// A failure in a later sample, which `outcome` does not show.
    pub late_fault: Option<Outcome>,
    /// The worker's whole time on the case, checks included.
    pub took: Duration,
}

impl<'a> Finished<'a> {
    /// The row of a case that `skip_after` skips. It says whether a tour exists only where that takes no work to find.
    pub fn skipped(planned: PlannedCase<'a>) -> Self {
        let case = planned.case();
        let Instance { rows, cols, squares, closed, .. } = case.instance;
        let verdict = closed.filter(|_| squares == u64::from(rows) * u64::from(cols)).and_then(|_| {
            let mut held = None;
            let task = planned.task(planned.board(&mut held));
            Existence::survey_within(&task, Duration::ZERO, &NEVER_INTERRUPTED)?.decide(&task)
        });
        let outcome = Some(with_verdict(Outcome::bare(Status::Skipped, "smaller cases hit their limits"), verdict));
        Self { planned, case, outcome, samples: Vec::new(), late_fault: None, took: Duration::ZERO }
    }
}

impl<'a> Workers<'a> {
    pub fn new(
        pool: &'a Pool,
        plan: &'a Plan,
        remaining: Option<&'a [RemainingWork]>,
        interrupt: &'a AtomicBool,
    ) -> Self {
        let boards = BoardCache::default();
        let worker = |_| Mutex::new(Worker { executors: Executors::default(), boards: boards.clone() });
        let workers = (0..pool.jobs()).map(worker).collect();
        Self { pool, plan, remaining, interrupt, workers }
    }

    /// Runs the cases in this order. `sink` gets each finished case on its worker's thread, with that worker's number.
    /// `tick` is called on this thread several times a second.
    pub fn run(&self, cases: &[CaseIndex], sink: impl Fn(usize, Finished) + Sync, tick: impl FnMut()) {
        let next = AtomicUsize::new(0);
        let pull_cases = |number: usize| {
            let mut worker = self.workers[number].lock();
            let mut began = Instant::now();
            while let Some(&index) = cases.get(next.fetch_add(1, Relaxed)) {
                let Some(finished) = self.run_case(&mut worker, index) else { return };
                let ended = Instant::now();
                sink(number, Finished { took: ended - began, ..finished });
                began = ended;
            }
        };
        self.pool.broadcast(pull_cases, tick);
    }

    /// Returns None if the workers were interrupted.
    fn run_case<'w>(&'w self, worker: &'w mut Worker, index: CaseIndex) -> Option<Finished<'w>> {
        let planned = self.plan.case(index);
        let mut trial = worker.boards.trial(planned, self.interrupt)?;
        let mut has_row = false;
        if let Some(RemainingWork::Samples(first)) = self.remaining.map(|remaining| remaining[index as usize]) {
            trial.first_repetition = first;
            has_row = true;
        }
        let executor = worker.executors.of(planned.solver_index(), trial.solver);
        let TrialResult { outcome, samples, mut late_fault, .. } = self.admit_and_run(&trial, executor)?;
        let mut outcome = Some(outcome);
        if has_row {
            late_fault = outcome.take().filter(|outcome| outcome.status.is_failure()).or(late_fault);
        }
        Some(Finished { planned, case: trial.case, outcome, samples, late_fault, took: Duration::ZERO })
    }

    /// Waits for the case's memory to be free, and runs it. A solver that outgrows its estimate starts again with more
    /// memory, up to the limit.
    fn admit_and_run(&self, trial: &Trial, executor: &mut dyn Executor) -> Option<TrialResult> {
        let gate = &self.pool.gate;
        // A count takes memory as it goes, and a referee gets no second try, so a recount is granted plenty at once.
        const RECOUNTING_BYTES: u64 = 256 << 20;
        let is_recounted = trial.solver.is_refereed && trial.task.problem == Problem::Count;
        let least = if is_recounted { RECOUNTING_BYTES } else { gate.small };
        let mut memory = memory_needed(trial.solver, &trial.task).max(least).min(gate.limit);
        loop {
            let _permit = gate.admit(memory);
            if trial.interrupt.load(Relaxed) {
                return None;
            }
            let can_grow = memory < gate.limit;
            let measured = trial.run(executor, memory, can_grow)?;
            // A program has a memory limit of its own, which a larger grant does not raise.
            if measured.outcome.status != Status::MemoryLimit || !can_grow || trial.solver.program().is_some() {
                return Some(measured);
            }
            memory = memory.saturating_mul(4).min(gate.limit);
        }
    }
}

/// The facts of smaller boards are not kept: they are as quick to find as the board is to make, and a sweep may have
/// millions of such boards.
const LEAST_KEPT_SIZE: u64 = 2_000;

/// The board of the latest case and its facts, kept for as long as the next cases have the same board.
/// Clones share the facts of the larger boards.
#[derive(Clone, Default)]
pub(super) struct BoardCache {
    board: Option<(usize, Arc<Board>)>,
    facts: Option<(usize, Arc<BoardFacts>)>,
    shared_facts: Arc<Mutex<HashMap<usize, Arc<BoardFacts>>>>,
}

impl BoardCache {
    /// The trial of a case. None if `interrupt` is set while the board is being made.
    pub fn trial<'a, 'plan: 'a>(
        &'a mut self,
        case: PlannedCase<'plan>,
        interrupt: &'a AtomicBool,
    ) -> Option<Trial<'a>> {
        let board = case.board_unless_interrupted(&mut self.board, interrupt)?;
        let index = case.board_index();
        self.facts.take_if(|(cached, _)| *cached != index);
        let (_, facts) = self.facts.get_or_insert_with(|| match case.size() {
            ..LEAST_KEPT_SIZE => (index, Arc::default()),
            _ => (index, self.shared_facts.lock().entry(index).or_default().clone()),
        });
        Some(Trial::new(case.solver_handle(), case.case(), case.task(board), case.settings(), facts, interrupt))
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;
    use crate::plan::tests::plan_with;
    use crate::solver::{About, Answer, Budget, Registry, Solver, Stop, Task};

    const MEGABYTE: u64 = 1_000_000;

    /// A solver that runs a function, and claims a megabyte for each row of the board.
    struct Mock(fn(&Task, &mut Budget) -> Result<Answer, Stop>);

    impl Solver for Mock {
        fn about(&self) -> About {
            About::new("mock", &[Problem::Tour], "")
        }

        fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
            self.0(task, budget)
        }

        fn memory(&self, task: &Task) -> u64 {
            MEGABYTE * u64::from(task.board.rows())
        }
    }

    /// Runs a config's cases, and returns the outcome and the samples of each, in plan order.
    fn run(mock: Mock, config: &str, pool: Pool) -> Vec<(Outcome, Vec<Sample>)> {
        let config = format!("repeats = 1\n{config}\nsolvers = 'mock'");
        let plan = plan_with(&config, &Registry::default().with_solver(mock)).unwrap();
        let cases = Vec::from_iter(0..plan.case_count());

        let results = Mutex::new(std::collections::BTreeMap::new());
        let sink =
            |_, case: Finished| _ = results.lock().insert(case.planned.index, (case.outcome.unwrap(), case.samples));
        Workers::new(&pool, &plan, None, &NEVER_INTERRUPTED).run(&cases, sink, || ());
        results.into_inner().into_values().collect()
    }

    /// The outcomes on square boards of these sides, from four workers.
    fn outcomes(mock: Mock, sides: &str, memory: u64) -> Vec<Outcome> {
        let config = format!("min_sample = 0\n[[tour]]\nn = {sides}");
        run(mock, &config, Pool::new(4, memory, false).unwrap()).into_iter().map(|(outcome, _)| outcome).collect()
    }

    /// One case's outcome and sample. Unless the case hits a limit or fails, the sample is a batch.
    fn measure(mock: Mock) -> (Outcome, Sample) {
        let config = "min_sample = '20ms'\nnode_limit = 5\n[[tour]]\nn = 5";
        let (outcome, mut samples) = run(mock, config, Pool::new(1, u64::MAX, false).unwrap()).remove(0);
        (outcome, samples.remove(0))
    }

    fn statuses(outcomes: &[Outcome]) -> Vec<Status> {
        outcomes.iter().map(|outcome| outcome.status).collect()
    }

    fn give_up() -> Result<Answer, Stop> {
        Ok(Answer::GaveUp(None, "no idea".into()))
    }

    #[test]
    fn a_panic_costs_one_case_and_names_its_source_line() {
        let mock = Mock(|task, _| if task.board.rows() == 6 { panic!("six is too many") } else { give_up() });
        let outcomes = outcomes(mock, "'5..7'", u64::MAX);
        assert_eq!(statuses(&outcomes), [Status::GaveUp, Status::Error, Status::GaveUp]);
        let detail = &outcomes[1].detail;
        assert!(detail.contains("workers.rs") && detail.ends_with("six is too many"), "{detail}");
    }

    #[test]
    fn a_false_tour_and_a_false_proof_are_invalid() {
        let row_by_row = Mock(|task, _| Ok(Answer::Tour(Vec::from_iter(task.board.squares()).into())));
        assert_eq!(statuses(&outcomes(row_by_row, "5", u64::MAX)), [Status::Invalid]);
        let denier = Mock(|_, _| Ok(Answer::NoTour("a hunch".into())));
        assert_eq!(statuses(&outcomes(denier, "[4, 5]", u64::MAX)), [Status::NoTour, Status::Invalid]);
    }

    #[test]
    fn large_cases_wait_their_turn_and_one_that_cannot_fit_never_starts() {
        static HELD: AtomicU64 = AtomicU64::new(0);
        static PEAK: AtomicU64 = AtomicU64::new(0);
        let mock = Mock(|task, _| {
            let megabytes = task.board.rows().into();
            PEAK.fetch_max(HELD.fetch_add(megabytes, SeqCst) + megabytes, SeqCst);
            std::thread::sleep(Duration::from_millis(5));
            HELD.fetch_sub(megabytes, SeqCst);
            give_up()
        });
        let statuses = statuses(&outcomes(mock, "[101, '60..67']", 100 * MEGABYTE));
        assert_eq!(statuses, [&[Status::MemoryLimit][..], &[Status::GaveUp; 8]].concat());
        assert_eq!(PEAK.load(SeqCst), 67);
    }

    #[test]
    fn a_batch_has_the_peak_of_one_solve_even_if_each_leaks() {
        let (_, sample) = measure(Mock(|_, _| {
            black_box(Box::leak(Box::new(0u64)));
            drop(black_box(vec![1u8; 1000]));
            give_up()
        }));
        assert_eq!(sample.peak_bytes, Some(1008));
    }

    #[test]
    fn metrics_are_kept_and_add_nothing_to_the_peak() {
        let (_, sample) = measure(Mock(|_, budget| {
            budget.metric("ties", 41.0);
            budget.clone().metric("restarts", 3.0);
            give_up()
        }));
        assert_eq!((sample.peak_bytes, &*sample.metrics), (Some(0), "restarts=3 ties=41"));
    }

    #[test]
    fn a_solve_that_hits_a_limit_keeps_its_peak_and_metrics() {
        let (outcome, sample) = measure(Mock(|_, budget| {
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
        let (outcome, _) = measure(Mock(|_, budget| {
            budget.metric("dead ends", 1.0);
            budget.spend(6)?;
            give_up()
        }));
        assert_eq!(outcome.status, Status::Error);
        assert!(outcome.detail.starts_with("`dead ends` cannot name a metric"), "{}", outcome.detail);
    }

    #[test]
    fn a_panic_has_no_peak() {
        let (outcome, sample) = measure(Mock(|_, _| panic!("broken")));
        assert_eq!((outcome.status, sample.peak_bytes), (Status::Error, None));
    }
}
