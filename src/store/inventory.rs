//! Which of the stored rows and samples a plan can use, and what is left to run.
//!
//! A line that can stay as it is gets only an entry in an index. Any other is written again into a scratch file: that is
//! how an older format is migrated, another program's spelling undone, and a row given new limits.
//!
//! A row's rank is its position in the output: its case's index in the plan, or a higher number if the row is retired.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::index::{LineIndex, Scratch};
use super::reader::{Line, try_read_file};
use super::redo::{Changes, LoweredLimits, Redo, current_id};
use super::resaved::LostDigits;
use super::{RESULTS, StoreError, TIMINGS};
use crate::config::{MAX_REPEATS, Snapshot};
use crate::plan::{Plan, PlannedCase, RemainingWork};
use crate::record::{
    Case, CaseId, CsvSchema, IdLookup, IdMap, Outcome, ResultRow, Results, SampleRow, Status, Timings,
};
use crate::solver::Limits;
use crate::text::input_error;

/// The source number of the scratch file.
const SCRATCH_SOURCE: u16 = 1 << 14;

/// The row that a case has, and the samples that go with it.
#[derive(Clone, Copy)]
struct StoredRow {
    /// The last folder that had such a row.
    source: u16,
    status: Status,
    /// Whether a sample hit a limit or failed, after which none is taken.
    has_ended: bool,
    /// How many repetitions came from the folders before `source`.
    inherited: u32,
    next_repetition: u32,
}

/// Something that looks at each row of a folder's CSVs, just as it is stored.
pub(crate) trait RowVisitor: Send {
    fn visit_result(&mut self, row: &ResultRow);

    fn visit_sample(&mut self, row: &SampleRow);
}

pub(super) struct Inventory<'a> {
    pub plan: &'a Plan,
    pub visitor: Option<&'a mut dyn RowVisitor>,
    redo: &'a Redo,
    pub ranks: CaseLookup<'a>,
    /// The stored row of each rank, if there is one.
    slots: Vec<Option<StoredRow>>,
    /// The rank and the limits of each case's row in `retired/`.
    retired: IdMap<CaseId, (u32, Limits)>,
    /// The folders read so far. A case belongs to the first that has a usable row for it.
    sources: Vec<PathBuf>,
    scratch: Scratch,
    pub rows: LineIndex,
    pub samples: LineIndex,
    pub changes: Changes,
    pub lost_digits: Vec<LostDigits>,
}

/// What one folder held.
#[derive(Default)]
pub(super) struct FolderContents {
    pub used: u64,
    pub planned: u64,
    pub unplanned: u64,
    /// Rows of planned cases that spent more than the plan's limits allow. They do not count as `planned`.
    pub above_limits: u64,
    /// Whether some line or header is not as this release writes it.
    pub is_outdated: bool,
    /// A CSV with a column that the user added, and that column.
    extra_column: Option<(PathBuf, String)>,
}

impl FolderContents {
    /// Refuses a folder whose CSVs have a column that the user added, since writing them again would lose it.
    pub fn refuse_extra_columns(self) -> Result<Self, StoreError> {
        let Some((path, column)) = &self.extra_column else { return Ok(self) };
        Err(StoreError::Refused(input_error!(
            "{} has a column `{column}`, which would be lost when its rows are written again. It was left as it is: \
             keep a copy, and delete that column here",
            path.display()
        )))
    }
}

impl<'a> Inventory<'a> {
    /// `scratch` is the path for a temporary file. Without one, the inventory can be looked at but not written out.
    pub fn new(plan: &'a Plan, redo: &'a Redo, scratch: Option<PathBuf>) -> Self {
        Self {
            plan,
            visitor: None,
            redo,
            ranks: CaseLookup::new(plan),
            slots: vec![None; plan.case_count() as usize],
            retired: IdMap::default(),
            sources: Vec::new(),
            scratch: Scratch::at(scratch),
            rows: LineIndex::default(),
            samples: LineIndex::default(),
            changes: Changes::default(),
            lost_digits: Vec::new(),
        }
    }

