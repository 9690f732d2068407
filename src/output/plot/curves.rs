//! A measure against a column, with a curve for each value of another.

use std::collections::HashMap;

use itertools::Itertools;

use super::labels::{caption, cell};
use super::points::{Point, PointSet, nothing_for};
use super::thinning::{keep_best_curves, leave_out, thin};
use super::{Figure, Plot, labels};
use crate::analysis::stats::Interval;
use crate::analysis::{Cases, Factor, Key, Level, Mark, Measure, Quantity};
use crate::output::draw::{Axis, Chart, ChartPanel, ChartPoint, Join, Series, Style, Unit};
use crate::output::words::{if_any, listed};
use crate::record::Status;
use crate::text::table::{Table, row};
use crate::text::{InputError, bail, input_error};

/// A line through more shares than this would be a blur, if most of them rest on few cases.
const DENSE: usize = 40;
const FEW_CASES: u64 = 4;
/// How much of a name's slot its curves' points take up, side by side.
const SLOT_SHARE: f64 = 0.7;

pub(super) fn draw(plot: &Plot, cases: &Cases) -> Result<Figure, InputError> {
    let data = cases.data;
    let mut set = shown_points(plot, cases)?;
    keep_best_curves(&mut set, plot.top.unwrap_or(Plot::DEFAULT_TOP));

    let values = set.points.iter().filter_map(|point| point.estimate.value);
    let y = plot.y.applied_to(labels::quantity_axis(&set.quantity, values), "y")?;
    let x = plot.x.applied_to(labels::factor_axis(data, &set.x, y.is_log && set.quantity.is_cost()), "x")?;
    let along = |(index, level): (usize, &Level)| match x.names.is_empty() {
        true => level.number().unwrap_or_default(),
        false => index as f64,
    };
    let xs = Vec::from_iter(set.x.all.iter().enumerate().map(along));
    let is_below_log_y = |point: &Point| y.is_log && point.estimate.value.is_some_and(|value| value <= 0.0);
    let keeps_zeros = set.quantity.measure == Measure::Failure;
    if keeps_zeros && set.points.iter().any(is_below_log_y) {
        set.comments.notes.push("A point without a failure lies on the lower edge.".into());
    }
    let has_no_log = |point: &Point| (x.is_log && xs[point.x] <= 0.0) || (is_below_log_y(point) && !keeps_zeros);
    leave_out(&mut set, has_no_log, "at zero or below, which a log axis lacks");
    if set.points.iter().all(|point| point.estimate.value.is_none()) {
        bail!("no point is above zero, as a log axis needs; leave out --log-x and --log-y");
    }
    thin(&mut set, plot.max_points.unwrap_or(usize::MAX), |index| if x.is_log { xs[index].ln() } else { xs[index] });
    set.note_differences();
    if !set.points.iter().any(|point| x.range.holds(xs[point.x])) {
        bail!("no point lies within --x-range; widen it");
    }
    let is_off =
        |point: &&Point| x.range.holds(xs[point.x]) && point.estimate.value.is_some_and(|it| !y.range.holds(it));
    let off_the_scale = if_any(set.points.iter().filter(is_off).count(), "point");
    set.comments.notes.extend(off_the_scale.map(|points| format!("Off the scale: {points}.")));

    let join = join(&mut set, &x, &y);
    let panels = panels(&set, &xs, join, y.unit);
    note_half_way(&mut set, &xs);
    let is_flat = set.points.iter().map(|point| (point.estimate.value, point.estimate.mark)).all_equal();
    let sheet = plot.sheet(set.title(!set.row.factor.is_solver()), &set.comments);
    let points = table(plot, &set, y.unit);
    Ok(Figure { scene: Chart { sheet, x, y, join, panels }.draw()?, points, comments: set.comments, is_flat })
}

/// The points that have a value or a failure to show.
fn shown_points<'a>(plot: &Plot, cases: &Cases<'a>) -> Result<PointSet<'a>, InputError> {
    let data = cases.data;
    let quantity = Quantity::named(&plot.y.name, data).map_err(|error| match Factor::named(&plot.y.name, data) {
        Ok(_) => input_error!("`{}` is a column, so --y needs --fill MEASURE too, for a heat map", plot.y.name),
        Err(_) => error,
    })?;
    let [facet, color, x] =
        [plot.facet.as_deref().unwrap_or("none"), plot.color.as_deref().unwrap_or("solver"), &plot.x.name]
            .map(|name| Factor::named(name, data));
    // The nodes of a walk that gave up tell how far it got, which is worth a curve. Its time tells nothing more.
    let counts_give_ups = quantity.measure == Measure::Nodes;
    let mut set = PointSet::new(plot, cases, Quantity { counts_give_ups, ..quantity }, [facet?, color?, x?])?;
    let gave_up = |point: &Point| point.records.iter().any(|record| record.status == Status::GaveUp);
    if counts_give_ups && set.points.iter().any(|point| point.estimate.value.is_some() && gave_up(point)) {
        set.comments.notes.push("Cases that gave up count with the nodes that they spent.".into());
    }
    if set.points.iter().all(|point| point.estimate.value.is_none()) {
        return Err(nothing_for(&plot.y.name));
    }
    set.points.retain(|point| point.estimate.mark != Some(Mark::Impossible));
    let is_skipped = |point: &Point| point.estimate.mark == Some(Mark::Skipped);
    leave_out(&mut set, is_skipped, "whose cases were skipped");
    Ok(set)
}

