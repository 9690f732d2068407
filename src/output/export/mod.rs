//! A folder's cases as one table in CSV, JSON lines or Parquet, with their tours if those are wanted.
//!
//! The rows are built and written in batches, so the table never has to fit in memory.

mod lines;
mod parquet;

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::analysis::{CaseColumn, Dataset, Key, Record};
use crate::experiment::Replayer;
use crate::record::ResultRow;
use crate::solver::Problem;
use crate::text::table::Cell;
use crate::text::{InputError, bail};

/// The name of the column of tours, which comes last.
const PATH_COLUMN: &str = "path";
/// From here up a double skips integers. pandas reads integers as doubles once a column has an empty cell.
const LARGE_INTEGER: u64 = 1 << 53;
/// The integer columns that can reach [`LARGE_INTEGER`]. The others have lower limits, or come from doubles.
const UNBOUNDED_COLUMNS: [&str; 3] = ["tours", "nodes", "node_limit"];
const BATCH_ROWS: usize = 1 << 16;
/// A batch ends early once its tours have this many squares.
const BATCH_SQUARES: usize = 4 << 20;
const MAX_MISMATCHES_SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub(crate) enum ExportFormat {
    Csv,
    JsonLines,
    Parquet,
}

impl ExportFormat {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self, InputError> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "jsonl" => Ok(Self::JsonLines),
            "parquet" => Ok(Self::Parquet),
            _ => bail!("cannot tell the format of {}; end its name in .csv, .parquet or .jsonl", path.display()),
        }
    }
}

/// The cases that have no path because, when solved again, they did not end as their rows say.
#[derive(Default)]
pub(crate) struct Mismatches {
    pub count: u64,
    /// A message for each of the first few cases.
    pub first: Vec<String>,
}

/// Whether `export` solves a case again for its path: a tour, or the path of a solver that gave up.
pub(crate) fn has_path(data: &Dataset, record: &Record) -> bool {
    record.visited().is_some() && data.problem(record) == Problem::Tour
}

/// Writes the cases of `data`. With a replayer, it adds their paths.
pub(crate) fn export(
    data: &Dataset,
    out: &mut (dyn Write + Send),
    format: ExportFormat,
    replayer: Option<Replayer>,
) -> io::Result<Mismatches> {
    let columns = CaseColumn::all(data).into_iter().map(|source| ExportColumn::new(source, data)).collect();
    let table = ExportTable { data, columns, has_paths: replayer.is_some() };
    let records = match format {
        ExportFormat::Csv | ExportFormat::JsonLines => lines::row_order(&table),
        ExportFormat::Parquet => data.records.iter().collect(),
    };
    let mut batches = Batches { data, remaining: &records, replayer, mismatches: Mismatches::default() };
    match format {
        ExportFormat::Csv => lines::write_csv(&table, &mut batches, out),
        ExportFormat::JsonLines => lines::write_json(&table, &mut batches, out),
        ExportFormat::Parquet => Ok(parquet::write(&table, &mut batches, out)?),
    }?;
    Ok(batches.mismatches)
}

/// The columns of an export, and the data that fills them.
struct ExportTable<'a> {
    data: &'a Dataset,
    /// Every column but [`PATH_COLUMN`].
    columns: Vec<ExportColumn>,
    has_paths: bool,
}

impl ExportTable<'_> {
    fn cell<'a>(&'a self, row: &'a ExportRow, column: &ExportColumn) -> Cell<'a> {
        column.source.cell(self.data, row.record, &row.result)
    }
}

struct ExportColumn {
    source: CaseColumn,
    /// The column's largest integer, saturated at `u64::MAX`. It is 0 unless the column is one of [`UNBOUNDED_COLUMNS`].
    largest: u64,
}

impl ExportColumn {
    fn new(source: CaseColumn, data: &Dataset) -> Self {
        let integer = |record| match source.key(data, record) {
            Key::Int(number) => number,
            Key::LargeCount(_) => u64::MAX,
            _ => 0,
        };
        let mut largest = 0;
        if UNBOUNDED_COLUMNS.contains(&source.name()) {
            largest = data.records.iter().map(integer).max().unwrap_or(0);
        }
        Self { source, largest }
    }

    fn has_large_integers(&self) -> bool {
        self.largest >= LARGE_INTEGER
    }
}

/// The row and the column of each square of a tour.
type TourSquares = Vec<[u32; 2]>;

struct ExportRow<'a> {
    record: &'a Record,
    result: ResultRow<'a>,
    path: Option<TourSquares>,
}

impl<'a> ExportRow<'a> {
    fn without_path(data: &'a Dataset, record: &'a Record) -> Self {
        Self { record, result: data.row(record), path: None }
    }
}

/// An iterator over the rows to export, a batch at a time.
struct Batches<'a, 'plan> {
    data: &'a Dataset,
    remaining: &'a [&'a Record],
    replayer: Option<Replayer<'plan>>,
    mismatches: Mismatches,
}

impl<'a> Iterator for Batches<'a, '_> {
    type Item = Vec<ExportRow<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let data = self.data;
        let records = &self.remaining[..self.remaining.len().min(BATCH_ROWS)];
        let rows = match self.replayer {
            Some(_) => self.rows_with_paths(records),
            None => records.par_iter().map(|record| ExportRow::without_path(data, record)).collect(),
        };
        self.remaining = &self.remaining[rows.len()..];
        (!rows.is_empty()).then_some(rows)
    }
}

impl<'a> Batches<'a, '_> {
    /// The rows of the first records, as many as a batch has room for. The cases are solved one at a time, so that
    /// each solver has the memory and its time limit to itself.
    fn rows_with_paths(&mut self, records: &[&'a Record]) -> Vec<ExportRow<'a>> {
        let mut rows = Vec::new();
        let mut squares = 0;
        for record in records {
            let mut row = ExportRow::without_path(self.data, record);
            if let Some(replayer) = &mut self.replayer
                && has_path(self.data, record)
            {
                match replayer.path(&row.result) {
                    Ok((path, board)) => row.path = Some(path.squares(board).map(|at| [at.row, at.col]).collect()),
                    Err(reason) => self.mismatches.add(&row.result, &reason),
                }
            }
            squares += row.path.as_ref().map_or(0, Vec::len);
            rows.push(row);
            if squares >= BATCH_SQUARES {
                break;
            }
        }
        rows
    }
}

impl Mismatches {
    fn add(&mut self, row: &ResultRow, reason: &str) {
        self.count += 1;
        if self.first.len() < MAX_MISMATCHES_SHOWN {
            self.first.push(format!("{}: {reason}", row.case));
        }
    }
}
