//! Building a sweep's programs, and noticing the data files that they write during a run.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::{Observer, StopToken};
use crate::config::{DataHashes, Sweep};
use crate::plan::Plan;
use crate::solver::Registry;
use crate::text::InputError;

/// Builds a plan's programs. If a build wrote a watched file, the config is planned again with the new file.
pub(crate) fn build_and_replan(
    plan: Plan,
    registry: &Registry,
    stop: &StopToken,
    observer: &dyn Observer,
) -> Result<Plan, InputError> {
    build_programs(&plan.sweep, stop, observer)?;
    // One program's build may write a file that another mentions.
    let programs = &plan.sweep.programs;
    let has_build = programs.iter().any(|program| program.spec.has_plain_build());
    if !has_build || programs.iter().all(|program| program.check_unchanged().is_ok()) {
        return Ok(plan);
    }
    Plan::new(Sweep::load(&plan.sweep.snapshot.path, registry)?)
}

/// Runs each program's `build` once, and warns of the programs whose edits would go unnoticed.
pub(crate) fn build_programs(sweep: &Sweep, stop: &StopToken, observer: &dyn Observer) -> Result<(), InputError> {
    for program in sweep.programs.iter().filter(|program| program.setting.iter().next().is_none()) {
        if let Some(warning) = program.unwatched_warning() {
            observer.warning(warning);
        }
        if program.spec.has_plain_build() {
            observer.note(format!("building {}", program.about.name));
            program.build(stop.interrupt())?;
        }
    }
    Ok(())
}

/// Each entry is a program's name, one of its data files, and the time at which that file was last written.
type DataDates = BTreeSet<(String, String, SystemTime)>;

pub(super) fn data_dates(sweep: &Sweep) -> DataDates {
    let mut dates = DataDates::new();
    for program in &sweep.programs {
        for (file, path) in program.data_files() {
            let date = path.metadata().and_then(|metadata| metadata.modified());
            dates.extend(date.map(|date| (program.name().into(), file, date)));
        }
    }
    dates
}

/// Adds the data files that have been written since `before`, each with the hash that the sweep was planned with.
pub(super) fn record_written_files(sweep: &Sweep, before: &DataDates, written: &mut DataHashes) {
    for (program, file, _) in data_dates(sweep).symmetric_difference(before) {
        let hash = sweep.snapshot.data_files.get(program).and_then(|hashes| hashes.get(file));
        written.entry(program.clone()).or_default().insert(file.clone(), hash.cloned().unwrap_or_default());
    }
}
