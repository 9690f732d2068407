//! Scoring a race: the loss of each case, each candidate's score on an instance, and the finalists' results.

use std::collections::BTreeMap;
use std::ops::Range;

use super::race::{Competitor, InstanceScore, Race};
use crate::analysis::group_by;
use crate::analysis::stats::{Interval, Mean, SIGNIFICANT, bootstrap, holm, quantile, share_interval, sign_flip_test};
use crate::experiment::engine::FolderState;
use crate::experiment::workers::Finished;
use crate::plan::RemainingWork;
use crate::record::{CaseId, CsvSchema, IdMap, Outcome, Results, Sample, Status, Timings};
use crate::solver::{Limits, Problem};
use crate::store::{StoreError, read};

/// A failure costs this many times the limit, as in PAR2.
const PENALTY: f64 = 2.0;
/// Without a node limit, the time limit is converted to one at this rate, which no search here reaches.
const NODES_PER_SECOND: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Goal {
    /// The greatest share of solvable instances solved
    #[default]
    Success,
    /// The least mean CPU time, a failure counting as twice the time limit
    Time,
    /// The fewest nodes on average, a failure counting as twice the node limit
    Nodes,
}

/// What a race needs of a case's row and samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct CaseResult {
    status: Status,
    tour_exists: Option<bool>,
    /// The seconds or the nodes that the case took, depending on the goal.
    spent: Option<f64>,
}

impl Goal {
    /// Reads a case's result from its row. A time is added later, from the case's samples.
    pub(super) fn read(self, outcome: &Outcome) -> CaseResult {
        // A proof that needs no search has no nodes in its row.
        let nodes = outcome.nodes.or((outcome.status == Status::NoTour).then_some(0));
        let spent = nodes.filter(|_| self == Self::Nodes).map(|nodes| nodes as f64);
        CaseResult { status: outcome.status, tour_exists: outcome.tour_exists, spent }
    }

    /// The loss of a case. None if it failed, or if what it spent is not known.
    pub(super) fn loss(self, result: CaseResult) -> Option<f64> {
        match (self, result.status) {
            (Self::Success, Status::Solved) => Some(0.0),
            // A case without a time was too quick for the clock to measure.
            (Self::Time, Status::Solved | Status::NoTour) => Some(result.spent.unwrap_or(0.0)),
            (Self::Nodes, Status::Solved | Status::NoTour) => result.spent,
            _ => None,
        }
    }

    /// The loss of a failure.
    pub(super) fn penalty(self, limits: Limits) -> f64 {
        let seconds = limits.time.as_secs_f64();
        match self {
            Self::Success => 1.0,
            Self::Time => PENALTY * seconds,
            Self::Nodes => PENALTY * limits.nodes.map_or(seconds * NODES_PER_SECOND, |nodes| nodes as f64),
        }
    }

    /// Converts a loss to the score that users see.
    pub(super) fn score(self, loss: f64) -> f64 {
        if self == Self::Success { 1.0 - loss } else { loss }
    }
}

/// The results of the cases that have run, now or before, and have not yet been scored.
#[derive(Default)]
pub(super) struct CaseResults {
    goal: Goal,
    rows: IdMap<CaseId, CaseResult>,
    /// The CPU seconds of each case's samples, if the goal is time.
    times: IdMap<CaseId, Vec<f64>>,
}

impl CaseResults {
    pub fn stored(goal: Goal, FolderState { folder, remaining, .. }: &FolderState) -> Result<Self, StoreError> {
        let mut results = Self { goal, ..Self::default() };
        read::<Results>(folder, |row, _| _ = results.rows.insert(row.case.id, goal.read(&row.outcome)))?;
        if results.rows.len() != remaining.iter().filter(|&&due| due != RemainingWork::Everything).count() {
            return Err(StoreError::Disturbed(folder.join(Results::FILE)));
        }
        if goal == Goal::Time {
            read::<Timings>(folder, |row, _| results.add_sample(row.case.id, &row.sample))?;
        }
        Ok(results)
    }

    pub fn add(&mut self, Finished { case, outcome, samples, .. }: &Finished) {
        self.rows.extend(outcome.iter().map(|outcome| (case.id, self.goal.read(outcome))));
        samples.iter().for_each(|sample| self.add_sample(case.id, sample));
    }

    fn add_sample(&mut self, case: CaseId, sample: &Sample) {
        let Some(result) = self.rows.get_mut(&case) else { return };
        if sample.status == Status::Invalid {
            result.status = Status::Invalid;
        } else if self.goal == Goal::Time && sample.status == result.status && sample.cpu_ns > 0.0 {
            self.times.entry(case).or_default().push(sample.cpu_ns / 1e9);
        }
    }

