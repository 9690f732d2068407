//! Fallbacks for the calls that a system lacks.
#![cfg_attr(platform = "posix", allow(dead_code))]

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::Cpus;

/// Windows refuses to rename a folder while a file in it is open.
pub(crate) const RENAMES_OPEN_FOLDERS: bool = false;

/// Gives wall time, since there is no CPU clock for a thread.
pub(crate) fn thread_cpu_time() -> Duration {
    static FIRST_CALL: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST_CALL.elapsed()
}

pub(crate) fn governors() -> Vec<String> {
    Vec::new()
}

pub(crate) fn cpu_seconds_of_others() -> Option<f64> {
    None
}

pub(crate) fn claim_cpus(_workers: usize) -> io::Result<Cpus> {
    pin_thread(None).map(|()| Cpus::default())
}

pub(crate) fn pin_thread(_cpu: Option<usize>) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "pinning needs Linux"))
}

pub(crate) fn free_memory() -> Option<u64> {
    None
}

pub(crate) fn free_address_space() -> Option<u64> {
    None
}

pub(crate) fn stop_signals() -> Vec<i32> {
    vec![SIGINT, SIGTERM]
}

pub(crate) fn flag_on_continue() -> Arc<AtomicBool> {
    Arc::default()
}

pub(crate) fn survive_file_size_limit() -> io::Result<()> {
    Ok(())
}

/// Whether `path` still names this open file, judged by creation time and length. Nothing may write to it meanwhile.
pub(crate) fn is_same_file(file: &File, path: &Path) -> bool {
    let marks = |file: Metadata| (file.created().ok(), file.len());
    matches!((file.metadata().map(marks), path.metadata().map(marks)), (Ok(open), Ok(named)) if open == named)
}

pub(crate) fn sync_folder(_folder: &Path) {}

pub(crate) fn cpu_name() -> String {
    std::env::var("PROCESSOR_IDENTIFIER").unwrap_or_else(|_| std::env::consts::ARCH.into())
}

pub(crate) fn host_name() -> String {
    ["HOSTNAME", "COMPUTERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default()
}

pub(crate) fn os_name() -> String {
    std::env::consts::OS.into()
}
