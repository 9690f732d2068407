//! SVG drawings. They use presentation attributes only, so that editors and PDF converters show what browsers do.

mod axis;
mod board;
mod chart;
mod heat;
mod legend;
mod style;

use maud::{Markup, html};

use crate::table::one_line;

pub(crate) use axis::{Axis, Scale};
pub(crate) use board::{MAX_DRAWN_SQUARES, draw_board};
pub(crate) use chart::{Chart, ChartPoint, Join, Series};
pub(crate) use heat::{Heat, HeatMap};
pub(crate) use style::{Marker, Style};

const WIDTH: f64 = 480.0;
const INK: &str = "#222";
/// How much wider bold type is.
const BOLD: f64 = 1.14;
/// The room that a drawing leaves for its title.
const TITLE_HEIGHT: f64 = 32.0;

/// A whole SVG document, with its title at the top.
fn document(title: &str, height: f64, content: Markup) -> Markup {
    let title = shortened(title, 110);
    let font_size = ((WIDTH - 16.0) / (BOLD * text_width(&title))).min(13.0);
    let height = height.ceil();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) } width=(WIDTH) height=(height)
            role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) {
            title { (title) }
            rect width=(WIDTH) height=(height) fill="#fff" {}
            text x=(WIDTH / 2.0) y="19" text-anchor="middle" font-size=(px(font_size)) font-weight="bold" { (title) }
            (content)
        }
    }
}

/// A coordinate, to the tenth of a pixel.
fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// The width of text at font size 1, in the widest type that a viewer is likely to fall back on, DejaVu Sans.
fn text_width(text: &str) -> f64 {
    let width = |letter| match letter {
        'i' | 'j' | 'l' | '.' | ',' | ':' | ' ' => 0.32,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.4,
        'm' | 'M' | 'W' | '%' | '@' => 0.98,
        'a'..='v' | 'x'..='z' | '0'..='9' => 0.63,
        _ if letter.is_ascii() => 0.82,
        _ => 1.0,
    };
    text.chars().map(width).sum()
}

/// Text of at most `limit` letters that XML can hold. It loses its middle, since names often differ at their ends.
fn shortened(text: &str, limit: usize) -> String {
    let letters: Vec<char> = one_line(text).chars().collect();
    if letters.len() <= limit {
        return letters.into_iter().collect();
    }
    letters[..limit / 2].iter().chain(&['…']).chain(&letters[letters.len() + 1 - limit / 2..]).collect()
}

/// A label in which `^` begins an exponent.
fn with_exponent(label: &str) -> Markup {
    match label.split_once('^') {
        Some((base, exponent)) => html! { (base) tspan dy="-5" font-size="9" { (exponent) } },
        None => html! { (label) },
    }
}