    /// Takes in the CSVs of a folder that was last opened with `sweep`.
    /// `admits` sees each planned row with its rank, and may pass it over.
    pub fn read(
        &mut self,
        folder: &Path,
        sweep: Option<&Snapshot>,
        admits: impl Fn(u32, &ResultRow) -> bool + Sync,
    ) -> Result<FolderContents, StoreError> {
        let mut contents = FolderContents::default();
        self.sources.push(folder.into());
        let (results, timings) = (folder.join(RESULTS), folder.join(TIMINGS));
        let mut lowered = LoweredLimits::of(folder);
        let mut found = Amendments::default();
        let of_rows = try_read_file::<Results>(&results, &mut |row, line| {
            self.visitor.iter_mut().for_each(|visitor| visitor.visit_result(row));
            let stored_id = row.case.id;
            let line = &self.update_id(&mut row.case, line, sweep);
            contents.is_outdated |= line.span.is_none();
            let Some(rank) = self.ranks.find(row.case.id) else {
                contents.unplanned += 1;
                return self.retire_row(row, line, &results, &mut found);
            };
            let planned = self.plan.case(rank);
            if lowered.exceeded_by(stored_id, row, planned)? && !self.redo.drops_row(planned, &row.outcome) {
                contents.above_limits += 1;
                return self.retire_row(row, line, &results, &mut found);
            }
            contents.planned += 1;
            if line.rounded.is_some() {
                self.changes.rounded += 1;
            } else if admits(rank, row) {
                contents.used += u64::from(self.take_row(rank, row, line, &results)?);
            }
            Ok(())
        })?;
        let of_samples = try_read_file::<Timings>(&timings, &mut |row, line| {
            self.visitor.iter_mut().for_each(|visitor| visitor.visit_sample(row));
            let line = &self.update_id(&mut row.case, line, sweep);
            contents.is_outdated |= line.span.is_none();
            self.take_sample(row, line, &timings, &mut found)
        })?;
        self.amend_rows(found)?;
        self.scratch.flush()?;
        for (path, scanned) in [(results, of_rows), (timings, of_samples)] {
            contents.is_outdated |= scanned.is_outdated;
            contents.extra_column = contents.extra_column.or(scanned.extra_column.map(|column| (path, column)));
            self.lost_digits.extend(scanned.lost_digits);
        }
        Ok(contents)
    }

    /// Gives a case [its current id](current_id). If that changes it, the line that is returned has no span to keep.
    pub fn update_id(&mut self, case: &mut Case, line: &Line, sweep: Option<&Snapshot>) -> Line {
        let (plan, stored) = (self.plan, case.id);
        case.id = current_id(case, sweep, &plan.sweep.snapshot, |id| self.ranks.find(id).is_some());
        Line { span: line.span.clone().filter(|_| case.id == stored), ..*line }
    }

    /// The number of the folder that is being read.
    fn source(&self) -> u16 {
        self.sources.len() as u16 - 1
    }

    /// Keeps a row for `retired/`, which holds one for each case. A row that hit a limit gives way there to one that
    /// ran under larger limits.
    fn retire_row(
        &mut self,
        row: &mut ResultRow,
        line: &Line,
        path: &Path,
        found: &mut Amendments,
    ) -> Result<(), StoreError> {
        let new = (self.slots.len() as u32, row.limits);
        let (rank, limits) = *self.retired.entry(row.case.id).or_insert(new);
        let earlier = self.slots.get(rank as usize).copied().flatten().filter(|slot| slot.source != self.source());
        if earlier.is_some_and(|slot| slot.status.is_limit()) && limits.are_below(row.limits) {
            found.replaced.insert(rank);
            self.retired.insert(row.case.id, new);
        }
        let (rank, _) = self.retired[&row.case.id];
        self.slots.resize(self.slots.len().max(rank as usize + 1), None);
        self.take_row(rank, row, line, path).map(drop)
    }

