//! Clocks, pinning, memory and signals: the only calls that differ by system.

#[cfg(target_os = "linux")]
mod linux;
// Tests compile the fallback on Linux too, so that it cannot rot.
#[cfg(any(test, not(target_os = "linux")))]
mod portable;
pub(crate) mod process;

use std::num::NonZero;

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;

/// The CPUs that this process may use. Slurm may show a job more of them than it was given.
pub(crate) fn usable_cpus() -> usize {
    let visible = std::thread::available_parallelism().map_or(1, NonZero::get);
    slurm_number("SLURM_CPUS_PER_TASK").map_or(visible, |given| given as usize)
}

/// Most of the memory that is free to this process, or no limit where that is unknown.
pub(crate) fn usable_memory() -> u64 {
    let per_cpu = slurm_number("SLURM_MEM_PER_CPU").map(|mebibytes| mebibytes.saturating_mul(usable_cpus() as u64));
    let allocation = slurm_number("SLURM_MEM_PER_NODE").or(per_cpu).map(|mebibytes| mebibytes.saturating_mul(1 << 20));
    allocation.into_iter().chain(free_memory()).min().map_or(u64::MAX, |bytes| bytes / 5 * 4)
}

fn slurm_number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok().filter(|&number| number > 0)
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

/// Asks for a value to be brought into the cache, where the CPU takes such hints.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
