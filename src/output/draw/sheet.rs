//! The layout of a figure: its title, panels, axis labels, legend and notes.

use super::font::{self, HALF_HEIGHT};
use super::scene::{Anchor, Colour, FAINT_INK, INK, Marker, Outline, Point, Rect, Scene, Style, Text, Tooltip};
use crate::text::{InputError, bail};

/// Font sizes in points, for a figure that is printed at its own size.
const TITLE_FONT_SIZE: f64 = 8.5;
pub(super) const LABEL_FONT_SIZE: f64 = 7.5;
pub(super) const SMALL_FONT_SIZE: f64 = 6.8;
const NOTE_FONT_SIZE: f64 = 6.0;
const LINE_SPACING: f64 = 1.3;
pub(super) const MARGIN: f64 = 3.0;
/// The width of one column of a paper, 3.5 inches. A page has two columns.
const COLUMN_WIDTH: f64 = 252.0;
const PAGE_WIDTH: f64 = 504.0;
/// Panels stand side by side as long as each gets this much of the figure's width.
const PANEL_WIDTH: f64 = 140.0;
const PANEL_GAP: f64 = 10.0;
/// A panel with a shorter side cannot be read.
const MIN_PANEL_SIDE: f64 = 24.0;
/// The greatest height of a panel, unless the user sets the figure's height.
const MAX_PANEL_HEIGHT: f64 = 220.0;
/// The room that a name takes along an axis, and the most names that a panel grows for.
const NAME_ROOM: f64 = 8.0;
const MAX_NAMES: usize = 80;
const MAX_TITLE_LINES: usize = 3;
const LEGEND_LINE_HEIGHT: f64 = 9.5;
const SYMBOL_WIDTH: f64 = 17.0;
const LEGEND_GAP: f64 = 6.0;
/// A long label in the legend shrinks to this size before it is shortened.
const MIN_FONT_SIZE: f64 = 5.0;

/// The title, the notes and the size of a figure.
#[derive(Clone, Default)]
pub(crate) struct FigureSheet {
    pub title: String,
    /// What the figure pools or leaves out, in small print at its foot.
    pub notes: Vec<String>,
    /// The width in points. The default is a paper's column for one panel, and its page for more.
    pub width: Option<f64>,
    /// The height in points. The default is whatever the panels and the legend need.
    pub height: Option<f64>,
    /// How many consecutive panels belong together, and so are best kept in one row.
    pub panels_per_group: usize,
}

/// The panels of a sheet, and the room that each needs around it.
pub(super) struct PanelGrid<'a> {
    pub headings: Vec<&'a str>,
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// The room for the labels of ticks, to the left of the first column.
    pub left: f64,
    pub above: f64,
    pub below: f64,
    /// A panel's height over its width.
    pub aspect: f64,
    /// Whether a panel gives up width to keep that shape, as a board must.
    pub keeps_aspect: bool,
    /// How many names on the y axis need a label each.
    pub y_names: usize,
    /// The height of the legend and the colour bar.
    pub footer: f64,
}

/// A scene that has the text around the panels, and the positions of what is still to be drawn.
pub(super) struct SheetLayout {
    pub scene: Scene,
    pub panels: Vec<Rect>,
    pub columns: usize,
    pub footer_top: f64,
}

impl FigureSheet {
    /// This sheet, with a page's width as its default if a column is too narrow for so many names on the x axis.
    pub(super) fn with_room_for(&self, names: usize) -> Self {
        let is_crowded = names as f64 * NAME_ROOM > 0.7 * COLUMN_WIDTH;
        Self { width: self.width.or(is_crowded.then_some(PAGE_WIDTH)), ..self.clone() }
    }

    pub(super) fn width(&self, panels: usize) -> f64 {
        self.width.unwrap_or(if panels > 1 { PAGE_WIDTH } else { COLUMN_WIDTH })
    }

    fn columns(&self, panels: usize) -> usize {
        let most = ((self.width(panels) / PANEL_WIDTH) as usize).max(1);
        // Narrower panels are a smaller loss than a group that is split.
        let fits_groups = |columns: &usize| self.panels_per_group > 1 && columns.is_multiple_of(self.panels_per_group);
        let grouped = (most.min(panels)..=panels.min(most + 1)).find(fits_groups);
        grouped.unwrap_or(panels.div_ceil(panels.div_ceil(most)))
    }

    /// The width of each panel, given the room for the labels of ticks on the left.
    pub(super) fn panel_width(&self, panels: usize, left: f64) -> f64 {
        let room = self.width(panels) - 2.0 * MARGIN - LABEL_FONT_SIZE * LINE_SPACING - left;
        room / self.columns(panels) as f64 - PANEL_GAP
    }

