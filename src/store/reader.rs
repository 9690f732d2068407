//! Reading a folder's CSVs a row at a time: in any format, after another program saved them, or while they still grow.
//!
//! No cell holds a line break, so a file can be cut into chunks at any line end. Threads parse a batch of chunks while
//! the caller visits the rows of the batch before, in the order of the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek};
use std::ops::Range;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Terminator};
use itertools::Itertools;
use rayon::prelude::*;

use super::resaved::{self, LostDigits};
use super::{RESULTS, RETIRED, StoreError, TIMINGS};
use crate::board::ShapeName;
use crate::record::{Case, Column, ColumnType, CsvSchema, Timings};
use crate::solver::SolverName;
use crate::text::table::one_line;
use crate::text::{bail, counted, read_text};

const CHUNK_BYTES: u64 = 256 << 10;
const CHUNKS_PER_BATCH: usize = 8;
const LONGEST_HEADER: u64 = 4096;
/// The limit for a file that must be decoded in memory.
const MOST_DECODED_BYTES: u64 = 1_000_000_000;
const SHORTEST_ROW_BYTES: u64 = 100;

/// The line that a row came from.
pub(crate) struct Line {
    /// The line's number, from 1.
    pub number: u64,
    /// The line's bytes in the file, or None if this release would write the row differently.
    pub(super) span: Option<Range<u64>>,
    /// A column from which another program has dropped digits.
    pub rounded: Option<&'static str>,
}

/// What reading a file showed, besides its rows.
#[derive(Default)]
pub(crate) struct ReadSummary {
    pub lost_digits: Option<LostDigits>,
    /// Whether the header is of an older format, or was saved by another program.
    pub(super) is_outdated: bool,
    /// The first column that the user added.
    pub(super) extra_column: Option<String>,
}

