//! Sentences on what makes cases unlike: how they were timed and checked, their limits, skips and wrong answers.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{if_any, listed, named};
use crate::analysis::{Checks, Clock, Dataset, Record, Timing, group_by};
use crate::record::Status;
use crate::store::RunEntry;
use crate::text::{counted, grouped};

/// Words that can follow "was timed" or "were timed".
pub(super) fn describe_clocks(clocks: &BTreeSet<Clock>) -> String {
    let describe = |clock: &Clock| match clock {
        Clock::InProcess => "in-process, on the solve alone",
        Clock::WholeProcess => "as a whole process, start-up included",
        Clock::PerRequest => "from request to reply, reading and printing included",
        Clock::SelfReported => "by the program's own report",
        Clock::Unknown => "by the wall clock or by the program's own report",
    };
    Vec::from_iter(clocks.iter().map(describe)).join(", and in other cases ")
}

/// As in `all its answers were checked`.
pub(super) fn describe_checks(checks: Checks) -> String {
    match checks.unchecked() {
        0 => "all its answers were checked".into(),
        unchecked => format!("{} of its {} may be unchecked", grouped(unchecked), counted(checks.answers, "answer")),
    }
}

/// Each solver that has any of these cases, with how they were timed.
pub(super) fn timings<'a, 'r>(
    data: &'a Dataset,
    records: impl IntoIterator<Item = &'r Record>,
) -> Vec<(&'a str, Timing<'a>)> {
    let by_solver = group_by(records, |record| record.solver()).into_iter();
    by_solver.map(|(solver, records)| (data.solvers[solver].as_str(), Timing::of(data, records))).collect()
}

/// As in `a and b were timed in-process; c was timed as a whole process`.
pub(super) fn how_each_was_timed(timings: &[(&str, Timing)]) -> String {
    let mut by_clocks: BTreeMap<&BTreeSet<Clock>, Vec<&str>> = BTreeMap::new();
    for (solver, timing) in timings.iter().filter(|(_, timing)| !timing.clocks.is_empty()) {
        by_clocks.entry(&timing.clocks).or_default().push(solver);
    }
    let clause = |(clocks, solvers): (_, Vec<&str>)| {
        let was = if solvers.len() == 1 { "was" } else { "were" };
        format!("{} {was} timed {}", named(&solvers), describe_clocks(clocks))
    };
    Vec::from_iter(by_clocks.into_iter().map(clause)).join("; ")
}

/// A sentence if the times come from runs that differ in what bears on speed.
pub(super) fn mixed_runs(timing: &Timing) -> Option<String> {
    let differences = timing.differences();
    let sentence =
        || format!("The times come from runs with different {}, which alone can change them.", listed(&differences));
    (!differences.is_empty()).then(sentence)
}

/// Sentences if these cases' times are not all of one kind and from one quiet set-up.
pub(crate) fn mixed_times<'r>(data: &Dataset, records: impl IntoIterator<Item = &'r Record>) -> Vec<String> {
    let timings = timings(data, records);
    let all = Timing::merged(timings.iter().map(|(_, timing)| timing));
    let kinds =
        (all.clocks.len() > 1).then(|| format!("The times are of different kinds: {}.", how_each_was_timed(&timings)));
    kinds.into_iter().chain(mixed_runs(&all)).chain(disturbances(all.runs())).collect()
}

/// Sentences if other processes or the CPU's governor may have spoilt the times of these runs.
pub(crate) fn disturbances<'a>(runs: impl IntoIterator<Item = &'a RunEntry>) -> Vec<String> {
    let runs = Vec::from_iter(runs);
    let loads = runs.iter().filter_map(|run| Some((run.disturbing_load()?, run.cpus as u64)));
    let load = loads.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(load, cpus)| {
        let cpus = counted(cpus, "CPU");
        format!("Other processes put a load of {load:.1} on the {cpus} during a run, which may have spoilt its times.")
    });
    let governors = BTreeSet::from_iter(runs.iter().flat_map(|run| run.varying_governors()));
    let governor = (!governors.is_empty()).then(|| listed(governors)).map(|names| {
        format!("The CPU's governor was {names}, which lets its speed vary; `performance` gives steadier times.")
    });
    load.into_iter().chain(governor).collect()
}

pub(super) fn unequal_limits<'r>(data: &Dataset, records: impl IntoIterator<Item = &'r Record>) -> Option<String> {
    let instances = if_any(data.instances_with_unequal_limits(records), "instance")?;
    Some(format!("The cases of {instances} ran under different limits."))
}

/// The notes of a figure that sets the solvers of these cases against one another.
pub(super) fn figure_notes(data: &Dataset, records: &[&Record], shows_times: bool) -> Vec<String> {
    let all = || records.iter().copied();
    let mut notes = Vec::new();
    let skipped = all().filter(|record| record.status == Status::Skipped && data.is_solvable(record)).count();
    notes.extend(
        if_any(skipped, "case")
            .map(|cases| format!("Skipped, and so unknown: {cases}. Values that rest on them are bounds.")),
    );
    let mut solvers = Vec::from_iter(all().map(|record| (record.solver(), data.problem(record))));
    solvers.dedup();
    solvers.retain(|&(solver, problem)| data.wrong_answers(problem, solver) > 0);
    let wrong = BTreeSet::from_iter(solvers.into_iter().map(|(solver, _)| data.solvers[solver].as_str()));
    if !wrong.is_empty() {
        notes.push(format!("Wrong answers were given by {}.", named(&Vec::from_iter(wrong))));
    }
    notes.extend(unequal_limits(data, all()));
    if shows_times {
        notes.extend(mixed_times(data, all()));
    }
    notes
}
