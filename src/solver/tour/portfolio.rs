//! A portfolio, which tries solvers in turn until one finds a tour or proves that there is none.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::further;
use crate::solver::param::{Setting, declared_names};
use crate::solver::{About, Answer, Budget, Problem, Solver, Stop, Task};

pub(crate) struct Portfolio {
    pub name: String,
    pub entries: Vec<PortfolioEntry>,
}

pub(crate) struct PortfolioEntry {
    pub solver: Arc<dyn Solver>,
    /// The values that the entry gives its solver's parameters. The others are parameters of the portfolio.
    pub setting: Setting,
    /// The nodes after which the next entry takes over.
    pub node_limit: Option<u64>,
}

impl PortfolioEntry {
    fn describe(&self) -> String {
        let limit = self.node_limit.map_or(String::new(), |nodes| format!(" for {nodes} nodes"));
        format!("{}{}{limit}", self.solver.about().name, self.setting)
    }
}

impl Solver for Portfolio {
    fn about(&self) -> About {
        let summary = Vec::from_iter(self.entries.iter().map(PortfolioEntry::describe)).join(", then ");
        let mut about = About::new(&self.name, &[Problem::Tour], &summary).any_piece().given_end().any_start();
        let mut definition = summary;
        for PortfolioEntry { solver, setting, .. } in &self.entries {
            let member = solver.about();
            let is_open = |name: &String| setting.get(name).is_none();
            about.seeded |= member.seeded;
            about.ordered |= member.ordered;
            about.param_uses.extend(member.uses_of_params().filter(|(name, _)| is_open(name)));
            about.params.extend(member.params.into_iter().filter(is_open));
            about.members.push(member.name);
            about.members.extend(member.members);
            definition += &format!("\n{}", member.fingerprint);
        }
        About { params: declared_names(&about.params), fingerprint: xxh3_64(definition.as_bytes()), ..about }
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let (mut furthest, mut unsupported) = (None, None);
        for PortfolioEntry { solver, setting, node_limit } in &self.entries {
            let setting = &setting.over(task.setting);
            let answer = budget.lend(*node_limit, |budget| solver.solve(&Task { setting, ..*task }, budget))?;
            match answer.unwrap_or(Answer::GaveUp(None, "every solver gave up or used its nodes".into())) {
                stuck @ Answer::GaveUp(..) => furthest = Some(further(furthest, stuck)),
                answer @ Answer::Unsupported(_) => unsupported = Some(answer),
                decided => return Ok(decided),
            }
        }
        Ok(furthest.or(unsupported).expect("a portfolio has an entry"))
    }

    fn memory(&self, task: &Task) -> u64 {
        let mut most = 0;
        // The longest path so far is kept while the next solver runs. Its own solver's estimate covered it.
        let mut kept_path = 0;
        for PortfolioEntry { solver, setting, .. } in &self.entries {
            let own = solver.memory(&Task { setting: &setting.over(task.setting), ..*task });
            most = most.max(own.saturating_add(kept_path));
            kept_path = kept_path.max(own.min(MAX_PATH_BYTES_PER_SQUARE * task.board.square_count() + SETTING_BYTES));
        }
        most.saturating_add(SETTING_BYTES)
    }
}

/// A list of squares that grew by doubling takes up to this much.
const MAX_PATH_BYTES_PER_SQUARE: u64 = 16;
/// Room for an entry's parameters, or for a path's table of steps.
const SETTING_BYTES: u64 = 4096;
