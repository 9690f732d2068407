//! `merge`: joins the folders of one sweep.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::{self, Exit, Format, FormatArg};
use super::plan::load;
use super::summary::conclude;
use crate::cluster::SlurmFolder;
use crate::config::{Snapshot, Sweep};
use crate::input::{InputError, refusal};
use crate::plan::{Plan, Shard};
use crate::run::Pool;
use crate::solver::Registry;
use crate::spell::{command_line, counted, grouped};
use crate::store::{self, Cover, Manifest, Merged, Source, StoreError, has_manifest};

/// Join the folders of a sweep's shards into the folder of a single run
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep merge shard-1 shard-2 shard-3 --out results/overnight
  knightsweep merge laptop desktop --config configs/overnight.toml --out results/overnight")]
pub(super) struct Args {
    /// Results folders, in any order; they are only read
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The folder to make, or to add to
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Merge as this sweep, where the folders' own configs differ; other rows go to DIR/retired
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let sources = Source::find_all(&args.dirs, &args.out)?;
    let plan = match &args.config {
        Some(config) => load(config, registry)?,
        None => common_plan(&sources, &args.out, registry)?,
    };
    join(&plan, &sources, &args.out, (!args.quiet).then_some(args.output.format), out)
}

/// Merges, and then prints the table of a finished run unless `format` is None, or else names what is missing.
pub(super) fn join(
    plan: &Plan,
    sources: &[Source],
    path: &Path,
    format: Option<Format>,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let submitted = SlurmFolder::of(path).submission()?.map(|submission| submission.shard_count);
    let Merged { mut folder, covers } = store::merge(plan, sources, path)?;
    let (runs, place) = (&folder.manifest.runs, path.display());
    let builds: BTreeSet<_> = runs.iter().map(|run| &run.build).collect();
    let cpus: BTreeSet<_> = runs.iter().map(|run| &run.cpu).collect();
    for (kinds, what) in
        [(builds.len(), "builds"), (cpus.len(), "kinds of CPU")].into_iter().filter(|(kinds, _)| *kinds > 1)
    {
        console::warning(format!("the timings come from {kinds} {what}; `run_id` tells them apart"));
    }
    let missing = covers.iter().filter(|&&cover| cover == Cover::Missing).count() as u64;
    let planned = counted(covers.len() as u64, "case");
    if missing > 0 {
        console::note(format!("{place} lacks {} of {planned}", grouped(missing)));
        for count in submitted.map_or_else(|| shard_counts(sources, &folder.manifest), |count| [count].into()) {
            let numbers = plan.shards_with(count, |index| covers[index as usize] == Cover::Missing);
            console::note(format!("missing or unfinished shards: {}", spell_shards(&numbers, count)));
        }
        let config = plan.sweep.snapshot.path.display().to_string();
        let finish = command_line(["knightsweep", "run", &config, "--out", &place.to_string()].map(String::from));
        let fetch = if submitted.is_some() { "submit again" } else { "merge again with the rest" };
        console::note(format!("{fetch}, or finish here with: {finish}"));
        return Ok(Exit::Resumable);
    }
    // One worker for each CSV.
    let pool = Pool::new(2, u64::MAX, false)?;
    let exit = conclude(&mut folder, plan, &pool, format, out)?;
    format.inspect(|_| console::note(format!("{place} has all {planned}")));
    Ok(exit)
}

/// The plan of the named folders and of `out`, which must all have the same cases under the same settings.
fn common_plan(sources: &[Source], out: &Path, registry: &Registry) -> anyhow::Result<Plan> {
    let own = has_manifest(out).then(|| Manifest::read(out)).transpose()?;
    let named = sources.iter().filter(|source| source.is_named).map(|source| (&*source.path, &source.manifest));
    let mut sweeps = own.iter().map(|manifest| (out, manifest)).chain(named).map(|(path, held)| (path, &held.sweep));
    let restore = |path: &Path, sweep: &Snapshot| {
        let plan = Sweep::restore(sweep.clone(), registry).and_then(Plan::new);
        plan.map_err(|cause| {
            refusal!("cannot plan the sweep of {}; use the program that ran it: {cause}", path.display())
        })
    };
    let (first, sweep) = sweeps.next().ok_or_else(|| InputError("there is no folder to merge".into()))?;
    let (plan, mut known) = (restore(first, sweep)?, vec![sweep]);
    for (path, sweep) in sweeps {
        if known.iter().any(|other| other.has_content_of(sweep)) {
            continue;
        } else if !restore(path, sweep)?.has_cases_of(&plan) {
            return Err(StoreError::Refused(format!(
                "{} and {} hold different sweeps: their configs, masks or programs differ. Nothing was merged: \
                 leave one out, or name the sweep to keep with --config",
                first.display(),
                path.display()
            ))
            .into());
        }
        known.push(sweep);
    }
    Ok(plan)
}

/// The N of every `--shard I/N` that went into a merge.
fn shard_counts(sources: &[Source], merged: &Manifest) -> BTreeSet<u32> {
    let shards = sources.iter().map(|source| &source.manifest.shard).chain(merged.runs.iter().map(|run| &run.shard));
    shards.flatten().filter_map(|shard| shard.parse::<Shard>().ok()).map(|shard| shard.count).collect()
}

/// As in `2/16, 3/16, 5/16 to 12/16`.
fn spell_shards(numbers: &[u32], count: u32) -> String {
    let ranges = numbers.chunk_by(|one, next| one + 1 == *next).flat_map(|range| match range {
        [first, _, _, _, .., last] => vec![format!("{first}/{count} to {last}/{count}")],
        _ => range.iter().map(|number| format!("{number}/{count}")).collect(),
    });
    ranges.collect::<Vec<_>>().join(", ")
}
