//! The executor of `lines` programs, which keeps one process for many samples.
//!
//! A reply need not say which request it answers, so the two must be kept in step. After a reply, the program's output
//! is read until it waits for input again, and any further reply by then is an error. A process that has failed in any
//! way is killed, so that its late reply goes nowhere.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Program;
use super::call::CALLING;
use super::json::Reply;
use super::messages::excerpt;
use super::process::{BadOutput, EndReason, LONGEST_PAUSE, Process, Usage};
use crate::runner::executor::{Attempt, Executor, Measurement};
use crate::runner::platform::process::{GroupState, Launch, Output};
use crate::solver::{Budget, Limits, Stop, Task};
use crate::text::format_duration;

/// How long a new process may take to read its first request, beside the case's own limit.
const STARTING_TIME: Duration = Duration::from_secs(5);
/// How long a function's file may take to load, if the case's own limit is shorter.
const LOADING_TIME: Duration = Duration::from_secs(30);
/// How long to wait for a program's other threads, such as a compiler's, to fall idle.
const SETTLING_TIME: Duration = Duration::from_millis(1);
const SETTLING_PAUSE: Duration = Duration::from_micros(10);
/// How long a program has to leave by itself once its stdin has ended.
const EXIT_TIME: Duration = Duration::from_millis(100);

pub(super) struct KeptProcess {
    program: Arc<Program>,
    server: Option<Server>,
    /// What the server was started with. Another case may need another build.
    launch: Option<Launch>,
}

/// A running `lines` program, and how far its output has been read.
struct Server {
    process: Process,
    /// Whether it is the driver of a function, which loads the user's file before each call.
    is_driver: bool,
    /// The state of its processes when it last fell idle.
    snapshot: Option<GroupState>,
    /// Whether it has ever been seen reading its stdin. Some runtimes wait for input in ways that cannot be seen.
    is_seen_reading: bool,
    /// Where in its stdout the first unread line begins.
    line_start: usize,
    /// The bytes of its stdout that have been searched for a line end, so that a long line is searched once.
    searched: usize,
}

/// Why an exchange has no reply that can be trusted.
enum ProtocolError {
    Ended(EndReason),
    /// The program broke the protocol in the way that the text says.
    Broken(String),
}

impl From<EndReason> for ProtocolError {
    fn from(reason: EndReason) -> Self {
        Self::Ended(reason)
    }
}

impl KeptProcess {
    pub fn of(program: Arc<Program>) -> Self {
        Self { program, server: None, launch: None }
    }

    /// Takes one sample. A process that has to be started first answers `warmup` untimed copies of the request.
    fn sample(&mut self, request: &[u8], launch: &Launch, attempt: &Attempt, warmup: u32) -> io::Result<Measurement> {
        let is_new = self.server.is_none();
        let mut server = self.server.take().map_or_else(|| Server::start(&self.program, launch, attempt.task), Ok)?;
        let mut untimed = if is_new { warmup } else { 0 };
        let mut has_replied = !is_new;
        loop {
            let is_starting = !has_replied && self.program.spec.warmup > 0;
            let (reply, usage) = server.exchange(request.into(), attempt, is_starting);
            let is_too_large = usage.peak_bytes.zip(self.program.spec.memory).is_some_and(|(peak, limit)| peak > limit);
            match reply {
                // The process was on its way out after its last reply, and never saw this request.
                Err(ProtocolError::Ended(EndReason::Exited))
                    if has_replied && server.process.pipes.is_all_read() == Some(false) =>
                {
                    server.process.group.end()?;
                    // A program that leaves during its warm-up would do so again.
                    return self.sample(request, launch, attempt, if is_new { 0 } else { warmup });
                }
                _ if is_too_large => {
                    return self.kill(server, EndReason::Stopped(Stop::MemoryLimit).into(), usage, attempt);
                }
                Err(error) => return self.kill(server, error, usage, attempt),
                Ok(_) if untimed > 0 && server.is_ready() => untimed -= 1,
                // A program that leaves after one reply has been timed as well as it can be.
                Ok(reply) => {
                    let measurement =
                        Reply::into_measurement(reply, usage, &server.process.output, &self.program, attempt);
                    self.server = Some(server);
                    return Ok(measurement);
                }
            }
            has_replied = true;
        }
    }

    /// Kills a process that broke the protocol or a limit, and reports that as the sample.
    fn kill(&self, server: Server, error: ProtocolError, usage: Usage, attempt: &Attempt) -> io::Result<Measurement> {
        Ok(usage.measurement(match error {
            ProtocolError::Ended(reason) => {
                let mut report = server.process.end(reason, attempt.task, &mut attempt.budget(Instant::now()))?;
                if server.is_driver {
                    // The driver's own lines would only confuse the message.
                    report.output.stdout.clear();
                }
                report.failure(&self.program, attempt.task)
            }
            ProtocolError::Broken(fault) => {
                server.process.group.end()?;
                BadOutput::Unreadable(fault).outcome(&server.process.output)
            }
        }))
    }
}

