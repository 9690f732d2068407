//! `duel` and `calibrate`, which time a config's cases without writing a results folder.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::console::{self, Exit, Format, FormatArg};
use super::plan::{Resources, load};
use super::progress::{ProgressBar, Verbosity, stop_token};
use super::stored::parse_threshold;
use crate::analysis::stats::Interval;
use crate::analysis::{SpeedVerdict, safe_jobs};
use crate::config::{Sweep, parse_time_limit};
use crate::experiment::duel::{Contest, ContestResult, DuelOptions, Opponents};
use crate::experiment::{Calibration, Engine, PoolTiming, build_programs};
use crate::output::duel::DuelReport;
use crate::output::{Inputs, Output};
use crate::plan::Plan;
use crate::solver::Registry;
use crate::text::table::{Table, row};
use crate::text::{InputError, bail, format_duration, input_error};

/// Time solvers in turns on one CPU, to tell whether one is slower
///
/// Each solver and the baseline take short turns on the config's cases until the ratio of their times is known to the
/// precision asked, or the time is up. The exit status is 1 if a solver is slower than the baseline, or an answer is
/// wrong.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep duel sweep.toml --baseline external:old
  knightsweep duel sweep.toml --against ../main/target/release/knightsweep --threshold 3%")]
pub(super) struct DuelArgs {
    /// The sweep's TOML file
    config: PathBuf,
    /// The solver to measure the others against; may be repeated, one for each problem [default: the first named]
    #[arg(long, value_name = "SOLVER")]
    baseline: Vec<String>,
    /// Measure each built-in solver against itself in this other build of knightsweep
    #[arg(long, value_name = "BINARY", conflicts_with = "baseline")]
    against: Option<PathBuf>,
    /// Stop when the confidence interval of the ratio is this narrow, from end to end
    #[arg(long, value_name = "CHANGE", default_value = "0.5%", value_parser = parse_precision)]
    precision: f64,
    /// The change of speed to tolerate: `slower` and `faster` need the whole interval beyond it
    #[arg(long, value_name = "CHANGE", default_value = "0%", value_parser = parse_threshold)]
    threshold: f64,
    /// Stop after this long at the latest, not counting the programs' builds
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = parse_time_limit)]
    stop_after: Duration,
    /// The clock to compare
    #[arg(long, value_enum, default_value_t)]
    measure: Clock,
    /// Save every measured time in this CSV file
    #[arg(long, value_name = "FILE")]
    samples: Option<PathBuf>,
    /// Seed for the order of the cases and of the turns
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: FormatArg,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Clock {
    /// CPU time
    #[default]
    Time,
    /// Wall-clock time, for programs that wait
    Wall,
}

fn parse_precision(text: &str) -> Result<f64, InputError> {
    let factor = Some(parse_threshold(text)?).filter(|&factor| factor > 1.0);
    factor.ok_or_else(|| input_error!("no interval is as narrow as `{text}`; give a precision above 0, such as 0.5%"))
}

/// Checks the file for `--samples` before the duel, so that a bad path costs no time.
fn samples_file(path: &Path, plan: &Plan, other_build: Option<&Path>) -> Result<Output, InputError> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
        bail!("--samples writes a CSV, and would overwrite {}; name a .csv file", path.display());
    }
    let mut inputs = Inputs::of_sweep(&plan.sweep);
    if let Some(binary) = other_build {
        inputs.add(binary, "the other build");
    }
    Output::named(path, &inputs)
}

pub(super) fn duel(args: DuelArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let stop = stop_token(None, "stopped".into(), drop)?;
    let plan = load(&args.config, registry)?;
    let progress_bar = ProgressBar::new(Verbosity::Notes);
    let samples = args.samples.map(|path| samples_file(&path, &plan, args.against.as_deref())).transpose()?;
    let other_build = args.against.as_ref().map(|binary| binary.display().to_string());
    let opponents = args.against.map_or(Opponents::Baselines(args.baseline), Opponents::Build);
    if other_build.is_none() {
        build_programs(&plan.sweep, &stop, &progress_bar)?;
    }
    let DuelArgs { precision, threshold, seed, .. } = args;
    let options =
        DuelOptions { precision, threshold, time: args.stop_after, is_by_wall: args.measure == Clock::Wall, seed };
    let pool = Resources::default().pool(1, false)?;
    let duel = Engine { plan: &plan, pool: &pool, stop: &stop, observer: &progress_bar }.duel(&opponents, options)?;
    let standings = Vec::from_iter(duel.contests.iter().map(Contest::standing));
    let report = DuelReport { duel: &duel, standings: &standings, other_build: other_build.as_deref() };
    // The samples are saved even if printing fails, as it does when stdout is a pipe that `head` has closed.
    let printed = print_duel(&report, args.output.format, out);
    if let Some(samples) = samples {
        samples.write(|file| report.write_samples(&mut BufWriter::new(file)))?;
    }
    printed?;
    let is_negative = |standing: &ContestResult| standing.verdict == SpeedVerdict::Slower || standing.has_fault();
    Ok(stop.reason().map_or(Exit::negative_if(standings.iter().any(is_negative)), Exit::from))
}

