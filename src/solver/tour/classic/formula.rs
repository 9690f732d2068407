//! Evaluating a rule or a key that the user gave as a formula.
//!
//! Most of a formula's value does not change from one tie to the next. So its steps, which are its single operations,
//! are grouped by the variables that they depend on, and each group runs only when those change. For `-((row -
//! a*rows)**2 + (col - b*cols)**2)`:
//!
//! | Steps | Run |
//! |---|---|
//! | `a*rows`, `b*cols` | Once a solve |
//! | `(row - a*rows)**2` | Once for each row, into a table |
//! | `(col - b*cols)**2` | Once for each column, likewise |
//! | The sum, and its negation | At a tie, for two squares side by side |
//!
//! Keys that, like this one, add a term of the row to a term of the column are the commonest. Their signs go into the
//! tables too, which leaves two loads and an addition for each square.
//!
//! Grouping reorders no arithmetic, so every key is the same to the last bit as from plain evaluation. If the board is
//! too thin or too sparse for a table to save time, that table's steps run at each tie instead.

use super::choose::{ChoicePoint, ChoiceRng};
use super::move_set::MoveSet;
use crate::board::Board;
use crate::solver::expr::{DEAD_ENDS, Formula, Slot, Steps, VariableSet};
use crate::solver::{Budget, Stop, Task};

/// The names that a rule's formula may use, in the order of their slots.
pub(crate) const RULE_VARIABLES: [&str; 14] = [
    "row",
    "col",
    "from_row",
    "from_col",
    "start_row",
    "start_col",
    "rows",
    "cols",
    "squares",
    "step",
    "degree",
    "pohl",
    "random",
    DEAD_ENDS,
];
const ROW: Slot = 0;
const COL: Slot = 1;
const FROM_ROW: Slot = 2;
const FROM_COL: Slot = 3;
const START_ROW: Slot = 4;
const START_COL: Slot = 5;
const ROWS: Slot = 6;
const COLS: Slot = 7;
const SQUARES: Slot = 8;
const STEP: Slot = 9;
const DEGREE: Slot = 10;
const POHL: Slot = 11;
const RANDOM: Slot = 12;
const LOOK_AHEAD: Slot = 13;

const TASK_VARIABLES: VariableSet = VariableSet::of(&[START_ROW, START_COL, ROWS, COLS, SQUARES]);
const PATH_VARIABLES: VariableSet = VariableSet::of(&[FROM_ROW, FROM_COL, STEP, DEGREE, POHL, RANDOM, LOOK_AHEAD]);

/// Whether a formula is just `degree`.
pub(super) fn is_degree(formula: &Formula) -> bool {
    formula.result() == DEGREE
}

pub(super) fn has_random(formula: &Formula) -> bool {
    formula.variables().has(RANDOM)
}

/// Why a formula has the same value for all the moves that it is to rank, if it does. `is_after_degree` says that those
/// moves have the same degree.
pub(crate) fn why_no_ranking(formula: &Formula, is_after_degree: bool) -> Option<&'static str> {
    let has = |slot| formula.variables().has(slot);
    // With one move of look ahead, `dead_ends` follows from the degree.
    let looks_past_degree = formula.look_aheads().iter().any(|call| call.depth.fixed() != Some(1));
    if [ROW, COL, POHL, RANDOM].into_iter().any(has) || (has(LOOK_AHEAD) && looks_past_degree) {
        None
    } else if !has(DEGREE) && !has(LOOK_AHEAD) {
        Some("it is the same for every move; use `row`, `col`, `pohl`, `dead_ends(2)` or `random`")
    } else {
        is_after_degree.then_some("the moves that reach it have the same degree; to rank by it first, make it the first of a [strategy]'s `keys`")
    }
}

/// A table is built only if the board's rows, or its columns, have at least this many squares on average.
const SQUARES_PER_LINE: u64 = 4;
/// The most steps that filling a table may take. It bounds the table's size and the time for which the clock goes
/// unread.
const MAX_TABLE_STEPS: u64 = 1 << 20;

/// A value for each of two squares, which are evaluated together.
type Pair = [f64; 2];

/// A formula over [`RULE_VARIABLES`], with its steps sorted by how often they run.
pub(super) struct StagedFormula {
    pub formula: Formula,
    per_solve: Steps,
    /// The stage for rows, and then the stage for columns.
    per_line: [LineStage; 2],
    per_tie: Steps,
    /// If the formula is a term of the row plus a term of the column, their slots and their signs.
    terms: Option<[(Slot, f64); 2]>,
}

/// The steps that depend on a square's row alone, or on its column alone.
struct LineStage {
    variable: Slot,
    steps: Steps,
    /// The slots of this stage that later steps read. A table stores them for each row or column.
    outputs: Vec<Slot>,
}

