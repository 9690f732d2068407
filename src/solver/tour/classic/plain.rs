//! The classic methods, written as they are defined. The tests hold the fast ones to these.

use std::collections::HashSet;

use super::rules::{Candidate, Rule, TieRng};
use super::squirrel_cull::{self, Phase};
use super::{Classic, Method};
use crate::answer::{Answer, Path};
use crate::board::{Move, MoveOrder, Square};
use crate::case::{Problem, Task};
use crate::solver::{Budget, Stop};

struct PlainFrame {
    square: Square,
    phase: usize,
    untried: Vec<(Move, Square)>,
}

pub(super) fn solve(solver: &Classic, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    let phases = match solver.chain.rules.last() {
        Some(Rule::SquirrelCull) => squirrel_cull::phases(task.board.rows()),
        Some(Rule::Random) => vec![Phase { order: MoveOrder::READING, until: None }],
        _ => vec![Phase { order: task.order, until: None }],
    };
    let (mut frames, mut moves, mut seen, mut tours) = (Vec::<PlainFrame>::new(), Vec::new(), HashSet::new(), 0);
    let mut square = task.start;
    loop {
        budget.node()?;
        seen.insert(square);
        let mut phase = frames.last().map_or(0, |frame| frame.phase);
        phase += usize::from(phases[phase].until == Some(square));
        let untried = task.board.neighbours_in(square, phases[phase].order).filter(|(_, to)| !seen.contains(to));
        frames.push(PlainFrame { square, phase, untried: untried.collect() });
        let complete = seen.len() as u64 == task.board.square_count();
        if complete && (!task.closed || seen.len() > 2 && task.neighbours(square).any(|to| to == task.start)) {
            if task.problem == Problem::Tour {
                return Ok(Answer::Tour(Path::from_moves(task.start, moves)));
            }
            tours += 1;
        }
        while let Some(frame) = frames.pop_if(|frame| frame.untried.is_empty()) {
            if solver.method == Method::Warnsdorff {
                let reason = if complete { super::NOT_CLOSED } else { super::DEAD_END };
                return Ok(Answer::GaveUp(Some(Path::from_moves(task.start, moves)), reason.into()));
            }
            seen.remove(&frame.square);
            moves.pop();
        }
        let Some(frame) = frames.last_mut() else { return Ok(super::exhausted(task, tours)) };
        let chosen = match solver.method {
            Method::Backtracking => 0,
            _ => choose(&solver.chain.rules, task, frame, &seen, budget.nodes()),
        };
        let (step, to) = frame.untried.remove(chosen);
        moves.push(step);
        square = to;
    }
}

/// The place in `frame.untried` of Warnsdorff's choice.
fn choose(rules: &[Rule], task: &Task, frame: &PlainFrame, seen: &HashSet<Square>, nodes: u64) -> usize {
    let (board, from) = (task.board, frame.square);
    let onward = |square| board.neighbours(square).filter(|to| !seen.contains(to));
    let degree = |square| onward(square).count() as i64;
    let keep_least = |tied: &mut Vec<usize>, key: &dyn Fn(Square) -> i64| {
        let least = tied.iter().map(|&place| key(frame.untried[place].1)).min();
        tied.retain(|&place| Some(key(frame.untried[place].1)) == least);
    };
    let mut tied = Vec::from_iter(0..frame.untried.len());
    keep_least(&mut tied, &degree);
    for rule in rules {
        match rule {
            Rule::Pohl => keep_least(&mut tied, &|square| onward(square).map(degree).sum()),
            Rule::Farthest(centre) => keep_least(&mut tied, &|square| {
                let (row, col) = centre.doubled_offset(board, square);
                -row * row - col * col
            }),
            Rule::LeastKey(key) => keep_least(&mut tied, &|square| {
                key(&Candidate { board, square, degree: degree(square) as u32, from, step: seen.len() as u64 })
            }),
            Rule::Random => return tied[TieRng::new(task).draw(nodes, tied.len() as u32)],
            Rule::SquirrelCull => {}
        }
    }
    tied[0]
}
