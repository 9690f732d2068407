//! The cactus plot and the performance profile.

use std::collections::BTreeSet;

use super::{Figure, FigureSection, MAX_CURVES, SectionText, TIME, solver_series, thinned};
use crate::analysis::{Dataset, LineUp, Record, StepCurve, StepPoint, cactus, line_ups, profile};
use crate::report::draw::{Axis, Chart, ChartPoint, Join, Scale, Series, Style};
use crate::report::words::{capitalised, listed};
use crate::spell::counted;

/// The most steps on a curve: about one for every two pixels.
const MAX_STEPS: usize = 160;

/// Lesser line-ups with fewer instances are no curve. A live sweep has one for each instance in progress.
const MIN_INSTANCES: usize = 5;

/// Draws some instances, given their cases and their number.
type DrawLineUp = fn(&Dataset, &[&Record], usize) -> Option<Figure>;

pub(super) fn cactus_and_profile(data: &Dataset, solvable: &[&Record]) -> FigureSection {
    let text = SectionText {
        name: "instances",
        heading: "Over all instances",
        guide: "The cactus plot sorts each solver's solved instances by time: lower and further right is better, and the \
         virtual best takes each instance from whichever solver is fastest on it. The performance profile gives the \
         share of the solvable instances solved within a factor of the fastest time: higher is better. Several orders \
         or seeds count by their share of successes. Each figure holds the instances that all its solvers were given.",
    };
    let line_ups = line_ups(data, solvable);
    let shown =
        line_ups.iter().enumerate().filter(|(place, line_up)| *place == 0 || line_up.instances >= MIN_INSTANCES);
    let plots =
        shown.flat_map(|(_, line_up)| [cactus_plot as DrawLineUp, performance_profile].map(|plot| (plot, line_up)));
    FigureSection::of(text, plots.collect(), |(plot, LineUp { instances, records })| plot(data, records, *instances))
}

fn title(data: &Dataset, records: &[&Record], kind: &str, instances: usize) -> String {
    let problem = capitalised(data.question(records[0]).problem.name());
    format!("{problem}: {kind} of {}", counted(instances as u64, "instance"))
}

fn cactus_plot(data: &Dataset, records: &[&Record], instances: usize) -> Option<Figure> {
    let (series, notes) = series(data, records, cactus(data, records), |steps| {
        let start = steps.first().map(|step| ChartPoint::at(0.0, step.cost));
        start.into_iter().chain(steps.iter().map(|step| ChartPoint::at(step.solved, step.cost))).collect()
    });
    let x = Axis { label: "instances solved", column: "instances", scale: Scale::Count };
    let y = Axis { label: "CPU time for each", ..TIME };
    let title = title(data, records, "cactus plot", instances);
    Figure::of_chart(Chart { title, x, y, join: Join::StepsBefore, series }, "cactus".into(), notes)
}

fn performance_profile(data: &Dataset, records: &[&Record], instances: usize) -> Option<Figure> {
    let curves = profile(data, records, instances);
    if curves.len() < 2 {
        return None;
    }
    let end = 1.2 * curves.iter().filter_map(|curve| curve.points.last()).map(|step| step.cost).reduce(f64::max)?;
    let (series, notes) = series(data, records, curves, |steps| {
        let start = steps.first().filter(|step| step.cost > 1.0).map(|_| StepPoint { cost: 1.0, solved: 0.0 });
        let end = steps.last().map(|&last| StepPoint { cost: end, ..last });
        start.iter().chain(steps).chain(&end).map(|step| ChartPoint::at(step.cost, step.solved)).collect()
    });
    let x = Axis { label: "time as a multiple of the fastest solver's", column: "factor", scale: Scale::Log };
    let y = Axis { label: "solvable instances solved", column: "share", scale: Scale::Share };
    let title = title(data, records, "performance profile", instances);
    Figure::of_chart(Chart { title, x, y, join: Join::StepsAfter, series }, "profile".into(), notes)
}

/// The curves, thinned, with notes if that lost any step or a solver has no curve.
fn series(
    data: &Dataset,
    records: &[&Record],
    curves: Vec<StepCurve>,
    points: impl Fn(&[StepPoint]) -> Vec<ChartPoint>,
) -> (Vec<Series>, Vec<String>) {
    let mut absent = BTreeSet::from_iter(records.iter().map(|record| data.solver(record)));
    for solver in curves.iter().filter_map(|curve| curve.solver) {
        absent.remove(&solver);
    }
    let names = absent.iter().take(MAX_CURVES).map(|&solver| &data.solvers[solver]);
    let mut notes = Vec::new();
    if !absent.is_empty() {
        notes.push(format!("None was solved by {}.", listed(names)));
    }
    let mut is_thinned = false;
    let mut series = Vec::new();
    for StepCurve { solver, points: steps } in curves {
        let steps: Vec<_> = steps.chunk_by(|a, b| a.cost == b.cost).map(|tied| tied[tied.len() - 1]).collect();
        is_thinned |= steps.len() > MAX_STEPS;
        let points = points(&thinned(steps, MAX_STEPS));
        series.push(match solver {
            Some(solver) => solver_series(data, solver, points),
            None => Series { label: "virtual best".into(), style: Style::reference(), points },
        });
    }
    if is_thinned {
        notes.push(format!("Curves are thinned to {MAX_STEPS} steps."));
    }
    (series, notes)
}
