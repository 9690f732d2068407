//! The flags and the words that `tour` and `probability` share.

use std::time::Duration;

use super::board::{BoardArgs, parse_seed};
use super::console::FormatArg;
use crate::board::Start;
use crate::case::Limits;
use crate::config::{parse_node_limit, parse_time_limit};
use crate::input::InputError;
use crate::record::{ResultRow, Status};
use crate::spell::spell_seconds;
use crate::sweep::{Setup, Single};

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

impl CaseArgs {
    pub fn single(&self) -> Result<Single, InputError> {
        let limits = Limits { time: self.time_limit, nodes: self.node_limit };
        Single::new(Setup { spec: self.board.spec()?, board_seed: self.board.board_seed, start: self.start, limits })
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
