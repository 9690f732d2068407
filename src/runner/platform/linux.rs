//! What Linux tells beyond POSIX: the free memory, the CPU's name, and which CPUs a worker can be pinned to.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use itertools::Itertools;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::Cpus;

/// The least of what the machine and each enclosing cgroup leave free.
pub(crate) fn free_memory() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_cgroup = free_in_cgroups(Path::new("/sys/fs/cgroup"), &groups);
    proc_bytes("/proc/meminfo", "MemAvailable").into_iter().chain(in_cgroup).min()
}

/// The bytes that `ulimit -v` leaves this process.
pub(crate) fn free_address_space() -> Option<u64> {
    let mapped = proc_bytes("/proc/self/status", "VmSize").unwrap_or(0);
    getrlimit(Resource::As).current.map(|limit| limit.saturating_sub(mapped))
}

/// The size on a `key: 123 kB` line.
fn proc_bytes(file: &str, key: &str) -> Option<u64> {
    Some(proc_field(file, key)?.trim_end_matches(" kB").parse::<u64>().ok()? * 1024)
}

/// The numbers of the CPUs that this process may run on.
fn own_cpus() -> Vec<usize> {
    cpus_in(&sched_getaffinity(Some(rustix::process::getpid())).unwrap_or_default())
}

fn cpus_in(set: &CpuSet) -> Vec<usize> {
    (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect()
}

/// The different frequency governors of this process's CPUs. A virtual machine has none.
pub(crate) fn governors() -> Vec<String> {
    let read = |cpu| fs::read_to_string(format!("/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor")).ok();
    own_cpus().into_iter().filter_map(read).map(|name| name.trim().into()).unique().collect()
}

/// A clock of the time that this process's CPUs have spent on anything but it and its programs that have ended.
pub(crate) fn cpu_seconds_of_others() -> Option<f64> {
    let ticks = |line: &str| Vec::from_iter(line.split_whitespace().map(|word| word.parse().unwrap_or(0.0)));
    let (machine, own) = (fs::read_to_string("/proc/stat").ok()?, fs::read_to_string("/proc/self/stat").ok()?);
    let mut busy = 0.0;
    for cpu in own_cpus() {
        let line = machine.lines().find_map(|line| line.strip_prefix(&format!("cpu{cpu} ")))?;
        let [user, nice, system, _idle, _waiting, _hard, _soft, stolen, ..] = ticks(line)[..] else { return None };
        busy += user + nice + system + stolen;
    }
    // The times of the process and of its ended children are the 12th to the 15th field after its name.
    let own: f64 = ticks(own.rsplit_once(')')?.1).get(11..15)?.iter().sum();
    Some((busy - own) / rustix::param::clock_ticks_per_second() as f64)
}

pub(crate) fn cpu_name() -> String {
    proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into())
}

/// The value on a `key: value` line.
fn proc_field(file: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().into())
}

/// The least that the process's group and its parents leave free, if any has a limit.
///
/// `groups` is the text of `/proc/self/cgroup`, and `root` is where the groups are mounted.
fn free_in_cgroups(root: &Path, groups: &str) -> Option<u64> {
    let mut free = Vec::new();
    for line in groups.lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let enclosing = Path::new(group.trim_start_matches('/')).ancestors();
        if controllers.is_empty() {
            free.extend(enclosing.filter_map(|group| free_in_v2(&root.join(group))));
        } else if controllers.split(',').any(|controller| controller == "memory") {
            free.extend(enclosing.filter_map(|group| free_in_v1(&root.join("memory").join(group))));
        }
    }
    free.into_iter().min()
}

/// Follows the kernel's `cgroup-v2.rst`.
fn free_in_v2(group: &Path) -> Option<u64> {
    // Past `memory.high` the kernel throttles the group, which spoils its timings.
    let limit = ["memory.max", "memory.high"].into_iter().filter_map(|file| cgroup_number(group, file)).min()?;
    // The kernel drops these caches before it kills. `file` would include tmpfs, which it cannot drop.
    let caches = ["active_file", "inactive_file", "slab_reclaimable"];
    Some(limit.saturating_sub(cgroup_usage(group, "memory.current", &caches)?))
}

