//! Reading a tour from text that a person or a program wrote, with other text around it.
//!
//! Every notation is tried on the whole text, counting from 0 and from 1, and yields every path that it finds. Where
//! several read the same characters, a reading that is a tour wins, since that cannot happen by chance. Otherwise the
//! one with the most legal moves wins.
//!
//! Of the paths that remain, the last is the answer, unless an earlier one is broken. So an example in a program's
//! output cannot hide a wrong result.

mod grid;
mod list;

use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::Range;

use super::Task;
use crate::board::{Board, Square};
use crate::text::{InputError, bail, grouped};

/// A row and a column, on the board or off it.
pub(crate) type Coordinates = [i32; 2];

/// A range of bytes in the text.
type Span = Range<u32>;

/// The path that a text describes. A closed tour's return to its start is left out.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ParsedPath {
    pub coordinates: Vec<Coordinates>,
    /// Why the path breaks off, where its coordinates cannot show that, such as a missing move number.
    pub flaw: Option<String>,
    /// The line on which the path begins, if it is a broken path among several.
    pub line: Option<usize>,
}

/// How a path that was found in a text bears on the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A few squares, such as any text may name. They are the answer only if nothing better is found.
    Mention,
    /// Many numbers that make no path, such as a board with a row missing. They are a fault if they come last.
    Unreadable,
    /// A path that is the answer if it comes last. Earlier in the text it may be a log or a table, and is ignored.
    Candidate,
    /// A numbered board, or a list as long as a tour. It must be legal wherever it stands.
    Claim,
}

/// One way to read some part of a text as a path.
struct FoundPath {
    parsed: ParsedPath,
    /// The parts of the text that it was read from, in order. There is at least one.
    spans: Vec<Span>,
    role: Role,
    is_board: bool,
    /// The number of squares before the first fault.
    legal: usize,
    /// The count of legal moves, before a fault or after it.
    moves: usize,
}

impl FoundPath {
    fn new(parsed: ParsedPath, spans: Vec<Span>, role: Role, task: &Task) -> Self {
        let moves = parsed.coordinates.windows(2).filter(|pair| is_move(pair[0], pair[1], task)).count();
        Self { legal: parsed.legal_length(task), moves, parsed, spans, role, is_board: false }
    }

    fn is_legal(&self) -> bool {
        self.parsed.flaw.is_none() && self.legal == self.parsed.coordinates.len()
    }

    fn is_tour(&self, task: &Task) -> bool {
        self.is_legal() && self.legal as u64 == task.board.square_count()
    }

    fn is_mostly_moves(&self) -> bool {
        self.moves > 0 && 2 * self.moves >= self.parsed.coordinates.len()
    }

    fn has_start(&self, task: &Task) -> bool {
        task.given_start().is_none_or(|start| self.parsed.squares().next() == Some(start))
    }

    /// The key that chooses between readings of the same characters. The greater key wins.
    fn rank(&self, task: &Task) -> impl Ord + use<> {
        let (is_tour, has_start) = (self.is_tour(task), self.has_start(task));
        // Any long list of numbers has a few moves by chance, and these must not outweigh a board.
        let moves = if self.is_board || self.is_mostly_moves() { self.moves + 1 } else { 0 };
        let counts = self.role != Role::Mention;
        (counts, is_tour, is_tour && has_start, self.is_board && self.is_legal(), moves, self.legal, has_start)
    }

    /// The offset of the middle of the path's text. Its beginning would mislead, since a list may include a stray
    /// square from far above or below.
    fn position(&self) -> u32 {
        let mut remaining = self.spans.iter().map(Span::len).sum::<usize>() / 2;
        let holds_middle = |span: &&Span| {
            remaining = remaining.saturating_sub(span.len());
            remaining == 0
        };
        self.spans.iter().find(holds_middle).map_or(0, |span| span.start)
    }
}

