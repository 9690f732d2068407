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

/// Spells a time to three figures, in the unit that suits it.
pub(crate) fn spell_seconds(seconds: f64) -> String {
    let units =
        [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0)];
    if seconds == 0.0 { "0 s".into() } else { spell(seconds, &units) }
}

/// Spells a number of bytes to three figures, in the unit that suits it.
pub(crate) fn spell_size(bytes: u64) -> String {
    spell(bytes as f64, &[("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)])
}

fn spell(quantity: f64, units: &[(&str, f64)]) -> String {
    let (name, unit) = units.iter().rfind(|(_, unit)| quantity >= *unit).unwrap_or(&units[0]);
    let number = quantity / unit;
    let scale = 10f64.powi((2 - number.log10().floor().max(0.0) as i32).max(0));
    format!("{} {name}", (number * scale).round() / scale)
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

    #[test]
    fn quantities_are_spelt_to_three_figures() {
        assert_eq!(spell_seconds(0.000_012_345), "12.3 us");
        assert_eq!(spell_seconds(90.0), "1.5 min");
        assert_eq!(spell_size(345_678_901), "346 MB");
        assert_eq!(spell_size(0), "0 B");
    }
}
