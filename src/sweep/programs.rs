//! Getting a sweep's programs ready.

use super::{Observer, StopToken};
use crate::config::Sweep;
use crate::input::InputError;
use crate::plan::Plan;
use crate::solver::Registry;

/// Builds a plan's programs. If that wrote a file that is watched, the config is planned again with the new one.
pub(crate) fn built(
    plan: Plan,
    registry: &Registry,
    stop: &StopToken,
    observer: &dyn Observer,
) -> Result<Plan, InputError> {
    build_programs(&plan.sweep, stop, observer)?;
    let mut with_builds = plan.sweep.programs.iter().filter(|program| !program.recipe.build.is_empty());
    if with_builds.all(|program| program.check_unchanged().is_ok()) {
        return Ok(plan);
    }
    Plan::new(Sweep::load(&plan.sweep.snapshot.path, registry)?)
}

/// Runs each program's `build` once, and warns of the programs whose edits would go unnoticed.
pub(crate) fn build_programs(sweep: &Sweep, stop: &StopToken, observer: &dyn Observer) -> Result<(), InputError> {
    for program in sweep.programs.iter().filter(|program| program.setting.iter().next().is_none()) {
        if let Some(warning) = program.unwatched() {
            observer.warning(warning);
        }
        if !program.recipe.build.is_empty() {
            observer.note(format!("building {}", program.about.name));
            program.build(stop.interrupt())?;
        }
    }
    Ok(())
}
