//! Warnsdorff's choice among the moves from a square.

use super::grid::DegreeGrid;
use super::lanes::{Lanes, Priority};
use super::rules::{Candidate, Rule, RuleChain, TieRng};
use super::squirrel_cull::{self, Phase};
use crate::board::MoveOrder;
use crate::case::Task;

/// The state of a walk or a search as it chooses a move: all that a rule may read.
pub(super) struct ChoicePoint<'a> {
    pub grid: &'a DegreeGrid<'a>,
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
    rng: TieRng,
}

impl<'a> Chooser<'a> {
    #[inline]
    pub fn new(chain: &'a RuleChain, task: &Task) -> Self {
        let plain = Self { rules: &chain.rules, order: task.order, phases: Vec::new(), rng: TieRng::default() };
        match chain.rules.split_last() {
            Some((Rule::SquirrelCull, rules)) => {
                Self { rules, phases: squirrel_cull::phases(task.board.rows()), ..plain }
            }
            Some((Rule::Random, _)) => Self { order: MoveOrder::READING, rng: TieRng::new(task), ..plain },
            _ => plain,
        }
    }

    #[inline]
    pub fn phase(&self, number: usize) -> Phase {
        self.phases.get(number).copied().unwrap_or(Phase { order: self.order, until: None })
    }

    /// The best of `tied` by these rules, and then by move order.
    #[inline(always)]
    pub fn break_tie(&self, rules: &[Rule], point: &ChoicePoint, mut tied: Lanes) -> usize {
        for rule in rules {
            if let Rule::Random = rule {
                return tied.pick(|ties| self.rng.draw(point.nodes, ties));
            }
            if !tied.has_several() {
                break;
            }
            tied = narrow(rule, point, tied);
        }
        point.priority.first(tied)
    }
}

/// Those of `tied` that the rule ranks first. Each rule is a key, and the least wins.
#[inline(always)]
fn narrow(rule: &Rule, &ChoicePoint { grid, at, around, placed, .. }: &ChoicePoint, tied: Lanes) -> Lanes {
    match rule {
        Rule::Pohl => tied.least(|lane| {
            let onward = grid.around(around[lane]);
            onward.iter().map(|&to| grid.degree(to)).sum::<u32>().into()
        }),
        Rule::Farthest(centre) => tied.least(|lane| {
            let (down, right) = centre.doubled_offset(grid.board, grid.square(around[lane]));
            -down * down - right * right
        }),
        Rule::LeastKey(key) => tied.least(|lane| {
            let (square, degree) = (grid.square(around[lane]), grid.degree(around[lane]));
            key(&Candidate { board: grid.board, square, degree, from: grid.square(at), step: placed })
        }),
        // These have no key: one sets the move order, and `break_tie` draws for the other.
        Rule::SquirrelCull | Rule::Random => tied,
    }
}
