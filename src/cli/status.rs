//! `status`: how far a sweep has come.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::console::{Exit, Format, FormatArg, counted};
use super::summary::Tally;
use crate::input::grouped;
use crate::store::{Manifest, is_live, read_results};

/// Show how far a sweep has come, also while it runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep status results/overnight")]
pub(super) struct Args {
    /// A results folder
    dir: PathBuf,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(Args { dir, output }: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (manifest, live) = (Manifest::read(&dir)?, is_live(&dir));
    let mut tally = Tally::default();
    read_results(&dir, |row| tally.add(&row))?;
    let (planned, done, table) = (manifest.planned_cases, tally.count(|_| true), tally.table(output.format));
    let left = planned.saturating_sub(done);
    let complete = manifest.complete && left == 0;
    match output.format {
        Format::Csv => table.write_csv(out)?,
        Format::Json => {
            let solvers: Vec<_> = table.json_rows().collect();
            let (shard, runs) = (&manifest.shard, manifest.runs.len());
            let object = json!({
                "cases": planned, "done": done, "left": left, "live": live, "complete": complete,
                "shard": shard, "runs": runs, "solvers": solvers,
            });
            writeln!(out, "{object}")?;
        }
        Format::Text => {
            let share = manifest.shard.as_ref().map_or(String::new(), |shard| format!(" (shard {shard})"));
            let (done, planned, left) = (grouped(done), counted(planned, "case"), grouped(left));
            writeln!(out, "{}{share}: {done} of {planned} done, {left} left", dir.display())?;
            match manifest.runs.last() {
                Some(run) if live => writeln!(out, "a run is live, since {} on {}", run.started, run.host)?,
                _ if complete => writeln!(out, "finished")?,
                Some(run) => writeln!(out, "stopped, and resumable; the last run was: {}", run.command)?,
                None => writeln!(out, "not begun")?,
            }
            if !table.rows.is_empty() {
                writeln!(out)?;
                table.write_text(out)?;
            }
        }
    }
    Ok(Exit::Done)
}
