//! Tests of the contract that every solver in the registry must keep: legal and repeatable answers, exact limits, and
//! memory within the estimate.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::check::{check_path_of, check_tour_of};
use super::expr::Formula;
use super::param::{Count, Setting};
use super::probability::{Queries, tabulation};
use super::tour::{self, Portfolio, PortfolioEntry};
use super::{Accuracy, Answer, Budget, NEVER_INTERRUPTED, Problem, RULE_VARIABLES, Registry, Solver, Stop, Task, heap};
use crate::board::strategies::{any_piece, board_and_start, order, seeded};
use crate::board::{Board, Piece, Square};

/// A solver with one of its problems, and its name.
type Subject = (Problem, String, Arc<dyn Solver>);

/// Each solver and example variant, once for each of its problems.
fn every_solver() -> Vec<Subject> {
    let registry = Registry::default().with_formula("tabled", "(row - 2)**2 * abs(col - 1) + row * pohl").unwrap();
    let registry = with_strategies(registry);
    let mut all = Vec::new();
    for (about, family) in registry.families() {
        let examples = family.variants.iter().flat_map(|variants| variants.examples);
        for name in examples.map(|example| format!("{}:{example}", about.name)).chain([about.name.clone()]) {
            let solver = registry.solver(&name).unwrap();
            assert_eq!(solver.about().name, name);
            all.extend(about.problems.iter().map(|&problem| (problem, name.clone(), solver.clone())));
        }
    }
    for name in ["warnsdorff:tabled", "strategy:ahead", "strategy:patient", "strategy:both"] {
        all.push((Problem::Tour, name.into(), registry.solver(name).unwrap()));
    }
    all
}

fn with_strategies(registry: Registry) -> Registry {
    let mut registry = registry.with_strategy("ahead", &["dead_ends(3)", "degree", "row + col"]).unwrap();
    let noisy = Formula::parse("degree + 2 * random", &RULE_VARIABLES).unwrap();
    registry.add_strategy(tour::Strategy::new("strategy:patient".into(), &[noisy], Count::Fixed(1), Count::Fixed(2)));
    let entry = |name, node_limit| PortfolioEntry {
        solver: registry.solver(name).unwrap(),
        setting: Setting::default(),
        node_limit,
    };
    let entries =
        vec![entry("warnsdorff:squirrel-cull", None), entry("strategy:ahead", None), entry("backtracking", Some(50))];
    registry.add_strategy(Portfolio { name: "strategy:both".into(), entries });
    registry
}

fn solve(solver: &dyn Solver, task: &Task, node_limit: u64) -> (Result<Answer, Stop>, u64) {
    let mut budget = Budget::new(Duration::from_secs(3600)).with_node_limit(node_limit);
    (solver.solve(task, &mut budget), budget.nodes())
}

