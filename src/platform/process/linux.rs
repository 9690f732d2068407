//! Process groups on Linux.

use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1};

/// The signal by which a job is warned of its time limit.
pub(crate) const WARNING_SIGNAL: Option<i32> = Some(SIGUSR1);

/// A child that leads a process group of its own. Call [`Group::end`] to be rid of it.
pub(crate) struct Group {
    pub leader: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // The first use starts the sentry, which must not happen while a child is unguarded.
        SENTRY.with(|sentry| {
            let leader = command.process_group(0).spawn()?;
            sentry.guard(&leader.id().to_string());
            Ok(Self { leader })
        })
    }

    /// The leader stays a zombie meanwhile, so that no other group can take its number.
    pub fn has_exited(&mut self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.leader)), options), Ok(None))
    }

    /// Kills what is left of the group. Gives the leader's status, and its CPU time with that of the children it awaited.
    pub fn end(self) -> io::Result<(ExitStatus, Option<Duration>)> {
        let pid = Pid::from_child(&self.leader);
        // Either may have nothing left to kill, and a leader can leave its group.
        kill_process_group(pid, Signal::KILL).ok();
        kill_process(pid, Signal::KILL).ok();
        SENTRY.with(|sentry| sentry.guard(""));
        let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::uninit());
        // SAFETY: both pointers are valid for writes, and `wait4` has filled `usage` whenever it succeeds.
        // The safe way, through /proc, counts in ticks of 10 ms, where this counts microseconds.
        let usage = unsafe {
            if libc::wait4(pid.as_raw_pid(), &mut status, 0, usage.as_mut_ptr()) < 0 {
                return Err(io::Error::last_os_error());
            }
            usage.assume_init()
        };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        Ok((ExitStatus::from_raw(status), Some(duration(usage.ru_utime) + duration(usage.ru_stime))))
    }
}

thread_local! {
    static SENTRY: Sentry = Sentry::post();
}

/// A shell that kills its thread's current group if this process dies, even by SIGKILL, which closes its stdin.
struct Sentry(Option<Child>);

impl Sentry {
    fn post() -> Self {
        let script =
            r#"group=; while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(shell.process_group(0).spawn().ok())
    }

    /// The sentry is a last resort, so a sweep goes on without one.
    fn guard(&self, group: &str) {
        if let Some(mut orders) = self.0.as_ref().and_then(|shell| shell.stdin.as_ref()) {
            orders.write_all(format!("{group}\n").as_bytes()).ok();
        }
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        self.0.as_mut().map(Child::wait);
    }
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
