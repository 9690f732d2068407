//! The page's first screen: each ranking with its bars.

use maud::{Markup, html};

use super::solver_name;
use crate::analysis::{Dataset, Estimate};
use crate::output::answer::Ranking;
use crate::output::draw::Style;

/// The share of a cost's bar that the cheapest solver gets, so that it still shows.
const SHORTEST_BAR: f64 = 0.08;

pub(super) fn ranking(data: &Dataset, ranking: &Ranking) -> Markup {
    let estimates = ranking.ranks.iter().filter_map(|rank| rank.cost.as_ref());
    let ends = estimates.flat_map(|it| it.spread.iter().flat_map(|spread| [spread.low, spread.high]).chain(it.value));
    let logs = Vec::from_iter(ends.filter(|&cost| cost > 0.0).map(f64::ln));
    let least = logs.iter().copied().fold(f64::MAX, f64::min);
    // The scale spans at least a factor of ten, so that a small difference looks small.
    let span = (logs.iter().copied().fold(f64::MIN, f64::max) - least).max(10f64.ln());
    let on_log_scale = |cost: f64| SHORTEST_BAR + (1.0 - SHORTEST_BAR) * (cost.ln() - least) / span;
    html! {
        p.verdict { (ranking.sentence) }
        p.scope { (ranking.scope) }
        .ranking role="table" {
            div role="row" {
                span role="columnheader" {}
                span role="columnheader" { "success [95% interval]" }
                span role="columnheader" { (ranking.cost_heading()) ", log scale" }
            }
            @for rank in &ranking.ranks {
                @let [success, cost] = ranking.texts(rank);
                div role="row" style={ "--solver:" (Style::of_index(rank.solver).colour) } {
                    span role="rowheader" { (solver_name(data, &data.solvers[rank.solver])) }
                    span role="cell" { (bar(rank.success.as_ref(), &|share| share)) (success) }
                    span role="cell" { (bar(rank.cost.as_ref(), &on_log_scale)) (cost) }
                }
            }
        }
    }
}

/// A bar with its interval. `share` gives the part of the full length that a value takes.
fn bar(estimate: Option<&Estimate>, share: &dyn Fn(f64) -> f64) -> Markup {
    let percent = |value| 100.0 * share(value).clamp(0.0, 1.0);
    html! {
        span.bar {
            @if let Some(value) = estimate.and_then(|it| it.value) {
                b style=(format!("width:{:.1}%", percent(value))) {}
            }
            @if let Some(spread) = estimate.and_then(|it| it.spread) {
                u style=(format!("left:{:.1}%;right:{:.1}%", percent(spread.low), 100.0 - percent(spread.high))) {}
            }
        }
    }
}
