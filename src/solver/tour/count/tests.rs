use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::board::Square;
use crate::board::strategies::{board_and_start, seeded};

fn budget() -> Budget<'static> {
    Budget::new(Duration::from_secs(3600))
}

fn count(board: &Board, start: Square, closed: bool) -> u64 {
    saturating_count(&Task::tour(board, start, closed), &mut budget()).unwrap()
}

/// The counts of each method on its own: one by one, then by frontier with either state and with little or no room.
fn count_in_every_way(task: &Task) -> Vec<u64> {
    let budget = &mut budget();
    let graph = CountGraph::of(task, budget).unwrap();
    let order = order::choose(&graph, u128::WIDTH as usize, budget).unwrap().unwrap();
    let (steps, width) = steps::plan(&graph, &order, budget).unwrap();
    let mut counts = vec![paths::count(&graph, budget)];
    counts.extend([0, 100, 1 << 20].map(|room| frontier::count::<u128>(&steps, room, budget)));
    if width <= u64::WIDTH {
        counts.push(frontier::count::<u64>(&steps, 100, budget));
    }
    counts.into_iter().map(Result::unwrap).collect()
}

fn count_by_backtracking(task: &Task, path: &mut Vec<Square>) -> u64 {
    let mut onward = task.board.neighbours(path[path.len() - 1]);
    if path.len() as u64 == task.board.square_count() {
        return u64::from(!task.closed || (path.len() > 2 && onward.any(|to| to == task.start)));
    }
    let mut tours = 0;
    for to in onward {
        if !path.contains(&to) {
            path.push(to);
            tours += count_by_backtracking(task, path);
            path.pop();
        }
    }
    tours
}

#[test]
fn counts_match_the_published_ones() {
    let mut table = csv::Reader::from_reader(&include_bytes!("../../../../tests/data/tour-counts.csv")[..]);
    for row in table.deserialize() {
        let (rows, cols, closed, starts, tours, source): (u32, u32, bool, String, u64, String) = row.unwrap();
        let board = Board::new("rect", rows, cols, 0).unwrap();
        let starts = board.squares().take(if starts == "all" { usize::MAX } else { 1 });
        assert_eq!(starts.map(|start| count(&board, start, closed)).sum::<u64>(), tours, "{rows}x{cols}, {source}");
    }
}

#[test]
fn a_long_board_has_the_same_count_upright() {
    let [flat, upright] = [(3, 30), (30, 3)].map(|(rows, cols)| Board::new("rect", rows, cols, 0).unwrap());
    let tours = count(&flat, Square::new(0, 2), false);
    assert!(tours > 1 << 40);
    assert_eq!(count(&upright, Square::new(2, 0), false), tours);
}

#[test]
fn a_count_past_64_bits_gives_no_number() {
    let board = Board::new("rect", 3, 60, 0).unwrap();
    let answer = count_tours(&Task::tour(&board, Square::new(0, 0), true), &mut budget());
    assert_eq!(answer, Ok(Answer::GaveUp(None, "the count does not fit in 64 bits".into())));
}

#[test]
fn a_board_too_wide_for_a_state_is_searched_until_its_limit() {
    let board = Board::new("rect", 30, 30, 0).unwrap();
    let task = Task::tour(&board, Square::new(0, 0), false);
    assert_eq!(
        order::choose(&CountGraph::of(&task, &mut budget()).unwrap(), u128::WIDTH as usize, &mut budget()),
        Ok(None)
    );
    assert_eq!(count_tours(&task, &mut budget().with_node_limit(1000)), Err(Stop::NodeLimit));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn counts_match_plain_backtracking((board, start) in board_and_start(1..=5, 1..=5), closed: bool) {
        if board.square_count() <= if board.is_full() { 10 } else { 20 } {
            let expected = count_by_backtracking(&Task::tour(&board, start, closed), &mut vec![start]);
            prop_assert_eq!(count(&board, start, closed), expected);
        }
    }

    #[test]
    fn every_method_gives_the_same_count((board, start) in board_and_start(3..=6, 3..=7), closed: bool) {
        let is_small = (2..=if board.wrap() == Wrap::Flat { 28 } else { 12 }).contains(&board.square_count());
        if is_small && !matches!(Existence::of(&board).verdict(&board, start, closed), Some(Verdict::NoTour(_))) {
            let counts = count_in_every_way(&Task::tour(&board, start, closed));
            prop_assert_eq!(vec![count(&board, start, closed); counts.len()], counts);
        }
    }
}
