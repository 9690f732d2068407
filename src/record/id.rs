//! The stable names of instances and cases.

use std::fmt;
use std::hash::{BuildHasherDefault, Hasher};
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Instance, Variant};
use crate::input::{InputError, refusal};

/// A hash, spelt as a letter and 16 hex digits so that no spreadsheet takes it for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id<const LETTER: u8>(pub u64);

pub(crate) type InstanceId = Id<b'i'>;
pub(crate) type CaseId = Id<b'c'>;

/// A map keyed by ids, which need no more hashing.
pub(crate) type IdMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<IdHasher>>;

#[derive(Default)]
pub(crate) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_u64(&mut self, id: u64) {
        self.0 ^= id;
    }
}

fn hash<const N: usize>(names: &[&str], numbers: [Option<u64>; N], seed: u64) -> u64 {
    let seed = names.iter().fold(seed, |seed, name| xxh3_64_with_seed(name.as_bytes(), seed));
    xxh3_64_with_seed(numbers.map(|number| number.unwrap_or(u64::MAX).to_le_bytes()).as_flattened(), seed)
}

impl Instance<'_> {
    /// `content_hash` is a mask's, or 0.
    pub fn id(&self, content_hash: u64) -> InstanceId {
        let [rows, cols, row, col] = [self.rows, self.cols, self.square.row, self.square.col].map(|n| Some(n.into()));
        let numbers = [rows, cols, Some(self.squares), self.board_seed, row, col, self.k, self.closed.map(u64::from)];
        Id(hash(&[self.problem.name(), self.board_shape, self.start.name()], numbers, content_hash))
    }
}

impl Variant<'_> {
    /// `fingerprint` is an external program's, or 0.
    pub fn id(&self, instance: InstanceId, fingerprint: u64) -> CaseId {
        let order = self.order.map(|order| u64::from_le_bytes(order.digits()));
        Id(hash(&[self.solver], [order, self.seed, Some(fingerprint)], instance.0))
    }
}

impl<const LETTER: u8> Id<LETTER> {
    pub fn ascii(self) -> [u8; 17] {
        std::array::from_fn(|place| match place {
            0 => LETTER,
            _ => b"0123456789abcdef"[(self.0 >> (64 - 4 * place) & 15) as usize],
        })
    }
}

impl<const LETTER: u8> FromStr for Id<LETTER> {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let letter = char::from(LETTER);
        let digits = text.strip_prefix(letter).filter(|digits| digits.len() == 16);
        let number = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        number.map(Self).ok_or_else(|| refusal!("`{text}` is not an id, which is `{letter}` and 16 hex digits"))
    }
}

impl<const LETTER: u8> fmt::Display for Id<LETTER> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&String::from_utf8_lossy(&self.ascii()))
    }
}
