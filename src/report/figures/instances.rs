//! The cactus plot and the performance profile.

use std::collections::BTreeSet;

use super::{Figure, MAX_CURVES, Section, TIME, solver_series, thinned};
use crate::analysis::{Dataset, Record, Steps, cactus, line_ups, profile};
use crate::report::draw::{Axis, Chart, Join, Point, Scale, Series, Style};
use crate::report::words::{capitalised, listed};
use crate::spell::counted;

/// The most steps on a curve: about one for every two pixels.
const MAX_STEPS: usize = 160;

/// Lesser line-ups with fewer instances are no curve. A live sweep has one for each instance in progress.
const MIN_INSTANCES: usize = 5;

/// Draws some instances, given their cases and their number.
type Plot = fn(&Dataset, &[&Record], usize) -> Option<Figure>;

pub(super) fn cactus_and_profile(data: &Dataset, solvable: &[&Record]) -> Section {
    let words = [
        "instances",
        "Over all instances",
        "The cactus plot sorts each solver's solved instances by time: lower and further right is better, and the \
         virtual best takes each instance from whichever solver is fastest on it. The performance profile gives the \
         share of the solvable instances solved within a factor of the fastest time: higher is better. Several orders \
         or seeds count by their share of successes. Each figure holds the instances that all its solvers were given.",
    ];
    let line_ups = line_ups(data, solvable);
    let shown =
        line_ups.iter().enumerate().filter(|(place, (instances, _))| *place == 0 || *instances >= MIN_INSTANCES);
    let plots = shown.flat_map(|(_, line_up)| [cactus_plot as Plot, performance_profile].map(|plot| (plot, line_up)));
    Section::of(words, plots.collect(), |(plot, (instances, records))| plot(data, records, *instances))
}

fn title(data: &Dataset, records: &[&Record], kind: &str, instances: usize) -> String {
    let problem = capitalised(data.question(records[0]).problem.name());
    format!("{problem}: {kind} of {}", counted(instances as u64, "instance"))
}

fn cactus_plot(data: &Dataset, records: &[&Record], instances: usize) -> Option<Figure> {
    let (series, notes) = series(data, records, cactus(data, records), |steps| {
        let start = steps.first().map(|&(seconds, _)| Point::at(0.0, seconds));
        start.into_iter().chain(steps.iter().map(|&(seconds, solved)| Point::at(solved, seconds))).collect()
    });
    let x = Axis { label: "instances solved", column: "instances", scale: Scale::Count };
    let y = Axis { label: "CPU time for each", ..TIME };
    let title = title(data, records, "cactus plot", instances);
    Figure::of_chart(Chart { title, x, y, join: Join::StepsBefore, series }, "cactus".into(), notes)
}

fn performance_profile(data: &Dataset, records: &[&Record], instances: usize) -> Option<Figure> {
    let curves = Some(profile(data, records, instances)).filter(|curves| curves.len() > 1)?;
    let end = 1.2 * curves.iter().filter_map(|curve| curve.points.last()).map(|step| step.0).reduce(f64::max)?;
    let (series, notes) = series(data, records, curves, |steps| {
        let start = steps.first().filter(|step| step.0 > 1.0).map(|_| (1.0, 0.0));
        let end = steps.last().map(|&(_, share)| (end, share));
        start.iter().chain(steps).chain(&end).map(|&(factor, share)| Point::at(factor, share)).collect()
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
    curves: Vec<Steps>,
    points: impl Fn(&[(f64, f64)]) -> Vec<Point>,
) -> (Vec<Series>, Vec<String>) {
    let mut absent = BTreeSet::from_iter(records.iter().map(|record| data.solver(record)));
    absent.retain(|&solver| curves.iter().all(|curve| curve.solver != Some(solver)));
    let names = absent.iter().take(MAX_CURVES).map(|&solver| &data.solvers[solver]);
    let absent = (!absent.is_empty()).then(|| format!("None was solved by {}.", listed(names)));
    let mut is_thinned = false;
    let series = curves.into_iter().map(|Steps { solver, points: steps }| {
        let steps: Vec<_> = steps.chunk_by(|a, b| a.0 == b.0).map(|tied| tied[tied.len() - 1]).collect();
        is_thinned |= steps.len() > MAX_STEPS;
        let points = points(&thinned(steps, MAX_STEPS));
        match solver {
            Some(solver) => solver_series(data, solver, points),
            None => Series { label: "virtual best".into(), style: Style::reference(), points },
        }
    });
    let series = series.collect();
    (
        series,
        absent.into_iter().chain(is_thinned.then(|| format!("Curves are thinned to {MAX_STEPS} steps."))).collect(),
    )
}
