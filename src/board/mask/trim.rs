//! Removes what stands around a mask's rows: a code fence, a title, a size, ruled lines, and row and column labels.
//!
//! Taking a row for a title would give another board, so a line is removed only if it could not be a row.

use super::grid::{BARS, excerpt, is_separator, mark_of, words};
use super::marks::CharCounts;
use super::{Legend, Line};
use crate::board::Board;
use crate::text::{InputError, bail, input_error};

/// The rows of a mask, with any empty lines between them.
pub(super) struct TrimmedRows {
    pub rows: Vec<Line>,
    pub stated: StatedSize,
}

/// The size that a file states for itself, in a size line or by its column labels.
#[derive(Default)]
pub(super) struct StatedSize {
    /// The numbers of the size line: one side, or two in either order.
    sides: Vec<u64>,
    labelled_columns: Option<usize>,
}

impl StatedSize {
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
            bail!("it states a size of {sides}, but its rows make {rows}x{cols}; correct one or the other");
        }
        match self.labelled_columns.filter(|&count| count as u64 != cols) {
            Some(count) => {
                Err(input_error!("it labels {count} columns, but its rows have {cols}; correct one or the other"))
            }
            None => Ok(()),
        }
    }
}

/// The lines inside a Markdown code fence, or all the lines if there is no fence.
pub(super) fn inside_fence(mut lines: Vec<Line>, legend: &Legend) -> Result<Vec<Line>, InputError> {
    let is_fence = |line: &Line| {
        line.text.trim_start().starts_with("```") || (line.text.trim() == "~~~" && legend.squares.is_none())
    };
    let fences = Vec::from_iter((0..lines.len()).filter(|&index| is_fence(&lines[index])));
    match fences[..] {
        [] => {}
        [only] if lines[only].text.contains('`') => drop(lines.remove(only)),
        [_] => {}
        [open, close] => lines = lines.drain(open + 1..close).collect(),
        _ => bail!("it has several code blocks; keep one board in a file"),
    }
    Ok(lines)
}

/// Whether the text has a run of letters with `different` distinct ones that the user has not named as squares. A value
/// such as `True` does not count.
fn has_letter_run(text: &str, different: usize, legend: &Legend) -> bool {
    let is_word = |run: &str| {
        let mut seen = Vec::new();
        run.chars().filter(|&letter| !legend.is_named(letter)).any(|letter| {
            if !seen.contains(&letter) {
                seen.push(letter);
            }
            seen.len() == different
        })
    };
    let mut runs = text.split(|letter: char| !letter.is_alphabetic());
    text.contains(char::is_alphabetic) && runs.any(|run| mark_of(run).is_none() && is_word(run))
}

/// Whether a line has a word of text. Three distinct letters in a row are taken for a word, since masks seldom have
/// that many marks.
pub(super) fn has_text_word(text: &str, legend: &Legend) -> bool {
    has_letter_run(text, 3, legend)
}

fn is_blank(text: &str) -> bool {
    words(text).next().is_none()
}

fn mark_count(text: &str) -> usize {
    words(text).map(|word| word.chars().count()).sum()
}

/// The number of cells in a line that are not empty.
fn filled_cells(text: &str) -> usize {
    text.split(is_separator).filter(|cell| !cell.trim().is_empty()).count()
}

/// The length of a line in several units, to compare a title with a row.
#[derive(Clone, Copy)]
struct LineLength {
    marks: usize,
    words: usize,
    cells: usize,
    separators: usize,
}

impl LineLength {
    fn of(text: &str) -> Self {
        let separators = text.matches(is_separator).count();
        Self { marks: mark_count(text), words: words(text).count(), cells: filled_cells(text), separators }
    }
}

fn is_box_drawing(letter: char) -> bool {
    ('\u{2500}'..='\u{257f}').contains(&letter)
}

/// Whether a line is ruled, as `+---+---+`, `|:-:|:-:|` and `=====` are.
fn is_ruled_line(text: &str) -> bool {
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

/// Tells the titles, notes and borders at the top and bottom of a mask from its rows.
struct Trimmer<'a> {
    legend: &'a Legend,
    /// The characters of the lines that have no words and are not ruled.
    marks: CharCounts,
    stated: StatedSize,
}

