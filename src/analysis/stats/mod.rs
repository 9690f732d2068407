//! Statistics on plain numbers: means, quantiles, 95% intervals and two-sided paired tests. `docs/method.md` says why
//! each was chosen.

mod growth;
#[cfg(test)]
mod tests;

pub(crate) use growth::{Growth, Law, Observation};
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

use crate::board::SeededRng;

/// A mean that is still being summed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mean {
    pub sum: f64,
    pub count: f64,
}

impl Mean {
    /// The mean of all the values in some means.
    pub fn merged(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.merge(part));
        all
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        self.merge(Self { sum: value, count: 1.0 });
    }

    pub fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    /// None if nothing was added.
    pub fn value(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }
}

impl FromIterator<f64> for Mean {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::merged(values.into_iter().map(|sum| Self { sum, count: 1.0 }))
    }
}

/// The quantile of some values, interpolated as NumPy and R do by default. It sorts them.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let position = share * values.len().checked_sub(1)? as f64;
    let (below, above) = (values[position.floor() as usize], values[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

/// The normal distribution's 97.5% point.
const Z: f64 = 1.959_963_984_540_054;
/// The failures that [`share_interval`] assumes before it sees any. In simulations with fewer, the interval is too
/// narrow where some rare boards fail as a whole.
const PRIOR_FAILURES: f64 = 0.5;
const RESAMPLES: usize = 2000;
/// Fewer units than this say too little about their own spread for a bootstrap.
pub(crate) const MIN_UNITS: usize = 5;
/// More units than this are pooled at random, which keeps the variance and bounds the cost.
pub(crate) const MAX_UNITS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// The low and the high end of an interval, or neither, for the two columns of a table.
    pub fn ends(interval: Option<Self>) -> [Option<f64>; 2] {
        [interval.map(|interval| interval.low), interval.map(|interval| interval.high)]
    }

    /// Turns an interval of logarithms into one of ratios.
    pub fn exp(self) -> Self {
        Self { low: self.low.exp(), high: self.high.exp() }
    }
}

/// The interval of a share whose trials come in units, within which they may be alike.
///
/// It is Wilson's interval on an effective sample size, after Korn and Graubard (1998): the number of independent
/// trials that would give the share the variance which the units show. That number is at least one for each unit, and
/// at most the number of trials. A few failures tell little about how failures cluster, and none tell nothing, so the
/// estimate starts from [`PRIOR_FAILURES`] that are taken to strike a whole unit at once.
pub(crate) fn share_interval(units: &[Mean]) -> Option<Interval> {
    let all = Mean::merged(units.iter().copied());
    let share = all.value()?;
    // Units of unequal size are worth fewer equal ones.
    let unit_size = units.iter().map(|unit| unit.count.powi(2)).sum::<f64>() / all.count;
    let equal_units = all.count / unit_size;
    if units.len() == 1 || unit_size == 1.0 {
        return Some(wilson(share, equal_units));
    }
    let squared_residuals: f64 = units.iter().map(|unit| (unit.sum - share * unit.count).powi(2)).sum();
    let clustered_variance = squared_residuals * student_stretch(units.len())?.powi(2);
    let independent_variance = all.count * share * (1.0 - share);
    let design_effect = (clustered_variance + PRIOR_FAILURES * unit_size) / (independent_variance + PRIOR_FAILURES);
    let trials = all.count / design_effect.clamp(1.0, unit_size.max(1.0));
    Some(wilson(share, trials))
}

/// Wilson's score interval for a share of independent trials.
fn wilson(share: f64, trials: f64) -> Interval {
    // The upper end mirrors the lower one, so that both 0 and 1 come out exact.
    let lower_end = |share: f64| {
        let hits = share * trials;
        let reach = Z * (hits * (1.0 - share) + Z * Z / 4.0).sqrt();
        hits * share / (hits + Z * Z / 2.0 + reach)
    };
    Interval { low: lower_end(share), high: 1.0 - lower_end(1.0 - share) }
}

/// The factor by which Student's interval for so many units is wider than the normal one with their plain variance.
fn student_stretch(units: usize) -> Option<f64> {
    let freedom = units as f64 - 1.0;
    let student = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975);
    Some((units as f64 / freedom).sqrt() * student / Z)
}

/// An interval for the mean of all values, from resampling whole units of them.
///
/// The percentile interval is too narrow for few units, so it is stretched by the factor that separates
/// Student's interval from the normal one.
pub(crate) fn bootstrap(units: &[Mean]) -> Option<Interval> {
    if units.len() < MIN_UNITS {
        return None;
    }
    let mut rng = SeededRng::new("bootstrap", &[units.len() as u64]);
    let units = pooled(units, &mut rng);
    let count = units.len();
    let estimate = Mean::merged(units.iter().copied()).value()?;
    let mut means = Vec::with_capacity(RESAMPLES);
    for _ in 0..RESAMPLES {
        let drawn = (0..count).map(|_| units[rng.below(count as u64) as usize]);
        means.extend(Mean::merged(drawn).value());
    }
    let stretch = student_stretch(count)?;
    let mut end = |share| Some(estimate + (quantile(&mut means, share)? - estimate) * stretch);
    Some(Interval { low: end(0.025)?, high: end(0.975)? })
}

fn pooled(units: &[Mean], rng: &mut SeededRng) -> Vec<Mean> {
    let mut shuffled = units.to_vec();
    rng.shuffle(&mut shuffled);
    let mut pools = vec![Mean::default(); units.len().min(MAX_UNITS)];
    for (index, unit) in shuffled.into_iter().enumerate() {
        pools[index % MAX_UNITS].merge(unit);
    }
    pools
}

/// Up to this many differences, the sign-flip test counts every assignment of signs.
const MAX_FLIPPED: usize = 16;
/// A p-value below this counts as evidence of a difference.
pub(crate) const SIGNIFICANT: f64 = 0.05;
/// Differences closer than this are equal but for rounding.
pub(crate) const TIE: f64 = 1e-12;

/// The differences that are not zero. A single pair supports no test.
fn informative(differences: &[f64]) -> Option<Vec<f64>> {
    (differences.len() > 1).then(|| differences.iter().copied().filter(|value| value.abs() > TIE).collect())
}

/// The exact sign test's p-value.
fn sign_test(differences: &[f64]) -> Option<f64> {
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
    if differences.iter().all(|value| (value.abs() - differences[0].abs()).abs() <= TIE) {
        return sign_test(&differences);
    }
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

/// The variance of the difference of two shares of successes, if the same successes were dealt out to both at random.
pub(crate) fn share_variance([one, other]: [Mean; 2]) -> f64 {
    let both = Mean::merged([one, other]);
    let share = both.sum / both.count;
    share * (1.0 - share) * both.count / (both.count - 1.0) * (1.0 / one.count + 1.0 / other.count)
}

/// The p-value of a mean difference of shares, from each unit's sum and the total [`share_variance`].
///
/// A share of many seeds against a single 0 or 1 is lopsided: at 90% each, ten differences of 0.1 in a row are no
/// surprise, though flipping their signs says so. So the sum must also stand out against the luck of the seeds, as in
/// Cochran, Mantel and Haenszel's test.
pub(crate) fn test_of_shares(sums: &[f64], variance: f64) -> Option<f64> {
    let flipped = sign_flip_test(sums)?;
    let z = if variance > TIE { sums.iter().sum::<f64>() / variance.sqrt() } else { 0.0 };
    Some(flipped.max(2.0 * Normal::standard().cdf(-z.abs())))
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
