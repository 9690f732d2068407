//! Whole and decimal numbers, read exactly.
//!
//! Countries disagree on whether a point or a comma separates thousands or decimals. Every check of such a separator
//! is in this file, and each refuses the number with the ways to write it instead of guessing.

use std::ops::RangeInclusive;

use super::{InputError, bail, ensure, grouped, input_error};

/// Reads a whole number such as `12`, `1_000`, `1e6` or `2.5e3`. `1.000` is ambiguous, and refused.
pub(crate) fn parse_integer(text: &str) -> Result<u64, InputError> {
    let text = text.trim();
    check_separators(text)?;
    match parse_scaled(text, 1) {
        Some(Scaled { whole, exact: true }) => u64::try_from(whole)
            .map_err(|_| input_error!("`{text}` is past the limit of {} for a number", grouped(u64::MAX))),
        Some(_) => Err(input_error!("`{text}` has a fraction; give a whole number")),
        None if text.starts_with('-') => Err(input_error!("`{text}` is negative; give a whole number from 0 up")),
        None => Err(input_error!("`{text}` is not a whole number; write one like 12, 1_000 or 1e6")),
    }
}

/// Reads a number of some `things` that must lie within a range.
pub(crate) fn parse_within<T: TryFrom<u64>>(
    text: &str,
    range: RangeInclusive<u64>,
    things: &str,
) -> Result<T, InputError> {
    let (number, least, most) = (parse_integer(text)?, range.start(), grouped(*range.end()));
    let end = if *range.end() == u64::MAX { "up".to_owned() } else { format!("to {most}") };
    ensure!(number >= *least, "{number} {things} are too few; give a number from {least} {end}");
    let fitting = number.try_into().ok().filter(|_| range.contains(&number));
    fitting.ok_or_else(|| input_error!("`{text}` is past the limit of {most} {things}"))
}

/// Whether the text is a decimal number, of either sign.
pub(crate) fn is_number(text: &str) -> bool {
    let text = text.trim();
    parse_scaled(text.strip_prefix('-').unwrap_or(text), 1).is_some()
}

/// A decimal number times a unit.
pub(crate) struct Scaled {
    /// The product, rounded down. A product that is too large is `u128::MAX`.
    pub whole: u128,
    /// Whether the rounding dropped nothing.
    pub exact: bool,
}

/// Reads a decimal number from 0 up and multiplies it by `unit`, or returns `None` if the text is no such number.
///
/// This works on the digits, because floats would round 0.29 × 100 down to 28.
pub(crate) fn parse_scaled(text: &str, unit: u64) -> Option<Scaled> {
    let text = text.strip_prefix('+').unwrap_or(text).replace('_', "");
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, i64::from(exponent.parse::<i32>().ok()?)),
        None => (text.as_str(), 0),
    };
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if integer.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let digits = integer
        .chars()
        .chain(fraction.chars())
        .try_fold(0u128, |sum, digit| Some(sum.saturating_mul(10).saturating_add(digit.to_digit(10)?.into())))?;
    let scaled = digits.saturating_mul(unit.into());
    let shift = exponent - fraction.len() as i64;
    let power = 10u128.saturating_pow(shift.unsigned_abs().min(64) as u32);
    Some(if shift >= 0 {
        Scaled { whole: scaled.saturating_mul(power), exact: true }
    } else {
        Scaled { whole: scaled / power, exact: scaled % power == 0 && scaled != u128::MAX }
    })
}

/// Whether `text` is a number in groups of three digits, as `1.000` is for `.` and `12,345,678` for `,`.
pub(crate) fn is_grouped(text: &str, separator: char) -> bool {
    let text = text.strip_prefix('+').unwrap_or(text);
    let Some((head, groups)) = text.split_once(separator) else { return false };
    let head_fits = (1..=3).contains(&head.len()) && leading_digits(head) == head.len() && !head.starts_with('0');
    head_fits && groups.split(separator).all(|group| group.len() == 3 && leading_digits(group) == 3)
}

/// Refuses a whole number that seems to have its thousands separated.
pub(super) fn check_separators(text: &str) -> Result<(), InputError> {
    let Some(separator) = ['.', ',', ' ', '\'', '’', '\u{202f}'].into_iter().find(|&mark| is_grouped(text, mark))
    else {
        return Ok(());
    };
    let joined = text.replace(separator, "");
    Err(match text.strip_suffix(".000").filter(|units| !units.contains('.')) {
        Some(units) => input_error!("`{text}` could mean {joined} or {units}; write one of those"),
        None => input_error!("`{text}` seems to separate its thousands; write {joined}"),
    })
}

