//! Joining the folders of one sweep. No row is held in memory, and only the output folder is written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::folder::{Rewrite, Stamps};
use super::inventory::Inventory;
use super::manifest::{Manifest, RunEntry};
use super::ownership::{claim, refuse_if_foreign};
use super::reader::try_read_file;
use super::redo::LoweredLimits;
use super::{Folder, LostDigits, MANIFEST, RESULTS, RETIRED, Redo, SCRATCH, StoreError, is_live, read};
use crate::plan::{Plan, RemainingWork, Shard};
use crate::record::{CsvSchema, ResultRow, Results, Role, Status};
use crate::text::bail;

/// How much of a case the merged folders have between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    Missing,
    /// A finished run left the case so, but another would try again: it did not fit in memory, or lost a later sample.
    Retriable,
    Whole,
}

pub(crate) struct Merged {
    pub folder: Folder,
    /// How much the folder has of each case of the plan.
    pub covers: Vec<Coverage>,
    /// The rows that have lost digits count as missing.
    pub lost_digits: Vec<LostDigits>,
}

static KEEP_ALL: Redo = Redo { solvers: BTreeSet::new(), retries: Vec::new(), keeps_memory_limits: true };

/// Adds the sources' rows, samples and runs to what `out` holds. All is read before anything is written.
pub(crate) fn merge(plan: &Plan, sources: &[MergeSource], out: &Path) -> Result<Merged, StoreError> {
    // A new folder is made only once the sources have passed.
    let lock = if out.exists() { Some(claim(out)?) } else { None };
    let mut inventory = Inventory::new(plan, &KEEP_ALL, Some(out.join(SCRATCH)));
    let best = find_best_rows(&mut inventory, sources, out)?;
    let lock = lock.map_or_else(|| claim(out), Ok)?;
    let (covers, rewrite) = collect_rows(&mut inventory, sources, out, &best)?;
    let theirs = sources.iter().flat_map(|source| source.manifest.runs.iter().cloned());
    let runs = distinct_runs(Manifest::find(out)?.runs().into_iter().chain(theirs));
    let confirm = || sources.iter().try_for_each(MergeSource::check_unchanged);
    let folder = Folder::from_inventory(out, lock, &mut inventory, runs, rewrite, confirm)?;
    Ok(Merged { folder, covers, lost_digits: inventory.lost_digits })
}

/// How much [`merge`] would have of each case. Nothing is written.
pub(crate) fn preview_merge(plan: &Plan, sources: &[MergeSource], out: &Path) -> Result<Vec<Coverage>, StoreError> {
    refuse_if_foreign(out)?;
    let mut inventory = Inventory::new(plan, &KEEP_ALL, None);
    let best = find_best_rows(&mut inventory, sources, out)?;
    Ok(collect_rows(&mut inventory, sources, out, &best)?.0)
}

/// The first reading, which picks the best row of each case, and refuses answers that conflict.
fn find_best_rows(inventory: &mut Inventory, sources: &[MergeSource], out: &Path) -> Result<Vec<BestRow>, StoreError> {
    let (plan, own, retired) = (inventory.plan, Manifest::find(out)?, out.join(RETIRED));
    let mut folders = vec![(out, own.whole()), (&retired, own.whole())];
    folders.extend(sources.iter().map(|source| (&*source.path, Some(&source.manifest))));

    let mut best_rows = vec![BestRow::default(); plan.case_count() as usize];
    let (mut first_conflict, mut conflicts) = (None, 0u64);
    for (&(path, manifest), folder) in folders.iter().zip(0..) {
        let is_finished =
            path != retired && manifest.is_some_and(|it| it.complete && it.sweep.has_content_of(&plan.sweep.snapshot));
        let mut lowered = LoweredLimits::of(path);
        try_read_file::<Results>(&path.join(RESULTS), &mut |row, line| {
            let stored_id = row.case.id;
            inventory.update_id(&mut row.case, line, manifest.map(|manifest| &manifest.sweep));
            let Some(rank) = inventory.ranks.find(row.case.id) else { return Ok(()) };
            if line.rounded.is_some() || lowered.exceeded_by(stored_id, row, plan.case(rank))? {
                return Ok(());
            }
            let best = &mut best_rows[rank as usize];
            let (precedence, digest) = (precedence(row), digest(row));
            best.is_from_finished_run |= is_finished;
            if precedence > best.precedence {
                *best = BestRow { precedence, digest, folder, ..*best };
            } else if precedence == Precedence::Answer && digest != best.digest {
                conflicts += 1;
                first_conflict.get_or_insert((row.case.id, [folders[usize::from(best.folder)].0, path]));
            }
            Ok(())
        })?;
    }

    let Some((id, disagreeing)) = first_conflict else { return Ok(best_rows) };
    let mut message = String::from("the folders hold conflicting answers, so nothing was merged:\n");
    for folder in disagreeing {
        read::<Results>(folder, |row, _| {
            if row.case.id == id {
                message += &format!("  {}: {}: {}\n", folder.display(), row.case, row.outcome);
            }
        })?;
    }
    bail!(
        "{message}Conflicts in all: {conflicts}. Another build, an unseeded random solver or an edit can cause them: \
         leave out one folder, or redo its rows with `run --rerun SOLVER`"
    )
}

