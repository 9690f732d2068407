//! Every rule is held to the list of all tours that plain backtracking finds on a small board.

use std::collections::BTreeSet;
use std::time::Duration;

use super::super::graph::{Graph, Vertex};
use super::choices::{Choices, Claim, Reason};
use super::proof::{Halt, Rule};
use super::search::Search;
use crate::answer::Answer;
use crate::board::{Board, Square};
use crate::case::Task;
use crate::check::check_tour;
use crate::draws::Draws;
use crate::solver::Budget;

/// Lists tours as their squares' numbers in reading order.
struct Backtracking {
    neighbours: Vec<Vec<Vertex>>,
    closed: bool,
    nodes_left: u32,
    tours: Vec<Vec<Vertex>>,
}

impl Backtracking {
    /// All tours, unless that takes too long.
    fn tours(task: &Task) -> Option<Vec<Vec<Vertex>>> {
        let squares: Vec<_> = task.board.squares().collect();
        let number = |square| squares.binary_search(&square).unwrap() as Vertex;
        let neighbours = squares.iter().map(|&from| task.board.neighbours(from).map(number).collect()).collect();
        let mut search = Self { neighbours, closed: task.closed, nodes_left: 30_000, tours: Vec::new() };
        search.extend(&mut vec![number(task.start)], 1 << number(task.start))?;
        Some(search.tours)
    }

    fn extend(&mut self, path: &mut Vec<Vertex>, visited: u64) -> Option<()> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let last = path[path.len() - 1] as usize;
        let closes = path.len() > 2 && self.neighbours[last].contains(&path[0]);
        if path.len() == self.neighbours.len() && (closes || !self.closed) {
            self.tours.push(path.clone());
        }
        for place in 0..self.neighbours[last].len() {
            let next = self.neighbours[last][place];
            if visited >> next & 1 == 0 {
                path.push(next);
                self.extend(path, visited | 1 << next)?;
                path.pop();
            }
        }
        Some(())
    }
}

/// A wrapped board, or the squares of a random walk, which are connected and often have a tour.
fn small_board(draws: &mut Draws) -> Board {
    let mut below = |bound: u32| draws.below(bound.into()) as u32;
    if let Some(shape) = ["cylinder", "torus", "mobius"].get(below(12) as usize) {
        let rows = 1 + below(9);
        return Board::new(shape, rows, 1 + below(18 / rows), 0).unwrap();
    }
    let full = Board::new("rect", 3 + below(4), 4 + below(6), 0).unwrap();
    let (mut at, mut walked, wanted) = (Square::new(0, 0), BTreeSet::new(), 1 + below(26) as usize);
    for _ in 0..60 {
        if walked.len() < wanted {
            walked.insert(at);
            at = full.neighbours(at).min_by_key(|to| below(8) + 6 * u32::from(walked.contains(to))).unwrap();
        }
    }
    Board::from_fn(full.rows(), full.cols(), |square| walked.contains(&square))
}

/// Calls `test` with seeded tasks and all their tours. `FUZZ_CASES` sets another number of them.
fn for_small_tasks(cases: u64, mut test: impl FnMut(&Task, &[Vec<Vertex>])) {
    let cases = std::env::var("FUZZ_CASES").map_or(cases, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut draws = Draws::new("small tasks", &[seed]);
        let board = small_board(&mut draws);
        let start = board.squares().nth(draws.below(board.square_count()) as usize).unwrap();
        let task = Task { seed, ..Task::tour(&board, start, seed % 2 == 0) };
        if let Some(tours) = Backtracking::tours(&task) {
            test(&task, &tours);
        }
    }
}

fn budget() -> Budget<'static> {
    Budget::new(Duration::from_secs(600))
}

#[test]
fn the_search_agrees_with_backtracking() {
    let mut proofs = BTreeSet::new();
    for_small_tasks(12_000, |task, tours| match super::search(task, &mut budget()).unwrap() {
        Answer::Tour(path) => assert_eq!(check_tour(task.board, task.start, task.closed, &path), Ok(()), "{task:?}"),
        Answer::NoTour(proof) => {
            assert!(tours.is_empty(), "{proof}: {task:?}");
            proofs.insert(proof);
        }
        other => panic!("{other:?}"),
    });
    use Rule::*;
    for rule in [DeadEnd, ThirdMove, ShortCycle, Matching, Exhausted] {
        assert!(proofs.contains(rule.text()), "{rule:?}");
    }
}

