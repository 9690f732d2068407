//! Reading the CSVs a row at a time, while they may still be growing.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{RESULTS, StoreError, TIMINGS};
use crate::record::{Case, ResultRow, Row, SampleRow};

/// Hands `take` each row of a folder's `results.csv`.
pub(crate) fn read_results(folder: &Path, mut take: impl FnMut(ResultRow)) -> Result<(), StoreError> {
    let mut lines = Lines::open::<ResultRow>(&folder.join(RESULTS))?;
    while let Some((row, _)) = lines.next()? {
        take(row);
    }
    Ok(())
}

/// Hands `take` each row of a folder's `timings.csv`. A sample counts only if its case has a row in `results.csv`.
pub(crate) fn read_samples(folder: &Path, mut take: impl FnMut(SampleRow)) -> Result<(), StoreError> {
    let mut lines = Lines::open::<SampleRow>(&folder.join(TIMINGS))?;
    while let Some((row, _)) = lines.next()? {
        take(row);
    }
    Ok(())
}

/// The bytes of a folder's samples, which change whenever a run gets on.
pub(crate) fn sample_bytes(folder: &Path) -> u64 {
    folder.join(TIMINGS).metadata().map_or(0, |file| file.len().saturating_sub(header::<SampleRow>().len() as u64))
}

/// The first line of a CSV.
pub(super) fn header<'a, R: Row<'a>>() -> String {
    R::columns().collect::<Vec<_>>().join(",") + "\n"
}

/// The whole lines of a CSV. A last line without its end is torn, and so is left out: a cut-off number still parses.
pub(super) struct Lines {
    path: PathBuf,
    reader: csv::Reader<Box<dyn Read>>,
    record: csv::StringRecord,
    header_bytes: u64,
    line: u64,
}

impl Lines {
    /// A file that is missing, or cut off in its header, has no rows.
    pub fn open<'a, R: Row<'a>>(path: &Path) -> Result<Self, StoreError> {
        let header = header::<R>();
        let rows: Box<dyn Read> = match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Box::new(io::empty()),
            file => match file.and_then(|file| rows_after(&header, file)).map_err(StoreError::reading(path))? {
                Some(rows) => Box::new(rows),
                None => {
                    return Err(StoreError::Refused(format!(
                        "{} does not begin with knightsweep's header: it is someone else's, or was damaged or saved \
                         by another program. It was left as it is: restore it, or choose another folder",
                        path.display()
                    )));
                }
            },
        };
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .terminator(csv::Terminator::Any(b'\n'))
            .buffer_capacity(1 << 18)
            .from_reader(rows);
        Ok(Self {
            path: path.into(),
            reader,
            record: csv::StringRecord::new(),
            header_bytes: header.len() as u64,
            line: 1,
        })
    }

    /// The next row, and the bytes of the file that hold it.
    pub fn next<'a, R: Row<'a>>(&'a mut self) -> Result<Option<(R, Range<u64>)>, StoreError> {
        let start = self.reader.position().byte();
        self.line += 1;
        let damaged = |fault: &str| StoreError::damaged(&self.path, self.line, fault);
        match self.reader.read_record(&mut self.record).map_err(csv::Error::into_kind) {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(csv::ErrorKind::Io(cause)) => return Err(StoreError::reading(&self.path)(cause)),
            Err(_) => return Err(damaged("it is not UTF-8")),
        }
        if self.reader.position().line() != self.line {
            return Err(damaged("it is blank or has a stray quote"));
        }
        let mut taken = 0;
        let row = R::parse(&mut self.record.iter().inspect(|_| taken += 1));
        match row {
            Some(row) if taken == self.record.len() && has_own_ids(row.case()) => {
                Ok(Some((row, self.header_bytes + start..self.header_bytes + self.reader.position().byte())))
            }
            _ if self.record.len() != R::columns().count() => {
                Err(damaged(&format!("it has {} cells for {} columns", self.record.len(), R::columns().count())))
            }
            Some(_) => Err(damaged("its ids do not match its other cells")),
            None => Err(damaged(&format!("its `{}` cannot be read", R::columns().nth(taken - 1).unwrap_or_default()))),
        }
    }

    /// Refuses the row that was read last.
    pub fn damaged(&self, fault: &str) -> StoreError {
        StoreError::damaged(&self.path, self.line, fault)
    }
}

/// Ids are hashes of the case's cells, and so a checksum, save where a mask or a program went into them.
fn has_own_ids(case: &Case) -> bool {
    (case.instance.board_shape.starts_with("mask:") || case.instance.id(0) == case.instance_id)
        && (case.variant.solver.starts_with("external:") || case.variant.id(case.instance_id, 0) == case.id)
}

/// The whole lines after the header, or none if the file begins in another way.
fn rows_after(header: &str, mut file: File) -> io::Result<Option<io::Take<File>>> {
    let mut bytes = Vec::new();
    (&file).take(header.len() as u64).read_to_end(&mut bytes)?;
    if !header.as_bytes().starts_with(&bytes) {
        return Ok(None);
    }
    let (start, mut end) = (header.len() as u64, file.metadata()?.len());
    while end > start {
        let block = end.saturating_sub(4096).max(start);
        bytes.clear();
        file.seek(SeekFrom::Start(block))?;
        (&file).take(end - block).read_to_end(&mut bytes)?;
        end = block;
        if let Some(last_break) = bytes.iter().rposition(|&byte| byte == b'\n') {
            end += last_break as u64 + 1;
            break;
        }
    }
    file.seek(SeekFrom::Start(start))?;
    Ok(Some(file.take(end.saturating_sub(start))))
}
