//! A program's process group and pipes, on Linux and macOS.
//!
//! On Linux, two things keep a program's figures true. This process adopts orphans, so that it can wait for every
//! member of a group and add up their times, even those that nobody else waited for. And a program is forked by a small
//! shell that then leaves, since the peak memory of a child starts from the size of the process that forked it.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Access, access};
use rustix::io::{ioctl_fionbio, ioctl_fionread};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1};

use super::procfs::{ProcessWatcher, adopt_orphans};
use super::{ExitUsage, GroupState, Launch, Output};

/// The signal by which a job is warned of its time limit.
pub(crate) const WARNING_SIGNAL: Option<i32> = Some(SIGUSR1);

/// A shell script that forks, prints the child's id and exits. The child waits for a line, and then becomes the
/// program. The program's words are the shell's arguments, and so are never read as shell code.
const FORK: &str = r#"exec 3<&0; { trap - INT QUIT; read -r knightsweep_gate <&3 && exec "$@" <&3 3<&-; } & echo $!"#;

static ADOPTS_ORPHANS: LazyLock<bool> = LazyLock::new(adopt_orphans);

/// macOS makes a pipe and marks it private in two steps, between which another worker's program would inherit it.
static SPAWNING: Mutex<()> = Mutex::new(());

/// A program in a process group of its own. Call [`ProcessGroup::end`] to be rid of it.
pub(crate) struct ProcessGroup {
    program: Pid,
    group: Pid,
    watcher: ProcessWatcher,
}

impl ProcessGroup {
    /// Starts a program, which is only just beginning when this returns.
    pub fn spawn(launch: &Launch) -> io::Result<(Self, Pipes)> {
        let shell: &[&str] = if *ADOPTS_ORPHANS { &["/bin/sh", "-c", FORK, "knightsweep"] } else { &[] };
        let turn = cfg!(platform = "posix").then(|| SPAWNING.lock());
        LazyLock::force(&WATCHDOG);
        let mut child = launch.command(shell).process_group(0).spawn()?;
        drop(turn);
        let group = Pid::from_child(&child);
        WATCHDOG.lock().update(|groups| groups.push(group));
        let mut spawned = Self { program: group, group, watcher: ProcessWatcher::default() };
        let released =
            if *ADOPTS_ORPHANS { release(&mut child).map(|program| spawned.program = program) } else { Ok(()) };
        match released.and_then(|()| Pipes::of(&mut child)) {
            Ok(pipes) => Ok((spawned, pipes)),
            Err(cause) => spawned.end().and(Err(cause)),
        }
    }

    /// Does not reap the program. It stays a zombie until `end`, so that no other group can take its id.
    pub fn has_exited(&mut self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        match waitid(WaitId::Pid(self.program), options) {
            // macOS also reports a program that is only stopped.
            Ok(status) => status.is_some_and(|status| !status.stopped()),
            Err(_) => true,
        }
    }

    pub fn snapshot(&mut self) -> Option<GroupState> {
        self.watcher.snapshot(self.program)
    }

    /// The sum of its processes' peak sizes since the last call.
    pub fn take_peak_bytes(&mut self) -> Option<u64> {
        self.watcher.take_peak_bytes()
    }

    /// Kills what is left of the group, and waits for all of it.
    pub fn end(self) -> io::Result<ExitUsage> {
        // Both are killed, since a program can leave its group. Either may be gone already.
        kill_process_group(self.group, Signal::KILL).ok();
        kill_process(self.program, Signal::KILL).ok();
        WATCHDOG.lock().update(|groups| groups.retain(|&other| other != self.group));
        let (status, mut cpu, mut peak_bytes) = reap(self.program.as_raw_pid())?;
        while let Ok((_, orphan_cpu, orphan_bytes)) = reap(-self.group.as_raw_pid()) {
            cpu += orphan_cpu;
            peak_bytes = peak_bytes.max(orphan_bytes);
        }
        Ok(ExitUsage { status, cpu: Some(cpu), peak_bytes: ADOPTS_ORPHANS.then_some(peak_bytes) })
    }
}

/// Waits for the shell to leave, and then lets its child, which is ours by now, become the program.
fn release(shell: &mut Child) -> io::Result<Pid> {
    let (mut gate, mut line) = (shell.stdin.take(), String::new());
    if let Some(stdout) = &mut shell.stdout {
        BufReader::new(stdout).read_line(&mut line)?;
    }
    shell.wait()?;
    let program = line.trim().parse().ok().and_then(Pid::from_raw).ok_or_else(|| io::Error::other("cannot fork"))?;
    gate.as_mut().map_or(Ok(()), |gate| gate.write_all(b"\n"))?;
    shell.stdin = gate;
    Ok(program)
}

/// Waits for a process, or for any of a group: its status, and the CPU time and peak memory of it and its own children.
fn reap(whom: libc::pid_t) -> io::Result<(ExitStatus, Duration, u64)> {
    let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::uninit());
    // SAFETY: both pointers are valid for writes, and `wait4` has filled `usage` whenever it succeeds.
    // The safe way, through /proc, counts in ticks of 10 ms, where this counts microseconds.
    let usage = unsafe {
        if libc::wait4(whom, &mut status, 0, usage.as_mut_ptr()) < 0 {
            return Err(io::Error::last_os_error());
        }
        usage.assume_init()
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let cpu = duration(usage.ru_utime) + duration(usage.ru_stime);
    Ok((ExitStatus::from_raw(status), cpu, usage.ru_maxrss as u64 * 1024))
}

