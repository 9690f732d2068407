//! Runs one case with its solver or program, times it and checks its answer. A case goes in, and an outcome and samples
//! come out.

mod agreement;
mod clock;
pub(crate) mod executor;
pub(crate) mod external;
mod judge;
pub(crate) mod platform;
mod pool;
mod solver_handle;
mod trial;

pub(crate) use agreement::{Agreement, are_at_odds};
pub(crate) use judge::{judge_probability, with_verdict};
pub(crate) use pool::Pool;
pub(crate) use solver_handle::{Executors, SolverHandle};
pub(crate) use trial::{
    BoardFacts, CaseSettings, CheckedMeasurement, ReviewedClaim, Trial, TrialResult, memory_needed,
};
