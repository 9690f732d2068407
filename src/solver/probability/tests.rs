//! Every solver, held to published figures and to a plain count of the walks.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use num_bigint::BigUint;
use proptest::prelude::*;

use super::count::TotalWalks;
use super::{Queries, tabulation};
use crate::board::strategies::{board_and_start, seeded};
use crate::board::{Board, Piece, Square};
use crate::solver::{Accuracy, Answer, Budget, MAX_K, Probability, Registry, Stop, Task};

const DETERMINISTIC: [&str; 6] = ["dp", "dp-plain", "memo", "exact", "spectral", "recursive"];
/// The solvers that can afford more than a few moves.
const TABULATING: &[&str] = DETERMINISTIC.split_last().unwrap().1;
const CORNER: Square = Square::new(0, 0);

pub(super) fn large_budget() -> Budget<'static> {
    Budget::new(Duration::from_secs(3600))
}

pub(super) fn board(shape: &str, rows: u32, cols: u32) -> Board {
    Board::new(shape, rows, cols, 0).unwrap()
}

fn attempt(solver: &str, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    Registry::default().solver(solver).unwrap().solve(task, budget)
}

/// The knight, and a piece of each kind of colouring, with few moves or many, short or long.
pub(in crate::solver) fn pieces() -> impl Strategy<Value = Piece> {
    const MOST_MOVES: &str = "1:2+1:3+2:3+1:4+2:4+3:4+1:5+2:5";
    let others = ["zebra", "camel", "king", "wazir", "fiveleaper", "1:1", "0:1+0:2", "0:1+1:2+2:3", "1:9", MOST_MOVES];
    let name = prop_oneof![1 => Just("knight"), 2 => prop::sample::select(others.to_vec())];
    name.prop_map(|name| name.parse().unwrap())
}

fn solve(solver: &str, board: &Board, start: Square, k: u64) -> Probability {
    solve_for(Piece::KNIGHT, solver, board, start, k)
}

pub(super) fn solve_for(piece: &Piece, solver: &str, board: &Board, start: Square, k: u64) -> Probability {
    match attempt(solver, &Task::probability(board, start, k).with_piece(piece), &mut large_budget()) {
        Ok(Answer::Probability(probability)) => probability,
        other => panic!("{solver} answered {other:?} for k = {k} from {start} on {board:?}"),
    }
}

/// Within the solver's own stated error of the truth.
#[track_caller]
pub(super) fn assert_close(solver: &str, k: u64, found: &Probability, truth: &Probability) {
    let Accuracy::Relative { base, per_move } = Registry::default().solver(solver).unwrap().about().accuracy else {
        panic!("{solver} samples")
    };
    let error = match (found.value, truth.value) {
        _ if found.log10 == truth.log10 && found.value == truth.value => 0.0,
        (_, 0.0) => (found.log10 - truth.log10).abs() * std::f64::consts::LN_10,
        (found, truth) => (found / truth - 1.0).abs(),
    };
    assert!(error <= base + per_move * k as f64, "{solver}, k = {k}: {found:?} is not {truth:?}");
    assert_eq!(found.percent, truth.percent, "{solver}, k = {k}");
}

/// The definition, sharing nothing with the solvers.
fn by_definition(board: &Board, piece: &Piece, start: Square, k: u64) -> Probability {
    let mut walks: BTreeMap<_, _> = board.squares().map(|square| (square, BigUint::from(1u8))).collect();
    for _ in 0..k {
        let onward =
            |from| piece.steps().iter().filter_map(|&step| board.landing(from, step)).map(|to| &walks[&to]).sum();
        walks = board.squares().map(|square| (square, onward(square))).collect();
    }
    TotalWalks::of(piece, k).exact_share(&walks[&start])
}

fn rows(csv: &str) -> impl Iterator<Item = Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect())
}

#[test]
fn published_probabilities() {
    for row in rows(include_str!("../../../tests/data/probabilities.csv")) {
        let [n, k, start_row, start_col] = [0, 1, 2, 3].map(|column| row[column].parse().unwrap());
        for solver in if k < 5 { &DETERMINISTIC } else { TABULATING } {
            let found = solve(solver, &board("rect", n, n), Square::new(start_row, start_col), k.into());
            assert!((found.value / row[4].parse::<f64>().unwrap() - 1.0).abs() < 1e-14, "{solver}: {row:?}");
        }
    }
}

