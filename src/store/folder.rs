//! A results folder that is open for writing.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::index::LineIndex;
use super::inventory::{FolderContents, Inventory, RowVisitor};
use super::journal::{Journal, OpenCsv, Restored};
use super::manifest::{Manifest, RunEntry};
use super::ownership::{Lock, claim};
use super::reader::current_header;
use super::redo::{Changes, Redo};
use super::resaved::LostDigits;
use super::swap::Swap;
use super::{MANIFEST, RESULTS, RETIRED, SCRATCH, StoreError, TIMINGS};
use crate::plan::{Plan, RemainingWork};
use crate::record::{CsvSchema, Results, Status, Timings};
use crate::runner::Pool;

pub(crate) struct Folder {
    path: PathBuf,
    pub manifest: Manifest,
    csvs: PerCsv<OpenCsv>,
    lock: Lock,
    /// The CSVs' stamps at the time when a visitor saw all their rows.
    visited: Option<Stamps>,
}

/// One value for each of the two CSVs.
#[derive(Default, PartialEq)]
pub(crate) struct PerCsv<T> {
    pub results: T,
    pub timings: T,
}

/// The length and date of each CSV, which tell whether it has been written to.
pub(super) type Stamps = PerCsv<Option<(u64, SystemTime)>>;

/// What opening a folder found.
pub(crate) struct OpenedFolder {
    pub folder: Folder,
    /// What is left to run of each case of the plan.
    pub remaining_work: Vec<RemainingWork>,
    /// The status of each case of the plan, if it has a row.
    pub statuses: Vec<Option<Status>>,
    pub changes: Changes,
    pub lost_digits: Vec<LostDigits>,
    /// The programs whose source files the folder had no hash of until now.
    pub newly_watched: Vec<String>,
    /// Whether there were rows, but no whole manifest to say where they came from.
    pub lost_manifest: bool,
}

/// Which of a folder's CSVs must be written anew, even if their lines are in place.
#[derive(Clone, Copy)]
pub(super) struct Rewrite {
    pub current: bool,
    pub retired: bool,
}

impl Rewrite {
    /// Decides from what the folder and its `retired/` were found to hold.
    pub fn of(current: &FolderContents, retired: &FolderContents) -> Self {
        let moving = current.unplanned + current.above_limits + retired.planned;
        Self { current: current.is_outdated, retired: moving > 0 || retired.is_outdated }
    }
}

impl Folder {
    /// Opens or makes a folder, and leaves in its CSVs just what the plan can use, in this release's format.
    /// All is read before anything is written, so a folder that is refused stays as it was.
    /// If the folder was complete, `visitor` sees its rows on the way.
    pub fn open(
        path: &Path,
        plan: &Plan,
        redo: &Redo,
        visitor: &mut dyn RowVisitor,
    ) -> Result<OpenedFolder, StoreError> {
        Self::read(path, claim(path)?, plan, redo, Some(visitor))
    }

    /// Whether the CSVs are in plan order, and hold just the rows that the visitor of [`Self::open`] saw.
    pub fn is_as_visited(&self) -> bool {
        let is_in_order = self.csvs.results.index.is_in_order() && self.csvs.timings.index.is_in_order();
        is_in_order && self.visited == Some(Stamps::of(&self.path))
    }

    /// Opens the folder again without letting go of it, to find what it holds now.
    pub fn reopen(self, plan: &Plan) -> Result<OpenedFolder, StoreError> {
        if !self.lock.is_in_place() {
            return Err(StoreError::Moved(self.path));
        }
        self.save_manifest()?;
        drop(self.csvs);
        Self::read(&self.path, self.lock, plan, &Redo { keeps_memory_limits: true, ..Redo::default() }, None)
    }

