//! Reading a results folder into a dataset, and noting how it falls short of a whole sweep.

use std::path::Path;

use super::Dataset;
use super::filter::RowFilter;
use super::loader::Loader;
use crate::board::ShapeName;
use crate::record::{Results, Timings};
use crate::runner::platform::usable_memory;
use crate::solver::expr::{ExprError, Filter};
use crate::store::{Manifest, ReadSummary, check_memory, describe_repeats, read, rows_at_most};
use crate::text::{InputError, counted, grouped, input_error};

/// The memory to allow for each case: its record, and the lists that an analysis makes of it.
const BYTES_PER_CASE: u64 = 300;
/// The further memory to allow for each instance.
const BYTES_PER_INSTANCE: u64 = 300;
/// The further memory to allow for a case that has a probability or a count.
const BYTES_PER_ANSWER: u64 = 130;

pub(crate) struct LoadedFolder {
    pub manifest: Manifest,
    pub data: Dataset,
    /// The dataset's own caveats, followed by sentences on damaged rows and on `--where`.
    pub caveats: Vec<String>,
}

impl LoadedFolder {
    /// Reads the cases that pass `condition`, which is the text of `--where`.
    pub fn read(dir: &Path, condition: Option<&str>) -> anyhow::Result<Self> {
        let (folder, unknown_values) = Self::read_with_unknown_values(dir, condition)?;
        refuse_unknown_values(unknown_values, condition)?;
        Ok(folder)
    }

    /// Like [`Self::read`], but gives back the values in `condition` that this folder does not know, as another may.
    pub fn read_with_unknown_values(dir: &Path, condition: Option<&str>) -> anyhow::Result<(Self, Vec<ExprError>)> {
        let Some(condition) = condition else { return Ok((Self::read_whole(dir)?, Vec::new())) };
        // A typing error is reported before the long read.
        Filter::check_syntax(condition).map_err(|error| error.explain(condition))?;
        let mut folder = Self::read_whole(dir)?;
        let all = counted(folder.data.records.len() as u64, "case");
        let filter = RowFilter::parse(condition, &folder.data, &mask_shapes(&folder.manifest))?;
        filter.apply(&mut folder.data)?;
        if folder.data.records.is_empty() {
            refuse_unknown_values(filter.unknown_values, Some(condition))?;
            return Err(input_error!("none of the {all} in {} passes --where; loosen it", dir.display()).into());
        }
        let kept = grouped(folder.data.records.len() as u64);
        folder.caveats.push(format!("This covers the {kept} of {all} where {condition}."));
        Ok((folder, filter.unknown_values))
    }

    fn read_whole(dir: &Path) -> anyhow::Result<Self> {
        let manifest = Manifest::read(dir)?;
        let (mut loader, results) = load_results(dir, &manifest)?;
        let repeated_rows = loader.drop_repeated_rows();
        let timings = loader.add_samples(|take| read::<Timings>(dir, |row, _| take(row)))?;
        let mut data = loader.finish();

        data.caveats = missing_cases(&manifest, data.records.len() as u64);
        let mut caveats = data.caveats.clone();
        if repeated_rows > 0 {
            caveats.push(describe_repeats(dir, repeated_rows));
        }
        caveats.extend(results.lost_digits.map(|loss| format!("{loss}; `run` works those out again.")));
        caveats.extend(timings.lost_digits.map(|loss| format!("{loss}.")));
        Ok(Self { manifest, data, caveats })
    }
}

/// Loads `results.csv`, unless that needs more memory than is free. The number of cases is known at once, while only
/// the rows show how many instances and answers there are.
fn load_results(dir: &Path, manifest: &Manifest) -> anyhow::Result<(Loader, ReadSummary)> {
    let cases = rows_at_most(dir).min(manifest.planned_cases);
    // A thread reserves a heap at its first allocation, which must come before the free address space is measured.
    rayon::broadcast(|_| std::hint::black_box(Box::new(0)));
    let free = usable_memory();
    let base_bytes = cases * BYTES_PER_CASE;
    check_memory(cases, base_bytes, free)?;
    let mut loader = Loader::new(manifest, cases as usize);
    let (mut rows, mut answers, mut extra_bytes) = (0, 0, 0);
    let summary = read::<Results>(dir, |row, line| {
        if base_bytes + extra_bytes <= free {
            loader.add_result(row, line.rounded.is_some());
            rows += 1;
            answers += u64::from(row.outcome.probability.is_some() || row.outcome.tours.is_some());
            extra_bytes = loader.instance_count() * BYTES_PER_INSTANCE + answers * BYTES_PER_ANSWER;
        }
    })?;
    if base_bytes + extra_bytes > free {
        // The rows that were passed over are taken to be like the others.
        check_memory(cases, base_bytes + extra_bytes * cases.max(rows) / rows, free)?;
    }
    Ok((loader, summary))
}

/// Sentences on why a folder with so many rows lacks some of its sweep's cases.
fn missing_cases(manifest: &Manifest, rows: u64) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(shard) = &manifest.shard {
        sentences.push(format!("This is shard {shard} of a sweep; merge the shards to see all of it."));
    }
    if manifest.is_chosen_by_race(rows) {
        sentences.push(format!(
            "A race chose which of the sweep's {} to run. Its losers met fewer instances than its finalists, \
             whose scores here flatter them; `tune` has the fair score, and `run` fills in the rest.",
            counted(manifest.sweep_cases, "case")
        ));
    }
    if rows < manifest.planned_cases {
        let planned = counted(manifest.planned_cases, "case");
        sentences.push(format!("The sweep is unfinished: {} of {planned} have a result.", grouped(rows)));
    }
    sentences
}

pub(crate) fn refuse_unknown_values(values: Vec<ExprError>, condition: Option<&str>) -> Result<(), InputError> {
    match values.into_iter().next().zip(condition) {
        Some((value, condition)) => Err(value.explain(condition)),
        None => Ok(()),
    }
}

/// The `board_shape` of each of the sweep's masks.
fn mask_shapes(manifest: &Manifest) -> Vec<String> {
    let stems = manifest.sweep.masks.keys().filter_map(|path| Path::new(path).file_stem());
    stems.map(|stem| ShapeName::Mask(&stem.to_string_lossy()).to_string()).collect()
}
