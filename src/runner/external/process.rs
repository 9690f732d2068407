//! A running program under its limits, and the executor that starts one for each sample.

use std::io::{self, Write};
use std::process::ExitStatus;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::json::{Reply, request};
use super::messages::{excerpt, one_line};
use super::output_file::OutputFile;
use super::template::{CaseValues, Template};
use super::{Program, ProgramSpec, Protocol, longest_reply, text};
use crate::runner::executor::{Attempt, Executor, Measurement, NoAnswer};
use crate::runner::platform::process::{ExitUsage, Launch, Output, Pipes, ProcessGroup, was_told_to_stop};
use crate::solver::metrics::Metrics;
use crate::solver::{Answer, Budget, Limits, Stop, Task};
use crate::text::format_size;

/// The wait between checks on the program doubles from the first pause to the longest while nothing happens.
const FIRST_PAUSE: Duration = Duration::from_micros(20);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_millis(5);
/// How many of the longest pauses to wait for a signal or for output that may never come.
const MOST_PAUSES: u32 = 60;
const KEPT_STDERR_BYTES: usize = 300;

/// A running program, with what it has printed.
pub(super) struct Process {
    pub group: ProcessGroup,
    pub pipes: Pipes,
    pub output: Output,
    spec: Arc<ProgramSpec>,
    /// How much of the end of stderr is kept.
    kept_stderr: usize,
    pause: Duration,
    memory_checked: Instant,
}

/// Why the wait for a program ended.
pub(super) enum EndReason {
    Exited,
    /// The program printed more than any answer needs.
    TooMuchOutput,
    Stopped(Stop),
}

/// How a program ended, and what it printed.
pub(super) struct ExitReport {
    pub ended: ExitUsage,
    pub output: Output,
    pub reason: EndReason,
}

impl Process {
    pub fn start(program: &Program, launch: &Launch, task: &Task) -> io::Result<Self> {
        let (group, pipes) = ProcessGroup::spawn(launch)?;
        let (spec, output) = (program.spec.clone(), Output::default());
        // A `text` program may print its phrases, its figures or even its tour on stderr.
        let kept_stderr =
            if spec.protocol == Protocol::Text { longest_reply(task) as usize } else { KEPT_STDERR_BYTES };
        Ok(Self { group, pipes, output, spec, kept_stderr, pause: FIRST_PAUSE, memory_checked: Instant::now() })
    }

    /// Waits a moment for the program, and checks its limits. Returns whether any bytes were written or read.
    pub fn wait_briefly(&mut self, task: &Task, budget: &mut Budget) -> Result<bool, EndReason> {
        let is_active = self.poll_pipes(self.pause);
        self.pause = if is_active { FIRST_PAUSE } else { LONGEST_PAUSE.min(2 * self.pause) };
        budget.poll().map_err(EndReason::Stopped)?;
        if self.output.stdout.len() as u64 > longest_reply(task) {
            return Err(EndReason::TooMuchOutput);
        } else if self.has_outgrown_its_memory() {
            return Err(EndReason::Stopped(Stop::MemoryLimit));
        } else if (!is_active || !self.pipes.are_open()) && self.group.has_exited() {
            return Err(EndReason::Exited);
        }
        Ok(is_active)
    }

    /// Sends input to the program. Its output wakes the worker, so the next pause can be the longest.
    pub fn send(&mut self, bytes: Vec<u8>, are_last: bool) {
        self.pipes.send(bytes, are_last);
        self.pause = LONGEST_PAUSE;
    }

    /// Waits up to `timeout` for the pipes, keeping only the end of stderr. Returns whether any bytes moved.
    pub fn poll_pipes(&mut self, timeout: Duration) -> bool {
        transfer(&mut self.pipes, timeout, &self.spec, &mut self.output, self.kept_stderr)
    }

    fn has_outgrown_its_memory(&mut self) -> bool {
        let Some(limit) = self.spec.memory.filter(|_| self.memory_checked.elapsed() >= LONGEST_PAUSE) else {
            return false;
        };
        self.memory_checked = Instant::now();
        self.group.snapshot().is_some_and(|snapshot| snapshot.resident_bytes > limit)
    }

    /// Kills the program with all that it started, and reads what its pipes still hold.
    pub fn end(self, reason: EndReason, task: &Task, budget: &mut Budget) -> io::Result<ExitReport> {
        let Self { group, mut pipes, mut output, spec, kept_stderr, .. } = self;
        let ended = group.end()?;
        let is_interrupted = match reason {
            EndReason::Stopped(stop) => stop == Stop::Interrupted,
            EndReason::Exited => was_told_to_stop(ended.status) && is_interrupted_soon(budget),
            EndReason::TooMuchOutput => false,
        };
        if is_interrupted {
            return Ok(ExitReport { ended, output, reason: EndReason::Stopped(Stop::Interrupted) });
        }
        // A daemon that has left the group may keep the pipes open, or even go on writing.
        for _ in 0..4 * MOST_PAUSES {
            if pipes.are_open() {
                transfer(&mut pipes, LONGEST_PAUSE, &spec, &mut output, kept_stderr);
            }
        }
        let reason = match ended.peak_bytes.zip(spec.memory) {
            Some((peak, limit)) if peak > limit => EndReason::Stopped(Stop::MemoryLimit),
            _ if output.stdout.len() as u64 > longest_reply(task) => EndReason::TooMuchOutput,
            _ => reason,
        };
        Ok(ExitReport { ended, output, reason })
    }
}

