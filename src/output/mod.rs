//! Results as tables, sentences, figures, a web page and exports, and the one way to write a user's file.

mod answer;
mod caveats;
pub(crate) mod changes;
pub(crate) mod comparison;
mod document;
mod draw;
pub(crate) mod duel;
pub(crate) mod export;
mod file;
mod findings;
pub(crate) mod grades;
mod picture;
mod plot;
mod replay;
mod report;
mod words;

pub(crate) use caveats::{disturbances, mixed_times};
pub(crate) use document::Document;
pub(crate) use draw::{DEFAULT_DPI, ImageFormat, Range, Scene};
pub(crate) use file::{Inputs, Output};
pub(crate) use picture::draw_case;
pub(crate) use plot::{AxisRequest, Figure, Plot, PlotKind};
pub(crate) use replay::direct_command;
pub(crate) use report::Report;
pub(crate) use words::{describe, describe_variant, figures, percent};
