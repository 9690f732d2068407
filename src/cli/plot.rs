//! `plot`: one figure for a paper, and the points behind it.

use std::io::Write;
use std::path::PathBuf;

use super::console::{self, Exit, Format, FormatArg};
use super::drawing::encode_image;
use super::stored::{RenameArg, WhereArg};
use crate::analysis::{Cases, LoadedFolder};
use crate::output::{AxisRequest, DEFAULT_DPI, Figure, ImageFormat, Inputs, Output, Plot, PlotKind, Range};
use crate::solver::Registry;
use crate::text::{InputError, bail, input_error, parse_duration, parse_size, same_name};

/// Draw any column against any measure, as SVG, PDF or PNG
///
/// The points are written beside the figure, as CSV.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("colours").args(["fill", "kind"]).multiple(true), after_help = "\
Measures: success, failure, coverage, exists, time, wall, nodes, memory, probability, tours, log10_probability,
log10_tours, or a metric.
Columns: those of results.csv, n, m, shape, holes, family, label, size, board, instance, or a parameter.

Examples:
  knightsweep plot results/quick --x n --y time --where 'problem == tour' --facet shape --out time.pdf
  knightsweep plot results/holes --x holes --y exists --color n --out transition.pdf
  knightsweep plot results/formula --x a --y b --fill success --out map.png
  knightsweep plot results/strategies --kind stuck --facet shape --out stuck.pdf")]
pub(super) struct Args {
    /// A results folder, finished or not. Several are told apart by the column `label`
    #[arg(value_name = "DIR", required = true, value_parser = super::run::parse_folder)]
    dirs: Vec<PathBuf>,
    /// The column on the x axis
    #[arg(short, long, value_name = "COLUMN", required_unless_present = "kind")]
    x: Option<String>,
    /// The measure on the y axis, or with --fill a second column
    #[arg(short, long, value_name = "MEASURE", required_unless_present = "kind")]
    y: Option<String>,
    /// Draw a heat map of this measure
    #[arg(long, value_name = "MEASURE", conflicts_with_all = ["color", "top", "max_points"])]
    fill: Option<String>,
    /// Draw a curve for each value of this column, or `none` for a single curve [default: solver]
    #[arg(long, value_name = "COLUMN")]
    color: Option<String>,
    /// Draw a panel for each value of this column [default: none, or the solver for a heat map]
    #[arg(long, value_name = "COLUMN")]
    facet: Option<String>,
    #[command(flatten)]
    rows: WhereArg,
    #[command(flatten)]
    names: RenameArg,
    /// The .svg, .pdf or .png file to write. The points go beside it, in a .csv
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// Draw another kind of figure than curves or a plain heat map
    #[arg(long, value_enum)]
    kind: Option<PlotKind>,
    /// For a cactus plot or a profile, draw only this set of solvers that ran on the same instances, counting from 1
    /// [default: a panel for each set]
    #[arg(long, value_name = "NUMBER", value_parser = at_least_one)]
    line_up: Option<usize>,
    /// The most curves to draw: the best solvers, or evenly spaced values of another column [default: 60]
    #[arg(long, value_name = "COUNT", value_parser = at_least_one)]
    top: Option<usize>,
    /// Leave out values of x until about this many points are left
    #[arg(long, value_name = "COUNT", value_parser = at_least_one)]
    max_points: Option<usize>,
    /// Include the time, nodes, memory or stuck walks of instances that have no tour
    #[arg(long)]
    with_impossible: bool,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    look: Box<LookArgs>,
}

fn at_least_one(text: &str) -> Result<usize, InputError> {
    let count = crate::text::parse_integer(text)?;
    if count == 0 { Err(input_error!("use 1 or more")) } else { Ok(count.try_into().unwrap_or(usize::MAX)) }
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut plot = args.plot()?;
    let format = ImageFormat::of_file(&args.out, args.look.dpi)?;
    let csv_file = args.out.with_extension("csv");
    let inputs = Inputs::of_folders(&args.dirs, registry);
    let image_output = Output::named(&args.out, &inputs)?;
    let csv_output = Output::unnamed(&csv_file, &inputs, is_points_csv)?;
    let LoadedFolder { mut data, caveats, .. } = args.rows.read(&args.dirs)?;
    args.names.apply(&mut data)?;
    let columns = [&args.x, &args.y, &args.color, &args.facet];
    if args.dirs.len() > 1 && !columns.into_iter().flatten().any(|name| same_name(name, "label")) {
        match (plot.kind, &plot.facet) {
            (PlotKind::Curves | PlotKind::Stuck, None) => plot.facet = Some("label".into()),
            _ => data.caveats.push(format!("The figure pools {} folders.", args.dirs.len())),
        }
    }
    let Figure { scene, points, comments, .. } = plot.draw(&Cases::new(&data, &data.records))?;
    let other_caveats = caveats.iter().filter(|caveat| !comments.notes.contains(caveat));
    other_caveats.chain(&comments.notes).chain(&comments.remarks).for_each(console::note);

    Output::write_together(&[(image_output, encode_image(&scene, format)?), (csv_output, points.csv())])?;
    match args.output.format {
        Format::Text => writeln!(out, "{}\n{}", args.out.display(), csv_file.display())?,
        format => format.write(&points, out)?,
    }
    Ok(Exit::Done)
}

