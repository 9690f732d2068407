//! CSV and JSON lines.
//!
//! These formats state no types, so readers guess each column's from the first rows: polars from 100 and DuckDB from
//! 20,480. A column that is empty there, as `visited` is while the probabilities last, is taken for text, or fails to
//! load. So the first row with a value in each column, and the first with a count of each size, is a witness, and is
//! moved to the top if it lies farther down.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::{Exporter, FileFormat, Layout, PATH, spell_path};
use crate::board::Square;
use crate::record::ColumnType;
use crate::table::{Cell, push_csv_cell};

const GUESSED_ROWS: u64 = 100;
const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct LineExporter<'a> {
    file: &'a File,
    is_json: bool,
    columns: Vec<LineColumn>,
    has_paths: bool,
    buffer: Vec<u8>,
    /// The bytes before the buffer's.
    written: u64,
    header_bytes: u64,
    rows: u64,
    witnesses: Vec<Range<u64>>,
    has_late_witness: bool,
}

struct LineColumn {
    kind: ColumnType,
    /// What stands before its cell in a line of JSON.
    key: Vec<u8>,
    /// The greatest [`breadth`] of its cells so far.
    breadth: u8,
}

/// Rises with the type that a reader needs for the cell.
#[inline]
fn breadth(cell: &Cell, kind: ColumnType) -> u8 {
    match *cell {
        Cell::Empty => 0,
        Cell::Text(ref text) if text.is_empty() => 0,
        // JSON has null for it.
        Cell::Float(number) if !number.is_finite() => 1,
        Cell::Int(number) => 2 + u8::from(number >= 1 << 53) + u8::from(number >= 1 << 63),
        Cell::Text(ref digits) if kind == ColumnType::Count => 5 + u8::from(digits.len() > 38),
        _ => 2,
    }
}

impl<'a> LineExporter<'a> {
    pub fn new(layout: &Layout, format: FileFormat, file: &'a File) -> Self {
        let (is_json, mut buffer) = (format == FileFormat::JsonLines, Vec::new());
        let all = layout.columns.iter().copied().chain(layout.has_paths.then_some((PATH, ColumnType::Text)));
        let columns = all.clone().enumerate().map(|(place, (name, kind))| {
            let key = format!("{}{}:", if place == 0 { '{' } else { ',' }, serde_json::Value::from(name));
            LineColumn { kind, key: key.into(), breadth: 0 }
        });
        if !is_json {
            buffer.extend(Vec::from_iter(all.map(|(name, _)| name)).join(",").bytes().chain(*b"\n"));
        }
        Self {
            file,
            is_json,
            columns: columns.collect(),
            has_paths: layout.has_paths,
            header_bytes: buffer.len() as u64,
            buffer,
            written: 0,
            rows: 0,
            witnesses: Vec::new(),
            has_late_witness: false,
        }
    }

    fn push_json(&mut self, cells: &[Cell], path: Option<&[Square]>) -> io::Result<()> {
        let text = &mut self.buffer;
        for (column, cell) in self.columns.iter().zip(cells) {
            text.extend_from_slice(&column.key);
            match *cell {
                Cell::Bool(truth) => text.extend_from_slice(if truth { b"true" } else { b"false" }),
                Cell::Int(count) if column.kind.is_quoted_in_json(count) => write!(text, "\"{count}\"")?,
                Cell::Int(_) => cell.spell(|digits| text.extend_from_slice(digits.as_bytes())),
                Cell::Float(number) if number.is_finite() => {
                    cell.spell(|digits| text.extend_from_slice(digits.as_bytes()))
                }
                Cell::Code(code) => {
                    [b"\"", code.as_bytes(), b"\""].iter().for_each(|part| text.extend_from_slice(part))
                }
                Cell::Text(ref words) if !words.is_empty() => serde_json::to_writer(&mut *text, words)?,
                _ => text.extend_from_slice(b"null"),
            }
        }
        if self.has_paths {
            text.extend_from_slice(&self.columns[cells.len()].key);
            match path {
                Some(path) => spell_path(path, text),
                None => text.extend_from_slice(b"null"),
            }
        }
        text.extend_from_slice(b"}\n");
        Ok(())
    }