fn print_duel(report: &DuelReport, format: Format, out: &mut dyn Write) -> anyhow::Result<()> {
    match format {
        Format::Text => write!(out, "{}", report.document().text())?,
        format => {
            format.write(&report.table(), out)?;
            report.caveats().into_iter().for_each(console::note);
        }
    }
    Ok(out.flush()?)
}

/// The largest relative change of a time that is acceptable in a published figure.
const TOLERANCE: f64 = 0.05;

/// Measure how parallel running distorts times, and advise on --jobs
///
/// A sample of the cases is timed alone and on pools of 2, 4, 8 ... and all the jobs, in turns. Nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep calibrate configs/quick.toml
  knightsweep calibrate configs/overnight.toml --cases 30 --jobs 16 --pin")]
pub(super) struct CalibrateArgs {
    /// The sweep's TOML file
    config: PathBuf,
    /// The number of cases to sample for each solver
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    cases: u16,
    /// Seed for the choice of cases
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

pub(super) fn calibrate(args: CalibrateArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let most_jobs = args.resources.jobs();
    if most_jobs == 1 {
        bail!("one job has nothing to be compared with; give --jobs 2 or more");
    }
    let stop = stop_token(None, "stopped".into(), drop)?;
    let sweep = Sweep::load(&args.config, registry)?;
    let progress_bar = ProgressBar::new(Verbosity::Notes);
    build_programs(&sweep, &stop, &progress_bar)?;
    let calibration = Calibration::new(sweep, args.time_limit, args.cases.into(), args.seed)?;
    let sizes = std::iter::successors(Some(1), |&jobs| (jobs < most_jobs).then(|| most_jobs.min(2 * jobs)));
    let pools = sizes.map(|jobs| args.resources.pool(jobs, args.pin)).collect::<Result<Vec<_>, _>>()?;
    let lines = match calibration.measure(&pools, &stop, &progress_bar) {
        Ok(lines) => lines,
        Err(reason) => return Ok(reason.into()),
    };
    let measured = lines.iter().filter_map(|line| Some((line, line.distortion?)));
    let Some((line, worst)) = measured.clone().max_by(|(_, one), (_, other)| one.size().total_cmp(&other.size()))
    else {
        let limit = format_duration(args.time_limit);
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
    args.output.format.write(&calibration_table(&lines, advised, args.output.format), out)?;
    match args.output.format {
        Format::Text => writeln!(out, "\n{advice}")?,
        _ => console::note(advice),
    }
    Ok(Exit::Done)
}

fn calibration_table(lines: &[PoolTiming], advised: usize, format: Format) -> Table {
    let figures: &[&str] = match format {
        Format::Text => &["time against alone", "95% interval"],
        _ => &["time_ratio", "ratio_low", "ratio_high", "advised_jobs"],
    };
    let mut table = Table::new(["problem", "solver", "jobs", "cases"].iter().chain(figures).copied());
    for &PoolTiming { problem, solver, jobs, distortion } in lines {
        let (ratio, interval) = (distortion.map(|it| it.ratio), distortion.and_then(|it| it.interval));
        let [low, high] = Interval::ends(interval);
        let figures = match format {
            Format::Text => {
                row![ratio.map(|it| format!("{it:.3}x")), interval.map(|it| format!("{:.3} to {:.3}", it.low, it.high))]
            }
            _ => row![ratio, low, high, advised],
        };
        table.push([row![problem.name(), solver, jobs, distortion.map_or(0, |it| it.cases)], figures].concat());
    }
    table
}
