//! A map of where the walks that gave up ended, with a panel for each solver.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::labels::{caption, cell, title};
use super::points::{MAX_PANELS, describe_case};
use super::thinning::{BEST, best_solvers};
use super::{Comments, Figure, Plot};
use crate::analysis::{Cases, Dataset, Factor, Levels, Record, group_by, split_by_all};
use crate::board::{Shape, Sides, Square};
use crate::output::draw::{Axis, FigureSheet, Heat, HeatCell, HeatMap, HeatPanel, Unit};
use crate::record::{Instance, Status};
use crate::solver::Problem;
use crate::text::table::{Table, row};
use crate::text::{InputError, bail, counted, grouped};

/// Boards of one size have a cell for each square, up to this many along a side.
const MAX_EXACT_SIDE: u32 = 300;
/// Otherwise the map has at most this many cells along a side, which is few enough for the counts to show a pattern.
const MAX_SCALED_SIDE: u32 = 24;
/// A larger board's outline is taken from a board of the same shape with at most this many squares along a side.
const MAX_OUTLINED_SIDE: u32 = 1000;

pub(super) fn draw(plot: &Plot, cases: &Cases) -> Result<Figure, InputError> {
    let data = cases.data;
    let mut comments = Comments::on(data);
    let cases = counted_walks(plot, cases, &mut comments)?;
    let solvers = Levels::new(&cases, &Factor::named("solver", data)?)?;
    let facets = Levels::new(&cases, &Factor::named(plot.facet.as_deref().unwrap_or("none"), data)?)?;
    let mut groups = split_by_all(&cases, &[&facets.factor, &solvers.factor])?;
    if let Some((best, all)) = best_solvers(data, cases.records.iter().copied(), plot.top.unwrap_or(MAX_PANELS)) {
        groups.retain(|group| best.contains(&group.records[0].solver()));
        comments.notes.push(format!("It shows {} of {} solvers, {BEST}.", best.len(), grouped(all)));
    }
    if groups.len() > MAX_PANELS {
        let panels = grouped(groups.len());
        bail!("the map would have {panels} panels, past the limit of {MAX_PANELS}; use --top or --where");
    }
    let grid = MapGrid::of(&cases);
    if grid.is_scaled {
        comments.notes.push(format!("Each board is scaled to {} by {} cells.", grid.rows, grid.cols));
    }

    let has_facet = !facets.all[0].keys.is_empty() && !facets.factor.is_solver();
    let facet_column = has_facet.then_some(facets.factor.name.as_str());
    let mut points = Table::new(["solver", "row", "col", "cases"].into_iter().chain(facet_column));
    let mut panels = Vec::new();
    for group in &groups {
        let first = group.records[0];
        let (solver, facet) = (data.variant(first).solver, facets.index_of(data, first));
        let ends = grid.ends(group);
        for (at, walks) in &ends {
            let count = row![solver, at.row, at.col, walks.len()];
            points.push(count.into_iter().chain(has_facet.then(|| cell(data, &facets, facet, first))));
        }
        let shown = &data.solvers[first.solver()];
        let name = if has_facet { format!("{shown}, {}", caption(data, &facets, facet)) } else { shown.into() };
        let stuck: usize = ends.values().map(Vec::len).sum();
        let heading = format!("{name}: {} of {}", grouped(stuck), grouped(group.records.len()));
        panels.push(HeatPanel { heading, cells: grid.cells(group, &ends), best: None });
    }

    let axis = |label: &str, cells: u32| Axis {
        label: if grid.is_scaled { format!("{label}, scaled") } else { label.into() },
        names: (0..cells).map(|line| line.to_string()).collect(),
        ..Axis::default()
    };
    let fill = Axis { label: "walks that ended here".into(), unit: Unit::Whole, ..Axis::default() };
    let sheet = plot.sheet(title(data, cases.instances(), Some("stuck walks".into())), &comments);
    let solvers_shown = groups.iter().map(|group| group.records[0].solver()).unique().count();
    let map = HeatMap {
        sheet: FigureSheet { panels_per_group: if has_facet { solvers_shown } else { 1 }, ..sheet },
        x: plot.x.applied_to(axis("column", grid.cols), "x")?,
        y: plot.y.applied_to(axis("row", grid.rows), "y")?,
        fill: plot.fill.applied_to(fill, "fill")?,
        is_board: true,
        has_words: [false; 2],
        panels,
    };
    Ok(Figure { scene: map.draw()?, points, comments, is_flat: false })
}

/// Whether a case gave up on a square that the folder has recorded.
pub(in crate::output) fn is_stuck(record: &Record) -> bool {
    record.status == Status::GaveUp && record.last_square().is_some()
}

