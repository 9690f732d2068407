//! Tests of counting, against published counts and against plain backtracking.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::*;
use crate::board::{Board, Piece, SeededRng, Square};
use crate::solver::tour::frontier::{Layer, Schedule, StepBuilder, Sweeper};
use crate::solver::tour::graph::Vertex;
use crate::solver::tour::small_tasks::for_small_tasks;
use crate::solver::{SharedProgress, heap};

const CORNER: Square = Square::new(0, 0);

fn budget_of(spare_memory: u64) -> Budget<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Budget::until(Instant::now() + Duration::from_secs(3600), None, spare_memory, &NEVER)
}

fn budget() -> Budget<'static> {
    budget_of(u64::MAX)
}

fn count(task: &Task) -> TourCount {
    count_tours(task, &mut budget()).unwrap().tours().unwrap()
}

fn rectangle(rows: u32, cols: u32) -> Board {
    Board::new("rect", rows, cols, 0).unwrap()
}

#[test]
fn counts_match_the_published_ones_from_each_start_and_from_any() {
    let mut table = csv::Reader::from_reader(&include_bytes!("../../../../tests/data/tour-counts.csv")[..]);
    for row in table.deserialize() {
        let (rows, cols, closed, starts, tours, source): (u32, u32, bool, String, u64, String) = row.unwrap();
        let board = rectangle(rows, cols);
        let from = |start| count(&Task::tour(&board, start, closed)).to_u64().unwrap();
        let is_total = starts == "all";
        if !is_total || rows < 6 {
            let starts = board.squares().take(if is_total { usize::MAX } else { 1 });
            assert_eq!(starts.map(from).sum::<u64>(), tours, "{rows}x{cols}, {source}");
        }
        let total = if is_total { tours } else { tours * board.square_count() };
        assert_eq!(count(&Task::tour(&board, CORNER, closed).with_any_start()), total.into(), "{rows}x{cols}");
    }
}

#[test]
fn large_counts_and_those_of_other_pieces_match_the_published_ones() {
    let mut table = csv::Reader::from_reader(&include_bytes!("../../../../tests/data/large-counts.csv")[..]);
    for row in table.deserialize() {
        let (piece, rows, cols, closed, starts, tours, source): (String, u32, u32, bool, String, String, String) =
            row.unwrap();
        let (board, piece) = (rectangle(rows, cols), piece.parse::<Piece>().unwrap());
        let task = Task { any_start: starts == "all", ..Task::tour(&board, CORNER, closed).with_piece(&piece) };
        assert_eq!(count(&task).to_string(), tours, "{} on {rows}x{cols}, {source}", piece.name());
    }
}

#[test]
fn both_methods_match_plain_backtracking_for_every_piece_start_and_end() {
    for_small_tasks(3000, |task, tours| {
        assert_eq!(count(task), (tours.len() as u64).into(), "{task:?}");
        if task.board.square_count() > 2 && !(task.closed && task.any_start) {
            // Call both methods directly, since the quick proofs would answer most boards that have no tour.
            let (task, budget) = (&normalised(task), &mut budget());
            assert_eq!(count_by_frontier(task, budget), Ok(Some(tours.len().into())), "{task:?}");
            assert_eq!(
                depth_first::count(Graph::new(task, budget).unwrap(), budget),
                Ok(tours.len() as u64),
                "{task:?}"
            );
        }
    });
}

#[test]
fn a_long_board_has_the_same_count_upright_and_the_sum_of_those_to_each_end() {
    let [flat, upright] = [rectangle(3, 50), rectangle(50, 3)];
    let task = Task::tour(&flat, Square::new(0, 2), false);
    let tours = count(&task);
    assert!(matches!(tours.clone().into(), Answer::LargeCount(_)));
    assert_eq!(count(&Task::tour(&upright, Square::new(2, 0), false)), tours);
    assert_eq!(flat.squares().map(|end| count(&task.with_end(end)).0).sum::<BigUint>(), tours.0);
}

