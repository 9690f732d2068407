//! Reading the CSVs a row at a time: in any format and dialect, and while they may still be growing.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::dialect::{Dialect, header};
use super::parser::RowParser;
use super::{RESULTS, StoreError, TIMINGS};
use crate::input::read_text;
use crate::record::{Sheet, Timings};
use crate::spell::counted;

const LONGEST_HEADER: u64 = 4096;
/// A file in UTF-16, or with the line ends of an old Mac, is read into memory.
const MOST_DECODED_BYTES: u64 = 1_000_000_000;

/// Where a row stands, and in what state.
pub(crate) struct Line {
    /// From 1.
    pub number: u64,
    /// Its place in the file, unless this release would spell it otherwise.
    pub(super) bytes: Option<Range<u64>>,
    /// A column from which another program has dropped digits.
    pub rounded: Option<&'static str>,
}

/// The rows of a file that have lost digits.
pub(crate) struct LostDigits {
    path: PathBuf,
    rows: u64,
    first_line: u64,
    column: &'static str,
}

impl fmt::Display for LostDigits {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, rows, first_line, column } = self;
        write!(
            out,
            "{} was saved again by a program that dropped digits from {}, first from `{column}` on line {first_line}",
            path.display(),
            counted(*rows, "row")
        )
    }
}

/// What reading a file showed, besides its rows.
#[derive(Default)]
pub(crate) struct Scanned {
    pub lost_digits: Option<LostDigits>,
    /// Whether its header is of an older format, or was saved by another program.
    pub(super) is_outdated: bool,
    /// The first column that is the user's own.
    pub(super) stranger: Option<String>,
}

