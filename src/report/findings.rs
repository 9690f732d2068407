//! A comparison in plain sentences, which claim no more than the tests support.

use super::words::{capitalised, figures, listed, p_is, percent};
use crate::analysis::stats::{Interval, Mean, TIE};
use crate::analysis::{Cheapest, Comparison, Dataset, Dimension, Key, Leaders, Measure, Score};
use crate::sorting::ColdSort;
use crate::spell::{counted, grouped};

const SIGNIFICANT: f64 = 0.05;
/// The most solvers that get sentences of their own.
const MAX_SOLVERS: usize = 12;
/// The most sets of solvers whose leaders are told, and the most solvers that one sentence names.
const MAX_LINE_UPS: usize = 4;
const MAX_NAMES: usize = 8;
/// Time ratios within this factor of each other are not worth a sentence.
const ALIKE: f64 = 1.25;

/// The findings on one problem. `grouped` are the same cases by some columns, which tell where a solver does best.
pub(super) fn findings(data: &Dataset, overall: &Comparison, grouped: &[&Comparison]) -> Vec<String> {
    let mut ranked: Vec<&Score> = overall.scores.iter().filter(|score| score.counts.cases > 0).collect();
    ranked.cold_sort_by(|a, b| a.rank(b));
    let problem = capitalised(overall.problem.name());
    if ranked.is_empty() {
        return vec![format!("{problem}: no solver applies to any case.")];
    }
    let leaders = leaders(&Leaders::all(data, overall.problem, &overall.measure), &overall.measure);
    let mut sentences = Vec::from_iter(leaders.into_iter().map(|sentence| format!("{problem}: {sentence}")));
    for score in ranked.iter().take(MAX_SOLVERS) {
        let mut parts = Vec::new();
        if score.solver != overall.baseline {
            parts.push(against(score, overall.baseline, &overall.measure));
        }
        for comparison in grouped.iter().filter(|comparison| !comparison.by.is_empty()) {
            let own: Vec<_> = comparison.scores.iter().filter(|other| other.solver == score.solver).collect();
            let whose = if parts.is_empty() { format!("{}'s", score.solver) } else { "its".into() };
            let clause = if comparison.is_ranking() { orders(comparison, &own) } else { extremes(comparison, &own) };
            if let Some(clause) = clause {
                parts.push(format!("By {}, {whose} {clause}.", grouping(comparison)));
            }
        }
        if !parts.is_empty() {
            sentences.push(parts.join(" "));
        }
    }
    if ranked.len() > MAX_SOLVERS {
        sentences.push(format!("The table has {}.", counted((ranked.len() - MAX_SOLVERS) as u64, "more solver")));
    }
    for score in ranked.iter().filter(|score| score.counts.failed > 0).take(MAX_SOLVERS) {
        let cases = counted(score.counts.failed, "case");
        sentences.push(format!("{} crashed or gave a wrong answer in {cases}: look into those first.", score.solver));
    }
    sentences
}

/// Solvers are ranked only where they met the same instances.
fn leaders(line_ups: &[Leaders], measure: &Measure) -> Vec<String> {
    if line_ups.is_empty() {
        return vec!["every case is impossible.".into()];
    }
    let told = line_ups.iter().take(MAX_LINE_UPS);
    let mut sentences = Vec::from_iter(told.flat_map(|it| [Some(most_reliable(it)), cheapest(it, measure)]).flatten());
    let untold: u64 = line_ups.iter().skip(MAX_LINE_UPS).map(|line_up| line_up.instances).sum();
    if untold > 0 {
        sentences.push(format!("other sets of solvers met {}.", counted(untold, "more solvable instance")));
    }
    sentences
}

fn named(solvers: &[&str]) -> String {
    if solvers.len() <= MAX_NAMES { listed(solvers.iter().copied()) } else { counted(solvers.len() as u64, "solver") }
}