/// For tours against holes, says where each curve first falls through one half, by a straight line between two points.
fn note_half_way(set: &mut PointSet, xs: &[f64]) {
    if set.quantity.measure != Measure::Exists || set.x.factor.column() != "holes" || set.panels().count() > 1 {
        return;
    }
    let crossing = |curve: &[Point]| {
        let positions = Vec::from_iter(curve.iter().filter_map(|point| Some((xs[point.x], point.estimate.value?))));
        let &[(left, above), (right, below)] =
            positions.array_windows().find(|[one, next]| one.1 >= 0.5 && next.1 < 0.5)?;
        let holes = left + (right - left) * (above - 0.5) / (above - below);
        let holes = if labels::is_percent(&set.x) { format!("{:.1}%", 100.0 * holes) } else { format!("{holes:.1}") };
        Some(match caption(set.data, &set.row, curve[0].row).as_str() {
            "" => format!("{holes} holes"),
            curve => format!("{holes} holes for {curve}"),
        })
    };
    let crossings = Vec::from_iter(set.points.chunk_by(|a, b| a.row == b.row).filter_map(crossing));
    if !crossings.is_empty() {
        set.comments.remarks.insert(0, format!("Half of the boards have a tour at about {}.", listed(crossings)));
    }
}

/// The chart's panels. `xs` has the position of each level of x. A solver keeps one style throughout a sweep.
fn panels(set: &PointSet, xs: &[f64], join: Join, unit: Unit) -> Vec<ChartPanel> {
    let data = set.data;
    let shown = set.points.iter().map(|point| point.row).sorted().dedup().collect_vec();
    let series = |points: &[Point], rows_at: &HashMap<usize, Vec<usize>>| {
        let point = |point: &Point| ChartPoint {
            x: xs[point.x] + if join == Join::Nothing { offset_in_slot(point.row, &rows_at[&point.x]) } else { 0.0 },
            y: point.estimate.value,
            spread: point.estimate.spread.filter(|_| !matches!(join, Join::RunningMean(_))),
            bound: point.estimate.mark == Some(Mark::LowerBound),
            tip: set.tip(point, unit),
        };
        let row = points[0].row;
        let rank = shown.partition_point(|&other| other < row);
        let style = match set.row.all[row].keys[..] {
            [Key::Listed(solver, _)] if set.row.factor.is_solver() => Style::of_index(solver),
            _ if set.row.span().is_some() => Style::of_rank(rank, shown.len()),
            _ => Style::of_index(rank),
        };
        Series { label: caption(data, &set.row, row), style, points: points.iter().map(point).collect() }
    };
    let panel = |(heading, points): (String, &[Point])| {
        let mut rows_at: HashMap<usize, Vec<usize>> = HashMap::new();
        points.iter().for_each(|point| rows_at.entry(point.x).or_default().push(point.row));
        let curves = points.chunk_by(|a, b| a.row == b.row);
        ChartPanel { heading, series: curves.map(|curve| series(curve, &rows_at)).collect() }
    };
    set.panels().map(panel).collect()
}

fn join(set: &mut PointSet, x: &Axis, y: &Axis) -> Join {
    let curves = set.points.chunk_by(|a, b| (a.panel, a.row) == (b.panel, b.row));
    let longest = curves.map(<[Point]>::len).max().unwrap_or(0);
    let sparse = set.points.iter().filter(|point| point.estimate.count <= FEW_CASES).count();
    // Labels are names, but they follow one another in time.
    if !x.names.is_empty() && set.x.factor.column() != "label" {
        Join::Nothing
    } else if y.unit == Unit::Share && longest > DENSE && 2 * sparse > set.points.len() {
        let reach = (longest / 20).max(5);
        set.comments.notes.push(format!("Each line is a running mean of {} points.", 2 * reach + 1));
        Join::RunningMean(reach)
    } else {
        Join::Lines
    }
}

/// On an axis of names, the curves with a point in one slot stand side by side. This gives the offset of `row`.
fn offset_in_slot(row: usize, rows: &[usize]) -> f64 {
    SLOT_SHARE * ((rows.partition_point(|&other| other < row) as f64 + 0.5) / rows.len() as f64 - 0.5)
}

fn table(plot: &Plot, set: &PointSet, unit: Unit) -> Table {
    let columns = ["series", &set.x.factor.name, plot.y.name.trim(), "low", "high", "mark"];
    set.table(&columns, unit, |point| {
        let [low, high] = Interval::ends(point.estimate.spread);
        let mark = point.estimate.mark.map(|mark| if mark == Mark::LowerBound { "lower_bound" } else { "failed" });
        let x = cell(set.data, &set.x, point.x, point.estimate.example);
        row![caption(set.data, &set.row, point.row), x, point.estimate.value, low, high, mark]
    })
}