/// Refuses a text that is far too long for its board, since reading takes memory for each number, line and list.
pub(crate) fn check_length(text: &str, board: &Board) -> Result<(), InputError> {
    let limit = (5_000_000 + 10 * board.square_count()).min(60_000_000);
    let ends_one = |pair: &&[u8]| b"\n]}".contains(&pair[0]) || (pair[0].is_ascii_digit() && !pair[1].is_ascii_digit());
    let count = text.as_bytes().windows(2).filter(ends_one).count();
    if count as u64 > limit {
        bail!("is past the limit of {} numbers, lines and lists for this board", grouped(limit));
    }
    Ok(())
}

/// The answer that a text gives on the task's board: its first broken path, or else its last path.
pub(crate) fn read_tour(text: &str, task: &Task) -> Option<ParsedPath> {
    // A plus sign separates the cells of a grid, so those in exponents are replaced first.
    let text = anstream::adapter::strip_str(text).to_string().replace("e+0", "e00").replace("E+0", "E00");
    let mut all = grid::boards(&text, task);
    let is_certain = |board: &&FoundPath| board.is_legal() && board.legal > 3 && board.has_start(task);
    let rest = erase_paths(text.clone(), all.iter().filter(is_certain));
    all.extend(list::lists(rest, task));
    all.sort_by_cached_key(|found| Reverse(found.rank(task)));
    if task.board.square_count() <= 2 {
        // Almost any number in a text could be a board this small.
        return all.into_iter().next().map(|found| found.parsed);
    }
    let mut paths = without_overlaps(all, text.len());
    if paths.first()?.role == Role::Mention {
        return Some(paths.swap_remove(0).parsed);
    }
    paths.sort_by_cached_key(FoundPath::position);
    let has_several = paths.iter().filter(|path| path.role != Role::Mention).count() > 1;
    let broken = paths.iter().position(|path| path.role == Role::Claim && !path.is_legal());
    let answer = paths.swap_remove(broken.or_else(|| last_path(&paths))?);
    if answer.role == Role::Unreadable && !has_several {
        return None;
    }
    let line = || 1 + text[..answer.spans[0].start as usize].matches('\n').count();
    let line = (has_several && !answer.is_legal()).then(line);
    Some(ParsedPath { line, ..answer.parsed })
}

/// Overwrites the text of these paths with letters, so that no other notation reads them.
fn erase_paths<'a>(text: String, paths: impl Iterator<Item = &'a FoundPath>) -> String {
    let mut bytes = text.into_bytes();
    paths.flat_map(|path| &path.spans).for_each(|span| bytes[indices(span)].fill(b'z'));
    String::from_utf8(bytes).expect("a span holds whole characters")
}

/// Drops each reading that shares a character with an earlier one that is kept.
fn without_overlaps(mut all: Vec<FoundPath>, text_length: usize) -> Vec<FoundPath> {
    let mut is_taken = vec![false; text_length];
    all.retain(|found| {
        let is_free = found.spans.iter().all(|span| !is_taken[indices(span)].contains(&true));
        if is_free {
            found.spans.iter().for_each(|span| is_taken[indices(span)].fill(true));
        }
        is_free
    });
    all
}

/// The index of the last path. A short list counts only as a new attempt, from the start of the path before it.
fn last_path(paths: &[FoundPath]) -> Option<usize> {
    let last = paths.iter().rposition(|path| path.role != Role::Mention)?;
    let is_attempt = |path: &FoundPath| {
        let coordinates = &path.parsed.coordinates;
        coordinates.first() == paths[last].parsed.coordinates.first() && (path.legal >= 3 || coordinates.len() >= 4)
    };
    Some((last + 1..paths.len()).rfind(|&index| is_attempt(&paths[index])).unwrap_or(last))
}

/// Where `part`, which is a slice of `text`, lies in it.
fn span_in(text: &str, part: &str) -> Span {
    let start = (part.as_ptr().addr() - text.as_ptr().addr()) as u32;
    start..start + part.len() as u32
}

