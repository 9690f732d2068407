//! Memory that is asked for before it is taken.

use crate::solver::{Budget, Stop};

/// A budget, with an account of the bytes that layers, tables and buffers hold.
pub(crate) struct Meter<'a, 'b> {
    pub budget: &'a mut Budget<'b>,
    held: u64,
    peak: u64,
    granted: u64,
}

impl<'a, 'b> Meter<'a, 'b> {
    /// The bytes that a solver's estimate must allow for, of which half may be taken unasked.
    pub const ALLOWANCE: u64 = 1 << 18;

    pub fn new(budget: &'a mut Budget<'b>) -> Self {
        Self { budget, held: 0, peak: 0, granted: Self::ALLOWANCE / 2 }
    }

    /// The most bytes that were held at once.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    pub fn take(&mut self, bytes: usize) -> Result<(), Stop> {
        let held = self.held + bytes as u64;
        if held > self.granted {
            self.budget.reserve(held - self.granted)?;
            self.granted = held;
        }
        self.held = held;
        self.peak = self.peak.max(held);
        Ok(())
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.held -= bytes as u64;
    }

    /// Drops a vector that [`Meter::reserve`] has made room in.
    pub fn release<T>(&mut self, items: Vec<T>) {
        self.give_back(items.capacity() * size_of::<T>());
    }

    /// Notes that all that was taken has been dropped.
    pub fn give_back_all(&mut self) {
        self.held = 0;
    }

    /// Makes room in a vector for `more` items.
    #[inline]
    pub fn reserve<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), Stop> {
        if items.capacity() - items.len() < more { self.enlarge(items, more) } else { Ok(()) }
    }

    /// Lengthens a vector with zeros, unless it has `len` items already.
    #[inline]
    pub fn lengthen<T: Clone + Default>(&mut self, items: &mut Vec<T>, len: usize) -> Result<(), Stop> {
        if items.len() < len {
            self.reserve(items, len - items.len())?;
            items.resize(len, T::default());
        }
        Ok(())
    }

    #[cold]
    fn enlarge<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), Stop> {
        let capacity = (items.len() + more).max(items.capacity() * 3 / 2).max(16);
        self.take((capacity - items.capacity()) * size_of::<T>())?;
        items.reserve_exact(capacity - items.len());
        Ok(())
    }
}
