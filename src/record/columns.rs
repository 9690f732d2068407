//! Rows to cells and back. The columns are a promise: add new ones only at the end.

use std::str::FromStr;
use std::time::Duration;

use super::{Case, Instance, Outcome, ResultRow, Sample, SampleRow, StartKind, Status, Variant};
use crate::answer::Probability;
use crate::board::{MoveOrder, Square};
use crate::case::{Limits, Problem};
use crate::table::Cell;

const CASE_COLUMNS: &str = "case_id,instance_id,problem,board_shape,rows,cols,squares,board_seed,start,start_row,\
                            start_col,k,closed,solver,order,seed,status";

/// A row of one of the CSVs.
pub(crate) trait Row<'a>: Sized {
    /// The columns after the case's.
    const OWN_COLUMNS: &'static str;

    fn columns() -> impl Iterator<Item = &'static str> {
        CASE_COLUMNS.split(',').chain(Self::OWN_COLUMNS.split(','))
    }

    fn case(&self) -> &Case<'a>;

    /// Hands over each cell, in the order of the columns.
    fn cells(&self, put: &mut impl FnMut(Cell));

    /// The row as an object, with a field for each column in their order.
    fn json_fields(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut values = Vec::new();
        self.cells(&mut |cell| values.push(cell.json()));
        Self::columns().map(String::from).zip(values).collect()
    }

    /// Reads the cells back. On a fault, the last cell taken is the bad one.
    fn parse(cells: &mut impl Iterator<Item = &'a str>) -> Option<Self>;
}

impl<'a> Row<'a> for ResultRow<'a> {
    const OWN_COLUMNS: &'static str = "probability,log10_probability,percent,std_error,visited,tour_exists,tours,\
                                       nodes,node_limit,time_limit_s,detail";

    fn case(&self) -> &Case<'a> {
        &self.case
    }

    fn cells(&self, put: &mut impl FnMut(Cell)) {
        let Self { case, outcome, limits } = self;
        let probability = outcome.probability.as_ref();
        put_case(case, outcome.status, put);
        put(probability.map(|p| p.value).into());
        put(probability.map(|p| p.log10).into());
        put(probability.map(|p| u32::from(p.percent)).into());
        put(probability.and_then(|p| p.std_error).into());
        put(outcome.visited.into());
        put(outcome.tour_exists.into());
        put(outcome.tours.into());
        put(outcome.nodes.into());
        put(limits.nodes.into());
        put((limits.time.as_nanos() as f64 / 1e9).into());
        put(outcome.detail.as_ref().into());
    }

    fn parse(cells: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        let (case, status) = take_case(cells)?;
        let (value, log10, percent, std_error) = (maybe(cells)?, maybe(cells)?, maybe(cells)?, maybe(cells)?);
        let probability = match value {
            Some(value) => Some(Probability { log10: log10?, percent: percent?, std_error, ..f64::into(value) }),
            None => None,
        };
        let (visited, tour_exists, tours, nodes) = (maybe(cells)?, truth(cells)?, maybe(cells)?, maybe(cells)?);
        let limits = Limits { nodes: maybe(cells)?, time: Duration::try_from_secs_f64(take(cells)?).ok()? };
        let detail = cells.next()?.to_owned().into();
        Some(Self {
            case,
            outcome: Outcome { status, probability, visited, tour_exists, tours, nodes, detail },
            limits,
        })
    }
}

impl<'a> Row<'a> for SampleRow<'a> {
    const OWN_COLUMNS: &'static str = "repetition,iterations,wall_ns,cpu_ns,run_id";

    fn case(&self) -> &Case<'a> {
        &self.case
    }

    fn cells(&self, put: &mut impl FnMut(Cell)) {
        put_case(&self.case, self.status, put);
        put(self.sample.repetition.into());
        put(self.sample.iterations.into());
        put(self.sample.wall_ns.into());
        put(self.sample.cpu_ns.into());
        put(self.run_id.into());
    }

    fn parse(cells: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        let (case, status) = take_case(cells)?;
        let sample =
            Sample { repetition: take(cells)?, iterations: take(cells)?, wall_ns: take(cells)?, cpu_ns: take(cells)? };
        Some(Self { case, status, sample, run_id: cells.next()? })
    }
}

fn put_case(Case { id, instance_id, instance, variant }: &Case, status: Status, put: &mut impl FnMut(Cell)) {
    put(str::from_utf8(&id.ascii()).ok().into());
    put(str::from_utf8(&instance_id.ascii()).ok().into());
    put(instance.problem.name().into());
    put(instance.board_shape.into());
    put(instance.rows.into());
    put(instance.cols.into());
    put(instance.squares.into());
    put(instance.board_seed.into());
    put(instance.start.name().into());
    put(instance.square.row.into());
    put(instance.square.col.into());
    put(instance.k.into());
    put(instance.closed.into());
    put(variant.solver.into());
    put(variant.order.map(MoveOrder::digits).as_ref().and_then(|digits| str::from_utf8(digits).ok()).into());
    put(variant.seed.into());
    put(status.name().into());
}

fn take_case<'a>(cells: &mut impl Iterator<Item = &'a str>) -> Option<(Case<'a>, Status)> {
    let (id, instance_id) = (take(cells)?, take(cells)?);
    let instance = Instance {
        problem: named(cells, Problem::ALL, Problem::name)?,
        board_shape: cells.next()?,
        rows: take(cells)?,
        cols: take(cells)?,
        squares: take(cells)?,
        board_seed: maybe(cells)?,
        start: named(cells, StartKind::ALL, StartKind::name)?,
        square: Square::new(take(cells)?, take(cells)?),
        k: maybe(cells)?,
        closed: truth(cells)?,
    };
    let variant = Variant {
        solver: cells.next()?,
        order: optional(cells, |digits| MoveOrder::from_digits(digits.as_bytes()))?,
        seed: maybe(cells)?,
    };
    Some((Case { id, instance_id, instance, variant }, named(cells, Status::ALL, Status::name)?))
}

fn take<'a, T: FromStr>(cells: &mut impl Iterator<Item = &'a str>) -> Option<T> {
    cells.next()?.parse().ok()
}

/// A cell that may be empty. The outer `None` is a fault.
fn optional<'a, T>(cells: &mut impl Iterator<Item = &'a str>, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
    match cells.next()? {
        "" => Some(None),
        cell => read(cell).map(Some),
    }
}

fn maybe<'a, T: FromStr>(cells: &mut impl Iterator<Item = &'a str>) -> Option<Option<T>> {
    optional(cells, |cell| cell.parse().ok())
}

fn truth<'a>(cells: &mut impl Iterator<Item = &'a str>) -> Option<Option<bool>> {
    optional(cells, |cell| matches!(cell, "TRUE" | "FALSE").then(|| cell == "TRUE"))
}

fn named<'a, T: Copy, const N: usize>(
    cells: &mut impl Iterator<Item = &'a str>,
    all: [T; N],
    name: fn(T) -> &'static str,
) -> Option<T> {
    let cell = cells.next()?;
    all.into_iter().find(|&value| name(value) == cell)
}
