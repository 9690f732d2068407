//! Construction and counting.

use criterion::Criterion;
use knightsweep::{Answer, Board, Problem, Square, Task};

use super::bench;

pub fn benches(criterion: &mut Criterion) {
    let closed_tours = [(8, 8), (50, 50), (4000, 4000), (3, 1_000_000)].map(|sides| (sides, true));
    let open_tours = [(7, 7), (999, 1001), (4, 1_000_000)].map(|sides| (sides, false));
    for ((rows, cols), closed) in closed_tours.into_iter().chain(open_tours) {
        let board = Board::new("rect", rows, cols, 0).unwrap();
        let task = Task::tour(&board, Square::new(0, cols / 4 * 2), closed);
        bench(criterion, "construct", &format!("{rows}x{cols}"), &task, |answer, _| {
            assert!(matches!(answer, Answer::Tour(path) if path.visited() == board.square_count()));
        });
    }
    for (rows, cols, closed, tours) in [(5, 6, false, 4542), (6, 6, false, 524_486), (6, 6, true, 19_724)] {
        let board = Board::new("rect", rows, cols, 0).unwrap();
        let mut task = Task::tour(&board, Square::new(0, 0), closed);
        task.problem = Problem::Count;
        let label = format!("count {rows}x{cols} {}", if closed { "closed" } else { "open" });
        bench(criterion, "pruned", &label, &task, |answer, _| assert_eq!(*answer, Answer::Count(tours)));
    }
}
