//! Counting the pairs of states, one from each half of the board, that make one cycle.
//!
//! Two states fit if their degrees add up to 2 at every vertex of the cut, and their matchings together form a single
//! cycle. Testing every pair of matchings would take far longer than the sweeps. Instead the left matchings are sorted
//! by rank, which groups them by the mate of end 0. For each group, the path from end 0 to that mate is added to all
//! the right matchings at once. This contraction removes two ends, so many right matchings become equal and merge, and
//! the join recurses on the next pair. With eight ends or fewer, it uses precomputed tables.
//!
//! Counts are multiplied one limb at a time, and the carries are propagated at the end.

use std::sync::LazyLock;

use num_bigint::BigUint;

use crate::board::prefetch;
use crate::solver::Stop;
use crate::solver::tour::frontier::{DegreePattern, Group, Layer, MatchingUpdate, MemoryTracker, Merger, matchings};

const ONE_LIMB: [(); 1] = [()];
/// The left patterns are looked up in batches. To bound its memory, a batch has one entry for this many states of the
/// layer.
const STATES_PER_LOOKUP: u64 = 32;
const MAX_LOOKUPS: u64 = 1 << 20;

/// A matching's rank, and then one limb of its count or a sum of such limbs.
type Term = [u64; 2];

/// The size of a cut: its number of squares, and its `width` including the hub. The right half has the squares' slots
/// in reverse order.
#[derive(Clone, Copy)]
pub(super) struct CutSlots {
    pub squares: usize,
    pub width: usize,
}

/// Counts the cycles that the two final layers form. If `right` is `None`, the halves are symmetric and `left` serves
/// as both.
pub(super) fn join(
    left: &Layer,
    right: Option<&Layer>,
    cut: CutSlots,
    merger: &mut Merger,
    tracker: &mut MemoryTracker,
) -> Result<BigUint, Stop> {
    let mut joiner = Joiner { merger, limbs: [left.limbs, right.unwrap_or(left).limbs], buffers: Vec::new() };
    // As in long multiplication, column `k` sums the products of the limbs `i` and `j` with `i + j = k`.
    let mut columns = Vec::new();
    tracker.lengthen(&mut columns, joiner.limbs[0] + joiner.limbs[1])?;
    let mut lookups = Vec::new();
    tracker.reserve(&mut lookups, (left.states / STATES_PER_LOOKUP).min(MAX_LOOKUPS) as usize + 1)?;
    let (mut groups, mut done) = (left.groups().peekable(), 0.0);
    while groups.peek().is_some() {
        let states = fill_batch(&mut lookups, &mut groups, left.limbs, right.is_none(), cut, tracker)?;
        let share = states as f64 / left.states as f64;
        for (index, &Lookup { pattern, words, copies }) in lookups.iter().enumerate() {
            tracker.budget.work(32)?;
            lookups.get(index + 2).into_iter().for_each(|soon| prefetch(&soon.words[0]));
            if index % 1024 == 0 {
                let joined = done + share * index as f64 / lookups.len() as f64;
                tracker.budget.report(|progress| progress.share_of_stage = joined);
            }
            let Some(other) = right.unwrap_or(left).find(pattern) else { continue };
            let hub_ends = pattern.ends().unbounded_shr(2 * cut.squares as u32) as usize;
            let reverse = MatchingUpdate::reverse(other.ends, other.ends - hub_ends);
            joiner.join_groups([Group { words, ..other }, other], reverse, tracker, |index, product| {
                columns[index] += (product & u128::from(u32::MAX)) * u128::from(copies);
                columns[index + 1] += (product >> 32) * u128::from(copies);
            })?;
        }
        done += share;
    }
    let total = columns.iter().rfold(BigUint::ZERO, |total, &column: &u128| (total << 32) + column);
    tracker.release(columns);
    tracker.release(lookups);
    joiner.buffers.into_iter().for_each(|buffer| tracker.release(buffer));
    Ok(total)
}

/// A left group's states, with the right pattern that complements its own. `copies` is 2 if the pair also stands for
/// its mirror image.
struct Lookup<'a> {
    pattern: DegreePattern,
    words: &'a [u32],
    copies: u8,
}

