//! The results folder: its CSVs, its manifest and its lock.

mod error;
mod manifest;
mod scan;

pub(crate) use error::StoreError;
pub(crate) use manifest::{Manifest, RunEntry};
pub(crate) use scan::{read_results, read_samples};

const RESULTS: &str = "results.csv";
const TIMINGS: &str = "timings.csv";
const MANIFEST: &str = "manifest.json";
