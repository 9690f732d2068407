//! CSV and JSON lines.
//!
//! These formats state no types, so readers guess each column's from the first rows: polars from 100 and DuckDB from
//! 20,480. A column that is empty there, as `visited` is while the probabilities last, is taken for text, or fails to
//! load. So the first row with a value in each column is a witness, as are the first with a count of each size and the
//! first that needs quotes. If any witness lies farther down, all are moved to the top.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::background::BackgroundWriter;
use super::{ExportRow, Exporter, FileFormat, Layout, PATH, spell_path};
use crate::record::ColumnType;
use crate::table::{Cell, is_plain_word, push_csv_cell};

const GUESSED_ROWS: u64 = 100;
const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct LineExporter<'a> {
    file: &'a File,
    /// Until it has finished or failed.
    writer: Option<BackgroundWriter>,
    is_json: bool,
    columns: Vec<LineColumn>,
    /// The places of neighbouring columns, with their last text if they are the instance's.
    runs: Vec<(Range<usize>, Option<Vec<u8>>)>,
    path: Option<LineColumn>,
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
    /// What stands before its cell: a comma, and in JSON its name.
    lead: Vec<u8>,
    /// The greatest [`breadth`] of its cells so far.
    breadth: u8,
}

/// Rises with the type and the quoting that a reader needs for the cell.
#[inline]
fn breadth(cell: &Cell, kind: ColumnType) -> u8 {
    match *cell {
        Cell::Empty => 0,
        Cell::Text(ref text) if text.is_empty() => 0,
        // JSON has null for it.
        Cell::Float(number) if !number.is_finite() => 1,
        Cell::Int(number) => 2 + u8::from(number >= 1 << 53) + u8::from(number >= 1 << 63),
        Cell::Text(ref digits) if kind == ColumnType::Count => 5 + u8::from(digits.len() > 38),
        Cell::Text(ref text) if text.starts_with(|first: char| first.is_ascii_digit() || "-.".contains(first)) => 1,
        Cell::Text(ref text) => {
            2 + text.bytes().map(|byte| u8::from(byte == b',') + 2 * u8::from(byte == b'"')).max().unwrap_or(0)
        }
        _ => 2,
    }
}

impl LineColumn {
    /// Appends a cell, and tells whether it makes its row a witness.
    #[inline(always)]
    fn push(&mut self, cell: &Cell, is_json: bool, text: &mut Vec<u8>) -> bool {
        match self.lead[..] {
            [comma] => text.push(comma),
            _ => text.extend_from_slice(&self.lead),
        }
        if matches!(cell, Cell::Empty) {
            if is_json {
                text.extend_from_slice(b"null");
            }
            return false;
        } else if is_json {
            push_json_cell(cell, self.kind, text);
        } else {
            push_csv_cell(cell, text);
        }
        self.widen(breadth(cell, self.kind))
    }

    #[inline]
    fn widen(&mut self, breadth: u8) -> bool {
        let is_wider = breadth > self.breadth;
        self.breadth = self.breadth.max(breadth);
        is_wider
    }
}

#[inline]
fn push_json_cell(cell: &Cell, kind: ColumnType, text: &mut Vec<u8>) {
    let mut push_quoted = |word: &[u8]| {
        text.push(b'"');
        text.extend_from_slice(word);
        text.push(b'"');
    };
    match *cell {
        Cell::Code(ref code) => push_quoted(code.as_bytes()),
        Cell::Int(count) if kind.is_quoted_in_json(count) => cell.spell(|digits| push_quoted(digits.as_bytes())),
        Cell::Int(_) => push_csv_cell(cell, text),
        Cell::Float(number) if number.is_finite() => push_csv_cell(cell, text),
        Cell::Bool(truth) => text.extend_from_slice(if truth { b"true" } else { b"false" }),
        Cell::Text(ref word) if is_plain_word(word) => push_quoted(word.as_bytes()),
        Cell::Text(ref words) if !words.is_empty() => serde_json::to_writer(text, words).expect("a vector takes all"),
        _ => text.extend_from_slice(b"null"),
    }
}

