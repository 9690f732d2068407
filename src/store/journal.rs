//! Appending finished cases to the CSVs, and noticing when another program touches those files.
//!
//! A case's row in `results.csv` is its commit, and so is written after its samples.
//!
//! An editor or `sed -i` may put another file under a CSV's name. The open file is then still whole, and is copied back.
//! A file that was cut or written in place has lost lines, so the folder must be read again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::StoreError;
use super::folder::PerCsv;
use super::index::LineIndex;
use super::ownership::{Lock, free_name};
use super::swap::replace;
use crate::plan::{CaseIndex, PlannedCase};
use crate::record::{Case, CsvSchema, Outcome, ResultRow, Results, Sample, SampleRow, Timings};
use crate::runner::platform::is_same_file;
use crate::text::table::CsvLines;

/// A worker writes its own lines once it has this many bytes of them.
const BUFFER_BYTES: usize = 256 << 10;
const SYNC_EVERY: Duration = Duration::from_millis(500);

pub(crate) struct Journal<'a> {
    run_id: &'a str,
    lock: &'a Lock,
    buffers: Vec<WorkerBuffer>,
    writer: Mutex<Writer<'a>>,
    synced: Mutex<Instant>,
}

/// One worker's lines that are not yet written, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct WorkerBuffer(Mutex<PerCsv<PendingLines>>);

#[derive(Default)]
struct PendingLines {
    text: CsvLines,
    /// Each line's case, and its span in `text`.
    lines: Vec<(CaseIndex, Range<u64>)>,
}

struct Writer<'a> {
    csvs: &'a mut PerCsv<OpenCsv>,
    /// The first failed write. It may have torn a line, so nothing is written after it.
    failure: Option<StoreError>,
}

impl<'a> Journal<'a> {
    pub(super) fn new(csvs: &'a mut PerCsv<OpenCsv>, lock: &'a Lock, run_id: &'a str, workers: usize) -> Self {
        let buffers = (0..workers).map(|_| WorkerBuffer::default()).collect();
        let writer = Mutex::new(Writer { csvs, failure: None });
        Self { run_id, lock, buffers, writer, synced: Instant::now().into() }
    }

    pub fn append(
        &self,
        worker: usize,
        planned: PlannedCase,
        case: Case,
        outcome: Option<Outcome>,
        samples: Vec<Sample>,
    ) {
        let buffer = &mut *self.buffers[worker].0.lock();
        let PerCsv { results, timings } = buffer;
        for sample in samples {
            let row = SampleRow { case, sample, run_id: self.run_id };
            timings.lines.push((planned.index, timings.text.push(Timings::cells(&row))));
        }
        if let Some(outcome) = outcome {
            let row = ResultRow { case, outcome, limits: planned.settings().limits };
            results.lines.push((planned.index, results.text.push(Results::cells(&row))));
        }
        if results.text.bytes().len() + timings.text.bytes().len() >= BUFFER_BYTES {
            self.write(buffer);
        }
    }

    /// Writes every finished case, which is enough to survive a kill, and puts back a file that was replaced.
    /// False once a write has failed.
    pub fn flush(&self, mut on_restore: impl FnMut(Restored)) -> bool {
        self.buffers.iter().for_each(|buffer| self.write(&mut buffer.0.lock()));
        self.writer.lock().attempt(|csvs| csvs.restore_if_replaced(self.lock, &mut on_restore))
    }

    /// Syncs the files so that they survive a power cut, unless that was done just now. Workers carry on meanwhile.
    pub fn sync_if_due(&self) {
        let mut synced = self.synced.lock();
        if synced.elapsed() < SYNC_EVERY {
            return;
        }
        let files = {
            let PerCsv { timings, results } = &*self.writer.lock().csvs;
            [timings, results].map(|csv| (csv.path.clone(), csv.file.clone()))
        };
        for (path, file) in files {
            let outcome = file.sync_data().map_err(StoreError::writing(&path));
            self.writer.lock().attempt(|_| outcome);
        }
        *synced = Instant::now();
    }

    /// Gives the first failure, if there was one.
    pub fn close(self) -> Result<(), StoreError> {
        self.writer.into_inner().failure.map_or(Ok(()), Err)
    }

