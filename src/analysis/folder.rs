//! Reading a results folder into a dataset, and noting how it falls short of a whole sweep.

use std::path::Path;

use itertools::{Itertools, izip};

use super::Dataset;
use super::filter::RowFilter;
use super::loader::Loader;
use crate::board::ShapeName;
use crate::record::{Results, Timings};
use crate::runner::platform::usable_memory;
use crate::solver::expr::{ExprError, Filter};
use crate::store::{Manifest, ReadSummary, check_memory, describe_repeats, read, rows_at_most};
use crate::text::{InputError, bail, counted, grouped};

/// The memory to allow for each case: its record, and the lists that an analysis makes of it.
const BYTES_PER_CASE: u64 = 300;
/// The further memory to allow for each instance.
const BYTES_PER_INSTANCE: u64 = 300;
/// The further memory to allow for a case that has a probability or a count.
const BYTES_PER_ANSWER: u64 = 130;

const MAX_FOLDERS: usize = 10_000;

/// The cases of one results folder, or of several.
pub(crate) struct LoadedFolder {
    /// The manifest of the last folder, if there are several.
    pub manifest: Manifest,
    pub data: Dataset,
    /// The dataset's own caveats, followed by sentences on damaged rows and on `--where`.
    pub caveats: Vec<String>,
}

impl LoadedFolder {
    /// Reads the cases that pass `condition`, which is the text of `--where`.
    pub fn read(dirs: &[&Path], condition: Option<&str>) -> anyhow::Result<Self> {
        let (folder, unknown_values) = Self::read_with_unknown_values(dirs, condition)?;
        refuse_unknown_values(unknown_values, condition)?;
        Ok(folder)
    }

    /// Like [`Self::read`], but gives back the values in `condition` that this folder does not know, as another may.
    pub fn read_with_unknown_values(dirs: &[&Path], condition: Option<&str>) -> anyhow::Result<(Self, Vec<ExprError>)> {
        let Some(condition) = condition else { return Ok((Self::read_whole(dirs)?, Vec::new())) };
        // A typing error is reported before the long read.
        Filter::check_syntax(condition).map_err(|error| error.explain(condition))?;
        let mut folder = Self::read_whole(dirs)?;
        let all = counted(folder.data.records.len(), "case");
        let filter = RowFilter::parse(condition, &folder.data, &mask_shapes(&folder.manifest))?;
        filter.apply(&mut folder.data)?;
        if folder.data.records.is_empty() {
            refuse_unknown_values(filter.unknown_values, Some(condition))?;
            bail!("none of the {all} in {} passes --where; loosen it", dirs.iter().map(|dir| dir.display()).join(", "));
        }
        let kept = grouped(folder.data.records.len());
        folder.caveats.push(format!("This covers the {kept} of {all} where {condition}."));
        Ok((folder, filter.unknown_values))
    }

    fn read_whole(dirs: &[&Path]) -> anyhow::Result<Self> {
        let (manifests, labels) = labelled_manifests(dirs)?;
        let (mut loader, mut shortfalls, mut damage) = (Loader::default(), Vec::new(), Vec::new());
        for (dir, manifest, label) in izip!(dirs, &manifests, labels) {
            let prefix = if dirs.len() > 1 { format!("{label}: ") } else { String::new() };
            let results = load_results(dir, manifest, label, &mut loader)?;
            let repeated_rows = loader.drop_repeated_rows();
            let timings = loader.add_samples(|take| read::<Timings>(dir, |row, _| take(row)))?;
            let missing = missing_cases(manifest, loader.records().len() as u64);
            shortfalls.extend(missing.into_iter().map(|sentence| format!("{prefix}{sentence}")));
            damage.extend((repeated_rows > 0).then(|| describe_repeats(dir, repeated_rows)));
            damage.extend(results.lost_digits.map(|loss| format!("{loss}; `run` works those out again.")));
            damage.extend(timings.lost_digits.map(|loss| format!("{loss}.")));
        }
        let caveats = [&shortfalls[..], &damage].concat();
        let manifest = manifests.into_iter().next_back().expect("a command names at least one folder");
        Ok(Self { manifest, data: Dataset { caveats: shortfalls, ..loader.finish() }, caveats })
    }
}

/// The folders' manifests, and a label for each. Folders that share a label have their paths added to it.
pub(crate) fn labelled_manifests(dirs: &[&Path]) -> anyhow::Result<(Vec<Manifest>, Vec<String>)> {
    if dirs.len() > MAX_FOLDERS {
        bail!("that is past the limit of {} folders", grouped(MAX_FOLDERS));
    }
    let manifests: Vec<_> = dirs.iter().map(|dir| Manifest::read(dir)).try_collect()?;
    let uses = manifests.iter().map(Manifest::label).counts();
    let label = |(manifest, dir): (&Manifest, &&Path)| match manifest.label() {
        label if uses[label] == 1 => label.to_owned(),
        label => format!("{label} ({})", dir.display()),
    };
    let labels = manifests.iter().zip(dirs).map(label).collect();
    Ok((manifests, labels))
}

/// Loads `results.csv`, unless that needs more memory than is free. The number of cases is known at once, while only
/// the rows show how many instances and answers there are.
fn load_results(dir: &Path, manifest: &Manifest, label: String, loader: &mut Loader) -> anyhow::Result<ReadSummary> {
    let cases = rows_at_most(dir).min(manifest.planned_cases);
    // A thread reserves a heap at its first allocation, which must come before the free address space is measured.
    rayon::broadcast(|_| std::hint::black_box(Box::new(0)));
    let free = usable_memory();
    let base_bytes = cases * BYTES_PER_CASE;
    check_memory(cases, base_bytes, free)?;
    loader.begin_folder(manifest, label, cases as usize);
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
    Ok(summary)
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
    values.into_iter().next().zip(condition).map_or(Ok(()), |(value, condition)| Err(value.explain(condition)))
}

/// The `board_shape` of each of the sweep's masks.
fn mask_shapes(manifest: &Manifest) -> Vec<String> {
    let stems = manifest.sweep.masks.keys().filter_map(|path| Path::new(path).file_stem());
    stems.map(|stem| ShapeName::Mask(&stem.to_string_lossy()).to_string()).collect()
}
