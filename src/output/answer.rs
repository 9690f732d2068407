//! The answer to a sweep's question, with which `compare` and the report open: a short ranking, and one sentence.

use itertools::Itertools;

use super::Document;
use super::words::{capitalised, figures, kind_of_shape, listed, named, percent, with_interval};
use crate::analysis::{Dataset, Estimate, Leaders, Mark, Measure, Quantity, by_instance, group_by};
use crate::board::Piece;
use crate::solver::Problem;
use crate::text::table::{Cell, Table};
use crate::text::{counted, format_seconds, format_size, grouped};

/// The most sets of solvers that get a ranking, and the most solvers in one.
const MAX_RANKINGS: usize = 3;
const MAX_RANKS: usize = 8;
const MAX_SHAPES: usize = 4;

/// The ranking of the solvers that met the same instances.
pub(super) struct Ranking<'a> {
    pub sentence: String,
    /// Which instances those are, and which solvers are not shown.
    pub scope: String,
    pub ranks: Vec<Rank<'a>>,
    pub measure: &'a Measure,
}

pub(super) struct Rank<'a> {
    pub solver: usize,
    pub is_wrong: bool,
    pub success: Option<Estimate<'a>>,
    /// The median cost, with unsolved cases ranked above all others.
    pub cost: Option<Estimate<'a>>,
}

/// A ranking for each of a problem's largest sets of solvers.
pub(super) fn rankings<'a>(
    data: &Dataset,
    problem: Problem,
    measure: &'a Measure,
    line_ups: &[Leaders<'a>],
) -> Vec<Ranking<'a>> {
    let shown = line_ups.iter().take(MAX_RANKINGS);
    let mut rankings = Vec::from_iter(shown.map(|leaders| Ranking::of(data, problem, measure, leaders)));
    if let Some(last) = rankings.last_mut().filter(|_| line_ups.len() > MAX_RANKINGS) {
        let others = line_ups[MAX_RANKINGS..].iter().map(|leaders| leaders.instances).sum::<u64>();
        last.scope += &format!(" Other sets of solvers met {}.", counted(others, "more instance"));
    }
    rankings
}

impl<'a> Ranking<'a> {
    fn of(data: &Dataset, problem: Problem, measure: &'a Measure, leaders: &Leaders<'a>) -> Self {
        let mut ranks = Vec::new();
        for (solver, records) in group_by(leaders.records.iter().copied(), |record| record.solver()) {
            let estimate = |measure: &Measure| Quantity::of(measure.clone()).estimate(data, &records, false);
            let is_wrong = data.wrong_answers(problem, solver) > 0;
            ranks.push(Rank { solver, is_wrong, success: estimate(&Measure::Success), cost: estimate(measure) });
        }
        let value = |estimate: &Option<Estimate>, missing| estimate.as_ref().and_then(|it| it.value).unwrap_or(missing);
        let key = |rank: &Rank| (rank.is_wrong, -value(&rank.success, 0.0), value(&rank.cost, f64::MAX));
        ranks.sort_by(|one, other| key(one).partial_cmp(&key(other)).expect("no estimate is NaN"));
        let mut scope = format!("On {}.", describe_instances(data, leaders));
        if ranks.len() > MAX_RANKS {
            scope += &format!(" These are the first {MAX_RANKS} of {}.", counted(ranks.len(), "solver"));
            ranks.truncate(MAX_RANKS);
        }
        Self { sentence: sentence(leaders, measure), scope, ranks, measure }
    }

    pub fn cost_heading(&self) -> String {
        format!("median {} [quartiles]", self.measure.label())
    }

    /// A solver's success and cost as a reader sees them.
    pub fn texts(&self, rank: &Rank) -> [String; 2] {
        let format_cost: fn(f64) -> String = match self.measure {
            Measure::Memory => |bytes| format_size(bytes as u64),
            measure if measure.is_time() => format_seconds,
            _ => figures,
        };
        let text = |estimate: &Option<Estimate>, format| match *estimate {
            Some(Estimate { value: Some(value), mark: Some(Mark::LowerBound), .. }) => {
                format!("at least {}", with_interval(value, None, format))
            }
            Some(Estimate { value: Some(value), spread, .. }) => {
                with_interval(value, spread.filter(|spread| spread.low < spread.high), format)
            }
            Some(Estimate { mark: Some(Mark::Failed), .. }) => "mostly unsolved".into(),
            _ => String::new(),
        };
        let wrong = if rank.is_wrong { ", with wrong answers" } else { "" };
        [text(&rank.success, percent as fn(f64) -> String) + wrong, text(&rank.cost, format_cost)]
    }

