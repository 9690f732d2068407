//! The cactus plot and the performance profile.

use super::points::describe_case;
use super::thinning::{BEST, best_solvers, left_out};
use super::{Comments, Figure, Plot, PlotKind, thinned};
use crate::analysis::{Cases, Dataset, LineUp, Record, StepCurve, StepPoint, cactus, line_ups, profile};
use crate::output::caveats::figure_notes;
use crate::output::draw::{Axis, Chart, ChartPanel, ChartPoint, Join, Series, Style, Unit};
use crate::output::words::{capitalised, listed};
use crate::record::Status;
use crate::solver::Problem;
use crate::text::table::{Cell, Table, row};
use crate::text::{InputError, bail, counted};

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
        bail!("there is no line-up {number}; these cases have {}", line_ups.len());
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
            table.push(row![label, point.x, point.y, Cell::Empty, Cell::Empty, Cell::Empty, number]);
        }
        drawn.extend(&line_up.records);
        panels.extend((!series.is_empty()).then(|| ChartPanel { heading: panel.heading(), series }));
    }
    let title = match &mut panels[..] {
        [] if is_cactus => {
            bail!("a cactus plot needs a solved case with a time, and there is none here");
        }
        [] => {
            bail!("a performance profile needs two solvers that solved some of the same instances");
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
        format!("{problem}: {kind} of {}", counted(self.line_up.instances, "instance"))
    }

    fn series(&self, limit: usize, comments: &mut Comments) -> Vec<Series> {
        let Self { data, line_up: line_up @ LineUp { solvers, .. }, is_cactus } = *self;
        let mut curves = if is_cactus { cactus(data, line_up) } else { profile(data, line_up) };
        if curves.len() < if is_cactus { 1 } else { 2 } {
            return Vec::new();
        }
        let absent =
            Vec::from_iter(solvers.iter().filter(|&&solver| curves.iter().all(|it| it.solver != Some(solver))));
        let names = match absent.len() {
            ..=MAX_NAMES => listed(absent.iter().map(|&&solver| &data.solvers[solver])),
            count => counted(count, "other solver"),
        };
        comments.notes.extend((!absent.is_empty()).then(|| format!("None was solved by {names}.")));
        let drawn = line_up.records.iter().copied().filter(|record| !absent.contains(&&record.solver()));
        if let Some((best, all)) = best_solvers(data, drawn, limit) {
            curves.retain(|curve| curve.solver.is_none_or(|solver| best.contains(&solver)));
            comments.notes.push(left_out(limit, all, BEST));
        }
        let end = 1.2 * curves.iter().filter_map(|curve| curve.points.last()).map(|step| step.cost).fold(1.0, f64::max);
        let series = |StepCurve { solver, points: mut steps }| {
            // Of steps at one cost, the last has their sum.
            steps.reverse();
            steps.dedup_by_key(|step| step.cost);
            steps.reverse();
            if steps.len() > MAX_STEPS {
                comments.remarks.push(format!("Curves are thinned to {MAX_STEPS} steps."));
            }
            let (label, style) = match solver {
                Some(solver) => (data.solvers[solver].clone(), Style::of_index(solver)),
                None => ("virtual best".into(), Style::reference()),
            };
            Series { points: self.points(&label, &thinned(steps, MAX_STEPS), end), label, style }
        };
        curves.into_iter().map(series).collect()
    }

    /// A curve's points: one on the axis where it starts, then its steps, and for a profile a last one at `end`.
    fn points(&self, label: &str, steps: &[StepPoint], end: f64) -> Vec<ChartPoint> {
        let point = |cost, solved, tip| {
            let (x, y) = if self.is_cactus { (solved, cost) } else { (cost, solved) };
            ChartPoint { x, y: Some(y), spread: None, bound: false, tip }
        };
        let (first, last) = (steps[0], steps[steps.len() - 1]);
        let on_axis = if self.is_cactus { Some(first.cost) } else { (first.cost > 1.0).then_some(1.0) };
        let before = on_axis.map(|cost| point(cost, 0.0, String::new()));
        let after = (!self.is_cactus).then(|| point(end, last.solved, String::new()));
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
