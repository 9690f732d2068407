//! Backtracking and the Warnsdorff family. Each label ends with its nodes, so the time per node can be compared
//! across orders, rules, shapes and sizes.

use criterion::Criterion;
use knightsweep::{Answer, Board, Problem, Registry, Square, Task};

use super::bench;

/// Whether the solver finds a tour, and in how many nodes.
#[derive(Clone, Copy)]
enum Ends {
    Tour(u64),
    Without(u64),
}
use Ends::{Tour, Without};

/// Built-in rules as formulas, so that their paths are known and their times can be compared.
pub fn with_formulas(registry: Registry) -> Registry {
    let center = "-((row - (rows-1)/2)**2 + (col - (cols-1)/2)**2)";
    let registry =
        registry.with_formula("center-formula", center).unwrap().with_formula("pohl-formula", "pohl").unwrap();
    let registry = registry.with_strategy("center", &["degree", center]).unwrap();
    registry.with_strategy("ahead", &["dead_ends(2)", "degree", center]).unwrap()
}

/// Solver, shape, rows, columns, move order and outcome, from the corner.
const CASES: &[(&str, &str, u32, u32, &str, Ends)] = &[
    ("backtracking", "rect", 8, 8, "reading", Tour(17_739_768)),
    ("backtracking", "rect", 8, 8, "43218765", Tour(8_250_733)),
    ("backtracking", "rect", 4, 4, "reading", Without(2223)),
    ("backtracking", "rect", 6, 6, "reading", Tour(183_635)),
    ("backtracking", "rect", 9, 9, "reading", Tour(99_295_391)),
    ("backtracking", "cylinder", 4, 6, "reading", Tour(339_606)),
    ("backtracking", "mobius", 9, 9, "12345678", Tour(3_904_513)),
    ("backtracking", "frame:2", 12, 12, "reading", Without(1_856_543)),
    ("warnsdorff", "rect", 8, 8, "reading", Tour(64)),
    ("warnsdorff", "rect", 1000, 1000, "reading", Without(956_024)),
    ("warnsdorff", "rect", 1000, 1000, "56781234", Without(808_850)),
    ("warnsdorff", "torus", 8, 8, "56781234", Tour(64)),
    ("warnsdorff", "torus", 1000, 1000, "56781234", Tour(1_000_000)),
    ("warnsdorff", "mobius", 1000, 1000, "56781234", Without(999_947)),
    ("warnsdorff", "holes:0.01", 1000, 1000, "56781234", Without(115_007)),
    ("warnsdorff:center", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff:center", "cross", 1000, 1000, "56781234", Tour(556_444)),
    ("warnsdorff:center", "cylinder", 1000, 1000, "56781234", Tour(1_000_000)),
    ("warnsdorff:center", "rect", 8, 8, "reading", Tour(64)),
    ("warnsdorff:center-formula", "rect", 8, 8, "reading", Tour(64)),
    ("warnsdorff:center-formula", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff:center-formula", "cylinder", 1000, 1000, "56781234", Tour(1_000_000)),
    ("warnsdorff:pohl-formula", "rect", 1000, 1000, "reading", Without(999_775)),
    ("strategy:center", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("strategy:ahead", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff:roth", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff:roth+random", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff:pohl", "rect", 1000, 1000, "reading", Without(999_775)),
    ("warnsdorff:random", "rect", 1000, 1000, "reading", Without(92_959)),
    ("warnsdorff:squirrel-cull", "rect", 1000, 1000, "reading", Tour(1_000_000)),
    ("warnsdorff-backtracking", "frame:2", 12, 12, "reading", Without(1_856_543)),
    ("warnsdorff-backtracking:roth", "rect", 428, 428, "56781234", Tour(184_652)),
];

/// Solver, piece, side and outcome, on a square board from its corner.
const PIECE_CASES: &[(&str, &str, u32, Ends)] = &[
    ("warnsdorff", "zebra", 1000, Without(729_226)),
    ("warnsdorff", "king", 1000, Tour(1_000_000)),
    ("warnsdorff:center", "zebra", 1000, Tour(1_000_000)),
    ("warnsdorff:center-formula", "zebra", 1000, Tour(1_000_000)),
    ("backtracking", "camel", 7, Without(1_567_759)),
];

fn bench_tour(criterion: &mut Criterion, solver: &str, label: &str, task: &Task, ends: Ends) {
    let (Tour(expected) | Without(expected)) = ends;
    bench(criterion, solver, &format!("{label} {expected}"), task, |answer, nodes| {
        assert_eq!((matches!(answer, Answer::Tour(_)), nodes), (matches!(ends, Tour(_)), expected));
    });
}

pub fn benches(criterion: &mut Criterion) {
    for &(solver, shape, rows, cols, order, ends) in CASES {
        let board = Board::new(shape, rows, cols, 0).unwrap();
        let task = Task::tour(&board, board.squares().next().unwrap(), false).with_order(order).unwrap();
        bench_tour(criterion, solver, &format!("{shape} {rows}x{cols} {order}"), &task, ends);
    }
    for &(solver, piece, side, ends) in PIECE_CASES {
        let (board, piece) = (Board::new("rect", side, side, 0).unwrap(), piece.parse().unwrap());
        let task = Task::tour(&board, Square::new(0, 0), false).with_piece(&piece);
        bench_tour(criterion, solver, &format!("{piece} {side}x{side}"), &task, ends);
    }

    let board = Board::new("rect", 5, 5, 0).unwrap();
    let mut task = Task::tour(&board, Square::new(0, 0), false);
    task.problem = Problem::Count;
    bench(criterion, "backtracking", "count 5x5 1735079", &task, |answer, nodes| {
        assert_eq!((answer, nodes), (&Answer::Count(304), 1_735_079));
    });
}
