//! Time and success against board size, and time against k.

use std::collections::BTreeSet;

use super::{Figure, FigureSection, MAX_POINTS, Panel, SectionText, TIME, by_shape, solver_series};
use crate::analysis::stats::Mean;
use crate::analysis::{CaseCounts, CaseTime, Dataset, Record, TimeSummary, Variable, group_by};
use crate::case::Problem;
use crate::report::draw::{Axis, Chart, ChartPoint, Join, Scale};
use crate::report::words::{capitalised, conditions, describe_board};

const SUCCESS: Axis = Axis { label: "solvable cases solved", column: "success_rate", scale: Scale::Share };
/// A share of a handful of cases is mostly noise, so a curve of success has a point for about this many.
const CASES_PER_SHARE: usize = 10;
const MIN_SUCCESS_POINTS: usize = 8;
const MAX_SUCCESS_POINTS: usize = 20;

pub(super) fn time_against_size(data: &Dataset, solvable: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "time-by-size",
        heading: "Time against board size",
        guide: "Each point is the median over the solvable cases of that size, with the unsolved ones ranked as the \
         slowest. The band spans the quartiles, or a lone case's samples. A hollow triangle is a median that hit a \
         limit, so the true time is longer; a cross above the plot is one that gave up or failed.",
    };
    FigureSection::of(text, by_shape(data, solvable), |Panel { subject, records }| {
        let at_one_k = fullest(data, &records, Variable::Squares, |record| data.instance(record).k);
        let panel = match at_one_k {
            _ if data.instance(records[0]).k.is_none() => Panel { subject, records },
            Some(records) => Panel { subject: subject + &conditions(&data.instance(records[0])), records },
            None => Panel { subject: subject + ", every k", records },
        };
        figure(data, panel, Variable::Squares, TIME, time)
    })
}

pub(super) fn time_against_k(data: &Dataset, solvable: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "time-by-k",
        heading: "Time against k",
        guide: "For each shape, the largest of the boards with the most points. Each point is the median over starts and \
         seeds. A hollow triangle hit a limit, so the true time is longer; a cross above the plot failed.",
    };
    FigureSection::of(text, by_shape(data, solvable), |panel| {
        let board = |record: &Record| (data.instance(record).squares, data.question(record).board);
        let records = fullest(data, &panel.records, Variable::K, board)?;
        let subject = describe_board(&data.instance(records[0]));
        figure(data, Panel { subject, records }, Variable::K, TIME, time)
    })
}

pub(super) fn success_against_size(data: &Dataset, solvable: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "success-by-size",
        heading: "Success against board size",
        guide: "The share of the solvable cases that were solved. The bar is its 95% Wilson interval. The solvers are set \
         slightly apart sideways, so that none hides another.",
    };
    let mut panels = by_shape(data, solvable);
    // Only tours are expected to fail, so only there does a flat 100% tell anything.
    let telling = |record: &&Record| data.question(record).problem == Problem::Tour || !record.is_decided();
    panels.retain(|panel| panel.records.iter().any(telling));
    FigureSection::of(text, panels, |panel| figure(data, panel, Variable::Squares, SUCCESS, success))
}

fn time(data: &Dataset, x: f64, records: &[&Record]) -> Option<ChartPoint> {
    let TimeSummary { median, spread } = TimeSummary::of(data, records)?;
    Some(ChartPoint { x, y: median.seconds(), spread, bound: matches!(median, CaseTime::Over(_)) })
}

fn success(data: &Dataset, x: f64, records: &[&Record]) -> Option<ChartPoint> {
    let counts = CaseCounts::of(data, records);
    Some(ChartPoint { spread: counts.success_interval(), ..ChartPoint::at(x, counts.success_rate()?) })
}

/// The group that gives the most points along a variable, and of several such the last. None if none gives a curve.
fn fullest<'a, K: Ord>(
    data: &Dataset,
    records: &[&'a Record],
    variable: Variable,
    group: impl Fn(&Record) -> K,
) -> Option<Vec<&'a Record>> {
    let points = |records: &Vec<&Record>| {
        BTreeSet::from_iter(records.iter().filter_map(|record| Some((variable.of(data, record)?, data.solver(record)))))
    };
    let is_curve = |records: &Vec<&Record>| {
        let points = points(records);
        points.first().map(|point| point.0) != points.last().map(|point| point.0)
    };
    let groups = group_by(records.iter().copied(), |record| group(record)).into_values();
    groups.filter(is_curve).max_by_key(|records| points(records).len())
}

/// A curve for each solver. Too many values of the variable are merged with their neighbours.
fn figure(
    data: &Dataset,
    Panel { subject, records }: Panel,
    variable: Variable,
    y: Axis,
    point: fn(&Dataset, f64, &[&Record]) -> Option<ChartPoint>,
) -> Option<Figure> {
    let values = Vec::from_iter(BTreeSet::from_iter(records.iter().filter_map(|record| variable.of(data, record))));
    if values.len() < 2 {
        return None;
    }
    let solvers = group_by(records.iter().copied(), |record| data.solver(record));
    let shares = (records.len() / solvers.len() / CASES_PER_SHARE).clamp(MIN_SUCCESS_POINTS, MAX_SUCCESS_POINTS);
    let bins = bins(&values, if y.scale == Scale::Share { shares } else { MAX_POINTS });
    let bin = |record: &&Record| variable.of(data, record).map(|value| bins.partition_point(|bin| bin[0] <= value));
    let title = format!("{}: {subject}", capitalised(data.question(records[0]).problem.name()));
    let series = solvers.into_iter().map(|(solver, records)| {
        let points = group_by(records, bin).into_values().filter_map(|records| {
            point(data, middle(records.iter().filter_map(|record| variable.of(data, record)))?, &records)
        });
        solver_series(data, solver, points.collect())
    });
    let label = if variable == Variable::K { "moves, k" } else { "board size in squares" };
    let x = Axis { label, column: variable.name(), scale: Scale::LogCount };
    let mut notes = Vec::new();
    if bins.len() < values.len() {
        notes.push(format!("{} values of {} are merged into {} points.", values.len(), variable.name(), bins.len()));
    }
    Figure::of_chart(Chart { title, x, y, join: Join::Lines, series: series.collect() }, subject, notes)
}

/// At most `limit` runs of sorted values, of equal width on a log axis unless each value can have its own.
fn bins(values: &[u64], limit: usize) -> Vec<&[u64]> {
    let above_first = |value: u64| (value as f64 / values[0] as f64).ln();
    let width = above_first(values[values.len() - 1]) / (limit - 1) as f64;
    let bin = |value| (above_first(value) / width).round();
    values.chunk_by(|&a, &b| values.len() > limit && bin(a) == bin(b)).collect()
}

/// The geometric mean, to the nearest whole number.
fn middle(mut values: impl Iterator<Item = u64>) -> Option<f64> {
    // Relative to the first, so that equal values give exactly their own.
    let first = values.next()? as f64;
    let logs: Mean = std::iter::once(0.0).chain(values.map(|value| (value as f64 / first).ln())).collect();
    Some((first * logs.value()?.exp()).round())
}
