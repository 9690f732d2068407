//! Timing one solver against its baseline, in rounds, sets and bouts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::verdict::{SetTimes, TimeRatio};
use super::{DuelOptions, Matchup};
use crate::board::SeededRng;
use crate::experiment::Engine;
use crate::experiment::workers::BoardCache;
use crate::plan::{Plan, PlannedCase};
use crate::record::{Case, Status};
use crate::runner::executor::Executor;
use crate::runner::{CheckedMeasurement, ReviewedClaim, are_at_odds};

/// Quicker solves run in a batch of about this length.
const SLICE: Duration = Duration::from_micros(200);
/// A set has as many bouts as fit in this time, but at least one and at most [`MOST_BOUTS_IN_A_SET`].
const SET: Duration = Duration::from_millis(10);
const MOST_BOUTS_IN_A_SET: usize = 4;
/// After its processes have started, a round lasts a quarter as long as that took, and at least this long. Rounds are
/// short because new processes narrow the interval more than further bouts of the same ones.
const LEAST_ROUND: Duration = Duration::from_millis(8);
/// No round goes on for more than one part in this many of the duel's time.
const FEWEST_ROUNDS: u32 = 20;
/// The spread of fewer rounds is too uncertain to stop on.
const ROUNDS_TO_STOP: u32 = 20;
/// A few unusual pairs may hide among many. So a contest neither stops early nor reports `same` until it has timed all
/// its pairs, or this many.
pub(super) const FAIR_SAMPLE: usize = 1000;
/// Replaces a time of 0, which has no logarithm.
const LEAST_NS: f64 = 0.01;

/// What the contests of a duel share.
pub(super) struct DuelContext<'a> {
    pub engine: Engine<'a>,
    pub boards: BoardCache,
    pub began: Instant,
}

/// One solver against its baseline.
pub(crate) struct Contest<'a> {
    plan: &'a Plan,
    /// The matchup's pairs are shuffled, so that the ones that are reached in time are a fair sample.
    pub(super) matchup: Matchup,
    pub(super) options: DuelOptions,
    confidence: f64,
    /// The state of each pair that has had a turn, in the matchup's order.
    pub(super) pairs: Vec<PairState>,
    queue: PairQueue,
    rng: SeededRng,

    pub(super) bouts: Vec<Bout>,
    rounds: u32,
    sets: u32,
    /// The round after which the interval's width is next checked.
    next_precision_check: u32,
    is_precise: bool,
    pub(super) has_overhead: [bool; 2],
    pub(super) spent: Duration,
}

/// One timed slice of each side. The times are for one solve.
pub(crate) struct Bout {
    pair: u32,
    pub round: u32,
    pub set: u32,
    pub first: DuelSide,
    pub iterations: [u64; 2],
    pub cpu_ns: [f64; 2],
    pub wall_ns: [f64; 2],
}

impl Bout {
    /// The time that both slices were on the clock.
    fn timed(&self) -> Duration {
        (0..2).map(|side| Duration::from_nanos((self.wall_ns[side] * self.iterations[side] as f64) as u64)).sum()
    }
}

type BothExecutors = [Box<dyn Executor>; 2];

