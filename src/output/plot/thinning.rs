//! Which curves and points a figure keeps, with a note of those that it does not.

use std::collections::HashSet;

use itertools::Itertools;

use super::points::{Point, PointSet};
use crate::analysis::{Dataset, Measure, Record, by_merit, group_by};
use crate::output::words::if_any;
use crate::text::grouped;

pub(super) fn leave_out(set: &mut PointSet, test: impl Fn(&Point) -> bool, why: &str) {
    let dropped = if_any(set.points.extract_if(.., |point| test(point)).count(), "point");
    set.comments.notes.extend(dropped.map(|points| format!("It leaves out {points} {why}.")));
}

/// Keeps at most `limit` curves: the best if they are solvers, and else an even choice.
pub(super) fn keep_best_curves(set: &mut PointSet, limit: usize) {
    let (rows, curves): (Vec<usize>, Vec<Vec<&Point>>) = group_by(&set.points, |point| point.row).into_iter().unzip();
    if rows.len() <= limit {
        return;
    }
    let (kept, which) = if set.row.factor.has_rival_levels() {
        let cases = curves.iter().map(|curve| curve.iter().flat_map(|point| point.records.iter().copied()).collect());
        let cost = if set.quantity.is_cost() { &set.quantity.measure } else { &Measure::Time };
        let mut order = by_merit(set.data, &Vec::from_iter(cases), cost);
        order.truncate(limit);
        (order, BEST)
    } else {
        (even_choice(&curves, limit), "an even choice")
    };
    set.comments.notes.push(left_out(kept.len(), rows.len(), which));
    let kept = kept.into_iter().map(|index| rows[index]).sorted().dedup().collect_vec();
    set.points.retain(|point| kept.binary_search(&point.row).is_ok());
}

pub(super) const BEST: &str = "the most reliable and the fastest";

pub(super) fn left_out(shown: usize, all: usize, which: &str) -> String {
    let [all, others] = [all, all - shown].map(grouped);
    format!("It shows {shown} of {all} curves, {which}, and leaves out {others}.")
}

/// The best `limit` of the solvers that these cases have, or None if there are no more than that. Also gives the
/// number of all.
pub(super) fn best_solvers<'a>(
    data: &Dataset,
    records: impl Iterator<Item = &'a Record>,
    limit: usize,
) -> Option<(Vec<usize>, usize)> {
    let (solvers, cases): (Vec<_>, Vec<_>) = group_by(records, |record| record.solver()).into_iter().unzip();
    let best = || by_merit(data, &cases, &Measure::Time)[..limit].iter().map(|&index| solvers[index]).collect();
    (solvers.len() > limit).then(|| (best(), solvers.len()))
}

/// Chooses evenly among the curves, leaving out short ones and those that repeat another, as mirrored starts do.
fn even_choice(curves: &[Vec<&Point>], limit: usize) -> Vec<usize> {
    let longest = curves.iter().map(Vec::len).max().unwrap_or(0);
    let values =
        |index: usize| Vec::from_iter(curves[index].iter().map(|it| it.estimate.value.map(|y| (y as f32).to_bits())));
    let mut seen = HashSet::new();
    let telling = (0..curves.len()).filter(|&index| 2 * curves[index].len() > longest && seen.insert(values(index)));
    thinned(telling.collect(), limit)
}

/// Drops values of x until about `limit` points are left, evenly along the axis: a log axis needs all the first few.
pub(super) fn thin(set: &mut PointSet, limit: usize, along: impl Fn(usize) -> f64) {
    if set.points.len() <= limit {
        return;
    }
    let curves = set.points.chunk_by(|a, b| (a.panel, a.row) == (b.panel, b.row)).count();
    let mut indices = set.points.iter().map(|point| point.x).sorted().dedup().collect_vec();
    let (all, first, last) = (indices.len(), along(indices[0]), along(indices[indices.len() - 1]));
    let gaps = (limit / curves).max(2) - 1;
    indices.dedup_by_key(|index| ((along(*index) - first) / (last - first) * gaps as f64).floor());
    set.points.retain(|point| indices.binary_search(&point.x).is_ok());
    if indices.len() < all {
        let (all, name) = (grouped(all), &set.x.factor.name);
        set.comments.notes.push(format!("It shows {} of the {all} values of {name}.", indices.len()));
    }
}

/// At most `limit` items, evenly spread, with the last always among them.
pub(in crate::output) fn thinned<T>(items: Vec<T>, limit: usize) -> Vec<T> {
    let (last, gaps) = (items.len().saturating_sub(1), limit.saturating_sub(1).max(1));
    let kept = (0..limit).map(|step| last - step * last / gaps).sorted().dedup().collect_vec();
    items.into_iter().enumerate().filter(|(index, _)| kept.binary_search(index).is_ok()).map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_ends() {
        assert_eq!(thinned((0..=100).collect(), 3), [0, 50, 100]);
        assert_eq!(thinned((0..=100).collect(), 1), [100]);
        assert_eq!(thinned(vec![1, 2, 3], 9), [1, 2, 3]);
    }
}
