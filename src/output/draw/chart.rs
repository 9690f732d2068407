//! Charts: curves with their intervals, in panels that share two axes.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::axis::{Axis, Scale, Ticks, Unit};
use super::scene::{GRID_LINE, INK, Marker, Outline, Point, Rect, Scene, Segment, Shape, Style, Tooltip};
use super::sheet::{FigureSheet, Legend, LegendSymbol, PanelGrid, SheetLayout};
use crate::analysis::stats::Interval;
use crate::text::InputError;

/// A panel's height over its width.
const ASPECT: f64 = 0.66;
/// How far up a log axis a zero is drawn, which is within the margin that no other value reaches.
const ZERO_ON_LOG_AXIS: f64 = 0.012;
/// If x takes at most this many values, each of them gets a tick.
const MAX_VALUE_TICKS: usize = 9;
/// The height of the row above a panel in which crosses mark one curve's failures.
const FAILURE_ROW_HEIGHT: f64 = 4.5;
/// With more points than this, a curve has smaller markers.
const MAX_UNCROWDED_POINTS: usize = 24;
/// Markers are split among shapes, since renderers are slow on one outline with thousands of them.
const MARKERS_PER_SHAPE: usize = 256;
/// How near to a point the pointer must be for its tooltip to show.
const TOOLTIP_RADIUS: f64 = 3.0;

/// Bars that would hide each other are moved sideways: by up to this much from one to the next, and by up to this much
/// in all. A smaller step than the least would not tell them apart. Points and lines stay at their true values.
const DODGE_STEP: f64 = 1.8;
const DODGE_WIDTH: f64 = 8.0;
const LEAST_DODGE_STEP: f64 = 0.5;
/// Points that are nearer than this look like one.
const SAME_PLACE: f64 = 1.0;
/// The dashes of a line that lies on one, two or more others. Each is shorter than the last, so that all show.
const OVERLAID_DASHES: [&[f64]; 4] = [&[7.0, 5.0], &[4.5, 7.5], &[2.2, 9.8], &[0.3, 11.7]];

pub(crate) struct Chart {
    pub sheet: FigureSheet,
    pub x: Axis,
    pub y: Axis,
    pub join: Join,
    pub panels: Vec<ChartPanel>,
}

pub(crate) struct ChartPanel {
    pub heading: String,
    pub series: Vec<Series>,
}

/// How the points of a curve are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Join {
    /// Markers alone.
    Nothing,
    /// Markers, with straight lines between them.
    Lines,
    /// Markers, and a line through the mean of this many points on each side of each.
    RunningMean(usize),
    /// Each value holds until the next point.
    StepsAfter,
    /// Each value holds from the point before.
    StepsBefore,
}

impl Join {
    fn has_markers(self) -> bool {
        !matches!(self, Self::StepsAfter | Self::StepsBefore)
    }
}

pub(crate) struct Series {
    pub label: String,
    pub style: Style,
    /// The points, from left to right.
    pub points: Vec<ChartPoint>,
}

#[derive(Clone, Debug)]
pub(crate) struct ChartPoint {
    pub x: f64,
    /// The value, or `None` where the solver failed.
    pub y: Option<f64>,
    pub spread: Option<Interval>,
    /// Whether `y` is only a lower bound.
    pub bound: bool,
    pub tip: String,
}

impl Series {
    fn failures(&self) -> impl Iterator<Item = &ChartPoint> {
        self.points.iter().filter(|point| point.y.is_none())
    }
}

impl ChartPanel {
    fn failing(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.failures().next().is_some())
    }
}

impl Chart {
    fn series(&self) -> impl Iterator<Item = &Series> {
        self.panels.iter().flat_map(|panel| &panel.series)
    }

    /// A number that a curve has in every panel.
    fn number_of(&self, series: &Series) -> usize {
        self.series().position(|other| other.label == series.label).unwrap_or(0)
    }

    fn points(&self) -> impl Iterator<Item = &ChartPoint> {
        self.series().flat_map(|series| &series.points)
    }

