//! Who may write to a folder: one run at a time, of the config that filled it, and never over someone else's files.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::manifest::{Manifest, StoredManifest};
use super::reader::has_header;
use super::swap::Swap;
use super::{LOCK, MANIFEST, RESULTS, RETIRED, SCRATCH, StoreError, TIMINGS, has_manifest};
use crate::config::Snapshot;
use crate::record::{Results, Timings};
use crate::runner::platform::{RENAMES_OPEN_FOLDERS, is_same_file};
use crate::text::{bail, command_line, input_error, read_start};

/// Makes the folder if need be, locks it, and finishes any swap that a crash cut short.
pub(super) fn claim(folder: &Path) -> Result<Lock, StoreError> {
    refuse_if_foreign(folder)?;
    fs::create_dir_all(folder).map_err(StoreError::writing(folder))?;
    let lock = Lock::take(folder)?;
    Swap::begin(folder).finish_or_undo()?;
    Ok(lock)
}

/// Renames a results folder to the first free `NAME.old-N` and gives that path, or None if it holds nothing.
pub(crate) fn move_aside(folder: &Path) -> Result<Option<PathBuf>, StoreError> {
    if visible_names(folder)?.is_empty() {
        return Ok(None);
    }
    refuse_if_foreign(folder)?;
    // Windows cannot rename a folder with an open file, so there the lock is released first. A run that starts
    // meanwhile makes the rename fail.
    let mut lock = Some(Lock::take(folder)?).filter(|_| RENAMES_OPEN_FOLDERS);
    // The real path, since a link to the folder must still lead to the new one.
    let real = folder.canonicalize().map_err(StoreError::reading(folder))?;
    let aside = free_name(&real, "old");
    fs::rename(&real, &aside).map_err(StoreError::writing(&aside))?;
    if let Some(lock) = &mut lock {
        lock.path = aside.join(LOCK);
    }
    fs::create_dir(&real).map_err(StoreError::writing(folder))?;
    Ok(Some(aside))
}

/// The first `PATH.LABEL-N` that does not exist.
pub(super) fn free_name(path: &Path, label: &str) -> PathBuf {
    let names = (1..u32::MAX).map(|number| path.with_added_extension(format!("{label}-{number}")));
    names.into_iter().find(|name| !name.exists()).unwrap_or_default()
}

/// Refuses a folder that has files and is not a results folder.
pub(super) fn refuse_if_foreign(folder: &Path) -> Result<(), StoreError> {
    let names = visible_names(folder)?;
    if names.is_empty() || has_header::<Results>(folder) || has_header::<Timings>(folder) {
        return Ok(());
    }
    let other_file = names.iter().find(|name| ![MANIFEST, RESULTS, TIMINGS].contains(&name.as_str()));
    match (Manifest::find(folder)?, other_file) {
        (StoredManifest::Whole(_), _) | (StoredManifest::CutOff, None) => Ok(()),
        (_, other_file) => Err(StoreError::Refused(input_error!(
            "{} is not a results folder: it holds other files, such as {}. It was left as it is: \
             choose a new or empty folder with --out",
            folder.display(),
            other_file.unwrap_or(&names[0])
        ))),
    }
}

fn visible_names(folder: &Path) -> Result<Vec<String>, StoreError> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) if cause.kind() == ErrorKind::NotADirectory => {
            bail!("{} is a file, or lies below one; give a folder", folder.display())
        }
        entries => entries.map_err(StoreError::reading(folder))?,
    };
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    Ok(names.filter(|name| !name.starts_with('.') && name != "lost+found").sorted().collect())
}

/// Admits one writer to a folder. The system frees the lock when its holder dies, so none is ever stale.
pub(crate) struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join(LOCK);
        // `is_live` holds the lock for an instant, so a first refusal proves nothing.
        for _ in 0..10 {
            // Windows will not lock a file that is open only for appending.
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
            let file = file.map_err(StoreError::writing(folder))?;
            match file.try_lock() {
                // The last holder may have removed the file since it was opened.
                Ok(()) if is_same_file(&file, &path) => {
                    // A run that crashed may have left its expected end here.
                    file.set_len(0).ok();
                    return Ok(Self { path, file });
                }
                Ok(()) | Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(cause)) => return Err(StoreError::Unlockable { path: folder.into(), cause }),
            }
        }
        Err(StoreError::Refused(input_error!(
            "{} is in use by another live run; wait for it, stop it, or choose another folder with --out",
            folder.display()
        )))
    }

    /// Whether the folder still stands where it was locked.
    pub fn is_in_place(&self) -> bool {
        is_same_file(&self.file, &self.path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_in_place() {
            fs::remove_file(&self.path).ok();
        }
    }
}

