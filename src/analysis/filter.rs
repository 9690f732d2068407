//! `--where`: a condition over the columns of a case.
//!
//! A text value in the condition may be spelt in any way that a config allows, and a misspelt one is refused, since it
//! would silently match nothing.

use std::collections::BTreeSet;

use itertools::Itertools;
use strum::VariantNames;

use super::columns::ALIASES;
use super::{CaseColumn, Dataset, Record};
use crate::board::{MoveOrder, Piece, Shape, ShapeName};
use crate::record::{CaseId, ColumnType, InstanceId, StartKind, Status};
use crate::solver::expr::{ExprError, Filter, Number, Variable};
use crate::solver::param::{ParamValue, Setting};
use crate::solver::{BUILT_IN, EXTERNAL, Problem, STRATEGY, SolverName};
use crate::text::table::Cell;
use crate::text::{InputError, bail, input_error, nearest, normal_name, same_name, unknown};

pub(crate) struct RowFilter {
    filter: Filter,
    text: String,
    /// The column behind each variable.
    columns: Vec<CaseColumn>,
    /// The values in the condition that their column cannot hold. No cell equals one.
    pub unknown_values: Vec<ExprError>,
}

impl RowFilter {
    /// Parses a condition. `masks` has the `board_shape` of each of the sweep's masks, which may have no row yet.
    pub fn parse(text: &str, data: &Dataset, masks: &[String]) -> Result<Self, InputError> {
        let mut columns = CaseColumn::all(data);
        let mut names = Vec::from_iter(columns.iter().map(|column| column.name().to_lowercase()));
        for (alias, name) in ALIASES {
            columns.push(CaseColumn::named(name, data)?);
            names.push(alias.into());
        }
        let variables = Vec::from_iter(names.iter().zip(&columns).map(|(name, column)| match column.is_number() {
            true => Variable::Number(name),
            false => Variable::Text(name),
        }));
        let mut filter = Filter::with_decimals(text, &variables).map_err(|mistake| mistake.explain(text))?;
        let mut unknown_values = Vec::new();
        for test in filter.text_tests() {
            let tested = match names[test.variable_index].as_str() {
                // `shape` has no number, so a shape with one can only mean the whole name.
                "shape" if test.text.contains(':') => CaseColumn::BOARD_SHAPE,
                // A family's name stands for all its solvers.
                "family" => "solver",
                name => name,
            };
            test.variable_index = names.iter().position(|name| name == tested).unwrap_or(test.variable_index);
            match stored_spelling(&columns[test.variable_index], &test.text, data, masks) {
                Ok(spelling) => test.text = spelling,
                Err(cause) => unknown_values.push(ExprError { span: test.span.clone(), cause }),
            }
        }
        Ok(Self { filter, text: text.into(), columns, unknown_values })
    }

    /// Drops the cases that fail the condition. What their rows show of their instances stays known.
    pub fn apply(&self, data: &mut Dataset) -> Result<(), InputError> {
        let verdicts: Vec<bool> = data.records.iter().map(|record| self.keeps(data, record)).try_collect()?;
        let mut verdicts = verdicts.into_iter();
        data.records.retain(|_| verdicts.next() == Some(true));
        Ok(())
    }

    fn keeps(&self, data: &Dataset, record: &Record) -> Result<bool, InputError> {
        let row = data.row(record);
        let cell = |index: usize| self.columns[index].cell(data, record, &row);
        let number = |index| match cell(index) {
            Cell::Int(number) => Some(Number::Integer(number.into())),
            Cell::Float(number) => Some(Number::Decimal(number)),
            Cell::Text(large_count) => Number::parse(&large_count, true).ok(),
            _ => None,
        };
        let is_text = |index: usize, wanted: &str| match cell(index) {
            Cell::Text(solver) if self.columns[index].name() == "solver" => {
                SolverName::of(wanted).covers(SolverName::of(&solver))
            }
            Cell::Text(text) => text.eq_ignore_ascii_case(wanted),
            cell => cell.format(|text| text.eq_ignore_ascii_case(wanted)),
        };
        self.filter.holds_for(&number, &is_text).map_err(|mistake| mistake.explain(&self.text))
    }
}

/// The CSVs' spelling of a value that was typed as in a config. A valid value need not occur in `data`.
fn stored_spelling(column: &CaseColumn, text: &str, data: &Dataset, masks: &[String]) -> Result<String, InputError> {
    let name = column.name();
    match name {
        // Empty text tests for an empty cell.
        _ if text.is_empty() => Ok(String::new()),
        _ if column.kind == ColumnType::Boolean => one_of(&format!("value of {name}"), text, &["true", "false"]),
        _ if let Some(param) = column.parameter() => parameter_value(param, text, data),
        "problem" => one_of(name, text, &Problem::ALL.map(Problem::name)),
        "status" => one_of(name, text, &Status::ALL.map(Status::name)),
        "start" => one_of(name, text, StartKind::VARIANTS),
        "order" => Ok(text.parse::<MoveOrder>()?.to_string()),
        "piece" => Ok(text.parse::<Piece>()?.to_string()),
        "shape" => shape_without_number(text, masks),
        CaseColumn::BOARD_SHAPE => shape(text, masks),
        "solver" => solver(text, data),
        _ => free_text(column, text, data),
    }
}

