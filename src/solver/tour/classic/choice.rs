//! Warnsdorff's choice among the moves from a square.

use super::grid::Grid;
use super::lanes::{Lanes, Priority};
use super::rules::{Candidate, Chain, Lots, Rule};
use super::squirrel_cull::{self, Phase};
use crate::board::MoveOrder;
use crate::case::Task;

/// The moment of a choice.
pub(super) struct Turn<'a> {
    pub grid: &'a Grid<'a>,
    /// The knight's cell, which has been entered.
    pub at: usize,
    pub around: &'a [usize; 8],
    pub priority: Priority,
    /// The squares on the path.
    pub placed: u64,
    pub nodes: u64,
}

/// A chain of rules, made ready for one task.
pub(super) struct Chooser<'a> {
    pub rules: &'a [Rule],
    /// The order of every phase, unless there are `phases`.
    pub order: MoveOrder,
    phases: Vec<Phase>,
    lots: Lots,
}

impl<'a> Chooser<'a> {
    #[inline]
    pub fn new(chain: &'a Chain, task: &Task) -> Self {
        let plain = Self { rules: &chain.rules, order: task.order, phases: Vec::new(), lots: Lots::default() };
        match chain.rules.split_last() {
            Some((Rule::SquirrelCull, rules)) => {
                Self { rules, phases: squirrel_cull::phases(task.board.rows()), ..plain }
            }
            Some((Rule::Random, _)) => Self { order: MoveOrder::READING, lots: Lots::new(task), ..plain },
            _ => plain,
        }
    }

    #[inline]
    pub fn phase(&self, number: usize) -> Phase {
        self.phases.get(number).copied().unwrap_or(Phase { order: self.order, until: None })
    }

    /// The best of `tied` by these rules, and then by move order.
    #[inline(always)]
    pub fn break_tie(&self, rules: &[Rule], turn: &Turn, mut tied: Lanes) -> usize {
        for rule in rules {
            if let Rule::Random = rule {
                return tied.pick(|ties| self.lots.draw(turn.nodes, ties));
            }
            if !tied.has_several() {
                break;
            }
            tied = narrow(rule, turn, tied);
        }
        turn.priority.first(tied)
    }
}

/// Those of `tied` that the rule likes best.
#[inline(always)]
fn narrow(rule: &Rule, &Turn { grid, at, around, placed, .. }: &Turn, tied: Lanes) -> Lanes {
    match rule {
        Rule::Pohl => {
            tied.least(|lane| grid.around(around[lane]).iter().map(|&to| grid.degree(to)).sum::<u32>().into())
        }
        Rule::Farthest(centre) => tied.least(|lane| {
            let (down, right) = centre.doubled_offset(grid.board, grid.square(around[lane]));
            -down * down - right * right
        }),
        Rule::LeastKey(key) => tied.least(|lane| {
            let (square, degree) = (grid.square(around[lane]), grid.degree(around[lane]));
            key(&Candidate { board: grid.board, square, degree, from: grid.square(at), step: placed })
        }),
        Rule::SquirrelCull | Rule::Random => tied,
    }
}