fn most_reliable(Leaders { solvers, instances, most_reliable, success, .. }: &Leaders) -> String {
    let (instances, share) = (counted(*instances, "solvable instance"), percent(*success));
    let verdict = match most_reliable[..] {
        _ if solvers.len() == 1 => {
            return format!("{} solved {share} of the {instances} that it alone met.", solvers[0]);
        }
        _ if most_reliable.len() == solvers.len() => format!("each solved {share}"),
        [only] => format!("the most reliable was {only}, which solved {share}"),
        _ => format!("the most reliable were {}, which each solved {share}", named(most_reliable)),
    };
    format!("on the {instances} that {} met, {verdict}.", named(solvers))
}

fn cheapest(leaders: &Leaders, measure: &Measure) -> Option<String> {
    let Cheapest { solvers, runner_up, contenders, instances, most_squares } = leaders.cheapest.as_ref()?;
    let who = if *contenders == leaders.solvers.len() { "each of them" } else { "each of them with any success" };
    let (instances, squares) = (counted(*instances, "instance"), counted(*most_squares, "square"));
    let label = measure.label();
    let verdict = match (&solvers[..], measure.is_time()) {
        _ if runner_up.is_none() => format!("they tie in {label}"),
        ([only], true) => format!("the fastest was {only}"),
        ([only], false) => format!("{only} was lowest in {label}"),
        (_, true) => format!("{} tie as the fastest", named(solvers)),
        (_, false) => format!("{} tie as the lowest in {label}", named(solvers)),
    };
    let next = runner_up.map_or(String::new(), |(solver, lead)| match measure.is_time() {
        true => format!(" The next, {solver}, took {} times as long.", figures(lead)),
        false => format!(" The next, {solver}, had {} times the {label}.", figures(lead)),
    });
    Some(format!("on the {instances} that {who} solved, with up to {squares}, {verdict}.{next}"))
}

fn against(score: &Score, baseline: &str, measure: &Measure) -> String {
    let success = match (score.success_gain, score.p_success) {
        (None, _) => return format!("{} shares no solvable instance with {baseline}.", score.solver),
        (Some(gain), _) if gain.abs() <= TIE => format!("succeeds as often as {baseline}"),
        (Some(gain), p) => {
            let points = format!(
                "{} percentage points {} often",
                figures(100.0 * gain.abs()),
                if gain > 0.0 { "more" } else { "less" }
            );
            match p {
                Some(p) if p < SIGNIFICANT => format!("succeeds {points} than {baseline} ({})", p_is(p)),
                Some(p) => format!("succeeded {points} than {baseline}, which could be chance ({})", p_is(p)),
                None => format!("succeeded {points} than {baseline}, on too little data to test"),
            }
        }
    };
    let at_least = bound(score, measure, score.at_least, "it", ["at most ", "at least "]);
    let at_most = bound(score, measure, score.at_most, baseline, ["at least ", "at most "]);
    format!("{} {success}. {}{at_least}{at_most}", score.solver, speed(score, measure))
}

/// What the instances add where a limit stopped one of the two, since the common ones flatter it.
fn bound(score: &Score, measure: &Measure, log_ratio: Mean, stopped: &str, hedges: [&str; 2]) -> String {
    let more = log_ratio.count as u64 - score.common;
    log_ratio.value().filter(|_| more > 0).map_or(String::new(), |log_ratio| {
        format!(
            " Counting the {} where {stopped} hit a limit, it {}.",
            grouped(more),
            pace(log_ratio.exp(), measure, hedges)
        )
    })
}

fn speed(score: &Score, measure: &Measure) -> String {
    let Some(ratio) = score.ratio else { return format!("No instance has the {} of both.", measure.name()) };
    let common = counted(score.common, "instance");
    let is_level = |ratio: f64| (ratio - 1.0).abs() <= TIE;
    if is_level(ratio) && score.ratio_interval.is_none_or(|interval| is_level(interval.high)) {
        return format!("On the {common} that both solved they tie in {}.", measure.label());
    }
    let is_inverted = ratio < 1.0 && measure.is_time();
    let factor = |value: f64| figures(if is_inverted { 1.0 / value } else { value });
    let (verdict, evidence) = match score.ratio_interval.zip(score.p_cost) {
        Some((Interval { low, high }, p)) => {
            let (near, far) = if is_inverted { (high, low) } else { (low, high) };
            let clear = p < SIGNIFICANT && !(low..=high).contains(&1.0);
            let evidence = format!(" (95% interval {} to {}, {})", factor(near), factor(far), p_is(p));
            (if clear { "" } else { ", which is no clear difference" }, evidence)
        }
        None => (", which is too little data to judge", String::new()),
    };
    format!("On the {common} that both solved it {}{verdict}{evidence}.", pace(ratio, measure, [""; 2]))
}

