//! `manifest.json`: what a folder holds, and the runs that filled it.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{MANIFEST, StoreError};
use crate::config::{DataHashes, Snapshot};
use crate::plan::Plan;
use crate::record::FORMAT_VERSION;
use crate::runner::external::Protocol;
use crate::solver::Problem;
use crate::text::{bail, input_error};

const FORMAT: &str = "knightsweep results";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: String,
    format_version: u32,
    /// The rows that `results.csv` has once the folder's work is done.
    pub planned_cases: u64,
    /// The cases of the whole sweep. 0 in a folder of an earlier release.
    #[serde(default)]
    pub sweep_cases: u64,
    /// The share that the folder is to hold, as in `2/8`, unless that is the whole sweep.
    pub shard: Option<String>,
    /// Whether every planned case has its row and its samples, in plan order.
    pub complete: bool,
    pub runs: Vec<RunEntry>,
    /// The solvers in the config's order, which the shuffled rows of an unfinished sweep do not show.
    #[serde(default)]
    solvers: Vec<ListedSolver>,
    /// The config that the folder was last opened with.
    pub sweep: Snapshot,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ListedSolver {
    problem: String,
    solver: String,
}

/// One start of the program. Samples name it by `run_id`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunEntry {
    pub run_id: String,
    /// The name that the user gave the folder's run, or else the commit of the config's repository, or the date.
    pub label: String,
    pub command: String,
    pub version: String,
    pub commit: Option<String>,
    /// A hash of the executable, which tells builds of one commit apart.
    pub build: String,
    pub compiler: String,
    pub optimised: bool,
    pub host: String,
    pub os: String,
    /// The system calls that the build used: `linux`, `posix` or `portable`. Empty means `linux`.
    pub platform: String,
    pub cpu: String,
    pub vector_instructions: String,
    /// The frequency governors of the CPUs that the run could use, with spaces between them. Empty if unknown.
    pub governor: String,
    /// The number of those CPUs.
    pub cpus: usize,
    /// How many of those CPUs other processes kept busy, on average. None if that is unknown, or the run too short.
    pub other_load: Option<f64>,
    pub jobs: usize,
    pub pinned: bool,
    pub memory_limit: u64,
    pub shard: Option<String>,
    /// Whether a race chose its cases.
    pub raced: bool,
    pub started: String,
    /// None while the run is live, or after a crash.
    pub ended: Option<String>,
    /// The programs' data files that were written while it ran, with the hashes that they had before. A new file has "".
    #[serde(skip_serializing_if = "DataHashes::is_empty")]
    pub written: DataHashes,
    /// The config's text.
    #[serde(with = "crate::config::secrets")]
    pub config: String,
}

impl RunEntry {
    /// The parts of a run's set-up that affect its times.
    pub const SETUP_PARTS: [&str; 3] = ["builds", "CPUs", "numbers of jobs"];

    /// Whether two runs differ in each of [`Self::SETUP_PARTS`].
    pub fn differences(&self, other: &Self) -> [bool; 3] {
        [
            (&self.version, &self.build) != (&other.version, &other.build),
            (&self.cpu, &self.vector_instructions) != (&other.cpu, &other.vector_instructions),
            (self.jobs, self.pinned) != (other.jobs, other.pinned),
        ]
    }

    pub fn has_setup_of(&self, other: &Self) -> bool {
        self.differences(other) == [false; 3]
    }

    /// The load of other processes, if it was enough to change times: a tenth of the CPUs, and nearly half of one.
    pub fn disturbing_load(&self) -> Option<f64> {
        self.other_load.filter(|&load| load >= (0.1 * self.cpus as f64).max(0.4))
    }

    /// The governors that let the clock rate vary with the load.
    pub fn varying_governors(&self) -> impl Iterator<Item = &str> {
        self.governor.split_whitespace().filter(|name| !["performance", "userspace"].contains(name))
    }

    /// Whether `cpu_ns` is CPU time, and not a copy of the wall time. `protocol` is None for a solver in the process.
    pub fn measures_cpu_time(&self, protocol: Option<Protocol>) -> bool {
        match self.platform.as_str() {
            "portable" => false,
            "posix" => protocol != Some(Protocol::Lines),
            _ => true,
        }
    }
}

/// What a folder has under the manifest's name.
pub(super) enum StoredManifest {
    Nothing,
    Whole(Box<Manifest>),
    /// Only the start of a manifest.
    CutOff,
}

impl StoredManifest {
    pub fn whole(&self) -> Option<&Manifest> {
        if let Self::Whole(manifest) = self { Some(manifest) } else { None }
    }

