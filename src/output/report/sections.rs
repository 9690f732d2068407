//! Which figures a report has data for, each as a request to `plot`.

use std::collections::HashSet;

use super::selection::Selection;
use crate::analysis::{CaseColumn, Cases, Dataset, Measure, Record, by_merit};
use crate::output::plot::{MAX_VALUE, Plot, PlotKind, is_stuck, shown_line_ups, thinned};
use crate::output::words::{describe_board, kind_of_shape};
use crate::record::{StartKind, Status};
use crate::solver::{Problem, SolverName};

/// The most curves and points in a figure.
const MAX_CURVES: usize = 12;
const MAX_POINTS: usize = 2000;

/// Figures of one kind.
pub(super) struct Section<'a> {
    pub problem: Problem,
    pub text: SectionText,
    /// The most informative first.
    pub drafts: Vec<Draft<'a>>,
    /// The number of further figures that there is data for.
    pub passed_over: usize,
}

/// What names and introduces a section.
#[derive(Clone, Copy)]
pub(super) struct SectionText {
    /// How its files' names begin.
    pub name: &'static str,
    pub heading: &'static str,
    /// How to read its figures.
    pub guide: &'static str,
}

/// A figure that is yet to be drawn.
pub(super) struct Draft<'a> {
    /// Words that tell it from the other figures of its section.
    pub subject: String,
    pub plot: Plot,
    pub selection: Selection<'a>,
}

pub(super) fn sections(data: &Dataset) -> Vec<Section<'_>> {
    let attempts = data.records.iter().filter(|record| record.is_supported());
    let mut problems = Selection { cases: Cases::new(data, attempts), conditions: Vec::new() }.split("problem");
    problems.sort_by_key(|problem| problem.instance().problem);
    let mut sections = Vec::new();
    for all in &problems {
        let tasks = all.by_task();
        let shapes = Vec::from_iter(tasks.iter().flat_map(Selection::by_shape));
        sections.extend([
            phase_transition(all, &tasks),
            parameters(all, &shapes),
            time_against_size(all, &shapes),
            time_against_k(all, &shapes),
            success_against_size(all, &shapes),
            stuck_walks(all, &shapes),
            cactus_and_profile(all),
            probability_against_k(all, &shapes),
            decay(all, &shapes),
            heat_maps(all, &shapes),
        ]);
    }
    sections.retain(|section| !section.drafts.is_empty() || section.passed_over > 0);
    sections
}

impl<'a> Section<'a> {
    fn new(all: &Selection, text: SectionText, drafts: impl IntoIterator<Item = Draft<'a>>) -> Self {
        Self { problem: all.instance().problem, text, drafts: drafts.into_iter().collect(), passed_over: 0 }
    }
}

impl<'a> Draft<'a> {
    /// A draft with limits on its curves and points, where the cases could give too many.
    fn bounded(subject: String, plot: Plot, selection: Selection<'a>) -> Self {
        let curves = selection.count(plot.color.as_deref().unwrap_or("solver"));
        let xs = if plot.kind == PlotKind::Curves { selection.count(&plot.x.name) } else { 0 };
        let top = plot.top.or(Some(MAX_CURVES)).filter(|&top| curves > top);
        let max_points = plot.max_points.or(Some(MAX_POINTS)).filter(|&most| xs * top.unwrap_or(curves) > most);
        Self { subject, plot: Plot { top, max_points, ..plot }, selection }
    }
}

fn cactus_and_profile<'a>(all: &Selection<'a>) -> Section<'a> {
    let text = SectionText {
        name: "instances",
        heading: "Over all instances",
        guide: "The cactus plot sorts each solver's solved instances by time: lower and further right is better, and the \
         virtual best takes each instance from whichever solver is fastest on it. The performance profile gives the \
         share of the solvable instances solved within a factor of the fastest time: higher is better. Several orders \
         or seeds count by their share of successes. Each figure holds the instances that all its solvers were given.",
    };
    let line_ups = shown_line_ups(&all.cases);
    let mut drafts = Vec::new();
    for (number, solvers) in (1..).zip(line_ups.iter().map(|line_up| line_up.solvers.len())) {
        let kinds = [("cactus", PlotKind::Cactus), ("profile", PlotKind::Profile)];
        for (name, kind) in kinds.into_iter().take(solvers) {
            let plot = Plot { kind, line_up: (line_ups.len() > 1).then_some(number), ..Plot::default() };
            drafts.push(Draft::bounded(name.into(), plot, all.clone()));
        }
    }
    Section::new(all, text, drafts)
}

