//! A folder's cases as one tidy table, with their tours if those are wanted.

use std::io;
use std::path::Path;

use super::Replayer;
use super::stored::each_row;
use crate::analysis::{Dataset, Dimension, Record};
use crate::answer::Answer;
use crate::board::Square;
use crate::case::{Limits, Problem};
use crate::export::{ExportColumn, ExportRow, FileFormat, Layout};
use crate::record::{ResultRow, Status};
use crate::store::replace_unsynced;

/// A tour that was found just in time must not be lost to a slow moment.
const LONGER_LIMITS: u32 = 10;
const MOST_MISMATCHES_KEPT: usize = 5;

/// The cases that did not end as their rows say when they were solved again, and so have no path.
#[derive(Default)]
pub(crate) struct Mismatches {
    pub count: u64,
    /// The first few, in words.
    pub first: Vec<String>,
}

/// Whether `export` solves a case again for its tour.
pub(crate) fn has_path(data: &Dataset, record: &Record) -> bool {
    record.status == Status::Solved && data.question(record).problem == Problem::Tour
}

/// Writes the cases of `data`, which was read from `dir` with all its readings.
pub(crate) fn export(
    dir: &Path,
    data: &Dataset,
    (out, format): (&Path, FileFormat),
    mut replayer: Option<Replayer>,
) -> anyhow::Result<Mismatches> {
    let columns = Dimension::all(data);
    let is_large = |record| data.answer(record).tours().is_some_and(|tours| tours > (i64::MAX as u64).into());
    let layout = Layout {
        columns: columns
            .iter()
            .map(|column| ExportColumn {
                name: column.name(),
                kind: column.kind,
                is_of_instance: column.is_of_instance(),
            })
            .collect(),
        has_large_counts: data.attempts(Problem::Count).any(is_large),
        has_paths: replayer.is_some(),
    };
    let (mut mismatches, mut unread) = (Mismatches::default(), None);
    let written = replace_unsynced(out, |file| {
        let (mut exporter, mut question) = (format.exporter(&layout, file)?, None);
        let rows = each_row(dir, data, |record, row| {
            let replayer = replayer.as_mut().filter(|_| has_path(data, record));
            let path =
                replayer.and_then(|replayer| tour_of(row, replayer).map_err(|fault| mismatches.add(row, &fault)).ok());
            Ok(exporter.push(ExportRow {
                cell: &|place| columns[place].cell(data, record, row),
                has_new_instance: question.replace(record.question) != Some(record.question),
                path: path.as_deref(),
            })?)
        });
        match rows.map_err(anyhow::Error::downcast::<io::Error>) {
            Ok(()) => exporter.finish(),
            Err(Ok(unwritten)) => Err(unwritten),
            Err(Err(cause)) => Err(io::Error::other(unread.insert(cause).to_string())),
        }
    });
    unread.map_or(Ok(()), Err)?;
    Ok(written.map(|()| mismatches)?)
}

/// A checked tour that is the row's own, or how the case ended instead.
fn tour_of(stored: &ResultRow, replayer: &mut Replayer) -> Result<Vec<Square>, String> {
    let planned = replayer.find(stored.case.id).ok_or("the folder's config does not plan it")?;
    let limits = Limits { time: stored.limits.time.saturating_mul(LONGER_LIMITS), ..stored.limits };
    let (outcome, answer, board) = replayer.solve(planned, limits);
    let is_same = (outcome.status, outcome.visited, outcome.nodes)
        == (Status::Solved, stored.outcome.visited, stored.outcome.nodes);
    match answer {
        Some(Answer::Tour(path)) if is_same => Ok(path.squares(board).collect()),
        _ => Err(format!("it is stored as {}, and now ends as {outcome}", stored.outcome)),
    }
}

impl Mismatches {
    fn add(&mut self, row: &ResultRow, fault: &str) {
        self.count += 1;
        if self.first.len() < MOST_MISMATCHES_KEPT {
            self.first.push(format!("{}: {fault}", row.case));
        }
    }
}
