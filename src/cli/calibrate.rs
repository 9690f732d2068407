//! `calibrate`: what parallel running does to a sweep's timings.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::console::{self, Exit, Format, FormatArg};
use super::plan::Resources;
use super::stopper::Stopper;
use crate::analysis::{Distortion, group_by, safe_jobs};
use crate::case::Problem;
use crate::config::{Sweep, parse_time_limit};
use crate::input::{InputError, refusal};
use crate::plan::{CaseIndex, Plan};
use crate::run::{Pool, sample_cases, time_under_load};
use crate::solver::Registry;
use crate::spell::{counted, spell_seconds};
use crate::table::{Cell, Table};

const ROUNDS: usize = 5;
/// The distortion that a published figure can bear.
const TOLERANCE: f64 = 0.05;
/// Long enough for the other workers to have woken.
const LEAST_SAMPLE: Duration = Duration::from_millis(2);

/// Measure how much parallel running distorts each solver's timing, and advise on --jobs
///
/// A sample of the cases is timed alone and on pools of 2, 4, 8 ... and all the jobs, in turns. Nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep calibrate configs/quick.toml
  knightsweep calibrate configs/overnight.toml --cases 30 --jobs 16 --pin")]
pub(super) struct Args {
    /// The sweep's TOML file
    config: PathBuf,
    /// Cases to sample for each solver
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    cases: u16,
    /// Picks the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Leave out the cases that take longer than this
    #[arg(long, value_name = "DURATION", default_value = "500ms", value_parser = parse_time_limit)]
    time_limit: Duration,
    #[command(flatten)]
    resources: Resources,
    /// Keep each worker on one CPU
    #[arg(long)]
    pin: bool,
    #[command(flatten)]
    output: FormatArg,
}

/// One solver on one pool.
struct Line<'a> {
    problem: Problem,
    solver: &'a str,
    jobs: usize,
    distortion: Option<Distortion>,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let most_jobs = args.resources.jobs();
    if most_jobs == 1 {
        return Err(refusal!("one job has nothing to be compared with; give --jobs 2 or more").into());
    }
    let stopper = Stopper::install(None, "stopped".into())?;
    let plan = shortened_plan(&args, registry)?;
    let sizes = std::iter::successors(Some(1), |&jobs| (jobs < most_jobs).then(|| most_jobs.min(2 * jobs)));
    let pools = sizes.map(|jobs| args.resources.pool(jobs, args.pin)).collect::<Result<Vec<_>, _>>()?;
    let sample = sample_cases(&plan, args.cases.into(), args.seed);
    let ratios = match measure(&plan, &sample, &pools, &stopper) {
        Ok(ratios) => ratios,
        Err(exit) => return Ok(exit),
    };

    let mut lines = Vec::new();
    let by_solver = group_by(sample, |&case| (plan.case(case).problem(), plan.case(case).solver_index()));
    for ((problem, solver), cases) in by_solver {
        for jobs in pools[1..].iter().map(Pool::jobs) {
            let distortion = Distortion::of(cases.iter().filter_map(|&case| ratios.get(&(jobs, case)).cloned()));
            lines.push(Line { problem, solver: &plan.solvers[solver].about.name, jobs, distortion });
        }
    }
    let measured = lines.iter().filter_map(|line| Some((line, line.distortion?)));
    let Some((line, worst)) = measured.clone().max_by(|(_, one), (_, other)| one.size().total_cmp(&other.size()))
    else {
        let limit = spell_seconds(args.time_limit.as_secs_f64());
        console::error(format!("no sampled case ended within {limit} and the config's own limit; raise them"));
        return Ok(Exit::Negative);
    };
    let advised = safe_jobs(measured.map(|(line, distortion)| (line.jobs, distortion)), TOLERANCE);
    let advice = format!(
        "The largest distortion is {:+.1}%, for {} on {} jobs.\n\
         For published figures use --jobs {advised}: the most at which every solver stays within {}% of its time alone.",
        100.0 * (worst.ratio - 1.0),
        line.solver,
        line.jobs,
        100.0 * TOLERANCE
    );
    args.output.format.write(&table(&lines, advised, args.output.format), out)?;
    match args.output.format {
        Format::Text => writeln!(out, "\n{advice}")?,
        _ => console::note(advice),
    }
    Ok(Exit::Done)
}

/// The config's plan, with one sample for each case and no long solve.
fn shortened_plan(args: &Args, registry: &Registry) -> Result<Plan, InputError> {
    let mut sweep = Sweep::load(&args.config, registry)?;
    for settings in sweep.blocks.iter_mut().map(|block| &mut block.settings) {
        settings.repeats = 1;
        settings.min_sample = settings.min_sample.max(LEAST_SAMPLE);
        settings.limits.time = settings.limits.time.min(args.time_limit);
    }
    Plan::new(sweep)
}

/// For each pool's size and case, its time there over its time on the first pool, from each round.
fn measure(
    plan: &Plan,
    sample: &[CaseIndex],
    pools: &[Pool],
    stopper: &Stopper,
) -> Result<HashMap<(usize, CaseIndex), Vec<f64>>, Exit> {
    let time = |pool: &Pool, cases: &[CaseIndex]| {
        let times = time_under_load(pool, plan, cases, &stopper.interrupt);
        stopper.interrupt.store(false, SeqCst);
        stopper.reason().map_or(Ok((pool.jobs(), times)), Err)
    };
    console::note(format!("trying {}", counted(sample.len() as u64, "case")));
    let (_, trial) = time(&pools[pools.len() - 1], sample)?;
    let cases: Vec<_> = sample.iter().copied().filter(|case| trial.contains_key(case)).collect();
    let mut ratios = HashMap::<_, Vec<f64>>::new();
    for round in 1..=ROUNDS {
        console::note(format!("round {round} of {ROUNDS}, on the {} that ended in time", cases.len()));
        // Each pool takes its turn to go first, so that drift favours none.
        let turns = pools.iter().cycle().skip(round).take(pools.len());
        let times: BTreeMap<_, _> = turns.map(|pool| time(pool, &cases)).collect::<Result<_, _>>()?;
        for (&jobs, loaded) in times.range(2..) {
            for (case, alone) in &times[&1] {
                ratios.entry((jobs, *case)).or_default().extend(loaded.get(case).map(|time| time / alone));
            }
        }
    }
    Ok(ratios)
}

fn table(lines: &[Line], advised: usize, format: Format) -> Table {
    let figures: &[&str] = match format {
        Format::Text => &["time against alone", "95% interval"],
        _ => &["time_ratio", "ratio_low", "ratio_high", "advised_jobs"],
    };
    let mut table = Table::new(["problem", "solver", "jobs", "cases"].iter().chain(figures).copied());
    for &Line { problem, solver, jobs, distortion } in lines {
        let (ratio, interval) = (distortion.map(|it| it.ratio), distortion.and_then(|it| it.interval));
        let cases = distortion.map_or(0, |it| it.cases as u64);
        let head: [Cell; 4] = [problem.name().into(), solver.into(), (jobs as u64).into(), cases.into()];
        table.push(head.into_iter().chain(match format {
            Format::Text => vec![
                ratio.map(|ratio| format!("{ratio:.3}x")).into(),
                interval.map(|it| format!("{:.3} to {:.3}", it.low, it.high)).into(),
            ],
            _ => {
                let (low, high) = interval.map(|it| (it.low, it.high)).unzip();
                vec![ratio.into(), low.into(), high.into(), (advised as u64).into()]
            }
        }));
    }
    table
}
