//! `probability`: one probability, a curve or a grid.

mod print;

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::console::{self, Exit};
use super::single::{CaseArgs, Single, explain};
use crate::board::Square;
use crate::case::{Problem, Task};
use crate::config::{IntRange, check_k};
use crate::input::{InputError, refusal};
use crate::platform::usable_memory;
use crate::record::{Outcome, ResultRow, Status};
use crate::solver::probability::{OnePass, Queries};
use crate::solver::{Budget, Registry, Stop};
use crate::spell::{counted, spell_size};

/// Find the chance that a randomly moving knight is still on the board
///
/// `dp`, `dp-plain` and `exact` answer a range of k and `--start all` from one pass. The other solvers take the
/// questions one by one. The time limit covers them all.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep probability 8 --k 30 --start e2
  knightsweep probability 8 --k 0..50 --solver exact
  knightsweep probability 9 --k 10 --shape disc --start all
  knightsweep probability 100 --k 1e12 --solver spectral --format json")]
pub(super) struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// The number of moves, or a range such as 0..50 or "1..1e6 times 10"
    #[arg(short, long, allow_hyphen_values = true)]
    k: IntRange,
    /// One of those that `solvers` lists
    #[arg(long, default_value = "dp")]
    solver: String,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    check_k(args.k.last())?;
    let mut answers = Answers::room_for(&args, registry)?;
    match OnePass::of(&answers.single.contender.about.name) {
        Some(pass) if answers.questions() > 1 => answers.find_in_one_pass(pass),
        _ => answers.find_one_by_one(),
    }
    print::write(&answers, &args.case, out)?;
    answers.explain_gaps();
    Ok(Exit::negative_if(answers.outcomes.iter().any(|outcome| outcome.status.is_failure())))
}

/// The questions of a command, and what came of them.
struct Answers {
    single: Single,
    seed: u64,
    starts: Vec<Square>,
    ks: Vec<u64>,
    /// For each k in turn, one for each start.
    outcomes: Vec<Outcome>,
    /// The bytes that are left for the solver.
    memory: u64,
}

impl Answers {
    fn room_for(args: &Args, registry: &Registry) -> Result<Self, InputError> {
        let single = Single::new(&args.case, Problem::Probability, &args.solver, registry)?;
        let starts = if single.starts().nth(1).is_some() { single.board.square_count() } else { 1 };
        let questions = starts.saturating_mul(args.k.count());
        let bytes = questions.saturating_mul((size_of::<Outcome>() + size_of::<u64>()) as u64);
        let memory = usable_memory().checked_sub(bytes).ok_or_else(|| {
            let (answers, bytes) = (counted(questions, "answer"), spell_size(bytes));
            refusal!("{answers} would take {bytes}, more than is free; ask for fewer, as in --k \"1..1e6 times 10\"")
        })?;
        let (starts, ks) = (single.starts().collect(), args.k.values().collect());
        let outcomes = Vec::with_capacity(questions as usize);
        Ok(Self { single, seed: args.case.seed, starts, ks, outcomes, memory })
    }

    fn questions(&self) -> usize {
        self.starts.len() * self.ks.len()
    }

    fn task(&self, question: usize) -> Task<'_> {
        let (start, k) = (self.starts[question % self.starts.len()], self.ks[question / self.starts.len()]);
        Task { seed: self.seed, ..Task::probability(&self.single.board, start, k) }
    }

    fn row(&self, question: usize) -> ResultRow<'_> {
        self.single.row(&self.task(question), self.outcomes[question].clone())
    }

    fn find_in_one_pass(&mut self, pass: OnePass) {
        let survey = Queries { board: &self.single.board, starts: &self.starts, ks: &self.ks };
        let (needed, never) = ((pass.bytes)(survey), AtomicBool::new(false));
        let ended = self.memory.checked_sub(needed).ok_or(Stop::MemoryLimit).and_then(|spare_memory| {
            let mut budget = Budget::until(Instant::now() + self.single.limits.time, None, spare_memory, &never);
            (pass.run)(survey, &mut budget, &mut |probability| {
                self.outcomes.push(Outcome { probability: Some(probability), ..Outcome::bare(Status::Solved, "") });
            })
        });
        self.leave_the_rest(if ended == Err(Stop::MemoryLimit) { Status::MemoryLimit } else { Status::Timeout });
    }

    fn find_one_by_one(&mut self) {
        let (limit, began) = (self.single.limits.time, Instant::now());
        while self.outcomes.len() < self.questions() && !self.single.limits.time.is_zero() {
            self.outcomes.push(self.single.solve(self.task(self.outcomes.len())).0);
            self.single.limits.time = limit.saturating_sub(began.elapsed());
        }
        self.single.limits.time = limit;
        self.leave_the_rest(Status::Timeout);
    }

    fn leave_the_rest(&mut self, status: Status) {
        self.outcomes.resize(self.questions(), Outcome::bare(status, ""));
    }

    /// Says on stderr why the first question without an answer has none.
    fn explain_gaps(&self) {
        let mut gaps = (0..self.questions()).filter(|&question| self.outcomes[question].probability.is_none());
        let Some(first) = gaps.next() else { return };
        let (cause, Task { k, start, .. }) = (explain(&self.row(first)), self.task(first));
        if self.questions() == 1 {
            console::note(cause);
        } else {
            let (gaps, questions) = (1 + gaps.count(), counted(self.questions() as u64, "question"));
            console::note(format!("no answer to {gaps} of {questions}, first at k = {k} from {start}: {cause}"));
        }
    }
}
