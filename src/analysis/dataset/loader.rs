//! From the rows of `results.csv` to a dataset.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::packed::Packed;
use super::rest::Rests;
use super::samples::{SampleLoader, Wanted};
use super::{AnswerKind, Dataset, Entrant, Frame, NO_ORDER, Question, Record};
use crate::board::{Shape, Square};
use crate::case::{Limits, Problem};
use crate::record::{BriefAnswer, Case, IdIndex, IdMap, Instance, Outcome, ResultRow, Status};
use crate::solver::SolverName;

#[derive(Default)]
pub(crate) struct Loader {
    data: Dataset,
    solvers: HashMap<String, u32>,
    names: HashMap<String, u32>,
    entrants: HashMap<Entrant, u32>,
    /// By the id that a frame would have as an instance.
    frames: HashMap<u64, u32>,
    /// The first question on each board.
    boards: HashTable<u32>,
    hasher: DefaultHashBuilder,
    questions: IdIndex,
}

/// A name's place in `names`, where a new one is added.
fn place_of_name(name: &str, places: &mut HashMap<String, u32>, names: &mut Vec<String>) -> u32 {
    *places.entry_ref(name).or_insert_with(|| {
        names.push(name.into());
        names.len() as u32 - 1
    })
}

impl Loader {
    /// A loader for about so many rows of a sweep whose config names these solvers, in this order.
    pub fn new<'a>(solvers: impl IntoIterator<Item = (Problem, &'a str)>, rows: usize) -> Self {
        let mut loader = Self::default();
        loader.data.records.reserve_exact(rows);
        for (problem, solver) in solvers {
            let place = loader.solver(solver);
            loader.data.listed.push((problem, place as usize));
        }
        loader
    }

    /// Keeps all that [`Dataset::row`] needs. Call it before the first row.
    pub fn keep_whole_rows(&mut self) {
        self.data.rests = Some(Rests::default());
    }

    /// The cases so far, without their samples.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    pub fn add(&mut self, row: &ResultRow, is_rounded: bool) {
        let ResultRow { case, outcome, limits } = row;
        let question = self.witness(row);
        let rest = self.data.rests.as_mut().map_or(0, |rests| rests.place_of(outcome));
        let entrant = self.entrant(case.variant.solver, *limits, is_rounded, rest);
        let (answer_kind, answer) = self.pack(outcome);
        let data = &mut self.data;
        data.records.push(Record {
            id: case.id,
            seconds: f64::NAN,
            question,
            entrant,
            seed: data.overflow.pack(case.variant.seed),
            nodes: data.overflow.pack(outcome.nodes),
            answer,
            order: case.variant.order.map_or(NO_ORDER, |order| order.rank() as u16),
            answer_kind,
            status: outcome.status,
        });
    }

    /// Ends the rows. It keeps only the first of each case, and gives the number of the others.
    pub fn drop_repeats(&mut self) -> u64 {
        (self.boards, self.questions) = Default::default();
        // Sorting the ids is far quicker than a look into a table for each.
        let mut ids = Vec::from_iter(self.data.records.iter().map(|record| record.id));
        ids.sort_unstable();
        let repeated = ids.windows(2).filter(|pair| pair[0] == pair[1]);
        let mut is_seen: IdMap<_, _> = repeated.map(|pair| (pair[0], false)).collect();
        self.data
            .records
            .retain(|record| is_seen.get_mut(&record.id).is_none_or(|seen| !std::mem::replace(seen, true)));
        (ids.len() - self.data.records.len()) as u64
    }

    /// Leaves out the case that was just added. What it shows of its instance stays known.
    pub fn drop_last(&mut self) {
        self.data.records.pop();
    }

    /// Goes on from the results to the samples.
    pub fn for_samples(self, wanted: Wanted) -> SampleLoader {
        SampleLoader::new(self.data, wanted)
    }

    fn entrant(&mut self, solver: &str, limits: Limits, is_rounded: bool, rest: u32) -> u32 {
        let Dataset { records, entrants, solvers, .. } = &self.data;
        let is_same = |last: Entrant| {
            last == Entrant { limits, is_rounded, rest, ..last } && solvers[last.solver as usize] == solver
        };
        if let Some(last) = records.last().filter(|last| is_same(entrants[last.entrant as usize])) {
            return last.entrant;
        }
        let entrant = Entrant { solver: self.solver(solver), limits, is_rounded, rest };
        *self.entrants.entry(entrant).or_insert_with(|| {
            self.data.entrants.push(entrant);
            self.data.entrants.len() as u32 - 1
        })
    }

    fn solver(&mut self, name: &str) -> u32 {
        let place = place_of_name(name, &mut self.solvers, &mut self.data.solvers);
        if place as usize == self.data.settings.len() {
            self.data.settings.push(SolverName::of(name).setting().unwrap_or_default());
        }
        place
    }

    fn pack(&mut self, outcome: &Outcome) -> (AnswerKind, Packed) {
        let overflow = &mut self.data.overflow;
        match outcome.into() {
            BriefAnswer::Nothing => (AnswerKind::Nothing, overflow.pack(None)),
            BriefAnswer::Visited(squares) => (AnswerKind::Visited, overflow.pack(Some(squares))),
            BriefAnswer::Tours(tours) if tours.to_u64().is_some() => (AnswerKind::Tours, overflow.pack(tours.to_u64())),
            BriefAnswer::Tours(tours) => {
                self.data.large_counts.push(tours.to_string());
                (AnswerKind::LargeCount, overflow.pack(Some(self.data.large_counts.len() as u64 - 1)))
            }
            BriefAnswer::Probability { value, log10, sampled } => {
                let std_error = outcome.probability.as_ref().and_then(|probability| probability.std_error);
                let words = [value, log10, std_error.unwrap_or(0.0)].map(f64::to_bits);
                match sampled {
                    true => (AnswerKind::SampledProbability, overflow.push(&words)),
                    false if log10 == value.log10() => (AnswerKind::Probability, overflow.push(&words[..1])),
                    false => (AnswerKind::ProbabilityAndLog, overflow.push(&words[..2])),
                }
            }
        }
    }

    /// Takes in what a row shows of its instance, and gives that one's place.
    fn witness(&mut self, ResultRow { case, outcome, .. }: &ResultRow) -> u32 {
        let known = self.questions.find(case.instance_id, &self.data.questions, |question| question.id);
        let place = known.unwrap_or_else(|| self.add_question(case));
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

    fn add_question(&mut self, Case { instance_id, instance, .. }: &Case) -> u32 {
        let (frame, place) = (self.frame(instance), self.data.questions.len() as u32);
        let (Square { row, col }, overflow) = (instance.square, &mut self.data.overflow);
        self.data.questions.push(Question {
            id: *instance_id,
            frame,
            board: place,
            board_seed: overflow.pack(instance.board_seed),
            start: overflow.pack(Some(u64::from(row) * u64::from(instance.cols) + u64::from(col))),
            k: overflow.pack(instance.k),
            problem: instance.problem,
            solvable: None,
        });
        self.data.questions[place as usize].board = self.board(place);
        place
    }

    fn frame(&mut self, instance: &Instance) -> u32 {
        let shared = Instance { board_seed: None, square: Instance::BLANK.square, k: None, ..*instance };
        let Dataset { frames, names, .. } = &mut self.data;
        *self.frames.entry(shared.id(0).0).or_insert_with(|| {
            let shape = instance.board_shape.parse().ok().filter(|shape: &Shape| shape.is_seeded());
            frames.push(Frame {
                instance: Instance { board_shape: "", piece: "", ..shared },
                shape: place_of_name(instance.board_shape, &mut self.names, names),
                piece: place_of_name(instance.piece, &mut self.names, names),
                holes: shape.and_then(|_| instance.board_shape.split_once(':')?.1.parse().ok()),
            });
            frames.len() as u32 - 1
        })
    }

    /// The first question on the board of this one.
    fn board(&mut self, question: u32) -> u32 {
        let board_of = |&question: &u32| {
            let question = &self.data.questions[question as usize];
            let Frame { instance, shape, holes, .. } = &self.data.frames[question.frame as usize];
            // A seed that drew only a start makes no other board.
            let seed = holes.and_then(|_| self.data.overflow.unpack(question.board_seed));
            (*shape, instance.rows, instance.cols, instance.squares, seed)
        };
        let (board, hash) = (board_of(&question), |question: &u32| self.hasher.hash_one(board_of(question)));
        *self.boards.entry(hash(&question), |first| board_of(first) == board, hash).or_insert(question).get()
    }
}
