//! A sweep's results in memory, at about 70 bytes a case: whatever cases share is kept once.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZeroU64;

use super::stats::quantile;
use crate::board::{MoveOrder, Shape, Square};
use crate::case::{Limits, Problem};
use crate::record::{
    BriefAnswer, Case, CaseId, IdMap, Instance, InstanceId, ResultRow, SampleRow, StartKind, Status, Variant,
};

#[derive(Default)]
pub(crate) struct Dataset {
    /// In the order of `results.csv`.
    pub records: Vec<Record>,
    /// All of the sweep's, so that each keeps its place and colour in any part of it.
    pub solvers: Vec<String>,
    /// Each problem's places in `solvers`, in the config's order.
    listed: Vec<(Problem, usize)>,
    /// The most samples that a case has.
    pub repeats: usize,
    shapes: Vec<String>,
    boards: Vec<StoredBoard>,
    questions: Vec<Question>,
    variants: Vec<(u32, Option<MoveOrder>, Option<u64>)>,
    limits: Vec<Limits>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredBoard {
    shape: u32,
    rows: u32,
    cols: u32,
    squares: u64,
    /// Only where it drew the holes: a seed that drew a start makes no other board.
    seed: Option<u64>,
}

/// An instance, and what the sweep's rows show of it.
pub(crate) struct Question {
    id: InstanceId,
    pub problem: Problem,
    /// The same for all instances on one board.
    pub board: u32,
    board_seed: Option<u64>,
    start: StartKind,
    square: Square,
    k: u64,
    closed: Option<bool>,
    /// Whether it has a solution, as every probability and count has.
    pub solvable: Option<bool>,
}

/// A case, and what came of it.
pub(crate) struct Record {
    pub id: CaseId,
    /// The same for all cases of one instance.
    pub question: u32,
    variant: u32,
    limits: u32,
    pub status: Status,
    pub answer: BriefAnswer,
    /// Whether another program has dropped digits from its row.
    pub is_rounded: bool,
    pub nodes: Option<NonZeroU64>,
    /// The median of its samples' CPU times, or 0 if it has none.
    seconds: f64,
    /// Its fastest and slowest samples, in seconds.
    pub extremes: [f32; 2],
}

impl Record {
    /// The case's time: the median CPU time of its samples.
    pub fn seconds(&self) -> Option<f64> {
        (self.seconds > 0.0).then_some(self.seconds)
    }

    /// Whether the solver settled the question, one way or the other.
    pub fn is_decided(&self) -> bool {
        matches!(self.status, Status::Solved | Status::NoTour)
    }
}

impl Dataset {
    pub fn question(&self, record: &Record) -> &Question {
        &self.questions[record.question as usize]
    }

    pub fn instance(&self, record: &Record) -> Instance<'_> {
        let &Question { problem, board, board_seed, start, square, k, closed, .. } = self.question(record);
        let StoredBoard { shape, rows, cols, squares, .. } = self.boards[board as usize];
        let (board_shape, k) = (&self.shapes[shape as usize], (problem == Problem::Probability).then_some(k));
        Instance { problem, board_shape, rows, cols, squares, board_seed, start, square, k, closed, ..Instance::BLANK }
    }

    pub fn squares(&self, board: u32) -> u64 {
        self.boards[board as usize].squares
    }

    /// The place of a case's solver in `solvers`.
    pub fn solver(&self, record: &Record) -> usize {
        self.variants[record.variant as usize].0 as usize
    }

    /// The place of a case's shape among the sweep's, in the order of their first rows.
    pub fn shape(&self, record: &Record) -> u32 {
        self.boards[self.question(record).board as usize].shape
    }

    pub fn variant(&self, record: &Record) -> Variant<'_> {
        let (solver, order, seed) = self.variants[record.variant as usize];
        Variant { solver: &self.solvers[solver as usize], order, seed }
    }

    pub fn case(&self, record: &Record) -> Case<'_> {
        let instance_id = self.question(record).id;
        Case { id: record.id, instance_id, instance: self.instance(record), variant: self.variant(record) }
    }

    pub fn limits(&self, record: &Record) -> Limits {
        self.limits[record.limits as usize]
    }

    /// The cases of a problem that their solvers apply to.
    pub fn attempts(&self, problem: Problem) -> impl Iterator<Item = &Record> {
        let applies = move |record: &&Record| record.status != Status::Unsupported;
        self.records.iter().filter(applies).filter(move |record| self.question(record).problem == problem)
    }

    /// The places of a problem's solvers, in the config's order.
    pub fn listed(&self, problem: Problem) -> impl Iterator<Item = usize> {
        self.listed.iter().filter(move |(listed, _)| *listed == problem).map(|&(_, solver)| solver)
    }

    /// Whether no row shows the case to be impossible.
    pub fn is_solvable(&self, record: &Record) -> bool {
        self.question(record).solvable != Some(false)
    }
}

