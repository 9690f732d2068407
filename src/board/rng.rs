//! Seeded draws that are the same on every platform and in every release.
//!
//! A stream has a purpose and some keys. Let h be the 64-bit XXH3 hash of the purpose with seed 0. For each key in
//! turn, h becomes the hash of the key's 8 little-endian bytes with seed h. The stream is xoshiro256++, whose state is
//! the first four outputs of SplitMix64 from h. A number below b is the high word of b times the next output, drawn
//! again while the low word is below 2^64 mod b (Lemire's method).
//!
//! - `holes` has the keys board seed, m, n. Floyd's sample of H places among the N in reading order: for j from N - H
//!   to N - 1, a number below j + 1, or j itself if that is taken.
//! - `balanced-holes` has the keys board seed, m, n. The sample of `holes`, first among the squares with r + c even,
//!   then among the others.
//! - `start` has the keys board seed, m, n. A number below the count of squares, as a place in reading order.
//! - `tie-break` has the keys seed, m, n, start row, start column. One output, which seeds SplitMix64. After p
//!   placements, its output p (from 0) picks among t tied moves in reading order: the top 32 bits times t, over 2^32.
//! - `monte-carlo` has the keys seed, m, n, start row, start column, k. Each walk begins on a new output. An output
//!   gives 21 moves, 3 bits each from the lowest up; 0 is move 1. For any piece but the knight, each move is a number
//!   below its count of steps, which picks among them in reading order.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A stream of random numbers, fixed by a purpose and some keys.
#[derive(Clone, Debug)]
pub(crate) struct SeededRng(Xoshiro256PlusPlus);

impl SeededRng {
    /// Starts a stream. The purpose and keys are hashed, so that streams with the same user's seed are independent.
    pub fn new(purpose: &str, keys: &[u64]) -> Self {
        let first = xxh3_64_with_seed(purpose.as_bytes(), 0);
        let seed = keys.iter().fold(first, |seed, key| xxh3_64_with_seed(&key.to_le_bytes(), seed));
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`, each with equal chance (Lemire's method).
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        loop {
            let product = u128::from(self.bits()) * u128::from(bound);
            let low = product as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }

    /// A stratified sample of up to `most` numbers below `count`, each with the size of its stratum. The number is
    /// drawn at random within the stratum, since a fixed stride could pick the same solver every time.
    pub fn stratified(&mut self, count: u32, most: u32) -> impl Iterator<Item = (u32, u32)> {
        let stratum = count.div_ceil(most);
        (0..count).step_by(stratum as usize).map(move |first| {
            let size = stratum.min(count - first);
            (first + self.below(size.into()) as u32, size)
        })
    }

    /// Shuffles the items uniformly (Fisher and Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}