impl TrimmedRows {
    pub fn find(mut lines: Vec<Line>, legend: &Legend) -> Result<Self, InputError> {
        for line in lines.iter_mut().filter(|line| line.text.contains('"') && !legend.is_named('"')) {
            line.text.retain(|letter| letter != '"');
        }
        let texts = || lines.iter().map(|line| line.text.as_str());
        let marks = CharCounts::of(texts().filter(|text| !is_ruled_line(text) && !has_text_word(text, legend)));
        if BARS.iter().any(|&bar| marks.count(bar) > 0 && !legend.is_named(bar)) {
            // Between bars, a row may be all dashes.
            let may_be_row = |text: &str| marks.count('-') > 0 && text.trim_start().starts_with('|');
            lines.retain(|line| !is_ruled_line(&line.text) || may_be_row(&line.text));
        }
        let mut trimmer = Trimmer { legend, marks, stated: StatedSize::default() };
        for is_top in [true, false] {
            let edge = trimmer.lines_before_rows(&lines, is_top)?;
            lines.drain(..edge);
            lines.reverse();
        }
        strip_row_labels(&mut lines, trimmer.stated.labelled_columns, legend)?;
        trimmer.check_rows(&lines)?;
        Ok(Self { rows: lines, stated: trimmer.stated })
    }
}

