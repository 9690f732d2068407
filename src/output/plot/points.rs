//! What curves and heat maps share: a point for each group of cases, and notes on what makes the points unlike.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::labels::{caption, cell, title};
use super::{Comments, MAX_VALUE, Plot};
use crate::analysis::{
    Cases, Dataset, Estimate, Factor, FactorKind, Levels, Mark, Measure, Quantity, Record, by_instance, split_by_all,
};
use crate::output::caveats::figure_notes;
use crate::output::draw::Unit;
use crate::output::words::{describe, describe_variant, listed};
use crate::record::Instance;
use crate::solver::Problem;
use crate::text::table::{Cell, Table};
use crate::text::{InputError, bail, counted, grouped, input_error};

pub(super) const MAX_PANELS: usize = 60;

/// The points of one figure, and the factors that place them.
pub(super) struct PointSet<'a> {
    pub data: &'a Dataset,
    pub quantity: Quantity,
    /// Problems never share a point: unless they are a factor already, each has its own panels.
    problem: Levels<'a>,
    facet: Levels<'a>,
    /// The curves, or the rows of a heat map.
    pub row: Levels<'a>,
    pub x: Levels<'a>,
    /// Sorted by panel, row and x.
    pub points: Vec<Point<'a>>,
    /// The cases of the groups that have no point, since none has a value.
    unmeasured: u64,
    pub comments: Comments,
}

pub(super) struct Point<'a> {
    /// The indices of its levels of the problem and the facet.
    pub panel: [usize; 2],
    pub row: usize,
    pub x: usize,
    pub records: Arc<[&'a Record]>,
    pub estimate: Estimate<'a>,
}

impl<'a> PointSet<'a> {
    pub fn new(plot: &Plot, cases: &Cases<'a>, quantity: Quantity, factors: [Factor; 3]) -> Result<Self, InputError> {
        let (data, mut comments) = (cases.data, Comments::on(cases.data));
        let is_shown = |parameter: &str| factors.iter().any(|factor| factor.is_parameter(parameter));
        let [facet, row, x] = factors.clone().map(|factor| factor.without_parameters(is_shown));
        let mut cases = on_axis(&of_its_problem(cases, &quantity.measure)?, &x, &mut comments)?;
        if !plot.fill.name.is_empty() {
            cases = on_axis(&cases, &row, &mut comments)?;
        }
        if !quantity.is_answer() {
            comments.notes.extend(figure_notes(data, &cases.records, quantity.measure.is_time()));
        }
        let has_problem = factors.iter().any(|factor| factor.column() == "problem");
        let problem = if has_problem { Factor::nothing() } else { Factor::named("problem", data)? };
        let levels = |factor| Levels::new(&cases, factor);
        let (problem, facet, row, x) = (levels(&problem)?, levels(&facet)?, levels(&row)?, levels(&x)?);
        if facet.all.len() > MAX_PANELS {
            let (name, panels) = (&facet.factor.name, grouped(facet.all.len()));
            bail!(
                "`{name}` gives {panels} panels, past the limit of {MAX_PANELS}; choose another --facet, or some with --where"
            );
        }
        let solvable = cases.instances().filter(|record| data.is_solvable(record)).count();
        let impossible = (cases.instances().count() - solvable) as u64;
        let with_impossible = plot.with_impossible || solvable == 0;
        let (mut points, mut unmeasured) = (Vec::new(), 0);
        let factors = [&problem, &facet, &row, &x];
        for Cases { records, .. } in split_by_all(&cases, &factors.map(|levels| &levels.factor))? {
            let [problem, facet, row, x] = factors.map(|levels| levels.index_of(data, records[0]));
            match quantity.estimate(data, &records, with_impossible) {
                Some(estimate) => points.push(Point { panel: [problem, facet], row, x, records, estimate }),
                None => unmeasured += records.len() as u64,
            }
        }
        if points.is_empty() {
            return Err(nothing_for(quantity.measure.name()));
        }
        if points.iter().any(|point| point.estimate.value > Some(MAX_VALUE)) {
            bail!("values past {MAX_VALUE:e} fit on no axis; for counts, plot `log10_tours`");
        }
        let are_dropped = quantity.measure.is_achievement() || (quantity.is_cost() && !with_impossible);
        let have_cells =
            !plot.fill.name.is_empty() && points.iter().any(|it| it.estimate.mark == Some(Mark::Impossible));
        if impossible > 0 && are_dropped && !have_cells {
            comments.remarks.push(format!("It leaves out {} with no tour.", counted(impossible, "instance")));
        }
        Ok(Self { data, quantity, problem, facet, row, x, points, unmeasured, comments })
    }

