//! Where each case's lines lie on the disk, so that a CSV can be put in plan order without being held in memory.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use super::StoreError;
use crate::record::CsvSchema;
use crate::text::table::CsvLines;

/// How much output is gathered in memory at a time.
const BATCH_BYTES: u64 = 8 << 20;
/// Reading over a gap this short costs less than another call.
const GAP_BYTES: u64 = 4096;
/// About the most that one call reads.
const BLOCK_BYTES: u64 = 256 << 10;
/// The bits of an address that hold the offset.
const SOURCE_SHIFT: u32 = 44;

/// Whole lines of one case.
#[derive(Clone, Copy)]
struct LineSpan {
    /// The number of the source file in the high bits, and the offset in that file in the low bits.
    address: u64,
    bytes: u32,
    /// The case's position in the output.
    rank: u32,
}

impl LineSpan {
    fn end(&self) -> u64 {
        self.address + u64::from(self.bytes)
    }

    fn source(&self) -> usize {
        (self.address >> SOURCE_SHIFT) as usize
    }
}

#[derive(Default)]
pub(super) struct LineIndex(Vec<LineSpan>);

impl LineIndex {
    pub fn push(&mut self, rank: u32, source: u16, lines: Range<u64>) {
        let address = u64::from(source) << SOURCE_SHIFT | lines.start;
        let bytes = (lines.end - lines.start) as u32;
        match self.0.last_mut() {
            Some(last) if last.rank == rank && last.end() == address && last.bytes < 1 << 20 => last.bytes += bytes,
            _ if bytes > 0 => self.0.push(LineSpan { address, bytes, rank }),
            _ => {}
        }
    }

    /// Takes out the spans whose ranks pass the test.
    pub fn extract(&mut self, test: impl Fn(u32) -> bool) -> Self {
        Self(self.0.extract_if(.., |span| test(span.rank)).collect())
    }

    /// Where the spans end, if they follow one another from `start` in source 0.
    pub fn end_if_packed(&self, start: u64) -> Option<u64> {
        self.0.iter().try_fold(start, |end, span| (span.address == end).then(|| span.end()))
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|span| u64::from(span.bytes)).sum()
    }

    pub fn is_in_order(&self) -> bool {
        self.0.is_sorted_by_key(|span| span.rank)
    }

    /// Writes the header, then the lines by rank. The index then describes what was written, as source 0.
    pub fn write(&mut self, sources: &[PathBuf], header: &str, out: &mut impl Write) -> io::Result<()> {
        self.0.sort_unstable_by_key(|span| (span.rank, span.address));
        out.write_all(header.as_bytes())?;
        let mut written = header.len() as u64;
        let mut spans = self.0.iter_mut().peekable();
        let (mut pieces, mut batch) = (Vec::new(), Vec::new());
        while spans.peek().is_some() {
            let batch_start = written;
            while let Some(span) = spans.next_if(|_| written - batch_start < BATCH_BYTES) {
                pieces.push((*span, (written - batch_start) as usize));
                span.address = written;
                written = span.end();
            }
            batch.resize((written - batch_start) as usize, 0);
            gather(sources, &mut pieces, &mut batch)?;
            out.write_all(&batch)?;
            pieces.clear();
        }
        Ok(())
    }
}

/// Copies each span to its offset in `batch`, reading the sources from front to back and in few calls.
fn gather(sources: &[PathBuf], pieces: &mut [(LineSpan, usize)], batch: &mut [u8]) -> io::Result<()> {
    pieces.sort_unstable_by_key(|(span, _)| span.address);
    let mut block = Vec::new();
    for pieces in pieces.chunk_by(|(one, _), (next, _)| one.source() == next.source()) {
        let mut file = File::open(&sources[pieces[0].0.source()])?;
        let are_near = |(one, _): &(LineSpan, usize), (next, _): &(LineSpan, usize)| {
            next.address - one.end() <= GAP_BYTES && one.address / BLOCK_BYTES == next.address / BLOCK_BYTES
        };
        for near in pieces.chunk_by(are_near) {
            let start = near[0].0.address;
            block.resize((near[near.len() - 1].0.end() - start) as usize, 0);
            file.seek(SeekFrom::Start(start % (1 << SOURCE_SHIFT)))?;
            file.read_exact(&mut block)?;
            for &(LineSpan { address, bytes, .. }, offset) in near {
                batch[offset..][..bytes as usize]
                    .copy_from_slice(&block[(address - start) as usize..][..bytes as usize]);
            }
        }
    }
    Ok(())
}

/// How much of the scratch file waits in memory before it is written.
const PENDING_BYTES: usize = 1 << 20;

/// A file for rows that are written again on their way to the next CSVs, since they may not fit in memory.
/// It is made on first use, and removed on drop. Without a path, the lines are only measured.
pub(super) struct Scratch {
    pub path: Option<PathBuf>,
    file: Option<File>,
    written: u64,
    pending: CsvLines,
}

impl Scratch {
    pub fn at(path: Option<PathBuf>) -> Self {
        Self { path, file: None, written: 0, pending: CsvLines::default() }
    }

    /// Adds a row, and gives the span of its line in the file.
    pub fn push<S: CsvSchema>(&mut self, row: &S::Row<'_>) -> Result<Range<u64>, StoreError> {
        if self.pending.bytes().len() > PENDING_BYTES {
            self.flush()?;
        }
        let line = self.pending.push(S::cells(row));
        Ok(self.written + line.start..self.written + line.end)
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        if let Some(path) = self.path.as_ref().filter(|_| !self.pending.bytes().is_empty()) {
            let failed = StoreError::writing(path);
            let file = self.file.take().map_or_else(|| File::create(path), Ok).map_err(&failed)?;
            self.file.insert(file).write_all(self.pending.bytes()).map_err(failed)?;
        }
        self.written += self.pending.bytes().len() as u64;
        self.pending = CsvLines::default();
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            fs::remove_file(path).ok();
        }
    }
}
