//! Child processes that end together with all that they start.

#[cfg(platform = "portable")]
mod portable;
#[cfg(not(platform = "portable"))]
mod posix;
#[cfg(platform = "linux")]
mod procfs;

/// Without /proc, nothing is known of a program until it has ended.
#[cfg(platform = "posix")]
mod procfs {
    #[derive(Default)]
    pub(super) struct ProcessWatcher(());

    pub(super) fn adopt_orphans() -> bool {
        false
    }

    impl ProcessWatcher {
        pub fn snapshot(&mut self, _program: rustix::process::Pid) -> Option<super::GroupState> {
            None
        }

        pub fn take_peak_bytes(&self) -> Option<u64> {
            None
        }
    }
}

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

#[cfg(platform = "portable")]
pub(crate) use portable::*;
#[cfg(not(platform = "portable"))]
pub(crate) use posix::*;

/// All that a program is started with. No shell reads its words.
#[derive(PartialEq)]
pub(crate) struct Launch {
    /// The program, and then its arguments.
    pub words: Vec<String>,
    pub env: Vec<(String, String)>,
    pub folder: PathBuf,
}

impl Launch {
    /// The command with its three pipes. `wrapper` has the words of a program that is to start it, if any.
    fn command(&self, wrapper: &[&str]) -> Command {
        let program = own_path(&self.folder, &self.words[0]).unwrap_or((&self.words[0]).into());
        let mut words = wrapper.iter().map(PathBuf::from).chain([program]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).args(&self.words[1..]).envs(self.env.clone()).current_dir(&self.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

/// A command's first word as a path from `folder`, unless the PATH is to be searched for it.
pub(crate) fn own_path(folder: &Path, word: &str) -> Option<PathBuf> {
    (Path::new(word).components().count() > 1).then(|| folder.join(word))
}

/// What a program has printed.
#[derive(Default)]
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// How a program ended, and what it and all that it started have used, where the system tells.
pub(crate) struct ExitUsage {
    pub status: ExitStatus,
    pub cpu: Option<Duration>,
    /// The peak resident size of the largest process.
    pub peak_bytes: Option<u64>,
}

/// A snapshot of a running program and all its descendants.
#[derive(Clone, Copy, Default)]
pub(crate) struct GroupState {
    /// The CPU time of the live processes, to the nanosecond.
    pub cpu: Duration,
    /// The CPU time of the processes that have ended, to within [`GroupState::tick`].
    pub reaped_cpu: Duration,
    pub tick: Duration,
    /// The page faults of the processes that have ended. The count changes whenever one ends.
    pub reaped_faults: u64,
    /// The page faults of the live processes. The count changes whenever one touches new memory.
    pub faults: u64,
    pub resident_bytes: u64,
    pub threads: u32,
    pub is_running: bool,
    /// Whether some thread waits for its standard input.
    pub is_reading: bool,
}

/// The program of this name that a command run in `folder` would find on the PATH.
pub(crate) fn find_on_path(name: &str, folder: &Path) -> Option<PathBuf> {
    let directories = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let spellings = [name.to_owned(), format!("{name}{}", std::env::consts::EXE_SUFFIX)];
    std::env::split_paths(&directories)
        .flat_map(|directory| spellings.each_ref().map(|name| folder.join(&directory).join(name)))
        .find(|path| is_executable(path))
}