impl<'a> Contest<'a> {
    pub(super) fn new(plan: &'a Plan, mut matchup: Matchup, options: DuelOptions, confidence: f64) -> Self {
        let mut rng = SeededRng::new("duel", &[options.seed]);
        rng.shuffle(&mut matchup.pairs);
        Self {
            plan,
            options,
            confidence,
            pairs: Vec::new(),
            queue: (0..matchup.pairs.len() as u32).map(|pair| Reverse(Turn::first(pair))).collect(),
            rng,

            matchup,
            bouts: Vec::new(),
            rounds: 0,
            sets: 0,
            next_precision_check: ROUNDS_TO_STOP,
            is_precise: false,
            has_overhead: [false; 2],
            spent: Duration::ZERO,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.is_precise && !self.queue.is_empty()
    }

    /// The bouts that count towards the ratio, in the order in which they ran.
    pub fn counted_bouts(&self) -> impl Iterator<Item = &Bout> {
        self.bouts.iter().filter(|bout| self.pairs[bout.pair as usize].left_out.is_none())
    }

    pub fn cases(&self, bout: &Bout) -> [Case<'a>; 2] {
        self.planned(bout.pair).map(PlannedCase::case)
    }

    /// The times of each set that counts. `summary` reduces a side's times in the set to one.
    fn sets(&self, summary: fn(&[f64]) -> f64) -> Vec<SetTimes> {
        let time =
            |bout: &Bout, side: usize| if self.options.is_by_wall { bout.wall_ns[side] } else { bout.cpu_ns[side] };
        let set_times = |set: &[&Bout]| {
            let times = [0, 1].map(|side| summary(&Vec::from_iter(set.iter().map(|bout| time(bout, side)))));
            SetTimes { pair: set[0].pair, round: set[0].round, times: times.map(|time| time.max(LEAST_NS)) }
        };
        Vec::from_iter(self.counted_bouts()).chunk_by(|one, next| one.set == next.set).map(set_times).collect()
    }

    /// The ratio by each side's fastest slice of a set, since an interrupt only ever adds time.
    pub(super) fn estimate(&self) -> Option<TimeRatio> {
        let fastest = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
        TimeRatio::typical(&self.sets(fastest), self.confidence)
    }

    pub(super) fn estimate_of_means(&self) -> Option<TimeRatio> {
        TimeRatio::of_means(&self.sets(|times| times.iter().sum()), self.confidence)
    }

    /// Runs one round, and checks whether the interval is narrow enough. Returns None if the duel is over.
    pub(super) fn run_round(&mut self, context: &mut DuelContext) -> Option<()> {
        let began = Instant::now();
        self.rounds += 1;
        self.run_sets(context)?;
        // Only the width decides. Stopping as soon as the interval excludes 1 would raise false alarms.
        if self.rounds >= self.next_precision_check && self.pairs.len() >= self.matchup.pairs.len().min(FAIR_SAMPLE) {
            self.next_precision_check = self.rounds + self.rounds / 8;
            let estimate = self.estimate().filter(|estimate| estimate.rounds >= ROUNDS_TO_STOP);
            self.is_precise = estimate.is_some_and(|estimate| estimate.is_within(self.options.precision));
        }
        self.spent += began.elapsed();
        Some(())
    }

    /// Runs a round's sets on new executors, whose processes end with the round.
    fn run_sets(&mut self, context: &mut DuelContext) -> Option<()> {
        let began = Instant::now();
        let mut executors = self.matchup.sides.each_ref().map(|side| side.executor());
        let timed = self.run_set(&mut executors, context)?;
        let starting = began.elapsed().saturating_sub(timed);
        let length = (starting / 4).max(LEAST_ROUND).min(self.options.time / FEWEST_ROUNDS);
        while began.elapsed() < starting + length && !self.queue.is_empty() {
            self.run_set(&mut executors, context)?;
        }
        Some(())
    }

    /// Runs a set of bouts of the next pair, and returns the time that was on the clock.
    fn run_set(&mut self, executors: &mut BothExecutors, context: &mut DuelContext) -> Option<Duration> {
        let Some(Reverse(turn)) = self.queue.pop() else { return Some(Duration::ZERO) };
        let index = turn.pair as usize;
        self.sets += 1;
        if index == self.pairs.len() {
            self.pairs.push(PairState::default());
        }
        let slice = self.planned(turn.pair).map(|case| case.settings().min_sample).into_iter().fold(SLICE, Ord::max);
        let is_new = self.pairs[index].is_new();
        let mut bout = self.run_bout(turn.pair, slice, executors, context)?;
        // If the first bout shows that the solves need batches, it is run again with them.
        if is_new && self.pairs[index].batches(slice) != [1; 2] {
            bout = self.run_bout(turn.pair, slice, executors, context)?;
        }
        let cost = self.pairs[index].cost(slice);
        let bout_count = (SET.div_duration_f64(cost) as usize).clamp(1, MOST_BOUTS_IN_A_SET);
        let mut set = vec![bout];
        while set.len() < bout_count && self.pairs[index].left_out.is_none() {
            set.push(self.run_bout(turn.pair, slice, executors, context)?);
        }
        let timed = set.iter().map(Bout::timed).sum();
        if self.pairs[index].left_out.is_none() {
            self.pairs[index].has_set = true;
            self.queue.push(Reverse(turn.next(cost * bout_count as u32)));
            self.bouts.extend(set);
        }
        Some(timed)
    }

    fn run_bout(
        &mut self,
        pair: u32,
        slice: Duration,
        executors: &mut BothExecutors,
        context: &mut DuelContext,
    ) -> Option<Bout> {
        let interrupt = context.engine.stop.interrupt();
        if context.began.elapsed() >= self.options.time || interrupt.load(Relaxed) {
            return None;
        }
        let planned = self.planned(pair);
        let first = DuelSide::BOTH[self.rng.below(2) as usize];
        let state = &mut self.pairs[pair as usize];
        let batches = state.batches(slice);
        let mut take_slice = |side: DuelSide| {
            let side = side as usize;
            let mut trial = context.boards.trial(planned[side], interrupt)?;
            trial.solver = &self.matchup.sides[side];
            trial.settings.min_sample = slice;
            trial.first_repetition = u32::from(!state.is_new());
            let memory = context.engine.pool.memory();
            let mut take =
                || trial.measure_once(&mut *executors[side], memory, batches[side], &mut state.reviewed[side]);
            // A time-out can decide the verdict, so one that the machine may have caused gets a second try.
            take().and_then(|taken| if taken.sample.is_starved() { take() } else { Some(taken) })
        };
        let mut slices = [take_slice(first)?, take_slice(first.other())?];
        slices.rotate_left(first as usize);
        self.judge(pair, &slices, &context.engine);
        let samples = slices.each_ref().map(|slice| &slice.sample);
        Some(Bout {
            pair,
            round: self.rounds,
            set: self.sets,
            first,
            iterations: samples.map(|sample| sample.iterations),
            cpu_ns: samples.map(|sample| sample.cpu_ns),
            wall_ns: samples.map(|sample| sample.wall_ns),
        })
    }

    /// Decides from a bout's slices whether its pair still counts, and reports any fault.
    fn judge(&mut self, pair: u32, slices: &[CheckedMeasurement; 2], engine: &Engine) {
        let left_out = match LeftOut::of(slices) {
            Some(failed @ LeftOut::Failed(_)) => Some(failed),
            _ if self.do_answers_differ(pair, slices) => Some(LeftOut::AnswersDiffer),
            other => other,
        };
        if left_out.is_some_and(LeftOut::is_fault) {
            engine.observer.fault(&|| self.describe_fault(pair, slices));
        }
        let state = &mut self.pairs[pair as usize];
        state.left_out = left_out;
        if left_out.is_none() {
            state.note(slices, self.matchup.is_one_solver);
            self.has_overhead = slices.each_ref().map(|slice| slice.has_overhead);
        }
    }

    fn do_answers_differ(&self, pair: u32, slices: &[CheckedMeasurement; 2]) -> bool {
        let statuses = slices.each_ref().map(|slice| slice.outcome.status);
        let depends_on_machine = statuses.iter().any(|status| matches!(status, Status::Timeout | Status::MemoryLimit));
        if self.matchup.is_one_solver && statuses[0] != statuses[1] && !depends_on_machine {
            return true;
        }
        let answers = [0, 1].map(|side| (&slices[side].outcome, self.matchup.sides[side].about.accuracy));
        are_at_odds(answers, self.planned(pair)[0].case().instance.k.unwrap_or(0))
    }

    fn describe_fault(&self, pair: u32, slices: &[CheckedMeasurement; 2]) -> String {
        let cases = self.planned(pair).map(PlannedCase::case);
        let Some(side) = slices.iter().position(|slice| slice.outcome.status.is_failure()) else {
            let [own, theirs] = slices.each_ref().map(|slice| &slice.outcome);
            let baseline = if self.matchup.is_one_solver { "the other build" } else { cases[1].variant.solver };
            return format!("{}: the answers differ: {own}; {baseline} has {theirs}", cases[0]);
        };
        let outcome = &slices[side].outcome;
        let build =
            if self.matchup.is_one_solver && side == DuelSide::Baseline as usize { ", in the other build" } else { "" };
        format!("{}{build}: {}: {}", cases[side], outcome.status.name(), outcome.detail)
    }

    fn planned(&self, pair: u32) -> [PlannedCase<'a>; 2] {
        self.matchup.pairs[pair as usize].map(|case| self.plan.case(case))
    }
}

/// Sides whose times are within this factor have batches of one size, so that a slice's cold start weighs the same.
const LIKE_TIMES: f64 = 4.0;

/// What is known of one pair of cases.
#[derive(Default)]
pub(super) struct PairState {
    reviewed: [ReviewedClaim; 2],
    /// How long a solve of each side takes. None until the pair has had a bout.
    solve_times: Option<[SolveTime; 2]>,
    pub left_out: Option<LeftOut>,
    pub has_set: bool,
    pub has_given_up: bool,
    pub has_other_nodes: bool,
}

#[derive(Clone, Copy)]
struct SolveTime {
    least_wall_ns: f64,
    can_batch: bool,
}

impl PairState {
    fn is_new(&self) -> bool {
        self.solve_times.is_none()
    }