fn phase_transition<'a>(all: &Selection, tasks: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "exists-by-holes",
        heading: "Tours against the share of holes",
        guide: "The share of the decided instances that have a tour, by any solver's answer. The bar is a 95% interval, \
         widened to allow for the undecided ones.",
    };
    let draft = |shape: Selection<'a>| {
        if shape.instance().problem == Problem::Probability || shape.count("holes") < 2 {
            return None;
        }
        let color = if shape.count("n") == shape.count("size") { "n" } else { "size" };
        let plot = Plot { color: Some(color.into()), ..Plot::curves("holes", "exists") };
        Some(Draft::bounded(shape.subject(kind_of_shape(&shape.instance())), plot, shape))
    };
    Section::new(all, text, tasks.iter().flat_map(|task| task.split("shape")).filter_map(draft))
}

fn parameters<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "by-parameters",
        heading: "Over the solvers' parameters",
        guide: "For tours the share of the solvable cases that were solved, and otherwise the median time, over all the \
         instances of a shape. A solver with more than two parameters has a map for each setting of the others.",
    };
    let columns = CaseColumn::all(all.cases.data);
    let parameters = Vec::from_iter(columns.iter().filter(|column| column.is_parameter()).map(CaseColumn::name));
    let measure = if all.instance().problem == Problem::Tour { "success" } else { "time" };
    let mut drafts = Vec::new();
    for family in shapes.iter().filter(|_| !parameters.is_empty()).flat_map(|shape| shape.split("family")) {
        let mut varied = Vec::from_iter(parameters.iter().copied().filter(|name| family.count(name) > 1));
        // The two with the most values make the map.
        varied.sort_by_key(|name| std::cmp::Reverse(family.count(name)));
        let others = varied.split_off(varied.len().min(2));
        let plot = match varied[..] {
            [one, other] => Plot::heat_map(one.min(other), one.max(other), measure),
            [x] => Plot::curves(x, measure),
            _ => continue,
        };
        let name = SolverName::of(all.cases.data.variant(family.first()).solver).without_params;
        let subject = format!("{name} on {}", family.shape_subject());
        let draft = |selection| Draft { subject: subject.clone(), plot: plot.clone(), selection };
        drafts.extend(family.split_by_each(&others).into_iter().map(draft));
    }
    Section::new(all, text, drafts)
}

/// The most curves of probability, and points on them all.
const MAX_BOARDS: usize = 6;
const MAX_CHANCES: usize = 400;
/// Below this power of ten, a linear axis shows nothing.
const FAINT: f64 = -3.0;

fn time_against_size<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "time-by-size",
        heading: "Time against board size",
        guide: "Each point is the median over the solvable cases of that size, with the unsolved ones ranked as the \
         slowest. The band spans the quartiles, or a lone case's samples. A hollow triangle is a median that hit a \
         limit, so the true time is longer; a cross above the plot is one that gave up or failed.",
    };
    let draft = |shape: &Selection<'a>| {
        let (subject, selection) = match fullest(shape.split("k"), "squares") {
            Some(at_one_k) => (at_one_k.instance().k.map_or(String::new(), |k| format!(", k = {k}")), at_one_k),
            None => (", every k".into(), fullest(vec![shape.clone()], "squares")?),
        };
        Some(Draft::bounded(shape.shape_subject() + &subject, Plot::curves("squares", "seconds"), selection))
    };
    Section::new(all, text, shapes.iter().filter_map(draft))
}

fn time_against_k<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "time-by-k",
        heading: "Time against k",
        guide: "For each shape, the largest of the boards with the most points. Each point is the median over starts and \
         seeds. A hollow triangle hit a limit, so the true time is longer; a cross above the plot failed.",
    };
    let draft = |shape: &Selection<'a>| {
        let board = fullest(shape.only("k > 0", |instance| instance.k > Some(0))?.by_board(), "k")?;
        Some(Draft::bounded(board.subject(&describe_board(&board.instance())), Plot::curves("k", "seconds"), board))
    };
    Section::new(all, text, shapes.iter().filter_map(draft))
}

