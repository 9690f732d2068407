//! Curves on two axes.

use maud::{Markup, html};

use super::axis::{Axis, Ruler, Scale, Tick};
use super::legend::Legend;
use super::{INK, Marker, Style, TITLE_HEIGHT, WIDTH, document, px, with_exponent};
use crate::analysis::stats::Interval;

const LEFT: f64 = 72.0;
const RIGHT: f64 = WIDTH - 20.0;
const PLOT_HEIGHT: f64 = 240.0;
/// The height of a solver's line of crosses, above the plot.
const FAILURE_ROW: f64 = 8.0;
/// A curve with more points than this has smaller markers.
const CROWDED: usize = 24;
/// The most that curves are set apart sideways: from one to the next, and from the first to the last.
const NUDGE: f64 = 3.5;
const ALL_NUDGES: f64 = 18.0;

pub(crate) struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub join: Join,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Join {
    /// Markers, with straight lines between them.
    Lines,
    /// Each value holds until the next point.
    StepsAfter,
    /// Each value holds from the point before.
    StepsBefore,
}

pub(crate) struct Series {
    pub label: String,
    pub style: Style,
    /// From left to right.
    pub points: Vec<ChartPoint>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChartPoint {
    pub x: f64,
    /// None where the solver failed.
    pub y: Option<f64>,
    pub spread: Option<Interval>,
    /// Whether `y` is only a lower bound.
    pub bound: bool,
}

impl ChartPoint {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y: Some(y), spread: None, bound: false }
    }
}

impl Series {
    fn failures(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter(|point| point.y.is_none()).map(|point| point.x)
    }
}

impl Chart {
    pub fn points(&self) -> impl Iterator<Item = &ChartPoint> {
        self.series.iter().flat_map(|series| &series.points)
    }

    pub fn draw(&self) -> Markup {
        let failing: Vec<_> = self.series.iter().filter(|series| series.failures().next().is_some()).collect();
        let spreads = self.points().filter_map(|point| point.spread).flat_map(|spread| [spread.low, spread.high]);
        let plot = PlotArea {
            x: Ruler::around(self.x.scale, self.points().map(|point| point.x)),
            y: Ruler::around(self.y.scale, self.points().filter_map(|point| point.y).chain(spreads)),
            top: TITLE_HEIGHT + failing.len() as f64 * FAILURE_ROW,
            // Shares have wide intervals, whose bands would run into mud.
            has_bars: self.y.scale == Scale::Share && self.join == Join::Lines,
        };
        let gaps = self.series.len().saturating_sub(1) as f64;
        let nudge = |place: usize| (place as f64 - gaps / 2.0) * NUDGE.min(ALL_NUDGES / gaps);
        let (legend, height) = self.legend().draw(plot.bottom() + 44.0);
        let content = html! {
            (plot.frame(self.x.label, self.y.label))
            @for (place, series) in self.series.iter().enumerate() {
                @if plot.has_bars { (plot.bars(series, nudge(place))) } @else { (plot.band(series)) }
            }
            @for (place, series) in self.series.iter().enumerate() { (plot.curve(series, self.join, nudge(place))) }
            @for (row, series) in failing.iter().enumerate() {
                @let y = TITLE_HEIGHT + row as f64 * FAILURE_ROW + 1.0;
                (Marker::Cross.at(series.failures().map(|x| (plot.across(x), y)), 2.6, &series.style.colour))
            }
            (legend)
        };
        document(&self.title, height, content)
    }

    fn legend(&self) -> Legend {
        let mut legend = Legend::default();
        for Series { label, style, .. } in &self.series {
            let marker = (self.join == Join::Lines).then_some((0.0, 0.0));
            legend.add(html! { (stroke("M-11 0h22", style)) (style.marker.at(marker, 3.0, &style.colour)) }, label);
        }
        if self.points().any(|point| point.bound) {
            legend.add(Marker::Bound.at([(4.0, 0.0)], 3.4, INK), "hit a limit: lower bound");
        }
        if self.points().any(|point| point.y.is_none()) {
            legend.add(Marker::Cross.at([(4.0, 0.0)], 2.6, INK), "gave up or failed");
        }
        legend
    }
}

fn stroke(outline: &str, style: &Style) -> Markup {
    html! {
        path d=(outline) fill="none" stroke=(style.colour) stroke-width="1.6" stroke-dasharray=[style.dashes]
            stroke-linejoin="round" {}
    }
}

/// The rectangle that holds the curves.
struct PlotArea {
    x: Ruler,
    y: Ruler,
    top: f64,
    has_bars: bool,
}

impl PlotArea {
    fn bottom(&self) -> f64 {
        self.top + PLOT_HEIGHT
    }

    fn across(&self, x: f64) -> f64 {
        from_left(self.x.share(x))
    }

    fn up(&self, y: f64) -> f64 {
        self.above_bottom(self.y.share(y))
    }

    fn above_bottom(&self, share: f64) -> f64 {
        px(self.bottom() - share * PLOT_HEIGHT)
    }

