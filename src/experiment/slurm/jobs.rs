//! A submission's jobs: their scripts and options, and the calls to `sbatch`, `squeue` and `scontrol`.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::options::WITHHELD_VARIABLES;
use super::{JOBS, SUBMISSION, SbatchOptions, SlurmFolder, Submission, format_ranges};
use crate::runner::platform::process::{become_program, find_on_path};
use crate::store::replace;
use crate::text::{InputError, ensure, input_error};

pub(crate) struct Job {
    pub file_name: String,
    pub script: String,
    pub options: Vec<String>,
    /// A task's shard is its index in the array plus this. None for the merge.
    pub shard_offset: Option<u32>,
}

/// What the jobs of one submission share.
pub(crate) struct Jobs<'a> {
    /// The absolute path of this binary, quoted for a shell.
    program: String,
    /// The absolute path of the results folder, quoted for a shell.
    folder: String,
    logs: String,
    name: String,
    user_options: &'a SbatchOptions,
    /// The most tasks that may run at once.
    throttle: Option<u32>,
}

impl<'a> Jobs<'a> {
    pub fn new(
        program: &Path,
        folder: &Path,
        user_options: &'a SbatchOptions,
        throttle: Option<u32>,
    ) -> Result<Self, InputError> {
        let text = |path: &Path| {
            let whole = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
            whole.ok_or_else(|| input_error!("a job cannot name {}; use a path in UTF-8", path.display()))
        };
        let quoted = |path| text(path).map(|path| format!("'{}'", path.replace('\'', r"'\''")));
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            program: quoted(program)?,
            folder: quoted(folder)?,
            logs: text(&SlurmFolder::of(folder).logs())?,
            name: format!("knightsweep-{}", name.replace(|letter: char| !letter.is_alphanumeric(), "-")),
            user_options,
            throttle,
        })
    }

    /// Calls `send` for each array and then for their merge. It gets the job and the ids of the earlier jobs, and
    /// returns the job's id.
    pub fn send_each<E>(
        &self,
        submission: &Submission,
        mut send: impl FnMut(Job, &[JobId]) -> Result<JobId, E>,
    ) -> Result<Vec<JobId>, E> {
        let largest_index = largest_array_index(&self.user_options.clusters());
        let offset_of = |shard: &u32| (shard - 1) / largest_index * largest_index;
        let mut sent = Vec::new();
        for shards in submission.shards.chunk_by(|one, next| offset_of(one) == offset_of(next)) {
            let array = self.array(shards, offset_of(&shards[0]), submission.shard_count, &sent);
            sent.push(send(array, &sent)?);
        }
        if !sent.is_empty() {
            sent.push(send(self.merge(&sent), &sent)?);
        }
        Ok(sent)
    }

    /// Whether `sbatch` has a choice of clusters.
    pub fn may_roam(&self) -> bool {
        matches!(self.user_options.clusters()[..], ["all"] | [_, _, ..])
    }

    /// An array with a task for each of these shards.
    fn array(&self, shards: &[u32], offset: u32, count: u32, earlier: &[JobId]) -> Job {
        let indices: Vec<_> = shards.iter().map(|shard| shard - offset).collect();
        // The count is written out, since SLURM_ARRAY_TASK_COUNT is smaller when only some shards are left.
        let command = format!("task {} --shard \"$((SLURM_ARRAY_TASK_ID + {offset}))/{count}\"", self.folder);
        let defaults = [format!("--job-name={}", self.name), self.log("task-%A_%a"), "--signal=B:USR1@120".into()];
        let throttle = self.throttle.map(|tasks| format!("%{tasks}")).unwrap_or_default();
        let mut options = self.options(&defaults, earlier);
        options.push(format!("--array={}{throttle}", format_ranges(&indices)));
        // Slurm throttles each array by itself, so they must take turns.
        if let Some(previous) = earlier.last().filter(|_| self.throttle.is_some()) {
            // A dependency list with `?` cannot be extended, but the first array has already waited for it.
            let own = self.user_options.dependency().filter(|list| !list.is_empty() && !list.contains('?'));
            let own = own.map(|list| format!("{list},")).unwrap_or_default();
            options.push(format!("--dependency={own}afterany:{}", previous.id));
        }
        let file_name = format!("shards-from-{}.sh", offset + 1);
        Job { file_name, script: self.script(&command), options, shard_offset: Some(offset) }
    }

    /// The job that follows the arrays however they end: `afterok` would wait for ever after one failed task.
    fn merge(&self, arrays: &[JobId]) -> Job {
        let ids = arrays.iter().map(|array| &array.id).join(":");
        let defaults = [format!("--job-name={}-merge", self.name), self.log("merge-%j")];
        let mut options = self.options(&defaults, arrays);
        options.push(format!("--dependency=afterany:{ids}"));
        let script = self.script(&format!("merge {0} --out {0}", self.folder));
        Job { file_name: "merge.sh".into(), script, options, shard_offset: None }
    }

    /// Slurm's warning goes to the script's own process, and so reaches the program only through `exec`.
    fn script(&self, command: &str) -> String {
        format!("#!/bin/sh\nexec {} {command}\n", self.program)
    }

    /// The later of two options wins, so the user's options go after the defaults and before the ones that must hold.
    fn options(&self, defaults: &[String], earlier: &[JobId]) -> Vec<String> {
        // Without --open-mode, a requeued task would empty its log.
        let usual = ["--parsable", "--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"];
        // Slurm sets SLURM_CPUS_PER_TASK, which sizes the pool, only if it was asked for.
        let cpus = (!self.user_options.set_cpus()).then_some("--cpus-per-task=1");
        let usual = usual.into_iter().chain(cpus).map(String::from);
        // `sbatch` chooses among clusters for each job anew, and a job's number means nothing on another.
        let cluster = earlier.first().and_then(JobId::cluster_option);
        usual.chain(defaults.iter().chain(&self.user_options.words).cloned()).chain(cluster).collect()
    }

    /// Slurm reads `%` in a log's path as a pattern, unless the path has a backslash, which turns all patterns off.
    fn log(&self, pattern: &str) -> String {
        if self.logs.contains('\\') {
            format!("--output={}/all.log", self.logs.replace('\\', r"\\"))
        } else {
            format!("--output={}/{pattern}.log", self.logs.replace('%', "%%"))
        }
    }
}

