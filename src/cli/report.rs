//! `report`: writing the page and its figures, once or for as long as a sweep runs.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::console::{self, Exit, Format, FormatArg};
use super::plot::is_points_csv;
use super::show::prepare_trusted_program;
use super::status::SweepWatcher;
use super::stored::SelectionArgs;
use crate::analysis::LoadedFolder;
use crate::experiment::{Replayer, stored_plan};
use crate::output::{Inputs, Output, Report};
use crate::solver::Registry;
use crate::store::first_bytes;
use crate::text::table::{Table, row};

/// `--watch` rests this many times as long as it works, which keeps it under 5% of one core.
const REST_FACTOR: u32 = 30;
const SHORTEST_REST: Duration = Duration::from_secs(2);

/// Write the findings, tables and figures as one web page
///
/// Each figure is also written as an SVG, with a CSV of its points.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep report results/quick
  knightsweep report results/quick --where \"board_shape == 'rect'\" --out figures")]
pub(super) struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// The folder to write to [default: DIR/report]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Write the page again as rows arrive, until the sweep ends. An open page then refreshes itself
    #[arg(long)]
    watch: bool,
    /// Run the user's programs that the folder names, to draw their tours and stuck walks too
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let folder = args.out.clone().unwrap_or_else(|| args.selection.dir.join("report"));
    let written = match args.watch {
        // On one thread, the time that a report takes is also its CPU time.
        true => rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| watch(&args, &folder, registry))?,
        false => write_report(&args, &folder, registry, false)?,
    };
    match args.output.format {
        Format::Text => writeln!(out, "{}", folder.join(Report::PAGE).display())?,
        format => format.write(&written, out)?,
    }
    Ok(Exit::Done)
}

/// Writes the report again and again while the sweep is live, and once more at its end.
fn watch(args: &Args, folder: &Path, registry: &Registry) -> anyhow::Result<Table> {
    let (mut watcher, mut rest, mut last_message) =
        (SweepWatcher::new(&args.selection.dir), Duration::ZERO, String::new());
    while watcher.is_live_after(rest)? {
        let began = Instant::now();
        // The rows that a report needs may be yet to come, so only the last report's error ends the command.
        let message = match write_report(args, folder, registry, true) {
            Ok(_) => format!("keeping {} current until the sweep ends", folder.join(Report::PAGE).display()),
            Err(error) => format!("no report yet: {error:#}"),
        };
        if message != last_message {
            console::note(&message);
        }
        last_message = message;
        rest = SHORTEST_REST.max(REST_FACTOR * began.elapsed());
    }
    write_report(args, folder, registry, false)
}

/// Writes the report into `folder`, and returns a table of its files. The page of a sweep that `is_live` reloads itself.
fn write_report(args: &Args, folder: &Path, registry: &Registry, is_live: bool) -> anyhow::Result<Table> {
    let (dir, page) = (&args.selection.dir, folder.join(Report::PAGE));
    let inputs = Inputs::of_folder(dir, registry);
    // The figures' names are known only once they are drawn, but the page can be refused at once.
    Output::unnamed(&page, &inputs, is_page)?;
    let (LoadedFolder { manifest, data, caveats }, baselines) = args.selection.read()?;
    caveats.iter().filter(|_| !is_live).for_each(console::note);
    // Without a plan, as when a solver is in another binary, the page only lacks its pictures of paths.
    let plan = Report::has_paths(&data).then(|| stored_plan(manifest.clone(), registry).ok()).flatten();
    let mut programs = plan.iter().flat_map(|plan| &plan.sweep.programs).filter(|_| args.trust);
    programs.try_for_each(|program| prepare_trusted_program(program, true))?;
    let report = Report {
        folder: dir,
        condition: args.selection.rows.condition.as_deref(),
        renames: &args.selection.names.rename,
        data: &data,
        manifest: &manifest,
        baselines: &baselines,
        caveats,
        is_live,
        runs_programs: args.trust,
    };
    let files = report.files(plan.as_ref().map(Replayer::new));

    let earlier_page = fs::read_to_string(&page).unwrap_or_default();
    let stale = Report::figure_files(&earlier_page).filter(|name| files.iter().all(|(fresh, _)| fresh != name));
    let stale = Vec::from_iter(stale.map(|name| folder.join(name)));
    let mut outputs = Vec::new();
    let mut written = Table::new(["file", "bytes"]);
    for (name, content) in files {
        let path = folder.join(&name);
        written.push(row![path.to_string_lossy().into_owned(), content.len()]);
        let is_ours = if name == Report::PAGE { is_page } else { is_figure };
        outputs.push((Output::unnamed(&path, &inputs, is_ours)?, content));
    }
    Output::write_together(&outputs)?;
    // Figures of an earlier report are removed, or they would pass for this one's. A file of the user's own stays.
    for path in stale.iter().filter(|path| !path.is_symlink() && is_figure(&first_bytes(path))) {
        fs::remove_file(path).ok();
    }
    Ok(written)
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
