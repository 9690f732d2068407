//! Which of the stored rows and samples a plan can use, and what is still due.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::encode::Encoder;
use super::index::Index;
use super::scan::Lines;
use super::{RESULTS, StoreError, TIMINGS};
use crate::case::Limits;
use crate::plan::{Due, Plan};
use crate::record::{CaseId, IdMap, ResultRow, SampleRow, Status};

/// How a folder differs from what the plan wants.
#[derive(Default)]
pub(crate) struct Changes {
    /// Rows that the plan does not name, newly put aside.
    pub retired: u64,
    /// Rows that come back from being put aside.
    pub returned: u64,
    /// Rows that hit a limit which may since have been raised.
    pub retried: u64,
    /// Rows of the solvers to run again.
    pub rerun: u64,
    /// Rows that keep the larger limits which they ran under.
    pub above_limits: u64,
}

/// The row that a case has, and the samples that go with it.
#[derive(Clone, Copy)]
struct Slot {
    /// The last folder that had such a row.
    source: u16,
    status: Status,
    /// The repetitions that came from the folders before it.
    inherited: u32,
    next_repetition: u32,
}

/// Ranks are places in the plan. Rows that it does not name get the ranks after those.
pub(super) struct Survey<'a> {
    plan: &'a Plan,
    /// The places in [`Plan::solvers`] of those whose rows are to be dropped.
    rerun: &'a [usize],
    ranks: IdMap<CaseId, u32>,
    slots: Vec<Option<Slot>>,
    /// The folders read so far. A case belongs to the first that has a usable row for it.
    sources: Vec<PathBuf>,
    restamped: Restamped,
    /// Whether a `memory_limit` row stays. A run drops it, since the row does not record that limit.
    pub keeps_memory_limits: bool,
    pub rows: Index,
    pub samples: Index,
    pub changes: Changes,
}

/// What one folder held.
#[derive(Default)]
pub(super) struct Held {
    pub used: u64,
    pub planned: u64,
    pub unplanned: u64,
}

impl<'a> Survey<'a> {
    /// `scratch` is a file that the survey may use and will remove. Without one, its indices cannot be written.
    pub fn new(plan: &'a Plan, rerun: &'a [usize], scratch: Option<PathBuf>) -> Self {
        Self {
            plan,
            rerun,
            ranks: IdMap::default(),
            slots: vec![None; plan.case_count() as usize],
            sources: Vec::new(),
            restamped: Restamped { path: scratch, file: None, bytes: 0, pending: Encoder::default() },
            keeps_memory_limits: false,
            rows: Index::default(),
            samples: Index::default(),
            changes: Changes::default(),
        }
    }

    /// Takes in a folder's CSVs. `admits` sees each planned row with its rank, and may pass it over.
    pub fn read(&mut self, folder: &Path, admits: impl Fn(u32, &ResultRow) -> bool) -> Result<Held, StoreError> {
        let (source, mut held) = (self.sources.len() as u16, Held::default());
        self.sources.push(folder.into());
        let mut lines = Lines::open::<ResultRow>(&folder.join(RESULTS))?;
        while let Some((mut row, line)) = lines.next::<ResultRow>()? {
            let rank = self.rank(row.case.id);
            let is_planned = rank < self.plan.case_count();
            *if is_planned { &mut held.planned } else { &mut held.unplanned } += 1;
            if is_planned && !admits(rank, &row) {
                continue;
            }
            match &mut self.slots[rank as usize] {
                Some(slot) if slot.source == source => return Err(lines.damaged("its case has a row already")),
                Some(slot) => {
                    // A repeat may have samples that the first row lacks.
                    if slot.status == row.outcome.status {
                        *slot = Slot { source, inherited: slot.next_repetition, ..*slot };
                    }
                    continue;
                }
                None => {}
            }
            match if is_planned { self.limits_if_usable(rank, &row) } else { Some(row.limits) } {
                None => continue,
                Some(limits) if limits == row.limits => self.rows.push(rank, source, line),
                Some(limits) => {
                    row.limits = limits;
                    self.rows.push(rank, RESTAMPED, self.restamped.push(&row)?);
                }
            }
            held.used += u64::from(is_planned);
            self.slots[rank as usize] =
                Some(Slot { source, status: row.outcome.status, inherited: 0, next_repetition: 0 });
        }
        self.restamped.flush()?;
        self.read_samples(folder, source)?;
        Ok(held)
    }