    pub fn draw(&self) -> Result<Scene, InputError> {
        let in_view = || self.points().filter(|point| self.x.range.holds(point.x));
        let spreads = in_view().filter_map(|point| point.spread).flat_map(|spread| [spread.low, spread.high]);
        let x = Scale::around(&self.x, in_view().map(|point| point.x));
        let y = Scale::around(&self.y, in_view().filter_map(|point| point.y).chain(spreads));
        let y_ticks = y.ticks();
        let count = self.panels.len();
        let left = Ticks::label_width(&y_ticks);
        let sheet = self.sheet.with_room_for(self.x.names.len());
        let x_ticks = self.x_ticks(&x, sheet.panel_width(count, left));
        let legend = self.legend(if x_ticks.all.len() == self.x.names.len() { &self.x.names } else { &[] });
        let SheetLayout { mut scene, panels, columns, footer_top } = sheet.lay_out(&PanelGrid {
            headings: self.panels.iter().map(|panel| panel.heading.as_str()).collect(),
            x_label: &self.x.label,
            y_label: &self.y.label,
            left,
            above: FAILURE_ROW_HEIGHT
                * self.panels.iter().map(|panel| panel.failing().count()).max().unwrap_or(0) as f64,
            below: x_ticks.label_height(),
            aspect: ASPECT,
            keeps_aspect: false,
            y_names: 0,
            footer: legend.height(sheet.width(count)),
        })?;
        let y_ticks = Ticks::vertical(&y_ticks, panels[0].height);
        for (index, (panel, &rect)) in self.panels.iter().zip(&panels).enumerate() {
            let area = PlotArea { chart: self, x: &x, y: &y, rect };
            area.draw_frame(&mut scene, &x_ticks, &y_ticks);
            x_ticks.write_below(&mut scene, rect);
            if index % columns == 0 {
                y_ticks.write_beside(&mut scene, rect);
            }
            area.draw_curves(&mut scene, panel);
            area.draw_failures(&mut scene, panel);
        }
        legend.draw(&mut scene, footer_top);
        Ok(scene)
    }

    /// The ticks of the x axis: at the values that were run if those are few and their labels fit, or else at round ones.
    fn x_ticks(&self, scale: &Scale, length: f64) -> Ticks {
        let mut values = Vec::from_iter(self.points().map(|point| point.x).filter(|&x| self.x.range.holds(x)));
        values.sort_by(f64::total_cmp);
        values.dedup();
        if self.join == Join::Lines && values.len() <= MAX_VALUE_TICKS && values.iter().all(|value| value.abs() < 1e6) {
            let ticks = Ticks::horizontal(&scale.ticks_at(values.iter().copied()), length, false);
            if ticks.all.len() == values.len() {
                return ticks;
            }
        }
        Ticks::horizontal(&scale.ticks(), length, !self.x.names.is_empty())
    }

    /// The legend, which leaves out the curves whose names are already `on_axis`.
    fn legend(&self, on_axis: &[String]) -> Legend {
        let mut legend = Legend::default();
        let (has_line, has_marker) = (self.join != Join::Nothing, self.join.has_markers());
        for series @ Series { label, style, .. } in self.series().filter(|series| !on_axis.contains(&series.label)) {
            let number = self.number_of(series);
            legend.add(LegendSymbol::Curve { number, style: *style, has_line, has_marker }, label);
        }
        if self.points().any(|point| point.bound) {
            legend.add(LegendSymbol::Marker(Marker::Bound), "at a limit: lower bound");
        }
        if self.points().any(|point| point.y.is_none()) {
            legend.add(LegendSymbol::Marker(Marker::Cross), "gave up or failed");
        }
        legend
    }
}

/// The rectangle that holds a panel's curves.
struct PlotArea<'a> {
    chart: &'a Chart,
    x: &'a Scale<'a>,
    y: &'a Scale<'a>,
    rect: Rect,
}

