//! Backtracking and Warnsdorff's rule, whose paths and node counts never change.

mod batch;
mod candidate;
mod choice;
mod depth_first;
mod formula;
mod greedy;
mod grid;
mod lanes;
#[cfg(test)]
mod literature;
#[cfg(test)]
mod plain;
mod region;
mod rules;
mod squirrel_cull;
mod subtrees;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use candidate::Candidate;
pub(crate) use formula::RULE_VARIABLES;
use grid::DegreeGrid;
pub(crate) use rules::TieBreak;
use rules::{Centre, Rule, RuleChain};

use crate::answer::Answer;
use crate::board::{Board, Wrap};
use crate::case::{Problem, Task};
use crate::input::InputError;
use crate::param::declared_names;
use crate::solver::{About, Budget, Family, Registry, Solver, SolverName, Stop};

const DEAD_END: &str = "dead end";
const NOT_CLOSED: &str = "the path does not close";

pub(super) fn families() -> Vec<Family> {
    const SYNTAX: &str = "RULE[+RULE...]";
    const EXAMPLES: &[&str] = &["pohl", "center", "random", "squirrel-cull", "roth+random", "pohl+center"];
    let family = |method| Family::of(Classic { method, chain: RuleChain::default() });
    vec![
        family(Method::Backtracking),
        family(Method::Warnsdorff)
            .with_variants(SYNTAX, EXAMPLES, |rules, registry| Classic::new(Method::Warnsdorff, rules, registry)),
        family(Method::WarnsdorffBacktracking).with_variants(SYNTAX, EXAMPLES, |rules, registry| {
            Classic::new(Method::WarnsdorffBacktracking, rules, registry)
        }),
    ]
}

/// Whether a name has a chain of rules, of which one is not built in.
pub(crate) fn has_added_rule(name: SolverName) -> bool {
    static BUILT_IN: LazyLock<Vec<TieBreak>> = LazyLock::new(TieBreak::built_in);
    let is_built_in = |rule| BUILT_IN.iter().any(|known| known.name == rule);
    name.family.starts_with("warnsdorff") && !name.rules().all(is_built_in)
}

/// The greedy walk that most often tours such a board. A torus has no centre, and plain ties do best there.
pub(super) fn likeliest_walk(board: &Board) -> impl Solver + use<> {
    let rules = if board.wrap() == Wrap::Torus { Vec::new() } else { vec![Rule::Farthest(Centre::True)] };
    Classic { method: Method::Warnsdorff, chain: RuleChain { rules, ..RuleChain::default() } }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Backtracking,
    Warnsdorff,
    WarnsdorffBacktracking,
}

struct Classic {
    method: Method,
    chain: RuleChain,
}

impl Classic {
    fn new(method: Method, rules: &str, registry: &Registry) -> Result<Self, InputError> {
        Ok(Self { method, chain: RuleChain::parse(rules, registry.rules())? })
    }
}

impl Solver for Classic {
    fn about(&self) -> About {
        let (name, problems, summary): (_, &[_], _) = match self.method {
            Method::Backtracking => {
                ("backtracking", &[Problem::Tour, Problem::Count], "Depth-first in move order, with no pruning")
            }
            Method::Warnsdorff => {
                ("warnsdorff", &[Problem::Tour], "Greedy: the neighbour with the fewest unvisited neighbours")
            }
            Method::WarnsdorffBacktracking => {
                ("warnsdorff-backtracking", &[Problem::Tour], "Depth-first, trying moves in Warnsdorff's order")
            }
        };
        let about = About::new(&format!("{name}{}", self.chain.suffix), problems, summary);
        About {
            seeded: self.chain.is_random(),
            ordered: self.chain.leaves_ties(),
            params: declared_names(&self.chain.params),
            fingerprint: self.chain.fingerprint(),
            ..about
        }
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        if self.chain.is_squirrel_cull() && !squirrel_cull::applies(task) {
            return Ok(Answer::Unsupported("needs a square rect board and a start in the top left corner".into()));
        }
        match self.method {
            Method::Backtracking => depth_first::solve::<false>(&self.chain, task, budget),
            Method::Warnsdorff => greedy::solve(&self.chain, task, budget),
            Method::WarnsdorffBacktracking => {
                // The search begins with the greedy path, which is most often a tour and is far quicker to walk alone.
                let unspent = budget.clone();
                if let tour @ Answer::Tour(_) = greedy::solve(&self.chain, task, budget)? {
                    return Ok(tour);
                }
                *budget = unspent;
                depth_first::solve::<true>(&self.chain, task, budget)
            }
        }
    }

    fn memory(&self, task: &Task) -> u64 {
        let squares = task.board.square_count();
        let path = match self.method {
            Method::Warnsdorff => squares,
            _ => depth_first::BYTES_PER_SQUARE * squares + batch::MAX_BYTES,
        };
        let formulas: u64 = self.chain.formulas().map(|staged| staged.bytes(task.board)).sum();
        // The constant is for the phases of `squirrel-cull`.
        DegreeGrid::bytes(task.board) + path + formulas + 256
    }
}

/// The answer of a search that has gone through every path.
fn exhausted(task: &Task, tours: u64) -> Answer {
    if task.problem == Problem::Count { Answer::Count(tours) } else { Answer::NoTour("exhaustive search".into()) }
}
