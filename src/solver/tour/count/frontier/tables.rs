//! Relinks as tables, which are many times faster than working on a matching itself.

use super::{Meter, Relink, matchings};
use crate::solver::Stop;

/// A rank plus 1 is its key, and this is the key of a cycle.
pub(super) const CYCLE: u64 = 0;
/// In a table, a key that has yet to be worked out.
const UNKNOWN: u32 = u32::MAX;

/// The key that a relink gives a rank, by its table unless that is empty.
#[inline(always)]
pub(super) fn key_of(relink: Relink, table: &mut [u32], rank: u64) -> u64 {
    match table.get(rank as usize) {
        Some(&key) if key != UNKNOWN => key.into(),
        _ => work_out(relink, table, rank),
    }
}

#[cold]
fn work_out(relink: Relink, table: &mut [u32], rank: u64) -> u64 {
    let key = relink.apply(rank).map_or(CYCLE, |rank| rank + 1);
    if !table.is_empty() {
        table[rank as usize] = key as u32;
    }
    key
}

/// For each relink that is used enough, the key that it gives each rank. Entries are filled when first read.
#[derive(Default)]
pub(super) struct RelinkTables {
    /// By a relink's number, one more than its table's place, or 0.
    places: Vec<u16>,
    /// By the same, the states that it has been applied to without a table.
    uses: Vec<u32>,
    tables: Vec<Box<[u32]>>,
    bytes: usize,
}

impl RelinkTables {
    /// Tables of up to this many entries are always made. Larger ones have a share of the memory.
    const SMALL: usize = 105;

    /// Empty if the relink has no table.
    #[inline(always)]
    pub fn table(&mut self, relink: Relink, states: usize, meter: &mut Meter) -> Result<&mut [u32], Stop> {
        if usize::from(relink.ends) > Relink::MAX_NUMBERED || relink.is_keep() {
            return Ok(&mut []);
        }
        let place = match self.places.get(relink.number()) {
            None | Some(0) => self.consider(relink, states, meter)?,
            Some(&place) => place,
        };
        Ok(place.checked_sub(1).map_or(&mut [], |place| &mut self.tables[usize::from(place)]))
    }

    #[cold]
    fn consider(&mut self, relink: Relink, states: usize, meter: &mut Meter) -> Result<u16, Stop> {
        let (number, ranks) = (relink.number(), matchings(relink.ends.into()) as usize);
        meter.lengthen(&mut self.places, Relink::NUMBERS)?;
        meter.lengthen(&mut self.uses, Relink::NUMBERS)?;
        self.uses[number] = self.uses[number].saturating_add(states as u32);
        let bytes = ranks * size_of::<u32>();
        // The more ends, the sooner a table is refused, so that large ones cannot crowd out small ones.
        let is_affordable = ((self.bytes + 4 * bytes) as u64) < meter.peak() / 3;
        if ranks <= Self::SMALL || (is_affordable && self.uses[number] as usize >= ranks / 32) {
            meter.take(bytes)?;
            meter.reserve(&mut self.tables, 1)?;
            self.bytes += bytes;
            self.tables.push(vec![UNKNOWN; ranks].into());
            self.places[number] = self.tables.len() as u16;
        }
        Ok(self.places[number])
    }
}
