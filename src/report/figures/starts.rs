//! Heat maps over the start squares of a board.

use super::probability::{FAINT, LOG_PROBABILITY, PROBABILITY, best_answer};
use super::{Figure, FigureSection, MAX_PANELS, SectionText, TIME, by_shape, thinned};
use crate::analysis::stats::Mean;
use crate::analysis::{BriefAnswer, CaseCounts, Dataset, Record, group_by};
use crate::board::Square;
use crate::case::Problem;
use crate::record::{StartKind, Status};
use crate::report::draw::{Axis, Heat, HeatMap, Scale};
use crate::report::words::{conditions, describe_board};
use crate::table::{Cell, Table};

/// The most cells along a side. Larger boards are shown in blocks of squares.
const MAX_CELLS: u32 = 64;
const MAX_BOARDS_PER_SHAPE: usize = 3;
const SUCCESS: Axis = Axis { label: "cases that found a tour", column: "success_rate", scale: Scale::Share };
const NODES: Axis = Axis { label: "nodes to find a tour", column: "nodes", scale: Scale::LogCount };

pub(super) fn heat_maps(data: &Dataset, records: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "by-start",
        heading: "By start square",
        guide: "A choice of the boards that were run from every start, the largest of each shape among them. Each map has \
         its own scale. A square that is not on the board, or has no result, is white.",
    };
    let everywhere: Vec<_> =
        records.iter().copied().filter(|record| data.instance(record).start == StartKind::All).collect();
    // A probability or a count is the same by every solver, while the search for a tour is each one's own.
    let searcher = |record: &&Record| (data.question(record).problem == Problem::Tour).then(|| data.solver(record));
    let shapes = by_shape(data, &everywhere);
    let maps_per_board = group_by(everywhere, searcher).len();
    let boards_per_shape = (MAX_PANELS / (shapes.len() * maps_per_board).max(1)).clamp(1, MAX_BOARDS_PER_SHAPE);

    let board = |record: &&Record| {
        let instance = data.instance(record);
        (instance.squares, data.question(record).board, instance.k)
    };
    let boards = shapes.into_iter().flat_map(|shape| {
        let mut boards: Vec<_> = group_by(shape.records, board).into_values().collect();
        // Nothing tells the starts apart before the first move, or on a board without a tour.
        boards.retain(|records| {
            records.iter().any(|record| data.is_solvable(record) && data.instance(record).k != Some(0))
        });
        thinned(boards, boards_per_shape)
    });
    let maps = boards.flat_map(|records| group_by(records, searcher).into_values()).collect();
    FigureSection::of(text, maps, |records| heat_map(data, records))
}

type Measure = fn(&Dataset, &[&Record]) -> Option<Heat>;

/// What tells the starts of a board apart. For tours that is no time, unless nodes are lacking: a greedy solver does
/// the same work from every start, so its times would map only noise.
fn measure(data: &Dataset, records: &[&Record], in_blocks: bool) -> (Axis, Measure) {
    let first = records[0];
    let is_faint = |record: &&Record| best_answer(data, &[record]).is_none_or(|chance| chance.log10 < FAINT);
    let is_pooled = in_blocks || records.iter().filter(|record| record.question == first.question).count() > 1;
    let mut work = records.iter().filter(|record| record.status == Status::Solved).map(|record| data.nodes(record));
    let has_failures = records.iter().any(|record| data.is_solvable(record) && !record.is_decided());
    match data.question(first).problem {
        Problem::Probability if records.iter().all(is_faint) => {
            (LOG_PROBABILITY, |data, records| mean(data, records, |record| Some(best_answer(data, &[record])?.log10)))
        }
        Problem::Probability => {
            (PROBABILITY, |data, records| mean(data, records, |record| Some(best_answer(data, &[record])?.value)))
        }
        Problem::Count => (Axis { label: "tours", column: "tours", scale: Scale::Count }, |data, records| {
            mean(data, records, |record| {
                if let BriefAnswer::Tours(tours) = data.answer(record) { Some(tours as f64) } else { None }
            })
        }),
        Problem::Tour if is_pooled && has_failures => (SUCCESS, success),
        Problem::Tour => match work.next() {
            Some(None) => (TIME, |data, records| effort(data, records, Record::seconds)),
            Some(some) if work.any(|other| other != some) => {
                (NODES, |data, records| effort(data, records, |record| data.nodes(record).map(|nodes| nodes as f64)))
            }
            _ if is_pooled => (SUCCESS, success),
            _ => (NODES, |data, records| effort(data, records, |_| None)),
        },
    }
}

