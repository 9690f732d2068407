//! Child processes that end together with all that they start.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;

/// The program of this name that a command run in `folder` would find on the PATH.
pub(crate) fn find_on_path(name: &str, folder: &Path) -> Option<PathBuf> {
    let places = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let spellings = [name.to_owned(), format!("{name}{}", std::env::consts::EXE_SUFFIX)];
    std::env::split_paths(&places)
        .flat_map(|place| spellings.each_ref().map(|name| folder.join(&place).join(name)))
        .find(|path| is_executable(path))
}
