//! `compare`, `grade` and `diff`, which read results folders, and the flags that select and format their rows.

use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::console::{self, Exit, Format};
use super::run::parse_name;
use crate::analysis::{
    self, CaseColumn, CaseSummary, Comparison, Dataset, Diff, LoadedFolder, Measure, labelled_manifests,
    refuse_unknown_values,
};
use crate::output::changes::History;
use crate::output::{Document, comparison, disturbances, grades};
use crate::solver::SolverName;
use crate::text::{InputError, bail, input_error};

/// A results folder, and the part of it to look at.
#[derive(clap::Args)]
pub(super) struct SelectionArgs {
    /// A results folder, finished or not
    #[arg(value_parser = super::run::parse_folder)]
    pub dir: PathBuf,
    /// The solver to measure the others against; may be repeated, one for each problem [default: the first]
    #[arg(long, value_name = "SOLVER", value_delimiter = ',')]
    baseline: Vec<String>,
    #[command(flatten)]
    pub rows: WhereArg,
    #[command(flatten)]
    pub names: RenameArg,
}

#[derive(clap::Args)]
pub(super) struct RenameArg {
    /// Show a solver under another name, as in 'warnsdorff:roth=Roth'; may be repeated
    #[arg(long, value_name = "SOLVER=TEXT")]
    pub rename: Vec<String>,
}

impl RenameArg {
    pub fn apply(&self, data: &mut Dataset) -> Result<(), InputError> {
        self.rename.iter().try_for_each(|pair| {
            let unreadable = || input_error!("`{pair}` lacks a new name; write --rename 'SOLVER=TEXT'");
            let (solver, text) = pair.rsplit_once('=').ok_or_else(unreadable)?;
            data.rename(solver, &parse_name(text).map_err(|_| unreadable())?)
        })
    }
}

#[derive(clap::Args)]
pub(super) struct WhereArg {
    /// Keep only the cases that meet a condition, as in "shape in (rect, torus) and n > 8"
    #[arg(long = "where", value_name = "EXPR")]
    pub condition: Option<String>,
}

impl WhereArg {
    pub fn read(&self, dirs: &[impl AsRef<Path>]) -> anyhow::Result<LoadedFolder> {
        LoadedFolder::read(&Vec::from_iter(dirs.iter().map(AsRef::as_ref)), self.condition.as_deref())
    }
}

impl SelectionArgs {
    /// Reads the folder and renames its solvers. Also returns the indices of the baselines among them.
    pub fn read(&self) -> anyhow::Result<(LoadedFolder, Vec<usize>)> {
        let mut folder = self.rows.read(&[&self.dir])?;
        let baselines = self.baselines(&folder.data)?;
        self.names.apply(&mut folder.data)?;
        Ok((folder, baselines))
    }

    fn baselines(&self, data: &Dataset) -> Result<Vec<usize>, InputError> {
        let index = |name: &String| {
            let exact = data.solvers.iter().position(|solver| solver == name);
            let index = exact.map_or_else(|| SolverName::of(name).find_one("baseline", &data.solvers), Ok)?;
            if data.records.iter().all(|record| record.solver() != index) {
                bail!("the baseline `{name}` has no result here; choose another, or loosen --where");
            }
            Ok(index)
        };
        self.baseline.iter().filter(|_| !data.records.is_empty()).map(index).collect()
    }
}

/// The `--format` flag of a command whose output may go into a paper.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct PaperFormatArg {
    /// Output format
    #[arg(long, value_enum, default_value = "text")]
    format: PaperFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PaperFormat {
    Text,
    Json,
    Csv,
    Markdown,
    Latex,
}

/// Whether a format is a bare table for programs, or a document with prose for people.
pub(super) enum Audience {
    Program(Format),
    Reader(fn(&Document) -> String),
}

impl PaperFormatArg {
    pub fn audience(self) -> Audience {
        match self.format {
            PaperFormat::Json => Audience::Program(Format::Json),
            PaperFormat::Csv => Audience::Program(Format::Csv),
            PaperFormat::Text => Audience::Reader(Document::text),
            PaperFormat::Markdown => Audience::Reader(Document::markdown),
            PaperFormat::Latex => Audience::Reader(Document::latex),
        }
    }
}

