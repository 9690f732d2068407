//! The solvers of a block: its `solvers`, each at every setting of its `params`.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::BLOCKS;
use super::block::split_names;
use super::document::{ConfigError, Origin, Parsed, Section, Value};
use super::range::{decimal_range, list_items};
use super::resolver::Resolver;
use crate::record::Column;
use crate::runner::SolverHandle;
use crate::runner::external::FILE;
use crate::solver::param::{ParamValue, Setting, param_name, split_setting};
use crate::solver::{About, Problem, RULE_VARIABLES};
use crate::text::{InputError, bail, check_decimal_commas, ensure, grouped, input_error};

/// The two axes that together make a block's solvers.
#[derive(Default)]
pub(super) struct SolverAxes {
    /// The solvers' names as the config lists them, each in its standard spelling.
    pub names: Vec<String>,
    pub params: Vec<ParamAxis>,
    /// Every solver at every setting of its parameters, without repeats.
    pub solvers: Vec<SolverHandle>,
}

impl SolverAxes {
    pub fn parse(block: Value, section: &Section, problem: Problem, resolver: &Resolver) -> Parsed<Self> {
        let params = section.with("params", parse_params)?.unwrap_or_default();
        let mut axes = Self { params, ..Self::default() };
        if let Some(list) = section.get("solvers")? {
            for item in list.items()? {
                for name in split_names(&item.text()?) {
                    axes.add(name, item.span(), problem, resolver)?;
                }
            }
        } else {
            for name in defaults(problem) {
                axes.add(name, block.span(), problem, resolver)?;
            }
        }
        axes.solvers = axes.solvers.into_iter().unique_by(|solver| solver.about.name.clone()).collect();
        axes.names = axes.names.into_iter().unique().collect();
        Ok(axes)
    }

    /// Adds a solver at every setting of the parameters that its name leaves without a value.
    fn add(&mut self, typed: &str, span: Range<usize>, problem: Problem, resolver: &Resolver) -> Parsed<()> {
        let here = |cause| ConfigError { span: span.clone(), cause };
        let (name, given) = split_setting(typed);
        let solver = resolver.solver(name, problem).map_err(here)?;
        let given: Setting = given.parse().map_err(here)?;
        let unset = solver.about.unset_params(&given).map_err(here)?;
        let name = format!("{}{given}", solver.about.name);

        self.params.iter_mut().for_each(|axis| axis.is_used |= unset.contains(&axis.name.as_str()));
        let every_file = solver.program().and_then(|program| program.spec.pattern_files()).map(|files| {
            let values = files.iter().map(|(name, _)| ParamValue::Word(name.clone())).collect();
            ParamAxis { name: FILE.into(), values, is_used: true, span: span.clone() }
        });
        let axis = |param: &&str| {
            let axis = self.params.iter().chain(&every_file).find(|axis| axis.name == *param);
            axis.ok_or_else(|| self.missing_value(&solver.about, param, span.clone(), resolver))
        };
        let axes = unset.iter().map(axis).collect::<Parsed<Vec<_>>>()?;
        if axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul) > MAX_SETTINGS - self.solvers.len()
        {
            let count = |axis: &&ParamAxis| format!("{} of `{}`", grouped(axis.values.len()), axis.name);
            let counts = axes.iter().map(count).join(" by ");
            let limit = grouped(MAX_SETTINGS);
            return Err(here(input_error!(
                "`{name}` passes the limit of {limit} settings in a block, with {counts}; give fewer values"
            )));
        }
        for setting in all_settings(given, &axes) {
            self.solvers.push(resolver.solver_at(&solver, &setting).map_err(here)?);
        }
        self.names.push(name);
        Ok(())
    }

    /// The error for a parameter without values. It points at the formula that uses the parameter, if there is one.
    fn missing_value(&self, solver: &About, param: &str, span: Range<usize>, resolver: &Resolver) -> ConfigError {
        let name = &solver.name;
        let cause = format!(
            "`{name}` lacks a value for `{param}`; give it in its block, as in params = {{ {param} = [1, 2] }}"
        );
        let given = Vec::from_iter(self.params.iter().map(|axis| axis.name.as_str()));
        let mut formulas = resolver.formulas.iter().filter(|formula| formula.is_used_by(solver));
        formulas.find_map(|it| it.missing_value_error(param, &given, &cause)).unwrap_or(ConfigError::at(span, cause))
    }
}

