//! The cases that solvers found hardest, with the commands that replay them.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::path::Path;

use crate::analysis::{CaseCost, Dataset, Record};
use crate::output::Document;
use crate::output::replay::{direct_command, show_command};
use crate::output::words::describe;
use crate::record::Status;
use crate::solver::Problem;
use crate::text::table::{Table, row};
use crate::text::{format_seconds, grouped};

const MAX_CASES: usize = 12;
const MAX_SOLVERS: usize = 48;

/// A table for each problem.
pub(super) fn hardest(data: &Dataset, folder: &Path) -> BTreeMap<Problem, Document> {
    let is_telling = |record: &&Record| {
        let has_run = !matches!(record.status, Status::Unsupported | Status::Skipped);
        has_run && (data.is_solvable(record) || record.status.is_failure())
    };
    let mut problems: BTreeMap<Problem, BTreeMap<usize, Shortlist>> = BTreeMap::new();
    for record in data.records.iter().filter(is_telling) {
        let solvers = problems.entry(data.problem(record)).or_default();
        solvers.entry(record.solver()).or_default().offer(Hardness::of(data, record), record);
    }
    problems.into_iter().map(|(problem, solvers)| (problem, document(data, &solvers, folder))).collect()
}

fn document(data: &Dataset, solvers: &BTreeMap<usize, Shortlist>, folder: &Path) -> Document {
    let each = (MAX_CASES / solvers.len()).max(1);
    let mut table = Table::new(["solver", "instance", "outcome", "time", "replay", "case"]);
    let mut shortlists = Vec::from_iter(solvers.values());
    if shortlists.len() > MAX_SOLVERS {
        shortlists.sort_by(|one, other| other.0[0].0.partial_cmp(&one.0[0].0).unwrap_or(Ordering::Equal));
        shortlists.truncate(MAX_SOLVERS);
    }
    for &(_, record) in shortlists.iter().flat_map(|shortlist| shortlist.0.iter().take(each)) {
        let case = data.case(record);
        let replay = direct_command(&case, data.limits(record)).unwrap_or_else(|| show_command(folder, &case));
        let (outcome, time) = (record.answer.with_status(record.status), record.seconds().map(format_seconds));
        let (solver, instance) = (data.solvers[record.solver()].as_str(), describe(&case.instance));
        table.push(row![solver, instance, outcome, time, replay, case.id.to_string()]);
    }
    let mut document = Document::default();
    document.heading("Hardest cases");
    document.paragraph(
        "For each solver: wrong answers and crashes first, then the smallest solvable cases that it left unsolved, \
         then its slowest. With a case's id, knightsweep show replays it too.",
    );
    document.table(table);
    if solvers.len() > MAX_SOLVERS {
        let (all, others) = (grouped(solvers.len()), grouped(solvers.len() - MAX_SOLVERS));
        document.paragraph(format!(
            "The table shows the {MAX_SOLVERS} of {all} solvers with the hardest cases, and leaves out {others}; \
             --where chooses others."
        ));
    }
    document
}

/// How hard a case was for its solver. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Hardness {
    is_failure: bool,
    /// The squares and k of a case that was left unsolved. The smallest such case says the most about the cause.
    smallness: Option<Reverse<(u64, Option<u64>)>>,
    time: Option<CaseCost>,
}

impl Hardness {
    fn of(data: &Dataset, record: &Record) -> Self {
        let smallness = (!record.is_decided()).then(|| data.instance(record)).map(|it| Reverse((it.squares, it.k)));
        Self { is_failure: record.status.is_failure(), smallness, time: CaseCost::time(record) }
    }
}

/// One solver's hardest cases so far, the hardest first, and no two of one instance.
#[derive(Default)]
struct Shortlist<'a>(Vec<(Hardness, &'a Record)>);

impl<'a> Shortlist<'a> {
    fn offer(&mut self, hardness: Hardness, record: &'a Record) {
        let sibling = self.0.iter().position(|(_, other)| other.instance_index == record.instance_index);
        if let Some(rival) = sibling.or((self.0.len() == MAX_CASES).then_some(MAX_CASES - 1)) {
            if hardness <= self.0[rival].0 {
                return;
            }
            self.0.remove(rival);
        }
        self.0.insert(self.0.partition_point(|(other, _)| *other >= hardness), (hardness, record));
    }
}
