//! One stored case, to run again.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::answer::Answer;
use crate::board::Board;
use crate::case::Limits;
use crate::config::{Settings, Sweep};
use crate::input::refusal;
use crate::plan::{CaseIndex, Plan, PlannedCase};
use crate::platform::usable_memory;
use crate::record::{CaseId, Outcome, ResultRow, Results};
use crate::run::{BoardFacts, Referees, Trial};
use crate::solver::Registry;
use crate::store::{Manifest, read};

pub(crate) struct Replay {
    plan: Plan,
    index: CaseIndex,
    limits: Limits,
    pub stored: Outcome,
    /// Whether another program has dropped digits from the stored row.
    pub is_rounded: bool,
}

impl Replay {
    pub fn find(dir: &Path, id: CaseId, registry: &Registry) -> anyhow::Result<Self> {
        let (manifest, mut found) = (Manifest::read(dir)?, None);
        read::<Results>(dir, |row, line| {
            if row.case.id == id {
                found = Some((row.outcome, row.limits, line.rounded.is_some()));
            }
        })?;
        let missing =
            || refusal!("{} has no case {id}; take an id from the first column of its results.csv", dir.display());
        let (stored, limits, is_rounded) = found.ok_or_else(missing)?;
        let plan = Plan::new(Sweep::restore(manifest.sweep, registry)?)?;
        let index = plan.cases().find(|planned| planned.case().id == id).map(|planned| planned.index);
        let index = index.ok_or_else(|| refusal!("the folder's config does not plan {id}; run it again"))?;
        Ok(Self { plan, index, limits, stored, is_rounded })
    }

    pub fn planned(&self) -> PlannedCase<'_> {
        self.plan.case(self.index)
    }

    /// Solves it once, on its board and under its stored limits.
    pub fn run(&self, board: &Board) -> (ResultRow<'_>, Option<Answer>) {
        let (contender, case) = (self.planned().contender(), self.planned().case());
        let trial = Trial {
            contender,
            case: &case,
            task: self.planned().task(board),
            settings: Settings::once(self.limits),
            first_repetition: 0,
            referees: Referees::of(&contender.about),
            facts: &BoardFacts::default(),
            interrupt: &AtomicBool::new(false),
        };
        let (outcome, answer) = trial.run_alone(usable_memory());
        (ResultRow { case, outcome, limits: self.limits }, answer)
    }
}
