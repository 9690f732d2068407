//! The fallback without process groups: it controls only the child itself, measures no CPU time or memory, and has a
//! thread for each pipe.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use super::{ExitUsage, GroupState, Launch, Output};

pub(crate) const WARNING_SIGNAL: Option<i32> = None;

pub(crate) struct ProcessGroup(Child);

impl ProcessGroup {
    pub fn spawn(launch: &Launch) -> io::Result<(Self, Pipes)> {
        let mut child = launch.command(&[]).spawn()?;
        match Pipes::of(&mut child) {
            Ok(pipes) => Ok((Self(child), pipes)),
            Err(cause) => Self(child).end().and(Err(cause)),
        }
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub fn snapshot(&mut self) -> Option<GroupState> {
        None
    }

    pub fn take_peak_bytes(&mut self) -> Option<u64> {
        None
    }

    pub fn end(mut self) -> io::Result<ExitUsage> {
        self.0.kill()?;
        Ok(ExitUsage { status: self.0.wait()?, cpu: None, peak_bytes: None })
    }
}

pub(crate) struct Pipes {
    /// Dropping this sender closes the program's stdin.
    requests: Option<Sender<Vec<u8>>>,
    events: Receiver<Event>,
    /// Keeps the channel open, so that listening to closed pipes is a pause like any other.
    _sender: SyncSender<Event>,
    open_pipes: u32,
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Closed,
}

impl Pipes {
    fn of(child: &mut Child) -> io::Result<Self> {
        let (requests, unsent) = mpsc::channel::<Vec<u8>>();
        let (sender, events) = mpsc::sync_channel(16);
        if let Some(mut stdin) = child.stdin.take() {
            // A program need not read its request, so a broken pipe is no fault.
            thread::Builder::new().spawn(move || unsent.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        }
        child.stdout.take().map_or(Ok(()), |pipe| relay(pipe, Event::Stdout, sender.clone()))?;
        child.stderr.take().map_or(Ok(()), |pipe| relay(pipe, Event::Stderr, sender.clone()))?;
        Ok(Self { requests: Some(requests), events, _sender: sender, open_pipes: 2 })
    }

    pub fn send(&mut self, bytes: Vec<u8>, are_last: bool) {
        if let Some(requests) = &self.requests {
            requests.send(bytes).ok();
        }
        self.requests.take_if(|_| are_last);
    }

    pub fn is_all_read(&self) -> Option<bool> {
        None
    }

    pub fn are_open(&self) -> bool {
        self.open_pipes > 0
    }

    pub fn transfer(&mut self, timeout: Duration, output: &mut Output) -> bool {
        match self.events.recv_timeout(timeout) {
            Ok(Event::Stdout(bytes)) => output.stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => output.stderr.extend(bytes),
            Ok(Event::Closed) => self.open_pipes -= 1,
            Err(_) => return false,
        }
        true
    }
}

fn relay(
    mut pipe: impl Read + Send + 'static,
    event: fn(Vec<u8>) -> Event,
    sender: SyncSender<Event>,
) -> io::Result<()> {
    let relay = move || {
        let mut block = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut block) {
            sender.send(event(block[..length].into()))?;
        }
        sender.send(Event::Closed)
    };
    thread::Builder::new().spawn(relay).map(drop)
}

/// The child shares the terminal's Ctrl-C here, so any failure may come of that.
pub(crate) fn was_told_to_stop(status: ExitStatus) -> bool {
    !status.success()
}

#[cfg(unix)]
pub(crate) fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Goes by the extension. If a data file passed for a program, an edit of it would be taken for the work of a build.
#[cfg(not(unix))]
pub(crate) fn is_executable(path: &Path) -> bool {
    let has_ending = |ending| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    path.is_file() && ["exe", "com", "bat", "cmd"].into_iter().any(has_ending)
}

pub(crate) fn become_program(_command: &mut Command) -> io::Error {
    io::ErrorKind::Unsupported.into()
}