fn success_against_size<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "success-by-size",
        heading: "Success against board size",
        guide: "The share of the solvable cases that were solved. The bar is its 95% interval. Where solvers \
         agree, their markers lie one on another, their lines are dashed, and their bars stand side by side.",
    };
    let draft = |shape: &Selection<'a>| {
        // Only tours are expected to fail, so only there does a flat 100% tell anything.
        let is_tour = shape.instance().problem == Problem::Tour;
        let shape = fullest(vec![shape.clone()], "squares")?;
        let is_telling = is_tour || !shape.cases.records.iter().all(|record| record.is_decided());
        is_telling.then(|| Draft::bounded(shape.shape_subject(), Plot::curves("squares", "success_rate"), shape))
    };
    Section::new(all, text, shapes.iter().filter_map(draft))
}

fn stuck_walks<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "stuck",
        heading: "Where walks got stuck",
        guide: "The last square of each walk that gave up. A panel's heading has the solver's stuck walks, and all its \
                cases.",
    };
    let has_stuck = |shape: &&Selection| shape.cases.records.iter().any(|record| is_stuck(record));
    let draft = |shape: &Selection<'a>| {
        Draft::bounded(shape.shape_subject(), Plot { kind: PlotKind::Stuck, ..Plot::default() }, shape.clone())
    };
    Section::new(all, text, shapes.iter().filter(has_stuck).map(draft))
}

fn probability_against_k<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "probability-by-k",
        heading: "Probability against k",
        guide: "A curve for each board and start. Each point is the answer of the most accurate solver that gave one.",
    };
    Section::new(all, text, shapes.iter().filter_map(|shape| probability_curves(shape, "probability", None)))
}

fn decay<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "decay-by-k",
        heading: "Decay of the probability",
        guide: "The same curves by their logarithms, where they fall too low to see: a straight line is a steady rate of loss.",
    };
    let draft = |shape: &Selection<'a>| {
        let is_faint = |record: &&Record| log10_chance(record).is_some_and(|it| it.is_finite() && it < FAINT);
        probability_curves(shape, "log10_probability", Some(false)).filter(|_| shape.cases.records.iter().any(is_faint))
    };
    Section::new(all, text, shapes.iter().filter_map(draft))
}

fn log10_chance(record: &Record) -> Option<f64> {
    record.probability().map(|found| found.log10)
}

fn probability_curves<'a>(shape: &Selection<'a>, measure: &str, log_k: Option<bool>) -> Option<Draft<'a>> {
    // A curve needs two values of k from one start.
    if shape.count("k") < 2 || shape.count("instance") == shape.cases.instances().count() {
        return None;
    }
    let (color, top, max_points) = (Some("instance".into()), Some(MAX_BOARDS), Some(MAX_CHANCES));
    let mut plot = Plot { color, top, max_points, ..Plot::curves("k", measure) };
    plot.x.is_log = log_k;
    Some(Draft::bounded(shape.shape_subject(), plot, shape.clone()))
}

/// The part that gives the most points along `squares` or `k`, and of several such the last. None if none gives a curve.
fn fullest<'a>(parts: Vec<Selection<'a>>, column: &str) -> Option<Selection<'a>> {
    let is_curve = |part: &Selection| {
        let data = part.cases.data;
        let solvable = part.cases.instances().filter(|record| data.is_solvable(record));
        let mut values = solvable.map(|record| along(part, column, record));
        values.next().is_some_and(|first| values.any(|other| other != first))
    };
    let points = |part: &Selection| {
        let point = |record: &&Record| (along(part, column, record), record.solver());
        HashSet::<_>::from_iter(part.cases.records.iter().map(point)).len()
    };
    let mut curves = Vec::from_iter(parts.into_iter().filter(is_curve));
    if curves.len() > 1 { curves.into_iter().max_by_key(points) } else { curves.pop() }
}

fn along(part: &Selection, column: &str, record: &Record) -> Option<u64> {
    let instance = part.cases.data.instance(record);
    if column == "k" { instance.k } else { Some(instance.squares) }
}

const MAX_MAPS: usize = 12;
const MAX_BOARDS_PER_SHAPE: usize = 3;
/// The map of a larger board would crowd the other figures out, so it is drawn only for want of a smaller one.
const MANY_SQUARES: u64 = 1024;

