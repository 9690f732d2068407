//! Building a dataset from the rows of `results.csv`, and then from those of `timings.csv`.

use hashbrown::{HashMap, HashSet};
use rayon::slice::ParallelSliceMut;

use super::dataset::{CommonCells, InstanceInfo, number_name, stable_hash};
use super::same_board::BoardFinder;
use super::samples::{RunSample, SampleSummary};
use super::{Dataset, Record, SolverKind};
use crate::config::protocols;
use crate::record::{
    AnswerSummary, Case, IdLookup, IdMap, Instance, InstanceId, ResultRow, SampleRow, StartKind, Status,
};
use crate::runner::external::Protocol;
use crate::solver::{Problem, SolverName};
use crate::store::{Manifest, RunEntry};

/// A dataset in the making, with the maps from names and ids to its indices.
#[derive(Default)]
pub(super) struct Loader {
    data: Dataset,
    instances: IdMap<InstanceId, u32>,
    solvers: HashMap<String, u32>,
    runs: HashMap<String, u32>,
    boards: BoardFinder,
    protocols: Vec<(String, Protocol)>,
    /// The number of records that earlier folders gave.
    earlier_records: usize,
}

impl Loader {
    /// Prepares for the rows of a folder, which follow those of any earlier one.
    pub fn begin_folder(&mut self, manifest: &Manifest, label: String, expected_rows: usize) {
        self.runs = manifest.runs.iter().map(|run| run.run_id.clone()).zip(self.data.runs.len() as u32..).collect();
        self.boards = BoardFinder::new(&manifest.sweep);
        self.protocols = protocols(&manifest.sweep.config);
        self.instances.clear();
        self.earlier_records = self.data.records.len();
        self.data.runs.extend(manifest.runs.iter().cloned());
        self.data.is_audited = manifest.complete && (self.data.is_audited || self.data.labels.is_empty());
        self.data.labels.push(label);
        self.data.records.reserve_exact(expected_rows);
        for (problem, solver) in manifest.solvers() {
            let index = self.solver_index(solver);
            self.data.configured_solvers.push((problem, index as usize));
        }
    }

    /// The records of the current folder.
    pub fn records(&self) -> &[Record] {
        &self.data.records[self.earlier_records..]
    }

    pub fn add_result(&mut self, ResultRow { case, outcome, limits }: &ResultRow, is_rounded: bool) {
        let instance_index = self.instance_index(case);
        let info = &mut self.data.instances[instance_index as usize];
        info.solvable = match outcome.status {
            // A checked tour outweighs any claim that there is none.
            _ if case.instance.problem != Problem::Tour || info.solvable == Some(true) => Some(true),
            Status::Solved => Some(true),
            Status::NoTour => Some(false),
            _ => info.solvable.or(outcome.tour_exists),
        };
        let detail = outcome.detail.clone();
        let common = CommonCells { limits: *limits, tour_exists: outcome.tour_exists, detail, is_rounded };
        let record = Record {
            id: case.id,
            instance_index,
            solver_index: self.solver_index(case.variant.solver),
            order: case.variant.order,
            seed: case.variant.seed,
            status: outcome.status,
            nodes: outcome.nodes,
            answer: outcome.into(),
            common_cells_index: self.data.common_cells.insert_full(common).0 as u32,
            samples: SampleSummary::default(),
        };
        self.data.records.push(record);
    }

    pub fn instance_count(&self) -> u64 {
        self.instances.len() as u64
    }

    /// Keeps only the first row of each case, and gives the number of the others.
    pub fn drop_repeated_rows(&mut self) -> u64 {
        // Sorting shows whether any id repeats far sooner than a hash set of millions would.
        let mut ids = Vec::from_iter(self.records().iter().map(|record| record.id));
        ids.par_sort_unstable();
        if ids.is_sorted_by(|one, next| one < next) {
            return 0;
        }
        let mut seen = HashSet::new();
        self.data.records.extract_if(self.earlier_records.., |record| !seen.insert(record.id)).for_each(drop);
        (ids.len() - seen.len()) as u64
    }

    /// Gives each case its samples. `read` must pass every sample to its argument, and may be called twice.
    ///
    /// A case's samples nearly always stand together in the file, so they are summed up as soon as the next case's
    /// begin, and take no memory. Only those that are scattered, as after a top-up, are collected in a second reading.
    pub fn add_samples<T, E>(
        &mut self,
        read: impl Fn(&mut (dyn FnMut(&SampleRow) + Send)) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut ids = IdLookup::new(self.records().iter().map(|record| record.id).collect());
        let earlier = self.earlier_records as u32;
        let mut find = |id| Some(earlier + ids.find(id)?);
        let mut scattered: HashMap<u32, Vec<RunSample>> = HashMap::new();
        let mut current = None;
        let mut samples = Vec::new();
        let result = read(&mut |row| {
            let Some(index) = find(row.case.id) else { return };
            if let Some(previous) = current.replace(index).filter(|&previous| previous != index) {
                self.sum_up(previous, &samples);
                samples.clear();
            }
            if self.data.records[index as usize].samples.source.is_some() {
                scattered.entry(index).or_default();
            }
            samples.push(self.with_run(row));
        })?;
        if let Some(last) = current {
            self.sum_up(last, &samples);
        }
        if !scattered.is_empty() {
            read(&mut |row| {
                if let Some(samples) = find(row.case.id).and_then(|index| scattered.get_mut(&index)) {
                    samples.push(self.with_run(row));
                }
            })?;
        }
        for (index, samples) in scattered {
            self.sum_up(index, &samples);
        }
        Ok(result)
    }