impl<'a> LineExporter<'a> {
    pub fn new(layout: &Layout, format: FileFormat, file: &'a File) -> io::Result<Self> {
        let is_json = format == FileFormat::JsonLines;
        let line_column = |place: usize, name: &str, kind| {
            let lead = match (is_json, place) {
                (false, 0) => String::new(),
                (false, _) => ",".into(),
                (true, _) => format!("{}{}:", if place == 0 { '{' } else { ',' }, serde_json::Value::from(name)),
            };
            LineColumn { kind, lead: lead.into(), breadth: 0 }
        };
        let (mut runs, mut end) = (Vec::new(), 0);
        for run in layout.columns.chunk_by(|one, next| one.is_of_instance == next.is_of_instance) {
            runs.push((end..end + run.len(), run[0].is_of_instance.then(Vec::new)));
            end += run.len();
        }
        let names = layout.columns.iter().map(|column| column.name).chain(layout.has_paths.then_some(PATH));
        let header = if is_json { String::new() } else { Vec::from_iter(names).join(",") + "\n" };
        Ok(Self {
            file,
            writer: Some(BackgroundWriter::start(file)?),
            is_json,
            columns: layout
                .columns
                .iter()
                .enumerate()
                .map(|(place, it)| line_column(place, it.name, it.kind))
                .collect(),
            runs,
            path: layout.has_paths.then(|| line_column(end, PATH, ColumnType::Text)),
            header_bytes: header.len() as u64,
            buffer: header.into(),
            written: 0,
            rows: 0,
            witnesses: Vec::new(),
            has_late_witness: false,
        })
    }

    /// Appends a row's line, and tells whether it is a witness.
    fn push_line(&mut self, row: ExportRow) -> bool {
        let (mut is_witness, is_json, text) = (false, self.is_json, &mut self.buffer);
        let mut spell = |places: &Range<usize>, text: &mut Vec<u8>| {
            for (column, place) in self.columns[places.clone()].iter_mut().zip(places.clone()) {
                is_witness |= column.push(&(row.cell)(place), is_json, text);
            }
        };
        for (places, spelt) in &mut self.runs {
            let Some(spelt) = spelt else {
                spell(places, text);
                continue;
            };
            if row.has_new_instance {
                spelt.clear();
                spell(places, spelt);
            }
            text.extend_from_slice(spelt);
        }
        match (&mut self.path, row.path) {
            (Some(column), Some(path)) => {
                let quote: &[u8] = if is_json { b"" } else { b"\"" };
                text.extend(column.lead.iter().chain(quote));
                spell_path(path, text);
                text.extend(quote);
                is_witness |= column.widen(1);
            }
            (Some(column), None) => _ = column.push(&Cell::Empty, is_json, text),
            (None, _) => {}
        }
        text.extend_from_slice(if is_json { b"}\n" } else { b"\n" });
        is_witness
    }

    fn flush(&mut self) -> io::Result<()> {
        self.written += self.buffer.len() as u64;
        let failed = self.writer.take_if(|writer| !writer.write(&mut self.buffer));
        failed.map_or(Ok(()), BackgroundWriter::finish)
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
    fn push(&mut self, row: ExportRow) -> io::Result<()> {
        let start = self.written + self.buffer.len() as u64;
        self.rows += 1;
        if self.push_line(row) {
            self.witnesses.push(start..self.written + self.buffer.len() as u64);
            self.has_late_witness |= self.rows > GUESSED_ROWS;
        }
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()?;
        self.writer.take().map_or(Ok(()), BackgroundWriter::finish)?;
        if self.has_late_witness { self.raise_witnesses() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::export::ExportColumn;

    #[test]
    fn a_late_first_value_goes_to_the_top_and_the_other_rows_keep_their_order() {
        let mut file = tempfile::tempfile().unwrap();
        let columns = ["id", "late", "later"]
            .map(|name| ExportColumn { name, kind: ColumnType::Integer, is_of_instance: false })
            .into();
        let layout = Layout { columns, has_large_counts: false, has_paths: false };
        let mut exporter = FileFormat::Csv.exporter(&layout, &file).unwrap();
        let cells = |id: u64| [Some(id), (id >= 500).then_some(1), (id == 90_000).then_some(2)].map(Cell::from);
        for id in 0..100_000 {
            exporter
                .push(ExportRow { cell: &|place| cells(id)[place].clone(), has_new_instance: true, path: None })
                .unwrap();
        }
        exporter.finish().unwrap();
        file.rewind().unwrap();
        let text = io::read_to_string(file).unwrap();
        assert!(text.starts_with("id,late,later\n0,,\n500,1,\n90000,1,2\n1,,\n"));
        let ids = text.lines().skip(4).map(|line| line.split(',').next().unwrap().parse::<u64>().unwrap());
        assert!(ids.eq((1..100_000).filter(|id| ![500, 90_000].contains(id))));
    }
}
