//! How the sweep was run, in a paragraph that a paper can quote.

use std::collections::HashSet;

use maud::{Markup, html};

use crate::analysis::Dataset;
use crate::case::Limits;
use crate::report::words::listed;
use crate::sorting::distinct;
use crate::spell::{counted, grouped, spell_seconds};
use crate::store::{Manifest, RunEntry};

const MAX_SETUPS: usize = 8;
const MAX_CONFIG_LETTERS: usize = 20_000;

pub(super) fn setup(manifest: &Manifest, data: &Dataset) -> Markup {
    let setups = distinct(manifest.runs.iter().map(machine));
    let config = &manifest.sweep.config;
    html! {
        p {
            (dates(&manifest.runs)) " "
            @for setup in setups.iter().take(MAX_SETUPS) { (setup) " " }
            @if setups.len() > MAX_SETUPS { "The manifest lists " (counted((setups.len() - MAX_SETUPS) as u64, "more set-up")) ". " }
            @if setups.len() > 1 { strong { "The runs differ in their set-up, so their times may not be comparable." } " " }
            (limits(data))
            " A case's time is the thread's CPU time for one solve, set-up and allocation included"
            @if data.repeats > 1 { ", as the median of up to " (data.repeats) " samples" }
            ". Answers were checked off the clock."
        }
        details {
            summary { "The config" }
            pre {
                (config.chars().take(MAX_CONFIG_LETTERS).collect::<String>())
                @if config.chars().count() > MAX_CONFIG_LETTERS { "\n… (the manifest has the rest)" }
            }
        }
    }
}

fn dates(runs: &[RunEntry]) -> String {
    let times = runs.iter().flat_map(|run| std::iter::once(&run.started).chain(&run.ended));
    let days = distinct(times.filter_map(|time| time.get(..10)));
    let when = match days.first().zip(days.last()) {
        Some((first, last)) if first == last => format!(" on {first}"),
        Some((first, last)) => format!(" from {first} to {last}"),
        None => String::new(),
    };
    format!("The results come from {}{when}.", counted(runs.len() as u64, "run"))
}

fn machine(run: &RunEntry) -> String {
    let RunEntry { version, compiler, cpu, os, vector_instructions, .. } = run;
    let commit = run.commit.as_ref().map_or(String::new(), |commit| format!(" (commit {commit})"));
    let optimised = if run.optimised { "" } else { " without optimisation" };
    let jobs = counted(run.jobs as u64, if run.pinned { "pinned job" } else { "job" });
    format!(
        "knightsweep {version}{commit}, built{optimised} by {compiler}, ran {jobs} on {cpu} ({vector_instructions}) under {os}."
    )
}

fn limits(data: &Dataset) -> String {
    let runs = data.records.chunk_by(|a, b| data.limits(a) == data.limits(b));
    let all = HashSet::<_>::from_iter(runs.map(|run| data.limits(&run[0])));
    let span = |limit: fn(&Limits) -> Option<u64>, spell: fn(u64) -> String| {
        let (least, most) = (all.iter().filter_map(limit).min()?, all.iter().filter_map(limit).max()?);
        Some(if least == most { spell(least) } else { format!("{} to {}", spell(least), spell(most)) })
    };
    let time = span(|limits| Some(limits.time.as_nanos() as u64), |nanos| spell_seconds(nanos as f64 / 1e9));
    let nodes = span(|limits| limits.nodes, grouped).map(|nodes| format!("{nodes} nodes where set"));
    time.map_or(String::new(), |time| format!("Each solve was limited to {}.", listed([time].into_iter().chain(nodes))))
}
