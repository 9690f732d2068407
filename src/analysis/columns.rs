//! The columns of a case: those of `results.csv`, and those that are derived from them and from its samples.
//!
//! `--by`, `--where`, `plot` and `export` all take their columns from [`CaseColumn::all`].

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Dataset, Key, Measure, Record};
use crate::board::ShapeName;
use crate::record::{Column, ColumnType, CsvSchema, ResultRow, Results, Role};
use crate::solver::param::{ParamValue, Setting, value_text};
use crate::solver::{SolverName, TourCount, metrics};
use crate::text::table::Cell;
use crate::text::{InputError, input_error, unknown};

/// The names that configs use for some columns, each with the column's own name.
pub(super) const ALIASES: [(&str, &str); 2] = [("m", "rows"), ("n", "cols")];
/// Names that no parameter or metric may take as its column. `path` is the column of `export --paths`.
const RESERVED: [&str; 3] = ["m", "n", "path"];

/// A column that has a cell for each case.
#[derive(Clone)]
pub(crate) struct CaseColumn {
    name: String,
    pub kind: ColumnType,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// A column of `results.csv` that names the case.
    Case(&'static Column),
    /// Any other column of `results.csv`. Cases can be grouped by it only if it has a getter.
    Outcome(&'static Column, Option<Getter>),
    /// Derived from the instance or the solver.
    Derived(Getter),
    /// Derived from the answer or the samples.
    Measured(Getter),
    Parameter(String),
    /// A metric, by the number of its name in the dataset.
    Metric(u32),
    /// For each solver, the index of the first one that is grouped with it.
    SolverGroup(Vec<usize>),
}

type Getter = for<'a> fn(&'a Dataset, &'a Record) -> Key<'a>;

/// The columns of the outcome and the limits that `--by` and `plot` take. The others serve only `--where` and `export`.
const OUTCOME_GETTERS: [(&str, Getter); 10] = [
    ("status", |_, record| Key::Text(record.status.name())),
    ("probability", |_, record| Key::decimal(record.probability().map(|found| found.value))),
    ("log10_probability", |_, record| Key::decimal(record.probability().map(|found| found.log10))),
    ("visited", |_, record| Key::int(record.visited())),
    ("tours", |_, record| match record.tours() {
        Some(tours) => tours.to_u64().map_or(Key::LargeCount(tours), Key::Int),
        None => Key::Empty,
    }),
    ("nodes", |_, record| Key::int(record.nodes)),
    ("last_row", |_, record| Key::int(record.last_square().map(|last| last.row.into()))),
    ("last_col", |_, record| Key::int(record.last_square().map(|last| last.col.into()))),
    ("node_limit", |data, record| Key::int(data.limits(record).nodes)),
    ("time_limit_s", |data, record| Key::decimal(Some(data.limits(record).time.as_nanos() as f64 / 1e9))),
];

const DERIVED: [(&str, ColumnType, Getter); 4] = [
    ("shape", ColumnType::Text, |data, record| {
        let name = data.instance(record).board_shape;
        let bare = name.split_once(':').filter(|_| !ShapeName::of(name).is_mask());
        Key::Text(bare.map_or(name, |(bare, _)| bare))
    }),
    ("holes", ColumnType::Decimal, |data, record| Key::decimal(data.holes(record))),
    ("family", ColumnType::Text, |data, record| Key::Text(SolverName::of(data.variant(record).solver).without_params)),
    ("label", ColumnType::Text, |data, record| {
        let folder = data.instance_info(record).folder.into();
        data.labels.get(folder).map_or(Key::Empty, |label| Key::Listed(folder, label))
    }),
];

const MEASURED: [(&str, ColumnType, Getter); 7] = [
    ("log10_tours", ColumnType::Decimal, |_, record| {
        Key::decimal(record.tours().map(TourCount::log10).filter(|log| log.is_finite()))
    }),
    ("samples", ColumnType::Integer, |_, record| Key::Int(record.samples.count.into())),
    ("cpu_s", ColumnType::Decimal, |_, record| Key::decimal(record.seconds())),
    ("wall_s", ColumnType::Decimal, |_, record| Key::decimal(record.samples.wall_seconds())),
    ("peak_bytes", ColumnType::Integer, |_, record| Key::int(record.samples.peak_bytes)),
    ("run_id", ColumnType::Text, |data, record| data.run_id(record).map_or(Key::Empty, Key::Text)),
    ("coverage", ColumnType::Decimal, |data, record| Key::decimal(data.coverage(record))),
];

impl CaseColumn {
    pub const BOARD_SHAPE: &str = "board_shape";
    pub const CLOSED: &str = "closed";
    pub const ORDER: &str = "order";

    fn new(name: &str, kind: ColumnType, source: Source) -> Self {
        Self { name: name.into(), kind, source }
    }

    fn stored(column: &'static Column) -> Self {
        let getter = OUTCOME_GETTERS.iter().find(|(name, _)| *name == column.name).map(|&(_, getter)| getter);
        let source = match column.role {
            Role::Id | Role::Instance | Role::Variant => Source::Case(column),
            _ => Source::Outcome(column, getter),
        };
        Self::new(column.name, column.kind, source)
    }

    /// Every column, in the order of `export`.
    pub fn all(data: &Dataset) -> Vec<Self> {
        let mut all = Results::columns().map(Self::stored).collect_vec();
        all.extend(DERIVED.map(|(name, kind, getter)| Self::new(name, kind, Source::Derived(getter))));
        let first_user_column = all.len();
        all.extend(MEASURED.map(|(name, kind, getter)| Self::new(name, kind, Source::Measured(getter))));

        let mut user_columns = Vec::new();
        for (name, kind) in parameters(data) {
            user_columns.push(("param", Self::new(name, kind, Source::Parameter(name.into()))));
        }
        for (name, number) in data.metrics.iter().zip(0..).sorted_by(|a, b| metrics::order(a.0, b.0)) {
            user_columns.push(("metric", Self::new(name, ColumnType::Decimal, Source::Metric(number))));
        }
        for (index, (prefix, mut column)) in (first_user_column..).zip(user_columns) {
            // DuckDB and `--where` do not tell letter cases apart.
            let is_taken = |name: &str| {
                let taken = all.iter().map(Self::name).chain(RESERVED).chain(Measure::built_in_names());
                taken.map(str::to_lowercase).contains(&name.to_lowercase())
            };
            while is_taken(&column.name) {
                column.name = format!("{prefix}_{}", column.name);
            }
            all.insert(index, column);
        }
        all
    }

    /// A column that groups the solvers with equal `labels`, and sorts the groups in the config's order.
    pub(super) fn solver_groups(labels: &[String]) -> Self {
        let mut firsts = BTreeMap::new();
        let groups = labels.iter().zip(0..).map(|(label, index)| *firsts.entry(label).or_insert(index));
        Self::new("solver", ColumnType::Text, Source::SolverGroup(groups.collect()))
    }

    /// The column that a user means, among those that cases can be grouped by.
    pub fn named(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let typed = text.trim().to_lowercase().replace('-', "_");
        let name = ALIASES.iter().find(|(alias, _)| *alias == typed).map_or(&*typed, |(_, name)| name);
        let all = Self::all(data);
        match all.iter().find(|column| column.name.to_lowercase() == name) {
            Some(column) if column.has_keys() => Ok(column.clone()),
            Some(_) => {
                Err(input_error!("cases cannot be grouped by `{name}`; choose them with --where, or use `export`"))
            }
            None => {
                let known = all.iter().filter(|column| column.has_keys()).map(Self::name);
                Err(unknown("column", text, &Vec::from_iter(known)))
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, ColumnType::Integer | ColumnType::Count | ColumnType::Decimal)
    }

    pub fn is_parameter(&self) -> bool {
        self.parameter().is_some()
    }

    /// The name of the parameter that the column holds, without any prefix that the column was given.
    pub fn parameter(&self) -> Option<&str> {
        match &self.source {
            Source::Parameter(name) => Some(name),
            _ => None,
        }
    }

    /// The number of the metric that the column holds.
    pub fn metric(&self) -> Option<u32> {
        if let Source::Metric(number) = self.source { Some(number) } else { None }
    }

    /// Whether the orders and seeds of one solver on one instance can differ in this column.
    pub(super) fn varies_by_case(&self) -> bool {
        match self.source {
            Source::Case(column) => !column.is_of_instance() && column.name != "solver",
            Source::Outcome(..) | Source::Measured(_) | Source::Metric(_) => true,
            Source::Derived(_) | Source::Parameter(_) | Source::SolverGroup(_) => false,
        }
    }

    fn has_keys(&self) -> bool {
        !matches!(self.source, Source::Outcome(_, None))
    }

    /// A case's value in this column, to sort and group by.
    pub fn key<'a>(&self, data: &'a Dataset, record: &'a Record) -> Key<'a> {
        match &self.source {
            Source::Case(column) => Key::of(column.of_case(&data.case(record))),
            Source::Outcome(_, getter) => getter.map_or(Key::Empty, |getter| getter(data, record)),
            Source::Derived(getter) | Source::Measured(getter) => getter(data, record),
            Source::Metric(number) => Key::decimal(record.samples.metric(*number)),
            Source::SolverGroup(groups) => Key::Listed(groups[record.solver()], &data.solvers[groups[record.solver()]]),
            Source::Parameter(name) => {
                let number = || data.settings[record.solver()].get(name).and_then(ParamValue::number);
                match self.kind {
                    ColumnType::Integer => Key::int(number().map(|number| number as u64)),
                    ColumnType::Decimal => Key::decimal(number()),
                    _ => value_text(data.variant(record).solver, name).map_or(Key::Empty, Key::Text),
                }
            }
        }
    }

    /// A case's cell in this column, given the case's [row](Dataset::row).
    pub fn cell<'a>(&self, data: &'a Dataset, record: &'a Record, row: &'a ResultRow) -> Cell<'a> {
        match self.source {
            Source::Case(column) | Source::Outcome(column, _) => Results::cell(row, column),
            _ => self.key(data, record).into(),
        }
    }
}

impl PartialEq for CaseColumn {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// Each parameter of any solver, with the narrowest type that holds all its values.
fn parameters(data: &Dataset) -> BTreeMap<&str, ColumnType> {
    let mut kinds = BTreeMap::new();
    for (name, value) in data.settings.iter().flat_map(Setting::iter) {
        let kind = kinds.entry(name).or_insert(ColumnType::Integer);
        match value.number() {
            None => *kind = ColumnType::Text,
            Some(number) if *kind == ColumnType::Integer && number as i64 as f64 != number.abs() => {
                *kind = ColumnType::Decimal
            }
            Some(_) => {}
        }
    }
    kinds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};

    #[test]
    fn derived_columns_take_shapes_and_solvers_apart() {
        let data = dataset([
            Fake { shape: "balanced-holes:0.1", ..Fake::tour("external:x@a=0.5@mode=fast@n=3", 5, 1.0) },
            Fake { shape: "frame:3", ..Fake::tour("external:x@a=2@mode=7@n=4", 5, 1.0) },
            Fake { shape: "mask:a:b", ..Fake::tour("dp", 5, 1.0) },
        ]);
        for (name, cells) in [
            ("shape", ["balanced-holes", "frame", "mask:a:b"]),
            ("holes", ["0.1", "", ""]),
            ("family", ["external:x", "external:x", "dp"]),
            ("A", ["0.5", "2.0", ""]),
            ("mode", ["fast", "7", ""]),
            ("param_n", ["3", "4", ""]),
            ("n", ["5"; 3]),
        ] {
            let column = CaseColumn::named(name, &data).unwrap();
            let format = |record| Cell::from(column.key(&data, record)).format(str::to_owned);
            assert_eq!(Vec::from_iter(data.records.iter().map(format)), cells, "{name}");
        }
    }
}