/// Compare the solvers' success, time and growth against a baseline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep compare results/quick --baseline warnsdorff
  knightsweep compare results/quick --by board_shape --by cols --where 'cols == rows' --format csv
  knightsweep compare results/quick --measure nodes --where 'solver in (warnsdorff, warnsdorff:roth)'
  knightsweep compare results/move-orders --by order")]
pub(super) struct CompareArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Give a row for each value of a column, such as shape, n, holes, order or a parameter; may be repeated
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// The cost to compare: time (on the CPU), wall, nodes, memory or a metric
    #[arg(long, default_value = "time")]
    measure: String,
    /// With --format csv or json, print the fitted growth instead of the comparison. The other formats have both
    #[arg(long)]
    growth: bool,
    /// Print one table of just these columns of --format csv, with no prose, as in success_rate,time_ratio
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', conflicts_with = "growth")]
    columns: Vec<String>,
    #[command(flatten)]
    output: PaperFormatArg,
}

pub(super) fn compare(args: CompareArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (LoadedFolder { data, caveats, .. }, baselines) = args.selection.read()?;
    let mut by = Vec::new();
    for name in &args.by {
        let column = CaseColumn::named(name, &data)?;
        // Every table is by problem and solver already.
        let is_new = !by.contains(&column) && !["problem", "solver"].contains(&column.name());
        by.extend(is_new.then_some(column));
    }
    let measure = Measure::named_cost(&args.measure, &data)?;
    let grouped = Comparison::all(&data, &baselines, &by, &measure)?;
    let print_notes = || {
        caveats.iter().cloned().chain(grouped.iter().filter_map(Comparison::omission)).for_each(console::note);
        grouped.iter().flat_map(|it| comparison::warnings(&data, it)).for_each(console::note);
    };
    match args.output.audience() {
        Audience::Program(format) => {
            let table = match args.growth {
                true => comparison::growth(&data, &grouped),
                false => comparison::scores(&by, &grouped, &args.columns)?,
            };
            print_notes();
            format.write(&table, out)?;
        }
        Audience::Reader(format) if !args.columns.is_empty() => {
            let document = comparison::chosen_columns(&by, &grouped, &args.columns)?;
            print_notes();
            write!(out, "{}", format(&document))?;
        }
        Audience::Reader(format) => {
            let overall = if by.is_empty() { None } else { Some(Comparison::all(&data, &baselines, &[], &measure)?) };
            let document = comparison::document(&data, caveats, overall.as_ref().unwrap_or(&grouped), &grouped);
            write!(out, "{}", format(&document))?;
        }
    }
    Ok(Exit::Done)
}

/// Give a verdict on each of your own solvers
///
/// The verdict is right, wrong, crashed, not_built, too_slow or gave_up. The exit status is 0 whatever it is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep grade results/class --format csv > marks.csv")]
pub(super) struct GradeArgs {
    /// A results folder, finished or not
    #[arg(value_parser = super::run::parse_folder)]
    dir: PathBuf,
    #[command(flatten)]
    rows: WhereArg,
    #[command(flatten)]
    output: PaperFormatArg,
}

pub(super) fn grade(args: GradeArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let LoadedFolder { data, caveats, .. } = args.rows.read(&[&args.dir])?;
    caveats.into_iter().for_each(console::note);
    let all = analysis::grades(&data);
    if all.is_empty() {
        console::note("there is nothing to grade, as no case here is of a program or of your own Rust solver");
    }
    match args.output.audience() {
        Audience::Program(format) => format.write(&grades::table(&data, &all), out)?,
        Audience::Reader(format) => write!(out, "{}", format(&grades::document(&data, &all, &args.dir)))?,
    }
    Ok(Exit::Done)
}

/// Find changed answers and speeds between runs
///
/// Each folder is set against the one before it. The exit status is 1 if an answer or a speed has changed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep diff results/before results/after
  knightsweep diff results/before results/after --threshold 10% --where 'squares == 64' --format markdown")]
