//! The solvers, the trait that they share, and the checks of their answers. Nothing here starts a thread, reads a file
//! or prints.

mod answer;
mod budget;
pub(crate) mod check;
#[cfg(test)]
mod contract;
pub(crate) mod expr;
pub(crate) mod heap;
pub(crate) mod metrics;
#[cfg(feature = "harness")]
pub(crate) mod notation;
pub(crate) mod param;
pub(crate) mod probability;
mod query;
mod registry;
mod task;
pub(crate) mod tour;

pub use answer::*;
pub use budget::{Budget, Stop};
pub(crate) use budget::{NEVER_INTERRUPTED, Progress, SharedProgress};
pub(crate) use metrics::{MetricsInbox, Reported};
pub(crate) use param::solver_at;
use param::{CountRange, declared_names};
pub use query::{Error, Query};
pub use registry::Registry;
pub(crate) use registry::{BUILT_IN, EXTERNAL, Family, STRATEGY, SolverName, is_plain_name};
pub use task::*;
pub use tour::Candidate;
pub(crate) use tour::RULE_VARIABLES;

/// A method for one or more of the problems.
pub trait Solver: Send + Sync + 'static {
    /// The solver's name and what it applies to.
    fn about(&self) -> About;

    /// Answers a task, keeping no state between calls. The harness times the whole call.
    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop>;

    /// A quick upper bound on the bytes that `solve` holds at once, its answer included.
    fn memory(&self, task: &Task) -> u64 {
        64 * u64::from(task.board.rows()) * u64::from(task.board.cols())
    }
}

/// A solver's name, the tasks that it takes, and what its answers depend on.
#[derive(Clone, Debug)]
pub struct About {
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) problems: Vec<Problem>,
    pub(crate) seeded: bool,
    pub(crate) ordered: bool,
    pub(crate) scope: Scope,
    pub(crate) accuracy: Accuracy,
    /// The parameters that have no value yet, in alphabetical order.
    pub(crate) params: Vec<String>,
    /// How some of the parameters are used: as a count within a range, or else as any number.
    pub(crate) param_uses: Vec<(String, Option<CountRange>)>,
    /// The names of all the solvers that a portfolio runs, those of its inner portfolios included.
    pub(crate) members: Vec<String>,
    /// A hash of an external program, a strategy or a chain's formulas, which is part of its cases' ids. It is 0 for
    /// other solvers.
    pub(crate) fingerprint: u64,
}

/// How far a solver's probability may lie from the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Accuracy {
    /// Within a relative error of `base + per_move * k`.
    Relative { base: f64, per_move: f64 },
    /// The share of this many random walks that stayed on the board.
    Sampled { walks: u64 },
}

impl About {
    /// Describes a solver of these problems, with its name in configs and a one-line summary.
    pub fn new(name: &str, problems: &[Problem], summary: &str) -> Self {
        Self {
            name: name.into(),
            summary: summary.into(),
            problems: problems.into(),
            seeded: false,
            ordered: false,
            scope: Scope::default(),
            params: Vec::new(),
            param_uses: Vec::new(),
            members: Vec::new(),
            fingerprint: 0,
            accuracy: Accuracy::Relative { base: 1e-9, per_move: 1e-15 },
        }
    }

    /// The answer depends on [`Task::seed`], so `seeds` multiplies the solver's cases.
    pub fn seeded(self) -> Self {
        Self { seeded: true, ..self }
    }

    /// The answer depends on the order of [`Task::neighbours`], so `orders` multiplies the solver's cases.
    pub fn ordered(self) -> Self {
        Self { ordered: true, ..self }
    }

    /// Declares the parameters that the solver reads with [`Task::param`], so that `params` multiplies its cases. Each
    /// setting is a solver of its own, as in `mine@a=0.5`.
    ///
    /// # Panics
    ///
    /// If a name is not a letter followed by letters, digits and `_`.
    pub fn params(self, names: &[&str]) -> Self {
        Self { params: declared_names(names), ..self }
    }

    /// A probability may be off by this relative error, in place of 1e-9, before it is `invalid`.
    pub fn tolerance(self, relative_error: f64) -> Self {
        Self { accuracy: Accuracy::Relative { base: relative_error, per_move: 0.0 }, ..self }
    }
}

/// The kinds of task that a solver supports besides the knight from a given start to any end. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    pub any_piece: bool,
    pub given_end: bool,
    pub any_start: bool,
}

impl Scope {
    pub const WHOLE: Self = Self { any_piece: true, given_end: true, any_start: true };

    /// The reason why the task is `unsupported`, or `None` if the solver supports it.
    #[inline]
    pub fn unsupported_reason(self, task: &Task) -> Option<&'static str> {
        if !self.any_piece && !task.piece.is_knight() {
            Some("it moves only the knight")
        } else if !self.given_end && task.end.is_some() {
            Some("it takes no given end")
        } else if !self.any_start && task.any_start {
            Some("it needs a given start")
        } else {
            None
        }
    }
}

impl About {
    /// The solver moves as [`Task::piece`] does. Without this, every piece but the knight is `unsupported`.
    pub fn any_piece(self) -> Self {
        Self { scope: Scope { any_piece: true, ..self.scope }, ..self }
    }

    /// The solver honours [`Task::end`]. Without this, a task that has an end is `unsupported`.
    pub fn given_end(self) -> Self {
        Self { scope: Scope { given_end: true, ..self.scope }, ..self }
    }

    /// The solver honours [`Task::any_start`]. Without this, such a task is `unsupported`.
    pub fn any_start(self) -> Self {
        Self { scope: Scope { any_start: true, ..self.scope }, ..self }
    }
}
