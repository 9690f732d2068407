//! What a drawing is made of: shapes, markers and lines of text, with their colours and dashes.
//!
//! Lengths are in points, from the top left.

use std::fmt;

use crate::text::table::one_line;

pub(super) type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Colour(pub(super) u32);

/// The report's style sheet finds these four colours by their values, to swap them in dark mode.
pub(super) const PAPER: Colour = Colour(0xffffff);
pub(super) const INK: Colour = Colour(0x222222);
pub(super) const FAINT_INK: Colour = Colour(0x555555);
pub(super) const GRID_LINE: Colour = Colour(0xe4e4e4);

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "#{:06x}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn around((x, y): Point, half_side: f64) -> Self {
        Self { left: x - half_side, top: y - half_side, width: 2.0 * half_side, height: 2.0 * half_side }
    }

    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn centre(self) -> Point {
        (self.left + self.width / 2.0, self.top + self.height / 2.0)
    }
}

/// One step of an outline. Coordinates are in single precision, since a tour may have millions of steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Segment {
    Move(f32, f32),
    Line(f32, f32),
    Close,
    Circle { x: f32, y: f32, radius: f32 },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Outline(pub Vec<Segment>);

impl Outline {
    pub fn move_to(&mut self, (x, y): Point) {
        self.0.push(Segment::Move(x as f32, y as f32));
    }

    pub fn line_to(&mut self, (x, y): Point) {
        self.0.push(Segment::Line(x as f32, y as f32));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>) {
        let mut points = points.into_iter();
        if let Some(first) = points.next() {
            self.move_to(first);
        }
        points.for_each(|point| self.line_to(point));
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Point>) {
        self.line(corners);
        self.0.push(Segment::Close);
    }

    pub fn rect(&mut self, rect: Rect) {
        let (left, top, right, bottom) = (rect.left, rect.top, rect.right(), rect.bottom());
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)]);
    }

    pub fn of_circle((x, y): Point, radius: f64) -> Self {
        Self(vec![Segment::Circle { x: x as f32, y: y as f32, radius: radius as f32 }])
    }

    pub fn of_line(points: impl IntoIterator<Item = Point>) -> Self {
        let mut outline = Self::default();
        outline.line(points);
        outline
    }

    pub fn of_rects(rects: impl IntoIterator<Item = Rect>) -> Self {
        let mut outline = Self::default();
        rects.into_iter().for_each(|rect| outline.rect(rect));
        outline
    }

    pub fn filled(self, colour: Colour) -> Shape {
        Shape { outline: self, fill: Some(colour), stroke: None, opacity: 1.0, curve: None }
    }

    pub fn stroked(self, colour: Colour, width: f64) -> Shape {
        Shape { fill: None, stroke: Some(Stroke { colour, width, dashes: &[] }), ..self.filled(colour) }
    }
}

/// How an outline is stroked. Joins and ends are always round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stroke {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of dashes and gaps in turn, as multiples of the width.
    pub dashes: &'static [f64],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shape {
    pub outline: Outline,
    pub fill: Option<Colour>,
    pub stroke: Option<Stroke>,
    pub opacity: f64,
    /// The number of the curve that it belongs to, by which the web page hides it.
    pub curve: Option<usize>,
}

impl Shape {
    pub fn dashed(self, dashes: &'static [f64]) -> Self {
        Self { stroke: self.stroke.map(|stroke| Stroke { dashes, ..stroke }), ..self }
    }
}

/// Which part of a line of text lies at the text's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Text {
    pub content: String,
    /// Text that is set small and raised, after the content.
    pub exponent: String,
    /// The position of the anchor, on the baseline.
    pub at: Point,
    pub size: f64,
    pub anchor: Anchor,
    pub colour: Colour,
    /// Whether the text is turned to read from the bottom up.
    pub is_rotated: bool,
}

impl Text {
    pub fn new(content: &str, at: Point, size: f64, anchor: Anchor) -> Self {
        Self { content: one_line(content), exponent: String::new(), at, size, anchor, colour: INK, is_rotated: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    Shape(Shape),
    Text(Text),
    /// Shapes in units of their own: `view` is scaled to fill `frame`, and nothing shows outside it.
    Window {
        frame: Rect,
        view: Rect,
        shapes: Vec<Shape>,
    },
}

/// The text that the web page shows while the pointer is over an area.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tooltip {
    pub area: Rect,
    pub content: String,
    pub curve: Option<usize>,
}

/// A drawing on white, with its items from back to front.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scene {
    pub(super) title: String,
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) items: Vec<Item>,
    pub(super) tooltips: Vec<Tooltip>,
    /// The legend's entry for each curve, which the web page makes a switch.
    pub(super) switches: Vec<Tooltip>,
}

