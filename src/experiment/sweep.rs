//! Running a sweep into a results folder: resuming, sharding, skipping and repairing.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use itertools::{Itertools, izip};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::audit::Auditor;
use super::engine::{Engine, FolderScheduler, FolderState, Recorder, Round, RoundsSummary, Scheduler};
use super::programs::{data_dates, record_written_files};
use super::workers::Finished;
use super::{Audit, StopReason};
use crate::plan::{CaseIndex, Curves, Plan, RemainingWork, Shard};
use crate::record::{CaseId, IdMap, Results, Status};
use crate::runner::external::executable_hash;
use crate::runner::platform;
use crate::solver::SolverName;
use crate::store::{self, Changes, Folder, OpenedFolder, Redo, RunEntry, StoreError, check_for_run, move_aside, read};
use crate::text::{command_line, counted, grouped};

/// A program that keeps changing the CSVs must not keep the run going for ever.
const MOST_REPAIRS: u32 = 20;
/// Long enough for an editor to finish saving.
const SETTLING_TIME: Duration = Duration::from_millis(300);

/// How often a run tells `status` its time left. A cluster's file system may serve thousands of runs.
const TIME_LEFT_INTERVAL: Duration = Duration::from_secs(2);
/// The system counts CPU time in ticks of 10 ms, so over a shorter run the load of other processes is noise.
const LEAST_LOAD_TIME: Duration = Duration::from_secs(1);

/// What a run is to do with its folder.
pub(crate) struct RunOptions<'a> {
    pub folder: &'a Path,
    /// Whether to move the old folder aside and start from nothing.
    pub is_fresh: bool,
    pub redo: Redo,
    /// A name for the folder's run, in place of the one that it has or would get.
    pub label: Option<&'a str>,
    pub shard: Option<Shard>,
    /// Returns false for a case that is done in another folder.
    pub is_wanted: &'a dyn Fn(CaseIndex) -> bool,
    /// The folder that has the cases which are not wanted here.
    pub elsewhere: Option<&'a Path>,
    /// The solvers that cannot run now. Their cases keep the folder unfinished.
    pub withheld: &'a [&'a str],
}

impl<'a> RunOptions<'a> {
    /// A run of every case that the folder lacks.
    pub fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            is_fresh: false,
            redo: Redo::default(),
            label: None,
            shard: None,
            is_wanted: &|_| true,
            elsewhere: None,
            withheld: &[],
        }
    }
}

pub(crate) enum RunEnd {
    Complete(Audit),
    /// Some cases have not run. If there is no `reason`, their solvers were withheld.
    Stopped {
        reason: Option<StopReason>,
        done: u64,
        planned: u64,
    },
}

/// One run of a command on a folder, which has one entry in the manifest.
struct FolderRun<'a> {
    engine: Engine<'a>,
    options: &'a RunOptions<'a>,
    /// The shard number of each case, if only one shard is to run.
    shard_numbers: Option<Vec<u16>>,
    /// What was seen while the folder was opened, which is of use only if nothing runs.
    auditor: Option<Auditor<'a>>,
    /// The index of this run in the manifest, once it has had something to run.
    entry: Option<usize>,
}

