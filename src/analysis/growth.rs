//! How each solver's time grows with a size.

use std::collections::BTreeMap;

use super::stats::{Growth, Observation};
use super::{CaseCost, Dataset, Record, group_by};
use crate::solver::Problem;

/// What a time may grow with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum GrowthVariable {
    Squares,
    K,
}

impl GrowthVariable {
    /// A case's value, or None if it has none above 0.
    pub fn of(self, data: &Dataset, record: &Record) -> Option<u64> {
        let instance = data.instance(record);
        match self {
            Self::Squares => Some(instance.squares),
            Self::K => instance.k.filter(|&k| k > 0),
        }
    }
}

/// One solver's growth in one variable, if there are enough sizes to tell.
pub(crate) struct Fit<'a> {
    pub solver: &'a str,
    pub variable: GrowthVariable,
    pub growth: Option<Growth>,
}

/// Fits each solver's median times along every curve on which only the variable changes.
pub(crate) fn fit_growth(data: &Dataset, problem: Problem) -> Vec<Fit<'_>> {
    let variables = [Some(GrowthVariable::Squares), (problem == Problem::Probability).then_some(GrowthVariable::K)];
    let solvable = || data.attempts(problem).filter(|record| data.is_solvable(record));
    let mut fits: BTreeMap<usize, Vec<Fit>> = BTreeMap::new();
    for variable in variables.into_iter().flatten() {
        for (solver, curves) in curves(data, solvable(), variable) {
            let fit = Fit { solver: &data.solvers[solver], variable, growth: Growth::fit(curves) };
            fits.entry(solver).or_default().push(fit);
        }
    }
    fits.into_values().flatten().collect()
}

/// Each solver's curves. A curve has the median time at each size, for cases that differ in nothing else.
fn curves<'a>(
    data: &'a Dataset,
    records: impl Iterator<Item = &'a Record>,
    variable: GrowthVariable,
) -> BTreeMap<usize, Vec<Vec<Observation>>> {
    let point = |record: &Record| {
        let instance = data.instance(record);
        let (boards, k) = match variable {
            GrowthVariable::Squares => (data.instance_info(record).shape, instance.k),
            GrowthVariable::K => (data.instance_info(record).board, None),
        };
        let curve = (boards, instance.start, k, instance.closed, instance.piece, instance.end().is_some());
        (record.solver(), curve, variable.of(data, record))
    };
    let mut curves: BTreeMap<usize, BTreeMap<_, Vec<Observation>>> = BTreeMap::new();
    for ((solver, curve, size), records) in group_by(records, |record| point(record)) {
        let mut costs = Vec::from_iter(records.into_iter().filter_map(CaseCost::time));
        let observation = size.zip(CaseCost::quantile(&mut costs, 0.5)).and_then(|(size, (median, _))| {
            let censored = matches!(median, CaseCost::Over(_));
            Some(Observation { size: size as f64, seconds: median.value()?, censored })
        });
        curves.entry(solver).or_default().entry(curve).or_default().extend(observation);
    }
    curves.into_iter().map(|(solver, curves)| (solver, curves.into_values().collect())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::analysis::stats::Law;

    #[test]
    fn growth_is_fitted_within_shapes() {
        let case = |shape, side: u32, factor| Fake { shape, ..Fake::tour("a", side, factor * f64::from(side).powi(4)) };
        let data = dataset((5..10).flat_map(|side| [case("rect", side, 1e-3), case("torus", side + 9, 1e-7)]));
        let law = fit_growth(&data, Problem::Tour)[0].growth.unwrap().law;
        assert!(matches!(law, Law::Power(exponent) if (exponent - 2.0).abs() < 1e-9), "{law:?}");
    }
}