/// Follows the kernel's `cgroup-v1/memory.rst`.
fn free_in_v1(group: &Path) -> Option<u64> {
    // The second limit covers the parents, which a container cannot see.
    let limits = [cgroup_number(group, "memory.limit_in_bytes"), cgroup_statistic(group, "hierarchical_memory_limit")];
    let limit = limits.into_iter().flatten().min()?;
    let caches = ["total_active_file", "total_inactive_file"];
    Some(limit.saturating_sub(cgroup_usage(group, "memory.usage_in_bytes", &caches)?))
}

/// A group's usage without its caches.
fn cgroup_usage(group: &Path, usage_file: &str, caches: &[&str]) -> Option<u64> {
    let cached = caches.iter().filter_map(|key| cgroup_statistic(group, key)).sum();
    Some(cgroup_number(group, usage_file)?.saturating_sub(cached))
}

/// The number in one of a group's files, or None if the file is missing or says `max`.
fn cgroup_number(group: &Path, file: &str) -> Option<u64> {
    fs::read_to_string(group.join(file)).ok()?.trim().parse().ok()
}

fn cgroup_statistic(group: &Path, key: &str) -> Option<u64> {
    let text = fs::read_to_string(group.join("memory.stat")).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(' ')).find(|(name, _)| *name == key)?;
    value.parse().ok()
}

/// The CPUs that this process holds until it ends. Its pools share them, since only one works at a time.
static CLAIMS: Mutex<Claims> = Mutex::new(Claims(Vec::new()));

/// Each CPU that was taken, with its lock if the system has one to give.
struct Claims(Vec<(usize, Option<File>)>);

/// Chooses a CPU for each worker, among those that this thread may use.
///
/// Runs on one machine avoid each other by locking the folders in /sys of the CPUs that they take. That writes nothing,
/// works between users, and ends with the process. All runs go through the CPUs in one order: the first thread of every
/// core, then the second. So two workers share a core only when no core is free.
pub(crate) fn claim_cpus(workers: usize) -> io::Result<Cpus> {
    let allowed = cpus_in(&sched_getaffinity(None)?);
    Ok(CLAIMS.lock().choose(Path::new("/sys/devices/system/cpu"), allowed, workers))
}

/// Keeps this thread on a CPU, or else on the one that it is on, which the system chose as a free one.
pub(crate) fn pin_thread(cpu: Option<usize>) -> io::Result<()> {
    let mut only = CpuSet::new();
    only.set(cpu.unwrap_or_else(sched_getcpu));
    Ok(sched_setaffinity(None, &only)?)
}

impl Claims {
    fn choose(&mut self, root: &Path, mut allowed: Vec<usize>, workers: usize) -> Cpus {
        allowed.retain(|cpu| self.0.iter().all(|(own, _)| own != cpu));
        allowed.sort_by_cached_key(|&cpu| index_in_core(root, cpu).unwrap_or(0));
        let mut taken = Vec::new();
        for cpu in allowed {
            if self.0.len() >= workers {
                break;
            }
            let lock = File::open(root.join(format!("cpu{cpu}"))).ok();
            match lock.as_ref().map(File::try_lock) {
                Some(Err(TryLockError::WouldBlock)) => taken.push(cpu),
                _ => self.0.push((cpu, lock)),
            }
        }
        // Runs that find nothing free must not all crowd onto the first CPU.
        let first = (std::process::id() as usize).checked_rem(taken.len()).unwrap_or(0);
        taken.rotate_left(first);
        let own = self.0.iter().map(|(cpu, _)| *cpu);
        let numbers: Vec<_> = own.chain(taken.iter().copied()).cycle().take(workers).collect();
        Cpus { contested: numbers.iter().filter(|cpu| taken.contains(cpu)).count(), numbers }
    }
}

