//! Rows to the lines of a CSV.

use std::ops::Range;

use crate::record::Row;

/// Lines that are gathered in memory.
pub(super) struct Encoder {
    writer: csv::Writer<Vec<u8>>,
    record: csv::ByteRecord,
}

impl Default for Encoder {
    fn default() -> Self {
        Self { writer: csv::Writer::from_writer(Vec::new()), record: csv::ByteRecord::new() }
    }
}

impl Encoder {
    /// Adds a row, and gives the place of its line in [`Encoder::bytes`].
    pub fn push<'a>(&mut self, row: &impl Row<'a>) -> Range<u64> {
        let start = self.bytes().len() as u64;
        self.record.clear();
        row.cells(&mut |cell| cell.spell(|text| self.record.push_field(text.as_bytes())));
        let written = self.writer.write_byte_record(&self.record).and_then(|()| Ok(self.writer.flush()?));
        written.expect("rows of one kind have one length, and memory takes any write");
        start..self.bytes().len() as u64
    }

    pub fn bytes(&self) -> &[u8] {
        self.writer.get_ref()
    }

    /// Empties the encoder, and keeps its memory.
    pub fn clear(&mut self) {
        let spent = std::mem::replace(&mut self.writer, csv::Writer::from_writer(Vec::new()));
        let mut bytes = spent.into_inner().unwrap_or_default();
        bytes.clear();
        self.writer = csv::Writer::from_writer(bytes);
    }
}
