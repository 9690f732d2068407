//! The points of figures: cases sorted by some factors, with an estimate of a quantity for each group.

mod cases;
mod estimate;
mod factor;
mod levels;
mod pooling;
mod ranking;

pub(crate) use cases::{Cases, Scope};
pub(crate) use estimate::{Estimate, Mark, Quantity};
pub(crate) use factor::{Factor, FactorKind};
pub(crate) use levels::{Group, Level, Levels, MAX_GROUPS, cross};
pub(crate) use pooling::{pooled, unequal_pair};
pub(crate) use ranking::by_merit;
