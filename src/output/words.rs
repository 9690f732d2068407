//! Numbers, lists and cases, formatted for readers.

use crate::analysis::stats::Interval;
use crate::board::{MoveOrder, Piece};
use crate::record::{Instance, Variant};
use crate::text::{counted, grouped};

/// The most solvers that one sentence names.
const MAX_NAMES: usize = 8;

/// A positive number to three significant figures.
pub(crate) fn figures(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match rounded {
        1e3..1e9 => grouped(rounded as u64),
        1e-4..1e3 => format!("{rounded:.*}", (2.0 - rounded.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A share in percent. Rounding never gives 0% or 100%, so that no single failure is hidden.
pub(crate) fn percent(share: f64) -> String {
    match share {
        0.0 | 1.0 => format!("{}%", share * 100.0),
        _ => format!("{:.1}%", (share * 100.0).clamp(0.1, 99.9)),
    }
}

pub(super) fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

/// As in `p = 0.031` and `p < 0.001`.
pub(super) fn p_is(p: f64) -> String {
    let text = p_value(p);
    text.strip_prefix('<').map_or(format!("p = {text}"), |bound| format!("p < {bound}"))
}

/// As in `1.20 [1.10, 1.31]`.
pub(super) fn with_interval(value: f64, interval: Option<Interval>, format: fn(f64) -> String) -> String {
    match interval {
        Some(Interval { low, high }) => format!("{} [{}, {}]", format(value), format(low), format(high)),
        None => format(value),
    }
}

/// As in `a, b and c`.
pub(super) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// A count with its noun, unless it is 0 and so needs no sentence.
pub(super) fn if_any(count: impl TryInto<u64>, noun: &str) -> Option<String> {
    count.try_into().ok().filter(|&count| count > 0).map(|count| counted(count, noun))
}

/// Some solvers by name, or their number if they are many.
pub(super) fn named(solvers: &[impl ToString + Clone]) -> String {
    if solvers.len() <= MAX_NAMES { listed(solvers.iter().cloned()) } else { counted(solvers.len(), "solver") }
}

/// As in `1.20`, or `1.20 to 1.31` where the two read differently.
pub(super) fn range(least: f64, most: f64, format: fn(f64) -> String) -> String {
    let (least, most) = (format(least), format(most));
    if least == most { least } else { format!("{least} to {most}") }
}

/// A positive number to three figures, rounded by `f64::floor` or `f64::ceil` so that a bound stays one.
pub(super) fn bound(value: f64, round: fn(f64) -> f64) -> String {
    let step = 10f64.powf(value.log10().floor() - 2.0);
    // An error in the last bits must not move a bound by a whole step.
    let steps = (value / step * 1e9).round() / 1e9;
    figures(round(steps) * step)
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The shape without its number, or `mask`.
pub(super) fn kind_of_shape<'a>(instance: &Instance<'a>) -> &'a str {
    instance.board_shape.split(':').next().unwrap_or_default()
}

/// As in `holes:0.05 8x8 (board seed 3)`.
pub(super) fn describe_board(instance: &Instance) -> String {
    let seed = instance.board_seed.map_or(String::new(), |seed| format!(" (board seed {seed})"));
    format!("{} {}x{}{seed}", instance.board_shape, instance.rows, instance.cols)
}

/// As in `rect 8x8 from (0, 0), camel, closed`.
pub(crate) fn describe(instance: &Instance) -> String {
    let piece = (instance.piece != Piece::KNIGHT.name()).then(|| instance.piece.into());
    let k = instance.k.map(|k| format!("k = {}", grouped(k)));
    let closed = (instance.closed == Some(true)).then(|| "closed".into());
    let start = format!("{} {}", describe_board(instance), instance.format_ends());
    Vec::from_iter([Some(start), piece, k, closed].into_iter().flatten()).join(", ")
}

/// As in `warnsdorff:random, order 12345678, seed 3`. The default order goes without saying.
pub(crate) fn describe_variant(variant: &Variant) -> String {
    let order = variant.order.filter(|&order| order != MoveOrder::READING);
    let order = order.map_or(String::new(), |order| format!(", order {order}"));
    let seed = variant.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
    format!("{}{order}{seed}", variant.solver)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_three_figures_and_hides_no_failure() {
        assert_eq!(
            [0.012_345, 0.9996, 12.0, 12_345.0, 3e-7].map(figures),
            ["0.0123", "1.00", "12.0", "12,300", "3.00e-7"]
        );
        assert_eq!(
            [bound(1.439, f64::floor), bound(0.081_61, f64::ceil), bound(5.0, f64::ceil)],
            ["1.43", "0.0817", "5.00"]
        );
        assert_eq!([0.0, 1e-6, 0.5, 0.999_99, 1.0].map(percent), ["0%", "0.1%", "50.0%", "99.9%", "100%"]);
    }
}
