//! Keeping what a command writes off a results folder's own files.

use std::path::Path;

use super::{MANIFEST, RESULTS, RETIRED, TIMINGS};
use crate::input::{InputError, refusal};

/// Refuses a file that holds any sweep's results, by whatever path it is reached.
pub(crate) fn check_output(path: &Path) -> Result<(), InputError> {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into());
    // Macs and Windows ignore letter case.
    let is_named = |path: &Path, name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let folder =
        real.parent().and_then(|folder| if is_named(folder, RETIRED) { folder.parent() } else { Some(folder) });
    let is_own_name = [RESULTS, TIMINGS, MANIFEST].into_iter().any(|name| is_named(&real, name));
    let is_in_sweep = |folder: &Path| folder.join(MANIFEST).exists() || folder.join(TIMINGS).exists();
    if is_own_name && folder.is_some_and(is_in_sweep) {
        return Err(refusal!("{} is a results folder's own file; choose another name with --out", path.display()));
    }
    Ok(())
}
