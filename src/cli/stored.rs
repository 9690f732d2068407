//! What the commands that read stored results share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::console::Format;
use crate::analysis::{Dataset, Loader, RowFilter};
use crate::input::{InputError, normal_name, refusal, unknown};
use crate::report::Document;
use crate::spell::{counted, grouped};
use crate::store::{Manifest, read_results, read_samples};

/// A results folder, and the part of it to look at.
#[derive(clap::Args)]
pub(super) struct SelectionArgs {
    /// A results folder, finished or not
    pub dir: PathBuf,
    /// The solver to measure the others against; give one for each problem if you like [default: the first]
    #[arg(long, value_name = "SOLVER", value_delimiter = ',')]
    baseline: Vec<String>,
    #[command(flatten)]
    pub rows: WhereArg,
}

#[derive(clap::Args)]
pub(super) struct WhereArg {
    /// Keep only the rows of results.csv that pass, as in "board_shape == 'torus' and cols > 8"
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
}

/// A folder's cases in memory.
pub(super) struct Stored {
    pub manifest: Manifest,
    pub data: Dataset,
    /// Sentences on how the cases fall short of the whole sweep.
    pub caveats: Vec<String>,
}

impl Stored {
    pub fn read(dir: &Path, WhereArg { condition }: &WhereArg) -> anyhow::Result<Self> {
        let filter = condition.as_deref().map(str::parse::<RowFilter>).transpose()?;
        let manifest = Manifest::read(dir)?;
        let (mut loader, mut rows, mut fault) = (Loader::new(manifest.solvers()), 0, None);
        read_results(dir, |row| {
            rows += 1;
            match filter.as_ref().filter(|_| fault.is_none()).map_or(Ok(true), |filter| filter.keeps(&row)) {
                Ok(true) => loader.add_result(&row),
                Ok(false) => _ = loader.witness(&row),
                Err(error) => fault = Some(error),
            }
        })?;
        fault.map_or(Ok(()), Err)?;
        read_samples(dir, |row| loader.add_sample(&row))?;
        let data = loader.finish();

        let mut caveats = Vec::new();
        if let Some(shard) = &manifest.shard {
            caveats.push(format!("This is shard {shard} of a sweep; merge the shards to see all of it."));
        }
        if rows < manifest.planned_cases {
            let planned = counted(manifest.planned_cases, "case");
            caveats.push(format!("The sweep is unfinished: {} of {planned} have a result.", grouped(rows)));
        }
        if let Some(condition) = condition {
            let (kept, rows) = (data.records.len() as u64, counted(rows, "case"));
            if kept == 0 {
                return Err(refusal!("none of the {rows} in {} passes --where; loosen it", dir.display()).into());
            }
            caveats.push(format!("This covers the {} of {rows} where {condition}.", grouped(kept)));
        }
        Ok(Self { manifest, data, caveats })
    }
}

impl SelectionArgs {
    /// The places of the baselines among the solvers.
    pub fn baselines(&self, data: &Dataset) -> Result<Vec<usize>, InputError> {
        let place = |name: &String| {
            let exact = data.solvers.iter().position(|solver| solver == name);
            let loose = || data.solvers.iter().position(|solver| normal_name(solver) == normal_name(name));
            let place = exact.or_else(loose).ok_or_else(|| unknown("baseline", name, &data.solvers))?;
            if data.records.iter().all(|record| data.solver(record) != place) {
                return Err(refusal!("the baseline `{name}` has no result here; choose another, or loosen --where"));
            }
            Ok(place)
        };
        self.baseline.iter().filter(|_| !data.records.is_empty()).map(place).collect()
    }
}

/// The `--format` flag of a command whose output may go into a paper.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct PaperFormatArg {
    /// How to print
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: PaperFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PaperFormat {
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "tex")]
    Latex,
}

/// Who a format is for.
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
