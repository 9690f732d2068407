//! Every column of the CSVs, declared once, with the way from a row to its cells and back.
//!
//! Headers, JSON, ids, programs' requests, `export`, `--where` and the migration of older folders all follow from
//! [`COLUMNS`]. The columns are a promise: add a new one at the end, with the next format as its `since`.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::{Map, Value};

use super::id::Id;
use super::{Case, Outcome, Sample, StartKind, Status};
use crate::board::MoveOrder;
use crate::solver::{Limits, Probability, Problem, TourCount};
use crate::text::table::{Cell, Code};

/// The format that this release writes.
pub(crate) const FORMAT_VERSION: u32 = 3;

pub(crate) struct Column {
    pub name: &'static str,
    pub kind: ColumnType,
    pub role: Role,
    /// The first format that has the column.
    pub since: u32,
    /// The column's cell in a row of an older format. A later column that holds this adds nothing to an id.
    pub default: &'static str,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Id,
    /// Part of the question, and so of both ids.
    Instance,
    /// Part of who answers, and so of `case_id`.
    Variant,
    Outcome,
    Limit,
    Sample,
}

/// Where a column's value lies: how to get its cell, and how to set it from a cell's text.
/// This also says which CSV has the column. Both have those of the case, and the status.
enum Access {
    Case(for<'a> fn(&Case<'a>) -> Cell<'a>, for<'a> fn(&mut Case<'a>, &'a str) -> Option<()>),
    Status,
    ResultRow(for<'a> fn(&'a ResultRow) -> Cell<'a>, fn(&mut ResultRow, &str) -> Option<()>),
    SampleRow(for<'a> fn(&'a SampleRow) -> Cell<'a>, for<'a> fn(&mut SampleRow<'a>, &'a str) -> Option<()>),
}

/// The access to a plain field of a `Case`, a `ResultRow` or a `SampleRow`.
macro_rules! field {
    ($holder:ident.$($field:ident).+) => {
        Access::$holder(
            |holder| holder.$($field).+.cell(),
            |holder, text| CellValue::parse(text).map(|value| holder.$($field).+ = value),
        )
    };
}

/// The access to a part of the start square, which is empty if the start is `any`. The ids reveal a cell that was emptied.
macro_rules! start_square {
    ($field:ident) => {
        Access::Case(
            |case| case.instance.start_square().map(|square| square.$field).into(),
            |case, text| {
                CellValue::parse(text).map(|part: Option<u32>| case.instance.square.$field = part.unwrap_or(0))
            },
        )
    };
}

/// The access to a part of the probability, which has several columns.
macro_rules! probability {
    ($field:ident) => {
        Access::ResultRow(
            |row| row.outcome.probability.as_ref().map_or(Cell::Empty, |probability| probability.$field.cell()),
            |row, text| {
                if !text.is_empty() {
                    row.outcome.probability.get_or_insert(UNREAD).$field = CellValue::parse(text)?;
                }
                Some(())
            },
        )
    };
}

/// A probability before its columns are read. Each part is out of range, so that an empty cell is noticed.
const UNREAD: Probability =
    Probability { value: f64::NAN, log10: f64::NAN, percent: u8::MAX, std_error: None, fraction: None, rounding: 0.0 };

const fn column(name: &'static str, kind: ColumnType, role: Role, access: Access) -> Column {
    Column { name, kind, role, since: 1, default: "", access }
}