    /// Works out what only all the cases together show.
    pub fn finish(self) -> Dataset {
        let mut data = self.data;
        let mut first_solvers = vec![None; data.instances.len()];
        for record in &data.records {
            let instance = record.instance_index as usize;
            let info = &mut data.instances[instance];
            if record.status == Status::Invalid {
                *data.wrong_answers.entry((info.unnamed.problem, record.solver())).or_default() += 1;
            } else if record.is_decided() {
                let first_solver = *first_solvers[instance].get_or_insert(record.solver_index);
                info.is_answered_twice |= first_solver != record.solver_index;
            }
            data.repeats = data.repeats.max(record.samples.timed_count as usize);
        }
        data
    }

    fn sum_up(&mut self, index: u32, samples: &[RunSample]) {
        let Dataset { records, runs, metrics, common_cells, .. } = &mut self.data;
        let record = &mut records[index as usize];
        // A run that was cut short may have stored a wrong sample, and not yet have rewritten the case's row.
        if record.status != Status::Invalid && samples.iter().any(|it| it.sample.status == Status::Invalid) {
            let detail = "a later sample gave a wrong answer".into();
            let common = CommonCells { detail, tour_exists: None, ..common_cells[record.common_cells_index as usize] };
            record.common_cells_index = common_cells.insert_full(common).0 as u32;
            (record.status, record.nodes, record.answer) = (Status::Invalid, None, AnswerSummary::Nothing);
        }
        record.samples = SampleSummary::new(samples, record.status, runs, metrics);
    }

    fn with_run(&mut self, row: &SampleRow) -> RunSample {
        let run = *self.runs.entry_ref(row.run_id).or_insert_with(|| {
            self.data.runs.push(RunEntry { run_id: row.run_id.into(), ..RunEntry::default() });
            self.data.runs.len() as u32 - 1
        });
        RunSample { sample: row.sample.clone(), run }
    }

    fn solver_index(&mut self, name: &str) -> u32 {
        *self.solvers.entry_ref(name).or_insert_with(|| {
            self.data.solvers.push(name.into());
            self.data.stored_names.push(name.into());
            self.data.settings.push(SolverName::of(name).setting().unwrap_or_default());
            self.data.solver_kinds.push(SolverKind::of(name, &self.protocols));
            self.data.solvers.len() as u32 - 1
        })
    }

    fn instance_index(&mut self, Case { instance_id, instance, .. }: &Case) -> u32 {
        *self.instances.entry(*instance_id).or_insert_with(|| {
            let index = self.data.instances.len() as u32;
            let board = self.boards.first_instance(instance, index);
            self.data.instances.push(InstanceInfo {
                id: *instance_id,
                unnamed: Instance { board_shape: "", piece: "", ..*instance },
                shape: number_name(&mut self.data.names, instance.board_shape),
                piece: number_name(&mut self.data.names, instance.piece),
                folder: self.data.labels.len().saturating_sub(1) as u16,
                board,
                content_hash: content_hash(instance, board),
                solvable: None,
                is_answered_twice: false,
            });
            index
        })
    }
}

fn content_hash(instance: &Instance, board: u32) -> u64 {
    let task = stable_hash((instance.piece, instance.closed, instance.end(), instance.start == StartKind::Any));
    let start = u64::from(instance.square.row) * u64::from(instance.cols) + u64::from(instance.square.col);
    stable_hash((u64::from(board), task, start, instance.k.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, load};
    use crate::board::{Board, SeededRng, Square};
    use crate::record::{CsvSchema, Results};

    #[test]
    fn scattered_samples_give_what_they_give_together() {
        let fakes =
            [5, 6].map(|side| Fake { samples: vec![4.0, 1.0, 2.0 + f64::from(side)], ..Fake::tour("a", side, 0.0) });
        for order in [[0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 5, 2]] {
            let data = load(&fakes, |samples| order.map(|index| samples[index].clone()).into());
            let [one, other] = &data.records[..] else { panic!("not two cases") };
            assert_eq!(one.seconds(), Some(4.0));
            assert_eq!([one.samples.cpu_range(), other.samples.cpu_range()], [[1.0, 7.0], [1.0, 8.0]]);
            assert_eq!((other.samples.count, other.samples.wall_seconds()), (3, Some(4.0)));
        }
    }

    #[test]
    fn rows_in_any_order_share_just_their_instances_and_boards() {
        let (mut rng, mut loader) = (SeededRng::new("instances", &[]), Loader::default());
        let (mut instances, mut boards) = (HashMap::new(), HashMap::new());
        for _ in 0..3000 {
            let mut row = Results::parse(std::iter::empty()).unwrap();
            let instance = &mut row.case.instance;
            instance.board_shape = ["rect", "holes:0.1"][rng.below(2) as usize];
            (instance.rows, instance.cols) = (5, 5 + rng.below(2) as u32);
            (instance.board_seed, instance.square) = (Some(rng.below(99)), Square::new(0, rng.below(3) as u32));
            let board = Board::new(instance.board_shape, 5, instance.cols, instance.board_seed.unwrap()).unwrap();
            instance.squares = board.square_count();
            row.case.instance_id = instance.id(0);
            loader.add_result(&row, false);

            let next = instances.len() as u32;
            let expected = *instances.entry(row.case.instance_id).or_insert(next);
            let record = loader.data.records.last().unwrap();
            assert_eq!(record.instance_index, expected);
            assert_eq!(loader.data.instance_info(record).board, *boards.entry(board).or_insert(expected));
            assert_eq!(loader.data.row(record), row);
        }
    }
}