/// Moves bytes through the pipes, into `output` and any transcript. Returns whether any moved.
fn transfer(pipes: &mut Pipes, timeout: Duration, spec: &ProgramSpec, output: &mut Output, kept_stderr: usize) -> bool {
    let mut new = Output::default();
    let is_active = pipes.transfer(timeout, &mut new);
    if is_active {
        spec.record(&new);
    }
    output.stdout.append(&mut new.stdout);
    output.stderr.append(&mut new.stderr);
    if output.stderr.len() > 2 * kept_stderr {
        output.stderr.drain(..output.stderr.len() - kept_stderr);
    }
    is_active
}

/// Whether the sweep is interrupted within a moment. A scheduler signals every process of a job, and may reach the
/// program first, which is no fault of the program.
fn is_interrupted_soon(budget: &mut Budget) -> bool {
    (0..MOST_PAUSES).any(|_| {
        thread::sleep(LONGEST_PAUSE);
        budget.poll() == Err(Stop::Interrupted)
    })
}

impl ExitReport {
    /// The error or the stop to report for a program that gave no answer.
    pub fn failure(&self, program: &Program, task: &Task) -> Result<Answer, NoAnswer> {
        let fault = match self.reason {
            EndReason::Stopped(Stop::MemoryLimit) => {
                let limit = format_size(program.spec.memory.unwrap_or(0));
                return Err(NoAnswer::Stopped(Stop::MemoryLimit, format!("passed its `memory` of {limit}").into()));
            }
            EndReason::Stopped(stop) => {
                return Err(NoAnswer::Stopped(stop, stderr_tail(&self.output).unwrap_or_default().into()));
            }
            EndReason::TooMuchOutput => format!("the program printed more than {}", format_size(longest_reply(task))),
            EndReason::Exited => describe_exit(self.ended.status, &self.output),
        };
        BadOutput::Unreadable(fault).outcome(&self.output)
    }
}

fn describe_exit(status: ExitStatus, output: &Output) -> String {
    match status.code() {
        Some(0) => "the program ended without a reply".into(),
        Some(_) if !output.stdout.trim_ascii().is_empty() => {
            let printed = excerpt(&output.stdout);
            format!("the program printed `{printed}` and ended with {status}, which is not among its `exit_codes`")
        }
        _ => format!("the program ended with {status}"),
    }
}

/// The end of stderr, on one line.
fn stderr_tail(Output { stderr, .. }: &Output) -> Option<String> {
    let cut = if stderr.len() >= KEPT_STDERR_BYTES { "..." } else { "" };
    let words = one_line(&stderr[stderr.len().saturating_sub(KEPT_STDERR_BYTES)..]);
    (!words.is_empty()).then(|| format!("stderr: {cut}{words}"))
}

/// The executor of `json` and `text` programs, which starts a process for each sample.
pub(super) struct ProcessPerSample(pub Arc<Program>);

impl Executor for ProcessPerSample {
    fn measure(&mut self, attempt: &Attempt) -> Measurement {
        let (program, task) = (&*self.0, attempt.task);
        program.measure(attempt, |mut launch, input, case| {
            let name = program.spec.output_file.as_ref().map(|name| name.fill(&program.setting, Some(case)));
            let output_file = name.map(|name| OutputFile::new(name, &mut launch)).transpose()?;
            let (report, wall) = run_to_end(Process::start(program, &launch, task)?, input, attempt)?;
            let usage = Usage { wall, cpu: report.ended.cpu, peak_bytes: report.ended.peak_bytes };
            let code = report.ended.status.code().filter(|_| matches!(report.reason, EndReason::Exited));
            let output = &report.output;
            Ok(match program.spec.protocol {
                _ if !code.is_some_and(|code| program.spec.exit_codes.contains(&code)) => {
                    usage.measurement(report.failure(program, task))
                }
                Protocol::Text => text::measurement(program, output, output_file.as_ref(), usage, attempt),
                _ => Reply::into_measurement(Reply::find_in(&output.stdout), usage, output, program, attempt),
            })
        })
    }
}

