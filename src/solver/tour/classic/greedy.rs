//! The greedy walk, which never takes a move back.
//!
//! `general_path` makes moves for any piece, board and rules. `fast_path` makes the same moves faster, for a piece of
//! up to eight moves that goes by degree, as long as no move can cross a joined edge of a wrapped board.
//!
//! Each move depends on the one before, so the walk's speed is set by the latency from loading eight cells to knowing
//! the next address. The fast path therefore packs all that decides a move into one 64-bit key for each lane, with the
//! most significant criterion in the top bits, and finds the least of the eight keys without a branch:
//!
//! | Bits | Content |
//! |---|---|
//! | 5 | The target's cell minus one: its degree, counting the piece's square, or negative if it is not free |
//! | 27 | The target's nearness to the centre, for the rules `center` and `roth` |
//! | 3 | The move's position in the move order |
//! | 3 | The lane |
//! | 26 | The target's offset, so that the next address needs no table look-up |
//!
//! Keys are compared as unsigned numbers, so a target that is not free loses to every free one, and a least key with
//! its sign bit set means a dead end.
//!
//! The fields below the top one are the key's base, which is ready before the cells are loaded. Only its nearness
//! changes from move to move. With the piece at `p` from the centre, move `m` lands at a squared distance of `|p|² + 2
//! p·m + |m|²`, so `-2 p·m - |m|²` ranks the targets from the farthest to the nearest. That is linear in `p`, so each
//! move updates the bases by adding a fixed row of `nearness_changes`.
//!
//! A look ahead that comes before `degree` seldom changes the choice. The move of least degree passes the fewest weak
//! squares, so if the moves after it cost nothing, no other move can beat it. The fast path therefore chooses without
//! the look ahead, checks that one move, and only if it has a cost ranks all the moves by all the rules.

use std::hint::{black_box, cold_path, select_unpredictable};

use super::choose::{ChoicePoint, MoveChooser};
use super::greedy_answer;
use super::grid::Grid;
use super::move_set::{LANES, MoveSet, PackedOrder, each_lane};
use super::rules::{Centre, Rule};
use crate::board::{MoveOrder, Piece, Wrap};
use crate::solver::{Answer, Budget, Path, Stop, Task};

/// For fewer moves than this, setting up the fast path costs more than it saves.
const MIN_FAST_PATH_MOVES: u64 = 4;
/// On a wrapped board with fewer leaps from side to side, the piece is never far enough from a joined edge for the fast
/// path to help.
const MIN_FAST_PATH_LEAPS: u32 = 12;
/// The number of moves that the general path makes near a joined edge before the fast path is considered again.
const STEPS_NEAR_AN_EDGE: u64 = 8;

pub(super) fn walk<const MOVES: usize>(chooser: MoveChooser, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    budget.node()?;
    let grid = Grid::<MOVES>::new(task, chooser.order, budget)?;
    let fast_rules = FastRules::of(&chooser, &grid);
    let mut nearness_changes = [[0; 8]; 8];
    if fast_rules.is_some_and(|rules| rules.centre.is_some()) {
        let steps = each_step(task.piece);
        nearness_changes = steps.map(|(down, right)| nearness_fields(steps, |step| dot(step, (2 * down, 2 * right))));
    }
    let mut walk = GreedyWalk {
        fast_rules,
        nearness_changes: &nearness_changes,
        at: grid.cell(task.start),
        until: None,
        order: chooser.order,
        grid,
        chooser,
        moves: Vec::with_capacity(task.board.square_count() as usize - 1),
    };
    walk.run(budget)?;
    Ok(greedy_answer(task, Path::from_steps(task.start, task.piece, walk.moves), walk.grid.may_end(task, walk.at)))
}

struct GreedyWalk<'a, const MOVES: usize> {
    grid: Grid<'a, MOVES>,
    chooser: MoveChooser<'a>,
    /// None if the fast path does not apply.
    fast_rules: Option<FastRules<'a>>,
    /// What each lane's move adds to the nearness of each lane's target. It is set only for rules that have a centre.
    nearness_changes: &'a [[i64; 8]; 8],
    order: MoveOrder,
    /// The cell at which the current phase ends, and with it the use of `order`.
    until: Option<usize>,
    /// The cell where the piece stands, which is not yet marked as visited.
    at: usize,
    /// The lane of each move so far.
    moves: Vec<u8>,
}

