//! Solvers' names, and the registry that turns a name into a solver.

use std::sync::{Arc, LazyLock};

use super::expr::Formula;
use super::param::{Count, Setting, declared_names, split_setting};
use super::tour::{Candidate, RULE_VARIABLES, Strategy, TieBreak, why_no_ranking};
use super::{About, Answer, Budget, Problem, Scope, Solver, Stop, Task, probability, solver_at, tour};
use crate::text::{InputError, bail, ensure, grouped, input_error, normal_name, same_name, split_argument, unknown};

type MakeVariant = dyn Fn(&str, &Registry) -> Result<Arc<dyn Solver>, InputError> + Send + Sync;

/// A solver, and the variants of it that are named with an argument, as in `warnsdorff:roth`.
#[derive(Clone)]
pub(crate) struct Family {
    pub plain: Arc<dyn Solver>,
    pub variants: Option<Variants>,
}

#[derive(Clone)]
pub(crate) struct Variants {
    /// How the argument is written in a listing, as in `WALKS`.
    pub syntax: &'static str,
    /// Arguments that cover the variants' code, for the contract test.
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: &'static [&'static str],
    make: Arc<MakeVariant>,
}

impl Family {
    pub fn of(solver: impl Solver) -> Self {
        Self { plain: Arc::new(solver), variants: None }
    }

    /// Lets the name take an argument, which `make` gets in lower case and without spaces.
    pub fn with_variants<S: Solver>(
        self,
        syntax: &'static str,
        examples: &'static [&'static str],
        make: fn(&str, &Registry) -> Result<S, InputError>,
    ) -> Self {
        let make: Arc<MakeVariant> = Arc::new(move |argument, registry| Ok(Arc::new(make(argument, registry)?)));
        Self { variants: Some(Variants { syntax, examples, make }), ..self }
    }
}

/// The solvers that configs and commands can name. The default has the built-in ones.
#[derive(Clone)]
pub struct Registry {
    families: Vec<(About, Family)>,
    rules: Vec<TieBreak>,
    /// The strategies that were added, each with the NAME of `strategy:NAME`.
    strategies: Vec<(String, Arc<dyn Solver>)>,
    /// The names of the solvers that a user wrote in Rust.
    user_solvers: Vec<String>,
    /// The names of the tie-breaks that a user wrote in Rust.
    user_rules: Vec<String>,
}

impl Default for Registry {
    fn default() -> Self {
        let families = probability::families().into_iter().chain(tour::families());
        Self {
            families: families.map(|family| (family.plain.about(), family)).collect(),
            rules: TieBreak::built_in(),
            strategies: Vec::new(),
            user_solvers: Vec::new(),
            user_rules: Vec::new(),
        }
    }
}

impl Registry {
    /// The solver of this name, as in `dp` or `warnsdorff:roth+random`, with any parameters as in `mine@a=0.5@b=2`.
    pub fn solver(&self, name: &str) -> Result<Arc<dyn Solver>, InputError> {
        let (name, setting) = split_setting(name);
        solver_at(&self.unset_solver(name)?, &setting.parse()?)
    }

    /// Looks up a name that gives no parameters. If the solver has some, [`solver_at`] must set them before it can
    /// solve.
    pub(crate) fn unset_solver(&self, name: &str) -> Result<Arc<dyn Solver>, InputError> {
        let (head, argument) = split_argument(name);
        let (head, argument) = (head.as_str(), argument.as_deref());
        if head == EXTERNAL {
            bail!("a program runs only in a sweep, as `external:NAME` beside an [external.NAME] table");
        }
        if head == STRATEGY {
            return self.strategy(&normal_name(argument.unwrap_or_default()));
        }
        let Some(family) = self.family(head) else {
            if self.strategy(head).is_ok() {
                bail!("a strategy's name has a prefix; write `{STRATEGY}:{head}`");
            }
            if self.rules.iter().any(|rule| rule.name == head) {
                bail!("`{head}` is a rule, not a solver; write `warnsdorff:{head}`");
            }
            let names: Vec<_> = self.families.iter().map(|(about, _)| &about.name).collect();
            return Err(unknown("solver", head, &names));
        };
        match (argument, &family.variants) {
            (None, _) => Ok(with_scope_check(family.plain.clone())),
            (Some(argument), Some(variants)) => (variants.make)(argument, self).map(with_scope_check),
            (Some(_), None) => Err(input_error!("`{head}` takes no argument; write just `{head}`")),
        }
    }