/// The second reading, which collects the best rows and their samples.
fn collect_rows(
    inventory: &mut Inventory,
    sources: &[MergeSource],
    out: &Path,
    best: &[BestRow],
) -> Result<(Vec<Coverage>, Rewrite), StoreError> {
    let own = Manifest::find(out)?;
    let is_best = |rank: u32, row: &ResultRow| precedence(row) == best[rank as usize].precedence;
    let mut read = |folder: &Path, sweep| inventory.read(folder, sweep, is_best);
    let current = read(out, own.sweep())?.refuse_extra_columns()?;
    let mut rewrite = Rewrite::of(&current, &read(&out.join(RETIRED), own.sweep())?.refuse_extra_columns()?);
    for source in sources {
        let contents = read(&source.path, Some(&source.manifest.sweep))?;
        rewrite.retired |= contents.unplanned + contents.above_limits > 0;
    }
    let covers = inventory.remaining_work().0.into_iter().zip(best).map(|(due, best)| match due {
        RemainingWork::Nothing if best.precedence == Precedence::NeverRan => Coverage::Retriable,
        RemainingWork::Nothing => Coverage::Whole,
        RemainingWork::Samples(..) if best.is_from_finished_run => Coverage::Retriable,
        _ => Coverage::Missing,
    });
    Ok((covers.collect(), rewrite))
}

/// Each run once, by date. An earlier merge may have copied a run's entry before that run ended.
fn distinct_runs(all: impl Iterator<Item = RunEntry>) -> Vec<RunEntry> {
    let ended_first = all.sorted_by_key(|run| (run.started.clone(), run.run_id.clone(), run.ended.is_none()));
    ended_first.dedup_by(|one, next| one.run_id == next.run_id).collect()
}

const SHARDS: &str = "shards";
/// An inventory numbers its sources in 14 bits.
const MAX_SOURCES: usize = 16_000;

/// A results folder that a merge only reads.
pub(crate) struct MergeSource {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// Whether the user named it. If not, it is a shard below such a folder, perhaps of an earlier config.
    pub is_named: bool,
    stamps: Stamps,
}

/// Where a submitted sweep keeps a shard.
pub(crate) fn shard_folder(folder: &Path, Shard { number, count }: Shard) -> PathBuf {
    folder.join(SHARDS).join(format!("{number}-of-{count}"))
}

pub(crate) fn has_manifest(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

impl MergeSource {
    /// The named folders and the shards below them or below `out`, but not `out` itself.
    /// Each comes once, and in an order that does not depend on how they were named.
    pub fn find_all(named: &[PathBuf], out: &Path) -> Result<Vec<Self>, StoreError> {
        let parents = named.iter().map(PathBuf::as_path).chain([out]);
        let entries = parents.filter_map(|folder| fs::read_dir(folder.join(SHARDS)).ok()).flatten();
        let shards = entries.flatten().map(|entry| entry.path()).filter(|path| has_manifest(path));
        let mut found = BTreeMap::new();
        for (path, is_named) in shards.map(|path| (path, false)).chain(named.iter().map(|path| (path.clone(), true))) {
            let real = path.canonicalize().map_err(StoreError::reading(&path))?;
            found.insert(real, Self { manifest: Manifest::read(&path)?, stamps: Stamps::of(&path), path, is_named });
        }
        if let Ok(real) = out.canonicalize() {
            found.remove(&real);
        }
        if found.len() > MAX_SOURCES {
            bail!("that is past the limit of {MAX_SOURCES} folders; merge in parts");
        }
        found.into_values().map(|source| source.check_unchanged().map(|()| source)).collect()
    }

    /// Refuses a folder that a run has written to, since a merge copies lines by their offsets in the file.
    fn check_unchanged(&self) -> Result<(), StoreError> {
        if is_live(&self.path) || Stamps::of(&self.path) != self.stamps {
            let path = self.path.display();
            bail!("{path} is in use by a live run; wait for it, or stop it");
        }
        Ok(())
    }
}

/// Decides which row a case gets when several folders have one: the highest wins.
/// Only an answer is the same on every machine.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    #[default]
    Skipped,
    NeverRan,
    CutShort,
    Answer,
}

/// The best of a case's rows so far.
#[derive(Clone, Copy, Default)]
struct BestRow {
    precedence: Precedence,
    digest: u64,
    folder: u16,
    /// Whether a finished run of this sweep had the case, so that it has all the samples that it could get.
    is_from_finished_run: bool,
}

fn precedence(row: &ResultRow) -> Precedence {
    match row.outcome.status {
        Status::Skipped => Precedence::Skipped,
        Status::MemoryLimit => Precedence::NeverRan,
        Status::Timeout | Status::NodeLimit | Status::Error => Precedence::CutShort,
        _ if row.outcome.is_unconfirmed() || row.outcome.is_overflowed_count() => Precedence::CutShort,
        _ => Precedence::Answer,
    }
}

/// A hash of the cells that hold a row's outcome. It has only the columns of the first format, since an older row has
/// no value in a later one, and must still agree with a new row of its case.
fn digest(row: &ResultRow) -> u64 {
    let columns = Results::columns().filter(|column| column.role == Role::Outcome && column.since == 1);
    columns.fold(0, |hash, column| Results::cell(row, column).format(|text| xxh3_64_with_seed(text.as_bytes(), hash)))
}