fn pace(ratio: f64, measure: &Measure, [if_faster, if_slower]: [&str; 2]) -> String {
    if !measure.is_time() {
        format!("has {if_slower}{} times the {}", figures(ratio), measure.label())
    } else if ratio < 1.0 {
        format!("is {if_faster}{} times as fast", figures(1.0 / ratio))
    } else {
        format!("takes {if_slower}{} times as long", figures(ratio))
    }
}

/// As in `shape and cols`.
fn grouping(comparison: &Comparison) -> String {
    listed(comparison.by.iter().map(|column| match column {
        _ if column.name() == Dimension::BOARD_SHAPE => "shape",
        _ if column.name() == Dimension::CLOSED => "kind of tour",
        _ => column.name(),
    }))
}

/// As in `torus and cols 8`.
fn place(comparison: &Comparison, score: &Score) -> String {
    let keys = comparison.by.iter().zip(&score.keys).filter(|(_, key)| **key != Key::Empty);
    listed(keys.map(|(column, key)| match key {
        Key::Bool(true) => "closed tours".into(),
        Key::Bool(false) => "open tours".into(),
        _ if column.name() == Dimension::BOARD_SHAPE => key.to_string(),
        _ => format!("{} {key}", column.name()),
    }))
}

/// Where one solver's success and speed are at their best and worst.
fn extremes(comparison: &Comparison, own: &[&Score]) -> Option<String> {
    let range = |measure: fn(&Score) -> Option<f64>, least_factor: f64, spell: fn(f64) -> String| {
        let values = || own.iter().filter_map(|&score| Some((measure(score)?, score)));
        let (least, most) =
            (values().min_by(|a, b| a.0.total_cmp(&b.0))?, values().max_by(|a, b| a.0.total_cmp(&b.0))?);
        let told = |(value, score)| format!("{} ({})", spell(value), place(comparison, score));
        (least.0 * least_factor < most.0).then(|| format!("from {} to {}", told(least), told(most)))
    };
    let success = range(|score| score.counts.success_rate(), 1.0, percent).map(|range| format!("success runs {range}"));
    let name = comparison.measure.name();
    let cost = range(|score| score.ratio, ALIKE, figures).map(|range| format!("{name} ratio runs {range}"));
    let parts: Vec<String> = success.into_iter().chain(cost).collect();
    (!parts.is_empty()).then(|| parts.join(", and its "))
}

