//! A direct, slow implementation of a strategy, with which the tests compare the fast one.

use std::collections::HashSet;

use super::choose::ChoiceRng;
use super::rules::{Candidate, Rule, VisitedSquares};
use super::squirrel_cull::{self, Phase};
use super::{RULE_VARIABLES, Strategy, exhausted_answer, greedy_answer};
use crate::board::{MoveOrder, Square};
use crate::solver::expr::Formula;
use crate::solver::param::ALL;
use crate::solver::tour::further;
use crate::solver::{Answer, Budget, Problem, Stop, Task};

pub(super) fn solve(solver: &Strategy, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    let mut answer = None;
    for restart in 0..=solver.restarts.at(task.setting) {
        if matches!(answer, None | Some(Answer::GaveUp(..))) {
            answer = Some(further(answer, try_once(solver, task, restart, budget)?));
        }
    }
    Ok(answer.unwrap())
}

fn try_once(solver: &Strategy, task: &Task, restart: u64, budget: &mut Budget) -> Result<Answer, Stop> {
    let discrepancies = solver.discrepancies.at(task.setting);
    let mut longest = Vec::new();
    for allowed in if discrepancies == ALL { ALL..=ALL } else { 0..=discrepancies } {
        let (answer, has_left_out) =
            search(solver, task, ChoiceRng::new(task, restart), allowed, &mut longest, budget)?;
        match answer {
            Answer::Tour(_) => return Ok(answer),
            _ if discrepancies == 0 => return Ok(greedy_answer(task, longest.into(), false)),
            _ if !has_left_out => return Ok(answer),
            _ => {}
        }
    }
    Ok(Answer::GaveUp(Some(longest.into()), "no tour within its discrepancies".into()))
}

struct ReferenceFrame {
    square: Square,
    phase: usize,
    untried: Vec<Square>,
    tried: u64,
}

/// One search, and whether it left a move out for want of discrepancies.
fn search(
    solver: &Strategy,
    task: &Task,
    rng: ChoiceRng,
    allowed: u64,
    longest: &mut Vec<Square>,
    budget: &mut Budget,
) -> Result<(Answer, bool), Stop> {
    let phases = match solver.chain.rules.last() {
        Some(Rule::SquirrelCull) => squirrel_cull::phases(task.board.rows()),
        Some(Rule::Random) => vec![Phase { order: MoveOrder::READING, until: None }],
        _ => vec![Phase { order: task.order, until: None }],
    };
    let mut frames = Vec::<ReferenceFrame>::new();
    let mut seen = HashSet::new();
    let (mut tours, mut has_left_out) = (0, false);
    let (mut square, mut nodes) = (task.start, 0);
    loop {
        budget.node()?;
        nodes += 1;
        seen.insert(square);
        let mut phase = frames.last().map_or(0, |frame| frame.phase);
        phase += usize::from(phases[phase].until == Some(square));
        let untried = Task { order: phases[phase].order, ..*task }.neighbours(square).filter(|to| !seen.contains(to));
        frames.push(ReferenceFrame { square, phase, untried: untried.collect(), tried: 0 });
        if frames.len() > longest.len() && frames[frames.len() - 1].untried.is_empty() {
            *longest = frames.iter().map(|frame| frame.square).collect();
        }
        let complete = seen.len() as u64 == task.board.square_count();
        let closes = || seen.len() > 2 && task.neighbours(square).any(|to| to == task.start);
        if complete && task.end.is_none_or(|end| end == square) && (!task.closed || closes()) {
            if task.problem == Problem::Tour {
                return Ok((Answer::Tour(Vec::from_iter(frames.iter().map(|frame| frame.square)).into()), false));
            }
            tours += 1;
        }
        while let Some((frame, earlier)) = frames.split_last() {
            let may_stray =
                || allowed == ALL || allowed > earlier.iter().filter(|frame| frame.tried > 1).count() as u64;
            if !frame.untried.is_empty() && (frame.tried == 0 || (allowed > 0 && may_stray())) {
                break;
            }
            has_left_out |= !frame.untried.is_empty();
            seen.remove(&frame.square);
            frames.pop();
        }
        let Some(frame) = frames.last_mut() else { return Ok((exhausted_answer(task, tours), has_left_out)) };
        let chosen = choose(&solver.chain.rules, &ReferenceVisits { task, seen: &seen }, frame, rng, nodes);
        frame.tried += 1;
        square = frame.untried.remove(chosen);
    }
}