impl Program {
    /// Builds the program for a case that it takes, and has `run` start it with its input and measure it.
    pub(super) fn measure(
        &self,
        attempt: &Attempt,
        run: impl FnOnce(Launch, Vec<u8>, &CaseValues) -> io::Result<Measurement>,
    ) -> Measurement {
        let (spec, task) = (&self.spec, attempt.task);
        let untimed = |result| Usage::default().measurement(result);
        if let Some(reason) = self.about.scope.unsupported_reason(task) {
            return untimed(Ok(Answer::Unsupported(reason.into())));
        }
        let prepare_and_run = || {
            let mask_file = spec.templates().any(Template::has_mask_file).then(|| mask_file(task)).transpose()?;
            let case = CaseValues { task, mask_file: mask_file.as_ref().map(NamedTempFile::path) };
            let launch = match self.launch(&case, attempt.interrupt) {
                Ok(launch) => launch,
                Err(failure) => return Ok(untimed(failure.outcome())),
            };
            let asked = Instant::now();
            let input = match (spec.call(), &spec.stdin) {
                (Some(call), _) => Ok(call.request(&self.setting, &case)),
                (_, Some(stdin)) => Ok(stdin.fill(&self.setting, Some(&case)).into_bytes()),
                _ if spec.protocol == Protocol::Text => Ok(Vec::new()),
                _ => request(attempt, &mut attempt.budget(asked)),
            };
            match input {
                Ok(input) => run(launch, input, &case),
                Err(stop) => Ok(Usage::wall_only(asked.elapsed()).measurement(Err(stop.into()))),
            }
        };
        let cannot_run = |cause| untimed(Ok(Answer::Error(format!("cannot run {}: {cause}", self.words()[0]).into())));
        self.finish(prepare_and_run().unwrap_or_else(cannot_run), task)
    }
}

fn mask_file(task: &Task) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("knightsweep-").suffix(".txt").tempfile()?;
    file.write_all(task.board.mask_text().as_bytes()).map(|()| file)
}

/// Sends a program its input and waits for it to end. Also returns the time from its start to its end.
fn run_to_end(mut process: Process, input: Vec<u8>, attempt: &Attempt) -> io::Result<(ExitReport, Duration)> {
    let began = Instant::now();
    let mut budget = attempt.budget(began);
    process.send(input, true);
    let reason = loop {
        if let Err(reason) = process.wait_briefly(attempt.task, &mut budget) {
            break reason;
        }
    };
    let wall = began.elapsed();
    Ok((process.end(reason, attempt.task, &mut budget)?, wall))
}

/// Why a program's output holds no [`Answer`].
#[derive(Clone)]
pub(super) enum BadOutput {
    /// The output cannot be read, which makes the case an `error`.
    Unreadable(String),
    /// The output is so wrong that no [`Answer`] can hold it, which makes the case `invalid`.
    Invalid(String),
}

impl BadOutput {
    pub fn outcome(self, output: &Output) -> Result<Answer, NoAnswer> {
        match (self, stderr_tail(output)) {
            (Self::Unreadable(fault), None) => Ok(Answer::Error(fault.into())),
            (Self::Unreadable(fault), Some(stderr)) => Ok(Answer::Error(format!("{fault}; {stderr}").into())),
            (Self::Invalid(fault), _) => Err(NoAnswer::Invalid(fault)),
        }
    }
}

/// The time and memory that a program was measured to take for a sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub wall: Duration,
    /// None where the system does not tell, and then the wall time stands for it.
    pub cpu: Option<Duration>,
    pub peak_bytes: Option<u64>,
}

impl Usage {
    pub fn wall_only(wall: Duration) -> Self {
        Self { wall, ..Self::default() }
    }

    pub fn measurement(self, result: Result<Answer, NoAnswer>) -> Measurement {
        Measurement {
            result,
            nodes: 0,
            iterations: 1,
            wall: self.wall,
            cpu: self.cpu.unwrap_or(self.wall),
            can_batch: false,
            has_overhead: true,
            peak_bytes: self.peak_bytes,
            metrics: Metrics::default(),
        }
    }
}

/// What a program says of its own work.
#[derive(Default)]
pub(super) struct OwnFigures {
    pub nodes: u64,
    pub elapsed: Option<Duration>,
    pub metrics: Metrics,
}

impl OwnFigures {
    /// The measurement of a sample with these figures. The program's own time replaces the measured ones.
    pub fn measurement(self, usage: Usage, result: Result<Answer, NoAnswer>, limits: Limits) -> Measurement {
        let (nodes, result) = match limits.nodes {
            Some(limit) if self.nodes > limit => (limit, Err(Stop::NodeLimit.into())),
            _ => (self.nodes, result),
        };
        let measurement = Measurement { nodes, metrics: self.metrics, ..usage.measurement(result) };
        match self.elapsed {
            Some(elapsed) => Measurement { wall: elapsed, cpu: elapsed, has_overhead: false, ..measurement },
            None => measurement,
        }
    }
}
