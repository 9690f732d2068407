//! Parquet, in its plainest form: optional columns, plain values, and pages compressed by Snappy.
//!
//! A file is `PAR1`, the row groups, a footer that describes them, the footer's length, and `PAR1` again. A row group
//! holds each column's pages in turn. The numbers of the fields and codes are those of the format's `parquet.thrift`.

mod column;

use std::fs::File;
use std::io::{self, Write};

use column::{ColumnWriter, Kind};

use super::thrift::Value::{self, I32, I64, List, Struct, Text};
use super::{ExportRow, Exporter, Layout, PATH};
use crate::record::ColumnType;

const MAGIC: &[u8] = b"PAR1";
/// Pages of this many rows stay in the cache until they are compressed.
const PAGE_ROWS: u64 = 4096;
const GROUP_ROWS: u64 = 32 * PAGE_ROWS;
/// Long tours end a group sooner.
const GROUP_SQUARES: usize = 4 << 20;

pub(super) struct ParquetExporter<'a> {
    file: &'a File,
    written: u64,
    columns: Vec<ColumnWriter>,
    /// The places of the columns that are the instance's, and of the other cells.
    of_instance: Vec<usize>,
    of_case: Vec<usize>,
    /// The rows since the first that gave the instance's columns their cells.
    repeats: u64,
    compressor: snap::raw::Encoder,
    /// Those that have been written.
    groups: Vec<Value>,
    rows: u64,
    group_rows: u64,
    group_squares: usize,
}

impl<'a> ParquetExporter<'a> {
    pub fn new(layout: &Layout, mut file: &'a File) -> io::Result<Self> {
        file.write_all(MAGIC)?;
        let kind = |kind| match kind {
            ColumnType::Count if layout.has_large_counts => Kind::Text,
            ColumnType::Text | ColumnType::Digits => Kind::Text,
            ColumnType::Boolean => Kind::Boolean,
            ColumnType::Integer | ColumnType::Count => Kind::Integer,
            ColumnType::Decimal => Kind::Double,
        };
        let columns = layout.columns.iter().map(|column| (column.name, kind(column.kind)));
        let (of_instance, of_case) = (0..layout.columns.len()).partition(|&place| layout.columns[place].is_of_instance);
        let columns = columns.chain(layout.has_paths.then_some((PATH, Kind::Path)));
        Ok(Self {
            file,
            written: MAGIC.len() as u64,
            columns: columns.map(|(name, kind)| ColumnWriter::new(name, kind)).collect(),
            of_instance,
            of_case,
            repeats: 0,
            compressor: snap::raw::Encoder::new(),
            groups: Vec::new(),
            rows: 0,
            group_rows: 0,
            group_squares: 0,
        })
    }

    fn end_repeats(&mut self) {
        let repeats = std::mem::take(&mut self.repeats);
        self.of_instance.iter().for_each(|&place| self.columns[place].repeat_last(repeats));
    }

    fn end_pages(&mut self) -> io::Result<()> {
        self.end_repeats();
        self.columns.iter_mut().try_for_each(|column| column.end_page(&mut self.compressor))
    }

    fn end_group(&mut self) -> io::Result<()> {
        self.end_pages()?;
        let (start, mut chunks) = (self.written, Vec::new());
        for column in &mut self.columns {
            let (pages, description) = column.end_chunk(self.written);
            self.file.write_all(&pages)?;
            self.written += pages.len() as u64;
            chunks.push(description);
        }
        let (bytes, rows) = ((self.written - start) as i64, self.group_rows as i64);
        self.groups.push(Struct(vec![(1, List(chunks)), (2, I64(bytes)), (3, I64(rows))]));
        (self.group_rows, self.group_squares) = (0, 0);
        Ok(())
    }
}

impl Exporter for ParquetExporter<'_> {
    fn push(&mut self, ExportRow { cell, has_new_instance, path }: ExportRow) -> io::Result<()> {
        if has_new_instance || self.group_rows.is_multiple_of(PAGE_ROWS) {
            self.end_repeats();
            self.of_instance.iter().for_each(|&place| self.columns[place].push(&cell(place)));
        } else {
            self.repeats += 1;
        }
        self.of_case.iter().for_each(|&place| self.columns[place].push(&cell(place)));
        if let Some(column) = self.columns.get_mut(self.of_instance.len() + self.of_case.len()) {
            column.push_path(path);
        }
        self.rows += 1;
        self.group_rows += 1;
        self.group_squares += path.map_or(0, <[_]>::len);
        if self.group_rows == GROUP_ROWS || self.group_squares >= GROUP_SQUARES {
            self.end_group()
        } else if self.group_rows.is_multiple_of(PAGE_ROWS) {
            self.end_pages()
        } else {
            Ok(())
        }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.group_rows > 0 {
            self.end_group()?;
        }
        let root = Struct(vec![(4, Text("schema".into())), (5, I32(self.columns.len() as i32))]);
        let schema = [root].into_iter().chain(self.columns.iter().flat_map(ColumnWriter::schema)).collect();
        let writer = Text(concat!("knightsweep version ", env!("CARGO_PKG_VERSION")).into());
        let mut footer = Vec::new();
        Struct(vec![(1, I32(1)), (2, List(schema)), (3, I64(self.rows as i64)), (4, List(self.groups)), (6, writer)])
            .encode(&mut footer);
        footer.extend((footer.len() as u32).to_le_bytes());
        footer.extend(MAGIC);
        self.file.write_all(&footer)
    }
}
