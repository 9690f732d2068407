//! Locks that outlive a panic.

use std::sync::{LockResult, PoisonError};

/// A solver's panic costs one case, so it must not spread to every thread that takes a lock after it.
pub(crate) trait Unpoisoned<T> {
    /// The guard or the value, whether or not a thread has panicked while it held the lock.
    fn unpoisoned(self) -> T;
}

impl<T> Unpoisoned<T> for LockResult<T> {
    fn unpoisoned(self) -> T {
        self.unwrap_or_else(PoisonError::into_inner)
    }
}