    fn strategy(&self, name: &str) -> Result<Arc<dyn Solver>, InputError> {
        match self.strategies.iter().find(|(own, _)| own == name) {
            Some((_, strategy)) => Ok(strategy.clone()),
            None if self.strategies.is_empty() => Err(input_error!(
                "there is no strategy `{name}`. A config defines one as [{STRATEGY}.{name}], and `tour` reads it with --config"
            )),
            None => Err(unknown(STRATEGY, name, &Vec::from_iter(self.strategies.iter().map(|(own, _)| own)))),
        }
    }

    /// Adds a solver under the name in its [`About`]. Every command and config can then name it.
    ///
    /// The harness limits and times it like a built-in solver, and checks its answers against theirs, outside the
    /// timing.
    ///
    /// ```
    /// use knightsweep::{About, Answer, Budget, Problem, Registry, Solver, Stop, Task};
    ///
    /// struct OneMove;
    ///
    /// impl Solver for OneMove {
    ///     fn about(&self) -> About {
    ///         About::new("one-move", &[Problem::Probability], "Counts the moves that stay on a flat board")
    ///     }
    ///
    ///     fn solve(&self, task: &Task, _: &mut Budget) -> Result<Answer, Stop> {
    ///         Ok(match task.k {
    ///             1 => Answer::Probability((task.neighbours(task.start).count() as f64 / 8.0).into()),
    ///             _ => Answer::Unsupported("k must be 1".into()),
    ///         })
    ///     }
    /// }
    ///
    /// let registry = Registry::default().with_solver(OneMove);
    /// assert!(registry.solver("one-move").is_ok());
    /// ```
    ///
    /// # Panics
    ///
    /// If a solver has this name already, or the name is not made of letters, digits, `-` and `_`.
    #[must_use]
    pub fn with_solver(mut self, solver: impl Solver) -> Self {
        let about = solver.about();
        let name = normal_name(&about.name);
        assert!(is_plain_name(&about.name), "`{}` cannot name a solver; use letters, digits and `-`", about.name);
        assert!(
            ![EXTERNAL, STRATEGY].contains(&&*name) && self.family(&name).is_none(),
            "the solver `{name}` exists; choose another name"
        );
        self.user_solvers.push(about.name.clone());
        self.families.push((about, Family::of(solver)));
        self
    }

    /// Adds a tie-break to `warnsdorff` and `warnsdorff-backtracking`, which keeps the tied squares that have the least
    /// key.
    ///
    /// It is named like a built-in rule, alone or in a chain. `key` is asked only where it may matter, so it must depend
    /// on the candidate alone.
    ///
    /// ```
    /// use std::time::Duration;
    /// use knightsweep::{Answer, Board, Budget, Registry, Square, Task};
    ///
    /// let registry = Registry::default().with_tie_break("north", "The topmost square", |to| to.square.row.into());
    /// let solver = registry.solver("warnsdorff:north+roth")?;
    ///
    /// let board = Board::new("rect", 8, 8, 0)?;
    /// let answer = solver.solve(&Task::tour(&board, Square::new(0, 0), false), &mut Budget::new(Duration::from_secs(60)));
    /// assert!(matches!(answer, Ok(Answer::Tour(_))));
    /// # Ok::<(), knightsweep::InputError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If a rule has this name already, or the name is not made of letters, digits, `-` and `_`.
    #[must_use]
    pub fn with_tie_break(
        self,
        name: &str,
        summary: &str,
        key: impl Fn(&Candidate) -> i64 + Send + Sync + 'static,
    ) -> Self {
        self.with_own_rule(name, |name| TieBreak::least_key(name, summary, key))
    }

