//! Runs the rounds of a scheduler on a pool, and keeps what comes of them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::forecast::Forecast;
use super::scheduler::Scheduler;
use super::{Observer, Progress, StopToken};
use crate::plan::{CaseIndex, Due, Plan};
use crate::record::Status;
use crate::run::{Finished, Pool, Workers, Workload};
use crate::store::{Journal, Restored};

const SYNC_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(crate) struct Engine<'a> {
    pub plan: &'a Plan,
    pub pool: &'a Pool,
    pub stop: &'a StopToken,
    pub observer: &'a dyn Observer,
}

/// The results folder of a drive.
#[derive(Clone, Copy)]
pub(super) struct Ledger<'a, 'folder> {
    pub journal: &'a Journal<'folder>,
    /// For each case of the plan.
    pub dues: &'a [Due],
}

/// What came of a drive.
#[derive(Default)]
pub(super) struct Driven {
    pub finished: AtomicU64,
    /// Whether a new sample has shown a stored row to be `invalid`.
    pub has_overturned: AtomicBool,
}

impl Engine<'_> {
    /// Runs rounds until the scheduler has none, a stop is asked for, or the ledger fails. Without one, nothing is kept.
    pub(super) fn drive(&self, scheduler: &mut dyn Scheduler, ledger: Option<Ledger>) -> Driven {
        let (workers, driven) = (Workers::new(self.pool, self.plan), Driven::default());
        let mut is_well = true;
        while is_well && self.stop.carry_on() {
            let Some(cases) = scheduler.next_round() else { break };
            is_well = self.run_round(&workers, &cases, scheduler, ledger, &driven);
        }
        self.observer.progress(None);
        let notices = self.plan.sweep.programs.iter().flat_map(|program| program.take_notices());
        notices.for_each(|notice| self.observer.warning(notice));
        driven
    }

    /// False if the ledger has failed.
    fn run_round(
        &self,
        workers: &Workers,
        cases: &[CaseIndex],
        scheduler: &dyn Scheduler,
        ledger: Option<Ledger>,
        driven: &Driven,
    ) -> bool {
        let forecast = Forecast::new(self.plan, cases, self.pool.jobs());
        let due = |index: CaseIndex| ledger.map_or(Due::Everything, |ledger| ledger.dues[index as usize]);
        let sink = |worker: usize, finished: Finished| {
            forecast.note(worker, finished.planned, finished.took);
            self.report_faults(&finished, driven);
            if scheduler.observe(&finished).is_break() {
                self.stop.halt_workers();
            }
            if let Some(ledger) = ledger {
                ledger.journal.append(worker, finished);
            }
        };
        let flush = || ledger.is_none_or(|ledger| ledger.journal.flush(|file| self.report_restored(file)));
        let mut synced = Instant::now();
        let tick = || {
            if !flush() {
                self.stop.halt_workers();
            }
            if let Some(ledger) = ledger.filter(|_| synced.elapsed() >= SYNC_EVERY) {
                ledger.journal.sync();
                synced = Instant::now();
            }
            let (done, seconds_left) = (forecast.done(), forecast.seconds_left());
            self.observer.progress(Some(Progress { done, total: cases.len() as u64, seconds_left }));
        };
        workers.run(&Workload { cases, due: &due, interrupt: self.stop.interrupt() }, sink, tick);
        driven.finished.fetch_add(forecast.done(), Relaxed);
        flush()
    }

    fn report_faults(&self, Finished { case, outcome, late_fault, .. }: &Finished, driven: &Driven) {
        for fault in outcome.iter().chain(late_fault).filter(|outcome| outcome.status.is_failure()) {
            self.observer.fault(&|| format!("{case}: {}: {}", fault.status.name(), fault.detail));
            driven.has_overturned.fetch_or(outcome.is_none() && fault.status == Status::Invalid, Relaxed);
        }
    }

    pub(super) fn report_restored(&self, Restored { path, edited }: Restored) {
        let kept = edited.map_or(String::new(), |edited| format!("; the other version is now {}", edited.display()));
        let path = path.display();
        self.observer.warning(format!("{path} was replaced or moved during the run, and was put back whole{kept}"));
    }
}
