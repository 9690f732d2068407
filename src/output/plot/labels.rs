//! A figure's title, and the labels, units and scales that suit its columns and its measure.

use super::AxisRequest;
use crate::analysis::{Cases, Dataset, FactorKind, Key, Levels, Measure, Quantity, Record};
use crate::board::Piece;
use crate::output::draw::{Axis, Range, Unit};
use crate::output::words::{capitalised, describe, describe_board, kind_of_shape};
use crate::record::Instance;
use crate::text::table::Cell;
use crate::text::{InputError, bail, grouped};

/// Whether the levels are shares of holes, which read best in percent.
pub(super) fn is_percent(levels: &Levels) -> bool {
    let numbers = || levels.all.iter().filter_map(|level| level.number());
    levels.factor.column() == "holes" && numbers().all(|number| number < 1.0)
}

/// A level as written on an axis: `8`, `10%` or `torus`.
pub(super) fn value(data: &Dataset, levels: &Levels, index: usize) -> String {
    let level = &levels.all[index];
    let instance = data.instance(level.example);
    match (&levels.factor.kind, level.number()) {
        (FactorKind::Nothing, _) => String::new(),
        (FactorKind::Solver(names), _) => names[level.example.solver()].clone(),
        (FactorKind::Size, _) => format!("{}x{}", instance.rows, instance.cols),
        (FactorKind::Board, _) => describe_board(&instance),
        (FactorKind::Instance, _) => describe(&Instance { k: None, ..instance }),
        (_, Some(share)) if is_percent(levels) => format!("{}%", (share * 1e10).round() / 1e8),
        (FactorKind::Column(column), _) => match level.keys[0] {
            Key::Empty => "none".into(),
            Key::Bool(closed) if column == "closed" => if closed { "closed" } else { "open" }.into(),
            Key::Int(number) if ["k", "squares"].contains(&column.as_str()) => grouped(number),
            Key::Decimal(number) if (1e-4..1e9).contains(&number.abs()) => number.to_string(),
            key => key.to_string(),
        },
    }
}

/// A level as written in a legend or a heading: `n = 8` or `torus`.
pub(super) fn caption(data: &Dataset, levels: &Levels, index: usize) -> String {
    let (value, name) = (value(data, levels, index), &levels.factor.name);
    match levels.factor.column() {
        "" => value,
        _ if levels.all[index].keys[0] == Key::Empty => format!("no {name}"),
        "problem" | "board_shape" | "shape" | "piece" | "closed" => value,
        _ => format!("{name} = {value}"),
    }
}

/// A level as written in the CSV row of a point that has this case.
pub(super) fn cell<'a>(data: &'a Dataset, levels: &Levels<'a>, index: usize, record: &Record) -> Cell<'a> {
    match levels.factor.kind {
        FactorKind::Column(_) => levels.all[index].keys[0].into(),
        FactorKind::Solver(_) if levels.factor.name.eq_ignore_ascii_case("solver") => {
            data.variant(record).solver.into()
        }
        _ => value(data, levels, index).into(),
    }
}

/// What some instances have in common, as in `Tour: warnsdorff on rect 8x8, closed`.
pub(super) fn title<'a>(data: &'a Dataset, cases: impl Iterator<Item = &'a Record>, who: Option<String>) -> String {
    let instances = Vec::from_iter(Cases::new(data, cases).instances());
    let first = data.instance(instances[0]);
    let shared = |same: fn(&Instance, &Instance) -> bool| instances.iter().all(|it| same(&first, &data.instance(it)));
    let joined = |parts: &[Option<String>], gap: &str| {
        Some(Vec::from_iter(parts.iter().flatten().map(String::as_str)).join(gap)).filter(|text| !text.is_empty())
    };
    let shape = match () {
        () if shared(|a, b| a.board_shape == b.board_shape) => Some(first.board_shape),
        () if shared(|a, b| kind_of_shape(a) == kind_of_shape(b)) => Some(kind_of_shape(&first)),
        () => None,
    };
    let size = shared(|a, b| (a.rows, a.cols) == (b.rows, b.cols)).then(|| format!("{}x{}", first.rows, first.cols));
    let subject = [
        joined(&[who, joined(&[shape.map(String::from), size], " ")], " on "),
        (first.piece != Piece::KNIGHT.name() && shared(|a, b| a.piece == b.piece)).then(|| first.piece.into()),
        shared(|_, it| it.closed == Some(true)).then(|| "closed".into()),
        shared(|_, it| it.start_square().is_none()).then(|| "any start".into()),
        shared(|_, it| it.end().is_some()).then(|| "given end".into()),
        first.k.filter(|_| shared(|a, b| a.k == b.k)).map(|k| format!("k = {}", grouped(k))),
    ];
    let problem = shared(|a, b| a.problem == b.problem).then(|| capitalised(first.problem.name()));
    joined(&[problem, joined(&subject, ", ")], ": ").unwrap_or_default()
}