#[test]
fn published_walks_from_a_corner() {
    for row in rows(include_str!("../../../tests/data/corner-walks-8x8.csv")) {
        let (k, board) = (row[0].parse().unwrap(), board("rect", 8, 8));
        let truth = TotalWalks::of(Piece::KNIGHT, k).exact_share(&row[1].parse().unwrap());
        assert_eq!(solve("exact", &board, CORNER, k), truth);
        TABULATING.iter().for_each(|solver| assert_close(solver, k, &solve(solver, &board, CORNER, k), &truth));
    }
}

#[test]
fn a_half_goes_to_the_even_percent() {
    let small = board("rect", 4, 4);
    for solver in DETERMINISTIC {
        assert_eq!(solve(solver, &small, CORNER, 2).percent, 12, "{solver}");
        assert_eq!(solve(solver, &small, Square::new(0, 1), 1).percent, 38, "{solver}");
    }
    assert_eq!([29, 115].map(|stayed| Probability::sampled(stayed, 200).percent), [14, 58]);
}

#[test]
fn fractions_are_in_lowest_terms() {
    let fraction = |side, k| solve("exact", &board("rect", side, side), CORNER, k).fraction.unwrap().to_string();
    assert_eq!([fraction(8, 2), fraction(8, 0), fraction(2, 9)], ["3/16", "1/1", "0/1"]);
}

#[test]
fn other_pieces_have_the_chances_that_can_be_counted_by_hand() {
    // A corner of 8x8 leaves the king 3 moves of 8, to squares with 5, 5 and 8. The fiveleaper has 4 of 12 everywhere.
    for (piece, k, fraction) in [("king", 2, "9/32"), ("wazir", 2, "3/8"), ("fiveleaper", 5, "1/243")] {
        let found = solve_for(&piece.parse().unwrap(), "exact", &board("rect", 8, 8), CORNER, k);
        assert_eq!(found.fraction.unwrap().to_string(), fraction);
    }
    let (fiveleaper, chessboard) = ("fiveleaper".parse().unwrap(), board("rect", 8, 8));
    for (solver, k) in TABULATING.iter().map(|&solver| (solver, 3000)).chain([("spectral", 1_000_000_000_000)]) {
        let truth = Probability { log10: -(k as f64) * 3f64.log10(), ..0.0.into() };
        assert_close(solver, k, &solve_for(&fiveleaper, solver, &chessboard, CORNER, k), &truth);
    }
}

#[test]
fn nothing_underflows() {
    let (chessboard, k) = (board("rect", 8, 8), 100_000);
    let truth = solve("memo", &chessboard, CORNER, k);
    assert_eq!((truth.value, truth.log10.round()), (0.0, -12_417.0));
    for solver in ["dp", "dp-plain", "spectral"] {
        assert_close(solver, k, &solve(solver, &chessboard, CORNER, k), &truth);
    }
    // One move back and forth: the chance is 8^-k.
    for solver in DETERMINISTIC {
        let found = solve(solver, &board("rect", 2, 3), CORNER, k);
        assert_close(solver, k, &found, &Probability::scaled(1.0, -300_000));
    }
}

#[test]
fn a_thin_arm_keeps_its_own_rate_of_decay() {
    let found = solve("dp", &board("ell", 6, 8000), Square::new(5, 7999), 2000);
    assert!((found.log10 + 603.895).abs() < 1e-3, "{found:?}");
}

#[test]
fn counts_too_far_apart_for_doubles_take_the_wide_table() {
    // A room of 10x10, and an arm of two rows along which the room's counts overflow before they reach its end.
    let board = Board::from_square_fn(10, 2500, |at| at.row < 2 || at.col < 10);
    let task = Task::probability(&board, Square::new(0, 2499), 2600);
    let truth = solve("exact", &board, task.start, task.k);
    for solver in ["dp", "dp-plain", "spectral"] {
        assert_close(solver, task.k, &solve(solver, &board, task.start, task.k), &truth);
    }
    let never = AtomicBool::new(false);
    let mut no_spare_memory = Budget::until(Instant::now() + Duration::from_secs(3600), None, 0, &never);
    assert_eq!(attempt("dp-plain", &task, &mut no_spare_memory), Err(Stop::MemoryLimit));
}

