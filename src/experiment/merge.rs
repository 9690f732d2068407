//! Merging the folders of one sweep.

use std::path::Path;

use itertools::Itertools;

use super::slurm::SlurmFolder;
use super::{Audit, Engine, Observer, StopToken};
use crate::config::{Snapshot, Sweep};
use crate::plan::{Plan, Shard};
use crate::runner::Pool;
use crate::solver::Registry;
use crate::store::{self, Coverage, Manifest, MergeSource, Merged, check_for_run, has_manifest};
use crate::text::{bail, input_error};

pub(crate) enum MergeEnd {
    Complete(Audit),
    Lacking {
        cases: u64,
        /// For each way in which the sweep was divided, the number of shards and the shards with work left.
        shards: Vec<(u32, Vec<u32>)>,
        was_submitted: bool,
    },
}

/// Merges the sources into a folder, and completes it if it then has every case.
pub(crate) fn merge_folders(
    plan: &Plan,
    sources: &[MergeSource],
    path: &Path,
    observer: &dyn Observer,
) -> anyhow::Result<MergeEnd> {
    check_for_run(plan, None)?;
    let submitted = SlurmFolder::of(path).submission()?.map(|submission| submission.shard_count);
    let Merged { mut folder, covers, lost_digits } = store::merge(plan, sources, path)?;
    lost_digits.iter().for_each(|loss| observer.warning(format!("{loss}; those rows are not merged")));
    let runs = &folder.manifest.runs;
    let builds = runs.iter().unique_by(|run| &run.build).count();
    let cpus = runs.iter().unique_by(|run| &run.cpu).count();
    for (kinds, what) in [(builds, "builds"), (cpus, "kinds of CPU")] {
        if kinds > 1 {
            observer.warning(format!("the timings come from {kinds} {what}; the column `run_id` tells them apart"));
        }
    }
    let missing = covers.iter().filter(|&&cover| cover == Coverage::Missing).count() as u64;
    if missing > 0 {
        let counts = submitted.map_or_else(|| shard_counts(sources, &folder.manifest), |count| vec![count]);
        let unfinished = |count| (count, plan.shards_with(count, |index| covers[index as usize] == Coverage::Missing));
        let shards = counts.into_iter().map(unfinished).collect();
        return Ok(MergeEnd::Lacking { cases: missing, shards, was_submitted: submitted.is_some() });
    }
    // One worker for each CSV.
    let pool = &Pool::new(2, u64::MAX, false)?;
    let engine = Engine { plan, pool, stop: &StopToken::default(), observer };
    Ok(MergeEnd::Complete(engine.complete_folder(&mut folder, None)?))
}

/// The plan of the named folders and of `out`, which must all have the same cases under the same settings.
pub(crate) fn common_plan(sources: &[MergeSource], out: &Path, registry: &Registry) -> anyhow::Result<Plan> {
    let own = has_manifest(out).then(|| Manifest::read(out)).transpose()?;
    let named = sources.iter().filter(|source| source.is_named).map(|source| (&*source.path, &source.manifest));
    let mut sweeps = own.iter().map(|manifest| (out, manifest)).chain(named).map(|(path, held)| (path, &held.sweep));
    let restore = |path: &Path, sweep: &Snapshot| {
        let plan = Sweep::restore(sweep.clone(), registry).and_then(Plan::new);
        plan.map_err(|cause| {
            input_error!("cannot plan the sweep of {}; use the program that ran it: {cause}", path.display())
        })
    };
    let (first, sweep) = sweeps.next().ok_or_else(|| input_error!("there is no folder to merge"))?;
    let plan = restore(first, sweep)?;
    let mut known = vec![sweep];
    for (path, sweep) in sweeps {
        if known.iter().any(|other| other.has_content_of(sweep)) {
            continue;
        }
        if !restore(path, sweep)?.has_cases_of(&plan) || !known.iter().all(|other| other.has_programs_of(sweep)) {
            bail!(
                "{} and {} hold different sweeps: their configs, masks or programs differ. Nothing was merged: \
                 leave one out, or name the sweep to keep with --config",
                first.display(),
                path.display()
            );
        }
        known.push(sweep);
    }
    Ok(plan)
}

/// The distinct values of N among the `--shard I/N` runs that went into a merge.
fn shard_counts(sources: &[MergeSource], merged: &Manifest) -> Vec<u32> {
    let of_sources = sources.iter().flat_map(|source| &source.manifest.shard);
    let of_runs = merged.runs.iter().flat_map(|run| &run.shard);
    let shards = of_sources.chain(of_runs).filter_map(|shard| shard.parse::<Shard>().ok());
    shards.map(|shard| shard.count).sorted().dedup().collect()
}
