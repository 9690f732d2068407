//! `probability`: one probability, a curve or a grid.

use std::io::Write;

use super::console::{self, Exit, Format};
use super::single::{CaseArgs, Single, explain, json_fields};
use crate::case::{Problem, Task};
use crate::config::{IntRange, check_k};
use crate::solver::Registry;

/// Find the chance that a randomly moving knight is still on the board
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep probability 8 --k 30 --start e2")]
pub(super) struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// The number of moves, or a range such as 0..50
    #[arg(short, long)]
    k: IntRange,
    /// One of those that `solvers` lists
    #[arg(long, default_value = "dp")]
    solver: String,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    check_k(args.k.last())?;
    let single = Single::new(&args.case, Problem::Probability, &args.solver, registry)?;
    for start in single.starts() {
        for k in args.k.values() {
            let task = Task { seed: args.case.seed, ..Task::probability(&single.board, start, k) };
            let row = single.row(&task, single.solve(task).0);
            match args.case.output.format {
                Format::Json => writeln!(out, "{}", serde_json::Value::from(json_fields(&row)))?,
                _ if row.outcome.probability.is_some() => writeln!(out, "{}", row.outcome.spell_answer())?,
                _ => console::note(explain(&row)),
            }
        }
    }
    Ok(Exit::Done)
}