pub(super) struct DiffArgs {
    /// Two or more results folders, from the earliest to the latest
    #[arg(value_name = "DIR", num_args = 2.., required = true, value_parser = super::run::parse_folder)]
    dirs: Vec<PathBuf>,
    /// The least change of speed that counts, beyond the noise: 10%, 0.1 or 1.1x
    #[arg(long, value_name = "CHANGE", default_value = "25%", value_parser = parse_threshold)]
    threshold: f64,
    #[command(flatten)]
    rows: WhereArg,
    #[command(flatten)]
    output: PaperFormatArg,
}

/// Reads a change of speed as a factor: `10%`, `0.1` and `1.1x` all give 1.1.
pub(super) fn parse_threshold(text: &str) -> Result<f64, InputError> {
    let number = |digits: &str| digits.trim().parse::<f64>().ok();
    let factor = if let Some(digits) = text.trim().strip_suffix('%') {
        number(digits).map(|percent| 1.0 + percent / 100.0)
    } else if let Some(digits) = text.trim().strip_suffix('x') {
        number(digits)
    } else {
        // A bare 10 could mean 10% or 10x.
        number(text).filter(|&fraction| fraction < 1.0).map(|fraction| 1.0 + fraction)
    };
    let factor = factor.filter(|factor| (1.0..f64::INFINITY).contains(factor));
    factor.ok_or_else(|| input_error!("`{text}` is not a change of speed; write one like 10%, 0.1 or 1.1x"))
}

pub(super) fn diff(args: DiffArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let condition = args.rows.condition.as_deref();
    let dirs = Vec::from_iter(args.dirs.iter().map(PathBuf::as_path));
    let (manifests, labels) = labelled_manifests(&dirs)?;
    let read = |dir: &Path| {
        let (LoadedFolder { data, caveats, .. }, unknown_values) =
            LoadedFolder::read_with_unknown_values(&[dir], condition)?;
        caveats.iter().for_each(|caveat| console::note(format!("{}: {caveat}", dir.display())));
        anyhow::Ok((data, unknown_values))
    };
    let (mut old, mut unknown_values) = read(dirs[0])?;
    let mut history = History::new(&labels);
    for (&[old_dir, new_dir], label) in dirs.array_windows().zip(&labels[1..]) {
        let old_cases = CaseSummary::of_all(old);
        let (new, unknown_in_new) = read(new_dir)?;
        // A program or a mask that only one of the runs has is no misspelling.
        unknown_values.retain(|value| unknown_in_new.iter().any(|new| new.span == value.span));
        let diff = Diff::new(old_cases, &new, args.threshold);
        if diff.shared == 0 {
            refuse_unknown_values(unknown_values, condition)?;
            let (old, new) = (old_dir.display(), new_dir.display());
            bail!("{old} and {new} have no case in common; give two runs of the same config");
        }
        history.add(label, &diff, &new, args.threshold);
        old = new;
    }
    refuse_unknown_values(unknown_values, condition)?;
    // Builds are expected to differ, since that is what a diff is for.
    let runs = || manifests.iter().flat_map(|manifest| &manifest.runs);
    if !runs().map(|run| (&run.cpu, run.jobs, run.pinned, run.optimised)).all_equal() {
        console::warning("the runs differ in their CPU, jobs or optimisation, which alone can change their speed");
    }
    for (dir, manifest) in dirs.iter().zip(&manifests) {
        for sentence in disturbances(&manifest.runs) {
            console::warning(format!("{}: {sentence}", dir.display()));
        }
    }
    let exit = Exit::negative_if(history.has_change);
    match args.output.audience() {
        Audience::Program(format) => {
            format.write(&history.table, out)?;
            history.notes.iter().for_each(console::note);
        }
        Audience::Reader(format) => write!(out, "{}", format(&history.into_document()))?,
    }
    Ok(exit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_has_several_spellings() {
        assert_eq!(["50%", "0.5", "1.5x", " 50 % "].map(|text| parse_threshold(text).ok()), [Some(1.5); 4]);
        assert_eq!(["50", "-5%", "0.5x", "nan", "inf", "5%x", ""].map(|text| parse_threshold(text).ok()), [None; 7]);
    }
}
