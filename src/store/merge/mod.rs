//! Joining the folders of one sweep. No row is held in memory, and only the output folder is written.

mod election;
mod sources;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use election::Election;
pub(crate) use sources::{Source, has_manifest, shard_folder};

use super::claim::{claim, refuse_if_foreign};
use super::manifest::{Found, Manifest, RunEntry};
use super::survey::Survey;
use super::{Folder, RETIRED, SCRATCH, StoreError};
use crate::plan::{Due, Plan};

/// How far the folders together have brought a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    Missing,
    /// As a finished run left it, though another would try again: it did not fit in memory, or lost a later sample.
    Retriable,
    Whole,
}

pub(crate) struct Merged {
    pub folder: Folder,
    /// For each case of the plan.
    pub covers: Vec<Cover>,
}

/// What the folders hold between them.
struct Union<'a> {
    survey: Survey<'a>,
    covers: Vec<Cover>,
    runs: Vec<RunEntry>,
    retired_changes: bool,
}

/// Adds the sources' rows, samples and runs to what `out` holds. All is read before anything is written.
pub(crate) fn merge(plan: &Plan, sources: &[Source], out: &Path) -> Result<Merged, StoreError> {
    // A new folder is made only once the sources have passed.
    let lock = if out.exists() { Some(claim(out)?) } else { None };
    let (election, survey) = elect(plan, sources, out, Some(out.join(SCRATCH)))?;
    let lock = lock.map_or_else(|| claim(out), Ok)?;
    let Union { mut survey, covers, runs, retired_changes } = unite(plan, sources, out, &election, survey)?;
    let mut folder = Folder::new(out, lock, plan, runs);
    folder.adopt(&mut survey, plan, retired_changes, || sources.iter().try_for_each(Source::check_at_rest))?;
    Ok(Merged { folder, covers })
}

/// The covers that [`merge`] would give. Nothing is written.
pub(crate) fn preview_merge(plan: &Plan, sources: &[Source], out: &Path) -> Result<Vec<Cover>, StoreError> {
    refuse_if_foreign(out)?;
    let (election, survey) = elect(plan, sources, out, None)?;
    Ok(unite(plan, sources, out, &election, survey)?.covers)
}

fn elect<'a>(
    plan: &'a Plan,
    sources: &[Source],
    out: &Path,
    scratch: Option<PathBuf>,
) -> Result<(Election, Survey<'a>), StoreError> {
    let is_finished = |manifest: &Manifest| manifest.complete && manifest.sweep.has_content_of(&plan.sweep.snapshot);
    let (own, retired) = (Manifest::find(out)?, out.join(RETIRED));
    let mut folders = vec![(out, matches!(&own, Found::Whole(manifest) if is_finished(manifest))), (&retired, false)];
    folders.extend(sources.iter().map(|source| (&*source.path, is_finished(&source.manifest))));
    let mut survey = Survey::new(plan, &[], scratch);
    survey.keeps_memory_limits = true;
    Ok((Election::hold(&mut survey, plan.case_count(), &folders)?, survey))
}

fn unite<'a>(
    plan: &Plan,
    sources: &[Source],
    out: &Path,
    election: &Election,
    mut survey: Survey<'a>,
) -> Result<Union<'a>, StoreError> {
    let mut read = |folder: &Path| survey.read(folder, |rank, row| election.admits(rank, row));
    let mut moved = read(out)?.unplanned + read(&out.join(RETIRED))?.planned;
    for source in sources {
        moved += read(&source.path)?.unplanned;
    }
    let covers = survey.dues().into_iter().zip(0..plan.case_count() as usize).map(|(due, rank)| match due {
        Due::Nothing if election.never_ran(rank) => Cover::Retriable,
        Due::Nothing => Cover::Whole,
        Due::Samples(..) if election.is_settled(rank) => Cover::Retriable,
        _ => Cover::Missing,
    });
    let theirs = sources.iter().flat_map(|source| source.manifest.runs.iter().cloned());
    let runs = distinct_runs(Manifest::find(out)?.runs().into_iter().chain(theirs));
    Ok(Union { covers: covers.collect(), survey, runs, retired_changes: moved > 0 })
}

/// Each run once, by date. An earlier merge may have copied a run's entry before that run ended.
fn distinct_runs(all: impl Iterator<Item = RunEntry>) -> Vec<RunEntry> {
    let mut by_id = HashMap::<String, RunEntry>::new();
    for run in all {
        if by_id.get(&run.run_id).is_none_or(|known| known.ended.is_none()) {
            by_id.insert(run.run_id.clone(), run);
        }
    }
    let mut runs: Vec<_> = by_id.into_values().collect();
    runs.sort_by(|one, other| (&one.started, &one.run_id).cmp(&(&other.started, &other.run_id)));
    runs
}
