//! The named shapes.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::holes::{self, Share};
use super::{Board, Sides, Wrap};
use crate::input::{InputError, parse_integer, refusal, split_argument, unknown};

/// A rule that makes a board of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Rect,
    Cylinder,
    Torus,
    Mobius,
    Diamond,
    Disc,
    Triangle,
    Cross,
    Ell,
    Frame(u32),
    Holes(Share),
    BalancedHoles(Share),
}

impl Shape {
    /// The shapes that need no seed, with the frame at its default width.
    pub const FIXED: [Self; 10] = [
        Self::Rect,
        Self::Cylinder,
        Self::Torus,
        Self::Mobius,
        Self::Diamond,
        Self::Disc,
        Self::Triangle,
        Self::Cross,
        Self::Ell,
        Self::Frame(3),
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Rect => "rect",
            Self::Cylinder => "cylinder",
            Self::Torus => "torus",
            Self::Mobius => "mobius",
            Self::Diamond => "diamond",
            Self::Disc => "disc",
            Self::Triangle => "triangle",
            Self::Cross => "cross",
            Self::Ell => "ell",
            Self::Frame(_) => "frame",
            Self::Holes(_) => "holes",
            Self::BalancedHoles(_) => "balanced-holes",
        }
    }

    /// Whether the board depends on a board seed.
    pub fn is_seeded(self) -> bool {
        matches!(self, Self::Holes(_) | Self::BalancedHoles(_))
    }

    pub fn board(self, sides: Sides, board_seed: u64) -> Board {
        let Sides { rows, cols } = sides;
        let (m, n) = (u64::from(rows), u64::from(cols));
        // Twice a row's distance from the middle, and its distance from the nearer edge.
        let u = |row: u32| (2 * u64::from(row)).abs_diff(m - 1);
        let depth = |row: u32| row.min(rows - 1 - row);
        // The columns with |2c - (n-1)| <= v.
        let centred = |v: u64| -> [Range<u32>; 1] {
            let margin = (n - 1).saturating_sub(v).div_ceil(2) as u32;
            [Range { start: margin, end: cols - margin }]
        };
        match self {
            Self::Rect => Board::full(rows, cols, Wrap::Flat),
            Self::Cylinder => Board::full(rows, cols, Wrap::Cylinder),
            Self::Torus => Board::full(rows, cols, Wrap::Torus),
            Self::Mobius => Board::full(rows, cols, Wrap::Mobius),
            Self::Diamond => Board::from_runs(rows, cols, |row| centred((m - u(row)) * n / m)),
            Self::Disc => {
                Board::from_runs(rows, cols, |row| centred(((m * n).pow(2) - (u(row) * n).pow(2)).isqrt() / m))
            }
            Self::Triangle => Board::from_runs(rows, cols, |row| Some(0..(u64::from(row + 1) * n).div_ceil(m) as u32)),
            Self::Cross => Board::from_runs(rows, cols, |row| {
                let margin = if depth(row) < rows / 3 { cols / 3 } else { 0 };
                Some(margin..cols - margin)
            }),
            Self::Ell => {
                Board::from_runs(rows, cols, |row| Some(0..if row < rows / 2 { cols - cols / 2 } else { cols }))
            }
            Self::Frame(width) => Board::from_runs(rows, cols, |row| {
                let side = if depth(row) < width { cols } else { width.min(cols) };
                [0..side, cols - side..cols]
            }),
            Self::Holes(share) => holes::even(sides, share, board_seed),
            Self::BalancedHoles(share) => holes::balanced(sides, share, board_seed),
        }
    }
}

impl FromStr for Shape {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (name, argument) = split_argument(text);
        let argument = argument.as_deref();
        let name = match name.as_str() {
            "square" | "rectangle" => "rect",
            "disk" => "disc",
            "möbius" | "moebius" => "mobius",
            name => name,
        };
        match (name, argument) {
            ("holes", Some(share)) => Ok(Self::Holes(share.parse()?)),
            ("balanced-holes", Some(share)) => Ok(Self::BalancedHoles(share.parse()?)),
            ("holes" | "balanced-holes", None) => Err(refusal!("`{name}` needs a share, as in `{name}:0.05`")),
            ("frame", Some(width)) => match u32::try_from(parse_integer(width)?) {
                Ok(width @ 1..) => Ok(Self::Frame(width)),
                _ => Err(refusal!("a frame cannot be {width} wide; give a width from 1 up, as in `frame:3`")),
            },
            _ => match (Self::FIXED.into_iter().find(|shape| shape.name() == name), argument) {
                (Some(shape), None) => Ok(shape),
                (Some(_), Some(_)) => Err(refusal!("`{name}` takes no argument; write just `{name}`")),
                (None, _) => {
                    let known = [&Self::FIXED.map(Self::name)[..], &["holes", "balanced-holes"]].concat();
                    Err(unknown("shape", name, &known))
                }
            },
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Frame(width) => write!(out, "{}:{width}", self.name()),
            Self::Holes(share) | Self::BalancedHoles(share) => write!(out, "{}:{share}", self.name()),
            _ => out.write_str(self.name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Square;

    fn defines(shape: Shape, m: u32, n: u32, Square { row: r, col: c }: Square) -> bool {
        let (u, v) = ((2 * r).abs_diff(m - 1), (2 * c).abs_diff(n - 1));
        let (down, across) = (r.min(m - 1 - r), c.min(n - 1 - c));
        match shape {
            Shape::Diamond => u * n + v * m <= m * n,
            Shape::Disc => (u * n).pow(2) + (v * m).pow(2) <= (m * n).pow(2),
            Shape::Triangle => c * m < (r + 1) * n,
            Shape::Cross => down >= m / 3 || across >= n / 3,
            Shape::Ell => r >= m / 2 || c < n - n / 2,
            Shape::Frame(width) => down.min(across) < width,
            _ => true,
        }
    }

    #[test]
    fn runs_hold_exactly_the_squares_of_the_definition() {
        for shape in Shape::FIXED.into_iter().chain([Shape::Frame(1), Shape::Frame(30)]) {
            for (m, n) in (1..=24).flat_map(|m| (1..=24).map(move |n| (m, n))) {
                let board = shape.board(Sides { rows: m, cols: n }, 0);
                let defined = Board::from_fn(m, n, |square| defines(shape, m, n, square));
                assert!(board.square_count() > 0 && board.squares().eq(defined.squares()), "{shape} {m}x{n}");
            }
        }
    }

    #[test]
    fn each_shape_has_one_spelling() {
        for (typed, spelt) in [
            ("Square", "rect"),
            ("frame", "frame:3"),
            ("frame:1_0", "frame:10"),
            ("holes:0.000_1", "holes:0.0001"),
            ("holes:1_0E-3", "holes:0.01"),
            ("holes: 5%", "holes:0.05"),
            ("Balanced_Holes:.250", "balanced-holes:0.25"),
        ] {
            assert_eq!(typed.parse::<Shape>().unwrap().to_string(), spelt);
        }
        for wrong in ["frame:0", "frame:1.000", "holes", "holes:1", "holes:5", "disc:2", "dimond"] {
            assert!(wrong.parse::<Shape>().is_err(), "{wrong}");
        }
    }
}
