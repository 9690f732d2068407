//! A board with each square's move number: plain, ruled, labelled, as CSV or as nested lists.

use super::{Coordinates, Reading};
use crate::board::{Board, Square};

/// How many lines of labels, sizes or the like may stand among the numbers just above or below a board.
const SPARE_LINES: usize = 3;
/// Beside those that have no letter or digit.
const HOLE_MARKS: [&str; 7] = ["x", "xx", "xxx", "none", "null", "nil", "nan"];
/// How many labels a row may have on its left and on its right.
const LABELS: [[usize; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];

/// A number, or a mark for a place without one.
type Entry = Option<i64>;

pub(super) fn readings(text: &str, board: &Board) -> impl Iterator<Item = Reading> {
    // A nested list may stand on one line, but brackets may also rule off each square.
    let mut numberings = numberings(&blocks(text.split(['\n', ']', '}'])), board);
    if text.contains([']', '}']) {
        numberings.extend(self::numberings(&blocks(text.lines()), board));
    }
    numberings.into_iter().flat_map(move |numbering| [0, 1].map(|first| follow(&numbering, first, board)))
}

/// Each way in which the first and the last blocks hold the board.
fn numberings(blocks: &[Vec<Vec<Entry>>], board: &Board) -> Vec<Vec<(i64, Coordinates)>> {
    let mut numberings = Vec::new();
    for block in blocks.iter().take(SPARE_LINES).chain(blocks.iter().skip(SPARE_LINES).rev().take(10 * SPARE_LINES)) {
        numberings.extend(block.iter().rev().take(SPARE_LINES).filter_map(|line| from_one_line(line, board)));
        let height = (0..board.rows()).filter(|&row| !board.runs(row).is_empty()).count();
        let Some(last) = block.len().checked_sub(height) else { continue };
        for top in (0..=last).filter(|&top| top <= SPARE_LINES || last - top <= SPARE_LINES) {
            numberings.extend(LABELS.into_iter().filter_map(|labels| from_rows(&block[top..], labels, board)));
        }
    }
    numberings
}

/// The runs of lines that end in numbers. Rules and blank lines do not break a run.
fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Vec<Vec<Entry>>> {
    let mut blocks = vec![Vec::new()];
    for line in lines {
        let cells = cells(line);
        if cells.iter().any(Option::is_some) {
            blocks.last_mut().into_iter().for_each(|block| block.push(cells.clone()));
        } else if cells.is_empty() && line.contains(char::is_alphabetic) {
            blocks.push(Vec::new());
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks
}

/// What follows the line's last word, such as a prompt or a row's letter.
fn cells(line: &str) -> Vec<Entry> {
    let is_separator = |letter: char| {
        letter.is_whitespace() || ",;:|+=[]({})\"'&\\".contains(letter) || ('\u{2500}'..='\u{257f}').contains(&letter)
    };
    let cell = |word: &str| match word.strip_suffix(".0").or(word.strip_suffix('.')).unwrap_or(word).parse() {
        Ok(number) => Some(Some(number)),
        Err(_) if !word.contains(char::is_alphanumeric) => Some(None),
        Err(_) => HOLE_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(word)).then_some(None),
    };
    let mut cells = Vec::from_iter(line.rsplit(is_separator).filter(|word| !word.is_empty()).map_while(cell));
    cells.reverse();
    cells
}

/// Each place's number, where the lines are the board's rows between so many labels. Holes may be marked or blank.
fn from_rows(lines: &[Vec<Entry>], [left, right]: [usize; 2], board: &Board) -> Option<Vec<(i64, Coordinates)>> {
    let mut numbering = Vec::new();
    for (row, line) in (0..board.rows()).filter(|&row| !board.runs(row).is_empty()).zip(lines) {
        let (cells, squares) =
            (line.get(left..line.len().checked_sub(right)?)?, board.runs(row).iter().cloned().flatten());
        let cols = match cells.len() {
            count if count == squares.clone().count() => Vec::from_iter(squares),
            count if count == board.cols() as usize => Vec::from_iter(0..board.cols()),
            _ => return None,
        };
        numbering.extend(cells.iter().zip(cols).filter_map(|(cell, col)| Some(((*cell)?, [row.into(), col.into()]))));
    }
    Some(numbering)
}

/// The same for a whole board in reading order.
fn from_one_line(cells: &[Entry], board: &Board) -> Option<Vec<(i64, Coordinates)>> {
    let (rows, cols) = (board.rows() as usize, board.cols() as usize);
    let lines = (rows > 1 && cells.len() == rows * cols).then(|| cells.chunks(cols).map(Vec::from))?;
    let has_squares = |(row, _): &(u32, _)| !board.runs(*row).is_empty();
    from_rows(&Vec::from_iter((0..).zip(lines).filter(has_squares).map(|(_, line)| line)), LABELS[0], board)
}

/// Goes from number `first` up. A lower number marks a square that was not reached.
fn follow(numbering: &[(i64, Coordinates)], first: i64, board: &Board) -> Reading {
    let is_square = |[row, col]: Coordinates| board.contains(Square::new(row as u32, col as u32));
    let mut steps = Vec::from_iter(numbering.iter().copied().filter(|&(number, _)| number >= first));
    // What stands on a hole is a filler, unless the path goes there.
    steps.sort_by_key(|&(number, place)| (number, !is_square(place)));
    steps.dedup_by(|later, earlier| later.0 == earlier.0 && !is_square(later.1));
    steps.retain(|&(number, place)| is_square(place) || (number - first).unsigned_abs() < board.square_count());
    let mut places = Vec::new();
    for (number, place) in steps {
        let due = first + places.len() as i64;
        if number != due {
            let flaw = if number < due {
                format!("two squares have the number {number}")
            } else {
                format!("no square has the number {due}")
            };
            return Reading { places, flaw: Some(flaw) };
        }
        places.push(place);
    }
    Reading { places, flaw: None }
}
