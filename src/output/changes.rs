//! The diffs of a series of sweeps, for readers and for programs.

use super::Document;
use super::words::{describe, describe_variant, figures, if_any, listed, with_interval};
use crate::analysis::stats::Interval;
use crate::analysis::{ChangedCase, Dataset, Diff, SpeedVerdict};
use crate::text::table::{Cell, Table, row};
use crate::text::{counted, grouped};

/// The most changed answers that a reader is shown.
const MAX_SHOWN: usize = 50;
/// The most inconclusive solvers that the last sentence names.
const MAX_NAMED: usize = 5;

/// The diff of each folder against the one before. With more than two folders, each diff has the later one's label.
pub(crate) struct History {
    is_labelled: bool,
    pub has_change: bool,
    pub table: Table,
    /// The sentences that go with `table`.
    pub notes: Vec<String>,
    /// The conclusion of each diff, and the whole of those that found a change.
    conclusions: Vec<String>,
    details: Document,
}

impl History {
    pub fn new(labels: &[String]) -> Self {
        Self {
            is_labelled: labels.len() > 2,
            has_change: false,
            table: Table::new([""; 0]),
            notes: Vec::new(),
            conclusions: Vec::new(),
            details: Document::default(),
        }
    }

    pub fn add(&mut self, label: &str, diff: &Diff, new: &Dataset, threshold: f64) {
        let (mut table, omitted) = table(diff, new);
        let prefix = if self.is_labelled { format!("At {label}: ") } else { String::new() };
        self.has_change |= diff.found_change();
        let conclusion = format!("{prefix}{}", conclusion(diff));
        self.notes.extend(omitted.map(|note| format!("{prefix}{note}")));
        self.notes.push(conclusion.clone());
        if self.is_labelled {
            table.columns.push("label".into());
            table.rows.iter_mut().for_each(|row| row.push(label.to_owned().into()));
            self.conclusions.push(conclusion);
        }
        if !self.is_labelled || diff.found_change() {
            let suffix = if self.is_labelled { format!(" at {label}") } else { String::new() };
            self.details.append(document(diff, new, threshold, &suffix));
        }
        self.table.columns = table.columns;
        self.table.rows.append(&mut table.rows);
    }

    pub fn into_document(self) -> Document {
        let mut document = Document::default();
        document.list(self.conclusions);
        document.append(self.details);
        document
    }
}

fn answers(change: &ChangedCase) -> [Cell<'static>; 2] {
    [change.old.answer.with_status(change.old.status), change.new.answer.with_status(change.new.status)].map(Cell::from)
}

/// A row for each changed answer, and then one for each solver's speed. A sentence tells of any that are left out.
fn table(diff: &Diff, new: &Dataset) -> (Table, Option<String>) {
    let columns =
        "kind,problem,solver,changed,case_id,instance,old,new,cases,time_ratio,ratio_low,ratio_high,noise,verdict";
    let mut table = Table::new(columns.split(','));
    let changed = diff.first_changed.iter().map(|change| {
        let case = new.case(change.new);
        let start = ["answer", case.instance.problem.name(), case.variant.solver].map(Cell::from);
        let names = row![true, case.id.to_string(), describe(&case.instance)];
        [&start[..], &names, &answers(change), &[const { Cell::Empty }; 6]].concat()
    });
    let speeds = diff.speeds.iter().map(|speed| {
        let start = row!["speed", speed.problem.name(), speed.solver, speed.is_changed()];
        let [low, high] = Interval::ends(speed.interval);
        let end = row![speed.cases, speed.ratio, low, high, speed.noise, speed.verdict.to_string()];
        [&start[..], &[const { Cell::Empty }; 4], &end].concat()
    });
    changed.chain(speeds).for_each(|row| table.push(row));
    let omitted = format!("Only the first {} changed answers are listed.", grouped(Diff::MOST_KEPT));
    (table, (diff.changed > Diff::MOST_KEPT).then_some(omitted))
}

