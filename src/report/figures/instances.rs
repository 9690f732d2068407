//! The cactus plot and the performance profile.

use super::{Figure, Section, TIME, solver_series, thinned};
use crate::analysis::{Dataset, Steps, cactus, profile};
use crate::case::Problem;
use crate::report::draw::{Axis, Chart, Join, Point, Scale, Series, Style};
use crate::report::words::capitalised;

/// The most steps on a curve: about one for every two pixels.
const MAX_STEPS: usize = 160;

type Plot = fn(&Dataset, Problem) -> Option<Figure>;

pub(super) fn cactus_and_profile(data: &Dataset, problem: Problem) -> Section {
    let words = [
        "instances",
        "Over all instances",
        "The cactus plot sorts each solver's solved instances by time: lower and further right is better, and the \
         virtual best takes each instance from whichever solver is fastest on it. The performance profile gives the \
         share of the solvable instances solved within a factor of the fastest time: higher is better. Several orders \
         or seeds count by their share of successes, and an instance that a solver was not given counts as unsolved.",
    ];
    Section::of(words, vec![cactus_plot as Plot, performance_profile], |plot| plot(data, problem))
}

fn cactus_plot(data: &Dataset, problem: Problem) -> Option<Figure> {
    let (series, notes) = series(data, cactus(data, problem), |steps| {
        let start = steps.first().map(|&(seconds, _)| Point::at(0.0, seconds));
        start.into_iter().chain(steps.iter().map(|&(seconds, solved)| Point::at(solved, seconds))).collect()
    });
    let x = Axis { label: "instances solved", column: "instances", scale: Scale::Count };
    let y = Axis { label: "CPU time for each", ..TIME };
    let title = format!("{}: cactus plot", capitalised(problem.name()));
    Figure::of_chart(Chart { title, x, y, join: Join::StepsBefore, series }, "cactus".into(), notes)
}

fn performance_profile(data: &Dataset, problem: Problem) -> Option<Figure> {
    let curves = Some(profile(data, problem)).filter(|curves| curves.len() > 1)?;
    let end = 1.2 * curves.iter().filter_map(|curve| curve.points.last()).map(|step| step.0).reduce(f64::max)?;
    let (series, notes) = series(data, curves, |steps| {
        let start = steps.first().filter(|step| step.0 > 1.0).map(|_| (1.0, 0.0));
        let end = steps.last().map(|&(_, share)| (end, share));
        start.iter().chain(steps).chain(&end).map(|&(factor, share)| Point::at(factor, share)).collect()
    });
    let x = Axis { label: "time as a multiple of the fastest solver's", column: "factor", scale: Scale::Log };
    let y = Axis { label: "solvable instances solved", column: "share", scale: Scale::Share };
    let title = format!("{}: performance profile", capitalised(problem.name()));
    Figure::of_chart(Chart { title, x, y, join: Join::StepsAfter, series }, "profile".into(), notes)
}

/// The curves, thinned, and a note if that lost any step.
fn series(
    data: &Dataset,
    curves: Vec<Steps>,
    points: impl Fn(&[(f64, f64)]) -> Vec<Point>,
) -> (Vec<Series>, Vec<String>) {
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
    (series, Vec::from_iter(is_thinned.then(|| format!("Curves are thinned to {MAX_STEPS} steps."))))
}
