//! The most reliable solver and the fastest, among those that met the same instances.

use super::pairing::{Standing, standings};
use super::stats::Mean;
use super::{Dataset, LineUp, group_by, line_ups};
use crate::case::Problem;

/// The best of one line-up.
pub(crate) struct Leaders<'a> {
    pub solvers: Vec<&'a str>,
    pub instances: u64,
    /// All that have the highest mean success.
    pub most_reliable: Vec<&'a str>,
    pub success: f64,
    pub fastest: Option<Fastest<'a>>,
}

/// By the geometric mean over the instances that were solved by every solver that solved any.
pub(crate) struct Fastest<'a> {
    pub solver: &'a str,
    pub runner_up: &'a str,
    /// The runner-up's time over the fastest's.
    pub lead: f64,
    pub contenders: usize,
    pub instances: u64,
    pub most_squares: u64,
}

impl<'a> Leaders<'a> {
    /// In the order of [`line_ups`].
    pub fn all(data: &'a Dataset, problem: Problem) -> Vec<Self> {
        let solvable = Vec::from_iter(data.attempts(problem).filter(|record| data.is_solvable(record)));
        line_ups(data, &solvable).iter().map(|line_up| Self::of(data, line_up)).collect()
    }

    fn of(data: &'a Dataset, line_up: &LineUp) -> Self {
        let by_solver = group_by(line_up.records.iter().copied(), |record| data.solver(record));
        let field = Vec::from_iter(
            by_solver.into_iter().map(|(solver, records)| (data.solvers[solver].as_str(), standings(data, &records))),
        );
        let success = |own: &[Standing]| own.iter().map(|standing| standing.success).sum::<f64>() / own.len() as f64;
        let best = field.iter().map(|(_, own)| success(own)).fold(0.0, f64::max);
        let most_reliable = field.iter().filter(|(_, own)| success(own) >= best - 1e-12);
        Self {
            solvers: field.iter().map(|&(solver, _)| solver).collect(),
            instances: line_up.instances as u64,
            most_reliable: most_reliable.map(|&(solver, _)| solver).collect(),
            success: best,
            fastest: Fastest::of(data, &field),
        }
    }
}

impl<'a> Fastest<'a> {
    /// Every solver has a standing on every instance, in one order.
    fn of(data: &Dataset, field: &[(&'a str, Vec<Standing>)]) -> Option<Self> {
        let timed = Vec::from_iter(field.iter().filter(|(_, own)| own.iter().any(|it| it.log_time.is_some())));
        let (_, first) = timed.first()?;
        let is_common = |&place: &usize| timed.iter().all(|(_, own)| own[place].log_time.is_some());
        let common = Vec::from_iter((0..first.len()).filter(is_common));
        let log_time = |own: &[Standing]| common.iter().filter_map(|&place| own[place].log_time).collect::<Mean>();
        let mut times =
            Vec::from_iter(timed.iter().filter_map(|(solver, own)| Some((*solver, log_time(own).value()?))));
        times.sort_by(|one, other| one.1.total_cmp(&other.1));
        let [(solver, least), (runner_up, next), ..] = times[..] else { return None };
        Some(Self {
            solver,
            runner_up,
            lead: (next - least).exp(),
            contenders: times.len(),
            instances: common.len() as u64,
            most_squares: common.iter().map(|&place| data.squares(first[place].board)).max()?,
        })
    }
}
