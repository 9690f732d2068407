//! The search that takes moves back, in move order or in Warnsdorff's.

use super::choice::{Chooser, Turn};
use super::exhausted;
use super::grid::Grid;
use super::lanes::{Lanes, MOVES, Priority};
use super::rules::Chain;
use super::subtrees::Subtrees;
use crate::answer::{Answer, Path};
use crate::board::Move;
use crate::case::{Problem, Task};
use crate::solver::{Budget, Stop};

/// A square of the path.
#[derive(Clone, Copy)]
struct Frame {
    cell: u32,
    untried: Lanes,
    /// The move that was tried last.
    step: Move,
    phase: u8,
}

/// What the search holds for each square, its answer included.
pub(super) const BYTES_PER_SQUARE: u64 = size_of::<(Frame, Move)>() as u64;

/// With `WARNSDORFF`, the moves are tried as the greedy walk would choose among the untried ones.
pub(super) fn solve<const WARNSDORFF: bool>(chain: &Chain, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
    let chooser = Chooser::new(chain, task);
    let mut grid = Grid::new(task.board, chooser.order, budget)?;
    let (squares, start) = (task.board.square_count() as usize, grid.cell(task.start));
    let mut frames: Vec<Frame> = Vec::with_capacity(squares);
    let mut subtrees = Subtrees::new(task);
    let (mut at, mut phase, mut priority, mut tours) = (start, 0, Priority::new(chooser.phase(0).order), 0);
    let mut turned_back = false;
    loop {
        budget.node()?;
        let mut around = grid.around(at);
        let untried = grid.enter(at, &around);
        let ends_phase = WARNSDORFF && chooser.phase(phase.into()).until.is_some_and(|until| grid.cell(until) == at);
        frames.push(Frame { cell: at as u32, untried, step: MOVES[0], phase: phase + u8::from(ends_phase) });

        let mut ended = untried == Lanes::NONE;
        if !ended {
            let path = frames.iter().map(|frame| frame.cell as usize);
            if let Some(found) = subtrees.exhaust(&mut grid, path, turned_back, budget)? {
                (tours, ended) = (tours + found, true);
            }
        } else if frames.len() == squares && (!task.closed || squares > 2 && around.contains(&start)) {
            if task.problem == Problem::Tour {
                let moves = frames[..squares - 1].iter().map(|frame| frame.step).collect();
                return Ok(Answer::Tour(Path::from_moves(task.start, moves)));
            }
            tours += 1;
        }

        turned_back = ended;
        if ended {
            grid.leave(at);
            frames.pop();
            while let Some(frame) = frames.pop_if(|frame| frame.untried == Lanes::NONE) {
                budget.work(1)?;
                grid.leave(frame.cell as usize);
                subtrees.finished(frames.len() + 1, budget.nodes());
            }
            let Some(frame) = frames.last() else { return Ok(exhausted(task, tours)) };
            at = frame.cell as usize;
            around = grid.around(at);
        }

        let placed = frames.len();
        let frame = &mut frames[placed - 1];
        if WARNSDORFF && frame.phase != phase {
            (phase, priority) = (frame.phase, Priority::new(chooser.phase(frame.phase.into()).order));
        }
        let turn = Turn { grid: &grid, at, priority, placed: placed as u64, nodes: budget.nodes() };
        let lane =
            if WARNSDORFF { chooser.choose(&turn, &around, frame.untried) } else { priority.first(frame.untried) };
        (frame.untried, frame.step) = (frame.untried.without(lane), MOVES[lane]);
        at = around[lane];
    }
}
