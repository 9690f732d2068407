//! `solvers` and `serve`, and the `--config` flag that adds a config's rules and strategies to the solvers.

use std::io::{self, Write};
use std::path::PathBuf;

use itertools::Itertools;

use super::console::{Exit, Format, FormatArg};
use crate::config::{solver_of, with_strategies_of};
use crate::runner::{SolverHandle, external};
use crate::solver::{About, NEVER_INTERRUPTED, Problem, Registry, Scope};
use crate::text::InputError;
use crate::text::table::{Table, row};

#[derive(clap::Args)]
pub(super) struct RulesArg {
    /// A config whose tables define more solvers: rules, strategies or, for a single question, programs
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl RulesArg {
    pub fn added_to(&self, registry: &Registry) -> Result<Registry, InputError> {
        self.config.as_ref().map_or_else(|| Ok(registry.clone()), |path| with_strategies_of(path, registry))
    }

    /// The solver with this name, built if it is a program of the config.
    pub fn solver(&self, name: &str, problem: Problem, registry: &Registry) -> Result<SolverHandle, InputError> {
        let Some(config) = &self.config else { return Ok(registry.solver_of(problem, name)?.into()) };
        let solver = solver_of(config, name, problem, registry)?;
        solver.program().map_or(Ok(()), |program| program.build(&NEVER_INTERRUPTED))?;
        Ok(solver)
    }
}

/// List the solvers, and the rules that break Warnsdorff's ties
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep solvers --format csv")]
pub(super) struct SolversArgs {
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn solvers(args: SolversArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let registry = args.rules.added_to(registry)?;
    let mut table = Table::new(["solver", "problems", "uses", "argument", "description", "takes"]);
    for (about, family) in registry.families() {
        add(&mut table, about, family.variants.as_ref().map(|variants| variants.syntax), &about.summary);
    }
    for rule in registry.rules() {
        add(&mut table, &registry.unset_solver(&format!("warnsdorff:{}", rule.name))?.about(), None, &rule.summary);
    }
    for about in registry.strategies() {
        add(&mut table, &about, None, &about.summary);
    }
    args.output.format.write(&table, out)?;
    if args.output.format == Format::Text {
        writeln!(
            out,
            "\nAn argument follows a colon, and rules chain: monte-carlo:1e6, warnsdorff-backtracking:roth+random."
        )?;
    }
    Ok(Exit::Done)
}

fn add(table: &mut Table, about: &About, argument: Option<&str>, description: &str) {
    let params = about.params.iter().map(|param| format!("params.{param}"));
    let axes = [about.ordered.then_some("orders"), about.seeded.then_some("seeds")];
    let axes = axes.into_iter().flatten().map(String::from).chain(params).join(" ");
    let Scope { any_piece, given_end, any_start } = about.scope;
    let takes = [any_piece.then_some("pieces"), given_end.then_some("ends"), any_start.then_some("any-start")];
    let (problems, takes) = (about.problems.iter().join(" "), takes.into_iter().flatten().join(" "));
    table.push(row![&*about.name, problems, axes, argument, description, takes]);
}

/// Run one of this build's solvers as a program for another build
///
/// The command speaks protocol = "lines": it reads a request from each line of stdin, and prints a reply on a line of
/// stdout, until stdin ends.
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  knightsweep serve --solver warnsdorff:roth")]
pub(super) struct ServeArgs {
    /// The solver; `knightsweep solvers` lists them
    #[arg(long)]
    solver: String,
    #[command(flatten)]
    rules: RulesArg,
}

pub(super) fn serve(args: ServeArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    external::serve(args.rules.added_to(registry)?.solver(&args.solver)?, io::stdin().lock(), out)?;
    Ok(Exit::Done)
}
