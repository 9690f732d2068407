//! Comparisons as tables: every digit for programs, and a digest for readers.

use std::cmp::Ordering;

use itertools::Itertools;

use super::answer::rankings;
use super::caveats::{mixed_times, unequal_limits};
use super::document::{Document, TableSplit};
use super::findings::findings;
use super::words::{capitalised, figures, if_any, listed, p_value, percent, range, with_interval};
use crate::analysis::stats::{Growth, Law};
use crate::analysis::{
    CaseColumn, Comparison, Dataset, FewCounts, Fit, GrowthVariable, Leaders, Score, Share, TestUnit, fit_growth,
    group_by,
};
use crate::solver::Problem;
use crate::text::table::{Cell, Table, row};
use crate::text::{InputError, choose, counted, format_seconds, grouped};

/// How many of a solver's best and worst move orders a reader is shown.
const BEST_ORDERS: usize = 20;
const WORST_ORDERS: usize = 5;

/// A column's heading, and how to get its cell from a score.
type Field = (&'static str, fn(&Score) -> Cell<'static>);

/// The columns of the table for programs.
const FIELDS: [Field; 24] = [
    ("cases", |score| score.counts.cases.into()),
    ("solved", |score| score.counts.solved.into()),
    ("no_tour", |score| score.counts.no_tour.into()),
    ("gave_up", |score| score.counts.gave_up.into()),
    ("limited", |score| score.counts.limited.into()),
    ("failed", |score| score.counts.failed.into()),
    ("solvable", |score| score.counts.solvable.into()),
    ("success_rate", |score| score.success_rate().into()),
    ("success_low", |score| score.success.map(|success| success.interval.low).into()),
    ("success_high", |score| score.success.map(|success| success.interval.high).into()),
    ("par2_s", |score| score.counts.par2.into()),
    ("common", |score| score.common.into()),
    ("time_ratio", |score| score.ratio.into()),
    ("ratio_low", |score| score.ratio_interval.map(|interval| interval.low).into()),
    ("ratio_high", |score| score.ratio_interval.map(|interval| interval.high).into()),
    ("p_success", |score| score.p_success.into()),
    ("p_time", |score| score.p_cost.into()),
    ("largest_solved", |score| score.counts.largest_solved.into()),
    ("skipped", |score| score.counts.skipped.into()),
    ("success_max", |score| score.success.map(|success| success.most).into()),
    ("wrong_answers", |score| score.wrong_answers.into()),
    ("timed", clocks),
    ("unchecked", |score| score.checks.unchecked().into()),
    ("mixed_times", |score| score.ratio_timing().is_mixed().into()),
];

/// Columns for readers, each of which is left out if no case ended that way.
const ENDINGS: [Field; 5] = [
    ("no tour", |score| count(score.counts.no_tour)),
    ("gave up", |score| count(score.counts.gave_up)),
    ("limited", |score| count(score.counts.limited - score.counts.skipped)),
    ("skipped", |score| count(score.counts.skipped)),
    ("failed", |score| count(score.counts.failed)),
];

/// Columns for readers, which are left out if the baseline is alone. A `#` in a heading stands for the measure.
const AGAINST_BASELINE: [Field; 3] = [
    ("p success", |score| score.p_success.map(p_value).into()),
    ("p #", |score| score.p_cost.map(p_value).into()),
    ("common", |score| count(score.common)),
];

/// Columns for readers, which are shown only if the times are of different kinds.
const PROVENANCE: [Field; 2] = [
    ("timed", clocks),
    ("checked", |score| match score.checks {
        checks if checks.answers == 0 => Cell::Empty,
        checks if checks.unchecked() == 0 => "all".into(),
        checks => format!("{} of {}", grouped(checks.checked), grouped(checks.answers)).into(),
    }),
];

fn clocks(score: &Score) -> Cell<'static> {
    let names = score.timing.clocks.iter().join(" + ");
    (!names.is_empty()).then_some(names).into()
}

fn ratio(score: &Score) -> Option<String> {
    let interval = score.ratio_interval.filter(|interval| interval.low < interval.high);
    score.ratio.map(|ratio| with_interval(ratio, interval, figures))
}

