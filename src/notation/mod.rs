//! Tours as people and their programs write them, with other text around.
//!
//! A text may be read in several ways: as a numbered board, as pairs or in chess notation, each counting from 0 or 1.
//! Every way yields [`Reading`]s, and the board decides among them. One that is a tour cannot be so by chance, so it
//! wins. Else the one that gets furthest is taken for what was meant, and the checker names its fault.

mod grid;
mod list;
#[cfg(test)]
mod tests;

use crate::board::{Board, Square};
use crate::case::Task;

/// A row and a column, on the board or off it.
pub(crate) type Coordinates = [i64; 2];

/// The places that a text visits, in order. A closed tour's return to its start is left out.
#[derive(Debug, PartialEq)]
pub(crate) struct Reading {
    pub places: Vec<Coordinates>,
    /// What keeps it from going on, where the places cannot show that.
    pub flaw: Option<String>,
}

/// The best reading of a text on the task's board, if it has any. The start settles which of several tours is meant.
pub(crate) fn read_tour(text: &str, task: &Task) -> Option<Reading> {
    let (text, board, start) = (without_colours(text), task.board, task.given_start());
    let merit = |reading: &Reading| {
        let legal = reading.legal_length(task) as u64;
        let is_tour = reading.flaw.is_none() && legal == board.square_count() && legal == reading.places.len() as u64;
        let has_start = reading.places.first().and_then(|&first| square(first, board)) == start;
        (is_tour, is_tour && has_start, legal, reading.places.len(), has_start)
    };
    let readings = list::readings(&text, task).chain(grid::readings(&text, board));
    readings
        .filter(|reading| reading.places.len() as u64 >= board.square_count().min(2) || reading.flaw.is_some())
        .max_by_key(merit)
}

fn square([row, col]: Coordinates, board: &Board) -> Option<Square> {
    Some(Square::new(row.try_into().ok()?, col.try_into().ok()?)).filter(|&square| board.contains(square))
}

fn is_move(from: Coordinates, to: Coordinates, task: &Task) -> bool {
    square(from, task.board)
        .zip(square(to, task.board))
        .is_some_and(|(from, to)| task.neighbours(from).any(|other| other == to))
}

impl Reading {
    /// The places before the first that no board has.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        self.places.iter().map_while(|&[row, col]| Some(Square::new(row.try_into().ok()?, col.try_into().ok()?)))
    }

    /// How many places there are before the first that is no square, no move or a repeat.
    pub fn legal_length(&self, task: &Task) -> usize {
        let (places, mut seen) = (&self.places, std::collections::HashSet::new());
        let is_legal = |&number: &usize| {
            let to = places[number];
            let is_reached =
                if number == 0 { square(to, task.board).is_some() } else { is_move(places[number - 1], to, task) };
            is_reached && seen.insert(to)
        };
        (0..places.len()).take_while(is_legal).count()
    }
}

/// The text without a terminal's escape codes.
fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Appends a path as in `[[0,0],[1,2]]`. A large one would not fit in memory as JSON values.
pub(crate) fn push_json_path(path: impl Iterator<Item = Square>, text: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    text.push(b'[');
    for (step, Square { row, col }) in path.enumerate() {
        text.extend_from_slice(if step == 0 { b"[" } else { b",[" });
        text.extend_from_slice(digits.format(row).as_bytes());
        text.push(b',');
        text.extend_from_slice(digits.format(col).as_bytes());
        text.push(b']');
    }
    text.push(b']');
}
