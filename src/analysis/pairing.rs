//! Solvers side by side on the same instances, and runs side by side on the same cases.

use super::stats::{Interval, Mean, bootstrap};
use super::{Dataset, Record};
use crate::record::Status;

/// With this many boards, the boards are the independent units.
const MIN_BOARDS: usize = 10;

/// A case in the old sweep and in the new.
#[derive(Clone, Copy)]
pub(crate) struct CasePair<'a> {
    pub old: &'a Record,
    pub new: &'a Record,
}

/// How a solver fared on one solvable instance, over all its orders and seeds there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    pub question: u32,
    pub board: u32,
    /// The share of its cases that it solved.
    pub success: f64,
    pub cases: u32,
    /// The mean log time of the solved ones.
    pub log_time: Option<f64>,
    /// That, or else the mean log time at which a limit stopped it: a lower bound.
    pub log_bound: Option<f64>,
}

impl Standing {
    pub fn shares(&self) -> Mean {
        Mean { sum: (self.success * f64::from(self.cases)).round(), count: self.cases.into() }
    }
}

/// One solver's standings, in the order of their questions.
pub(super) fn standings(data: &Dataset, records: &[&Record]) -> Vec<Standing> {
    let counts = |record: &&Record| record.status != Status::Unsupported && data.is_solvable(record);
    let mut records: Vec<&Record> = records.iter().copied().filter(counts).collect();
    records.sort_by_key(|record| record.question);
    let standing = |cases: &[&Record]| {
        let log_time = |ended: fn(Status) -> bool| {
            let times = cases.iter().filter(|record| ended(record.status)).filter_map(|record| record.seconds());
            times.map(f64::ln).collect::<Mean>().value()
        };
        let solved = cases.iter().filter(|record| record.status == Status::Solved).count();
        let solved_in = log_time(|status| status == Status::Solved);
        Standing {
            question: cases[0].question,
            board: data.question(cases[0]).board,
            success: solved as f64 / cases.len() as f64,
            cases: cases.len() as u32,
            log_time: solved_in,
            log_bound: solved_in.or_else(|| log_time(Status::is_limit)),
        }
    };
    records.chunk_by(|a, b| a.question == b.question).map(standing).collect()
}

/// What the bootstrap and the tests take to be independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Board,
    Instance,
}

/// A difference on each of some instances, gathered into independent units.
pub(crate) struct PairedDifferences {
    pub unit: Unit,
    units: Vec<Mean>,
}

impl PairedDifferences {
    /// Each difference comes after its board. Starts on one board are alike, so boards are the units if they can be.
    pub fn new(differences: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let mut differences = Vec::from_iter(differences);
        differences.sort_by_key(|&(board, _)| board);
        let boards = || differences.chunk_by(|a, b| a.0 == b.0);
        let mean = |unit: &[(u32, f64)]| unit.iter().map(|&(_, difference)| difference).collect();
        if boards().count() >= MIN_BOARDS {
            Self { unit: Unit::Board, units: boards().map(mean).collect() }
        } else {
            Self { unit: Unit::Instance, units: differences.chunks(1).map(mean).collect() }
        }
    }

    /// How one solver differs from another, on the instances of both.
    pub(super) fn between(
        ours: &[Standing],
        theirs: &[Standing],
        difference: fn(&Standing, &Standing) -> Option<f64>,
    ) -> Self {
        Self::new(ours.iter().filter_map(|our| {
            let their = &theirs[theirs.binary_search_by_key(&our.question, |their| their.question).ok()?];
            Some((our.board, difference(our, their)?))
        }))
    }

    /// The sum and the number of the differences.
    pub fn total(&self) -> Mean {
        Mean::merged(self.units.iter().copied())
    }

    /// The mean difference of each unit.
    pub fn by_unit(&self) -> Vec<f64> {
        self.units.iter().filter_map(|unit| unit.value()).collect()
    }

    /// The sum of each unit's differences.
    pub fn sums(&self) -> Vec<f64> {
        self.units.iter().map(|unit| unit.sum).collect()
    }

    pub fn interval(&self) -> Option<Interval> {
        bootstrap(&self.units)
    }
}