/// How many threads of its core come before this one. The system lists them as in `0,8` or `0-3`.
fn index_in_core(root: &Path, cpu: usize) -> Option<usize> {
    let siblings = fs::read_to_string(root.join(format!("cpu{cpu}/topology/thread_siblings_list"))).ok()?;
    let earlier = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        Some(cpu.min(last + 1).saturating_sub(first))
    };
    siblings.trim().split(',').map(earlier).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(files: &[(&str, &str)], groups: &str) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        free_in_cgroups(root.path(), groups)
    }

    #[test]
    fn a_warm_cache_is_free_and_tmpfs_is_not() {
        let stat = "anon 50\nfile 900\nshmem 100\ninactive_file 10\nactive_file 790\nslab_reclaimable 40";
        let files = [("memory.max", "1000"), ("memory.high", "max"), ("memory.current", "990"), ("memory.stat", stat)];
        assert_eq!(free_with(&files, "0::/\n"), Some(850));
    }

    #[test]
    fn the_tightest_limit_of_any_enclosing_group_counts() {
        let files = [
            ("job/memory.max", "5000"),
            ("job/memory.high", "1000"),
            ("job/memory.current", "700"),
            ("job/step/memory.max", "max"),
            ("job/step/memory.current", "10"),
            ("job/step/task/memory.max", "400"),
            ("job/step/task/memory.current", "10"),
            ("throttled/memory.high", "100"),
            ("throttled/memory.current", "120"),
        ];
        assert_eq!(free_with(&files, "3:cpu:/other\n0::/job/step/task\n"), Some(300));
        assert_eq!(free_with(&files, "0::/throttled\n"), Some(0));
        assert_eq!(free_with(&files, "0::/\n"), None);
    }

    #[test]
    fn version_1_counts_its_childrens_caches_and_a_parent_that_is_out_of_sight() {
        let stat = "active_file 1\nhierarchical_memory_limit 1000\ntotal_inactive_file 100\ntotal_active_file 700";
        let files = [
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/memory.usage_in_bytes", "900"),
            ("memory/memory.stat", stat),
        ];
        assert_eq!(free_with(&files, "4:memory:/docker/abc\n0::/\n"), Some(900));
        assert_eq!(free_with(&files, "4:cpu,memory:/\n"), Some(900));
    }

    fn machine(siblings: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (cpu, list) in siblings.iter().enumerate() {
            let topology = root.path().join(format!("cpu{cpu}/topology"));
            fs::create_dir_all(&topology).unwrap();
            fs::write(topology.join("thread_siblings_list"), format!("{list}\n")).unwrap();
        }
        root
    }

    #[test]
    fn every_core_has_a_worker_before_any_has_two() {
        for (siblings, expected) in [
            (["0-1", "0-1", "2-3", "2-3"], [0, 2, 1, 3, 0]),
            (["0,2", "1,3", "0,2", "1,3"], [0, 1, 2, 3, 0]),
            (["0-2", "0-2", "0-2", "3"], [0, 3, 1, 2, 0]),
        ] {
            assert_eq!(Claims(Vec::new()).choose(machine(&siblings).path(), vec![0, 1, 2, 3], 5).numbers, expected);
        }
    }

    #[test]
    fn runs_take_different_cpus_while_any_is_free() {
        let root = machine(&["0-1", "0-1", "2-3", "2-3"]);
        let choose = |run: &mut Claims, workers| {
            let cpus = run.choose(root.path(), vec![0, 1, 2, 3], workers);
            (cpus.numbers, cpus.contested)
        };
        let [mut first, mut second, mut third] = [(); 3].map(|()| Claims(Vec::new()));
        assert_eq!(choose(&mut first, 1), (vec![0], 0));
        assert_eq!(choose(&mut second, 1), (vec![2], 0));
        assert_eq!(choose(&mut first, 2), (vec![0, 1], 0));
        let (numbers, contested) = choose(&mut third, 2);
        assert_eq!((numbers[0], contested), (3, 1));
    }

    #[test]
    fn a_pinned_thread_has_one_cpu() {
        let pinned = std::thread::spawn(|| pin_thread(None).map(|()| sched_getaffinity(None).unwrap().count()));
        assert_eq!(pinned.join().unwrap().unwrap(), 1);
    }
}
