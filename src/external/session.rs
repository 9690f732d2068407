//! One run of a program, from its start to the end of its process group.
//!
//! Each pipe has a thread, so the worker never blocks on the program and can always stop it.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::platform::process::{Group, was_told_to_stop};
use crate::solver::{Budget, Stop};

/// The pause between looks at the program doubles from the first to the last while nothing happens.
const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);
/// How many of the longest pauses to wait for what may never come.
const PATIENCE: u32 = 60;
const KEPT_STDERR_BYTES: usize = 300;

pub(super) enum Ending {
    Exited(ExitStatus),
    /// It wrote more than any answer needs.
    Flooded,
    Stopped(Stop),
}

pub(super) struct Transcript {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    /// The end of stderr, on one line.
    pub last_words: String,
    pub wall: Duration,
    pub cpu: Duration,
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Closed,
}

struct Listener {
    events: Receiver<Event>,
    /// Also keeps the channel open, so that listening to closed pipes is a pause like any other.
    sender: SyncSender<Event>,
    open_pipes: u32,
    stdout: Vec<u8>,
    most_stdout: u64,
    stderr: Vec<u8>,
}

/// Runs a command on `request`, until it exits, prints more than `most_stdout` bytes or is stopped by the budget.
pub(super) fn run(
    mut command: Command,
    request: Vec<u8>,
    most_stdout: u64,
    budget: &mut Budget,
) -> io::Result<Transcript> {
    let (sender, events) = mpsc::sync_channel(16);
    let mut listener = Listener { events, sender, open_pipes: 0, stdout: Vec::new(), most_stdout, stderr: Vec::new() };
    let began = Instant::now();
    let mut group = Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let cut_short = listener.connect(&mut group, request).map(|()| listener.await_exit(&mut group, budget));
    let wall = began.elapsed();
    let (status, cpu) = group.end()?;
    let ending = match cut_short? {
        Some(ending) => ending,
        None if was_told_to_stop(status) && interrupt_follows(budget) => Ending::Stopped(Stop::Interrupted),
        None => Ending::Exited(status),
    };
    if !matches!(ending, Ending::Stopped(Stop::Interrupted)) {
        listener.drain();
    }
    let ending = if listener.is_flooded() { Ending::Flooded } else { ending };
    Ok(Transcript {
        ending,
        last_words: listener.last_words(),
        stdout: listener.stdout,
        wall,
        cpu: cpu.unwrap_or(wall),
    })
}

/// A scheduler signals every process of a job, and may reach the program first. That is no fault of the program.
fn interrupt_follows(budget: &mut Budget) -> bool {
    (0..PATIENCE).any(|_| {
        thread::sleep(LONGEST_PAUSE);
        budget.poll() == Err(Stop::Interrupted)
    })
}

impl Listener {
    fn connect(&mut self, Group { leader }: &mut Group, request: Vec<u8>) -> io::Result<()> {
        let stdin = leader.stdin.take();
        // A program need not read its request, so a broken pipe is no fault.
        thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&request)))?;
        leader.stdout.take().map_or(Ok(()), |pipe| self.listen_to(pipe, Event::Stdout))?;
        leader.stderr.take().map_or(Ok(()), |pipe| self.listen_to(pipe, Event::Stderr))
    }

    fn listen_to(&mut self, mut pipe: impl Read + Send + 'static, event: fn(Vec<u8>) -> Event) -> io::Result<()> {
        let sender = self.sender.clone();
        self.open_pipes += 1;
        let relay = move || {
            let mut block = vec![0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut block) {
                sender.send(event(block[..length].into()))?;
            }
            sender.send(Event::Closed)
        };
        thread::Builder::new().spawn(relay).map(drop)
    }

    /// None once the program has exited, or else why it must be ended.
    fn await_exit(&mut self, group: &mut Group, budget: &mut Budget) -> Option<Ending> {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Err(stop) = budget.poll() {
                return Some(Ending::Stopped(stop));
            } else if self.is_flooded() {
                return Some(Ending::Flooded);
            } else if group.has_exited() {
                return None;
            }
            pause = if self.hear(pause) { FIRST_PAUSE } else { LONGEST_PAUSE.min(2 * pause) };
        }
    }

    /// Takes in what the pipes still hold. A daemon that has left the group may keep them open, or even go on writing.
    fn drain(&mut self) {
        for _ in 0..4 * PATIENCE {
            if self.open_pipes == 0 {
                return;
            }
            self.hear(LONGEST_PAUSE);
        }
    }

    /// Whether anything happened within the pause.
    fn hear(&mut self, pause: Duration) -> bool {
        match self.events.recv_timeout(pause) {
            Ok(Event::Stdout(bytes)) => self.stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => {
                self.stderr.extend(bytes);
                self.stderr.drain(..self.stderr.len().saturating_sub(KEPT_STDERR_BYTES));
            }
            Ok(Event::Closed) => self.open_pipes -= 1,
            Err(_) => return false,
        }
        true
    }

    fn is_flooded(&self) -> bool {
        self.stdout.len() as u64 > self.most_stdout
    }

    fn last_words(&self) -> String {
        let cut = if self.stderr.len() == KEPT_STDERR_BYTES { "..." } else { "" };
        cut.to_owned() + &one_line(&self.stderr)
    }
}

/// Bytes as text, with one space for each stretch of blanks, line breaks and control codes.
pub(super) fn one_line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ")
}
