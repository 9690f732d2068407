//! A verdict on each solver that a user wrote, with the smallest case that shows it.

use super::{Dataset, Record, SolverKind, group_by};
use crate::record::{NOT_BUILT, Status};
use crate::solver::Problem;

/// A solver's verdict is the gravest that any of its cases has, which is the greatest in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Verdict {
    Right,
    GaveUp,
    TooSlow,
    NotBuilt,
    Crashed,
    Wrong,
}

impl Verdict {
    fn of(data: &Dataset, record: &Record) -> Self {
        match record.status {
            Status::Solved | Status::NoTour => Self::Right,
            // A heuristic can do no better where there is no tour.
            Status::GaveUp if !data.is_solvable(record) => Self::Right,
            Status::GaveUp | Status::Unsupported => Self::GaveUp,
            Status::Timeout | Status::NodeLimit | Status::MemoryLimit | Status::Skipped => Self::TooSlow,
            Status::Error if data.common_cells(record).detail.starts_with(NOT_BUILT) => Self::NotBuilt,
            Status::Error => Self::Crashed,
            Status::Invalid => Self::Wrong,
        }
    }
}

pub(crate) struct Grade<'a> {
    pub problem: Problem,
    pub solver: usize,
    pub verdict: Verdict,
    pub passed: u64,
    /// The number of its cases, without those that it does not support.
    pub cases: u64,
    /// The smallest case that has the verdict, unless that is `Right`.
    pub first_failure: Option<&'a Record>,
    pub largest_solved: Option<&'a Record>,
}

/// A grade for each problem and each solver that is not built in.
pub(crate) fn grades(data: &Dataset) -> Vec<Grade<'_>> {
    let is_users = |record: &&Record| !matches!(data.solver_kinds[record.solver()], SolverKind::BuiltIn(_));
    let groups = group_by(data.records.iter().filter(is_users), |record| (data.problem(record), record.solver()));
    groups.into_iter().map(|((problem, solver), records)| grade(data, problem, solver, records)).collect()
}

fn grade<'a>(data: &Dataset, problem: Problem, solver: usize, mut records: Vec<&'a Record>) -> Grade<'a> {
    let cases = records.iter().filter(|record| record.is_supported()).count() as u64;
    // A solver that supports no case must not pass for right.
    records.retain(|record| record.is_supported() || cases == 0);
    records.sort_by_key(|record| (data.instance(record).squares, data.instance(record).k));
    let verdicts = Vec::from_iter(records.iter().map(|&record| (Verdict::of(data, record), record)));
    let verdict = verdicts.iter().map(|(verdict, _)| *verdict).max().unwrap_or(Verdict::Right);
    let with = |wanted| verdicts.iter().filter(move |(own, _)| *own == wanted).map(|(_, record)| *record);
    Grade {
        problem,
        solver,
        verdict,
        passed: with(Verdict::Right).count() as u64,
        cases,
        first_failure: with(verdict).next().filter(|_| verdict != Verdict::Right),
        largest_solved: records.iter().rfind(|record| record.status == Status::Solved).copied(),
    }
}
