//! Running cases: the only rayon pool and the only stopwatch. Records go to a sink; no file is known here.

mod agreement;
mod calibration;
mod forecast;
mod gate;
mod judge;
mod pool;
mod referee;
mod stopwatch;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use agreement::Agreement;
pub(crate) use calibration::{sample_cases, time_under_load};
pub(crate) use pool::{Pool, Progress, Record, Workload};
pub(crate) use referee::Referees;
pub(crate) use trial::{Trial, memory_needed, uninterrupted};
