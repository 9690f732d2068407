//! Sweeps on a Slurm cluster. This file has the record of a submission in `DIR/slurm/`, and the state of its shards.

mod jobs;
mod options;

use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use jobs::{Job, queue};
pub(crate) use jobs::{
    JobId, Jobs, cancel_command, check_sbatch, enqueue, refuse_if_queued, requeue_this_task, wait_for,
};
pub(crate) use options::SbatchOptions;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::config::Snapshot;
use crate::plan::{CaseIndex, Plan, Shard};
use crate::store::{Coverage, Lock, Manifest, StoreError, is_live, replace, shard_folder};
use crate::text::input_error;

const SUBMISSION: &str = "submission.json";
const JOBS: &str = "jobs.json";

/// A sweep as it was when submitted. Tasks read this, and never the user's config or masks.
#[derive(Serialize, Deserialize)]
pub(crate) struct Submission {
    pub shard_count: u32,
    /// The shards that had work left, in order.
    pub shards: Vec<u32>,
    pub sweep: Snapshot,
    /// The cases that no folder had finished, as ascending ranges.
    due: Vec<Range<CaseIndex>>,
}

impl Submission {
    pub fn new(plan: &Plan, shard_count: u32, covers: &[Coverage]) -> Self {
        let cases: Vec<_> = (0..plan.case_count()).filter(|&index| covers[index as usize] != Coverage::Whole).collect();
        let due = cases.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len() as u32).collect();
        let shards = plan.shards_with(shard_count, |index| covers[index as usize] != Coverage::Whole);
        Self { shard_count, shards, sweep: plan.sweep.snapshot.clone(), due }
    }

    pub fn is_due(&self, index: CaseIndex) -> bool {
        self.due.get(self.due.partition_point(|range| range.end <= index)).is_some_and(|range| range.contains(&index))
    }

    pub fn due_cases(&self) -> u64 {
        self.due.iter().map(|range| range.len() as u64).sum()
    }
}

/// The files through which a results folder is submitted.
pub(crate) struct SlurmFolder(PathBuf);

impl SlurmFolder {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("slurm"))
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub fn script(&self, job: &Job) -> PathBuf {
        self.0.join(&job.file_name)
    }

    /// Keeps any other `submit` out. It also makes the folder for logs, without which a job fails silently.
    pub fn lock(&self) -> Result<Lock, StoreError> {
        fs::create_dir_all(self.logs()).map_err(StoreError::writing(&self.logs()))?;
        Lock::take(&self.0)
    }

    pub fn submission(&self) -> Result<Option<Submission>, StoreError> {
        self.load(SUBMISSION)
    }

    /// The jobs of the latest submission.
    pub fn jobs(&self) -> Result<Vec<JobId>, StoreError> {
        Ok(self.load(JOBS)?.unwrap_or_default())
    }

    fn save(&self, name: &str, value: &impl Serialize) -> Result<(), StoreError> {
        replace(&self.0.join(name), |file| file.write_all(&serde_json::to_vec(value)?))
    }

    fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, StoreError> {
        let path = self.0.join(name);
        match fs::read(&path) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            bytes => serde_json::from_slice(&bytes.map_err(StoreError::reading(&path))?).map_err(|fault| {
                let path = path.display();
                input_error!("{path} is damaged: {fault}; once its jobs have ended, delete it and submit again").into()
            }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum State {
    Done,
    Running,
    Queued,
    /// The shard has work left, and no task that would do it.
    Stopped,
}

/// The state of each shard of a submitted sweep.
pub(crate) struct Shards {
    /// The states of shard 1, shard 2 and so on.
    states: Vec<State>,
    /// Whether any task, or the merge, is running or queued.
    pub are_live: bool,
    /// The folders that may have rows which the results folder lacks.
    pub unmerged: Vec<PathBuf>,
    /// Why Slurm could not say what is queued.
    pub queue_fault: Option<String>,
}

impl Shards {
    /// Asks Slurm and the shards' folders. `manifest` is that of the results folder.
    pub fn find(folder: &Path, manifest: &Manifest, submission: &Submission) -> Result<Self, StoreError> {
        let jobs = if manifest.complete { Vec::new() } else { SlurmFolder::of(folder).jobs()? };
        let (queued, queue_fault) = match queue(&jobs) {
            Ok(queued) => (queued, None),
            Err(error) => (Vec::new(), Some(format!("queued shards show as stopped, since squeue failed: {error}"))),
        };
        let tasks: HashMap<_, _> = queued.iter().filter_map(|task| Some((task.shard?, task.is_running))).collect();
        let mut states = vec![State::Done; submission.shard_count as usize];
        let mut unmerged = Vec::new();
        for (state, number) in states.iter_mut().zip(1..).filter(|_| !manifest.complete) {
            let path = shard_folder(folder, Shard { number, count: submission.shard_count });
            // Until its task begins, a shard's folder may be that of an earlier config.
            let own = Manifest::read(&path).ok().filter(|own| own.sweep.has_content_of(&manifest.sweep));
            *state = match tasks.get(&number) {
                _ if submission.shards.binary_search(&number).is_err() => continue,
                Some(true) => State::Running,
                _ if is_live(&path) => State::Running,
                Some(false) => State::Queued,
                None if own.as_ref().is_some_and(|own| own.complete) => State::Done,
                None => State::Stopped,
            };
            unmerged.extend(own.map(|_| path));
        }
        Ok(Self { are_live: !queued.is_empty() || states.contains(&State::Running), states, unmerged, queue_fault })
    }

    pub fn count(&self) -> u64 {
        self.states.len() as u64
    }

    /// Each state's name, and the numbers of its shards.
    pub fn by_state(&self) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
        let numbers =
            |wanted| (1..).zip(&self.states).filter(move |&(_, &state)| state == wanted).map(|(number, _)| number);
        State::VARIANTS.iter().map(move |&state| (state.into(), numbers(state).collect()))
    }
}

/// Formats ascending numbers as ranges, as in `1-3,7`, which is also how Slurm writes them.
pub(crate) fn format_ranges(numbers: &[u32]) -> String {
    let ranges = numbers.chunk_by(|one, next| one + 1 == *next).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}
