//! `submit`, `task` and `merge`: running a sweep in shards on Slurm, and joining the shards' folders.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::{self, Exit, Format, FormatArg};
use super::plan::{Resources, load};
use super::progress::{ProgressBar, Verbosity, stop_token};
use super::run::{default_folder, print_audit, print_run_end};
use crate::config::Sweep;
use crate::experiment::slurm::{
    self, JobId, Jobs, SbatchOptions, SlurmFolder, Submission, cancel_command, enqueue, format_ranges,
    refuse_if_queued, requeue_this_task, wait_for,
};
use crate::experiment::{self, Engine, MergeEnd, RunOptions, StopToken, build_and_replan, common_plan};
use crate::plan::{Plan, Shard};
use crate::runner::platform::process::WARNING_SIGNAL;
use crate::solver::Registry;
use crate::store::{self, MergeSource, check_for_run, sample_bytes, shard_folder};
use crate::text::table::{Table, row};
use crate::text::{InputError, command_line, counted, grouped, input_error, parse_within};

/// Submit a sweep, or its unfinished part, to Slurm
///
/// The sweep runs as a job array, which is followed by a job that merges the shards.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep submit configs/overnight.toml --shards 64 -- --cpus-per-task=8 --mem=16G --time=4:00:00
  knightsweep submit configs/overnight.toml --shards 64 --throttle 8 --dry-run")]
pub(super) struct SubmitArgs {
    /// The sweep's TOML file
    config: PathBuf,
    /// The number of array tasks to divide the sweep among
    #[arg(long, value_name = "N", value_parser = parse_shards)]
    shards: u32,
    /// Run at most this many tasks at once, as `%N` does in sbatch's --array
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_within::<u32>(text, 1..=Shard::MAX_COUNT, "tasks"))]
    throttle: Option<u32>,
    /// The results folder, which every node must see [default: results/<the config's stem>]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Wait for the jobs, and exit with the merge's status
    #[arg(long)]
    wait: bool,
    /// Print the scripts and the sbatch commands; write and submit nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: FormatArg,
    /// Options for sbatch, for the tasks and the merge alike
    #[arg(last = true, value_name = "SBATCH OPTIONS")]
    sbatch: Vec<String>,
}

fn parse_shards(text: &str) -> Result<u32, InputError> {
    parse_within(text, 1..=Shard::MAX_COUNT, "shards")
}

pub(super) fn submit(args: SubmitArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let options = SbatchOptions::read(&args.sbatch, |name| Some(std::env::var_os(name)?.to_string_lossy().into()))?;
    options.warnings.iter().cloned().for_each(console::warning);
    let plan = load(&args.config, registry)?;
    check_for_run(&plan, None)?;
    let path = args.out.clone().unwrap_or_else(|| default_folder(&args.config));
    if args.out.is_none() {
        store::check_owner(&path, &plan.sweep.snapshot)?;
    }
    let jobs =
        Jobs::new(&std::env::current_exe()?, &path, &options, args.throttle.map(|tasks| tasks.min(args.shards)))?;
    let slurm = SlurmFolder::of(&path);
    let format = args.output.format;
    refuse_if_queued(&slurm, &path)?;
    let sources = MergeSource::find_all(&[], &path)?;
    if args.dry_run {
        let submission = Submission::new(&plan, args.shards, &store::preview_merge(&plan, &sources, &path)?);
        console::note(format!("would submit {}", format_work(&submission)));
        return preview(&jobs, &submission, &slurm, format, out);
    }
    slurm::check_sbatch()?;
    let plan = build_and_replan(plan, registry, &StopToken::default(), &ProgressBar::new(Verbosity::Notes))?;
    // The merge makes the folder, and collects the rows that earlier tasks have left.
    let submission = Submission::new(&plan, args.shards, &store::merge(&plan, &sources, &path)?.covers);
    if submission.shards.is_empty() {
        console::note("nothing to submit");
    } else {
        let queued = enqueue(&jobs, &submission, &slurm, &path)?;
        let status = command_line(["knightsweep", "status", &path.display().to_string()]);
        console::note(format!("submitted {}; logs go to {}", format_work(&submission), slurm.logs().display()));
        console::note(format!("to follow it: {status}\nto cancel it: {}", cancel_command(&queued)));
        if !args.wait {
            let mut table = Table::new(["job", "role"]);
            for job in &queued {
                table.push(row![job.id.as_str(), job.shard_offset.map_or("merge", |_| "array")]);
            }
            return Ok(format.write(&table, out).map(|()| Exit::Done)?);
        }
        console::note("waiting; Ctrl-C ends the wait and leaves the jobs");
        wait_for(&queued, console::warning)?;
    }
    // A second merge changes nothing, and stands in for a merge job that failed.
    merge_and_print(&plan, &MergeSource::find_all(&[], &path)?, &path, Some(format), out)
}