    /// Records a bout whose slices can be compared. `must_match` forbids batches unless both sides can have them.
    fn note(&mut self, slices: &[CheckedMeasurement; 2], must_match: bool) {
        let may_batch = !must_match || slices.iter().all(|slice| slice.can_batch);
        self.solve_times = Some([0, 1].map(|side| {
            let CheckedMeasurement { outcome, sample, can_batch, .. } = &slices[side];
            let before = self.solve_times.map_or(f64::INFINITY, |solve_times| solve_times[side].least_wall_ns);
            // A limit ends a batch at its first solve.
            let can_batch = may_batch && *can_batch && outcome.status.is_repeated();
            SolveTime { least_wall_ns: sample.wall_ns.clamp(1.0, before), can_batch }
        }));
        let [own, theirs] = slices.each_ref().map(|slice| &slice.outcome);
        self.has_given_up |= own.status == Status::GaveUp;
        self.has_other_nodes |= own.nodes.zip(theirs.nodes).is_some_and(|(own, theirs)| own != theirs);
    }

    /// For each side, the number of solves that fill a slice.
    fn batches(&self, slice: Duration) -> [u64; 2] {
        let Some(solve_times) = self.solve_times else { return [1; 2] };
        let quickest = solve_times[0].least_wall_ns.min(solve_times[1].least_wall_ns);
        solve_times.map(|solve| match solve.can_batch {
            true => (slice.as_nanos() as f64 / quickest.max(solve.least_wall_ns / LIKE_TIMES)).ceil() as u64,
            false => 1,
        })
    }

