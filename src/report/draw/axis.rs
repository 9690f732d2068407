//! Scales and their ticks.

use crate::spell::grouped;

/// The most labelled ticks on an axis.
const MAX_TICKS: f64 = 7.0;
/// The share of an axis left free at each end, so that no marker sits on the frame.
const MARGIN: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Count,
    /// Between 0 and 1, labelled in percent.
    Share,
    Log,
    /// Logarithmic, with ticks at whole numbers only.
    LogCount,
    /// Logarithmic, labelled in units of time.
    Seconds,
}

pub(crate) struct Axis {
    pub label: &'static str,
    /// The name of its column in the figure's CSV.
    pub column: &'static str,
    pub scale: Scale,
}

/// A scale stretched over some values.
pub(super) struct Ruler {
    scale: Scale,
    low: f64,
    high: f64,
}

/// A labelled mark on an axis.
pub(super) struct Tick {
    /// How far along it lies, from 0 to 1.
    pub share: f64,
    pub label: String,
}

impl Scale {
    fn is_log(self) -> bool {
        matches!(self, Self::Log | Self::LogCount | Self::Seconds)
    }

    fn forward(self, value: f64) -> f64 {
        if self.is_log() { value.log10() } else { value }
    }

    fn label(self, value: f64) -> String {
        match self {
            Self::Share => format!("{}%", number(value * 100.0)),
            Self::Seconds => {
                let units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)];
                let (name, unit) = units.into_iter().find(|(_, unit)| value >= unit * 0.999).unwrap_or(units[3]);
                format!("{} {name}", number(value / unit))
            }
            _ => number(value),
        }
    }
}

/// A round number as a tick shows it, with `^` before an exponent.
fn number(value: f64) -> String {
    let scientific = format!("{:.7e}", value.abs());
    let size: f64 = scientific.parse().unwrap_or(value);
    let sign = if value < 0.0 { "−" } else { "" };
    match scientific.split_once('e') {
        Some((digits, exponent)) if size != 0.0 && !(1e-3..1e6).contains(&size) => {
            let digits = digits.trim_end_matches('0').trim_end_matches('.');
            let factor = if digits == "1" { String::new() } else { format!("{digits}×") };
            format!("{sign}{factor}10^{}", exponent.replace('-', "−"))
        }
        _ if size.fract() == 0.0 => format!("{sign}{}", grouped(size as u64)),
        _ => format!("{sign}{size}"),
    }
}

impl Ruler {
    /// Just spans the values, as a colour bar does.
    pub fn tight(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let places = values.map(|value| scale.forward(value));
        let (low, high) = places.fold((f64::MAX, f64::MIN), |(low, high), place| (low.min(place), high.max(place)));
        let (low, high) = match scale {
            Scale::Share if high - low < 1e-3 => (0.0, 1.0),
            _ if low > high => (0.0, 1.0),
            _ if high - low > 1e-6 * high.abs() => (low, high),
            _ if scale.is_log() => (low - 0.3, high + 0.3),
            _ if low == 0.0 => (0.0, 1.0),
            _ => (low - 0.1 * low.abs(), high + 0.1 * high.abs()),
        };
        Self { scale, low, high }
    }

    /// Spans the values with a margin, and for shares all that they could be.
    pub fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let ends: &[f64] = if scale == Scale::Share { &[0.0, 1.0] } else { &[] };
        let Self { low, high, .. } = Self::tight(scale, values.chain(ends.iter().copied()));
        let margin = (high - low) * MARGIN;
        Self { scale, low: low - margin, high: high + margin }
    }

    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (self.scale.forward(value) - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let span = self.high - self.low;
        let mut values = match self.scale {
            _ if !self.scale.is_log() => round_steps(self.low, self.high),
            _ if span < 0.9 => round_steps(10f64.powf(self.low), 10f64.powf(self.high)),
            _ if span < 2.4 => self.in_each_decade(&[1, 2, 5], 1),
            _ => self.in_each_decade(&[1], (span / (MAX_TICKS + 1.0)).ceil() as i32),
        };
        if matches!(self.scale, Scale::Count | Scale::LogCount) {
            values.retain(|value| (value - value.round()).abs() < 1e-9);
        }
        values.into_iter().map(|value| Tick { share: self.share(value), label: self.scale.label(value) }).collect()
    }

    /// The unlabelled ticks that show an axis to be logarithmic.
    pub fn minor_ticks(&self) -> Vec<f64> {
        let multiples: &[u8] = match self.high - self.low {
            span if !self.scale.is_log() || span > 40.0 => return Vec::new(),
            span if span > 8.0 => &[1],
            _ => &[1, 2, 3, 4, 5, 6, 7, 8, 9],
        };
        self.in_each_decade(multiples, 1).into_iter().map(|value| self.share(value)).collect()
    }

    fn in_each_decade(&self, multiples: &[u8], stride: i32) -> Vec<f64> {
        (self.low.floor() as i32..=self.high.ceil() as i32)
            .filter(|decade| decade % stride == 0)
            .flat_map(|decade| multiples.iter().map(move |&multiple| f64::from(multiple) * 10f64.powi(decade)))
            .filter(|&value| (-1e-9..=1.0 + 1e-9).contains(&self.share(value)))
            .collect()
    }
}

/// The multiples of a round step that lie between two values.
fn round_steps(low: f64, high: f64) -> Vec<f64> {
    let least = (high - low) / (MAX_TICKS - 1.0);
    let decade = 10f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * decade >= least).unwrap_or(10.0);
    let (first, last) = ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
    (first..=last).map(|multiple| multiple as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_few_over_any_range() {
        for (scale, low, high, expected) in [
            (Scale::Seconds, 4e-7, 0.02, "1 µs, 10 µs, 100 µs, 1 ms, 10 ms"),
            (Scale::LogCount, 25.0, 64.0, "30, 40, 50, 60"),
            (Scale::LogCount, 9.0, 400.0, "10, 20, 50, 100, 200"),
            (Scale::LogCount, 1.0, 2.0, "1, 2"),
            (Scale::LogCount, 1.0, 1e15, "1, 1,000, 10^6, 10^9, 10^12, 10^15"),
            (Scale::Share, 0.4, 0.5, "0%, 20%, 40%, 60%, 80%, 100%"),
            (Scale::Linear, -6e7, 0.0, "−6×10^7, −4×10^7, −2×10^7, 0"),
            (Scale::Linear, 0.3, 0.3, "0.28, 0.3, 0.32"),
        ] {
            let ticks = Ruler::around(scale, [low, high].into_iter()).ticks();
            assert_eq!(ticks.into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(", "), expected);
        }
    }
}
