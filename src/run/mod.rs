//! Running cases: the only rayon pool and the only stopwatch. Records go to a sink; no file is known here.

mod agreement;
mod forecast;
mod gate;
mod judge;
mod pool;
mod referee;
mod stopwatch;
mod trial;

pub(crate) use agreement::Agreement;
pub(crate) use pool::{Pool, Progress, Record, Workload};
pub(crate) use referee::Referees;
pub(crate) use trial::{Trial, memory_needed};
