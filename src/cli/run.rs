//! `init` and `run`: starting a sweep, running it, and the summary at its end.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::console::{self, Exit, Format, FormatArg};
use super::plan::{Resources, load};
use super::progress::{ProgressBar, Verbosity, stop_token};
use crate::experiment::{Audit, Engine, Observer, RunEnd, RunOptions, StatusCounts, StopToken, build_and_replan};
use crate::output::{Inputs, Output};
use crate::plan::{Plan, Shard};
use crate::record::Status;
use crate::runner::Pool;
use crate::solver::{Registry, SolverName};
use crate::store::{Redo, Retry, check_owner};
use crate::text::table::{Table, one_line, row};
use crate::text::{
    InputError, bail, command_line, counted, format_duration, format_seconds, grouped, input_error, parse_duration,
};

const STARTER: &str = include_str!("../../configs/quick.toml");

/// Write a commented starter config, which runs in seconds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep init sweep.toml")]
pub(super) struct InitArgs {
    /// The file to write; it must not exist
    file: PathBuf,
}

pub(super) fn init(InitArgs { file }: InitArgs) -> anyhow::Result<Exit> {
    let name = file.display().to_string();
    if file.symlink_metadata().is_ok() {
        bail!("{name} exists already, and `init` never overwrites; give another name");
    }
    Output::unnamed(&file, &Inputs::default(), |_| false)?.write(|file| file.write_all(STARTER.as_bytes()))?;
    console::note(format!("wrote {name}; next: {}", command_line(["knightsweep", "run", &name])));
    Ok(Exit::Done)
}

/// Run a sweep, or carry on where it stopped
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep run configs/quick.toml
  knightsweep run configs/overnight.toml --jobs 4 --stop-after 8h --out results/tuesday")]
pub(super) struct RunArgs {
    #[command(flatten)]
    sweep: SweepArgs,
    /// Run only shard I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Name this run, for the column `label` [default: the commit of the config's repository, or else the date]
    #[arg(long, value_name = "TEXT", value_parser = parse_name)]
    label: Option<String>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    output: FormatArg,
}

/// The arguments of the commands that run a config's cases into a folder.
#[derive(clap::Args)]
pub(super) struct SweepArgs {
    /// The sweep's TOML file
    config: PathBuf,
    /// The results folder [default: results/<the config's stem>]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
    /// Keep each worker on one CPU
    #[arg(long)]
    pin: bool,
    /// Stop cleanly after this long, as in 8h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    stop_after: Option<Duration>,
    /// Drop this solver's rows and run its cases again; a name without parameters means all its settings. May be
    /// repeated
    #[arg(long, value_name = "SOLVER")]
    rerun: Vec<String>,
    /// Run the cases with this status again, such as `error`, or `starved` for the time-outs that had little CPU
    #[arg(long, value_name = "ENDING", value_delimiter = ',')]
    retry: Vec<Retry>,
    /// Move the old folder aside, to DIR.old-N, and start from nothing
    #[arg(long)]
    fresh: bool,
}

/// A sweep whose programs are built, with all that an engine needs to run it.
pub(super) struct PreparedSweep {
    pub plan: Plan,
    pub folder: PathBuf,
    is_fresh: bool,
    redo: Redo,
    pool: Pool,
    stop: StopToken,
    pub progress_bar: ProgressBar,
    pub how_to_resume: String,
}

impl PreparedSweep {
    pub fn options(&self) -> RunOptions<'_> {
        RunOptions { is_fresh: self.is_fresh, redo: self.redo.clone(), ..RunOptions::new(&self.folder) }
    }

    pub fn engine(&self) -> Engine<'_> {
        Engine { plan: &self.plan, pool: &self.pool, stop: &self.stop, observer: &self.progress_bar }
    }
}

impl SweepArgs {
    /// Plans the sweep, starts its pool and builds its programs.
    pub fn prepare(&self, is_quiet: bool, registry: &Registry) -> anyhow::Result<PreparedSweep> {
        let how_to_resume = format!("to resume, run: {}", resume_command());
        let stop = stop_token(self.stop_after, format!("stopped; {how_to_resume}"), drop)?;
        let plan = load(&self.config, registry)?;
        let folder = self.out.clone().unwrap_or_else(|| default_folder(&self.config));
        if self.out.is_none() && !self.fresh {
            check_owner(&folder, &plan.sweep.snapshot)?;
        }
        let redo =
            Redo { solvers: solver_indices(&plan, &self.rerun)?, retries: self.retry.clone(), ..Redo::default() };
        let pool = self.resources.pool(self.resources.jobs(), self.pin)?;
        let progress_bar = ProgressBar::new(if is_quiet { Verbosity::Quiet } else { Verbosity::Progress });
        let plan = build_and_replan(plan, registry, &stop, &progress_bar)?;
        Ok(PreparedSweep { plan, folder, is_fresh: self.fresh, redo, pool, stop, progress_bar, how_to_resume })
    }
}

/// The results folder of a config, unless `--out` names another.
pub(super) fn default_folder(config: &Path) -> PathBuf {
    Path::new("results").join(config.file_stem().unwrap_or_default())
}

/// Reads an argument that names a results folder. A config stands for its default folder.
pub(super) fn parse_folder(text: &str) -> Result<PathBuf, InputError> {
    let path = Path::new(text);
    let is_config = path.is_file() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    Ok(if is_config { default_folder(path) } else { path.into() })
}

