//! A sweep's results in memory: a record for each case, and what the cases share.

use std::borrow::Cow;
use std::hash::Hash;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::provenance::SolverKind;
use super::samples::SampleSummary;
use crate::board::{MoveOrder, Shape, Square};
use crate::record::{AnswerSummary, Case, CaseId, Instance, InstanceId, Outcome, ResultRow, Status, Variant};
use crate::solver::param::Setting;
use crate::solver::{Limits, Probability, Problem, SolverName, TourCount};
use crate::store::RunEntry;
use crate::text::{InputError, bail};

/// Distinct values, numbered in the order in which they were first seen.
pub(super) type Numbered<T> = indexmap::IndexSet<T, DefaultHashBuilder>;

/// The cases of a results folder. Records refer to its lists by index, so that millions of them stay small.
#[derive(Default)]
pub(crate) struct Dataset {
    /// The cases that pass `--where`, in the order of `results.csv`.
    pub records: Vec<Record>,
    /// All of the sweep's solvers, so that each keeps its position and colour whatever `--where` leaves out.
    /// These are the names that readers see, which [`Self::rename`] changes.
    pub solvers: Vec<String>,
    /// The name of each of `solvers` in the rows.
    pub(super) stored_names: Vec<String>,
    /// The label of each folder that the cases come from.
    pub labels: Vec<String>,
    /// The kind of each of `solvers`.
    pub solver_kinds: Vec<SolverKind>,
    /// The parameters of each of `solvers`.
    pub settings: Vec<Setting>,
    /// The manifest's runs, followed by any that only the samples name.
    pub runs: Vec<RunEntry>,
    /// Whether a finished run has compared the answers that different solvers gave to one instance.
    pub is_audited: bool,
    /// Sentences on how the folder falls short of a whole and fair sweep, for every table and figure.
    pub caveats: Vec<String>,
    /// The most timed samples that any case has.
    pub repeats: usize,
    /// Each problem with the indices of its solvers, in the config's order.
    pub(super) configured_solvers: Vec<(Problem, usize)>,
    /// The number of `invalid` cases of each problem and solver, also among those that `--where` leaves out.
    pub(super) wrong_answers: HashMap<(Problem, usize), u64>,
    pub(super) instances: Vec<InstanceInfo>,
    /// The names of shapes and pieces.
    pub(super) names: Numbered<String>,
    pub(super) metrics: Numbered<String>,
    pub(super) common_cells: Numbered<CommonCells>,
}

/// An instance, and what all the sweep's rows show of it.
pub(crate) struct InstanceInfo {
    pub id: InstanceId,
    /// The instance with empty names. [`Dataset::instance`] fills them in from `shape` and `piece`.
    pub(super) unnamed: Instance<'static>,
    /// The index of the shape's name. Shapes are numbered in the order of their first rows.
    pub shape: u32,
    pub(super) piece: u32,
    /// The index of its folder. Folders do not share instances.
    pub(super) folder: u16,
    /// The index of the first instance whose board has the same squares.
    pub board: u32,
    /// A hash shared by the instances that ask the same of the same squares, whatever seeds and names led to them.
    pub content_hash: u64,
    /// Whether it has a solution, as every probability and count has. None if no row tells.
    pub solvable: Option<bool>,
    /// Whether two different solvers answered it.
    pub is_answered_twice: bool,
}

/// A case, and what came of it. A cell that differs from case to case is a field here, and one with few distinct
/// values is in [`CommonCells`].
pub(crate) struct Record {
    pub id: CaseId,
    /// The index of its instance. Instances are numbered in the order of their first rows.
    pub instance_index: u32,
    pub(super) solver_index: u32,
    pub(super) order: Option<MoveOrder>,
    pub(super) seed: Option<u64>,
    pub status: Status,
    pub nodes: Option<u64>,
    pub answer: AnswerSummary,
    pub(super) common_cells_index: u32,
    pub samples: SampleSummary,
}

/// The cells of a row that few cases differ in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CommonCells {
    pub limits: Limits,
    pub tour_exists: Option<bool>,
    pub detail: Cow<'static, str>,
    /// Whether another program has dropped digits from the row.
    pub is_rounded: bool,
}

impl Record {
    /// The index of its solver in [`Dataset::solvers`].
    pub fn solver(&self) -> usize {
        self.solver_index as usize
    }

    /// The case's time: the median CPU time of its samples.
    pub fn seconds(&self) -> Option<f64> {
        self.samples.cpu_seconds()
    }

    /// Whether the solver applies to the case at all.
    pub fn is_supported(&self) -> bool {
        self.status != Status::Unsupported
    }

    /// Whether the solver settled the instance, one way or the other.
    pub fn is_decided(&self) -> bool {
        matches!(self.status, Status::Solved | Status::NoTour)
    }

    pub fn probability(&self) -> Option<&Probability> {
        if let AnswerSummary::Probability(probability) = &self.answer { Some(probability) } else { None }
    }

    pub fn tours(&self) -> Option<&TourCount> {
        if let AnswerSummary::Tours(tours) = &self.answer { Some(tours) } else { None }
    }

