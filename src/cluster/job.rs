//! The scripts and `sbatch` options of a submission's jobs.

use std::path::Path;

use super::slurm::JobId;
use super::{SlurmFolder, Submission, spell_ranges};
use crate::input::{InputError, refusal};

pub(crate) struct Job {
    pub file_name: String,
    pub script: String,
    pub options: Vec<String>,
    /// A task's shard is its index in the array plus this. None for the merge.
    pub shard_offset: Option<u32>,
}

/// What the jobs of one submission share.
pub(crate) struct Jobs<'a> {
    /// These two are absolute, and quoted for a shell.
    program: String,
    folder: String,
    logs: String,
    name: String,
    user_options: &'a [String],
}

impl<'a> Jobs<'a> {
    pub fn new(program: &Path, folder: &Path, user_options: &'a [String]) -> Result<Self, InputError> {
        let text = |path: &Path| {
            let whole = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
            whole.ok_or_else(|| refusal!("a job cannot name {}; use a path in UTF-8", path.display()))
        };
        let quoted = |path| text(path).map(|path| format!("'{}'", path.replace('\'', r"'\''")));
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            program: quoted(program)?,
            folder: quoted(folder)?,
            logs: text(&SlurmFolder::of(folder).logs())?,
            name: format!("knightsweep-{}", name.replace(|letter: char| !letter.is_alphanumeric(), "-")),
            user_options,
        })
    }

    /// A task for each shard with work left, in as many arrays as it takes to keep within `largest_index`.
    pub fn arrays(&self, submission: &Submission, largest_index: u32) -> Vec<Job> {
        let offset_of = |shard: &u32| (shard - 1) / largest_index * largest_index;
        let arrays = submission.shards.chunk_by(|one, next| offset_of(one) == offset_of(next));
        let array = |shards: &[u32]| {
            let (offset, count) = (offset_of(&shards[0]), submission.shard_count);
            let indices: Vec<_> = shards.iter().map(|shard| shard - offset).collect();
            // The count is written out, since SLURM_ARRAY_TASK_COUNT is smaller when only some shards are left.
            let command = format!("task {} --shard \"$((SLURM_ARRAY_TASK_ID + {offset}))/{count}\"", self.folder);
            let defaults = [format!("--job-name={}", self.name), self.log("task-%A_%a"), "--signal=B:USR1@120".into()];
            Job {
                file_name: format!("shards-from-{}.sh", offset + 1),
                script: self.script(&command),
                options: self.options(&defaults, format!("--array={}", spell_ranges(&indices))),
                shard_offset: Some(offset),
            }
        };
        arrays.map(array).collect()
    }

    /// The job that follows the arrays however they end: `afterok` would wait for ever after one failed task.
    pub fn merge(&self, arrays: &[JobId]) -> Job {
        let ids: Vec<_> = arrays.iter().map(|array| array.id.as_str()).collect();
        let defaults = [format!("--job-name={}-merge", self.name), self.log("merge-%j")];
        Job {
            file_name: "merge.sh".into(),
            script: self.script(&format!("merge {0} --out {0}", self.folder)),
            options: self.options(&defaults, format!("--dependency=afterany:{}", ids.join(":"))),
            shard_offset: None,
        }
    }

    /// Slurm's warning goes to the script's own process, and so reaches the program only through `exec`.
    fn script(&self, command: &str) -> String {
        format!("#!/bin/sh\nexec {} {command}\n", self.program)
    }

    /// Of two options the later wins, so the user's go after the defaults and before what must hold.
    fn options(&self, defaults: &[String], binding: String) -> Vec<String> {
        // Without --open-mode, a requeued task would empty its log.
        let usual = ["--parsable", "--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"];
        // Slurm sets SLURM_CPUS_PER_TASK, which sizes the pool, only if it was asked for.
        let sets_cpus = |option: &String| option.starts_with("--exclusive") || option.starts_with("--cpus-per-");
        let cpus = (!self.user_options.iter().any(sets_cpus)).then_some("--cpus-per-task=1");
        let usual = usual.into_iter().chain(cpus).map(String::from);
        usual.chain(defaults.iter().chain(self.user_options).cloned()).chain([binding]).collect()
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

/// Refuses the `sbatch` options that would undo the submission.
pub(crate) fn check_options(options: &[String]) -> Result<(), InputError> {
    for option in options {
        let name = if option.starts_with("--") { option.split('=').next() } else { option.get(..2) };
        let fix = match name.unwrap_or_default() {
            "--array" | "-a" => "--shards sets the array",
            "--wait" | "-W" => "to wait, put --wait before the `--`",
            "--test-only" => "to submit nothing, put --dry-run before the `--`",
            "--wrap" => "`submit` writes the job's script",
            "--quiet" | "-Q" => "`submit` needs the job's number, which it hides",
            _ => continue,
        };
        return Err(refusal!("leave out the sbatch option {option}: {fix}"));
    }
    Ok(())
}
