//! 95% confidence intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Mean, quantile};
use crate::draws::Draws;

/// The normal distribution's 97.5% point.
const Z: f64 = 1.959_963_984_540_054;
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
    /// From logarithms back to ratios.
    pub fn exp(self) -> Self {
        Self { low: self.low.exp(), high: self.high.exp() }
    }
}

/// Wilson's score interval for a share.
pub(crate) fn wilson(successes: u64, trials: u64) -> Option<Interval> {
    (trials > 0).then(|| wilson_of(successes as f64, trials as f64))
}

fn wilson_of(successes: f64, n: f64) -> Interval {
    // The upper end mirrors the lower one, so that both 0 and 1 come out exact.
    let lower_end = |hits: f64| {
        let reach = Z * (hits * (n - hits) / n + Z * Z / 4.0).sqrt();
        hits * hits / n / (hits + Z * Z / 2.0 + reach)
    };
    Interval { low: lower_end(successes), high: 1.0 - lower_end(n - successes) }
}

/// An interval for a share whose trials come in units, within which they may be alike.
///
/// It is Wilson's, for as many independent trials as would give the share the variance that the units show. A unit
/// counts as one trial at the least. Few units may all miss a rare kind that goes the other way, so the variance is
/// taken as if there were one more, at whichever of 0 and 1 is farther from the share.
pub(crate) fn clustered_wilson(units: &[Mean]) -> Option<Interval> {
    let all = Mean::merged(units.iter().copied());
    let (share, count) = (all.value()?, units.len() as f64);
    let unseen = share.max(1.0 - share) / count;
    let seen: f64 = units.iter().map(|unit| ((unit.sum - share * unit.count) / all.count).powi(2)).sum();
    let stretch = StudentsT::new(0.0, 1.0, count).ok()?.inverse_cdf(0.975) / Z;
    let by_spread = share * (1.0 - share) / ((seen + unseen.powi(2)) * stretch.powi(2));
    // Units of unequal weight are worth fewer equal ones.
    let by_units = all.count.powi(2) / units.iter().map(|unit| unit.count.powi(2)).sum::<f64>();
    let trials = by_spread.max(by_units);
    Some(wilson_of(share * trials, trials))
}

/// An interval for the mean of all values, from resampling whole units of them.
///
/// The percentile interval is too narrow for few units, so it is stretched by the factor that separates
/// Student's interval from the normal one.
pub(crate) fn bootstrap(units: &[Mean]) -> Option<Interval> {
    if units.len() < MIN_UNITS {
        return None;
    }
    let mut draws = Draws::new("bootstrap", &[units.len() as u64]);
    let units = pooled(units, &mut draws);
    let count = units.len();
    let estimate = Mean::merged(units.iter().copied()).value()?;
    let mut means = Vec::with_capacity(RESAMPLES);
    for _ in 0..RESAMPLES {
        let mut resample = Mean::default();
        for _ in 0..count {
            let drawn = draws.below(count as u64) as usize;
            resample.merge(units[drawn]);
        }
        if let Some(mean) = resample.value() {
            means.push(mean);
        }
    }
    let freedom = count as f64 - 1.0;
    let stretch = (count as f64 / freedom).sqrt() * StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975) / Z;
    let mut end = |share| Some(estimate + (quantile(&mut means, share)? - estimate) * stretch);
    Some(Interval { low: end(0.025)?, high: end(0.975)? })
}

fn pooled(units: &[Mean], draws: &mut Draws) -> Vec<Mean> {
    let mut shuffled = units.to_vec();
    draws.shuffle(&mut shuffled);
    let mut pools = vec![Mean::default(); units.len().min(MAX_UNITS)];
    for (place, unit) in shuffled.into_iter().enumerate() {
        pools[place % MAX_UNITS].merge(unit);
    }
    pools
}
