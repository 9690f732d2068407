//! How the times behind a figure were taken, and how its answers were checked.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::{Dataset, Record};
use crate::record::Status;
use crate::runner::external::Protocol;
use crate::solver::check::ReferenceProbabilities;
use crate::solver::{Accuracy, BUILT_IN, Problem, STRATEGY, SolverName};
use crate::store::RunEntry;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SolverKind {
    BuiltIn(Accuracy),
    /// A user's solver in Rust.
    Linked,
    Program(Protocol),
}

impl SolverKind {
    /// The kind of the solver with this name. `protocols` has the protocol of each of the config's programs, under its name.
    pub(super) fn of(name: &str, protocols: &[(String, Protocol)]) -> Self {
        let name = SolverName::of(name);
        if let Some(program) = name.program() {
            let declared = protocols.iter().find(|(known, _)| known == program);
            return Self::Program(declared.map(|&(_, protocol)| protocol).unwrap_or_default());
        }
        // A config's tie-breaks and strategies are not in the registry, but the walk that runs them is.
        let family = if name.family == STRATEGY { "warnsdorff" } else { name.family };
        let solver = BUILT_IN.solver(name.without_params).or_else(|_| BUILT_IN.solver(family));
        solver.map_or(Self::Linked, |solver| Self::BuiltIn(solver.about().accuracy))
    }
}

/// What a time covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Clock {
    InProcess,
    WholeProcess,
    /// From a request to the reply of a process that stays.
    PerRequest,
    SelfReported,
    /// A program on a system where a measured time looks like a self-reported one.
    Unknown,
}

impl Clock {
    /// A program's own time fills both time columns of a sample, while measured wall and CPU times differ.
    fn of(kind: SolverKind, has_equal_times: bool, run: &RunEntry) -> Self {
        match kind {
            SolverKind::BuiltIn(_) | SolverKind::Linked => Self::InProcess,
            SolverKind::Program(Protocol::Json | Protocol::Text) if !has_equal_times => Self::WholeProcess,
            SolverKind::Program(Protocol::Lines) if !has_equal_times => Self::PerRequest,
            SolverKind::Program(protocol) if run.measures_cpu_time(Some(protocol)) => Self::SelfReported,
            SolverKind::Program(_) => Self::Unknown,
        }
    }
}

/// All the ways in which some cases were timed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Timing<'a> {
    pub clocks: BTreeSet<Clock>,
    /// A run for each [set-up](RunEntry::has_setup_of).
    setups: Vec<&'a RunEntry>,
    /// The run on which other processes weighed most, if they may have changed its times.
    busiest: Option<&'a RunEntry>,
}

impl<'a> Timing<'a> {
    /// How these cases were timed. Only those with an answer count, since a limit is always timed from outside.
    pub fn of<'r>(data: &'a Dataset, records: impl IntoIterator<Item = &'r Record>) -> Self {
        let mut timing = Self::default();
        let mut previous = None;
        for record in records.into_iter().filter(|record| record.is_decided()) {
            let Some(source) = record.samples.source else { continue };
            if previous.replace((record.solver(), source)) == Some((record.solver(), source)) {
                continue;
            }
            for run in [source.first_run, source.other_run] {
                let run = &data.runs[run as usize];
                timing.clocks.insert(Clock::of(data.solver_kinds[record.solver()], source.has_equal_times, run));
                timing.add_setup(run);
            }
        }
        timing
    }

    /// Runs that between them show every set-up, and the worst load of other processes.
    pub fn runs(&self) -> impl Iterator<Item = &'a RunEntry> {
        self.setups.iter().copied().chain(self.busiest)
    }

    fn add_setup(&mut self, run: &'a RunEntry) {
        if run.disturbing_load() > self.busiest.and_then(RunEntry::disturbing_load) {
            self.busiest = Some(run);
        }
        if !self.setups.iter().any(|known| known.has_setup_of(run)) {
            self.setups.push(run);
        }
    }

    pub fn merged(parts: impl IntoIterator<Item = impl Borrow<Self>>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.clocks.extend(&part.borrow().clocks);
            part.borrow().runs().for_each(|run| all.add_setup(run));
        }
        all
    }

    /// What the runs differ in: some of `builds`, `CPUs` and `numbers of jobs`.
    pub fn differences(&self) -> Vec<&'static str> {
        let differs = |kind: usize| self.setups.iter().any(|run| run.differences(self.setups[0])[kind]);
        let kinds = RunEntry::SETUP_PARTS.into_iter().enumerate();
        kinds.filter(|&(kind, _)| differs(kind)).map(|(_, name)| name).collect()
    }

    pub fn is_mixed(&self) -> bool {
        self.clocks.len() > 1 || self.setups.len() > 1
    }
}

/// How many of some cases' answers are known to have been checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks {
    pub answers: u64,
    pub checked: u64,
}

impl Checks {
    /// Counts the checks. A count or a proof on a small board may have been checked too, but its row does not tell.
    pub fn of<'r>(data: &Dataset, records: impl IntoIterator<Item = &'r Record>) -> Self {
        let is_checked = |record: &Record| {
            let is_users = !matches!(data.solver_kinds[record.solver()], SolverKind::BuiltIn(_));
            let is_tour = data.problem(record) == Problem::Tour && record.status == Status::Solved;
            let is_cross_checked = data.is_audited && data.instance_info(record).is_answered_twice;
            is_users || is_tour || is_cross_checked || is_small_probability(data, record)
        };
        let mut checks = Self::default();
        for record in records.into_iter().filter(|record| record.is_decided()) {
            checks.answers += 1;
            checks.checked += u64::from(is_checked(record));
        }
        checks
    }

    pub fn unchecked(self) -> u64 {
        self.answers - self.checked
    }
}

fn is_small_probability(data: &Dataset, record: &Record) -> bool {
    let instance = data.instance(record);
    let area = u64::from(instance.rows) * u64::from(instance.cols);
    let is_cheap = |k| instance.piece.parse().is_ok_and(|piece| ReferenceProbabilities::is_cheap(area, &piece, k));
    record.probability().is_some() && instance.k.is_some_and(is_cheap)
}