    pub fn sweep(&self) -> Option<&Snapshot> {
        self.whole().map(|manifest| &manifest.sweep)
    }

    pub fn runs(&self) -> Vec<RunEntry> {
        self.whole().map_or(Vec::new(), |manifest| manifest.runs.clone())
    }
}

impl Manifest {
    pub fn new(plan: &Plan, runs: Vec<RunEntry>) -> Self {
        let listed =
            |(problem, solver): (Problem, &str)| ListedSolver { problem: problem.to_string(), solver: solver.into() };
        Self {
            format: FORMAT.into(),
            format_version: FORMAT_VERSION,
            planned_cases: plan.case_count().into(),
            sweep_cases: plan.case_count().into(),
            shard: None,
            complete: false,
            runs,
            solvers: plan.sweep.solvers().map(listed).collect(),
            sweep: plan.sweep.snapshot.clone(),
        }
    }

    /// The label of the last run. For a folder of an earlier release it is that run's date.
    pub fn label(&self) -> &str {
        let Some(run) = self.runs.last() else { return "" };
        if run.label.is_empty() { run.started.get(..10).unwrap_or("") } else { &run.label }
    }

    /// Each problem's solvers, in the order in which the config names them.
    pub fn solvers(&self) -> impl Iterator<Item = (Problem, &str)> {
        self.solvers.iter().filter_map(|listed| Some((Problem::named(&listed.problem)?, listed.solver.as_str())))
    }

    /// Whether a folder with this many rows has only part of its sweep, and a race chose that part.
    pub fn is_chosen_by_race(&self, rows: u64) -> bool {
        // A race that found all its cases in the folder has left no run.
        let is_complete_in_part = self.complete && self.shard.is_none() && self.planned_cases < self.sweep_cases;
        rows < self.sweep_cases && (is_complete_in_part || self.runs.iter().any(|run| run.raced))
    }

    pub fn read(folder: &Path) -> Result<Self, StoreError> {
        let name = folder.display();
        match Self::find(folder)? {
            StoredManifest::Whole(manifest) => Ok(*manifest),
            StoredManifest::Nothing => {
                bail!("{name} is not a results folder: it has no {MANIFEST}; give the folder that `run` wrote")
            }
            StoredManifest::CutOff => bail!("{name}/{MANIFEST} is cut off; `run` on this folder mends it"),
        }
    }

    pub(super) fn find(folder: &Path) -> Result<StoredManifest, StoreError> {
        let path = folder.join(MANIFEST);
        let bytes = match std::fs::read(&path) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(StoredManifest::Nothing);
            }
            bytes => bytes.map_err(StoreError::reading(&path))?,
        };
        let refuse = |why: String| Err(StoreError::Refused(input_error!("{} {why}", path.display())));
        let damaged =
            |fault| refuse(format!("is damaged: {fault}. It was left as it is: restore it, or use `run --fresh`"));
        let opening = format!("{{\n  \"format\": \"{FORMAT}\",\n  \"format_version\": ");
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let begins_as_ours = bytes.iter().zip(opening.bytes()).all(|(found, ours)| *found == ours);
        let json: serde_json::Value = match serde_json::from_slice(bytes) {
            Ok(json) => json,
            Err(fault) if fault.is_eof() && begins_as_ours => return Ok(StoredManifest::CutOff),
            Err(fault) => return damaged(fault),
        };
        match json["format_version"].as_u64() {
            _ if json["format"] != FORMAT => refuse("is not knightsweep's; choose another folder".into()),
            Some(version) if version > FORMAT_VERSION.into() => refuse(format!(
                "has format version {version}, which is newer than this release's {FORMAT_VERSION}; upgrade knightsweep"
            )),
            _ => serde_json::from_value(json)
                .map(|read: Self| StoredManifest::Whole(read.with_outputs().into()))
                .or_else(damaged),
        }
    }

    /// Records in `sweep` which of the programs' data files the runs have written, and whether the last run crashed.
    fn with_outputs(mut self) -> Self {
        self.sweep.has_crashed = self.runs.last().is_some_and(|run| run.ended.is_none());
        // The earliest hash of a file comes last, and so stays.
        for (program, files) in self.runs.iter().rev().flat_map(|run| run.written.clone()) {
            self.sweep.outputs.entry(program).or_default().extend(files);
        }
        self
    }

    pub(super) fn json(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec_pretty(self).expect("a manifest has only strings and numbers");
        json.push(b'\n');
        json
    }
}
