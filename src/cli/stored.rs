//! `compare`, `grade`, `diff` and `report`, which read results folders, and the flags that select and format their rows.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::console::{self, Exit, Format, FormatArg};
use super::plot::is_points_csv;
use crate::analysis::{
    self, CaseColumn, CaseSummary, Comparison, Dataset, Diff, LoadedFolder, Measure, refuse_unknown_values,
};
use crate::output::{Document, Inputs, Output, Report, changes, comparison, grades};
use crate::solver::{Registry, SolverName};
use crate::store::{Manifest, first_bytes};
use crate::text::table::Table;
use crate::text::{InputError, input_error};

/// A results folder, and the part of it to look at.
#[derive(clap::Args)]
pub(super) struct SelectionArgs {
    /// A results folder, finished or not
    pub dir: PathBuf,
    /// The solver to measure the others against; may be repeated, one for each problem [default: the first]
    #[arg(long, value_name = "SOLVER", value_delimiter = ',')]
    baseline: Vec<String>,
    #[command(flatten)]
    pub rows: WhereArg,
}

#[derive(clap::Args)]
pub(super) struct WhereArg {
    /// Keep only the cases that meet a condition, as in "shape in (rect, torus) and n > 8"
    #[arg(long = "where", value_name = "EXPR")]
    pub condition: Option<String>,
}

impl WhereArg {
    pub fn read(&self, dir: &Path) -> anyhow::Result<LoadedFolder> {
        LoadedFolder::read(dir, self.condition.as_deref())
    }
}

