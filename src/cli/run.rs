//! `run`: runs or resumes a sweep.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::console::{self, Exit, FormatArg};
use super::plan::{Resources, load};
use super::progress::Meter;
use super::provenance::{differences, now_text, this_run};
use super::stopper::Stopper;
use super::summary::conclude;
use crate::input::{InputError, normal_name, parse_duration, unknown};
use crate::plan::{CaseIndex, Due, Plan, Shard};
use crate::run::{Pool, Record, Workload};
use crate::solver::Registry;
use crate::spell::{command_line, counted, grouped, spell_seconds};
use crate::store::{Changes, Folder, Journal, Opened, RunEntry, move_aside};

const SYNC_EVERY: Duration = Duration::from_millis(500);

/// Run a sweep, or carry on where it stopped
#[derive(Default, clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep run configs/quick.toml
  knightsweep run configs/overnight.toml --jobs 4 --stop-after 8h --out results/tuesday")]
pub(super) struct Args {
    /// The sweep's TOML file
    config: PathBuf,
    /// The results folder [default: results/<the config's stem>]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
    /// Keep each worker on one CPU
    #[arg(long)]
    pin: bool,
    /// Stop cleanly after this long, as in 8h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    stop_after: Option<Duration>,
    /// Drop this solver's rows and run its cases again; may be repeated
    #[arg(long, value_name = "SOLVER")]
    rerun: Vec<String>,
    /// Move the old folder aside, to DIR.old-N, and start from nothing
    #[arg(long)]
    fresh: bool,
    /// Run only share I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    output: FormatArg,
}

/// Which cases of its shard a run takes on.
pub(super) struct Scope<'a> {
    /// False for a case that is done elsewhere.
    pub is_wanted: &'a dyn Fn(CaseIndex) -> bool,
    /// The solvers that cannot run now. Their cases keep the folder unfinished.
    pub withheld: &'a [&'a str],
    pub how_to_resume: &'a str,
}

/// The results folder of a config, unless `--out` names another.
pub(super) fn default_folder(config: &Path) -> PathBuf {
    Path::new("results").join(config.file_stem().unwrap_or_default())
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let how_to_resume = format!("to resume, run: {}", resume_command());
    let stopper = Stopper::install(args.stop_after, format!("stopped; {how_to_resume}"))?;
    let plan = load(&args.config, registry)?;
    sweep(&args, &plan, &Scope { is_wanted: &|_| true, withheld: &[], how_to_resume: &how_to_resume }, &stopper, out)
}

pub(super) fn sweep(
    args: &Args,
    plan: &Plan,
    scope: &Scope,
    stopper: &Stopper,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let Scope { is_wanted, withheld, how_to_resume } = *scope;
    let rerun = args.rerun.iter().map(|name| solver_place(plan, name)).collect::<Result<Vec<_>, _>>()?;
    let (jobs, memory) = (args.resources.jobs(), args.resources.memory());
    let pool = args.resources.pool(jobs, args.pin)?;

    let path = args.out.clone().unwrap_or_else(|| default_folder(&args.config));
    if let Some(aside) = if args.fresh { move_aside(&path)? } else { None } {
        args.note(format!("moved the old folder to {}", aside.display()));
    }
    let Opened { mut folder, dues, changes, lost_manifest } = Folder::open(&path, plan, &rerun)?;
    if lost_manifest {
        console::warning("manifest.json was missing or cut off, so it may no longer describe every earlier run");
    }
    describe(&changes).into_iter().for_each(|line| args.note(line));

    let shard_numbers = args.shard.map(|shard| (shard.number as u16, plan.shard_numbers(shard.count)));
    let is_ours = |index: CaseIndex| {
        is_wanted(index) && shard_numbers.as_ref().is_none_or(|(own, all)| all[index as usize] == *own)
    };
    let due = |index: CaseIndex| dues[index as usize];
    let mut cases = plan.schedule(|index| due(index) != Due::Nothing && is_ours(index));
    // Rows of other shards that the folder happens to hold stay in it.
    let planned =
        (0..plan.case_count()).filter(|&index| is_ours(index) || due(index) != Due::Everything).count() as u64;
    folder.manifest.planned_cases = planned;
    folder.manifest.shard = args.shard.filter(|_| planned < plan.case_count().into()).map(|shard| shard.to_string());

    let (to_run, place) = (cases.len() as u64, path.display());
    cases.retain(|&index| withheld.iter().all(|&name| name != plan.case(index).contender().about.name));
    let meter = Meter::new(cases.len() as u64, args.quiet);
    if to_run == 0 {
        args.note(format!("nothing to run: {place} has all {}", counted(planned, "case")));
    } else {
        let resumed =
            if to_run < planned { format!("; {} done before", grouped(planned - to_run)) } else { String::new() };
        args.note(format!(
            "running {} on {} into {place}{resumed}",
            counted(to_run, "case"),
            counted(jobs as u64, "job")
        ));
        let entry = RunEntry {
            jobs,
            pinned: args.pin,
            memory_limit: memory,
            shard: args.shard.map(|shard| shard.to_string()),
            config: plan.sweep.snapshot.config.clone(),
            ..this_run()
        };
        let work = Workload { plan, cases: &cases, due: &due, interrupt: &stopper.interrupt };
        let done = execute(&mut folder, entry, &pool, &work, &meter)?;
        let used = plan.sweep.programs.iter().filter(|program| !withheld.contains(&&*program.about.name));
        for program in used.filter(|program| program.check_unchanged().is_err()) {
            let name = &program.about.name;
            console::warning(format!("{name} changed during the run, so its rows may mix two versions; run again"));
        }
        if let Some(exit) = (done < to_run).then(|| stopper.reason().unwrap_or(Exit::Resumable)) {
            let (done, planned) = (grouped(planned - to_run + done), counted(planned, "case"));
            console::note(format!("stopped with {done} of {planned} done; {how_to_resume}"));
            return Ok(exit);
        }
    }
    let exit = conclude(&mut folder, plan, &pool, (!args.quiet).then_some(args.output.format), out)?;
    let took = spell_seconds(meter.elapsed().as_secs_f64());
    args.note(format!("finished in {took}; next: {}", command_line(["knightsweep", "report", &place.to_string()])));
    Ok(if meter.had_fault() { Exit::Negative } else { exit })
}

