//! The `board_shape` column.

use std::fmt;

const MASK: &str = "mask:";

/// What a board's shape is called in the CSVs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShapeName<'a> {
    /// As a config spells it.
    Named(&'a str),
    /// The stem of a mask's file.
    Mask(&'a str),
}

impl<'a> ShapeName<'a> {
    pub fn of(column: &'a str) -> Self {
        column.strip_prefix(MASK).map_or(Self::Named(column), Self::Mask)
    }

    pub fn is_mask(self) -> bool {
        matches!(self, Self::Mask(_))
    }
}

impl fmt::Display for ShapeName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(name) => out.write_str(name),
            Self::Mask(stem) => write!(out, "{MASK}{stem}"),
        }
    }
}