/// Each block has a closed tour of its own, so no local rule objects.
#[test]
fn two_blocks_need_two_moves_between_them() {
    for (gap, rule) in [(1, Rule::CutSquare), (2, Rule::Disconnected)] {
        let is_square = |Square { row, col }| if row < 6 { col < 6 } else { col >= 6 + gap };
        let board = Board::from_fn(12, 12 + gap, is_square);
        let answer = super::search(&Task::tour(&board, Square::new(0, 0), true), &mut budget());
        assert_eq!(answer, Ok(Answer::NoTour(rule.text().into())));
    }
}

/// Tours as a bit for each edge.
struct Tours(Vec<u128>);

impl Tours {
    fn new(graph: &Graph, tours: &[Vec<Vertex>]) -> Self {
        let edges = |tour: &Vec<Vertex>| {
            let cycle: Vec<_> = tour.iter().copied().chain(graph.hub).chain([graph.start]).collect();
            cycle.windows(2).map(|ends| 1 << graph.edge_between(ends[0], ends[1]).unwrap()).sum::<u128>()
        };
        Self(tours.iter().map(edges).collect())
    }

    fn rule_out(&self, claims: impl IntoIterator<Item = Claim>) -> bool {
        let mut wanted = [0u128; 2];
        claims.into_iter().for_each(|claim| wanted[usize::from(claim.takes())] |= 1 << claim.edge());
        !self.0.iter().any(|tour| tour & wanted[0] == 0 && tour & wanted[1] == wanted[1])
    }

    /// Checks each claim but the guesses against its explanation, and notes the kinds of reason.
    fn check(&self, choices: &Choices, seen: &mut BTreeSet<&str>) {
        for step in choices.trail().iter().filter(|step| step.level == 0 || step.reason != Reason::Given) {
            let mut claims = vec![!step.claim];
            if step.level > 0 {
                choices.explain(step.claim, step.reason, &mut claims);
            }
            assert!(self.rule_out(claims), "{step:?}");
            seen.insert(match step.reason {
                Reason::Given => "fact",
                Reason::Full(_) => "full",
                Reason::Forced(_) => "forced",
                Reason::ShortCycle => "short cycle",
                Reason::Clause(_) => "clause",
            });
        }
        assert!(choices.clauses.latest_first().all(|clause| self.rule_out(clause.iter().map(|&claim| !claim))));
    }
}

/// Random guesses lead the search into conflicts, which it would seldom meet on a small board with a tour.
#[test]
fn no_deduction_conflict_or_clause_loses_a_tour() {
    let (mut reasons, mut rules) = (BTreeSet::new(), BTreeSet::new());
    for_small_tasks(4000, |task, tours| {
        if tours.is_empty() || task.board.square_count() < 3 {
            return;
        }
        let (mut draws, budget) = (Draws::new("guesses", &[task.seed]), &mut budget());
        let graph = Graph::of_tours(task, budget).unwrap();
        let tours = Tours::new(&graph, tours);
        let mut search = Search::new(&graph, draws.clone(), budget).unwrap();
        for turn in 0..60 {
            let edge = draws.below(graph.edge_count().into()) as u32;
            let guessed = search.choices.propagate(budget).map(|()| {
                if search.choices.is_open(edge) && turn % 4 != 0 {
                    search.choices.guess(Claim::new(edge, draws.below(3) == 0));
                }
            });
            if let Err(Halt::Conflict(conflict)) = guessed.and_then(|()| search.advance(budget)) {
                assert!(conflict.claims.iter().all(|claim| search.choices.taken(claim.edge()) == Some(claim.takes())));
                assert!(tours.rule_out(conflict.claims.iter().copied()), "{conflict:?}: {task:?}");
                rules.insert(conflict.rule);
                search.recover(conflict, budget).unwrap();
            }
            tours.check(&search.choices, &mut reasons);
            if turn % 16 == 15 {
                search.restart(budget).unwrap();
                search.choices.clauses.forget_half(budget).unwrap();
            }
        }
    });
    assert_eq!(reasons.len(), 5, "{reasons:?}");
    use Rule::*;
    assert!(rules.is_superset(&[DeadEnd, ThirdMove, ShortCycle, Matching, Disconnected].into()), "{rules:?}");
}