/// A chain of rules in the form that the fast path takes: perhaps a look ahead, then `degree`, perhaps the distance from
/// a centre, and then any others.
#[derive(Clone, Copy)]
struct FastRules<'a> {
    /// How many moves the look ahead sees beyond the first.
    later_moves: u32,
    centre: Option<Centre>,
    others: &'a [Rule],
}

impl<'a> FastRules<'a> {
    #[inline]
    fn of<const MOVES: usize>(chooser: &MoveChooser<'a>, grid: &Grid<MOVES>) -> Option<Self> {
        let Grid { board, reach, .. } = *grid;
        let is_roomy = board.wrap() == Wrap::Flat || board.cols() >= MIN_FAST_PATH_LEAPS * reach;
        // This bounds both the size of a nearness and twice that of an offset.
        let longest_field = u64::from(2 * reach) * u64::from(board.rows().max(board.cols()) + 2 * reach + 2);
        if MOVES != 8 || !is_roomy || longest_field >= 1 << LANE_SHIFT {
            return None;
        }
        let (depth, rules) = match chooser.rules {
            [Rule::Degree, rules @ ..] => (1, rules),
            [Rule::Formula(..), Rule::Degree, rules @ ..] => (chooser.formulas[0].bare_look_ahead()?, rules),
            _ => return None,
        };
        Some(match rules {
            [Rule::Farthest(centre), others @ ..] => Self { later_moves: depth - 1, centre: Some(*centre), others },
            others => Self { later_moves: depth - 1, centre: None, others },
        })
    }
}

/// Whether the piece can still move.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Walk {
    GoesOn,
    DeadEnd,
}

impl<const MOVES: usize> GreedyWalk<'_, MOVES> {
    fn placed(&self) -> u64 {
        self.moves.len() as u64 + 1
    }

    fn run(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut number = 0;
        loop {
            let phase = self.chooser.phase(number);
            self.order = phase.order;
            self.until = phase.until.map(|square| self.grid.cell(square));
            while Some(self.at) != self.until {
                let before = self.placed();
                let left = self.grid.board.square_count() - before;
                let walk = if left == 0 { Walk::DeadEnd } else { self.advance(left.min(budget.stride()), budget)? };
                budget.spend(self.placed() - before)?;
                if walk == Walk::DeadEnd {
                    return Ok(());
                }
            }
            number += 1;
        }
    }

    /// Makes from one to `max_moves` moves, by the fastest loop that suits the piece's position and the rules.
    fn advance(&mut self, max_moves: u64, budget: &mut Budget) -> Result<Walk, Stop> {
        if const { MOVES == 8 }
            && let Some(rules) = self.fast_rules
        {
            let flat = self.grid.flat_moves(self.at);
            let moves = flat.min(max_moves) as usize;
            return match (rules.centre, rules.others.is_empty() && rules.later_moves == 0) {
                _ if flat < MIN_FAST_PATH_MOVES => self.general_path(max_moves.min(STEPS_NEAR_AN_EDGE), budget),
                (None, true) => self.fast_path::<false, false>(rules, moves, budget),
                (None, false) => self.fast_path::<false, true>(rules, moves, budget),
                (Some(_), true) => self.fast_path::<true, false>(rules, moves, budget),
                (Some(_), false) => self.fast_path::<true, true>(rules, moves, budget),
            };
        }
        self.general_path(max_moves, budget)
    }

    /// Makes up to `max_moves` moves on any board and by any rules.
    #[inline(never)]
    fn general_path(&mut self, max_moves: u64, budget: &mut Budget) -> Result<Walk, Stop> {
        let (priority, first) = (PackedOrder::new(self.order), self.placed());
        for placed in first..first + max_moves {
            if MOVES > 8 {
                budget.work(MOVES as u64)?;
            }
            let (at, targets) = (self.at, &self.grid.targets(self.at));
            let moves = self.grid.enter(at, targets);
            if moves.is_empty() {
                return Ok(Walk::DeadEnd);
            }
            let mut point = ChoicePoint { grid: &mut self.grid, at, targets, placed, nodes: placed };
            let lane = self.chooser.choose(self.chooser.rules, &mut point, moves, priority, budget)?;
            self.moves.push(lane as u8);
            self.at = targets[lane];
            if Some(self.at) == self.until {
                break;
            }
        }
        Ok(Walk::GoesOn)
    }
}

