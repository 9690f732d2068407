//! The stable names of instances and cases.

use std::fmt;
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::schema::{COLUMNS, Role};
use super::{Case, Instance, Variant};
use crate::text::{InputError, input_error};

/// A hash, written as a letter and 16 hex digits so that no spreadsheet takes it for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id<const LETTER: u8>(pub u64);

pub(crate) type InstanceId = Id<b'i'>;
pub(crate) type CaseId = Id<b'c'>;

/// A map keyed by ids. They are hashes already, so a quick hasher will do.
pub(crate) type IdMap<K, V> = hashbrown::HashMap<K, V>;

/// Finds the index of a case's id in a list.
///
/// A sweep's files are nearly always in one order, so an id is first looked for beside the last one. The hash map is
/// filled only when that fails, since every lookup among millions of ids misses the cache.
#[derive(Default)]
pub(crate) struct IdLookup {
    ids: Vec<CaseId>,
    indices: IdMap<CaseId, u32>,
    latest: u32,
}

impl IdLookup {
    pub fn new(ids: Vec<CaseId>) -> Self {
        Self { ids, ..Self::default() }
    }

    pub fn find(&mut self, id: CaseId) -> Option<u32> {
        // A line is most often of the same case as the last, of the next, or of the first in another file.
        let mut likely = [self.latest, self.latest + 1, 0].into_iter();
        let found = likely.find(|&index| self.ids.get(index as usize) == Some(&id));
        if found.is_none() && self.indices.is_empty() {
            self.indices = self.ids.iter().copied().zip(0..).collect();
        }
        self.latest = found.or_else(|| self.indices.get(&id).copied())?;
        Some(self.latest)
    }
}

/// What an empty cell adds to an id.
const EMPTY: u64 = u64::MAX;

impl Instance<'_> {
    /// The hash of the instance's columns. `content_hash` is a mask's, or 0.
    pub fn id(&self, content_hash: u64) -> InstanceId {
        let start = self.start_square();
        let texts = [self.problem.name(), self.board_shape, self.start.into_str()];
        let numbers = [
            self.rows.into(),
            self.cols.into(),
            self.squares,
            self.board_seed.unwrap_or(EMPTY),
            start.map_or(EMPTY, |square| square.row.into()),
            start.map_or(EMPTY, |square| square.col.into()),
            self.k.unwrap_or(EMPTY),
            self.closed.map_or(EMPTY, u64::from),
        ];
        let hash = hash_first_columns(content_hash, &texts, numbers);
        Id(hash_later_columns(hash, &Case { instance: *self, ..Case::BLANK }, Role::Instance))
    }
}

impl Variant<'_> {
    /// The hash of an instance's id and the variant's columns. `fingerprint` is an external program's, or 0.
    pub fn id(&self, instance: InstanceId, fingerprint: u64) -> CaseId {
        let order = self.order.map_or(EMPTY, |order| u64::from_le_bytes(order.digits()));
        let hash = hash_first_columns(instance.0, &[self.solver], [order, self.seed.unwrap_or(EMPTY), fingerprint]);
        Id(hash_later_columns(hash, &Case { variant: *self, ..Case::BLANK }, Role::Variant))
    }
}

/// Hashes the columns of format 1: each text in turn, then all the numbers together. Stored ids depend on this order.
fn hash_first_columns<const N: usize>(seed: u64, texts: &[&str], numbers: [u64; N]) -> u64 {
    let hash = texts.iter().fold(seed, |hash, text| xxh3_64_with_seed(text.as_bytes(), hash));
    xxh3_64_with_seed(numbers.map(u64::to_le_bytes).as_flattened(), hash)
}

/// Adds each column of a later format, with its name, unless it holds its default. So no new column changes an old id.
fn hash_later_columns(mut hash: u64, case: &Case, role: Role) -> u64 {
    let later = &COLUMNS[COLUMNS.partition_point(|column| column.since == 1)..];
    for column in later.iter().filter(|column| column.role == role) {
        column.of_case(case).format(|text| {
            if text != column.default {
                hash = xxh3_64_with_seed(text.as_bytes(), xxh3_64_with_seed(column.name.as_bytes(), hash));
            }
        });
    }
    hash
}

impl<const LETTER: u8> Id<LETTER> {
    /// The id with `bits` mixed in by exclusive or, which a second call undoes.
    pub fn xor(self, bits: u64) -> Self {
        Self(self.0 ^ bits)
    }

    #[inline]
    pub fn from_ascii(text: &str) -> Option<Self> {
        let digits: &[u8; 16] = text.as_bytes().strip_prefix(&[LETTER])?.try_into().ok()?;
        const_hex::decode_to_array(digits).ok().map(u64::from_be_bytes).map(Self)
    }

    pub fn ascii(self) -> [u8; 17] {
        let mut ascii = [LETTER; 17];
        const_hex::encode_to_slice(self.0.to_be_bytes(), &mut ascii[1..]).expect("eight bytes have 16 digits");
        ascii
    }
}

impl<const LETTER: u8> FromStr for Id<LETTER> {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let letter = char::from(LETTER);
        Self::from_ascii(text)
            .ok_or_else(|| input_error!("`{text}` is not an id, which is `{letter}` and 16 hex digits"))
    }
}

impl<const LETTER: u8> fmt::Display for Id<LETTER> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&String::from_utf8_lossy(&self.ascii()))
    }
}