/// Hands `visit` each row of one of a folder's CSVs. A sample counts only if its case has a row in `results.csv`.
pub(crate) fn read<S: CsvSchema>(
    folder: &Path,
    visit: impl FnMut(&mut S::Row<'_>, &Line) + Send,
) -> Result<ReadSummary, StoreError> {
    read_file::<S>(&folder.join(S::FILE), visit)
}

pub(crate) fn read_file<S: CsvSchema>(
    path: &Path,
    mut visit: impl FnMut(&mut S::Row<'_>, &Line) + Send,
) -> Result<ReadSummary, StoreError> {
    try_read_file::<S>(path, &mut |row, line| {
        visit(row, line);
        Ok(())
    })
}

/// A trait object, so that the reader is compiled once for each CSV and not once for each caller.
type Visitor<'a, S> = &'a mut (dyn FnMut(&mut <S as CsvSchema>::Row<'_>, &Line) -> Result<(), StoreError> + Send);

/// Reads a file until `visit` fails. A file that is missing, or cut off in its header, has no rows.
pub(super) fn try_read_file<S: CsvSchema>(path: &Path, visit: Visitor<S>) -> Result<ReadSummary, StoreError> {
    let Some((header, mut body)) = open::<S>(path)? else { return Ok(ReadSummary::default()) };
    let is_retired = path.parent().is_some_and(|folder| folder.ends_with(RETIRED));
    let parser = Parser { header: &header, is_retired };

    let mut lines_before = header.lines;
    let mut lost_digits = None;
    let mut visit_batch = |batch: Vec<ParsedChunk<S>>| {
        for mut chunk in batch {
            for (row, line) in &mut chunk.rows {
                line.number += lines_before;
                LostDigits::note(&mut lost_digits, path, line);
                visit(row, line)?;
            }
            if let Some((number, fault)) = chunk.damage {
                return Err(StoreError::damaged(path, lines_before + number, fault));
            }
            lines_before += chunk.lines;
        }
        Ok(())
    };

    // Rows borrow their text from their chunk, so two sets of chunks take turns.
    let [mut even, mut odd]: [[Chunk; CHUNKS_PER_BATCH]; 2] = Default::default();
    let mut batch = Vec::new();
    while !(body.is_finished && batch.is_empty()) {
        let (visited, next) = rayon::join(|| visit_batch(batch), || body.parse_batch(&mut even, &parser));
        let next = visited.and(next.map_err(StoreError::reading(path)))?;
        let (visited, next) = rayon::join(|| visit_batch(next), || body.parse_batch(&mut odd, &parser));
        batch = visited.and(next.map_err(StoreError::reading(path)))?;
    }
    Ok(ReadSummary { lost_digits, is_outdated: !header.is_current, extra_column: header.extra_column })
}

/// Whether the folder has a CSV that begins with knightsweep's columns.
pub(super) fn has_header<S: CsvSchema>(folder: &Path) -> bool {
    matches!(open::<S>(&folder.join(S::FILE)), Ok(Some(_)))
}

/// Opens a CSV and reads its header. None if the file is missing, or cut off in its header.
fn open<S: CsvSchema>(path: &Path) -> Result<Option<(Header, Body)>, StoreError> {
    let failed = StoreError::reading(path);
    let mut file = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        file => file.map_err(&failed)?,
    };
    let mut opening = Vec::new();
    (&file).take(LONGEST_HEADER).read_to_end(&mut opening).map_err(&failed)?;
    if !opening.contains(&b'\n') && current_header::<S>().as_bytes().starts_with(&opening) {
        return Ok(None);
    }
    // UTF-16 has zero bytes, and an old Mac ends its lines with `\r`. Neither can be cut into chunks as it is.
    let is_utf16 = opening.iter().take(4).any(|&byte| byte == 0);
    let needs_decoding = is_utf16 || (opening.contains(&b'\r') && !opening.contains(&b'\n'));
    let mut source: Box<dyn BufRead + Send> = if needs_decoding {
        let text = read_text(path, MOST_DECODED_BYTES)?;
        Box::new(Cursor::new(text))
    } else {
        // What a live run appends from now on is not read.
        let length = file.metadata().map_err(&failed)?.len();
        file.rewind().map_err(&failed)?;
        Box::new(BufReader::new(file.take(length)))
    };
    let header = Header::read::<S>(path, source.by_ref().take(LONGEST_HEADER), needs_decoding)?;
    let body = Body { source, offset: header.bytes, is_finished: false };
    Ok(Some((header, body)))
}

/// The part of a file that is still to be read.
struct Body {
    source: Box<dyn BufRead + Send>,
    offset: u64,
    is_finished: bool,
}

/// Whole lines of a file, and buffers for their cells that are used again for later lines.
#[derive(Default)]
struct Chunk {
    text: Vec<u8>,
    /// Where `text` begins in the file.
    offset: u64,
    records: Vec<CellBuffers>,
}

#[derive(Default)]
struct CellBuffers {
    cells: StringRecord,
    /// The cells as knightsweep writes them. Filled only for a line that another program saved.
    normalized: StringRecord,
}

/// The rows of a chunk, with line numbers that count from the chunk's start.
struct ParsedChunk<'a, S: CsvSchema> {
    rows: Vec<(S::Row<'a>, Line)>,
    /// The number of the first line that cannot be read, and why. `rows` ends before it.
    damage: Option<(u64, String)>,
    lines: u64,
}

impl Body {
    /// Fills `chunks` with the next lines, and parses them in parallel.
    fn parse_batch<'a, S: CsvSchema>(
        &mut self,
        chunks: &'a mut [Chunk],
        parser: &Parser,
    ) -> io::Result<Vec<ParsedChunk<'a, S>>> {
        let mut filled = Vec::new();
        for chunk in chunks {
            if self.is_finished {
                break;
            }
            chunk.text.clear();
            self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk.text)?;
            self.is_finished = self.source.read_until(b'\n', &mut chunk.text)? == 0;
            chunk.offset = self.offset;
            self.offset += chunk.text.len() as u64;
            filled.push(chunk);
        }
        Ok(filled.into_par_iter().map(|chunk| parser.parse_chunk(chunk)).collect())
    }
}