const DEGREE_SHIFT: u32 = 59;
const NEARNESS_SHIFT: u32 = 32;
const ORDER_SHIFT: u32 = 29;
const LANE_SHIFT: u32 = 26;

impl<const MOVES: usize> GreedyWalk<'_, MOVES> {
    /// Makes up to `max_moves` moves, none of which may cross a joined edge. `FAR` says that the rules have a centre,
    /// and `RULES` that they have a look ahead or other rules.
    #[inline(never)]
    fn fast_path<const FAR: bool, const RULES: bool>(
        &mut self,
        FastRules { later_moves, centre, others }: FastRules,
        max_moves: usize,
        budget: &mut Budget,
    ) -> Result<Walk, Stop> {
        let offsets = each_lane(|lane| self.grid.offsets[lane]);
        // No move changes the cell index by more than this.
        let reach = offsets.iter().map(|offset| offset.unsigned_abs()).max().unwrap_or(0);
        let mut key_bases = self.key_bases(centre, reach);
        let nearness_changes = self.nearness_changes;
        let priority = PackedOrder::new(self.order);
        let cells = self.grid.cells.as_mut_ptr();
        let room = self.grid.cells.len() - 2 * reach;
        let mut at = cells.wrapping_add(self.at);
        // Cell 0 is in the border and is never reached, so it stands for a phase that has no end.
        let until = cells.wrapping_add(self.until.unwrap_or(0));
        let first = self.moves.len();
        let mut made = 0;
        self.moves.resize(first + max_moves, 0);
        let moves = &mut self.moves[first..];

        while made < moves.len() && at != until {
            let cell = at.addr().wrapping_sub(cells.addr());
            assert!(cell.wrapping_sub(reach) < room, "the piece stays within the border");
            let targets = each_lane(|lane| at.wrapping_offset(offsets[lane]));
            // SAFETY: a target is within `reach` of `at`, so the assertion puts both among the cells. The loop uses raw
            // pointers because bounds-checked slices make the walk 10 to 20% slower.
            let values = unsafe {
                // A lane without a move leads back here, so the square is marked before the targets are read.
                *at = 0;
                each_lane(|lane| i64::from(*targets[lane]))
            };
            let keys = each_lane(|lane| ((values[lane] << DEGREE_SHIFT) + key_bases[lane]).cast_unsigned());
            let mut best = least(keys);
            if best.cast_signed() < 0 {
                break;
            }
            // SAFETY: the targets are among the cells, by the same assertion. These stores come after the keys are
            // computed, because the next move depends only on the keys.
            each_lane(|lane| unsafe { *targets[lane] = (values[lane] - 1) as i8 });
            if RULES {
                let placed = (first + made) as u64 + 1;
                let tied = if FAR {
                    // Every key up to this value has the same degree and nearness as the best.
                    let last_tied = best | ((1 << NEARNESS_SHIFT) - 1);
                    MoveSet::among(8, |lane| keys[lane] <= last_tied)
                } else {
                    MoveSet::EIGHT.with_least_degree(each_lane(|lane| (values[lane] - 1) as i8))
                };
                if tied.has_several() {
                    let targets = &self.grid.flat_targets(cell);
                    let point = &mut ChoicePoint { grid: &mut self.grid, at: cell, targets, placed, nodes: placed };
                    let lane = match *others {
                        // A single formula is inlined here, which saves a call at each tie.
                        [Rule::Formula(_, index)] if !FAR => {
                            priority.first::<MOVES>(self.chooser.formulas[index].least(point, tied, budget)?)
                        }
                        _ => self.chooser.choose(others, point, tied, priority, budget)?,
                    };
                    best = key_bases[lane % 8].cast_unsigned();
                }
                let target = cell - reach + best as usize % (1 << LANE_SHIFT);
                if later_moves > 0 && self.grid.dead_ends_after(target, later_moves, placed, budget)? > 0 {
                    cold_path();
                    let lane = choose_by_all_rules(&mut self.chooser, &mut self.grid, cell, placed, priority, budget)?;
                    best = key_bases[lane % 8].cast_unsigned();
                }
            }
            let lane = (best >> LANE_SHIFT) as usize % 8;
            at = at.wrapping_sub(reach).wrapping_add(best as usize % (1 << LANE_SHIFT));
            if FAR {
                add(&mut key_bases, &nearness_changes[lane]);
            }
            moves[made] = lane as u8;
            made += 1;
        }
        self.moves.truncate(first + made);
        self.at = at.addr() - cells.addr();
        Ok(if made < max_moves && at != until { Walk::DeadEnd } else { Walk::GoesOn })
    }

    /// Each lane's key without its degree, for the piece's present square. An offset is stored with `reach` added.
    #[inline(always)]
    fn key_bases(&self, centre: Option<Centre>, reach: usize) -> [i64; 8] {
        // Subtracting 1 from the top field makes it negative unless the cell is free. Nearness may be negative, so its
        // field starts at the middle of its range.
        const BIASES: i64 = (-1 << DEGREE_SHIFT) + (1 << (DEGREE_SHIFT - 1));
        let mut positions = [0; 8];
        for (position, step) in self.order.0.into_iter().enumerate() {
            positions[usize::from(LANES[step.index()]) % 8] = position;
        }
        let nearness = centre.map_or([0; 8], |centre| {
            let offset = centre.doubled_offset(self.grid.board, self.grid.square(self.at));
            nearness_fields(each_step(self.grid.piece), |step| dot(step, offset) + dot(step, step))
        });
        each_lane(|lane| {
            let offset = reach.wrapping_add_signed(self.grid.offsets[lane]);
            BIASES + nearness[lane] + (positions[lane] << ORDER_SHIFT | lane << LANE_SHIFT | offset) as i64
        })
    }
}

