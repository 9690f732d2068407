//! What stands around a mask's rows: a code fence, a title, a size, rules and labels.
//!
//! To take a row for a title would make another board, so a line goes only if it could not be a row.

use std::collections::BTreeSet;

use super::cells::{BARS, is_separator, mark_of, words};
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
pub(super) fn inside_fence(mut lines: Vec<Line>) -> Result<Vec<Line>, InputError> {
    let fences = Vec::from_iter((0..lines.len()).filter(|&place| lines[place].text.trim_start().starts_with("```")));
    match fences[..] {
        [] => {}
        [only] => drop(lines.remove(only)),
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
    numbers.collect::<Option<Vec<u64>>>().filter(|sides| (1..=2).contains(&sides.len()) && !sides.contains(&0))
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
        labels::strip_row_labels(&mut lines);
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
            let mut rows = rest.filter(|text| !is_blank(text) && !is_prose(text, self.legend));
            let width = rows.clone().next().map(mark_count);
            if let Some(count) = labels::column_count(text) {
                self.stated.labelled_columns = Some(count);
            } else if let Some(sides) = sides(text).filter(|sides| is_top && self.is_size(text, sides, &mut rows)) {
                self.stated.sides.extend(sides);
            } else if self.is_title(text, width) {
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

    /// `width` is the number of marks in the next row.
    fn is_title(&self, text: &str, width: Option<usize>) -> bool {
        if is_prose(text, self.legend) {
            return !self.holds_a_row(text, width.unwrap_or(usize::MAX));
        }
        let has_short_word = wording(text, self.legend).any(|letters| letters >= 2);
        has_short_word && self.is_alone_with(text, char::is_alphabetic) && width != Some(mark_count(text))
    }

    /// Whether a line with words has marks enough in a row, as `..#. <- start` has, or is a row such as `SXE.`.
    fn holds_a_row(&self, text: &str, width: usize) -> bool {
        let is_mark = |letter: char| self.marks.count(letter) > 0 || self.legend.names(letter);
        let all = Vec::from_iter(words(text));
        if self.legend.squares.is_none() && all.len() == 1 && mark_count(text) == width && text.contains(is_mark) {
            return true;
        }
        let runs = all.split(|word| !word.chars().all(is_mark)).map(<[&str]>::concat);
        // Hashes alone begin a heading or a comment.
        let enough = if self.legend.squares.is_some() { width.clamp(2, 3) } else { width.max(2) };
        runs.filter(|run| run.contains(|letter| letter != '#')).any(|run| run.chars().count() >= enough)
    }

    fn is_ornament(&self, text: &str) -> bool {
        let is_mark = |letter: char| self.marks.count(letter) > 0 || self.legend.names(letter);
        is_rule(text) && !text.trim().contains(|letter| letter != ' ' && is_mark(letter))
    }

    /// Refuses what is left of text or code among the rows, which `--square-marks` would turn into holes.
    fn check_rows(&self, rows: &[Line]) -> Result<(), InputError> {
        let is_bracket = |letter: char| "[]{}".contains(letter) && !self.legend.names(letter);
        let is_stray = |text: &str| {
            let is_figure = |letter: char| letter.is_alphanumeric();
            let has_square = text.contains(|letter| self.legend.is_square(letter));
            let kinds =
                Tally::of([text]).marks().into_iter().filter(|&letter| is_figure(letter) && !is_separator(letter));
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
