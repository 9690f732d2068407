//! `plan`: what a sweep would run.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;

use super::console::{self, Exit, Format, FormatArg};
use crate::case::Problem;
use crate::config::Sweep;
use crate::input::{InputError, parse_integer, parse_size, refusal};
use crate::plan::Plan;
use crate::platform;
use crate::run::{Pool, Referees, memory_needed};
use crate::solver::Registry;
use crate::spell::{counted, grouped, spell_seconds, spell_size};
use crate::table::Table;

const MAX_JOBS: u64 = 4096;
/// About what a line of either CSV takes beside its shape and its solver.
const LINE_BYTES: u64 = 115;

/// Show a sweep's cases and what they could cost, and run nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep plan configs/overnight.toml --jobs 8")]
pub(super) struct Args {
    /// The sweep's TOML file
    config: PathBuf,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    output: FormatArg,
}

/// The flags for how much of the machine a sweep takes.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct Resources {
    /// Cases to run at once [default: the CPUs that this process may use]
    #[arg(short, long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<usize>,
    /// Memory for the cases in flight, as in 4GB [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

impl Resources {
    pub fn jobs(self) -> usize {
        self.jobs.unwrap_or_else(platform::usable_cpus)
    }

    pub fn memory(self) -> u64 {
        self.memory.unwrap_or_else(platform::usable_memory)
    }

    pub fn pool(self, jobs: usize, pin: bool) -> anyhow::Result<Pool> {
        Pool::new(jobs, self.memory(), pin).context("cannot start the workers; try fewer --jobs, or no --pin")
    }
}

fn parse_jobs(text: &str) -> Result<usize, InputError> {
    match parse_integer(text)? {
        0 => Err(refusal!("0 jobs would run nothing; give a number from 1 up")),
        jobs @ ..=MAX_JOBS => Ok(jobs as usize),
        _ => Err(refusal!("{text} is past the limit of {MAX_JOBS} jobs")),
    }
}

fn parse_memory(text: &str) -> Result<u64, InputError> {
    Some(parse_size(text)?)
        .filter(|&bytes| bytes > 0)
        .ok_or_else(|| refusal!("no case fits in 0 bytes; give, say, 4GB"))
}

/// Reads and plans a config, and prints its warnings.
pub(super) fn load(config: &Path, registry: &Registry) -> Result<Plan, InputError> {
    let plan = Plan::new(Sweep::load(config, registry)?)?;
    plan.warnings().into_iter().for_each(console::warning);
    Ok(plan)
}

/// What some cases could cost.
#[derive(Default)]
struct Cost {
    cases: u64,
    worst_seconds: f64,
    largest_bytes: u64,
    too_large: u64,
    disk_bytes: u64,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let plan = load(&args.config, registry)?;
    let (jobs, memory) = (args.resources.jobs(), args.resources.memory());
    let (by_solver, total) = costs(&plan, memory);
    let table = solver_table(&plan, &by_solver, args.output.format);
    let (skipped, worst_seconds) = (&plan.skipped, total.worst_seconds / total.cases.min(jobs as u64) as f64);
    let lines = plan.sweep.snapshot.lines();
    let blocks = plan.sweep.blocks.iter().map(|block| (block, lines.at(block.span.start)));
    match args.output.format {
        Format::Csv => table.write_csv(out)?,
        Format::Json => {
            let blocks = blocks.map(|(block, line)| {
                let axes: serde_json::Map<_, _> =
                    block.axes().into_iter().map(|(key, values)| (key.into(), values.into())).collect();
                json!({ "problem": block.problem.name(), "line": line, "axes": axes })
            });
            let object = json!({
                "cases": total.cases,
                "blocks": blocks.collect::<Vec<_>>(),
                "solvers": table.json_rows().collect::<Vec<_>>(),
                "skipped": { "missing_starts": skipped.missing_starts, "filtered": skipped.filtered, "repeated": skipped.repeated },
                "jobs": jobs,
                "worst_case_s": worst_seconds,
                "memory_bytes": total.largest_bytes,
                "cases_past_memory": total.too_large,
                "disk_bytes": total.disk_bytes,
            });
            writeln!(out, "{object}")?;
        }
        Format::Text => {
            for (block, line) in blocks {
                writeln!(out, "[[{}]] at line {line}", block.problem)?;
                block.axes().into_iter().try_for_each(|(key, values)| writeln!(out, "  {key:12}{values}"))?;
                writeln!(out)?;
            }
            table.write_text(out)?;
            writeln!(out, "\ncases    {}", grouped(total.cases))?;
            skipped.reasons().into_iter().try_for_each(|reason| writeln!(out, "skipped  {reason}"))?;
            let (worst, jobs) = (spell_seconds(worst_seconds), counted(jobs as u64, "job"));
            writeln!(out, "time     {worst} on {jobs} in the worst case, where every sample takes its whole limit")?;
            writeln!(
                out,
                "memory   {} for the largest case, of {} allowed",
                spell_size(total.largest_bytes),
                spell_size(memory)
            )?;
            if total.too_large > 0 {
                writeln!(out, "         {} will not fit, and end as memory_limit", counted(total.too_large, "case"))?;
            }
            writeln!(
                out,
                "disk     about {}, and as much again while the rows are put in order",
                spell_size(total.disk_bytes)
            )?;
        }
    }
    Ok(Exit::Done)
}

/// The cost of each problem's solvers, and of the whole.
fn costs(plan: &Plan, memory: u64) -> (BTreeMap<(Problem, usize), Cost>, Cost) {
    let (mut by_solver, mut total) = (BTreeMap::<_, Cost>::new(), Cost::default());
    let mut board = None;
    let referees: Vec<_> = plan.solvers.iter().map(|contender| Referees::of(&contender.about)).collect();
    for case in plan.cases() {
        let (task, settings, columns) = (case.task(case.board(&mut board)), case.settings(), case.case());
        let bytes = memory_needed(case.contender(), &task, referees[case.solver_index()]);
        let line = LINE_BYTES + (columns.instance.board_shape.len() + columns.variant.solver.len()) as u64;
        for cost in [by_solver.entry((task.problem, case.solver_index())).or_default(), &mut total] {
            cost.cases += 1;
            cost.worst_seconds += settings.worst_seconds();
            cost.largest_bytes = cost.largest_bytes.max(bytes);
            cost.too_large += u64::from(bytes > memory);
            cost.disk_bytes += line * u64::from(1 + settings.repeats);
        }
    }
    (by_solver, total)
}

fn solver_table(plan: &Plan, by_solver: &BTreeMap<(Problem, usize), Cost>, format: Format) -> Table {
    let is_text = format == Format::Text;
    let costs = if is_text { ["worst-case time", "memory"] } else { ["worst_case_s", "memory_bytes"] };
    let mut table = Table::new(["problem", "solver", "cases"].into_iter().chain(costs));
    for (&(problem, solver), cost) in by_solver {
        let head = [problem.name().into(), plan.solvers[solver].about.name.as_str().into(), cost.cases.into()];
        table.push(head.into_iter().chain(if is_text {
            [spell_seconds(cost.worst_seconds).into(), spell_size(cost.largest_bytes).into()]
        } else {
            [cost.worst_seconds.into(), cost.largest_bytes.into()]
        }));
    }
    table
}