impl Engine<'_> {
    /// Runs what the folder lacks, and completes it.
    pub fn run_sweep(self, options: &RunOptions) -> anyhow::Result<RunEnd> {
        let (free, curves, turns, statuses) = Default::default();
        let mut scheduler =
            SweepScheduler { plan: self.plan, elsewhere: options.elsewhere, free, curves, turns, statuses };
        self.run_into_folder(options, &mut scheduler)
    }

    /// Opens the folder, runs the scheduler's rounds into it, repairs it if need be, and completes it.
    pub(super) fn run_into_folder<S: FolderScheduler>(
        self,
        options: &RunOptions,
        scheduler: &mut S,
    ) -> anyhow::Result<RunEnd> {
        check_for_run(self.plan, options.shard)?;
        let mut withheld = options.withheld.to_vec();
        for name in self.plan.sweep.snapshot.rebuilt_solvers() {
            let warning = format!("leaving out {name}: the binary has changed; submit again to run its cases");
            self.observer.warning(warning);
            withheld.push(name);
        }
        let options = &RunOptions { withheld: &withheld, redo: options.redo.clone(), ..*options };
        if options.is_fresh
            && let Some(aside) = move_aside(options.folder)?
        {
            self.observer.note(format!("moved the old folder to {}", aside.display()));
        }
        let mut auditor = Auditor::new(self.plan);
        let mut opened = Folder::open(options.folder, self.plan, &options.redo, &mut auditor)?;
        self.report_changes(&opened);
        let shard_numbers = options.shard.map(|shard| self.plan.shard_numbers(shard.count));
        let mut run = FolderRun { engine: self, options, shard_numbers, auditor: Some(auditor), entry: None };
        let mut repairs = 0;
        loop {
            let OpenedFolder { mut folder, remaining_work: remaining, statuses, .. } = opened;
            let is_wanted = &|index| run.is_in_share(index) && !run.is_withheld(index);
            let state = FolderState { folder: options.folder, remaining: &remaining, statuses: &statuses, is_wanted };
            scheduler.begin(&state)?;
            drop(statuses);
            match run.run_remaining(&mut folder, remaining, scheduler) {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => {}
                Err(StoreError::Disturbed(path)) if repairs < MOST_REPAIRS => {
                    let path = path.display();
                    self.observer.warning(format!("{path} was changed during the run; what it has lost runs again"));
                    std::thread::sleep(SETTLING_TIME);
                    repairs += 1;
                }
                Err(failure) => return Err(failure.into()),
            }
            // Cases have already run, so an error here is a failure of the run, and not an error in the input.
            opened = folder.reopen(self.plan).map_err(|cause| anyhow::anyhow!("cannot carry on: {cause}"))?;
        }
    }

    fn report_changes(&self, opened: &OpenedFolder) {
        if opened.lost_manifest {
            let warning = "manifest.json was missing or cut off, so it may no longer describe every earlier run";
            self.observer.warning(warning.into());
        }
        for name in &opened.newly_watched {
            self.observer.warning(format!(
                "the folder has no record of the sources of external:{name}, and takes them to be unchanged; \
                 if they are not, use --rerun external:{name}"
            ));
        }
        opened.lost_digits.iter().for_each(|loss| self.observer.warning(loss.to_string()));
        let Changes { retired, returned, retried, rerun, above_limits, unskipped, rounded } = opened.changes;
        for (rows, what) in [
            (retired, "moved to retired/, since the config or a file that it uses has changed"),
            (returned, "came back from retired/"),
            (retried, "hit a limit that may have been raised, and will run again"),
            (rerun, "dropped, to run again"),
            (
                above_limits,
                "may have needed more than the lowered limits, and moved to retired/; those cases run again",
            ),
            (unskipped, "had been skipped, and will be looked at again"),
            (rounded, "lost digits, and will run again"),
        ] {
            if rows > 0 {
                self.observer.note(format!("{} {what}", counted(rows, "row")));
            }
        }
    }
}