impl PlotArea<'_> {
    fn x_position(&self, x: f64) -> f64 {
        self.rect.left + self.x.share(x) * self.rect.width
    }

    fn position(&self, x: f64, y: f64) -> Point {
        // Zero has no place on a log axis, and is drawn just above the lower edge.
        let share = if self.chart.y.is_log && y <= 0.0 { ZERO_ON_LOG_AXIS } else { self.y.share(y) };
        (self.x_position(x), self.rect.bottom() - share * self.rect.height)
    }

    fn draw_frame(&self, scene: &mut Scene, x_ticks: &Ticks, y_ticks: &Ticks) {
        let rect = self.rect;
        let lines = |x_shares: &[f64], down: f64, y_shares: &[f64], right: f64| {
            let mut outline = Outline::default();
            for x in x_shares.iter().map(|share| rect.left + share * rect.width) {
                outline.line([(x, rect.bottom()), (x, rect.bottom() + down)]);
            }
            for y in y_shares.iter().map(|share| rect.bottom() - share * rect.height) {
                outline.line([(rect.left, y), (rect.left + right, y)]);
            }
            outline
        };
        let [x_shares, y_shares] = [x_ticks, y_ticks].map(|ticks| Vec::from_iter(ticks.all.iter().map(|it| it.share)));
        scene.draw(lines(&x_shares, -rect.height, &y_shares, rect.width).stroked(GRID_LINE, 0.4));
        scene.draw(lines(&x_shares, 2.8, &y_shares, -2.8).stroked(INK, 0.5));
        scene.draw(lines(&self.x.minor_ticks(), 1.4, &self.y.minor_ticks(), -1.4).stroked(INK, 0.35));
        scene.draw(Outline::of_rects([rect]).stroked(INK, 0.5));
    }

    fn draw_curves(&self, scene: &mut Scene, panel: &ChartPanel) {
        let Chart { y, join, .. } = self.chart;
        // Shares have wide intervals, which would overlap too much to be read as bands.
        let has_bars = y.unit == Unit::Share || *join == Join::Nothing;
        let step = self.dodge_step(panel);
        let is_crowded = panel.series.iter().any(|series| series.points.len() > MAX_UNCROWDED_POINTS);
        let [mut spreads, mut lines, mut points] = [(); 3].map(|()| Vec::new());
        let mut drawn = HashMap::new();
        for (index, series) in panel.series.iter().enumerate() {
            let dodge = step * (index as f64 - (panel.series.len() - 1) as f64 / 2.0);
            let curve = Some(self.chart.number_of(series));
            let of_curve = |shape| Shape { curve, ..shape };
            spreads.push(of_curve(if has_bars { self.bars(series, dodge) } else { self.band(series) }));
            lines.extend(self.overlaid(series, &mut drawn).into_iter().map(of_curve));
            let visible = self.visible_points(series);
            // Later markers are smaller, so that one on top of another leaves it a rim.
            let is_apart = *join == Join::Nothing;
            let shrinkage = if is_apart { 0.3 } else { index as f64 / (panel.series.len().max(4) - 1) as f64 };
            let radius = (2.4 - 1.3 * shrinkage) * if is_crowded { 0.55 } else { 1.0 };
            if join.has_markers() {
                points.extend(markers(&visible, series.style, radius).into_iter().map(of_curve));
            }
            let with_tips = visible.iter().filter(|(point, _)| !point.tip.is_empty());
            scene.tooltips.extend(with_tips.map(|&(point, at)| tooltip(point, at, curve)));
        }
        scene.window(self.rect, self.rect, [spreads, lines, points].concat());
    }

    /// How far each curve's bars are moved from those of the one before, so that none hides another.
    fn dodge_step(&self, panel: &ChartPanel) -> f64 {
        let extent = |point: &ChartPoint| {
            let [(x, top), (_, bottom)] = [point.spread?.high, point.spread?.low].map(|y| self.position(point.x, y));
            Some([x, top, bottom])
        };
        let mut all = Vec::from_iter(panel.series.iter().flat_map(|series| &series.points).filter_map(extent));
        all.sort_by(|one, other| one.partial_cmp(other).unwrap_or(Ordering::Equal));
        let is_hidden = all.array_windows().any(|[one, next]| one[0] == next[0] && next[1] < one[2] + SAME_PLACE);
        let gaps = all.array_windows().map(|[one, next]| next[0] - one[0]).filter(|&gap| gap > 0.0);
        let room = gaps.fold(2.0 * DODGE_WIDTH, f64::min) / 2.0;
        let step = DODGE_STEP.min(room / (panel.series.len() as f64 - 1.0));
        if self.chart.join == Join::Lines && is_hidden && step >= LEAST_DODGE_STEP { step } else { 0.0 }
    }

    /// A curve's line, dashed wherever it runs on top of earlier ones. `drawn` counts the lines along each stretch.
    fn overlaid(&self, series: &Series, drawn: &mut HashMap<[i32; 4], usize>) -> Vec<Shape> {
        let mut layers = [(); 1 + OVERLAID_DASHES.len()].map(|()| Outline::default());
        let (mut from, mut last_depth) = ((0.0, 0.0), None);
        for segment in self.line(series).0 {
            match segment {
                Segment::Line(x, y) => {
                    let to = (f64::from(x), f64::from(y));
                    let stretch = [from.0, from.1, to.0, to.1].map(|length: f64| (length / SAME_PLACE).round() as i32);
                    let earlier = drawn.entry(stretch).or_default();
                    let depth = OVERLAID_DASHES.len().min(*earlier);
                    *earlier += 1;
                    if last_depth.replace(depth) != Some(depth) {
                        layers[depth].move_to(from);
                    }
                    layers[depth].line_to(to);
                    from = to;
                }
                Segment::Move(x, y) => (from, last_depth) = ((x.into(), y.into()), None),
                Segment::Close | Segment::Circle { .. } => {}
            }
        }
        let dashes = [series.style.dashes].into_iter().chain(OVERLAID_DASHES);
        layers.into_iter().zip(dashes).map(|(outline, dashes)| series.style.line(outline).dashed(dashes)).collect()
    }

    /// Draws a row of crosses above the panel for each curve that has failures.
    fn draw_failures(&self, scene: &mut Scene, panel: &ChartPanel) {
        for (row, series) in panel.failing().enumerate() {
            let y = self.rect.top - (row as f64 + 0.7) * FAILURE_ROW_HEIGHT;
            let at = |point: &ChartPoint| (self.x_position(point.x), y);
            let failures = || series.failures().filter(|point| self.chart.x.range.holds(point.x));
            let curve = Some(self.chart.number_of(series));
            scene.draw(Shape { curve, ..Marker::Cross.at(failures().map(at), 1.4, series.style.colour) });
            scene.tooltips.extend(failures().map(|point| tooltip(point, at(point), curve)));
        }
    }

    /// The points of a curve that lie within the ranges of both axes, with their positions.
    fn visible_points<'s>(&self, series: &'s Series) -> Vec<(&'s ChartPoint, Point)> {
        let in_view = series.points.iter().filter(|point| self.chart.x.range.holds(point.x));
        let position =
            |point: &ChartPoint| Some(self.position(point.x, point.y.filter(|&y| self.chart.y.range.holds(y))?));
        in_view.filter_map(|point| Some((point, position(point)?))).collect()
    }

    fn bars(&self, Series { style, points, .. }: &Series, dodge: f64) -> Shape {
        let mut outline = Outline::default();
        for (x, Interval { low, high }) in points.iter().filter_map(|point| Some((point.x, point.spread?))) {
            let ends = [low, high].map(|y| self.position(x, y)).map(|(x, y)| (x + dodge, y));
            outline.line(ends);
            ends.into_iter().for_each(|(x, y)| outline.line([(x - 0.9, y), (x + 0.9, y)]));
        }
        Shape { opacity: 0.7, ..outline.stroked(style.colour, 0.5) }
    }

    /// A band along each run of points that have a spread, and a bar at a lone one.
    fn band(&self, series: &Series) -> Shape {
        let mut outline = Outline::default();
        for run in series.points.chunk_by(|a, b| a.spread.is_some() && b.spread.is_some()) {
            let ends = Vec::from_iter(run.iter().filter_map(|point| {
                let Interval { low, high } = point.spread?;
                Some((self.position(point.x, low), self.position(point.x, high)))
            }));
            match ends[..] {
                [] => {}
                [((x, low), (_, high))] => {
                    outline.rect(Rect { left: x - 1.5, top: high, width: 3.0, height: low - high })
                }
                _ => outline.polygon(ends.iter().map(|end| end.0).chain(ends.iter().rev().map(|end| end.1))),
            }
        }
        Shape { opacity: 0.16, ..outline.filled(series.style.colour) }
    }

    /// The line through a curve's points, with a gap wherever the solver failed.
    fn line(&self, series: &Series) -> Outline {
        let mut outline = Outline::default();
        for run in series.points.split(|point| point.y.is_none()) {
            let positions = Vec::from_iter(run.iter().filter_map(|point| Some(self.position(point.x, point.y?))));
            let steps = |corner: fn(Point, Point) -> Point| {
                let turns = positions.array_windows().flat_map(move |&[from, to]| [corner(from, to), to]);
                positions.first().copied().into_iter().chain(turns)
            };
            match self.chart.join {
                Join::Nothing => {}
                Join::Lines => outline.line(positions.iter().copied()),
                Join::RunningMean(reach) => outline.line((0..run.len()).map(|middle| {
                    let near = &run[middle.saturating_sub(reach)..run.len().min(middle + reach + 1)];
                    let mean = near.iter().filter_map(|point| point.y).sum::<f64>() / near.len() as f64;
                    self.position(run[middle].x, mean)
                })),
                Join::StepsAfter => outline.line(steps(|from, to| (to.0, from.1))),
                Join::StepsBefore => outline.line(steps(|from, to| (from.0, to.1))),
            }
        }
        outline
    }
}