/// Hands `take` each row of one of a folder's CSVs. A sample counts only if its case has a row in `results.csv`.
pub(crate) fn read<S: Sheet>(folder: &Path, take: impl FnMut(S::Row<'_>, &Line)) -> Result<Scanned, StoreError> {
    read_file::<S>(&folder.join(S::FILE), take)
}

pub(crate) fn read_file<S: Sheet>(path: &Path, mut take: impl FnMut(S::Row<'_>, &Line)) -> Result<Scanned, StoreError> {
    scan::<S>(path, |row, line| {
        take(row, line);
        Ok(())
    })
}

/// The bytes of a folder's samples, which change whenever a run gets on.
pub(crate) fn sample_bytes(folder: &Path) -> u64 {
    folder.join(TIMINGS).metadata().map_or(0, |file| file.len().saturating_sub(header::<Timings>().len() as u64))
}

/// About the most rows that a folder's `results.csv` can have, from its size.
pub(crate) fn rows_at_most(folder: &Path) -> u64 {
    const SHORT_ROW_BYTES: u64 = 100;
    folder.join(RESULTS).metadata().map_or(0, |file| file.len() / SHORT_ROW_BYTES)
}

/// Whether the file begins as one of knightsweep's does, in any dialect.
pub(super) fn has_header<S: Sheet>(folder: &Path) -> bool {
    matches!(Body::open::<S>(&folder.join(S::FILE)), Ok(Some(_)))
}

/// Reads a file until `take` fails. One that is missing, or cut off in its header, has no rows.
pub(super) fn scan<S: Sheet>(
    path: &Path,
    mut take: impl FnMut(S::Row<'_>, &Line) -> Result<(), StoreError>,
) -> Result<Scanned, StoreError> {
    let Some(Body { dialect, lines, start, whole_bytes }) = Body::open::<S>(path)? else {
        return Ok(Scanned::default());
    };
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(dialect.delimiter)
        .terminator(csv::Terminator::Any(b'\n'))
        .buffer_capacity(1 << 18)
        .from_reader(lines);
    let parser = RowParser::new(&dialect);
    let (mut record, mut respelt) = (StringRecord::new(), StringRecord::new());
    let (mut lost_digits, mut first_blank) = (None, None);
    for number in 2.. {
        let begins = reader.position().byte();
        let read = reader.read_record(&mut record).map_err(csv::Error::into_kind);
        let ends = reader.position().byte();
        // A last line without its end may be torn, and a cut-off number still parses. An editor may leave one too.
        let may_be_torn = ends > whole_bytes;
        let damaged = |fault: &str| StoreError::damaged(path, number, fault);
        match read {
            Ok(true) => {}
            Ok(false) => break,
            Err(csv::ErrorKind::Io(cause)) => return Err(StoreError::reading(path)(cause)),
            Err(_) if may_be_torn => break,
            Err(_) => return Err(damaged("it is not UTF-8")),
        }
        if record.as_slice().trim_ascii().is_empty() {
            first_blank.get_or_insert(number);
            continue;
        } else if first_blank.is_some() || reader.position().line() + u64::from(may_be_torn) != number {
            return Err(StoreError::damaged(path, first_blank.unwrap_or(number), "it is blank or has a stray quote"));
        }
        let is_plain = !may_be_torn && parser.is_plain(&record, ends - begins);
        let parsed = match parser.parse::<S>(&record, &mut respelt, is_plain) {
            Ok(parsed) if !may_be_torn || parser.is_plainly_whole(&record) => parsed,
            Err(fault) if !may_be_torn => return Err(damaged(&fault)),
            _ => break,
        };
        let bytes = parsed.is_as_written.then(|| start + begins..start + ends);
        if let Some(column) = parsed.rounded {
            lost_digits
                .get_or_insert_with(|| LostDigits { path: path.into(), rows: 0, first_line: number, column })
                .rows += 1;
        }
        take(parsed.row, &Line { number, bytes, rounded: parsed.rounded })?;
    }
    Ok(Scanned { lost_digits, is_outdated: !dialect.is_current, stranger: dialect.stranger })
}

/// What follows a file's header.
struct Body {
    dialect: Dialect,
    lines: Box<dyn Read>,
    /// The place in the file.
    start: u64,
    /// Up to its last line end.
    whole_bytes: u64,
}

impl Body {
    fn open<S: Sheet>(path: &Path) -> Result<Option<Self>, StoreError> {
        let failed = StoreError::reading(path);
        let mut file = match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.map_err(&failed)?,
        };
        let mut opening = Vec::new();
        (&file).take(LONGEST_HEADER).read_to_end(&mut opening).map_err(&failed)?;
        let is_wide = opening.iter().take(4).any(|&byte| byte == 0);
        if is_wide || (opening.contains(&b'\r') && !opening.contains(&b'\n')) {
            let text = read_text(path, MOST_DECODED_BYTES).map_err(|cause| StoreError::Refused(cause.0))?;
            let body = Self::after_header::<S>(path, Cursor::new(text))?;
            return Ok(body.map(|body| Self { dialect: body.dialect.saved_again(), ..body }));
        }
        file.rewind().map_err(&failed)?;
        Self::after_header::<S>(path, file)
    }

    fn after_header<S: Sheet>(path: &Path, mut file: impl Read + Seek + 'static) -> Result<Option<Self>, StoreError> {
        let failed = StoreError::reading(path);
        let (line, start) = header_line(&mut file).map_err(&failed)?;
        if header::<S>().starts_with(&line) && !line.ends_with('\n') {
            return Ok(None);
        }
        let mut dialect = Dialect::of::<S>(&line).map_err(|missing| {
            StoreError::Refused(format!(
                "{} does not begin with knightsweep's header: it lacks `{missing}`, so it is someone else's, or was \
                 cut down. It was left as it is: restore it, or choose another folder",
                path.display()
            ))
        })?;
        if start > line.len() as u64 {
            dialect = dialect.saved_again();
        }
        let end = file.seek(SeekFrom::End(0)).map_err(&failed)?;
        let whole_bytes = last_line_end(&mut file, start..end).map_err(&failed)? - start;
        file.seek(SeekFrom::Start(start)).map_err(&failed)?;
        Ok(Some(Self { dialect, lines: Box::new(file.take(end.saturating_sub(start))), start, whole_bytes }))
    }
}

/// The first line but for a spreadsheet's `sep=;`, and the place after it.
fn header_line(file: impl Read) -> io::Result<(String, u64)> {
    let (mut reader, mut end) = (BufReader::new(file.take(LONGEST_HEADER)), 0);
    loop {
        let mut bytes = Vec::new();
        end += reader.read_until(b'\n', &mut bytes)? as u64;
        let line = String::from_utf8_lossy(&bytes);
        if !line.trim_start_matches(['\u{feff}', '"']).starts_with("sep=") {
            return Ok((line.into_owned(), end));
        }
    }
}

/// The place after the last line end among these bytes, or their start.
fn last_line_end(file: &mut (impl Read + Seek), Range { start, mut end }: Range<u64>) -> io::Result<u64> {
    let mut bytes = Vec::new();
    while end > start {
        let block = end.saturating_sub(4096).max(start);
        bytes.clear();
        file.seek(SeekFrom::Start(block))?;
        file.by_ref().take(end - block).read_to_end(&mut bytes)?;
        if let Some(last_break) = bytes.iter().rposition(|&byte| byte == b'\n') {
            return Ok(block + last_break as u64 + 1);
        }
        end = block;
    }
    Ok(start)
}
