//! From a line's cells to its row.

use csv::StringRecord;

use super::dialect::{Dialect, is_own_decimal};
use super::rounding::{is_rounded_number, is_rounded_probability};
use crate::board::ShapeName;
use crate::record::{Case, Column, ColumnType, Role, Sheet};
use crate::solver::SolverName;
use crate::table::needs_quotes;

pub(super) struct RowParser<'a> {
    dialect: &'a Dialect,
    /// The places of the cells that hold decimals.
    decimals: Vec<usize>,
}

pub(super) struct ParsedRow<R> {
    pub row: R,
    /// Whether the line is as this release would write the row.
    pub is_as_written: bool,
    /// A column from which another program has dropped digits.
    pub rounded: Option<&'static str>,
}

impl<'a> RowParser<'a> {
    pub fn new(dialect: &'a Dialect) -> Self {
        let is_decimal =
            |&place: &usize| dialect.columns[place].is_some_and(|column| column.kind == ColumnType::Decimal);
        Self { dialect, decimals: (0..dialect.columns.len()).filter(is_decimal).collect() }
    }

    /// Whether a line of this many bytes has no needless quote and no other line end than knightsweep's.
    pub fn is_plain(&self, record: &StringRecord, bytes: u64) -> bool {
        let bare = (record.as_slice().len() + record.len()) as u64;
        let quotes =
            || record.iter().filter(|cell| needs_quotes(cell)).map(|cell| 2 + cell.matches('"').count() as u64);
        !record.as_slice().ends_with('\r') && (bytes == bare || bytes == bare + quotes().sum::<u64>())
    }

    /// Whether a line without its end was not cut: another program wrote it, or it ends in an empty cell.
    pub fn is_plainly_whole(&self, record: &StringRecord) -> bool {
        self.dialect.is_saved_again || (self.dialect.is_current && record.iter().next_back() == Some(""))
    }

    /// Reads the cells as they stand if it can, and else respells them into `spare`. A fault is a clause on the line.
    pub fn parse<'r, S: Sheet>(
        &self,
        record: &'r StringRecord,
        spare: &'r mut StringRecord,
        is_plain: bool,
    ) -> Result<ParsedRow<S::Row<'r>>, String> {
        if record.len() != self.dialect.columns.len() {
            return Err(format!("it has {} cells for {} columns", record.len(), self.dialect.columns.len()));
        }
        let has_own_decimals = self.decimals.iter().all(|&place| is_own_decimal(&record[place]));
        // Format 1 wrote a whole decimal without its point.
        let may_be_own = is_plain && !self.dialect.is_saved_again && (has_own_decimals || !self.dialect.is_current);
        let own = may_be_own.then(|| S::parse(self.cells(record)).ok()).flatten();
        let is_own = own.is_some();
        let mut rounded = None;
        let row = match own {
            Some(row) => row,
            None => {
                rounded = self.respell(record, spare);
                S::parse(self.cells(spare)).map_err(|column| format!("its `{column}` cannot be read"))?
            }
        };
        if !has_own_ids(S::case(&row)) {
            let cause = if is_own { "" } else { "; the program that saved it may have dropped digits or letters" };
            return Err(format!("its ids do not match its other cells{cause}"));
        }
        if S::probability(&row).is_some_and(|found| is_rounded_probability(found.value, found.log10, !is_own)) {
            rounded = Some("probability");
        }
        Ok(ParsedRow { row, is_as_written: is_own && self.dialect.is_current, rounded })
    }

    fn cells<'r>(&self, record: &'r StringRecord) -> impl Iterator<Item = (&'static Column, &'r str)> {
        self.dialect.columns.iter().zip(record).filter_map(|(column, cell)| Some(((*column)?, cell)))
    }

    /// Gives a measured column that has lost digits. The ids vouch for the case's own columns.
    fn respell(&self, record: &StringRecord, respelt: &mut StringRecord) -> Option<&'static str> {
        respelt.clear();
        for (column, cell) in self.dialect.columns.iter().zip(record) {
            let kind = column.map_or(ColumnType::Text, |column| column.kind);
            respelt.push_field(&self.dialect.respell(kind, cell.trim_end_matches('\r')));
        }
        let measured = self.cells(record).filter(|(column, _)| matches!(column.role, Role::Outcome | Role::Sample));
        let mut rounded = measured.filter(|(column, cell)| is_rounded_number(column.kind, cell.trim()));
        rounded.next().map(|(column, _)| column.name)
    }
}

/// Ids are hashes of the case's cells, and so a checksum, save where a mask, a program or a formula went into them.
fn has_own_ids(case: &Case) -> bool {
    let has_mask = ShapeName::of(case.instance.board_shape).is_mask();
    let may_have_fingerprint = SolverName::of(case.variant.solver).may_need_config();
    (has_mask || case.instance.id(0) == case.instance_id)
        && (may_have_fingerprint || case.variant.id(case.instance_id, 0) == case.id)
}
