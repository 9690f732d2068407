//! What stands in for process groups elsewhere: the child alone, and no CPU time.
#![cfg_attr(target_os = "linux", allow(dead_code))]

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

pub(crate) const WARNING_SIGNAL: Option<i32> = None;

pub(crate) struct Group {
    pub leader: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(|leader| Self { leader })
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.leader.try_wait(), Ok(None))
    }

    pub fn end(mut self) -> io::Result<(ExitStatus, Option<Duration>)> {
        self.leader.kill()?;
        Ok((self.leader.wait()?, None))
    }
}

/// The child shares the terminal's Ctrl-C here, so any failure may come of that.
pub(crate) fn was_told_to_stop(status: ExitStatus) -> bool {
    !status.success()
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub(crate) fn become_program(_command: &mut Command) -> io::Error {
    io::ErrorKind::Unsupported.into()
}