    /// About the least time that a bout takes.
    fn cost(&self, slice: Duration) -> Duration {
        let solves = self.solve_times.iter().flatten().map(|solve| Duration::from_nanos(solve.least_wall_ns as u64));
        solves.map(|solve| solve.max(slice)).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DuelSide {
    Solver,
    Baseline,
}

/// Why a pair is left out of the ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum LeftOut {
    /// A wrong answer or a crash.
    Failed(DuelSide),
    AnswersDiffer,
    /// This side timed out, and the other ended in under half of that time.
    Outrun(DuelSide),
    /// Only this side hit a limit.
    Limited(DuelSide),
    BothLimited,
    /// This side gave up, and the other decided the case.
    GaveUp(DuelSide),
    Unsupported(DuelSide),
    /// The baseline has no such case.
    Unpaired,
    /// The duel ended before the pair had a whole set.
    NotReached,
}

impl DuelSide {
    pub const BOTH: [Self; 2] = [Self::Solver, Self::Baseline];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl LeftOut {
    /// The reason to leave a bout out, or None if both sides did the same whole job. Answers are compared elsewhere.
    fn of(slices: &[CheckedMeasurement; 2]) -> Option<Self> {
        let status = |side: DuelSide| slices[side as usize].outcome.status;
        let side_that = |test: fn(Status) -> bool| DuelSide::BOTH.into_iter().find(|&side| test(status(side)));
        if let Some(side) = side_that(Status::is_failure) {
            return Some(Self::Failed(side));
        }
        if let Some(side) = side_that(|status| status == Status::Unsupported) {
            return Some(Self::Unsupported(side));
        }
        if let Some(side) = side_that(Status::is_limit) {
            return Self::at_limit(side, &slices[side as usize], &slices[side.other() as usize]);
        }
        side_that(|status| status == Status::GaveUp)
            .filter(|side| status(side.other()) != Status::GaveUp)
            .map(Self::GaveUp)
    }

    fn at_limit(side: DuelSide, limited: &CheckedMeasurement, other: &CheckedMeasurement) -> Option<Self> {
        let wall = |slice: &CheckedMeasurement| Duration::from_nanos(slice.sample.wall_ns as u64);
        match (limited.outcome.status, other.outcome.status) {
            // Two sides that stop at the same number of nodes have done the same job.
            (Status::NodeLimit, Status::NodeLimit) if limited.outcome.nodes == other.outcome.nodes => None,
            (_, status) if status.is_limit() => Some(Self::BothLimited),
            (Status::Timeout, Status::Solved | Status::NoTour) if 2 * wall(other) < wall(limited) => {
                Some(Self::Outrun(side))
            }
            _ => Some(Self::Limited(side)),
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::Failed(_) | Self::AnswersDiffer)
    }
}

/// Every pair has this many sets before any has more.
const EVEN_SETS: u32 = 2;

/// The next turn of each pair that is still being timed, the earliest first.
type PairQueue = BinaryHeap<Reverse<Turn>>;

/// A pair's next set. All pairs weigh the same in the ratio, so a given time narrows the interval most if each pair's
/// number of sets is inverse to the square root of its cost. A pair therefore waits that long between its sets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    due: u64,
    /// The sets that the pair has had.
    sets: u32,
    pair: u32,
}

impl Turn {
    fn first(pair: u32) -> Self {
        Self { due: 0, sets: 0, pair }
    }

    /// The pair's turn after this one, whose set took about `cost`.
    fn next(self, cost: Duration) -> Self {
        let sets = self.sets + 1;
        let wait = if sets < EVEN_SETS { 0 } else { 1 + cost.as_nanos().isqrt() as u64 };
        Self { due: self.due + wait, sets, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_that_costs_a_hundred_times_as_much_has_a_tenth_of_the_sets() {
        let mut queue = PairQueue::from([0, 1].map(Turn::first).map(Reverse));
        let mut order = Vec::new();
        while order.len() < 1104 {
            let Reverse(turn) = queue.pop().unwrap();
            order.push(turn.pair);
            queue.push(Reverse(turn.next(Duration::from_millis([1, 100][turn.pair as usize]))));
        }
        assert_eq!(order[..4], [0, 1, 0, 1]);
        assert!((100..=104).contains(&order.iter().sum::<u32>()));
    }
}
