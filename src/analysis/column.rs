//! The CSVs' columns, for grouping and choosing rows.

use std::fmt;
use std::str::FromStr;

use crate::expr::Filter;
use crate::input::{InputError, unknown};
use crate::record::{Case, ResultRow};
use crate::table::Cell;

/// A column's value in one row. Keys sort as their values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<'a> {
    Empty,
    Int(u64),
    Bool(bool),
    Text(&'a str),
    Digits([u8; 8]),
}

impl<'a> From<Key<'a>> for Cell<'a> {
    fn from(key: Key<'a>) -> Self {
        match key {
            Key::Empty => Self::Empty,
            Key::Int(number) => number.into(),
            Key::Bool(truth) => truth.into(),
            Key::Text(text) => text.into(),
            Key::Digits(digits) => String::from_utf8_lossy(&digits).into_owned().into(),
        }
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Cell::from(*self).spell(|text| out.pad(text))
    }
}

/// A column that cases can be grouped by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub name: &'static str,
    pub key: for<'a> fn(&Case<'a>) -> Key<'a>,
}

fn int<'a>(number: Option<impl Into<u64>>) -> Key<'a> {
    number.map_or(Key::Empty, |number| Key::Int(number.into()))
}

impl Column {
    pub const SHAPE: Self = Self { name: "board_shape", key: |case| Key::Text(case.instance.board_shape) };
    pub const CLOSED: Self = Self { name: "closed", key: |case| case.instance.closed.map_or(Key::Empty, Key::Bool) };
    pub const ORDER: Self =
        Self { name: "order", key: |case| case.variant.order.map_or(Key::Empty, |order| Key::Digits(order.digits())) };
    const ALL: [Self; 12] = [
        Self::SHAPE,
        Self { name: "rows", key: |case| int(Some(case.instance.rows)) },
        Self { name: "cols", key: |case| int(Some(case.instance.cols)) },
        Self { name: "squares", key: |case| int(Some(case.instance.squares)) },
        Self { name: "board_seed", key: |case| int(case.instance.board_seed) },
        Self { name: "start", key: |case| Key::Text(case.instance.start.name()) },
        Self { name: "start_row", key: |case| int(Some(case.instance.square.row)) },
        Self { name: "start_col", key: |case| int(Some(case.instance.square.col)) },
        Self { name: "k", key: |case| int(case.instance.k) },
        Self::CLOSED,
        Self::ORDER,
        Self { name: "seed", key: |case| int(case.variant.seed) },
    ];
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FromStr for Column {
    type Err = InputError;

    /// Also takes the names that configs use.
    fn from_str(text: &str) -> Result<Self, InputError> {
        let name = text.trim().to_lowercase().replace('-', "_");
        let name = match name.as_str() {
            "m" => "rows",
            "n" => "cols",
            "shape" => Self::SHAPE.name,
            name => name,
        };
        let column = Self::ALL.into_iter().find(|column| column.name == name);
        column.ok_or_else(|| unknown("column to group by", text, &Self::ALL.map(|column| column.name)))
    }
}

/// A `where` condition over the columns of `results.csv`.
#[derive(Clone, Debug)]
pub(crate) struct RowFilter {
    filter: Filter,
    text: String,
}

type Number = fn(&ResultRow) -> Option<u64>;

const NUMBERS: [(&str, Number); 15] = [
    ("m", |row| Some(row.case.instance.rows.into())),
    ("n", |row| Some(row.case.instance.cols.into())),
    ("rows", |row| Some(row.case.instance.rows.into())),
    ("cols", |row| Some(row.case.instance.cols.into())),
    ("squares", |row| Some(row.case.instance.squares)),
    ("board_seed", |row| row.case.instance.board_seed),
    ("start_row", |row| Some(row.case.instance.square.row.into())),
    ("start_col", |row| Some(row.case.instance.square.col.into())),
    ("k", |row| row.case.instance.k),
    ("seed", |row| row.case.variant.seed),
    ("percent", |row| row.outcome.probability.as_ref().map(|probability| probability.percent.into())),
    ("visited", |row| row.outcome.visited),
    ("tours", |row| row.outcome.tours),
    ("nodes", |row| row.outcome.nodes),
    ("node_limit", |row| row.limits.nodes),
];
const TEXTS: [&str; 8] = ["problem", "board_shape", "start", "closed", "solver", "order", "status", "tour_exists"];

impl FromStr for RowFilter {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let filter = Filter::parse(text, &NUMBERS.map(|(name, _)| name), &TEXTS);
        Ok(Self { filter: filter.map_err(|mistake| mistake.explain(text))?, text: text.into() })
    }
}

impl RowFilter {
    pub fn keeps(&self, row: &ResultRow) -> Result<bool, InputError> {
        let Case { instance, variant, .. } = row.case;
        let truth = |truth: Option<bool>| truth.map_or("", |truth| if truth { "true" } else { "false" });
        let digits = variant.order.map(|order| order.digits());
        let texts: [&str; TEXTS.len()] = [
            instance.problem.name(),
            instance.board_shape,
            instance.start.name(),
            truth(instance.closed),
            variant.solver,
            digits.as_ref().and_then(|digits| str::from_utf8(digits).ok()).unwrap_or(""),
            row.outcome.status.name(),
            truth(row.outcome.tour_exists),
        ];
        let integers = NUMBERS.map(|(_, number)| number(row).map(i128::from));
        self.filter.holds(&integers, &texts).map_err(|mistake| mistake.explain(&self.text))
    }
}
