//! The race: which candidates meet which instances. It works on plain numbers, and runs nothing itself.
//!
//! All remaining candidates meet the same instances, a round at a time. After each round they are ranked by their mean
//! loss. Those that are clearly behind the leader are dropped, and then those that the [`CaseBudget`] cannot afford. A
//! baseline is never dropped. A candidate with a wrong answer ranks last and cannot win. When training ends the ranking
//! is final, and only then do the finalists meet the held-out boards.
//!
//! Every choice follows from the scores so far and from seeded draws. So a race keeps no state of its own on the disk:
//! it resumes by running again over the stored rows.

use std::cmp::Ordering;
use std::ops::Range;

use super::candidates::InstanceSplit;
use crate::analysis::PairedDifferences;
use crate::analysis::stats::sign_flip_z;
use crate::board::SeededRng;

/// The number of standard errors by which a clear loser trails. The bar is high, since the leader is the luckiest of
/// many and the test is repeated after every round.
const CLEARLY_BEHIND: f64 = 3.0;
/// The winner needs a rival to be measured against.
const FEWEST_FINALISTS: usize = 2;

/// How a candidate did on an instance, over its seeds there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct InstanceScore {
    /// The mean loss of the cases. Less is better.
    pub loss: f64,
    pub cases: u32,
    pub failures: u32,
}

/// A candidate that is still in the race.
pub(super) struct Competitor {
    pub candidate: usize,
    /// The score on each instance that has counted so far.
    pub scores: Vec<InstanceScore>,
    training_loss: f64,
    /// The candidate's mean number of cases on one instance.
    repeats: f64,
    /// The candidate's position in a seeded shuffle, which breaks ties so that no part of the config is favoured.
    tie_break: usize,

    /// Whether its solver has given a wrong answer.
    pub is_wrong: bool,
}

impl Competitor {
    fn rank(&self, other: &Self) -> Ordering {
        self.is_wrong.cmp(&other.is_wrong).then(self.training_loss.total_cmp(&other.training_loss))
    }
}

/// How many candidates left the race, for each reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Eliminations {
    pub clear_losers: usize,
    /// Candidates that ranked too low for the budget.
    pub cut: usize,
    /// Candidates that were cut although their score equalled the leader's.
    pub cut_while_level: usize,
}

pub(super) struct Race<'a> {
    split: &'a InstanceSplit,
    budget: CaseBudget,
    pub baselines: &'a [usize],
    /// The loss of a failure, on average over the instances.
    pub penalty: f64,
    /// The candidates that are still in the race, from the best down.
    pub competitors: Vec<Competitor>,
    /// The board of each instance that has counted so far.
    pub boards: Vec<u32>,
    /// How many of the instances in `boards` were for training.
    pub training_scores: usize,
    /// The instances of the current round, as a range of [`InstanceSplit::order`]. Empty once the race is over.
    pub round: Range<usize>,
    pub eliminations: Eliminations,
}

impl<'a> Race<'a> {
    /// `repeats` has each candidate's cases on one instance.
    pub fn new(
        split: &'a InstanceSplit,
        repeats: &[f64],
        sweep_cases: u64,
        penalty: f64,
        baselines: &'a [usize],
    ) -> Self {
        let mut tie_breaks = Vec::from_iter(0..repeats.len());
        SeededRng::new("race", &[]).shuffle(&mut tie_breaks);
        let competitor = |(candidate, tie_break)| Competitor {
            candidate,
            scores: Vec::new(),
            training_loss: 0.0,
            repeats: repeats[candidate],
            tie_break,

            is_wrong: false,
        };
        let budget = CaseBudget::new(split, repeats, sweep_cases);
        Self {
            split,
            round: 0..budget.round_end(0).unwrap_or(0),
            budget,
            baselines,
            penalty,
            competitors: tie_breaks.into_iter().enumerate().map(competitor).collect(),
            boards: Vec::new(),
            training_scores: 0,
            eliminations: Eliminations::default(),
        }
    }

    pub fn is_training(&self) -> bool {
        self.split.training().contains(&self.round.start)
    }

