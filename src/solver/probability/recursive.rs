//! `recursive`: the 8^k recursion. A node is a call on a square of the board, the start included.

use crate::answer::{Answer, Probability};
use crate::board::{Move, Square};
use crate::case::Task;
use crate::solver::{About, Budget, Solver, Stop};

/// The depth that the estimate of memory covers. A deeper stack asks for its memory as it grows.
const ESTIMATED_DEPTH: usize = 1 << 16;

pub(super) struct Recursive;

impl Solver for Recursive {
    fn about(&self) -> About {
        super::about("recursive", super::SUMMED, "The 8^k recursion: follows every walk")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        // No solve lives to count 2^64 walks one by one.
        let walks = count_walks(task, budget)?;
        Ok(Answer::Probability(Probability::scaled(walks as f64, -3 * task.k as i64)))
    }

    fn memory(&self, task: &Task) -> u64 {
        Stack::<RecursionFrame>::bytes(task.k)
    }
}

/// A square, and how many of its moves have been tried.
struct RecursionFrame {
    square: Square,
    tried: u8,
}

fn count_walks(task: &Task, budget: &mut Budget) -> Result<u64, Stop> {
    budget.node()?;
    if task.k == 0 {
        return Ok(1);
    }
    let mut callers = Stack::<RecursionFrame>::new(task.k);
    let (mut square, mut tried, mut walks) = (task.start, 0, 0);
    loop {
        if callers.depth() + 1 == task.k {
            let ends = Move::ALL.iter().filter(|&&step| task.board.step(square, step).is_some()).count() as u64;
            budget.spend(ends)?;
            walks += ends;
            tried = 8;
        }
        if let Some(&step) = Move::ALL.get(usize::from(tried)) {
            tried += 1;
            if let Some(to) = task.board.step(square, step) {
                budget.node()?;
                callers.push(RecursionFrame { square, tried }, budget)?;
                (square, tried) = (to, 0);
            }
        } else if let Some(caller) = callers.pop() {
            RecursionFrame { square, tried } = caller;
        } else {
            return Ok(walks);
        }
    }
}

/// The calls that wait for a deeper one.
pub(super) struct Stack<T>(Vec<T>);

impl<T> Stack<T> {
    pub fn bytes(k: u64) -> u64 {
        k.min(ESTIMATED_DEPTH as u64) * size_of::<T>() as u64
    }

    pub fn new(k: u64) -> Self {
        Self(Vec::with_capacity(k.min(ESTIMATED_DEPTH as u64) as usize))
    }

    pub fn depth(&self) -> u64 {
        self.0.len() as u64
    }

    #[inline]
    pub fn push(&mut self, call: T, budget: &mut Budget) -> Result<(), Stop> {
        if self.0.len() == self.0.capacity() {
            budget.reserve(size_of_val(&self.0[..]) as u64)?;
            self.0.reserve_exact(self.0.len());
        }
        self.0.push(call);
        Ok(())
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }
}