#[test]
fn a_part_that_no_move_reaches_changes_nothing() {
    let split = Board::from_square_fn(12, 20, |square| square.col >= 8 || (square.row < 3 && square.col < 3));
    for solver in TABULATING {
        assert_close(solver, 5000, &solve(solver, &split, CORNER, 5000), &Probability::scaled(1.0, -10_000));
    }
}

#[test]
fn the_largest_k_is_answered_or_stopped() {
    for solver in ["dp", "exact", "spectral"] {
        assert_eq!(solve(solver, &board("torus", 5, 7), CORNER, MAX_K).value, 1.0);
        assert_eq!(solve(solver, &board("rect", 3, 3), Square::new(1, 1), MAX_K).log10, f64::NEG_INFINITY);
    }
    let ring = board("rect", 3, 3);
    assert_close(
        "spectral",
        MAX_K,
        &solve("spectral", &ring, CORNER, MAX_K),
        &Probability::scaled(1.0, -2 * MAX_K as i64),
    );
    for solver in ["dp", "dp-plain", "memo", "exact", "recursive"] {
        let task = Task::probability(&ring, CORNER, MAX_K);
        Registry::default().solver(solver).unwrap().memory(&task);
        assert_eq!(attempt(solver, &task, &mut Budget::new(Duration::ZERO)), Err(Stop::Timeout), "{solver}");
    }
}

/// Two rooms of 12x12 at the ends of a corridor, the far one with so many more squares along its foot.
fn rooms(more: u32) -> Board {
    Board::from_square_fn(13, 100, |Square { row, col }| match row {
        0..3 => true,
        3..12 => !(12..88).contains(&col),
        _ => col >= 100 - more,
    })
}

#[test]
fn spectral_finds_the_better_room_or_gives_up() {
    let k = 20_001;
    assert_close("spectral", k, &solve("spectral", &rooms(12), CORNER, k), &solve("dp", &rooms(12), CORNER, k));
    // The far room is so little better that no lead brings the knight there.
    let answer = attempt("spectral", &Task::probability(&rooms(1), CORNER, 1_000_000_000), &mut large_budget());
    assert!(matches!(&answer, Ok(Answer::GaveUp(None, why)) if why.starts_with("rounding")), "{answer:?}");
}

#[track_caller]
fn assert_spectral_agrees(other: &str, board: &Board, piece: &Piece, start: Square, k: u64) {
    let [found, truth] = ["spectral", other].map(|solver| solve_for(piece, solver, board, start, k));
    assert_close("spectral", k, &found, &truth);
}

#[test]
fn spectral_agrees_with_dp_under_every_fold() {
    for shape in ["rect", "diamond", "triangle", "ell", "cross", "frame:7", "holes:0.5"] {
        for (rows, cols) in [(46, 46), (47, 47), (44, 50), (45, 48), (4, 300)] {
            let board = board(shape, rows, cols);
            let starts = [board.squares().next(), board.squares().last(), board.squares().nth(37)];
            for (start, k) in starts.into_iter().flatten().zip([800, 801, 803]) {
                assert_spectral_agrees("dp", &board, Piece::KNIGHT, start, k);
            }
            for (piece, k) in [("camel", 301), ("king", 300), ("zebra", 303), ("1:1", 301)] {
                assert_spectral_agrees("dp", &board, &piece.parse().unwrap(), starts[1].unwrap(), k);
            }
        }
    }
}