/// Refuses a quantity such as `1,5 min`, whose `number` has a comma, with each thing that it could mean.
pub(super) fn check_quantity_comma(quantity: &str, number: &str) -> Result<(), InputError> {
    let may_be_decimal = number.contains(',') && is_number(&number.replacen(',', ".", 1));
    let decimal = quantity.replace(',', ".");
    let joined = quantity.replace(',', "");
    let advice = match (is_grouped(number, ','), may_be_decimal) {
        (false, false) => return Ok(()),
        (true, true) => format!("\"{joined}\" or \"{decimal}\""),
        (true, false) => format!("\"{joined}\""),
        (false, true) => format!("\"{decimal}\""),
    };
    Err(input_error!("`{quantity}` has a comma; write {advice}"))
}

/// Refuses a list of decimal numbers or ranges that has `0,5` in it, which may be one number or two.
pub(crate) fn check_decimal_commas(text: &str) -> Result<(), InputError> {
    if text.trim().starts_with('[') {
        return Ok(());
    }
    let is_digits = |text: &str| !text.is_empty() && leading_digits(text) == text.len();
    let ends_number = |letter: char| !letter.is_ascii_digit() && !",.".contains(letter);
    let numbers = text.split("..").flat_map(|part| part.split(ends_number));
    for (whole, rest) in numbers.filter_map(|number| number.split_once(',')) {
        if is_digits(whole) && is_digits(rest) {
            bail!("`{whole},{rest}` may be one number or two; write {whole}.{rest}, or [{whole}, {rest}]");
        }
    }
    Ok(())
}

/// Refuses a list of whole numbers or ranges in which a comma may separate thousands, not items.
pub(crate) fn check_list_commas(text: &str) -> Result<(), InputError> {
    let text = text.trim();
    let is_bracketed = text.starts_with('[');
    let is_in_run = |letter: char| letter.is_ascii_digit() || matches!(letter, ',' | '_' | 'e' | 'E');
    let mut joined = String::new();
    let mut could_be_list = true;
    for piece in text.split_inclusive(|letter| !is_in_run(letter)) {
        let run = piece.trim_end_matches(|letter| letter == ',' || !is_in_run(letter));
        // A group such as 000 or 050 cannot be an item of a list.
        let has_padded_group = run.split(',').skip(1).any(|item| item.starts_with('0') && leading_digits(item) == 3);
        could_be_list &= !has_padded_group;
        if has_padded_group || (!is_bracketed && is_grouped(run, ',')) {
            joined += &without_thousands_commas(piece);
        } else {
            joined += piece;
        }
    }
    if joined == text {
        return Ok(());
    }
    let joined = quoted_unless_number(&joined);
    if !could_be_list {
        bail!("`{text}` seems to separate its thousands; write {joined}");
    }
    let items: Vec<&str> = text.split(',').map(str::trim).collect();
    let list = items.join(", ");
    Err(input_error!(
        "the commas in `{text}` could separate thousands or items; write {joined}, or \"[{list}]\" for a list"
    ))
}

fn without_thousands_commas(run: &str) -> String {
    let mut joined = String::new();
    for (index, item) in run.split(',').enumerate() {
        let is_group = leading_digits(item) == 3 || item.starts_with("00");
        if index > 0 && !is_group {
            joined.push(',');
        }
        joined += item;
    }
    joined
}

/// Quotes advice so that it can be pasted into both a config and a shell.
fn quoted_unless_number(text: &str) -> String {
    if leading_digits(text) == text.len() { text.into() } else { format!("\"{}\"", text.replace(['"', '\''], "")) }
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_read_in_every_usual_spelling() {
        for (text, value) in [("12", 12), (" 1_000 ", 1000), ("1e6", 1_000_000), ("2.5E3", 2500), ("8.0", 8)] {
            assert_eq!(parse_integer(text), Ok(value), "{text}");
        }
        assert_eq!(parse_integer("9007199254740993"), Ok((1 << 53) + 1));
    }

    #[test]
    fn separated_thousands_are_refused_with_the_number_to_write() {
        assert_eq!(parse_integer("1.000").unwrap_err().0, "`1.000` could mean 1000 or 1; write one of those");
        for (text, joined) in
            [("1.500", 1500), ("1.000.000", 1_000_000), ("10,100", 10_100), ("2 000", 2000), ("1'000", 1000)]
        {
            assert!(parse_integer(text).unwrap_err().0.ends_with(&format!("write {joined}")), "{text}");
        }
        for (text, value) in [("0.000", 0), ("1000.000", 1000), ("1.0000", 1), ("1.500e3", 1500)] {
            assert_eq!(parse_integer(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn refusals_name_their_cause() {
        for (text, cause) in [("1.5", "fraction"), ("-3", "negative"), ("1e30", "limit"), ("", "not a whole")] {
            assert!(parse_integer(text).unwrap_err().0.contains(cause), "{text}");
        }
    }
}