fn indices(span: &Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// A whole number, which may be written as `7.`, `7.0` or `7e0`.
fn integer(word: &str) -> Option<i32> {
    if let Ok(number) = word.strip_suffix(".0").or(word.strip_suffix('.')).unwrap_or(word).parse::<i64>() {
        return Some(number.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    }
    let number: f64 = word.parse().ok()?;
    (word.contains(['e', 'E']) && number.fract() == 0.0).then_some(number as i32)
}

fn square([row, col]: Coordinates, board: &Board) -> Option<Square> {
    Some(Square::new(row.try_into().ok()?, col.try_into().ok()?)).filter(|&square| board.contains(square))
}

fn is_move(from: Coordinates, to: Coordinates, task: &Task) -> bool {
    let (Some(from), Some(to)) = (square(from, task.board), square(to, task.board)) else { return false };
    from != to && task.piece.steps().iter().any(|&step| task.board.landing(from, step) == Some(to))
}

impl ParsedPath {
    /// The squares of the path, up to the first with a negative coordinate.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        self.coordinates.iter().map_while(|&[row, col]| Some(Square::new(row.try_into().ok()?, col.try_into().ok()?)))
    }

    /// The length of the path before it first leaves the board, makes an illegal move or repeats a square.
    pub fn legal_length(&self, task: &Task) -> usize {
        let (coordinates, mut seen) = (&self.coordinates, hashbrown::HashSet::new());
        let is_legal = |&number: &usize| {
            let to = coordinates[number];
            let is_reached =
                if number == 0 { square(to, task.board).is_some() } else { is_move(coordinates[number - 1], to, task) };
            is_reached && seen.insert(to)
        };
        (0..coordinates.len()).take_while(is_legal).count()
    }
}

/// Writes a JSON object with the further field `path`, as in `[[0,0],[1,2]]`. The path is streamed, since a large one
/// would not fit in memory as JSON values.
pub(crate) fn write_json_with_path(
    object: &str,
    path: impl Iterator<Item = Square>,
    out: &mut (impl Write + ?Sized),
) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    write!(out, "{},\"path\":[", object.strip_suffix('}').unwrap_or(object))?;
    for (step, Square { row, col }) in path.enumerate() {
        out.write_all(if step == 0 { b"[" } else { b",[" })?;
        out.write_all(digits.format(row).as_bytes())?;
        out.write_all(b",")?;
        out.write_all(digits.format(col).as_bytes())?;
        out.write_all(b"]")?;
    }
    out.write_all(b"]}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    const TOUR: [Coordinates; 12] =
        [[0, 0], [1, 2], [2, 0], [0, 1], [1, 3], [2, 1], [0, 2], [1, 0], [2, 2], [0, 3], [1, 1], [2, 3]];
    const GRID: &str = "0 3 6 9\n7 10 1 4\n2 5 8 11\n";

    fn read(text: &str) -> Option<ParsedPath> {
        read_tour(text, &Task::tour(&Board::new("rect", 3, 4, 0).unwrap(), Square::new(0, 0), false))
    }

    fn listed(format_square: impl Fn(usize, Coordinates) -> String) -> String {
        TOUR.into_iter().enumerate().map(|(number, coords)| format_square(number, coords)).collect()
    }

    #[test]
    fn every_notation_gives_the_tour() {
        for text in [
            GRID.into(),
            format!("Enter rows and columns: {GRID}Time: 3 ms\n12\n"),
            format!("3 4\n{GRID}\n0.5"),
            format!("0 -1 -1 -1\n-1 -1 1 -1\n-1 -1 -1 -1\n\n{GRID}"),
            GRID.replace(' ', ",").replace('\n', "\r\n"),
            GRID.replace('\n', " "),
            GRID.replace(' ', ".00e+00 ").replace("10.00e+00", "1E+01"),
            GRID.replace("10", "\u{1b}[1;31m10\u{1b}[0m"),
            "Found in 3 ms:\n+--+--+\n| 01 | 04 | 07 | 10 |\n+--+--+\n|8|11|2|5|\n├──┼──┤\n│ 3 │ 6 │ 9 │ 12 │".into(),
            "   0 1 2 3\n0: 0 3 6 9\n1: 7 10 1 4\n2: 2 5 8 11".into(),
            "3 | 1 4 7 10\n2 | 8 11 2 5\n1 | 3 6 9 12\n    a b c d".into(),
            "board = [[0, 3, 6, 9], [7, 10, 1, 4], [2, 5, 8, 11]]".into(),
            "[[ 1.  4.  7. 10.]\n [ 8. 11.  2.  5.]\n [ 3.  6.  9. 12.]]".into(),
            format!("Board (3, 4), start (0, 0):\n{TOUR:?}\nIt ends on (2, 3)."),
            listed(|_, [row, col]| format!("({}, {}) -> ", row + 1, col + 1)),
            listed(|number, [row, col]| format!("Move {number}: {row} {col}\n")),
            listed(|_, [row, col]| format!("{row},{col} ")),
            listed(|_, [row, col]| format!("{}/{} ", row + 1, col + 1)),
            listed(|_, [row, col]| format!("{{\"row\": {row}, \"col\":{col}}}, ")),
            TOUR.windows(2).map(|pair| format!("{:?} -> {:?}\n", pair[0], pair[1])).collect(),
            "3 | 1 4 7 10 | 3\n2 | 8 11 2 5 | 2\n1 | 3 6 9 12 | 1".into(),
            "[ 1][ 4][ 7][10]\n[ 8][11][ 2][ 5]\n[ 3][ 6][ 9][12]".into(),
            listed(|number, [row, col]| format!("{number}. N{}{} ", char::from(b'a' + col as u8), 3 - row)),
        ] {
            assert_eq!(read(&text), Some(ParsedPath { coordinates: TOUR.into(), ..ParsedPath::default() }), "{text}");
        }
    }

    #[test]
    fn holes_may_be_blank_marked_or_filled_and_a_closed_tour_may_name_its_start_again() {
        let ring = Board::new("frame:1", 3, 3, 0).unwrap();
        let tour = vec![[0, 0], [1, 2], [2, 0], [0, 1], [2, 2], [1, 0], [0, 2], [2, 1]];
        let grids = ["", "#", ".", "-1", "0", "None", "--", "99"].map(|hole| format!("0,3,6\n5,{hole},1\n2,7,4"));
        for text in grids.into_iter().chain(["1 4 7\n6 0 2\n3 8 5".into(), format!("{tour:?} (0, 0)")]) {
            let parsed = read_tour(&text, &Task::tour(&ring, Square::new(0, 0), false));
            assert_eq!(parsed, Some(ParsedPath { coordinates: tour.clone(), ..ParsedPath::default() }), "{text}");
        }
    }

    #[test]
    fn what_is_no_tour_is_read_as_far_as_it_goes() {
        let ending = |text: &str| read(text).map(|parsed| (parsed.coordinates.len(), parsed.flaw.unwrap_or_default()));
        assert_eq!(ending(&GRID.replace("11", "-1").replace("10", ".")), Some((10, String::new())));
        assert_eq!(ending(&GRID.replace('8', "7")).unwrap().1, "two squares have the number 7");
        assert_eq!(ending(&GRID.replace('8', "12")), Some((8, "no square has the number 8".into())));
        assert_eq!(ending(&format!("{TOUR:?} (0, 2)")), Some((13, String::new())));
        assert_eq!(read("(0, 0) (1, 2) (1, 3) (2, 1)").unwrap().coordinates[2], [1, 3]);
        for text in ["No solution after 12 tries", "", "Size 3 by 4\nTook 12 tries in 70 ms"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn text_around_a_tour_does_not_hide_it(before in r"([a-c0-3,()\[\]é-]|9223372036854775807|\s){0,14}", after in r"[a-c0-3,() \n]{0,14}") {
            let parsed = read(&format!("{before}\nThe tour:\n{GRID}Done.\n{after}"));
            prop_assert_eq!(parsed, Some(ParsedPath { coordinates: TOUR.into(), ..ParsedPath::default() }));
        }
    }
}
