//! The solvers `recursive`, which follows all m^k walks, and `memo`, which memoises that recursion.
//!
//! A node is a call on a square of the board, including the start and the calls that the memo answers.

use super::count::{TotalWalks, WalkCount, WideFloat};
use super::geometry::{Colouring, Window};
use super::pass::filled;
use crate::board::{Move, Piece, Square, Step, Wrap};
use crate::solver::{About, Answer, Budget, Solver, Stop, Task};

/// The most frames that [`Callers`] holds, whatever k is.
const KEPT_CALLS: usize = 1 << 10;

pub(super) struct Recursive;

impl Solver for Recursive {
    fn about(&self) -> About {
        super::about("recursive", super::SUMMATION_ACCURACY, "The 8^k recursion: follows every walk")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        // A `u64` suffices, since counting 2^64 walks one by one would never finish.
        let walks = match task.piece.is_knight() {
            true => count_walks(task, &Move::STEPS, budget)?,
            false => count_walks(task, task.piece.steps(), budget)?,
        };
        Ok(Answer::Probability(TotalWalks::of(task.piece, task.k).share(walks as f64, 0)))
    }

    fn memory(&self, task: &Task) -> u64 {
        (Callers::capacity(task.k) * size_of::<RecursionFrame>()) as u64
    }
}

/// A square, and how many of its moves have been tried.
struct RecursionFrame {
    square: Square,
    tried: u8,
}

/// Counts the walks that stay on the board. It is inlined, so that the knight's steps are constants.
#[inline(always)]
fn count_walks(task: &Task, steps: &[Step], budget: &mut Budget) -> Result<u64, Stop> {
    budget.node()?;
    if task.k == 0 {
        return Ok(1);
    }
    let mut callers = Callers::new(task.k);
    let (mut square, mut tried, mut walks) = (task.start, 0, 0);
    loop {
        if callers.is_at_last_move() {
            let ends = steps.iter().filter(|&&step| task.board.landing(square, step).is_some()).count() as u64;
            budget.spend(ends)?;
            walks += ends;
            tried = steps.len() as u8;
        }
        if let Some(&step) = steps.get(usize::from(tried)) {
            tried += 1;
            if let Some(to) = task.board.landing(square, step) {
                budget.node()?;
                callers.push(RecursionFrame { square, tried });
                (square, tried) = (to, 0);
            }
        } else if let Some(caller) = callers.pop() {
            RecursionFrame { square, tried } = caller;
        } else {
            return Ok(walks);
        }
    }
}

/// The stack of the recursion. When it is full, it forgets its older half.
///
/// That changes no answer and no count of nodes. To return to a forgotten call, a solve must first follow every walk of
/// [`KEPT_CALLS`] / 2 moves from the call below it. Every move can be undone, so if any square in reach has two moves,
/// those walks number 2^256 or more, and the solve never gets that far. If none has, the forgotten calls had no other
/// move to try.
struct Callers {
    latest: Vec<RecursionFrame>,
    /// The moves left at the oldest call that is kept.
    moves_left: u64,
}

impl Callers {
    fn capacity(k: u64) -> usize {
        k.min(KEPT_CALLS as u64) as usize
    }

    fn new(k: u64) -> Self {
        Self { latest: Vec::with_capacity(Self::capacity(k)), moves_left: k }
    }

    /// Whether the current call makes a walk's last move.
    fn is_at_last_move(&self) -> bool {
        self.latest.len() as u64 + 1 == self.moves_left
    }

    #[inline]
    fn push(&mut self, call: RecursionFrame) {
        if self.latest.len() == KEPT_CALLS {
            self.forget_older_half();
        }
        self.latest.push(call);
    }

    #[cold]
    fn forget_older_half(&mut self) {
        self.latest.drain(..KEPT_CALLS / 2);
        self.moves_left -= KEPT_CALLS as u64 / 2;
    }

    fn pop(&mut self) -> Option<RecursionFrame> {
        self.latest.pop()
    }
}

/// The first capacity of the stack of `memo`. It doubles from there, up to k.
const FIRST_DEPTH: u64 = 1 << 16;

pub(super) struct Memo;

impl Solver for Memo {
    fn about(&self) -> About {
        super::about("memo", super::SUMMATION_ACCURACY, "The recursion, memoised by square and moves left")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let walks = match task.piece.steps() {
            _ if task.piece.is_knight() => count_walks_memoised::<8>(task, &Move::STEPS, budget),
            steps if steps.len() <= 8 => count_walks_memoised::<8>(task, steps, budget),
            steps => count_walks_memoised::<{ Piece::MAX_MOVES }>(task, steps, budget),
        };
        Ok(Answer::Probability(walks?.share(TotalWalks::of(task.piece, task.k))))
    }