/// The mean of the answers, leaving out sampled ones if any is computed.
fn mean(data: &Dataset, records: &[&Record], answer: impl Fn(&Record) -> Option<f64>) -> Option<Heat> {
    let is_sampled = |record: &&Record| matches!(data.answer(record), BriefAnswer::Probability { sampled: true, .. });
    let decided = group_by(records.iter().copied().filter(|record| record.is_decided()), is_sampled);
    let Some(best) = decided.into_values().next() else {
        return Some(if records.iter().any(|record| record.status.is_limit()) { Heat::Limited } else { Heat::Failed });
    };
    let values: Mean = best.into_iter().filter_map(answer).filter(|value| value.is_finite()).collect();
    Some(values.value().map_or(Heat::Impossible, Heat::Value))
}

fn success(data: &Dataset, records: &[&Record]) -> Option<Heat> {
    Some(CaseCounts::of(data, records).success_rate().map_or(Heat::Impossible, Heat::Value))
}

/// The geometric mean of some cost of a cell's tours, or why it has none. A cost that tells nothing is none.
fn effort(data: &Dataset, records: &[&Record], cost: impl Fn(&Record) -> Option<f64>) -> Option<Heat> {
    let solvable = || records.iter().copied().filter(|record| data.is_solvable(record));
    Some(match solvable().find(|record| !record.is_decided()) {
        Some(record) if record.status.is_limit() => Heat::Limited,
        Some(_) => Heat::Failed,
        None if solvable().next().is_none() => Heat::Impossible,
        None if records.len() == 1 => cost(records[0]).map_or(Heat::Solved, Heat::Value),
        None => {
            let logs: Mean = solvable().filter_map(cost).map(f64::ln).collect();
            logs.value().map_or(Heat::Solved, |log| Heat::Value(log.exp()))
        }
    })
}

fn heat_map(data: &Dataset, records: Vec<&Record>) -> Option<Figure> {
    let instance = data.instance(records[0]);
    let mut subject = describe_board(&instance) + &conditions(&instance);
    if instance.problem == Problem::Tour {
        subject = format!("{} on {subject}", data.variant(records[0]).solver);
    }
    let block = instance.rows.max(instance.cols).div_ceil(MAX_CELLS);
    let (value, heat) = measure(data, &records, block > 1);
    let cell = |record: &&Record| {
        let Square { row, col } = data.instance(record).square;
        Square::new(row - row % block, col - col % block)
    };
    let cells: Vec<_> =
        group_by(records, cell).into_iter().filter_map(|(at, records)| Some((at, heat(data, &records)?))).collect();
    if !cells.iter().any(|(_, heat)| matches!(heat, Heat::Value(_) | Heat::Solved)) {
        return None;
    }

    let mut points = Table::new(["start_row", "start_col", value.column, "mark"]);
    for &(at, heat) in &cells {
        let (number, mark) = match heat {
            Heat::Value(number) => (number.into(), Cell::Empty),
            Heat::Solved => (Cell::Empty, "solved".into()),
            Heat::Impossible => (Cell::Empty, "impossible".into()),
            Heat::Limited => (Cell::Empty, "limited".into()),
            Heat::Failed => (Cell::Empty, "failed".into()),
        };
        points.push([at.row.into(), at.col.into(), number, mark]);
    }
    if matches!(value.scale, Scale::Count | Scale::LogCount) {
        points.make_whole(2);
    }
    let mut notes = Vec::new();
    if block > 1 {
        notes.push(format!("Each cell merges {block}x{block} squares."));
    }
    let map = HeatMap { title: subject.clone(), value, rows: instance.rows, cols: instance.cols, block, cells };
    Some(Figure { subject, notes, svg: map.draw(), points })
}
