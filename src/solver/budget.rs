//! The limits of one solve, and how a solver reports its work and progress.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::MetricsInbox;

/// The steps of work, of a few nanoseconds each, between two readings of the clock.
const STEPS_PER_POLL: u64 = 1 << 14;

/// Why a solve must end early. Pass it on with `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The time limit has passed.
    #[error("the time limit was reached")]
    Timeout,
    /// One more node would pass the node limit.
    #[error("the node limit was reached")]
    NodeLimit,
    /// The solver needs more memory than it may have.
    #[error("the memory limit was reached")]
    MemoryLimit,
    /// The sweep is stopping.
    #[error("the solve was interrupted")]
    Interrupted,
}

/// Counts a solve's work and tells it when to stop.
#[derive(Clone, Debug)]
pub struct Budget<'a> {
    deadline: Instant,
    interrupt: &'a AtomicBool,
    node_limit: u64,
    nodes: u64,
    /// The steps left before the clock is read again.
    steps_until_poll: u64,
    /// Bytes that the solve may take beyond its estimate.
    spare_memory: u64,
    /// Whether a solve that ends for lack of memory starts again with more.
    pub(crate) can_retry_with_more_memory: bool,
    pub(crate) progress: Option<&'a SharedProgress>,
    /// Receives the solver's metrics, or is `None` if the caller does not keep them.
    inbox: Option<&'a MetricsInbox>,
}

/// The end of a time limit that begins now. It is at most a century away, since `Duration::MAX` overflows an `Instant`.
pub(super) fn deadline_after(time_limit: Duration) -> Instant {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    Instant::now() + time_limit.min(CENTURY)
}

/// The interrupt flag of work that nothing interrupts.
pub(crate) static NEVER_INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl Budget<'static> {
    /// A budget of this much time from now, and of any number of nodes.
    pub fn new(time_limit: Duration) -> Self {
        Budget::until(deadline_after(time_limit), None, u64::MAX, &NEVER_INTERRUPTED)
    }
}

impl<'a> Budget<'a> {
    pub(crate) fn until(
        deadline: Instant,
        node_limit: Option<u64>,
        spare_memory: u64,
        interrupt: &'a AtomicBool,
    ) -> Self {
        Self {
            deadline,
            interrupt,
            node_limit: node_limit.unwrap_or(u64::MAX),
            nodes: 0,
            steps_until_poll: STEPS_PER_POLL,
            spare_memory,
            can_retry_with_more_memory: false,
            progress: None,
            inbox: None,
        }
    }

    /// Sends the solver's metrics to `inbox`.
    pub(crate) fn reporting_to(self, inbox: &'a MetricsInbox) -> Self {
        Self { inbox: Some(inbox), ..self }
    }

    /// Sets the node limit.
    #[cfg(test)]
    pub(crate) fn with_node_limit(self, node_limit: u64) -> Self {
        Self { node_limit, ..self }
    }

    /// The nodes counted so far.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// Counts one node: call it before each placement, the start included.
    #[inline]
    pub fn node(&mut self) -> Result<(), Stop> {
        self.spend(1)
    }

    /// Counts work other than nodes, in steps of a few nanoseconds. Call it often, since only these calls can stop a
    /// solver at its time limit.
    #[inline]
    pub fn work(&mut self, steps: u64) -> Result<(), Stop> {
        match self.steps_until_poll.checked_sub(steps) {
            Some(left) => {
                self.steps_until_poll = left;
                Ok(())
            }
            None => self.poll(),
        }
    }

    /// Reports a number of the solver's own, for the `metrics` column. It is kept even if the solve then hits a limit.
    ///
    /// The last value reported under a name is kept. The call is timed, so count in a variable and report it at the
    /// end.
    ///
    /// A name is a letter followed by letters, digits and `_`, a value is finite, and a solve has at most 32 names.
    /// Anything else makes the case an `error`.
    pub fn metric(&mut self, name: &str, value: f64) {
        if let Some(inbox) = self.inbox {
            inbox.put(name, value);
        }
    }