struct Parser<'a> {
    header: &'a Header,
    /// Whether the file is in `retired/`, where a case id may have a version of the user's code mixed in.
    is_retired: bool,
}

impl Parser<'_> {
    fn parse_chunk<'a, S: CsvSchema>(&self, Chunk { text, offset, records }: &'a mut Chunk) -> ParsedChunk<'a, S> {
        let lines = memchr::memchr_iter(b'\n', text).count();
        records.resize_with(records.len().max(lines + 1), CellBuffers::default);
        let mut parsed = ParsedChunk::<S> { rows: Vec::with_capacity(lines), damage: None, lines: lines as u64 };
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.header.delimiter)
            .terminator(Terminator::Any(b'\n'))
            .from_reader(&text[..]);
        for record in records {
            let before = reader.position().clone();
            let is_utf8 = match reader.read_record(&mut record.cells) {
                Ok(false) => break,
                read => read.is_ok(),
            };
            // The reader passes over empty lines.
            let empty_lines = text[before.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count() as u64;
            let (start, end) = (before.byte() + empty_lines, reader.position().byte());
            let bytes = &text[start as usize..end as usize];
            let span = Some(*offset + start..*offset + end);
            let mut line = Line { number: before.line() + empty_lines, span, rounded: None };

            if memchr::memchr(b'\n', record.cells.as_slice().as_bytes()).is_some() {
                parsed.damage = Some((line.number, "it has a stray quote, or a line break in a cell".into()));
                break;
            }
            let is_blank = is_utf8 && record.cells.as_slice().trim_ascii().is_empty();
            // A last line without its end may be torn, and a number that was cut short still parses.
            let is_unended = !bytes.ends_with(b"\n");
            if is_blank || (is_unended && !self.is_surely_whole(&record.cells)) {
                continue;
            }
            let previous = parsed.rows.last().map(|(row, _)| S::case(row));
            let row = if is_utf8 {
                self.parse_row::<S>(record, bytes, previous, &mut line)
            } else {
                Err("it is not UTF-8".into())
            };
            match row {
                Ok(row) => parsed.rows.push((row, line)),
                Err(_) if is_unended => {}
                Err(fault) => {
                    parsed.damage = Some((line.number, fault));
                    break;
                }
            }
        }
        parsed
    }

    /// Whether a line that lacks its line end was not cut: another program wrote it, or its last cell is empty.
    fn is_surely_whole(&self, cells: &StringRecord) -> bool {
        self.header.is_resaved || (self.header.is_current && cells.iter().next_back() == Some(""))
    }

    /// Reads a row as knightsweep writes it if it can, and otherwise as other programs save it.
    /// An error is a clause about the line.
    fn parse_row<'a, S: CsvSchema>(
        &self,
        CellBuffers { cells, normalized }: &'a mut CellBuffers,
        bytes: &[u8],
        previous: Option<&Case>,
        line: &mut Line,
    ) -> Result<S::Row<'a>, String> {
        let header = self.header;
        if cells.len() != header.columns.len() {
            return Err(format!("it has {} cells for {} columns", cells.len(), header.columns.len()));
        }
        if resaved::may_be_as_written(header, cells, bytes)
            && let Ok(row) = S::parse(header.pair_with(cells))
        {
            self.check_ids(S::case(&row), previous, "")?;
            line.span.take_if(|_| !header.is_current);
            line.rounded = resaved::rounded_probability::<S>(&row, false);
            return Ok(row);
        }
        resaved::normalize(header, cells, normalized);
        let row = S::parse(header.pair_with(normalized)).map_err(|name| describe_unreadable(header, cells, name))?;
        self.check_ids(S::case(&row), previous, "; the program that saved it may have dropped digits or letters")?;
        line.span = None;
        line.rounded = resaved::rounded_probability::<S>(&row, true).or(resaved::rounded_number(header, cells));
        Ok(row)
    }

    /// Ids are hashes of the case's cells, and so a checksum, unless a mask, a program or a formula went into them.
    /// `previous` is a case that has passed, and most often has the same instance.
    fn check_ids(&self, case: &Case, previous: Option<&Case>, likely_cause: &str) -> Result<(), String> {
        let Case { id, instance_id, instance, variant } = case;
        let instance_matches = previous.is_some_and(|it| it.instance_id == *instance_id && it.instance == *instance)
            || instance.id(0) == *instance_id
            || ShapeName::of(instance.board_shape).is_mask();
        let case_matches =
            variant.id(*instance_id, 0) == *id || self.is_retired || SolverName::of(variant.solver).may_need_config();
        if instance_matches && case_matches {
            return Ok(());
        }
        Err(format!("its ids do not match its other cells{likely_cause}"))
    }
}