/// The ratio, with a star if it rests on unlike times.
fn time_ratio(score: &Score) -> Cell<'static> {
    ratio(score).map(|ratio| if score.ratio_timing().is_mixed() { format!("{ratio} *") } else { ratio }).into()
}

fn success(Share { least, most, interval }: Share) -> String {
    format!("{} [{}, {}]", range(least, most, percent), percent(interval.low), percent(interval.high))
}

fn count(number: u64) -> Cell<'static> {
    grouped(number).into()
}

fn cells<'a>(score: &Score<'a>, fields: &[Field]) -> impl Iterator<Item = Cell<'a>> {
    let keys = score.keys.iter().map(|&key| key.into());
    std::iter::once(score.solver.into()).chain(keys).chain(fields.iter().map(|(_, field)| field(score)))
}

fn columns(by: &[CaseColumn], fields: &[Field]) -> impl Iterator<Item = String> {
    // A parameter may have a field's name, and JSON has room for only one of them.
    let by = by.iter().map(|column| match fields.iter().any(|(name, _)| *name == column.name()) {
        true => format!("by_{}", column.name()),
        false => column.name().into(),
    });
    std::iter::once("solver".into()).chain(by).chain(fields.iter().map(|&(name, _)| name.into()))
}

/// Every score, in the `chosen` columns, or if there are none, in all that `docs/analysis.md` promises.
pub(crate) fn scores(by: &[CaseColumn], comparisons: &[Comparison], chosen: &[String]) -> Result<Table, InputError> {
    let field = |name: &String| choose("column", name, &FIELDS.map(|field| (field.0, field)));
    // The names of a row are always there, so a user may list them or not.
    let is_row_name =
        |name: &&String| ["problem", "solver"].contains(&name.as_str()) || by.iter().any(|it| it.name() == *name);
    let figures = chosen.iter().filter(|name| !is_row_name(name)).unique();
    let fields: Vec<Field> = if chosen.is_empty() { FIELDS.into() } else { figures.map(field).try_collect()? };
    let mut table = Table::new(std::iter::once("problem".into()).chain(columns(by, &fields)));
    for comparison in comparisons {
        for score in &comparison.scores {
            table.push(std::iter::once(comparison.problem.name().into()).chain(cells(score, &fields)));
        }
    }
    Ok(table)
}

/// One table of the `chosen` columns for a paper, with rounded figures and headings in words.
pub(crate) fn chosen_columns(
    by: &[CaseColumn],
    comparisons: &[Comparison],
    chosen: &[String],
) -> Result<Document, InputError> {
    let mut table = scores(by, comparisons, chosen)?;
    for (index, name) in table.columns.iter_mut().enumerate().skip(2 + by.len()) {
        let format = match name.as_str() {
            "par2_s" => format_seconds,
            "p_success" | "p_time" => p_value,
            name if name.starts_with("success") => percent,
            _ => figures,
        };
        for cell in table.rows.iter_mut().map(|row| &mut row[index]) {
            match *cell {
                Cell::Float(value) => *cell = format(value).into(),
                Cell::Int(value) => *cell = count(value),
                _ => {}
            }
        }
        let measure = comparisons.first().map_or("time", |it| it.measure.name());
        *name = name.replace("par2_s", "PAR2").replace('_', " ").replace("time", measure);
    }
    if comparisons.len() == 1 {
        table.columns.remove(0);
        table.rows.iter_mut().for_each(|row| drop(row.remove(0)));
    }
    let mut document = Document::default();
    document.table(table);
    Ok(document)
}

/// Every solver's fitted growth.
pub(crate) fn growth(data: &Dataset, comparisons: &[Comparison]) -> Table {
    let mut table =
        Table::new("problem,solver,variable,law,exponent,base,r_squared,points,censored,from,to".split(','));
    for problem in comparisons.iter().map(|comparison| comparison.problem) {
        for Fit { solver, variable, growth } in fit_growth(data, problem) {
            let mut row = row![problem.name(), solver, variable.to_string()];
            if let Some(Growth { law, r_squared, points, censored, least_size, greatest_size }) = growth {
                row.extend(match law {
                    Law::Power(exponent) => ["power".into(), exponent.into(), Cell::Empty],
                    Law::Exponential(base) => ["exponential".into(), Cell::Empty, base.into()],
                    Law::Neither => ["none".into(), Cell::Empty, Cell::Empty],
                });
                row.extend(row![r_squared, points, censored, least_size as u64, greatest_size as u64]);
            }
            row.resize(table.columns.len(), Cell::Empty);
            table.push(row);
        }
    }
    table
}

