//! Axes: their scales, their ticks and the ticks' labels.

use super::font::{self, HALF_HEIGHT};
use super::scene::{Anchor, Point, Rect, Scene, Text};
use super::sheet::SMALL_FONT_SIZE;
use crate::output::words::{figures, percent};
use crate::text::{format_seconds, format_size, grouped};

/// The most labelled ticks on an axis.
const MAX_TICKS: f64 = 7.0;
/// The share of an axis left free at each end, so that no marker sits on the frame.
const END_MARGIN: f64 = 0.04;
/// The greatest width of a name on an axis, at a font size of 1. Longer names are shortened.
const LONGEST_NAME: f64 = 16.0;
/// The distance from a panel's edge to the labels of its ticks.
const LABEL_GAP: f64 = 4.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Unit {
    #[default]
    Plain,
    /// A count, which has ticks at whole numbers only.
    Whole,
    Percent,
    /// A percentage whose axis spans 0% to 100%.
    Share,
    Seconds,
    Bytes,
}

/// The ends of an axis, where the user has chosen them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Range {
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Range {
    pub fn holds(self, value: f64) -> bool {
        self.low.is_none_or(|low| low <= value) && self.high.is_none_or(|high| value <= high)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Axis {
    pub label: String,
    pub unit: Unit,
    pub is_log: bool,
    pub range: Range,
    /// The categories of an axis that is not numeric, which lie at 0, 1 and so on. A numeric axis has none.
    pub names: Vec<String>,
}

impl Unit {
    /// A measured value, to three figures unless it is whole.
    pub fn format(self, value: f64) -> String {
        match self {
            _ if value < 0.0 => format!("-{}", self.format(-value)),
            Self::Share | Self::Percent => percent(value),
            Self::Seconds => format_seconds(value),
            Self::Bytes => format_size(value as u64),
            _ if value.fract() == 0.0 && value < 1e9 => grouped(value as u64),
            _ => figures(value),
        }
    }

    fn tick(self, value: f64) -> Label {
        let in_units = |units: &[(&str, f64)]| {
            let (name, unit) = units.iter().find(|(_, unit)| value >= unit * 0.999).unwrap_or(&units[units.len() - 1]);
            Label::from(format!("{} {name}", round_decimal(value / unit)))
        };
        match self {
            Self::Share | Self::Percent => Label::from(format!("{}%", round_decimal(value * 100.0))),
            Self::Seconds if value > 0.0 => in_units(&[("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]),
            Self::Bytes if value > 0.0 => in_units(&[("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("B", 1.0)]),
            _ if value == 0.0 || (0.999e-3..1e6).contains(&value.abs()) => Label::from(round_decimal(value)),
            _ => scientific(value),
        }
    }
}

/// Formats a tick's value to eight significant digits, which hides floating-point error.
fn round_decimal(value: f64) -> String {
    let size: f64 = format!("{:.7e}", value.abs()).parse().unwrap_or(value);
    let sign = if value < 0.0 { "−" } else { "" };
    if size.fract() == 0.0 { format!("{sign}{}", grouped(size as u64)) } else { format!("{sign}{size}") }
}

fn scientific(value: f64) -> Label {
    let formatted = format!("{value:.7e}").replace('-', "−");
    let (digits, exponent) = formatted.split_once('e').unwrap_or((&formatted, ""));
    let content = match digits.trim_end_matches('0').trim_end_matches('.') {
        "1" => "10".into(),
        "−1" => "−10".into(),
        digits => format!("{digits}×10"),
    };
    Label { content, exponent: exponent.into() }
}

/// The mapping from values to positions along an axis. On a log axis, `low` and `high` are logarithms.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
}

impl<'a> Scale<'a> {
    /// A scale that spans the values with no margin, as a colour bar does.
    pub fn tight(axis: &'a Axis, values: impl Iterator<Item = f64>) -> Self {
        let position_of = |value: f64| if axis.is_log { value.log10() } else { value };
        let positions = values.filter(|&value| axis.range.holds(value)).map(position_of);
        let chosen_ends = [axis.range.low, axis.range.high].into_iter().flatten().map(position_of);
        let (mut low, mut high) = (f64::MAX, f64::MIN);
        for position in positions.filter(|position| position.is_finite()).chain(chosen_ends) {
            low = low.min(position);
            high = high.max(position);
        }
        let (low, high) = match axis.unit {
            _ if !axis.names.is_empty() => (-0.5, axis.names.len() as f64 - 0.5),
            _ if low > high => (0.0, 1.0),
            _ if high - low > 1e-6 * high.abs() => (low, high),
            _ if axis.is_log => (low - 0.3, high + 0.3),
            Unit::Share => (0.0, 1.0),
            Unit::Whole => (low - 1.0, high + 1.0),
            _ if low == 0.0 => (0.0, 1.0),
            _ => (low - 0.1 * low.abs(), high + 0.1 * high.abs()),
        };
        Self { axis, low, high }
    }

    /// A scale that spans the values with a margin. For shares on a linear axis, it spans 0% to 100%.
    pub fn around(axis: &'a Axis, values: impl Iterator<Item = f64>) -> Self {
        let ends: &[f64] = if axis.unit == Unit::Share && !axis.is_log { &[0.0, 1.0] } else { &[] };
        let Self { low, high, .. } = Self::tight(axis, values.chain(ends.iter().copied()));
        let margin = if axis.names.is_empty() { (high - low) * END_MARGIN } else { 0.0 };
        Self { axis, low: low - margin, high: high + margin }
    }

    /// How far along the axis a value lies, from 0 to 1 if it is in view. On a log axis, zero lies far below 0.
    pub fn share(&self, value: f64) -> f64 {
        let position = if self.axis.is_log { value.max(0.0).log10() } else { value };
        ((position - self.low) / (self.high - self.low)).clamp(-100.0, 100.0)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        if !self.axis.names.is_empty() {
            return name_ticks(&self.axis.names);
        }
        let span = self.high - self.low;
        let mut values = match span {
            _ if !self.axis.is_log => round_steps(self.low, self.high),
            ..0.5 => round_steps(10f64.powf(self.low), 10f64.powf(self.high)),
            ..1.0 => self.in_each_decade(&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], 1),
            ..2.4 => self.in_each_decade(&[1.0, 2.0, 5.0], 1),
            _ => self.in_each_decade(&[1.0], (span / (MAX_TICKS + 1.0)).ceil() as i32),
        };
        if self.axis.unit == Unit::Whole {
            values.retain(|value| (value - value.round()).abs() < 1e-9);
        }
        self.ticks_at(values)
    }

    pub fn ticks_at(&self, values: impl IntoIterator<Item = f64>) -> Vec<Tick> {
        values.into_iter().map(|value| Tick { share: self.share(value), label: self.axis.unit.tick(value) }).collect()
    }

    /// The unlabelled ticks that show an axis to be logarithmic.
    pub fn minor_ticks(&self) -> Vec<f64> {
        let multiples: &[f64] = match self.high - self.low {
            span if !self.axis.is_log || span > 40.0 => return Vec::new(),
            span if span > 8.0 => &[1.0],
            _ => &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
        };
        self.in_each_decade(multiples, 1).into_iter().map(|value| self.share(value)).collect()
    }

    fn in_each_decade(&self, multiples: &[f64], stride: i32) -> Vec<f64> {
        (self.low.floor() as i32..=self.high.ceil() as i32)
            .filter(|decade| decade % stride == 0)
            .flat_map(|decade| multiples.iter().map(move |&multiple| multiple * 10f64.powi(decade)))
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
    (first..=last).take(2 * MAX_TICKS as usize).map(|multiple| multiple as f64 * step).collect()
}

#[derive(Clone, Debug)]
pub(super) struct Label {
    pub content: String,
    pub exponent: String,
}

impl From<String> for Label {
    fn from(content: String) -> Self {
        Self { content, exponent: String::new() }
    }
}

impl Label {
    fn at(&self, at: Point, anchor: Anchor) -> Text {
        Text { exponent: self.exponent.clone(), ..Text::new(&self.content, at, SMALL_FONT_SIZE, anchor) }
    }

    fn width(&self) -> f64 {
        self.at((0.0, 0.0), Anchor::Start).width()
    }
}

/// A labelled mark on an axis.
#[derive(Clone, Debug)]
pub(super) struct Tick {
    /// How far along the axis the tick lies, from 0 to 1.
    pub share: f64,
    pub label: Label,
}

/// The ticks of one axis, no closer than their labels allow.
#[derive(Default)]
pub(super) struct Ticks {
    pub all: Vec<Tick>,
    /// Whether the labels of a horizontal axis are turned to read from the bottom up.
    is_rotated: bool,
}

impl Ticks {
    /// The ticks whose labels fit along a vertical axis of some length.
    pub fn vertical(ticks: &[Tick], length: f64) -> Self {
        Self { all: thin_ticks(ticks, length, |_| SMALL_FONT_SIZE * 1.15), is_rotated: false }
    }

    /// The ticks whose labels fit along a horizontal axis. Names are rotated before any of them is left out.
    pub fn horizontal(ticks: &[Tick], length: f64, are_names: bool) -> Self {
        let unrotated = thin_ticks(ticks, length, |label| label.width() + 4.0);
        if are_names && unrotated.len() < ticks.len() {
            return Self { is_rotated: true, ..Self::vertical(ticks, length) };
        }
        Self { all: unrotated, is_rotated: false }
    }

    /// The room that some labels need beside a panel.
    pub fn label_width(ticks: &[Tick]) -> f64 {
        LABEL_GAP + 1.0 + ticks.iter().map(|tick| tick.label.width()).fold(0.0, f64::max)
    }

    /// The room that the labels need below a panel.
    pub fn label_height(&self) -> f64 {
        if self.is_rotated { Self::label_width(&self.all) + 2.0 } else { LABEL_GAP + SMALL_FONT_SIZE + 3.0 }
    }

    pub fn write_beside(&self, scene: &mut Scene, panel: Rect) {
        for Tick { share, label } in &self.all {
            let y = panel.bottom() - share * panel.height + HALF_HEIGHT * SMALL_FONT_SIZE;
            scene.write(label.at((panel.left - LABEL_GAP, y), Anchor::End));
        }
    }

    pub fn write_below(&self, scene: &mut Scene, panel: Rect) {
        for Tick { share, label } in &self.all {
            let (x, y) = (panel.left + share * panel.width, panel.bottom() + LABEL_GAP);
            scene.write(match self.is_rotated {
                true => Text { is_rotated: true, ..label.at((x + HALF_HEIGHT * SMALL_FONT_SIZE, y), Anchor::End) },
                false => {
                    label.at((x.min(scene.width - label.width() / 2.0 - 0.5), y + SMALL_FONT_SIZE), Anchor::Middle)
                }
            });
        }
    }
}

/// Keeps every nth tick, for the smallest n that leaves each label the `room` that it needs along the axis.
fn thin_ticks(ticks: &[Tick], length: f64, room: impl Fn(&Label) -> f64) -> Vec<Tick> {
    let are_apart = |(one, next): (&Tick, &Tick)| {
        (next.share - one.share).abs() * length >= (room(&one.label) + room(&next.label)) / 2.0
    };
    let fits = |&stride: &usize| ticks.iter().zip(ticks.iter().skip(stride)).step_by(stride).all(are_apart);
    ticks.iter().step_by((1..).find(fits).unwrap_or(1)).cloned().collect()
}

/// A tick in the middle of each name's slot.
pub(super) fn name_ticks(names: &[String]) -> Vec<Tick> {
    let tick = |(index, name): (usize, &String)| Tick {
        share: (index as f64 + 0.5) / names.len() as f64,
        label: font::shortened(name, LONGEST_NAME).into(),
    };
    names.iter().enumerate().map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_few_over_any_range() {
        for (unit, is_log, low, high, expected) in [
            (Unit::Seconds, true, 4e-7, 0.02, "1 µs, 10 µs, 100 µs, 1 ms, 10 ms"),
            (Unit::Bytes, true, 900.0, 2e6, "1 kB, 10 kB, 100 kB, 1 MB"),
            (Unit::Whole, true, 25.0, 64.0, "30, 40, 50, 60"),
            (Unit::Whole, true, 6.0, 20.0, "7, 10, 15, 20"),
            (Unit::Whole, true, 9.0, 400.0, "10, 20, 50, 100, 200"),
            (Unit::Whole, true, 1.0, 2.0, "1, 2"),
            (Unit::Whole, true, 1.0, 1e15, "1, 1,000, 10^6, 10^9, 10^12, 10^15"),
            (Unit::Share, false, 0.4, 0.5, "0%, 20%, 40%, 60%, 80%, 100%"),
            (Unit::Plain, false, -6e7, 0.0, "−6×10^7, −4×10^7, −2×10^7, 0"),
            (Unit::Plain, false, 0.3, 0.3, "0.28, 0.3, 0.32"),
        ] {
            let axis = Axis { unit, is_log, ..Axis::default() };
            let ticks = Scale::around(&axis, [low, high].into_iter()).ticks();
            let text = |Tick { label, .. }: &Tick| {
                format!("{}^{}", label.content, label.exponent).trim_end_matches('^').to_owned()
            };
            assert_eq!(Vec::from_iter(ticks.iter().map(text)).join(", "), expected);
        }
    }

    #[test]
    fn values_keep_their_significant_digits() {
        let formatted = [0.000_435, 0.0, 0.5, -12.345, 4096.0].map(|value| Unit::Plain.format(value));
        assert_eq!(formatted, ["0.000435", "0", "0.500", "-12.3", "4,096"]);
    }
}
