//! A heat map of a measure over two columns.

use itertools::Itertools;

use super::labels::cell;
use super::points::{Point, PointSet};
use super::{AxisRequest, Figure, Plot, PlotKind, labels};
use crate::analysis::stats::Interval;
use crate::analysis::{Cases, Factor, Levels, Mark, Measure, Quantity};
use crate::output::draw::{Axis, Heat, HeatCell, HeatMap, HeatPanel, Range, Unit};
use crate::output::words::if_any;
use crate::record::Instance;
use crate::text::table::{Table, row};
use crate::text::{InputError, bail, counted};

/// A board with a longer side shows only the rows and columns that have a case.
const MAX_SIDE: u32 = 1000;

/// The most panels whose best cell is named.
const MAX_REMARKS: usize = 4;

pub(super) fn draw(plot: &Plot, cases: &Cases) -> Result<Figure, InputError> {
    let data = cases.data;
    let quantity = Quantity::named(&plot.fill.name, data)?;
    let (y, x) = (Factor::named(&plot.y.name, data)?, Factor::named(&plot.x.name, data)?);
    let has_solver = x.is_solver() || y.is_solver();
    // A cell that pooled solvers would describe none of them.
    let default_facet = if has_solver || quantity.is_answer() { "none" } else { "solver" };
    let facet = Factor::named(plot.facet.as_deref().unwrap_or(default_facet), data)?;
    let mut cases = cases.clone();
    for (factor, range) in [(&x, plot.x.range), (&y, plot.y.range)] {
        cases = within(&cases, factor, range)?;
    }
    let mut set = PointSet::new(plot, &cases, quantity, [facet, y, x])?;
    set.note_differences();

    let is_share = set.quantity.measure.is_achievement();
    let heat = |point: &Point| match (point.estimate.mark, point.estimate.value) {
        (None, Some(value)) if plot.kind == PlotKind::Heat => Heat::Value(value),
        (None, _) => Heat::Solved,
        (Some(Mark::LowerBound), _) if is_share => Heat::Skipped,
        (Some(Mark::LowerBound | Mark::Limited), _) => Heat::Limited,
        (Some(Mark::Skipped), _) => Heat::Skipped,
        (Some(Mark::Failed), _) => Heat::Failed,
        (Some(Mark::Impossible), _) => Heat::Impossible,
    };
    let values =
        Vec::from_iter(set.points.iter().filter(|it| it.estimate.mark.is_none()).filter_map(|it| it.estimate.value));
    let fill = plot.fill.applied_to(labels::quantity_axis(&set.quantity, values.iter().copied()), "fill")?;
    let off = values.iter().filter(|&&value| !fill.range.holds(value) || (fill.is_log && value <= 0.0)).count();
    set.comments.notes.extend(if_any(off, "cell").map(|cells| format!("Off the scale, in its end colours: {cells}.")));

    let is_board =
        matches!((set.x.factor.column(), set.row.factor.column()), ("start_col", "start_row") | ("end_col", "end_row"));
    let x = Lines::new(&set, &set.x, is_board.then_some(|instance| instance.cols));
    let y = Lines::new(&set, &set.row, is_board.then_some(|instance| instance.rows));
    let panel = |(heading, points): (String, &[Point])| {
        let cell = |point: &Point| HeatCell {
            x: x.indices[point.x],
            y: y.indices[point.row],
            heat: heat(point),
            tip: set.tip(point, fill.unit),
        };
        let best = best_points(&set, points).first().and_then(|point| point.estimate.value);
        HeatPanel { heading, cells: points.iter().map(cell).collect(), best }
    };
    let panels = set.panels().map(panel).collect();
    let remarks = set.panels().filter_map(|(_, points)| describe_best(&set, points, fill.unit));
    let remarks = Vec::from_iter(remarks.take(MAX_REMARKS));
    let is_flat = set.points.iter().map(heat).all_equal();
    set.comments.remarks.extend(remarks);
    let unranged = |request: &AxisRequest| AxisRequest { range: Range::default(), ..request.clone() };
    let (x, y) = (unranged(&plot.x).applied_to(x.axis, "x")?, unranged(&plot.y).applied_to(y.axis, "y")?);
    let (sheet, points) = (plot.sheet(set.title(true), &set.comments), table(plot, &set, fill.unit, heat));
    let has_words = [&set.x, &set.row].map(|levels| levels.span().is_none());
    let map = HeatMap { sheet, x, y, fill, is_board, has_words, panels };
    Ok(Figure { scene: map.draw()?, points, comments: set.comments, is_flat })
}

