//! Ranking solvers: the most reliable and the cheapest, among those that met the same instances.
//!
//! The best of many solvers owes part of its lead to luck. So each of the others is tested against it, and those that
//! it does not clearly beat tie with it. A solver with a wrong answer takes no part.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::pairing::{InstanceScore, SuccessGap};
use super::stats::{Mean, SIGNIFICANT, TIE, holm, sign_flip_test};
use super::{Dataset, Measure, PairedDifferences, Record, Timing, by_instance, group_by};
use crate::record::Status;
use crate::solver::Problem;

/// A set of solvers, and their cases on the instances that just this set was given. Only within a line-up is a
/// ranking fair.
pub(crate) struct LineUp<'a> {
    pub instances: usize,
    /// Sorted by instance, and then by solver.
    pub records: Vec<&'a Record>,
    /// The solvers' indices in the dataset, in rising order.
    pub solvers: Vec<usize>,
}

impl LineUp<'_> {
    /// Calls `take` for each instance, with a score for each solver.
    pub(super) fn each_instance(&self, data: &Dataset, measure: &Measure, mut take: impl FnMut(&[InstanceScore])) {
        let mut instance_scores = Vec::new();
        for instance in by_instance(&self.records) {
            let by_solver = instance.chunk_by(|a, b| a.solver() == b.solver());
            instance_scores.clear();
            instance_scores.extend(by_solver.filter_map(|cases| InstanceScore::of(data, measure, cases)));
            take(&instance_scores);
        }
    }
}

/// The line-ups of a problem's solvable instances, without the unsupported cases. Line-ups with two or more solvers
/// come first, and among them the one with the most instances.
pub(crate) fn line_ups<'a>(
    data: &Dataset,
    problem: Problem,
    records: impl Iterator<Item = &'a Record>,
) -> Vec<LineUp<'a>> {
    let attempts = records.filter(|record| record.is_supported() && data.problem(record) == problem);
    let mut records = attempts.filter(|record| data.is_solvable(record)).collect_vec();
    records.sort_by_key(|record| (record.instance_index, record.solver()));
    let solvers_of = |cases: &&[&Record]| cases.iter().map(|record| record.solver()).dedup().collect_vec();
    let mut line_ups = Vec::new();
    for (solvers, instances) in group_by(by_instance(&records), solvers_of) {
        line_ups.push(LineUp { instances: instances.len(), records: instances.concat(), solvers });
    }
    line_ups.sort_by_key(|line_up| Reverse((line_up.solvers.len() > 1, line_up.instances)));
    line_ups
}

/// A lead in time must pass this factor. A smaller one can come from where code and data happen to lie in memory,
/// which is the same on every instance of a run, so that no test sees it.
pub(crate) const LEAST_LEAD_IN_TIME: f64 = 1.05;

/// The best solvers of one line-up.
pub(crate) struct Leaders<'a> {
    pub solvers: Vec<&'a str>,
    /// The number of solvers that are ranked, which are those with no wrong answer.
    pub ranked: usize,
    pub instances: u64,
    /// The solver with the highest success, and those that tie with it.
    pub most_reliable: Vec<Reliable<'a>>,
    pub cheapest: Option<Cheapest<'a>>,
    /// The line-up's cases, sorted by instance.
    pub records: Vec<&'a Record>,
}

pub(crate) struct Reliable<'a> {
    pub solver: &'a str,
    /// The least and the most that its mean success can be, given its skipped cases.
    pub success: [f64; 2],
}

/// The cheapest of the contenders, which are the ranked solvers that solved anything. Costs are geometric means over
/// the instances that all contenders solved.
pub(crate) struct Cheapest<'a> {
    /// The solver with the least cost and those that tie with it, in the config's order.
    pub solvers: Vec<&'a str>,
    /// The cheapest solver that does not tie, and its cost as a multiple of the least. None if all tie.
    pub runner_up: Option<(&'a str, f64)>,
    /// Whether the instances are too few for the test to tell any solvers apart.
    pub is_untestable: bool,
    pub contenders: usize,
    pub instances: u64,
    pub most_squares: u64,
    pub timing: Timing<'a>,
    /// Whether some contender's cases were skipped, so that instances are missing from the comparison.
    pub has_skips: bool,
}

impl<'a> Leaders<'a> {
    /// The leaders of each of a problem's line-ups.
    pub fn all(data: &'a Dataset, problem: Problem, measure: &Measure) -> Vec<Self> {
        let line_ups = line_ups(data, problem, data.records.iter());
        line_ups.into_iter().map(|line_up| LineUpRanker { data, measure, line_up }.leaders(problem)).collect()
    }
}

