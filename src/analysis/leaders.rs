//! The most reliable solver and the fastest, among those that met the same instances.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::pairing::Standing;
use super::stats::Mean;
use super::{Dataset, Measure, Record};
use crate::case::Problem;

/// The best of one line-up: the solvers to which the same instances were put, since only there is the race fair.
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
    /// The runner-up's cost over the fastest's.
    pub lead: f64,
    pub contenders: usize,
    pub instances: u64,
    pub most_squares: u64,
}

/// One line-up's sums. Each list has a place for each of its solvers.
struct Race {
    instances: u64,
    success: Vec<f64>,
    /// Whether the solver has a cost on any instance.
    contends: Vec<bool>,
    log_costs: Vec<Mean>,
    most_squares: u64,
}

impl<'a> Leaders<'a> {
    /// Line-ups with a rival come first, and of those the one with the most instances.
    pub fn all(data: &'a Dataset, problem: Problem, measure: &Measure) -> Vec<Self> {
        let mut solvable = Vec::from_iter(data.attempts(problem).filter(|record| data.is_solvable(record)));
        solvable.sort_unstable_by_key(|record| (record.question, data.solver(record)));
        let mut races = BTreeMap::<Vec<usize>, Race>::new();
        each_instance(data, measure, &solvable, |solvers, standings| match races.get_mut(solvers) {
            Some(race) => race.enter(standings),
            None => races.entry(solvers.into()).or_insert(Race::among(solvers.len())).enter(standings),
        });
        if races.keys().any(|solvers| solvers.len() > 1) {
            each_instance(data, measure, &solvable, |solvers, standings| {
                races.get_mut(solvers).into_iter().for_each(|race| race.add_costs(data, standings));
            });
        }
        let mut all = Vec::from_iter(races.iter().map(|(solvers, race)| race.leaders(data, solvers)));
        all.sort_by_key(|leaders| Reverse((leaders.solvers.len() > 1, leaders.instances)));
        all
    }
}

/// Hands `take` each instance's solvers and their standings. The cases are in the order of both.
fn each_instance(data: &Dataset, measure: &Measure, records: &[&Record], mut take: impl FnMut(&[usize], &[Standing])) {
    let (mut solvers, mut standings) = (Vec::new(), Vec::new());
    for instance in records.chunk_by(|a, b| a.question == b.question) {
        for cases in instance.chunk_by(|a, b| data.solver(a) == data.solver(b)) {
            solvers.push(data.solver(cases[0]));
            standings.extend(Standing::of(data, measure, cases));
        }
        take(&solvers, &standings);
        solvers.clear();
        standings.clear();
    }
}

impl Race {
    fn among(solvers: usize) -> Self {
        let (success, contends, log_costs) = (vec![0.0; solvers], vec![false; solvers], vec![Mean::default(); solvers]);
        Self { instances: 0, success, contends, log_costs, most_squares: 0 }
    }

    fn enter(&mut self, standings: &[Standing]) {
        self.instances += 1;
        for (place, standing) in standings.iter().enumerate() {
            self.success[place] += standing.success();
            self.contends[place] |= standing.log_cost().is_some();
        }
    }

    /// Counts an instance if every contender solved it.
    fn add_costs(&mut self, data: &Dataset, standings: &[Standing]) {
        if standings.iter().map(|standing| standing.log_cost().is_some()).eq(self.contends.iter().copied()) {
            for (sum, standing) in self.log_costs.iter_mut().zip(standings) {
                standing.log_cost().into_iter().for_each(|log_cost| sum.add(log_cost));
            }
            self.most_squares = self.most_squares.max(data.squares(standings[0].board));
        }
    }

    fn leaders<'a>(&self, data: &'a Dataset, solvers: &[usize]) -> Leaders<'a> {
        let solvers = Vec::from_iter(solvers.iter().map(|&solver| data.solvers[solver].as_str()));
        let shares = self.success.iter().map(|sum| sum / self.instances as f64);
        let success = shares.clone().fold(0.0, f64::max);
        let best = solvers.iter().zip(shares).filter(|(_, share)| *share >= success - 1e-12);
        let most_reliable = best.map(|(&solver, _)| solver).collect();
        Leaders { fastest: self.fastest(&solvers), solvers, instances: self.instances, most_reliable, success }
    }

    fn fastest<'a>(&self, solvers: &[&'a str]) -> Option<Fastest<'a>> {
        let costs = solvers.iter().zip(&self.log_costs);
        let mut costs = Vec::from_iter(costs.filter_map(|(&solver, sum)| Some((solver, sum.value()?, sum.count))));
        costs.sort_by(|one, other| one.1.total_cmp(&other.1));
        let [(solver, least, instances), (runner_up, next, _), ..] = costs[..] else { return None };
        Some(Fastest {
            solver,
            runner_up,
            lead: (next - least).exp(),
            contenders: costs.len(),
            instances: instances as u64,
            most_squares: self.most_squares,
        })
    }
}