fn format_work(submission: &Submission) -> String {
    let cases = counted(submission.due_cases(), "case");
    match &submission.shards[..] {
        [] => "nothing, since no case is left".into(),
        [shard] => format!("{cases} in shard {shard} of {}", submission.shard_count),
        shards => format!("{cases} in shards {} of {}", format_ranges(shards), submission.shard_count),
    }
}

fn preview(
    jobs: &Jobs,
    submission: &Submission,
    slurm: &SlurmFolder,
    format: Format,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let mut table = Table::new(["command", "script"]);
    jobs.send_each(submission, |job, earlier| {
        let file = slurm.script(&job).display().to_string();
        let command = command_line(["sbatch".into()].into_iter().chain(job.options).chain([file]));
        match format {
            Format::Text => writeln!(out, "{command}\n{}", job.script)?,
            _ => table.push([command.into(), job.script.into()]),
        }
        let (id, cluster) = (format!("JOB{}", earlier.len() + 1), jobs.may_roam().then(|| "CLUSTER_OF_JOB1".into()));
        anyhow::Ok(JobId { id, cluster, shard_offset: None })
    })?;
    if format != Format::Text {
        format.write(&table, out)?;
    }
    Ok(Exit::Done)
}

/// Run one shard of a submitted sweep, as the jobs of `submit` do
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  knightsweep task results/overnight --shard 3/64")]
pub(super) struct TaskArgs {
    /// The folder that was submitted
    dir: PathBuf,
    /// The shard to run, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Shard,
}

pub(super) fn task(
    TaskArgs { dir, shard }: TaskArgs,
    registry: &Registry,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let folder = shard_folder(&dir, shard);
    let (watched, bytes_before) = (folder.clone(), sample_bytes(&folder));
    let before_exit = move |exit| requeue_if_warned(exit, &watched, bytes_before);
    let how_to_resume = "it resumes when it is requeued or submitted again";
    let stop = stop_token(None, format!("stopped; {how_to_resume}"), before_exit.clone())?;

    let submission = SlurmFolder::of(&dir).submission()?;
    let submission = submission.ok_or_else(|| input_error!("{} was never submitted; use `submit`", dir.display()))?;
    let plan = Plan::new(Sweep::restore(submission.sweep.clone(), registry)?)?;
    // Programs are not copied when a sweep is submitted, so each must still be the version that was planned.
    let mut withheld = Vec::new();
    for program in &plan.sweep.programs {
        let Err(cause) = program.check_unchanged() else { continue };
        console::error(format!("leaving out {}: {cause}; submit again to run its cases", program.about.name));
        withheld.push(program.about.name.as_str());
    }
    let is_wanted = &|index| submission.is_due(index);
    let options = RunOptions {
        shard: Some(shard),
        is_wanted,
        withheld: &withheld,
        elsewhere: Some(&dir),
        ..RunOptions::new(&folder)
    };
    let progress_bar = ProgressBar::new(Verbosity::Progress);
    let resources = Resources::default();
    let pool = resources.pool(resources.jobs(), false)?;
    let ending = Engine { plan: &plan, pool: &pool, stop: &stop, observer: &progress_bar }.run_sweep(&options)?;
    let exit = print_run_end(ending, &folder, &progress_bar, how_to_resume, Format::Text, out)?;
    // The table is flushed first, since a requeue ends this process.
    out.flush()?;
    before_exit(exit);
    Ok(exit)
}

