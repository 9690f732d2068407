//! Telling that another program has dropped digits from a row.

use std::f64::consts::LN_10;

use crate::record::ColumnType;

/// A spreadsheet writes whole numbers in full below this.
const FULLY_WRITTEN: f64 = 1e11;
/// A spreadsheet keeps this many digits, and fills up with zeros.
const SPREADSHEET_DIGITS: usize = 15;
/// The relative error of pandas' quick parser.
const PARSER_ERROR: f64 = 1e-11;

/// Whether a count or a time was `cell` only to the digits shown, as in `1.29157E+19`.
pub(super) fn is_rounded_number(kind: ColumnType, cell: &str) -> bool {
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
pub(super) fn is_rounded_probability(value: f64, log10: f64, was_saved_again: bool) -> bool {
    if value == 0.0 {
        // Below the range of a double the logarithm stands alone, and all but never has so few digits.
        let is_in_range = log10 > f64::MIN_POSITIVE.log10();
        return is_in_range || (was_saved_again && log10.is_finite() && last_place(log10) > 1e-12 * log10.abs());
    }
    let gap = (value.log10() - log10).abs();
    // Another machine's logarithm may differ in its last bit.
    if gap <= f64::EPSILON * log10.abs() {
        return false;
    }
    let relative_rounding = last_place(value) / 2.0 / value + PARSER_ERROR;
    let log_rounding = if log10.fract() == 0.0 { 0.5 } else { last_place(log10) / 2.0 };
    gap <= -(-relative_rounding).ln_1p() / LN_10 + log_rounding + PARSER_ERROR * log10.abs()
}

/// What one in the last digit of a number's shortest spelling is worth.
fn last_place(number: f64) -> f64 {
    let spelt = format!("{:e}", number.abs());
    let (mantissa, exponent) = spelt.split_once('e').unwrap_or((&spelt, "0"));
    10f64.powi(exponent.parse::<i32>().unwrap_or(0) - mantissa.len().saturating_sub(2) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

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
