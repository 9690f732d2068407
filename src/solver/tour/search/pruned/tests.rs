//! Every rule is held to the list of all tours that plain backtracking finds on a small board.

use std::collections::BTreeSet;
use std::time::Duration;

use super::assignment::{Assignment, Reason};
use super::literal::Literal;
use super::proof::{Halt, Refutation};
use super::search::Cdcl;
use crate::answer::Answer;
use crate::board::{Board, Square};
use crate::case::Task;
use crate::check::check_tour;
use crate::draws::Draws;
use crate::solver::Budget;
use crate::solver::tour::graph::{Edge, EdgeGraph, Graph, Vertex};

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
        let number = |square| Vertex(squares.binary_search(&square).unwrap() as u32);
        let neighbours = squares.iter().map(|&from| task.board.neighbours(from).map(number).collect()).collect();
        let mut search = Self { neighbours, closed: task.closed, nodes_left: 30_000, tours: Vec::new() };
        search.extend(&mut vec![number(task.start)], 1 << number(task.start).0)?;
        Some(search.tours)
    }

    fn extend(&mut self, path: &mut Vec<Vertex>, visited: u64) -> Option<()> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let last = path[path.len() - 1].0 as usize;
        let closes = path.len() > 2 && self.neighbours[last].contains(&path[0]);
        if path.len() == self.neighbours.len() && (closes || !self.closed) {
            self.tours.push(path.clone());
        }
        for place in 0..self.neighbours[last].len() {
            let next = self.neighbours[last][place];
            if visited >> next.0 & 1 == 0 {
                path.push(next);
                self.extend(path, visited | 1 << next.0)?;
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
    use Refutation::*;
    for refutation in [DeadEnd, ThirdMove, ShortCycle, Matching, Exhausted] {
        assert!(proofs.contains(refutation.text()), "{refutation:?}");
    }
}

/// Each block has a closed tour of its own, so no local rule objects.
#[test]
fn two_blocks_need_two_moves_between_them() {
    for (gap, refutation) in [(1, Refutation::CutSquare), (2, Refutation::Disconnected)] {
        let is_square = |Square { row, col }| if row < 6 { col < 6 } else { col >= 6 + gap };
        let board = Board::from_fn(12, 12 + gap, is_square);
        let answer = super::search(&Task::tour(&board, Square::new(0, 0), true), &mut budget());
        assert_eq!(answer, Ok(Answer::NoTour(refutation.text().into())));
    }
}

/// Tours as a bit for each edge.
struct Tours(Vec<u128>);

impl Tours {
    fn new(graph: &EdgeGraph, tours: &[Vec<Vertex>]) -> Self {
        let edges = |tour: &Vec<Vertex>| {
            let cycle: Vec<_> =
                tour.iter().copied().chain(graph.hub()).chain([graph.start.unwrap_or(Vertex(0))]).collect();
            cycle.windows(2).map(|ends| 1 << graph.edge_between(ends[0], ends[1]).unwrap().0).sum::<u128>()
        };
        Self(tours.iter().map(edges).collect())
    }

    fn rule_out(&self, literals: impl IntoIterator<Item = Literal>) -> bool {
        let mut wanted = [0u128; 2];
        literals.into_iter().for_each(|literal| wanted[usize::from(literal.takes())] |= 1 << literal.edge().0);
        !self.0.iter().any(|tour| tour & wanted[0] == 0 && tour & wanted[1] == wanted[1])
    }

    /// Checks each literal but the decisions against its explanation, and notes the kinds of reason.
    fn check(&self, assignment: &Assignment, seen: &mut BTreeSet<&str>) {
        for entry in
            assignment.trail().iter().filter(|entry| entry.level == 0 || entry.reason != Reason::DecisionOrFact)
        {
            let mut literals = vec![!entry.literal];
            if entry.level > 0 {
                assignment.explain(entry.literal, entry.reason, &mut literals);
            }
            assert!(self.rule_out(literals), "{entry:?}");
            seen.insert(match entry.reason {
                Reason::DecisionOrFact => "fact",
                Reason::Full(_) => "full",
                Reason::Forced(_) => "forced",
                Reason::ShortCycle => "short cycle",
                Reason::Clause(_) => "clause",
            });
        }
        assert!(assignment.clauses.latest_first().all(|clause| self.rule_out(clause.iter().map(|&literal| !literal))));
    }
}

/// Random decisions lead the search into conflicts, which it would seldom meet on a small board with a tour.
#[test]
fn no_deduction_conflict_or_clause_loses_a_tour() {
    let (mut reasons, mut refutations) = (BTreeSet::new(), BTreeSet::new());
    for_small_tasks(4000, |task, tours| {
        if tours.is_empty() || task.board.square_count() < 3 {
            return;
        }
        let (mut draws, budget) = (Draws::new("guesses", &[task.seed]), &mut budget());
        let graph = Graph::new(task, budget).unwrap().with_edges(budget).unwrap();
        let tours = Tours::new(&graph, tours);
        let mut search = Cdcl::new(&graph, draws.clone(), budget).unwrap();
        for turn in 0..60 {
            let edge = Edge(draws.below(graph.edge_count().into()) as u32);
            let decided = search.assignment.propagate(budget).map(|()| {
                if search.assignment.is_unassigned(edge) && turn % 4 != 0 {
                    search.assignment.decide(Literal::new(edge, draws.below(3) == 0));
                }
            });
            if let Err(Halt::Conflict(conflict)) = decided.and_then(|()| search.advance(budget)) {
                assert!(
                    conflict
                        .literals
                        .iter()
                        .all(|literal| search.assignment.taken(literal.edge()) == Some(literal.takes()))
                );
                assert!(tours.rule_out(conflict.literals.iter().copied()), "{conflict:?}: {task:?}");
                refutations.insert(conflict.refutation);
                search.resolve_conflict(conflict, budget).unwrap();
            }
            tours.check(&search.assignment, &mut reasons);
            if turn % 16 == 15 {
                search.restart(budget).unwrap();
                search.assignment.clauses.reduce(budget).unwrap();
            }
        }
    });
    assert_eq!(reasons.len(), 5, "{reasons:?}");
    use Refutation::*;
    assert!(
        refutations.is_superset(&[DeadEnd, ThirdMove, ShortCycle, Matching, Disconnected].into()),
        "{refutations:?}"
    );
}
