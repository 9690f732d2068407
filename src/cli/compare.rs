//! `compare`: which solver is better, by how much, and where.

use std::io::Write;

use super::console::{self, Exit};
use super::stored::{Audience, PaperFormatArg, SelectionArgs};
use crate::analysis::{Comparison, Grouping};
use crate::report::comparison;
use crate::sweep::Stored;

/// Compare a sweep's solvers: success, time against a baseline, and growth
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep compare results/quick --baseline warnsdorff
  knightsweep compare results/quick --by board_shape --by cols --where 'cols == rows' --format csv
  knightsweep compare results/move-orders --by order")]
pub(super) struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Give a row for each value of a column, such as board_shape, cols, k or order; may be repeated
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// As CSV or JSON, print the fitted growth instead of the comparison. The other formats have both
    #[arg(long)]
    growth: bool,
    #[command(flatten)]
    output: PaperFormatArg,
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut by: Vec<Grouping> = Vec::new();
    // Every table is by problem and solver already.
    for name in args.by.iter().filter(|name| !["problem", "solver"].contains(&name.as_str())) {
        let column = name.parse()?;
        by.extend((!by.contains(&column)).then_some(column));
    }
    let Stored { data, caveats, .. } = args.selection.rows.read(&args.selection.dir)?;
    let baselines = args.selection.baselines(&data)?;
    let grouped = Comparison::all(&data, &baselines, &by)?;
    match args.output.audience() {
        Audience::Program(format) => {
            caveats.iter().for_each(console::note);
            let table =
                if args.growth { comparison::growth(&data, &grouped) } else { comparison::scores(&by, &grouped) };
            format.write(&table, out)?;
        }
        Audience::Reader(write) => {
            let overall = if by.is_empty() { None } else { Some(Comparison::all(&data, &baselines, &[])?) };
            write(&comparison::document(&data, caveats, overall.as_ref().unwrap_or(&grouped), &grouped), out)?;
        }
    }
    Ok(Exit::Done)
}
