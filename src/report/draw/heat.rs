//! A value at each square of a board.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::axis::{Axis, Ruler, Scale, Tick};
use super::legend::{Legend, swatch};
use super::style::ramp;
use super::{INK, Marker, TITLE_HEIGHT, WIDTH, document, px, text_width, with_exponent};
use crate::board::Square;
use crate::report::words::percent;
use crate::spell::{grouped, spell_seconds};

const MAX_WIDTH: f64 = WIDTH - 70.0;
const MAX_HEIGHT: f64 = 320.0;
const MAX_CELL: f64 = 48.0;
const BAR_WIDTH: f64 = 320.0;
/// The steps of colour. Squares of one step share a path, which keeps the file small.
const SHADES: u8 = 64;
const SOLVED: &str = "#2c728e";
const IMPOSSIBLE: &str = "#d4d4d4";
const FAILED: &str = "#f4b183";
const LIMITED: &str = "#c43c00";

/// What a square shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heat {
    Value(f64),
    /// A tour was found, and there is no more to tell.
    Solved,
    /// There is nothing to find from here.
    Impossible,
    Limited,
    Failed,
}

pub(crate) struct HeatMap {
    pub title: String,
    pub value: Axis,
    pub rows: u32,
    pub cols: u32,
    /// The rows and columns that one cell covers.
    pub block: u32,
    /// By their top left squares.
    pub cells: Vec<(Square, Heat)>,
}

impl HeatMap {
    pub fn draw(&self) -> Markup {
        let (rows, cols) = (f64::from(self.rows.div_ceil(self.block)), f64::from(self.cols.div_ceil(self.block)));
        let cell = (MAX_WIDTH / cols).min(MAX_HEIGHT / rows).min(MAX_CELL).floor();
        let (left, top) = (((WIDTH - cols * cell) / 2.0).round(), TITLE_HEIGHT + 14.0);
        let corner =
            |at: Square| (left + f64::from(at.col / self.block) * cell, top + f64::from(at.row / self.block) * cell);
        let values =
            || self.cells.iter().filter_map(|cell| if let Heat::Value(value) = cell.1 { Some(value) } else { None });
        let ruler = Ruler::tight(self.value.scale, values());

        let mut outlines: BTreeMap<String, String> = BTreeMap::new();
        let side = if cell >= 10.0 { cell - 1.0 } else { cell };
        for &(at, heat) in &self.cells {
            let (x, y) = corner(at);
            let outline = outlines.entry(colour(heat, &ruler)).or_default();
            outline.push_str(&format!("M{x} {y}h{side}v{side}h-{side}z"));
        }
        let (mut legend, mut marks) = (Legend::default(), Vec::new());
        for (heat, label, marker) in [
            (Heat::Solved, "found a tour", None),
            (Heat::Impossible, "impossible", None),
            (Heat::Limited, "hit a limit", Some(Marker::Bound)),
            (Heat::Failed, "gave up or failed", Some(Marker::Cross)),
        ] {
            let cells = || self.cells.iter().filter(move |cell| cell.1 == heat).map(|cell| corner(cell.0));
            if cells().next().is_some() {
                let mark = |places: Vec<_>| html! { @if let Some(marker) = marker { (marker.at(places, 2.8, INK)) } };
                let centres = cells().filter(|_| cell >= 10.0).map(|(x, y)| (x + side / 2.0, y + side / 2.0));
                marks.push(mark(centres.collect()));
                legend.add(html! { (swatch(&colour(heat, &ruler))) (mark(vec![(2.0, 0.0)])) }, label);
            }
        }
        let bottom = top + rows * cell;
        let has_values = values().next().is_some();
        let room_for_bar = if has_values { 64.0 } else { 10.0 };
        let (legend, height) = legend.draw(bottom + room_for_bar);
        let content = html! {
            // Crisp edges close the seams between cells that touch, but would make gaps uneven.
            g shape-rendering=[(side == cell).then_some("crispEdges")] {
                @for (colour, outline) in &outlines { path fill=(colour) d=(outline) {} }
            }
            (self.numbers(corner, side, &ruler))
            @for mark in marks { (mark) }
            (self.coordinates(corner, cell))
            @if has_values { (self.colour_bar(&ruler, bottom + 14.0)) }
            (legend)
        };
        document(&self.title, height, content)
    }