    /// Scores the round. `scores_on` returns each competitor's score on an instance, or None if the instance counts for
    /// nobody.
    pub fn score_round(&mut self, mut scores_on: impl FnMut(usize, &[Competitor]) -> Option<Vec<InstanceScore>>) {
        for entry in &self.split.order[self.round.clone()] {
            let Some(scores) = scores_on(entry.instance, &self.competitors) else { continue };
            self.boards.push(entry.board);
            self.competitors.iter_mut().zip(scores).for_each(|(competitor, score)| competitor.scores.push(score));
        }
    }

    /// Moves the competitors that have given a wrong answer behind all others.
    pub fn disqualify(&mut self, is_wrong: impl Fn(usize) -> bool) {
        self.competitors.iter_mut().for_each(|competitor| competitor.is_wrong |= is_wrong(competitor.candidate));
        self.competitors.sort_by_key(|competitor| competitor.is_wrong);
    }

    /// Ends a round that has been scored, and sets up the next.
    pub fn end_round(&mut self) {
        self.round = if self.is_training() { self.select() } else { self.round.end..self.round.end };
    }

    /// Drops competitors after a round of training, and returns the next round.
    fn select(&mut self) -> Range<usize> {
        let seen = self.round.end;
        let per_instance: f64 = self.competitors.iter().map(|competitor| competitor.repeats).sum();
        self.budget.cases_left -= per_instance * self.round.len() as f64;
        self.rank();
        let is_settled = self.drop_clear_losers();
        let capacity = self.budget.capacity(seen, self.competitors.iter().map(|competitor| competitor.repeats));
        // While no instance has counted, there is nothing to choose by.
        if self.training_scores > 0 || seen == self.split.training().end {
            self.cut_to(capacity);
        }
        if let Some(end) = self.budget.round_end(seen).filter(|_| !is_settled) {
            return seen..end;
        }
        // Among equals, the winner is the one that the config names first.
        self.competitors.sort_by(|a, b| a.rank(b).then(a.candidate.cmp(&b.candidate)));
        self.split.held_out()
    }

    fn rank(&mut self) {
        for competitor in &mut self.competitors {
            competitor.training_loss +=
                competitor.scores[self.training_scores..].iter().map(|score| score.loss).sum::<f64>();
        }
        self.training_scores = self.boards.len();
        self.competitors.sort_by(|a, b| a.rank(b).then(a.tie_break.cmp(&b.tie_break)));
    }

    /// Drops the clear losers, and returns whether all but the leader are such. The best of them then stays as a rival.
    fn drop_clear_losers(&mut self) -> bool {
        let is_close = |competitor: &Competitor| !competitor.is_wrong && !self.is_clearly_behind(competitor);
        let mut stays = Vec::from_iter(self.competitors.iter().map(is_close));
        let is_settled = !stays[1..].contains(&true);
        if is_settled {
            stays[..FEWEST_FINALISTS].fill(true);
        }
        self.eliminations.clear_losers += self.drop_ranks(|index| !stays[index]).len();
        is_settled
    }

    /// The lead must survive one more instance, on which the leader alone fails. Otherwise a quick candidate whose
    /// first failure is yet to come would eliminate a slow one that never fails.
    fn is_clearly_behind(&self, competitor: &Competitor) -> bool {
        let gaps =
            competitor.scores.iter().zip(&self.competitors[0].scores).map(|(own, leader)| own.loss - leader.loss);
        let mut differences = PairedDifferences::from_iter(self.boards.iter().copied().zip(gaps)).sums();
        differences.push(-self.penalty);
        sign_flip_z(&differences) >= CLEARLY_BEHIND
    }

    fn cut_to(&mut self, capacity: usize) {
        let cut = self.drop_ranks(|rank| rank >= capacity);
        let least_loss = self.competitors[0].training_loss;
        self.eliminations.cut += cut.len();
        self.eliminations.cut_while_level +=
            cut.iter().filter(|competitor| competitor.training_loss == least_loss).count();
    }

