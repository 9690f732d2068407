//! The CSVs' columns, for grouping and choosing rows.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::expr::Filter;
use crate::input::{InputError, unknown};
use crate::record::{self, Case, ColumnType, ResultRow, Results, Role, Sheet};
use crate::solver::SolverName;
use crate::table::{Cell, Code};

/// The names that configs have for some columns.
const ALIASES: [(&str, &str); 3] = [("m", "rows"), ("n", "cols"), ("shape", "board_shape")];

/// A column's value in one row. Keys sort as their values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<'a> {
    Empty,
    Int(u64),
    Bool(bool),
    Text(&'a str),
    Code(Code),
}

impl<'a> From<Key<'a>> for Cell<'a> {
    fn from(key: Key<'a>) -> Self {
        match key {
            Key::Empty => Self::Empty,
            Key::Int(number) => number.into(),
            Key::Bool(truth) => truth.into(),
            Key::Text(text) => text.into(),
            Key::Code(code) => Self::Code(code),
        }
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Cell::from(*self).spell(|text| out.pad(text))
    }
}

/// A column that cases can be grouped by.
#[derive(Clone, Copy)]
pub(crate) struct Grouping(&'static record::Column);

impl Grouping {
    pub const SHAPE: &str = "board_shape";
    pub const CLOSED: &str = "closed";
    pub const ORDER: &str = "order";

    /// Every table is by problem and solver already.
    fn all() -> impl Iterator<Item = Self> {
        let is_of_case = |column: &&record::Column| matches!(column.role, Role::Instance | Role::Variant);
        Results::columns().filter(is_of_case).filter(|column| !["problem", "solver"].contains(&column.name)).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn key<'a>(self, case: &Case<'a>) -> Key<'a> {
        match self.0.of_case(case) {
            Cell::Int(number) => Key::Int(number),
            Cell::Bool(truth) => Key::Bool(truth),
            Cell::Text(Cow::Borrowed(text)) => Key::Text(text),
            Cell::Code(code) => Key::Code(code),
            _ => Key::Empty,
        }
    }
}

impl PartialEq for Grouping {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl FromStr for Grouping {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let typed = text.trim().to_lowercase().replace('-', "_");
        let name = ALIASES.iter().find(|(alias, _)| *alias == typed).map_or(&*typed, |(_, name)| name);
        let column = Self::all().find(|column| column.name() == name);
        column.ok_or_else(|| unknown("column to group by", text, &Vec::from_iter(Self::all().map(Self::name))))
    }
}

/// A `where` condition over the columns of `results.csv`.
pub(crate) struct RowFilter {
    filter: Filter,
    text: String,
    /// The columns that stand behind its numbers and its texts.
    numbers: Vec<&'static record::Column>,
    texts: Vec<&'static record::Column>,
}

impl FromStr for RowFilter {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let aliases = ALIASES[..2].iter().filter_map(|&(alias, name)| Some((alias, record::Column::named(name)?)));
        let named = Results::columns().map(|column| (column.name, column)).chain(aliases);
        let (numbers, texts): (Vec<_>, Vec<_>) = named
            .filter(|(_, column)| column.kind != ColumnType::Decimal)
            .partition(|(_, column)| matches!(column.kind, ColumnType::Integer | ColumnType::Count));
        let ((number_names, numbers), (text_names, texts)): ((Vec<_>, _), (Vec<_>, _)) =
            (numbers.into_iter().unzip(), texts.into_iter().unzip());
        let mut filter = Filter::parse(text, &number_names, &text_names).map_err(|mistake| mistake.explain(text))?;
        if let Some(solver) = text_names.iter().position(|name| *name == "solver") {
            filter.respell(solver, &|name| SolverName::of(name).with_tidy_params());
        }
        Ok(Self { filter, text: text.into(), numbers, texts })
    }
}

impl RowFilter {
    pub fn keeps(&self, row: &ResultRow) -> Result<bool, InputError> {
        let number = |column: &&record::Column| match Results::cell(row, column) {
            Cell::Int(number) => Some(i128::from(number)),
            _ => None,
        };
        let cells: Vec<Cell> = self.texts.iter().map(|column| Results::cell(row, column)).collect();
        let texts = cells.iter().map(|cell| match cell {
            Cell::Text(text) => text,
            Cell::Code(code) => code.as_str(),
            Cell::Bool(truth) => ["false", "true"][usize::from(*truth)],
            _ => "",
        });
        let holds = self.filter.holds(&Vec::from_iter(self.numbers.iter().map(number)), &Vec::from_iter(texts));
        holds.map_err(|mistake| mistake.explain(&self.text))
    }
}
