//! The `plan` command, which prints what a sweep would run and what that could cost.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use itertools::Itertools;
use serde_json::json;

use super::console::{self, Exit, Format, FormatArg};
use super::pilot;
use super::progress::{ProgressBar, Verbosity, stop_token};
use crate::board::{End, MoveOrder, ShapeName};
use crate::config::{Block, Integers, ListedBoard, Sizes, Sweep, parse_time_limit};
use crate::experiment::{Engine, EstimateRange, PilotEstimates};
use crate::plan::{Cost, Costs, Plan, distinct_values};
use crate::runner::{Pool, memory_needed, platform};
use crate::solver::{Problem, Registry};
use crate::store::check_for_run;
use crate::text::table::{Table, row};
use crate::text::{
    InputError, counted, ensure, format_duration, format_seconds, format_size, grouped, parse_duration, parse_size,
    parse_within,
};

const MAX_JOBS: u64 = 4096;
/// A list with more values than this shows only its first few and its last.
const MOST_SHOWN: usize = 16;

/// Show a sweep's cases and what they could cost, writing nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep plan configs/overnight.toml --jobs 8
  knightsweep plan configs/overnight.toml --pilot 1min --stop-after 8h")]
pub(super) struct Args {
    /// The sweep's TOML file
    config: PathBuf,
    /// Run a sample of the cases for this long, programs included, and estimate the real time and disk
    #[arg(long, value_name = "DURATION", value_parser = parse_time_limit)]
    pilot: Option<Duration>,
    /// Say whether the sweep would end within this time
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    stop_after: Option<Duration>,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    output: FormatArg,
}

/// The flags for how much of the machine a sweep takes.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct Resources {
    /// Cases to run at once [default: the CPUs that this process may use]
    #[arg(short, long, value_name = "N", value_parser = |text: &str| parse_within::<usize>(text, 1..=MAX_JOBS, "jobs"))]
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
        let pool = Pool::new(jobs, self.memory(), pin);
        let pool = pool.context("cannot start the workers; try fewer --jobs, or no --pin")?;
        if pool.contested > 0 {
            let workers = counted(pool.contested, "worker");
            console::warning(format!(
                "{workers} must share a CPU with another pinned run, which spoils times; give each run fewer --jobs"
            ));
        }
        Ok(pool)
    }
}

pub(super) fn parse_memory(text: &str) -> Result<u64, InputError> {
    let bytes = parse_size(text)?;
    ensure!(bytes > 0, "no case fits in 0 bytes; give, say, 4GB");
    Ok(bytes)
}

/// Reads and plans a config, and prints its warnings.
pub(super) fn load(config: &Path, registry: &Registry) -> Result<Plan, InputError> {
    let plan = Plan::new(Sweep::load(config, registry)?)?;
    plan.warnings().into_iter().for_each(console::warning);
    Ok(plan)
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let plan = load(&args.config, registry)?;
    if let Err(cause) = check_for_run(&plan, None) {
        console::warning(format!("`run` would refuse this sweep here: {cause}"));
    }
    let memory = args.resources.memory();
    let costs = plan.costs(memory, |solver, task| memory_needed(&plan.solvers[solver], task));
    let jobs = args.resources.jobs();
    let mut pilot = None;
    if let Some(time) = args.pilot {
        let stop = &stop_token(None, "stopped".into(), drop)?;
        let pool = &args.resources.pool(jobs, false)?;
        let engine = Engine { plan: &plan, pool, stop, observer: &ProgressBar::new(Verbosity::Notes) };
        match engine.pilot(time, registry)? {
            Ok(estimates) => pilot = Some(estimates),
            Err(reason) => return Ok(reason.into()),
        }
    }
    if let Some(unknown) = pilot.as_ref().map(|pilot| pilot.cases_unknown).filter(|&cases| cases > 0) {
        let unknown = counted(unknown, "case");
        console::warning(format!(
            "the pilot never came to the solvers of {unknown}, which only its upper bound covers; give it longer"
        ));
    }
    let summary = Summary { plan: &plan, costs, jobs, memory, pilot };
    let fit = args.stop_after.map(|stop_after| pilot::fit(summary.seconds(), stop_after));
    match args.output.format {
        Format::Text => summary.write_text(out)?,
        Format::Json => writeln!(out, "{}", summary.json(fit.as_ref().map(|(fits, _)| *fits)))?,
        Format::Csv => Format::Csv.write(&summary.solver_table(Format::Csv), out)?,
    }
    out.flush()?;
    match fit {
        Some((Some(true), message)) => console::note(message),
        Some((_, message)) if args.pilot.is_none() => console::warning(message + "; --pilot 1min would tell"),
        Some((_, message)) => console::warning(message),
        None => {}
    }
    Ok(Exit::Done)
}

