//! Running cases and judging their answers: the only rayon pool. No file is known here.

mod agreement;
mod executors;
mod facts;
mod gate;
mod judge;
mod pool;
mod referee;
mod slice;
#[cfg(test)]
mod tests;
mod trial;
mod workers;

pub(crate) use agreement::{Agreement, are_at_odds};
pub(crate) use executors::Executors;
pub(crate) use facts::{BoardFacts, PlanFacts};
pub(crate) use judge::judge_probability;
pub(crate) use pool::Pool;
pub(crate) use referee::Referees;
pub(crate) use slice::{Reviewed, Slice};
pub(crate) use trial::{Trial, memory_needed};
pub(crate) use workers::{Finished, Workers, Workload};
