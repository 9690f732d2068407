//! What Linux has beyond POSIX.

mod pinning;

use std::fs;
use std::path::Path;

pub(crate) use pinning::{claim_cpus, pin_thread, pin_thread_here};
use rustix::process::{Resource, getrlimit};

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

pub(crate) fn cpu_name() -> String {
    field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into())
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
}