impl FolderRun<'_> {
    /// Runs the remaining work. Returns None if the folder must be read again before it can be completed.
    fn run_remaining<S: FolderScheduler>(
        &mut self,
        folder: &mut Folder,
        remaining: Vec<RemainingWork>,
        scheduler: &mut S,
    ) -> Result<Option<RunEnd>, StoreError> {
        let Engine { plan, pool, observer, stop } = self.engine;
        let (mut rows, mut to_run, mut planned) = (0, 0, 0);
        for (index, &work) in (0..).zip(&remaining) {
            let has_row = work != RemainingWork::Everything;
            let is_in_share = self.is_in_share(index);
            rows += u64::from(has_row);
            to_run += u64::from(is_in_share && work != RemainingWork::Nothing);
            // Rows of other shards that the folder happens to hold stay in it.
            planned += u64::from(is_in_share || has_row);
        }
        let share = self.options.shard.filter(|_| planned < plan.case_count().into());
        if let Some((label, run)) = self.options.label.zip(folder.manifest.runs.last_mut()) {
            run.label = label.into();
        }
        folder.manifest.planned_cases = planned;
        folder.manifest.shard = share.map(|shard| shard.to_string());

        let path = self.options.folder.display();
        if S::COVERS_ALL && to_run > 0 {
            let before =
                if to_run < planned { format!("; {} done before", grouped(planned - to_run)) } else { "".into() };
            let (count, jobs) = (counted(to_run, "case"), counted(pool.jobs(), "job"));
            observer.note(format!("running {count} on {jobs} into {path}{before}"));
        } else if S::COVERS_ALL && self.entry.is_none() {
            observer.note(format!("nothing to run: {path} has all {}", counted(planned, "case")));
        }
        let summary = match scheduler.next_round() {
            Some(first) => {
                self.auditor = None;
                self.record(folder, &remaining, first, scheduler)?
            }
            None => RoundsSummary { is_over: true, ..RoundsSummary::default() },
        };
        let done = if S::COVERS_ALL { planned - to_run + summary.finished } else { rows + summary.new_rows };
        let is_finished = if S::COVERS_ALL { done == planned } else { summary.is_over };
        if !is_finished {
            return Ok(Some(RunEnd::Stopped { reason: stop.reason(), done, planned }));
        } else if summary.has_invalidated_row {
            return Ok(None);
        }
        drop(remaining);
        folder.manifest.planned_cases = done;
        self.engine.complete_folder(folder, self.auditor.take()).map(|audit| Some(RunEnd::Complete(audit)))
    }

    fn is_withheld(&self, index: CaseIndex) -> bool {
        self.options.withheld.iter().any(|&withheld| {
            let name = &self.engine.plan.case(index).solver_handle().about.name;
            withheld == name || withheld == SolverName::of(name).without_params
        })
    }

    fn is_in_share(&self, index: CaseIndex) -> bool {
        let shard = self.options.shard.zip(self.shard_numbers.as_ref());
        (self.options.is_wanted)(index) && shard.is_none_or(|(own, all)| u32::from(all[index as usize]) == own.number)
    }

    /// Runs the rounds into the folder, and records the run in the manifest.
    fn record<S: FolderScheduler>(
        &mut self,
        folder: &mut Folder,
        remaining: &[RemainingWork],
        first: Round,
        scheduler: &mut S,
    ) -> Result<RoundsSummary, StoreError> {
        let entry = self.entry.unwrap_or_else(|| self.add_entry(&mut folder.manifest.runs, !S::COVERS_ALL));
        self.entry = Some(entry);
        folder.manifest.runs[entry].ended = None;
        folder.save_manifest()?;
        let dates_before = data_dates(&self.engine.plan.sweep);
        let run_id = folder.manifest.runs[entry].run_id.clone();
        let journal = folder.journal(&run_id, self.engine.pool.jobs());
        let (path, next_write) = (self.options.folder, Mutex::new(Instant::now()));
        let write_time_left = &|seconds| {
            let mut next_write = next_write.lock();
            if *next_write <= Instant::now() {
                *next_write = Instant::now() + TIME_LEFT_INTERVAL;
                store::write_time_left(path, seconds);
            }
        };
        let recorder = Recorder { journal: &journal, remaining, write_time_left };
        let (began, others_before) = (Instant::now(), platform::cpu_seconds_of_others());
        let summary = self.engine.run_rounds_from(first, scheduler, Some(recorder));
        let others =
            others_before.zip(platform::cpu_seconds_of_others()).filter(|_| began.elapsed() >= LEAST_LOAD_TIME);
        let other_load = others.map(|(before, after)| (after - before).max(0.0) / began.elapsed().as_secs_f64());
        journal.close()?;
        folder.manifest.runs[entry].other_load = other_load.map(|load| (100.0 * load).round() / 100.0);
        record_written_files(&self.engine.plan.sweep, &dates_before, &mut folder.manifest.runs[entry].written);
        folder.manifest.runs[entry].ended = Some(timestamp());
        folder.save_manifest()?;

        let programs = self.engine.plan.sweep.programs.iter();
        for name in programs.filter(|program| program.check_unchanged().is_err()).map(|program| &*program.about.name) {
            if !self.options.withheld.contains(&name) {
                let warning = format!("{name} changed during the run, so its rows may mix two versions; run again");
                self.engine.observer.warning(warning);
            }
        }
        Ok(summary)
    }

    fn add_entry(&self, runs: &mut Vec<RunEntry>, raced: bool) -> usize {
        let observer = self.engine.observer;
        let earlier_label = runs.last().map(|run| run.label.as_str()).filter(|label| !label.is_empty());
        let label = self.options.label.or(earlier_label).map(String::from);
        let label = label.unwrap_or_else(|| default_label(self.engine.plan.sweep.snapshot.folder()));
        let shard = self.options.shard.map(|shard| shard.to_string());
        let entry = RunEntry { label, shard, raced, ..run_entry(self.engine) };
        if !entry.optimised {
            observer.warning("this is a debug build, so its timings mean little; build with --release".into());
        }
        if let Some(earlier) = runs.last().filter(|earlier| !earlier.has_setup_of(&entry)) {
            let changes = describe_differences(earlier, &entry);
            observer.warning(format!("resuming with {changes}; the column `run_id` tells the runs' timings apart"));
        }
        runs.push(entry);
        runs.len() - 1
    }
}

