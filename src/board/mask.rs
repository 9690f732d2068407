//! Mask files: boards drawn by the user.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::{Board, Sides};
use crate::input::{InputError, read_text, refusal};

const MAX_FILE_BYTES: u64 = 256_000_000;

/// A board from a file, with the file's stem.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Mask {
    pub stem: String,
    pub board: Board,
    /// A hash of the squares, however the file spelt them.
    pub hash: u64,
}

impl Mask {
    pub fn read(path: &Path) -> Result<Self, InputError> {
        if !path.exists() {
            return Err(refusal!("there is no mask file {}; a board is a side (8), 3x10 or a file", path.display()));
        }
        Self::parse(path, &read_text(path, MAX_FILE_BYTES)?)
    }

    /// Reads `text` as the content of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, InputError> {
        let board = parse_board(text).map_err(|cause| refusal!("mask {}: {cause}", path.display()))?;
        // The stem goes into CSV cells, which hold no line break.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
        Ok(Self { stem, hash: xxh3_64(board.mask_text().as_bytes()), board })
    }

    /// The mask as a clean file has it.
    pub fn text(&self) -> String {
        self.board.mask_text()
    }
}

impl Board {
    /// The board as a clean mask file.
    pub(crate) fn mask_text(&self) -> String {
        self.mask_rows().map(|row| row + "\n").collect()
    }
}

fn parse_board(text: &str) -> Result<Board, InputError> {
    let mut rows: Vec<(usize, Vec<u8>)> = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.starts_with("sep=")) {
        let marks = parse_line(line).map_err(|cause| refusal!("line {number}: {cause}"))?;
        let Some(mark) = marks.first() else { continue };
        let (first_number, first) = rows.first().map_or((number, &marks), |(number, marks)| (*number, marks));
        if marks.len() != first.len() {
            let (has, expected) = (marks.len(), first.len());
            return Err(refusal!(
                "the rows are ragged: line {number} has {has} cells and line {first_number} has {expected}; \
                 fill every row to one length, with `#` (or 0) where there is no square"
            ));
        }
        if marks.iter().chain([mark]).any(|mark| mark.is_ascii_digit() != first[0].is_ascii_digit()) {
            return Err(refusal!("line {number} mixes two notations; use either `.` and `#`, or 1 and 0"));
        }
        rows.push((number, marks));
    }
    let is_square = |mark: &u8| matches!(mark, b'.' | b'1');
    if !rows.iter().flat_map(|(_, marks)| marks).any(is_square) {
        return Err(refusal!("it has no square; write a line per row, with `.` for a square and `#` for none"));
    }
    let sides = Sides::new(rows.len() as u64, rows[0].1.len() as u64)?;
    Ok(Board::from_fn(sides.rows, sides.cols, |at| is_square(&rows[at.row as usize].1[at.col as usize])))
}

/// A row's marks, whether they are packed, spaced out or in a spreadsheet's cells.
fn parse_line(line: &str) -> Result<Vec<u8>, InputError> {
    let is_padding = |letter: char| letter.is_whitespace() || letter == '"';
    let is_separator = |letter: char| matches!(letter, ',' | ';' | '\t' | '|');
    // Empty cells at the end are a spreadsheet's spare columns. If they stood for holes, the row comes out ragged.
    let line = line.trim_start().trim_end_matches(|letter| is_padding(letter) || is_separator(letter));
    let mut marks = Vec::new();
    for cell in line.split_terminator(is_separator).map(|cell| cell.trim_matches(is_padding)) {
        let cell = match cell {
            "" => return Err(refusal!("a cell is empty; put 1 for a square and 0 for none")),
            "1.0" | "0.0" => &cell[..1],
            _ => cell,
        };
        for letter in cell.chars().filter(|&letter| !is_padding(letter)) {
            match letter {
                '.' | '#' | '0' | '1' => marks.push(letter as u8),
                // What an editor's autocorrection makes of three dots.
                '…' => marks.extend(b"..."),
                _ => {
                    return Err(refusal!("{letter:?} is no mark; use `.` (or 1) for a square and `#` (or 0) for none"));
                }
            }
        }
    }
    Ok(marks)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    #[test]
    fn every_spelling_gives_the_clean_mask() {
        let clean = Mask::parse(Path::new("a/m.txt"), "..#\n#..\n").unwrap();
        assert_eq!(clean.text(), "..#\n#..\n");
        for text in [
            "\n..#  \n\n  #..",
            ". . #\n# . .\n",
            "110\n011",
            "1,1,0,\n0,1,1,\n,,,\n",
            "sep=;\n\"1\";\"1\";\"0\"\n0;1;1",
            "1.0\t1.0\t0.0\n0.0\t1.0\t1.0",
        ] {
            assert_eq!(Mask::parse(Path::new("m.csv"), text).as_ref(), Ok(&clean), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_guessed_is_refused_with_its_line() {
        for (text, cause) in [
            ("...\n\n..", "line 3 has 2 cells and line 1 has 3"),
            ("...\n.x.", "line 2: 'x' is no mark"),
            ("1,,1", "line 1: a cell is empty"),
            ("..\n10", "line 2 mixes"),
            ("##\n##", "no square"),
            ("", "no square"),
        ] {
            assert!(parse_board(text).unwrap_err().0.contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn any_text_is_refused_or_read_as_a_board_that_round_trips(text in "[.#01,;\" \t\n…é]{0,12}") {
            if let Ok(board) = parse_board(&text) {
                prop_assert_eq!(parse_board(&board.mask_text()), Ok(board));
            }
        }
    }
}