    /// Adds a tie-break like [`Self::with_tie_break`], but with a key in doubles that may read `params` with
    /// [`Candidate::param`]. A key that is not a number loses to all others.
    ///
    /// ```
    /// let registry = knightsweep::Registry::default().with_rule("near-row", "The nearest to a row", &["a"], |to| {
    ///     (f64::from(to.square.row) - to.param("a") * f64::from(to.board.rows())).abs()
    /// });
    /// assert!(registry.solver("warnsdorff:near-row@a=0.25").is_ok());
    /// ```
    ///
    /// # Panics
    ///
    /// If the rule's name is taken or invalid, or a parameter's name is invalid.
    #[must_use]
    pub fn with_rule(
        self,
        name: &str,
        summary: &str,
        params: &[&str],
        key: impl Fn(&Candidate) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.with_own_rule(name, |name| TieBreak::least_double(name, summary, declared_names(params), key))
    }

    /// Adds a tie-break whose key is a formula, as a config's `[rule.NAME]` does.
    ///
    /// ```
    /// let registry = knightsweep::Registry::default().with_formula("near-row", "abs(row - a*rows)")?;
    /// assert!(registry.solver("warnsdorff:near-row@a=0.25").is_ok());
    /// # Ok::<(), knightsweep::InputError>(())
    /// ```
    pub fn with_formula(mut self, name: &str, key: &str) -> Result<Self, InputError> {
        let formula = parse_key(key, true)?;
        self.add_formula(&self.new_rule_name(name)?, formula);
        Ok(self)
    }

    /// Adds the solver `strategy:NAME`, a greedy walk that takes the move with the least `keys`, as a config's
    /// `[strategy.NAME]` does.
    ///
    /// ```
    /// let registry = knightsweep::Registry::default().with_strategy("ahead", &["dead_ends(2)", "degree"])?;
    /// assert!(registry.solver("strategy:ahead").is_ok());
    /// # Ok::<(), knightsweep::InputError>(())
    /// ```
    pub fn with_strategy(mut self, name: &str, keys: &[&str]) -> Result<Self, InputError> {
        let name = self.new_strategy_name(name)?;
        let keys = keys.iter().map(|key| parse_key(key, false)).collect::<Result<Vec<_>, _>>()?;
        self.add_strategy(Strategy::new(name, &keys, Count::Fixed(0), Count::Fixed(0)));
        Ok(self)
    }

    /// The whole name of a new strategy, as in `strategy:ahead`. Fails if the name is invalid or taken.
    pub(crate) fn new_strategy_name(&self, typed: &str) -> Result<String, InputError> {
        let name = new_name("strategy", typed, |name| self.strategy(name).is_ok())?;
        Ok(format!("{STRATEGY}:{name}"))
    }

    /// Adds a solver that has a [new strategy's name](Self::new_strategy_name).
    pub(crate) fn add_strategy(&mut self, strategy: impl Solver) {
        let name = SolverName::of(&strategy.about().name).argument.unwrap_or_default().to_owned();
        self.strategies.push((name, Arc::new(strategy)));
    }

    pub(crate) fn strategies(&self) -> impl Iterator<Item = About> {
        self.strategies.iter().map(|(_, strategy)| strategy.about())
    }

    fn with_own_rule(mut self, name: &str, make: impl FnOnce(&str) -> TieBreak) -> Self {
        let name = self.new_rule_name(name).unwrap_or_else(|error| panic!("{error}"));
        self.rules.push(make(&name));
        self.user_rules.push(name);
        self
    }

    /// Whether a user wrote the solver in Rust, or one of its tie-breaks or members.
    pub(crate) fn runs_users_code(&self, about: &About) -> bool {
        let is_user_rule = |rule| self.user_rules.iter().any(|own| own == rule);
        let is_users = |name: SolverName| self.user_solvers.iter().any(|own| own == name.family);
        about.names_involved().any(|name| is_users(name) || name.rules().any(is_user_rule))
    }

    /// The canonical form of a new rule's name. Fails if the name is invalid or taken.
    pub(crate) fn new_rule_name(&self, typed: &str) -> Result<String, InputError> {
        new_name("tie-break", typed, |name| self.has_rule(name))
    }

