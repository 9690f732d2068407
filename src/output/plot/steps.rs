//! The cactus plot and the performance profile.

use itertools::Itertools;

use super::points::describe_case;
use super::thinning::{BEST, left_out};
use super::{Comments, Figure, Plot, PlotKind, thinned};
use crate::analysis::{
    Cases, Dataset, LineUp, Measure, Record, StepCurve, StepPoint, by_merit, cactus, group_by, line_ups, profile,
};
use crate::output::caveats::figure_notes;
use crate::output::draw::{Axis, Chart, ChartPanel, ChartPoint, Join, Series, Style, Unit};
use crate::output::words::{capitalised, listed};
use crate::record::Status;
use crate::solver::Problem;
use crate::text::table::{Cell, Table};
use crate::text::{InputError, counted, input_error};

/// The most steps on a curve: about one for every point of its width.
const MAX_STEPS: usize = 160;
/// The fewest instances for any line-up but the first to be drawn. A running sweep has many tiny line-ups.
const MIN_INSTANCES: usize = 5;
const MAX_PANELS: usize = 12;
/// The most solvers that a sentence names.
const MAX_NAMES: usize = 6;

/// The sets of solvable instances that were put to the same solvers, problem by problem.
pub(in crate::output) fn shown_line_ups<'a>(cases: &Cases<'a>) -> Vec<LineUp<'a>> {
    let mut shown = Vec::new();
    for problem in Problem::ALL {
        let line_ups = line_ups(cases.data, problem, cases.records.iter().copied()).into_iter().enumerate();
        shown.extend(line_ups.filter(|(index, it)| *index == 0 || it.instances >= MIN_INSTANCES).map(|(_, it)| it));
    }
    shown
}

pub(super) fn draw(plot: &Plot, cases: &Cases) -> Result<Figure, InputError> {
    let (data, is_cactus) = (cases.data, plot.kind == PlotKind::Cactus);
    let line_ups = shown_line_ups(cases);
    if let Some(number) = plot.line_up.filter(|&number| number > line_ups.len()) {
        return Err(input_error!("there is no line-up {number}; these cases have {}", line_ups.len()));
    }
    let (x, y, join, columns) = match is_cactus {
        true => (
            Axis { label: "instances solved".into(), unit: Unit::Whole, ..Axis::default() },
            Axis { label: "CPU time for each".into(), unit: Unit::Seconds, is_log: true, ..Axis::default() },
            Join::StepsBefore,
            ["instances", "seconds"],
        ),
        false => (
            Axis { label: "time as a multiple of the fastest solver's".into(), is_log: true, ..Axis::default() },
            Axis { label: "solvable instances solved".into(), unit: Unit::Share, ..Axis::default() },
            Join::StepsAfter,
            ["factor", "share"],
        ),
    };
    let (mut panels, mut comments) = (Vec::new(), Comments::on(data));
    let mut drawn = Vec::new();
    let mut table = Table::new(["series", columns[0], columns[1], "low", "high", "mark", "line_up"]);
    for (number, line_up) in (1..).zip(&line_ups).filter(|(number, _)| plot.line_up.is_none_or(|it| it == *number)) {
        if panels.len() == MAX_PANELS {
            comments.notes.push(format!("It shows {MAX_PANELS} of {} line-ups.", line_ups.len()));
            break;
        }
        let panel = LineUpPanel { data, line_up, is_cactus };
        let series = panel.series(plot.top.unwrap_or(Plot::DEFAULT_TOP), &mut comments);
        for (label, point) in series.iter().flat_map(|it| it.points.iter().map(|point| (it.label.as_str(), point))) {
            let cells = [label.into(), point.x.into(), point.y.into(), Cell::Empty, Cell::Empty, Cell::Empty];
            table.push(cells.into_iter().chain([(number as u64).into()]));
        }
        drawn.extend(&line_up.records);
        panels.extend((!series.is_empty()).then(|| ChartPanel { heading: panel.heading(), series }));
    }
    let title = match &mut panels[..] {
        [] if is_cactus => {
            return Err(input_error!("a cactus plot needs a solved case with a time, and there is none here"));
        }
        [] => {
            return Err(input_error!("a performance profile needs two solvers that solved some of the same instances"));
        }
        [only] => std::mem::take(&mut only.heading),
        _ => String::new(),
    };
    if is_cactus {
        table.make_whole(1);
    }
    comments.notes.extend(figure_notes(data, &drawn, true));
    comments.remarks.dedup();
    let (sheet, x, y) = (plot.sheet(title, &comments), plot.x.applied_to(x, "x")?, plot.y.applied_to(y, "y")?);
    Ok(Figure { scene: Chart { sheet, x, y, join, panels }.draw()?, points: table, is_flat: false, comments })
}