fn describe_unreadable(header: &Header, cells: &StringRecord, name: &str) -> String {
    let mut fault = format!("its `{name}` cannot be read");
    if let Some((column, cell)) = header.pair_with(cells).find(|(column, _)| column.name == name) {
        fault += &format!(" from `{:.40}`", one_line(cell));
        if column.kind == ColumnType::Boolean {
            fault += ", which must be TRUE or FALSE in English";
        }
    }
    fault
}

/// The warning for a `results.csv` in which so many rows repeat a case.
pub(crate) fn describe_repeats(folder: &Path, rows: u64) -> String {
    format!(
        "The results.csv of {} has {} for a case that has one already. Only the first counts; delete the others before \
         you run it again.",
        folder.display(),
        counted(rows, "row")
    )
}

/// The bytes of a folder's samples, which grow whenever a run makes progress.
pub(crate) fn sample_bytes(folder: &Path) -> u64 {
    let header_bytes = current_header::<Timings>().len() as u64;
    folder.join(TIMINGS).metadata().map_or(0, |file| file.len().saturating_sub(header_bytes))
}

/// About the most rows that a folder's `results.csv` can have, judging by its size.
pub(crate) fn rows_at_most(folder: &Path) -> u64 {
    folder.join(RESULTS).metadata().map_or(0, |file| file.len() / SHORTEST_ROW_BYTES)
}

const DELIMITERS: [u8; 4] = *b",;\t|";
/// What pandas, R and spreadsheets call a column of row numbers.
const ROW_NUMBERS: [&str; 5] = ["", "Unnamed: 0", "index", "X", "...1"];

pub(super) struct Header {
    pub delimiter: u8,
    /// For each cell of a line, its column, or None if that is not one of knightsweep's.
    pub columns: Vec<Option<&'static Column>>,
    /// The indices of the cells that hold decimals.
    pub decimals: Vec<usize>,
    /// The first column that the user added.
    pub extra_column: Option<String>,
    /// Whether the header is this release's, to the byte.
    pub is_current: bool,
    /// Whether no release writes the header this way, so that another program has saved the file.
    pub is_resaved: bool,
    /// The lines and the bytes that come before the first row.
    pub lines: u64,
    pub bytes: u64,
}

/// The first line of a CSV, as this release writes it.
pub(super) fn current_header<S: CsvSchema>() -> String {
    S::names().join(",") + "\n"
}

