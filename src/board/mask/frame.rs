//! What stands around a mask's rows: a code fence, a title, a size, rules and labels.
//!
//! To take a row for a title would make another board, so a line goes only if it could not be a row.

use std::collections::BTreeSet;

use super::cells::{BARS, mark_of, words};
use super::tally::Tally;
use super::{Legend, Line, labels};
use crate::board::Board;
use crate::input::{InputError, refusal};

/// The rows of a mask, with any empty lines between them.
pub(super) struct Drawing {
    pub rows: Vec<Line>,
    pub stated: Stated,
}

/// What a file says of its own size.
#[derive(Default)]
pub(super) struct Stated {
    /// One side, or two in either order.
    sides: Vec<u64>,
    labelled_columns: Option<usize>,
}

impl Stated {
    pub fn check(&self, board: &Board) -> Result<(), InputError> {
        let (rows, cols) = (u64::from(board.rows()), u64::from(board.cols()));
        let fits = match self.sides[..] {
            [] => true,
            [side] => (side, side) == (rows, cols),
            [one, other] => [(one, other), (other, one)].contains(&(rows, cols)),
            _ => false,
        };
        if !fits {
            let sides = Vec::from_iter(self.sides.iter().map(u64::to_string)).join(" by ");
            return Err(refusal!(
                "it states a size of {sides}, but its rows make {rows}x{cols}; mend one or the other"
            ));
        }
        match self.labelled_columns.filter(|&count| count as u64 != cols) {
            Some(count) => Err(refusal!("it labels {count} columns, but its rows have {cols}; mend one or the other")),
            None => Ok(()),
        }
    }
}

/// The lines inside a Markdown code fence, if there is one, and else all.
pub(super) fn inside_fence(mut lines: Vec<Line>, legend: &Legend) -> Result<Vec<Line>, InputError> {
    let is_fence = |line: &Line| {
        line.text.trim_start().starts_with("```") || (line.text.trim() == "~~~" && legend.squares.is_none())
    };
    let fences = Vec::from_iter((0..lines.len()).filter(|&place| is_fence(&lines[place])));
    match fences[..] {
        [] => {}
        [only] if lines[only].text.contains('`') => drop(lines.remove(only)),
        [_] => {}
        [open, close] => lines = lines.drain(open + 1..close).collect(),
        _ => return Err(refusal!("it has several code blocks; keep one board in a file")),
    }
    Ok(lines)
}

/// The runs of letters that are no value such as `True`, each as its distinct letters that are no marks.
fn wording<'a>(text: &'a str, legend: &'a Legend) -> impl Iterator<Item = usize> + 'a {
    let runs = text.split(|letter: char| !letter.is_alphabetic()).filter(|run| mark_of(run).is_none());
    runs.map(|run| BTreeSet::from_iter(run.chars().filter(|&letter| !legend.names(letter))).len())
}

/// Whether a line has a word, which no mask has marks enough to spell.
pub(super) fn is_prose(text: &str, legend: &Legend) -> bool {
    text.contains(char::is_alphabetic) && wording(text, legend).any(|letters| letters >= 3)
}

fn is_blank(text: &str) -> bool {
    words(text).next().is_none()
}

fn mark_count(text: &str) -> usize {
    words(text).map(|word| word.chars().count()).sum()
}

fn is_box_drawing(letter: char) -> bool {
    ('\u{2500}'..='\u{257f}').contains(&letter)
}

/// As in `+---+---+`, `|:-:|:-:|` or `=====`.
fn is_rule(text: &str) -> bool {
    let is_stroke = |letter: char| "-=_+:~*| \t".contains(letter) || is_box_drawing(letter);
    let is_long =
        || ["--", "==", "__", "-+", ":-", "~~", "**", "─", "━", "═"].iter().any(|stroke| text.contains(stroke));
    text.chars().all(is_stroke) && is_long()
}

/// The one or two numbers of a line such as `8`, `3 4` or `# 3x4`.
fn sides(text: &str) -> Option<Vec<u64>> {
    let numbers = words(text.trim_start_matches(['#', ' '])).flat_map(|word| word.split(['x', 'X', '×']));
    let numbers = numbers.filter(|number| !number.is_empty()).take(3).map(|number| number.parse().ok());
    numbers
        .collect::<Option<Vec<u64>>>()
        .filter(|sides| (1..=2).contains(&sides.len()) && !sides.contains(&0) && sides.iter().any(|&side| side > 1))
}

/// Tells the lines at a drawing's top and bottom from its rows.
struct Trimmer<'a> {
    legend: &'a Legend,
    /// Of the lines that are neither prose nor rules.
    marks: Tally,
    stated: Stated,
}

impl Drawing {
    pub fn find(mut lines: Vec<Line>, legend: &Legend) -> Result<Self, InputError> {
        for line in lines.iter_mut().filter(|line| line.text.contains('"') && !legend.names('"')) {
            line.text.retain(|letter| letter != '"');
        }
        let texts = || lines.iter().map(|line| line.text.as_str());
        let marks = Tally::of(texts().filter(|text| !is_rule(text) && !is_prose(text, legend)));
        if BARS.iter().any(|&bar| marks.count(bar) > 0 && !legend.names(bar)) {
            // Between bars, a row may be all dashes.
            let may_be_row = |text: &str| marks.count('-') > 0 && text.trim_start().starts_with('|');
            lines.retain(|line| !is_rule(&line.text) || may_be_row(&line.text));
        }
        let mut trimmer = Trimmer { legend, marks, stated: Stated::default() };
        for is_top in [true, false] {
            let edge = trimmer.edge_length(&lines, is_top);
            lines.drain(..edge);
            lines.reverse();
        }
        labels::strip_row_labels(&mut lines, trimmer.stated.labelled_columns);
        trimmer.check_rows(&lines)?;
        Ok(Self { rows: lines, stated: trimmer.stated })
    }
}

