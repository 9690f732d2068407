//! Durations and sizes.

use std::time::Duration;

use super::{InputError, parse_scaled, refusal};

const SECOND: u64 = 1_000_000_000;
const DAY: u64 = 86_400 * SECOND;
const MAX_DAYS: u64 = 3650;

const TIME_UNITS: &[(&[&str], u64)] = &[
    (&["ns"], 1),
    (&["us", "µs", "μs"], 1_000),
    (&["ms"], 1_000_000),
    (&["", "s", "sec", "secs", "second", "seconds"], SECOND),
    (&["m", "min", "mins", "minute", "minutes"], 60 * SECOND),
    (&["h", "hr", "hrs", "hour", "hours"], 3600 * SECOND),
    (&["d", "day", "days"], DAY),
];

// A lone letter is binary, as Slurm and coreutils have it.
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

fn parse_quantity(text: &str, units: &[(&[&str], u64)]) -> Option<u128> {
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let (_, unit) = units.iter().find(|(names, _)| names.contains(&&text[number.len()..]))?;
    Some(parse_scaled(number.trim(), *unit)?.whole)
}

/// Reads a duration such as `200ms`, `1.5 min` or a bare number of seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, InputError> {
    match parse_quantity(text, TIME_UNITS) {
        Some(nanos) if nanos <= u128::from(MAX_DAYS * DAY) => Ok(Duration::from_nanos(nanos as u64)),
        Some(_) => Err(refusal!("`{text}` is past the limit of {MAX_DAYS} days for a duration")),
        None => Err(refusal!("`{text}` is not a duration; give a number and us, ms, s, min or h, as in \"1.5 min\"")),
    }
}

/// Reads a number of bytes such as `512MiB` or `2 GB`.
pub(crate) fn parse_size(text: &str) -> Result<u64, InputError> {
    parse_quantity(text, SIZE_UNITS)
        .map(|bytes| u64::try_from(bytes).unwrap_or(u64::MAX))
        .ok_or_else(|| refusal!("`{text}` is not a size; give bytes, or a number and kB, MB, GB, KiB, MiB or GiB"))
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
    fn sizes_tell_decimal_from_binary() {
        assert_eq!(parse_size("2 GB"), Ok(2_000_000_000));
        assert_eq!(parse_size("1.5KiB"), Ok(1536));
        assert!(parse_size("lots").is_err());
    }
}