    /// Removes and returns the result of a case that has run.
    pub fn take(&mut self, case: CaseId) -> CaseResult {
        let result = self.rows.remove(&case).expect("a round is scored once, when all its cases have run");
        let median = self.times.remove(&case).and_then(|mut times| quantile(&mut times, 0.5));
        CaseResult { spent: median.or(result.spent), ..result }
    }
}

/// A way to fail that says less about a candidate's quality than about its fitness for the race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailureKind {
    /// The case ended as `invalid`.
    Wrong,
    /// The case ended as `error`.
    Crash,
    /// The case was unsupported, on an instance that another candidate supports.
    Unsupported,
    /// The case was solved without a count of nodes, in a race for nodes.
    Uncounted,
    /// The case timed out, in a race that would otherwise be repeatable.
    Timeout,
}

/// For each kind of failure, the number of cases of each candidate.
pub(crate) type FailureCounts = BTreeMap<FailureKind, BTreeMap<usize, u64>>;

/// Turns the results on one instance into scores, and counts the failures that users should hear of.
pub(super) struct Scorer {
    pub goal: Goal,
    pub problem: Problem,
    pub failure_counts: FailureCounts,
}

impl Scorer {
    /// Scores every competitor on one instance, from results that are each paired with a competitor's rank. Returns
    /// None if the instance counts for nobody.
    pub fn score(
        &mut self,
        competitors: &[Competitor],
        results: &[(usize, CaseResult)],
        limits: Limits,
    ) -> Option<Vec<InstanceScore>> {
        for (index, _) in results.iter().filter(|(_, result)| result.status == Status::Invalid) {
            self.note(FailureKind::Wrong, competitors[*index].candidate);
        }
        let any = |test: fn(&CaseResult) -> bool| results.iter().any(|(_, result)| test(result));
        // A checked tour outweighs any claim that there is none.
        let is_impossible = self.problem == Problem::Tour
            && any(|result| result.status == Status::NoTour || result.tour_exists == Some(false))
            && !any(|result| result.status == Status::Solved);
        // A proof that there is no tour has a cost too. But if nobody gives one, all would get the same penalty.
        let has_proof = self.goal != Goal::Success && any(|result| result.status == Status::NoTour);
        if (is_impossible && !has_proof) || !any(|result| result.status != Status::Unsupported) {
            return None;
        }
        let mut scores = vec![InstanceScore::default(); competitors.len()];
        for &(index, result) in results {
            let score = &mut scores[index];
            let loss = self.goal.loss(result);
            score.loss += loss.unwrap_or(self.goal.penalty(limits));
            score.cases += 1;
            if loss.is_none() {
                score.failures += 1;
                self.note_failure(competitors[index].candidate, result.status);
            }
        }
        scores.iter_mut().for_each(|score| score.loss /= f64::from(score.cases));
        Some(scores)
    }

    fn note_failure(&mut self, candidate: usize, status: Status) {
        let kind = match status {
            Status::Error => FailureKind::Crash,
            Status::Unsupported => FailureKind::Unsupported,
            Status::Solved => FailureKind::Uncounted,
            Status::Timeout if self.goal != Goal::Time => FailureKind::Timeout,
            _ => return,
        };
        self.note(kind, candidate);
    }

    fn note(&mut self, kind: FailureKind, candidate: usize) {
        *self.failure_counts.entry(kind).or_default().entry(candidate).or_default() += 1;
    }

    /// The candidates that have given a wrong answer, on any instance.
    pub fn wrong_candidates(&self) -> impl Iterator<Item = usize> {
        self.failure_counts.get(&FailureKind::Wrong).into_iter().flat_map(|by_candidate| by_candidate.keys().copied())
    }
}

pub(crate) struct Finalist {
    /// The finalist's index among the candidates.
    pub candidate: usize,
    /// Whether its solver gave a wrong answer.
    pub is_wrong: bool,
    pub training: SideScore,
    pub held_out: SideScore,
    /// The 95% interval of the held-out score.
    pub interval: Option<Interval>,
    /// How the finalist did against the winner. None for the winner, after a wrong answer, and without held-out boards.
    pub standing: Option<HeldOutStanding>,
}

/// A finalist's score on the training instances, or on the held-out ones.
#[derive(Clone, Copy)]
pub(crate) struct SideScore {
    pub cases: u64,
    pub failures: u64,
    pub boards: u64,
    /// The mean over instances.
    pub value: Option<f64>,
}

