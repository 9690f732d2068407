//! What a figure sorts its cases by, along an axis, in colours or in panels, and the values that this takes.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{CaseColumn, Cases, Dataset, Key, Record};
use crate::record::{Column, Role};
use crate::solver::SolverName;
use crate::text::{InputError, grouped, input_error, normal_name};

/// The most levels of a factor, and the most points in a figure.
pub(crate) const MAX_GROUPS: usize = 250_000;

const SIZE: &[&str] = &["cols", "rows"];
const BOARD: &[&str] = &["squares", "cols", "rows", "board_shape", "board_seed"];
const ON_A_BOARD: &[&str] = &["piece", "closed", "start_row", "start_col", "end_row", "end_col"];

/// One column, or several that are taken together.
#[derive(Clone)]
pub(crate) struct Factor {
    /// The name as the user wrote it.
    pub name: String,
    pub kind: FactorKind,
    columns: Vec<CaseColumn>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum FactorKind {
    /// No column, so that all cases are in one level.
    Nothing,
    /// One column, with its full name.
    Column(String),
    /// The solver. Each of the dataset's solvers has a label, and those with the same label are one level.
    Solver(Vec<String>),
    /// The numbers of rows and columns.
    Size,
    Board,
    /// The whole instance, apart from k.
    Instance,
}

impl Factor {
    pub fn nothing() -> Self {
        Self { name: String::new(), kind: FactorKind::Nothing, columns: Vec::new() }
    }

    fn solver(name: String, labels: Vec<String>) -> Self {
        Self { name, columns: vec![CaseColumn::solver_groups(&labels)], kind: FactorKind::Solver(labels) }
    }

    pub fn named(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let name = text.trim().to_owned();
        let column = CaseColumn::named(text, data);
        // A parameter or a metric called `none`, `size`, `board` or `instance` takes precedence.
        let (kind, columns) = match normal_name(text).as_str() {
            "solver" => return Ok(Self::solver(name, data.solvers.clone())),
            "family" => return Ok(Self::solver(name, data.solvers.clone()).without_parameters(|_| true)),
            "none" if column.is_err() => return Ok(Self::nothing()),
            "size" if column.is_err() => (FactorKind::Size, SIZE.to_vec()),
            "board" if column.is_err() => (FactorKind::Board, BOARD.to_vec()),
            "instance" if column.is_err() => (FactorKind::Instance, [BOARD, ON_A_BOARD].concat()),
            _ => {
                let column = column?;
                return Ok(Self { name, kind: FactorKind::Column(column.name().into()), columns: vec![column] });
            }
        };
        let columns = columns.into_iter().map(|column| CaseColumn::named(column, data)).try_collect()?;
        Ok(Self { name, kind, columns })
    }

    /// Takes some parameters out of the solvers' labels, so that one curve can run through their values.
    pub fn without_parameters(self, is_taken_out: impl Fn(&str) -> bool) -> Self {
        let FactorKind::Solver(mut labels) = self.kind else { return self };
        for label in &mut labels {
            let solver = SolverName::of(label);
            let Ok(setting) = solver.setting() else { continue };
            let kept = setting.iter().filter(|(param, _)| !is_taken_out(param));
            let kept = kept.map(|(param, value)| format!("@{param}={value}")).join("");
            *label = format!("{}{kept}", solver.without_params);
        }
        Self::solver(self.name, labels)
    }

    /// The full name of its column, or an empty one if it is of another kind.
    pub fn column(&self) -> &str {
        if let FactorKind::Column(name) = &self.kind { name } else { "" }
    }

    pub fn parameter(&self) -> Option<&str> {
        self.columns.first()?.parameter()
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.parameter() == Some(name)
    }

    pub fn is_solver(&self) -> bool {
        matches!(self.kind, FactorKind::Solver(_))
    }

    /// Whether its levels compete on the same instances, as solvers, parameters, orders and seeds do.
    pub fn has_rival_levels(&self) -> bool {
        let is_variant = Column::named(self.column()).is_some_and(|column| column.role == Role::Variant);
        self.is_solver() || self.parameter().is_some() || is_variant
    }

    /// Whether a case has a value for it. A tour has none for k, for example.
    pub fn applies(&self, data: &Dataset, record: &Record) -> bool {
        self.columns.first().is_none_or(|column| column.key(data, record) != Key::Empty)
    }

    /// The cases at each of its levels: numbers from the least up, and solvers in the config's order.
    pub fn split<'a>(&self, cases: &Cases<'a>) -> Result<BTreeMap<Vec<Key<'a>>, Cases<'a>>, InputError> {
        cases.group(&self.columns, MAX_GROUPS).ok_or_else(|| too_many(&format!("values of `{}`", self.name)))
    }
}

/// One value of a factor.
pub(crate) struct Level<'a> {
    /// A key for each of the factor's columns.
    pub keys: Vec<Key<'a>>,
    /// A case that has this value.
    pub example: &'a Record,
}

impl Level<'_> {
    pub fn number(&self) -> Option<f64> {
        if let [key] = &self.keys[..] { key.number() } else { None }
    }
}

/// The values that a factor takes among some cases, in order.
pub(crate) struct Levels<'a> {
    pub factor: Factor,
    pub all: Vec<Level<'a>>,
}

impl<'a> Levels<'a> {
    pub fn new(cases: &Cases<'a>, factor: &Factor) -> Result<Self, InputError> {
        let levels = factor.split(cases)?.into_iter().map(|(keys, cases)| Level { keys, example: cases.records[0] });
        Ok(Self { factor: factor.clone(), all: levels.collect() })
    }

    /// The index in `all` of a case's level.
    pub fn index_of(&self, data: &Dataset, record: &Record) -> usize {
        let keys = self.factor.columns.iter().map(|column| column.key(data, record)).collect_vec();
        self.all.partition_point(|level| level.keys < keys)
    }

    /// The least and the greatest level, if every level is a number.
    pub fn span(&self) -> Option<(f64, f64)> {
        let numbers: Vec<f64> = self.all.iter().map(Level::number).collect::<Option<_>>()?;
        Some((*numbers.first()?, *numbers.last()?))
    }
}

/// The cases that share a level of each of several factors, sorted by those levels.
pub(crate) fn split_by_all<'a>(cases: &Cases<'a>, factors: &[&Factor]) -> Result<Vec<Cases<'a>>, InputError> {
    let columns = factors.iter().flat_map(|factor| factor.columns.clone()).collect_vec();
    let groups = cases.group(&columns, MAX_GROUPS).ok_or_else(|| too_many("points"))?;
    Ok(groups.into_values().collect())
}

fn too_many(things: &str) -> InputError {
    input_error!("the figure is past the limit of {} {things}; choose fewer with --where", grouped(MAX_GROUPS))
}
