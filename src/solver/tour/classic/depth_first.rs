//! Depth-first search, which tries each square's moves in the order of a chain of rules.
//!
//! Any move but the first from a square is a discrepancy. Limited discrepancy search allows none on a path, then one,
//! and so on, with a whole search for each allowance. Backtracking allows any number at once.

use super::choose::{ChoicePoint, MoveChooser};
use super::exhausted_answer;
use super::grid::Grid;
use super::move_set::{MoveSet, PackedOrder};
use super::subtrees::SubtreeSearch;
use crate::solver::param::ALL;
use crate::solver::{Answer, Budget, Path, Problem, Stop, Task};

/// The bytes for each square of the search's stack and of its answer.
pub(super) const BYTES_PER_SQUARE: u64 = size_of::<PathFrame>() as u64 + 1;

/// Searches with up to this many `discrepancies`, which may be [`ALL`].
pub(super) fn search<const MOVES: usize>(
    chooser: MoveChooser,
    task: &Task,
    discrepancies: u64,
    budget: &mut Budget,
) -> Result<Answer, Stop> {
    let squares = task.board.square_count() as usize;
    let mut search = DepthFirst {
        task,
        grid: Grid::<MOVES>::new(task, chooser.order, budget)?,
        frames: Vec::with_capacity(squares),
        subtrees: SubtreeSearch::new(task),
        phase: 0,
        priority: PackedOrder::new(chooser.phase(0).order),
        chooser,
        tours: 0,
        limit: (discrepancies != ALL).then(|| DiscrepancyLimit::new(squares)),
    };
    for allowed in 0..=discrepancies {
        if let Some(limit) = &mut search.limit {
            (limit.spare, limit.has_left_out) = (allowed, false);
        }
        if let Some(tour) = search.run(budget)? {
            return Ok(Answer::Tour(tour));
        }
        if !search.limit.as_ref().is_some_and(|limit| limit.has_left_out) {
            return Ok(exhausted_answer(task, search.tours));
        }
    }
    let longest = search.limit.map(|limit| Path::from_steps(task.start, task.piece, limit.longest));
    Ok(Answer::GaveUp(longest, "no tour within its discrepancies".into()))
}

struct DepthFirst<'a, const MOVES: usize> {
    task: &'a Task<'a>,
    grid: Grid<'a, MOVES>,
    chooser: MoveChooser<'a>,
    frames: Vec<PathFrame>,
    subtrees: SubtreeSearch<'a>,
    /// The phase in which the latest move was chosen. `priority` caches that phase's move order.
    phase: u8,
    priority: PackedOrder,
    tours: u64,
    /// None when backtracking.
    limit: Option<DiscrepancyLimit>,
}

/// The stack frame for one square of the path.
struct PathFrame {
    untried: MoveSet,
    cell: u32,
    /// The lane of the move that was tried last.
    lane: u8,
    /// The number of moves that have been tried.
    tried: u8,
    phase: u8,
}

/// What a search that may leave moves out must keep track of.
struct DiscrepancyLimit {
    /// The further discrepancies that the current path may have.
    spare: u64,
    has_left_out: bool,
    /// The moves of the longest path so far, which is the answer if the search gives up.
    longest: Vec<u8>,
    /// How many of those moves are known to begin the current path too, and so need no copying.
    shared: usize,
}

impl DiscrepancyLimit {
    fn new(squares: usize) -> Self {
        Self { spare: 0, has_left_out: false, longest: Vec::with_capacity(squares), shared: 0 }
    }

    /// Records the move that was just chosen from the last of `frames`, and drops the others if none is allowed.
    fn note_move(&mut self, frames: &mut [PathFrame]) {
        let moves_before = frames.len() - 1;
        self.shared = self.shared.min(moves_before);
        let frame = &mut frames[moves_before];
        if frame.tried == 1 && self.spare == 0 {
            self.has_left_out |= !frame.untried.is_empty();
            frame.untried = MoveSet::NONE;
        }
        self.spare -= u64::from(frame.tried == 2);
    }

    fn note_dead_end(&mut self, frames: &[PathFrame]) {
        let moves = &frames[..frames.len() - 1];
        if moves.len() > self.longest.len() {
            self.longest.truncate(self.shared);
            self.longest.extend(moves[self.shared..].iter().map(|frame| frame.lane));
            self.shared = moves.len();
        }
    }
}

