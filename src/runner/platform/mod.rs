//! The calls that differ by system, for clocks, pinning, memory, signals and child processes.
//!
//! `build.rs` sets `platform` to `linux`, to `posix` for macOS, or to `portable`, which needs only Rust's own library.

#[cfg(platform = "linux")]
mod linux;
#[cfg(all(platform = "posix", target_os = "macos"))]
mod macos;
#[cfg(not(platform = "linux"))]
mod portable;
#[cfg(not(platform = "portable"))]
mod posix;
pub(crate) mod process;

use std::num::NonZero;

#[cfg(platform = "linux")]
pub(crate) use linux::*;
#[cfg(all(platform = "posix", target_os = "macos"))]
pub(crate) use macos::*;
#[cfg(platform = "portable")]
pub(crate) use portable::*;
#[cfg(platform = "posix")]
pub(crate) use portable::{claim_cpus, cpu_seconds_of_others, free_address_space, governors, pin_thread};
#[cfg(all(platform = "posix", not(target_os = "macos")))]
pub(crate) use portable::{cpu_name, free_memory};
#[cfg(not(platform = "portable"))]
pub(crate) use posix::*;

/// The CPUs for some workers to be pinned to.
#[derive(Default)]
pub(crate) struct Cpus {
    /// The number of each worker's CPU.
    pub numbers: Vec<usize>,
    /// How many of the workers got a CPU that another run holds.
    pub contested: usize,
}

/// The CPUs that this process may use. Slurm may show a job more than it was given, and `taskset` may leave it fewer.
pub(crate) fn usable_cpus() -> usize {
    let visible = std::thread::available_parallelism().map_or(1, NonZero::get);
    slurm_cpus().map_or(visible, |given| visible.min(given as usize))
}

/// Most of the memory that is free to this process, or no limit where that is unknown.
pub(crate) fn usable_memory() -> u64 {
    // The tasks that `srun` starts on a node all see the same free memory.
    let share = free_memory().map(|bytes| bytes / slurm_tasks_on_node());
    let limits = [share, slurm_memory(), free_address_space()];
    limits.into_iter().flatten().min().map_or(u64::MAX, |bytes| bytes / 5 * 4)
}

/// The widest vector instructions that the CPU has.
pub(crate) fn vector_instructions() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    return match (is_x86_feature_detected!("avx512f"), is_x86_feature_detected!("avx2")) {
        (true, _) => "avx512",
        (_, true) => "avx2",
        _ => "sse2",
    };
    #[cfg(not(target_arch = "x86_64"))]
    if cfg!(target_feature = "neon") { "neon" } else { "none" }
}

/// The tasks that `srun` started on this node, or 1 outside a step.
///
/// `SLURM_TASKS_PER_NODE` will not do: a batch script has it too, and is one process with the whole allocation.
fn slurm_tasks_on_node() -> u64 {
    let listed = std::env::var("SLURM_GTIDS").ok().map(|ids| ids.split(',').count() as u64);
    // Some users unset `SLURM_GTIDS`, since srun's manual warns that it upsets other programs.
    listed.or_else(tasks_of_step).unwrap_or(1)
}

/// This node's entry in a list such as `2(x3),1`, which gives two tasks to each of three nodes and one to a fourth.
fn tasks_of_step() -> Option<u64> {
    let mut node: u64 = std::env::var("SLURM_NODEID").map_or(Ok(0), |id| id.parse()).ok()?;
    for entry in std::env::var("SLURM_STEP_TASKS_PER_NODE").ok()?.split(',') {
        let (tasks, nodes) = entry.trim_end_matches(')').split_once("(x").unwrap_or((entry, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return tasks.parse().ok().filter(|&tasks| tasks > 0),
        }
    }
    None
}

/// This task's share of the CPUs that Slurm gave its node.
fn slurm_cpus() -> Option<u64> {
    let share = slurm_number("SLURM_CPUS_ON_NODE").map(|cpus| (cpus / slurm_tasks_on_node()).max(1));
    slurm_number("SLURM_CPUS_PER_TASK").into_iter().chain(share).min()
}

/// This task's share of the memory that Slurm gave its node, in bytes.
fn slurm_memory() -> Option<u64> {
    let tasks = slurm_tasks_on_node();
    let bytes = |variable| slurm_number(variable).map(|mebibytes| mebibytes.saturating_mul(1 << 20));
    let Some(per_cpu) = bytes("SLURM_MEM_PER_CPU") else { return Some(bytes("SLURM_MEM_PER_NODE")? / tasks) };
    // With --overcommit, a task has less than one CPU's memory.
    let share = slurm_number("SLURM_CPUS_ON_NODE").map(|cpus| per_cpu.saturating_mul(cpus) / tasks);
    let own = slurm_number("SLURM_CPUS_PER_TASK").map(|cpus| per_cpu.saturating_mul(cpus));
    share.into_iter().chain(own).min().or(Some(per_cpu))
}

/// The number in a variable. 0 gives None too, since as an amount of memory it means all that the node has.
fn slurm_number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok().filter(|&number| number > 0)
}

/// Makes `link` another name for a file or a folder. Windows restricts symbolic links, so there only a file is copied.
pub(crate) fn link(original: &std::path::Path, link: &std::path::Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(not(unix))]
    if original.is_file() { std::fs::copy(original, link).map(drop) } else { Ok(()) }
}
