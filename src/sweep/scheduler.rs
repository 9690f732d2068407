//! Who decides which cases run.

use std::ops::ControlFlow;

use crate::plan::CaseIndex;
use crate::run::Finished;

/// Chooses cases for the [`Engine`](super::Engine) in rounds, and may learn from each round before it names the next.
pub(crate) trait Scheduler: Sync {
    /// The cases to run next, in order. None ends the work.
    fn next_round(&mut self) -> Option<Vec<CaseIndex>>;

    /// Sees each case as it ends, on its worker's thread. `Break` ends the round, and drops the cases in flight.
    fn observe(&self, _finished: &Finished) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Every case that is due, in one round.
pub(super) struct FullSweep(pub Option<Vec<CaseIndex>>);

impl Scheduler for FullSweep {
    fn next_round(&mut self) -> Option<Vec<CaseIndex>> {
        self.0.take()
    }
}
