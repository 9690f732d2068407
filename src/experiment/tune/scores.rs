//! Scoring a race: the loss of each case, each candidate's score on an instance, and the finalists' results.

use std::collections::{BTreeMap, BTreeSet, HashMap};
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

/// A competitor's scores on some instances of one side of the split, each with the number of its board.
struct SideScores(Vec<(u32, InstanceScore)>);

/// The finalists as training ranked them. Ranking them by the held-out scores would leave no boards to score the choice
/// on.
pub(super) fn finalists(race: &Race, goal: Goal) -> Vec<Finalist> {
    let held_out =
        Vec::from_iter(race.competitors.iter().map(|competitor| SideScores::held_out(race, competitor, |_| true)));
    let standings = standings(held_out[1..].iter().map(|rival| [rival, &held_out[0]]));
    let finalist = |(index, competitor): (usize, &Competitor)| Finalist {
        candidate: competitor.candidate,
        is_wrong: competitor.is_wrong,
        training: SideScores::of(race, competitor, 0..race.training_scores).score(goal),
        held_out: held_out[index].score(goal),
        interval: held_out[index].interval(race, goal),
        standing: index.checked_sub(1).and_then(|rival| standings[rival]).filter(|_| !competitor.is_wrong),
    };
    race.competitors.iter().enumerate().map(finalist).collect()
}

/// How the winner and the baselines did on the held-out boards of one shape.
pub(crate) struct ShapeScores {
    pub shape: String,
    /// The winner, and then each baseline that is not the winner.
    pub scores: Vec<ShapeScore>,
}

pub(crate) struct ShapeScore {
    pub candidate: usize,
    pub held_out: SideScore,
    pub interval: Option<Interval>,
    /// How a baseline did against the winner, by a test that allows for all the shapes and baselines.
    pub standing: Option<HeldOutStanding>,
}

/// The held-out scores by shape. A mean over shapes can be won on one of them, and this shows whether it was.
pub(super) fn by_shape(race: &Race, goal: Goal, shapes_of_boards: &HashMap<u32, String>) -> Vec<ShapeScores> {
    let baselines = race.competitors[1..].iter().filter(|competitor| race.baselines.contains(&competitor.candidate));
    let shown = Vec::from_iter(race.competitors.iter().take(1).chain(baselines));
    let shapes = BTreeSet::from_iter(race.boards[race.training_scores..].iter().map(|board| &shapes_of_boards[board]));
    let on_shape = |shape: &&String| {
        let is_of_shape = |board| shapes_of_boards[&board] == **shape;
        Vec::from_iter(shown.iter().map(|competitor| SideScores::held_out(race, competitor, is_of_shape)))
    };
    let sides = Vec::from_iter(shapes.iter().map(on_shape));
    let pairs = sides.iter().flat_map(|sides| sides[1..].iter().map(|baseline| [baseline, &sides[0]]));
    let mut standings = standings(pairs).into_iter();
    let mut all = Vec::new();
    for (shape, sides) in shapes.into_iter().zip(&sides) {
        let score = |(index, side): (usize, &SideScores)| ShapeScore {
            candidate: shown[index].candidate,
            held_out: side.score(goal),
            interval: side.interval(race, goal),
            standing: if index == 0 { None } else { standings.next().flatten() },
        };
        all.push(ShapeScores { shape: shape.clone(), scores: sides.iter().enumerate().map(score).collect() });
    }
    all
}

/// Tests the first of each pair against the second, which is the winner, board by board.
fn standings<'a>(pairs: impl Iterator<Item = [&'a SideScores; 2]>) -> Vec<Option<HeldOutStanding>> {
    let gaps_of = |pair: [&SideScores; 2]| {
        let [own, winner] = pair.map(|side| side.by_board(|score| score.loss));
        Vec::from_iter(own.iter().zip(&winner).map(|(own, winner)| own.sum - winner.sum))
    };
    let gaps = Vec::from_iter(pairs.map(gaps_of));
    let mut p_values: Vec<f64> = gaps.iter().map(|gaps| sign_flip_test(gaps).unwrap_or(1.0)).collect();
    holm(p_values.iter_mut());
    let standing = |(gaps, p): (&Vec<f64>, f64)| match gaps.iter().sum::<f64>() {
        _ if gaps.is_empty() => None,
        _ if p >= SIGNIFICANT => Some(HeldOutStanding::NotToldApart),
        0.0.. => Some(HeldOutStanding::Behind),
        _ => Some(HeldOutStanding::Ahead),
    };
    gaps.iter().zip(p_values).map(standing).collect()
}

impl SideScores {
    fn of(race: &Race, competitor: &Competitor, instances: Range<usize>) -> Self {
        Self(instances.map(|index| (race.boards[index], competitor.scores[index])).collect())
    }

    /// The scores on the held-out boards that pass a test.
    fn held_out(race: &Race, competitor: &Competitor, has_board: impl Fn(u32) -> bool) -> Self {
        let mut side = Self::of(race, competitor, race.training_scores..race.boards.len());
        side.0.retain(|&(board, _)| has_board(board));
        side
    }

    fn by_board(&self, value: impl Fn(&InstanceScore) -> f64) -> Vec<Mean> {
        let boards = group_by(&self.0, |(board, _)| *board);
        boards.into_values().map(|scores| scores.into_iter().map(|(_, score)| value(score)).collect()).collect()
    }

    fn interval(&self, race: &Race, goal: Goal) -> Option<Interval> {
        let mut all_scores = race.competitors.iter().flat_map(|competitor| &competitor.scores);
        match goal {
            Goal::Success => share_interval(&self.by_board(|score| goal.score(score.loss))),
            _ => self.cost_interval(if all_scores.any(|score| score.failures > 0) { race.penalty } else { 0.0 }),
        }
    }

    fn score(&self, goal: Goal) -> SideScore {
        let boards = self.by_board(|score| goal.score(score.loss));
        SideScore {
            cases: self.0.iter().map(|(_, score)| u64::from(score.cases)).sum(),
            failures: self.0.iter().map(|(_, score)| u64::from(score.failures)).sum(),
            boards: boards.len() as u64,
            value: Mean::merged(boards).value(),
        }
    }

    /// The interval of a mean time or node count. A few failures outweigh all else in a penalised mean, and a bootstrap
    /// cannot draw failures that the boards happen not to show. So the bootstrap's interval is widened to what the
    /// interval of the share of failures allows, at `penalty` for each failure.
    fn cost_interval(&self, penalty: f64) -> Option<Interval> {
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