    /// Takes out the competitors at the ranks that pass the test, except for the baselines, and returns them.
    fn drop_ranks(&mut self, leaves: impl Fn(usize) -> bool) -> Vec<Competitor> {
        let mut ranks = 0..;
        let is_dropped =
            |it: &mut Competitor| ranks.next().is_some_and(&leaves) && !self.baselines.contains(&it.candidate);
        self.competitors.extract_if(.., is_dropped).collect()
    }
}

/// The most candidates that are scored on the held-out boards.
const FINALISTS: usize = 5;
/// The share of a sweep's cases that a race may run.
const SHARE: f64 = 0.14;
/// A race may always run as many cases as this many candidates have on all instances. A race of so few candidates
/// therefore drops only clear losers.
const WHOLE_CANDIDATES: f64 = 14.0;
/// A race may always run as many cases as all candidates have on this many instances.
const WHOLE_INSTANCES: f64 = 3.0;
const BISECTIONS: u32 = 50;

/// How long a race's rounds are, and how many candidates it can afford in each.
///
/// Each round raises the number of instances seen by half. As in successive halving, the rounds share the budget about
/// evenly: the round that ends on instance n has room for `effort / n` candidates. The effort is the greatest that the
/// budget allows, and is found anew before each round, so the cases saved on clear losers go to the close calls.
struct CaseBudget {
    cases_left: f64,
    /// The number of training instances seen by the end of each round.
    round_ends: Vec<usize>,
    held_out: usize,
}

impl CaseBudget {
    /// `repeats` has each candidate's cases on one instance.
    fn new(split: &InstanceSplit, repeats: &[f64], sweep_cases: u64) -> Self {
        let per_instance: f64 = repeats.iter().sum();
        let training = split.training().len();
        let per_candidate = per_instance / repeats.len() as f64 * split.order.len() as f64;
        let least = (WHOLE_CANDIDATES * per_candidate).max(WHOLE_INSTANCES * per_instance);
        let next_end = |&end: &usize| (end < training).then(|| (end + end.div_ceil(2)).min(training));
        Self {
            cases_left: (SHARE * sweep_cases as f64).max(least),
            round_ends: std::iter::successors(Some(1), next_end).collect(),
            held_out: split.held_out().len(),
        }
    }

    /// The end of the round that begins after `seen` instances, or None if training is over.
    fn round_end(&self, seen: usize) -> Option<usize> {
        self.ends_after(seen).next()
    }

    /// How many candidates go on after `seen` instances. `repeats` is for those still in the race, from the best down.
    fn capacity(&self, seen: usize, repeats: impl IntoIterator<Item = f64>) -> usize {
        let mut cost_of_best = vec![0.0];
        for cases in repeats {
            cost_of_best.push(cost_of_best[cost_of_best.len() - 1] + cases);
        }
        let count = cost_of_best.len() - 1;
        let capacity = |effort: f64, end: usize| ((effort / end as f64) as usize).max(FINALISTS).min(count);
        let Some(next_end) = self.round_end(seen) else { return FINALISTS.min(count) };
        let cost = |effort: f64| {
            let starts = std::iter::once(seen).chain(self.ends_after(seen));
            let rounds = starts.zip(self.ends_after(seen));
            let training: f64 =
                rounds.map(|(start, end)| cost_of_best[capacity(effort, end)] * (end - start) as f64).sum();
            training + cost_of_best[FINALISTS.min(count)] * self.held_out as f64
        };
        let last_end = self.round_ends[self.round_ends.len() - 1];
        let (mut affordable, mut too_much) = (0.0, ((count + 1) * last_end) as f64);
        for _ in 0..BISECTIONS {
            let effort = f64::midpoint(affordable, too_much);
            if cost(effort) <= self.cases_left {
                affordable = effort;
            } else {
                too_much = effort;
            }
        }
        capacity(affordable, next_end)
    }

    fn ends_after(&self, seen: usize) -> impl Iterator<Item = usize> {
        self.round_ends.iter().copied().filter(move |&end| end > seen)
    }
}
