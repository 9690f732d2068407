//! The engine, and all that commands do with a plan or a results folder. Nothing here parses arguments or prints.

mod audit;
mod calibration;
mod engine;
mod fill;
mod forecast;
mod full;
mod join;
mod observer;
mod odometer;
mod pilot;
mod probabilities;
mod programs;
mod provenance;
mod replay;
mod room;
mod scheduler;
mod single;
mod stop;
mod stored;
mod tally;
pub(crate) mod tune;

pub(crate) use audit::Audit;
pub(crate) use calibration::{Calibration, PoolTiming};
pub(crate) use engine::Engine;
pub(crate) use fill::{RunEnd, RunOptions};
pub(crate) use join::{Joined, common_plan, join};
pub(crate) use observer::{Observer, Progress};
pub(crate) use pilot::{Bounded, Estimates, Needs};
pub(crate) use probabilities::Probabilities;
pub(crate) use programs::build_programs;
pub(crate) use replay::Replay;
pub(crate) use room::check_for_run;
pub(crate) use single::{Setup, Single};
pub(crate) use stop::{StopReason, StopToken};
pub(crate) use stored::Stored;
pub(crate) use tally::Tally;