/// All that `compare` tells a reader. `overall` is ungrouped, and `grouped` is what was asked for.
pub(crate) fn document(
    data: &Dataset,
    caveats: Vec<String>,
    overall: &[Comparison],
    grouped: &[Comparison],
) -> Document {
    let conclude = || {
        let (mut answer, mut all_findings) = (Document::default(), Vec::new());
        for (overall @ Comparison { problem, measure, .. }, grouped) in overall.iter().zip(grouped) {
            let line_ups = Leaders::all(data, *problem, measure);
            rankings(data, *problem, measure, &line_ups).iter().for_each(|it| it.add_to(&mut answer, data, *problem));
            all_findings.extend(findings(&line_ups, overall, &[grouped]));
        }
        (answer, all_findings)
    };
    let (tables, (answer, findings)) = rayon::join(|| tables(data, grouped), conclude);
    let mut document = Document::default();
    caveats.into_iter().for_each(|caveat| document.paragraph(caveat));
    document.append(answer);
    document.append(tables);
    document.heading("Findings");
    document.list(findings);
    document
}

fn tables(data: &Dataset, grouped: &[Comparison]) -> Document {
    let mut document = Document::default();
    for comparison in grouped {
        document.heading(format!("{}, against {}", capitalised(comparison.problem.name()), comparison.baseline));
        let counts = (comparison.problem == Problem::Count).then(|| FewCounts::of(data).table());
        counts.flatten().into_iter().for_each(|counts| document.table(counts));
        add_scores(&mut document, comparison, usize::MAX);
        let (notes, fits) = rayon::join(|| notes(data, comparison), || fit_growth(data, comparison.problem));
        document.list(notes);
        if !comparison.by.is_empty() && fits.iter().any(|fit| fit.growth.is_some()) {
            document.paragraph("Growth is fitted over all the groups together; use --where to fit one of them.");
        }
        add_growth(&mut document, &fits, usize::MAX);
    }
    document
}

/// Adds a table of at most `limit` scores, and says what it leaves out.
pub(super) fn add_scores(document: &mut Document, comparison: &Comparison, limit: usize) {
    let all = &comparison.scores;
    // The conclusions come first. The counts behind them come last, where a narrow screen may cut them off.
    let mut fields: Vec<Field> = vec![("success", |score| score.success.map(success).into())];
    fields.push(("PAR2", |Score { counts, .. }| {
        counts.least_par2.zip(counts.par2).map(|(least, most)| range(least, most, format_seconds)).into()
    }));
    if comparison.has_rivals() {
        fields.push(("# ratio", if comparison.measure.is_time() { time_ratio } else { |score| ratio(score).into() }));
        fields.extend(AGAINST_BASELINE);
    }
    if comparison.timing().clocks.len() > 1 {
        fields.extend(PROVENANCE);
    }
    if all.iter().any(|score| score.wrong_answers > 0) {
        fields.push(("wrong answers", |score| count(score.wrong_answers)));
    }
    let keys = 1 + comparison.by.len();
    let split = comparison.has_rivals().then_some(TableSplit { keys, at: keys + fields.len() });
    fields.push(("cases", |score| count(score.counts.cases)));
    if all.iter().any(|score| score.counts.solvable < score.counts.cases) {
        fields.push(("solvable", |score| count(score.counts.solvable)));
    }
    fields.push(("solved", |score| count(score.counts.solved)));
    fields.extend(ENDINGS.into_iter().filter(|(_, field)| all.iter().any(|score| field(score) != count(0))));

    let has_one_size = all.windows(2).all(|pair| pair[0].counts.largest_solved == pair[1].counts.largest_solved);
    if !has_one_size && comparison.by.iter().all(|column| !["rows", "cols", "squares", "k"].contains(&column.name())) {
        let heading = if comparison.problem == Problem::Probability { "largest k" } else { "most squares" };
        fields.push((heading, |score| score.counts.largest_solved.map(grouped).into()));
    }

    let headings = columns(&comparison.by, &fields).map(|heading| heading.replace('#', comparison.measure.name()));
    let mut table = Table::new(headings);
    let digest = all.chunk_by(|a, b| a.solver == b.solver).flat_map(|scores| {
        let middle = BEST_ORDERS..scores.len().saturating_sub(WORST_ORDERS);
        scores.iter().enumerate().filter(move |(index, _)| !comparison.is_ranking() || !middle.contains(index))
    });
    let digest = Vec::from_iter(digest.map(|(_, score)| score));
    let shown = best_scores(comparison, &digest, limit);
    shown.iter().for_each(|score| table.push(cells(score, &fields)));
    document.splittable_table(table, split);
    if shown.len() < all.len() {
        let which = match shown.len() < digest.len() {
            true => format!("the best {} by success, PAR2 and ratio", shown.len()),
            false => format!("each solver's {BEST_ORDERS} best and {WORST_ORDERS} worst"),
        };
        let all = counted(all.len(), "row");
        document.paragraph(format!("The table shows {which} of {all}; compare gives them all as CSV or JSON."));
    }
}