/// Whether a process, or the shell around it, ended by a signal that someone sends to stop a job.
pub(crate) fn was_told_to_stop(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    matches!(signal, Some(SIGHUP | SIGINT | SIGKILL | SIGTERM | SIGUSR1))
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Turns this process, with all its threads, into another program. Returns only if that fails.
pub(crate) fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Keeps the last line of its stdin, which names all the live groups, and kills them when its stdin ends.
const WATCHDOG_SCRIPT: &str =
    r#"while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done"#;

/// A shell that kills the programs' groups if this process dies, even by SIGKILL, since that closes its stdin.
/// It is a last resort, so a sweep goes on if it cannot start.
struct Watchdog {
    stdin: Option<ChildStdin>,
    groups: Vec<Pid>,
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG_SCRIPT]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let stdin = shell.process_group(0).spawn().ok().and_then(|shell| shell.stdin);
    Mutex::new(Watchdog { stdin, groups: Vec::new() })
});

impl Watchdog {
    fn update(&mut self, change: impl FnOnce(&mut Vec<Pid>)) {
        change(&mut self.groups);
        let line: String = self.groups.iter().map(|group| format!("{} ", group.as_raw_pid())).collect();
        if let Some(stdin) = &mut self.stdin {
            stdin.write_all((line + "\n").as_bytes()).ok();
        }
    }
}

/// A program's three pipes, none of which ever blocks the worker. A pipe is None once it is closed.
pub(crate) struct Pipes {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    unsent: io::Cursor<Vec<u8>>,
    closes_stdin: bool,
    block: Vec<u8>,
}

impl Pipes {
    fn of(child: &mut Child) -> io::Result<Self> {
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        stdin.iter().try_for_each(|stdin| ioctl_fionbio(stdin, true))?;
        Ok(Self { stdin, stdout, stderr, unsent: Default::default(), closes_stdin: false, block: vec![0; 1 << 16] })
    }

    /// Begins to write to the program. After the last bytes, its stdin is closed.
    pub fn send(&mut self, bytes: Vec<u8>, are_last: bool) {
        (self.unsent, self.closes_stdin) = (io::Cursor::new(bytes), are_last);
        self.write();
    }

    /// Whether the program has read all that was sent, or None where that is unknown. Only Linux tells the writer.
    pub fn is_all_read(&self) -> Option<bool> {
        if !cfg!(platform = "linux") {
            return None;
        }
        // A broken pipe leaves bytes unsent too.
        Some(self.unsent().is_empty() && ioctl_fionread(self.stdin.as_ref()?).ok()? == 0)
    }

    /// Whether the program may yet print something.
    pub fn are_open(&self) -> bool {
        self.stdout.is_some() || self.stderr.is_some()
    }

    /// Writes and reads what it can, and tells whether anything happened within `timeout`.
    pub fn transfer(&mut self, timeout: Duration, output: &mut Output) -> bool {
        let stdin =
            self.stdin.as_ref().filter(|_| !self.unsent().is_empty()).map(|pipe| (pipe.as_fd(), PollFlags::OUT));
        let stdout = self.stdout.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let stderr = self.stderr.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let pipes = [stdin, stdout, stderr];
        let mut polled = Vec::from_iter(pipes.iter().flatten().map(|(pipe, event)| PollFd::new(pipe, *event)));
        if !matches!(poll(&mut polled, timeout.try_into().ok().as_ref()), Ok(1..)) {
            return false;
        }
        let mut events = polled.iter().map(|pipe| !pipe.revents().is_empty());
        let [can_write, has_stdout, has_stderr] = pipes.map(|pipe| pipe.is_some() && events.next() == Some(true));
        if can_write {
            self.write();
        }
        if has_stdout {
            read(&mut self.stdout, &mut self.block, &mut output.stdout);
        }
        if has_stderr {
            read(&mut self.stderr, &mut self.block, &mut output.stderr);
        }
        true
    }

    fn unsent(&self) -> &[u8] {
        &self.unsent.get_ref()[self.unsent.position() as usize..]
    }

    fn write(&mut self) {
        let Some(mut stdin) = self.stdin.as_ref() else { return };
        match stdin.write(self.unsent()) {
            Ok(length) => self.unsent.set_position(self.unsent.position() + length as u64),
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // A program need not read its request, so a broken pipe is no fault.
            Err(_) => self.stdin = None,
        }
        if self.closes_stdin && self.unsent().is_empty() {
            self.stdin = None;
        }
    }
}

/// Reads one block from a pipe that is ready, and closes the pipe at its end.
fn read(pipe: &mut Option<impl Read>, block: &mut [u8], into: &mut Vec<u8>) {
    match pipe.as_mut().map(|pipe| pipe.read(block)) {
        Some(Ok(length @ 1..)) => into.extend_from_slice(&block[..length]),
        Some(Err(cause)) if cause.kind() == ErrorKind::Interrupted => {}
        _ => *pipe = None,
    }
}