impl Scene {
    pub(super) fn draw(&mut self, shape: Shape) {
        if !shape.outline.0.is_empty() {
            self.items.push(Item::Shape(shape));
        }
    }

    pub(super) fn write(&mut self, text: Text) {
        if !text.content.is_empty() {
            self.items.push(Item::Text(text));
        }
    }

    pub(super) fn window(&mut self, frame: Rect, view: Rect, mut shapes: Vec<Shape>) {
        shapes.retain(|shape| !shape.outline.0.is_empty());
        self.items.push(Item::Window { frame, view, shapes });
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.items.iter().filter_map(|item| if let Item::Text(text) = item { Some(text) } else { None })
    }
}

/// Okabe and Ito's colours without yellow and black, then three of Paul Tol's.
const COLOURS: [u32; 9] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x882255, 0x999933];
const DASHES: [&[f64]; 3] = [&[], &[3.5, 2.5], &[4.0, 2.0, 0.1, 2.0]];
const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Diamond, Marker::Wedge];
/// Even steps along van der Walt and Smith's viridis.
const VIRIDIS: [u32; 9] = [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
/// The dashes of a line that shows no measurement, such as a reference curve.
pub(super) const DOTTED: &[f64] = &[0.3, 2.2];

/// The colour, dashes and marker of a curve. Readers with any colour vision, or a grey print, can tell styles apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub colour: Colour,
    pub(super) dashes: &'static [f64],
    pub(super) marker: Marker,
}

impl Style {
    /// The style of a solver or another name, by its index among the names of its kind.
    pub fn of_index(index: usize) -> Self {
        Self {
            colour: Colour(COLOURS[index % COLOURS.len()]),
            dashes: DASHES[index / COLOURS.len() % DASHES.len()],
            marker: MARKERS[index % MARKERS.len()],
        }
    }

    /// The style of one of `count` curves that have an order, such as boards by size.
    pub fn of_rank(rank: usize, count: usize) -> Self {
        if count <= COLOURS.len() {
            return Self::of_index(rank);
        }
        // The ends of viridis are too dark for a dark page and too pale for a white one.
        let colour = viridis(0.2 + 0.7 * rank as f64 / (count - 1) as f64);
        Self { colour, dashes: &[], marker: MARKERS[rank % MARKERS.len()] }
    }

    /// The style of a reference curve, such as the virtual best solver.
    pub fn reference() -> Self {
        Self { colour: INK, dashes: DOTTED, marker: Marker::Circle }
    }

    pub(super) fn line(&self, outline: Outline) -> Shape {
        outline.stroked(self.colour, 1.0).dashed(self.dashes)
    }
}

/// The colour at `share` of the way from dark to light.
pub(super) fn viridis(share: f64) -> Colour {
    let position = share.clamp(0.0, 1.0) * (VIRIDIS.len() - 1) as f64;
    let (from, to) =
        (VIRIDIS[position.floor() as usize].to_be_bytes(), VIRIDIS[position.ceil() as usize].to_be_bytes());
    let mix = |channel: usize| {
        f64::from(from[channel]) * (1.0 - position.fract()) + f64::from(to[channel]) * position.fract()
    };
    Colour(u32::from_be_bytes([0, 1, 2, 3].map(|channel| mix(channel).round() as u8)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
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
    /// One shape that has this marker at each of the centres, about `radius` in size.
    pub fn at(self, centres: impl IntoIterator<Item = Point>, radius: f64, colour: Colour) -> Shape {
        let mut outline = Outline::default();
        for (x, y) in centres {
            let corner = |(right, down): Point| (x + right * radius, y + down * radius);
            match self {
                Self::Circle => outline.0.extend(Outline::of_circle((x, y), radius).0),
                Self::Square => outline.polygon([(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)].map(corner)),
                Self::Diamond => outline.polygon([(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)].map(corner)),
                Self::Wedge => outline.polygon([(-1.2, -0.8), (1.2, -0.8), (0.0, 1.4)].map(corner)),
                Self::Bound => outline.polygon([(-1.3, 0.8), (1.3, 0.8), (0.0, -1.6)].map(corner)),
                Self::Cross => {
                    outline.line([(-1.0, -1.0), (1.0, 1.0)].map(corner));
                    outline.line([(-1.0, 1.0), (1.0, -1.0)].map(corner));
                }
            }
        }
        match self {
            Self::Bound => Shape { fill: Some(PAPER), ..outline.stroked(colour, 0.8) },
            Self::Cross => outline.stroked(colour, 0.8),
            _ => outline.filled(colour),
        }
    }
}
