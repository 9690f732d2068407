//! Numbers in four bytes, as nearly all of a sweep's fit there.

/// A number or none. A large one stands in an [`Overflow`], and this holds its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Packed(u32);

const NONE: u32 = u32::MAX;
/// Codes from here up are places. The limit on a sweep's cases leaves room for several large numbers in each.
const FIRST_PLACE: u32 = 1 << 30;

#[derive(Default)]
pub(super) struct Overflow(Vec<u64>);

impl Overflow {
    #[inline]
    pub fn pack(&mut self, number: Option<u64>) -> Packed {
        match number {
            None => Packed(NONE),
            Some(small) if small < FIRST_PLACE.into() => Packed(small as u32),
            // A sweep with a large seed or k has it in many rows in a row.
            Some(large) if self.0.last() == Some(&large) => self.place(self.0.len() - 1),
            Some(large) => self.push(&[large]),
        }
    }

    #[inline]
    pub fn unpack(&self, Packed(code): Packed) -> Option<u64> {
        match code {
            NONE => None,
            ..FIRST_PLACE => Some(code.into()),
            _ => Some(self.words(Packed(code))[0]),
        }
    }

    /// Keeps several words together.
    pub fn push(&mut self, words: &[u64]) -> Packed {
        self.0.extend(words);
        self.place(self.0.len() - words.len())
    }

    /// What was pushed, and whatever follows it.
    pub fn words(&self, Packed(code): Packed) -> &[u64] {
        &self.0[(code - FIRST_PLACE) as usize..]
    }

    fn place(&self, place: usize) -> Packed {
        let code = u32::try_from(place + FIRST_PLACE as usize).ok().filter(|&code| code != NONE);
        Packed(code.expect("three billion large numbers do not pass the check on memory"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back() {
        let edge = u64::from(FIRST_PLACE);
        let numbers = [None, Some(0), Some(edge - 1), Some(edge), Some(edge), Some(NONE.into()), Some(u64::MAX), None];
        let mut overflow = Overflow::default();
        let packed = numbers.map(|number| overflow.pack(number));
        assert_eq!(packed.map(|packed| overflow.unpack(packed)), numbers);
    }
}
