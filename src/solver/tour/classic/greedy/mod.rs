//! Warnsdorff's walk, which never takes a move back.

mod glide;

use super::choice::{Chooser, Turn};
use super::grid::Grid;
use super::lanes::{Lanes, MOVES, Priority};
use super::rules::{Chain, Rule};
use super::{DEAD_END, NOT_CLOSED};
use crate::answer::{Answer, Path};
use crate::board::{Move, MoveOrder};
use crate::case::Task;
use crate::solver::{Budget, Stop};

pub(super) fn solve(chain: &Chain, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    budget.node()?;
    let chooser = Chooser::new(chain, task);
    let grid = Grid::new(task.board, chooser.order, budget)?;
    let moves = Vec::with_capacity(task.board.square_count() as usize - 1);
    let mut walk = Walk { at: grid.cell(task.start), until: None, order: chooser.order, grid, chooser, moves };
    walk.run(budget)?;

    let complete = walk.placed() == task.board.square_count();
    let closes = || walk.placed() > 2 && walk.grid.around(walk.at).contains(&walk.grid.cell(task.start));
    let failure = if complete { (task.closed && !closes()).then_some(NOT_CLOSED) } else { Some(DEAD_END) };
    let path = Path::from_moves(task.start, walk.moves);
    Ok(match failure {
        None => Answer::Tour(path),
        Some(reason) => Answer::GaveUp(Some(path), reason.into()),
    })
}

struct Walk<'a> {
    grid: Grid<'a>,
    chooser: Chooser<'a>,
    order: MoveOrder,
    /// The cell on which `order` ends.
    until: Option<usize>,
    /// The knight's cell, which has yet to be entered.
    at: usize,
    moves: Vec<Move>,
}

/// The knight has no move left.
struct Stuck;

impl Walk<'_> {
    fn placed(&self) -> u64 {
        self.moves.len() as u64 + 1
    }

    fn run(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        for number in 0.. {
            let phase = self.chooser.phase(number);
            (self.order, self.until) = (phase.order, phase.until.map(|square| self.grid.cell(square)));
            while Some(self.at) != self.until {
                let (before, left) = (self.placed(), self.grid.board.square_count() - self.placed());
                let outcome = if left == 0 { Err(Stuck) } else { self.advance(left.min(budget.stride())) };
                budget.spend(self.placed() - before)?;
                if outcome.is_err() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Makes at least one move and at most `most`, by the quickest way that suits the place and the rules.
    fn advance(&mut self, most: u64) -> Result<(), Stuck> {
        let moves = self.grid.flat_moves(self.at).min(most) as usize;
        match self.chooser.rules {
            _ if moves < 3 => self.step(),
            [] => self.glide::<false, false>(moves, (0, 0), &[]),
            [Rule::Farthest(centre), rules @ ..] => {
                let offset = centre.doubled_offset(self.grid.board, self.grid.square(self.at));
                match rules {
                    [] => self.glide::<true, false>(moves, offset, rules),
                    _ => self.glide::<true, true>(moves, offset, rules),
                }
            }
            rules => self.glide::<false, true>(moves, (0, 0), rules),
        }
    }

    /// One move, which may cross a joined edge.
    fn step(&mut self) -> Result<(), Stuck> {
        let (at, placed, priority) = (self.at, self.placed(), Priority::new(self.order));
        let around = &self.grid.around(at);
        let open = self.grid.enter(at, around);
        if open == Lanes::NONE {
            return Err(Stuck);
        }
        let lane = self.chooser.choose(&Turn { grid: &self.grid, at, priority, placed, nodes: placed }, around, open);
        self.moves.push(MOVES[lane]);
        self.at = around[lane];
        Ok(())
    }
}
