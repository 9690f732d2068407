//! A scene as a file. It is written as SVG, from which resvg makes a PNG and svg2pdf a PDF.
//!
//! The SVG has presentation attributes only, so that editors and converters show what browsers do.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use itertools::Itertools;
use maud::{Markup, html};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg;

use super::font::{self, EXPONENT_RISE, EXPONENT_SIZE};
use super::scene::{Anchor, INK, Item, Outline, PAPER, Rect, Scene, Segment, Shape, Stroke, Text, Tooltip};
use crate::text::table::one_line;
use crate::text::{InputError, bail, grouped};

/// The resolution that most journals ask for.
pub(crate) const DEFAULT_DPI: u32 = 300;
const MAX_PIXELS: u64 = 50_000_000;
const POINTS_PER_INCH: f64 = 72.0;
const METRES_PER_INCH: f64 = 0.0254;
const TRUE_MINUS: &str = "−";
/// The minus sign of an SVG file. LaTeX's `svg` package hands the text to pdflatex, which knows no true minus sign.
const HYPHEN: &str = "-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageFormat {
    Svg,
    Pdf,
    Png { dpi: u32 },
}

impl ImageFormat {
    /// The format that a file's extension names.
    pub fn of_file(file: &Path, dpi: u32) -> Result<Self, InputError> {
        match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "svg" => Ok(Self::Svg),
            "pdf" => Ok(Self::Pdf),
            "png" => Ok(Self::Png { dpi }),
            _ => bail!("cannot tell what to write to {}; end its name with .svg, .pdf or .png", file.display()),
        }
    }

    pub fn encode(self, scene: &Scene) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Svg => Ok(document(scene, "img", HYPHEN, html! {}).into_string().into_bytes()),
            Self::Pdf => pdf(scene),
            Self::Png { dpi } => png(scene, dpi),
        }
    }

    /// The letters that this format would show as empty boxes. An SVG has its viewer's fonts to fall back on.
    pub fn missing_letters(self, scene: &Scene) -> String {
        if self == Self::Svg {
            return String::new();
        }
        let letters = scene.texts().flat_map(|text| text.content.chars());
        letters.filter(|&letter| !font::has_letter(letter)).sorted().dedup().collect()
    }
}

/// The scene's SVG as the converters take it. Its unit is the point, and its only font is the built-in one.
fn svg_tree(scene: &Scene) -> Result<usvg::Tree, usvg::Error> {
    let mut options = usvg::Options { dpi: POINTS_PER_INCH as f32, ..usvg::Options::default() };
    options.fontdb_mut().load_font_source(usvg::fontdb::Source::Binary(Arc::new(font::file())));
    usvg::Tree::from_str(&document(scene, "img", TRUE_MINUS, html! {}).into_string(), &options)
}

fn pdf(scene: &Scene) -> anyhow::Result<Vec<u8>> {
    // Text becomes outlines, since some publishers refuse the CID fonts that svg2pdf would embed.
    let options = svg2pdf::ConversionOptions { embed_text: false, ..Default::default() };
    let mut file = svg2pdf::to_pdf(&svg_tree(scene)?, options, svg2pdf::PageOptions::default())
        .map_err(|cause| anyhow!("cannot make the PDF: {cause}"))?;
    adapt_for_pdflatex(&mut file);
    Ok(file)
}

/// Removes the two things in a file from svg2pdf that pdflatex warns of, and that svg2pdf has no option for. Bytes are
/// overwritten in place, so the file's table of offsets stays right.
fn adapt_for_pdflatex(file: &mut [u8]) {
    // svg2pdf declares version 1.7, and pdflatex writes 1.5. Paths, clips and transparency are older than both.
    let header = b"%PDF-1.5";
    file[..header.len()].copy_from_slice(header);
    // Two figures on a page must not both have a page group, which an opaque background makes needless anyway. The
    // group is the last in the file, and stands just before the page's contents.
    let last = |key: &[u8]| file.windows(key.len()).rposition(|bytes| bytes == key).expect("svg2pdf writes this key");
    let group = last(b"/Group <<")..last(b"/Contents");
    file[group].fill(b' ');
}