/// Fills `lookups` with the next left groups, sorted by their right patterns. Returns the number of left states that it
/// consumed.
fn fill_batch<'a>(
    lookups: &mut Vec<Lookup<'a>>,
    groups: &mut impl Iterator<Item = (DegreePattern, Group<'a>)>,
    limbs: usize,
    is_symmetric: bool,
    cut: CutSlots,
    tracker: &mut MemoryTracker,
) -> Result<u64, Stop> {
    let mut states = 0;
    lookups.clear();
    while lookups.len() < lookups.capacity()
        && let Some((own, group)) = groups.next()
    {
        tracker.budget.work(16)?;
        states += group.states(limbs).len() as u64;
        let pattern = own.complement(cut.squares, cut.width);
        // With symmetric halves each pair of patterns occurs twice, so only one is kept. Choosing it by a hash spreads
        // the work evenly over the layer.
        let copies = if is_symmetric && pattern != own { 2 } else { 1 };
        if copies == 1 || scrambled(own.0) < scrambled(pattern.0) {
            lookups.push(Lookup { pattern, words: group.words, copies });
        }
    }
    lookups.sort_unstable_by_key(|lookups| lookups.pattern);
    Ok(states)
}

/// A one-to-one hash, whose order is unrelated to that of its inputs.
fn scrambled(bits: u64) -> u64 {
    bits.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Joins the matchings of a left pattern with those of the complementary right pattern.
struct Joiner<'a> {
    merger: &'a mut Merger,
    /// The number of limbs in the left layer's counts, and in the right layer's.
    limbs: [usize; 2],
    /// A pool of vectors, to avoid allocating at each level of the recursion.
    buffers: Vec<Vec<Term>>,
}

impl Joiner<'_> {
    /// Joins two groups. For each left limb `i` and right limb `j`, it calls `add` with `i + j` and the sum of the
    /// products over the pairs that fit.
    fn join_groups(
        &mut self,
        [left, right]: [Group; 2],
        reverse: MatchingUpdate,
        tracker: &mut MemoryTracker,
        mut add: impl FnMut(usize, u128),
    ) -> Result<(), Stop> {
        // The join is symmetric, so the shorter group takes the left role. The longer one gains more from being
        // contracted and merged.
        let mut groups = [(left, self.limbs[0]), (right, self.limbs[1])];
        groups.sort_by_key(|(group, _)| group.words.len());
        let [(left, left_limbs), (right, right_limbs)] = groups;
        let [mut lefts, mut rights] = [(); 2].map(|()| self.buffers.pop().unwrap_or_default());
        for left_limb in 0..left_limbs {
            let most = self.merger.begin(left.ends, left.states(left_limbs).len(), ONE_LIMB, tracker)?;
            left.add_to(self.merger, reverse, (left_limb, ONE_LIMB, left_limbs), tracker)?;
            self.drain(most, &mut lefts, tracker)?;
            lefts.retain(|&[_, ways]| ways != 0);
            for right_limb in 0..if lefts.is_empty() { 0 } else { right_limbs } {
                let limb = right.states(right_limbs).map(|(rank, number)| [rank, number[right_limb].into()]);
                rights.clear();
                tracker.reserve(&mut rights, limb.len())?;
                rights.extend(limb);
                if rights.iter().any(|&[_, ways]| ways != 0) {
                    add(left_limb + right_limb, self.cycles(left.ends, &lefts, 0, &rights, tracker)?);
                }
            }
        }
        self.buffers.extend([rights, lefts]);
        Ok(())
    }

    /// Sums the product of the counts over all pairs of a left and a right matching that form one cycle. `base` must be
    /// subtracted from each left rank.
    fn cycles(
        &mut self,
        ends: usize,
        mut lefts: &[Term],
        base: u64,
        rights: &[Term],
        tracker: &mut MemoryTracker,
    ) -> Result<u128, Stop> {
        if ends <= MAX_TABULATED_ENDS {
            tracker.budget.work(2 * (lefts.len() + rights.len()) as u64 + 16)?;
            return Ok(tabulated_cycles(ends, lefts, base, rights));
        }
        let (ranks_per_mate, mut total) = (matchings(ends - 2), 0);
        let mut contracted = self.buffers.pop().unwrap_or_default();
        while let Some(&[first, _]) = lefts.first() {
            let digit = (first - base) / ranks_per_mate;
            let base = base + digit * ranks_per_mate;
            let (alike, rest) = lefts.split_at(lefts.partition_point(|&[rank, _]| rank < base + ranks_per_mate));
            let contract = MatchingUpdate::link(ends, [0, digit as usize + 1], [true; 2]);
            let most = self.merger.begin(ends - 2, rights.len(), ONE_LIMB, tracker)?;
            self.merger.add(contract, (rights.as_flattened(), 2), |term| (term[0], &term[1..]), ONE_LIMB, tracker)?;
            self.drain(most, &mut contracted, tracker)?;
            if !contracted.is_empty() {
                total += self.cycles(ends - 2, alike, base, &contracted, tracker)?;
            }
            lefts = rest;
        }
        self.buffers.push(contracted);
        Ok(total)
    }

    /// Replaces `terms` with the contents of the merger, which has at most `most` of them.
    #[inline(always)]
    fn drain(&mut self, most: usize, terms: &mut Vec<Term>, tracker: &mut MemoryTracker) -> Result<(), Stop> {
        tracker.lengthen(terms, most)?;
        let (room, mut len) = (&mut terms[..], 0);
        self.merger.drain(ONE_LIMB, |rank, sums| {
            room[len] = [rank, sums[0]];
            len += 1;
        });
        terms.truncate(len);
        Ok(())
    }
}