    pub fn rank(&mut self, id: CaseId) -> u32 {
        // A new folder has no row, and so is spared this map.
        if self.ranks.is_empty() {
            self.ranks.reserve(self.plan.case_count() as usize);
            self.ranks.extend(self.plan.cases().map(|case| (case.case().id, case.index)));
        }
        *self.ranks.entry(id).or_insert_with(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        })
    }

    /// The limits that a row should show now, or None if its case must run again.
    fn limits_if_usable(&mut self, rank: u32, row: &ResultRow) -> Option<Limits> {
        let (case, old) = (self.plan.case(rank), row.limits);
        let new = case.settings().limits;
        let (old_nodes, new_nodes) = (old.nodes.unwrap_or(u64::MAX), new.nodes.unwrap_or(u64::MAX));
        let was_held_back = match row.outcome.status {
            Status::Timeout => new.time > old.time,
            Status::NodeLimit => new_nodes > old_nodes,
            Status::MemoryLimit => !self.keeps_memory_limits,
            _ => false,
        };
        if self.rerun.contains(&case.solver_index()) {
            self.changes.rerun += 1;
            return None;
        } else if was_held_back {
            self.changes.retried += 1;
            return None;
        }
        // A row takes a new limit only where it would have come out the same under it.
        let spent = row.outcome.nodes.unwrap_or(if row.outcome.status == Status::Timeout { old_nodes } else { 0 });
        let limits =
            Limits { time: old.time.max(new.time), nodes: if spent <= new_nodes { new.nodes } else { old.nodes } };
        self.changes.above_limits += u64::from(limits != new);
        Some(limits)
    }

    /// Samples of a case without a row here are left out: a crash came before its commit.
    fn read_samples(&mut self, folder: &Path, source: u16) -> Result<(), StoreError> {
        let mut lines = Lines::open::<SampleRow>(&folder.join(TIMINGS))?;
        while let Some((SampleRow { case, sample, .. }, line)) = lines.next()? {
            let Some(&rank) = self.ranks.get(&case.id) else { continue };
            let Some(slot) = self.slots[rank as usize].as_mut().filter(|slot| slot.source == source) else { continue };
            if sample.repetition < slot.inherited {
                continue;
            } else if sample.repetition < slot.next_repetition {
                return Err(lines.damaged("its case has that sample already"));
            }
            slot.next_repetition = sample.repetition.saturating_add(1);
            self.samples.push(rank, source, line);
        }
        Ok(())
    }

    /// What each case needs. One that hit a limit or failed, and has lost its one sample, loses its row too.
    pub fn dues(&mut self) -> Vec<Due> {
        self.ranks = IdMap::default();
        let dues: Vec<Due> = (self.plan.cases().zip(&self.slots))
            .map(|(case, slot)| match *slot {
                Some(Slot { status, next_repetition, .. }) if status.is_repeated() => {
                    if next_repetition < case.settings().repeats {
                        Due::Samples(status, next_repetition)
                    } else {
                        Due::Nothing
                    }
                }
                Some(
                    Slot { status: Status::Unsupported | Status::MemoryLimit, .. } | Slot { next_repetition: 1.., .. },
                ) => Due::Nothing,
                _ => Due::Everything,
            })
            .collect();
        self.rows.extract(|rank| dues.get(rank as usize) == Some(&Due::Everything));
        dues
    }

    /// The files that the sources in the index of `results.csv` or `timings.csv` stand for.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.sources.iter().map(|folder| folder.join(name)).collect();
        files.resize(usize::from(RESTAMPED), PathBuf::new());
        files.extend(self.restamped.path.clone());
        files
    }
}

/// The source number of the rows that were given new limits.
const RESTAMPED: u16 = 1 << 14;

/// Rows with new limits, on their way to the next `results.csv`. There may be too many to hold in memory.
struct Restamped {
    path: Option<PathBuf>,
    file: Option<File>,
    bytes: u64,
    pending: Encoder,
}

impl Restamped {
    fn push(&mut self, row: &ResultRow) -> Result<std::ops::Range<u64>, StoreError> {
        if self.pending.bytes().len() > 1 << 20 {
            self.flush()?;
        }
        let line = self.pending.push(row);
        Ok(self.bytes + line.start..self.bytes + line.end)
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        if let Some(path) = self.path.as_ref().filter(|_| !self.pending.bytes().is_empty()) {
            let failed = StoreError::writing(path);
            let file = self.file.take().map_or_else(|| File::create(path), Ok).map_err(&failed)?;
            self.file.insert(file).write_all(self.pending.bytes()).map_err(failed)?;
            self.bytes += self.pending.bytes().len() as u64;
        }
        self.pending.clear();
        Ok(())
    }
}

impl Drop for Restamped {
    fn drop(&mut self) {
        self.path.as_ref().map(fs::remove_file);
    }
}