fn one_of(kind: &str, text: &str, known: &[impl AsRef<str>]) -> Result<String, InputError> {
    let names = || known.iter().map(AsRef::as_ref);
    let found = names().find(|name| *name == text).or_else(|| names().find(|name| same_name(name, text)));
    found.map(Into::into).ok_or_else(|| unknown(kind, text, known))
}

fn shape(text: &str, masks: &[String]) -> Result<String, InputError> {
    let no_shape = match text.parse::<Shape>() {
        Ok(shape) => return Ok(shape.to_string()),
        Err(cause) => cause,
    };
    let with_prefix = ShapeName::Mask(text).to_string();
    if let Some(mask) = masks.iter().find(|mask| same_name(mask, &with_prefix)) {
        bail!("unknown shape `{text}`; did you mean `{mask}`?");
    }
    match ShapeName::of(&normal_name(text)) {
        ShapeName::Named(_) => Err(no_shape),
        ShapeName::Mask(_) if masks.is_empty() => Err(input_error!("unknown mask `{text}`; the sweep has none")),
        ShapeName::Mask(_) => one_of("mask", text, masks),
    }
}

fn shape_without_number(text: &str, masks: &[String]) -> Result<String, InputError> {
    let typed = normal_name(text);
    if ["holes", "balanced-holes"].contains(&typed.as_str()) {
        return Ok(typed);
    }
    Ok(shape(text, masks)?.split(':').next().unwrap_or_default().into())
}

fn solver(text: &str, data: &Dataset) -> Result<String, InputError> {
    let typed = SolverName::of(text);
    let name = solver_without_params(typed.without_params, data)?;
    let given = typed.setting()?;
    let is_named = |solver: &String| SolverName::of(&name).covers(SolverName::of(solver));
    let settings = data.solvers.iter().zip(&data.settings).filter(|(solver, _)| is_named(solver));
    let params = BTreeSet::from_iter(settings.flat_map(|(_, setting)| setting.iter()).map(|(param, _)| param));
    for (param, value) in given.iter() {
        if params.is_empty() {
            bail!("`{name}` has no parameters here; write just `{name}`");
        }
        one_of("parameter", param, &Vec::from_iter(&params))?;
        parameter_value(param, &value.to_string(), data)?;
    }
    Ok(format!("{name}{given}"))
}

/// Accepts one of the sweep's solvers, a family of them, or a built-in solver that the sweep does not use.
fn solver_without_params(text: &str, data: &Dataset) -> Result<String, InputError> {
    let mut names = BTreeSet::from([EXTERNAL, STRATEGY].map(String::from));
    names.extend(data.solvers.iter().map(|solver| SolverName::of(solver).without_params.into()));
    names.extend(BUILT_IN.families().iter().map(|(about, _)| about.name.clone()));
    names.extend(BUILT_IN.rules().iter().map(|rule| format!("warnsdorff:{}", rule.name)));
    // No list has every number of walks or chain of rules.
    let built_in = |cause| BUILT_IN.unset_solver(text).map(|solver| solver.about().name).map_err(|_| cause);
    one_of("solver", text, &Vec::from_iter(names)).or_else(built_in)
}

/// Accepts any number, or a word that the parameter has in the sweep.
fn parameter_value(param: &str, text: &str, data: &Dataset) -> Result<String, InputError> {
    if let Ok(number @ ParamValue::Number(_)) = text.parse() {
        return Ok(number.to_string());
    }
    let values = data.settings.iter().flat_map(Setting::iter).filter(|(name, _)| *name == param);
    let values = BTreeSet::from_iter(values.map(|(_, value)| value.to_string()));
    one_of(&format!("value of {param}"), text, &Vec::from_iter(values))
}

/// Accepts any text, unless it is nearly one that a row has, or is not an id where an id belongs.
fn free_text(column: &CaseColumn, text: &str, data: &Dataset) -> Result<String, InputError> {
    let cells = || data.records.iter().map(|record| column.cell(data, record, &data.row(record)).format(str::to_owned));
    if cells().any(|cell| cell.eq_ignore_ascii_case(text)) {
        return Ok(text.into());
    }
    let cells = BTreeSet::from_iter(cells());
    let cells = Vec::from_iter(cells.iter().map(String::as_str));
    match column.name() {
        name if nearest(text, &cells).is_some() => Err(unknown(name, text, &cells)),
        "case_id" => Ok(text.parse::<CaseId>()?.to_string()),
        "instance_id" => Ok(text.parse::<InstanceId>()?.to_string()),
        _ => Ok(text.into()),
    }
}
