//! `serve`: one of this build's solvers as a `lines` program.

use std::io::{self, Write};

use super::console::Exit;
use super::rules::RulesArg;
use crate::external::serve;
use crate::solver::Registry;

/// Answer requests on stdin with one of this build's solvers, so that it can be another build's external solver
///
/// It speaks protocol = "lines": a request a line and a reply a line, until its stdin ends.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep serve --solver warnsdorff:roth")]
pub(super) struct Args {
    /// One of those that `solvers` lists
    #[arg(long)]
    solver: String,
    #[command(flatten)]
    rules: RulesArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    serve(args.rules.added_to(registry)?.solver(&args.solver)?, io::stdin().lock(), out)?;
    Ok(Exit::Done)
}