    /// Writes each value into its cell, if all of them fit.
    fn numbers(&self, corner: impl Fn(Square) -> (f64, f64), side: f64, ruler: &Ruler) -> Markup {
        const FONT_SIZE: f64 = 10.0;
        let spell = |value: f64| match self.value.scale {
            Scale::Share => percent(value),
            Scale::Count | Scale::LogCount => grouped(value.round() as u64),
            Scale::Seconds => spell_seconds(value),
            Scale::Linear | Scale::Log => format!("{value:.3}"),
        };
        let labels = Vec::from_iter(self.cells.iter().filter_map(|&(at, heat)| match heat {
            Heat::Value(value) => Some((corner(at), spell(value), ruler.share(value) < 0.55)),
            _ => None,
        }));
        html! {
            @if side > 2.0 * FONT_SIZE && labels.iter().all(|(_, label, _)| text_width(label) * FONT_SIZE < side) {
                g text-anchor="middle" font-size=(FONT_SIZE) {
                    @for ((x, y), label, is_dark) in &labels {
                        text x=(x + side / 2.0) y=(y + side / 2.0 + 3.5) fill=[is_dark.then_some("#fff")] { (label) }
                    }
                }
            }
        }
    }

    /// Numbers as many rows and columns as fit.
    fn coordinates(&self, corner: impl Fn(Square) -> (f64, f64), cell: f64) -> Markup {
        let stride = self.block as usize * (22.0 / cell).ceil() as usize;
        html! {
            g font-size="10" fill="#555" {
                @for col in (0..self.cols).step_by(stride) {
                    @let (x, y) = corner(Square::new(0, col));
                    text x=(x + cell / 2.0) y=(y - 5.0) text-anchor="middle" { (col) }
                }
                @for row in (0..self.rows).step_by(stride) {
                    @let (x, y) = corner(Square::new(row, 0));
                    text x=(x - 6.0) y=(y + cell / 2.0 + 3.0) text-anchor="end" { (row) }
                }
            }
        }
    }

    fn colour_bar(&self, ruler: &Ruler, top: f64) -> Markup {
        let across = |share: f64| px((WIDTH - BAR_WIDTH) / 2.0 + share * BAR_WIDTH);
        let step = 1.0 / f64::from(SHADES);
        html! {
            g shape-rendering="crispEdges" {
                @for share in (0..SHADES).map(|shade| f64::from(shade) * step) {
                    rect x=(across(share)) y=(top) width=(BAR_WIDTH * step) height="10" fill=(ramp(share + step / 2.0)) {}
                }
            }
            g text-anchor="middle" {
                @for Tick { share, label } in ruler.ticks() {
                    path d={ "M" (across(share)) " " (top + 10.0) "v4" } stroke=(INK) stroke-width="0.8" {}
                    text x=(across(share)) y=(top + 26.0) font-size="11" { (with_exponent(&label)) }
                }
                text x=(WIDTH / 2.0) y=(top + 42.0) { (self.value.label) }
            }
        }
    }
}

fn colour(heat: Heat, ruler: &Ruler) -> String {
    match heat {
        Heat::Value(value) => ramp((ruler.share(value) * f64::from(SHADES)).round() / f64::from(SHADES)),
        Heat::Solved => SOLVED.into(),
        Heat::Impossible => IMPOSSIBLE.into(),
        Heat::Limited => LIMITED.into(),
        Heat::Failed => FAILED.into(),
    }
}
