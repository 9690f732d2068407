use proptest::prelude::*;

use super::*;
use crate::board::strategies::{board_and_start, seeded};

/// Plain backtracking, on boards of up to 64 squares.
fn has_tour(board: &Board, start: Square, closed: bool) -> bool {
    fn extend(neighbours: &[u64], at: usize, free: u64, ends: u64) -> bool {
        let mut untried = neighbours[at] & free;
        while untried != 0 {
            let to = untried.trailing_zeros() as usize;
            untried &= untried - 1;
            if extend(neighbours, to, free ^ 1 << to, ends) {
                return true;
            }
        }
        free == 0 && ends >> at & 1 == 1
    }
    let squares: Vec<_> = board.squares().collect();
    let index = |square| squares.binary_search(&square).unwrap();
    let neighbours: Vec<u64> = squares.iter().map(|&at| board.neighbours(at).map(|to| 1 << index(to)).sum()).collect();
    let (all, start) = (u64::MAX >> (64 - squares.len()), index(start));
    let ends = if closed { neighbours[start] } else { all };
    !(closed && squares.len() < 3) && extend(&neighbours, start, all ^ 1 << start, ends)
}

/// Holds every verdict on a board to backtracking, and returns them.
fn sound_verdicts(board: &Board) -> Vec<Option<Verdict>> {
    let existence = Existence::of(board);
    let questions = board.squares().flat_map(|start| [(start, false), (start, true)]);
    let verdicts = questions.map(|(start, closed)| {
        existence.verdict(board, start, closed).inspect(|&verdict| {
            let truth = has_tour(board, start, closed);
            assert_eq!(verdict == Verdict::Tour, truth, "{verdict:?} from {start}, closed {closed}, on {board:?}");
        })
    });
    verdicts.collect()
}

fn small_sides(most_squares: u32) -> impl Iterator<Item = (u32, u32)> {
    (1..=most_squares).flat_map(move |rows| (1..=most_squares / rows).map(move |cols| (rows, cols)))
}

#[test]
fn small_rectangles_are_all_decided_rightly() {
    for (rows, cols) in small_sides(24) {
        assert!(sound_verdicts(&Board::full(rows, cols, Wrap::Flat)).iter().all(Option::is_some));
    }
}

#[test]
fn verdicts_on_small_wrapped_boards_are_sound() {
    for wrap in [Wrap::Cylinder, Wrap::Torus, Wrap::Mobius] {
        small_sides(16).for_each(|(rows, cols)| drop(sound_verdicts(&Board::full(rows, cols, wrap))));
    }
}

#[test]
fn every_mask_of_3x5_is_judged_soundly_and_every_argument_is_used() {
    let mut verdicts = Vec::new();
    for mask in 1..1u32 << 15 {
        verdicts.extend(sound_verdicts(&Board::from_fn(3, 5, |at| mask >> (at.row * 5 + at.col) & 1 == 1)));
    }
    for proof in [DISCONNECTED, UNEVEN_COLOURS, RARER_COLOUR, DEAD_END, DEAD_ENDS, DEAD_END_COLOUR, FORCED_MOVES] {
        assert!(verdicts.contains(&Some(Verdict::NoTour(proof))), "{proof}");
    }
}

#[test]
fn a_board_that_is_one_cycle_has_a_tour() {
    let ring = Board::new("frame:1", 3, 3, 0).unwrap();
    assert!(sound_verdicts(&ring).iter().all(|&verdict| verdict == Some(Verdict::Tour)));
}

#[test]
fn an_error_from_work_stops_the_summing_up() {
    let board = Board::new("cross", 30, 30, 0).unwrap();
    assert!(Existence::try_of(&board, |_| Err(())).is_err());
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn verdicts_on_random_boards_are_sound((board, _) in board_and_start(3..=5, 3..=6)) {
        if !board.is_full() && board.square_count() <= 22 {
            sound_verdicts(&board);
        }
    }
}