    fn frame(&self, x_label: &str, y_label: &str) -> Markup {
        let (bottom, x_ticks, y_ticks) = (self.bottom(), self.x.ticks(), self.y.ticks());
        let upright = |share: f64, length: f64| format!("M{} {bottom}v{length}", from_left(share));
        let level = |share: f64, length: f64| format!("M{LEFT} {}h{length}", self.above_bottom(share));
        html! {
            path stroke="#e4e4e4" stroke-width="0.7" d={
                @for Tick { share, .. } in &x_ticks { (upright(*share, -PLOT_HEIGHT)) }
                @for Tick { share, .. } in &y_ticks { (level(*share, RIGHT - LEFT)) }
            } {}
            path fill="none" stroke=(INK) stroke-width="0.8" d={
                "M" (LEFT) " " (self.top) "V" (bottom) "H" (RIGHT) "V" (self.top) "z"
                @for Tick { share, .. } in &x_ticks { (upright(*share, 4.5)) }
                @for Tick { share, .. } in &y_ticks { (level(*share, -4.5)) }
                @for share in self.x.minor_ticks() { (upright(share, 2.5)) }
                @for share in self.y.minor_ticks() { (level(share, -2.5)) }
            } {}
            g text-anchor="end" font-size="11" {
                @for Tick { share, label } in &y_ticks {
                    text x=(LEFT - 7.0) y=(px(self.above_bottom(*share) + 4.0)) { (with_exponent(label)) }
                }
            }
            g text-anchor="middle" {
                @for Tick { share, label } in &x_ticks {
                    text x=(from_left(*share)) y=(bottom + 18.0) font-size="11" { (with_exponent(label)) }
                }
                text x=((LEFT + RIGHT) / 2.0) y=(bottom + 35.0) { (x_label) }
                text transform={ "translate(15 " (bottom - PLOT_HEIGHT / 2.0) ") rotate(-90)" } { (y_label) }
            }
        }
    }

    fn bars(&self, Series { style, points, .. }: &Series, nudge: f64) -> Markup {
        let bar = |point: &ChartPoint| {
            let Interval { low, high } = point.spread?;
            Some(format!("M{} {}V{}", px(self.across(point.x) + nudge), self.up(low), self.up(high)))
        };
        let outline: String = points.iter().filter_map(bar).collect();
        html! { @if !outline.is_empty() { path d=(outline) stroke=(style.colour) stroke-opacity="0.5" {} } }
    }

    /// A band along each run of points that have a spread, and a bar at a lone one.
    fn band(&self, series: &Series) -> Markup {
        let mut outline = String::new();
        for run in series.points.chunk_by(|a, b| a.spread.is_some() && b.spread.is_some()) {
            let sides: &[f64] = if run.len() == 1 { &[-3.0, 3.0] } else { &[0.0] };
            let ends = run.iter().filter_map(|point| Some((self.across(point.x), point.spread?)));
            let ends: Vec<_> = ends.flat_map(|(x, spread)| sides.iter().map(move |side| (x + side, spread))).collect();
            let upper = ends.iter().map(|(x, spread)| (x, spread.high));
            let lower = ends.iter().rev().map(|(x, spread)| (x, spread.low));
            for (place, (x, y)) in upper.chain(lower).enumerate() {
                let command = if place == 0 { 'M' } else { ' ' };
                outline += &format!("{command}{} {}", px(*x), self.up(y));
            }
        }
        html! { @if !outline.is_empty() { path d=(outline) fill=(series.style.colour) fill-opacity="0.14" {} } }
    }

    /// `nudge` moves the points that are likely to lie on another curve's: those at a limit, and shares.
    fn curve(&self, Series { style, points, .. }: &Series, join: Join, nudge: f64) -> Markup {
        let place = |point: &ChartPoint| {
            let is_nudged = point.bound || self.has_bars;
            let sideways = if is_nudged { nudge } else { 0.0 };
            Some((px(self.across(point.x) + sideways), self.up(point.y?)))
        };
        let mut outline = String::new();
        for run in points.split(|point| point.y.is_none()) {
            for (number, (x, y)) in run.iter().filter_map(place).enumerate() {
                outline += &match join {
                    _ if number == 0 => format!("M{x} {y}"),
                    Join::Lines => format!("L{x} {y}"),
                    Join::StepsAfter => format!("H{x}V{y}"),
                    Join::StepsBefore => format!("V{y}H{x}"),
                };
            }
        }
        let places = |bound: bool| points.iter().filter(move |point| point.bound == bound).filter_map(place);
        let radius = if points.len() > CROWDED { 1.9 } else { 2.9 };
        html! {
            (stroke(&outline, style))
            @if join == Join::Lines {
                (style.marker.at(places(false), radius, &style.colour))
                (Marker::Bound.at(places(true), radius + 0.6, &style.colour))
            }
        }
    }
}

fn from_left(share: f64) -> f64 {
    px(LEFT + share * (RIGHT - LEFT))
}
