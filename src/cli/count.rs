//! `count`: the number of tours.

use std::io::Write;

use super::console::{self, Exit, Format};
use super::plan::parse_memory;
use super::rules::RulesArg;
use super::single::{CaseArgs, TourArgs, explain};
use crate::board::{End, Start};
use crate::case::{Problem, Task};
use crate::record::{ResultRow, Results, Sheet};
use crate::solver::Registry;
use crate::table::{Cell, CsvLines};

/// Count the tours
///
/// Tours are directed: a closed one counts once each way round, and with `--start any` once from each of its squares.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep count 6 --closed
  knightsweep count 5 --start any
  knightsweep count 3x100 --end last --format json
  knightsweep count 4 --piece king --start all")]
pub(super) struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// One of those that `solvers` lists
    #[arg(long, default_value = "pruned")]
    solver: String,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    tours: TourArgs,
    /// The memory that the count may take [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let solver = args.rules.added_to(registry)?.solver_of(Problem::Count, &args.solver)?.into();
    let (single, format) = (args.case.single(args.tours.end, args.memory)?, args.case.output.format);
    let tasks = args.tours.tasks(&single, args.case.seed)?;
    let is_one_of_many = args.case.start == Start::All || args.tours.end == End::All;
    if format == Format::Csv {
        write_csv_line(Results::names().map(Cell::from), out)?;
    }
    let mut is_complete = true;
    for task in tasks {
        let (row, _) = single.solve(&solver, Task { problem: Problem::Count, ..task }, single.setup.limits);
        write_row(&row, format, is_one_of_many, out)?;
        out.flush()?;
        if row.outcome.tours.is_none() {
            console::note(explain(&row));
            is_complete = false;
        }
    }
    Ok(Exit::negative_if(!is_complete))
}

fn write_row(row: &ResultRow, format: Format, is_one_of_many: bool, out: &mut dyn Write) -> std::io::Result<()> {
    match (format, &row.outcome.tours) {
        (Format::Json, _) => writeln!(out, "{}", serde_json::Value::from(Results::json(row))),
        (Format::Csv, _) => write_csv_line(Results::cells(row), out),
        (Format::Text, Some(tours)) if is_one_of_many => writeln!(out, "{}: {tours}", row.case.instance.spell_ends()),
        (Format::Text, Some(tours)) => writeln!(out, "{tours}"),
        (Format::Text, None) => Ok(()),
    }
}

fn write_csv_line<'a>(cells: impl Iterator<Item = Cell<'a>>, out: &mut dyn Write) -> std::io::Result<()> {
    let mut line = CsvLines::default();
    line.push(cells);
    out.write_all(line.bytes())
}
