//! Reads the `[rule.NAME]` and `[strategy.NAME]` tables, which define solvers without a compiler.

use toml::Spanned;

use super::block::{parse_node_limit, split_names};
use super::document::{ConfigError, ExpressionSpan, Origin, Parsed, Section, Value, is_key};
use super::solvers::{check_unreserved, params_given};
use super::top_section;
use crate::solver::expr::{Formula, FormulaParameter};
use crate::solver::param::{Count, CountRange, Setting, split_setting};
use crate::solver::tour::{DISCREPANCIES, Portfolio, PortfolioEntry, RESTARTS, Strategy, why_no_ranking};
use crate::solver::{About, EXTERNAL, Problem, RULE_VARIABLES, Registry, STRATEGY, SolverName};
use crate::text::{InputError, bail, input_error, nearest, normal_name, same_name};

pub(super) const RULE: &str = "rule";
const STRATEGY_KEYS: [&str; 4] = ["keys", "discrepancies", "restarts", "try"];
const RULE_EXAMPLE: &str = "[rule.north], then key = \"row\"";
const STRATEGY_EXAMPLE: &str = "[strategy.ahead], then keys = [\"dead_ends(2)\", \"degree\"]";
/// Portfolios inside portfolios multiply, so the solvers that one runs are limited.
const MAX_MEMBERS: usize = 1000;
const MAX_NESTING: usize = 20;

/// A formula of a rule or a strategy, kept so that an error can point at a parameter in it.
pub(super) struct DeclaredFormula {
    /// A rule's name, or a strategy's with its prefix.
    owner: String,
    params: Vec<FormulaParameter>,
    position: ExpressionSpan,
}

impl DeclaredFormula {
    pub fn is_used_by(&self, solver: &About) -> bool {
        let is_owner = |name: SolverName| name.without_params == self.owner || name.rules().any(|it| it == self.owner);
        solver.names_involved().any(is_owner)
    }

    /// The error for `param` having no value, if this formula uses it. The name may be a typo for a variable or for one
    /// of the `given` parameters.
    pub fn missing_value_error(&self, param: &str, given: &[&str], otherwise: &str) -> Option<ConfigError> {
        let span = &self.params.iter().find(|own| own.name == param)?.span;
        let cause = match nearest(param, &[&RULE_VARIABLES[..], given].concat()) {
            Some(meant) => input_error!("unknown name `{param}`; did you mean `{meant}`? If not, {otherwise}"),
            None => input_error!("{otherwise}. A formula's own names are {}", RULE_VARIABLES.join(", ")),
        };
        Some(self.position.error(span, cause))
    }
}

/// Adds a config's rules and strategies to the registry.
pub(super) fn declare(root: Value, config: &str, registry: &mut Registry) -> Parsed<Vec<DeclaredFormula>> {
    let top = top_section(root)?;
    let mut variables = RULE_VARIABLES;
    if root.origin == Origin::Snapshot {
        // A saved config may have a parameter whose name has since become a variable.
        let params = params_given(root);
        variables = variables.map(|name| if params.contains(name) { "" } else { name });
    }
    let waiting = named_tables(&top, STRATEGY, STRATEGY_EXAMPLE)?;
    let mut reader = Reader { config, variables, registry, formulas: Vec::new(), waiting, in_progress: Vec::new() };
    for (name, table) in named_tables(&top, RULE, RULE_EXAMPLE)? {
        reader.rule(name, table)?;
    }
    while !reader.waiting.is_empty() {
        reader.strategy(0)?;
    }
    Ok(reader.formulas)
}

pub(super) type NamedTable<'a> = (Spanned<&'a str>, Value<'a>);

/// The tables `[kind.NAME]`, in the order of the file.
pub(super) fn named_tables<'a>(top: &Section<'a>, kind: &str, example: &str) -> Parsed<Vec<NamedTable<'a>>> {
    let not_a_table = |value: Value| value.error(format!("`{kind}` needs a table with its name: {example}"));
    let mut named = Vec::new();
    for tables in top.all(kind) {
        named.extend(tables.entries().map_err(|_| not_a_table(tables))?);
    }
    match named.iter().find(|(_, table)| !table.is_table()) {
        Some((_, value)) => Err(not_a_table(*value)),
        None => Ok(named),
    }
}

