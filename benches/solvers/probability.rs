//! The probability solvers.

use criterion::Criterion;
use knightsweep::{Answer, Board, Square, Task};

use super::bench;

/// Solver, shape, side, the start's row and column, k, the answer's logarithm and the error allowed in it.
const CASES: [(&str, &str, u32, u32, u64, f64, f64); 11] = [
    ("dp", "rect", 8, 0, 30, -4.243252648358295, 1e-12),
    ("dp", "rect", 100, 0, 2000, -4.624206880055312, 1e-12),
    ("dp", "rect", 500, 0, 1000, -3.3298838513107762, 1e-12),
    ("dp", "holes:0.01", 500, 250, 1000, -3.065327018222021, 1e-12),
    ("dp-plain", "rect", 100, 0, 2000, -4.624206880055312, 1e-12),
    ("recursive", "rect", 8, 0, 8, -1.510561204770333, 1e-12),
    ("memo", "rect", 8, 0, 30, -4.243252648358295, 1e-12),
    ("exact", "rect", 8, 0, 2000, -248.85378433053424, 1e-12),
    ("monte-carlo", "rect", 8, 0, 8, -1.510561204770333, 0.04),
    ("spectral", "rect", 100, 0, 100_000, -106.50650399346098, 1e-9),
    ("spectral", "rect", 100, 0, 1_000_000_000_000, -1039615279.172186, 2e-3),
];

/// Solver, piece and the answer's logarithm, for 1,000 moves from the corner of 100x100.
const PIECE_CASES: [(&str, &str, f64); 5] = [
    ("dp", "zebra", -4.843838873299017),
    ("dp", "camel", -4.357530219625235),
    ("dp", "king", -3.0735946945467747),
    ("dp", "fiveleaper", -6.871784129668686),
    ("spectral", "zebra", -4.843838873299017),
];

fn bench_chance(criterion: &mut Criterion, solver: &str, label: &str, task: &Task, log10: f64, error: f64) {
    bench(criterion, solver, &format!("{label} k={}", task.k), task, |answer, _| {
        assert!(matches!(answer, Answer::Probability(found) if (found.log10() - log10).abs() < error), "{answer:?}");
    });
}

pub fn benches(criterion: &mut Criterion) {
    for (solver, shape, side, start, k, log10, error) in CASES {
        let board = Board::new(shape, side, side, 0).unwrap();
        let task = Task::probability(&board, Square::new(start, start), k);
        bench_chance(criterion, solver, &format!("{shape} {side}x{side}"), &task, log10, error);
    }
    for (solver, piece, log10) in PIECE_CASES {
        let (board, piece) = (Board::new("rect", 100, 100, 0).unwrap(), piece.parse().unwrap());
        let task = Task::probability(&board, Square::new(0, 0), 1000).with_piece(&piece);
        bench_chance(criterion, solver, &format!("{piece} 100x100"), &task, log10, 1e-9);
    }
}
