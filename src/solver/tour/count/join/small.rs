//! The last levels of the join, in arrays with a place for every matching.

use std::sync::LazyLock;

use super::Term;
use crate::solver::tour::count::frontier::Relink;

pub(super) const MOST_ENDS: usize = 8;
/// The matchings of six ends, and the place past theirs that takes what makes a cycle.
const OF_SIX: usize = 15;

/// What each matching of eight ends becomes when end 0 is joined to each other end.
static FUSED: LazyLock<[[u8; 7]; 7 * OF_SIX]> = LazyLock::new(|| {
    std::array::from_fn(|rank| std::array::from_fn(|digit| fuse(8, digit, rank).unwrap_or(OF_SIX) as u8))
});

/// For each matching of six ends, the eight that make one cycle with it.
static PARTNERS: LazyLock<[[u8; 8]; OF_SIX]> = LazyLock::new(|| {
    std::array::from_fn(|left| {
        let mut fitting = (0..OF_SIX).filter(|&right| fuse(6, left / 3, right).is_some_and(|fused| fused != left % 3));
        std::array::from_fn(|_| fitting.next().expect("eight of the fifteen fit") as u8)
    })
});

fn fuse(ends: usize, digit: usize, rank: usize) -> Option<usize> {
    Relink::link(ends, [0, digit + 1], [true; 2]).apply(rank as u64).map(|rank| rank as usize)
}

/// The sum of the products of the pairs that make one cycle. The left ranks are `base` too high.
#[inline]
pub(super) fn cycles(ends: usize, lefts: &[Term], base: u64, rights: &[Term]) -> u128 {
    let partners = &*PARTNERS;
    let fitting = |sums: &[u64; OF_SIX + 1], left: usize| {
        partners[left].iter().map(|&right| sums[usize::from(right) % sums.len()]).sum()
    };
    match ends {
        8 => {
            let (all_fused, mut sums) = (&*FUSED, [[0; OF_SIX + 1]; 7]);
            for &[rank, ways] in rights {
                for (sums, &fused) in sums.iter_mut().zip(&all_fused[rank as usize]) {
                    sums[usize::from(fused) % (OF_SIX + 1)] += ways;
                }
            }
            weigh(lefts, base, |left| fitting(&sums[left / OF_SIX], left % OF_SIX))
        }
        6 => {
            let mut sums = [0; OF_SIX + 1];
            rights.iter().for_each(|&[rank, ways]| sums[rank as usize] = ways);
            weigh(lefts, base, |left| fitting(&sums, left))
        }
        // Of four ends, a matching fits all but itself. With none, one half is a whole tour and the other is empty.
        _ => weigh(lefts, base, |left| {
            rights.iter().filter(|&&[right, _]| ends < 4 || right != left as u64).map(|&[_, ways]| ways).sum()
        }),
    }
}

/// The sum of each left number times that of the right matchings which fit it.
#[inline(always)]
fn weigh(lefts: &[Term], base: u64, fitting: impl Fn(usize) -> u64) -> u128 {
    lefts.iter().map(|&[rank, ways]| u128::from(ways) * u128::from(fitting((rank - base) as usize))).sum()
}