    fn push_csv(&mut self, cells: &[Cell], path: Option<&[Square]>) {
        let text = &mut self.buffer;
        for cell in cells {
            push_csv_cell(cell, text);
            text.push(b',');
        }
        if let Some(path) = path {
            text.push(b'"');
            spell_path(path, text);
            text.push(b'"');
        } else if !self.has_paths {
            text.pop();
        }
        text.push(b'\n');
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.buffer)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    /// Shifts the lines between the witnesses down, from the last to the first, and writes the witnesses above them.
    fn raise_witnesses(&mut self) -> io::Result<()> {
        let mut raised = Vec::new();
        for (place, witness) in self.witnesses.clone().into_iter().enumerate().rev() {
            self.read(witness.clone())?;
            raised.splice(..0, self.buffer.iter().copied());
            let start = place.checked_sub(1).map_or(self.header_bytes, |before| self.witnesses[before].end);
            let mut end = witness.start;
            while end > start {
                let block = end.saturating_sub(BUFFER_BYTES as u64).max(start);
                self.read(block..end)?;
                self.file.seek(SeekFrom::Start(block + raised.len() as u64))?;
                self.file.write_all(&self.buffer)?;
                end = block;
            }
        }
        self.file.seek(SeekFrom::Start(self.header_bytes))?;
        self.file.write_all(&raised)
    }

    fn read(&mut self, bytes: Range<u64>) -> io::Result<()> {
        self.buffer.resize((bytes.end - bytes.start) as usize, 0);
        self.file.seek(SeekFrom::Start(bytes.start))?;
        self.file.read_exact(&mut self.buffer)
    }
}

impl Exporter for LineExporter<'_> {
    fn push(&mut self, cells: &[Cell], path: Option<&[Square]>) -> io::Result<()> {
        let start = self.written + self.buffer.len() as u64;
        if self.is_json {
            self.push_json(cells, path)?;
        } else {
            self.push_csv(cells, path);
        }
        let (of_path, mut is_witness) = (path.map_or(Cell::Empty, |_| Cell::Bool(true)), false);
        for (column, cell) in self.columns.iter_mut().zip(cells.iter().chain([&of_path])) {
            let breadth = breadth(cell, column.kind);
            if breadth > column.breadth {
                (column.breadth, is_witness) = (breadth, true);
            }
        }
        self.rows += 1;
        if is_witness {
            self.witnesses.push(start..self.written + self.buffer.len() as u64);
            self.has_late_witness |= self.rows > GUESSED_ROWS;
        }
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()?;
        if self.has_late_witness { self.raise_witnesses() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_first_value_goes_to_the_top_and_the_other_rows_keep_their_order() {
        let mut file = tempfile::tempfile().unwrap();
        let columns = ["id", "late", "later"].map(|name| (name, ColumnType::Integer)).into();
        let layout = Layout { columns, has_large_counts: false, has_paths: false };
        let mut exporter = FileFormat::Csv.exporter(&layout, &file).unwrap();
        let cells = |id: u64| [Some(id), (id >= 500).then_some(1), (id == 90_000).then_some(2)].map(Cell::from);
        (0..100_000).for_each(|id| exporter.push(&cells(id), None).unwrap());
        exporter.finish().unwrap();
        file.rewind().unwrap();
        let text = io::read_to_string(file).unwrap();
        assert!(text.starts_with("id,late,later\n0,,\n500,1,\n90000,1,2\n1,,\n"));
        let ids = text.lines().skip(4).map(|line| line.split(',').next().unwrap().parse::<u64>().unwrap());
        assert!(ids.eq((1..100_000).filter(|id| ![500, 90_000].contains(id))));
    }
}
