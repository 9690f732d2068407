//! Tests of the classic solvers against the reference implementations and against published figures, and of the names
//! of rule chains. The published figures are checked in full by `configs/literature-*.toml`.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;

use super::choose::ChoiceRng;
use super::{RULE_VARIABLES, Strategy as Classic, reference, squirrel_cull};
use crate::board::strategies::{board_and_start, order, seeded};
use crate::board::{Board, Piece, Square};
use crate::solver::check::check_tour_of;
use crate::solver::expr::Formula;
use crate::solver::param::{ALL, Count};
use crate::solver::probability::tests::pieces;
use crate::solver::{Answer, Budget, Path, Problem, Registry, Solver, Stop, Task};

const CHAINS: [&str; 15] = [
    "",
    "pohl",
    "center",
    "roth",
    "random",
    "roth+random",
    "center+pohl",
    "pohl+roth",
    "center+roth",
    "pohl+center+random",
    "mixed",
    "roth+mixed",
    "mixed+pohl+random",
    "behind",
    "center+behind",
];

/// A registry with two added rules, which read every part of a `Candidate` and leave some ties.
fn registry() -> Registry {
    let registry = Registry::default().with_tie_break("mixed", "", |to| {
        let sum = to.square.row * to.from.col + to.square.col * (to.degree + to.from.row + to.board.cols());
        (i64::from(sum) + to.step as i64) % 3
    });
    registry.with_rule("behind", "", &[], |to| {
        let beside = [to.square.col.wrapping_sub(1), to.square.col + 1].map(|col| Square::new(to.square.row, col));
        let visited = beside.into_iter().chain([to.from]).filter(|&square| to.is_visited(square)).count();
        (f64::from((to.pohl() + to.start.col) % 4) - visited as f64).sqrt()
    })
}