impl Args {
    fn plot(&self) -> Result<Plot, InputError> {
        let kind = match (self.kind, &self.fill) {
            (None, None) => PlotKind::Curves,
            (None, Some(_)) => PlotKind::Heat,
            (Some(kind), _) => kind,
        };
        if kind == PlotKind::Endings && [&self.x, &self.y, &self.fill].iter().any(|name| name.is_none()) {
            bail!("--kind endings is a heat map; give --x, --y and --fill");
        }
        let has_own_axes = matches!(kind, PlotKind::Cactus | PlotKind::Profile);
        let has_columns = [&self.x, &self.y, &self.fill, &self.color].iter().any(|name| name.is_some());
        if kind == PlotKind::Stuck && (has_columns || self.max_points.is_some()) {
            bail!("--kind stuck maps the board; choose its cases with --where, and split them with --facet");
        }
        if has_own_axes && (has_columns || self.facet.is_some() || self.max_points.is_some() || self.with_impossible) {
            bail!("this --kind has its own axes and curves; choose its cases with --where alone");
        }
        if !has_own_axes && self.line_up.is_some() {
            bail!("--line-up needs --kind cactus or --kind profile");
        }
        let axis = |name: &Option<String>| name.as_deref().unwrap_or_default().into();
        self.look.applied_to(Plot {
            kind,
            x: axis(&self.x),
            y: axis(&self.y),
            fill: axis(&self.fill),
            color: self.color.clone(),
            facet: self.facet.clone(),
            top: self.top,
            max_points: self.max_points,
            line_up: self.line_up,
            with_impossible: self.with_impossible,
            ..Plot::default()
        })
    }
}

/// Whether a file with this beginning is the CSV of a figure's points.
pub(super) fn is_points_csv(start: &str) -> bool {
    let header = start.lines().next().unwrap_or_default();
    // A column ends in `_` where a parameter has its name.
    let columns = Vec::from_iter(header.split(',').map(|column| column.trim_end_matches('_')));
    let has_bounds = columns.windows(3).any(|run| run == ["low", "high", "mark"] || run == ["mark", "low", "high"]);
    let is_stuck_map = columns.starts_with(&["solver", "row", "col", "cases"]);
    is_stuck_map
        || has_bounds && (columns.contains(&"line_up") || (columns.contains(&"cases") && columns.contains(&"case_id")))
}

/// Lengths are in the points of PDF and SVG, which TeX calls `bp`.
const POINTS_PER_INCH: f64 = 72.0;
const TEX_POINTS_PER_INCH: f64 = 72.27;
/// The allowed widths and heights, in inches.
const LENGTHS: std::ops::RangeInclusive<f64> = 1.0..=100.0;

