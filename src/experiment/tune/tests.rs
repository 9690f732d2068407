//! Races among simulated candidates, whose true scores are known.

use std::collections::BTreeSet;
use std::ops::Range;

use super::candidates::{InstanceSplit, RaceInstance};
use super::race::{InstanceScore, Race};
use super::scores::{Finalist, Goal, HeldOutStanding, finalists};
use crate::analysis::stats::Interval;
use crate::board::SeededRng;

/// What a failure costs in a race for time.
const PENALTY: f64 = 1000.0;

#[derive(Clone, Copy)]
struct Sweep {
    candidates: usize,
    boards: u32,
    starts: usize,
    goal: Goal,
    baseline: Option<usize>,
}

struct Raced {
    finalists: Vec<Finalist>,
    share_run: f64,
}

fn uniform(purpose: &str, keys: [usize; 3]) -> f64 {
    SeededRng::new(purpose, &keys.map(|key| key as u64)).below(1 << 40) as f64 / (1u64 << 40) as f64
}

fn split(boards: u32, starts: usize, holdout: &str) -> InstanceSplit {
    InstanceSplit::new((0..boards).flat_map(|board| vec![board; starts]), holdout.parse().unwrap()).unwrap()
}

impl Sweep {
    fn of_success(candidates: usize, boards: u32, starts: usize) -> Self {
        Self { candidates, boards, starts, goal: Goal::Success, baseline: None }
    }

    /// `loss` takes a candidate and an instance, and gives None for a failure.
    fn race(self, loss: impl Fn(usize, usize) -> Option<f64>) -> Raced {
        let split = split(self.boards, self.starts, "25%");
        let (cases, mut run) = (self.candidates * split.order.len(), 0);
        let penalty = if self.goal == Goal::Success { 1.0 } else { PENALTY };
        let score = |loss: Option<f64>| InstanceScore {
            loss: loss.unwrap_or(penalty),
            cases: 1,
            failures: loss.is_none().into(),
        };
        let mut race = Race::new(&split, &vec![1.0; self.candidates], cases as u64, penalty, self.baseline.as_slice());
        while !race.round.is_empty() {
            race.score_round(|instance, competitors| {
                run += competitors.len();
                Some(competitors.iter().map(|competitor| score(loss(competitor.candidate, instance))).collect())
            });
            race.end_round();
        }
        Raced { finalists: finalists(&race, self.goal), share_run: run as f64 / cases as f64 }
    }
}

/// Races equal candidates many times. The winner's interval must hold the truth, and no difference may be found.
#[track_caller]
fn assert_honest(sweep: Sweep, truth: f64, loss: impl Fn([usize; 3]) -> Option<f64>) {
    const TRIALS: usize = 100;
    let (mut covered, mut alarms, mut training_excess) = (0, 0, 0.0);
    for trial in 0..TRIALS {
        let Raced { finalists, .. } = sweep.race(|candidate, instance| loss([trial, candidate, instance]));
        let Interval { low, high } = finalists[0].interval.unwrap();
        covered += usize::from((low..=high).contains(&truth));
        alarms += usize::from(finalists[1..].iter().any(|rival| rival.standing != Some(HeldOutStanding::NotToldApart)));
        training_excess += finalists[0].training.value.unwrap() - truth;
    }
    assert!(covered >= 92 && alarms <= 8, "of {TRIALS} races, {covered} covered and {alarms} raised an alarm");
    assert_eq!(training_excess > 0.0, sweep.goal == Goal::Success, "the training score does not flatter");
}

fn success_if(is_solved: bool) -> Option<f64> {
    is_solved.then_some(0.0)
}

#[test]
fn the_held_out_interval_covers_the_truth_when_all_candidates_are_equal() {
    for (boards, truth) in [(80, 0.7), (24, 0.95)] {
        assert_honest(Sweep::of_success(30, boards, 1), truth, |keys| success_if(uniform("case", keys) < truth));
    }
}

#[test]
fn the_interval_covers_the_truth_when_the_starts_on_a_board_are_alike() {
    // A candidate solves 95% of the starts on most boards, and 5% on the others.
    for bad_boards in [0.4, 0.1] {
        assert_honest(Sweep::of_success(8, 32, 8), 0.95 - 0.9 * bad_boards, |keys @ [trial, candidate, instance]| {
            let is_bad = uniform("board", [trial, candidate, instance / 8]) < bad_boards;
            success_if(uniform("case", keys) < if is_bad { 0.05 } else { 0.95 })
        });
    }
}

#[test]
fn the_interval_covers_the_truth_when_rare_failures_outweigh_all_the_times() {
    let sweep = Sweep { goal: Goal::Time, ..Sweep::of_success(6, 20, 3) };
    assert_honest(sweep, 0.97 * 0.5 + 0.03 * PENALTY, |keys| {
        (uniform("case", keys) < 0.97).then(|| uniform("time", keys))
    });
}