/// The ends of one solver's ranking of move orders.
fn orders(comparison: &Comparison, own: &[&Score]) -> Option<String> {
    let rated = Vec::from_iter(own.iter().filter_map(|score| Some((*score, score.counts.success_rate()?))));
    let [(best, top), .., (worst, bottom)] = rated[..] else { return None };
    if top == bottom {
        return Some(format!("success is {} with each of the {}", percent(top), grouped(rated.len() as u64)));
    }
    let equals = rated.iter().filter(|(_, rate)| *rate == top).count();
    Some(format!(
        "best is {} with {} solved, a share that {} of the {} reach, and its worst is {} with {}",
        place(comparison, best),
        percent(top),
        grouped(equals as u64),
        grouped(rated.len() as u64),
        place(comparison, worst),
        percent(bottom)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};
    use crate::record::Status;

    fn finding(boards: u32, time_of_b: fn(u32) -> f64) -> String {
        let data = dataset(
            (5..5 + boards).flat_map(|side| [Fake::tour("a", side, 1.0), Fake::tour("b", side, time_of_b(side))]),
        );
        findings(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[]).pop().unwrap()
    }

    #[test]
    fn a_solver_leads_only_on_the_instances_that_its_rivals_met() {
        let data = dataset([
            Fake::tour("small", 5, 0.001),
            Fake::tour("sure", 50, 3.0),
            Fake::tour("sure", 60, 0.1),
            Fake::tour("quick", 50, 2.0),
            Fake::tour("quick", 60, 0.1).ending(Status::GaveUp),
        ]);
        assert_eq!(
            findings(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[])[..3],
            [
                "Tour: on the 2 solvable instances that sure and quick met, the most reliable was sure, which solved 100%.",
                "Tour: on the 1 instance that each of them solved, with up to 2,500 squares, the fastest was quick. \
                 The next, sure, took 1.50 times as long.",
                "Tour: small solved 100% of the 1 solvable instance that it alone met.",
            ]
        );
    }

    #[test]
    fn solvers_that_cost_the_same_tie() {
        let told = |times: [f64; 3], measure: &Measure| {
            let solvers = ["a", "b", "c"].into_iter().zip(times);
            let data = dataset(solvers.flat_map(|(name, time)| (5..15).map(move |side| Fake::tour(name, side, time))));
            findings(&data, &Comparison::all(&data, &[], &[], measure).unwrap()[0], &[]).join("\n")
        };
        let all = told([2.0; 3], &Measure::Time);
        assert!(all.contains("196 squares, they tie in CPU time.\n") && !all.contains("fastest"), "{all}");
        assert!(all.ends_with("On the 10 instances that both solved they tie in CPU time."), "{all}");
        let two = told([3.0, 2.0, 2.0], &Measure::Wall);
        assert!(two.contains("b and c tie as the fastest. The next, a, took 1.50 times as long."), "{two}");
    }

    #[test]
    fn no_order_is_best_where_all_succeed_alike() {
        let data = dataset(["12345678", "21345678"].map(|order| Fake { order, ..Fake::tour("a", 5, 1.0) }));
        let compare = |by: &[Dimension]| Comparison::all(&data, &[], by, &Measure::Time).unwrap().remove(0);
        let told = findings(&data, &compare(&[]), &[&compare(&[Dimension::named("order", &data).unwrap()])]);
        assert_eq!(told[1], "By order, a's success is 100% with each of the 2.");
    }

    #[test]
    fn shares_that_cancel_but_for_rounding_are_no_difference() {
        let solved = [("a", 5, 1), ("b", 5, 3), ("a", 6, 2), ("b", 6, 0)];
        let data = dataset(solved.into_iter().flat_map(|(name, side, solved)| {
            let status = move |seed| if seed < solved { Status::Solved } else { Status::GaveUp };
            (0..10).map(move |seed| Fake { seed: Some(seed), ..Fake::tour(name, side, 1.0).ending(status(seed)) })
        }));
        let told = findings(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[]).join("\n");
        assert!(told.contains("b succeeds as often as a."), "{told}");
    }

    #[test]
    fn a_difference_is_claimed_only_with_evidence() {
        assert_eq!(
            finding(12, |_| 0.25),
            "b succeeds as often as a. On the 12 instances that both solved it is 4.00 times as fast \
             (95% interval 4.00 to 4.00, p < 0.001)."
        );
        assert!(finding(12, |side| [0.5, 2.1][side as usize % 2]).contains("no clear difference"));
        assert!(finding(2, |_| 0.25).contains("too little data"));
    }

    #[test]
    fn time_outs_bound_the_ratio_that_the_common_instances_flatter() {
        let data = dataset([
            Fake::tour("a", 5, 1.0),
            Fake::tour("a", 6, 0.2),
            Fake::tour("b", 5, 0.5),
            Fake::tour("b", 6, 10.0).ending(Status::Timeout),
        ]);
        let told = |baseline| {
            findings(&data, &Comparison::all(&data, &[baseline], &[], &Measure::Time).unwrap()[0], &[]).pop().unwrap()
        };
        assert!(told(0).ends_with("Counting the 1 where it hit a limit, it takes at least 5.00 times as long."));
        assert!(told(1).ends_with("Counting the 1 where b hit a limit, it is at least 5.00 times as fast."));
    }
}