/// Requeues a task that was warned of its time limit. Slurm itself requeues only the tasks that it pre-empts.
fn requeue_if_warned(exit: Exit, folder: &Path, bytes_before: u64) {
    if WARNING_SIGNAL.is_none_or(|signal| exit != Exit::Signal(signal as u8)) {
        return;
    }
    if sample_bytes(folder) == bytes_before {
        console::error(
            "no case finished in this task's time, so it is not requeued; submit again with a longer --time",
        );
    } else {
        console::note("near the time limit; requeueing this task");
        console::error(format!("cannot requeue it: {}; submit again", requeue_this_task()));
    }
}

/// Join the folders of a sweep's shards into one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep merge shard-1 shard-2 shard-3 --out results/overnight
  knightsweep merge laptop desktop --config configs/overnight.toml --out results/overnight")]
pub(super) struct MergeArgs {
    /// Results folders, in any order; they are only read
    #[arg(required = true, value_name = "DIR")]
    #[arg(value_parser = super::run::parse_folder)]
    dirs: Vec<PathBuf>,
    /// The folder to make, or to add to
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// The config to merge by, if the folders' own configs differ; rows that it does not plan go to DIR/retired
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn merge(args: MergeArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let sources = MergeSource::find_all(&args.dirs, &args.out)?;
    let plan = match &args.config {
        Some(config) => load(config, registry)?,
        None => common_plan(&sources, &args.out, registry)?,
    };
    merge_and_print(&plan, &sources, &args.out, (!args.quiet).then_some(args.output.format), out)
}

/// Merges the sources into `path`, and names what is still missing. If nothing is, prints the table of a finished run,
/// unless `format` is None.
fn merge_and_print(
    plan: &Plan,
    sources: &[MergeSource],
    path: &Path,
    format: Option<Format>,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let folder = path.to_string_lossy();
    let planned = counted(plan.case_count(), "case");
    match experiment::merge_folders(plan, sources, path, &ProgressBar::new(Verbosity::Notes))? {
        MergeEnd::Complete(audit) => {
            let exit = print_audit(&audit, format, out)?;
            if format.is_some() {
                console::note(format!("{folder} has all {planned}"));
            }
            Ok(exit)
        }
        MergeEnd::Lacking { cases, shards, was_submitted } => {
            console::note(format!("{folder} lacks {} of {planned}", grouped(cases)));
            for (count, numbers) in shards {
                console::note(format!("missing or unfinished shards: {}", format_shards(&numbers, count)));
            }
            let config = plan.sweep.snapshot.path.to_string_lossy();
            let finish = command_line(["knightsweep", "run", &config, "--out", &folder]);
            let fetch = if was_submitted { "submit again" } else { "merge again with the rest" };
            console::note(format!("{fetch}, or finish here with: {finish}"));
            Ok(Exit::Resumable)
        }
    }
}

/// Formats shard numbers as in `2/16, 3/16, 5/16 to 12/16`.
fn format_shards(numbers: &[u32], count: u32) -> String {
    let ranges = numbers.chunk_by(|one, next| one + 1 == *next).flat_map(|range| match range {
        [first, _, _, _, .., last] => vec![format!("{first}/{count} to {last}/{count}")],
        _ => range.iter().map(|number| format!("{number}/{count}")).collect(),
    });
    ranges.collect::<Vec<_>>().join(", ")
}
