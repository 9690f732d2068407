//! Counting a folder's rows by solver and status, and checking a finished folder before it is marked complete.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use super::{Engine, Observer};
use crate::analysis::FewCounts;
use crate::plan::Plan;
use crate::record::{Case, CaseId, IdMap, ResultRow, Results, SampleRow, Status, Timings};
use crate::runner::Agreement;
use crate::solver::Problem;
use crate::store::{
    Folder, Manifest, PerCsv, RowVisitor, StoreError, check_for_counting, describe_repeats, read, read_file,
};

/// A folder's rows, counted by problem, solver and status.
#[derive(Default)]
pub(crate) struct StatusCounts {
    lines: Vec<SolverCounts>,
    /// The index in `lines` of each solver and problem.
    indices: HashMap<String, [Option<usize>; Problem::ALL.len()]>,
}

/// The counts of one solver on one problem.
pub(crate) struct SolverCounts {
    pub problem: Problem,
    pub solver: String,
    pub by_status: [u64; Status::ALL.len()],
    /// The total time of one solve of every case, however it ended.
    pub cpu_seconds: f64,
}

impl StatusCounts {
    /// An empty tally, with each problem's solvers in the config's order.
    fn new<'a>(solvers: impl Iterator<Item = (Problem, &'a str)>) -> Self {
        let mut tally = Self::default();
        solvers.for_each(|(problem, solver)| _ = tally.line(problem, solver));
        tally
    }

    /// Counts each case of a folder and its shards once. A shard's row takes precedence, since it may be a second try.
    pub fn read(
        folder: &Path,
        manifest: &Manifest,
        shards: &[PathBuf],
        observer: &dyn Observer,
    ) -> anyhow::Result<Self> {
        check_for_counting(folder, manifest.planned_cases)?;
        let mut tally = Self::new(manifest.solvers());
        let mut sources = IdMap::<CaseId, usize>::default();
        for (source, folder) in shards.iter().map(PathBuf::as_path).chain([folder]).enumerate() {
            let mut repeated = 0;
            let scanned = read::<Results>(folder, |row, _| match sources.insert(row.case.id, source) {
                None => tally.add(&row.case, row.outcome.status),
                Some(earlier) => repeated += u64::from(earlier == source),
            })?;
            scanned.lost_digits.iter().for_each(|loss| observer.warning(loss.to_string()));
            if repeated > 0 {
                observer.warning(describe_repeats(folder, repeated));
            }
        }
        Ok(tally)
    }

    fn add(&mut self, case: &Case, status: Status) {
        self.line(case.instance.problem, case.variant.solver).by_status[status as usize] += 1;
    }

    fn line(&mut self, problem: Problem, solver: &str) -> &mut SolverCounts {
        let known = self.indices.get(solver).and_then(|indices| indices[problem as usize]);
        let index = known.unwrap_or_else(|| {
            self.indices.entry(solver.into()).or_default()[problem as usize] = Some(self.lines.len());
            let by_status = Default::default();
            self.lines.push(SolverCounts { problem, solver: solver.into(), by_status, cpu_seconds: 0.0 });
            self.lines.len() - 1
        });
        &mut self.lines[index]
    }

    /// The lines that count at least one row, grouped by problem.
    pub fn lines(&self) -> impl Iterator<Item = &SolverCounts> {
        let of = |problem| self.lines.iter().filter(move |line| line.problem == problem && line.cases() > 0);
        Problem::ALL.into_iter().flat_map(of)
    }

    pub fn count(&self, test: impl Fn(Status) -> bool) -> u64 {
        let statuses = Status::ALL.into_iter().filter(|&status| test(status));
        statuses.flat_map(|status| self.lines.iter().map(move |line| line.by_status[status as usize])).sum()
    }
}

impl SolverCounts {
    pub fn cases(&self) -> u64 {
        self.by_status.iter().sum()
    }
}

const MOST_CONFLICTS_KEPT: usize = 10;

/// What the last reading of a finished folder found.
#[derive(Default)]
pub(crate) struct Audit {
    pub tally: StatusCounts,
    /// The number of cases whose answer conflicts with another solver's.
    pub conflicts: u64,
    /// Descriptions of the first few conflicts.
    pub first_conflicts: Vec<String>,
    pub counts: FewCounts,
    pub samples: SampleAudit,
}