fn heat_maps<'a>(all: &Selection, shapes: &[Selection<'a>]) -> Section<'a> {
    let text = SectionText {
        name: "by-start",
        heading: "By start square",
        guide: "A choice of the boards that were run from every start. Each map has its own scale. A square that is not \
         on the board, or has no result, is blank.",
    };
    let everywhere = |shape: &Selection<'a>| shape.only("start == 'all'", |instance| instance.start == StartKind::All);
    let shapes = Vec::from_iter(shapes.iter().filter_map(everywhere));
    let (mut drafts, mut possible) = (Vec::new(), 0);
    for shape in &shapes {
        let mut boards = Vec::from_iter(shape.by_board().iter().flat_map(|board| board.split("k")));
        // Nothing tells the starts apart before the first move, or on a board without a tour.
        boards.retain(|board| {
            let is_solvable = |record: &Record| board.cases.data.is_solvable(record);
            board.instance().k != Some(0) && board.cases.instances().any(is_solvable)
        });
        possible += boards.iter().map(maps_of).sum::<usize>();
        boards.truncate(boards.partition_point(|board| board.instance().squares <= MANY_SQUARES).max(1));
        let room = (MAX_MAPS / (shapes.len() * maps_of(shape))).clamp(1, MAX_BOARDS_PER_SHAPE);
        for board in thinned(boards, room) {
            drafts.extend(
                if is_tour(&board) { best_first(board.split("solver")) } else { vec![board] }
                    .into_iter()
                    .map(start_map),
            );
        }
    }
    Section { passed_over: possible - drafts.len(), ..Section::new(all, text, drafts) }
}

fn is_tour(selection: &Selection) -> bool {
    selection.instance().problem == Problem::Tour
}

/// The number of maps of one board. All solvers give the same probability or count, but search for a tour differently.
fn maps_of(selection: &Selection) -> usize {
    if is_tour(selection) { selection.count("solver") } else { 1 }
}

/// Sorts the solvers by merit if some must be left out, and otherwise keeps the config's order.
fn best_first(mut solvers: Vec<Selection>) -> Vec<Selection> {
    if solvers.len() > MAX_MAPS {
        let cases = Vec::from_iter(solvers.iter().map(|solver| solver.cases.records.to_vec()));
        let order = by_merit(solvers[0].cases.data, &cases, &Measure::Time);
        solvers = order.into_iter().map(|index| solvers[index].clone()).collect();
    }
    solvers
}

fn start_map(selection: Selection) -> Draft {
    let instance = selection.instance();
    let mut subject = selection.subject(&describe_board(&instance));
    subject.extend(instance.k.map(|k| format!(", k = {k}")));
    if is_tour(&selection) {
        subject = format!("{} on {subject}", selection.cases.data.variant(selection.first()).solver);
    }
    let (kind, measure) = measure_by_start(&selection);
    Draft { subject, plot: Plot { kind, ..Plot::heat_map("start_col", "start_row", measure) }, selection }
}

/// The measure that best tells the starts of a board apart. For tours, time is the last resort: a greedy solver does
/// the same work from every start, so its times would map only noise.
fn measure_by_start(selection: &Selection) -> (PlotKind, &'static str) {
    let Cases { data, records } = &selection.cases;
    let is_faint = |record: &&Record| log10_chance(record).is_none_or(|log10| log10 < FAINT);
    let is_pooled = records.len() > selection.cases.instances().count() || selection.count("end_row") > 1;
    let mut work = records.iter().filter(|record| record.status == Status::Solved).map(|record| record.nodes);
    let has_failures = || records.iter().any(|record| data.is_solvable(record) && !record.is_decided());
    let measure = match selection.instance().problem {
        Problem::Probability if records.iter().all(is_faint) => "log10_probability",
        Problem::Probability => "probability",
        Problem::Count if records.iter().any(|it| Measure::Tours.of(data, it) > Some(MAX_VALUE)) => "log10_tours",
        Problem::Count => "tours",
        Problem::Tour if is_pooled && has_failures() => "success_rate",
        Problem::Tour => match work.next() {
            Some(None) => "seconds",
            Some(some) if work.any(|other| other != some) => "nodes",
            _ if is_pooled => "success_rate",
            _ => return (PlotKind::Endings, "nodes"),
        },
    };
    (PlotKind::Heat, measure)
}