fn png(scene: &Scene, dpi: u32) -> anyhow::Result<Vec<u8>> {
    let scale = f64::from(dpi) / POINTS_PER_INCH;
    let [width, height] = [scene.width, scene.height].map(|length| (length * scale).round().max(1.0));
    if width * height > MAX_PIXELS as f64 {
        bail!("a picture of {width}x{height} is past the limit of {} pixels; lower --dpi", grouped(MAX_PIXELS));
    }
    let mut pixmap = Pixmap::new(width as u32, height as u32).context("cannot make a picture of that size")?;
    // The size was rounded, so the scene's own background may fall short of the last pixels.
    pixmap.fill(Color::WHITE);
    resvg::render(&svg_tree(scene)?, Transform::from_scale(scale as f32, scale as f32), &mut pixmap.as_mut());

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::NoFilter);
    // The resolution lets a paper place the picture at its true size.
    let per_metre = (f64::from(dpi) / METRES_PER_INCH).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    let rgb: Vec<[u8; 3]> = pixmap.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb.as_flattened())?;
    writer.finish()?;
    Ok(file)
}

/// The SVG for the web page, in which each tooltip's area takes the pointer and the focus. Tab stops at the first only.
pub(crate) fn interactive_svg(scene: &Scene) -> Markup {
    let tooltips = html! {
        g.points fill="none" pointer-events="all" {
            @for (index, Tooltip { area, content, curve }) in scene.tooltips.iter().enumerate() {
                rect x=(rounded(area.left)) y=(rounded(area.top)) width=(rounded(area.width)) height=(rounded(area.height))
                    tabindex=(if index == 0 { 0 } else { -1 }) role="img" aria-label=(content) data-curve=[curve] {}
            }
        }
        g.switches fill=(PAPER) {
            @for Tooltip { area, content, curve } in &scene.switches {
                rect x=(rounded(area.left)) y=(rounded(area.top)) width=(rounded(area.width)) height=(rounded(area.height))
                    tabindex="0" role="switch" aria-checked="true" aria-label=(content) data-curve=[curve] {}
            }
        }
    };
    document(scene, "group", HYPHEN, tooltips)
}

fn document(scene: &Scene, role: &str, minus: &str, on_top: Markup) -> Markup {
    let (width, height) = (rounded(scene.width), rounded(scene.height));
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) } width={ (width) "pt" }
            height={ (height) "pt" } role=(role) font-family="DejaVu Sans, Helvetica, Arial, sans-serif" fill=(INK)
            stroke-linejoin="round" stroke-linecap="round" {
            title { (one_line(&scene.title)) }
            rect width=(width) height=(height) fill=(PAPER) {}
            @for item in &scene.items {
                @match item {
                    Item::Shape(one) => (shape(one)),
                    Item::Text(one) => (text(one, minus)),
                    Item::Window { frame, view, shapes } => (window(*frame, *view, shapes)),
                }
            }
            (on_top)
        }
    }
}

fn window(frame: Rect, view: Rect, shapes: &[Shape]) -> Markup {
    let view = [view.left, view.top, view.width, view.height].map(|length| (length as f32).to_string()).join(" ");
    html! {
        svg x=(rounded(frame.left)) y=(rounded(frame.top)) width=(rounded(frame.width)) height=(rounded(frame.height))
            viewBox=(view) {
            @for one in shapes { (shape(one)) }
        }
    }
}

fn shape(Shape { outline, fill, stroke, opacity, curve }: &Shape) -> Markup {
    let lengths = |stroke: Stroke| stroke.dashes.iter().map(|dash| rounded(dash * stroke.width)).join(" ");
    let dashes = stroke.filter(|stroke| !stroke.dashes.is_empty()).map(lengths);
    html! {
        path d=(path_data(outline)) fill=(fill.map_or("none".into(), |colour| colour.to_string()))
            stroke=[stroke.map(|stroke| stroke.colour)] stroke-width=[stroke.map(|stroke| (stroke.width * 1e3).round() / 1e3)]
            stroke-dasharray=[dashes] opacity=[(*opacity < 1.0).then_some(opacity)] data-curve=[curve] {}
    }
}

