//! `status`: how far a sweep has come, and waiting for its end.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;

use super::console::{self, Exit, Format, FormatArg};
use super::progress::{ProgressBar, Verbosity};
use super::run::{parse_folder, tally_table};
use crate::experiment::StatusCounts;
use crate::experiment::slurm::{Shards, SlurmFolder, format_ranges};
use crate::store::{Manifest, is_live, time_left};
use crate::text::{counted, format_seconds, grouped};

/// How long a run that was started just before may take to lock its folder.
const STARTING_TIME: Duration = Duration::from_secs(2);
/// The pauses between looks at a sweep grow from the shortest. Only those between questions to Slurm grow long.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A busy Slurm may fail to answer, so this many failures in a row are needed before its jobs count as gone.
const MAX_QUEUE_FAULTS: u32 = 5;

/// Follows a sweep that runs here or on Slurm.
pub(super) struct SweepWatcher<'a> {
    dir: &'a Path,
    began: Instant,
    queue_faults: u32,
}

impl<'a> SweepWatcher<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self { dir, began: Instant::now(), queue_faults: 0 }
    }

    /// Waits until the sweep has ended, or for about `time`. Returns whether it is still running or queued.
    pub fn is_live_after(&mut self, time: Duration) -> anyhow::Result<bool> {
        let asked = Instant::now();
        while let Some(pause) = self.pause_if_live()? {
            if asked.elapsed() >= time {
                return Ok(true);
            }
            std::thread::sleep(pause);
        }
        Ok(false)
    }

    /// If the sweep is live, the time until it is worth another look.
    fn pause_if_live(&mut self) -> anyhow::Result<Option<Duration>> {
        let is_complete = || Manifest::read(self.dir).is_ok_and(|manifest| manifest.complete);
        let is_starting = || self.began.elapsed() < STARTING_TIME && !is_complete();
        if is_live(self.dir) {
            return Ok(Some(SHORTEST_PAUSE));
        }
        let Some(submission) = SlurmFolder::of(self.dir).submission()? else {
            return Ok(is_starting().then_some(SHORTEST_PAUSE));
        };
        let shards = Shards::find(self.dir, &Manifest::read(self.dir)?, &submission)?;
        self.queue_faults = if shards.queue_fault.is_some() { self.queue_faults + 1 } else { 0 };
        let may_be_live = shards.are_live || (1..MAX_QUEUE_FAULTS).contains(&self.queue_faults);
        Ok(may_be_live.then(|| (self.began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)))
    }
}

/// Show how far a sweep has come, here or on a cluster
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep status results/overnight
  knightsweep status results/overnight --wait")]
pub(super) struct StatusArgs {
    /// A results folder
    #[arg(value_parser = parse_folder)]
    dir: PathBuf,
    /// First wait until the sweep is no longer running or queued; exit with 0 if it is complete, and else with 3
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn status(StatusArgs { dir, wait, output }: StatusArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    if wait {
        SweepWatcher::new(&dir).is_live_after(Duration::MAX)?;
    }
    let manifest = Manifest::read(&dir)?;
    let shards =
        SlurmFolder::of(&dir).submission()?.map(|submission| Shards::find(&dir, &manifest, &submission)).transpose()?;
    shards.iter().filter_map(|shards| shards.queue_fault.as_ref()).for_each(console::warning);
    let is_live_here = is_live(&dir);
    let live = is_live_here || shards.as_ref().is_some_and(|shards| shards.are_live);
    let unmerged = shards.as_ref().map_or(&[][..], |shards| &shards.unmerged);
    let tally = StatusCounts::read(&dir, &manifest, unmerged, &ProgressBar::new(Verbosity::Notes))?;
    let planned = manifest.planned_cases;
    let done = tally.count(|_| true);
    let table = tally_table(&tally, output.format);
    let left = planned.saturating_sub(done);
    let complete = manifest.complete && left == 0;
    let raced = manifest.is_chosen_by_race(done);
    // While a shard waits in the queue, nobody knows when the sweep will end.
    let is_queued =
        shards.iter().flat_map(Shards::by_state).any(|(state, numbers)| state == "queued" && !numbers.is_empty());
    let estimates = unmerged.iter().chain([&dir]).filter_map(|folder| time_left(folder));
    let seconds_left = estimates.reduce(f64::max).filter(|_| !is_queued);
    match output.format {
        Format::Csv => Format::Csv.write(&table, out)?,
        Format::Json => {
            let solvers: Vec<_> = table.json_rows().collect();
            let (shard, runs) = (&manifest.shard, manifest.runs.len());
            let object = json!({
                "cases": planned, "done": done, "left": left, "live": live, "complete": complete, "raced": raced,
                "shard": shard, "runs": runs, "shards": shards.as_ref().map(shards_as_json), "solvers": solvers,
                "left_s": seconds_left, "label": manifest.label(),
            });
            writeln!(out, "{object}")?;
        }
        Format::Text => {
            let share = manifest.shard.as_ref().map_or(String::new(), |shard| format!(" (shard {shard})"));
            let (done, planned, left) = (grouped(done), counted(planned, "case"), grouped(left));
            writeln!(out, "{}{share}: {done} of {planned} done, {left} left", dir.display())?;
            match (manifest.runs.last(), &shards) {
                (_, Some(shards)) if shards.are_live => writeln!(out, "its jobs are live")?,
                (Some(run), _) if is_live_here => {
                    writeln!(out, "a run is live, since {} on {}", run.started, run.host)?
                }
                _ if complete => writeln!(out, "finished")?,
                (_, Some(_)) => writeln!(out, "stopped, and resumable: submit it again")?,
                (Some(run), _) => writeln!(out, "stopped, and resumable; the last run was: {}", run.command)?,
                (None, _) => writeln!(out, "not begun")?,
            }
            if let Some(seconds) = seconds_left {
                writeln!(out, "time left: about {}", format_seconds(seconds.ceil()))?;
            }
            if raced {
                let all = counted(manifest.sweep_cases, "case");
                writeln!(out, "a race runs only some of the sweep's {all}; `run` fills in the rest")?;
            }
            if let Some(shards) = &shards {
                let states = shards.by_state().filter(|(_, numbers)| !numbers.is_empty());
                let states: Vec<_> =
                    states.map(|(state, numbers)| format!("{state} {}", format_ranges(&numbers))).collect();
                writeln!(out, "{}: {}", counted(shards.count(), "shard"), states.join("; "))?;
            }
            if !table.rows.is_empty() {
                write!(out, "\n{}", table.text())?;
            }
        }
    }
    Ok(if wait && !complete { Exit::Resumable } else { Exit::Done })
}

fn shards_as_json(shards: &Shards) -> serde_json::Value {
    let states = shards.by_state().map(|(state, numbers)| (state, json!(numbers)));
    [("count", json!(shards.count()))].into_iter().chain(states).collect()
}