    fn has_rule(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| rule.name == name)
    }

    /// Adds a tie-break under a [new name](Self::new_rule_name), with a formula over [`RULE_VARIABLES`] as its key.
    pub(crate) fn add_formula(&mut self, name: &str, formula: Formula) {
        self.rules.push(TieBreak::formula(name, &format!("The least {}", formula.text()), formula));
    }

    /// Warnsdorff's tie-breaks, each with its `name` and `summary`.
    pub(crate) fn rules(&self) -> &[TieBreak] {
        &self.rules
    }

    /// The solver of this name. Fails if it does not solve this problem.
    pub(crate) fn solver_of(&self, problem: Problem, name: &str) -> Result<Arc<dyn Solver>, InputError> {
        let solver = self.solver(name)?;
        self.check_problem(problem, &solver.about())?;
        Ok(solver)
    }

    pub(crate) fn check_problem(&self, problem: Problem, about: &About) -> Result<(), InputError> {
        if about.problems.contains(&problem) {
            return Ok(());
        }
        let fitting = self.families.iter().filter(|(about, _)| about.problems.contains(&problem));
        let names: Vec<_> = fitting.map(|(about, _)| about.name.as_str()).collect();
        Err(input_error!("`{}` does not solve {problem} cases; use one of: {}", about.name, names.join(", ")))
    }

    pub(crate) fn families(&self) -> &[(About, Family)] {
        &self.families
    }

    fn family(&self, normal: &str) -> Option<&Family> {
        self.families.iter().find(|(about, _)| normal_name(&about.name) == normal).map(|(_, family)| family)
    }
}

/// Reads the key of a rule or a strategy, which must be able to tell moves apart.
fn parse_key(text: &str, is_after_degree: bool) -> Result<Formula, InputError> {
    let formula = Formula::parse(text, &RULE_VARIABLES).map_err(|error| error.explain(text))?;
    match why_no_ranking(&formula, is_after_degree) {
        Some(reason) => Err(input_error!("`{text}` can break no tie, since {reason}")),
        None => Ok(formula),
    }
}

impl About {
    /// The solver's name, and then those of a portfolio's members.
    pub(crate) fn names_involved(&self) -> impl Iterator<Item = SolverName<'_>> {
        [&self.name].into_iter().chain(&self.members).map(|name| SolverName::of(name))
    }

    /// Whether every solver involved is built in, whatever rules or keys a user has given it.
    pub(crate) fn is_built_in(&self) -> bool {
        self.names_involved().all(|name| name.family == STRATEGY || BUILT_IN.family(name.family).is_some())
    }
}

/// The registry with nothing added.
pub(crate) static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::default);

/// The canonical form of a user's name for a new `thing`. Fails if the name is invalid or taken.
fn new_name(thing: &str, typed: &str, is_taken: impl Fn(&str) -> bool) -> Result<String, InputError> {
    ensure!(is_plain_name(typed), "`{typed}` cannot name a {thing}; use letters, digits, `-` and `_`");
    let name = normal_name(typed);
    ensure!(!is_taken(&name), "the {thing} `{name}` exists; choose another name");
    Ok(name)
}

/// Whether a user's name for a solver or a rule is safe in a list, a chain of rules and a CSV.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
}

/// Wraps a solver so that tasks outside its [`Scope`] are answered `Unsupported` and never reach it.
fn with_scope_check(solver: Arc<dyn Solver>) -> Arc<dyn Solver> {
    match solver.about().scope {
        Scope::WHOLE => solver,
        scope => Arc::new(ScopeChecked { solver, scope }),
    }
}

struct ScopeChecked {
    solver: Arc<dyn Solver>,
    scope: Scope,
}

impl Solver for ScopeChecked {
    fn about(&self) -> About {
        self.solver.about()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        match self.scope.unsupported_reason(task) {
            Some(reason) => Ok(Answer::Unsupported(reason.into())),
            None => self.solver.solve(task, budget),
        }
    }

    fn memory(&self, task: &Task) -> u64 {
        if self.scope.unsupported_reason(task).is_some() { 0 } else { self.solver.memory(task) }
    }
}

/// The family of users' programs, as in `external:mine`. Configs define its members.
pub(crate) const EXTERNAL: &str = "external";
/// The family of users' strategies, as in `strategy:ahead`.
pub(crate) const STRATEGY: &str = "strategy";

/// A name such as `dp`, `warnsdorff:roth+random` or `external:mine@a=2`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SolverName<'a> {
    pub family: &'a str,
    pub argument: Option<&'a str>,
    /// The family and the argument, which all the settings of a solver share.
    pub without_params: &'a str,
    params: &'a str,
}