/// Ranks the solvers of one line-up. Here a solver is an index into the line-up's solvers.
struct LineUpRanker<'a, 'b> {
    data: &'a Dataset,
    measure: &'b Measure,
    line_up: LineUp<'a>,
}

impl<'a> LineUpRanker<'a, '_> {
    fn leaders(self, problem: Problem) -> Leaders<'a> {
        let Self { data, measure, ref line_up } = self;
        let count = line_up.solvers.len();
        let mut successes = vec![[0.0; 2]; count];
        let mut has_cost = vec![false; count];
        line_up.each_instance(data, measure, |instance_scores| {
            for (solver, score) in instance_scores.iter().enumerate() {
                successes[solver][0] += score.success()[0];
                successes[solver][1] += score.success()[1];
                has_cost[solver] |= score.log_cost.is_some();
            }
        });
        successes.as_flattened_mut().iter_mut().for_each(|sum| *sum /= line_up.instances as f64);
        let is_right = |&solver: &usize| data.wrong_answers(problem, line_up.solvers[solver]) == 0;
        let ranked = Vec::from_iter((0..count).filter(is_right));
        let contenders = Vec::from_iter(ranked.iter().copied().filter(|&solver| has_cost[solver]));
        Leaders {
            solvers: (0..count).map(|solver| self.name(solver)).collect(),
            ranked: ranked.len(),
            instances: line_up.instances as u64,
            most_reliable: self.most_reliable(&ranked, &successes),
            cheapest: self.cheapest(&contenders),
            records: self.line_up.records,
        }
    }

    fn name(&self, solver: usize) -> &'a str {
        &self.data.solvers[self.line_up.solvers[solver]]
    }

    fn most_reliable(&self, ranked: &[usize], successes: &[[f64; 2]]) -> Vec<Reliable<'a>> {
        let Some(&best) = ranked.iter().max_by(|&&a, &&b| successes[a][0].total_cmp(&successes[b][0])) else {
            return Vec::new();
        };
        let mut gaps = Vec::from_iter(ranked.iter().map(|_| SuccessGap::default()));
        self.line_up.each_instance(self.data, self.measure, |instance_scores| {
            for (gap, &solver) in gaps.iter_mut().zip(ranked) {
                gap.add(&instance_scores[best], &instance_scores[solver]);
            }
        });
        let tied = not_beaten(ranked, best, gaps.iter().map(SuccessGap::p_value));
        tied.into_iter().map(|solver| Reliable { solver: self.name(solver), success: successes[solver] }).collect()
    }

    /// None unless two contenders have a cost on one instance with all the others.
    fn cheapest(&self, contenders: &[usize]) -> Option<Cheapest<'a>> {
        if contenders.len() < 2 {
            return None;
        }
        let mut log_costs = vec![Mean::default(); self.line_up.solvers.len()];
        let (mut most_squares, mut has_skips) = (0, false);
        self.line_up.each_instance(self.data, self.measure, |instance_scores| {
            has_skips |= contenders.iter().any(|&solver| instance_scores[solver].skipped > 0);
            if contenders.iter().all(|&solver| instance_scores[solver].log_cost.is_some()) {
                for &solver in contenders {
                    log_costs[solver].add(instance_scores[solver].log_cost.unwrap_or(0.0));
                }
                let instance = &self.data.instances[instance_scores[0].instance_index as usize];
                most_squares = most_squares.max(instance.unnamed.squares);
            }
        });
        let mut by_cost = Vec::from_iter(contenders.iter().filter_map(|&it| Some((it, log_costs[it].value()?))));
        by_cost.sort_by(|(_, one), (_, other)| one.total_cmp(other));
        let &(best, least) = by_cost.first()?;

        let leads = self.leads(contenders, best);
        let p_value = |lead: &PairedDifferences| sign_flip_test(&lead.sums()).filter(|_| lead.total.sum > TIE);
        let tied = not_beaten(contenders, best, leads.iter().map(p_value));
        let runner_up = by_cost.iter().find(|(solver, _)| tied.binary_search(solver).is_err());
        // The least p-value that the test can give, where every unit agrees.
        let least_p = 0.5f64.powi(leads[0].sums().len() as i32 - 1) * (contenders.len() - 1) as f64;
        let solvers = Vec::from_iter(contenders.iter().map(|&solver| self.line_up.solvers[solver]));
        let records = self.line_up.records.iter().copied();
        Some(Cheapest {
            solvers: tied.iter().map(|&solver| self.name(solver)).collect(),
            runner_up: runner_up.map(|&(solver, log_cost)| (self.name(solver), (log_cost - least).exp())),
            is_untestable: least_p >= SIGNIFICANT,
            contenders: contenders.len(),
            instances: log_costs[best].count as u64,
            most_squares,
            timing: Timing::of(self.data, records.filter(|it| solvers.binary_search(&it.solver()).is_ok())),
            has_skips,
        })
    }

    /// For each contender, how far its log cost lies above that of `best`, beyond the least lead that counts.
    fn leads(&self, contenders: &[usize], best: usize) -> Vec<PairedDifferences> {
        let margin = if self.measure.is_time() { LEAST_LEAD_IN_TIME.ln() } else { 0.0 };
        let mut leads = Vec::from_iter(contenders.iter().map(|_| PairedDifferences::default()));
        self.line_up.each_instance(self.data, self.measure, |instance_scores| {
            let costs: Option<Vec<f64>> = contenders.iter().map(|&solver| instance_scores[solver].log_cost).collect();
            let Some((costs, least)) = costs.zip(instance_scores[best].log_cost) else { return };
            for (lead, cost) in leads.iter_mut().zip(costs) {
                lead.push(instance_scores[best].keys, cost - least - margin);
            }
        });
        leads
    }
}