    /// A scene with the title at its top, and the y coordinate below the title.
    pub(super) fn scene_with_title(&self, width: f64) -> (Scene, f64) {
        let mut scene = Scene { title: self.title.clone(), width, ..Scene::default() };
        let mut lines = font::wrapped(&self.title, (width - 2.0 * MARGIN) / TITLE_FONT_SIZE);
        if lines.len() > MAX_TITLE_LINES {
            let rest = lines.split_off(MAX_TITLE_LINES - 1).join(" ");
            lines.push(font::shortened(&rest, (width - 2.0 * MARGIN) / TITLE_FONT_SIZE));
        }
        let mut top = MARGIN;
        for line in &lines {
            scene.write(Text::new(line, (width / 2.0, top + TITLE_FONT_SIZE), TITLE_FONT_SIZE, Anchor::Middle));
            top += TITLE_FONT_SIZE * LINE_SPACING;
        }
        (scene, top + MARGIN)
    }

    pub(super) fn lay_out(&self, grid: &PanelGrid) -> Result<SheetLayout, InputError> {
        let count = grid.headings.len();
        let width = self.width(count);
        let columns = self.columns(count);
        let rows = count.div_ceil(columns) as f64;
        let (mut scene, top) = self.scene_with_title(width);
        let notes = font::wrapped(&self.notes.join(" "), (width - 2.0 * MARGIN) / NOTE_FONT_SIZE);
        let heading =
            if grid.headings.iter().all(|it| it.is_empty()) { 0.0 } else { LABEL_FONT_SIZE * LINE_SPACING + 2.0 };
        let around_panel = heading + grid.above + grid.below;
        let x_label = if grid.x_label.is_empty() { 0.0 } else { LABEL_FONT_SIZE * LINE_SPACING + 2.0 };
        let foot = x_label + grid.footer + notes.len() as f64 * NOTE_FONT_SIZE * LINE_SPACING + 2.0 * MARGIN;

        let slot = self.panel_width(count, grid.left);
        let panel_height = match self.height {
            Some(height) => (height - top - foot) / rows - around_panel,
            None => {
                let tallest = if grid.keeps_aspect { 1.25 * slot } else { MAX_PANEL_HEIGHT };
                let least = (grid.y_names.min(MAX_NAMES) as f64 * NAME_ROOM).max(MIN_PANEL_SIDE);
                (slot * grid.aspect).min(tallest).max(least)
            }
        };
        if slot < MIN_PANEL_SIDE {
            bail!("the figure is too narrow for its labels; raise --width");
        }
        if panel_height < MIN_PANEL_SIDE {
            let least = ((top + foot + rows * (around_panel + MIN_PANEL_SIDE)) / 7.2).ceil() / 10.0;
            bail!("the figure's panels and legend need {least}in or more; raise --height");
        }
        let panel_width = if grid.keeps_aspect { slot.min(panel_height / grid.aspect) } else { slot };
        let drawn_height = if grid.keeps_aspect { panel_width * grid.aspect } else { panel_height };
        let spare = (slot - panel_width) * columns as f64 / 2.0;
        let left = MARGIN + LABEL_FONT_SIZE * LINE_SPACING + grid.left + spare;
        let panels = Vec::from_iter((0..count).map(|index| Rect {
            left: left + (index % columns) as f64 * (panel_width + PANEL_GAP),
            top: top + (index / columns) as f64 * (panel_height + around_panel) + heading + grid.above,
            width: panel_width,
            height: drawn_height,
        }));
        for (panel, content) in panels.iter().zip(&grid.headings) {
            let at = (panel.centre().0, panel.top - grid.above - 3.5);
            scene.write(fitted_label(content, at, panel.width + PANEL_GAP / 2.0));
        }

        let bottom = top + rows * (panel_height + around_panel);
        let middle_x = (left + panels[columns - 1].right()) / 2.0;
        let middle_y = (panels[0].top + panels[count - 1].bottom()) / 2.0;
        let x_label_at = (middle_x, bottom + LABEL_FONT_SIZE);
        scene.write(fitted_label(grid.x_label, x_label_at, 2.0 * (width - MARGIN - middle_x)));
        let y_label_at = (MARGIN + spare + 0.8 * LABEL_FONT_SIZE, middle_y);
        let y_label = fitted_label(grid.y_label, y_label_at, 2.0 * (middle_y - MARGIN));
        scene.write(Text { is_rotated: true, ..y_label });
        let footer_top = bottom + x_label;
        for (number, line) in notes.iter().enumerate() {
            let y = footer_top + grid.footer + (number + 1) as f64 * NOTE_FONT_SIZE * LINE_SPACING;
            scene
                .write(Text { colour: FAINT_INK, ..Text::new(line, (width / 2.0, y), NOTE_FONT_SIZE, Anchor::Middle) });
        }
        scene.height = bottom + foot;
        Ok(SheetLayout { scene, panels, columns, footer_top })
    }
}

