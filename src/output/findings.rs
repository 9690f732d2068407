//! A comparison in plain sentences, which claim no more than the tests support.

use super::caveats::{describe_checks, describe_clocks, how_each_was_timed, mixed_runs};
use super::words::{bound, capitalised, figures, listed, named, p_is, percent, range};
use crate::analysis::stats::{Interval, SIGNIFICANT, TIE};
use crate::analysis::{
    CaseColumn, Cheapest, Comparison, Key, LEAST_LEAD_IN_TIME, Leaders, Measure, Reliable, Score, Unlimited,
};
use crate::text::{counted, grouped};

/// The most solvers that get sentences of their own.
const MAX_SOLVERS: usize = 12;
/// The most line-ups whose leaders are named.
const MAX_LINE_UPS: usize = 4;
/// Time ratios within this factor of each other are not worth a sentence.
const ALIKE: f64 = 1.25;

/// The findings on one problem. `grouped` are the same cases by some columns, which tell where a solver does best.
pub(super) fn findings(line_ups: &[Leaders], overall: &Comparison, grouped: &[&Comparison]) -> Vec<String> {
    let mut ranked: Vec<&Score> = overall.scores.iter().filter(|score| score.counts.cases > 0).collect();
    ranked.sort_by(|a, b| a.rank(b));
    let problem = capitalised(overall.problem.name());
    if ranked.is_empty() {
        return vec![format!("{problem}: no solver applies to any case.")];
    }
    let (right, wrong) = ranked.split_at(ranked.partition_point(|score| score.wrong_answers == 0));
    let mut sentences = Vec::from_iter(wrong.iter().take(MAX_SOLVERS).map(|score| {
        let cases = counted(score.wrong_answers, "case");
        format!("{problem}: {} gave a wrong answer in {cases}, so it is not ranked.", score.solver)
    }));
    if wrong.len() > MAX_SOLVERS {
        sentences.push(format!("{problem}: so did {}.", counted(wrong.len() - MAX_SOLVERS, "more solver")));
    }
    let leaders = leaders(line_ups, overall);
    sentences.extend(leaders.into_iter().map(|sentence| format!("{problem}: {sentence}")));
    for score in right.iter().take(MAX_SOLVERS) {
        let mut parts = Vec::new();
        if score.solver != overall.baseline {
            parts.push(against(score, overall));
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
    if right.len() > MAX_SOLVERS {
        sentences.push(format!("The table has {}.", counted(right.len() - MAX_SOLVERS, "more solver")));
    }
    for score in right.iter().filter(|score| score.counts.failed > 0).take(MAX_SOLVERS) {
        let cases = counted(score.counts.failed, "case");
        sentences.push(format!("{} crashed in {cases}: look into those first.", score.solver));
    }
    sentences
}

/// Sentences on the leaders of each line-up. Solvers are ranked only where they met the same instances.
fn leaders(line_ups: &[Leaders], overall: &Comparison) -> Vec<String> {
    if line_ups.is_empty() {
        return vec!["every case is impossible.".into()];
    }
    let named = line_ups.iter().take(MAX_LINE_UPS);
    let mut sentences = Vec::from_iter(named.flat_map(|it| [most_reliable(it), cheapest(it, overall)]).flatten());
    let others: u64 = line_ups.iter().skip(MAX_LINE_UPS).map(|line_up| line_up.instances).sum();
    if others > 0 {
        sentences.push(format!("other sets of solvers met {}.", counted(others, "more solvable instance")));
    }
    sentences
}

fn most_reliable(Leaders { solvers, ranked, instances, most_reliable, .. }: &Leaders) -> Option<String> {
    let first = most_reliable.first()?;
    let instances = counted(*instances, "solvable instance");
    let share_of = |&Reliable { success: [least, most], .. }: &Reliable| range(least, most, percent);
    let (leader, share) = (first.solver, share_of(first));
    let has_skips = most_reliable.iter().any(|it| it.success[0] < it.success[1]);
    let are_level = !has_skips && most_reliable.iter().all(|it| (it.success[0] - first.success[0]).abs() <= TIE);
    let names = named(&Vec::from_iter(most_reliable.iter().map(|it| it.solver)));
    let verdict = match most_reliable.len() {
        _ if solvers.len() == 1 => {
            return Some(format!("{leader} solved {share} of the {instances} that it alone met."));
        }
        1 if *ranked == 1 => format!("only {leader} gave no wrong answer, and it solved {share}"),
        1 => format!("the most reliable was {leader}, which solved {share}"),
        tied if are_level && tied == solvers.len() => format!("each solved {share}"),
        _ if are_level => format!("the most reliable were {names}, which each solved {share}"),
        _ => {
            let each = Vec::from_iter(most_reliable.iter().map(|it| format!("{} ({})", it.solver, share_of(it))));
            let why = if has_skips { "skipped cases could go either way" } else { "their gaps are not significant" };
            format!("no one solver is clearly the most reliable: {} tie, as {why}", named(&each))
        }
    };
    Some(format!("on the {instances} that {} met, {verdict}.", named(solvers)))
}

fn cheapest(leaders: &Leaders, overall: &Comparison) -> Option<String> {
    let cheapest @ Cheapest { solvers, runner_up, .. } = leaders.cheapest.as_ref()?;
    let (measure, label) = (&overall.measure, overall.measure.label());
    let who = match cheapest.contenders {
        all if all == leaders.solvers.len() => "each of them",
        all if all == leaders.ranked => "each of them without a wrong answer",
        _ if leaders.ranked == leaders.solvers.len() => "each of them with any success",
        _ => "each of them with any success and no wrong answer",
    };
    let (instances, squares) = (counted(cheapest.instances, "instance"), counted(cheapest.most_squares, "square"));
    let best = if measure.is_time() { "the fastest".into() } else { format!("the lowest in {label}") };
    let verdict = match &solvers[..] {
        _ if cheapest.is_untestable => format!("there is too little data to name {best}"),
        _ if runner_up.is_none() => format!("they tie in {label}, as none has a clear lead"),
        _ if cheapest.has_skips => format!("{} led in {label}, but skipped cases could change that", named(solvers)),
        [only] if measure.is_time() => format!("the fastest was {only}"),
        [only] => format!("{only} was lowest in {label}"),
        _ => format!("{} tie as {best}", named(solvers)),
    };
    let mut sentences = vec![format!("on the {instances} that {who} solved, with up to {squares}, {verdict}.")];
    sentences.extend(runner_up.map(|(solver, lead)| match measure.is_time() {
        true => format!("The next, {solver}, took {} times as long.", figures(lead)),
        false => format!("The next, {solver}, had {} times the {label}.", figures(lead)),
    }));
    if measure.is_time() && cheapest.timing.clocks.len() > 1 {
        let scores = overall.scores.iter().filter(|it| it.wrong_answers == 0 && leaders.solvers.contains(&it.solver));
        let timings = Vec::from_iter(scores.map(|score| (score.solver, score.timing.clone())));
        sentences.push(format!("These times are of different kinds: {}.", how_each_was_timed(&timings)));
    }
    sentences.extend(mixed_runs(&cheapest.timing).filter(|_| measure.is_time()));
    Some(sentences.join(" "))
}

fn against(score: &Score, overall: &Comparison) -> String {
    let Comparison { baseline, measure, .. } = overall;
    let Some(gain) = score.success_gain else {
        return format!("{} shares no solvable instance with {baseline}.", score.solver);
    };
    let mut sentences = Vec::new();
    if overall.is_baseline_wrong {
        sentences.push(format!("{} is ahead of {baseline}, which gave a wrong answer.", score.solver));
    } else {
        sentences.push(format!("{} {}.", score.solver, success(gain, score.p_success, baseline)));
    }
    sentences.push(speed(score, measure));
    if score.ratio.is_some() && measure.is_time() {
        sentences.extend(unlike_clocks(score, overall));
        sentences.extend(mixed_runs(&score.ratio_timing()));
    }
    sentences.extend(without_limits(score, overall));
    sentences.join(" ")
}

/// A clause on a solver's success against the baseline's. `gain` bounds their difference, given the skipped cases.
fn success(gain: Interval, p_value: Option<f64>, baseline: &str) -> String {
    let points = |share: f64| figures(100.0 * share.abs());
    let direction = if gain.high > TIE { "more" } else { "less" };
    let (nearer, farther) = if gain.high > TIE { (gain.low, gain.high) } else { (gain.high, gain.low) };
    let (gap, proviso) = match gain.high - gain.low {
        ..=TIE if nearer.abs() <= TIE => return format!("succeeds as often as {baseline}"),
        ..=TIE => (points(nearer), ""),
        _ if gain.low <= TIE && gain.high >= -TIE => {
            return format!("cannot be told from {baseline} in success, as skipped cases could go either way");
        }
        _ => (format!("{} to {}", points(nearer), points(farther)), ", however the skipped cases go"),
    };
    let gap = format!("{gap} percentage points {direction} often than {baseline}");
    match p_value {
        Some(p) if p < SIGNIFICANT => format!("succeeds {gap}{proviso} ({})", p_is(p)),
        Some(p) => format!("succeeded {gap}, which could be chance ({})", p_is(p)),
        None => format!("succeeded {gap}, on too little data to test"),
    }
}

/// How a solver and the baseline were timed and checked, if their times are of different kinds.
fn unlike_clocks(score: &Score, overall: &Comparison) -> Option<String> {
    let baseline = overall.scores.iter().find(|other| other.solver == overall.baseline)?;
    let describe = |score: &Score| {
        let (clocks, checks) = (describe_clocks(&score.timing.clocks), describe_checks(score.checks));
        format!("{} was timed {clocks}, and {checks}", score.solver)
    };
    let sentence = || format!("That ratio mixes kinds of time: {}; {}.", describe(score), describe(baseline));
    (score.ratio_timing().clocks.len() > 1).then(sentence)
}

/// A sentence on the instances where a limit stopped one of the two, which the ratio leaves out in its favour.
fn without_limits(score: &Score, overall: &Comparison) -> Option<String> {
    let (ratio, stopped, who, is_least) = match score.unlimited {
        Unlimited::Same => return None,
        Unlimited::Unknown => {
            let sentence =
                "That leaves out cases that hit a limit or were skipped, which could move the ratio either way.";
            return score.ratio.map(|_| sentence.into());
        }
        Unlimited::AtLeast { ratio, stopped } => (ratio, stopped, "it", true),
        Unlimited::AtMost { ratio, stopped } => (ratio, stopped, overall.baseline, false),
    };
    let is_inverted = ratio < 1.0 && overall.measure.is_time();
    let hedged = |factor: f64| match is_least != is_inverted {
        true => format!("at least {}", bound(factor, f64::floor)),
        false => format!("at most {}", bound(factor, f64::ceil)),
    };
    let pace = pace(ratio, &overall.measure, hedged);
    Some(format!("Counting the {} where {who} hit a limit, it {pace}.", grouped(stopped)))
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
            let is_slight = measure.is_time() && ratio.max(1.0 / ratio) < LEAST_LEAD_IN_TIME;
            let clear = p < SIGNIFICANT && !(low..=high).contains(&1.0) && !is_slight;
            let evidence = format!(" (95% interval {} to {}, {})", factor(near), factor(far), p_is(p));
            (if clear { "" } else { ", which is no clear difference" }, evidence)
        }
        None => (", which is too little data to judge", String::new()),
    };
    format!("On the {common} that both solved it {}{verdict}{evidence}.", pace(ratio, measure, figures))
}