/// The names of the parameters to which a config's blocks give values, in `params` or in a solver's name.
///
/// Mistakes are passed over here. They are reported when the block is parsed.
pub(super) fn params_given(root: Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let lists = BLOCKS.iter().flat_map(|key| root.values_of(key));
    for block in lists.flat_map(Value::items).flatten() {
        for (name, _) in block.values_of("params").into_iter().flat_map(Value::entries).flatten() {
            names.insert(name.get_ref().trim().to_lowercase());
        }
        for item in block.values_of("solvers").into_iter().flat_map(Value::items).flatten() {
            for solver in split_names(&item.text().unwrap_or_default()) {
                let setting: Setting = split_setting(solver).1.parse().unwrap_or_default();
                names.extend(setting.iter().map(|(name, _)| name.to_owned()));
            }
        }
    }
    names
}

fn defaults(problem: Problem) -> &'static [&'static str] {
    match problem {
        Problem::Probability => &["dp"],
        Problem::Tour => &["backtracking", "warnsdorff", "warnsdorff:pohl", "warnsdorff:roth"],
        Problem::Count => &["pruned"],
    }
}

const MAX_SETTINGS: usize = 100_000;

/// A parameter and its values.
pub(crate) struct ParamAxis {
    pub name: String,
    /// The values in the order listed, each once.
    pub values: Vec<ParamValue>,
    /// Whether any solver of the block takes its values from here.
    pub is_used: bool,
    span: Range<usize>,
}

impl ParamAxis {
    pub(super) fn unused_warning(&self) -> Option<ConfigError> {
        let name = &self.name;
        let cause = format!("the parameter `{name}` multiplies nothing: no solver of its block needs a value for it");
        (!self.is_used).then(|| ConfigError::at(self.span.clone(), cause))
    }
}

fn parse_params(table: Value) -> Parsed<Vec<ParamAxis>> {
    let mut axes: Vec<ParamAxis> = Vec::new();
    for (key, value) in table.entries_like("params", "params = { a = \"0..1 step 0.25\", b = [0.5, 2] }")? {
        let name = new_param_name(key.get_ref(), &axes, table.origin);
        let name = name.map_err(|cause| ConfigError::at(key.span(), cause))?;
        axes.push(ParamAxis { name, values: param_values(value)?, is_used: false, span: key.span() });
    }
    Ok(axes)
}

fn new_param_name(typed: &str, others: &[ParamAxis], origin: Origin) -> Result<String, InputError> {
    let name = param_name(typed)?;
    if others.iter().any(|other| other.name == name) {
        bail!("`{name}` is given twice, in two spellings; keep one");
    }
    check_unreserved(&name, origin)?;
    Ok(name)
}

/// Refuses a parameter whose name would clash with a variable of formulas or with a column of the results.
pub(super) fn check_unreserved(name: &str, origin: Origin) -> Result<(), InputError> {
    if origin == Origin::Snapshot {
        // The name may have been free when the config was saved.
        Ok(())
    } else if RULE_VARIABLES.contains(&name) {
        Err(input_error!("`{name}` has its own meaning in formulas; give the parameter another name"))
    } else if ["m", "n"].contains(&name) {
        Err(input_error!("`{name}` cannot name a parameter, and in a formula the board's sides are `rows` and `cols`"))
    } else if Column::named(name).is_some() {
        Err(input_error!("`{name}` is a column of the results; give the parameter another name"))
    } else {
        Ok(())
    }
}

fn param_values(list: Value) -> Parsed<Vec<ParamValue>> {
    let mut values = Vec::new();
    list.read_each(|text| {
        check_decimal_commas(text)?;
        for item in list_items(text)? {
            match decimal_range(item, MAX_SETTINGS + 1)? {
                Some(numbers) => values.extend(numbers.into_iter().map(ParamValue::Number)),
                None => values.push(item.parse()?),
            }
            let limit = grouped(MAX_SETTINGS);
            ensure!(
                values.len() <= MAX_SETTINGS,
                "`{item}` passes the limit of {limit} settings in a block; give a larger step"
            );
        }
        Ok(())
    })?;
    Ok(values.into_iter().unique_by(ParamValue::to_string).collect())
}

/// Extends `given` by every combination of a value from each axis. The last axis changes fastest.
fn all_settings(given: Setting, axes: &[&ParamAxis]) -> Vec<Setting> {
    let mut settings = vec![given];
    for axis in axes {
        let pairs = settings.iter().cartesian_product(&axis.values);
        settings = pairs.map(|(setting, value)| setting.clone().with(&axis.name, value.clone())).collect();
    }
    settings
}
