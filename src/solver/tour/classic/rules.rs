//! The rules that rank a piece's moves, and chains of them. Warnsdorff's rule with the tie-breaks `roth+random` is the
//! chain `degree`, `roth`, `random`, and a strategy's keys are a chain too.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::formula::{StagedFormula, has_random, is_degree};
use super::move_set::sort_key;
use crate::board::{Board, Piece, Square};
use crate::solver::expr::Formula;
use crate::solver::param::Setting;
use crate::text::{InputError, bail, normal_name, unknown};

/// A tie-break that a solver's name can ask for.
#[derive(Clone)]
pub(crate) struct TieBreak {
    pub name: String,
    pub summary: String,
    params: Vec<String>,
    rule: Rule,
}

/// How a rule ranks moves. `MoveChooser::choose` applies it, and `reference::choose` defines it for the tests.
#[derive(Clone)]
pub(super) enum Rule {
    Degree,
    Pohl,
    Farthest(Centre),
    SquirrelCull,
    Random,
    LeastKey(Arc<dyn Fn(&Candidate) -> i64 + Send + Sync>),
    /// A formula, and its index among the formulas of its chain.
    Formula(Arc<StagedFormula>, usize),
}

impl TieBreak {
    fn new(name: &str, summary: &str, rule: Rule) -> Self {
        Self { name: name.into(), summary: summary.into(), params: Vec::new(), rule }
    }

    pub fn built_in() -> Vec<Self> {
        vec![
            Self::new("pohl", "The least sum of the degrees of the square's unvisited neighbours", Rule::Pohl),
            Self::new("center", "The farthest from the true centre", Rule::Farthest(Centre::True)),
            Self::new(
                "roth",
                "The farthest from Roth's point, up and left of the centre",
                Rule::Farthest(Centre::Roth),
            ),
            Self::new(
                "squirrel-cull",
                "Squirrel and Cull's move orders; square rect boards from the corner",
                Rule::SquirrelCull,
            ),
            Self::new("random", "Any tied move with equal chance; seeded", Rule::Random),
        ]
    }

    pub fn least_key(name: &str, summary: &str, key: impl Fn(&Candidate) -> i64 + Send + Sync + 'static) -> Self {
        Self::new(name, summary, Rule::LeastKey(Arc::new(key)))
    }

    pub fn least_double(
        name: &str,
        summary: &str,
        params: Vec<String>,
        key: impl Fn(&Candidate) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { params, ..Self::least_key(name, summary, move |candidate| sort_key(key(candidate))) }
    }

    /// A tie-break that prefers the least value of a formula over [`RULE_VARIABLES`](super::RULE_VARIABLES).
    pub fn formula(name: &str, summary: &str, formula: Formula) -> Self {
        Self::new(name, summary, Rule::of_formula(formula))
    }
}

impl Rule {
    /// The rule that prefers the least value of a formula.
    pub fn of_formula(formula: Formula) -> Self {
        Self::Formula(Arc::new(StagedFormula::new(formula)), 0)
    }
}

/// A sequence of rules, of which each breaks the ties that the earlier ones leave.
#[derive(Clone, Default)]
pub(super) struct RuleChain {
    pub rules: Vec<Rule>,
    /// The parameters that the rules written in Rust have declared.
    pub declared_params: Vec<String>,
}

impl RuleChain {
    /// Warnsdorff's rule, with no tie-break.
    pub fn warnsdorff() -> Self {
        Self { rules: vec![Rule::Degree], ..Self::default() }
    }

    /// Warnsdorff's rule, followed by the tie-breaks whose names are joined by `+`.
    pub fn with_tie_breaks(text: &str, known: &[TieBreak]) -> Result<Self, InputError> {
        let text = normal_name(text);
        let names: Vec<&str> = text.split('+').collect();
        let mut chain = Self::warnsdorff();
        for (index, &name) in names.iter().enumerate() {
            if name.is_empty() {
                bail!("a rule's name is missing in `:{text}`; join rules with `+`, as in `:roth+random`");
            }
            let Some(tie_break) = known.iter().find(|known| known.name == name) else {
                let unknown = unknown("rule", name, &Vec::from_iter(known.iter().map(|known| &known.name)));
                let stop = if unknown.0.ends_with('?') { "" } else { "." };
                bail!("{unknown}{stop} A config defines one as [rule.{name}], and `tour` reads it with --config");
            };
            if names[..index].contains(&name) {
                bail!("the rule `{name}` is repeated, and would break no more ties; name it once");
            }
            if !chain.leaves_ties() {
                let last = names[index - 1];
                bail!("`{last}` leaves no tie for `{name}` to break; end the chain with `{last}`");
            }
            chain.push(tie_break.rule.clone());
            chain.declared_params.extend_from_slice(&tie_break.params);
        }
        Ok(chain)
    }

