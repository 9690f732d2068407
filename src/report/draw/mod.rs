//! SVG drawings. They use presentation attributes only, so that editors and PDF converters show what browsers do.

mod axis;
mod board;
mod chart;
mod heat;
mod legend;
mod style;

use maud::{Markup, html};

pub(crate) use axis::{Axis, Scale};
pub(crate) use board::{MAX_DRAWN_SQUARES, draw_board};
pub(crate) use chart::{Chart, Join, Point, Series};
pub(crate) use heat::{Heat, HeatMap};
pub(crate) use style::{Marker, Style};

const WIDTH: f64 = 480.0;
const INK: &str = "#222";
/// The mean width of a letter at the drawings' font size, from above.
const LETTER_WIDTH: f64 = 6.4;
/// The room that a drawing leaves for its title.
const TITLE_HEIGHT: f64 = 32.0;

/// A whole SVG document, with its title at the top.
fn document(title: &str, height: f64, content: Markup) -> Markup {
    let title = shortened(title, 110);
    let font_size = (13.0 * 66.0 / title.chars().count() as f64).min(13.0);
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

/// Text of at most `limit` letters that XML can hold. It loses its middle, since names often differ at their ends.
fn shortened(text: &str, limit: usize) -> String {
    let letters: Vec<char> = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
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