fn text(text: &Text, minus: &str) -> Markup {
    let (x, y) = (rounded(text.at.0), rounded(text.at.1));
    let anchor = match text.anchor {
        Anchor::Start => None,
        Anchor::Middle => Some("middle"),
        Anchor::End => Some("end"),
    };
    html! {
        text x=(x) y=(y) font-size=(rounded(text.size)) text-anchor=[anchor] fill=[(text.colour != INK).then_some(text.colour)]
            transform=[text.is_rotated.then(|| format!("rotate(-90 {x} {y})"))] {
            (text.content.replace(TRUE_MINUS, minus))
            @if !text.exponent.is_empty() {
                tspan dy=(rounded(-text.size * EXPONENT_RISE)) font-size=(rounded(text.size * EXPONENT_SIZE)) {
                    (text.exponent.replace(TRUE_MINUS, minus))
                }
            }
        }
    }
}

/// An outline as the `d` attribute of a path. Lines are relative, so that a knight's move takes only a few bytes.
fn path_data(outline: &Outline) -> String {
    let mut data = String::new();
    let mut pen = (0.0, 0.0);
    for &segment in &outline.0 {
        let written = match segment {
            Segment::Move(x, y) => {
                pen = (rounded(x), rounded(y));
                write!(data, "M{} {}", pen.0, pen.1)
            }
            Segment::Line(x, y) => {
                let step = (rounded(rounded(x) - pen.0), rounded(rounded(y) - pen.1));
                pen = (rounded(x), rounded(y));
                match step {
                    (right, 0.0) => write!(data, "h{right}"),
                    (0.0, down) => write!(data, "v{down}"),
                    (right, down) => write!(data, "l{right} {down}"),
                }
            }
            Segment::Close => write!(data, "z"),
            Segment::Circle { x, y, radius } => {
                let (left, y, r) = (rounded(x - radius), rounded(y), rounded(radius));
                write!(data, "M{left} {y}a{r} {r} 0 1 0 {across} 0a{r} {r} 0 1 0-{across} 0", across = 2.0 * r)
            }
        };
        written.expect("a string takes any text");
    }
    data
}

/// Rounds a length to two decimals. Adding zero turns a negative zero into a positive one.
fn rounded(length: impl Into<f64>) -> f64 {
    (length.into() * 100.0).round() / 100.0 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::draw::scene::Colour;

    /// A red square that a window clips, and a letter that is a solid block.
    fn scene() -> Scene {
        let mut scene = Scene { width: 20.0, height: 10.5, ..Scene::default() };
        let red = Outline::of_rects([Rect::around((0.0, 0.0), 9.0)]).filled(Colour(0xff0000));
        scene.window(Rect::around((5.0, 5.0), 2.0), Rect::around((0.0, 0.0), 1.0), vec![red]);
        scene.write(Text::new("█", (12.0, 8.0), 8.0, Anchor::Start));
        scene
    }

    #[test]
    fn a_png_has_its_resolution_its_text_and_shapes_within_their_windows() {
        let file = png(&scene(), 144).unwrap();
        let mut reader = png::Decoder::new(file.as_slice()).read_info().unwrap();
        assert_eq!(reader.info().size(), (40, 21));
        assert_eq!(reader.info().pixel_dims.unwrap().xppu, 5669);
        let mut pixels = vec![0; reader.output_buffer_size()];
        reader.next_frame(&mut pixels).unwrap();
        let pixel = |x: usize, y: usize| &pixels[3 * (40 * y + x)..][..3];
        assert_eq!(
            [pixel(6, 6), pixel(13, 13), pixel(14, 13), pixel(30, 10)],
            [[255, 0, 0], [255, 0, 0], [255; 3], [34; 3]]
        );
    }

    #[test]
    fn a_pdf_has_its_size_in_points_and_no_font_or_page_group() {
        let file = pdf(&scene()).unwrap();
        let text = String::from_utf8_lossy(&file);
        assert!(text.contains("/MediaBox [0 0 20 10.5]") && !text.contains("/Font"), "{text}");
        assert!(text.contains("/Contents") && !text.contains("/Group"), "{text}");
    }

    #[test]
    fn only_the_formats_that_use_the_built_in_font_miss_letters() {
        let mut scene = scene();
        scene.write(Text::new("é馬ω馬", (0.0, 8.0), 8.0, Anchor::Start));
        let formats = [ImageFormat::Svg, ImageFormat::Pdf, ImageFormat::Png { dpi: 72 }];
        assert_eq!(formats.map(|format| format.missing_letters(&scene)), ["", "馬", "馬"]);
    }
}
