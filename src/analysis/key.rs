//! A cell that can be sorted and grouped by.

use std::borrow::Cow;
use std::fmt;

use ordered_float::OrderedFloat;

use crate::solver::TourCount;
use crate::solver::param::ParamValue;
use crate::text::table::{Cell, Code};

/// A column's value in one row. Keys sort as their values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<'a> {
    Empty,
    Int(u64),
    Decimal(OrderedFloat<f64>),
    Bool(bool),
    Text(&'a str),
    /// A number of tours that no `u64` holds.
    LargeCount(&'a TourCount),
    Code(Code),
    /// An index and a name, so that solvers sort in the config's order, and folders in the command's.
    Listed(usize, &'a str),
}

impl<'a> Key<'a> {
    pub fn decimal(number: Option<f64>) -> Self {
        number.map_or(Self::Empty, |number| Self::Decimal(OrderedFloat(number + 0.0)))
    }

    pub fn int(number: Option<u64>) -> Self {
        number.map_or(Self::Empty, Self::Int)
    }

    /// The key of a cell. Keys only borrow text, so a cell that owns its text gives an empty key.
    pub fn of(cell: Cell<'a>) -> Self {
        match cell {
            Cell::Int(number) => Self::Int(number),
            Cell::Float(number) => Self::decimal(Some(number)),
            Cell::Bool(truth) => Self::Bool(truth),
            Cell::Text(Cow::Borrowed(text)) => Self::Text(text),
            Cell::Code(code) => Self::Code(code),
            _ => Self::Empty,
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(number as f64),
            Self::Decimal(OrderedFloat(number)) => Some(number),
            _ => None,
        }
    }
}

impl<'a> From<Key<'a>> for Cell<'a> {
    fn from(key: Key<'a>) -> Self {
        match key {
            Key::Empty => Self::Empty,
            Key::Int(number) => number.into(),
            Key::Decimal(OrderedFloat(number)) => number.into(),
            Key::Bool(truth) => truth.into(),
            Key::Text(text) | Key::Listed(_, text) => text.into(),
            Key::LargeCount(tours) => tours.to_string().into(),
            Key::Code(code) => Self::Code(code),
        }
    }
}

/// Formats a key for readers, so a whole decimal has no point.
impl fmt::Display for Key<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Decimal(OrderedFloat(number)) => out.pad(&ParamValue::Number(number).to_string()),
            key => Cell::from(key).format(|text| out.pad(text)),
        }
    }
}