    /// Keeps a row for its case, unless the case has one or is to run again. True if the row was kept.
    fn take_row(&mut self, rank: u32, row: &mut ResultRow, line: &Line, path: &Path) -> Result<bool, StoreError> {
        let (source, status) = (self.source(), row.outcome.status);
        if let Some(slot) = &mut self.slots[rank as usize] {
            if slot.source == source {
                return Err(StoreError::damaged(path, line.number, "its case has a row already"));
            } else if slot.status == status {
                // A repeat may have samples that the first row lacks.
                *slot = StoredRow { source, inherited: slot.next_repetition, ..*slot };
            }
            return Ok(false);
        }
        let old_limits = row.limits;
        if rank < self.plan.case_count() {
            let planned = self.plan.case(rank);
            if !self.redo.keeps(planned, &row.outcome, old_limits, &mut self.changes) {
                return Ok(false);
            }
            row.limits = planned.settings().limits;
        }
        let (file, span) = self.locate::<Results>(row, line.span.clone().filter(|_| row.limits == old_limits))?;
        self.rows.push(rank, file, span);
        self.slots[rank as usize] =
            Some(StoredRow { source, status, has_ended: false, inherited: 0, next_repetition: 0 });
        Ok(true)
    }

    /// Keeps a sample, unless its case has no row in this folder, which means that a crash came before its commit.
    fn take_sample(
        &mut self,
        row: &SampleRow,
        line: &Line,
        path: &Path,
        found: &mut Amendments,
    ) -> Result<(), StoreError> {
        let (source, sample) = (self.source(), &row.sample);
        let planned = self.ranks.find(row.case.id);
        let is_from_here = |&rank: &u32| self.slots[rank as usize].is_some_and(|slot| slot.source == source);
        let retired = || self.retired.get(&row.case.id).map(|&(rank, _)| rank).filter(is_from_here);
        let Some(rank) = planned.filter(is_from_here).or_else(retired) else { return Ok(()) };
        let Some(slot) = &mut self.slots[rank as usize] else { return Ok(()) };
        let repetition = sample.repetition;
        if repetition < slot.inherited {
            return Ok(());
        } else if u64::from(repetition) > MAX_REPEATS {
            return Err(StoreError::damaged(path, line.number, "its `repetition` cannot be read"));
        } else if repetition >= slot.next_repetition {
            found.gaps.extend((slot.next_repetition..repetition).map(|missing| (rank, missing)));
            slot.next_repetition = repetition + 1;
        } else if !found.gaps.remove(&(rank, repetition)) {
            return Err(StoreError::damaged(path, line.number, "its case has that sample already"));
        }
        slot.has_ended |= !sample.status.is_repeated();
        if rank < self.plan.case_count() && self.redo.drops(sample) {
            found.dropped.insert(rank);
        } else if rank < self.plan.case_count() && sample.status == Status::Invalid && slot.status != Status::Invalid {
            slot.status = Status::Invalid;
            found.overturned.insert(rank, repetition);
        }
        let (file, span) = self.locate::<Timings>(row, line.span.clone())?;
        self.samples.push(rank, file, span);
        Ok(())
    }

    /// The source and the span of a row's line. A row without a `span` to keep is written to the scratch file.
    fn locate<S: CsvSchema>(
        &mut self,
        row: &S::Row<'_>,
        span: Option<Range<u64>>,
    ) -> Result<(u16, Range<u64>), StoreError> {
        match span {
            Some(span) => Ok((self.source(), span)),
            None => Ok((SCRATCH_SOURCE, self.scratch.push::<S>(row)?)),
        }
    }

    /// Drops the rows that are to run again or were replaced, and marks as invalid those with a wrong later sample.
    fn amend_rows(&mut self, found: Amendments) -> Result<(), StoreError> {
        let Amendments { dropped, overturned, replaced, .. } = found;
        if dropped.is_empty() && overturned.is_empty() && replaced.is_empty() {
            return Ok(());
        }
        let is_gone = |rank| dropped.contains(&rank) || replaced.contains(&rank);
        self.rows.extract(|rank| is_gone(rank) || overturned.contains_key(&rank));
        self.samples.extract(is_gone);
        for (&rank, repetition) in overturned.iter().filter(|(rank, _)| !dropped.contains(rank)) {
            let planned = self.plan.case(rank);
            let outcome = Outcome::bare(Status::Invalid, format!("in repetition {repetition}: a wrong answer"));
            let row = ResultRow { case: planned.case(), outcome, limits: planned.settings().limits };
            self.rows.push(rank, SCRATCH_SOURCE, self.scratch.push::<Results>(&row)?);
        }
        self.changes.rerun += dropped.len() as u64;
        for rank in dropped {
            self.slots[rank as usize] = None;
        }
        Ok(())
    }

