//! A config together with all that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::board::Mask;

/// All that fixes a sweep's cases, so that it can be planned again far from its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The config file. Its folder is where masks are found and external programs run.
    pub path: PathBuf,
    pub config: String,
    /// The rows of each mask, under its path as the config has it.
    pub masks: BTreeMap<String, String>,
    /// The fingerprint of each external program, in hex, under its name.
    pub programs: BTreeMap<String, String>,
}

impl Snapshot {
    /// The mask that the `board_shape` column calls `mask:STEM`, and the path that it was read from.
    pub fn mask(&self, stem: &str) -> Option<(PathBuf, Mask)> {
        self.masks.iter().find_map(|(name, text)| {
            let mask = Mask::parse(Path::new(name), text).ok().filter(|mask| mask.stem == stem)?;
            Some((self.folder().join(name), mask))
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}