    /// A strategy's keys. The key `degree` is the built-in rule, for which the walk has a fast path.
    pub fn of_keys(keys: &[Formula]) -> Self {
        let mut chain = Self::default();
        for key in keys {
            chain.push(if is_degree(key) { Rule::Degree } else { Rule::of_formula(key.clone()) });
        }
        chain
    }

    pub fn push(&mut self, rule: Rule) {
        let rule = match rule {
            Rule::Formula(staged, _) => Rule::Formula(staged, self.formulas().count()),
            rule => rule,
        };
        self.rules.push(rule);
    }

    /// The chain's formulas, in the order in which they apply.
    pub fn formulas(&self) -> impl Iterator<Item = &StagedFormula> {
        self.rules.iter().filter_map(|rule| if let Rule::Formula(staged, _) = rule { Some(&**staged) } else { None })
    }

    /// Whether any rule draws random numbers.
    pub fn is_seeded(&self) -> bool {
        self.is_random() || self.formulas().any(|staged| has_random(&staged.formula))
    }

    /// Whether the chain can leave ties, which the task's move order then breaks.
    pub fn leaves_ties(&self) -> bool {
        !self.is_random() && !self.is_squirrel_cull()
    }

    pub fn is_random(&self) -> bool {
        matches!(self.rules.last(), Some(Rule::Random))
    }

    pub fn is_squirrel_cull(&self) -> bool {
        matches!(self.rules.last(), Some(Rule::SquirrelCull))
    }
}

/// The point from which the rules `center` and `roth` measure distance.
#[derive(Clone, Copy)]
pub(super) enum Centre {
    True,
    Roth,
}

impl Centre {
    /// Twice the offset from the point to a square, in rows and columns. Doubling makes both whole numbers.
    #[inline]
    pub fn doubled_offset(self, board: &Board, square: Square) -> (i64, i64) {
        let along = |side: u32| match self {
            Self::True => i64::from(side) - 1,
            Self::Roth => 2 * i64::from(side.div_ceil(2)) - 3,
        };
        (2 * i64::from(square.row) - along(board.rows()), 2 * i64::from(square.col) - along(board.cols()))
    }
}

/// A square that ties for the next move, as a tie-break sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Candidate<'a> {
    /// The board.
    pub board: &'a Board,
    /// The piece that moves. [`Board::neighbours`] always uses the knight's moves, whatever this piece is.
    pub piece: &'a Piece,
    /// The square that the piece might move to.
    pub square: Square,
    /// The number of the square's unvisited neighbours, which is the same for all the tied squares.
    pub degree: u32,
    /// Where the piece stands.
    pub from: Square,
    /// Where the path began.
    pub start: Square,
    /// The number of the move to be made, from 1.
    pub step: u64,
    pub(super) setting: &'a Setting,
    pub(super) visits: &'a dyn VisitedSquares,
}

impl Candidate<'_> {
    /// Whether a square is on the path so far, which includes the square where the piece stands. It is false for a
    /// square that is not on the board.
    pub fn is_visited(&self, square: Square) -> bool {
        self.board.contains(square) && self.visits.is_visited(square)
    }

    /// The key of the rule `pohl`: the sum of the degrees of the square's unvisited neighbours.
    pub fn pohl(&self) -> u32 {
        self.visits.pohl(self.square)
    }

    /// The value of a parameter. Panics unless [`Registry::with_rule`](crate::Registry::with_rule) declared it.
    pub fn param(&self, name: &str) -> f64 {
        self.setting.declared(name)
    }
}

/// The queries about the path so far that a `Candidate` passes on to the solver's grid.
pub(super) trait VisitedSquares: Sync + RefUnwindSafe {
    fn is_visited(&self, square: Square) -> bool;
    fn pohl(&self, square: Square) -> u32;
}

impl fmt::Debug for dyn VisitedSquares + '_ {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("..")
    }
}
