//! Counting tours with sound pruning.