#[test]
fn a_long_solve_stops_at_its_deadline_and_on_an_interrupt() {
    let board = Board::new("rect", 600, 600, 0).unwrap();
    for (problem, name, solver) in every_solver() {
        let task = Task { problem, ..Task::probability(&board, Square::new(0, 0), 500) };
        for (stop, time) in [(Stop::Timeout, 0), (Stop::Interrupted, 3600)] {
            let interrupt = AtomicBool::new(stop == Stop::Interrupted);
            let mut budget = Budget::until(Instant::now() + Duration::from_secs(time), None, u64::MAX, &interrupt);
            let advice =
                "ended before its budget read the clock; report set-up that grows with the board to Budget::work";
            assert_eq!(solver.solve(&task, &mut budget).err(), Some(stop), "{name} {advice}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn answers_are_legal_repeatable_and_independent_of_unused_axes(
        (board, start) in board_and_start(1..=7, 1..=7), closed: bool, order in order(), seed in 0..100u64,
    ) {
        for (problem, name, solver) in every_solver() {
            let task = Task { problem, k: 3, order, seed, ..Task::tour(&board, start, closed) };
            let solved = solve(&*solver, &task, 20_000);
            match &solved.0 {
                Ok(Answer::Tour(path)) => prop_assert_eq!(check_tour_of(&task, path), Ok(()), "{}", name),
                Ok(Answer::GaveUp(Some(path), _)) => prop_assert_eq!(check_path_of(&task, path), Ok(()), "{}", name),
                _ => {}
            }
            let (about, plain) = (solver.about(), Task::tour(&board, start, closed));
            let twin = Task {
                seed: if about.seeded { seed } else { plain.seed },
                order: if about.ordered { order } else { plain.order },
                ..task
            };
            prop_assert_eq!(solve(&*solver, &twin, 20_000), solved, "{}", name);
        }
    }

    #[test]
    fn the_node_limit_is_exact(
        (board, start) in board_and_start(1..=6, 1..=6), closed: bool, other in prop::option::weighted(0.3, any_piece()),
    ) {
        for (problem, name, solver) in every_solver() {
            let task = Task { problem, k: 3, piece: other.as_ref().unwrap_or(Piece::KNIGHT), ..Task::tour(&board, start, closed) };
            if let (Ok(answer), nodes @ 1..) = solve(&*solver, &task, 50_000) {
                prop_assert_eq!(solve(&*solver, &task, nodes), (Ok(answer), nodes), "{}", &name);
                prop_assert_eq!(solve(&*solver, &task, nodes - 1), (Err(Stop::NodeLimit), nodes - 1), "{}", name);
            }
        }
    }
}

/// Counts the tours that extend a path, by brute force.
fn tours_from(task: &Task, path: &mut Vec<Square>) -> u64 {
    if path.len() as u64 == task.board.square_count() {
        return check_tour_of(task, &path.clone().into()).is_ok().into();
    }
    let mut tours = 0;
    for to in task.neighbours(path[path.len() - 1]) {
        if !path.contains(&to) {
            path.push(to);
            tours += tours_from(task, path);
            path.pop();
        }
    }
    tours
}

fn chance(task: &Task, at: Square, k: u64) -> f64 {
    let landings = task.piece.steps().iter().filter_map(|&step| task.board.landing(at, step));
    if k == 0 { 1.0 } else { landings.map(|to| chance(task, to, k - 1)).sum::<f64>() / task.piece.steps().len() as f64 }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_solver_is_wrong_for_any_piece_start_or_end(
        (board, start) in prop_oneof![board_and_start(1..=2, 1..=3), board_and_start(1..=3, 1..=2)],
        piece in any_piece(), order in order(), closed: bool, is_from_any: bool, end: Option<Index>,
    ) {
        let squares = Vec::from_iter(board.squares());
        let end = end.filter(|_| !closed).map(|index| *index.get(&squares));
        let tour = Task { piece: &piece, order, end, ..Task::tour_from(&board, (!is_from_any).then_some(start), closed) };
        let tours: u64 = squares.iter().map(|&first| tours_from(&tour, &mut vec![first])).sum();
        for (problem, name, solver) in every_solver() {
            let task = match problem {
                Problem::Probability => Task::probability(&board, start, 2).with_piece(&piece),
                _ => Task { problem, ..tour },
            };
            let (about, answer) = (solver.about(), solve(&*solver, &task, 1_000_000).0.unwrap());
            prop_assert!(about.scope.unsupported_reason(&task).is_none() || matches!(answer, Answer::Unsupported(_)), "{}", name);
            match &answer {
                Answer::Tour(path) => prop_assert_eq!(check_tour_of(&task, path), Ok(()), "{}", name),
                Answer::GaveUp(Some(path), _) => prop_assert_eq!(check_path_of(&task, path), Ok(()), "{}", name),
                Answer::GaveUp(None, _) | Answer::Unsupported(_) => {}
                Answer::NoTour(_) => prop_assert_eq!(tours, 0, "{}", name),
                Answer::Probability(found) => {
                    let tolerance = if matches!(about.accuracy, Accuracy::Sampled { .. }) { 0.25 } else { 1e-9 };
                    prop_assert!((found.value() - chance(&task, start, 2)).abs() <= tolerance, "{}", name);
                }
                count => prop_assert_eq!(count.tours(), Some(tours.into()), "{}", name),
            }
        }
    }
}

/// Values of k on both sides of the sizes at which solvers change their method.
const MOVES: [u64; 14] = [0, 1, 2, 3, 8, 31, 33, 64, 201, 1500, 70_000, 140_001, 1_000_000_000, 1_000_000_000_000_000];
/// A short time limit. The memory bound holds wherever a solve is cut off, so a slow machine cannot fail a test.
const BRIEF: Duration = Duration::from_millis(3);
const CORNER: Square = Square::new(0, 0);

/// The registry's solvers, and chains of users' rules.
static SOLVERS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let registry = Registry::default().with_tie_break("north", "", |to| to.square.row.into());
    let registry = registry.with_formula("off", "-((row - a*rows)**2 + (col - cols/3)**2)").unwrap();
    let registry = registry.with_formula("late", "step * pohl + abs(row - from_col)").unwrap();
    let mut solvers = every_solver();
    for family in ["warnsdorff", "warnsdorff-backtracking"] {
        for chain in ["north", "late", "off@a=0.25", "off+north+late+random@a=1"] {
            let name = format!("{family}:{chain}");
            solvers.push((Problem::Tour, name.clone(), registry.solver(&name).unwrap()));
        }
    }
    solvers
});