/// The lane that the whole chain chooses from the cell `at`, which has been entered.
#[inline(never)]
fn choose_by_all_rules<const MOVES: usize>(
    chooser: &mut MoveChooser,
    grid: &mut Grid<MOVES>,
    at: usize,
    placed: u64,
    priority: PackedOrder,
    budget: &mut Budget,
) -> Result<usize, Stop> {
    let targets = &grid.targets(at);
    let moves = MoveSet::among(grid.lane_count(), |lane| grid.is_free(targets[lane]));
    let point = &mut ChoicePoint { grid, at, targets, placed, nodes: placed };
    chooser.choose(chooser.rules, point, moves, priority, budget)
}

/// Rows down and columns to the right.
type Vector = (i64, i64);

/// The step of each of eight lanes, or no step where the piece has fewer.
#[inline(always)]
fn each_step(piece: &Piece) -> [Vector; 8] {
    each_lane(|lane| piece.steps().get(lane).map_or((0, 0), |&(down, right)| (down.into(), right.into())))
}

/// The nearness field of each lane, from what its step adds to the squared distance.
#[inline(always)]
fn nearness_fields(steps: [Vector; 8], added: impl Fn(Vector) -> i64) -> [i64; 8] {
    each_lane(|lane| -added(steps[lane]) << NEARNESS_SHIFT)
}

#[inline(always)]
fn dot(one: Vector, other: Vector) -> i64 {
    one.0 * other.0 + one.1 * other.1
}

#[inline(always)]
fn add(key_bases: &mut [i64; 8], nearness: &[i64; 8]) {
    *key_bases = each_lane(|lane| key_bases[lane] + nearness[lane]);
    // `black_box` keeps the bases in memory, where they are added as vectors. In registers they would be added one by
    // one, and would displace the keys.
    black_box(key_bases);
}

/// The least of eight keys, by a tree of comparisons that is three deep where a chain would be seven.
#[inline(always)]
fn least([a, b, c, d, e, f, g, h]: [u64; 8]) -> u64 {
    let min = |left, right| in_register(select_unpredictable(left < right, left, right));
    min(min(min(a, b), min(c, d)), min(min(e, f), min(g, h)))
}

/// Hides a value's origin from the optimiser, at no cost. It would otherwise compare the keys in SSE2 vectors, which
/// have no 64-bit minimum, and so make the walk take more than twice as long.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
fn in_register(mut value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the assembly is only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