    fn write(&self, PerCsv { results, timings }: &mut PerCsv<PendingLines>) {
        if results.lines.is_empty() && timings.lines.is_empty() {
            return;
        }
        self.writer.lock().attempt(|csvs| {
            csvs.timings.append(timings)?;
            csvs.results.append(results)
        });
        (*results, *timings) = Default::default();
    }
}

impl Writer<'_> {
    /// Does `act` unless a write has failed before. False if one has failed by now.
    fn attempt(&mut self, act: impl FnOnce(&mut PerCsv<OpenCsv>) -> Result<(), StoreError>) -> bool {
        if self.failure.is_none() {
            self.failure = act(self.csvs).err();
        }
        self.failure.is_none()
    }
}

/// A CSV that a run holds open for appending.
pub(super) struct OpenCsv {
    pub path: PathBuf,
    pub file: Arc<File>,
    /// The length that the file must have.
    bytes: u64,
    pub index: LineIndex,
}

/// A CSV that was put back under its name.
pub(crate) struct Restored {
    pub path: PathBuf,
    /// Where the file that had replaced it was moved to. None if that file held nothing that the CSV lacks.
    pub edited: Option<PathBuf>,
}

impl OpenCsv {
    /// `index` describes all that follows a header of `header_bytes`.
    pub fn open(path: PathBuf, index: LineIndex, header_bytes: u64) -> Result<Self, StoreError> {
        let csv = Self { file: open_to_append(&path)?, bytes: header_bytes + index.bytes(), path, index };
        csv.check_length().map(|()| csv)
    }

    fn append(&mut self, PendingLines { text, lines }: &PendingLines) -> Result<(), StoreError> {
        self.check_length()?;
        (&*self.file).write_all(text.bytes()).map_err(StoreError::writing(&self.path))?;
        for (case, line) in lines {
            self.index.push(*case, 0, self.bytes + line.start..self.bytes + line.end);
        }
        self.bytes += text.bytes().len() as u64;
        Ok(())
    }

    /// Checks that the file is whole, and puts it back under its name if it was replaced, moved or deleted.
    pub fn restore_if_replaced(&mut self, lock: &Lock) -> Result<Option<Restored>, StoreError> {
        self.check_length()?;
        if is_same_file(&self.file, &self.path) {
            return Ok(None);
        } else if !lock.is_in_place() {
            return Err(StoreError::Moved(self.path.parent().unwrap_or(&self.path).into()));
        }
        let edited = self.set_edits_aside().map_err(StoreError::writing(&self.path))?;
        replace(&self.path, |copy| io::copy(&mut self.reader()?, copy).map(drop))?;
        self.file = open_to_append(&self.path)?;
        self.check_length().map(|()| Some(Restored { path: self.path.clone(), edited }))
    }

    fn check_length(&self) -> Result<(), StoreError> {
        let length = self.file.metadata().map_err(StoreError::reading(&self.path))?.len();
        if length == self.bytes { Ok(()) } else { Err(StoreError::Disturbed(self.path.clone())) }
    }

    fn reader(&self) -> io::Result<&File> {
        (&*self.file).rewind().map(|()| &*self.file)
    }

    fn set_edits_aside(&self) -> io::Result<Option<PathBuf>> {
        match File::open(&self.path) {
            Ok(other) if !begins_with(self.reader()?, &other)? => {
                let aside = free_name(&self.path, "edited");
                fs::rename(&self.path, &aside).map(|()| Some(aside))
            }
            _ => Ok(None),
        }
    }
}

fn open_to_append(path: &Path) -> Result<Arc<File>, StoreError> {
    match File::options().read(true).append(true).open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(StoreError::Disturbed(path.into())),
        file => file.map(Arc::new).map_err(StoreError::writing(path)),
    }
}

/// Whether the content of `whole` begins with the content of `start`.
fn begins_with(mut whole: &File, start: &File) -> io::Result<bool> {
    let (mut start, mut own) = (BufReader::with_capacity(1 << 18, start), Vec::new());
    while let block @ [_, ..] = start.fill_buf()? {
        own.clear();
        Read::by_ref(&mut whole).take(block.len() as u64).read_to_end(&mut own)?;
        if own != block {
            return Ok(false);
        }
        start.consume(own.len());
    }
    Ok(true)
}