    pub fn add_to(&self, document: &mut Document, data: &Dataset, problem: Problem) {
        document.paragraph(format!("{}: {} {}", capitalised(problem.name()), self.sentence, self.scope));
        let mut table = Table::new(["solver".into(), "success [95% interval]".into(), self.cost_heading()]);
        for rank in &self.ranks {
            table.push([data.solvers[rank.solver].clone()].into_iter().chain(self.texts(rank)).map(Cell::from));
        }
        document.table(table);
    }
}

/// As in `480 solvable instances: rect and cross, 20x20 to 70x70`.
fn describe_instances(data: &Dataset, leaders: &Leaders) -> String {
    let instances = || by_instance(&leaders.records).map(|cases| data.instance(cases[0]));
    let span = |ends: Option<(String, String)>| {
        ends.map(|(least, most)| if least == most { least } else { format!("{least} to {most}") })
    };
    let shapes = instances().map(|instance| kind_of_shape(&instance)).unique().collect_vec();
    let shapes = if shapes.len() > MAX_SHAPES { counted(shapes.len(), "shape") } else { listed(shapes) };
    let sizes =
        instances().map(|it| (u64::from(it.rows) * u64::from(it.cols), it.rows, it.cols)).minmax().into_option();
    let sizes = span(sizes.map(|ends| <[_; 2]>::from(ends).map(|(_, rows, cols)| format!("{rows}x{cols}")).into()));
    let ks = instances().filter_map(|instance| instance.k).minmax().into_option();
    let ks = span(ks.map(|(least, most)| (grouped(least), grouped(most)))).map(|ks| format!("k = {ks}"));
    let pieces = instances().map(|instance| instance.piece).unique().collect_vec();
    let pieces = (pieces != [Piece::KNIGHT.name()]).then(|| format!("for the {}", named(&pieces)));
    let closed = instances().all(|instance| instance.closed == Some(true)).then(|| "closed".into());
    let parts = [Some(shapes), sizes, ks, closed, pieces].into_iter().flatten().join(", ");
    format!("{}: {parts}", counted(leaders.instances, "solvable instance"))
}

/// Who is the most reliable and who the fastest, as far as the tests can tell.
fn sentence(leaders: &Leaders, measure: &Measure) -> String {
    let Some(first) = leaders.most_reliable.first() else { return "Every solver gave a wrong answer.".into() };
    let is = |names: &[&str]| format!("{} {}", named(names), if names.len() == 1 { "is" } else { "are" });
    let reliable = Vec::from_iter(leaders.most_reliable.iter().map(|it| it.solver));
    let all = if leaders.ranked == leaders.solvers.len() { "solver" } else { "solver without a wrong answer" };
    let are_all_tied = reliable.len() == leaders.ranked;
    let is_all_solved = are_all_tied && leaders.most_reliable.iter().all(|it| it.success[0] == 1.0);
    let success = match reliable.len() {
        _ if leaders.solvers.len() == 1 => {
            return format!("{} solved {} of its cases.", first.solver, percent(first.success[0]));
        }
        _ if leaders.ranked == 1 => return format!("Only {} gave no wrong answer.", first.solver),
        _ if is_all_solved => format!("Every {all} solved every case"),
        _ if are_all_tied => format!("No {all} is clearly the most reliable"),
        1..=3 => format!("{} the most reliable", is(&reliable)),
        tied => format!("{} tie as the most reliable", counted(tied, "solver")),
    };
    let best = if measure.is_time() { "the fastest".into() } else { format!("the lowest in {}", measure.label()) };
    let clear = leaders.cheapest.as_ref().filter(|it| it.runner_up.is_some() && !it.is_untestable && !it.has_skips);
    match clear {
        Some(cheapest) if measure.is_time() && cheapest.timing.clocks.len() > 1 => {
            format!("{success}, and the solvers' times are of different kinds.")
        }
        Some(cheapest) if is_all_solved => format!("{success}, and {} {best}.", is(&cheapest.solvers)),
        Some(cheapest) => format!("{success}, and {} {best} where all succeed.", is(&cheapest.solvers)),
        None => format!("{success}, and none is clearly {best}."),
    }
}
