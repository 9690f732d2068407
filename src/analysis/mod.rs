//! From the rows of a results folder to statistics. Nothing here writes a file or prints.

mod columns;
mod compare;
mod counts;
mod dataset;
mod diff;
mod distortion;
mod estimate;
mod factor;
mod filter;
#[cfg(test)]
pub(crate) mod fixture;
mod folder;
mod grade;
mod groups;
mod growth;
mod key;
mod leaders;
mod loader;
mod measure;
mod pairing;
mod provenance;
mod same_board;
mod samples;
mod speed;
pub(crate) mod stats;
mod steps;

pub(crate) use columns::CaseColumn;
pub(crate) use compare::{Comparison, Score, Unlimited};
pub(crate) use counts::FewCounts;
pub(crate) use dataset::{Dataset, Record};
pub(crate) use diff::{CaseSummary, ChangedCase, Diff, is_changed};
pub(crate) use distortion::{Distortion, safe_jobs};
pub(crate) use estimate::{CaseCost, Estimate, Mark, Quantity, Share};
pub(crate) use factor::{Factor, FactorKind, Level, Levels, MAX_GROUPS, split_by_all};
pub(crate) use folder::{LoadedFolder, labelled_manifests, refuse_unknown_values};
pub(crate) use grade::{Grade, grades};
pub(crate) use groups::{Cases, by_instance, group_by};
pub(crate) use growth::{Fit, GrowthVariable, fit_growth};
pub(crate) use key::Key;
pub(crate) use leaders::{Cheapest, LEAST_LEAD_IN_TIME, Leaders, LineUp, Reliable, by_merit, line_ups};
pub(crate) use measure::Measure;
pub(crate) use pairing::{PairedDifferences, TestUnit};
pub(crate) use provenance::{Checks, Clock, SolverKind, Timing};
pub(crate) use speed::{Speed, SpeedVerdict};
pub(crate) use steps::{StepCurve, StepPoint, cactus, profile};
