//! The key below a drawing.

use maud::{Markup, html};

use super::{WIDTH, px, shortened, text_width};

const LINE_HEIGHT: f64 = 18.0;
const SAMPLE_WIDTH: f64 = 28.0;
const GAP: f64 = 8.0;
const FONT_SIZE: f64 = 11.0;

/// Labels, each after a sample that is drawn around the origin.
#[derive(Default)]
pub(super) struct Legend(Vec<(Markup, String)>);

/// The entries that share a line.
#[derive(Default)]
struct LegendLine<'a> {
    width: f64,
    entries: Vec<PlacedEntry<'a>>,
}

struct PlacedEntry<'a> {
    /// From the start of its line.
    offset: f64,
    sample: &'a Markup,
    label: &'a str,
}

impl Legend {
    pub fn add(&mut self, sample: Markup, label: &str) {
        self.0.push((sample, shortened(label, 60)));
    }

    /// Sets the entries in centred lines from `top` down. Gives them, and where the drawing ends.
    pub fn draw(&self, top: f64) -> (Markup, f64) {
        let font_size = |label: &str| FONT_SIZE.min((WIDTH - SAMPLE_WIDTH - 2.0 * GAP) / text_width(label));
        let width = |label: &str| SAMPLE_WIDTH + text_width(label) * font_size(label) + GAP;
        let mut lines: Vec<LegendLine> = Vec::new();
        for (sample, label) in &self.0 {
            let fits = lines.last().is_some_and(|line| line.width + width(label) <= WIDTH - GAP);
            if !fits {
                lines.push(LegendLine::default());
            }
            let line = lines.last_mut().expect("a line has room");
            line.entries.push(PlacedEntry { offset: line.width, sample, label });
            line.width += width(label);
        }
        let markup = html! {
            @for (number, line) in lines.iter().enumerate() {
                @for PlacedEntry { offset, sample, label } in &line.entries {
                    @let x = (WIDTH - line.width + GAP + SAMPLE_WIDTH) / 2.0 + offset;
                    g transform={ "translate(" (px(x)) " " (px(top + (number as f64 + 0.5) * LINE_HEIGHT)) ")" } {
                        (sample)
                        text x=(SAMPLE_WIDTH / 2.0 + 1.0) y="4" font-size=(px(font_size(label))) { (label) }
                    }
                }
            }
        };
        (markup, top + lines.len() as f64 * LINE_HEIGHT + 6.0)
    }
}

/// A small square of colour, as a legend's sample.
pub(super) fn swatch(colour: &str) -> Markup {
    html! { rect x="-4" y="-6" width="12" height="12" fill=(colour) {} }
}