impl<const MOVES: usize> DepthFirst<'_, MOVES> {
    /// Makes one whole search. Unless that finds a tour, it leaves the grid as it was.
    fn run(&mut self, budget: &mut Budget) -> Result<Option<Path>, Stop> {
        let (mut at, mut backtracked) = (self.grid.cell(self.task.start), false);
        let earlier_nodes = budget.nodes();
        loop {
            budget.node()?;
            let mut targets = self.grid.targets(at);
            let is_dead_end = self.enter(at, &targets, budget)?.is_empty();
            if self.frames.len() as u64 == self.task.board.square_count() && self.grid.may_end(self.task, at) {
                if self.task.problem == Problem::Tour {
                    let moves = self.frames[..self.frames.len() - 1].iter().map(|frame| frame.lane);
                    return Ok(Some(Path::from_steps(self.task.start, self.task.piece, moves.collect())));
                }
                self.tours += 1;
            }
            backtracked = match &mut self.limit {
                Some(limit) if is_dead_end => {
                    limit.note_dead_end(&self.frames);
                    true
                }
                Some(_) => false,
                None => is_dead_end || self.try_batched_search(backtracked, budget)?,
            };
            if backtracked {
                let Some(earlier) = self.backtrack(at, budget)? else { return Ok(None) };
                targets = self.grid.targets(earlier);
            }
            at = self.choose(&targets, budget.nodes() - earlier_nodes, budget)?;
        }
    }

    /// Adds a square to the path, and returns its moves.
    #[inline(always)]
    fn enter(&mut self, at: usize, targets: &[usize; MOVES], budget: &mut Budget) -> Result<MoveSet, Stop> {
        if MOVES > 8 {
            budget.work(MOVES as u64)?;
        }
        let untried = self.grid.enter(at, targets);
        let until = self.chooser.phase(self.phase.into()).until;
        let phase = self.phase + u8::from(until.is_some_and(|until| self.grid.cell(until) == at));
        self.frames.push(PathFrame { untried, cell: at as u32, lane: 0, tried: 0, phase });
        Ok(untried)
    }

    /// Offers the subtree below the current path to the batched search. Returns whether that searched all of it.
    #[inline(always)]
    fn try_batched_search(&mut self, backtracked: bool, budget: &mut Budget) -> Result<bool, Stop> {
        let path = self.frames.iter().map(|frame| frame.cell as usize);
        let found = self.subtrees.try_batched_search(&mut self.grid, path, backtracked, budget)?;
        self.tours += found.unwrap_or(0);
        Ok(found.is_some())
    }

    /// Takes back the last square, and then each earlier square that has no untried move. Returns the cell that then
    /// ends the path, or `None` once the search is over.
    #[inline(always)]
    fn backtrack(&mut self, at: usize, budget: &mut Budget) -> Result<Option<usize>, Stop> {
        self.grid.leave(at);
        self.frames.pop();
        while let Some(frame) = self.frames.pop_if(|frame| frame.untried.is_empty()) {
            budget.work(MOVES as u64 / 8)?;
            self.grid.leave(frame.cell as usize);
            match &mut self.limit {
                Some(limit) => limit.spare += u64::from(frame.tried > 1),
                None => self.subtrees.finished(self.frames.len() + 1, budget.nodes()),
            }
        }
        Ok(self.frames.last().map(|frame| frame.cell as usize))
    }

    /// Chooses the next move to try, marks it as tried and returns its target cell.
    #[inline(always)]
    fn choose(&mut self, targets: &[usize; MOVES], nodes: u64, budget: &mut Budget) -> Result<usize, Stop> {
        let placed = self.frames.len() as u64;
        let frame = self.frames.last_mut().expect("the path has a square");
        if frame.phase != self.phase {
            self.phase = frame.phase;
            self.priority = PackedOrder::new(self.chooser.phase(frame.phase.into()).order);
        }
        let point = &mut ChoicePoint { grid: &mut self.grid, at: frame.cell as usize, targets, placed, nodes };
        let lane = self.chooser.choose(self.chooser.rules, point, frame.untried, self.priority, budget)?;
        frame.untried = frame.untried.without(lane);
        frame.lane = lane as u8;
        frame.tried += 1;
        if let Some(limit) = &mut self.limit {
            limit.note_move(&mut self.frames);
        }
        Ok(targets[lane])
    }
}