/// The numbers of cases whose samples show a problem.
#[derive(Default)]
pub(crate) struct SampleAudit {
    /// Cases that timed out while they got little CPU time.
    pub starved: u64,
    /// Cases that crashed in a later sample.
    pub late_errors: u64,
    /// Cases with a later sample that did not fail, but ended with another status than the first.
    pub unsteady: u64,
}

impl Audit {
    /// Whether some case crashed, or timed out for want of a CPU.
    pub fn is_worth_a_retry(&self) -> bool {
        self.tally.count(|status| status == Status::Error) + self.samples.late_errors + self.samples.starved > 0
    }

    /// Whether some solver crashed or was wrong.
    pub fn has_fault(&self) -> bool {
        self.tally.count(Status::is_failure) + self.conflicts + self.samples.late_errors > 0
    }
}

impl Engine<'_> {
    /// Completes a folder that has all its rows, and checks its solvers' answers against one another.
    ///
    /// `on_opening` is the auditor that visited the folder as it was opened. If nothing has changed since, its audit
    /// saves reading the folder again.
    pub(super) fn complete_folder(
        &self,
        folder: &mut Folder,
        on_opening: Option<Auditor>,
    ) -> Result<Audit, StoreError> {
        let planned_cases = folder.manifest.planned_cases;
        let on_opening = on_opening.filter(|_| folder.is_as_visited());
        let audit = |files: &PerCsv<PathBuf>| {
            let audit = on_opening.map_or_else(|| audit_files(files, self.plan), |auditor| Ok(auditor.audit))?;
            if audit.tally.count(|_| true) != planned_cases {
                return Err(StoreError::Disturbed(files.results.clone()));
            }
            Ok(audit)
        };
        folder.complete(self.pool, |file| self.report_restored(file), audit)
    }
}

fn audit_files(PerCsv { results, timings }: &PerCsv<PathBuf>, plan: &Plan) -> Result<Audit, StoreError> {
    let mut of_results = Auditor::new(plan);
    let mut of_samples = Auditor::new(plan);
    // This does not use the pool, because a pinned worker would keep its reader threads on its own CPU.
    let (read_results, read_samples) = rayon::join(
        || read_file::<Results>(results, |row, _| of_results.visit_result(row)),
        || read_file::<Timings>(timings, |row, _| of_samples.visit_sample(row)),
    );
    read_results.and(read_samples)?;
    let mut audit = Audit { samples: of_samples.audit.samples, ..of_results.audit };
    for line in of_samples.audit.tally.lines {
        audit.tally.line(line.problem, &line.solver).cpu_seconds = line.cpu_seconds;
    }
    Ok(audit)
}

/// Builds an [`Audit`] from a folder's rows. They must be in plan order, so that each case's samples are adjacent.
pub(super) struct Auditor<'a> {
    audit: Audit,
    agreement: Agreement<'a>,
    /// The case and the status of the latest first sample.
    first_sample: Option<(CaseId, Status)>,
    last_unsteady: Option<CaseId>,
}

impl<'a> Auditor<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let audit = Audit { tally: StatusCounts::new(plan.sweep.solvers()), ..Audit::default() };
        Self { audit, agreement: Agreement::among(&plan.solvers), first_sample: None, last_unsteady: None }
    }
}

impl RowVisitor for Auditor<'_> {
    fn visit_result(&mut self, row: &ResultRow) {
        let audit = &mut self.audit;
        audit.tally.add(&row.case, row.outcome.status);
        row.outcome.tours.iter().for_each(|tours| audit.counts.add(&row.case, tours));
        if let Some(conflict) = self.agreement.conflict(row) {
            audit.conflicts += 1;
            audit.first_conflicts.push(conflict);
            audit.first_conflicts.truncate(MOST_CONFLICTS_KEPT);
        }
    }

    fn visit_sample(&mut self, SampleRow { case, sample, .. }: &SampleRow) {
        let Audit { tally, samples, .. } = &mut self.audit;
        if sample.repetition == 0 {
            tally.line(case.instance.problem, case.variant.solver).cpu_seconds += sample.cpu_ns / 1e9;
            samples.starved += u64::from(sample.is_starved());
            self.first_sample = Some((case.id, sample.status));
        } else if sample.status == Status::Error {
            samples.late_errors += 1;
        } else if self.first_sample.is_some_and(|(id, status)| id == case.id && status != sample.status) {
            samples.unsteady += u64::from(sample.status != Status::Invalid && self.last_unsteady != Some(case.id));
            self.last_unsteady = Some(case.id);
        }
    }
}
