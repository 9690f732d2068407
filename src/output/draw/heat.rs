//! Heat maps, which show a value in each cell of a grid as a colour.

use std::collections::BTreeMap;

use super::axis::{Axis, Scale, Tick, Ticks, name_ticks};
use super::font::{self, HALF_HEIGHT};
use super::scene::{Anchor, Colour, GRID_LINE, INK, Marker, Outline, Rect, Scene, Text, Tooltip, viridis};
use super::sheet::{
    FigureSheet, LABEL_FONT_SIZE, Legend, LegendSymbol, MARGIN, PanelGrid, SMALL_FONT_SIZE, SheetLayout, fitted_label,
};
use crate::text::InputError;

/// A red that stands out against every shade of viridis.
const BEST: Colour = Colour(0xe8002d);
const BAR_HEIGHT: f64 = 6.0;
/// The height of the colour bar with its ticks and its label.
const BAR_ROOM: f64 = 34.0;
/// The number of shades. Cells of one shade share an outline, which keeps the file small.
const SHADES: f64 = 64.0;
/// Cells of at least this size have a gap around them, and room for a marker.
const MIN_SPACED_CELL: f64 = 6.0;
const MIN_FONT_SIZE: f64 = 4.2;
/// The colours of text on cells. They differ a little from `PAPER` and `INK`, so that dark mode does not swap them.
const ON_DARK: Colour = Colour(0xfefefe);
const ON_LIGHT: Colour = Colour(0x111111);

/// What a cell shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heat {
    Value(f64),
    /// A tour was found, and the cell has no value to show.
    Solved,
    /// The instance has no tour.
    Impossible,
    Limited,
    Skipped,
    Failed,
    /// A square on which nothing was counted.
    Nothing,
}

/// The label, colour and marker of each kind of cell that has no value.
const ENDINGS: [(Heat, &str, Colour, Option<Marker>); 6] = [
    (Heat::Solved, "solved", Colour(0x2c728e), None),
    (Heat::Impossible, "impossible", Colour(0xc4c4c4), None),
    (Heat::Limited, "hit a limit", Colour(0xc43c00), Some(Marker::Bound)),
    (Heat::Skipped, "skipped", Colour(0xe6d5f0), None),
    (Heat::Failed, "gave up or failed", Colour(0xf4b183), Some(Marker::Cross)),
    (Heat::Nothing, "", GRID_LINE, None),
];

pub(crate) struct HeatMap {
    pub sheet: FigureSheet,
    /// The x axis has a name for each column of cells, and the y axis for each row.
    pub x: Axis,
    pub y: Axis,
    pub fill: Axis,
    /// Whether the cells are a board's squares, with the first row at the top.
    pub is_board: bool,
    /// Whether the names along x, and along y, are words. Labels of numbers can be thinned out, but not those of words.
    pub has_words: [bool; 2],
    pub panels: Vec<HeatPanel>,
}

pub(crate) struct HeatPanel {
    pub heading: String,
    pub cells: Vec<HeatCell>,
    /// The cells with this value are framed as the best.
    pub best: Option<f64>,
}

pub(crate) struct HeatCell {
    /// The cell's index among the names of the x axis. `y` is its index on the y axis.
    pub x: usize,
    pub y: usize,
    pub heat: Heat,
    pub tip: String,
}

impl HeatCell {
    fn value(&self) -> Option<f64> {
        if let Heat::Value(value) = self.heat { Some(value) } else { None }
    }
}

impl HeatMap {
    fn cells(&self) -> impl Iterator<Item = &HeatCell> {
        self.panels.iter().flat_map(|panel| &panel.cells)
    }

    pub fn draw(&self) -> Result<Scene, InputError> {
        let scale = Scale::tight(&self.fill, self.cells().filter_map(HeatCell::value));
        let bar_room = if self.cells().any(|cell| cell.value().is_some()) { BAR_ROOM } else { 0.0 };
        let mut legend = Legend::default();
        for (_, label, colour, marker) in ENDINGS.into_iter().filter(|it| self.cells().any(|cell| cell.heat == it.0)) {
            legend.add(LegendSymbol::Swatch(colour, marker), label);
        }
        if self.panels.iter().any(|panel| panel.best.is_some()) {
            legend.add(LegendSymbol::Frame(BEST), "best");
        }
        let x_ticks = name_ticks(&self.x.names);
        let mut y_ticks = name_ticks(&self.y.names);
        if self.is_board {
            y_ticks.iter_mut().for_each(|tick| tick.share = 1.0 - tick.share);
        }
        let count = self.panels.len();
        let left = Ticks::label_width(&y_ticks);
        let sheet = self.sheet.with_room_for(if self.has_words[0] { self.x.names.len() } else { 0 });
        let shape = self.y.names.len() as f64 / self.x.names.len() as f64;
        let SheetLayout { mut scene, panels, columns, footer_top } = sheet.lay_out(&PanelGrid {
            headings: self.panels.iter().map(|panel| panel.heading.as_str()).collect(),
            x_label: &self.x.label,
            y_label: &self.y.label,
            left,
            above: 0.0,
            below: Ticks::horizontal(&x_ticks, sheet.panel_width(count, left), self.has_words[0]).label_height(),
            aspect: if self.is_board { shape } else { shape.clamp(0.3, 0.8) },
            keeps_aspect: self.is_board,
            y_names: if self.has_words[1] { self.y.names.len() } else { 0 },
            footer: bar_room + legend.height(sheet.width(count)),
        })?;
        let x_ticks = Ticks::horizontal(&x_ticks, panels[0].width, self.has_words[0]);
        let y_ticks = Ticks::vertical(&y_ticks, panels[0].height);
        for (index, (panel, &rect)) in self.panels.iter().zip(&panels).enumerate() {
            self.draw_cells(&mut scene, &panel.cells, rect, &scale);
            self.write_values(&mut scene, &panel.cells, rect, &scale);
            let best = panel.cells.iter().filter(|cell| panel.best.is_some() && cell.value() == panel.best);
            scene.draw(Outline::of_rects(best.map(|cell| self.area(cell, rect))).stroked(BEST, 1.2));
            x_ticks.write_below(&mut scene, rect);
            if index % columns == 0 {
                y_ticks.write_beside(&mut scene, rect);
            }
        }
        if bar_room > 0.0 {
            self.colour_bar(&mut scene, &scale, footer_top + 2.0);
        }
        legend.draw(&mut scene, footer_top + bar_room);
        Ok(scene)
    }