struct LineUpPanel<'a> {
    data: &'a Dataset,
    line_up: &'a LineUp<'a>,
    is_cactus: bool,
}

impl LineUpPanel<'_> {
    fn heading(&self) -> String {
        let problem = capitalised(self.data.problem(self.line_up.records[0]).name());
        let kind = if self.is_cactus { "cactus plot" } else { "performance profile" };
        format!("{problem}: {kind} of {}", counted(self.line_up.instances as u64, "instance"))
    }

    fn series(&self, limit: usize, comments: &mut Comments) -> Vec<Series> {
        let Self { data, line_up: line_up @ LineUp { solvers, .. }, is_cactus } = *self;
        let mut curves = if is_cactus { cactus(data, line_up) } else { profile(data, line_up) };
        if curves.len() < if is_cactus { 1 } else { 2 } {
            return Vec::new();
        }
        let absent =
            Vec::from_iter(solvers.iter().filter(|&&solver| curves.iter().all(|it| it.solver != Some(solver))));
        match absent.len() {
            0 => {}
            1..=MAX_NAMES => comments
                .notes
                .push(format!("None was solved by {}.", listed(absent.iter().map(|&&it| &data.solvers[it])))),
            count => comments.notes.push(format!("None was solved by {}.", counted(count as u64, "other solver"))),
        }
        self.keep_best(&mut curves, limit, comments);
        let end = 1.2 * curves.iter().filter_map(|curve| curve.points.last()).map(|step| step.cost).fold(1.0, f64::max);
        let series = |StepCurve { solver, points: mut steps }| {
            // Of steps at one cost, the last has their sum.
            steps.reverse();
            steps.dedup_by_key(|step| step.cost);
            steps.reverse();
            comments
                .remarks
                .extend((steps.len() > MAX_STEPS).then(|| format!("Curves are thinned to {MAX_STEPS} steps.")));
            let (label, style) = match solver {
                Some(solver) => (data.solvers[solver].clone(), Style::of_index(solver)),
                None => ("virtual best".into(), Style::reference()),
            };
            Series { points: self.points(&label, &thinned(steps, MAX_STEPS), end), label, style }
        };
        curves.into_iter().map(series).collect()
    }

    /// Drops all but the best solvers' curves. If any go, it gives those that stay, in order.
    fn keep_best(&self, curves: &mut Vec<StepCurve>, limit: usize, comments: &mut Comments) -> Option<Vec<usize>> {
        let solvers = Vec::from_iter(curves.iter().filter_map(|curve| curve.solver));
        if solvers.len() <= limit {
            return None;
        }
        let mut cases = group_by(self.line_up.records.iter().copied(), |record| record.solver());
        let cases = Vec::from_iter(solvers.iter().filter_map(|solver| cases.remove(solver)));
        let kept = by_merit(self.data, &cases, &Measure::Time)[..limit]
            .iter()
            .map(|&it| solvers[it])
            .sorted()
            .dedup()
            .collect_vec();
        curves.retain(|curve| curve.solver.is_none_or(|solver| kept.contains(&solver)));
        comments.notes.push(left_out(limit, solvers.len(), BEST));
        Some(kept)
    }

    /// A curve's points: one on the axis where it starts, then its steps, and for a profile a last one at `end`.
    fn points(&self, label: &str, steps: &[StepPoint], end: f64) -> Vec<ChartPoint> {
        let point = |cost, solved, tip| {
            let (x, y) = if self.is_cactus { (solved, cost) } else { (cost, solved) };
            ChartPoint { x, y: Some(y), spread: None, bound: false, tip }
        };
        let (first, last) = (steps[0], steps[steps.len() - 1]);
        let (before, after) = match self.is_cactus {
            true => (Some(point(first.cost, 0.0, String::new())), None),
            false => (
                (first.cost > 1.0).then(|| point(1.0, 0.0, String::new())),
                Some(point(end, last.solved, String::new())),
            ),
        };
        let steps = steps.iter().map(|step| point(step.cost, step.solved, self.tip(label, step)));
        before.into_iter().chain(steps).chain(after).collect()
    }

    fn tip(&self, label: &str, step: &StepPoint) -> String {
        let value = match self.is_cactus {
            true => format!("{} solved within {}", Unit::Plain.format(step.solved), Unit::Seconds.format(step.cost)),
            false => {
                format!("{} within a factor of {}", Unit::Share.format(step.solved), Unit::Plain.format(step.cost))
            }
        };
        let records = &self.line_up.records;
        let onwards = &records[records.partition_point(|record| record.instance_index < step.instance_index)..];
        let is_it = |record: &&&Record| record.solver() == step.solver as usize && record.status == Status::Solved;
        let case = onwards.iter().find(is_it).map_or(String::new(), |record| describe_case(self.data, record));
        format!("{label}: {value}\n{case}")
    }
}
