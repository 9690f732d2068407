//! Mask files: boards drawn by the user, or taken from elsewhere.
//!
//! A file is read in steps, and each step refuses what it could take in two ways. [`bitmap`] and [`lists`] turn their
//! formats into plain lines. [`frame`] strips the text and the labels around the rows, [`grid`] finds the column of
//! each mark, and the [`Legend`] says which marks are squares.

mod bitmap;
mod cells;
mod frame;
mod grid;
mod inversion;
mod labels;
mod legend;
mod lists;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use frame::Drawing;
use grid::Grid;
pub(crate) use legend::{Legend, SquareMarks};
use xxhash_rust::xxh3::xxh3_64;

use super::{Board, Builder, Sides, Square};
use crate::input::{InputError, STDIN, decode_text, read_bytes, refusal};

const MAX_FILE_BYTES: u64 = 256_000_000;

/// A board from a file, with the file's stem.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Mask {
    pub stem: String,
    pub board: Board,
    /// A hash of the squares, however the file spelt them.
    pub hash: u64,
    /// The squares that have a mark to themselves.
    pub marked: BTreeMap<char, Square>,
}

/// A line of a file, with its number from 1.
#[derive(Clone)]
struct Line {
    number: usize,
    text: String,
}

impl Mask {
    /// Reads a file. With it come the warnings that its user should hear.
    pub fn read(path: &Path, legend: &Legend) -> Result<(Self, Vec<String>), InputError> {
        if path != Path::new(STDIN) && !path.exists() {
            return Err(refusal!("there is no mask file {}; a board is a side (8), 3x10 or a file", path.display()));
        }
        let bytes = read_bytes(path, MAX_FILE_BYTES)?;
        let lines = match bitmap::rows(&bytes).map_err(|cause| about(path, cause))? {
            Some(rows) => rows,
            None => numbered_lines(&decode_text(path, &bytes)?),
        };
        drop(bytes);
        let (mask, mut doubts) = Self::from_lines(path, lines, legend).map_err(|cause| about(path, cause))?;
        doubts.iter_mut().for_each(|doubt| *doubt = format!("mask {}: {doubt}", path.display()));
        Ok((mask, doubts))
    }

    /// Reads back [`Mask::saved`], or any rows of `.` and `#`.
    pub fn restore(path: &Path, text: &str) -> Result<Self, InputError> {
        let (rows, marked) = text.split_once("\n\n").unwrap_or((text, "{}"));
        let legend = Legend::default();
        let read = || Self::from_grid(path, &Grid::of(numbered_lines(rows), &legend)?, &legend);
        let mask = read().map_err(|cause| about(path, cause))?;
        let marked: BTreeMap<char, (u32, u32)> = serde_json::from_str(marked).unwrap_or_default();
        let marked = marked.into_iter().map(|(mark, (row, col))| (mark, Square::new(row, col)));
        Ok(Self { marked: marked.collect(), ..mask })
    }

    /// The mask as a clean file has it, and after a blank line any marked squares.
    pub fn saved(&self) -> String {
        let place = |(&mark, at): (&char, &Square)| (mark, serde_json::json!([at.row, at.col]));
        match self.marked.is_empty() {
            true => self.board.mask_text(),
            false => {
                format!("{}\n{}", self.board.mask_text(), serde_json::Value::from_iter(self.marked.iter().map(place)))
            }
        }
    }

    fn from_lines(path: &Path, lines: Vec<Line>, legend: &Legend) -> Result<(Self, Vec<String>), InputError> {
        let lines = frame::inside_fence(lines, legend)?;
        let lines = lists::rows(&lines)?.unwrap_or(lines);
        let Drawing { rows, stated } = Drawing::find(lines, legend)?;
        let grid = Grid::of(rows, legend)?;
        let mask = Self::from_grid(path, &grid, legend)?;
        stated.check(&mask.board)?;
        let mut doubts = grid.doubts;
        if legend.squares.is_none() && inversion::is_likely(&mask.board) {
            doubts.push(legend.inversion_warning(path, &grid.marks));
        }
        Ok((mask, doubts))
    }

    fn from_grid(path: &Path, grid: &Grid, legend: &Legend) -> Result<Self, InputError> {
        legend.admit(path, grid)?;
        let width = grid.rows.iter().map(|row| row.text.chars().count()).max().unwrap_or(0);
        let mut builder = Builder::new(Sides::new(grid.rows.len() as u64, width as u64)?, 0);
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
        Ok(Self { stem, hash: xxh3_64(board.mask_text().as_bytes()), board, marked })
    }
}

impl Board {
    /// The board as a clean mask file.
    pub(crate) fn mask_text(&self) -> String {
        self.mask_rows().map(|row| row + "\n").collect()
    }
}

fn about(path: &Path, cause: InputError) -> InputError {
    refusal!("mask {}: {cause}", path.display())
}

fn numbered_lines(text: &str) -> Vec<Line> {
    // An editor's autocorrection joins three dots, and an emoji may bring a selector along.
    let tidy =
        |line: &str| if line.is_ascii() { line.into() } else { line.replace('…', "...").replace('\u{fe0f}', "") };
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.starts_with("sep="));
    lines.map(|(line, number)| Line { number, text: tidy(line) }).collect()
}