impl Executor for KeptProcess {
    fn measure(&mut self, attempt: &Attempt) -> Measurement {
        self.program.clone().measure(attempt, |launch, request, _| {
            let is_spent = |server: &mut Server| self.launch.as_ref() != Some(&launch) || !server.is_ready();
            if let Some(spent) = self.server.take_if(is_spent) {
                spent.process.group.end()?;
            }
            // A transcript is to show one solve.
            let warmup = if self.program.spec.transcript.lock().is_some() { 0 } else { self.program.spec.warmup };
            let measurement = self.sample(&request, &launch, attempt, warmup);
            self.launch = Some(launch);
            measurement
        })
    }
}

impl Drop for KeptProcess {
    fn drop(&mut self) {
        let Some(Server { mut process, .. }) = self.server.take() else { return };
        process.send(Vec::new(), true);
        let began = Instant::now();
        while !process.group.has_exited() && began.elapsed() < EXIT_TIME {
            process.poll_pipes(SETTLING_TIME / 4);
        }
        process.group.end().ok();
    }
}

type ParsedReply = Result<Reply, BadOutput>;

impl Server {
    fn start(program: &Program, launch: &Launch, task: &Task) -> io::Result<Self> {
        Ok(Self {
            process: Process::start(program, launch, task)?,
            is_driver: program.spec.call().is_some(),
            snapshot: Some(GroupState::default()),
            is_seen_reading: false,
            line_start: 0,
            searched: 0,
        })
    }

    /// Whether the program is alive, and has printed nothing since it fell idle that could pass for a reply.
    fn is_ready(&mut self) -> bool {
        self.process.poll_pipes(Duration::ZERO);
        let has_part_of_a_line = !self.process.output.stdout.ends_with(b"\n") && !self.process.output.stdout.is_empty();
        !has_part_of_a_line && self.next_reply().is_none() && !self.process.group.has_exited()
    }

    /// Sends one request and waits for its reply. If the process `is_starting`, the clock starts when it reads the
    /// request.
    fn exchange(
        &mut self,
        request: Vec<u8>,
        attempt: &Attempt,
        is_starting: bool,
    ) -> (Result<ParsedReply, ProtocolError>, Usage) {
        self.process.output = Output::default();
        (self.line_start, self.searched) = (0, 0);
        let before = self.snapshot;
        let mut began = Instant::now();
        self.process.send(request, false);
        let mut limits = attempt.limits;
        if self.is_driver {
            if let Err(error) = self.await_call(attempt) {
                return (Err(error), Usage::default());
            }
            began = Instant::now();
        } else if is_starting && self.await_start(attempt) {
            began = Instant::now();
        } else if is_starting && self.process.pipes.is_all_read().is_none() {
            limits.time += STARTING_TIME;
        }
        let mut budget = Attempt { limits, ..*attempt }.budget(began);
        let reply = self.await_reply(attempt, &mut budget);
        let wall = began.elapsed();
        let reply = reply.and_then(|reply| self.settle(attempt, &mut budget).map(|()| reply));
        if reply.is_err() {
            self.snapshot = self.process.group.snapshot();
        }
        (reply, self.usage_since(before, wall))
    }

    /// Waits until a driver has loaded the user's file, and either calls the function or has replied with an error.
    fn await_call(&mut self, attempt: &Attempt) -> Result<(), ProtocolError> {
        let limits = Limits { time: attempt.limits.time.max(LOADING_TIME), nodes: None };
        let mut budget = Attempt { limits, ..*attempt }.budget(Instant::now());
        let ends_loading = |line: &[u8]| line.trim_ascii() == CALLING || line.starts_with(b"{");
        while !self.process.output.stdout.split(|&byte| byte == b'\n').any(ends_loading) {
            self.process.wait_briefly(attempt.task, &mut budget).map_err(|reason| match reason {
                EndReason::Stopped(Stop::Timeout) => ProtocolError::Broken(format!(
                    "the file took over {} to load, before the call",
                    format_duration(limits.time)
                )),
                reason => reason.into(),
            })?;
        }
        Ok(())
    }

    /// Whether the program was seen to read its first request in time.
    fn await_start(&mut self, attempt: &Attempt) -> bool {
        let limits = Limits { time: attempt.limits.time.max(STARTING_TIME), nodes: None };
        let mut budget = Attempt { limits, ..*attempt }.budget(Instant::now());
        while self.process.pipes.is_all_read() == Some(false) && self.process.output.stdout.is_empty() {
            if self.process.wait_briefly(attempt.task, &mut budget).is_err() {
                return false;
            }
        }
        self.process.pipes.is_all_read() == Some(true)
    }