/// The best points of a panel over two parameters. Other maps have none, and nor has a panel whose points are all equal.
fn best_points<'s, 'a>(set: &PointSet, points: &'s [Point<'a>]) -> Vec<&'s Point<'a>> {
    let sign = match &set.quantity.measure {
        _ if [&set.x, &set.row].iter().any(|levels| levels.factor.parameter().is_none()) => return Vec::new(),
        Measure::Success | Measure::Coverage => 1.0,
        Measure::Failure | Measure::Time | Measure::Wall | Measure::Nodes | Measure::Memory => -1.0,
        _ => return Vec::new(),
    };
    let valued = points.iter().filter(|point| point.estimate.mark.is_none() && point.estimate.value.is_some());
    let merit = |point: &Point| sign * point.estimate.value.unwrap_or_default();
    let best = valued.max_set_by(|one, other| merit(one).total_cmp(&merit(other)));
    if best.len() == points.len() { Vec::new() } else { best }
}

fn describe_best(set: &PointSet, points: &[Point], unit: Unit) -> Option<String> {
    let best = best_points(set, points);
    let (position, value) = (set.position_of(best.first()?), unit.format(best[0].estimate.value?));
    Some(match best.len() {
        1 => format!("The best cell is {position}, with {value}. Part of its lead may be luck."),
        tied => format!("{} tie as the best, with {value}. One is {position}.", counted(tied, "cell")),
    })
}

/// A heat map has a line of cells for each value, so a range chooses among the values.
fn within<'a>(cases: &Cases<'a>, factor: &Factor, range: Range) -> Result<Cases<'a>, InputError> {
    if range == Range::default() {
        return Ok(cases.clone());
    }
    let mut levels = factor.split(cases)?;
    levels.retain(|keys, _| matches!(keys[..], [key] if key.number().is_some_and(|number| range.holds(number))));
    let kept = Cases::new(cases.data, levels.values().flat_map(|level| level.records.iter().copied()));
    if kept.records.is_empty() {
        bail!("no value of `{}` is a number within its range; widen the range", factor.name);
    }
    Ok(kept)
}

/// The rows or the columns of cells.
struct Lines {
    axis: Axis,
    /// The index of the row or column of cells that each level has.
    indices: Vec<usize>,
}

impl Lines {
    /// If `side` gives a board's length, each of the board's rows or columns gets a line, so that it keeps its shape.
    fn new(set: &PointSet, levels: &Levels, side: Option<fn(Instance) -> u32>) -> Self {
        let axis = labels::slot_axis(set.data, levels);
        let boards = set.points.iter().map(|point| set.data.instance(point.estimate.example));
        let Some(side @ ..=MAX_SIDE) = side.and_then(|side| boards.map(side).max()) else {
            return Self { axis, indices: (0..levels.all.len()).collect() };
        };
        let indices = Vec::from_iter(levels.all.iter().map(|level| level.number().unwrap_or_default() as usize));
        let count = indices.iter().map(|index| index + 1).fold(side as usize, usize::max);
        Self { axis: Axis { names: (0..count).map(|line| line.to_string()).collect(), ..axis }, indices }
    }
}

fn table(plot: &Plot, set: &PointSet, unit: Unit, heat: impl Fn(&Point) -> Heat) -> Table {
    let columns = [&set.row.factor.name, &set.x.factor.name, plot.fill.name.trim(), "mark", "low", "high"];
    set.table(&columns, unit, |point| {
        let [low, high] = Interval::ends(point.estimate.spread);
        let (value, mark, low, high) = match heat(point) {
            Heat::Value(value) => (Some(value), None, low, high),
            Heat::Solved => (None, Some("solved"), None, None),
            Heat::Impossible => (None, Some("impossible"), None, None),
            Heat::Limited => (None, Some("limited"), point.estimate.value, None),
            Heat::Skipped => (None, Some("skipped"), low, high),
            Heat::Failed | Heat::Nothing => (None, Some("failed"), None, None),
        };
        let at = |levels, index| cell(set.data, levels, index, point.estimate.example);
        row![at(&set.row, point.row), at(&set.x, point.x), value, mark, low, high]
    })
}
