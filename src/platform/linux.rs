//! The calls for Linux.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};

/// The CPU time that this thread has used.
#[inline]
pub(crate) fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Keeps this thread on the `place`th of the CPUs that it may use, counting round.
pub(crate) fn pin_thread(place: usize) -> io::Result<()> {
    let allowed = sched_getaffinity(None)?;
    let mut only = CpuSet::new();
    (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).cycle().skip(place).take(1).for_each(|cpu| only.set(cpu));
    Ok(sched_setaffinity(None, &only)?)
}

/// Keeps this thread on the CPU that it is on, which the system chose as a free one.
pub(crate) fn pin_thread_here() -> io::Result<()> {
    let mut only = CpuSet::new();
    only.set(sched_getcpu());
    Ok(sched_setaffinity(None, &only)?)
}

/// The least of what the machine, each enclosing cgroup and `ulimit -v` leave free.
pub(crate) fn free_memory() -> Option<u64> {
    let kilobytes = |file, key| Some(field(file, key)?.trim_end_matches(" kB").parse::<u64>().ok()? * 1024);
    let mapped = kilobytes("/proc/self/status", "VmSize").unwrap_or(0);
    let address_space = getrlimit(Resource::As).current.map(|limit| limit.saturating_sub(mapped));
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let cgroup = cgroup_room(Path::new("/sys/fs/cgroup"), &groups);
    [kilobytes("/proc/meminfo", "MemAvailable"), address_space, cgroup].into_iter().flatten().min()
}

/// `groups` is the text of `/proc/self/cgroup`, and `root` is where the cgroups are mounted.
fn cgroup_room(root: &Path, groups: &str) -> Option<u64> {
    let rooms = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, limit, usage, cache) = match controllers {
            "" => ("", "memory.max", "memory.current", "inactive_file "),
            "memory" => ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "),
            _ => return None,
        };
        let room = |group: &Path| {
            let read = |file| fs::read_to_string(root.join(mount).join(group).join(file)).ok();
            let bytes = |file| read(file)?.trim().parse::<u64>().ok();
            // The kernel drops cached files before it kills.
            let stat = read("memory.stat").unwrap_or_default();
            let cached = stat.lines().find_map(|line| line.strip_prefix(cache)?.parse().ok()).unwrap_or(0);
            Some(bytes(limit)?.saturating_sub(bytes(usage)?.saturating_sub(cached)))
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(room).min()
    });
    rooms.min()
}

/// The signals that stop a sweep. A hang-up that `nohup` has set aside stays ignored.
pub(crate) fn stop_signals() -> Vec<i32> {
    let ignored = field("/proc/self/status", "SigIgn").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    let hang_up = ignored.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP);
    [SIGINT, SIGTERM, SIGUSR1].into_iter().chain(hang_up).collect()
}

/// A flag that is set whenever the process carries on after a stop.
pub(crate) fn flag_on_continue() -> Arc<AtomicBool> {
    let flag = Arc::default();
    signal_hook::flag::register(SIGCONT, Arc::clone(&flag)).ok();
    flag
}

/// Makes a write past `ulimit -f` an error to report, where it would kill the process.
pub(crate) fn survive_file_size_limit() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false))).map(drop)
}

/// Whether `path` still names this open file.
pub(crate) fn is_same_file(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(open), Ok(named)) if open.ino() == named.ino())
}

/// Makes the renames in a folder outlast a power cut, where its file system can.
pub(crate) fn sync_folder(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

pub(crate) fn cpu_name() -> String {
    field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into())
}

pub(crate) fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

pub(crate) fn os_name() -> String {
    format!("Linux {} {}", rustix::system::uname().release().to_string_lossy(), std::env::consts::ARCH)
}

/// The value on a `key: value` line.
fn field(file: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_enclosing_cgroup_counts_and_its_cache_is_free() {
        let root = tempfile::tempdir().unwrap();
        for (group, max, current) in
            [("job", "1000", "700"), ("job/step", "max", "10"), ("job/step/task", "5000", "10")]
        {
            let folder = root.path().join(group);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("memory.max"), max).unwrap();
            fs::write(folder.join("memory.current"), current).unwrap();
            fs::write(folder.join("memory.stat"), "anon 500\ninactive_file 200\n").unwrap();
        }
        assert_eq!(cgroup_room(root.path(), "3:cpu:/other\n0::/job/step/task\n"), Some(500));
        assert_eq!(cgroup_room(root.path(), "0::/\n"), None);
    }

    #[test]
    fn a_pinned_thread_has_one_cpu() {
        let pinned = std::thread::spawn(|| pin_thread(1).map(|()| sched_getaffinity(None).unwrap().count()));
        assert_eq!(pinned.join().unwrap().unwrap(), 1);
    }
}