impl StagedFormula {
    pub fn new(formula: Formula) -> Self {
        let changing = |variables: VariableSet| variables.without(TASK_VARIABLES);
        let [fixed, row, col] = [&[][..], &[ROW], &[COL]].map(VariableSet::of);
        let per_tie = formula.steps(|variables| ![fixed, row, col].contains(&changing(variables)));
        let per_line = [ROW, COL].map(|variable| {
            let steps = formula.steps(|variables| changing(variables) == VariableSet::of(&[variable]));
            let is_read = |&slot: &Slot| per_tie.read(slot) || slot == formula.result();
            LineStage { variable, outputs: steps.outputs().chain([variable]).filter(is_read).collect(), steps }
        });
        let terms = formula.terms().and_then(|[one, other]| {
            let is_of = |stage: &LineStage, (slot, _)| stage.outputs == [slot];
            let fits = |terms: &[(Slot, f64); 2]| is_of(&per_line[0], terms[0]) && is_of(&per_line[1], terms[1]);
            [[one, other], [other, one]].into_iter().find(fits)
        });
        Self { per_solve: formula.steps(|variables| changing(variables).is_empty()), per_line, per_tie, terms, formula }
    }

    /// The bytes that evaluating the formula on this board takes.
    pub fn bytes(&self, board: &Board) -> u64 {
        let entries: usize = self.per_line.iter().map(|stage| stage.table_lines(board) * stage.outputs.len()).sum();
        (size_of::<FormulaKeys>() + self.formula.slot_count() * size_of::<Pair>() + entries * size_of::<f64>()) as u64
    }
}

impl LineStage {
    /// The number of rows or columns in this stage's table, or 0 if a table would not save time.
    fn table_lines(&self, board: &Board) -> usize {
        let lines = u64::from(if self.variable == ROW { board.rows() } else { board.cols() });
        let steps = lines * self.steps.len().max(1) as u64;
        let is_worthwhile = lines * SQUARES_PER_LINE <= board.square_count() && steps <= MAX_TABLE_STEPS;
        if is_worthwhile && !self.outputs.is_empty() { lines as usize } else { 0 }
    }

    fn table(&self, board: &Board, slots: &mut [Pair]) -> Vec<f64> {
        let (lines, width) = (self.table_lines(board), self.outputs.len());
        let mut table = vec![0.0; lines * width];
        for first in (0..lines).step_by(2) {
            let second = (first + 1).min(lines - 1);
            self.evaluate([first as u32, second as u32], slots);
            for (index, &output) in self.outputs.iter().enumerate() {
                [table[first * width + index], table[second * width + index]] = slots[output];
            }
        }
        table
    }

    /// Fills the output slots for two rows or two columns, from the table if there is one.
    #[inline(always)]
    fn fill(&self, table: &[f64], lines: [u32; 2], slots: &mut [Pair]) {
        match &self.outputs[..] {
            [] => {}
            _ if table.is_empty() => self.evaluate(lines, slots),
            &[output] => slots[output] = lines.map(|line| table[line as usize]),
            outputs => {
                for (index, &output) in outputs.iter().enumerate() {
                    slots[output] = lines.map(|line| table[line as usize * outputs.len() + index]);
                }
            }
        }
    }

    #[inline(never)]
    fn evaluate(&self, lines: [u32; 2], slots: &mut [Pair]) {
        slots[self.variable] = lines.map(f64::from);
        self.steps.run(slots);
    }
}

/// A formula with its slots and tables for one task.
pub(super) struct FormulaKeys<'a> {
    staged: &'a StagedFormula,
    slots: Vec<Pair>,
    tables: [Vec<f64>; 2],
    /// Whether the key is the sum of the two tables' entries.
    is_sum_of_tables: bool,
    uses_path_variables: bool,
    rng: ChoiceRng,
}

impl<'a> FormulaKeys<'a> {
    #[inline(never)]
    pub fn new(staged: &'a StagedFormula, &Task { board, start, setting, .. }: &Task, rng: ChoiceRng) -> Self {
        let mut slots = staged.formula.slots(|name| setting.declared(name));
        slots[START_ROW] = [start.row.into(); 2];
        slots[START_COL] = [start.col.into(); 2];
        slots[ROWS] = [board.rows().into(); 2];
        slots[COLS] = [board.cols().into(); 2];
        slots[SQUARES] = [board.square_count() as f64; 2];
        staged.per_solve.run(&mut slots);
        let mut tables = staged.per_line.each_ref().map(|stage| stage.table(board, &mut slots));
        let terms = staged.terms.filter(|_| tables.iter().all(|table| !table.is_empty()));
        for (table, (_, sign)) in tables.iter_mut().zip(terms.into_iter().flatten()) {
            table.iter_mut().for_each(|entry| *entry *= sign);
        }
        let variables = staged.formula.variables();
        let uses_path_variables = variables.without(PATH_VARIABLES) != variables;
        Self { staged, slots, tables, is_sum_of_tables: terms.is_some(), uses_path_variables, rng }
    }

