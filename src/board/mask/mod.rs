//! Reads mask files, which are boards that a user drew or took from elsewhere.
//!
//! A mark is the character that stands for a square or a hole. A file is read in steps, and each step refuses what it
//! could read in two ways. [`pbm`] and [`lists`] turn their formats into plain lines. [`trim`] removes the text and the
//! labels around the rows, [`grid`] finds the column of each mark, and [`marks`] decides which marks are squares.

mod grid;
mod lists;
mod marks;
mod pbm;
#[cfg(test)]
mod tests;
mod trim;

use std::collections::BTreeMap;
use std::path::Path;

use grid::Grid;
pub(crate) use marks::{Legend, SquareMarks};
use trim::TrimmedRows;
use xxhash_rust::xxh3::Xxh3;

use super::{Board, Builder, MAX_SIDE, Sides, Square};
use crate::text::{InputError, STDIN, bail, decode_text, grouped, input_error, read_bytes};

const MAX_FILE_BYTES: u64 = 256_000_000;
/// The most squares and holes together, which is what a file of plain rows can hold. Without this limit, an image or
/// rows that are cut short could give more than fit in memory.
const MAX_CELLS: u64 = 256_000_000;
/// Enough lines for the longest side, with room for text around the rows.
const MAX_LINES: usize = MAX_SIDE as usize + 1000;

/// A board from a file, with the file's stem.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Mask {
    pub stem: String,
    pub board: Board,
    /// A hash of the squares, which does not depend on the notation of the file.
    pub hash: u64,
    /// The squares whose mark occurs only once, so that `mark:S` can name them.
    pub marked: BTreeMap<char, Square>,
}

/// A line of a file, with its number from 1.
#[derive(Clone)]
struct Line {
    number: usize,
    text: String,
}

impl Mask {
    pub fn read(path: &Path, legend: &Legend) -> Result<Self, InputError> {
        if path != Path::new(STDIN) && !path.exists() {
            bail!("there is no mask file {}; a board is a side (8), 3x10 or a file", path.display());
        }
        let bytes = read_bytes(path, MAX_FILE_BYTES)?;
        let lines = match pbm::rows(&bytes).transpose() {
            Some(rows) => rows,
            None => numbered_lines(&decode_text(path, &bytes)?),
        };
        drop(bytes);
        lines.and_then(|lines| Self::from_lines(path, lines, legend)).map_err(|cause| with_path(path, cause))
    }

    /// Reads back [`Mask::saved`], or any rows of `.` and `#`.
    pub fn restore(path: &Path, text: &str) -> Result<Self, InputError> {
        let (rows, marked) = text.split_once("\n\n").unwrap_or((text, "{}"));
        let legend = Legend::default();
        let read = || Self::from_grid(path, &Grid::of(numbered_lines(rows)?, &legend)?, &legend);
        let mask = read().map_err(|cause| with_path(path, cause))?;
        let marked: BTreeMap<char, (u32, u32)> = serde_json::from_str(marked).unwrap_or_default();
        let marked = marked.into_iter().map(|(mark, (row, col))| (mark, Square::new(row, col)));
        Ok(Self { marked: marked.collect(), ..mask })
    }

    /// The text that a results folder keeps: rows of `.` and `#`, then a blank line and the marked squares as JSON, if
    /// there are any.
    pub fn saved(&self) -> String {
        let entry = |(&mark, at): (&char, &Square)| (mark, serde_json::json!([at.row, at.col]));
        let rows = self.board.mask_text();
        if self.marked.is_empty() {
            return rows;
        }
        let marked = serde_json::Value::from_iter(self.marked.iter().map(entry));
        format!("{rows}\n{marked}")
    }

    fn from_lines(path: &Path, lines: Vec<Line>, legend: &Legend) -> Result<Self, InputError> {
        let lines = trim::inside_fence(lines, legend)?;
        let lines = lists::rows(&lines)?.unwrap_or(lines);
        lines.iter().try_for_each(check_width)?;
        let TrimmedRows { rows, stated } = TrimmedRows::find(lines, legend)?;
        let grid = Grid::of(rows, legend)?;
        check_cell_count(grid.sides()?)?;
        let mask = Self::from_grid(path, &grid, legend)?;
        stated.check(&mask.board)?;
        if legend.squares.is_none() && marks::looks_inverted(&mask.board) {
            return Err(legend.inversion_error(path, &grid.marks));
        }
        Ok(mask)
    }

    fn from_grid(path: &Path, grid: &Grid, legend: &Legend) -> Result<Self, InputError> {
        legend.check_grid(path, grid)?;
        let mut builder = Builder::new(grid.sides()?, 0);
        let mut marked = BTreeMap::new();
        for (line, row) in grid.rows.iter().zip(0..) {
            for (mark, col) in line.text.chars().zip(0..).filter(|&(mark, _)| legend.is_square(mark)) {
                builder.add(col..col + 1);
                if grid.marks.count(mark) == 1 {
                    marked.insert(mark, Square::new(row, col));
                }
            }
            builder.end_row();
        }
        let board = builder.finish();
        // The stem goes into CSV cells, which hold no line break.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
        let stem = if path == Path::new(STDIN) { "stdin".into() } else { stem };
        let mut hash = Xxh3::new();
        board.mask_rows().for_each(|row| hash.update((row + "\n").as_bytes()));
        Ok(Self { stem, hash: hash.digest(), board, marked })
    }
}

impl Board {
    /// The board as a clean mask file.
    pub(crate) fn mask_text(&self) -> String {
        self.mask_rows().map(|row| row + "\n").collect()
    }
}

fn with_path(path: &Path, cause: InputError) -> InputError {
    input_error!("mask {}: {cause}", path.display())
}

fn check_cell_count(sides: Sides) -> Result<(), InputError> {
    if sides.area() > MAX_CELLS {
        let Sides { rows, cols } = sides;
        bail!("{rows}x{cols} is past the limit of {} places in a mask", grouped(MAX_CELLS));
    }
    Ok(())
}

/// Refuses too many lines or lists, before memory is spent on each of them.
fn check_row_count(count: usize, things: &str) -> Result<(), InputError> {
    if count > MAX_LINES {
        let (count, limit) = (grouped(count), grouped(MAX_SIDE));
        bail!("its {count} {things} are past the limit of {limit} squares along a side");
    }
    Ok(())
}

/// Refuses a line with too many cells or marks, before time is spent on each of them.
fn check_width(line: &Line) -> Result<(), InputError> {
    let is_too_wide = |(index, word): (usize, &str)| index > MAX_LINES || word.chars().count() > MAX_LINES;
    if line.text.len() > MAX_LINES && grid::words(&line.text).enumerate().any(is_too_wide) {
        bail!("line {} is past the limit of {} squares along a side", line.number, grouped(MAX_SIDE));
    }
    Ok(())
}

fn numbered_lines(text: &str) -> Result<Vec<Line>, InputError> {
    let text = text.trim_end_matches('\n');
    check_row_count(1 + text.bytes().filter(|&byte| byte == b'\n').count(), "lines")?;
    // An editor may turn three dots into an ellipsis, and an emoji may carry an invisible variation selector.
    let tidy =
        |line: &str| if line.is_ascii() { line.into() } else { line.replace('…', "...").replace('\u{fe0f}', "") };
    // A line such as `sep=;` only tells Excel the separator.
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.starts_with("sep="));
    Ok(lines.map(|(line, number)| Line { number, text: tidy(line) }).collect())
}