#[derive(Clone, Copy, Debug)]
struct TestLimits {
    time: Duration,
    nodes: Option<u64>,
    spare_memory: u64,
}

impl TestLimits {
    fn of(time: Duration) -> Self {
        Self { time, nodes: None, spare_memory: u64::MAX }
    }

    /// The bytes that `work` held at its peak, beyond those that it reserved.
    fn unreserved_peak<T>(self, work: impl FnOnce(&mut Budget) -> Result<T, Stop>) -> u64 {
        let mut budget = Budget::until(Instant::now() + self.time, self.nodes, self.spare_memory, &NEVER_INTERRUPTED);
        heap::restart_count();
        drop(work(&mut budget));
        let reserved = self.spare_memory - budget.spare_memory();
        heap::peak_bytes().unwrap().saturating_sub(reserved)
    }
}

fn limits() -> impl Strategy<Value = TestLimits> {
    let nodes = select(&[None, None, None, Some(1), Some(50), Some(2000)][..]);
    (nodes, select(&[0, u64::MAX][..])).prop_map(|(nodes, spare_memory)| TestLimits {
        time: BRIEF,
        nodes,
        spare_memory,
    })
}

fn assert_covered(name: &str, solver: &dyn Solver, task: &Task, limits: TestLimits) {
    let (peak, estimate) = (limits.unreserved_peak(|budget| solver.solve(task, budget)), solver.memory(task));
    let Task { problem, board, piece, start, any_start, end, k, closed, .. } = *task;
    let (rows, cols, squares, wrap) = (board.rows(), board.cols(), board.square_count(), board.wrap());
    assert!(
        peak <= estimate,
        "{name} estimates {estimate} bytes and holds {peak}: {problem:?} on {squares} squares of a {wrap:?} \
         {rows}x{cols} from {start} (or any: {any_start}) to {end:?}, {piece}, k = {k}, closed = {closed}"
    );
}

fn assert_all_covered(board: &Board, start: Square, k: u64, closed: bool, limits: TestLimits) {
    assert_all_covered_for(Task::tour(board, start, closed), k, limits);
}

fn assert_all_covered_for(tour: Task, k: u64, limits: TestLimits) {
    for (problem, name, solver) in &*SOLVERS {
        let task = match *problem {
            Problem::Probability => Task::probability(tour.board, tour.start, k).with_piece(tour.piece),
            problem => Task { problem, ..tour },
        };
        assert_covered(name, &**solver, &task, limits);
    }
}