/// All that `plan` prints: a sweep's cases, and their cost with the given jobs and memory.
struct Summary<'a> {
    plan: &'a Plan,
    costs: Costs,
    jobs: usize,
    memory: u64,
    pilot: Option<PilotEstimates>,
}

impl Summary<'_> {
    /// The wall time. Without a pilot, only its worst case is known.
    fn seconds(&self) -> EstimateRange {
        let worst = EstimateRange { high: self.worst_seconds(), ..EstimateRange::default() };
        self.pilot.as_ref().map_or(worst, |pilot| pilot.total.seconds)
    }

    fn worst_seconds(&self) -> f64 {
        let total = self.costs.total;
        total.worst_seconds / total.cases.min(self.jobs as u64) as f64
    }

    /// Each block with its line in the config.
    fn blocks(&self) -> impl Iterator<Item = (&Block, usize)> {
        let lines = self.plan.sweep.snapshot.lines();
        self.plan.sweep.blocks.iter().map(move |block| (block, lines.at(block.span.start)))
    }

    /// `fits` is `None` without `--stop-after`, and `Some(None)` if it is unknown whether the sweep would end in time.
    fn json(&self, fits: Option<Option<bool>>) -> serde_json::Value {
        let total = self.costs.total;
        let skipped = &self.plan.skipped;
        let blocks = self.blocks().map(|(block, line)| {
            let axes: serde_json::Map<_, _> =
                describe_axes(block).into_iter().map(|(key, values)| (key.into(), values.into())).collect();
            json!({ "problem": block.problem.name(), "line": line, "axes": axes })
        });
        let mut object = json!({
            "cases": total.cases,
            "blocks": blocks.collect::<Vec<_>>(),
            "solvers": self.solver_table(Format::Json).json_rows().collect::<Vec<_>>(),
            "skipped": {
                "missing_starts": skipped.missing_starts,
                "filtered": skipped.filtered,
                "repeated": skipped.repeated,
                "missing_ends": skipped.missing_ends,
            },
            "jobs": self.jobs,
            "worst_case_s": self.worst_seconds(),
            "memory_bytes": total.largest_bytes,
            "cases_past_memory": total.too_large,
            "disk_bytes": total.disk_bytes,
        });
        for (name, value) in self.pilot.iter().flat_map(pilot::fields) {
            object[name] = value;
        }
        if let Some(fits) = fits {
            object["fits"] = fits.into();
        }
        object
    }

    fn write_text(&self, out: &mut dyn Write) -> anyhow::Result<()> {
        for (block, line) in self.blocks() {
            writeln!(out, "[[{}]] at line {line}", block.problem)?;
            for (key, values) in describe_axes(block) {
                writeln!(out, "  {key:12}{values}")?;
            }
            writeln!(out)?;
        }
        write!(out, "{}", self.solver_table(Format::Text).text())?;
        let Cost { cases, largest_bytes, too_large, disk_bytes, .. } = self.costs.total;
        writeln!(out, "\ncases    {}", grouped(cases))?;
        for reason in self.plan.skipped.reasons() {
            writeln!(out, "skipped  {reason}")?;
        }
        let worst = format_seconds(self.worst_seconds());
        let jobs = counted(self.jobs, "job");
        writeln!(out, "time     {worst} on {jobs} in the worst case, where every sample takes its whole limit")?;
        let [largest, allowed, disk] = [largest_bytes, self.memory, disk_bytes].map(format_size);
        writeln!(out, "memory   {largest} for the largest case, of {allowed} allowed")?;
        if too_large > 0 {
            let about = if self.costs.is_sampled { "about " } else { "" };
            writeln!(out, "         {about}{} will not fit, and end as memory_limit", counted(too_large, "case"))?;
        }
        writeln!(out, "disk     about {disk}, and as much again while the rows are put in order")?;
        if let Some(estimates) = &self.pilot {
            pilot::write_text(estimates, &jobs, out)?;
        }
        Ok(())
    }

    fn solver_table(&self, format: Format) -> Table {
        let is_text = format == Format::Text;
        let [time, memory] = if is_text { ["worst-case time", "memory"] } else { ["worst_case_s", "memory_bytes"] };
        let mut table = Table::new(["problem", "solver", "cases", time, memory]);
        table.columns.extend(self.pilot.iter().flat_map(|_| pilot::columns(format)).map(|&name| name.into()));
        for (&(problem, solver), cost) in &self.costs.by_solver {
            let [time, memory] = if is_text {
                [format_seconds(cost.worst_seconds).into(), format_size(cost.largest_bytes).into()]
            } else {
                [cost.worst_seconds.into(), cost.largest_bytes.into()]
            };
            let needs =
                self.pilot.iter().map(|pilot| pilot.by_solver.get(&(problem, solver)).copied().unwrap_or_default());
            let estimated = needs.flat_map(|needs| pilot::cells(needs, format));
            let solver = self.plan.solvers[solver].about.name.as_str();
            table.push(row![problem.name(), solver, cost.cases].into_iter().chain([time, memory]).chain(estimated));
        }
        table
    }
}