impl Trimmer<'_> {
    /// Counts the lines before the first row, and records any size or column labels among them. For the bottom of the
    /// mask, the lines are given in reverse.
    fn lines_before_rows(&mut self, lines: &[Line], is_top: bool) -> Result<usize, InputError> {
        let legend = self.legend;
        let may_be_row = |text: &str| !is_blank(text) && !has_text_word(text, legend) && column_count(text).is_none();
        let mut titles = Vec::new();
        // The index of the next line that may be a row, and the number of its marks.
        let mut next_row = 0;
        let mut width = None;
        for (index, Line { text, number }) in lines.iter().enumerate().filter(|(_, line)| !is_blank(&line.text)) {
            if next_row <= index {
                next_row = (index + 1..lines.len()).find(|&next| may_be_row(&lines[next].text)).unwrap_or(lines.len());
                width = lines.get(next_row).map(|line| mark_count(&line.text));
            }
            let is_set_apart = lines.get(index + 1).is_some_and(|line| is_blank(&line.text));
            let mut rows = lines[next_row..].iter().map(|line| line.text.as_str()).filter(|text| may_be_row(text));
            let size = sides(text).filter(|_| is_top && self.stated.sides.len() <= 2);
            if let Some(count) = column_count(text) {
                check_labels_are_not_squares(words(text), &format!("line {number}"), legend)?;
                self.stated.labelled_columns = Some(count);
            } else if let Some(sides) = size.filter(|sides| self.is_size(text, sides, &mut rows)) {
                self.stated.sides.extend(sides);
            } else if self.is_title(text, width, is_set_apart) {
                titles.push((&lines[index], is_set_apart));
            } else if !(self.is_border(text) && (!titles.is_empty() || width != Some(mark_count(text)))) {
                let row = LineLength::of(text);
                return match titles
                    .iter()
                    .find(|(title, is_set_apart)| self.resembles_row(&title.text, row, *is_set_apart))
                {
                    Some((title, _)) => Err(self.stray_line_error(title)),
                    None => Ok(index),
                };
            }
        }
        Ok(lines.len())
    }

    /// Whether a line with words could be a row like its neighbour, with a word in place of some marks.
    fn resembles_row(&self, text: &str, row: LineLength, is_set_apart: bool) -> bool {
        let own = LineLength::of(text);
        let is_divided_alike = row.separators > 0 && own.separators == row.separators;
        let has_short_cells = own.words == own.cells;
        // A spreadsheet pads a title with empty cells, but with `--square-marks` these may be holes.
        let may_have_holes = self.legend.squares.is_some() && !is_set_apart;
        if (row.cells > 1 && own.cells == row.cells)
            || (is_divided_alike && has_short_cells && (own.cells > 1 || may_have_holes))
            || (is_divided_alike && own.cells > 1 && words(text).any(|word| self.is_cell(word)))
        {
            return true;
        }
        if row.words > 1 {
            let marks = words(text).filter(|word| self.is_cell(word)).count();
            let is_spaced_alike = row.separators == 0 && !is_set_apart;
            return (own.words == row.words && (marks > 0 || is_spaced_alike)) || (marks > 1 && 2 * marks >= row.words);
        }
        // The rows have no blanks or separators. A short title's own letters are in `self.marks`, so letters count as
        // marks only if the user named them.
        let is_mark =
            |letter: char| if letter.is_alphabetic() { self.legend.is_named(letter) } else { self.is_mark(letter) };
        // Hashes before several words make a heading or a comment.
        let text = if own.words > 1 { text.trim_start_matches(['#', ' ']) } else { text.trim() };
        let packed = words(text).filter(|word| own.words == 1 || word.chars().all(is_mark));
        let marks = packed.flat_map(str::chars).filter(|&letter| is_mark(letter)).count();
        let begins_as_row = own.words == 1 && text.starts_with(|letter| letter != '#' && is_mark(letter));
        begins_as_row || (marks > 1 && 2 * marks >= row.marks)
    }

    /// Whether a word is one mark that the mask has, or a value that stands for one.
    fn is_cell(&self, word: &str) -> bool {
        mark_of(word).is_some_and(|mark| word.chars().count() > 1 || self.is_mark(mark))
    }

    fn stray_line_error(&self, Line { number, text }: &Line) -> InputError {
        let word = words(text).find(|word| has_letter_run(word, 2, self.legend));
        let cause = word.map_or(String::new(), |word| format!(", since `{}` is not a mark", excerpt(word)));
        input_error!(
            "line {number} is neither a row nor a title{cause}; write one mark for each place, and delete any other \
             text and boards"
        )
    }

    /// Whether this line's characters of some kind occur in no other line, and the user named none of them as squares.
    fn has_unique_chars(&self, text: &str, is_of_kind: impl Fn(char) -> bool) -> bool {
        let own = CharCounts::of([text]);
        let is_own = |&letter: &char| self.marks.count(letter) <= own.count(letter) && !self.legend.is_named(letter);
        own.marks().iter().filter(|&&letter| is_of_kind(letter)).all(is_own)
    }

    /// Whether a line of one or two numbers is a size and not a row. If the rows use the same digits, the line must
    /// differ from them in length, and must either count them or have two numbers of which one is above 9.
    fn is_size<'a>(&self, text: &str, sides: &[u64], rows: &mut impl Iterator<Item = &'a str>) -> bool {
        let Some(next) = rows.next() else { return false };
        let is_unlike_a_row = self.has_unique_chars(text, |letter| letter.is_ascii_digit())
            && text.contains(|letter| ('2'..='9').contains(&letter));
        let is_as_long = mark_count(text) == mark_count(next);
        let has_two_long = sides.len() == 2 && sides.iter().any(|&side| side > 9);
        let count = 1 + rows.count() as u64;
        match is_as_long {
            true => is_unlike_a_row && (sides.len() == 2 || sides == [count]),
            false => is_unlike_a_row || has_two_long || sides.contains(&count),
        }
    }

    /// Whether a line is a title or a note. `width` is the number of marks in the next row, and `is_set_apart` says
    /// that an empty line follows.
    fn is_title(&self, text: &str, width: Option<usize>, is_set_apart: bool) -> bool {
        let is_as_long = width == Some(mark_count(text));
        if !has_text_word(text, self.legend) {
            let is_worded = has_letter_run(text, 2, self.legend)
                || (is_set_apart && words(text).all(|word| word.chars().all(char::is_alphabetic)));
            return is_worded && self.has_unique_chars(text, char::is_alphabetic) && !is_as_long;
        }
        // A row may spell a word, as `SXE.` and a rank of chess pieces do.
        let may_be_marks = self.legend.squares.is_some() || text.contains(|letter| self.is_mark(letter));
        let may_be_row = may_be_marks && is_as_long && words(text).count() == 1 && !is_set_apart;
        !may_be_row && !self.contains_row(text, width.unwrap_or(usize::MAX))
    }

    fn is_mark(&self, letter: char) -> bool {
        self.marks.count(letter) > 0 || self.legend.is_named(letter)
    }

    /// Whether a line with words also has enough consecutive marks to be a row, as `..#. <- start` has.
    fn contains_row(&self, text: &str, width: usize) -> bool {
        let enough = if self.legend.squares.is_some() { width.clamp(2, 3) } else { width.max(2) };
        // Hashes alone begin a heading or a comment.
        let mut is_all_hashes = true;
        let mut run = 0;
        words(text).any(|word| {
            if word.chars().all(|letter| self.is_mark(letter)) {
                run += word.chars().count();
                is_all_hashes &= word.chars().all(|letter| letter == '#');
            } else {
                (run, is_all_hashes) = (0, true);
            }
            run >= enough && !is_all_hashes
        })
    }

    /// Whether a line is ruled with characters that no row uses.
    fn is_border(&self, text: &str) -> bool {
        is_ruled_line(text) && !text.trim().contains(|letter| letter != ' ' && self.is_mark(letter))
    }

    /// Refuses what is left of text or code among the rows, which `--square-marks` would turn into holes.
    fn check_rows(&self, rows: &[Line]) -> Result<(), InputError> {
        let is_bracket = |letter: char| "[]{}".contains(letter) && !self.legend.is_named(letter);
        let is_stray_text = |text: &str| {
            let is_alphanumeric = |letter: char| letter.is_alphanumeric();
            let has_square = text.contains(|letter| self.legend.is_square(letter));
            let kinds = CharCounts::of([text]).marks().into_iter().filter(|&letter| is_alphanumeric(letter));
            self.legend.squares.is_some()
                && !has_square
                && kinds.count() > 1
                && self.has_unique_chars(text, is_alphanumeric)
        };
        let edges = [rows.first(), rows.last()].into_iter().flatten().filter(|row| is_stray_text(&row.text));
        let wordy = rows.iter().filter(|row| has_text_word(&row.text, self.legend) || row.text.contains(is_bracket));
        wordy.chain(edges).next().map_or(Ok(()), |line| Err(self.stray_line_error(line)))
    }
}

