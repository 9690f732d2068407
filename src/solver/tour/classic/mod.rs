//! Strategies: a chain of rules that ranks the moves, and how far a search may stray from that ranking. Backtracking,
//! Warnsdorff's rule and the two combined are built-in strategies. Their paths and node counts are part of their
//! definition, and never change.
//!
//! A node is one placement of the piece on a square. `reference` implements the definitions directly, and the tests
//! compare the fast versions with it.

mod batch;
mod choose;
mod depth_first;
mod formula;
mod greedy;
mod grid;
mod look_ahead;
mod move_set;
#[cfg(test)]
mod reference;
mod rules;
mod squirrel_cull;
mod subtrees;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use choose::MoveChooser;
pub(crate) use formula::{RULE_VARIABLES, why_no_ranking};
pub use rules::Candidate;
pub(crate) use rules::TieBreak;
use rules::{Centre, Rule, RuleChain};
use xxhash_rust::xxh3::xxh3_64;

use super::further;
use crate::board::{Board, Piece, Wrap};
use crate::solver::expr::{DEPTHS, Formula};
use crate::solver::param::{ALL, Count, CountRange, declared_names};
use crate::solver::{About, Answer, Budget, Family, Path, Problem, Registry, Solver, Stop, Task};
use crate::text::{InputError, normal_name};

pub(crate) const DISCREPANCIES: CountRange = CountRange { what: "`discrepancies`", least: 0, most: ALL };
pub(crate) const RESTARTS: CountRange = CountRange { what: "`restarts`", least: 0, most: 1_000_000_000_000_000 };

pub(super) fn families() -> Vec<Family> {
    const SYNTAX: &str = "RULE[+RULE...]";
    const EXAMPLES: &[&str] = &["pohl", "center", "random", "squirrel-cull", "roth+random", "pohl+center"];
    vec![
        Family::of(Strategy::backtracking()),
        Family::of(Strategy::warnsdorff())
            .with_variants(SYNTAX, EXAMPLES, |rules, registry| Strategy::warnsdorff().with_tie_breaks(rules, registry)),
        Family::of(Strategy::warnsdorff_backtracking()).with_variants(SYNTAX, EXAMPLES, |rules, registry| {
            Strategy::warnsdorff_backtracking().with_tie_breaks(rules, registry)
        }),
    ]
}

/// The greedy solver that most often finds a tour on this board. A torus has no centre, so ties go by move order there.
pub(super) fn best_greedy_solver(board: &Board) -> impl Solver + use<> {
    let mut solver = Strategy::warnsdorff();
    if board.wrap() != Wrap::Torus {
        solver.chain.push(Rule::Farthest(Centre::True));
    }
    solver
}

pub(crate) struct Strategy {
    name: Cow<'static, str>,
    summary: Cow<'static, str>,
    chain: RuleChain,
    /// 0 for one greedy walk, and [`ALL`] for backtracking.
    discrepancies: Count,
    /// The further tries after one that gives up.
    restarts: Count,
    /// The text whose hash tells this strategy's cases from those of an earlier definition. Empty if nothing in it can
    /// be edited.
    definition: String,
}

impl Strategy {
    /// A user's strategy, whose `keys` are formulas over [`RULE_VARIABLES`].
    pub fn new(name: String, keys: &[Formula], discrepancies: Count, restarts: Count) -> Self {
        let texts = Vec::from_iter(keys.iter().map(Formula::normalised_text));
        let mut summary = format!("The least {}", Vec::from_iter(keys.iter().map(Formula::text)).join(", then "));
        for (key, count) in [("discrepancies", &discrepancies), ("restarts", &restarts)] {
            if count.fixed() != Some(0) {
                summary += &format!("; {key} = {count}");
            }
        }
        Self {
            name: name.into(),
            summary: summary.into(),
            chain: RuleChain::of_keys(keys),
            definition: format!("{}\n{discrepancies}\n{restarts}", texts.join("\n")),
            discrepancies,
            restarts,
        }
    }

    fn built_in(name: &'static str, summary: &'static str, chain: RuleChain, discrepancies: u64) -> Self {
        let (discrepancies, restarts) = (Count::Fixed(discrepancies), Count::Fixed(0));
        Self { name: name.into(), summary: summary.into(), chain, discrepancies, restarts, definition: String::new() }
    }

    fn backtracking() -> Self {
        Self::built_in("backtracking", "Depth-first in move order, with no pruning", RuleChain::default(), ALL)
    }

    fn warnsdorff() -> Self {
        let summary = "Greedy: the neighbour with the fewest unvisited neighbours";
        Self::built_in("warnsdorff", summary, RuleChain::warnsdorff(), 0)
    }

    fn warnsdorff_backtracking() -> Self {
        let summary = "Depth-first, trying moves in Warnsdorff's order";
        Self::built_in("warnsdorff-backtracking", summary, RuleChain::warnsdorff(), ALL)
    }

    fn with_tie_breaks(self, rules: &str, registry: &Registry) -> Result<Self, InputError> {
        let chain = RuleChain::with_tie_breaks(rules, registry.rules())?;
        let definition = Vec::from_iter(chain.formulas().map(|staged| staged.formula.normalised_text())).join("\n");
        Ok(Self { name: format!("{}:{}", self.name, normal_name(rules)).into(), chain, definition, ..self })
    }

    /// Whether a key has `random`, without which a restart would only repeat the first try.
    pub fn is_seeded(&self) -> bool {
        self.chain.is_seeded()
    }

