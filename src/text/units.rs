//! Reads durations and sizes: a number in any spelling that configs allow, and then a unit.

use std::time::Duration;

use super::number::{check_quantity_comma, check_separators};
use super::{InputError, input_error, parse_scaled};

const SECOND: u64 = 1_000_000_000;
const DAY: u64 = 86_400 * SECOND;
const MAX_DAYS: u64 = 3650;

const TIME_UNITS: &[(&[&str], u64)] = &[
    (&["ns", "nanoseconds"], 1),
    (&["us", "µs", "μs", "microseconds"], 1_000),
    (&["ms", "msec", "millis", "milliseconds"], 1_000_000),
    (&["", "s", "sec", "secs", "second", "seconds"], SECOND),
    (&["m", "min", "mins", "minute", "minutes"], 60 * SECOND),
    (&["h", "hr", "hrs", "hour", "hours"], 3600 * SECOND),
    (&["d", "day", "days"], DAY),
];

// A lone letter is a binary unit, as it is in Slurm and coreutils.
const SIZE_UNITS: &[(&[&str], u64)] = &[
    (&["", "b", "bytes"], 1),
    (&["kb"], 1_000),
    (&["mb"], 1_000_000),
    (&["gb"], 1_000_000_000),
    (&["tb"], 1_000_000_000_000),
    (&["kib", "k"], 1 << 10),
    (&["mib", "m"], 1 << 20),
    (&["gib", "g"], 1 << 30),
    (&["tib", "t"], 1 << 40),
];

/// Reads a quantity as a count of the smallest of `units`, or returns `None` if the text is no such quantity.
fn parse_quantity(text: &str, units: &[(&[&str], u64)]) -> Result<Option<u128>, InputError> {
    let typed = text.trim().to_lowercase();
    let (number, unit_name) = typed.split_at(typed.trim_end_matches(char::is_alphabetic).len());
    let number = number.trim();
    let Some(&(_, unit)) = units.iter().find(|(names, _)| names.contains(&unit_name)) else { return Ok(None) };
    // `1.500s` is a plain decimal, but a byte and a nanosecond have no fractions.
    if unit == 1 {
        check_separators(number)?;
    }
    check_quantity_comma(text.trim(), number)?;
    Ok(parse_scaled(number, unit).map(|scaled| scaled.whole))
}

/// Reads a duration such as `200ms`, `1.5 min` or a bare number of seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, InputError> {
    match parse_quantity(text, TIME_UNITS)? {
        Some(nanos) if nanos <= u128::from(MAX_DAYS * DAY) => Ok(Duration::from_nanos(nanos as u64)),
        Some(_) => Err(input_error!("`{text}` is past the limit of {MAX_DAYS} days for a duration")),
        None => {
            Err(input_error!("`{text}` is not a duration; give a number and us, ms, s, min or h, as in \"1.5 min\""))
        }
    }
}

/// Reads a number of bytes such as `512MiB` or `2 GB`.
pub(crate) fn parse_size(text: &str) -> Result<u64, InputError> {
    parse_quantity(text, SIZE_UNITS)?
        .map(|bytes| u64::try_from(bytes).unwrap_or(u64::MAX))
        .ok_or_else(|| input_error!("`{text}` is not a size; give bytes, or a number and kB, MB, GB, KiB, MiB or GiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_exact() {
        for (text, micros) in [("1.5 min", 90_000_000), ("50us", 50), ("0.29", 290_000), ("1e3 MS", 1_000_000)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_micros(micros)), "{text}");
        }
        assert!(parse_duration("1e30h").unwrap_err().0.contains("limit"));
        assert!(parse_duration("-1s").is_err() && parse_duration("s").is_err());
    }

    #[test]
    fn a_point_is_decimal_where_the_unit_has_fractions_and_a_comma_never() {
        assert_eq!(parse_duration("1.500s"), Ok(Duration::from_millis(1500)));
        assert_eq!(parse_size("1.500GB"), Ok(1_500_000_000));
        assert!(parse_size("1.500").unwrap_err().0.ends_with("write 1500"));
        assert!(parse_duration("1,5 min").unwrap_err().0.ends_with(r#"write "1.5 min""#));
        assert!(parse_duration("1,500ms").unwrap_err().0.ends_with(r#"write "1500ms" or "1.500ms""#));
        assert!(parse_size("1,000,000kB").unwrap_err().0.ends_with(r#"write "1000000kB""#));
    }

    #[test]
    fn sizes_tell_decimal_from_binary() {
        assert_eq!(parse_size("2 GB"), Ok(2_000_000_000));
        assert_eq!(parse_size("1.5KiB"), Ok(1536));
        assert!(parse_size("lots").is_err());
    }
}
