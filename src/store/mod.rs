//! The results folder: its CSVs, its manifest and its lock, and their recovery after a crash.

mod claim;
mod encode;
mod error;
mod folder;
mod index;
mod journal;
mod lock;
mod manifest;
mod merge;
mod scan;
mod survey;
mod swap;

pub(crate) use claim::move_aside;
pub(crate) use error::StoreError;
pub(crate) use folder::{Folder, Opened};
pub(crate) use journal::Journal;
pub(crate) use lock::{Lock, is_live};
pub(crate) use manifest::{Manifest, RunEntry};
pub(crate) use merge::{Cover, Merged, Source, has_manifest, merge, preview_merge, shard_folder};
pub(crate) use scan::{read_results, read_samples, sample_bytes};
pub(crate) use survey::Changes;

const RESULTS: &str = "results.csv";
const TIMINGS: &str = "timings.csv";
const MANIFEST: &str = "manifest.json";
const RETIRED: &str = "retired";
const LOCK: &str = ".lock";
const SCRATCH: &str = ".scratch";
