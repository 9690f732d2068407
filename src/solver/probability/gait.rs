//! What the solvers need to know of a piece's steps.

use crate::board::{Move, Piece, Step};

/// The knight's steps, in the order in which its sums are rounded and its random moves are drawn.
pub(super) const CLOCKWISE: [Step; 8] = {
    let (mut steps, mut index) = ([(0, 0); 8], 0);
    while index < 8 {
        steps[index] = Move::ALL[index].delta();
        index += 1;
    }
    steps
};

/// A piece's steps, in the order of the solvers. Their number is a multiple of 4.
#[inline]
pub(super) fn steps_of(piece: &Piece) -> &[Step] {
    if piece.is_knight() { &CLOCKWISE } else { piece.steps() }
}

/// What a move on a flat board does to the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Colouring {
    /// Every move changes it, as the knight's does.
    Alternates,
    /// No move does, as with the camel.
    Stays,
    /// Some do, as with the king. The board then counts as having one colour.
    Mixes,
}

impl Colouring {
    pub fn of(piece: &Piece) -> Self {
        match piece.leaps().iter().all(|(short, long)| (short + long) % 2 == 0) {
            true => Self::Stays,
            false if piece.changes_colour() => Self::Alternates,
            false => Self::Mixes,
        }
    }

    /// The colours that are told apart, which is also how far apart the squares of one lie in a row.
    #[inline]
    pub fn colours(self) -> usize {
        1 << self.bits()
    }

    /// The base 2 logarithm of [`Self::colours`].
    #[inline]
    pub fn bits(self) -> u32 {
        u32::from(self != Self::Mixes)
    }

    /// The colour that so many moves lead to from this one.
    #[inline]
    pub fn after(self, colour: usize, moves: u64) -> usize {
        if self == Self::Alternates { colour ^ (moves % 2) as usize } else { colour }
    }
}

/// The most that one move can do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gait {
    /// The rows, or columns, that it crosses.
    pub straight: u32,
    /// The diagonals that it crosses.
    pub slant: u32,
    pub squared_length: u32,
    pub colouring: Colouring,
}

impl Gait {
    pub fn of(piece: &Piece) -> Self {
        let most = |measure: fn(u32, u32) -> u32| piece.leaps().iter().fold(0, |most, &(a, b)| most.max(measure(a, b)));
        Self {
            straight: piece.reach(),
            slant: most(|a, b| a + b),
            squared_length: most(|a, b| a * a + b * b),
            colouring: Colouring::of(piece),
        }
    }
}
