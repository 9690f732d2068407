//! Turns a mask's rows into a grid with one character for each cell.
//!
//! Separators such as commas may divide a row into cells, as in a spreadsheet or a ruled table.
//!
//! Blanks may indent the rows, space out the marks, or stand for holes. The marks are taken to lie in evenly spaced
//! columns. The distance between columns, the pitch, is the greatest common divisor of the marks' distances from the
//! margin. A cell without a mark is blank:
//!
//! ```text
//!     o o o           _ooo
//!   o o   o o    ->   oo_oo     margin 2, pitch 2
//! ```

use super::marks::CharCounts;
use super::{Legend, Line};
use crate::board::Sides;
use crate::text::{InputError, bail, input_error};

pub(super) struct Grid {
    /// The rows, with a space for a blank cell. They may differ in length.
    pub rows: Vec<Line>,
    pub marks: CharCounts,
    /// Whether separators such as commas divided the cells.
    pub has_cells: bool,
    /// The number of the first line that has a blank cell.
    pub first_blank: Option<usize>,
}

/// How the marks of one line are spaced.
#[derive(Clone, Copy)]
struct Spacing {
    indent: usize,
    marks: usize,
    /// The least distance from a mark to the next. This and the two fields below are 0 for a single mark.
    min_gap: usize,
    max_gap: usize,
    gap_divisor: usize,
}

impl Spacing {
    fn of(text: &str) -> Option<Self> {
        let mut columns =
            text.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace()).map(|(column, _)| column);
        let mut previous = columns.next()?;
        let mut spacing = Self { indent: previous, marks: 1, min_gap: 0, max_gap: 0, gap_divisor: 0 };
        for column in columns {
            let gap = column - previous;
            spacing.min_gap = if spacing.marks == 1 { gap } else { spacing.min_gap.min(gap) };
            spacing.max_gap = spacing.max_gap.max(gap);
            spacing.gap_divisor = gcd(spacing.gap_divisor, gap);
            spacing.marks += 1;
            previous = column;
        }
        Some(spacing)
    }
}

fn gcd(one: usize, other: usize) -> usize {
    // The test for equal numbers spares a division for nearly every mark of a large mask.
    if other == 0 || other == one { one } else { gcd(other, one % other) }
}

impl Grid {
    pub fn of(mut lines: Vec<Line>, legend: &Legend) -> Result<Self, InputError> {
        let has_cells = split_cells(&mut lines, legend)?;
        let marks = CharCounts::of(lines.iter().map(|line| line.text.as_str()));
        let kinds = marks.marks();
        let has_hole_mark = kinds.len() > 1 && kinds.iter().any(|&mark| !legend.is_square(mark));
        let mut grid = Self { rows: lines, marks, has_cells, first_blank: None };
        let widest = grid.rows.iter().map(|row| row.text.trim_end().len()).max().unwrap_or(0);
        let is_gap = |row: &Line| match has_cells {
            true => !row.text.is_empty(),
            false => !has_hole_mark && row.text.len() >= widest,
        };
        // A line of empty cells, or of blanks as wide as a row, counts as blank cells. An empty line does not.
        let first_gap = grid.rows.iter().find(|row| row.text.trim().is_empty() && is_gap(row)).map(|row| row.number);
        if !has_cells && !legend.is_named(' ') {
            grid.check_words(&kinds, legend)?;
            grid.remove_spacing(legend)?;
        }
        if !legend.is_named(' ') {
            grid.rows.iter_mut().for_each(|row| row.text.truncate(row.text.trim_end().len()));
        }
        grid.first_blank = grid.rows.iter().find(|row| row.text.contains(' ')).map(|row| row.number).or(first_gap);
        grid.resolve_empty_lines(has_hole_mark, legend)?;
        Ok(grid)
    }

    pub fn sides(&self) -> Result<Sides, InputError> {
        let width = self.rows.iter().map(|row| row.text.chars().count()).max().unwrap_or(0);
        // A mask without a mark is refused later, with advice.
        Sides::new(self.rows.len().max(1) as u64, width.max(1) as u64)
    }