/// Matchings of up to this many ends are joined in arrays that have an entry for every matching.
const MAX_TABULATED_ENDS: usize = 8;
/// The number of matchings of six ends. It is also the index of a spare array entry for contractions that close a
/// cycle.
const MATCHINGS_OF_SIX: usize = 15;

/// For each matching of eight ends and each possible mate of end 0, the matching of six ends that contracting that pair
/// leaves.
static CONTRACTED: LazyLock<[[u8; 7]; 7 * MATCHINGS_OF_SIX]> = LazyLock::new(|| {
    std::array::from_fn(|rank| std::array::from_fn(|digit| contract(8, digit, rank).unwrap_or(MATCHINGS_OF_SIX) as u8))
});

/// For each matching of six ends, the eight matchings that form a single cycle with it.
static PARTNERS: LazyLock<[[u8; 8]; MATCHINGS_OF_SIX]> = LazyLock::new(|| {
    std::array::from_fn(|left| {
        let mut fitting = (0..MATCHINGS_OF_SIX)
            .filter(|&right| contract(6, left / 3, right).is_some_and(|contracted| contracted != left % 3));
        std::array::from_fn(|_| fitting.next().expect("eight of the fifteen fit") as u8)
    })
});

fn contract(ends: usize, digit: usize, rank: usize) -> Option<usize> {
    MatchingUpdate::link(ends, [0, digit + 1], [true; 2]).apply(rank as u64).map(|rank| rank as usize)
}

/// Sums the product of the counts over all pairs of a left and a right matching that form one cycle. `base` must be
/// subtracted from each left rank.
#[inline]
fn tabulated_cycles(ends: usize, lefts: &[Term], base: u64, rights: &[Term]) -> u128 {
    let partners = &*PARTNERS;
    let fitting = |sums: &[u64; MATCHINGS_OF_SIX + 1], left: usize| {
        partners[left].iter().map(|&right| sums[usize::from(right) % sums.len()]).sum()
    };
    match ends {
        8 => {
            let (all_contracted, mut sums) = (&*CONTRACTED, [[0; MATCHINGS_OF_SIX + 1]; 7]);
            for &[rank, ways] in rights {
                for (sums, &contracted) in sums.iter_mut().zip(&all_contracted[rank as usize]) {
                    sums[usize::from(contracted) % (MATCHINGS_OF_SIX + 1)] += ways;
                }
            }
            weighted_sum(lefts, base, |left| fitting(&sums[left / MATCHINGS_OF_SIX], left % MATCHINGS_OF_SIX))
        }
        6 => {
            let mut sums = [0; MATCHINGS_OF_SIX + 1];
            rights.iter().for_each(|&[rank, ways]| sums[rank as usize] = ways);
            weighted_sum(lefts, base, |left| fitting(&sums, left))
        }
        // With four ends, a matching fits every other matching. With two it always fits, and with none, one half is a
        // whole tour and the other is empty.
        _ => weighted_sum(lefts, base, |left| {
            rights.iter().filter(|&&[right, _]| ends < 4 || right != left as u64).map(|&[_, ways]| ways).sum()
        }),
    }
}

/// Sums each left count times `fitting(rank)`, which is the total count of the right matchings that fit it.
#[inline(always)]
fn weighted_sum(lefts: &[Term], base: u64, fitting: impl Fn(usize) -> u64) -> u128 {
    lefts.iter().map(|&[rank, ways]| u128::from(ways) * u128::from(fitting((rank - base) as usize))).sum()
}