    /// Each panel's heading and points.
    pub fn panels(&self) -> impl Iterator<Item = (String, &[Point<'a>])> {
        let has_problems = self.points.iter().any(|point| point.panel[0] != self.points[0].panel[0]);
        let has_facets = self.facet.all.len() > 1;
        self.points.chunk_by(|a, b| a.panel == b.panel).map(move |points| {
            let [problem, facet] = points[0].panel;
            let problem = has_problems.then(|| caption(self.data, &self.problem, problem));
            let facet = has_facets.then(|| caption(self.data, &self.facet, facet));
            (Vec::from_iter(problem.into_iter().chain(facet)).join(": "), points)
        })
    }

    /// A title that names what all the points have in common.
    pub fn title(&self, names_solver: bool) -> String {
        let instances = self.points.iter().flat_map(|point| by_instance(&point.records));
        let facet = (self.facet.all.len() == 1 && self.facet.factor.has_rival_levels())
            .then(|| caption(self.data, &self.facet, 0));
        let solver = |record: &&Record| record.solver();
        let first = solver(&self.points[0].records[0]);
        let is_alone = || self.points.iter().all(|point| point.records.iter().all(|record| solver(record) == first));
        let solver =
            (names_solver && !self.quantity.is_answer() && is_alone()).then(|| self.data.solvers[first].clone());
        title(self.data, instances.map(|cases| cases[0]), facet.or(solver))
    }

    /// Notes whatever makes the points that are left unlike one another.
    pub fn note_differences(&mut self) {
        let groups = Vec::from_iter(self.points.iter().map(|point| &point.records[..]));
        let pooled = pooled(self.data, &groups, !self.quantity.is_answer());
        if !pooled.is_empty() {
            self.comments.notes.push(format!("Points pool different {}.", listed(pooled)));
        }
        let are_rivals = [&self.facet, &self.row, &self.x].map(|levels| levels.factor.has_rival_levels());
        let instance_key = |index: usize| {
            let Point { panel: [problem, facet], row, x, .. } = self.points[index];
            let own = |(index, has_rival_levels): (usize, bool)| (!has_rival_levels).then_some(index);
            (problem, Vec::from_iter([facet, row, x].into_iter().zip(are_rivals).map(own)))
        };
        if let Some((one, other)) = unequal_pair(&groups, instance_key) {
            let [one, other] = [one, other].map(|index| self.position_of(&self.points[index]));
            self.comments.notes.push("Points that stand together are not all of the same instances.".into());
            self.comments.remarks.push(format!("For one, ({one}) and ({other}) are of different instances."));
        }
        let lacking = self.unmeasured + self.points.iter().map(|point| point.estimate.lacking).sum::<u64>();
        let note = match self.quantity.measure {
            Measure::Exists => {
                format!("The intervals allow for {} either way.", counted(lacking, "undecided instance"))
            }
            _ if self.quantity.is_answer() => format!("It leaves out {} with no answer.", counted(lacking, "instance")),
            _ => format!("It leaves out {} with no {}.", counted(lacking, "case"), self.quantity.measure.name()),
        };
        self.comments.notes.extend((lacking > 0).then_some(note));
    }

    /// As in `warnsdorff, n = 8`.
    pub fn position_of(&self, point: &Point) -> String {
        let levels = [(&self.facet, point.panel[1]), (&self.row, point.row), (&self.x, point.x)];
        let mut captions = Vec::from_iter(levels.map(|(levels, index)| caption(self.data, levels, index)));
        captions.dedup();
        captions.retain(|caption| !caption.is_empty());
        captions.join(", ")
    }

    /// Where a point is, its value, and a case behind it.
    pub fn tip(&self, point: &Point, unit: Unit) -> String {
        let Estimate { value, spread, mark, count, example, .. } = point.estimate;
        let value = match (value.map(|value| unit.format(value)), mark) {
            (Some(value), Some(Mark::LowerBound)) => format!("at least {value}"),
            (Some(value), _) => value,
            (None, Some(Mark::Impossible)) => "impossible".into(),
            (None, _) => example.status.name().replace('_', " "),
        };
        let spread = spread.filter(|spread| spread.low < spread.high);
        let spread = spread.map_or(String::new(), |it| format!(" [{}, {}]", unit.format(it.low), unit.format(it.high)));
        let among = match count {
            ..=1 => String::new(),
            _ => format!("{}, such as ", counted(count, if self.quantity.is_answer() { "instance" } else { "case" })),
        };
        format!("{}: {value}{spread}\n{among}{}", self.position_of(point), describe_case(self.data, example))
    }

    /// A row for each point. `lead` gives the cells of the `leading` columns, of which the third is the value.
    pub fn table(&self, leading: &[&str], unit: Unit, lead: impl Fn(&Point<'a>) -> Vec<Cell<'a>>) -> Table {
        let mut names = Vec::from_iter(leading.iter().map(|name| name.to_string()));
        let mut factors = Vec::new();
        for (index, levels) in [&self.row, &self.facet, &self.problem].into_iter().enumerate() {
            if levels.factor.kind != FactorKind::Nothing && !names.contains(&levels.factor.name) {
                names.push(levels.factor.name.clone());
                factors.push((index, levels));
            }
        }
        names.extend(["cases", "case_id"].map(String::from));
        let mut table = Table::new(disambiguated(names));
        for point in &self.points {
            let indices = [point.row, point.panel[1], point.panel[0]];
            let example = point.estimate.example;
            let levels = factors.iter().map(|&(index, levels)| cell(self.data, levels, indices[index], example));
            let case = [point.estimate.count.into(), self.data.case(example).id.to_string().into()];
            table.push(lead(point).into_iter().chain(levels).chain(case));
        }
        // Past 2^53, a double's last digits are not those of the count.
        let is_exact = self.points.iter().all(|point| point.estimate.value < Some(2f64.powi(53)));
        if unit == Unit::Whole && is_exact {
            table.make_whole(2);
        }
        table
    }
}

/// As in `warnsdorff on rect 8x8 from (0, 0)`, with the case's id on a second line.
pub(super) fn describe_case(data: &Dataset, record: &Record) -> String {
    let case = data.case(record);
    format!("{} on {}\n{}", describe_variant(&case.variant), describe(&case.instance), case.id)
}

/// A parameter or a metric may be called `low` or `cases`. The later of two such columns ends in `_`.
fn disambiguated(mut names: Vec<String>) -> Vec<String> {
    for index in 0..names.len() {
        while names[..index].contains(&names[index]) {
            names[index].push('_');
        }
    }
    names
}

/// The cases of the problems that have a measure.
fn of_its_problem<'a>(cases: &Cases<'a>, measure: &Measure) -> Result<Cases<'a>, InputError> {
    let problems: &[Problem] = match measure {
        Measure::Exists => &[Problem::Tour, Problem::Count],
        Measure::Coverage => &[Problem::Tour],
        Measure::Probability => &[Problem::Probability],
        Measure::Tours => &[Problem::Count],
        _ => return Ok(cases.clone()),
    };
    let own = cases.filter(|record| problems.contains(&cases.data.problem(record)));
    if own.records.is_empty() {
        let problem = problems[0];
        bail!("`{}` needs cases of [[{problem}]], and there are none here", measure.name());
    }
    Ok(own)
}

