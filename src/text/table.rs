//! A table of typed cells, printed as text, CSV or JSON.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use comfy_table::{CellAlignment, presets};

/// A typed cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Empty,
    Int(u64),
    Float(f64),
    Bool(bool),
    Text(Cow<'a, str>),
    Code(Code),
}

/// A few letters and digits that need no allocation: an id or a move order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code {
    bytes: [u8; 17],
    length: u8,
}

impl Code {
    pub fn new<const N: usize>(ascii: [u8; N]) -> Self {
        let mut bytes = [0; 17];
        bytes[..N].copy_from_slice(&ascii);
        Self { bytes, length: N as u8 }
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).unwrap_or_default()
    }
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Empty => Cell::Empty,
            Self::Int(number) => Cell::Int(number),
            Self::Float(number) => Cell::Float(number),
            Self::Bool(truth) => Cell::Bool(truth),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Code(code) => Cell::Code(code),
        }
    }

    /// Hands `take` the cell's text for a CSV. Text is on one line and never a formula. A float round-trips, and always
    /// shows a point or an exponent, since readers guess a column's type from its first rows.
    #[inline]
    pub fn format<T>(&self, take: impl FnOnce(&str) -> T) -> T {
        match self {
            Self::Empty => take(""),
            Self::Int(number) => take(itoa::Buffer::new().format(*number)),
            Self::Float(number) => take(ryu::Buffer::new().format(*number)),
            Self::Code(code) => take(code.as_str()),
            Self::Bool(truth) => take(if *truth { "TRUE" } else { "FALSE" }),
            Self::Text(text) => take(&escape_formula(text)),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match self {
            Self::Empty => serde_json::Value::Null,
            Self::Text(text) if text.is_empty() => serde_json::Value::Null,
            Self::Int(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Bool(truth) => (*truth).into(),
            Self::Text(text) => text.as_ref().into(),
            Self::Code(code) => code.as_str().into(),
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
            || matches!(self, Self::Code(code) if code.bytes[0].is_ascii_digit())
            || matches!(self, Self::Text(text) if text.starts_with(|first: char| first.is_ascii_digit() || first == '<'))
    }
}

/// Text with spaces for its line breaks, its control codes and the two other characters that XML cannot hold.
pub(crate) fn one_line(text: &str) -> String {
    let is_unfit = |character: char| character.is_control() || "\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(character);
    text.replace(is_unfit, " ")
}

/// Text on one line, with a leading apostrophe if a spreadsheet would run it as a formula.
#[inline]
fn escape_formula(text: &str) -> Cow<'_, str> {
    let begins_as_word = text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric);
    if begins_as_word && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let line = one_line(text);
    if line.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{line}").into() } else { line.into() }
}

macro_rules! cell_from {
    ($($type:ty => $variant:ident),+) => {$(
        impl<'a> From<$type> for Cell<'a> {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

cell_from!(u8 => Int, u32 => Int, u64 => Int, f64 => Float, bool => Bool, &'a str => Text, String => Text);

impl From<usize> for Cell<'_> {
    fn from(count: usize) -> Self {
        Self::Int(count as u64)
    }
}

/// The cells of a row, from values of any types.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::text::table::Cell::from($value)),*] };
}
pub(crate) use row;

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Lines of a CSV, gathered in memory.
pub(crate) struct CsvLines {
    writer: csv::Writer<Vec<u8>>,
    record: csv::ByteRecord,
}

impl Default for CsvLines {
    fn default() -> Self {
        let writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        Self { writer, record: csv::ByteRecord::new() }
    }
}

impl CsvLines {
    /// Adds a line, and gives its span in [`CsvLines::bytes`].
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Range<u64> {
        let start = self.bytes().len() as u64;
        self.record.clear();
        for cell in cells {
            cell.format(|text| self.record.push_field(text.as_bytes()));
        }
        self.writer.write_byte_record(&self.record).expect("writing to memory cannot fail");
        self.writer.flush().expect("writing to memory cannot fail");
        start..self.bytes().len() as u64
    }

    pub fn bytes(&self) -> &[u8] {
        self.writer.get_ref()
    }
}

/// Writes one line of a CSV, for output that is too long to gather in a [`Table`].
pub(crate) fn write_csv_line<'a>(cells: impl IntoIterator<Item = Cell<'a>>, out: &mut dyn Write) -> io::Result<()> {
    let mut line = CsvLines::default();
    line.push(cells);
    out.write_all(line.bytes())
}

/// Named columns, and rows with a cell for each.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell<'static>>>,
}

impl Table {
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) {
        self.rows.push(cells.into_iter().map(Cell::into_owned).collect());
    }

    /// Makes integers of the column at this index, if its numbers are all whole.
    pub fn make_whole(&mut self, index: usize) {
        let is_whole = |cell: &Cell| !matches!(*cell, Cell::Float(number) if number as u64 as f64 != number);
        if self.rows.iter().all(|row| is_whole(&row[index])) {
            for row in &mut self.rows {
                if let Cell::Float(number) = row[index] {
                    row[index] = Cell::Int(number as u64);
                }
            }
        }
    }

    /// Whether the column at this index holds only numbers, and so is set to the right.
    pub fn is_numeric(&self, index: usize) -> bool {
        self.rows.iter().all(|row| row[index].is_number() || row[index] == Cell::Empty)
    }

    /// The table aligned for a terminal, with columns of numbers to the right.
    pub fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.columns);
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| cell.format(str::to_owned))));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            column.set_cell_alignment(if self.is_numeric(index) { CellAlignment::Right } else { CellAlignment::Left });
        }
        table.trim_fmt() + "\n"
    }

    pub fn csv(&self) -> Vec<u8> {
        let mut lines = CsvLines::default();
        lines.push(self.columns.iter().map(|name| name.as_str().into()));
        for row in &self.rows {
            lines.push(row.iter().cloned());
        }
        lines.bytes().into()
    }

    /// Each row as an object.
    pub fn json_rows(&self) -> impl Iterator<Item = serde_json::Value> {
        self.rows.iter().map(|row| self.columns.iter().cloned().zip(row.iter().map(Cell::json)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        for (text, written) in
            [("=1+1", "'=1+1"), ("\t@SUM", "' @SUM"), ("\u{1}-2", "' -2"), ("a\r\nb", "a  b"), ("é=", "é=")]
        {
            assert_eq!(Cell::from(text).format(str::to_owned), written);
        }
    }

    #[test]
    fn a_whole_decimal_shows_its_point_and_only_awkward_text_is_quoted() {
        let mut lines = CsvLines::default();
        lines.push([1.0.into(), 1e20.into(), 1u64.into(), Cell::Empty, "a b".into(), "say \"a, b\"".into()]);
        assert_eq!(lines.bytes(), b"1.0,1e20,1,,a b,\"say \"\"a, b\"\"\"\n");
    }

    #[test]
    fn floats_round_trip() {
        for number in [0.0, 10.0, 100.5, 0.1 + 0.2, 1e-300, 1e20, f64::NEG_INFINITY] {
            assert_eq!(Cell::from(number).format(str::parse), Ok(number));
        }
    }
}