    fn await_reply(&mut self, attempt: &Attempt, budget: &mut Budget) -> Result<ParsedReply, ProtocolError> {
        let mut quiet_since = Instant::now();
        loop {
            if let Some(reply) = self.next_reply() {
                return Ok(reply);
            }
            match self.process.wait_briefly(attempt.task, budget) {
                Ok(true) => quiet_since = Instant::now(),
                Ok(false) if quiet_since.elapsed() >= 10 * LONGEST_PAUSE => {
                    self.check_not_waiting()?;
                    quiet_since = Instant::now();
                }
                Ok(false) => {}
                Err(EndReason::Exited) => return self.last_reply().ok_or(EndReason::Exited.into()),
                Err(reason) => return Err(reason.into()),
            }
        }
    }

    /// Fails if the program has read its request and is waiting for the next, since it will never reply.
    fn check_not_waiting(&mut self) -> Result<(), ProtocolError> {
        let Process { pipes, group, .. } = &mut self.process;
        let is_waiting = |snapshot: GroupState| snapshot.threads == 1 && snapshot.is_reading && !snapshot.is_running;
        let is_waiting = pipes.is_all_read() == Some(true) && group.snapshot().is_some_and(is_waiting);
        if !is_waiting || self.process.poll_pipes(Duration::ZERO) {
            return Ok(());
        }
        let printed = match self.process.output.stdout.trim_ascii() {
            [] => String::new(),
            stdout => format!("; it printed `{}`", excerpt(stdout)),
        };
        Err(ProtocolError::Broken(format!(
            "the program waits for more input, and has not replied: read one line, print one line of JSON, and flush{printed}"
        )))
    }

    /// Waits until the program is idle, which also brings its CPU clock up to date.
    fn settle(&mut self, attempt: &Attempt, budget: &mut Budget) -> Result<(), ProtocolError> {
        let (began, mut pause) = (Instant::now(), Duration::ZERO);
        loop {
            self.snapshot = self.process.group.snapshot();
            let snapshot = self.snapshot.unwrap_or_default();
            self.is_seen_reading |= snapshot.is_reading;
            let is_idle = snapshot.is_reading == self.is_seen_reading
                && (!snapshot.is_running || began.elapsed() > SETTLING_TIME);
            let is_active = self.process.poll_pipes(if is_idle { Duration::ZERO } else { pause });
            let is_ahead =
                is_idle && self.process.pipes.is_all_read() == Some(false) && !self.process.group.has_exited();
            if self.next_reply().is_some() || (is_ahead && self.is_seen_reading) {
                let fault = "the program replied out of turn; print one reply for each request";
                return Err(ProtocolError::Broken(fault.into()));
            } else if (is_idle && !is_active) || (pause > SETTLING_PAUSE && self.process.group.has_exited()) {
                return Ok(());
            }
            budget.poll().map_err(EndReason::Stopped)?;
            if self.process.output.stdout.len() as u64 > super::longest_reply(attempt.task) {
                return Err(EndReason::TooMuchOutput.into());
            }
            // If the two share a CPU, the program gets nowhere until this thread yields.
            std::thread::yield_now();
            let waited = began.elapsed();
            pause = if waited < 10 * SETTLING_PAUSE { Duration::ZERO } else { LONGEST_PAUSE.min(waited / 4) };
        }
    }

    /// The first reply among the whole lines that have not been looked at.
    fn next_reply(&mut self) -> Option<ParsedReply> {
        let stdout = &self.process.output.stdout;
        while let Some(gap) = memchr::memchr(b'\n', &stdout[self.searched..]) {
            let line = &stdout[self.line_start..self.searched + gap];
            self.searched += gap + 1;
            self.line_start = self.searched;
            if let Some(reply) = Reply::on_line(line) {
                return Some(reply);
            }
        }
        self.searched = stdout.len();
        None
    }

    /// The reply of a program that has ended, which may lack its line end.
    fn last_reply(&mut self) -> Option<ParsedReply> {
        for _ in 0..16 {
            self.process.poll_pipes(Duration::ZERO);
        }
        self.process.output.stdout.push(b'\n');
        self.next_reply()
    }

    /// The CPU time and peak memory of the program since the snapshot `before`.
    fn usage_since(&mut self, before: Option<GroupState>, wall: Duration) -> Usage {
        let Some((before, after)) = before.zip(self.snapshot) else { return Usage::wall_only(wall) };
        let counted = |snapshot: GroupState| snapshot.cpu + snapshot.reaped_cpu;
        let mut cpu = counted(after).saturating_sub(counted(before));
        if after.reaped_faults != before.reaped_faults {
            // A child has ended, whose time is known only in ticks. Within those, it is taken to have worked throughout.
            cpu = wall.clamp(cpu.saturating_sub(2 * after.tick), cpu + 2 * after.tick);
        }
        let has_grown = after.faults != before.faults;
        let peak = if has_grown { self.process.group.take_peak_bytes() } else { Some(before.resident_bytes) };
        Usage { wall, cpu: Some(cpu), peak_bytes: peak.filter(|&bytes| bytes > 0) }
    }
}
