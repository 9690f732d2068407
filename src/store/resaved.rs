//! Cells as a spreadsheet, pandas or R saves them, and the digits that they may lose on the way.

use std::borrow::Cow;
use std::f64::consts::LN_10;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::reader::{Header, Line};
use crate::record::{ColumnType, CsvSchema, Role};
use crate::text::{counted, parse_scaled};

/// What other programs write for an empty cell.
const MISSING: [&str; 7] = ["NA", "NaN", "nan", "<NA>", "None", "null", "NULL"];
/// A spreadsheet writes whole numbers in full below this.
const FULLY_WRITTEN: f64 = 1e11;
/// A spreadsheet keeps this many digits, and fills up with zeros.
const SPREADSHEET_DIGITS: usize = 15;
/// The relative error of pandas' quick parser.
const PARSER_ERROR: f64 = 1e-11;

/// Whether a line has knightsweep's own quotes, line end and decimals. Parsing it shows whether the other cells are too.
pub(super) fn may_be_as_written(header: &Header, cells: &StringRecord, line: &[u8]) -> bool {
    let unquoted_bytes = cells.as_slice().len() + cells.len();
    let needed_quotes = || -> usize {
        let quoted = cells.iter().filter(|cell| cell.contains([',', '"']));
        quoted.map(|cell| 2 + cell.matches('"').count()).sum()
    };
    let has_own_quotes = line.len() == unquoted_bytes || line.len() == unquoted_bytes + needed_quotes();
    let has_own_end = line.ends_with(b"\n") && !line.ends_with(b"\r\n");
    // Format 1 wrote a whole decimal without its point.
    let has_own_decimals = || !header.is_current || header.decimals.iter().all(|&index| is_own_decimal(&cells[index]));
    !header.is_resaved && has_own_quotes && has_own_end && has_own_decimals()
}

/// Whether a decimal may be as knightsweep writes it: Python writes `1e-05`, and a spreadsheet `10` or `0.50`.
fn is_own_decimal(text: &str) -> bool {
    match text.bytes().position(|byte| byte == b'e' || byte == b'E') {
        Some(index) => !["E", "e+", "e-0"].iter().any(|foreign| text[index..].starts_with(foreign)),
        None if text.ends_with('0') => text.ends_with(".0"),
        None => text.is_empty() || text == "-inf" || text.contains('.'),
    }
}

/// Fills `normalized` with the cells of a line as knightsweep would write them.
pub(super) fn normalize(header: &Header, cells: &StringRecord, normalized: &mut StringRecord) {
    normalized.clear();
    for (column, cell) in header.columns.iter().zip(cells) {
        let kind = column.map_or(ColumnType::Text, |column| column.kind);
        normalized.push_field(&normalize_cell(kind, cell.trim_end_matches('\r'), header.delimiter));
    }
}

/// A cell that makes no sense, or has two meanings, is left as it is for the parser to refuse.
fn normalize_cell(kind: ColumnType, cell: &str, delimiter: u8) -> Cow<'_, str> {
    let text = cell.trim();
    match kind {
        _ if MISSING.contains(&text) => "".into(),
        ColumnType::Text => cell.into(),
        ColumnType::Boolean if text == "1" => "TRUE".into(),
        ColumnType::Boolean if text == "0" => "FALSE".into(),
        ColumnType::Boolean => text.to_ascii_uppercase().into(),
        // A spreadsheet takes `-inf` for a formula with an unknown name.
        ColumnType::Decimal if text.starts_with("#N") && text.ends_with('?') => "-inf".into(),
        ColumnType::Decimal => text.replace(',', ".").into(),
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) => text.into(),
        _ => whole_number(text, delimiter).map_or(text.into(), Into::into),
    }
}

/// Reads `8.0` and `1e+05`, but not `8.000` where that may be eight thousand.
fn whole_number(text: &str, delimiter: u8) -> Option<String> {
    let thousands_mark = if delimiter == b';' { '.' } else { ',' };
    if text.split_once(thousands_mark).is_some_and(|(_, rest)| rest.len() == 3) {
        return None;
    }
    let number = parse_scaled(&text.replace(',', "."), 1)?;
    number.exact.then(|| number.whole.to_string())
}

/// The rows of a file that have lost digits.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} was saved again by a program that dropped digits from {}, first from `{column}` on line {first_line}",
    path.display(),
    counted(*rows, "row")
)]
pub(crate) struct LostDigits {
    path: PathBuf,
    rows: u64,
    first_line: u64,
    column: &'static str,
}

impl LostDigits {
    /// Counts a line of the file at `path`, if it has lost digits.
    pub(super) fn note(so_far: &mut Option<Self>, path: &Path, line: &Line) {
        if let Some(column) = line.rounded {
            let first = || Self { path: path.into(), rows: 0, first_line: line.number, column };
            so_far.get_or_insert_with(first).rows += 1;
        }
    }
}

/// The first measured column of a line that has lost digits. The ids vouch for the case's own columns.
pub(super) fn rounded_number(header: &Header, cells: &StringRecord) -> Option<&'static str> {
    let mut measured =
        header.pair_with(cells).filter(|(column, _)| matches!(column.role, Role::Outcome | Role::Sample));
    measured.find(|(column, cell)| is_rounded_number(column.kind, cell.trim())).map(|(column, _)| column.name)
}

