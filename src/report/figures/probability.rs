//! The chance of staying on the board, against k.

use std::collections::HashSet;

use super::{Figure, FigureSection, MAX_POINTS, Panel, SectionText, by_shape, thinned};
use crate::analysis::{BriefAnswer, Dataset, Record, group_by};
use crate::record::Instance;
use crate::report::draw::{Axis, Chart, ChartPoint, Join, Scale, Series, Style};
use crate::report::words::describe;
use crate::spell::grouped;

const MAX_BOARDS: usize = 6;
/// Values of k that span this factor get a log axis.
const WIDE: f64 = 50.0;
/// Below this power of ten, a linear axis shows nothing.
pub(super) const FAINT: f64 = -3.0;

pub(super) const PROBABILITY: Axis =
    Axis { label: "chance of staying on the board", column: "probability", scale: Scale::Linear };
pub(super) const LOG_PROBABILITY: Axis =
    Axis { label: "log10 of the chance of staying", column: "log10_probability", scale: Scale::Linear };

/// A probability, and the logarithm that holds it where a double cannot.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    pub value: f64,
    pub log10: f64,
}

/// The probability by some cases of one instance: computed if any is, else sampled.
pub(super) fn best_answer(data: &Dataset, records: &[&Record]) -> Option<Chance> {
    let answers = records.iter().filter(|record| record.is_decided()).filter_map(|record| match data.answer(record) {
        BriefAnswer::Probability { value, log10, sampled } => Some((sampled, Chance { value, log10 })),
        _ => None,
    });
    answers.min_by_key(|&(sampled, _)| sampled).map(|(_, answer)| answer)
}

/// One start on one board, with the probability at each k.
struct Curve<'a> {
    instance: Instance<'a>,
    answers: Vec<ChanceAtK>,
}

#[derive(Clone, Copy)]
struct ChanceAtK {
    k: f64,
    chance: Chance,
}

pub(super) fn against_k(data: &Dataset, records: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "probability-by-k",
        heading: "Probability against k",
        guide: "A curve for each board and start. Sampled answers are used only where there is no computed one.",
    };
    FigureSection::of(text, by_shape(data, records), |panel| {
        let curves = curves(data, &panel);
        let ks = || curves.iter().flat_map(|curve| &curve.answers).map(|answer| answer.k).filter(|&k| k > 0.0);
        let is_wide = ks().reduce(f64::max)? >= WIDE * ks().reduce(f64::min)?;
        let scale = if is_wide { Scale::LogCount } else { Scale::Count };
        figure(panel.subject, curves, scale, PROBABILITY, |ChanceAtK { k, chance }| {
            (k > 0.0 || !is_wide).then_some(chance.value)
        })
    })
}

pub(super) fn decay(data: &Dataset, records: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "decay-by-k",
        heading: "Decay of the probability",
        guide: "The same curves by their logarithms, where they fall too low to see: a straight line is a steady rate of loss.",
    };
    FigureSection::of(text, by_shape(data, records), |panel| {
        let curves = curves(data, &panel);
        let height = |answer: ChanceAtK| Some(answer.chance.log10).filter(|log10| log10.is_finite());
        let mut heights = curves.iter().flat_map(|curve| &curve.answers).copied().filter_map(height);
        if !heights.any(|log10| log10 < FAINT) {
            return None;
        }
        figure(panel.subject, curves, Scale::Count, LOG_PROBABILITY, height)
    })
}

/// From the smallest board to the largest.
fn curves<'a>(data: &'a Dataset, panel: &Panel) -> Vec<Curve<'a>> {
    let start = |record: &&Record| {
        let instance = data.instance(record);
        (instance.squares, data.question(record).board, instance.square)
    };
    let asked = panel.records.iter().copied().filter(|record| data.instance(record).k.is_some());
    let curve = |records: Vec<&Record>| {
        let instance = Instance { k: None, ..data.instance(records[0]) };
        let by_k = group_by(records, |record| data.instance(record).k);
        let answers: Vec<_> = by_k
            .iter()
            .filter_map(|(k, records)| Some(ChanceAtK { k: (*k)? as f64, chance: best_answer(data, records)? }))
            .collect();
        (answers.len() > 1).then_some(Curve { instance, answers })
    };
    group_by(asked, start).into_values().filter_map(curve).collect()
}

/// As many curves as a figure holds. Short ones go first, and then those that repeat another, as mirrored starts do.
fn chosen(mut curves: Vec<Curve>) -> Vec<Curve> {
    if curves.len() > MAX_BOARDS {
        let longest = curves.iter().map(|curve| curve.answers.len()).max().unwrap_or(0);
        curves.retain(|curve| 2 * curve.answers.len() > longest);
        let course =
            |curve: &Curve| Vec::from_iter(curve.answers.iter().map(|answer| (answer.chance.log10 * 1e6) as i64));
        let mut seen = HashSet::new();
        curves.retain(|curve| seen.insert((curve.instance.squares, course(curve))));
    }
    thinned(curves, MAX_BOARDS)
}

fn figure(
    subject: String,
    curves: Vec<Curve>,
    scale: Scale,
    y: Axis,
    height: impl Fn(ChanceAtK) -> Option<f64>,
) -> Option<Figure> {
    let mut notes = Vec::new();
    let (all, curves) = (curves.len(), chosen(curves));
    if curves.len() < all {
        notes.push(format!("It shows {} of {} curves.", curves.len(), grouped(all as u64)));
    }
    if curves.iter().any(|curve| curve.answers.len() > MAX_POINTS) {
        notes.push(format!("Curves are thinned to at most {MAX_POINTS} points."));
    }
    let series = curves.iter().enumerate().map(|(rank, Curve { instance, answers })| {
        let points = answers.iter().filter_map(|&answer| Some(ChartPoint::at(answer.k, height(answer)?))).collect();
        let label = describe(instance);
        let label = label.strip_prefix(&format!("{subject} ")).unwrap_or(&label).into();
        Series { label, style: Style::of_rank(rank, curves.len()), points: spaced(points, scale) }
    });
    let x = Axis { label: "moves, k", column: "k", scale };
    let chart = Chart { title: format!("Probability: {subject}"), x, y, join: Join::Lines, series: series.collect() };
    Figure::of_chart(chart, subject, notes)
}

/// Thins points evenly along their axis, not by their number: a log axis needs all of the first few.
fn spaced(mut points: Vec<ChartPoint>, scale: Scale) -> Vec<ChartPoint> {
    if points.len() > MAX_POINTS {
        let along = |point: &ChartPoint| if scale == Scale::LogCount { point.x.ln() } else { point.x };
        let (first, last) = (along(&points[0]), along(&points[points.len() - 1]));
        points.dedup_by_key(|point| ((along(point) - first) / (last - first) * (MAX_POINTS - 1) as f64).floor());
    }
    points
}