struct ReferenceVisits<'a> {
    task: &'a Task<'a>,
    seen: &'a HashSet<Square>,
}

impl ReferenceVisits<'_> {
    fn onward(&self, square: Square) -> impl Iterator<Item = Square> {
        self.task.neighbours(square).filter(|to| !self.seen.contains(to))
    }

    fn degree(&self, square: Square) -> u32 {
        self.onward(square).count() as u32
    }

    fn dead_ends(&self, from: Square, to: Square, depth: u32) -> f64 {
        let passed = self.onward(from).filter(|&other| other != to && self.degree(other) <= 1).count() as f64;
        if depth == 1 || self.seen.len() as u64 + 1 == self.task.board.square_count() {
            return passed;
        }
        let seen = &self.seen.iter().copied().chain([to]).collect();
        let next = ReferenceVisits { seen, task: self.task };
        passed + next.onward(to).map(|later| next.dead_ends(to, later, depth - 1)).fold(f64::INFINITY, f64::min)
    }
}

impl VisitedSquares for ReferenceVisits<'_> {
    fn is_visited(&self, square: Square) -> bool {
        self.seen.contains(&square)
    }

    fn pohl(&self, square: Square) -> u32 {
        self.onward(square).map(|to| self.degree(to)).sum()
    }
}

/// The index in `frame.untried` of the move that the rules choose.
fn choose(rules: &[Rule], visits: &ReferenceVisits, frame: &ReferenceFrame, rng: ChoiceRng, nodes: u64) -> usize {
    let Task { board, piece, start, setting, .. } = *visits.task;
    let (from, step) = (frame.square, visits.seen.len() as u64);
    let candidate = |&square: &Square| Candidate {
        board,
        piece,
        square,
        degree: visits.degree(square),
        from,
        start,
        step,
        setting,
        visits,
    };
    let mut tied: Vec<_> = frame.untried.iter().map(candidate).enumerate().collect();
    for rule in rules {
        match rule {
            Rule::Degree => keep_least(&mut tied, |to| to.degree),
            Rule::Pohl => keep_least(&mut tied, |to| to.pohl()),
            Rule::Farthest(centre) => keep_least(&mut tied, |to| {
                let (row, col) = centre.doubled_offset(board, to.square);
                -row * row - col * col
            }),
            Rule::LeastKey(key) => keep_least(&mut tied, &**key),
            Rule::Formula(staged, _) => keep_least(&mut tied, |to| {
                let key = value(&staged.formula, to, visits, rng);
                if key.is_nan() { (true, 0.0) } else { (false, key) }
            }),
            Rule::Random => return tied[rng.index_among(tied.len() as u32, nodes)].0,
            Rule::SquirrelCull => {}
        }
    }
    tied[0].0
}

fn keep_least<K: PartialOrd>(tied: &mut Vec<(usize, Candidate)>, key: impl Fn(&Candidate) -> K) {
    let keys: Vec<K> = tied.iter().map(|(_, to)| key(to)).collect();
    let mut own_keys = keys.iter();
    tied.retain(|_| own_keys.next().is_some_and(|own| keys.iter().all(|other| own <= other)));
}

fn value(formula: &Formula, to: &Candidate, visits: &ReferenceVisits, rng: ChoiceRng) -> f64 {
    let mut slots = formula.slots::<1>(|name| to.param(name));
    for (slot, name) in RULE_VARIABLES.into_iter().enumerate() {
        slots[slot] = [variable(to, name, rng)];
    }
    for call in formula.look_aheads() {
        slots[call.result] = [visits.dead_ends(to.from, to.square, call.depth.at(to.setting) as u32)];
    }
    formula.steps(|_| true).run(&mut slots);
    slots[formula.result()][0]
}

fn variable(to: &Candidate, name: &str, rng: ChoiceRng) -> f64 {
    match name {
        "row" => to.square.row.into(),
        "col" => to.square.col.into(),
        "from_row" => to.from.row.into(),
        "from_col" => to.from.col.into(),
        "start_row" => to.start.row.into(),
        "start_col" => to.start.col.into(),
        "rows" => to.board.rows().into(),
        "cols" => to.board.cols().into(),
        "squares" => to.board.square_count() as f64,
        "step" => to.step as f64,
        "degree" => to.degree.into(),
        "pohl" => to.pohl().into(),
        "random" => rng.for_candidate(to.step, to.square),
        // Each call of the function has a slot of its own.
        "dead_ends" => f64::NAN,
        _ => unreachable!("`{name}` has no definition"),
    }
}
