//! Colours, dashes and markers that readers with any colour vision, or a grey print, can tell apart.

use maud::{Markup, html};

use super::{INK, px};

/// Okabe and Ito's colours without yellow and black, then three of Paul Tol's.
const COLOURS: [u32; 9] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x882255, 0x999933];
const DASHES: [Option<&str>; 3] = [None, Some("7 3"), Some("7 3 1.5 3")];
const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Diamond, Marker::Wedge];
/// Even steps along van der Walt and Smith's viridis.
const RAMP: [u32; 9] = [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Style {
    pub colour: String,
    pub(super) dashes: Option<&'static str>,
    pub(super) marker: Marker,
}

impl Style {
    /// The look of a sweep's solver, by its place among them.
    pub fn of_solver(place: usize) -> Self {
        Self {
            colour: format!("#{:06x}", COLOURS[place % COLOURS.len()]),
            dashes: DASHES[place / COLOURS.len() % DASHES.len()],
            marker: MARKERS[place % MARKERS.len()],
        }
    }

    /// The look of one of `count` curves that have an order, such as boards by size.
    pub fn of_rank(rank: usize, count: usize) -> Self {
        // The ramp's last yellow is too pale for a line.
        let colour = ramp(0.85 * rank as f64 / (count.max(2) - 1) as f64);
        Self { colour, dashes: None, marker: MARKERS[rank % MARKERS.len()] }
    }

    /// The look of a curve to measure the others by.
    pub fn reference() -> Self {
        Self { colour: INK.into(), dashes: Some("2 3"), marker: Marker::Circle }
    }
}

/// The colour at `share` of the way from dark to light.
pub(super) fn ramp(share: f64) -> String {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let (from, to) = (RAMP[place.floor() as usize].to_be_bytes(), RAMP[place.ceil() as usize].to_be_bytes());
    let mix =
        |channel: usize| f64::from(from[channel]) * (1.0 - place.fract()) + f64::from(to[channel]) * place.fract();
    format!("#{:06x}", u32::from_be_bytes([0, 1, 2, 3].map(|channel| mix(channel).round() as u8)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marker {
    Circle,
    Square,
    Diamond,
    Wedge,
    /// A hollow arrowhead: the true value lies above.
    Bound,
    /// There is no value, since the solver failed.
    Cross,
}

impl Marker {
    /// Path data for the marker, about `radius` in size.
    pub(super) fn outline(self, x: f64, y: f64, radius: f64) -> String {
        let corners: &[(f64, f64)] = match self {
            Self::Circle => {
                let (r, across) = (px(radius), px(radius) * 2.0);
                return format!("M{} {}a{r} {r} 0 1 0 {across} 0a{r} {r} 0 1 0-{across} 0", px(x - r), px(y));
            }
            Self::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Self::Diamond => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            Self::Wedge => &[(-1.2, -0.9), (1.2, -0.9), (0.0, 1.3)],
            Self::Bound => &[(-1.3, 1.0), (1.3, 1.0), (0.0, -1.4)],
            Self::Cross => &[(0.0, 0.0), (-1.0, -1.0), (1.0, 1.0), (0.0, 0.0), (-1.0, 1.0), (1.0, -1.0)],
        };
        let corners =
            corners.iter().map(|(right, down)| format!("{} {}", px(x + right * radius), px(y + down * radius)));
        format!("M{}z", corners.collect::<Vec<_>>().join(" "))
    }

    /// Draws the marker at some places.
    pub(super) fn at(self, places: impl IntoIterator<Item = (f64, f64)>, radius: f64, colour: &str) -> Markup {
        let outlines: String = places.into_iter().map(|(x, y)| self.outline(x, y, radius)).collect();
        html! {
            @if outlines.is_empty() {
            } @else if matches!(self, Self::Bound | Self::Cross) {
                path d=(outlines) fill="#fff" stroke=(colour) stroke-width="1.3" stroke-linejoin="round" {}
            } @else {
                path d=(outlines) fill=(colour) {}
            }
        }
    }
}
