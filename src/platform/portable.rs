//! What stands in for the Linux calls elsewhere.
#![cfg_attr(target_os = "linux", allow(dead_code))]

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Wall time, for want of a clock per thread.
pub(crate) fn thread_cpu_time() -> Duration {
    static FIRST_CALL: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST_CALL.elapsed()
}

pub(crate) fn pin_thread(_place: usize) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "pinning needs Linux"))
}

pub(crate) fn pin_thread_here() -> io::Result<()> {
    pin_thread(0)
}

pub(crate) fn free_memory() -> Option<u64> {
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

pub(crate) fn is_same_file(_file: &File, path: &Path) -> bool {
    path.exists()
}

pub(crate) fn sync_folder(_folder: &Path) {}

pub(crate) fn cpu_name() -> String {
    std::env::consts::ARCH.into()
}

pub(crate) fn host_name() -> String {
    std::env::var("HOSTNAME").unwrap_or_default()
}

pub(crate) fn os_name() -> String {
    std::env::consts::OS.into()
}