/// The scheduler of `run`. It runs every case with work remaining, except those that `skip_after` skips.
struct SweepScheduler<'a> {
    plan: &'a Plan,
    /// Another folder of the sweep, whose rows also show which cases hit their limits.
    elsewhere: Option<&'a Path>,
    /// The cases that wait for no other case. The first round takes them all.
    free: Vec<CaseIndex>,
    curves: Curves,
    /// The position in the running order of each case that waits for smaller ones. Empty without `skip_after`.
    turns: Vec<Option<u32>>,
    statuses: Mutex<Vec<Option<Status>>>,
}

impl FolderScheduler for SweepScheduler<'_> {
    const COVERS_ALL: bool = true;

    fn begin(&mut self, &FolderState { remaining, statuses, is_wanted, .. }: &FolderState) -> anyhow::Result<()> {
        let plan = self.plan;
        self.free = plan.schedule(|index| remaining[index as usize] != RemainingWork::Nothing && is_wanted(index));
        if !plan.has_skips() {
            return Ok(());
        }
        let mut statuses = statuses.to_vec();
        if let Some(folder) = self.elsewhere {
            let others = plan.cases().filter(|case| statuses[case.index as usize].is_none() && !is_wanted(case.index));
            let others: IdMap<CaseId, CaseIndex> = others.map(|case| (case.case().id, case.index)).collect();
            read::<Results>(folder, |row, _| {
                if let Some(&index) = others.get(&row.case.id) {
                    statuses[index as usize] = Some(row.outcome.status);
                }
            })?;
        }
        self.curves = plan.curves();
        self.turns = vec![None; statuses.len()];
        let is_waiting = |case: CaseIndex| self.curves.holds(case) && statuses[case as usize].is_none();
        for (turn, &case) in (0..).zip(&self.free).filter(|&(_, &case)| is_waiting(case)) {
            self.turns[case as usize] = Some(turn);
        }
        self.free.retain(|&case| !is_waiting(case));
        self.statuses = statuses.into();
        Ok(())
    }
}

