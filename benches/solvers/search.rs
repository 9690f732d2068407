//! The solvers that take any board.

use criterion::Criterion;
use knightsweep::{Answer, Board, Task};

use crate::bench;

pub fn benches(criterion: &mut Criterion) {
    for (shape, side) in [("cross", 8), ("disc", 48), ("balanced-holes:0.1", 40), ("frame", 500), ("cross", 500)] {
        let board = Board::new(shape, side, side, 0).unwrap();
        let task = Task::tour(&board, board.squares().next().unwrap(), true);
        for solver in ["pruned", "rotation", "auto"] {
            bench(criterion, solver, &format!("{shape} {side} closed"), &task, |answer, _| {
                assert!(matches!(answer, Answer::Tour(path) if path.visited() == board.square_count()));
            });
        }
    }
}