/// The number of a label, and whether the label is a letter, where `a` is 1. A name such as `V1` or `col0` has its
/// number.
fn label_value(word: &str) -> Option<(u32, bool)> {
    match word.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some((u32::from(letter.to_ascii_lowercase() - b'a') + 1, true)),
        _ => Some((word.trim_start_matches(char::is_alphabetic).parse().ok()?, false)),
    }
}

/// Labels must count past this, or they could be the marks 0 and 1.
const HIGHEST_DIGIT_MARK: u32 = 1;

/// Whether words count up from `a`, 0 or 1, at least as far as `reach`. Digits may wrap after 9.
fn counts_up<'a>(mut words: impl Iterator<Item = &'a str>, reach: u32) -> bool {
    let Some((first @ 0..=1, are_letters)) = words.next().and_then(label_value) else { return false };
    let mut previous = first;
    let is_next = |word| {
        previous += 1;
        label_value(word)
            .is_some_and(|(number, is_letter)| is_letter == are_letters && [previous, previous % 10].contains(&number))
    };
    words.all(is_next) && previous >= reach
}

/// The number of columns that a line labels, if it does.
fn column_count(text: &str) -> Option<usize> {
    if counts_up(words(text), HIGHEST_DIGIT_MARK + 1) {
        return Some(words(text).count());
    }
    // Two digits together are rather a size.
    let packed = text.trim();
    (packed.len() > 2 && counts_up(packed.split_inclusive(|_| true), HIGHEST_DIGIT_MARK + 1)).then_some(packed.len())
}