pub(crate) static COLUMNS: &[Column] = &[
    column("case_id", ColumnType::Text, Role::Id, field!(Case.id)),
    column("instance_id", ColumnType::Text, Role::Id, field!(Case.instance_id)),
    column("problem", ColumnType::Text, Role::Instance, field!(Case.instance.problem)),
    column("board_shape", ColumnType::Text, Role::Instance, field!(Case.instance.board_shape)),
    column("rows", ColumnType::Integer, Role::Instance, field!(Case.instance.rows)),
    column("cols", ColumnType::Integer, Role::Instance, field!(Case.instance.cols)),
    column("squares", ColumnType::Integer, Role::Instance, field!(Case.instance.squares)),
    column("board_seed", ColumnType::Integer, Role::Instance, field!(Case.instance.board_seed)),
    column("start", ColumnType::Text, Role::Instance, field!(Case.instance.start)),
    column("start_row", ColumnType::Integer, Role::Instance, start_square!(row)),
    column("start_col", ColumnType::Integer, Role::Instance, start_square!(col)),
    column("k", ColumnType::Integer, Role::Instance, field!(Case.instance.k)),
    column("closed", ColumnType::Boolean, Role::Instance, field!(Case.instance.closed)),
    column("solver", ColumnType::Text, Role::Variant, field!(Case.variant.solver)),
    column("order", ColumnType::Digits, Role::Variant, field!(Case.variant.order)),
    column("seed", ColumnType::Integer, Role::Variant, field!(Case.variant.seed)),
    column("status", ColumnType::Text, Role::Outcome, Access::Status),
    column("probability", ColumnType::Decimal, Role::Outcome, probability!(value)),
    column("log10_probability", ColumnType::Decimal, Role::Outcome, probability!(log10)),
    column("percent", ColumnType::Integer, Role::Outcome, probability!(percent)),
    column("std_error", ColumnType::Decimal, Role::Outcome, probability!(std_error)),
    column("visited", ColumnType::Integer, Role::Outcome, field!(ResultRow.outcome.visited)),
    column("tour_exists", ColumnType::Boolean, Role::Outcome, field!(ResultRow.outcome.tour_exists)),
    column("tours", ColumnType::Count, Role::Outcome, field!(ResultRow.outcome.tours)),
    column("nodes", ColumnType::Integer, Role::Outcome, field!(ResultRow.outcome.nodes)),
    column("node_limit", ColumnType::Integer, Role::Limit, field!(ResultRow.limits.nodes)),
    column("time_limit_s", ColumnType::Decimal, Role::Limit, field!(ResultRow.limits.time)),
    column("detail", ColumnType::Text, Role::Outcome, field!(ResultRow.outcome.detail)),
    column("repetition", ColumnType::Integer, Role::Sample, field!(SampleRow.sample.repetition)),
    column("iterations", ColumnType::Integer, Role::Sample, field!(SampleRow.sample.iterations)),
    column("wall_ns", ColumnType::Decimal, Role::Sample, field!(SampleRow.sample.wall_ns)),
    column("cpu_ns", ColumnType::Decimal, Role::Sample, field!(SampleRow.sample.cpu_ns)),
    column("run_id", ColumnType::Text, Role::Sample, field!(SampleRow.run_id)),
    column("piece", ColumnType::Text, Role::Instance, field!(Case.instance.piece)).since(2, super::KNIGHT),
    column("end_row", ColumnType::Integer, Role::Instance, field!(Case.instance.end_row)).since(2, ""),
    column("end_col", ColumnType::Integer, Role::Instance, field!(Case.instance.end_col)).since(2, ""),
    column("peak_bytes", ColumnType::Integer, Role::Sample, field!(SampleRow.sample.peak_bytes)).since(2, ""),
    column("metrics", ColumnType::Text, Role::Sample, field!(SampleRow.sample.metrics)).since(2, ""),
    column("last_row", ColumnType::Integer, Role::Outcome, field!(ResultRow.outcome.last_row)).since(3, ""),
    column("last_col", ColumnType::Integer, Role::Outcome, field!(ResultRow.outcome.last_col)).since(3, ""),
];

impl Column {
    /// Marks a column that format `since` added. Rows of older formats get `default`.
    const fn since(self, since: u32, default: &'static str) -> Self {
        Self { since, default, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        COLUMNS.iter().find(|column| column.name == name)
    }

    /// Whether all the cases of an instance have the same cell.
    #[inline]
    pub fn is_of_instance(&self) -> bool {
        self.role == Role::Instance || self.name == "instance_id"
    }

    /// The column's cell for a case, or an empty one if it is no column of the case.
    #[inline]
    pub fn of_case<'a>(&self, case: &Case<'a>) -> Cell<'a> {
        match self.access {
            Access::Case(get, _) => get(case),
            _ => Cell::Empty,
        }
    }

    pub fn json(&self, cell: &Cell) -> Value {
        match *cell {
            // Many readers have only doubles, so a count beyond them is a string.
            Cell::Int(count) if self.kind == ColumnType::Count && count >= 1 << 53 => count.to_string().into(),
            _ => cell.json(),
        }
    }
}