    fn area(&self, cell: &HeatCell, panel: Rect) -> Rect {
        let (cols, rows) = (self.x.names.len(), self.y.names.len());
        let (width, height) = (panel.width / cols as f64, panel.height / rows as f64);
        let row = if self.is_board { cell.y } else { rows - 1 - cell.y };
        // Small cells overlap a little, or the paper would show through their seams.
        let gap = if width.min(height) >= MIN_SPACED_CELL { 0.5 } else { -0.08 * width.min(height) };
        let left = panel.left + cell.x as f64 * width + gap / 2.0;
        let top = panel.top + row as f64 * height + gap / 2.0;
        Rect { left, top, width: width - gap, height: height - gap }
    }

    fn draw_cells(&self, scene: &mut Scene, cells: &[HeatCell], panel: Rect, scale: &Scale) {
        let mut shades: BTreeMap<Colour, Outline> = BTreeMap::new();
        for cell in cells {
            let area = self.area(cell, panel);
            if let Some(value) = cell.value() {
                shades.entry(viridis((scale.share(value) * SHADES).round() / SHADES)).or_default().rect(area);
            }
            if !cell.tip.is_empty() {
                scene.tooltips.push(Tooltip { area, content: cell.tip.clone(), curve: None });
            }
        }
        for (heat, _, colour, marker) in ENDINGS {
            let areas = cells.iter().filter(|cell| cell.heat == heat).map(|cell| self.area(cell, panel));
            scene.draw(Outline::of_rects(areas.clone()).filled(colour));
            let centres = areas.filter(|area| area.width.min(area.height) >= MIN_SPACED_CELL).map(Rect::centre);
            if let Some(marker) = marker {
                scene.draw(marker.at(centres, 1.7, ON_LIGHT));
            }
        }
        shades.into_iter().for_each(|(colour, outline)| scene.draw(outline.filled(colour)));
    }

    /// Writes each value into its cell, if all of them fit.
    fn write_values(&self, scene: &mut Scene, cells: &[HeatCell], panel: Rect, scale: &Scale) {
        let valued = || cells.iter().filter_map(|cell| Some((self.area(cell, panel), cell.value()?)));
        let fitting = |(area, value): (Rect, f64)| {
            ((area.width - 2.5) / font::width(&self.fill.unit.format(value))).min(area.height - 1.0)
        };
        if valued().map(fitting).any(|size| size < MIN_FONT_SIZE) {
            return;
        }
        let size = valued().map(fitting).fold(SMALL_FONT_SIZE, f64::min);
        for (area, value) in valued() {
            let (x, y) = area.centre();
            let text = Text::new(&self.fill.unit.format(value), (x, y + HALF_HEIGHT * size), size, Anchor::Middle);
            scene.write(Text { colour: if scale.share(value) < 0.55 { ON_DARK } else { ON_LIGHT }, ..text });
        }
    }

    fn colour_bar(&self, scene: &mut Scene, scale: &Scale, top: f64) {
        let width = (0.7 * scene.width).min(200.0);
        let bar = Rect { left: (scene.width - width) / 2.0, top, width, height: BAR_HEIGHT };
        // Each shade runs to the end of the bar, under the next shade, which leaves no seams.
        for share in (0..SHADES as u8).map(|shade| f64::from(shade) / SHADES) {
            let rest = Rect { left: bar.left + share * width, width: (1.0 - share) * width, ..bar };
            scene.draw(Outline::of_rects([rest]).filled(viridis(share + 0.5 / SHADES)));
        }
        let ticks = Ticks::horizontal(&scale.ticks(), width, false);
        let mut marks = Outline::of_rects([bar]);
        for Tick { share, .. } in &ticks.all {
            marks.line([0.0, 2.5].map(|down| (bar.left + share * width, bar.bottom() + down)));
        }
        scene.draw(marks.stroked(INK, 0.5));
        ticks.write_below(scene, bar);
        let at = (scene.width / 2.0, bar.bottom() + ticks.label_height() + LABEL_FONT_SIZE);
        scene.write(fitted_label(&self.fill.label, at, scene.width - 2.0 * MARGIN));
    }
}