    /// What is left to run of each case, and the status of each row that stays.
    pub fn remaining_work(&mut self) -> (Vec<RemainingWork>, Vec<Option<Status>>) {
        // No id is looked up after this, so the map's memory can go.
        self.ranks = CaseLookup::new(self.plan);
        // The first sample decided a row's status, so a row that has lost it goes too.
        let needs_sample = |status| !matches!(status, Status::Unsupported | Status::MemoryLimit | Status::Skipped);
        for slot in &mut self.slots[..self.plan.case_count() as usize] {
            slot.take_if(|row| row.next_repetition == 0 && needs_sample(row.status));
        }
        self.drop_needless_skips();
        let remaining = |(case, slot): (PlannedCase, &Option<StoredRow>)| match slot {
            None => RemainingWork::Everything,
            Some(row) if row.has_ended || !row.status.is_repeated() => RemainingWork::Nothing,
            Some(row) if row.next_repetition >= case.settings().repeats => RemainingWork::Nothing,
            Some(row) => RemainingWork::Samples(row.next_repetition),
        };
        let remaining_work = Vec::from_iter(self.plan.cases().zip(&self.slots).map(remaining));
        self.rows.extract(|rank| remaining_work.get(rank as usize) == Some(&RemainingWork::Everything));
        (remaining_work, self.statuses().collect())
    }

    /// The status of each planned case that has a row.
    fn statuses(&self) -> impl Iterator<Item = Option<Status>> {
        self.slots[..self.plan.case_count() as usize].iter().map(|slot| slot.map(|row| row.status))
    }

    /// Drops the `skipped` rows that the other rows no longer justify.
    fn drop_needless_skips(&mut self) {
        if !self.statuses().any(|status| status == Some(Status::Skipped)) {
            return;
        }
        let mut justified = Vec::from_iter(self.statuses().map(|status| status.filter(|&it| it != Status::Skipped)));
        self.plan.curves().decide(self.plan, &mut justified);
        for (slot, status) in self.slots.iter_mut().zip(justified) {
            if status.is_none() && slot.take().is_some() {
                self.changes.unskipped += 1;
            }
        }
    }

    /// The path of the CSV called `name` for each source number.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.sources.iter().map(|folder| folder.join(name)).collect();
        files.resize(usize::from(SCRATCH_SOURCE), PathBuf::new());
        files.extend(self.scratch.path.clone());
        files
    }
}

/// What reading one folder shows about the rows that were kept, by rank.
#[derive(Default)]
struct Amendments {
    /// The repetitions that were passed over, which may still come in a file that was sorted.
    gaps: HashSet<(u32, u32)>,
    /// The cases that the user wants run again.
    dropped: HashSet<u32>,
    /// The cases whose row was written before a later repetition gave a wrong answer, with that repetition.
    overturned: HashMap<u32, u32>,
    /// The retired rows of earlier folders that give way to this folder's.
    replaced: HashSet<u32>,
}

/// Finds a case's rank, which is its index in the plan, from its id.
pub(crate) struct CaseLookup<'a> {
    plan: &'a Plan,
    /// Made on first use, since a new folder has no row to look up.
    ids: Option<IdLookup>,
}

impl<'a> CaseLookup<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, ids: None }
    }

    /// None if the plan does not have the case.
    pub fn find(&mut self, id: CaseId) -> Option<u32> {
        self.ids.get_or_insert_with(|| IdLookup::new(self.plan.case_ids())).find(id)
    }
}
