//! One model of a table, and its renderings.

use std::borrow::Cow;
use std::io::{self, Write};

use comfy_table::{CellAlignment, presets};

/// A typed cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Empty,
    Int(u64),
    Float(f64),
    Bool(bool),
    Text(Cow<'a, str>),
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Empty => Cell::Empty,
            Self::Int(number) => Cell::Int(number),
            Self::Float(number) => Cell::Float(number),
            Self::Bool(truth) => Cell::Bool(truth),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
        }
    }

    /// Hands `take` the cell as a CSV has it. Floats round-trip, and text is on one line and never a formula.
    #[inline]
    pub fn spell<T>(&self, take: impl FnOnce(&str) -> T) -> T {
        match self {
            Self::Empty => take(""),
            Self::Int(number) => take(itoa::Buffer::new().format(*number)),
            Self::Float(number) => {
                let mut buffer = ryu::Buffer::new();
                let digits = buffer.format(*number);
                take(digits.strip_suffix(".0").unwrap_or(digits))
            }
            Self::Bool(truth) => take(if *truth { "TRUE" } else { "FALSE" }),
            Self::Text(text) => take(&inert(text)),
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
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
            || matches!(self, Self::Text(text) if text.starts_with(|first: char| first.is_ascii_digit() || first == '<'))
    }
}

/// Text with spaces for its line breaks, its control codes and the two other letters that XML cannot hold.
pub(crate) fn one_line(text: &str) -> String {
    let is_unfit = |letter: char| letter.is_control() || "\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(letter);
    text.replace(is_unfit, " ")
}

/// Text on one line, with a leading apostrophe if a spreadsheet would run it as a formula.
#[inline]
fn inert(text: &str) -> Cow<'_, str> {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if !formula && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let line = one_line(text);
    if line.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{line}").into() } else { line.into() }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Int(number)
    }
}

impl From<u32> for Cell<'_> {
    fn from(number: u32) -> Self {
        Self::Int(number.into())
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<bool> for Cell<'_> {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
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

    /// Whether the column at this place holds only numbers, and so is set to the right.
    pub fn is_numeric(&self, place: usize) -> bool {
        self.rows.iter().all(|row| row[place].is_number() || row[place] == Cell::Empty)
    }

    /// Aligned for a terminal, with columns of numbers to the right.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.columns);
        table
            .add_rows(self.rows.iter().map(|row| row.iter().map(|cell| cell.spell(str::to_owned)).collect::<Vec<_>>()));
        for (place, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(place) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(out, "{}", table.trim_fmt())
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        // In memory first, since the csv crate would hide a closed pipe inside an error of its own.
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.columns.iter().map(|name| inert(name).into_owned()))?;
        for row in &self.rows {
            writer.write_record(row.iter().map(|cell| cell.spell(str::to_owned)))?;
        }
        writer.flush()?;
        out.write_all(writer.get_ref())
    }

    /// Each row as an object.
    pub fn json_rows(&self) -> impl Iterator<Item = serde_json::Value> {
        self.rows.iter().map(|row| self.columns.iter().cloned().zip(row.iter().map(Cell::json)).collect())
    }

    /// An object on each line.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        self.json_rows().try_for_each(|row| writeln!(out, "{row}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        for (text, spelt) in
            [("=1+1", "'=1+1"), ("\t@SUM", "' @SUM"), ("\u{1}-2", "' -2"), ("a\r\nb", "a  b"), ("é=", "é=")]
        {
            assert_eq!(Cell::from(text).spell(str::to_owned), spelt);
        }
    }

    #[test]
    fn floats_round_trip() {
        for number in [0.0, 10.0, 100.5, 0.1 + 0.2, 1e-300, 1e20, f64::NEG_INFINITY] {
            assert_eq!(Cell::from(number).spell(str::parse), Ok(number));
        }
    }
}