    fn read(
        path: &Path,
        lock: Lock,
        plan: &Plan,
        redo: &Redo,
        visitor: Option<&mut dyn RowVisitor>,
    ) -> Result<OpenedFolder, StoreError> {
        let (found, stamps) = (Manifest::find(path)?, Stamps::of(path));
        let is_whole = found.whole().is_some();
        let mut inventory = Inventory::new(plan, redo, Some(path.join(SCRATCH)));
        let is_complete = found.whole().is_some_and(|manifest| manifest.complete);
        inventory.visitor = visitor.filter(|_| is_complete).map(|visitor| visitor as _);
        let current = inventory.read(path, found.sweep(), |_, _| true)?.refuse_extra_columns()?;
        let was_visited = inventory.visitor.take().is_some();
        let retired = inventory.read(&path.join(RETIRED), found.sweep(), |_, _| true)?.refuse_extra_columns()?;
        let had_no_hash = |name: &&String| {
            found.sweep().and_then(|sweep| sweep.identity(name)).is_some_and(|recorded| recorded.code == 0)
        };
        let newly_watched = plan.sweep.snapshot.sources.keys().filter(had_no_hash).cloned().collect();
        let (remaining_work, statuses) = inventory.remaining_work();

        let rewrite = Rewrite::of(&current, &retired);
        let confirm =
            || if Stamps::of(path) == stamps { Ok(()) } else { Err(StoreError::Disturbed(path.join(RESULTS))) };
        let folder = Self::from_inventory(path, lock, &mut inventory, found.runs(), rewrite, confirm)?;
        let changes = Changes {
            retired: current.unplanned,
            above_limits: current.above_limits,
            returned: retired.used,
            ..inventory.changes
        };
        Ok(OpenedFolder {
            folder: Self { visited: was_visited.then_some(stamps), ..folder },
            remaining_work,
            statuses,
            changes,
            lost_digits: inventory.lost_digits,
            newly_watched,
            lost_manifest: !is_whole && current.planned + current.unplanned + current.above_limits > 0,
        })
    }

    /// Makes the folder hold the lines that an inventory kept. The folder must be that inventory's first source.
    /// `confirm` is called just before the folder changes, and its error leaves the folder as it was.
    pub(super) fn from_inventory(
        path: &Path,
        lock: Lock,
        inventory: &mut Inventory,
        runs: Vec<RunEntry>,
        rewrite: Rewrite,
        confirm: impl FnOnce() -> Result<(), StoreError>,
    ) -> Result<Self, StoreError> {
        let swap = Swap::begin(path);
        let manifest = Manifest::new(inventory.plan, runs);
        let mut rows = std::mem::take(&mut inventory.rows);
        let mut samples = std::mem::take(&mut inventory.samples);
        let cuts = [
            (RESULTS, stage::<Results>(&swap, path, &mut rows, inventory, rewrite)?),
            (TIMINGS, stage::<Timings>(&swap, path, &mut samples, inventory, rewrite)?),
        ];
        confirm()?;
        for (name, length) in cuts {
            let Some(length) = length else { continue };
            let path = path.join(name);
            let file = File::options().write(true).open(&path);
            file.and_then(|file| file.set_len(length)).map_err(StoreError::writing(&path))?;
        }
        commit(swap, path, &manifest)?;
        let results = OpenCsv::open(path.join(RESULTS), rows, current_header::<Results>().len() as u64)?;
        let timings = OpenCsv::open(path.join(TIMINGS), samples, current_header::<Timings>().len() as u64)?;
        Ok(Self { path: path.into(), manifest, csvs: PerCsv { results, timings }, lock, visited: None })
    }

    pub fn save_manifest(&self) -> Result<(), StoreError> {
        commit(Swap::begin(&self.path), &self.path, &self.manifest)
    }

    /// A journal with a buffer for each worker.
    pub fn journal<'a>(&'a mut self, run_id: &'a str, workers: usize) -> Journal<'a> {
        Journal::new(&mut self.csvs, &self.lock, run_id, workers)
    }