/// Formulas over every name and operation, among them some that tie often and some that are not numbers.
fn formulas() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "(X + Y)",
        "(X - Y)",
        "(X * Y)",
        "(X / Y)",
        "(X // Y)",
        "(X % Y)",
        "(X ** Y)",
        "(X ** 2)",
        "(-X)",
        "abs(X)",
        "sqrt(X)",
        "floor(X)",
        "min(X, Y)",
        "max(X, Y, Z)",
        "if(X < Y, Y, Z)",
        "if(X == Y or not Y <= Z, X, 1)",
    ];
    let variables = Vec::from_iter(RULE_VARIABLES.map(|name| if name == "dead_ends" { "dead_ends(2)" } else { name }));
    let leaves = prop_oneof![select(&["row", "col"]), select(variables), select(&["a", "b", "0", "3", "0.1"])];
    leaves.prop_map(String::from).prop_recursive(4, 24, 3, |inner| {
        let fill = |(form, [x, y, z]): (&str, [String; 3])| form.replace('X', &x).replace('Y', &y).replace('Z', &z);
        (select(FORMS), proptest::array::uniform3(inner)).prop_map(fill)
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Backtracking,
    Warnsdorff,
    WarnsdorffBacktracking,
}

fn classic(method: Method, rules: &str) -> Classic {
    classic_in(method, rules, &registry())
}

fn classic_in(method: Method, rules: &str, registry: &Registry) -> Classic {
    let plain = match method {
        Method::Backtracking => Classic::backtracking(),
        Method::Warnsdorff => Classic::warnsdorff(),
        Method::WarnsdorffBacktracking => Classic::warnsdorff_backtracking(),
    };
    if rules.is_empty() { plain } else { plain.with_tie_breaks(rules, registry).unwrap() }
}

fn formula(text: &str) -> Formula {
    Formula::parse(text, &RULE_VARIABLES).unwrap()
}

fn strategy(keys: &[impl AsRef<str>], discrepancies: u64, restarts: u64) -> Classic {
    let keys = Vec::from_iter(keys.iter().map(|key| formula(key.as_ref())));
    Classic::new("strategy:test".into(), &keys, Count::Fixed(discrepancies), Count::Fixed(restarts))
}

fn counted(limit: u64, solve: impl FnOnce(&mut Budget) -> Result<Answer, Stop>) -> (Result<Answer, Stop>, u64) {
    let mut budget = Budget::new(Duration::from_secs(3600)).with_node_limit(limit);
    (solve(&mut budget), budget.nodes())
}

/// Returns the solver's answer and node count, with any path converted to a list of squares so that paths can be
/// compared.
fn solve_to_squares(solver: &Classic, task: &Task, limit: u64) -> (Result<Answer, Stop>, u64) {
    let squares = |path: Path| Vec::from_iter(path.squares(task.board)).into();
    counted(limit, |budget| {
        Ok(match solver.solve(task, budget)? {
            Answer::Tour(path) => Answer::Tour(squares(path)),
            Answer::GaveUp(path, reason) => Answer::GaveUp(path.map(squares), reason),
            answer => answer,
        })
    })
}

/// Asserts that the solver gives the reference's answer and node count. Returns that count, which is at most `limit`.
fn assert_matches_reference(solver: &Classic, task: &Task, limit: u64) -> u64 {
    let expected = counted(limit, |budget| reference::solve(solver, task, budget));
    let nodes = expected.1;
    assert_eq!(solve_to_squares(solver, task, limit), expected, "{}", solver.about().name);
    if expected.0.is_ok() {
        assert_eq!(solve_to_squares(solver, task, nodes), expected);
        assert_eq!(counted(nodes - 1, |budget| solver.solve(task, budget)), (Err(Stop::NodeLimit), nodes - 1));
    }
    nodes
}

/// Tiny, thin and wide boards, and those on either side of 64 squares.
fn boards() -> impl Strategy<Value = (Board, Square)> {
    prop_oneof![
        board_and_start(1..=7, 1..=7),
        board_and_start(1..=4, 1..=40),
        board_and_start(1..=40, 1..=4),
        board_and_start(5..=24, 5..=24),
        board_and_start(5..=9, 70..=200),
        board_and_start(8..=8, 8..=8),
        board_and_start(5..=5, 13..=13),
    ]
}

/// Narrow boards with holes, which have more than 64 squares but are quick to search exhaustively.
fn ribbons() -> impl Strategy<Value = (Board, Square)> {
    (2..=3u32, 21..=70u32, any::<u64>()).prop_map(|(rows, cols, holes)| {
        let board =
            Board::from_square_fn(rows, cols, |at| at.row != 1 || (holes & holes >> 7) >> (at.col % 57) & 1 == 1);
        (board, Square::new(0, cols / 2))
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn the_greedy_walk_matches_the_reference(
        (board, start) in boards(), closed: bool, order in order(), seed in 0..100u64, rules in select(&CHAINS),
    ) {
        let task = Task { order, seed, ..Task::tour(&board, start, closed) };
        assert_matches_reference(&classic(Method::Warnsdorff, rules), &task, u64::MAX);
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn formulas_choose_as_the_reference_does(
        (board, start) in boards(),
        order in order(),
        method in select(&[Method::Warnsdorff, Method::Warnsdorff, Method::WarnsdorffBacktracking]),
        rules in select(&["f", "f", "f+g", "f+pohl+g", "center+f", "pohl+f", "f+roth", "f+random"]),
        texts in [formulas(), formulas()],
    ) {
        let mut registry = Registry::default();
        registry.add_formula("f", formula(&texts[0]));
        registry.add_formula("g", formula(&texts[1]));
        let task = Task { order, setting: &"@a=0.3@b=-2".parse().unwrap(), ..Task::tour(&board, start, false) };
        assert_matches_reference(&classic_in(method, rules, &registry), &task, 2000);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn backtracking_matches_the_reference(
        (board, start) in prop_oneof![board_and_start(3..=6, 3..=6), boards(), ribbons()],
        closed: bool,
        order in order(),
        problem in select(&[Problem::Tour, Problem::Count]),
    ) {
        let task = Task { problem, order, ..Task::tour(&board, start, closed) };
        assert_matches_reference(&classic(Method::Backtracking, ""), &task, 12_000);
    }

    #[test]
    fn warnsdorff_backtracking_matches_the_reference(
        (board, start) in prop_oneof![board_and_start(3..=9, 3..=9), boards(), ribbons()],
        closed: bool,
        order in order(),
        seed in 0..100u64,
        rules in select(&CHAINS),
    ) {
        let task = Task { order, seed, ..Task::tour(&board, start, closed) };
        assert_matches_reference(&classic(Method::WarnsdorffBacktracking, rules), &task, 4000);
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_piece_and_end_gives_the_reference_path(
        (board, start) in prop_oneof![board_and_start(1..=5, 1..=5), board_and_start(1..=14, 1..=14)],
        (piece, order, seed) in (pieces(), order(), 0..100u64),
        end in proptest::option::of(any::<proptest::sample::Index>()),
        closed: bool,
        (method, problem) in select(&[
            (Method::Warnsdorff, Problem::Tour),
            (Method::WarnsdorffBacktracking, Problem::Tour),
            (Method::Backtracking, Problem::Tour),
            (Method::Backtracking, Problem::Count),
        ]),
        rules in select(&CHAINS),
    ) {
        let end = end.filter(|_| !closed).map(|index| *index.get(&Vec::from_iter(board.squares())));
        let task = Task { problem, piece: &piece, order, seed, end, ..Task::tour(&board, start, closed) };
        let solver = classic(method, if method == Method::Backtracking { "" } else { rules });
        assert_matches_reference(&solver, &task, 16_000 / piece.steps().len() as u64);
    }
}

const FAR: &str = "-((row - (rows-1)/2)**2 + (col - (cols-1)/2)**2)";
/// Keys with and without a fast path, with sums of tables in each order and sign, and with NaNs in them.
const KEYS: [&[&str]; 12] = [
    &["degree", FAR],
    &["dead_ends(2)", "degree", FAR],
    &["dead_ends(2)", "degree"],
    &["dead_ends(3)", "degree", "pohl"],
    &["dead_ends(1)", "degree", "col % 3 - row // 2"],
    &["dead_ends(d)", "-degree"],
    &["degree", "dead_ends(3)", "row + col"],
    &["degree", "-(sqrt(col - 2) - sqrt(3 - row))"],
    &["dead_ends(2) + dead_ends(1) * row"],
    &["degree + 1.5 * random"],
    &["degree", "random"],
    &[FAR],
];

proptest! {
    #![proptest_config(seeded(700))]

    #[test]
    fn strategies_match_the_reference(
        (board, start) in prop_oneof![board_and_start(1..=6, 1..=6), board_and_start(3..=12, 3..=12), board_and_start(3..=4, 24..=40)],
        piece in proptest::option::weighted(0.4, pieces()),
        (order, seed, closed) in (order(), 0..100u64, proptest::bool::weighted(0.2)),
        keys in select(&KEYS),
        discrepancies in select(&[0, 0, 1, 2, 5, ALL]),
        restarts in 0..3u64,
    ) {
        let piece = piece.as_ref().filter(|piece| piece.steps().len() <= 16).unwrap_or(Piece::KNIGHT);
        let task = Task { piece, order, seed, setting: &"@d=2".parse().unwrap(), ..Task::tour(&board, start, closed) };
        assert_matches_reference(&strategy(keys, discrepancies, restarts), &task, 300);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_fast_path_serves_every_leap(
        (board, start) in prop_oneof![board_and_start(1..=30, 1..=30), board_and_start(4..=9, 40..=70)],
        piece in select(&["zebra", "camel", "giraffe", "antelope", "king", "wazir", "2:2", "1:9"]),
        order in order(),
        rules in select(&["", "center", "roth+pohl", "pohl"]),
    ) {
        let task = Task { piece: &piece.parse().unwrap(), order, ..Task::tour(&board, start, false) };
        assert_matches_reference(&classic(Method::Warnsdorff, rules), &task, u64::MAX);
    }
}

#[test]
fn a_deep_look_ahead_matches_the_reference() {
    for (side, depth) in [(5, 8), (6, 5), (7, 4)] {
        let board = Board::new("rect", side, side, 0).unwrap();
        let solver = strategy(&[&format!("dead_ends({depth})"), "degree"], 0, 0);
        assert_matches_reference(&solver, &Task::tour(&board, Square::new(0, 1), false), 100);
    }
}

#[test]
fn a_search_proves_no_tour_only_if_it_left_nothing_out() {
    let answer = |rows, cols, discrepancies| {
        let board = Board::new("rect", rows, cols, 0).unwrap();
        solve_to_squares(
            &strategy(&["degree"], discrepancies, 0),
            &Task::tour(&board, Square::new(0, 0), false),
            99_999,
        )
        .0
    };
    // On two rows every move is forced.
    assert!(matches!(answer(2, 5, 0), Ok(Answer::GaveUp(..))));
    assert!(matches!(answer(2, 5, 1), Ok(Answer::NoTour(_))));
    assert!(matches!(answer(4, 4, 2), Ok(Answer::GaveUp(..))));
    assert!(matches!(answer(4, 4, 16), Ok(Answer::NoTour(_))));
}

#[test]
fn random_is_uniform_and_differs_by_candidate_and_by_try() {
    let board = Board::new("rect", 40, 40, 0).unwrap();
    let task = Task::tour(&board, Square::new(0, 0), false);
    let mut tenths = [0; 10];
    for (restart, step) in [(0, 1), (0, 2), (1, 1), (2, 1)] {
        board
            .squares()
            .for_each(|at| tenths[(ChoiceRng::new(&task, restart).for_candidate(step, at) * 10.0) as usize] += 1);
    }
    // Each tenth expects 640, with a standard deviation of 24.
    assert!(tenths.iter().all(|count| (560..720).contains(count)), "{tenths:?}");
    let draws = [(0, 1, 0), (1, 1, 0), (0, 2, 0), (0, 1, 1)]
        .map(|(restart, step, col)| ChoiceRng::new(&task, restart).for_candidate(step, Square::new(0, col)));
    assert!(!draws[1..].contains(&draws[0]));
}

#[test]
fn a_formula_chooses_for_any_piece_as_the_reference_does() {
    let registry = Registry::default().with_formula("f", "(pohl + row * from_col + step * degree) % 3").unwrap();
    let solver = classic_in(Method::Warnsdorff, "f", &registry);
    for (piece, shape) in [("zebra", "rect"), ("king", "mobius"), ("fiveleaper", "disc"), ("1:2+1:3+2:3", "torus")] {
        let (piece, board) = (piece.parse().unwrap(), Board::new(shape, 17, 20, 0).unwrap());
        let task = Task::tour(&board, Square::new(8, 8), false).with_piece(&piece);
        assert!(assert_matches_reference(&solver, &task, u64::MAX) > 30);
    }
}

#[test]
fn any_start_is_each_start_in_turn() {
    let (king, wazir): (Piece, Piece) = ("king".parse().unwrap(), "wazir".parse().unwrap());
    let board = Board::new("rect", 3, 4, 0).unwrap();
    for (piece, end) in [(Piece::KNIGHT, Square::new(1, 0)), (&king, Square::new(1, 1)), (&wazir, Square::new(0, 0))] {
        for method in [Method::Warnsdorff, Method::WarnsdorffBacktracking] {
            let (solver, task) = (classic(method, "random"), Task::tour(&board, end, false).with_piece(piece));
            let mut nodes = 0;
            let tour = board.squares().find_map(|start| {
                let (answer, spent) = solve_to_squares(&solver, &Task { start, ..task.with_end(end) }, u64::MAX);
                nodes += spent;
                answer.ok().filter(|answer| matches!(answer, Answer::Tour(_)))
            });
            let (answer, spent) = solve_to_squares(&solver, &task.with_end(end).with_any_start(), u64::MAX);
            assert_eq!((answer.ok().filter(|answer| matches!(answer, Answer::Tour(_))), spent), (tour, nodes));
        }
    }
    // The knight has 8 paths through 3x4, and the wazir 2 cycles, each of which counts in both directions.
    for (piece, closed, tours) in [(Piece::KNIGHT, false, 2 * 8), (&wazir, true, 12 * 2 * 2)] {
        let task = Task { problem: Problem::Count, piece, ..Task::tour(&board, Square::new(0, 0), closed) };
        let (answer, _) = solve_to_squares(&classic(Method::Backtracking, ""), &task.with_any_start(), u64::MAX);
        assert_eq!(answer, Ok(Answer::Count(tours)));
    }
}

#[test]
fn squirrel_cull_matches_the_reference() {
    for (side, closed) in (1..=40).map(|side| (side, false)).chain([(4, true), (6, true), (8, true), (74, false)]) {
        let board = Board::new("rect", side, side, 0).unwrap();
        for method in [Method::Warnsdorff, Method::WarnsdorffBacktracking] {
            for rules in ["squirrel-cull", "center+squirrel-cull"] {
                assert_matches_reference(&classic(method, rules), &Task::tour(&board, Square::new(0, 0), closed), 8000);
            }
        }
    }
}

#[test]
fn squirrel_cull_needs_a_square_board_and_its_corner() {
    for (shape, cols, col) in [("rect", 9, 0), ("torus", 8, 0), ("ell", 8, 0), ("rect", 8, 7)] {
        let board = Board::new(shape, 8, cols, 0).unwrap();
        let task = Task::tour(&board, Square::new(0, col), false);
        let (answer, _) = counted(99, |budget| classic(Method::Warnsdorff, "squirrel-cull").solve(&task, budget));
        assert!(matches!(answer, Ok(Answer::Unsupported(_))), "{shape} {cols} {col}");
    }
}

#[test]
fn a_walk_far_from_the_centre_of_the_longest_board_matches_the_reference() {
    let wide = Board::from_square_fn(9, 10_000_000, |at| at.col >= 9_999_950);
    let tall = Board::from_square_fn(10_000_000, 9, |at| at.row < 50);
    for board in [wide, tall] {
        let task = Task::tour(&board, board.squares().next().unwrap(), false);
        assert!(assert_matches_reference(&classic(Method::Warnsdorff, "center"), &task, u64::MAX) > 100);
    }
}

#[test]
fn long_searches_have_the_node_counts_of_the_textbook_program() {
    // The node counts come from the commands `backtrack` and `count` of benches/baseline.c.
    for (problem, side, col, nodes) in [
        (Problem::Tour, 8, 0, 17_739_768),
        (Problem::Tour, 6, 0, 183_635),
        (Problem::Tour, 5, 1, 1_829_421),
        (Problem::Count, 5, 0, 1_735_079),
    ] {
        let board = Board::new("rect", side, side, 0).unwrap();
        let task = Task { problem, ..Task::tour(&board, Square::new(0, col), false) };
        let (answer, counted) = counted(nodes, |budget| classic(Method::Backtracking, "").solve(&task, budget));
        assert!(answer.is_ok() && counted == nodes, "{side}: {counted}");
        assert!(problem == Problem::Tour || answer == Ok(Answer::Count(304)));
    }
}

#[test]
fn the_random_draws_are_pinned() {
    let board = Board::new("rect", 6, 7, 0).unwrap();
    let task = Task { seed: 1, ..Task::tour(&board, Square::new(2, 3), false) };
    assert_eq!([1, 2, 3, 4, 5, 6].map(|nodes| ChoiceRng::new(&task, 0).index_among(8, nodes)), [0, 6, 4, 7, 0, 7]);
    let (answer, _) = counted(42, |budget| classic(Method::Warnsdorff, "random").solve(&task, budget));
    let Ok(Answer::Tour(path)) = answer else { panic!("{answer:?}") };
    let opening = path.squares(&board).take(16).map(|at| format!("{}{}", at.row, at.col));
    assert_eq!(Vec::from_iter(opening).join(" "), "23 02 10 31 50 42 54 46 25 06 14 26 05 13 01 20");
}

#[test]
fn a_chain_has_one_name_and_uses_only_the_axes_that_matter() {
    for (typed, name, seeded, ordered) in [
        ("Warnsdorff", "warnsdorff", false, true),
        ("warnsdorff: Pohl + Centre", "warnsdorff:pohl+center", false, true),
        ("warnsdorff:roth+random", "warnsdorff:roth+random", true, false),
        ("warnsdorff_backtracking:squirrel_cull", "warnsdorff-backtracking:squirrel-cull", false, false),
        ("warnsdorff-backtracking:mixed", "warnsdorff-backtracking:mixed", false, true),
    ] {
        let about = registry().solver(typed).unwrap().about();
        assert_eq!((&*about.name, about.seeded, about.ordered), (name, seeded, ordered));
    }
}

#[test]
fn a_senseless_chain_is_refused_with_the_reason() {
    for (name, reason) in [
        ("warnsdorff:roth+pohl+roth", "`roth` is repeated"),
        ("warnsdorff:random+roth", "`random` leaves no tie for `roth`"),
        ("warnsdorff:squirrel-cull+random", "`squirrel-cull` leaves no tie for `random`"),
        ("warnsdorff:", "name is missing"),
        ("warnsdorff:roth+", "name is missing"),
        ("warnsdorff:pool", "did you mean `pohl`"),
        ("warnsdorff:mixd", "did you mean `mixed`"),
        ("backtracking:roth", "takes no argument"),
    ] {
        let error = registry().solver(name).err().unwrap().to_string();
        assert!(error.contains(reason), "{name}: {error}");
    }
}

#[test]
#[should_panic(expected = "`center` exists")]
fn a_tie_break_cannot_take_a_used_name() {
    let _ = registry().with_tie_break("Centre", "", |_| 0);
}

#[test]
#[should_panic(expected = "cannot name a tie-break")]
fn a_tie_break_cannot_have_a_name_that_no_chain_could_spell() {
    let _ = registry().with_tie_break("up+left", "", |_| 0);
}

/// The number of squares that the walk visits. A complete tour must pass the checker.
fn visited(solver: &dyn Solver, task: &Task) -> u64 {
    match solver.solve(task, &mut Budget::new(Duration::from_secs(3600))).unwrap() {
        Answer::Tour(path) => check_tour_of(task, &path).map(|()| path.visited()).unwrap(),
        Answer::GaveUp(Some(path), _) => path.visited(),
        answer => panic!("{answer:?}"),
    }
}

/// The square boards that a rule fails on from the corner, each with the squares visited.
fn failures(name: &str, order: &str, sides: impl Iterator<Item = u32>) -> Vec<(u32, u64)> {
    let solver = Registry::default().solver(name).unwrap();
    let walk = |side| {
        let board = Board::new("rect", side, side, 0).unwrap();
        (side, visited(&*solver, &Task::tour(&board, Square::new(0, 0), false).with_order(order).unwrap()))
    };
    sides.map(walk).filter(|&(side, visited)| visited < u64::from(side * side)).collect()
}

#[test]
fn squirrel_and_cull_fail_on_74_alone() {
    assert_eq!(failures("warnsdorff:squirrel-cull", "reading", (5..=130).chain(285..=300)), [(74, 5432)]);
}

#[test]
fn roth_first_fails_on_428() {
    assert_eq!(failures("warnsdorff:roth", "56781234", (5..=100).chain(426..=428)), [(428, 183_172)]);
}

#[test]
fn random_ties_succeed_as_often_as_knuth_found() {
    let solver = Registry::default().solver("warnsdorff:random").unwrap();
    for (side, published) in [(6, 0.972), (8, 0.979)] {
        let board = Board::new("rect", side, side, 0).unwrap();
        let tasks = board.squares().flat_map(|start| (0..600).map(move |seed| (start, seed)));
        let tours = tasks.filter(|&(start, seed)| {
            visited(&*solver, &Task { seed, ..Task::tour(&board, start, false) }) == board.square_count()
        });
        let share = tours.count() as f64 / (600 * board.square_count()) as f64;
        // The tolerance is three standard errors.
        assert!((share - published).abs() < 0.0035, "{side}: {share}");
    }
}

/// The value of a coordinate of the table, such as `7`, `m-6` or `(m+9)/2`.
fn coordinate(text: &str, m: i64) -> i64 {
    match (text.strip_suffix(")/2"), text.strip_prefix('m')) {
        (Some(sum), _) => coordinate(&sum[1..], m) / 2,
        (_, Some("")) => m,
        (_, Some(term)) => m + term.parse::<i64>().unwrap(),
        _ => text.parse().unwrap(),
    }
}

#[test]
fn the_phases_are_those_of_the_published_table() {
    // Squirrel and Cull 1996, figure 3; Ganzfried 2004, table 1.
    let table = include_str!("../../../../tests/data/squirrel-cull.csv");
    for m in 32..64 {
        let sides = [format!("m%8=={}", m % 8), format!("m%16=={}", m % 16)];
        let rows = table.lines().map(|line| Vec::from_iter(line.split(',')));
        let published = rows.filter(|row| sides.iter().any(|side| side == row[0])).map(|row| {
            let from_zero = |text| coordinate(text, m) as u32 - 1;
            (row[2].parse().unwrap(), (row[3] != "end").then(|| Square::new(from_zero(row[3]), from_zero(row[4]))))
        });
        let own = squirrel_cull::phases(m as u32).into_iter().map(|phase| (phase.order, phase.until));
        assert_eq!(Vec::from_iter(own), Vec::from_iter(published), "{m}");
    }
}