/// Numbers distinct values as they come.
struct Numbering<T>(HashMap<T, u32>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Hash + Eq> Numbering<T> {
    /// The value's place in `values`, where a new one is added.
    fn place<Q: ToOwned<Owned = T> + Hash + Eq + ?Sized>(&mut self, value: &Q, values: &mut Vec<T>) -> u32
    where
        T: Borrow<Q>,
    {
        self.0.get(value).copied().unwrap_or_else(|| {
            let place = values.len() as u32;
            values.push(value.to_owned());
            self.0.insert(value.to_owned(), place);
            place
        })
    }
}

/// Builds a dataset from all the results, and then all the samples.
#[derive(Default)]
pub(crate) struct Loader {
    data: Dataset,
    solvers: Numbering<String>,
    shapes: Numbering<String>,
    boards: Numbering<StoredBoard>,
    variants: Numbering<(u32, Option<MoveOrder>, Option<u64>)>,
    limits: Numbering<Limits>,
    questions: IdMap<InstanceId, u32>,
    records: IdMap<CaseId, u32>,
    /// The record of the latest sample.
    latest: u32,
    /// A record's place, and a sample's CPU time in nanoseconds.
    samples: Vec<(u32, f64)>,
}

impl Loader {
    /// A loader for a sweep whose config names these solvers, in this order.
    pub fn new<'a>(solvers: impl IntoIterator<Item = (Problem, &'a str)>) -> Self {
        let mut loader = Self::default();
        for (problem, solver) in solvers {
            let place = loader.solvers.place(solver, &mut loader.data.solvers);
            loader.data.listed.push((problem, place as usize));
        }
        loader
    }

    /// Takes in what a row shows of its instance, even if its case is left out.
    pub fn witness(&mut self, ResultRow { case, outcome, .. }: &ResultRow) -> u32 {
        let place = self.questions.get(&case.instance_id).copied().unwrap_or_else(|| self.add_question(case));
        let question = &mut self.data.questions[place as usize];
        question.solvable = match outcome.status {
            // A checked tour outweighs any claim that there is none.
            _ if question.problem != Problem::Tour || question.solvable == Some(true) => Some(true),
            Status::Solved => Some(true),
            Status::NoTour => Some(false),
            _ => question.solvable.or(outcome.tour_exists),
        };
        place
    }

    fn add_question(&mut self, case: &Case) -> u32 {
        let Instance { problem, board_shape, rows, cols, squares, board_seed, start, square, k, closed, .. } =
            case.instance;
        let shape = self.shapes.place(board_shape, &mut self.data.shapes);
        let seed = board_seed.filter(|_| board_shape.parse().is_ok_and(Shape::is_seeded));
        let board = self.boards.place(&StoredBoard { shape, rows, cols, squares, seed }, &mut self.data.boards);
        let (id, k, place) = (case.instance_id, k.unwrap_or(0), self.data.questions.len() as u32);
        self.data.questions.push(Question { id, problem, board, board_seed, start, square, k, closed, solvable: None });
        self.questions.insert(id, place);
        place
    }

    /// False if its case has a row already.
    pub fn add_result(&mut self, row: &ResultRow, is_rounded: bool) -> bool {
        let (question, Variant { solver, order, seed }) = (self.witness(row), row.case.variant);
        if self.records.contains_key(&row.case.id) {
            return false;
        }
        let solver = self.solvers.place(solver, &mut self.data.solvers);
        let record = Record {
            id: row.case.id,
            question,
            variant: self.variants.place(&(solver, order, seed), &mut self.data.variants),
            limits: self.limits.place(&row.limits, &mut self.data.limits),
            status: row.outcome.status,
            answer: BriefAnswer::from(&row.outcome),
            is_rounded,
            nodes: row.outcome.nodes.and_then(NonZeroU64::new),
            seconds: 0.0,
            extremes: [0.0; 2],
        };
        self.records.insert(record.id, self.data.records.len() as u32);
        self.data.records.push(record);
        true
    }

    /// A sample is left out if its case has no result or ended otherwise, or if the clock could not resolve it.
    pub fn add_sample(&mut self, SampleRow { case, sample, .. }: &SampleRow) {
        // The two files are mostly in one order, and a look into so large a map misses the cache.
        let is_its = |place: &u32| self.data.records.get(*place as usize).is_some_and(|record| record.id == case.id);
        let near = (self.latest..self.latest + 2).find(is_its);
        let Some(place) = near.or_else(|| self.records.get(&case.id).copied()) else { return };
        self.latest = place;
        let record = &mut self.data.records[place as usize];
        // A run that was cut short may not have brought the row into line yet.
        if sample.status == Status::Invalid {
            (record.status, record.answer) = (Status::Invalid, BriefAnswer::Nothing);
        }
        if sample.status == record.status && sample.cpu_ns > 0.0 && sample.cpu_ns.is_finite() {
            self.samples.push((place, sample.cpu_ns));
        }
    }

    pub fn finish(self) -> Dataset {
        let Self { mut data, mut samples, .. } = self;
        samples.sort_unstable_by_key(|&(place, _)| place);
        let mut times = Vec::new();
        for samples in samples.chunk_by(|a, b| a.0 == b.0) {
            data.repeats = data.repeats.max(samples.len());
            times.clear();
            times.extend(samples.iter().map(|(_, nanos)| nanos / 1e9));
            let record = &mut data.records[samples[0].0 as usize];
            record.seconds = quantile(&mut times, 0.5).unwrap_or(0.0);
            record.extremes = [times[0] as f32, times[times.len() - 1] as f32];
        }
        data
    }
}