impl<'a> SolverName<'a> {
    pub fn of(name: &'a str) -> Self {
        let (without_params, params) = split_setting(name);
        let (family, argument) = match without_params.split_once(':') {
            Some((family, argument)) => (family, Some(argument)),
            None => (without_params, None),
        };
        Self { family, argument, without_params, params }
    }

    /// The values that the name gives for parameters.
    pub fn setting(self) -> Result<Setting, InputError> {
        self.params.parse()
    }

    /// The NAME of `external:NAME`.
    pub fn program(self) -> Option<&'a str> {
        self.argument.filter(|_| self.family == EXTERNAL)
    }

    /// Whether the name may refer to something that a config defines: a program, a strategy, or a rule that is not built in.
    pub fn may_need_config(self) -> bool {
        self.program().is_some() || self.family == STRATEGY || !self.rules().all(|rule| BUILT_IN.has_rule(rule))
    }

    /// The rules of a chain of tie-breaks, which are the parts of the argument between `+` signs.
    pub fn rules(self) -> impl Iterator<Item = &'a str> {
        let chain = self.argument.filter(|_| self.family.starts_with("warnsdorff"));
        chain.into_iter().flat_map(|chain| chain.split('+'))
    }

    /// Whether this name selects `solver`: the two are equal, or this name leaves out some of the solver's parameters.
    ///
    /// `monte-carlo` selects every number of walks, `external` every program and `strategy` every strategy. But `warnsdorff` does not select
    /// `warnsdorff:roth`, which is a different solver.
    pub fn covers(self, solver: SolverName) -> bool {
        let is_whole_family = ["monte-carlo", EXTERNAL, STRATEGY].contains(&self.without_params);
        let name = if is_whole_family { solver.family } else { solver.without_params };
        let has_param = |param: &str| solver.params.split('@').any(|own| own.eq_ignore_ascii_case(param));
        name == self.without_params && self.params.split('@').all(has_param)
    }

    /// The indices in `known` of the solvers that this name means: every setting that has the values that it gives.
    pub fn find_all(self, kind: &str, known: &[impl AsRef<str>]) -> Result<Vec<usize>, InputError> {
        let given = self.setting()?;
        let names: Vec<_> = known.iter().map(|name| SolverName::of(name.as_ref())).collect();
        let mut indices: Vec<_> =
            (0..names.len()).filter(|&at| same_name(names[at].without_params, self.without_params)).collect();
        let Some(&first) = indices.first() else {
            let mut solvers: Vec<_> = names.iter().map(|name| name.without_params).collect();
            solvers.dedup();
            return Err(unknown(kind, self.without_params, &solvers));
        };
        let has_given = |own: Setting| given.iter().all(|(param, value)| own.get(param) == Some(value));
        indices.retain(|&index| names[index].setting().is_ok_and(has_given));
        if indices.is_empty() {
            let (name, example) = (names[first].without_params, known[first].as_ref());
            bail!("`{name}` has no setting `{given}` here; name one that it has, such as `{example}`");
        }
        Ok(indices)
    }

    /// The index in `known` of the solver that this name means. Fails unless there is exactly one.
    pub fn find_one(self, kind: &str, known: &[impl AsRef<str>]) -> Result<usize, InputError> {
        let indices = self.find_all(kind, known)?;
        if let [first, _, ..] = indices[..] {
            let (count, example) = (grouped(indices.len()), known[first].as_ref());
            let name = self.without_params;
            bail!("`{name}{}` has {count} settings; name one as the {kind}, such as `{example}`", self.params);
        }
        Ok(indices[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Named(&'static str);

    impl Solver for Named {
        fn about(&self) -> About {
            About::new(self.0, &[Problem::Tour], "")
        }

        fn solve(&self, _: &Task, _: &mut Budget) -> Result<Answer, Stop> {
            Err(Stop::Timeout)
        }
    }

    #[test]
    fn a_users_solver_is_found_in_any_spelling_and_cannot_pass_for_another() {
        let registry = Registry::default().with_solver(Named("My_Own"));
        assert_eq!(registry.solver("my-own").unwrap().about().name, "My_Own");
        for name in ["DP_plain", "external", "warnsdorff:mine", "a,b", ""] {
            assert!(std::panic::catch_unwind(|| drop(Registry::default().with_solver(Named(name)))).is_err(), "{name}");
        }
    }
}