    /// Refuses words such as `10` or `K1` between blanks, which may be one cell each or a mark for each character.
    fn check_words(&self, marks: &[char], legend: &Legend) -> Result<(), InputError> {
        let words = || self.rows.iter().flat_map(|row| row.text.split_whitespace().map(|word| (row.number, word)));
        let counts = || self.rows.iter().map(|row| row.text.split_whitespace().count()).filter(|&count| count > 0);
        let most = if legend.squares.is_some() { counts().max().unwrap_or(0) } else { 0 };
        if most < 2 {
            return Ok(());
        }
        let is_table = counts().all(|count| count == most);
        let are_short = words().all(|(_, word)| word.len() <= 3);
        let may_be_one_cell = |word: &str| {
            let is_number = are_short && word.bytes().all(|byte| byte.is_ascii_digit());
            let has_hole = word.contains(|mark| !legend.is_square(mark));
            if marks.len() > 1 { is_table || is_number || has_hole } else { is_table && is_number }
        };
        match words().find(|(_, word)| word.chars().nth(1).is_some() && may_be_one_cell(word)) {
            Some((number, word)) => Err(input_error!(
                "line {number}: `{}` may be one place or several; write one mark for each place, the holes too",
                excerpt(word)
            )),
            None => Ok(()),
        }
    }

    /// Removes the margin and the blanks between the columns.
    fn remove_spacing(&mut self, legend: &Legend) -> Result<(), InputError> {
        let spacings = Vec::from_iter(self.rows.iter().filter_map(|row| Spacing::of(&row.text)));
        let margin = spacings.iter().map(|row| row.indent).min().unwrap_or(0);
        let pitch = spacings.iter().fold(0, |pitch, row| gcd(gcd(pitch, row.gap_divisor), row.indent - margin)).max(1);
        let is_regular = spacings.iter().all(|row| row.indent == margin && row.max_gap <= pitch);
        // Only `--square-marks` needs this check. Without it, any blank cell is refused later.
        let is_loose = |row: &Spacing| row.min_gap > pitch && row.marks == spacings[0].marks;
        if legend.squares.is_some() && pitch == 1 && !is_regular && spacings.iter().all(is_loose) {
            bail!(
                "its marks are unevenly spaced, so its blanks may or may not stand for holes; space all rows alike, \
                 with a mark such as `#` for each hole"
            );
        }
        if (margin, pitch, is_regular) != (0, 1, true) {
            for row in &mut self.rows {
                let columns = row.text.chars().skip(margin).step_by(pitch);
                row.text = columns.map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect();
            }
        }
        Ok(())
    }

    /// Drops the empty lines of a double-spaced mask. Any other empty line is a row of holes where blanks are holes,
    /// and is refused otherwise.
    fn resolve_empty_lines(&mut self, has_hole_mark: bool, legend: &Legend) -> Result<(), InputError> {
        let parts = || self.rows.split(|row| row.text.is_empty()).filter(|part| !part.is_empty());
        let is_double_spaced =
            parts().all(|part| part.len() == 1) && self.first_blank.is_none_or(|_| parts().count() > 2);
        if is_double_spaced {
            self.rows.retain(|row| !row.text.is_empty());
        }
        let blanks_are_holes = legend.squares.is_some() && (!has_hole_mark || self.first_blank.is_some());
        match self.rows.iter().find(|row| row.text.is_empty()) {
            Some(Line { number, .. }) if !blanks_are_holes => Err(input_error!(
                "line {number} is empty, and may or may not be a row of holes; delete it, or mark each of its holes"
            )),
            _ => Ok(()),
        }
    }
}

pub(super) const BARS: [char; 4] = ['|', '│', '┃', '║'];

pub(super) fn is_separator(letter: char) -> bool {
    matches!(letter, ',' | ';' | '\t') || BARS.contains(&letter)
}

/// The words of a line, between blanks and separators.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|letter: char| letter.is_whitespace() || is_separator(letter)).filter(|word| !word.is_empty())
}

/// The beginning of a cell, for a message.
pub(super) fn excerpt(cell: &str) -> String {
    cell.chars().take(30).collect()
}