    pub fn visited(&self) -> Option<u64> {
        if let AnswerSummary::Path(squares, _) = self.answer { Some(squares) } else { None }
    }

    /// Where the tour ended, or the path that gave up.
    pub fn last_square(&self) -> Option<Square> {
        if let AnswerSummary::Path(_, last) = self.answer { last } else { None }
    }
}

impl Dataset {
    /// Gives a solver another name for readers. The parameters that `solver` leaves open follow the new name.
    pub fn rename(&mut self, solver: &str, text: &str) -> Result<(), InputError> {
        let name = SolverName::of(solver);
        let given = name.setting()?;
        for index in name.find_all("solver to rename", &self.stored_names)? {
            let open = self.settings[index].iter().filter(|(param, _)| given.get(param).is_none());
            let shown = open.fold(text.to_owned(), |shown, (param, value)| format!("{shown}@{param}={value}"));
            if self.solvers.iter().enumerate().any(|(other, taken)| other != index && *taken == shown) {
                bail!("two solvers would both be called `{shown}`; give each its own name");
            }
            self.solvers[index] = shown;
        }
        Ok(())
    }

    pub fn instance_info(&self, record: &Record) -> &InstanceInfo {
        &self.instances[record.instance_index as usize]
    }

    pub fn problem(&self, record: &Record) -> Problem {
        self.instance_info(record).unnamed.problem
    }

    pub fn instance(&self, record: &Record) -> Instance<'_> {
        let info = self.instance_info(record);
        let name = |index: u32| self.names[index as usize].as_str();
        Instance { board_shape: name(info.shape), piece: name(info.piece), ..info.unnamed }
    }

    pub fn variant(&self, record: &Record) -> Variant<'_> {
        Variant { solver: &self.stored_names[record.solver()], order: record.order, seed: record.seed }
    }

    pub fn case(&self, record: &Record) -> Case<'_> {
        let instance_id = self.instance_info(record).id;
        Case { id: record.id, instance_id, instance: self.instance(record), variant: self.variant(record) }
    }

    pub fn outcome(&self, record: &Record) -> Outcome {
        let common = self.common_cells(record);
        Outcome {
            status: record.status,
            probability: record.probability().cloned(),
            visited: record.visited(),
            tour_exists: common.tour_exists,
            tours: record.tours().cloned(),
            nodes: record.nodes,
            detail: common.detail.clone(),
            last_row: record.last_square().map(|last| last.row),
            last_col: record.last_square().map(|last| last.col),
        }
    }

    /// A case's row of `results.csv`.
    pub fn row(&self, record: &Record) -> ResultRow<'_> {
        ResultRow { case: self.case(record), outcome: self.outcome(record), limits: self.limits(record) }
    }

    pub(super) fn common_cells(&self, record: &Record) -> &CommonCells {
        &self.common_cells[record.common_cells_index as usize]
    }

    pub fn limits(&self, record: &Record) -> Limits {
        self.common_cells(record).limits
    }

    /// The share of holes that a case's shape names.
    pub fn holes(&self, record: &Record) -> Option<f64> {
        let shape = self.instance(record).board_shape;
        let (_, share) = shape.split_once(':')?;
        shape.parse().is_ok_and(Shape::is_seeded).then(|| share.parse().ok())?
    }

    /// The share of the board's squares that a case's path visited.
    pub fn coverage(&self, record: &Record) -> Option<f64> {
        Some(record.visited()? as f64 / self.instance_info(record).unnamed.squares as f64)
    }

    /// The id of the run that took a case's first sample.
    pub fn run_id(&self, record: &Record) -> Option<&str> {
        Some(&self.runs[record.samples.source?.first_run as usize].run_id)
    }

    /// Whether no row shows the case to be impossible.
    pub fn is_solvable(&self, record: &Record) -> bool {
        self.instance_info(record).solvable != Some(false)
    }

    pub fn wrong_answers(&self, problem: Problem, solver: usize) -> u64 {
        self.wrong_answers.get(&(problem, solver)).copied().unwrap_or(0)
    }

    /// The cases of a problem, without those that their solver does not support.
    pub fn attempts(&self, problem: Problem) -> impl Iterator<Item = &Record> + Clone {
        self.records.iter().filter(move |record| record.is_supported() && self.problem(record) == problem)
    }

    /// The number of instances on which these cases did not all have the same limits.
    pub fn instances_with_unequal_limits<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> u64 {
        let mut first_cases = vec![None; self.instances.len()];
        let mut is_unequal = vec![false; self.instances.len()];
        for record in records {
            let instance = record.instance_index as usize;
            let first = *first_cases[instance].get_or_insert(record);
            is_unequal[instance] |= self.limits(first) != self.limits(record);
        }
        is_unequal.into_iter().map(u64::from).sum()
    }
}

/// The number of a name, which is added if it is new.
pub(super) fn number_name(names: &mut Numbered<String>, name: &str) -> u32 {
    names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.into()).0) as u32
}

/// A hash that is the same in every run, so that the order of sums is too.
pub(super) fn stable_hash(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}