/// The cases that have a value for an axis's factor.
fn on_axis<'a>(cases: &Cases<'a>, axis: &Factor, comments: &mut Comments) -> Result<Cases<'a>, InputError> {
    let placed = cases.filter(|record| axis.applies(cases.data, record));
    match (cases.records.len() - placed.records.len()) as u64 {
        0 => {}
        _ if placed.records.is_empty() => return Err(nothing_for(&axis.name)),
        others => comments.remarks.push(format!("It leaves out {} with no `{}`.", counted(others, "case"), axis.name)),
    }
    Ok(placed)
}

pub(super) fn nothing_for(name: &str) -> InputError {
    input_error!("no point has a value for `{name}`; plot something else, or choose other cases with --where")
}

type Differs = fn(&Instance, &Instance) -> bool;

/// What a point may mix, each with a test of two instances. Starts, ends and board seeds are meant to be mixed.
const KINDS: [(&str, Differs); 7] = [
    ("shapes", |a, b| a.board_shape != b.board_shape),
    ("board sizes", |a, b| (a.rows, a.cols) != (b.rows, b.cols)),
    ("pieces", |a, b| a.piece != b.piece),
    ("values of k", |a, b| a.k != b.k),
    ("open and closed tours", |a, b| a.closed != b.closed),
    ("kinds of start", |a, b| a.start != b.start),
    ("given and free ends", |a, b| a.end().is_some() != b.end().is_some()),
];

/// The things of which some group mixes several. Each group's cases are sorted by instance.
fn pooled(data: &Dataset, groups: &[&[&Record]], counts_solvers: bool) -> Vec<&'static str> {
    let mut found = [false; KINDS.len()];
    for records in groups {
        let first = data.instance(records[0]);
        for cases in by_instance(records).skip(1) {
            let other = data.instance(cases[0]);
            found.iter_mut().zip(KINDS).for_each(|(found, (_, differs))| *found |= differs(&first, &other));
        }
    }
    let has_solvers = |records: &&[&Record]| records.iter().any(|it| it.solver() != records[0].solver());
    let solvers = (counts_solvers && groups.iter().any(has_solvers)).then_some("solvers");
    solvers.into_iter().chain(KINDS.iter().zip(found).filter(|(_, found)| *found).map(|(kind, _)| kind.0)).collect()
}

/// The indices of two groups that share a key, and so invite comparison, but not their instances.
fn unequal_pair<K: Hash + Eq>(groups: &[&[&Record]], key: impl Fn(usize) -> K) -> Option<(usize, usize)> {
    let instances = |index: usize| by_instance(groups[index]).map(|it| it[0].instance_index);
    let mut firsts = HashMap::new();
    (0..groups.len()).find_map(|index| {
        let first = *firsts.entry(key(index)).or_insert(index);
        (first != index && !instances(first).eq(instances(index))).then_some((first, index))
    })
}
