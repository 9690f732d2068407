//! Decides which of a mask's marks are squares, and tells the user how to settle a mask that leaves this open.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use super::{Grid, Line};
use crate::board::{Board, End, Start};
use crate::text::{InputError, bail, input_error, shell_word};

/// The notations that are read without `--square-marks`. Each has a square's mark and then a hole's.
const NOTATIONS: [[char; 2]; 2] = [['.', '#'], ['1', '0']];

/// The value of `--square-marks`, which has at least one character.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SquareMarks(String);

impl FromStr for SquareMarks {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        match text.is_empty() {
            true => Err(input_error!("no mark is given; list the characters that are squares, as in \"xS\"")),
            false => Ok(Self(text.into())),
        }
    }
}

/// What the user has said about a mask's marks, through `--square-marks` and `mark:S`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Legend {
    /// The marks of squares. Without them, the mask must be in one of the [`NOTATIONS`] and mark every cell.
    pub squares: Option<SquareMarks>,
    /// The marks of starts and ends, which are squares too.
    named: Vec<char>,
}

impl Legend {
    pub fn new(squares: Option<SquareMarks>, starts: &[Start], ends: &[End]) -> Self {
        let ends = ends.iter().filter_map(|end| if let End::At(square) = end { Some(square) } else { None });
        let mark = |start: &Start| if let Start::Mark(mark) = *start { Some(mark) } else { None };
        Self { squares, named: starts.iter().chain(ends).filter_map(mark).collect() }
    }

    #[inline]
    pub(super) fn is_square(&self, mark: char) -> bool {
        self.is_named(mark) || self.squares.is_none() && NOTATIONS.iter().any(|&[square, _]| square == mark)
    }

    /// Whether the user has named this character as a square. It is then never taken for a separator, a border or text.
    #[inline]
    pub(super) fn is_named(&self, mark: char) -> bool {
        self.named.contains(&mark) || self.squares.as_ref().is_some_and(|marks| marks.0.chars().any(|own| own == mark))
    }

    /// Refuses a grid that has no square, or in which it is unclear which marks are squares.
    pub(super) fn check_grid(&self, path: &Path, grid: &Grid) -> Result<(), InputError> {
        let marks = grid.marks.marks();
        if let Some(&mark) = self.named.iter().find(|&&mark| grid.marks.count(mark) > 1) {
            bail!("`mark:{mark}` must name one square, but {} have that mark", grid.marks.count(mark));
        }
        if marks.is_empty() {
            bail!("it has no square; write a line per row, with `.` for a square and `#` for none");
        }
        let has_square = marks.iter().chain(grid.first_blank.map(|_| &' ')).any(|&mark| self.is_square(mark));
        let cause = match &self.squares {
            Some(_) if has_square => None,
            Some(given) => Some(format!("it has no square, since none of its marks is in `{}`", given.0)),
            None => self.notation_error(grid, &marks).or((!has_square).then(|| "it has no square".into())),
        };
        cause.map_or(Ok(()), |cause| Err(input_error!("{cause}. {}", self.advice(path, grid, &marks))))
    }

    /// Why the grid is not cleanly in one of the [`NOTATIONS`], if it is not.
    fn notation_error(&self, grid: &Grid, marks: &[char]) -> Option<String> {
        let unnamed = Vec::from_iter(marks.iter().copied().filter(|&mark| !self.is_named(mark)));
        let line_with = |mark| grid.rows.iter().find(|row| row.text.contains(mark)).map_or(0, |row| row.number);
        let notation_of = |mark: &char| NOTATIONS.iter().find(|notation| notation.contains(mark));
        if let Some(&mark) = unnamed.iter().find(|mark| notation_of(mark).is_none()) {
            return Some(format!("line {}: {mark:?} may be a square or a hole", line_with(mark)));
        }
        if let Some(&mark) = unnamed.iter().find(|mark| notation_of(mark) != notation_of(&unnamed[0])) {
            return Some(format!("line {} mixes two notations, `.` and `#` with 1 and 0", line_with(mark)));
        }
        if let Some(number) = grid.first_blank {
            let blanks = if grid.has_cells { "a cell is empty, which" } else { "it has blanks, which" };
            return Some(format!("line {number}: {blanks} may or may not stand for holes"));
        }
        let width = |row: &Line| row.text.chars().count();
        let first = &grid.rows[0];
        let expected = width(first);
        let row = grid.rows.iter().find(|row| width(row) != expected)?;
        let found = width(row);
        Some(format!(
            "the rows are ragged: line {} has {found} cells and line {} has {expected}",
            row.number, first.number
        ))
    }

