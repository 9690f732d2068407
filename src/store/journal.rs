//! Appending finished cases to the CSVs.
//!
//! A case's row in `results.csv` is its commit, and so is written after its samples.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::encode::Encoder;
use super::index::Index;
use super::{RESULTS, StoreError, TIMINGS};
use crate::plan::CaseIndex;
use crate::record::{ResultRow, Row, SampleRow};
use crate::run::Record;

/// A worker writes its own lines once it has this many bytes of them.
const LANE_BYTES: usize = 256 << 10;

pub(crate) struct Journal {
    run_id: String,
    lanes: Vec<Lane>,
    results: Log,
    timings: Log,
    /// Held while writing. After a failure a line may be torn, and nothing may follow it.
    written: Mutex<Result<Written, StoreError>>,
}

/// One worker's lines that are not yet written, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Lane(Mutex<[Pending; 2]>);

#[derive(Default)]
struct Pending {
    encoder: Encoder,
    lines: Vec<(CaseIndex, Range<u64>)>,
}

struct Log {
    path: PathBuf,
    file: File,
}

/// The lines that `results.csv` and `timings.csv` hold, and the files' lengths.
struct Written([(Index, u64); 2]);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Journal {
    /// `indices` describe what `results.csv` and `timings.csv` hold so far.
    pub(super) fn open(folder: &Path, indices: [Index; 2], run_id: &str, workers: usize) -> Result<Self, StoreError> {
        let ((results, results_bytes), (timings, timings_bytes)) =
            (Log::open(folder, RESULTS)?, Log::open(folder, TIMINGS)?);
        let [rows, samples] = indices;
        let written = Mutex::new(Ok(Written([(rows, results_bytes), (samples, timings_bytes)])));
        Ok(Self {
            run_id: run_id.into(),
            lanes: (0..workers).map(|_| Lane::default()).collect(),
            results,
            timings,
            written,
        })
    }

    pub fn append(&self, worker: usize, record: Record) {
        let (case, index, status) = (record.case.case(), record.case.index, record.status);
        let mut lane = lock(&self.lanes[worker].0);
        let [rows, samples] = &mut *lane;
        for sample in record.samples {
            samples.push(index, &SampleRow { case, status, sample, run_id: &self.run_id });
        }
        if let Some(outcome) = record.outcome {
            rows.push(index, &ResultRow { case, outcome, limits: record.case.settings().limits });
        }
        if rows.encoder.bytes().len() + samples.encoder.bytes().len() >= LANE_BYTES {
            self.write(&mut lane);
        }
    }

    /// Hands every finished case to the system, which is enough to outlast a kill. False once a write has failed.
    pub fn flush(&self) -> bool {
        self.lanes.iter().for_each(|lane| self.write(&mut lock(&lane.0)));
        lock(&self.written).is_ok()
    }

    /// Makes what was flushed outlast a power cut. Workers carry on meanwhile.
    pub fn sync(&self) {
        for log in [&self.timings, &self.results] {
            if let Err(cause) = log.file.sync_data() {
                *lock(&self.written) = Err(StoreError::writing(&log.path)(cause));
            }
        }
    }

    pub(super) fn close(self) -> Result<[Index; 2], StoreError> {
        self.flush();
        let written = self.written.into_inner().unwrap_or_else(PoisonError::into_inner)?;
        Ok(written.0.map(|(index, _)| index))
    }

    fn write(&self, [rows, samples]: &mut [Pending; 2]) {
        if rows.lines.is_empty() && samples.lines.is_empty() {
            return;
        }
        let mut written = lock(&self.written);
        if let Ok(Written([in_results, in_timings])) = &mut *written
            && let Err(failure) =
                self.timings.append(samples, in_timings).and_then(|()| self.results.append(rows, in_results))
        {
            *written = Err(failure);
        }
        drop(written);
        for pending in [rows, samples] {
            pending.encoder.clear();
            pending.lines.clear();
        }
    }
}

impl Pending {
    fn push<'a>(&mut self, index: CaseIndex, row: &impl Row<'a>) {
        self.lines.push((index, self.encoder.push(row)));
    }
}

impl Log {
    fn open(folder: &Path, name: &str) -> Result<(Self, u64), StoreError> {
        let path = folder.join(name);
        let file = File::options().append(true).open(&path).map_err(StoreError::writing(&path))?;
        let bytes = file.metadata().map_err(StoreError::reading(&path))?.len();
        Ok((Self { path, file }, bytes))
    }

    fn append(&self, pending: &Pending, (index, bytes): &mut (Index, u64)) -> Result<(), StoreError> {
        (&self.file).write_all(pending.encoder.bytes()).map_err(StoreError::writing(&self.path))?;
        pending.lines.iter().for_each(|(case, line)| index.push(*case, 0, *bytes + line.start..*bytes + line.end));
        *bytes += pending.encoder.bytes().len() as u64;
        Ok(())
    }
}