    /// Solves the task from each start in reading order, until one has a tour. For a count, it sums over all the
    /// starts.
    fn solve_from_each_start(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        // A closed tour passes through every square, so an exhaustive search from one start answers for all of them.
        let is_cyclic = task.closed && self.discrepancies.at(task.setting) == ALL;
        let (starts, weight) = if is_cyclic { (1, task.board.square_count()) } else { (usize::MAX, 1) };
        let (mut tours, mut furthest) = (0, None);
        for start in task.board.squares().take(starts) {
            match self.solve_from_start(&Task { start, any_start: false, ..*task }, budget)? {
                tour @ Answer::Tour(_) => return Ok(tour),
                Answer::Count(count) => tours += weight * count,
                stuck @ Answer::GaveUp(..) => furthest = Some(further(furthest, stuck)),
                _ => {}
            }
        }
        Ok(furthest.unwrap_or_else(|| exhausted_answer(task, tours)))
    }

    fn solve_from_start(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let try_once =
            if task.piece.steps().len() <= 8 { Self::try_once::<8> } else { Self::try_once::<{ Piece::MAX_MOVES }> };
        let mut answer = try_once(self, task, 0, budget)?;
        for restart in 1..=self.restarts.at(task.setting) {
            if !matches!(answer, Answer::GaveUp(..)) {
                break;
            }
            answer = further(Some(answer), try_once(self, task, restart, budget)?);
        }
        Ok(answer)
    }

    fn try_once<const MOVES: usize>(&self, task: &Task, restart: u64, budget: &mut Budget) -> Result<Answer, Stop> {
        let discrepancies = self.discrepancies.at(task.setting);
        let chooser = || MoveChooser::new(&self.chain, task, restart);
        if discrepancies == 0 {
            return greedy::walk::<MOVES>(chooser(), task, budget);
        }
        if !self.chain.rules.is_empty() {
            // The search's first path is the greedy one. That is usually a tour, and the walk finds it much faster.
            let nodes_before = budget.nodes();
            if let tour @ Answer::Tour(_) = greedy::walk::<MOVES>(chooser(), task, budget)? {
                return Ok(tour);
            }
            budget.take_back_nodes(nodes_before);
        }
        depth_first::search::<MOVES>(chooser(), task, discrepancies, budget)
    }
}

impl Solver for Strategy {
    fn about(&self) -> About {
        // With no rule to rank the moves, the search is plain backtracking, which can count tours too.
        let problems: &[_] =
            if self.chain.rules.is_empty() { &[Problem::Tour, Problem::Count] } else { &[Problem::Tour] };
        let about = About::new(&self.name, problems, &self.summary);
        let about = if self.chain.is_squirrel_cull() { about } else { about.any_piece().given_end().any_start() };

        let formulas = || self.chain.formulas().map(|staged| &staged.formula);
        let depths = formulas().flat_map(Formula::look_aheads).map(|call| (&call.depth, DEPTHS));
        let counts = depths.chain([(&self.discrepancies, DISCREPANCIES), (&self.restarts, RESTARTS)]);
        let mut counts =
            Vec::from_iter(counts.filter_map(|(count, range)| Some((count.param()?.to_owned(), Some(range)))));
        let in_formulas = formulas().flat_map(Formula::parameters).map(|param| &param.name);
        let numbers = declared_names(in_formulas.chain(&self.chain.declared_params));
        let params = declared_names(numbers.iter().chain(counts.iter().map(|(name, _)| name)));
        counts.extend(numbers.into_iter().map(|name| (name, None)));
        About {
            seeded: self.chain.is_seeded(),
            ordered: self.chain.leaves_ties(),
            params,
            param_uses: counts,
            fingerprint: if self.definition.is_empty() { 0 } else { xxh3_64(self.definition.as_bytes()) },
            ..about
        }
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        if self.chain.is_squirrel_cull() && !squirrel_cull::applies(task) {
            return Ok(Answer::Unsupported("needs a square rect board and a start in the top left corner".into()));
        }
        if task.any_start { self.solve_from_each_start(task, budget) } else { self.solve_from_start(task, budget) }
    }

    fn memory(&self, task: &Task) -> u64 {
        let (per_square, batches) = match self.discrepancies.at(task.setting) {
            0 => (1, 0),
            ALL => (depth_first::BYTES_PER_SQUARE, batch::MAX_BYTES),
            _ => (depth_first::BYTES_PER_SQUARE + 1, 0),
        };
        // The longest path of the earlier starts, and that of the earlier tries, are kept beside the current one.
        let kept_paths = u64::from(task.any_start) + u64::from(self.restarts.at(task.setting) > 0);
        let paths = (per_square + kept_paths) * task.board.square_count() + (1 + kept_paths) * Path::TABLE_BYTES;
        let formulas: u64 = self.chain.formulas().map(|staged| staged.bytes(task.board)).sum();
        // The 256 bytes are for the phases of `squirrel-cull`.
        grid::cell_count(task) as u64 + paths + batches + formulas + 256
    }
}

/// The answer of a greedy walk that can go no further.
fn greedy_answer(task: &Task, path: Path, may_end: bool) -> Answer {
    let reason = match may_end {
        _ if path.visited() < task.board.square_count() => "dead end",
        true => return Answer::Tour(path),
        false if task.closed => "the path does not close",
        false => "the path ends elsewhere",
    };
    Answer::GaveUp(Some(path), reason.into())
}

/// The answer of a search that has tried every path.
fn exhausted_answer(task: &Task, tours: u64) -> Answer {
    if task.problem == Problem::Count { Answer::Count(tours) } else { Answer::NoTour("exhaustive search".into()) }
}