/// How a finalist did against the winner on the held-out boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeldOutStanding {
    Behind,
    NotToldApart,
    Ahead,
}

/// A competitor's scores on one side of the split.
#[derive(Clone, Copy)]
struct SideScores<'a> {
    boards: &'a [u32],
    scores: &'a [InstanceScore],
}

/// The finalists as training ranked them. Ranking them by the held-out scores would leave no boards to score the choice
/// on.
pub(super) fn finalists(race: &Race, goal: Goal) -> Vec<Finalist> {
    let sides: Vec<_> = race.competitors.iter().map(|competitor| SideScores::both(race, competitor)).collect();
    let has_failure = race.competitors.iter().flat_map(|competitor| &competitor.scores).any(|score| score.failures > 0);
    let interval = |side: SideScores| match goal {
        Goal::Success => share_interval(&side.by_board(|score| goal.score(score.loss))),
        Goal::Time | Goal::Nodes => side.cost_interval(if has_failure { race.penalty } else { 0.0 }),
    };
    let standings = standings(&Vec::from_iter(sides.iter().map(|&(_, held_out)| held_out)));
    let finalist = |(index, competitor): (usize, &Competitor)| {
        let (training, held_out) = sides[index];
        Finalist {
            candidate: competitor.candidate,
            is_wrong: competitor.is_wrong,
            training: training.score(goal),
            held_out: held_out.score(goal),
            interval: interval(held_out),
            standing: standings[index].filter(|_| !competitor.is_wrong),
        }
    };
    race.competitors.iter().enumerate().map(finalist).collect()
}

/// Tests each finalist against the first, board by board.
fn standings(held_out: &[SideScores]) -> Vec<Option<HeldOutStanding>> {
    let losses = |side: &SideScores| side.by_board(|score| score.loss);
    let winner = losses(&held_out[0]);
    let gaps_of = |side| Vec::from_iter(losses(side).iter().zip(&winner).map(|(own, first)| own.sum - first.sum));
    let gaps: Vec<_> = held_out[1..].iter().map(gaps_of).collect();
    let mut p_values: Vec<f64> = gaps.iter().map(|gaps| sign_flip_test(gaps).unwrap_or(1.0)).collect();
    holm(p_values.iter_mut());
    let standing = |(gaps, p): (&Vec<f64>, f64)| match gaps.iter().sum::<f64>() {
        _ if gaps.is_empty() => None,
        _ if p >= SIGNIFICANT => Some(HeldOutStanding::NotToldApart),
        0.0.. => Some(HeldOutStanding::Behind),
        _ => Some(HeldOutStanding::Ahead),
    };
    std::iter::once(None).chain(gaps.iter().zip(p_values).map(standing)).collect()
}

impl<'a> SideScores<'a> {
    /// The training side, and the held-out one.
    fn both(race: &'a Race, competitor: &'a Competitor) -> (Self, Self) {
        let side =
            |range: Range<usize>| Self { boards: &race.boards[range.clone()], scores: &competitor.scores[range] };
        (side(0..race.training_scores), side(race.training_scores..race.boards.len()))
    }

    fn by_board(self, value: impl Fn(&InstanceScore) -> f64) -> Vec<Mean> {
        let boards = group_by(self.boards.iter().zip(self.scores), |&(board, _)| *board);
        boards.into_values().map(|scores| scores.into_iter().map(|(_, score)| value(score)).collect()).collect()
    }

    fn score(self, goal: Goal) -> SideScore {
        let boards = self.by_board(|score| goal.score(score.loss));
        SideScore {
            cases: self.scores.iter().map(|score| u64::from(score.cases)).sum(),
            failures: self.scores.iter().map(|score| u64::from(score.failures)).sum(),
            boards: boards.len() as u64,
            value: Mean::merged(boards).value(),
        }
    }

    /// The interval of a mean time or node count. A few failures outweigh all else in a penalised mean, and a bootstrap
    /// cannot draw failures that the boards happen not to show. So the bootstrap's interval is widened to what the
    /// interval of the share of failures allows, at `penalty` for each failure.
    fn cost_interval(self, penalty: f64) -> Option<Interval> {
        let losses = self.by_board(|score| score.loss);
        let failures = self.by_board(|score| f64::from(score.failures) / f64::from(score.cases));
        let (resampled, shares) = (bootstrap(&losses)?, share_interval(&failures)?);
        let (mean, share) = (Mean::merged(losses).value()?, Mean::merged(failures).value()?);
        Some(Interval {
            low: resampled.low.min(mean - (share - shares.low) * penalty).max(0.0),
            high: resampled.high.max(mean + (shares.high - share) * penalty),
        })
    }
}