    /// Changes the progress that another thread reads, if one does.
    pub(crate) fn report(&self, change: impl FnOnce(&mut Progress)) {
        if let Some(mut progress) = self.progress.and_then(|progress| progress.lock().ok()) {
            change(&mut progress);
        }
    }

    /// Counts several nodes. If they pass the node limit, the count is set to the limit.
    #[inline]
    pub(crate) fn spend(&mut self, nodes: u64) -> Result<(), Stop> {
        if nodes > self.node_limit - self.nodes {
            self.nodes = self.node_limit;
            return Err(Stop::NodeLimit);
        }
        self.nodes += nodes;
        self.work(nodes)
    }

    /// Sets the count back to an earlier one, for nodes that are about to be made again.
    pub(crate) fn take_back_nodes(&mut self, earlier: u64) {
        self.nodes = earlier;
    }

    /// Runs `solve` as if it were a solve of its own, with at most `node_limit` of this budget's nodes. Returns `None`
    /// if it uses them up while this budget has more.
    pub(crate) fn lend<T>(
        &mut self,
        node_limit: Option<u64>,
        solve: impl FnOnce(&mut Budget) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let left = self.node_limit - self.nodes;
        let own_limit = node_limit.filter(|&limit| limit <= left);
        let mut lent = Self { nodes: 0, node_limit: own_limit.unwrap_or(left), ..self.clone() };
        let result = solve(&mut lent);
        self.nodes += lent.nodes;
        self.steps_until_poll = lent.steps_until_poll;
        match result {
            Err(Stop::NodeLimit) if own_limit.is_some() => Ok(None),
            result => result.map(Some),
        }
    }

    /// How many nodes a tight loop should count on its own before it calls [`Budget::spend`].
    /// It is one more than the limit allows when that is near, so that spending it all stops the solve.
    #[inline]
    pub(crate) fn stride(&self) -> u64 {
        (self.node_limit - self.nodes).min(STEPS_PER_POLL) + 1
    }

    /// Asks for memory beyond [`Solver::memory`](super::Solver::memory), for a need that the estimate cannot foresee.
    pub(crate) fn reserve(&mut self, bytes: u64) -> Result<(), Stop> {
        self.spare_memory = self.spare_memory.checked_sub(bytes).ok_or(Stop::MemoryLimit)?;
        Ok(())
    }

    /// The bytes that [`Budget::reserve`] can still grant.
    #[cfg(test)]
    pub(crate) fn spare_memory(&self) -> u64 {
        self.spare_memory
    }

    /// Checks the clock and the interrupt flag now.
    #[cold]
    pub(crate) fn poll(&mut self) -> Result<(), Stop> {
        self.steps_until_poll = STEPS_PER_POLL;
        if self.interrupt.load(Ordering::Relaxed) {
            Err(Stop::Interrupted)
        } else if Instant::now() >= self.deadline {
            Err(Stop::Timeout)
        } else {
            Ok(())
        }
    }
}

/// The progress of a solve that another thread watches.
pub(crate) type SharedProgress = Mutex<Progress>;

/// How far a long solve has got.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    /// The share of all the work that was done before the current stage, and the share that is done after it.
    stage: Range<f64>,
    /// The share of the current stage that is done.
    pub share_of_stage: f64,
    /// The solver's estimate of its whole time.
    pub expected_seconds: f64,
    /// How often a lack of memory has made the solver drop work, to do it again in smaller parts.
    pub splits: u32,
}

impl Progress {
    pub fn begin(&mut self, stage: Range<f64>) {
        self.stage = stage;
        self.share_of_stage = 0.0;
    }

    /// The estimated share of the work that is done, or 0 if the solver has no estimate.
    pub fn share(&self) -> f64 {
        self.stage.start + self.share_of_stage * (self.stage.end - self.stage.start)
    }
}