impl Trimmer<'_> {
    /// How many lines come before the first row.
    fn edge_length(&mut self, lines: &[Line], is_top: bool) -> usize {
        let mut follows_title = false;
        for (place, Line { text, .. }) in lines.iter().enumerate().filter(|(_, line)| !is_blank(&line.text)) {
            let rest = lines[place + 1..].iter().map(|line| line.text.as_str());
            let is_set_apart = rest.clone().next().is_some_and(is_blank);
            let mut rows = rest
                .filter(|text| !is_blank(text) && !is_prose(text, self.legend) && labels::column_count(text).is_none());
            let width = rows.clone().next().map(mark_count);
            if let Some(count) = labels::column_count(text) {
                self.stated.labelled_columns = Some(count);
            } else if let Some(sides) = sides(text).filter(|sides| is_top && self.is_size(text, sides, &mut rows)) {
                self.stated.sides.extend(sides);
            } else if self.is_title(text, width, is_set_apart) {
                follows_title = true;
            } else if !(self.is_ornament(text) && (follows_title || width != Some(mark_count(text)))) {
                return place;
            }
        }
        lines.len()
    }

    /// Whether no other line has any of this line's characters of some kind, and the user names none of them.
    fn is_alone_with(&self, text: &str, is_of_kind: impl Fn(char) -> bool) -> bool {
        let own = Tally::of([text]);
        let is_own = |&letter: &char| self.marks.count(letter) <= own.count(letter) && !self.legend.names(letter);
        own.marks().iter().filter(|&&letter| is_of_kind(letter)).all(is_own)
    }

    /// Where the rows have its digits too, a size must count them, and differ from them in length.
    fn is_size<'a>(&self, text: &str, sides: &[u64], rows: &mut impl Iterator<Item = &'a str>) -> bool {
        let Some(next) = rows.next() else { return false };
        let is_unlike_a_row = self.is_alone_with(text, |letter| letter.is_ascii_digit())
            && text.contains(|letter| ('2'..='9').contains(&letter));
        let is_as_long = mark_count(text) == mark_count(next);
        let (has_two_long, count) = (sides.len() == 2 && sides.iter().any(|&side| side > 9), 1 + rows.count() as u64);
        match is_as_long {
            true => is_unlike_a_row && (sides.len() == 2 || sides == [count]),
            false => is_unlike_a_row || has_two_long || sides.contains(&count),
        }
    }

    /// `width` is the number of marks in the next row. A line is set apart by an empty one.
    fn is_title(&self, text: &str, width: Option<usize>, is_set_apart: bool) -> bool {
        let is_as_long = width == Some(mark_count(text));
        if !is_prose(text, self.legend) {
            let has_word = wording(text, self.legend).any(|letters| letters >= 2);
            let is_worded = has_word || (is_set_apart && words(text).all(|word| word.chars().all(char::is_alphabetic)));
            return is_worded && self.is_alone_with(text, char::is_alphabetic) && !is_as_long;
        }
        // A row may spell a word, as `SXE.` does, or a rank of chessmen.
        let may_be_marks = self.legend.squares.is_some() || text.contains(|letter| self.is_mark(letter));
        let may_be_row = may_be_marks && is_as_long && words(text).count() == 1 && !is_set_apart;
        !may_be_row && !self.holds_a_row(text, width.unwrap_or(usize::MAX))
    }

    fn is_mark(&self, letter: char) -> bool {
        self.marks.count(letter) > 0 || self.legend.names(letter)
    }

    /// Whether a line with words has marks enough in a row, as `..#. <- start` has.
    fn holds_a_row(&self, text: &str, width: usize) -> bool {
        let all = Vec::from_iter(words(text));
        let runs = all.split(|word| !word.chars().all(|letter| self.is_mark(letter))).map(<[&str]>::concat);
        // Hashes alone begin a heading or a comment.
        let enough = if self.legend.squares.is_some() { width.clamp(2, 3) } else { width.max(2) };
        runs.filter(|run| run.contains(|letter| letter != '#')).any(|run| run.chars().count() >= enough)
    }

    fn is_ornament(&self, text: &str) -> bool {
        is_rule(text) && !text.trim().contains(|letter| letter != ' ' && self.is_mark(letter))
    }

    /// Refuses what is left of text or code among the rows, which `--square-marks` would turn into holes.
    fn check_rows(&self, rows: &[Line]) -> Result<(), InputError> {
        let is_bracket = |letter: char| "[]{}".contains(letter) && !self.legend.names(letter);
        let is_stray = |text: &str| {
            let is_figure = |letter: char| letter.is_alphanumeric();
            let has_square = text.contains(|letter| self.legend.is_square(letter));
            let kinds = Tally::of([text]).marks().into_iter().filter(|&letter| is_figure(letter));
            self.legend.squares.is_some() && !has_square && kinds.count() > 1 && self.is_alone_with(text, is_figure)
        };
        let edges = [rows.first(), rows.last()].into_iter().flatten().filter(|row| is_stray(&row.text));
        let wordy = rows.iter().filter(|row| is_prose(&row.text, self.legend) || row.text.contains(is_bracket));
        match wordy.chain(edges).next() {
            Some(Line { number, .. }) => Err(refusal!(
                "line {number} is neither a row nor a title; keep one board in a file, with no text beside or between its rows"
            )),
            None => Ok(()),
        }
    }
}
