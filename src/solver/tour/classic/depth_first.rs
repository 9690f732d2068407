//! The search that takes moves back, in move order or in Warnsdorff's.

use std::hint::select_unpredictable;

use super::choice::{Chooser, Turn};
use super::exhausted;
use super::grid::Grid;
use super::lanes::{Degrees, Lanes, MOVES, Priority};
use super::rules::Chain;
use super::subtrees::Subtrees;
use crate::answer::{Answer, Path};
use crate::board::Move;
use crate::case::{Problem, Task};
use crate::solver::{Budget, Stop};

/// What the search holds for each square, its answer included.
pub(super) const BYTES_PER_SQUARE: u64 = (size_of::<Frame>() + size_of::<Move>()) as u64;

/// With `WARNSDORFF`, each move is the one that the greedy walk would choose among those yet untried.
pub(super) fn solve<const WARNSDORFF: bool>(chain: &Chain, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    let chooser = Chooser::new(chain, task);
    let mut search = Search::<WARNSDORFF> {
        task,
        grid: Grid::new(task.board, chooser.order, budget)?,
        frames: Vec::with_capacity(task.board.square_count() as usize),
        subtrees: Subtrees::new(task),
        phase: 0,
        priority: Priority::new(chooser.phase(0).order),
        chooser,
        tours: 0,
    };
    search.run(budget)
}

struct Search<'a, const WARNSDORFF: bool> {
    task: &'a Task<'a>,
    grid: Grid<'a>,
    chooser: Chooser<'a>,
    frames: Vec<Frame>,
    subtrees: Subtrees<'a>,
    /// The phase of the latest choice, whose order is `priority`.
    phase: u8,
    priority: Priority,
    tours: u64,
}

/// A square of the path.
struct Frame {
    cell: u32,
    untried: Lanes,
    /// The move that was tried last.
    step: Move,
    phase: u8,
}

/// The untried moves from the end of the path.
struct Options {
    around: [usize; 8],
    degrees: Degrees,
}

impl<const WARNSDORFF: bool> Search<'_, WARNSDORFF> {
    fn run(&mut self, budget: &mut Budget) -> Result<Answer, Stop> {
        let (mut at, mut turned_back) = (self.grid.cell(self.task.start), false);
        loop {
            budget.node()?;
            let mut options = self.enter(at);
            if self.is_tour(&options) {
                if self.task.problem == Problem::Tour {
                    let moves = self.frames[..self.frames.len() - 1].iter().map(|frame| frame.step);
                    return Ok(Answer::Tour(Path::from_moves(self.task.start, moves.collect())));
                }
                self.tours += 1;
            }
            turned_back = options.degrees.open() == Lanes::NONE || self.exhaust(turned_back, budget)?;
            if turned_back {
                let Some(earlier) = self.turn_back(at, budget)? else { return Ok(exhausted(self.task, self.tours)) };
                options = earlier;
            }
            at = self.choose(&options, budget.nodes());
        }
    }

    #[inline(always)]
    fn enter(&mut self, at: usize) -> Options {
        let around = self.grid.around(at);
        let degrees = self.grid.enter(at, &around);
        let until = self.chooser.phase(self.phase.into()).until;
        let phase = self.phase + u8::from(WARNSDORFF && until.is_some_and(|until| self.grid.cell(until) == at));
        self.frames.push(Frame { cell: at as u32, untried: degrees.open(), step: MOVES[0], phase });
        Options { around, degrees }
    }

    #[inline(always)]
    fn is_tour(&self, options: &Options) -> bool {
        self.frames.len() as u64 == self.task.board.square_count() && self.grid.may_end(self.task, &options.around)
    }

    /// Whether the batches have gone through all that follows the path.
    #[inline(always)]
    fn exhaust(&mut self, turned_back: bool, budget: &mut Budget) -> Result<bool, Stop> {
        let path = self.frames.iter().map(|frame| frame.cell as usize);
        let found = self.subtrees.exhaust(&mut self.grid, path, turned_back, budget)?;
        self.tours += found.unwrap_or(0);
        Ok(found.is_some())
    }

    /// Takes back the last square, and those before it that have no move left to try.
    #[inline(always)]
    fn turn_back(&mut self, at: usize, budget: &mut Budget) -> Result<Option<Options>, Stop> {
        self.grid.leave(at);
        self.frames.pop();
        while let Some(frame) = self.frames.pop_if(|frame| frame.untried == Lanes::NONE) {
            budget.work(1)?;
            self.grid.leave(frame.cell as usize);
            self.subtrees.finished(self.frames.len() + 1, budget.nodes());
        }
        let Some(frame) = self.frames.last() else { return Ok(None) };
        let around = self.grid.around(frame.cell as usize);
        let cell = |lane| select_unpredictable(frame.untried.has(lane), self.grid.cells[around[lane]], -1);
        Ok(Some(Options { around, degrees: Degrees::from_fn(cell) }))
    }

    /// Takes the next move to try, and returns its target.
    #[inline(always)]
    fn choose(&mut self, Options { around, degrees }: &Options, nodes: u64) -> usize {
        let placed = self.frames.len() as u64;
        let frame = self.frames.last_mut().expect("the path has a square");
        let lane = if WARNSDORFF {
            if frame.phase != self.phase {
                self.phase = frame.phase;
                self.priority = Priority::new(self.chooser.phase(frame.phase.into()).order);
            }
            let (at, priority) = (frame.cell as usize, self.priority);
            let turn = Turn { grid: &self.grid, at, around, priority, placed, nodes };
            self.chooser.break_tie(self.chooser.rules, &turn, degrees.least())
        } else {
            self.priority.first(frame.untried)
        };
        (frame.untried, frame.step) = (frame.untried.without(lane), MOVES[lane]);
        around[lane]
    }
}