#[test]
fn spectral_has_the_decay_of_a_path_at_any_k() {
    // On two rows the knight walks a path, whose largest eigenvalue is 2 cos(π / (squares + 1)).
    for squares in (2..60).chain([150]) {
        let angle = std::f64::consts::PI / f64::from(squares + 1);
        let log_rate = 0.25f64.ln() + (-2.0 * (angle / 2.0).sin().powi(2)).ln_1p();
        let log_weight = (2.0 * (1.0 + angle.cos()) / f64::from(squares + 1)).ln();
        for k in [1_000_000_000_000, MAX_K] {
            let found = solve("spectral", &board("rect", 2, 2 * squares), CORNER, k).log10 * std::f64::consts::LN_10;
            // A path of an odd length adds the least eigenvalue's share.
            let least = if squares % 2 == 1 { (2.0 / (1.0 + angle.cos())).ln() } else { 0.0 };
            let error = found - (k as f64 * log_rate + log_weight + least);
            assert!(error.abs() < 4e-15 * k as f64, "{squares} squares, k = {k}: {error}");
        }
    }
}

#[test]
fn nodes_are_calls_on_the_board() {
    let nodes = |solver| {
        let mut budget = large_budget();
        attempt(solver, &Task::probability(&board("rect", 3, 3), CORNER, 4), &mut budget).unwrap();
        budget.nodes()
    };
    // On a ring, t moves reach t + 1 squares, and each makes two calls.
    assert_eq!([nodes("recursive"), nodes("memo")], [1 + 2 + 4 + 8 + 16, 1 + 2 * (1 + 2 + 3 + 4)]);
}

#[test]
fn monte_carlo_draws_are_pinned() {
    let found = solve("monte-carlo:1e4", &board("rect", 20, 30), Square::new(9, 9), 25);
    assert_eq!(found, Probability::sampled(5057, 10_000));
    assert!(["monte-carlo:0", "monte-carlo:x"].iter().all(|name| Registry::default().solver(name).is_err()));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_solver_counts_the_walks(
        (board, start) in board_and_start(1..=13, 1..=13), piece in pieces(), k in prop_oneof![0..6u64, 0..50u64],
    ) {
        let truth = by_definition(&board, &piece, start, k);
        let solve = |solver| solve_for(&piece, solver, &board, start, k);
        prop_assert_eq!(&solve("exact"), &truth);
        for solver in if k * piece.steps().len() as u64 <= 48 { &DETERMINISTIC } else { TABULATING } {
            assert_close(solver, k, &solve(solver), &truth);
        }
        let sampled = solve("monte-carlo:2000").value;
        prop_assert!((sampled - truth.value).abs() <= 5.0 * (truth.value * (1.0 - truth.value) / 2000.0).sqrt() + 1e-3);
    }

    #[test]
    fn spectral_agrees_with_exact(
        (board, start) in board_and_start(1..=20, 1..=20), piece in pieces(), k in 33..400u64,
    ) {
        assert_spectral_agrees("exact", &board, &piece, start, k);
    }

    #[test]
    fn spectral_agrees_with_dp_on_long_walks(
        (board, start) in board_and_start(1..=12, 1..=40), piece in pieces(), k in 1000..4000u64,
    ) {
        assert_spectral_agrees("dp", &board, &piece, start, k);
    }

    #[test]
    fn one_pass_answers_as_single_solves_do(
        (board, start) in board_and_start(1..=6, 1..=6),
        piece in pieces(),
        all: bool,
        ks in prop::collection::btree_set(0..200u64, 1..4),
    ) {
        let (starts, ks) = (if all { board.squares().collect() } else { vec![start] }, Vec::from_iter(ks));
        let questions = ks.iter().flat_map(|&k| starts.iter().map(move |&start| (k, start)));
        let truths: Vec<_> = questions.map(|(k, start)| (k, solve_for(&piece, "memo", &board, start, k))).collect();
        for solver in ["dp", "dp-plain", "exact"] {
            let (pass, mut found) = (tabulation(solver).unwrap().pass, Vec::new());
            pass(Queries::new(&board, &piece, &starts, &ks), &mut large_budget(), &mut |answer| found.push(answer)).unwrap();
            prop_assert_eq!(found.len(), truths.len());
            found.iter().zip(&truths).for_each(|(found, (k, truth))| assert_close("memo", *k, found, truth));
        }
    }
}
