//! `report`: a web page of findings, tables and figures.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::console::{self, Exit, Format, FormatArg};
use super::stored::SelectionArgs;
use crate::platform;
use crate::report::Report;
use crate::sweep::Stored;
use crate::table::Table;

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
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    platform::release_large_blocks();
    let dir = &args.selection.dir;
    let Stored { manifest, data, caveats } = args.selection.rows.read(dir)?;
    let baselines = args.selection.baselines(&data)?;
    caveats.iter().for_each(console::note);
    let condition = args.selection.rows.condition.as_deref();
    let files =
        Report { folder: dir, condition, data: &data, manifest: &manifest, baselines: &baselines, caveats }.files();

    let folder = args.out.unwrap_or_else(|| dir.join("report"));
    let unwritable = |path: &Path| format!("cannot write {} (--out chooses another folder)", path.display());
    fs::create_dir_all(&folder).with_context(|| unwritable(&folder))?;
    let earlier = fs::read_to_string(folder.join(Report::PAGE)).unwrap_or_default();
    let mut written = Table::new(["file", "bytes"]);
    for (name, content) in &files {
        let path = folder.join(name);
        fs::write(&path, content).with_context(|| unwritable(&path))?;
        written.push([path.to_string_lossy().into_owned().into(), (content.len() as u64).into()]);
    }
    // Figures of an earlier report would pass for this one's. The user's own files stay.
    for stale in Report::figure_files(&earlier).filter(|name| files.iter().all(|(fresh, _)| fresh != name)) {
        fs::remove_file(folder.join(stale)).ok();
    }
    match args.output.format {
        Format::Text => writeln!(out, "{}", folder.join(Report::PAGE).display())?,
        format => format.write(&written, out)?,
    }
    Ok(Exit::Done)
}
