//! The most reliable solver and the cheapest, among those that met the same instances.

use super::pairing::Standing;
use super::stats::{Mean, TIE};
use super::{Dataset, LineUp, Measure, line_ups};
use crate::case::Problem;
use crate::sorting::ColdSort;

/// The best of one line-up.
pub(crate) struct Leaders<'a> {
    pub solvers: Vec<&'a str>,
    pub instances: u64,
    /// All that have the highest mean success.
    pub most_reliable: Vec<&'a str>,
    pub success: f64,
    pub cheapest: Option<Cheapest<'a>>,
}

/// By the geometric mean over the instances that were solved by every solver that solved any.
pub(crate) struct Cheapest<'a> {
    /// All that have the least cost.
    pub solvers: Vec<&'a str>,
    /// The next, and its cost over theirs. None if all tie.
    pub runner_up: Option<(&'a str, f64)>,
    pub contenders: usize,
    pub instances: u64,
    pub most_squares: u64,
}

impl<'a> Leaders<'a> {
    /// Those of each line-up on the solvable instances.
    pub fn all(data: &'a Dataset, problem: Problem, measure: &Measure) -> Vec<Self> {
        line_ups(data, problem, data.records.iter()).iter().map(|line_up| Self::of(data, measure, line_up)).collect()
    }

    fn of(data: &'a Dataset, measure: &Measure, line_up: &LineUp) -> Self {
        let solvers = Vec::from_iter(line_up.solvers.iter().map(|&solver| data.solvers[solver].as_str()));
        let (mut successes, mut contends) = (vec![0.0; solvers.len()], vec![false; solvers.len()]);
        line_up.each_instance(data, measure, |standings| {
            for (place, standing) in standings.iter().enumerate() {
                successes[place] += standing.success();
                contends[place] |= standing.log_cost().is_some();
            }
        });
        let shares = successes.iter().map(|sum| sum / line_up.instances as f64);
        let success = shares.clone().fold(0.0, f64::max);
        let best = solvers.iter().zip(shares).filter(|(_, share)| *share >= success - TIE);
        let most_reliable = best.map(|(&solver, _)| solver).collect();
        let cheapest = Cheapest::of(data, measure, line_up, &contends);
        Self { solvers, instances: line_up.instances as u64, most_reliable, success, cheapest }
    }
}

impl<'a> Cheapest<'a> {
    /// `contends` says which of the line-up's solvers have a cost on any instance. None unless two have.
    fn of(data: &'a Dataset, measure: &Measure, line_up: &LineUp, contends: &[bool]) -> Option<Self> {
        let contenders = Some(contends.iter().filter(|&&contends| contends).count()).filter(|&count| count > 1)?;
        let (mut log_costs, mut instances, mut most_squares) = (vec![Mean::default(); contends.len()], 0, 0);
        line_up.each_instance(data, measure, |standings| {
            if standings.iter().filter_map(Standing::log_cost).count() == contenders {
                for (mean, standing) in log_costs.iter_mut().zip(standings) {
                    standing.log_cost().into_iter().for_each(|log_cost| mean.add(log_cost));
                }
                instances += 1;
                most_squares = most_squares.max(data.squares(standings[0].board));
            }
        });
        let named = |(&solver, mean): (&usize, Mean)| Some((data.solvers[solver].as_str(), mean.value()?));
        let mut ranked = Vec::from_iter(line_up.solvers.iter().zip(log_costs).filter_map(named));
        ranked.cold_sort_by(|(_, one), (_, other)| one.total_cmp(other));
        let &(_, least) = ranked.first()?;
        let (tied, rest) = ranked.split_at(ranked.partition_point(|&(_, log_cost)| log_cost <= least + TIE));
        Some(Self {
            solvers: tied.iter().map(|&(solver, _)| solver).collect(),
            runner_up: rest.first().map(|&(solver, log_cost)| (solver, (log_cost - least).exp())),
            contenders,
            instances,
            most_squares,
        })
    }
}
