//! The verdicts on users' solvers, as a table for programs and as a document for people.

use std::path::Path;

use super::Document;
use super::replay::show_command;
use super::words::describe;
use crate::analysis::{Dataset, Grade, Record};
use crate::record::Status;
use crate::text::table::{Cell, Table, row};
use crate::text::{counted, format_duration};

pub(crate) fn table(data: &Dataset, grades: &[Grade]) -> Table {
    let mut table = Table::new(SUMMARY.into_iter().chain(["first_failure", "reason", "largest_solved"]));
    for grade in grades {
        let id = grade.first_failure.map(|record| record.id.to_string());
        let reason = grade.first_failure.map(|record| reason(data, record));
        let failure = [id.into(), reason.into(), largest_solved(data, grade)];
        table.push(summary(data, grade).into_iter().chain(failure));
    }
    table
}

/// A table of the verdicts, and then each solver's failure with the command that replays it from `folder`.
pub(crate) fn document(data: &Dataset, grades: &[Grade], folder: &Path) -> Document {
    let mut table = Table::new(SUMMARY.into_iter().chain(["largest_solved"]));
    for grade in grades {
        table.push(summary(data, grade).into_iter().chain([largest_solved(data, grade)]));
    }
    let mut document = Document::default();
    document.table(table);
    for record in grades.iter().filter_map(|grade| grade.first_failure) {
        document.paragraph(format!("{} {}", data.solvers[record.solver()], reason(data, record)));
        document.command(show_command(folder, &data.case(record)));
    }
    document
}

const SUMMARY: [&str; 5] = ["problem", "solver", "verdict", "passed", "cases"];

fn summary<'a>(data: &'a Dataset, grade: &Grade) -> Vec<Cell<'a>> {
    row![grade.problem.name(), &*data.solvers[grade.solver], grade.verdict.to_string(), grade.passed, grade.cases]
}

fn largest_solved(data: &Dataset, grade: &Grade) -> Cell<'static> {
    let size = |record| {
        let instance = data.instance(record);
        let k = instance.k.map_or(String::new(), |k| format!(" k={k}"));
        format!("{}x{}{k}", instance.rows, instance.cols)
    };
    grade.largest_solved.map(size).into()
}

/// The case, what the solver answered, and what is right.
fn reason(data: &Dataset, record: &Record) -> String {
    let (outcome, limits) = (data.outcome(record), data.limits(record));
    let what = match record.status {
        Status::Timeout => format!("passes the time limit of {}", format_duration(limits.time)),
        Status::NodeLimit => format!("passes the limit of {}", counted(limits.nodes.unwrap_or(0), "node")),
        Status::GaveUp if outcome.detail.is_empty() => {
            let after =
                outcome.visited.map_or(String::new(), |squares| format!(" after {}", counted(squares, "square")));
            let truth = if data.instance_info(record).solvable == Some(true) { ", but there is a tour" } else { "" };
            format!("gives up{after}{truth}")
        }
        Status::Invalid | Status::Error => outcome.detail.into(),
        _ => outcome.to_string(),
    };
    format!("on {}: {what}", describe(&data.instance(record)))
}