#[test]
fn a_seventh_of_the_cases_finds_a_winner_near_the_best() {
    const TRIALS: usize = 5;
    let mut gap = 0.0;
    for trial in 0..TRIALS {
        let is_solved = |candidate: usize, instance| {
            uniform("case", [trial, candidate, instance]) < 0.5 + 0.45 * candidate as f64 / 200.0
        };
        let in_full = |candidate| (0..300).filter(|&instance| is_solved(candidate, instance)).count() as f64 / 300.0;
        let raced = Sweep::of_success(200, 100, 3).race(|candidate, at| success_if(is_solved(candidate, at)));
        assert!(raced.share_run <= 0.15, "{}", raced.share_run);
        gap += (0..200).map(in_full).fold(0.0, f64::max) - in_full(raced.finalists[0].candidate);
    }
    assert!(gap / TRIALS as f64 <= 0.025, "{gap}");
}

#[test]
fn ties_keep_to_the_budget() {
    for (candidates, boards) in [(100, 24), (300, 36), (10_000, 30)] {
        let raced = Sweep::of_success(candidates, boards, 1).race(|_, _| Some(0.0));
        assert!(raced.share_run <= 0.15, "{candidates} candidates ran {}", raced.share_run);
        assert!(raced.finalists.is_sorted_by_key(|finalist| finalist.candidate));
    }
}

#[test]
fn a_clear_winner_ends_the_training_and_keeps_one_rival() {
    let raced = Sweep::of_success(3, 200, 1).race(|candidate, _| success_if(candidate == 1));
    let [winner, rival] = &raced.finalists[..] else { panic!("not two finalists") };
    assert_eq!((winner.candidate, winner.training.cases, winner.held_out.cases), (1, 12, 50));
    assert_eq!(rival.standing, Some(HeldOutStanding::Behind));
}

#[test]
fn a_baseline_meets_the_held_out_boards_however_it_ranks() {
    let sweep = Sweep { baseline: Some(7), ..Sweep::of_success(100, 200, 1) };
    let raced = sweep.race(|candidate, at| success_if(candidate != 7 && uniform("baseline", [candidate, at, 0]) < 0.9));
    let [winner, .., last] = &raced.finalists[..] else { panic!("too few finalists") };
    assert_eq!((last.candidate, last.held_out.value, last.standing), (7, Some(0.0), Some(HeldOutStanding::Behind)));
    assert_eq!((last.training.cases, last.held_out.cases), (winner.training.cases, 50));
}

#[test]
fn a_quick_candidate_that_fails_late_does_not_put_out_a_slow_and_sure_one() {
    let late = split(200, 1, "25%").order[100].instance;
    let sweep = Sweep { goal: Goal::Time, ..Sweep::of_success(2, 200, 1) };
    let raced = sweep.race(|candidate, at| if candidate == 0 { (at != late).then_some(0.1) } else { Some(1.0) });
    assert_eq!(raced.finalists[0].candidate, 1);
}

#[test]
fn held_out_scores_never_change_the_ranking() {
    let split = split(40, 1, "25%");
    let is_held_out = |instance| split.order[split.held_out()].iter().any(|entry| entry.instance == instance);
    let raced = Sweep::of_success(2, 40, 1).race(|candidate, at| success_if(is_held_out(at) == (candidate == 0)));
    let [winner, rival] = &raced.finalists[..] else { panic!("not two finalists") };
    assert_eq!((winner.candidate, winner.held_out.value, rival.standing), (1, Some(0.0), Some(HeldOutStanding::Ahead)));
}

#[test]
fn held_out_boards_are_whole_and_spread_and_training_begins_on_every_board() {
    let split = split(40, 3, "0.25");
    let boards =
        |order: Range<usize>| BTreeSet::from_iter(split.order[order].iter().map(|entry: &RaceInstance| entry.board));
    let (training, held_out) = (boards(split.training()), boards(split.held_out()));
    assert!(training.is_disjoint(&held_out) && boards(0..30) == training);
    assert!(held_out.iter().map(|board| board / 4).eq(0..10));
    assert!(held_out.iter().any(|board| board % 2 == 0) && held_out.iter().any(|board| board % 2 == 1));
}

#[test]
fn each_side_gets_a_board_unless_none_is_to_be_held_out() {
    for (holdout, held_out) in [("0", 0), ("0%", 0), ("0.00000001", 1), ("50 %", 2), ("99%", 3)] {
        assert_eq!(split(4, 1, holdout).held_out().len(), held_out, "{holdout}");
    }
}
