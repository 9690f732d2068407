//! `export`: a tidy row for each case, for pandas, polars, DuckDB or R.

use std::io::{self, Write};
use std::path::PathBuf;

use super::console::{self, Exit};
use super::show::prepare_trusted_program;
use super::stored::WhereArg;
use crate::analysis::{Dataset, LoadedFolder};
use crate::experiment::{Replayer, stored_plan};
use crate::output::export::{ExportFormat, export, has_path};
use crate::output::{Inputs, Output};
use crate::plan::Plan;
use crate::solver::Registry;
use crate::text::{InputError, bail, counted};

/// Write a row for each case as CSV, Parquet or JSON lines
///
/// A row has the case's result, its times and the derived columns.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep export results/quick --out quick.parquet
  knightsweep export results/quick --out tours.jsonl --paths --where 'solver == warnsdorff and n <= 8'")]
pub(super) struct Args {
    /// A results folder, finished or not. Several are told apart by the column `label`
    #[arg(value_name = "DIR", required = true, value_parser = super::run::parse_folder)]
    dirs: Vec<PathBuf>,
    /// The file to write; its name ends in .csv, .parquet or .jsonl. With `-`, CSV goes to stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    rows: WhereArg,
    /// Add each tour, and each path that gave up, as `path`, by solving its case again; exit with 1 if a case no longer ends as its row says
    #[arg(long)]
    paths: bool,
    /// For --paths, run the user's programs that the folder names
    #[arg(long, requires = "paths")]
    trust: bool,
}

pub(super) fn run(args: Args, registry: &Registry) -> anyhow::Result<Exit> {
    if args.paths && args.dirs.len() > 1 {
        bail!("--paths solves one folder's cases again; export each folder on its own");
    }
    let file = Some(&args.out).filter(|out| out.as_os_str() != "-");
    let format = file.map_or(Ok(ExportFormat::Csv), |file| ExportFormat::of(file))?;
    let output = file.map(|file| Output::named(file, &Inputs::of_folders(&args.dirs, registry))).transpose()?;
    let LoadedFolder { manifest, data, caveats } = args.rows.read(&args.dirs)?;
    caveats.iter().for_each(console::note);
    let plan = args.paths.then(|| stored_plan(manifest, registry)).transpose()?;
    plan.iter().try_for_each(|plan| prepare_trusted_programs(plan, &data, args.trust))?;

    let write = |out: &mut (dyn Write + Send)| export(&data, out, format, plan.as_ref().map(Replayer::new));
    let mismatches = match output {
        Some(output) => output.write(|file| write(file))?,
        None => write(&mut io::stdout())?,
    };
    if let Some(file) = file {
        console::note(format!("wrote {} to {}", counted(data.records.len(), "row"), file.display()));
    }
    mismatches.first.iter().for_each(console::error);
    if mismatches.count > 0 {
        console::error(format!(
            "the path is empty for {} that ended differently when solved again; if the solver has changed, \
             `run --rerun SOLVER` brings its rows up to date",
            counted(mismatches.count, "case")
        ));
    }
    Ok(Exit::negative_if(mismatches.count > 0))
}

/// Checks that the user trusts each program that `--paths` would run.
fn prepare_trusted_programs(plan: &Plan, data: &Dataset, is_trusted: bool) -> Result<(), InputError> {
    let mut has_paths = vec![false; data.solvers.len()];
    for record in data.records.iter().filter(|record| has_path(data, record)) {
        has_paths[record.solver()] = true;
    }
    let is_needed = |name: &String| data.solvers.iter().zip(&has_paths).any(|(solver, &has)| has && solver == name);
    let needed = plan.solvers.iter().filter(|solver| is_needed(&solver.about.name));
    needed.filter_map(|solver| solver.program()).try_for_each(|program| prepare_trusted_program(program, is_trusted))
}