/// A row of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResultRow<'a> {
    pub case: Case<'a>,
    pub outcome: Outcome,
    pub limits: Limits,
}

/// A row of `timings.csv`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SampleRow<'a> {
    pub case: Case<'a>,
    pub sample: Sample,
    pub run_id: &'a str,
}

/// One of the two CSVs.
pub(crate) trait CsvSchema: 'static {
    type Row<'a>: Clone + Send;

    const FILE: &'static str;

    fn has(column: &Column) -> bool;

    fn case<'r, 'a>(row: &'r Self::Row<'a>) -> &'r Case<'a>;

    fn cell<'r>(row: &'r Self::Row<'_>, column: &Column) -> Cell<'r>;

    fn probability<'r>(_row: &'r Self::Row<'_>) -> Option<&'r Probability> {
        None
    }

    /// Reads a row from its columns and their cells. An error names a column that cannot be read.
    fn parse<'a>(cells: impl Iterator<Item = (&'static Column, &'a str)>) -> Result<Self::Row<'a>, &'static str>;

    fn columns() -> impl Iterator<Item = &'static Column> + Clone {
        COLUMNS.iter().filter(|column| Self::has(column))
    }

    fn names() -> impl Iterator<Item = &'static str> {
        Self::columns().map(|column| column.name)
    }

    fn cells<'r>(row: &'r Self::Row<'_>) -> impl Iterator<Item = Cell<'r>> {
        Self::columns().map(|column| Self::cell(row, column))
    }

    /// The row as an object, with a field for each column in their order.
    fn json(row: &Self::Row<'_>) -> Map<String, Value> {
        Self::columns().map(|column| (column.name.into(), column.json(&Self::cell(row, column)))).collect()
    }
}

pub(crate) struct Results;

impl CsvSchema for Results {
    type Row<'a> = ResultRow<'a>;

    const FILE: &'static str = "results.csv";

    fn has(column: &Column) -> bool {
        !matches!(column.access, Access::SampleRow(..))
    }

    fn case<'r, 'a>(row: &'r Self::Row<'a>) -> &'r Case<'a> {
        &row.case
    }

    fn probability<'r>(row: &'r ResultRow) -> Option<&'r Probability> {
        row.outcome.probability.as_ref()
    }

    #[inline]
    fn cell<'r>(row: &'r ResultRow, column: &Column) -> Cell<'r> {
        match column.access {
            Access::Status => row.outcome.status.cell(),
            Access::ResultRow(get, _) => get(row),
            _ => column.of_case(&row.case),
        }
    }

    fn parse<'a>(cells: impl Iterator<Item = (&'static Column, &'a str)>) -> Result<ResultRow<'a>, &'static str> {
        let limits = Limits { time: Duration::ZERO, nodes: None };
        let mut row = ResultRow { case: Case::BLANK, outcome: Outcome::default(), limits };
        for (column, text) in cells {
            let parsed = match column.access {
                Access::Case(_, set) => set(&mut row.case, text),
                Access::Status => CellValue::parse(text).map(|status| row.outcome.status = status),
                Access::ResultRow(_, set) => set(&mut row, text),
                Access::SampleRow(..) => None,
            };
            parsed.ok_or(column.name)?;
        }
        let is_whole = |it: &Probability| it.is_in_range() && !it.log10.is_nan() && it.percent <= 100;
        if row.outcome.probability.as_ref().is_none_or(is_whole) { Ok(row) } else { Err("probability") }
    }
}

pub(crate) struct Timings;

impl CsvSchema for Timings {
    type Row<'a> = SampleRow<'a>;

    const FILE: &'static str = "timings.csv";

