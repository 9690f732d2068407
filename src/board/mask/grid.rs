//! From the lines of a drawing to a character for each place.
//!
//! Blanks may indent the rows, space out the marks, or stand for holes. The marks lie on a lattice, whose pitch is the
//! greatest common divisor of their distances from the margin. A point of it without a mark is a blank place:
//!
//! ```text
//!     o o o           _ooo
//!   o o   o o    ->   oo_oo     margin 2, pitch 2
//! ```

use super::tally::Tally;
use super::{Legend, Line, cells};
use crate::input::InputError;

pub(super) struct Grid {
    /// With a space for a blank place. They may differ in length.
    pub rows: Vec<Line>,
    pub marks: Tally,
    /// Whether separators divided the places.
    pub has_cells: bool,
    /// The first line with a blank place.
    pub first_blank: Option<usize>,
    pub doubts: Vec<String>,
}

/// How the marks of one line are spaced.
#[derive(Clone, Copy)]
struct Spacing {
    indent: usize,
    marks: usize,
    /// Of the distances from each mark to the next. All are 0 for a single mark.
    least: usize,
    most: usize,
    divisor: usize,
}

impl Spacing {
    fn of(text: &str) -> Option<Self> {
        let mut places = text.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace()).map(|(place, _)| place);
        let mut latest = places.next()?;
        let mut spacing = Self { indent: latest, marks: 1, least: 0, most: 0, divisor: 0 };
        for place in places {
            let gap = place - latest;
            if gap != spacing.divisor {
                spacing.least = if spacing.marks == 1 { gap } else { spacing.least.min(gap) };
                spacing.divisor = gcd(spacing.divisor, gap);
            }
            (spacing.least, spacing.most) = (spacing.least.min(gap), spacing.most.max(gap));
            spacing.marks += 1;
            latest = place;
        }
        Some(spacing)
    }
}

fn gcd(one: usize, other: usize) -> usize {
    if other == 0 { one } else { gcd(other, one % other) }
}

impl Grid {
    pub fn of(mut lines: Vec<Line>, legend: &Legend) -> Result<Self, InputError> {
        let has_cells = cells::unpack(&mut lines, legend)?;
        let marks = Tally::of(lines.iter().map(|line| line.text.as_str()));
        let kinds = marks.marks();
        let has_hole_mark = kinds.len() > 1 && kinds.iter().any(|&mark| !legend.is_square(mark));
        let mut grid = Self { rows: lines, marks, has_cells, first_blank: None, doubts: Vec::new() };
        let widest = grid.rows.iter().map(|row| row.text.trim_end().len()).max().unwrap_or(0);
        let is_gap = |row: &Line| match has_cells {
            true => !row.text.is_empty(),
            false => !has_hole_mark && row.text.len() >= widest,
        };
        // A line of blanks or of empty cells is more than an empty line.
        let first_gap = grid.rows.iter().find(|row| row.text.trim().is_empty() && is_gap(row)).map(|row| row.number);
        if !has_cells && !legend.names(' ') {
            grid.place_marks(has_hole_mark, legend);
        }
        if !legend.names(' ') {
            grid.rows.iter_mut().for_each(|row| row.text.truncate(row.text.trim_end().len()));
        }
        grid.first_blank = grid.rows.iter().find(|row| row.text.contains(' ')).map(|row| row.number).or(first_gap);
        grid.settle_empty_lines(has_hole_mark, legend);
        Ok(grid)
    }

    fn place_marks(&mut self, has_hole_mark: bool, legend: &Legend) {
        let spacings = Vec::from_iter(self.rows.iter().filter_map(|row| Spacing::of(&row.text)));
        let margin = spacings.iter().map(|row| row.indent).min().unwrap_or(0);
        let pitch = spacings.iter().fold(0, |pitch, row| gcd(gcd(pitch, row.divisor), row.indent - margin)).max(1);
        let is_regular = spacings.iter().all(|row| row.indent == margin && row.most <= pitch);
        let is_careless = !is_regular && has_hole_mark && is_careless(&spacings, pitch, legend);
        if is_careless {
            self.doubts.push("its uneven blanks are read as no places, since it has a mark for holes".into());
        }
        for row in &mut self.rows {
            if is_careless {
                row.text.retain(|letter| !letter.is_whitespace());
            } else if (margin, pitch, is_regular) != (0, 1, true) {
                let places = row.text.chars().skip(margin).step_by(pitch);
                row.text = places.map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect();
            }
        }
    }

    /// An empty line is a row of holes only where blanks are holes, and not every row has one after it.
    fn settle_empty_lines(&mut self, has_hole_mark: bool, legend: &Legend) {
        let parts = || self.rows.split(|row| row.text.is_empty()).filter(|part| !part.is_empty());
        let is_double_spaced =
            parts().all(|part| part.len() == 1) && self.first_blank.is_none_or(|_| parts().count() > 2);
        let empty = self.rows.iter().find(|row| row.text.is_empty()).map(|row| row.number);
        if let Some(number) = empty.filter(|_| !is_double_spaced) {
            if legend.squares.is_some() && (!has_hole_mark || self.first_blank.is_some()) {
                return;
            }
            self.doubts.push(format!("line {number} is empty, and is read as no row; a row of holes needs marks"));
        }
        self.rows.retain(|row| !row.text.is_empty());
    }
}

/// Whether the blanks of a mask that marks its holes are only loose typing: the rows are of one length without them,
/// and they fit no lattice, or indent a single row.
fn is_careless(rows: &[Spacing], pitch: usize, legend: &Legend) -> bool {
    let is_loosely_spaced = |row: &Spacing| pitch == 1 && row.least > 1;
    if rows.iter().any(|row| row.marks != rows[0].marks) {
        return false;
    }
    if legend.squares.is_some() {
        return rows.iter().all(is_loosely_spaced);
    }
    let strays = |model: &Spacing| rows.iter().filter(|row| row.indent != model.indent).count();
    let is_even = |row: &Spacing| row.least == row.most && (pitch == 1 || row.most == rows[0].most);
    rows.iter().take(2).any(|model| strays(model) <= 1) && rows.iter().all(|row| is_even(row) || is_loosely_spaced(row))
}