    /// Advice for a refused mask, with a command for each likely reading. `marks` must have the most frequent first.
    fn advice(&self, path: &Path, grid: &Grid, marks: &[char]) -> String {
        let is_plain = NOTATIONS.iter().any(|notation| marks.iter().all(|mark| notation.contains(mark)));
        // A mark that comes once, beside others or among blanks, is probably a start.
        let may_have_start = marks.len() > 2 || (marks.len() == 2 && grid.first_blank.is_some());
        let is_lone =
            |mark: &char| may_have_start && grid.marks.count(*mark) == 1 && *mark != marks[0] && !"#0".contains(*mark);
        let (lone, mut common): (Vec<char>, Vec<char>) = marks.iter().partition(|mark| is_lone(mark));
        if common == ['#'] && grid.first_blank.is_some() && !grid.has_cells {
            common.push(' ');
        }
        let start = match lone[..] {
            [mark, ..] if self.named.is_empty() => {
                format!("\nA start that is marked {mark:?} is `--start mark:{mark}`.")
            }
            _ => String::new(),
        };
        let commands = common.iter().take(3).map(|&mark| command(path, &String::from_iter([mark].iter().chain(&lone))));
        let fill = match is_plain {
            true => "Space all rows alike and mark every place, with `#` (or 0) where there is no square, or say",
            false => "Say",
        };
        format!(
            "{fill} which marks are squares, and every other place is none (in a config, with `square_marks`):{}{start}",
            String::from_iter(commands.map(|command| format!("\n  {command}")))
        )
    }

    /// The error for a mask in one of the [`NOTATIONS`] that [looks inverted](looks_inverted).
    pub(super) fn inversion_error(&self, path: &Path, marks: &CharCounts) -> InputError {
        let [square, hole] = if marks.count('0') > 0 { NOTATIONS[1] } else { NOTATIONS[0] };
        input_error!(
            "with `{square}` for a square and `{hole}` for none, it looks inverted. Say which mark is a square (in a \
             config, with `square_marks`):\n  {}\n  {}",
            command(path, &square.to_string()),
            command(path, &hole.to_string())
        )
    }
}

fn command(path: &Path, marks: &str) -> String {
    format!("knightsweep board {} --square-marks {}", shell_word(&path.to_string_lossy()), shell_word(marks))
}

/// A larger mask is not checked for inversion, to keep reading it quick.
const MAX_CELLS_FOR_INVERSION_CHECK: u64 = 1 << 20;
/// Hardly anybody means a board with fewer squares than this.
const MIN_PLAUSIBLE_SQUARES: u64 = 6;

/// Whether the holes make a better board than the squares do: there are many, and a knight's moves join most of them
/// but not most of the squares.
pub(super) fn looks_inverted(board: &Board) -> bool {
    let squares = board.square_count();
    let cells = u64::from(board.rows()) * u64::from(board.cols());
    let holes = cells - squares;
    if cells > MAX_CELLS_FOR_INVERSION_CHECK || holes < MIN_PLAUSIBLE_SQUARES || 2 * holes < squares {
        return false;
    }
    let is_mostly_joined = |board: &Board| 10 * largest_part(board) >= 9 * board.square_count();
    if squares < MIN_PLAUSIBLE_SQUARES {
        return holes > squares;
    }
    let inverse = Board::from_square_fn(board.rows(), board.cols(), |at| !board.contains(at));
    !is_mostly_joined(board) && is_mostly_joined(&inverse)
}

/// The size of the largest set of squares that a knight's moves join.
fn largest_part(board: &Board) -> u64 {
    let mut is_seen = vec![false; board.rows() as usize * board.cols() as usize];
    let mut largest = 0;
    for first in board.squares() {
        let mut size = 0;
        let mut stack = vec![first];
        while let Some(at) = stack.pop() {
            if !std::mem::replace(&mut is_seen[(at.row * board.cols() + at.col) as usize], true) {
                size += 1;
                stack.extend(board.neighbours(at));
            }
        }
        largest = largest.max(size);
    }
    largest
}

/// How often each character occurs.
pub(super) struct CharCounts {
    /// ASCII is counted in an array, which is much quicker for a very large mask.
    ascii: [u64; 128],
    others: BTreeMap<char, u64>,
}

impl CharCounts {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = Self { ascii: [0; 128], others: BTreeMap::new() };
        for mark in texts.into_iter().flat_map(str::chars) {
            match counts.ascii.get_mut(mark as usize) {
                Some(count) => *count += 1,
                None => *counts.others.entry(mark).or_default() += 1,
            }
        }
        counts
    }

    pub fn count(&self, mark: char) -> u64 {
        self.ascii.get(mark as usize).or_else(|| self.others.get(&mark)).copied().unwrap_or(0)
    }

    /// All the characters that occur, except blanks, with the most frequent first.
    pub fn marks(&self) -> Vec<char> {
        let all = ('\0'..='\x7f').chain(self.others.keys().copied());
        let mut marks = Vec::from_iter(all.filter(|&mark| self.count(mark) > 0 && !mark.is_whitespace()));
        marks.sort_by_key(|&mark| Reverse(self.count(mark)));
        marks
    }
}