/// As in `is 2.00 times as fast`.
fn pace(ratio: f64, measure: &Measure, format: impl Fn(f64) -> String) -> String {
    if !measure.is_time() {
        format!("has {} times the {}", format(ratio), measure.label())
    } else if ratio < 1.0 {
        format!("is {} times as fast", format(1.0 / ratio))
    } else {
        format!("takes {} times as long", format(ratio))
    }
}

/// As in `shape and cols`.
fn grouping(comparison: &Comparison) -> String {
    listed(comparison.by.iter().map(|column| match column {
        _ if column.name() == CaseColumn::BOARD_SHAPE => "shape",
        _ if column.name() == CaseColumn::CLOSED => "kind of tour",
        _ => column.name(),
    }))
}

/// As in `torus and cols 8`.
fn group_name(comparison: &Comparison, score: &Score) -> String {
    let keys = comparison.by.iter().zip(&score.keys).filter(|(_, key)| **key != Key::Empty);
    listed(keys.map(|(column, key)| match key {
        Key::Bool(true) => "closed tours".into(),
        Key::Bool(false) => "open tours".into(),
        _ if column.name() == CaseColumn::BOARD_SHAPE => key.to_string(),
        _ => format!("{} {key}", column.name()),
    }))
}

/// A score's success rate, or None if skipped cases leave it open.
fn known_success(score: &Score) -> Option<f64> {
    score.success.filter(|success| success.least == success.most).map(|success| success.least)
}