/// The pause between looks at the queue grows from the first to the last, to spare the controller.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long `--wait` keeps trying a controller that does not answer.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// Two submissions must not run into one folder.
pub(crate) fn refuse_if_queued(slurm: &SlurmFolder, path: &Path) -> anyhow::Result<()> {
    let mut jobs = slurm.jobs()?;
    let queued = queue(&jobs).context("cannot tell whether the last submission has ended; try again")?;
    jobs.retain(|job| queued.iter().any(|left| left.job == job.id));
    let (path, cancel) = (path.display(), cancel_command(&jobs));
    ensure!(
        jobs.is_empty(),
        "{path} still has jobs queued or running; wait for them, or first cancel them with: {cancel}"
    );
    Ok(())
}

pub(crate) fn cancel_command(jobs: &[JobId]) -> String {
    let cluster = jobs.iter().find_map(JobId::cluster_option);
    let ids = jobs.iter().map(|job| job.id.clone());
    format!("scancel {}", cluster.into_iter().chain(ids).join(" "))
}

/// Queues the arrays and their merge.
pub(crate) fn enqueue(
    jobs: &Jobs,
    submission: &Submission,
    slurm: &SlurmFolder,
    path: &Path,
) -> anyhow::Result<Vec<JobId>> {
    let _lock = slurm.lock()?;
    // Another `submit` may have queued jobs since the first check.
    refuse_if_queued(slurm, path)?;
    slurm.save(SUBMISSION, submission)?;
    jobs.send_each(submission, |job: Job, earlier| {
        replace(&slurm.script(&job), |file| file.write_all(job.script.as_bytes()))?;
        let id = sbatch(&job, &slurm.script(&job)).with_context(|| match earlier {
            [] => "nothing was submitted".into(),
            ids => format!("only a part was submitted; submit again when it ends, or after `{}`", cancel_command(ids)),
        })?;
        slurm.save(JOBS, &[earlier, std::slice::from_ref(&id)].concat())?;
        Ok(id)
    })
}

pub(crate) fn wait_for(jobs: &[JobId], on_outage: impl Fn(String)) -> anyhow::Result<()> {
    let (mut pause, mut answered) = (FIRST_PAUSE, Instant::now());
    loop {
        match queue(jobs) {
            Ok(left) if left.is_empty() => return Ok(()),
            Ok(_) => answered = Instant::now(),
            Err(error) if answered.elapsed() < LONGEST_OUTAGE => on_outage(error.to_string()),
            Err(error) => return Err(error).context("gave up waiting, and left the jobs as they are"),
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 5 / 4);
    }
}

/// The largest array index under Slurm's default MaxArraySize.
const USUAL_LARGEST_INDEX: u32 = 1000;

/// A job that was submitted.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JobId {
    pub id: String,
    /// The job's cluster, if `--clusters` chose one.
    pub cluster: Option<String>,
    /// A copy of [`Job::shard_offset`].
    pub shard_offset: Option<u32>,
}

impl JobId {
    /// The option that sends a command to this job's cluster.
    fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"))
    }
}

/// A task or a merge that has not ended.
pub(super) struct Queued {
    pub job: String,
    /// The task's shard, or None for the merge.
    pub shard: Option<u32>,
    pub is_running: bool,
}

fn is_installed(program: &str) -> bool {
    find_on_path(program, Path::new("")).is_some()
}

pub(crate) fn check_sbatch() -> Result<(), InputError> {
    let fix = "submit from a Slurm login node, or see the jobs with --dry-run";
    ensure!(is_installed("sbatch"), "there is no `sbatch` on the PATH; {fix}");
    Ok(())
}

