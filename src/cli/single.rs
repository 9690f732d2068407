//! What `tour` and `probability` share: one case, run as a sweep would run it.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::board::{BoardArgs, parse_seed};
use super::console::FormatArg;
use crate::answer::Answer;
use crate::board::{Board, BoardSpec, Square, Start};
use crate::case::{Limits, Problem, Task};
use crate::check::Existence;
use crate::config::{Settings, parse_node_limit, parse_time_limit};
use crate::input::{InputError, refusal};
use crate::plan::Contender;
use crate::platform::usable_memory;
use crate::record::{Case, Instance, Outcome, ResultRow, Status, Variant};
use crate::run::{Referees, Trial, uninterrupted};
use crate::solver::Registry;
use crate::spell::spell_seconds;

#[derive(clap::Args)]
pub(super) struct CaseArgs {
    #[command(flatten)]
    board: BoardArgs,
    /// corner, center, random, all, a row and column from 0 (2,3), or a chess square (e4)
    #[arg(long, default_value = "corner")]
    pub start: Start,
    /// Drives a random solver
    #[arg(long, default_value = "0", value_parser = parse_seed)]
    pub seed: u64,
    /// The wall time that the solver may take
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = parse_time_limit)]
    time_limit: Duration,
    /// The nodes that the solver may take
    // The full path keeps clap from taking this for an optional flag of plain numbers.
    #[arg(long, value_name = "NODES", default_value = "none", value_parser = parse_node_limit)]
    node_limit: std::option::Option<u64>,
    #[command(flatten)]
    pub output: FormatArg,
}

/// A board and a solver, ready for tasks.
pub(super) struct Single {
    pub board: Board,
    pub contender: Contender,
    pub limits: Limits,
    spec: BoardSpec,
    shape_name: String,
    board_seed: u64,
    start: Start,
    existence: OnceLock<Existence>,
    referees: Referees,
    memory: u64,
}

impl Single {
    pub fn new(args: &CaseArgs, problem: Problem, solver: &str, registry: &Registry) -> Result<Self, InputError> {
        let (contender, spec) = (registry.solver_of(problem, solver)?.into(), args.board.spec()?);
        let single = Self {
            board: spec.board(args.board.board_seed),
            contender,
            limits: Limits { time: args.time_limit, nodes: args.node_limit },
            shape_name: spec.shape_name(),
            spec,
            board_seed: args.board.board_seed,
            start: args.start,
            existence: OnceLock::new(),
            referees: Referees::default(),
            memory: usable_memory(),
        };
        if single.starts().next().is_none() {
            let (start, rows, cols) = (args.start, single.board.rows(), single.board.cols());
            return Err(refusal!(
                "this {rows}x{cols} board has no square {start}; rows and columns count from 0, and `board` shows the squares"
            ));
        }
        Ok(single)
    }

    /// The squares that `--start` names: at least one.
    pub fn starts(&self) -> impl Iterator<Item = Square> {
        self.start.squares(&self.board, self.board_seed)
    }

    /// Solves and checks a task on the board. The answer comes along if the solver gave one.
    pub fn solve(&self, task: Task) -> (Outcome, Option<Answer>) {
        let trial = Trial {
            contender: &self.contender,
            task,
            settings: Settings::once(self.limits),
            referees: self.referees.of(&self.contender.about),
            existence: &self.existence,
            interrupt: &AtomicBool::new(false),
        };
        uninterrupted(trial.run(0, self.memory))
    }

    /// The row that a sweep would write for this task.
    pub fn row(&self, task: &Task, outcome: Outcome) -> ResultRow<'_> {
        let (about, is_probability) = (&self.contender.about, task.problem == Problem::Probability);
        let instance = Instance {
            problem: task.problem,
            board_shape: &self.shape_name,
            rows: self.board.rows(),
            cols: self.board.cols(),
            squares: self.board.square_count(),
            board_seed: (self.spec.is_seeded() || self.start == Start::Random).then_some(self.board_seed),
            start: self.start.into(),
            square: task.start,
            k: is_probability.then_some(task.k),
            closed: (!is_probability).then_some(task.closed),
        };
        let variant = Variant {
            solver: &about.name,
            order: about.ordered.then_some(task.order),
            seed: about.seeded.then_some(task.seed),
        };
        let instance_id = instance.id(self.spec.content_hash());
        ResultRow {
            case: Case { id: variant.id(instance_id, about.fingerprint), instance_id, instance, variant },
            outcome,
            limits: self.limits,
        }
    }
}

/// Why a row has no answer, and what might get one.
pub(super) fn explain(ResultRow { case, outcome, limits }: &ResultRow) -> String {
    let solver = case.variant.solver;
    let what = match (outcome.status, outcome.visited) {
        (Status::NoTour, _) => format!("there is no tour from {}", case.instance.square),
        (Status::GaveUp, Some(visited)) => {
            format!("{solver} gave up after {visited} of {} squares", case.instance.squares)
        }
        (Status::GaveUp, None) => format!("{solver} gave up"),
        (Status::Timeout, _) => {
            format!(
                "{solver} ran out of its {}; raise --time-limit, or try another --solver",
                spell_seconds(limits.time.as_secs_f64())
            )
        }
        (Status::NodeLimit, _) => format!("{solver} reached the node limit; raise --node-limit"),
        (Status::MemoryLimit, _) => format!("{solver} would need more memory than is free"),
        (Status::Unsupported, _) => format!("{solver} does not apply here"),
        (status, _) => format!("{solver} ended as `{}`", status.name()),
    };
    if outcome.detail.is_empty() { what } else { format!("{what}: {}", outcome.detail) }
}
