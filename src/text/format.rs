//! Counts, times, sizes and shell commands, formatted for a reader.

/// Formats a count with commas between the thousands.
pub(crate) fn grouped(count: impl TryInto<u64>) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        count @ 0..1000 => count.to_string(),
        count => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Formats a count with its noun, as in `1 case` and `1,024 cases`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub(crate) fn format_duration(time: std::time::Duration) -> String {
    format_seconds(time.as_secs_f64())
}

/// Formats a time to three figures, in the unit that suits it.
pub(crate) fn format_seconds(seconds: f64) -> String {
    let units =
        [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0)];
    if seconds == 0.0 { "0 s".into() } else { to_three_figures(seconds, &units) }
}

/// Formats a number of bytes to three figures, in the unit that suits it.
pub(crate) fn format_size(bytes: u64) -> String {
    to_three_figures(bytes as f64, &[("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)])
}

fn to_three_figures(quantity: f64, units: &[(&str, f64)]) -> String {
    let (name, unit) = units.iter().rfind(|(_, unit)| quantity >= *unit).unwrap_or(&units[0]);
    let number = quantity / unit;
    let scale = 10f64.powi((2 - number.log10().floor().max(0.0) as i32).max(0));
    format!("{} {name}", (number * scale).round() / scale)
}

/// Quotes a word for a shell, if it needs quotes.
#[cfg(feature = "harness")]
pub(crate) fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}

/// Joins words into a command line, quoting those that need it.
#[cfg(feature = "harness")]
pub(crate) fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_formatted_to_three_figures() {
        assert_eq!(format_seconds(0.000_012_345), "12.3 us");
        assert_eq!(format_seconds(90.0), "1.5 min");
        assert_eq!(format_size(345_678_901), "346 MB");
        assert_eq!(format_size(0), "0 B");
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!([999, 1000, 12_005_060].map(grouped), ["999", "1,000", "12,005,060"]);
    }
}