/// The markers of a curve's points: its own for values, and hollow arrowheads for lower bounds.
fn markers(points: &[(&ChartPoint, Point)], style: Style, radius: f64) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (is_bound, marker, radius) in [(false, style.marker, radius), (true, Marker::Bound, radius + 0.3)] {
        let centres = Vec::from_iter(points.iter().filter(|(point, _)| point.bound == is_bound).map(|&(_, at)| at));
        for chunk in centres.chunks(MARKERS_PER_SHAPE) {
            shapes.push(marker.at(chunk.iter().copied(), radius, style.colour));
        }
    }
    shapes
}

fn tooltip(point: &ChartPoint, at: Point, curve: Option<usize>) -> Tooltip {
    Tooltip { area: Rect::around(at, TOOLTIP_RADIUS), content: point.tip.clone(), curve }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::draw::scene::{Item, Segment};

    #[test]
    fn every_curve_has_a_value_of_x_at_one_place() {
        let series = |index: usize| {
            let point = |x| ChartPoint { x, y: Some(1.0), spread: None, bound: x > 60.0, tip: String::new() };
            Series { label: index.to_string(), style: Style::of_index(index), points: [25.0, 64.0].map(point).into() }
        };
        let panels = vec![ChartPanel { heading: String::new(), series: (0..7).map(series).collect() }];
        let y = Axis { unit: Unit::Share, ..Axis::default() };
        let scene =
            Chart { sheet: FigureSheet::default(), x: Axis::default(), y, join: Join::Lines, panels }.draw().unwrap();
        let tick = |content| scene.texts().find(|text| text.content == content).unwrap().at.0 as f32;
        let Some(Item::Window { shapes, .. }) = scene.items.iter().find(|item| matches!(item, Item::Window { .. }))
        else {
            panic!("there are no curves")
        };
        for line in &shapes[..7] {
            let [Segment::Move(from, _), Segment::Line(to, _)] = line.outline.0[..] else { panic!("{line:?}") };
            assert_eq!((from, to), (tick("25"), tick("64")));
        }
        // The lines coincide, so each of the first few has dashes of its own.
        assert!(shapes[..5].windows(2).all(|pair| pair[0].stroke.unwrap().dashes != pair[1].stroke.unwrap().dashes));
    }
}
