//! How the sweep was run, in a paragraph that a paper can quote.

use std::collections::HashSet;

use itertools::Itertools;
use maud::{Markup, html};

use crate::analysis::{Checks, Clock, Dataset, SolverKind, group_by};
use crate::output::caveats::{how_each_was_timed, timings};
use crate::output::words::{listed, named};
use crate::record::Status;
use crate::runner::external::Protocol;
use crate::solver::{Limits, Problem};
use crate::store::{Manifest, RunEntry};
use crate::text::{counted, format_seconds, grouped};

const MAX_SETUPS: usize = 8;
const MAX_CONFIG_LETTERS: usize = 20_000;

pub(super) fn setup(manifest: &Manifest, data: &Dataset) -> Markup {
    let setups = manifest.runs.iter().map(machine).sorted().dedup().collect_vec();
    let config = &manifest.sweep.config;
    html! {
        p {
            (dates(&manifest.runs)) " "
            @for setup in setups.iter().take(MAX_SETUPS) { (setup) " " }
            @if setups.len() > MAX_SETUPS { "The manifest lists " (counted(setups.len() - MAX_SETUPS, "more set-up")) ". " }
            @if setups.len() > 1 { strong { "The runs differ in their set-up, so their times may not be comparable." } " " }
            (limits(data))
            " " (timing(data))
            " " (checking(data))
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

fn timing(data: &Dataset) -> String {
    let timings = timings(data, &data.records);
    let uses = |wanted: Clock| timings.iter().any(|(_, timing)| timing.clocks.contains(&wanted));
    let lacks_cpu_time = |protocol| data.runs.iter().any(|run| !run.measures_cpu_time(protocol));
    let mut sentences = vec![match data.repeats {
        ..=1 => "A case's time is that of one solve.".into(),
        repeats => format!("A case's time is that of one solve, as the median of up to {repeats} samples."),
    }];
    sentences.extend(
        Some(how_each_was_timed(&timings)).filter(|how| !how.is_empty()).map(|how| format!("Of the solvers, {how}.")),
    );
    if lacks_cpu_time(None) || (lacks_cpu_time(Some(Protocol::Lines)) && uses(Clock::Unknown)) {
        sentences.push("Where the system gave no CPU time, wall time stands in for it.".into());
    }
    if uses(Clock::InProcess) && !lacks_cpu_time(None) {
        sentences.push("An in-process time is the thread's CPU time, set-up and allocation included.".into());
    }
    if (uses(Clock::WholeProcess) || uses(Clock::PerRequest)) && !lacks_cpu_time(None) {
        sentences.push("A program that was timed from outside has the CPU time of its processes.".into());
    }
    sentences.join(" ")
}

fn checking(data: &Dataset) -> String {
    let is_tour = |record| data.problem(record) == Problem::Tour;
    let (tours, others): (Vec<_>, Vec<_>) =
        data.records.iter().filter(|it| it.is_decided()).partition(|it| is_tour(it) && it.status == Status::Solved);
    let (mut refereed, mut checked, mut unchecked) = (Vec::new(), Vec::new(), Vec::new());
    for (solver, records) in group_by(others, |record| record.solver()) {
        let (name, checks) = (data.solvers[solver].as_str(), Checks::of(data, records));
        match data.solver_kinds[solver] {
            SolverKind::Linked | SolverKind::Program(_) => refereed.push(name),
            SolverKind::BuiltIn(_) if checks.unchecked() == 0 => checked.push(name),
            SolverKind::BuiltIn(_) => unchecked.push(name),
        }
    }
    let mut sentences = Vec::from_iter((!tours.is_empty()).then(|| "Every tour was checked off the clock.".to_owned()));
    let answers = if tours.is_empty() { "answers" } else { "other answers" };
    for (solvers, how) in [
        (refereed, "were checked off the clock against a built-in solver"),
        (checked, "were checked against a second solver or a plain method"),
        (unchecked, "were not checked where the case was large and no second solver answered it"),
    ] {
        sentences.extend((!solvers.is_empty()).then(|| format!("The {answers} of {} {how}.", named(&solvers))));
    }
    sentences.join(" ")
}

fn dates(runs: &[RunEntry]) -> String {
    let times = runs.iter().flat_map(|run| std::iter::once(&run.started).chain(&run.ended));
    let days = times.filter_map(|time| time.get(..10)).sorted().dedup().collect_vec();
    let when = match days.first().zip(days.last()) {
        Some((first, last)) if first == last => format!(" on {first}"),
        Some((first, last)) => format!(" from {first} to {last}"),
        None => String::new(),
    };
    format!("The results come from {}{when}.", counted(runs.len(), "run"))
}

fn machine(run: &RunEntry) -> String {
    let RunEntry { version, compiler, cpu, os, vector_instructions, .. } = run;
    let commit = run.commit.as_ref().map_or(String::new(), |commit| format!(" (commit {commit})"));
    let optimised = if run.optimised { "" } else { " without optimisation" };
    let jobs = counted(run.jobs, if run.pinned { "pinned job" } else { "job" });
    format!(
        "knightsweep {version}{commit}, built{optimised} by {compiler}, ran {jobs} on {cpu} ({vector_instructions}) under {os}."
    )
}

fn limits(data: &Dataset) -> String {
    let runs = data.records.chunk_by(|a, b| data.limits(a) == data.limits(b));
    let all = HashSet::<_>::from_iter(runs.map(|run| data.limits(&run[0])));
    let span = |limit: fn(&Limits) -> Option<u64>, format: fn(u64) -> String| {
        let (least, most) = (all.iter().filter_map(limit).min()?, all.iter().filter_map(limit).max()?);
        Some(if least == most { format(least) } else { format!("{} to {}", format(least), format(most)) })
    };
    let time = span(|limits| Some(limits.time.as_nanos() as u64), |nanos| format_seconds(nanos as f64 / 1e9));
    let nodes = span(|limits| limits.nodes, grouped).map(|nodes| format!("{nodes} nodes where set"));
    time.map_or(String::new(), |time| format!("Each solve was limited to {}.", listed([time].into_iter().chain(nodes))))
}