impl Scheduler for SweepScheduler<'_> {
    fn next_round(&mut self) -> Option<Round> {
        let decided = self.curves.decide(self.plan, self.statuses.get_mut());
        let mut take_turn = |case: CaseIndex| Some((self.turns[case as usize].take()?, case));
        let skip = Vec::from_iter(decided.skipped.into_iter().filter_map(&mut take_turn).map(|(_, case)| case));
        let mut released = Vec::from_iter(decided.released.into_iter().filter_map(take_turn));
        released.sort_unstable();
        let mut run = std::mem::take(&mut self.free);
        run.extend(released.into_iter().map(|(_, case)| case));
        Some(Round { run, skip }).filter(|round| round.run.len() + round.skip.len() > 0)
    }

    fn observe(&self, Finished { planned, outcome, .. }: &Finished) -> ControlFlow<()> {
        if let Some(outcome) = outcome.as_ref().filter(|_| !self.turns.is_empty()) {
            self.statuses.lock()[planned.index as usize] = Some(outcome.status);
        }
        ControlFlow::Continue(())
    }

    fn later_cases(&self) -> Option<Vec<CaseIndex>> {
        Some((0..).zip(&self.turns).filter(|(_, turn)| turn.is_some()).map(|(case, _)| case).collect())
    }

    fn likely_skips(&self, guess: &dyn Fn(CaseIndex) -> Status) -> Vec<CaseIndex> {
        let statuses = self.statuses.lock().clone();
        let mut skips = self.curves.clone().forecast_skips(statuses, guess).skipped;
        skips.retain(|&case| self.turns[case as usize].is_some());
        skips
    }
}

/// A manifest entry that describes this process, its machine and its pool.
fn run_entry(Engine { plan, pool, .. }: Engine) -> RunEntry {
    let (host, now) = (platform::host_name(), jiff::Timestamp::now());
    let unique = xxh3_64(format!("{host} {} {now}", std::process::id()).as_bytes());
    RunEntry {
        run_id: format!("run-{:012x}", unique >> 16),
        command: command_line(std::env::args_os().map(|word| word.to_string_lossy().into_owned())),
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("KNIGHTSWEEP_COMMIT").map(String::from),
        build: executable_hash().map_or("unknown".into(), |hash| format!("{hash:016x}")),
        compiler: option_env!("KNIGHTSWEEP_COMPILER").unwrap_or("unknown").into(),
        optimised: !cfg!(debug_assertions),
        host,
        os: platform::os_name(),
        platform: env!("KNIGHTSWEEP_CHOSEN_PLATFORM").into(),
        cpu: platform::cpu_name(),
        vector_instructions: platform::vector_instructions().into(),
        governor: platform::governors().join(" "),
        cpus: platform::usable_cpus(),
        started: timestamp(),
        jobs: pool.jobs(),
        pinned: pool.is_pinned,
        memory_limit: pool.memory(),
        config: plan.sweep.snapshot.config.clone(),
        ..RunEntry::default()
    }
}

/// The commit of the repository that holds a config's folder, or else the date.
fn default_label(folder: &Path) -> String {
    let git = Command::new("git").args(["rev-parse", "--short", "HEAD"]).current_dir(folder).output();
    match git.ok().filter(|output| output.status.success()) {
        Some(output) => String::from_utf8_lossy(&output.stdout).trim().into(),
        None => jiff::Timestamp::now().strftime("%F").to_string(),
    }
}

/// The current time in UTC, to the second, as in RFC 3339.
fn timestamp() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// The differences between two runs that affect their timings.
fn describe_differences(earlier: &RunEntry, now: &RunEntry) -> String {
    let facts = |run: &RunEntry| {
        [
            ("build", format!("{} {}", run.version, run.build)),
            ("CPU", format!("{}, {}", run.cpu, run.vector_instructions)),
            ("job count", format!("{}{}", run.jobs, if run.pinned { " pinned" } else { "" })),
        ]
    };
    let parts = izip!(earlier.differences(now), facts(earlier), facts(now)).filter(|&(differs, ..)| differs);
    parts.map(|(_, (what, was), (_, is))| format!("another {what} (was {was}; now {is})")).join(" and ")
}