impl SelectionArgs {
    /// The indices of the baselines among the solvers.
    pub fn baselines(&self, data: &Dataset) -> Result<Vec<usize>, InputError> {
        let index = |name: &String| {
            let exact = data.solvers.iter().position(|solver| solver == name);
            let index = exact.map_or_else(|| SolverName::of(name).find_one("baseline", &data.solvers), Ok)?;
            if data.records.iter().all(|record| record.solver() != index) {
                return Err(input_error!(
                    "the baseline `{name}` has no result here; choose another, or loosen --where"
                ));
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
    Reader(fn(&Document, &mut dyn Write) -> io::Result<()>),
}

impl PaperFormatArg {
    pub fn audience(self) -> Audience {
        match self.format {
            PaperFormat::Json => Audience::Program(Format::Json),
            PaperFormat::Csv => Audience::Program(Format::Csv),
            PaperFormat::Text => Audience::Reader(Document::write_text),
            PaperFormat::Markdown => Audience::Reader(Document::write_markdown),
            PaperFormat::Latex => Audience::Reader(Document::write_latex),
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
    #[command(flatten)]
    output: PaperFormatArg,
}

pub(super) fn compare(args: CompareArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let LoadedFolder { data, caveats, .. } = args.selection.rows.read(&args.selection.dir)?;
    let mut by = Vec::new();
    for name in &args.by {
        let column = CaseColumn::named(name, &data)?;
        // Every table is by problem and solver already.
        let is_new = !by.contains(&column) && !["problem", "solver"].contains(&column.name());
        by.extend(is_new.then_some(column));
    }
    let baselines = args.selection.baselines(&data)?;
    let measure = Measure::named_cost(&args.measure, &data)?;
    let grouped = Comparison::all(&data, &baselines, &by, &measure)?;
    match args.output.audience() {
        Audience::Program(format) => {
            caveats.into_iter().chain(grouped.iter().filter_map(Comparison::omission)).for_each(console::note);
            grouped.iter().flat_map(|it| comparison::warnings(&data, it)).for_each(console::note);
            let table =
                if args.growth { comparison::growth(&data, &grouped) } else { comparison::scores(&by, &grouped) };
            format.write(&table, out)?;
        }
        Audience::Reader(write) => {
            let overall = if by.is_empty() { None } else { Some(Comparison::all(&data, &baselines, &[], &measure)?) };
            write(&comparison::document(&data, caveats, overall.as_ref().unwrap_or(&grouped), &grouped), out)?;
        }
    }
    Ok(Exit::Done)
}

/// Give a verdict on each of your own solvers, with its smallest failing case
///
/// The verdict is right, wrong, crashed, not_built, too_slow or gave_up. The exit status is 0 whatever it is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep grade results/class --format csv > marks.csv")]
pub(super) struct GradeArgs {
    /// A results folder, finished or not
    dir: PathBuf,
    #[command(flatten)]
    rows: WhereArg,
    #[command(flatten)]
    output: PaperFormatArg,
}

pub(super) fn grade(args: GradeArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let LoadedFolder { data, caveats, .. } = args.rows.read(&args.dir)?;
    caveats.into_iter().for_each(console::note);
    let all = analysis::grades(&data);
    if all.is_empty() {
        console::note("there is nothing to grade, as no case here is of a program or of your own Rust solver");
    }
    match args.output.audience() {
        Audience::Program(format) => format.write(&grades::table(&data, &all), out)?,
        Audience::Reader(write) => write(&grades::document(&data, &all, &args.dir), out)?,
    }
    Ok(Exit::Done)
}

/// Find changed answers and speeds between two runs
///
/// The exit status is 1 if an answer or a speed has changed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep diff results/before results/after
  knightsweep diff results/before results/after --threshold 10% --where 'squares == 64' --format markdown")]
pub(super) struct DiffArgs {
    /// The earlier results folder
    old: PathBuf,
    /// The later results folder
    new: PathBuf,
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
    let read = |dir| LoadedFolder::read_with_unknown_values(dir, condition);
    let (LoadedFolder { manifest: old_manifest, data, caveats: old_caveats }, unknown_in_old) = read(&args.old)?;
    let old_cases = CaseSummary::of_all(data);
    let (new, mut unknown_values) = read(&args.new)?;
    // A program or a mask that only one of the runs has is no misspelling.
    unknown_values.retain(|value| unknown_in_old.iter().any(|old| old.span == value.span));
    refuse_unknown_values(unknown_values, condition)?;
    let diff = Diff::new(old_cases, &new.data, args.threshold);
    if diff.shared == 0 {
        let (old, new) = (args.old.display(), args.new.display());
        return Err(input_error!("{old} and {new} have no case in common; give two runs of the same config").into());
    }
    for (dir, caveats) in [(&args.old, &old_caveats), (&args.new, &new.caveats)] {
        caveats.iter().for_each(|caveat| console::note(format!("{}: {caveat}", dir.display())));
    }
    // Builds are expected to differ, since that is what a diff is for.
    let machines = |manifest: &Manifest| {
        BTreeSet::from_iter(manifest.runs.iter().map(|run| (run.cpu.clone(), run.jobs, run.pinned, run.optimised)))
    };
    if machines(&old_manifest).union(&machines(&new.manifest)).count() > 1 {
        console::warning("the runs differ in their CPU, jobs or optimisation, which alone can change their speed");
    }
    match args.output.audience() {
        Audience::Program(format) => {
            let (table, omitted) = changes::table(&diff, &new.data);
            format.write(&table, out)?;
            omitted.iter().chain([&changes::conclusion(&diff)]).for_each(console::note);
        }
        Audience::Reader(write) => write(&changes::document(&diff, &new.data, args.threshold), out)?,
    }
    Ok(Exit::negative_if(diff.found_change()))
}

/// Write the findings, tables and figures as one web page
///
/// Each figure is also written as an SVG, with a CSV of its points.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep report results/quick
  knightsweep report results/quick --where \"board_shape == 'rect'\" --out figures")]
pub(super) struct ReportArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    /// The folder to write to [default: DIR/report]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn report(args: ReportArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let dir = &args.selection.dir;
    let folder = args.out.unwrap_or_else(|| dir.join("report"));
    let page = folder.join(Report::PAGE);
    let inputs = Inputs::of_folder(dir, registry);
    // The figures' names are known only once they are drawn, but the page can be refused at once.
    Output::unnamed(&page, &inputs, is_page)?;
    let LoadedFolder { manifest, data, caveats } = args.selection.rows.read(dir)?;
    let baselines = args.selection.baselines(&data)?;
    caveats.iter().for_each(console::note);
    let condition = args.selection.rows.condition.as_deref();
    let files =
        Report { folder: dir, condition, data: &data, manifest: &manifest, baselines: &baselines, caveats }.files();

    let earlier_page = fs::read_to_string(&page).unwrap_or_default();
    let stale = Report::figure_files(&earlier_page).filter(|name| files.iter().all(|(fresh, _)| fresh != name));
    let stale = Vec::from_iter(stale.map(|name| folder.join(name)));
    let mut outputs = Vec::new();
    let mut written = Table::new(["file", "bytes"]);
    for (name, content) in files {
        let path = folder.join(&name);
        written.push([path.to_string_lossy().into_owned().into(), (content.len() as u64).into()]);
        let is_ours = if name == Report::PAGE { is_page } else { is_figure };
        outputs.push((Output::unnamed(&path, &inputs, is_ours)?, content));
    }
    Output::write_together(&outputs)?;
    // Figures of an earlier report are removed, or they would pass for this one's. A file of the user's own stays.
    for path in stale.iter().filter(|path| !path.is_symlink() && is_figure(&first_bytes(path))) {
        fs::remove_file(path).ok();
    }
    match args.output.format {
        Format::Text => writeln!(out, "{}", page.display())?,
        format => format.write(&written, out)?,
    }
    Ok(Exit::Done)
}

/// Whether a file with this beginning is a report's page, of this release or an earlier one.
fn is_page(start: &str) -> bool {
    start.contains(" · knightsweep report</title>")
}

/// Whether a file with this beginning is a figure or its points. An editor that saves an SVG rewrites its first tag.
fn is_figure(start: &str) -> bool {
    let is_svg = start.starts_with(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 "#)
        && start.contains(r#"pt" role="img" font-family="DejaVu Sans, Helvetica, Arial, sans-serif""#);
    is_svg || is_points_csv(start)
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
