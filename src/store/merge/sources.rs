//! The folders that go into a merge.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::plan::Shard;
use crate::store::folder::Stamps;
use crate::store::{MANIFEST, Manifest, StoreError, is_live};

const SHARDS: &str = "shards";
/// An inventory numbers its sources in 14 bits.
const MAX_SOURCES: usize = 16_000;

/// A results folder that a merge only reads.
pub(crate) struct Source {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// Whether the user named it. If not, it is a shard below such a folder, perhaps of an earlier config.
    pub is_named: bool,
    stamps: Stamps,
}

/// Where a submitted sweep keeps a shard.
pub(crate) fn shard_folder(folder: &Path, Shard { number, count }: Shard) -> PathBuf {
    folder.join(SHARDS).join(format!("{number}-of-{count}"))
}

pub(crate) fn has_manifest(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

impl Source {
    /// The named folders and the shards below them or below `out`, but not `out` itself.
    /// Each comes once, and in an order that does not depend on how they were named.
    pub fn find_all(named: &[PathBuf], out: &Path) -> Result<Vec<Self>, StoreError> {
        let below =
            named.iter().map(PathBuf::as_path).chain([out]).flat_map(|folder| fs::read_dir(folder.join(SHARDS)));
        let shards = below.flatten().flatten().map(|entry| entry.path()).filter(|path| has_manifest(path));
        let mut found = BTreeMap::new();
        for (path, is_named) in shards.map(|path| (path, false)).chain(named.iter().map(|path| (path.clone(), true))) {
            let real = path.canonicalize().map_err(StoreError::reading(&path))?;
            found.insert(real, Self { manifest: Manifest::read(&path)?, stamps: Stamps::of(&path), path, is_named });
        }
        if let Ok(real) = out.canonicalize() {
            found.remove(&real);
        }
        if found.len() > MAX_SOURCES {
            return Err(StoreError::Refused(format!(
                "that is past the limit of {MAX_SOURCES} folders; merge in parts"
            )));
        }
        found.into_values().map(|source| source.check_at_rest().map(|()| source)).collect()
    }

    /// A merge copies lines by their place in the file, which a run may change.
    pub(super) fn check_at_rest(&self) -> Result<(), StoreError> {
        if is_live(&self.path) || Stamps::of(&self.path) != self.stamps {
            let path = self.path.display();
            return Err(StoreError::Refused(format!("{path} is in use by a live run; wait for it, or stop it")));
        }
        Ok(())
    }
}