/// Refuses labels that could as well be squares, since the user has named each of their characters.
fn check_labels_are_not_squares<'a>(
    labels: impl Iterator<Item = &'a str>,
    whose: &str,
    legend: &Legend,
) -> Result<(), InputError> {
    if labels.flat_map(str::chars).all(|letter| legend.is_named(letter)) {
        bail!("{whose} counts up, so it may hold labels or squares; delete labels, or give the squares one mark");
    }
    Ok(())
}

/// Removes the labels at either end of the rows, if there are any. `columns` is the number of labelled columns.
fn strip_row_labels(lines: &mut [Line], columns: Option<usize>, legend: &Legend) -> Result<(), InputError> {
    let has_spare_word = columns.is_some_and(|count| lines.iter().all(|line| words(&line.text).count() == count + 1));
    let is_padding = |letter: char| letter.is_whitespace() || is_separator(letter);
    let mut rows = Vec::from_iter(lines.iter_mut().filter(|line| !line.text.trim().is_empty()));
    let left = |text: &str| {
        let start = text.find(|letter| !is_padding(letter))?;
        Some(start..start + label_length(text[start..].bytes())?)
    };
    if let Some(spans) = label_spans(&rows, if has_spare_word { 0 } else { HIGHEST_DIGIT_MARK + 1 }, left) {
        check_labels_are_not_squares(texts(&rows, &spans), "the first column", legend)?;
        let are_flush = are_flush_with_rows(&rows, &spans);
        for (row, span) in rows.iter_mut().zip(spans) {
            let end = span.end + usize::from(row.text[span.end..].starts_with([':', ')']));
            let blanks = if are_flush { String::new() } else { " ".repeat(end - span.start) };
            row.text.replace_range(span.start..end, &blanks);
        }
    }
    let right = |text: &str| {
        let end = text.trim_end_matches(is_padding).len();
        Some(end - label_length(text[..end].bytes().rev())?..end)
    };
    if let Some(spans) = label_spans(&rows, HIGHEST_DIGIT_MARK + 1, right) {
        check_labels_are_not_squares(texts(&rows, &spans), "the last column", legend)?;
        rows.iter_mut().zip(spans).for_each(|(row, span)| row.text.replace_range(span, ""));
    }
    Ok(())
}

type Span = std::ops::Range<usize>;

/// The length of the label that these bytes begin with: a run of digits, or one letter.
fn label_length(mut bytes: impl Iterator<Item = u8>) -> Option<usize> {
    match bytes.next()? {
        b'0'..=b'9' => Some(1 + bytes.take_while(u8::is_ascii_digit).count()),
        letter => letter.is_ascii_alphabetic().then_some(1),
    }
}

/// The span that `find` picks in each row, if those spans count up from the top or from the bottom.
fn label_spans(rows: &[&mut Line], reach: u32, find: impl Fn(&str) -> Option<Span>) -> Option<Vec<Span>> {
    let spans: Vec<Span> = rows.iter().map(|row| find(&row.text)).collect::<Option<_>>()?;
    (counts_up(texts(rows, &spans), reach) || counts_up(texts(rows, &spans).rev(), reach)).then_some(spans)
}

fn texts<'a>(rows: &'a [&mut Line], spans: &'a [Span]) -> impl DoubleEndedIterator<Item = &'a str> {
    rows.iter().zip(spans).map(|(row, span)| &row.text[span.clone()])
}

/// Whether a longer label pushes its row along, as when `9 ..#` stands above `10 ..#`.
fn are_flush_with_rows(rows: &[&mut Line], spans: &[Span]) -> bool {
    let least_gap = |is_long: bool| {
        let rows = rows.iter().zip(spans).filter(|(_, span)| (span.len() > 1) == is_long);
        rows.map(|(row, span)| row.text[span.end..].chars().skip(1).take_while(|&letter| letter == ' ').count()).min()
    };
    spans.iter().all(|span| span.start == spans[0].start) && least_gap(false) == least_gap(true)
}
