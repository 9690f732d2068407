//! The quick way to read lines that are just as knightsweep wrote them.
//!
//! A line repeats most of the line before it: the board, the start, the solver, the limits and many empty cells. So the
//! last row is kept, the two lines are compared a word at a time, and only the cells that differ are parsed:
//!
//! ```text
//! c663c92cd9e696877,i49a88697f5d69af1,tour,rect,8,8,64,,all,0,0,,FALSE,warnsdorff,12345678,,solved,,,,,64,TRUE
//! c395c4c36325fb137,i49a88697f5d69af1,tour,rect,8,8,64,,all,0,0,,FALSE,warnsdorff,12345687,,solved,,,,,64,TRUE
//! ^ parsed          ^ skipped                                                     ^ parsed ^ skipped
//! ```
//!
//! It accepts only what [`RowParser`](super::parser::RowParser) would read to the same row, and leaves all else to it.

use super::dialect::{Dialect, is_own_decimal};
use super::parser::{ParsedRow, has_own_case_id, has_own_instance_id};
use crate::record::{Column, ColumnType, Sheet};

pub(super) struct IncrementalParser<'text, 'dialect, S: Sheet> {
    dialect: &'dialect Dialect,
    row: S::Row<'text>,
    /// The line that `row` came from, or nothing.
    previous: &'text [u8],
    /// The bytes of each of its cells, with the comma or line end after it.
    widths: Vec<usize>,
}

impl<'text, 'dialect, S: Sheet> IncrementalParser<'text, 'dialect, S> {
    /// None if another program wrote the file.
    pub fn new(dialect: &'dialect Dialect) -> Option<Self> {
        let widths = vec![usize::MAX; dialect.columns.len()];
        (!dialect.is_saved_again).then(|| Self { dialect, row: S::blank(), previous: &[], widths })
    }

    /// Reads the line that begins `text`, and gives its length. None if anything in it is out of the ordinary.
    #[inline]
    pub fn parse(&mut self, text: &'text str) -> Option<usize> {
        let bytes = self.update(text);
        self.previous = text.as_bytes();
        if bytes.is_none() {
            self.previous = &[];
            self.widths.fill(usize::MAX);
        }
        bytes
    }

    /// That of the line which was just read.
    #[inline]
    pub fn row(&self) -> ParsedRow<S::Row<'text>> {
        ParsedRow::own::<S>(&self.row, self.dialect)
    }

    #[inline]
    fn update(&mut self, text: &'text str) -> Option<usize> {
        let cells = self.widths.len();
        let (mut cell, mut at, mut previous) = (0, 0, self.previous);
        let mut has_new_instance = false;
        while cell < cells {
            let same = common_prefix(&text.as_bytes()[at..], previous);
            let mut skipped = 0;
            while cell < cells && self.widths[cell] <= same - skipped {
                skipped += self.widths[cell];
                cell += 1;
            }
            at += skipped;
            if cell == cells {
                break;
            }
            let column = self.dialect.columns[cell]?;
            let (content, width) = first_cell(&text[at..], if cell + 1 == cells { b'\n' } else { b',' })?;
            self.set(column, content)?;
            has_new_instance |= column.is_of_instance();
            previous = previous[skipped..].get(self.widths[cell]..).unwrap_or_default();
            self.widths[cell] = width;
            at += width;
            cell += 1;
        }
        S::settle(&mut self.row).ok()?;
        let case = S::case(&self.row);
        ((!has_new_instance || has_own_instance_id(case)) && has_own_case_id(case)).then_some(at)
    }

    #[inline]
    fn set(&mut self, column: &Column, content: &'text str) -> Option<()> {
        let is_foreign = column.kind == ColumnType::Decimal && self.dialect.is_current && !is_own_decimal(content);
        if is_foreign { None } else { S::set(&mut self.row, column, content) }
    }
}

/// The number of bytes with which both begin, or fewer.
#[inline]
fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let mut same = 0;
    for (ours, theirs) in one.as_chunks().0.iter().zip(other.as_chunks().0) {
        let differences = u64::from_le_bytes(*ours) ^ u64::from_le_bytes(*theirs);
        if differences != 0 {
            return same + differences.trailing_zeros() as usize / 8;
        }
        same += 8;
        if same >= LONGEST_COMPARISON {
            return same;
        }
    }
    same
}

/// Keeps a file of equal lines from being compared to its end for each of them.
const LONGEST_COMPARISON: usize = 512;

/// The number of bytes before the first that is a comma or sorts before it, as quotes and line ends do.
#[inline]
fn plain_prefix(bytes: &[u8]) -> usize {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let mut plain = 0;
    for word in bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
        // The first such byte borrows in the subtraction, which sets its top bit.
        let low_bytes = word.wrapping_sub(EACH_BYTE * u64::from(b',' + 1)) & !word & EACH_BYTE << 7;
        if low_bytes != 0 {
            return plain + low_bytes.trailing_zeros() as usize / 8;
        }
        plain += 8;
    }
    plain
}

/// The content of the cell that begins `text`, and its width with `end`, which must follow it.
#[inline]
fn first_cell(text: &str, end: u8) -> Option<(&str, usize)> {
    let bytes = text.as_bytes();
    let plain = plain_prefix(bytes);
    let length = plain + bytes[plain..].iter().position(|byte| matches!(byte, b',' | b'\n' | b'"' | b'\r'))?;
    if bytes[length] == end {
        return Some((&text[..length], length + 1));
    }
    let quoted = text.strip_prefix('"')?;
    let content = &quoted[..memchr::memchr3(b'"', b'\n', b'\r', quoted.as_bytes())?];
    let is_plain = content.contains(',') && quoted.as_bytes()[content.len()..].starts_with(&[b'"', end]);
    is_plain.then_some((content, content.len() + 3))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;
    use crate::record::Results;
    use crate::store::parser::RowParser;

    const OLD_RESULTS: &str = include_str!("../../tests/data/format-1/out/results.csv");

    /// Gives the number of lines that the incremental parser took.
    fn agrees_with_the_general_parser(lines: &[String]) -> usize {
        let dialect = Dialect::of::<Results>(OLD_RESULTS.split_inclusive('\n').next().unwrap()).unwrap();
        let (mut quick, mut general) = (IncrementalParser::<Results>::new(&dialect).unwrap(), RowParser::new(&dialect));
        let (text, mut at, mut taken) = (lines.concat(), 0, 0);
        for line in text.split_inclusive('\n') {
            if let Some(bytes) = quick.parse(&text[at..]) {
                assert_eq!((Ok(Some(quick.row())), bytes), (general.parse::<Results>(line.as_bytes()), line.len()));
                taken += 1;
            }
            at += line.len();
        }
        taken
    }

    fn old_lines() -> Vec<String> {
        OLD_RESULTS.split_inclusive('\n').skip(1).map(Into::into).collect()
    }

    #[test]
    fn every_line_of_a_release_is_taken() {
        assert_eq!(agrees_with_the_general_parser(&old_lines()), old_lines().len());
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn shuffled_and_damaged_lines_are_read_rightly_or_left(
            mut lines in Just(old_lines()).prop_shuffle(),
            edits in prop::collection::vec((any::<prop::sample::Index>(), "[,\"\r\n1e. ]?", 0..2usize), 30),
        ) {
            lines.truncate(60);
            for (line, (place, insertion, cut)) in lines.iter_mut().step_by(2).zip(edits) {
                let at = line.floor_char_boundary(place.index(line.len()));
                line.replace_range(at..line.ceil_char_boundary(at + cut), &insertion);
            }
            prop_assert!(agrees_with_the_general_parser(&lines) > 0);
        }
    }
}