/// The one mark that a cell stands for, if there is one. `1.0` and `True` stand for 1, `-1` for `-`, and a null for a
/// blank.
pub(super) fn mark_of(cell: &str) -> Option<char> {
    let mut letters = cell.chars();
    let (Some(first), Some(_)) = (letters.next(), letters.next()) else { return cell.chars().next().or(Some(' ')) };
    let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(cell));
    let is_decimal = first.is_ascii_digit() && cell[1..].starts_with(['.', 'e', 'E']);
    match cell.parse::<f64>() {
        _ if is(&["true"]) => Some('1'),
        _ if is(&["false"]) => Some('0'),
        _ if is(&["none", "null", "nan", "nil"]) => Some(' '),
        Ok(-1.0) if cell.starts_with("-1") => Some('-'),
        Ok(number) if is_decimal && Some(number) == first.to_digit(10).map(f64::from) => Some(first),
        _ => None,
    }
}

/// Rewrites lines of separated cells with a character for each cell, and a blank for an empty one. Returns whether the
/// lines had cells. If there is just one column, only the separators around it are removed.
pub(super) fn split_cells(lines: &mut [Line], legend: &Legend) -> Result<bool, InputError> {
    replace_decimal_commas(lines);
    let is_unnamed = |letter: char| is_separator(letter) && !legend.is_named(letter);
    let has_tabs_only = !lines.iter().any(|line| line.text.contains(|letter| letter != '\t' && is_unnamed(letter)));
    let divides = |letter: char| is_unnamed(letter) && (letter != '\t' || has_tabs_only);
    if !lines.iter().any(|line| line.text.contains(divides)) {
        return Ok(split_words(lines));
    }
    // Columns that are empty throughout are a margin, or a spreadsheet's spare ones.
    let mut filled_columns: Option<(usize, usize)> = None;
    for line in lines.iter() {
        for (column, _) in line.text.split(divides).enumerate().filter(|(_, cell)| !cell.trim().is_empty()) {
            let (first, last) = filled_columns.unwrap_or((column, column));
            filled_columns = Some((first.min(column), last.max(column)));
        }
    }
    let (first, last) = filled_columns.unwrap_or((0, 0));
    if first < last && legend.is_named(' ') {
        bail!("an empty cell cannot be a square; put a mark in each");
    }
    let has_cells = |line: &Line| line.text.contains(|letter: char| divides(letter) || !letter.is_whitespace());
    for line in lines.iter_mut().filter(|line| has_cells(line)) {
        let mut cells = line.text.split(divides).skip(first).take(last + 1 - first);
        line.text = match first == last {
            true => cells.next().unwrap_or_default().into(),
            false => marks_of(cells).map_err(|cause| input_error!("line {}: {cause}", line.number))?,
        };
    }
    Ok(first < last || split_words(lines))
}

fn marks_of<'a>(cells: impl Iterator<Item = &'a str>) -> Result<String, InputError> {
    let too_long = |cell| input_error!("the cell `{}` holds more than one mark; leave one in each", excerpt(cell));
    cells.map(str::trim).map(|cell| mark_of(cell).ok_or_else(|| too_long(cell))).collect()
}

/// Rewrites lines of values such as `1.0` or `True`, with blanks between them, with a character for each value. Returns
/// whether the lines had such values.
fn split_words(lines: &mut [Line]) -> bool {
    let all = || lines.iter().flat_map(|line| line.text.split_whitespace());
    let are_words = all().all(|word| mark_of(word).is_some()) && all().any(|word| word.chars().count() > 1);
    if are_words {
        lines.iter_mut().for_each(|line| line.text = line.text.split_whitespace().filter_map(mark_of).collect());
    }
    are_words
}

/// Turns `1,0;0,0` into `1.0;0.0`. A spreadsheet with decimal commas saves this, and the commas must not be taken for
/// separators.
fn replace_decimal_commas(lines: &mut [Line]) {
    let is_decimal = |cell: &str| matches!(cell.trim(), "1,0" | "0,0" | "1,00" | "0,00" | "");
    let has_decimals = |line: &Line| line.text.split([';', '\t']).all(is_decimal);
    if lines.iter().all(has_decimals) && lines.iter().any(|line| line.text.matches(',').count() > 1) {
        lines.iter_mut().for_each(|line| line.text = line.text.replace(',', "."));
    }
}