/// Each key that bears on the cases of a planned block, with its values as text.
fn describe_axes(block: &Block) -> Vec<(&'static str, String)> {
    let mut axes = Vec::new();
    let unused: Vec<_> = block.unused_axes().collect();
    let mut add = |key, values: &dyn Fn() -> String| {
        if !unused.contains(&key) {
            axes.push((key, values()));
        }
    };
    if block.pieces.iter().any(|piece| !piece.is_knight()) {
        add("pieces", &|| comma_list(&block.pieces));
    }
    add("shapes", &|| abridged(block.shapes.len(), |index| block.shapes[index].to_string()));
    match &block.sizes {
        Sizes::Product { m, n } => {
            if let Some(m) = m {
                add("m", &|| format_integers(m));
            }
            add("n", &|| format_integers(n));
        }
        Sizes::Listed(all) => add("boards", &|| abridged(all.len(), |index| format_board(&all[index]))),
    }
    add("board_seeds", &|| format_integers(&block.board_seeds));
    add("starts", &|| format_squares(&block.starts));
    match block.problem {
        Problem::Probability => add("k", &|| format_integers(&block.ks)),
        _ => add("closed", &|| comma_list(&block.closed)),
    }
    if block.ends != [End::Any] {
        add("ends", &|| format_squares(&block.ends));
    }
    add("solvers", &|| comma_list(&block.solver_names));
    for param in block.params.iter().filter(|param| param.is_used) {
        let values = &param.values;
        add("params", &|| format!("{} = {}", param.name, abridged(values.len(), |index| values[index].to_string())));
    }
    add("orders", &|| format_axis(&block.orders, |rank| MoveOrder::from_rank(rank as u32).to_string()));
    add("seeds", &|| format_integers(&block.seeds));
    if let Some(condition) = &block.filter {
        add("where", &|| condition.text.clone());
    }
    let settings = block.settings;
    add("repeats", &|| settings.repeats.to_string());
    add("time_limit", &|| format_duration(settings.limits.time));
    if let Some(nodes) = settings.limits.nodes {
        add("node_limit", &|| grouped(nodes));
    }
    if let Some(sizes) = settings.skip_after {
        add("skip_after", &|| sizes.to_string());
    }
    axes
}

fn format_board(listed: &ListedBoard) -> String {
    match listed {
        ListedBoard::Sides(sides) => format!("{}x{}", sides.rows, sides.cols),
        ListedBoard::Mask(mask) => ShapeName::Mask(&mask.stem).to_string(),
    }
}

/// Squares are separated by spaces, since a square may have a comma of its own.
fn format_squares(all: &[impl Display]) -> String {
    all.iter().join("  ")
}

fn format_integers(values: &Integers) -> String {
    format_axis(values, |value| value.to_string())
}

fn comma_list(values: impl IntoIterator<Item: Display>) -> String {
    values.into_iter().join(", ")
}

fn format_axis(values: &Integers, format: impl Fn(u64) -> String) -> String {
    let values = distinct_values(values);
    abridged(values.len(), |index| format(values[index]))
}

fn abridged(len: usize, format: impl Fn(usize) -> String) -> String {
    if len <= MOST_SHOWN {
        return comma_list((0..len).map(format));
    }
    format!("{}, ..., {} ({} values)", comma_list((0..4).map(&format)), format(len - 1), grouped(len))
}
