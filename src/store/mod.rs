//! The results folder: its CSVs, its manifest and its lock, and their recovery after a crash.

mod folder;
mod index;
mod inventory;
mod journal;
mod manifest;
mod memory;
mod merge;
mod ownership;
mod reader;
mod redo;
mod resaved;
mod swap;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use folder::{Folder, OpenedFolder, PerCsv};
pub(crate) use inventory::{CaseLookup, RowVisitor};
pub(crate) use journal::{Journal, Restored};
pub(crate) use manifest::{Manifest, RunEntry};
pub(crate) use memory::{check_for_counting, check_for_run, check_memory};
pub(crate) use merge::{Coverage, MergeSource, Merged, has_manifest, merge, preview_merge, shard_folder};
pub(crate) use ownership::{
    Lock, check_owner, config_locations, first_bytes, is_live, is_results_file, move_aside, results_files, time_left,
    write_time_left,
};
pub(crate) use reader::{ReadSummary, describe_repeats, read, read_file, rows_at_most, sample_bytes};
pub(crate) use redo::{Changes, Redo, Retry};
pub(crate) use resaved::LostDigits;
pub(crate) use swap::replace;

use crate::record::{CsvSchema, Results, Timings};
use crate::text::{InputError, input_error};

const RESULTS: &str = Results::FILE;
const TIMINGS: &str = Timings::FILE;
const MANIFEST: &str = "manifest.json";
const RETIRED: &str = "retired";
const LOCK: &str = ".lock";
const SCRATCH: &str = ".scratch";

/// What can go wrong with a results folder.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    /// The folder was refused before anything in it changed.
    #[error(transparent)]
    Refused(#[from] InputError),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}; {}", path.display(), remedy(cause))]
    Write { path: PathBuf, cause: io::Error },
    #[error(
        "cannot lock {}: {cause}; its file system must support flock. Choose a folder on another one with --out, or \
         have this one mounted with locks: `flock` on Lustre, a lock daemon on NFS",
        path.display()
    )]
    Unlockable { path: PathBuf, cause: io::Error },
    /// A CSV no longer holds what was written to it. Opening the folder again finds what is left.
    #[error("{} was changed by another program while it was in use; leave it alone, and run the same command again", .0.display())]
    Disturbed(PathBuf),
    #[error("{} was moved or deleted during the run. If it was moved, it has what was finished: resume it there, with --out", .0.display())]
    Moved(PathBuf),
}

fn remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "what was saved is safe, so free some disk space and run the same command again"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "make it writable, or choose another folder with --out"
        }
        _ => "choose another folder with --out, if it fails again",
    }
}

impl StoreError {
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.into(), cause }
    }

    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }

    pub(super) fn damaged(path: &Path, line: u64, fault: impl std::fmt::Display) -> Self {
        Self::Refused(input_error!(
            "{} is damaged at line {line}: {fault}. It was left as it is: restore it or delete that line, \
             or start again with `run --fresh`",
            path.display()
        ))
    }
}