/// Changed answers first, then speeds, then the verdict. `suffix` ends each heading.
fn document(diff: &Diff, new: &Dataset, threshold: f64, suffix: &str) -> Document {
    let mut document = Document::default();
    let (all, shared) = (grouped(diff.changed), counted(diff.shared, "shared case"));
    document.heading(format!("Answers{suffix}"));
    document.paragraph(match diff.changed {
        0 => format!("None changed, of {shared}."),
        1..=MAX_SHOWN => format!("{all} changed, of {shared}."),
        _ => format!("{all} changed, of {shared}. These are the first {MAX_SHOWN}; CSV and JSON list more."),
    });
    let mut table = Table::new(["case", "solver", "instance", "old", "new"]);
    for change in diff.first_changed.iter().take(MAX_SHOWN) {
        let case = new.case(change.new);
        let names = [case.id.to_string(), describe_variant(&case.variant), describe(&case.instance)];
        table.push(names.map(Cell::from).into_iter().chain(answers(change)));
    }
    document.table(table);
    document.list(other_differences(diff, new));

    document.heading(format!("Speed{suffix}"));
    let mut table = Table::new(["problem", "solver", "cases", "new time / old", "noise", "verdict"]);
    for speed in &diff.speeds {
        let ratio = with_interval(speed.ratio, speed.interval, figures);
        let noise = format!("{:.0}%", 100.0 * (speed.noise - 1.0));
        table.push(row![
            speed.problem.name(),
            speed.solver,
            grouped(speed.cases),
            ratio,
            noise,
            speed.verdict.to_string()
        ]);
    }
    document.table(table);
    document.paragraph(format!(
        "A speed has changed if its whole 95% interval lies beyond the threshold of {}% and the noise together. \
         It is the same if the whole interval lies within the threshold.",
        (1e4 * (threshold - 1.0)).round() / 100.0
    ));
    document.paragraph(conclusion(diff));
    document
}

/// Sentences on the differences that do not count as changes.
fn other_differences(diff: &Diff, new: &Dataset) -> Vec<String> {
    [
        (diff.only_old, "Only in the old sweep"),
        (new.records.len().saturating_sub(diff.shared), "Only in the new sweep"),
        (diff.new_timeouts, "Timed out only in the new sweep"),
        (diff.ended_timeouts, "Timed out only in the old sweep"),
        (diff.other_nodes, "Decided with another number of nodes"),
    ]
    .into_iter()
    .filter_map(|(count, what)| Some(format!("{what}: {}.", if_any(count, "case")?)))
    .collect()
}

fn conclusion(diff: &Diff) -> String {
    let answers = (diff.changed > 0).then(|| format!("{} changed", counted(diff.changed, "answer")));
    let speeds = diff.speeds.iter().filter(|speed| speed.is_changed()).map(|speed| {
        let factor = figures(speed.ratio.max(1.0 / speed.ratio));
        format!("{} is {factor} times {} ({})", speed.solver, speed.verdict, speed.problem)
    });
    let changes = diff.found_change().then(|| format!("Changed: {}.", listed(answers.into_iter().chain(speeds))));
    match (changes, warnings(diff)) {
        (Some(changes), Some(warnings)) => format!("{changes} {warnings}"),
        (Some(changes), None) => changes,
        (None, Some(warnings)) => format!("No answer changed. {warnings}"),
        (None, None) => "No change.".into(),
    }
}

/// A sentence on the speeds that are inconclusive, if any are.
fn warnings(diff: &Diff) -> Option<String> {
    let open = Vec::from_iter(diff.speeds.iter().filter(|speed| speed.verdict == SpeedVerdict::Inconclusive));
    let solvers = match open.len() {
        0 => return None,
        1..=MAX_NAMED => listed(open.iter().map(|speed| format!("{} ({})", speed.solver, speed.problem))),
        count => counted(count, "solver"),
    };
    Some(format!(
        "The speed of {solvers} is inconclusive: these runs neither show a change past the threshold nor rule one out. \
         To settle it, time both in turns with `knightsweep duel CONFIG --against OLD_BINARY`."
    ))
}
