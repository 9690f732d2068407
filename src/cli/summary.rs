//! The table by solver that ends a run, and the checks that go with it.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use super::console::{self, Exit, Format};
use crate::case::Problem;
use crate::plan::Plan;
use crate::record::{ResultRow, Status};
use crate::run::{Agreement, Pool};
use crate::spell::{counted, spell_seconds};
use crate::store::{Folder, Manifest, StoreError, read_results, read_samples};
use crate::table::{Cell, Table};

const MOST_CONFLICTS_SHOWN: u64 = 10;

/// Rows by problem, solver and status.
#[derive(Default)]
pub(super) struct Tally(Vec<(Problem, String, [u64; Status::ALL.len()])>);

impl Tally {
    pub fn add(&mut self, ResultRow { case, outcome, .. }: &ResultRow) {
        let key = (case.instance.problem, case.variant.solver);
        let place = self.0.iter().position(|(problem, solver, _)| (*problem, solver.as_str()) == key);
        let place = place.unwrap_or_else(|| {
            self.0.push((key.0, key.1.into(), Default::default()));
            self.0.len() - 1
        });
        self.0[place].2[outcome.status as usize] += 1;
    }

    /// Puts each problem's solvers in the config's order.
    pub fn sort(&mut self, manifest: &Manifest) {
        let place = |problem, solver: &str| manifest.solvers().position(|listed| listed == (problem, solver));
        self.0.sort_by_cached_key(|(problem, solver, _)| (*problem, place(*problem, solver)));
    }

    pub fn count(&self, test: impl Fn(Status) -> bool) -> u64 {
        let statuses = Status::ALL.into_iter().filter(|&status| test(status));
        statuses.flat_map(|status| self.0.iter().map(move |(.., counts)| counts[status as usize])).sum()
    }

    /// Programs get a column for every status; people, for those that occur.
    pub fn table(&self, format: Format) -> Table {
        let is_shown = |&status: &Status| format != Format::Text || self.count(|other| other == status) > 0;
        let statuses: Vec<Status> = Status::ALL.into_iter().filter(is_shown).collect();
        let mut table =
            Table::new(["problem", "solver", "cases"].into_iter().chain(statuses.iter().map(|status| status.name())));
        for (problem, solver, counts) in &self.0 {
            let head: [Cell; 3] = [problem.name().into(), solver.as_str().into(), counts.iter().sum::<u64>().into()];
            table.push(head.into_iter().chain(statuses.iter().map(|&status| counts[status as usize].into())));
        }
        table
    }
}

/// Completes a folder that has all its rows, holds its solvers to one another, and prints its table unless `format` is None.
pub(super) fn conclude(
    folder: &mut Folder,
    plan: &Plan,
    pool: &Pool,
    format: Option<Format>,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let (rows, times) = folder
        .complete(pool, |path| pool.join(|| audit(path, plan), || format.map(|_| cpu_seconds(path)).transpose()))?;
    let (mut tally, conflicts) = rows?;
    tally.sort(&folder.manifest);
    let failures = tally.count(Status::is_failure);
    if failures > 0 {
        console::error(format!(
            "{} ended as `invalid` or `error`; see `detail` in results.csv",
            counted(failures, "case")
        ));
    }
    if conflicts > 0 {
        console::error(format!("solvers disagree in {}, so one of them is wrong", counted(conflicts, "case")));
    }
    let exit = Exit::negative_if(failures + conflicts > 0);
    let Some((format, times)) = format.zip(times?) else { return Ok(exit) };
    let mut table = tally.table(format);
    table.columns.push(if format == Format::Text { "total time" } else { "total_cpu_s" }.into());
    for (row, (problem, solver, _)) in table.rows.iter_mut().zip(&tally.0) {
        let seconds = times.get(solver).map_or(0.0, |by_problem| by_problem[*problem as usize]);
        row.push(if format == Format::Text { spell_seconds(seconds).into() } else { seconds.into() });
    }
    match format.write(&table, out).and_then(|()| out.flush()) {
        // A closed pipe must not hide a wrong answer from the exit status.
        Err(failure) if exit == Exit::Done => Err(failure.into()),
        _ => Ok(exit),
    }
}

fn audit(folder: &Path, plan: &Plan) -> Result<(Tally, u64), StoreError> {
    let (mut tally, mut agreement, mut conflicts) = (Tally::default(), Agreement::among(&plan.solvers), 0);
    read_results(folder, |row| {
        tally.add(&row);
        if let Some(conflict) = agreement.conflict(&row) {
            conflicts += 1;
            if conflicts <= MOST_CONFLICTS_SHOWN {
                console::error(conflict);
            }
        }
    })?;
    Ok((tally, conflicts))
}

/// For each solver and problem, the time of one solve of every case, whatever came of it.
fn cpu_seconds(folder: &Path) -> Result<HashMap<String, [f64; Problem::ALL.len()]>, StoreError> {
    let mut totals = HashMap::<String, [f64; Problem::ALL.len()]>::new();
    read_samples(folder, |row| {
        if row.sample.repetition == 0 {
            let solver = row.case.variant.solver;
            let by_problem = match totals.get_mut(solver) {
                Some(by_problem) => by_problem,
                None => totals.entry(solver.into()).or_default(),
            };
            by_problem[row.case.instance.problem as usize] += row.sample.cpu_ns / 1e9;
        }
    })?;
    Ok(totals)
}
