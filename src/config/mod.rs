//! TOML to a validated sweep.

mod filter;
mod snapshot;

pub(crate) use filter::Filter;
pub(crate) use snapshot::Snapshot;
