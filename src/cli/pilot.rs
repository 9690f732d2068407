//! Formats the estimates of `plan --pilot`.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::console::Format;
use crate::experiment::{EstimateRange, PilotEstimates, ResourceEstimate};
use crate::text::table::Cell;
use crate::text::{counted, format_duration, format_seconds, format_size, grouped};

const COLUMNS: [&str; 6] = [
    "estimate_s",
    "estimate_low_s",
    "estimate_high_s",
    "estimate_disk_bytes",
    "estimate_disk_low_bytes",
    "estimate_disk_high_bytes",
];

pub(super) fn columns(format: Format) -> &'static [&'static str] {
    if format == Format::Text { &["estimated time", "estimated disk"] } else { &COLUMNS }
}

pub(super) fn cells(ResourceEstimate { seconds, disk_bytes }: ResourceEstimate, format: Format) -> Vec<Cell<'static>> {
    if format == Format::Text {
        return vec![format_bounded(seconds, format_seconds).into(), format_bounded(disk_bytes, format_bytes).into()];
    }
    let ends = |figure: EstimateRange| [figure.value, figure.low, figure.high];
    ends(seconds).map(Cell::from).into_iter().chain(ends(disk_bytes).map(|bytes| Cell::from(bytes as u64))).collect()
}

/// The fields that a pilot adds to the JSON of `plan`.
pub(super) fn fields(estimates: &PilotEstimates) -> impl Iterator<Item = (String, Value)> {
    let figures = COLUMNS.into_iter().zip(cells(estimates.total, Format::Json)).map(|(name, cell)| (name, cell.json()));
    let counts = [("pilot_cases", json!(estimates.cases_run)), ("estimate_skipped", json!(estimates.likely_skips))];
    figures.chain(counts).map(|(name, value)| (name.into(), value))
}

pub(super) fn write_text(estimates: &PilotEstimates, jobs: &str, out: &mut dyn Write) -> io::Result<()> {
    let ResourceEstimate { seconds, disk_bytes } = estimates.total;
    let (time, disk) = (format_bounded(seconds, format_seconds), format_bounded(disk_bytes, format_bytes));
    writeln!(out, "pilot    {time} on {jobs}, and {disk}, from {}", counted(estimates.cases_run, "case"))?;
    if estimates.likely_skips > 0 {
        writeln!(out, "         about {} are likely to be skipped", grouped(estimates.likely_skips))?;
    }
    Ok(())
}

/// Whether a sweep of this many seconds ends within `--stop-after`, or None if in doubt, with a sentence that says so.
pub(super) fn fit(seconds: EstimateRange, stop_after: Duration) -> (Option<bool>, String) {
    let (allowed, time) = (stop_after.as_secs_f64(), format_duration(stop_after));
    if seconds.high <= allowed {
        (Some(true), format!("the sweep fits in --stop-after {time}"))
    } else if seconds.low > allowed {
        let runs = counted((seconds.value / allowed.max(1e-3)).ceil() as u64, "such run");
        (Some(false), format!("the sweep does not fit in --stop-after {time}: it needs about {runs}"))
    } else {
        let most = format_seconds(seconds.high);
        (None, format!("the sweep may not fit in --stop-after {time}: it can take up to {most}"))
    }
}

fn format_bounded(figure: EstimateRange, unit: fn(f64) -> String) -> String {
    format!("{} ({} to {})", unit(figure.value), unit(figure.low), unit(figure.high))
}

fn format_bytes(bytes: f64) -> String {
    format_size(bytes as u64)
}