/// Where one solver's success and speed are at their best and worst.
fn extremes(comparison: &Comparison, own: &[&Score]) -> Option<String> {
    let range = |measure: fn(&Score) -> Option<f64>, least_factor: f64, format: fn(f64) -> String| {
        let values = || own.iter().filter_map(|&score| Some((measure(score)?, score)));
        let (least, most) =
            (values().min_by(|a, b| a.0.total_cmp(&b.0))?, values().max_by(|a, b| a.0.total_cmp(&b.0))?);
        let describe = |(value, score)| format!("{} ({})", format(value), group_name(comparison, score));
        (least.0 * least_factor < most.0).then(|| format!("from {} to {}", describe(least), describe(most)))
    };
    let success = range(known_success, 1.0, percent).map(|range| format!("success runs {range}"));
    let name = comparison.measure.name();
    let cost = range(|score| score.ratio, ALIKE, figures).map(|range| format!("{name} ratio runs {range}"));
    let parts: Vec<String> = success.into_iter().chain(cost).collect();
    (!parts.is_empty()).then(|| parts.join(", and its "))
}

/// The ends of one solver's ranking of move orders.
fn orders(comparison: &Comparison, own: &[&Score]) -> Option<String> {
    let rated = Vec::from_iter(own.iter().filter_map(|score| Some((*score, known_success(score)?))));
    let [(best, top), .., (worst, bottom)] = rated[..] else { return None };
    if top == bottom {
        return Some(format!("success is {} with each of the {}", percent(top), grouped(rated.len())));
    }
    let equals = rated.iter().filter(|(_, rate)| *rate == top).count();
    Some(format!(
        "best is {} with {} solved, a share that {} of the {} reach, and its worst is {} with {}",
        group_name(comparison, best),
        percent(top),
        grouped(equals),
        grouped(rated.len()),
        group_name(comparison, worst),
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
        findings_of(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[]).pop().unwrap()
    }

    fn findings_of(data: &crate::analysis::Dataset, overall: &Comparison, grouped: &[&Comparison]) -> Vec<String> {
        findings(&Leaders::all(data, overall.problem, &overall.measure), overall, grouped)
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
            findings_of(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[])[..3],
            [
                "Tour: on the 2 solvable instances that sure and quick met, no one solver is clearly the most reliable: \
                 sure (100%) and quick (50.0%) tie, as their gaps are not significant.",
                "Tour: on the 1 instance that each of them solved, with up to 2,500 squares, there is too little data to \
                 name the fastest.",
                "Tour: small solved 100% of the 1 solvable instance that it alone met.",
            ]
        );
    }

    #[test]
    fn solvers_that_cost_the_same_tie() {
        let told = |times: [f64; 3], measure: &Measure| {
            let solvers = ["a", "b", "c"].into_iter().zip(times);
            let data = dataset(solvers.flat_map(|(name, time)| (5..15).map(move |side| Fake::tour(name, side, time))));
            findings_of(&data, &Comparison::all(&data, &[], &[], measure).unwrap()[0], &[]).join("\n")
        };
        let all = told([2.0; 3], &Measure::Time);
        assert!(
            all.contains("196 squares, they tie in CPU time, as none has a clear lead.\n") && !all.contains("fastest"),
            "{all}"
        );
        assert!(all.ends_with("On the 10 instances that both solved they tie in CPU time."), "{all}");
        let two = told([3.0, 2.0, 2.0], &Measure::Wall);
        assert!(two.contains("b and c tie as the fastest. The next, a, took 1.50 times as long."), "{two}");
    }

    #[test]
    fn no_order_is_best_where_all_succeed_alike() {
        let data = dataset(["12345678", "21345678"].map(|order| Fake { order, ..Fake::tour("a", 5, 1.0) }));
        let compare = |by: &[CaseColumn]| Comparison::all(&data, &[], by, &Measure::Time).unwrap().remove(0);
        let told = findings_of(&data, &compare(&[]), &[&compare(&[CaseColumn::named("order", &data).unwrap()])]);
        assert_eq!(told[1], "By order, a's success is 100% with each of the 2.");
    }

    #[test]
    fn shares_that_cancel_but_for_rounding_are_no_difference() {
        let solved = [("a", 5, 1), ("b", 5, 3), ("a", 6, 2), ("b", 6, 0)];
        let data = dataset(solved.into_iter().flat_map(|(name, side, solved)| {
            let status = move |seed| if seed < solved { Status::Solved } else { Status::GaveUp };
            (0..10).map(move |seed| Fake { seed: Some(seed), ..Fake::tour(name, side, 1.0).ending(status(seed)) })
        }));
        let told = findings_of(&data, &Comparison::all(&data, &[], &[], &Measure::Time).unwrap()[0], &[]).join("\n");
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
            findings_of(&data, &Comparison::all(&data, &[baseline], &[], &Measure::Time).unwrap()[0], &[])
                .pop()
                .unwrap()
        };
        assert!(told(0).ends_with("Counting the 1 where it hit a limit, it takes at least 5.00 times as long."));
        assert!(told(1).ends_with("Counting the 1 where b hit a limit, it is at least 5.00 times as fast."));
    }
}
