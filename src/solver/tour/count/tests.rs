use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::board::strategies::{board_and_start, seeded};
use crate::board::{Board, Square};

fn count(board: &Board, start: Square, closed: bool) -> u64 {
    count_tours(&Task::tour(board, start, closed), &mut Budget::new(Duration::from_secs(3600))).unwrap()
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
        if tours > 100_000 {
            continue;
        }
        let board = Board::new("rect", rows, cols, 0).unwrap();
        let starts = board.squares().take(if starts == "all" { usize::MAX } else { 1 });
        assert_eq!(starts.map(|start| count(&board, start, closed)).sum::<u64>(), tours, "{rows}x{cols}, {source}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn counts_match_plain_backtracking((board, start) in board_and_start(1..=5, 1..=5), closed: bool) {
        if board.square_count() <= if board.is_full() { 10 } else { 20 } {
            let expected = count_by_backtracking(&Task::tour(&board, start, closed), &mut vec![start]);
            prop_assert_eq!(count(&board, start, closed), expected);
        }
    }
}
