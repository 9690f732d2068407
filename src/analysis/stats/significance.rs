//! Two-sided paired tests, and the correction for making many.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal};

/// Up to this many differences, the signed-rank test counts every assignment of signs.
const MAX_EXACT: usize = 50;
/// The same for the sign-flip test.
const MAX_FLIPPED: usize = 16;
/// Differences closer than this are equal but for rounding.
const TIE: f64 = 1e-12;

/// The differences that are not zero. A single pair supports no test.
fn informative(differences: &[f64]) -> Option<Vec<f64>> {
    (differences.len() > 1).then(|| differences.iter().copied().filter(|value| value.abs() > TIE).collect())
}

/// The exact sign test's p-value. Zeros are left out.
pub(crate) fn sign_test(differences: &[f64]) -> Option<f64> {
    let differences = informative(differences)?;
    let trials = differences.len() as u64;
    let wins = differences.iter().filter(|&&value| value > 0.0).count() as u64;
    Some((2.0 * Binomial::new(0.5, trials).ok()?.cdf(wins.min(trials - wins))).min(1.0))
}

/// The sum of some differences, in standard deviations of that sum under random signs. It is 0 if all are.
pub(crate) fn sign_flip_z(differences: &[f64]) -> f64 {
    let spread = differences.iter().map(|value| value * value).sum::<f64>().sqrt();
    if spread > TIE { differences.iter().sum::<f64>() / spread } else { 0.0 }
}

/// The p-value of the sign-flip test of a mean: the share of all signs for the differences that give a sum as far
/// from zero.
pub(crate) fn sign_flip_test(differences: &[f64]) -> Option<f64> {
    let differences = informative(differences)?;
    let distance = differences.iter().sum::<f64>().abs();
    if differences.len() > MAX_FLIPPED {
        // Sums go in steps of twice the least difference, and the normal curve is read half a step short.
        let half_step = differences.iter().map(|value| value.abs()).fold(f64::MAX, f64::min);
        let shortening = if distance > half_step { 1.0 - half_step / distance } else { 0.0 };
        return Some(2.0 * Normal::standard().cdf(-sign_flip_z(&differences).abs() * shortening));
    }
    let mut sums = vec![0.0];
    for difference in differences {
        sums = sums.iter().flat_map(|sum| [sum + difference, sum - difference]).collect();
    }
    let as_far = sums.iter().filter(|sum| sum.abs() >= distance * (1.0 - TIE) - TIE).count();
    Some(as_far as f64 / sums.len() as f64)
}

/// The p-value of Wilcoxon's signed-rank test. Zeros are left out, and ties share their ranks.
pub(crate) fn signed_rank_test(differences: &[f64]) -> Option<f64> {
    let mut differences = informative(differences)?;
    differences.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    // Doubled, so that shared ranks stay whole.
    let mut ranks: Vec<usize> = Vec::with_capacity(differences.len());
    for tied in differences.chunk_by(|a, b| b.abs() - a.abs() <= TIE) {
        let shared_rank = 2 * ranks.len() + tied.len() + 1;
        ranks.extend(std::iter::repeat_n(shared_rank, tied.len()));
    }
    let total: usize = ranks.iter().sum();
    let positive: usize = ranks.iter().zip(&differences).filter(|(_, value)| **value > 0.0).map(|(rank, _)| rank).sum();
    let smaller = positive.min(total - positive);
    let tail = if ranks.len() <= MAX_EXACT {
        exact_tail(&ranks, smaller)
    } else {
        let variance = ranks.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>() / 4.0;
        Normal::standard().cdf((smaller as f64 - total as f64 / 2.0) / variance.sqrt())
    };
    Some((2.0 * tail).min(1.0))
}

/// The share of the subsets of `ranks` that sum to at most `bound`.
fn exact_tail(ranks: &[usize], bound: usize) -> f64 {
    let mut subsets = vec![0u64; bound + 1];
    subsets[0] = 1;
    for &rank in ranks {
        for sum in (rank..=bound).rev() {
            subsets[sum] += subsets[sum - rank];
        }
    }
    subsets.iter().sum::<u64>() as f64 / 2f64.powi(ranks.len() as i32)
}

/// Holm's step-down correction of a family of p-values, in place.
pub(crate) fn holm<'a>(family: impl Iterator<Item = &'a mut f64>) {
    let mut family: Vec<_> = family.collect();
    family.sort_by(|a, b| a.total_cmp(b));
    let mut floor = 0f64;
    for (left, p) in (1..=family.len()).rev().zip(family) {
        floor = floor.max(*p * left as f64).min(1.0);
        *p = floor;
    }
}
