//! Choosing a move by a chain of rules. The walk and the search both choose through this.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::formula::FormulaKeys;
use super::grid::Grid;
use super::move_set::{MoveSet, PackedOrder};
use super::rules::{Candidate, Rule, RuleChain};
use super::squirrel_cull::{self, Phase};
use crate::board::{MoveOrder, SeededRng, Square};
use crate::solver::{Budget, Stop, Task, tour};

/// Everything that a rule may read when a walk or a search chooses a move.
pub(super) struct ChoicePoint<'a, 'board, const MOVES: usize> {
    /// A look ahead makes moves on the grid, and takes them back.
    pub grid: &'a mut Grid<'board, MOVES>,
    /// The cell where the piece stands, which is already marked as visited.
    pub at: usize,
    pub targets: &'a [usize; MOVES],
    /// The number of squares on the path.
    pub placed: u64,
    pub nodes: u64,
}

impl<const MOVES: usize> ChoicePoint<'_, '_, MOVES> {
    #[inline(always)]
    pub fn target(&self, lane: usize) -> usize {
        self.targets[lane % MOVES]
    }
}

/// A chain of rules with the state that it needs for one try at a task.
pub(super) struct MoveChooser<'a> {
    pub rules: &'a [Rule],
    /// The move order that breaks the remaining ties, if `phases` is empty.
    pub order: MoveOrder,
    phases: Vec<Phase>,
    rng: ChoiceRng,
    task: &'a Task<'a>,
    /// An evaluator for each formula among the rules, in the same order.
    pub formulas: Vec<FormulaKeys<'a>>,
}

impl<'a> MoveChooser<'a> {
    /// `restart` is the number of earlier tries, each of which had other random numbers.
    #[inline]
    pub fn new(chain: &'a RuleChain, task: &'a Task, restart: u64) -> Self {
        let (rules, phases) = match chain.rules.split_last() {
            Some((Rule::SquirrelCull, earlier)) => (earlier, squirrel_cull::phases(task.board.rows())),
            _ => (&chain.rules[..], Vec::new()),
        };
        let order = if task.piece.has_orders() && !chain.is_random() { task.order } else { MoveOrder::READING };
        let rng = if chain.is_seeded() { ChoiceRng::new(task, restart) } else { ChoiceRng::default() };
        let mut formulas = Vec::with_capacity(chain.formulas().count());
        formulas.extend(chain.formulas().map(|staged| FormulaKeys::new(staged, task, rng)));
        Self { rules, order, phases, rng, task, formulas }
    }

    #[inline]
    pub fn phase(&self, number: usize) -> Phase {
        self.phases.get(number).copied().unwrap_or(Phase { order: self.order, until: None })
    }

    /// Narrows `moves` by each of `rules` in turn, and returns the lane of the first that is left in `priority`.
    #[inline(always)]
    pub fn choose<const MOVES: usize>(
        &mut self,
        rules: &[Rule],
        point: &mut ChoicePoint<MOVES>,
        mut moves: MoveSet,
        priority: PackedOrder,
        budget: &mut Budget,
    ) -> Result<usize, Stop> {
        for rule in rules {
            let grid = &*point.grid;
            moves = match rule {
                Rule::Degree => grid.least_degree(point.targets, moves),
                Rule::Random => return Ok(moves.pick(|ties| self.rng.index_among(ties, point.nodes)) % MOVES),
                _ if !moves.has_several() => break,
                Rule::Pohl => moves.least(|lane| grid.onward_degrees(point.target(lane)).into()),
                Rule::Farthest(centre) => moves.least(|lane| {
                    let (down, right) = centre.doubled_offset(self.task.board, grid.square(point.target(lane)));
                    -down * down - right * right
                }),
                Rule::LeastKey(key) => moves.least(|lane| key(&self.candidate(point, lane))),
                Rule::Formula(_, index) => self.formulas[*index].least_outlined(point, moves, budget)?,
                // This rule ranks no moves itself. It only changes the move order.
                Rule::SquirrelCull => moves,
            };
        }
        Ok(priority.first::<MOVES>(moves) % MOVES)
    }

    #[inline(always)]
    fn candidate<'b, const MOVES: usize>(&'b self, point: &'b ChoicePoint<MOVES>, lane: usize) -> Candidate<'b> {
        let grid = &*point.grid;
        Candidate {
            board: self.task.board,
            piece: self.task.piece,
            square: grid.square(point.target(lane)),
            degree: grid.degree(point.target(lane)),
            from: grid.square(point.at),
            start: self.task.start,
            step: point.placed,
            setting: self.task.setting,
            visits: grid,
        }
    }
}

/// The random numbers of one try. None depends on the draws before it, so a batched search that makes no draws leaves
/// the later ones unchanged.
#[derive(Clone, Copy, Default)]
pub(super) struct ChoiceRng(u64);

impl ChoiceRng {
    pub fn new(task: &Task, restart: u64) -> Self {
        let first = Self(tour::rng("tie-break", task).bits());
        if restart == 0 { first } else { Self(SeededRng::new("restart", &[first.0, restart]).bits()) }
    }

    /// The output of SplitMix64 after skipping this many.
    #[inline]
    fn bits(self, skipped: u64) -> u64 {
        const SPLITMIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
        SplitMix64::seed_from_u64(self.0.wrapping_add(skipped.wrapping_mul(SPLITMIX_STEP))).next_u64()
    }

    /// For the rule `random`, the index of the move to take among `ties` tied moves, after `nodes` placements.
    #[inline]
    pub fn index_among(self, ties: u32, nodes: u64) -> usize {
        (((self.bits(nodes) >> 32) * u64::from(ties)) >> 32) as usize
    }

    /// A formula's `random`, in [0, 1), for a move to this square at this step. A search that comes back to a choice
    /// thus ranks its moves as it did before.
    #[inline]
    pub fn for_candidate(self, step: u64, Square { row, col }: Square) -> f64 {
        let bits = Self(self.bits(step)).bits(u64::from(row) << 32 | u64::from(col));
        (bits >> 11) as f64 / (1u64 << 53) as f64
    }
}