    fn memory(&self, task: &Task) -> u64 {
        // Layers grow with depth, so each sixteenth of them is no larger than its last.
        let part = task.k.div_ceil(16);
        let layer =
            |depth| MemoLayer::shape(task, depth).len() * size_of::<WideFloat>() + 2 * size_of::<MemoLayer>() + 16;
        let parts = (1..=16).map(|sixteenth| part.saturating_mul(layer((sixteenth * part).min(task.k)) as u64));
        let frame = match task.piece.steps().len() {
            ..=8 => size_of::<MemoFrame<8>>(),
            _ => size_of::<MemoFrame<{ Piece::MAX_MOVES }>>(),
        };
        let callers = task.k.saturating_mul(frame as u64);
        parts.fold(callers, u64::saturating_add)
    }
}

/// A square, and the counts that its moves have given so far.
struct MemoFrame<const CAPACITY: usize> {
    square: Square,
    tried: usize,
    counts: [WideFloat; CAPACITY],
}

impl<const CAPACITY: usize> MemoFrame<CAPACITY> {
    fn on(square: Square) -> Self {
        Self { square, tried: 0, counts: [WideFloat::ZERO; CAPACITY] }
    }

    fn take(&mut self, count: WideFloat) {
        self.counts[self.tried] = count;
        self.tried += 1;
    }
}

/// The memo of the squares reached after one number of moves. A piece can always move back, so no true count is 0, and
/// 0 means "not known".
struct MemoLayer {
    window: Window,
    /// Where the squares of a layer have one colour, two columns share a cell.
    one_colour: bool,
    counts: Vec<WideFloat>,
}

impl MemoLayer {
    /// The layer without its cells.
    fn shape(task: &Task, depth: u64) -> Self {
        let distance = u64::from(task.piece.reach()) * depth;
        let (window, one_colour) = match task.board.wrap() {
            Wrap::Flat => {
                (Window::around(task.board, task.start, distance), Colouring::of(task.piece) != Colouring::Mixes)
            }
            _ => (Window::whole(task.board), false),
        };
        Self { window, one_colour, counts: Vec::new() }
    }

    fn width(&self) -> usize {
        if self.one_colour { self.window.cols.len().div_ceil(2) } else { self.window.cols.len() }
    }

    fn len(&self) -> usize {
        self.window.rows.len() * self.width()
    }

    fn cell(&mut self, square: Square) -> &mut WideFloat {
        let (row, col) = self.window.within(square);
        let col = if self.one_colour { col / 2 } else { col };
        let index = row * self.width() + col;
        &mut self.counts[index]
    }
}

/// Counts the walks that stay on the board. `CAPACITY` is a multiple of 8 that is no less than the number of steps.
#[inline(always)]
fn count_walks_memoised<const CAPACITY: usize>(
    task: &Task,
    steps: &[Step],
    budget: &mut Budget,
) -> Result<WideFloat, Stop> {
    budget.node()?;
    if task.k == 0 {
        return Ok(WideFloat::one());
    }
    // Layer d holds the squares d + 1 moves from the start.
    let mut layers: Vec<MemoLayer> = Vec::new();
    let mut callers = Vec::with_capacity(task.k.min(FIRST_DEPTH) as usize);
    let mut call = MemoFrame::<CAPACITY>::on(task.start);
    loop {
        let depth = callers.len() as u64;
        let Some(&step) = steps.get(call.tried) else {
            let count = WideFloat::sum_of(steps.len().min(CAPACITY), |index| &call.counts[index]);
            let Some(caller) = callers.pop() else { return Ok(count) };
            *layers[depth as usize - 1].cell(call.square) = count;
            call = caller;
            call.take(count);
            continue;
        };
        let Some(to) = task.board.landing(call.square, step) else {
            call.take(WideFloat::ZERO);
            continue;
        };
        budget.node()?;
        if depth + 1 == task.k {
            call.take(WideFloat::one());
            continue;
        }
        if layers.len() as u64 == depth {
            let shape = MemoLayer::shape(task, depth + 1);
            layers.push(MemoLayer { counts: filled(shape.len(), WideFloat::ZERO, budget)?, ..shape });
        }
        match *layers[depth as usize].cell(to) {
            WideFloat::ZERO => {
                if callers.len() == callers.capacity() {
                    callers.reserve_exact(depth.min(task.k - depth) as usize);
                }
                callers.push(call);
                call = MemoFrame::on(to);
            }
            known => call.take(known),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::board::Board;

    #[test]
    fn a_lone_walk_is_followed_to_its_end_at_any_depth() {
        let board = Board::new("rect", 2, 3, 0).unwrap();
        for k in [1023, 1024, 1025, 1026, 1537, 1538, 100_000] {
            let mut budget = Budget::new(Duration::from_secs(3600));
            let walks = count_walks(&Task::probability(&board, Square::new(0, 0), k), &Move::STEPS, &mut budget);
            assert_eq!((walks, budget.nodes()), (Ok(1), k + 1));
        }
    }
}