#[test]
fn estimates_cover_degenerate_boards() {
    let sides = [(1, 1), (1, 2), (2, 1), (2, 3), (3, 3), (1, 600), (600, 1), (2, 600), (600, 3)];
    for shape in ["rect", "cylinder", "torus", "mobius"] {
        for (rows, cols) in sides {
            let board = Board::new(shape, rows, cols, 0).unwrap();
            assert_all_covered(&board, CORNER, 2, false, TestLimits::of(BRIEF));
            assert_all_covered(&board, CORNER, 1_000_000_000, true, TestLimits::of(BRIEF));
        }
    }
}

#[test]
fn the_recursions_need_no_more_than_their_estimates_however_deep_they_go() {
    let limits = TestLimits { nodes: Some(300_000), spare_memory: 0, ..TestLimits::of(Duration::from_secs(3600)) };
    let board = Board::new("torus", 1, 1, 0).unwrap();
    for (name, k) in [("recursive", 1_000_000_000), ("memo", 70_000), ("memo", 140_000)] {
        let (solver, task) = (Registry::default().solver(name).unwrap(), Task::probability(&board, CORNER, k));
        let peak = limits.unreserved_peak(|budget| {
            assert_eq!(solver.solve(&task, budget), Err(Stop::NodeLimit), "{name}");
            Ok(())
        });
        assert!(peak <= solver.memory(&task), "{name} holds {peak} bytes at k = {k}");
    }
}

#[test]
fn the_way_round_for_counts_beyond_doubles_is_reserved() {
    // A room of 10x10, and an arm along which the room's counts overflow before they reach its end.
    let board = Board::from_square_fn(10, 2500, |at| at.row < 2 || at.col < 10);
    let task = Task::probability(&board, Square::new(0, 2499), 2600);
    for name in ["dp", "dp-plain", "spectral"] {
        let solver = Registry::default().solver(name).unwrap();
        assert_covered(name, &*solver, &task, TestLimits::of(Duration::from_secs(1)));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn estimates_cover_every_shape(
        (board, start) in prop_oneof![
            board_and_start(1..=8, 1..=8),
            board_and_start(5..=70, 5..=70),
            board_and_start(1..=5, 50..=500),
            board_and_start(50..=500, 1..=5),
        ],
        k in select(&MOVES[..]), closed: bool, limits in limits(),
    ) {
        assert_all_covered(&board, start, k, closed, limits);
    }

    #[test]
    fn estimates_cover_every_piece_start_and_end(
        (board, start) in prop_oneof![board_and_start(1..=8, 1..=8), board_and_start(5..=50, 5..=50)],
        piece in any_piece(), k in select(&MOVES[..]), [closed, is_from_any, has_end]: [bool; 3], limits in limits(),
    ) {
        let end = (has_end && !closed).then(|| board.last_square());
        let tour = Task { piece: &piece, end, ..Task::tour_from(&board, (!is_from_any).then_some(start), closed) };
        assert_all_covered_for(tour, k, limits);
    }

    #[test]
    fn estimates_cover_a_pass_over_many_questions(
        (board, start) in board_and_start(1..=40, 1..=40),
        ks in prop::collection::btree_set(0..80u64, 1..5), is_from_all: bool, limits in limits(),
    ) {
        let starts = if is_from_all { board.squares().collect() } else { vec![start] };
        let ks = Vec::from_iter(ks);
        let queries = Queries::new(&board, Piece::KNIGHT, &starts, &ks);
        for name in ["dp", "dp-plain", "exact"] {
            let solver = tabulation(name).unwrap();
            let peak = limits.unreserved_peak(|budget| (solver.pass)(queries, budget, &mut drop));
            let estimate = (solver.bytes)(queries);
            prop_assert!(peak <= estimate, "{} estimates {} bytes and holds {}", name, estimate, peak);
        }
    }
}
