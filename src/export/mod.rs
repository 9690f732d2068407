//! Tables too large for memory, written a row at a time as CSV, JSON lines or Parquet.

mod background;
mod lines;
mod parquet;
mod thrift;

use std::fs::File;
use std::io;
use std::path::Path;

use crate::board::Square;
use crate::input::{InputError, refusal};
use crate::record::ColumnType;
use crate::table::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileFormat {
    Csv,
    JsonLines,
    Parquet,
}

/// The name of the column of tours, which comes last.
const PATH: &str = "path";

pub(crate) struct Layout<'a> {
    pub columns: Vec<ExportColumn<'a>>,
    /// Whether some count needs more than 63 bits.
    pub has_large_counts: bool,
    pub has_paths: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct ExportColumn<'a> {
    pub name: &'a str,
    pub kind: ColumnType,
    /// Whether its cell changes only with the instance, and so is seldom asked for.
    pub is_of_instance: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct ExportRow<'a> {
    /// By its column's place.
    pub cell: &'a dyn Fn(usize) -> Cell<'a>,
    pub has_new_instance: bool,
    pub path: Option<&'a [Square]>,
}

pub(crate) trait Exporter: Send {
    fn push(&mut self, row: ExportRow) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl FileFormat {
    /// By the file's extension.
    pub fn of(path: &Path) -> Result<Self, InputError> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "parquet" | "pq" => Ok(Self::Parquet),
            _ => {
                Err(refusal!("cannot tell the format of {}; end its name in .csv, .parquet or .jsonl", path.display()))
            }
        }
    }

    /// The file must be open for reading too.
    pub fn exporter<'a>(self, layout: &Layout, file: &'a File) -> io::Result<Box<dyn Exporter + 'a>> {
        Ok(match self {
            Self::Parquet => Box::new(parquet::ParquetExporter::new(layout, file)?),
            _ => Box::new(lines::LineExporter::new(layout, self, file)?),
        })
    }
}

/// Appends a tour as JSON, as in `[[0,0],[1,2]]`.
fn spell_path(path: &[Square], text: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    for (step, Square { row, col }) in path.iter().enumerate() {
        text.extend_from_slice(if step == 0 { b"[[" } else { b",[" });
        text.extend_from_slice(digits.format(*row).as_bytes());
        text.push(b',');
        text.extend_from_slice(digits.format(*col).as_bytes());
        text.push(b']');
    }
    text.push(b']');
}
