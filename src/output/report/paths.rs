//! Pictures of a tour, and of a stuck walk of each solver that failed. A folder keeps no path, so cases are solved again.

use maud::{Markup, html};

use super::Report;
use crate::analysis::{Dataset, Record, SolverKind, group_by};
use crate::experiment::Replayer;
use crate::output::draw::interactive_svg;
use crate::output::draw_case;
use crate::output::export::has_path;
use crate::output::replay::show_command;
use crate::record::Status;

/// A larger or slower case would hold up the report, and its picture would be a blur.
const MAX_SQUARES: u64 = 40_000;
const MAX_SECONDS: f64 = 2.0;
/// The tour that is shown is the one nearest to the chessboard in size.
const BEST_SQUARES: u64 = 64;
const MAX_BYTES: usize = 500_000;

pub(super) fn is_drawable(data: &Dataset, record: &Record) -> bool {
    let is_quick = data.instance(record).squares <= MAX_SQUARES && record.seconds().unwrap_or(0.0) <= MAX_SECONDS;
    has_path(data, record) && is_quick
}

pub(super) fn paths(report: &Report, replayer: &mut Replayer) -> Markup {
    let data = report.data;
    let may_run = |record: &&Record| {
        report.runs_programs || !matches!(data.solver_kinds[record.solver()], SolverKind::Program(_))
    };
    let drawable = || data.records.iter().filter(|record| is_drawable(data, record)).filter(may_run);
    let squares = |record: &&Record| data.instance(record).squares;
    let tours = drawable().filter(|record| record.status == Status::Solved);
    let tour = tours.min_by_key(|record| squares(record).abs_diff(BEST_SQUARES));
    let stuck = drawable().filter(|record| record.status == Status::GaveUp && data.is_solvable(record));
    let stuck =
        group_by(stuck, |record| record.solver()).into_values().filter_map(|own| own.into_iter().min_by_key(squares));
    let (mut figures, mut room) = (Vec::new(), MAX_BYTES);
    let mut records = tour.into_iter().chain(stuck).peekable();
    while let Some(record) = records.next_if(|_| room > 0) {
        figures.extend(figure(report, record, replayer).inspect(|figure| room = room.saturating_sub(figure.0.len())));
    }
    html! {
        @if !figures.is_empty() {
            h3 { "A tour, and where walks stuck" }
            p {
                "One tour, and the smallest solvable case on which each solver gave up. A path runs from dark to light."
                @if records.peek().is_some() { " To stay small, the report leaves out the last solvers." }
            }
            .figures.paths { @for figure in &figures { (figure) } }
        }
    }
}

/// None if the case no longer ends as its row says.
fn figure(report: &Report, record: &Record, replayer: &mut Replayer) -> Option<Markup> {
    let data = report.data;
    let mut shown = data.row(record);
    let (path, board) = replayer.path(&shown).ok()?;
    shown.case.variant.solver = &data.solvers[record.solver()];
    let scene = draw_case(&shown, board, Some(&path), None).ok()?;
    let command = show_command(report.folder, &data.case(record));
    Some(html! { figure { (interactive_svg(&scene)) figcaption { code { (super::command(&command)) } } } })
}
