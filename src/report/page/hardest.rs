//! The cases that solvers found hardest, with the commands that replay them.

use std::collections::HashSet;
use std::path::Path;

use crate::analysis::{CaseTime, Dataset, Record, group_by};
use crate::case::Problem;
use crate::report::Document;
use crate::report::replay::{direct_command, show_command};
use crate::report::words::describe;
use crate::spell::spell_seconds;
use crate::table::{Cell, Table};

const MAX_CASES: usize = 12;

pub(super) fn hardest(data: &Dataset, problem: Problem, folder: &Path) -> Document {
    let telling = data.attempts(problem).filter(|record| data.is_solvable(record) || record.status.is_failure());
    let solvers = group_by(telling, |record| data.solver(record));
    let each = (MAX_CASES / solvers.len().max(1)).max(1);
    let mut table = Table::new(["solver", "instance", "outcome", "time", "replay", "case"]);
    for mut records in solvers.into_values().take(4 * MAX_CASES) {
        records.sort_by(|a, b| hardness(data, b).partial_cmp(&hardness(data, a)).unwrap_or(std::cmp::Ordering::Equal));
        let mut instances = HashSet::new();
        for record in records {
            if instances.len() == each {
                break;
            }
            let is_new = instances.insert(record.question);
            if !is_new {
                continue;
            }
            let case = data.case(record);
            let replay = direct_command(&case, data.limits(record));
            table.push([
                case.variant.solver.into(),
                describe(&case.instance).into(),
                data.answer(record).with_status(record.status).into(),
                Cell::from(record.seconds().map(spell_seconds)),
                replay.unwrap_or_else(|| show_command(folder, &case)).into(),
                case.id.to_string().into(),
            ]);
        }
    }
    let mut document = Document::default();
    if !table.rows.is_empty() {
        document.heading("Hardest cases");
        document.paragraph(
            "For each solver: wrong answers and crashes first, then the smallest solvable cases that it left unsolved, \
             then its slowest. With a case's id, knightsweep show replays it too.",
        );
        document.table(table);
    }
    document
}

/// Of the cases that beat a solver, the smallest says the most about why.
fn hardness(data: &Dataset, record: &Record) -> impl PartialOrd {
    let instance = data.instance(record);
    let smallness = (!record.is_decided()).then_some(std::cmp::Reverse((instance.squares, instance.k)));
    (record.status.is_failure(), smallness, CaseTime::of(record))
}
