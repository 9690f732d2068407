//! Getting a sweep's programs ready.

use super::{Observer, StopToken};
use crate::config::Sweep;
use crate::input::InputError;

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