/// Values that span this factor may be better on a log axis.
const WIDE: f64 = 16.0;
/// Answers that span this factor go on a log axis.
const VAST: f64 = 1e4;

impl AxisRequest {
    /// The `default` axis, changed as the user asked. `option` is the axis's name in the flags.
    pub(super) fn applied_to(&self, default: Axis, option: &str) -> Result<Axis, InputError> {
        let ends = [self.range.low, self.range.high];
        let reaches_zero = ends.into_iter().flatten().any(|end| end <= 0.0);
        if !default.names.is_empty() && (self.is_log == Some(true) || self.range != Range::default()) {
            let name = &self.name;
            bail!("`{name}` has a slot for each value, so no --log-{option} or --{option}-range; use --where");
        }
        if reaches_zero && self.is_log == Some(true) {
            bail!("a log axis has no zero; begin --{option}-range above it");
        }
        Ok(Axis {
            label: self.label.clone().unwrap_or(default.label),
            is_log: self.is_log.unwrap_or(default.is_log && !reaches_zero),
            range: self.range,
            ..default
        })
    }
}

/// An axis with a slot for each level.
pub(super) fn slot_axis(data: &Dataset, levels: &Levels) -> Axis {
    let names = (0..levels.all.len()).map(|index| value(data, levels, index)).collect();
    Axis { label: label(levels), names, ..Axis::default() }
}

/// The axis for a factor. It is logarithmic for numbers that were chosen by doubling, and for sizes against a
/// logarithmic cost, where a power law is then a straight line.
pub(super) fn factor_axis(data: &Dataset, levels: &Levels, is_against_log: bool) -> Axis {
    let Some((least, most)) = levels.span() else { return slot_axis(data, levels) };
    let numbers = Vec::from_iter(levels.all.iter().filter_map(|level| level.number()));
    let middle = (numbers[(numbers.len() - 1) / 2] * numbers[numbers.len() / 2]).sqrt();
    let is_doubling = most >= WIDE * least && middle < least + (most - least) / 4.0 && numbers.len() > 2;
    let is_size = ["rows", "cols", "squares", "k"].contains(&levels.factor.column());
    let unit = match () {
        () if is_percent(levels) => Unit::Percent,
        () if numbers.iter().all(|number| number.fract() == 0.0) => Unit::Whole,
        () => Unit::Plain,
    };
    let is_log = least > 0.0 && (is_doubling || (is_size && is_against_log));
    Axis { label: label(levels), unit, is_log, ..Axis::default() }
}

fn label(levels: &Levels) -> String {
    let label = match (levels.factor.column(), levels.factor.name.as_str()) {
        (_, "n") => "side, n",
        (_, "m") => "rows, m",
        ("squares", _) => "board size in squares",
        ("k", _) => "moves, k",
        ("holes", _) if is_percent(levels) => "holes, as a share of the board",
        ("start_row", _) => "start row",
        ("start_col", _) => "start column",
        (_, name) => name,
    };
    label.into()
}

pub(super) fn quantity_axis(quantity: &Quantity, values: impl Iterator<Item = f64>) -> Axis {
    let (least, most) = values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)));
    let is_vast = most >= VAST * least;
    let (label, unit, is_log) = match quantity.measure {
        Measure::Success => ("solvable cases solved", Unit::Share, false),
        Measure::Failure => ("solvable cases not solved", Unit::Share, true),
        Measure::Coverage => ("squares visited, on average", Unit::Percent, false),
        Measure::Exists => ("instances with a tour", Unit::Share, false),
        Measure::Time => ("CPU time", Unit::Seconds, true),
        Measure::Wall => ("wall time", Unit::Seconds, true),
        Measure::Nodes => ("nodes", Unit::Whole, true),
        Measure::Memory => ("peak memory", Unit::Bytes, true),
        Measure::Probability if quantity.is_logarithm => ("log10 of the chance of staying", Unit::Plain, false),
        Measure::Probability => ("chance of staying on the board", Unit::Plain, false),
        Measure::Tours if quantity.is_logarithm => ("log10 of the number of tours", Unit::Plain, false),
        Measure::Tours => ("tours", Unit::Whole, is_vast),
        _ => (quantity.measure.name(), Unit::Plain, is_vast),
    };
    // No failure at all is common, and lies on the edge of the axis.
    let fits_log = least > 0.0 || quantity.measure == Measure::Failure;
    Axis { label: label.into(), unit, is_log: is_log && fits_log, ..Axis::default() }
}