/// A centred label, which shrinks and then shortens to fit.
pub(super) fn fitted_label(content: &str, at: (f64, f64), room: f64) -> Text {
    let size = (room / font::width(content)).clamp(NOTE_FONT_SIZE - 1.0, LABEL_FONT_SIZE);
    Text::new(&font::shortened(content, room / size + 1e-6), at, size, Anchor::Middle)
}

/// The symbol that stands before a label in the legend.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LegendSymbol {
    Curve { number: usize, style: Style, has_line: bool, has_marker: bool },
    Marker(Marker),
    Swatch(Colour, Option<Marker>),
    Ring(Colour),
    Frame(Colour),
}

impl LegendSymbol {
    fn draw(self, scene: &mut Scene, (x, y): Point) {
        let near_label = (x + 3.0, y);
        match self {
            Self::Curve { style, has_line, has_marker, .. } => {
                if has_line {
                    scene.draw(style.line(Outline::of_line([(x - 6.0, y), (x + 6.0, y)])));
                }
                if has_marker {
                    scene.draw(style.marker.at([(x, y)], 1.9, style.colour));
                }
            }
            Self::Marker(marker) => scene.draw(marker.at([near_label], 1.9, INK)),
            Self::Swatch(colour, marker) => {
                scene.draw(Outline::of_rects([Rect::around(near_label, 3.5)]).filled(colour));
                if let Some(marker) = marker {
                    scene.draw(marker.at([near_label], 1.7, INK));
                }
            }
            Self::Frame(colour) => scene.draw(Outline::of_rects([Rect::around(near_label, 3.0)]).stroked(colour, 1.2)),
            Self::Ring(colour) => scene.draw(Outline::of_circle(near_label, 2.8).stroked(colour, 1.3)),
        }
    }
}

/// The key below a drawing, with its entries in as many columns as fit.
#[derive(Default)]
pub(super) struct Legend(Vec<(LegendSymbol, String)>);

impl Legend {
    /// Adds an entry, unless its label is empty or the legend already has it.
    pub fn add(&mut self, symbol: LegendSymbol, label: &str) {
        if !label.is_empty() && !self.0.iter().any(|(other, other_label)| *other == symbol && other_label == label) {
            self.0.push((symbol, label.into()));
        }
    }

    /// The width of each column, when the entries are read across.
    fn columns(&self, sheet_width: f64) -> Vec<f64> {
        let room = sheet_width - 2.0 * MARGIN + LEGEND_GAP;
        let widths = Vec::from_iter(
            self.0.iter().map(|(_, label)| SYMBOL_WIDTH + SMALL_FONT_SIZE * font::width(label) + LEGEND_GAP),
        );
        let widest = |column: usize, count: usize| widths[column..].iter().step_by(count).copied().fold(0.0, f64::max);
        let mut layouts = (1..=widths.len()).rev().map(|count| Vec::from_iter((0..count).map(|it| widest(it, count))));
        layouts.find(|columns| columns.iter().sum::<f64>() <= room).unwrap_or(vec![room])
    }

    pub fn height(&self, sheet_width: f64) -> f64 {
        self.0.len().div_ceil(self.columns(sheet_width).len()) as f64 * LEGEND_LINE_HEIGHT
    }

    pub fn draw(&self, scene: &mut Scene, top: f64) {
        let columns = self.columns(scene.width);
        let left = (scene.width - columns.iter().sum::<f64>() + LEGEND_GAP) / 2.0;
        for (index, (symbol, label)) in self.0.iter().enumerate() {
            let (row, column) = (index / columns.len(), index % columns.len());
            let x = left + columns[..column].iter().sum::<f64>();
            let y = top + (row as f64 + 0.5) * LEGEND_LINE_HEIGHT;
            let room = columns[column] - SYMBOL_WIDTH - LEGEND_GAP + 0.01;
            let size = (room / font::width(label)).clamp(MIN_FONT_SIZE, SMALL_FONT_SIZE);
            symbol.draw(scene, (x + 7.0, y));
            if let &LegendSymbol::Curve { number, .. } = symbol {
                let (top, width) = (y - LEGEND_LINE_HEIGHT / 2.0, SYMBOL_WIDTH + room);
                let area = Rect { left: x, top, width, height: LEGEND_LINE_HEIGHT };
                scene.switches.push(Tooltip { area, content: label.clone(), curve: Some(number) });
            }
            let label = font::shortened(label, room / size + 1e-6);
            scene.write(Text::new(&label, (x + SYMBOL_WIDTH, y + HALF_HEIGHT * size), size, Anchor::Start));
        }
    }
}