    /// Puts the CSVs in plan order, and marks the folder complete once they are on the disk and `audit` has passed them.
    /// `audit` gets the paths of the ordered files. Nothing may be appended afterwards.
    pub fn complete<T: Send>(
        &mut self,
        pool: &Pool,
        on_restore: impl FnMut(Restored),
        audit: impl FnOnce(&PerCsv<PathBuf>) -> Result<T, StoreError> + Send,
    ) -> Result<T, StoreError> {
        self.csvs.restore_if_replaced(&self.lock, on_restore)?;
        let (swap, stamps) = (Swap::begin(&self.path), Stamps::of(&self.path));
        let PerCsv { results, timings } = &mut self.csvs;
        let (results, timings) =
            pool.join(|| put_in_order::<Results>(&swap, results), || put_in_order::<Timings>(&swap, timings));
        let audited = results.and_then(|results| {
            let files = PerCsv { results, timings: timings? };
            let sync_both = || sync(&files.timings).and_then(|()| sync(&files.results));
            let (audited, synced) = rayon::join(|| audit(&files), sync_both);
            synced.and(audited)
        });
        // These lines were written here, so if they cannot be read, another program has changed them.
        let is_damaged = matches!(audited, Err(StoreError::Refused(_) | StoreError::Disturbed(_)));
        if is_damaged || Stamps::of(&self.path) != stamps {
            self.csvs.restore_if_replaced(&self.lock, drop)?;
            return Err(StoreError::Disturbed(self.path.join(RESULTS)));
        }
        let audited = audited?;
        self.manifest.complete = true;
        commit(swap, &self.path, &self.manifest).map(|()| audited)
    }
}

/// Stages one CSV of a folder, and its namesake in `retired/`. If cutting off the CSV's end is enough, stages nothing
/// and gives the length to cut it to.
fn stage<S: CsvSchema>(
    swap: &Swap,
    folder: &Path,
    index: &mut LineIndex,
    inventory: &Inventory,
    rewrite: Rewrite,
) -> Result<Option<u64>, StoreError> {
    let path = folder.join(S::FILE);
    let sources = inventory.files(S::FILE);
    let header = current_header::<S>();
    let mut unplanned = index.extract(|rank| rank >= inventory.plan.case_count());
    if rewrite.retired {
        swap.stage(&folder.join(RETIRED).join(S::FILE), |file| unplanned.write(&sources, &header, file))?;
    }
    // After a crash all that must go is at the end, which needs neither time nor room on the disk.
    let bytes = path.metadata().map_or(0, |file| file.len());
    match index.end_if_packed(header.len() as u64) {
        Some(end) if end <= bytes && !rewrite.current && !rewrite.retired => Ok((end < bytes).then_some(end)),
        _ => swap.stage(&path, |file| index.write(&sources, &header, file)).map(|_| None),
    }
}

/// Gives the path of a file with a CSV's lines in plan order: the CSV itself, or a staged copy.
fn put_in_order<S: CsvSchema>(swap: &Swap, csv: &mut OpenCsv) -> Result<PathBuf, StoreError> {
    let mut index = std::mem::take(&mut csv.index);
    if index.is_in_order() {
        return Ok(csv.path.clone());
    }
    swap.stage(&csv.path, |file| index.write(std::slice::from_ref(&csv.path), &current_header::<S>(), file))
}

fn sync(path: &Path) -> Result<(), StoreError> {
    File::options().write(true).open(path).and_then(|file| file.sync_data()).map_err(StoreError::writing(path))
}

fn commit(swap: Swap, folder: &Path, manifest: &Manifest) -> Result<(), StoreError> {
    swap.stage(&folder.join(MANIFEST), |file| file.write_all(&manifest.json()))?;
    swap.commit()
}

impl PerCsv<OpenCsv> {
    pub(super) fn restore_if_replaced(
        &mut self,
        lock: &Lock,
        on_restore: impl FnMut(Restored),
    ) -> Result<(), StoreError> {
        // Both are tried, since one file may be beyond repair and the other not.
        let restored = [self.timings.restore_if_replaced(lock), self.results.restore_if_replaced(lock)];
        restored.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().for_each(on_restore);
        Ok(())
    }
}

impl Stamps {
    pub(super) fn of(folder: &Path) -> Self {
        let stamp = |name| folder.join(name).metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
        Self { results: stamp(RESULTS), timings: stamp(TIMINGS) }
    }
}
