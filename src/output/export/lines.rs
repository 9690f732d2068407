//! Exports as CSV and JSON lines, in an order that lets readers guess the columns' types.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::ser::{SerializeMap, Serializer};

use super::{Batches, ExportRow, ExportTable, LARGE_INTEGER, PATH_COLUMN, has_path};
use crate::analysis::Record;
use crate::record::ColumnType;
use crate::text::table::{Cell, CsvLines, write_csv_line};

/// How many rows one thread takes at a time.
const CHUNK_ROWS: usize = 4096;
/// The fewest rows that a reader looks at to guess a type: polars takes 100, and DuckDB 20,480.
const GUESSED_ROWS: usize = 100;

pub(super) fn write_csv(table: &ExportTable, batches: &mut Batches, out: &mut dyn Write) -> io::Result<()> {
    let names = table.columns.iter().map(|column| column.source.name());
    write_csv_line(names.chain(table.has_paths.then_some(PATH_COLUMN)).map(Cell::from), out)?;
    write_lines(batches, out, |rows| csv_lines(table, rows))
}

pub(super) fn write_json(table: &ExportTable, batches: &mut Batches, out: &mut dyn Write) -> io::Result<()> {
    write_lines(batches, out, |rows| json_lines(table, rows))
}

/// Encodes the chunks of each batch in parallel, and writes them in order.
fn write_lines(
    batches: &mut Batches,
    out: &mut dyn Write,
    encode: impl Fn(&[ExportRow]) -> io::Result<Vec<u8>> + Sync,
) -> io::Result<()> {
    for batch in batches {
        let chunks: Vec<_> = batch.par_chunks(CHUNK_ROWS).map(&encode).collect();
        for chunk in chunks {
            out.write_all(&chunk?)?;
        }
    }
    Ok(())
}

fn csv_lines(table: &ExportTable, rows: &[ExportRow]) -> io::Result<Vec<u8>> {
    let mut lines = CsvLines::default();
    for row in rows {
        let path = row.path.as_ref().map(serde_json::to_string).transpose()?;
        let cells = table.columns.iter().map(|column| table.cell(row, column));
        lines.push(cells.chain(table.has_paths.then(|| path.into())));
    }
    Ok(lines.bytes().into())
}

fn json_lines(table: &ExportTable, rows: &[ExportRow]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    for row in rows {
        let mut serializer = serde_json::Serializer::new(&mut text);
        let mut object = serializer.serialize_map(None)?;
        for column in &table.columns {
            let value = match table.cell(row, column) {
                // Small integers are quoted too, since DuckDB cannot read a column that mixes strings and numbers.
                Cell::Int(number) if column.has_large_integers() => number.to_string().into(),
                cell => cell.json(),
            };
            object.serialize_entry(column.source.name(), &value)?;
        }
        if table.has_paths {
            object.serialize_entry(PATH_COLUMN, &row.path)?;
        }
        object.end()?;
        text.push(b'\n');
    }
    Ok(text)
}

/// The records in the order in which to write them.
///
/// These formats state no types, so readers guess each column's type from the first rows. A column that is empty there,
/// as `visited` is in a sweep that begins with probabilities, is taken for text or fails to load. So this finds the
/// telling rows: those that show a reader something new about a column, such as its first value, its first large count
/// or its first quoted text. If any of them lies too far down, all are moved to the top.
pub(super) fn row_order<'a>(table: &ExportTable<'a>) -> Vec<&'a Record> {
    let records = &table.data.records;
    let all: Vec<usize> = (0..records.len()).collect();
    // A row that is telling in the whole table is also telling in its chunk.
    let candidates: Vec<usize> = all.par_chunks(CHUNK_ROWS).flat_map_iter(|chunk| telling_rows(table, chunk)).collect();
    let telling = telling_rows(table, &candidates);
    if telling.iter().all(|&index| index < GUESSED_ROWS) {
        return records.iter().collect();
    }
    let others = all.iter().filter(|index| telling.binary_search(index).is_err());
    telling.iter().chain(others).map(|&index| &records[index]).collect()
}

/// Of the rows at `indices`, those with a cell that demands more of a reader than any above it in its column.
fn telling_rows(table: &ExportTable, indices: &[usize]) -> Vec<usize> {
    let mut telling = Vec::new();
    let mut highest_demands = vec![Demand::Nothing; table.columns.len()];
    let mut awaits_path = table.has_paths;
    for &index in indices {
        let row = ExportRow::without_path(table.data, &table.data.records[index]);
        let mut is_telling = false;
        for (column, highest) in table.columns.iter().zip(&mut highest_demands) {
            let demand = Demand::of(&table.cell(&row, column), column.source.kind);
            if demand > *highest {
                *highest = demand;
                is_telling = true;
            }
        }
        if awaits_path && has_path(table.data, row.record) {
            awaits_path = false;
            is_telling = true;
        }
        if is_telling {
            telling.push(index);
        }
    }
    telling
}

/// What a reader must expect of a column in order to load a cell. Within a column, each covers those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Demand {
    Nothing,
    /// A value that hides its column's type: text that begins like a number, or an infinity, which is null in JSON.
    Ambiguous,
    Plain,
    TextWithComma,
    TextWithQuote,
    IntegerPastDouble,
    IntegerPast63Bits,
    IntegerPast64Bits,
    IntegerPast38Digits,
}

impl Demand {
    fn of(cell: &Cell, kind: ColumnType) -> Self {
        match cell {
            Cell::Empty => Self::Nothing,
            Cell::Float(number) if !number.is_finite() => Self::Ambiguous,
            Cell::Int(number) if *number >= 1 << 63 => Self::IntegerPast63Bits,
            Cell::Int(number) if *number >= LARGE_INTEGER => Self::IntegerPastDouble,
            Cell::Text(text) => match text.as_bytes() {
                [] => Self::Nothing,
                digits if kind == ColumnType::Count && digits.len() > 38 => Self::IntegerPast38Digits,
                _ if kind == ColumnType::Count => Self::IntegerPast64Bits,
                [b'0'..=b'9' | b'-' | b'.', ..] => Self::Ambiguous,
                bytes if bytes.contains(&b'"') => Self::TextWithQuote,
                bytes if bytes.contains(&b',') => Self::TextWithComma,
                _ => Self::Plain,
            },
            _ => Self::Plain,
        }
    }
}