/// At most `limit` scores, in their own order. A reader may sort them by success, PAR2 or ratio, so it keeps those that
/// come first in their group by any of the three, and then those that come second, and so on.
fn best_scores<'s, 'a>(comparison: &Comparison, scores: &[&'s Score<'a>], limit: usize) -> Vec<&'s Score<'a>> {
    if scores.len() <= limit {
        return scores.to_vec();
    }
    fn ascending(one: Option<f64>, other: Option<f64>) -> Ordering {
        one.unwrap_or(f64::MAX).total_cmp(&other.unwrap_or(f64::MAX))
    }
    let orders: [fn(&Score, &Score) -> Ordering; 3] =
        [|a, b| a.rank(b), |a, b| ascending(a.counts.par2, b.counts.par2), |a, b| ascending(a.ratio, b.ratio)];
    let group = |&index: &usize| if comparison.is_ranking() { &[][..] } else { &scores[index].keys[..] };
    let mut best_ranks = vec![usize::MAX; scores.len()];
    for mut members in group_by(0..scores.len(), group).into_values() {
        for order in orders {
            members.sort_by(|&a, &b| order(scores[a], scores[b]));
            for (rank, &index) in members.iter().enumerate() {
                best_ranks[index] = best_ranks[index].min(rank);
            }
        }
    }
    let is_reference = |index: usize| comparison.by.is_empty() && scores[index].solver == comparison.baseline;
    let mut kept = Vec::from_iter(0..scores.len());
    kept.sort_by(|&a, &b| scores[a].rank(scores[b]));
    kept.sort_by_key(|&index| (!is_reference(index), best_ranks[index]));
    kept.truncate(limit);
    kept.sort_unstable();
    kept.into_iter().map(|index| scores[index]).collect()
}

