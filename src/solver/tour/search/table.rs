//! Vectors indexed by 32-bit numbers, which halve the memory of a graph.

use std::ops::{Deref, DerefMut, Index, IndexMut};

/// Stands for no vertex, edge or clause.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct Table<T>(Vec<T>);

impl<T: Clone> Table<T> {
    pub fn filled(value: T, len: u32) -> Self {
        Self(vec![value; len as usize])
    }
}

impl<T> Table<T> {
    pub fn with_capacity(capacity: u32) -> Self {
        Self(Vec::with_capacity(capacity as usize))
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

impl<T> Deref for Table<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}