struct Reader<'a> {
    config: &'a str,
    variables: [&'static str; RULE_VARIABLES.len()],
    registry: &'a mut Registry,
    formulas: Vec<DeclaredFormula>,
    /// The strategies that are yet to be read. A portfolio may name one that stands below it.
    waiting: Vec<NamedTable<'a>>,
    /// The whole names of the portfolios that are being read, from the outermost in.
    in_progress: Vec<String>,
}

impl Reader<'_> {
    fn rule(&mut self, name: Spanned<&str>, table: Value) -> Parsed<()> {
        let name = self.registry.new_rule_name(name.get_ref()).map_err(|cause| ConfigError::at(name.span(), cause))?;
        let section = table.section(&["key"], |key| match STRATEGY_KEYS.contains(&key) {
            true => Some(input_error!("a rule has one `key`; `{key}` belongs in a [{STRATEGY}.NAME] table")),
            false => misplaced_params(key),
        })?;
        let key = section.get("key")?;
        let key = key.ok_or_else(|| table.error(format!("this rule lacks `key`; write {RULE_EXAMPLE}")))?;
        let formula = self.formula(&name, key, true)?;
        self.registry.add_formula(&name, formula);
        Ok(())
    }

    fn formula(&mut self, owner: &str, key: Value, is_after_degree: bool) -> Parsed<Formula> {
        let position = ExpressionSpan::of(key, self.config)?;
        let formula = Formula::parse(&key.text()?, &self.variables).map_err(|it| position.error(&it.span, it.cause))?;
        for FormulaParameter { name, span, .. } in formula.parameters() {
            check_unreserved(name, key.origin).map_err(|cause| position.error(span, cause))?;
        }
        // Earlier releases accepted such a rule, so a saved config may have one.
        if let Some(reason) = why_no_ranking(&formula, is_after_degree).filter(|_| key.origin == Origin::Disk) {
            for FormulaParameter { name, span, .. } in formula.parameters() {
                if let Some(meant) = nearest(name, &RULE_VARIABLES) {
                    return Err(position.error(span, format!("unknown name `{name}`; did you mean `{meant}`?")));
                }
            }
            return Err(key.error(format!("this key can break no tie, since {reason}")));
        }
        self.formulas.push(DeclaredFormula { owner: owner.into(), params: formula.parameters().to_vec(), position });
        Ok(formula)
    }

    /// Reads the waiting strategy at this index.
    fn strategy(&mut self, index: usize) -> Parsed<()> {
        let (name, table) = self.waiting.remove(index);
        let here = |cause| ConfigError::at(name.span(), cause);
        let name = self.registry.new_strategy_name(name.get_ref()).map_err(here)?;
        let section = table.section(&STRATEGY_KEYS, misplaced_params)?;
        match (section.get("keys")?, section.get("try")?) {
            (_, Some(list)) => {
                let conflict = "`try` stands in place of `keys`, `discrepancies` and `restarts`; give those to a \
                                strategy of their own, and name it in `try`";
                ["keys", "discrepancies", "restarts"].iter().try_for_each(|key| section.refuse(key, conflict))?;
                let portfolio = self.portfolio(name, list)?;
                self.registry.add_strategy(portfolio);
            }
            (Some(keys), None) => {
                let strategy = self.ranking(name, keys, &section)?;
                self.registry.add_strategy(strategy);
            }
            (None, None) => {
                return Err(table.error(format!("this strategy lacks `keys` or `try`; write {STRATEGY_EXAMPLE}")));
            }
        }
        Ok(())
    }

    fn ranking(&mut self, name: String, list: Value, section: &Section) -> Parsed<Strategy> {
        let mut keys: Vec<Formula> = Vec::new();
        for key in list.items()? {
            let has_key = |text: &str| keys.iter().any(|earlier| earlier.normalised_text() == text);
            let formula = self.formula(&name, key, has_key("degree"))?;
            if has_key(formula.normalised_text()) {
                return Err(key.error("this key is repeated, and can break no more ties; name it once"));
            }
            keys.push(formula);
        }
        let count = |key, range| Ok(section.with(key, |value| parse_count(value, range))?.unwrap_or(Count::Fixed(0)));
        let (discrepancies, restarts) = (count("discrepancies", DISCREPANCIES)?, count("restarts", RESTARTS)?);
        let has_restarts = restarts != Count::Fixed(0);
        let strategy = Strategy::new(name, &keys, discrepancies, restarts);
        if has_restarts && !strategy.is_seeded() {
            let fix = "add it, as in \"degree + random\"";
            section.refuse(
                "restarts",
                format!("no key has `random`, so each restart would repeat the first try; {fix}"),
            )?;
        }
        Ok(strategy)
    }

    fn portfolio(&mut self, name: String, list: Value) -> Parsed<Portfolio> {
        self.in_progress.push(name.clone());
        let mut entries = Vec::new();
        let mut members = 0;
        for item in list.items()? {
            let (solvers, node_limit) = if item.is_table() { parse_limited_entry(item)? } else { (item, None) };
            for typed in split_names(&solvers.text()?) {
                self.read_member(typed, solvers)?;
                let entry = self.entry(typed, node_limit).map_err(|cause| solvers.error(cause))?;
                members += entry.solver.about().names_involved().count();
                entries.push(entry);
            }
            if members > MAX_MEMBERS {
                return Err(item.error(format!("this `try` is past the limit of {MAX_MEMBERS} solvers")));
            }
        }
        self.in_progress.pop();
        Ok(Portfolio { name, entries })
    }

    /// Reads the strategy that an entry names, if that is still waiting.
    fn read_member(&mut self, typed: &str, entry: Value) -> Parsed<()> {
        let normal = normal_name(split_setting(typed).0);
        if self.in_progress.contains(&normal) {
            let circle = self.in_progress.join(" tries ");
            return Err(entry.error(format!("a strategy cannot try itself, but {circle} tries {normal}")));
        }
        if self.in_progress.len() > MAX_NESTING {
            return Err(entry.error(format!("`try` is nested past the limit of {MAX_NESTING} levels")));
        }
        let member = SolverName::of(&normal);
        let is_named = |(name, _): &NamedTable| {
            member.family == STRATEGY && same_name(name.get_ref(), member.argument.unwrap_or_default())
        };
        self.waiting.iter().position(is_named).map_or(Ok(()), |index| self.strategy(index))
    }

    fn entry(&self, typed: &str, node_limit: Option<u64>) -> Result<PortfolioEntry, InputError> {
        let (name, setting) = split_setting(typed);
        if SolverName::of(&normal_name(name)).family == EXTERNAL {
            bail!("a program runs in a process of its own, so `try` cannot name one");
        }
        let (solver, setting): (_, Setting) = (self.registry.unset_solver(name)?, setting.parse()?);
        let about = solver.about();
        self.registry.check_problem(Problem::Tour, &about)?;
        about.unset_params(&setting)?;
        about.check_values(&setting)?;
        Ok(PortfolioEntry { solver, setting, node_limit })
    }
}

fn misplaced_params(key: &str) -> Option<InputError> {
    is_key("params", key).then(|| input_error!("`params` belongs in a block, beside the `solvers` that use them"))
}

fn parse_count(value: Value, range: CountRange) -> Parsed<Count> {
    if value.is_list() {
        return Err(value.error("to try several values, name a parameter here, and list them in `params`"));
    }
    value.read(|text| {
        let count = Count::parse(text, range)?;
        count.param().map_or(Ok(()), |name| check_unreserved(name, value.origin))?;
        Ok(count)
    })
}

/// Reads an entry such as `{ solver = "backtracking", node_limit = 1e5 }`.
fn parse_limited_entry(table: Value<'_>) -> Parsed<(Value<'_>, Option<u64>)> {
    let section = table.section(&["solver", "node_limit"], |key| {
        is_key("time_limit", key)
            .then(|| input_error!("a time would make the result differ between runs; use `node_limit`"))
    })?;
    let solver = section.get("solver")?.ok_or_else(|| {
        table.error("this entry lacks `solver`; write { solver = \"backtracking\", node_limit = 1e5 }")
    })?;
    Ok((solver, section.read("node_limit", parse_node_limit)?.flatten()))
}