/// What a reader needs to know to trust the table.
pub(super) fn notes(data: &Dataset, comparison: &Comparison) -> Vec<String> {
    let sum = |part: fn(&Score) -> u64| comparison.scores.iter().map(part).sum::<u64>();
    let mut notes = vec![
        "Brackets hold 95% intervals. PAR2 is the mean time on solvable cases, an unsolved one counting as twice its time \
         limit."
            .into(),
    ];
    let impossible = sum(|score| score.counts.cases - score.counts.solvable);
    let undecided = sum(|score| score.counts.undecided);
    if comparison.problem == Problem::Tour {
        let left_out = match if_any(impossible, "case") {
            Some(cases) => format!("Success and PAR2 leave out {cases} shown to be impossible."),
            None => "No case is shown to be impossible.".into(),
        };
        notes.push(match if_any(undecided, "case") {
            Some(cases) => {
                format!("{left_out} It is undecided whether a tour exists in {cases}; those count as solvable.")
            }
            None => format!("{left_out} None is undecided."),
        });
    }
    notes.extend(warnings(data, comparison));
    let timing = comparison.timing();
    if timing.is_mixed() && comparison.has_rivals() && comparison.measure.is_time() {
        let kinds = (timing.clocks.len() > 1).then_some("different kinds of time");
        let runs = (!timing.differences().is_empty()).then_some("such runs");
        notes.push(format!("A star marks a ratio that mixes {}.", listed(kinds.into_iter().chain(runs))));
    }
    if comparison.is_ranking() {
        notes.push("Orders rank by success, and then by PAR2, whose small differences are mostly noise.".into());
    }
    if comparison.has_rivals() {
        let tested =
            comparison.scores.iter().flat_map(|score| [score.p_success, score.p_cost].into_iter().zip(score.units));
        let uses = |unit| tested.clone().any(|(p, used)| p.is_some() && used == unit);
        let units = match (uses(TestUnit::Board), uses(TestUnit::Instance)) {
            (true, false) => "boards as their units",
            (true, true) => "boards as their units where a pair shares ten or more, and instances elsewhere",
            (false, _) => "instances as their units, since no pair shares ten boards",
        };
        let (name, label) = (comparison.measure.name(), comparison.measure.label());
        let less = if comparison.measure.is_time() { "faster" } else { "less" };
        notes.push(format!(
            "The {name} ratio is a solver's {label} over that of {}, on the common instances that both solved: below 1 \
             is {less}. Its interval and the paired tests (Holm-corrected) take {units}.",
            comparison.baseline
        ));
        notes.extend(comparison.omission());
    }
    notes
}

/// The notes that also go with the table as CSV or JSON.
pub(crate) fn warnings(data: &Dataset, comparison: &Comparison) -> Vec<String> {
    let mut warnings = Vec::new();
    let skipped: u64 = comparison.scores.iter().map(|score| score.counts.skipped).sum();
    if let Some(cases) = if_any(skipped, "case") {
        warnings.push(format!(
            "Skipped, and so unknown: {cases}. Success and PAR2 are therefore ranges, and the interval and the test of \
             success allow for both ends."
        ));
    }
    if let Some(sentence) = unequal_limits(data, data.attempts(comparison.problem)) {
        warnings.push(format!("{sentence} If the config now gives them one limit, `run` brings the rows into line."));
    }
    warnings.extend(mixed_times(data, data.attempts(comparison.problem)));
    warnings
}

/// Adds a table of at most `limit` fits.
pub(super) fn add_growth(document: &mut Document, fits: &[Fit], limit: usize) {
    let mut table = Table::new(["solver", "time grows as", "over", "R squared", "points", "at a limit"]);
    for &Fit { solver, variable, growth } in fits {
        let Some(Growth { law, r_squared, points, censored, least_size, greatest_size }) = growth else { continue };
        let sizes = format!("{variable} {} to {}", grouped(least_size as u64), grouped(greatest_size as u64));
        let fit = format!("{r_squared:.2}");
        table.push(row![solver, formula(law, variable), sizes, fit, grouped(points), grouped(censored)]);
    }
    let mut notes = Vec::new();
    if table.rows.len() < fits.len() {
        notes.push("Growth is fitted only where a solver has times at four or more sizes or values of k.".into());
    }
    if fits.iter().any(|fit| fit.growth.is_some_and(|growth| growth.law == Law::Neither)) {
        notes.push("Where no law fits, the time hardly grows, is erratic, or is hidden by a fixed cost.".into());
    }
    if table.rows.len() > limit {
        let all = grouped(table.rows.len());
        notes.push(format!("The table shows the first {limit} of {all} fits; compare --growth gives them all."));
        table.rows.truncate(limit);
    }
    document.table(table);
    document.list(notes);
}

fn formula(law: Law, name: GrowthVariable) -> String {
    match law {
        Law::Neither => "no law fits".into(),
        Law::Power(exponent) => format!("power law: {name}^{exponent:.2}"),
        Law::Exponential(base @ 1.05..) => format!("exponential: {}^{name}", figures(base)),
        Law::Exponential(base) => format!("exponential: 2^({name}/{})", figures(1.0 / base.log2())),
    }
}
