//! Which figures a sweep has data for, and their points.

mod instances;
mod probability;
mod sizes;
mod starts;

use maud::Markup;

use super::draw::{Axis, Chart, ChartPoint, Scale, Series, Style};
use crate::analysis::{Dataset, Record, group_by};
use crate::board::ShapeName;
use crate::case::Problem;
use crate::table::{Cell, Table};

/// The most figures of one kind, curves in a figure, and marked points on a curve.
const MAX_PANELS: usize = 12;
const MAX_CURVES: usize = 12;
const MAX_POINTS: usize = 60;

const TIME: Axis = Axis { label: "CPU time", column: "seconds", scale: Scale::Seconds };

/// What names and introduces a section.
pub(super) struct SectionText {
    /// How its files' names begin.
    pub name: &'static str,
    pub heading: &'static str,
    /// How to read its figures.
    pub guide: &'static str,
}

/// Figures of one kind.
pub(super) struct FigureSection {
    pub text: SectionText,
    pub figures: Vec<Figure>,
    /// How many more it has data for.
    pub left_out: usize,
}

pub(super) struct Figure {
    /// What tells it from the others of its section.
    pub subject: String,
    /// What it merges or leaves out.
    pub notes: Vec<String>,
    pub svg: Markup,
    pub points: Table,
}

/// The sections that have a figure for one problem.
pub(super) fn sections(data: &Dataset, problem: Problem) -> Vec<FigureSection> {
    let records: Vec<&Record> = data.attempts(problem).collect();
    let solvable: Vec<&Record> = records.iter().copied().filter(|record| data.is_solvable(record)).collect();
    let sections = [
        sizes::time_against_size(data, &solvable),
        sizes::time_against_k(data, &solvable),
        sizes::success_against_size(data, &solvable),
        instances::cactus_and_profile(data, &solvable),
        probability::against_k(data, &records),
        probability::decay(data, &records),
        starts::heat_maps(data, &records),
    ];
    sections.into_iter().filter(|section| !section.figures.is_empty()).collect()
}

impl FigureSection {
    /// Draws as many of the panels as a section holds.
    fn of<P>(text: SectionText, panels: Vec<P>, draw: impl Fn(P) -> Option<Figure>) -> Self {
        let mut panels = panels.into_iter();
        let figures = panels.by_ref().filter_map(draw).take(MAX_PANELS).collect();
        Self { text, figures, left_out: panels.len() }
    }
}

impl Figure {
    /// None if the chart has no value to show.
    fn of_chart(mut chart: Chart, subject: String, mut notes: Vec<String>) -> Option<Self> {
        chart.series.retain(|series| !series.points.is_empty());
        if chart.series.len() > MAX_CURVES {
            notes.push(format!("The first {MAX_CURVES} of {} curves are shown.", chart.series.len()));
            chart.series.truncate(MAX_CURVES);
        }
        if chart.points().all(|point| point.y.is_none()) {
            return None;
        }
        let mut points = Table::new(["series", chart.x.column, chart.y.column, "low", "high", "mark"]);
        for Series { label, points: curve, .. } in &chart.series {
            for point in curve {
                let (low, high) = point.spread.map(|spread| (spread.low, spread.high)).unzip();
                let mark = if point.y.is_none() { Some("failed") } else { point.bound.then_some("lower_bound") };
                let numbers = [Some(point.x), point.y, low, high].map(Cell::from);
                points.push([label.as_str().into()].into_iter().chain(numbers).chain([mark.into()]));
            }
        }
        if matches!(chart.x.column, "squares" | "k" | "instances") {
            points.make_whole(1);
        }
        Some(Self { subject, notes, svg: chart.draw(), points })
    }
}

/// A solver's curve, in the look that it has throughout.
fn solver_series(data: &Dataset, solver: usize, points: Vec<ChartPoint>) -> Series {
    Series { label: data.solvers[solver].clone(), style: Style::of_solver(solver), points }
}

/// Cases that belong in one figure, and what sets them apart.
struct Panel<'a> {
    subject: String,
    records: Vec<&'a Record>,
}

/// A panel for each shape, with closed tours apart. Masks have one size each, and so share a panel.
fn by_shape<'a>(data: &Dataset, records: &[&'a Record]) -> Vec<Panel<'a>> {
    let key = |record: &&Record| {
        let instance = data.instance(record);
        let is_mask = ShapeName::of(instance.board_shape).is_mask();
        (instance.closed, is_mask, if is_mask { 0 } else { data.shape(record) })
    };
    let panel = |((closed, is_mask, _), records): (_, Vec<&'a Record>)| {
        let shape = if is_mask { "masks" } else { data.instance(records[0]).board_shape };
        Panel { subject: format!("{shape}{}", if closed == Some(true) { ", closed" } else { "" }), records }
    };
    group_by(records.iter().copied(), key).into_iter().map(panel).collect()
}

/// At most `limit` items, evenly spread, with the last always among them.
fn thinned<T>(items: Vec<T>, limit: usize) -> Vec<T> {
    let (last, gaps) = (items.len().saturating_sub(1), limit.saturating_sub(1).max(1));
    let kept: Vec<usize> = (0..limit).map(|step| last - step * last / gaps).collect();
    items.into_iter().enumerate().filter(|(place, _)| kept.contains(place)).map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_ends() {
        assert_eq!(thinned((0..=100).collect(), 3), [0, 50, 100]);
        assert_eq!(thinned((0..=100).collect(), 1), [100]);
        assert_eq!(thinned(vec![1, 2, 3], 9), [1, 2, 3]);
    }
}