/// The tour cases that the map speaks of. Every walk gets stuck where there is no tour, so such instances are left out,
/// unless they are asked for or there is no other stuck walk.
fn counted_walks<'a>(plot: &Plot, cases: &Cases<'a>, comments: &mut Comments) -> Result<Cases<'a>, InputError> {
    const UNRECORDED: &str = "an earlier release kept no last square; `run --retry gave_up` finds them";
    let data = cases.data;
    let tours = cases.filter(|record| data.problem(record) == Problem::Tour);
    let solvable = tours.filter(|record| data.is_solvable(record));
    let has_stuck = |cases: &Cases| cases.records.iter().any(|record| is_stuck(record));
    let shown = if plot.with_impossible || !has_stuck(&solvable) { tours.clone() } else { solvable };

    let is_unrecorded =
        |record: &&&Record| record.status == Status::GaveUp && record.visited().is_some() && !is_stuck(record);
    match (shown.records.iter().filter(is_unrecorded).count() as u64, has_stuck(&shown)) {
        (0, false) => bail!("no walk gave up here, so there is nothing to map"),
        (_, false) => bail!("walks gave up here, but {UNRECORDED}"),
        (0, true) => {}
        (walks, true) => {
            comments.notes.push(format!("It lacks {}, of which {UNRECORDED}.", counted(walks, "stuck walk")))
        }
    }
    let impossible = (tours.instances().count() - shown.instances().count()) as u64;
    if impossible > 0 {
        comments.remarks.push(format!("It leaves out {} with no tour.", counted(impossible, "instance")));
    } else if shown.records.iter().any(|record| !data.is_solvable(record)) {
        comments.notes.push("It includes instances that have no tour.".into());
    }
    Ok(shown)
}

/// The cells of the map, which all the panels share.
#[derive(Clone, Copy)]
struct MapGrid<'a> {
    data: &'a Dataset,
    rows: u32,
    cols: u32,
    is_scaled: bool,
}

impl<'a> MapGrid<'a> {
    fn of(cases: &Cases<'a>) -> Self {
        let sides = || cases.instances().map(|record| cases.data.instance(record)).map(|it| (it.rows, it.cols));
        let (rows, cols) = sides().fold((1, 1), |most, sides| (sides.0.max(most.0), sides.1.max(most.1)));
        let is_scaled = !sides().all_equal() || rows.max(cols) > MAX_EXACT_SIDE;
        let [rows, cols] = [rows, cols].map(|side| if is_scaled { side.min(MAX_SCALED_SIDE) } else { side });
        Self { data: cases.data, rows, cols, is_scaled }
    }

    /// The cell that holds the middle of a square, on a board with these sides.
    fn cell_of(self, square: Square, (rows, cols): (u32, u32)) -> Square {
        let scaled = |at: u32, side: u32, cells: u32| {
            let cell = (2 * u64::from(at) + 1) * u64::from(cells) / (2 * u64::from(side.max(1)));
            cell.min(u64::from(cells) - 1) as u32
        };
        Square::new(scaled(square.row, rows, self.rows), scaled(square.col, cols, self.cols))
    }

    /// The stuck walks that ended in each cell.
    fn ends(self, cases: &Cases<'a>) -> BTreeMap<Square, Vec<&'a Record>> {
        group_by(cases.records.iter().copied().filter(|record| is_stuck(record)), |record| {
            let Instance { rows, cols, .. } = self.data.instance(record);
            self.cell_of(record.last_square().expect("a stuck walk has its last square"), (rows, cols))
        })
    }

    fn cells(self, cases: &Cases, ends: &BTreeMap<Square, Vec<&Record>>) -> Vec<HeatCell> {
        let at = |at: Square, heat, tip| HeatCell { x: at.col as usize, y: at.row as usize, heat, tip };
        let empty = self.outline(cases).into_iter().filter(|cell| !ends.contains_key(cell));
        let stuck = ends.iter().map(|(&cell, walks)| {
            let (count, example) = (counted(walks.len(), "walk"), describe_case(self.data, walks[0]));
            at(cell, Heat::Value(walks.len() as f64), format!("{cell}: {count}, such as\n{example}"))
        });
        empty.map(|cell| at(cell, Heat::Nothing, String::new())).chain(stuck).collect()
    }

    /// The cells that lie on the board, if the cases share a shape that needs no seed or file. Otherwise every cell.
    fn outline(self, cases: &Cases) -> Vec<Square> {
        let instances = || cases.instances().map(|record| self.data.instance(record));
        let name = instances().map(|instance| instance.board_shape).all_equal_value().unwrap_or_default();
        let shape = name.parse().ok().filter(|&shape: &Shape| !shape.is_seeded()).unwrap_or(Shape::Rect);
        let largest = instances().max_by_key(|instance| instance.squares).expect("a panel has a case");
        let [rows, cols] = [largest.rows, largest.cols].map(|side| side.clamp(1, MAX_OUTLINED_SIDE));
        let board = shape.board(Sides { rows, cols }, 0);
        let cells = (0..self.rows).cartesian_product(0..self.cols).map(Square::from);
        let whole = MapGrid { rows, cols, ..self };
        cells.filter(|&cell| board.contains(whole.cell_of(cell, (self.rows, self.cols)))).collect()
    }
}