/// A command for the local cluster, unless an option names another.
fn local(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("SLURM_CLUSTERS");
    command
}

/// Runs a command and returns its stdout. If it fails, the error has its stderr.
fn output_of(command: &mut Command) -> io::Result<String> {
    let output = command.stdin(Stdio::null()).output()?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        "" => Err(io::Error::other(format!("{} ended with {}", command.get_program().display(), output.status))),
        error => Err(io::Error::other(error)),
    }
}

fn sbatch(job: &Job, script: &Path) -> io::Result<JobId> {
    let mut command = Command::new("sbatch");
    // A job inherits the environment, and must not take the allocation that it was submitted from for its own.
    let allocation = [
        "SLURM_CPUS_PER_TASK",
        "SLURM_CPUS_ON_NODE",
        "SLURM_MEM_PER_NODE",
        "SLURM_MEM_PER_CPU",
        "SLURM_GTIDS",
        "SLURM_STEP_TASKS_PER_NODE",
    ];
    for variable in allocation.into_iter().chain(WITHHELD_VARIABLES.map(|(name, _)| name)) {
        command.env_remove(variable);
    }
    let printed = output_of(command.args(&job.options).arg(std::path::absolute(script)?)).map_err(explain_job_limit)?;
    // A site's wrapper may print more than `ID` or `ID;CLUSTER`.
    let mut last_words = printed.lines().rev().filter_map(|line| line.split_whitespace().next_back());
    let id = last_words.find_map(|word| {
        let (id, cluster) = word.split_once(';').map_or((word, None), |(id, cluster)| (id, Some(cluster.into())));
        id.parse::<u64>().ok().map(|_| JobId { id: id.into(), cluster, shard_offset: job.shard_offset })
    });
    id.ok_or_else(|| io::Error::other(format!("sbatch printed `{}` in place of a job's number", printed.trim())))
}

/// Slurm names the limit as in `AssocMaxSubmitJobLimit` or `QOSMaxSubmitJobPerUserLimit`.
fn explain_job_limit(error: io::Error) -> io::Error {
    if !error.to_string().contains("SubmitJob") {
        return error;
    }
    let fix = "every task and the merge count towards MaxSubmitJobs, even with --throttle; give fewer --shards";
    io::Error::other(format!("{error}\n{fix}"))
}

/// The tasks of these jobs that have not ended. On a machine without Slurm there are none.
pub(super) fn queue(jobs: &[JobId]) -> io::Result<Vec<Queued>> {
    let mut queued = Vec::new();
    for jobs in jobs.chunk_by(|one, next| one.cluster == next.cluster).filter(|_| is_installed("squeue")) {
        let ids = jobs.iter().map(|job| &job.id).join(",");
        let mut command = local("squeue");
        command.args(["--noheader", "--array", "--format=%F %K %T", &format!("--jobs={ids}")]);
        command.args(jobs[0].cluster_option());
        // The user's own defaults could hide a job, or show one that has ended.
        for (variable, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SQUEUE_")) {
            command.env_remove(variable);
        }
        let listing = match output_of(&mut command) {
            // Slurm forgets a job some minutes after its end.
            Err(error) if error.to_string().contains("Invalid job id") => String::new(),
            listing => listing?,
        };
        queued.extend(listing.lines().filter_map(|line| parse_queued(line, jobs)));
    }
    Ok(queued)
}

fn parse_queued(line: &str, jobs: &[JobId]) -> Option<Queued> {
    let [id, index, state] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let job = jobs.iter().find(|job| job.id == id)?;
    let shard = job.shard_offset.zip(index.parse::<u32>().ok()).map(|(offset, index)| offset + index);
    Some(Queued { job: id.into(), shard, is_running: state == "RUNNING" })
}

/// The largest array index that all these clusters allow, or the local one if none is named. It is also the most tasks
/// that an array may have.
fn largest_array_index(clusters: &[&str]) -> u32 {
    let each = clusters.iter().map(|cluster| largest_index_on(Some(cluster)));
    each.min().unwrap_or_else(|| largest_index_on(None))
}

fn largest_index_on(cluster: Option<&str>) -> u32 {
    let option = cluster.map(|cluster| format!("--clusters={cluster}"));
    let config = output_of(local("scontrol").args(option).args(["show", "config"])).unwrap_or_default();
    let number_after = |key: &str| {
        let rest = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    let largest = number_after("MaxArraySize").map_or(USUAL_LARGEST_INDEX, |size| size.saturating_sub(1));
    largest.min(number_after("max_array_tasks").unwrap_or(u32::MAX)).max(1)
}

/// Ends this process by putting its task back in the queue. Returns only if it cannot.
pub(crate) fn requeue_this_task() -> io::Error {
    // One task has the array's own number as its SLURM_JOB_ID, and that would requeue them all.
    match ["SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"].map(std::env::var) {
        [Ok(array), Ok(index)] => become_program(local("scontrol").args(["requeue", &format!("{array}_{index}")])),
        _ => io::Error::other("this is no task of a Slurm array"),
    }
}