/// The flags that change how a figure looks, and not what it holds.
#[derive(clap::Args)]
#[command(next_help_heading = "Look")]
struct LookArgs {
    /// The title, or '' for none [default: what the cases have in common]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// The label of the x axis
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    x_label: Option<String>,
    /// The label of the y axis
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    y_label: Option<String>,
    /// The label of a heat map's colour scale
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "colours")]
    fill_label: Option<String>,
    /// Make the x axis logarithmic, or linear with =false [default: chosen from its values]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    log_x: Option<bool>,
    /// Make the y axis logarithmic, or linear with =false [default: chosen from its values]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    log_y: Option<bool>,
    /// Make a heat map's colour scale logarithmic, or linear with =false [default: chosen from its values]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", requires = "colours")]
    log_fill: Option<bool>,
    /// The part of the x axis to show, as in 8..64, 1ms..2s or 50%..
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    x_range: Option<Range>,
    /// The part of the y axis to show, as in 8..64, 1ms..2s or 50%..
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    y_range: Option<Range>,
    /// The values that a heat map's colour scale spans, as in 8..64, 1ms..2s or 50%..
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = parse_range, requires = "colours")]
    fill_range: Option<Range>,
    /// The figure's width, with a unit: in, cm, mm, pt (as in TeX), bp or px [default: 3.5in for one panel, 7in for
    /// more]
    #[arg(long, value_name = "LENGTH")]
    width: Option<String>,
    /// The figure's height, with a unit as for --width [default: what the panels and the legend need]
    #[arg(long, value_name = "LENGTH")]
    height: Option<String>,
    /// The resolution of a PNG, in pixels per inch
    #[arg(long, default_value_t = DEFAULT_DPI, value_parser = clap::value_parser!(u32).range(36..=2400))]
    dpi: u32,
    /// Leave the notes on pooled or omitted cases off the figure. They are still printed, for use in a caption
    #[arg(long)]
    no_notes: bool,
}

impl LookArgs {
    fn applied_to(&self, plot: Plot) -> Result<Plot, InputError> {
        let axis = |axis: AxisRequest, label: &Option<String>, is_log, range: Option<Range>| AxisRequest {
            label: label.clone(),
            is_log,
            range: range.unwrap_or_default(),
            ..axis
        };
        let length = |text: &Option<String>| text.as_deref().map(|text| parse_length(text, self.dpi)).transpose();
        Ok(Plot {
            x: axis(plot.x, &self.x_label, self.log_x, self.x_range),
            y: axis(plot.y, &self.y_label, self.log_y, self.y_range),
            fill: axis(plot.fill, &self.fill_label, self.log_fill, self.fill_range),
            title: self.title.clone(),
            hides_notes: self.no_notes,
            width: length(&self.width)?,
            height: length(&self.height)?,
            ..plot
        })
    }
}

/// Parses a length with its unit into the points of PDF.
fn parse_length(text: &str, dpi: u32) -> Result<f64, InputError> {
    let (pt, bp) = (TEX_POINTS_PER_INCH, POINTS_PER_INCH);
    let units = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("pt", pt), ("bp", bp), ("px", dpi.into())];
    let in_inches = |(unit, per_inch): (&str, f64)| Some(number(text.trim().strip_suffix(unit)?)? / per_inch);
    match units.into_iter().find_map(in_inches) {
        Some(inches) if LENGTHS.contains(&inches) => Ok(inches * POINTS_PER_INCH),
        Some(_) => {
            bail!("`{text}` is not between {}in and {}in; an inch is {dpi} px (--dpi)", LENGTHS.start(), LENGTHS.end())
        }
        None => Err(input_error!("`{text}` is not a length; give it a unit, as in 3.5in, 88mm, 252pt or 1200px")),
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn parse_range(text: &str) -> Result<Range, InputError> {
    let unreadable = || input_error!("write a range such as 8..64, 1ms..2s, 1MB..1GB, 50%.. or ..1e6");
    let end = |text: &str| {
        let text = text.trim();
        let percent = || Some(number(text.strip_suffix('%')?)? / 100.0);
        let time = || Some(parse_duration(text).ok()?.as_secs_f64());
        let value = number(text).or_else(percent).or_else(time).or_else(|| Some(parse_size(text).ok()? as f64));
        if text.is_empty() { Ok(None) } else { value.map(Some).ok_or_else(unreadable) }
    };
    let (low, high) = text.split_once("..").ok_or_else(unreadable)?;
    match (end(low)?, end(high)?) {
        (Some(low), Some(high)) if low >= high => Err(input_error!("the range is empty; put its lower end first")),
        (low, high) => Ok(Range { low, high }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_and_ranges_take_units() {
        assert_eq!(["3.5in", "252bp", "1050px"].map(|text| parse_length(text, 300)), [const { Ok(252.0) }; 3]);
        assert!(["3.5", "800in", "wide", "NaNin"].iter().all(|text| parse_length(text, 300).is_err()));
        for (text, low, high) in
            [("-1.5..2", Some(-1.5), Some(2.0)), ("1ms..", Some(1e-3), None), ("..50%", None, Some(0.5))]
        {
            assert_eq!(parse_range(text), Ok(Range { low, high }));
        }
        assert!(["2..1", "1", "a..b"].iter().all(|text| parse_range(text).is_err()));
    }
}