    /// The d of a formula that is just `dead_ends(d)`.
    pub fn bare_look_ahead(&self) -> Option<u32> {
        let formula = &self.staged.formula;
        let call = formula.look_aheads().iter().find(|call| call.result == formula.result())?;
        Some(self.slots[call.argument][0] as u32)
    }

    /// [`Self::least`] without inlining, which keeps its code out of the loops of the built-in rules.
    #[inline(never)]
    pub fn least_outlined<const MOVES: usize>(
        &mut self,
        point: &mut ChoicePoint<MOVES>,
        moves: MoveSet,
        budget: &mut Budget,
    ) -> Result<MoveSet, Stop> {
        self.least(point, moves, budget)
    }

    /// Those of `moves` that have the least key.
    #[inline(always)]
    pub fn least<const MOVES: usize>(
        &mut self,
        point: &mut ChoicePoint<MOVES>,
        mut moves: MoveSet,
        budget: &mut Budget,
    ) -> Result<MoveSet, Stop> {
        if self.is_sum_of_tables {
            let key = |lane: usize| {
                let square = point.grid.square(point.target(lane));
                self.tables[0][square.row as usize] + self.tables[1][square.col as usize]
            };
            let first = moves.pop().unwrap_or(0);
            let mut least = LeastKey { key: key(first), moves: MoveSet::NONE.with(first) };
            while let Some(lane) = moves.pop() {
                least.offer(lane, key(lane));
            }
            return Ok(least.moves);
        }
        let mut least = LeastKey { key: f64::NAN, moves: MoveSet::NONE };
        while let Some(first) = moves.pop() {
            let second = moves.pop().unwrap_or(first);
            let [first_key, second_key] = self.keys(point, [first, second], budget)?;
            least.offer(first, first_key);
            least.offer(second, second_key);
        }
        Ok(least.moves)
    }

    #[inline(always)]
    fn keys<const MOVES: usize>(
        &mut self,
        point: &mut ChoicePoint<MOVES>,
        lanes: [usize; 2],
        budget: &mut Budget,
    ) -> Result<Pair, Stop> {
        // A formula may have a thousand steps, so the clock must be read by its work, and not only by the moves.
        budget.work(self.slots.len() as u64)?;
        let cells = lanes.map(|lane| point.target(lane));
        if self.uses_path_variables {
            self.load_path_variables(point, cells, budget)?;
        }
        let (staged, slots) = (self.staged, &mut self.slots[..]);
        let squares = cells.map(|cell| point.grid.square(cell));
        staged.per_line[0].fill(&self.tables[0], squares.map(|square| square.row), slots);
        staged.per_line[1].fill(&self.tables[1], squares.map(|square| square.col), slots);
        staged.per_tie.run(slots);
        Ok(slots[staged.formula.result()])
    }

    #[inline(never)]
    fn load_path_variables<const MOVES: usize>(
        &mut self,
        &mut ChoicePoint { ref mut grid, at, targets, placed, .. }: &mut ChoicePoint<MOVES>,
        cells: [usize; 2],
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (formula, slots, from) = (&self.staged.formula, &mut self.slots, grid.square(at));
        slots[FROM_ROW] = [from.row.into(); 2];
        slots[FROM_COL] = [from.col.into(); 2];
        slots[STEP] = [placed as f64; 2];
        slots[DEGREE] = cells.map(|cell| grid.degree(cell).into());
        if formula.variables().has(POHL) {
            slots[POHL] = cells.map(|cell| grid.onward_degrees(cell).into());
        }
        if formula.variables().has(RANDOM) {
            slots[RANDOM] = cells.map(|cell| self.rng.for_candidate(placed, grid.square(cell)));
        }
        for call in formula.look_aheads() {
            let depth = slots[call.argument][0] as u32;
            for (index, cell) in cells.into_iter().enumerate() {
                slots[call.result][index] = grid.dead_ends(targets, cell, depth, placed, budget)?;
            }
        }
        Ok(())
    }
}

/// The least key so far, and the moves that have it. NaN loses to every other key, and ties with another NaN.
struct LeastKey {
    key: f64,
    moves: MoveSet,
}

impl LeastKey {
    /// The comparisons are deliberately branches, so that the processor can speculate on the next move while the keys
    /// are computed.
    #[inline(always)]
    fn offer(&mut self, lane: usize, key: f64) {
        if self.key < key {
            return;
        }
        if key < self.key || (self.key.is_nan() && !key.is_nan()) {
            *self = Self { key, moves: MoveSet::NONE.with(lane) };
        } else if key == self.key || self.key.is_nan() {
            self.moves = self.moves.with(lane);
        }
    }
}
