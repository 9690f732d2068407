//! `submit`: runs a sweep on a Slurm cluster.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;

use super::console::{self, Exit, Format, FormatArg};
use super::merge::join;
use super::plan::load;
use super::progress::{Meter, Verbosity};
use super::run::default_folder;
use crate::cluster::{self, Job, JobId, Jobs, SlurmFolder, Submission, spell_ranges};
use crate::input::{InputError, parse_integer, refusal};
use crate::plan::Shard;
use crate::solver::Registry;
use crate::spell::{command_line, counted};
use crate::store::{self, Source};
use crate::sweep::{StopToken, build_programs, check_for_run};
use crate::table::Table;

/// The pause between looks at the queue grows from the first to the last, to spare the controller.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long `--wait` bears with a controller that does not answer.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// Submit a sweep to Slurm as a job array and a merge, or submit what it still lacks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep submit configs/overnight.toml --shards 64 -- --cpus-per-task=8 --mem=16G --time=4:00:00
  knightsweep submit configs/overnight.toml --shards 64 --dry-run")]
pub(super) struct Args {
    /// The sweep's TOML file
    config: PathBuf,
    /// The number of tasks to divide it among
    #[arg(long, value_name = "N", value_parser = parse_count)]
    shards: u32,
    /// The results folder, which every node must see [default: results/<the config's stem>]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Wait for the jobs, and exit as the merge does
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

fn parse_count(text: &str) -> Result<u32, InputError> {
    match parse_integer(text)? {
        0 => Err(refusal!("0 shards would run nothing; give a number from 1 up")),
        count => Ok(Shard::new(1, count)?.count),
    }
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    cluster::check_options(&args.sbatch)?;
    let plan = load(&args.config, registry)?;
    check_for_run(&plan, None)?;
    let path = args.out.clone().unwrap_or_else(|| default_folder(&args.config));
    let jobs = Jobs::new(&std::env::current_exe()?, &path, &args.sbatch)?;
    let (slurm, format) = (SlurmFolder::of(&path), args.output.format);
    refuse_if_queued(&slurm, &path)?;
    let sources = Source::find_all(&[], &path)?;
    if args.dry_run {
        let submission = Submission::new(&plan, args.shards, &store::preview_merge(&plan, &sources, &path)?);
        console::note(format!("would submit {}", spell_work(&submission)));
        return preview(&jobs, &submission, &slurm, format, out);
    }
    cluster::check_sbatch()?;
    build_programs(&plan.sweep, &StopToken::default(), &Meter::new(Verbosity::Notes))?;
    // This makes the folder, and takes in what earlier tasks have left.
    let submission = Submission::new(&plan, args.shards, &store::merge(&plan, &sources, &path)?.covers);
    if submission.shards.is_empty() {
        console::note("nothing to submit");
    } else {
        let queued = enqueue(&jobs, &submission, &slurm, &path)?;
        let status = command_line(["knightsweep", "status", &path.display().to_string()]);
        console::note(format!("submitted {}; logs go to {}", spell_work(&submission), slurm.logs().display()));
        console::note(format!("to follow it: {status}\nto cancel it: {}", cancel_command(&queued)));
        if !args.wait {
            let mut table = Table::new(["job", "role"]);
            for job in &queued {
                table.push([job.id.as_str().into(), job.shard_offset.map_or("merge", |_| "array").into()]);
            }
            return Ok(format.write(&table, out).map(|()| Exit::Done)?);
        }
        wait_for(&queued)?;
    }
    // A second merge changes nothing, and stands in for a merge job that failed.
    join(&plan, &Source::find_all(&[], &path)?, &path, Some(format), out)
}

fn spell_work(submission: &Submission) -> String {
    let cases = counted(submission.due_cases(), "case");
    match &submission.shards[..] {
        [] => "nothing, since no case is left".into(),
        [shard] => format!("{cases} in shard {shard} of {}", submission.shard_count),
        shards => format!("{cases} in shards {} of {}", spell_ranges(shards), submission.shard_count),
    }
}

fn refuse_if_queued(slurm: &SlurmFolder, path: &Path) -> anyhow::Result<()> {
    let (mut jobs, path) = (slurm.jobs()?, path.display());
    let queued = cluster::queue(&jobs).context("cannot tell whether the last submission has ended; try again")?;
    jobs.retain(|job| queued.iter().any(|left| left.job == job.id));
    if jobs.is_empty() {
        return Ok(());
    }
    let cancel = cancel_command(&jobs);
    Err(refusal!("{path} still has jobs queued or running; wait for them, or first cancel them with: {cancel}").into())
}

fn cancel_command(jobs: &[JobId]) -> String {
    let cluster = jobs.iter().find_map(|job| job.cluster.as_ref()).map(|cluster| format!("--clusters={cluster}"));
    ["scancel".into()]
        .into_iter()
        .chain(cluster)
        .chain(jobs.iter().map(|job| job.id.clone()))
        .collect::<Vec<_>>()
        .join(" ")
}

fn enqueue(jobs: &Jobs, submission: &Submission, slurm: &SlurmFolder, path: &Path) -> anyhow::Result<Vec<JobId>> {
    let _lock = slurm.lock()?;
    // Another `submit` may have come between.
    refuse_if_queued(slurm, path)?;
    slurm.save_submission(submission)?;
    let mut queued = Vec::new();
    let send = |job: &Job, queued: &mut Vec<JobId>| {
        slurm.save_script(job)?;
        let id = cluster::sbatch(job, &slurm.script(job)).with_context(|| match &queued[..] {
            [] => "nothing was submitted".into(),
            ids => format!("only a part was submitted; submit again when it ends, or after `{}`", cancel_command(ids)),
        })?;
        queued.push(id);
        anyhow::Ok(slurm.save_jobs(queued)?)
    };
    jobs.arrays(submission, cluster::largest_array_index()).iter().try_for_each(|array| send(array, &mut queued))?;
    send(&jobs.merge(&queued), &mut queued)?;
    Ok(queued)
}

fn preview(
    jobs: &Jobs,
    submission: &Submission,
    slurm: &SlurmFolder,
    format: Format,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let mut all = jobs.arrays(submission, cluster::largest_array_index());
    let unborn = |number| JobId { id: format!("JOB{number}"), cluster: None, shard_offset: None };
    let arrays: Vec<_> = (1..=all.len()).map(unborn).collect();
    all.extend((!arrays.is_empty()).then(|| jobs.merge(&arrays)));
    let mut table = Table::new(["command", "script"]);
    for job in all {
        let file = slurm.script(&job).display().to_string();
        let command = command_line(["sbatch".into()].into_iter().chain(job.options).chain([file]));
        match format {
            Format::Text => writeln!(out, "{command}\n{}", job.script)?,
            _ => table.push([command.into(), job.script.into()]),
        }
    }
    if format != Format::Text {
        format.write(&table, out)?;
    }
    Ok(Exit::Done)
}

fn wait_for(jobs: &[JobId]) -> anyhow::Result<()> {
    console::note("waiting; Ctrl-C ends the wait and leaves the jobs");
    let (mut pause, mut answered) = (FIRST_PAUSE, Instant::now());
    loop {
        match cluster::queue(jobs) {
            Ok(left) if left.is_empty() => return Ok(()),
            Ok(_) => answered = Instant::now(),
            Err(complaint) if answered.elapsed() < LONGEST_OUTAGE => console::warning(complaint),
            Err(complaint) => return Err(complaint).context("gave up waiting, and left the jobs as they are"),
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 5 / 4);
    }
}