impl Header {
    /// Reads the header from the start of the file at `path`, and refuses one that lacks a column.
    pub fn read<S: CsvSchema>(path: &Path, mut source: impl BufRead, was_decoded: bool) -> Result<Self, StoreError> {
        let mut line = Vec::new();
        let (mut lines, mut bytes) = (0, 0);
        // A spreadsheet may put a line such as `sep=;` first.
        while lines == 0 || split(&line, b',').first().is_some_and(|first| first.starts_with("sep=")) {
            line.clear();
            bytes += source.read_until(b'\n', &mut line).map_err(StoreError::reading(path))? as u64;
            lines += 1;
        }
        let finds_a_column = |&delimiter: &u8| split(&line, delimiter).iter().any(|name| Column::named(name).is_some());
        let delimiter = DELIMITERS.into_iter().find(finds_a_column).unwrap_or(b',');

        let names = split(&line, delimiter);
        let mut columns = Vec::new();
        let mut extra_column = None;
        for (index, name) in names.iter().enumerate() {
            let column = Column::named(name).filter(|column| S::has(column) && !names[..index].contains(name));
            if column.is_none() && !ROW_NUMBERS.contains(&name.as_str()) {
                extra_column.get_or_insert_with(|| name.clone());
            }
            columns.push(column);
        }
        let version = columns.iter().flatten().map(|column| column.since).max().unwrap_or(1);
        let mut required = S::columns().filter(|column| column.since <= version).map(|column| column.name);
        if let Some(missing) = required.clone().find(|&wanted| !names.iter().any(|name| name == wanted)) {
            bail!(
                "{} does not begin with knightsweep's header: it lacks `{missing}`, so it is someone else's, or was \
                 cut down. It was left as it is: restore it, or choose another folder",
                path.display()
            );
        }
        let is_resaved = was_decoded || lines > 1 || line != (required.join(",") + "\n").as_bytes();
        let is_current = !is_resaved && S::columns().all(|column| column.since <= version);
        let is_decimal = |column: &Option<&Column>| column.is_some_and(|column| column.kind == ColumnType::Decimal);
        let decimals = columns.iter().positions(is_decimal).collect();
        Ok(Self { delimiter, columns, decimals, extra_column, is_current, is_resaved, lines, bytes })
    }

    /// The cells of a line that are in knightsweep's columns, each with its column.
    pub fn pair_with<'a>(&self, cells: &'a StringRecord) -> impl Iterator<Item = (&'static Column, &'a str)> {
        self.columns.iter().zip(cells).filter_map(|(column, cell)| Some(((*column)?, cell)))
    }
}

/// The names in a header line, without a byte order mark, quotes or padding.
fn split(line: &[u8], delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(line);
    let names = reader.byte_headers().into_iter().flatten();
    names.map(|name| String::from_utf8_lossy(name).trim().trim_matches('"').to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Results;

    const RESULTS_CSV: &str = include_str!("../../tests/data/format-3/out/results.csv");

    /// A file of several batches, and its number of lines.
    fn long_file() -> (String, u64) {
        let (header, rows) = RESULTS_CSV.split_once('\n').unwrap();
        let copies = 3 * CHUNKS_PER_BATCH * CHUNK_BYTES as usize / rows.len();
        let text = format!("{header}\n{}", format!("{rows}\n").repeat(copies));
        let lines = text.lines().count() as u64;
        (text, lines)
    }

    fn read_text(
        text: &str,
        visit: impl FnMut(&mut <Results as CsvSchema>::Row<'_>, &Line) + Send,
    ) -> Result<(), String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(RESULTS), text).unwrap();
        read::<Results>(folder.path(), visit).map(drop).map_err(|error| error.to_string())
    }

    #[test]
    fn rows_come_in_order_with_their_line_numbers_and_spans() {
        let (text, _) = long_file();
        let mut expected = text.split_inclusive('\n').zip(1..).skip(1).filter(|(line, _)| *line != "\n");
        let read = read_text(&text, |row, line| {
            let span = line.span.clone().unwrap();
            let found = &text[span.start as usize..span.end as usize];
            assert_eq!(Some((found, line.number)), expected.next());
            assert!(found.starts_with(&row.case.id.to_string()));
        });
        assert_eq!((read, expected.next()), (Ok(()), None));
    }

    #[test]
    fn damage_far_into_a_file_is_named_by_its_line() {
        let (text, lines) = long_file();
        let error = read_text(&format!("{text}garbage\n{RESULTS_CSV}"), |_, _| {}).unwrap_err();
        assert!(error.contains(&format!("damaged at line {}: it has 1 cells", lines + 1)), "{error}");
    }
}
