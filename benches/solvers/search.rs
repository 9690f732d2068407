//! The solvers that take any board.

use criterion::Criterion;
use knightsweep::{Answer, Board, Problem, Task};

use crate::bench;

pub fn benches(criterion: &mut Criterion) {
    for (shape, side) in [("cross", 8), ("disc", 48), ("balanced-holes:0.02", 100), ("frame", 500), ("cross", 500)] {
        let board = Board::new(shape, side, side, 0).unwrap();
        for solver in ["pruned", "rotation", "auto"] {
            bench(criterion, solver, &format!("{shape} {side} closed"), &closed_tour(&board), |answer, _| {
                assert!(matches!(answer, Answer::Tour(path) if path.visited() == board.square_count()));
            });
        }
    }

    let ring = Board::new("frame:2", 500, 500, 0).unwrap();
    bench(criterion, "pruned", "frame:2 500 closed", &closed_tour(&ring), |answer, _| {
        assert!(matches!(answer, Answer::NoTour(_)));
    });

    // OEIS A001230, doubled for the two directions.
    let board = Board::new("rect", 6, 6, 0).unwrap();
    let mut count = closed_tour(&board);
    count.problem = Problem::Count;
    bench(criterion, "pruned", "count 6 closed", &count, |answer, _| assert_eq!(*answer, Answer::Count(19_724)));
}

fn closed_tour(board: &Board) -> Task<'_> {
    Task::tour(board, board.squares().next().unwrap(), true)
}
