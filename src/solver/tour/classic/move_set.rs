//! Sets of moves, packed into a machine word so that choosing among eight takes no loop and no branch. The technique is
//! known as SIMD within a register (SWAR), and as in SIMD each move's position in a word is its lane.
//!
//! Lane `i` is the `i`th move in reading order, whatever the task's move order. The order comes in last, when
//! `PackedOrder` picks the first of the lanes that tie.

use std::hint::select_unpredictable;

use crate::board::MoveOrder;

/// The lane of each move, indexed by `Move::index`.
pub(super) const LANES: [u8; 8] = {
    let (mut lanes, mut lane) = ([0; 8], 0);
    while lane < 8 {
        lanes[MoveOrder::READING.0[lane].index()] = lane as u8;
        lane += 1;
    }
    lanes
};

/// For each set of eight lanes, its members in increasing order and their number. It is a table because baseline x86-64
/// has no instruction to count or select bits.
static MEMBERS: [([u8; 8], u8); 256] = {
    let (mut table, mut entry) = ([([0; 8], 0); 256], 0);
    while entry < 256 * 8 {
        let (set, lane) = (entry / 8, entry % 8);
        if set >> lane & 1 == 1 {
            let (lanes, count) = &mut table[set];
            lanes[*count as usize] = lane as u8;
            *count += 1;
        }
        entry += 1;
    }
    table
};

/// `DEGREE_BITS[lane][cell]` has the single bit `8 * degree + lane` set, or is 0 if the target is not free. After an OR
/// over the eight lanes, byte `d` is the set of moves whose targets have degree `d`.
static DEGREE_BITS: [[u64; 256]; 8] = {
    let (mut bits, mut bit) = ([[0; 256]; 8], 0);
    while bit < 64 {
        let (degree, lane) = (bit / 8, bit % 8);
        bits[lane][degree + 1] = 1 << bit;
        bit += 1;
    }
    bits
};

/// Builds an array with a value for each lane. It is unrolled by hand, since the compiler may keep a loop and look up
/// each move at run time.
#[inline(always)]
pub(super) fn each_lane<T>(mut of: impl FnMut(usize) -> T) -> [T; 8] {
    [of(0), of(1), of(2), of(3), of(4), of(5), of(6), of(7)]
}

/// A set of a piece's moves, with a bit for each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MoveSet(u64);

impl MoveSet {
    pub const NONE: Self = Self(0);
    pub const EIGHT: Self = Self(0xff);

    /// The set of the lanes below `count` for which `has` is true.
    #[inline(always)]
    pub fn among(count: usize, mut has: impl FnMut(usize) -> bool) -> Self {
        let mut set = 0;
        for lane in (0..count).rev() {
            set = 2 * set + u64::from(has(lane));
        }
        Self(set)
    }

    /// The members that lead to free squares of least degree, given the cells of eight targets.
    #[inline(always)]
    pub fn with_least_degree(self, cells: [i8; 8]) -> Self {
        let bits = each_lane(|lane| DEGREE_BITS[lane][usize::from(cells[lane].cast_unsigned())]);
        let by_degree = bits.into_iter().fold(0, |all, bit| all | bit) & self.in_each_byte();
        let least_degree = by_degree.trailing_zeros() / 8 % 8;
        Self(by_degree >> (8 * least_degree) & 0xff)
    }

    /// Eight copies of a set of eight lanes.
    #[inline(always)]
    fn in_each_byte(self) -> u64 {
        u64::from_le_bytes([self.0 as u8; 8])
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lowest lane of a set that is not empty.
    #[inline]
    pub fn lowest(self) -> usize {
        self.0.trailing_zeros() as usize % 64
    }

    #[inline]
    pub fn with(self, lane: usize) -> Self {
        Self(self.0 | 1 << lane)
    }

    #[inline]
    pub fn without(self, lane: usize) -> Self {
        Self(self.0 & !(1 << lane))
    }

    /// Removes and returns the lowest lane.
    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let lowest = (!self.is_empty()).then(|| self.lowest());
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }

    #[inline]
    pub fn has_several(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
    }

    /// Picks a member of the set. `draw` is given the number of members, and returns the index of one in increasing
    /// order.
    #[inline(always)]
    pub fn pick(self, draw: impl FnOnce(u32) -> usize) -> usize {
        let Some((lanes, count)) = usize::try_from(self.0).ok().and_then(|set| MEMBERS.get(set)) else {
            std::hint::cold_path();
            return (0..draw(self.0.count_ones())).fold(self, |rest, _| rest.without(rest.lowest())).lowest();
        };
        usize::from(lanes[draw(u32::from(*count)) % 8]) % 8
    }

    /// The members that have the least key.
    #[inline]
    pub fn least(self, key: impl Fn(usize) -> i64) -> Self {
        let (mut rest, mut least, mut kept) = (self.0, i64::MAX, 0);
        while rest != 0 {
            let lane = rest.trailing_zeros();
            let key = key(lane as usize);
            // Without a branch: a smaller key empties the set, and a smaller or equal one joins it.
            kept *= u64::from(key >= least);
            kept |= u64::from(key <= least) << lane;
            least = least.min(key);
            rest &= rest - 1;
        }
        Self(kept)
    }
}

/// Maps a double to an integer that sorts in the same order. NaN sorts last, and -0 equals 0.
#[inline]
pub(super) fn sort_key(key: f64) -> i64 {
    let size = key.abs().to_bits().cast_signed();
    if key.is_nan() { i64::MAX } else { select_unpredictable(key < 0.0, -size, size) }
}

/// A move order in one word. Byte `p` has one bit set, which is the lane of the move at position `p` in the order.
#[derive(Clone, Copy)]
pub(super) struct PackedOrder(u64);

impl PackedOrder {
    pub fn new(order: MoveOrder) -> Self {
        Self(u64::from_le_bytes(order.0.map(|step| 1 << LANES[step.index()])))
    }

    /// The member of `lanes` that comes first. A piece of more than eight `MOVES` has them in reading order.
    #[inline]
    pub fn first<const MOVES: usize>(self, lanes: MoveSet) -> usize {
        // Byte `p` keeps its bit only if the move at position `p` is in the set. The bit's index within its byte is the
        // lane.
        if MOVES == 8 { (lanes.in_each_byte() & self.0).trailing_zeros() as usize % 8 } else { lanes.lowest() }
    }
}
