//! `--where`: a condition over the columns of a case.

use super::dimension::ALIASES;
use super::{Dataset, Dimension, Record};
use crate::board::{MoveOrder, Piece, Shape};
use crate::expr::{Filter, Number, Variable};
use crate::input::{InputError, normal_name, same_name};
use crate::record::{ResultRow, Status};
use crate::solver::SolverName;
use crate::table::Cell;

pub(crate) struct RowFilter {
    filter: Filter,
    text: String,
    /// The column behind each variable.
    columns: Vec<Dimension>,
}

impl RowFilter {
    pub fn parse(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let mut columns = Dimension::all(data);
        let mut names = Vec::from_iter(columns.iter().map(|column| column.name().to_lowercase()));
        for (alias, name) in ALIASES {
            columns.push(Dimension::named(name, data)?);
            names.push(alias.into());
        }
        let variables = Vec::from_iter(names.iter().zip(&columns).map(|(name, column)| match column.is_number() {
            true => Variable::Number(name),
            false => Variable::Text(name),
        }));
        let mut filter = Filter::with_decimals(text, &variables).map_err(|mistake| mistake.explain(text))?;
        filter.respell(&|place, text| {
            // `shape` has no number, so a shape with one can only mean the whole name.
            let is_whole_shape = names[place] == "shape" && text.contains(':');
            let whole = names.iter().position(|name| is_whole_shape && name == Dimension::BOARD_SHAPE);
            let place = whole.unwrap_or(place);
            (place, stored_spelling(&names[place], text, data).unwrap_or_else(|| text.into()))
        });
        Ok(Self { filter, text: text.into(), columns })
    }

    /// Whether it names a column that is known only once the samples have been read.
    pub fn needs_samples(&self) -> bool {
        self.columns.iter().enumerate().any(|(place, column)| column.is_sampled() && self.filter.reads(place))
    }

    pub fn keeps(&self, data: &Dataset, record: &Record, row: &ResultRow) -> Result<bool, InputError> {
        let cell = |place: usize| self.columns[place].cell(data, record, row);
        let number = |place| match cell(place) {
            Cell::Int(number) => Some(Number::Integer(number.into())),
            Cell::Float(number) => Some(Number::Decimal(number)),
            Cell::Text(large_count) => Number::parse(&large_count, true).ok(),
            _ => None,
        };
        let is_text = |place, wanted: &str| match cell(place) {
            Cell::Text(text) => text.eq_ignore_ascii_case(wanted),
            cell => cell.spell(|text| text.eq_ignore_ascii_case(wanted)),
        };
        self.filter.holds_for(&number, &is_text).map_err(|mistake| mistake.explain(&self.text))
    }
}

/// How the CSVs spell a value that is typed as a config would have it.
fn stored_spelling(column: &str, text: &str, data: &Dataset) -> Option<String> {
    let solvers = || data.solvers.iter().map(|solver| SolverName::of(solver));
    match column {
        "board_shape" => Some(text.parse::<Shape>().ok()?.to_string()),
        "shape" => {
            let shape = text.parse::<Shape>().map_or_else(|_| normal_name(text), |shape| shape.to_string());
            shape.split(':').next().map(Into::into)
        }
        "solver" | "family" => {
            let typed = SolverName::of(text);
            let exact = solvers().find(|known| known.without_params == typed.without_params);
            let known =
                exact.or_else(|| solvers().find(|known| same_name(known.without_params, typed.without_params)))?;
            Some(format!("{}{}", known.without_params, typed.setting().ok()?))
        }
        "order" => Some(text.parse::<MoveOrder>().ok()?.to_string()),
        "piece" => Some(text.parse::<Piece>().ok()?.to_string()),
        "status" => Status::ALL.into_iter().map(Status::name).find(|name| same_name(name, text)).map(Into::into),
        "start" => Some(normal_name(text)),
        _ => None,
    }
}