/// Whether a run is writing to the folder now.
pub(crate) fn is_live(folder: &Path) -> bool {
    File::open(folder.join(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Tells `status` when the run expects to end. The lock file holds that time, since it goes away with the run.
pub(crate) fn write_time_left(folder: &Path, seconds: f64) {
    let end = jiff::Timestamp::now().as_duration().as_secs_f64() + seconds;
    // The text has one length, so that it can be overwritten in place while it is read.
    let text = format!("{end:24.1}");
    File::options().write(true).open(folder.join(LOCK)).and_then(|mut file| file.write_all(text.as_bytes())).ok();
}

/// The seconds that a live run expects still to take, once it has an estimate.
pub(crate) fn time_left(folder: &Path) -> Option<f64> {
    let end: f64 = fs::read_to_string(folder.join(LOCK)).ok()?.trim().parse().ok()?;
    is_live(folder).then(|| (end - jiff::Timestamp::now().as_duration().as_secs_f64()).max(0.0))
}

/// Refuses a folder that another config filled. This is for a default folder, whose name is only the config's stem.
pub(crate) fn check_owner(folder: &Path, config: &Snapshot) -> Result<(), StoreError> {
    // Opening the folder deals with one that has no manifest.
    let Ok(Manifest { sweep: owner, .. }) = Manifest::read(folder) else { return Ok(()) };
    let was_renamed = !owner.path.exists() && owner.has_content_of(config);
    if was_renamed || is_same_path(&owner.path, &config.path) || came_with_folder(folder, &owner, config) {
        return Ok(());
    }
    Err(StoreError::Refused(input_error!(
        "{} holds the results of another config, {}, and was left as it is. Give this config a folder of its own with \
         --out, or rename it. If it takes that config's place, run it once with `{}`",
        folder.display(),
        owner.path.display(),
        command_line(["--out", &folder.to_string_lossy()]),
    )))
}

/// Whether `config` is `owner` in a project that was moved or copied, and perhaps edited since.
///
/// The manifest has the config's absolute path. When a project moves with its results, the start of that path changes
/// and its end stays: `/old/configs/a.toml` becomes `/new/configs/a.toml`, where `/new` holds the folder too.
fn came_with_folder(folder: &Path, owner: &Snapshot, config: &Snapshot) -> bool {
    let Ok(folder) = std::path::absolute(folder) else { return false };
    let in_project = |root| Some((root, folder.strip_prefix(root).ok()?));
    let Some((new_root, folder_in_project)) = config.path.ancestors().find_map(in_project) else { return false };
    let Some((old_root, moved)) = moved_to(new_root, &owner.path) else { return false };
    if !is_same_path(&moved, &config.path) || owner.path.starts_with(new_root) {
        return false;
    }
    // An owner that still exists is either the original of a copied project, or a config outside the project.
    !owner.path.exists() || has_manifest(&old_root.join(folder_in_project)) || owner.has_content_of(config)
}

/// Every path where a folder's config may be now, given where it was.
pub(crate) fn config_locations(folder: &Path, recorded: &Path) -> BTreeSet<PathBuf> {
    let mut locations = BTreeSet::from([recorded.into()]);
    for folder in [std::path::absolute(folder), folder.canonicalize()].into_iter().flatten() {
        locations.extend(folder.ancestors().filter_map(|root| moved_to(root, recorded)).map(|(_, moved)| moved));
    }
    locations
}

/// Finds the longest end of `recorded` that names a file below `new_root`. Gives the rest of `recorded`, and that file.
fn moved_to<'a>(new_root: &Path, recorded: &'a Path) -> Option<(&'a Path, PathBuf)> {
    let moves = recorded.ancestors().filter_map(|old_root| {
        let moved = new_root.join(recorded.strip_prefix(old_root).ok()?);
        moved.is_file().then_some((old_root, moved))
    });
    moves.last()
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// The files and subfolders that belong to a results folder. Each of `shards/` is a results folder itself.
const OWN_NAMES: [&str; 7] = [RESULTS, TIMINGS, MANIFEST, RETIRED, LOCK, SCRATCH, "slurm"];

/// Whether a path without symbolic links among its folders is, or lies below, one of a results folder's own names.
pub(crate) fn is_results_file(path: &Path) -> bool {
    path.ancestors().any(|entry| {
        // Macs and Windows ignore letter case.
        let is_own_name = |name| entry.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        OWN_NAMES.into_iter().any(is_own_name) && entry.parent().is_some_and(is_results_folder)
    })
}

/// `results.csv` alone proves nothing, since an export may have that name and begins with the same columns.
fn is_results_folder(folder: &Path) -> bool {
    first_bytes(&folder.join(MANIFEST)).contains("\"knightsweep results\"")
        || (folder.join(TIMINGS).is_file() && has_header::<Timings>(folder))
}

pub(crate) fn results_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    [RESULTS, TIMINGS, MANIFEST].into_iter().map(|name| folder.join(name))
}

/// Enough of a regular file to tell what wrote it, or nothing if it cannot be read.
pub(crate) fn first_bytes(path: &Path) -> String {
    if path.is_file() { String::from_utf8_lossy(&read_start(path, 4096)).into() } else { String::new() }
}
