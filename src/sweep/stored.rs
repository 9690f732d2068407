//! A results folder's cases in memory.

use std::path::Path;

use super::room::{BYTES_PER_LOADED_ROW, check_for_reading};
use super::tally::describe_repeats;
use crate::analysis::{Dataset, Loader, RowFilter};
use crate::input::refusal;
use crate::record::{Results, Timings};
use crate::spell::{counted, grouped};
use crate::store::{Manifest, read};

pub(crate) struct Stored {
    pub manifest: Manifest,
    pub data: Dataset,
    /// Sentences on how the cases fall short of the whole sweep.
    pub caveats: Vec<String>,
}

impl Stored {
    /// The cases that pass `condition`.
    pub fn read(dir: &Path, condition: Option<&str>) -> anyhow::Result<Self> {
        let filter = condition.map(str::parse::<RowFilter>).transpose()?;
        let manifest = Manifest::read(dir)?;
        check_for_reading(dir, manifest.planned_cases, BYTES_PER_LOADED_ROW)?;
        let (mut loader, mut fault) = (Loader::new(manifest.solvers()), None);
        let (mut rows, mut repeated) = (0, 0);
        let of_rows = read::<Results>(dir, |row, line| {
            rows += 1;
            match filter.as_ref().map_or(Ok(true), |filter| filter.keeps(&row)) {
                Ok(true) => repeated += u64::from(!loader.add_result(&row, line.rounded.is_some())),
                Ok(false) => _ = loader.witness(&row),
                Err(error) => fault = Some(error),
            }
        })?;
        fault.map_or(Ok(()), Err)?;
        let of_samples = read::<Timings>(dir, |row, _| loader.add_sample(&row))?;
        let (data, rows) = (loader.finish(), rows - repeated);

        let mut caveats = Vec::new();
        if let Some(shard) = &manifest.shard {
            caveats.push(format!("This is shard {shard} of a sweep; merge the shards to see all of it."));
        }
        if manifest.is_chosen_by_race(rows) {
            caveats.push(format!(
                "A race chose which of the sweep's {} to run. Its losers met fewer instances than its finalists, \
                 whose scores here flatter them; `tune` has the fair score, and `run` fills in the rest.",
                counted(manifest.sweep_cases, "case")
            ));
        }
        if rows < manifest.planned_cases {
            let planned = counted(manifest.planned_cases, "case");
            caveats.push(format!("The sweep is unfinished: {} of {planned} have a result.", grouped(rows)));
        }
        if repeated > 0 {
            caveats.push(describe_repeats(dir, repeated));
        }
        caveats.extend(of_rows.lost_digits.map(|loss| format!("{loss}; `run` works those out again.")));
        caveats.extend(of_samples.lost_digits.map(|loss| format!("{loss}.")));
        if let Some(condition) = condition {
            let (kept, rows) = (data.records.len() as u64, counted(rows, "case"));
            if kept == 0 {
                return Err(refusal!("none of the {rows} in {} passes --where; loosen it", dir.display()).into());
            }
            caveats.push(format!("This covers the {} of {rows} where {condition}.", grouped(kept)));
        }
        Ok(Self { manifest, data, caveats })
    }
}
