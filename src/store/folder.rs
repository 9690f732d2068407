//! A results folder that is open for writing.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread;

use super::claim::claim;
use super::index::Index;
use super::journal::Journal;
use super::lock::Lock;
use super::manifest::{Found, Manifest, RunEntry};
use super::scan::header;
use super::survey::{Changes, Survey};
use super::swap::Swap;
use super::{MANIFEST, RESULTS, RETIRED, SCRATCH, StoreError, TIMINGS};
use crate::plan::{Due, Plan};
use crate::record::{ResultRow, SampleRow};
use crate::run::Pool;

pub(crate) struct Folder {
    path: PathBuf,
    pub manifest: Manifest,
    /// Of `results.csv` and `timings.csv`.
    indices: [Index; 2],
    _lock: Lock,
}

/// What opening a folder found.
pub(crate) struct Opened {
    pub folder: Folder,
    /// For each case of the plan.
    pub dues: Vec<Due>,
    pub changes: Changes,
    /// Whether there were rows, but no whole manifest to say where they came from.
    pub lost_manifest: bool,
}

/// The name and header of each CSV.
fn csvs() -> [(&'static str, String); 2] {
    [(RESULTS, header::<ResultRow>()), (TIMINGS, header::<SampleRow>())]
}

impl Folder {
    /// Opens or makes a folder, and leaves in its CSVs just what the plan can use, less the solvers in `rerun`.
    /// All is read before anything is written, so a folder that is refused stays as it was.
    pub fn open(path: &Path, plan: &Plan, rerun: &[usize]) -> Result<Opened, StoreError> {
        let lock = claim(path)?;
        let found = Manifest::find(path)?;
        let is_whole = matches!(found, Found::Whole(_));
        let mut survey = Survey::new(plan, rerun, Some(path.join(SCRATCH)));
        let current = survey.read(path, |_, _| true)?;
        let retired = survey.read(&path.join(RETIRED), |_, _| true)?;
        let dues = survey.dues();

        let mut folder = Self::new(path, lock, plan, found.runs());
        folder.adopt(&mut survey, plan, current.unplanned + retired.planned > 0, || Ok(()))?;
        let changes = Changes { retired: current.unplanned, returned: retired.used, ..survey.changes };
        Ok(Opened { folder, dues, changes, lost_manifest: !is_whole && current.planned + current.unplanned > 0 })
    }

    pub(super) fn new(path: &Path, lock: Lock, plan: &Plan, runs: Vec<RunEntry>) -> Self {
        Self { path: path.into(), manifest: Manifest::new(plan, runs), indices: Default::default(), _lock: lock }
    }

    /// Makes the folder hold what a survey kept, which has this folder as its first source.
    /// `confirm` may call it off once the lines are copied.
    pub(super) fn adopt(
        &mut self,
        survey: &mut Survey,
        plan: &Plan,
        retired_changes: bool,
        confirm: impl FnOnce() -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let swap = Swap::begin(&self.path);
        self.indices = [std::mem::take(&mut survey.rows), std::mem::take(&mut survey.samples)];
        for (index, (name, header)) in self.indices.iter_mut().zip(csvs()) {
            let (path, sources) = (self.path.join(name), survey.files(name));
            let mut unplanned = index.extract(|rank| rank >= plan.case_count());
            if retired_changes {
                swap.stage(&self.path.join(RETIRED).join(name), |file| unplanned.write(&sources, &header, file))?;
            }
            // After a crash all that must go is at the end, which needs neither time nor room on the disk.
            let bytes = path.metadata().map_or(0, |file| file.len());
            match index.end_if_packed(header.len() as u64).filter(|&end| end <= bytes && !retired_changes) {
                Some(end) if end == bytes => {}
                Some(end) => {
                    let file = File::options().write(true).open(&path);
                    file.and_then(|file| file.set_len(end)).map_err(StoreError::writing(&path))?;
                }
                None => swap.stage(&path, |file| index.write(&sources, &header, file))?,
            }
        }
        confirm()?;
        self.commit(swap)
    }

    pub fn save_manifest(&self) -> Result<(), StoreError> {
        self.commit(Swap::begin(&self.path))
    }

    fn commit(&self, swap: Swap) -> Result<(), StoreError> {
        swap.stage(&self.path.join(MANIFEST), |file| file.write_all(&self.manifest.json()))?;
        swap.commit()
    }

    /// Lends `work` a journal, with a lane for each worker, that appends to the CSVs.
    pub fn append(&mut self, run_id: &str, workers: usize, work: impl FnOnce(&Journal)) -> Result<(), StoreError> {
        let journal = Journal::open(&self.path, std::mem::take(&mut self.indices), run_id, workers)?;
        work(&journal);
        self.indices = journal.close()?;
        Ok(())
    }

    /// Puts the CSVs in plan order, and marks the folder complete.
    /// While that waits for the disk, `read` may read the folder, and finds its rows in the old order or the new.
    pub fn complete<T>(&mut self, pool: &Pool, read: impl FnOnce(&Path) -> T) -> Result<T, StoreError> {
        let swap = Swap::begin(&self.path);
        let arrange = |mut index: Index, (name, header): (&str, String)| {
            let path = [self.path.join(name)];
            if index.is_in_order() {
                return File::open(&path[0]).and_then(|file| file.sync_data()).map_err(StoreError::writing(&path[0]));
            }
            swap.stage(&path[0], |file| index.write(&path, &header, file))
        };
        let ([rows, samples], [results, timings]) = (std::mem::take(&mut self.indices), csvs());
        let (rows, samples) = pool.join(|| arrange(rows, results), || arrange(samples, timings));
        rows.and(samples)?;
        self.manifest.complete = true;
        thread::scope(|scope| {
            let (commit, found) = (scope.spawn(|| self.commit(swap)), read(&self.path));
            commit.join().expect("a commit does not panic").map(|()| found)
        })
    }
}