/// Reads a name that goes into tables and figures.
pub(super) fn parse_name(text: &str) -> Result<String, InputError> {
    Some(one_line(text).trim().to_owned()).filter(|name| !name.is_empty()).ok_or_else(|| input_error!("give a name"))
}

pub(super) fn run(args: RunArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let prepared = args.sweep.prepare(args.quiet, registry)?;
    let options = RunOptions { label: args.label.as_deref(), shard: args.shard, ..prepared.options() };
    let ending = prepared.engine().run_sweep(&options)?;
    print_run_end(ending, options.folder, &prepared.progress_bar, &prepared.how_to_resume, args.output.format, out)
}

/// Prints how a run ended.
pub(super) fn print_run_end(
    ending: RunEnd,
    folder: &Path,
    progress_bar: &ProgressBar,
    how_to_resume: &str,
    format: Format,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    match ending {
        RunEnd::Stopped { reason, done, planned } => {
            let (done, planned) = (grouped(done), counted(planned, "case"));
            console::note(format!("stopped with {done} of {planned} done; {how_to_resume}"));
            Ok(reason.map_or(Exit::Resumable, Exit::from))
        }
        RunEnd::Complete(audit) => {
            let exit = print_audit(&audit, (!progress_bar.is_quiet()).then_some(format), out)?;
            let next = command_line(["knightsweep", "report", &folder.to_string_lossy()]);
            progress_bar.note(format!("finished in {}; next: {next}", format_duration(progress_bar.elapsed())));
            Ok(exit)
        }
    }
}

/// The indices in the plan of the solvers that these names mean.
fn solver_indices(plan: &Plan, typed: &[String]) -> Result<BTreeSet<usize>, InputError> {
    let names = plan.solver_names();
    let indices = typed.iter().map(|name| SolverName::of(name).find_all("solver of this sweep", &names));
    Ok(indices.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// The current command line, without the flags that would throw work away again.
fn resume_command() -> String {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.as_str() {
            "--rerun" | "--retry" => drop(words.next()),
            "--fresh" => {}
            _ if word.starts_with("--rerun=") || word.starts_with("--retry=") => {}
            _ => kept.push(word),
        }
    }
    command_line(kept)
}

/// The count of cases for each solver and status. CSV and JSON have every status, and text only those that occur.
pub(super) fn tally_table(tally: &StatusCounts, format: Format) -> Table {
    let is_shown = |&status: &Status| format != Format::Text || tally.count(|other| other == status) > 0;
    let statuses: Vec<Status> = Status::ALL.into_iter().filter(is_shown).collect();
    let mut table =
        Table::new(["problem", "solver", "cases"].into_iter().chain(statuses.iter().map(|status| status.name())));
    for line in tally.lines() {
        let head = row![line.problem.name(), &*line.solver, line.cases()];
        table.push(head.into_iter().chain(statuses.iter().map(|&status| line.by_status[status as usize].into())));
    }
    table
}

/// Reports the faults in a finished folder, and prints its table unless `format` is None.
pub(super) fn print_audit(audit: &Audit, format: Option<Format>, out: &mut dyn Write) -> anyhow::Result<Exit> {
    print_faults(audit);
    let exit = Exit::negative_if(audit.has_fault());
    let Some(format) = format else { return Ok(exit) };
    let mut table = tally_table(&audit.tally, format);
    // In CSV and JSON the time comes before the newer status `skipped`, so that its position never changes.
    let position = table.columns.len() - usize::from(format != Format::Text);
    table.columns.insert(position, if format == Format::Text { "total time" } else { "total_cpu_s" }.into());
    for (row, seconds) in table.rows.iter_mut().zip(audit.tally.lines().map(|line| line.cpu_seconds)) {
        row.insert(position, if format == Format::Text { format_seconds(seconds).into() } else { seconds.into() });
    }
    let mut print = || {
        if let Some(counts) = audit.counts.table().filter(|_| format == Format::Text) {
            writeln!(out, "{}", counts.text())?;
        }
        format.write(&table, out)?;
        out.flush()
    };
    match print() {
        // A closed pipe must not hide a wrong answer from the exit status.
        Err(failure) if exit == Exit::Done => Err(failure.into()),
        _ => Ok(exit),
    }
}

fn print_faults(Audit { tally, conflicts, first_conflicts, samples, .. }: &Audit) {
    first_conflicts.iter().for_each(console::error);
    let count = |status| tally.count(|other| other == status);
    let errors = [
        (count(Status::Invalid), "ended as `invalid`; see `detail` in results.csv"),
        (count(Status::Error), "ended as `error`; see `detail` in results.csv. `run --retry error` redoes just those"),
        (samples.late_errors, "crashed in a later sample; `run --retry error` redoes just those"),
        (*conflicts, "had an answer on which solvers disagree, so one of them is wrong"),
    ];
    let warnings = [
        (
            samples.unsteady,
            "ended otherwise in a later sample than in the first; such samples are left out of the times",
        ),
        (
            samples.starved,
            "timed out with under half of the time on a CPU: the machine was busy, or the solver waited. \
             `run --retry starved` redoes just those",
        ),
    ];
    let message = |(cases, what): (u64, &str)| (cases > 0).then(|| format!("{} {what}", counted(cases, "case")));
    errors.into_iter().filter_map(message).for_each(console::error);
    warnings.into_iter().filter_map(message).for_each(console::warning);
}