#[test]
fn too_little_memory_costs_work_and_no_tours() {
    let board = rectangle(6, 8);
    let (task, mut ample) = (Task::tour(&board, CORNER, true), budget());
    let expected = count_tours(&task, &mut ample);
    let spare_memory = (u64::MAX - ample.spare_memory()) * 3 / 4;
    let mut scant = budget_of(spare_memory);
    heap::restart_count();
    assert_eq!(count_tours(&task, &mut scant), expected);
    assert!(heap::peak_bytes().unwrap() <= count_memory(&task) + spare_memory);
    assert!(scant.nodes() > ample.nodes());

    let mut provisional = budget_of(spare_memory);
    provisional.can_retry_with_more_memory = true;
    assert_eq!(count_tours(&task, &mut provisional), Err(Stop::MemoryLimit));
}

#[test]
fn any_plan_gives_the_same_count_whole_or_in_parts() {
    let mut split_counts = 0;
    for_small_tasks(1500, |task, tours| {
        if task.board.square_count() < 3 || (task.closed && task.any_start) {
            return;
        }
        let (task, budget) = (&normalised(task), &mut budget());
        let graph = Graph::new(task, budget).unwrap().with_one_hub(budget).unwrap();
        let Some(moves) = UsableMoves::of(&graph, budget).unwrap() else { return };
        let cycles = if graph.fixed_edge().is_some() { tours.len() } else { tours.len() / 2 };
        for plan in plan::random(task.board, &moves, &mut SeededRng::new("plans", &[task.seed]), budget) {
            let pairs = (plan.schedules[0].cut.len() - usize::from(!task.closed)) / 2;
            for depth in 0..=pairs.min(2) {
                assert_eq!(count_cycles(&moves, &plan, depth, budget), Ok(cycles.into()), "{task:?}");
                split_counts += usize::from(depth > 0 && cycles > 0);
            }
        }
    });
    assert!(split_counts > 200, "{split_counts}");
}

#[test]
fn progress_rises_to_near_the_end() {
    let (board, progress) = (rectangle(6, 7), SharedProgress::default());
    let share = || progress.lock().unwrap().share();
    let mut budget = budget();
    budget.progress = Some(&progress);
    let task = Task::tour(&board, CORNER, true);
    assert_eq!(count_tours(&task, &mut budget), Ok(Answer::Count(2_135_276)));
    assert!(share() > 0.8, "{}", share());
    // Work that begins again must not keep the share of the work before.
    budget.take_back_nodes(0);
    assert_eq!(count_tours(&task, &mut budget.with_node_limit(1000)), Err(Stop::NodeLimit));
    assert!(share() > 0.0 && share() < 0.3, "{}", share());
}

#[test]
fn a_count_that_no_split_fits_into_the_memory_says_so() {
    let board = rectangle(6, 40);
    assert_eq!(count_tours(&Task::tour(&board, CORNER, true), &mut budget_of(0)), Err(Stop::MemoryLimit));
}

#[test]
fn a_state_may_have_more_matchings_than_one_word_can_number() {
    // The only tour zigzags between the rows, so every lower square ends a path once the upper row is processed.
    let (board, wazir, budget) = (rectangle(2, 24), "wazir".parse().unwrap(), &mut budget());
    let task = Task::tour(&board, Square::new(1, 0), false).with_piece(&wazir).with_end(Square::new(1, 23));
    let graph = Graph::new(&task, budget).unwrap().with_one_hub(budget).unwrap();
    let moves = UsableMoves::of(&graph, budget).unwrap().unwrap();
    let processed = (0..24).chain((0..24).map(|col| 24 + col * 7 % 24)).map(Vertex).collect();
    let schedule = Schedule { processed, decided: Vec::new(), cut: Vec::from_iter(moves.hub()) };
    let (tracker, mut sweeper, mut most_ends) = (&mut MemoryTracker::new(budget), Sweeper::default(), 0);
    let mut layer = Layer::first(true, tracker).unwrap();
    for step in StepBuilder::new(&moves, &schedule) {
        layer = sweeper.advance(layer, &step, tracker).unwrap();
        most_ends = layer.groups().fold(most_ends, |most, (_, group)| most.max(group.ends));
    }
    assert!(most_ends > 20);
    assert_eq!(Vec::from_iter(layer.groups().map(|(_, group)| group.words)), [[0, 1]]);
}

#[test]
fn a_board_too_wide_for_a_state_is_searched_until_its_limit() {
    let board = rectangle(40, 40);
    let task = Task::tour(&board, CORNER, false);
    assert_eq!(count_by_frontier(&task, &mut budget()), Ok(None));
    assert_eq!(count_tours(&task, &mut budget().with_node_limit(1000)), Err(Stop::NodeLimit));
}