/// `best`, and the solvers whose test against it shows no difference after Holm's correction.
fn not_beaten(solvers: &[usize], best: usize, p_values: impl Iterator<Item = Option<f64>>) -> Vec<usize> {
    let mut tests = Vec::from_iter(solvers.iter().copied().zip(p_values.map(|p| p.unwrap_or(1.0))));
    holm(tests.iter_mut().filter(|(solver, _)| *solver != best).map(|(_, p)| p));
    tests.into_iter().filter(|&(solver, p)| solver == best || p >= SIGNIFICANT).map(|(solver, _)| solver).collect()
}

/// The order in which a figure with too little room keeps solvers, as indices into `solvers`, which has each one's
/// cases. The most reliable comes first, then the cheapest, then the rest by success, and last any with a wrong answer.
///
/// A cost is taken against the mean of all solvers on its instance, so that solving only easy ones wins nothing.
pub(crate) fn by_merit(data: &Dataset, solvers: &[Vec<&Record>], cost: &Measure) -> Vec<usize> {
    let log_cost = |record: &Record| {
        let cost = cost.of(data, record).filter(|&cost| cost > 0.0 && record.status == Status::Solved)?;
        Some((record.instance_index, cost.ln()))
    };
    let mut usual: HashMap<u32, Mean> = HashMap::new();
    for (instance, sum) in solvers.iter().flatten().filter_map(|record| log_cost(record)) {
        usual.entry(instance).or_default().add(sum);
    }
    let merits = Vec::from_iter(solvers.iter().map(|records| {
        let solvable = records.iter().filter(|record| data.is_solvable(record));
        let success: Mean = solvable.map(|record| f64::from(record.status == Status::Solved)).collect();
        let costs = records.iter().filter_map(|record| log_cost(record));
        let excess: Mean = costs.filter_map(|(instance, cost)| Some(cost - usual[&instance].value()?)).collect();
        if records.iter().any(|record| data.wrong_answers(data.problem(record), record.solver()) > 0) {
            return Merit { success: -1.0, excess: f64::MAX };
        }
        Merit { success: success.value().unwrap_or(0.0), excess: excess.value().unwrap_or(f64::MAX) }
    }));
    let by_cost = |&a: &usize, &b: &usize| merits[a].excess.total_cmp(&merits[b].excess);
    let mut order = Vec::from_iter(0..solvers.len());
    order.sort_by(|a, b| merits[*b].success.total_cmp(&merits[*a].success).then(by_cost(a, b)));
    if let Some(cheapest @ 1..) = (0..order.len()).min_by(|&a, &b| by_cost(&order[a], &order[b])) {
        order[1..=cheapest].rotate_right(1);
    }
    order
}

struct Merit {
    success: f64,
    /// The mean by which its log cost exceeds that of all solvers on the same instances.
    excess: f64,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};

    #[test]
    fn the_most_reliable_and_the_fastest_come_first() {
        let solvers = [("fair", 2, 3.0), ("rash", 1, 0.5), ("slow", 3, 9.0), ("sure", 3, 8.0)];
        let data = dataset(solvers.into_iter().flat_map(|(name, solved, seconds)| {
            let status = move |board| if board < solved { Status::Solved } else { Status::GaveUp };
            (0..3)
                .map(move |board| Fake::tour(name, 5 + board, seconds * 10f64.powi(board as i32)).ending(status(board)))
        }));
        let cases = Vec::from_iter(group_by(&data.records, |record| record.solver()).into_values());
        assert_eq!(by_merit(&data, &cases, &Measure::Time), [3, 1, 2, 0]);
    }
}