/// The name of the probability's column, if the row's probability has lost digits.
pub(super) fn rounded_probability<S: CsvSchema>(row: &S::Row<'_>, was_saved_again: bool) -> Option<&'static str> {
    let probability = S::probability(row)?;
    is_rounded_probability(probability.value, probability.log10, was_saved_again).then_some("probability")
}

/// Whether a count or a time was `cell` only to the digits shown, as in `1.29157E+19`.
fn is_rounded_number(kind: ColumnType, cell: &str) -> bool {
    let is_number = matches!(kind, ColumnType::Integer | ColumnType::Count | ColumnType::Decimal);
    let Some(value) = cell.replace(',', ".").parse::<f64>().ok().filter(|value| is_number && value.is_finite()) else {
        return false;
    };
    match cell.split_once(['e', 'E']) {
        _ if kind != ColumnType::Decimal && value >= 2f64.powi(53) && cell.contains(['.', ',', 'e', 'E']) => true,
        Some((mantissa, _)) => {
            let shown = mantissa.bytes().filter(u8::is_ascii_digit).count();
            value >= FULLY_WRITTEN && value >= 10f64.powi(shown as i32)
        }
        None => {
            let beyond = cell.get(SPREADSHEET_DIGITS..).filter(|rest| kind == ColumnType::Count && !rest.is_empty());
            beyond.is_some_and(|rest| rest.bytes().all(|digit| digit == b'0') && rest.len() > 1)
        }
    }
}

/// Whether a probability and its logarithm, each of which fixes the other, agree only to the digits that they show.
/// Two that do not agree even so were edited, and not rounded.
fn is_rounded_probability(value: f64, log10: f64, was_saved_again: bool) -> bool {
    if value == 0.0 {
        // Below the range of a double the logarithm stands alone, and all but never has so few digits.
        let is_in_range = log10 > f64::MIN_POSITIVE.log10();
        return is_in_range || (was_saved_again && log10.is_finite() && last_digit_value(log10) > 1e-12 * log10.abs());
    }
    let gap = (value.log10() - log10).abs();
    // Another machine's logarithm may differ in its last bit.
    if gap <= f64::EPSILON * log10.abs() {
        return false;
    }
    let relative_rounding = last_digit_value(value) / 2.0 / value + PARSER_ERROR;
    let log_rounding = if log10.fract() == 0.0 { 0.5 } else { last_digit_value(log10) / 2.0 };
    gap <= -(-relative_rounding).ln_1p() / LN_10 + log_rounding + PARSER_ERROR * log10.abs()
}

/// The value of a unit in the last digit of a number's shortest decimal form.
fn last_digit_value(number: f64) -> f64 {
    let text = format!("{:e}", number.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    10f64.powi(exponent.parse::<i32>().unwrap_or(0) - mantissa.len().saturating_sub(2) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_normalized_only_where_they_have_one_meaning() {
        for (kind, cell, normalized) in [
            (ColumnType::Boolean, "True", "TRUE"),
            (ColumnType::Boolean, "FALSCH", "FALSCH"),
            (ColumnType::Integer, "8.0", "8"),
            (ColumnType::Integer, "1e+05", "100000"),
            (ColumnType::Integer, "8.5", "8.5"),
            (ColumnType::Integer, "8.000", "8.000"),
            (ColumnType::Count, &"9".repeat(50), &"9".repeat(50)),
            (ColumnType::Digits, "81726354,0", "81726354"),
            (ColumnType::Decimal, "0,25", "0.25"),
            (ColumnType::Decimal, "#NAME?", "-inf"),
            (ColumnType::Text, "NA", ""),
        ] {
            assert_eq!(normalize_cell(kind, cell, b';'), normalized);
        }
    }

    #[test]
    fn only_numbers_that_lost_digits_are_rounded() {
        for (cell, is_rounded) in [
            ("1.29157E+19", true),
            ("1.2915658669929761e+19", true),
            ("12915658669929700000", true),
            ("9007199254740994.0", true),
            ("1,32674E+13", true),
            ("12915658669929760610", false),
            ("13267364410532.0", false),
            ("1.3267364410532e13", false),
            ("1e+05", false),
        ] {
            assert_eq!(is_rounded_number(ColumnType::Count, cell), is_rounded, "{cell}");
        }
    }

    #[test]
    fn a_rounded_probability_is_told_from_a_whole_one_and_from_an_edit() {
        let third = 1.0 / 3.0f64;
        for (value, log10, is_rounded) in [
            (third, third.log10(), false),
            (0.333333, -0.477121, true),
            (0.333333, third.log10(), true),
            (0.25, -0.602059991, true),
            (0.0, -9.2, true),
            (0.0, -12417.29, true),
            (0.0, -12417.29123456789, false),
            (0.0, f64::NEG_INFINITY, false),
            (0.26, 0.25f64.log10(), false),
        ] {
            assert_eq!(is_rounded_probability(value, log10, true), is_rounded, "{value} {log10}");
        }
    }
}