    fn has(column: &Column) -> bool {
        !matches!(column.access, Access::ResultRow(..))
    }

    fn case<'r, 'a>(row: &'r Self::Row<'a>) -> &'r Case<'a> {
        &row.case
    }

    #[inline]
    fn cell<'r>(row: &'r SampleRow, column: &Column) -> Cell<'r> {
        match column.access {
            Access::Status => row.sample.status.cell(),
            Access::SampleRow(get, _) => get(row),
            _ => column.of_case(&row.case),
        }
    }

    fn parse<'a>(cells: impl Iterator<Item = (&'static Column, &'a str)>) -> Result<SampleRow<'a>, &'static str> {
        let mut row = SampleRow { case: Case::BLANK, sample: Sample::BLANK, run_id: "" };
        for (column, text) in cells {
            let parsed = match column.access {
                Access::Case(_, set) => set(&mut row.case, text),
                Access::Status => CellValue::parse(text).map(|status| row.sample.status = status),
                Access::SampleRow(_, set) => set(&mut row, text),
                Access::ResultRow(..) => None,
            };
            parsed.ok_or(column.name)?;
        }
        Ok(row)
    }
}

/// A column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Text,
    /// Text that other programs take for a number: a move order.
    Digits,
    Boolean,
    Integer,
    /// An integer whose every digit matters, however many there are.
    Count,
    Decimal,
}

/// A value that a column can hold.
trait CellValue<'a>: Sized {
    fn cell(&self) -> Cell<'a>;

    /// Reads a cell as knightsweep writes it.
    fn parse(text: &'a str) -> Option<Self>;
}

/// Implements [`CellValue`] for each type, given the function that makes its cell and the one that parses it.
macro_rules! cell_values {
    ($($type:ty => $cell:expr, $parse:expr;)+) => {$(
        impl<'a> CellValue<'a> for $type {
            #[inline]
            fn cell(&self) -> Cell<'a> {
                ($cell as fn(&Self) -> Cell<'a>)(self)
            }

            #[inline]
            fn parse(text: &'a str) -> Option<Self> {
                ($parse as fn(&'a str) -> Option<Self>)(text)
            }
        }
    )+};
}

cell_values! {
    u8 => |&number| number.into(), parsed;
    u32 => |&number| number.into(), parsed;
    u64 => |&number| number.into(), parsed;
    f64 => |&number| number.into(), decimal;
    bool => |&truth| truth.into(), |text| matches!(text, "TRUE" | "FALSE").then_some(text == "TRUE");
    &'a str => |&text| text.into(), Some;
    Cow<'static, str> => |text| Cell::Text(text.clone()), |text| Some(text.to_owned().into());
    Duration => |time| Cell::Float(time.as_nanos() as f64 / 1e9), |text| Self::try_from_secs_f64(parsed(text)?).ok();
    MoveOrder => |order| Cell::Code(Code::new(order.digits())), |text| Self::from_digits(text.as_bytes());
    Problem => |problem| problem.name().into(), Problem::named;
    StartKind => |start| start.into_str().into(), parsed;
    Status => |status| status.name().into(), parsed;
    super::CaseId => |id| Cell::Code(Code::new(id.ascii())), Id::from_ascii;
    super::InstanceId => |id| Cell::Code(Code::new(id.ascii())), Id::from_ascii;
    // A count that no `u64` holds is a cell of text.
    TourCount => |count| count.to_u64().map_or_else(|| count.to_string().into(), Cell::Int), parsed;
}

fn parsed<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn decimal(text: &str) -> Option<f64> {
    // Most times are whole, and integers are quicker to read.
    let whole = text.strip_suffix(".0").and_then(parsed::<u32>).map(f64::from);
    whole.or_else(|| parsed(text).filter(|number: &f64| !number.is_nan()))
}

impl<'a, T: CellValue<'a>> CellValue<'a> for Option<T> {
    fn cell(&self) -> Cell<'a> {
        self.as_ref().map_or(Cell::Empty, T::cell)
    }

    fn parse(text: &'a str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { T::parse(text).map(Some) }
    }
}