impl Args {
    pub fn for_shard(folder: PathBuf, shard: Shard) -> Self {
        Self { out: Some(folder), shard: Some(shard), ..Self::default() }
    }

    fn note(&self, message: String) {
        if !self.quiet {
            console::note(message);
        }
    }
}

/// Runs the workload as a new run of the folder, and gives the number of cases that it finished.
fn execute(folder: &mut Folder, entry: RunEntry, pool: &Pool, work: &Workload, meter: &Meter) -> anyhow::Result<u64> {
    if !entry.optimised {
        console::warning("this is a debug build, so its timings mean little; build with --release");
    }
    let changed = folder.manifest.runs.last().map_or(Vec::new(), |earlier| differences(earlier, &entry));
    if !changed.is_empty() {
        console::warning(format!("resuming with {}; `run_id` tells the runs' timings apart", changed.join(" and ")));
    }
    let (run_id, place) = (entry.run_id.clone(), folder.manifest.runs.len());
    folder.manifest.runs.push(entry);
    folder.save_manifest()?;
    let mut done = 0;
    let appended = folder.append(&run_id, pool.jobs(), |journal| done = record_cases(journal, pool, work, meter));
    meter.clear();
    appended?;
    folder.manifest.runs[place].ended = Some(now_text());
    folder.save_manifest()?;
    Ok(done)
}

fn record_cases(journal: &Journal, pool: &Pool, work: &Workload, meter: &Meter) -> u64 {
    let sink = |worker: usize, record: Record| {
        let first = record.outcome.iter().filter(|outcome| outcome.status.is_failure()).map(|fault| (fault, ""));
        for (fault, when) in first.chain(record.late_fault.iter().map(|fault| (fault, " in a later sample"))) {
            meter.fault(|| format!("{}: {}{when}: {}", record.case.case(), fault.status.name(), fault.detail));
        }
        journal.append(worker, record);
    };
    let (mut done, mut synced) = (0, Instant::now());
    pool.run(work, sink, |progress| {
        if !journal.flush() {
            work.interrupt.store(true, SeqCst);
        }
        if synced.elapsed() >= SYNC_EVERY {
            journal.sync();
            synced = Instant::now();
        }
        done = progress.done;
        meter.show(progress);
    });
    done
}

fn solver_place(plan: &Plan, name: &str) -> Result<usize, InputError> {
    let names: Vec<&str> = plan.solvers.iter().map(|contender| contender.about.name.as_str()).collect();
    let place = names.iter().position(|known| normal_name(known) == normal_name(name));
    place.ok_or_else(|| unknown("solver of this sweep", name, &names))
}

fn describe(changes: &Changes) -> Vec<String> {
    let Changes { retired, returned, retried, rerun, above_limits } = *changes;
    let lines = [
        (retired, "moved to retired/, since the config no longer plans them"),
        (returned, "came back from retired/"),
        (retried, "hit a limit that may have been raised, and will run again"),
        (rerun, "dropped, to run again"),
        (above_limits, "ran under larger limits than the config has, and keep them; --rerun SOLVER redoes them"),
    ];
    lines.iter().filter(|(rows, _)| *rows > 0).map(|(rows, what)| format!("{} {what}", counted(*rows, "row"))).collect()
}

/// This command without the flags that would throw work away again.
fn resume_command() -> String {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.as_str() {
            "--rerun" => drop(words.next()),
            "--fresh" => {}
            _ if word.starts_with("--rerun=") => {}
            _ => kept.push(word),
        }
    }
    command_line(kept)
}
