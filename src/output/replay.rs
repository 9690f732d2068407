//! Commands that run a stored case again.

use std::path::Path;

use crate::board::{MoveOrder, Piece, Shape, Square};
use crate::record::Case;
use crate::solver::{Limits, SolverName};
use crate::text::shell_word;

/// The command that solves a case without its results folder. There is none for masks, programs, strategies and added rules,
/// which only the folder knows.
pub(crate) fn direct_command(Case { instance, variant, .. }: &Case, limits: Limits) -> Option<String> {
    let shape: Shape = instance.board_shape.parse().ok()?;
    if SolverName::of(variant.solver).may_need_config() {
        return None;
    }
    let number = |value: Option<u64>| value.map(|value| value.to_string());
    let square = |square: Square| format!("{},{}", square.row, square.col);
    let options = [
        ("shape", (instance.board_shape != "rect").then(|| instance.board_shape.into())),
        ("board-seed", number(instance.board_seed.filter(|_| shape.is_seeded()))),
        ("piece", (instance.piece != Piece::KNIGHT.name()).then(|| shell_word(instance.piece))),
        ("start", Some(instance.start_square().map_or("any".into(), square))),
        ("end", instance.end().map(square)),
        ("k", number(instance.k)),
        ("solver", Some(shell_word(variant.solver))),
        ("order", variant.order.filter(|&order| order != MoveOrder::READING).map(|order| order.to_string())),
        ("seed", number(variant.seed)),
        ("time-limit", Some(format!("{}s", limits.time.as_nanos() as f64 / 1e9))),
        ("node-limit", number(limits.nodes)),
    ];
    let options: String =
        options.into_iter().filter_map(|(name, value)| Some(format!(" --{name} {}", value?))).collect();
    let closed = if instance.closed == Some(true) { " --closed" } else { "" };
    Some(format!("knightsweep {} {}x{}{options}{closed}", instance.problem, instance.rows, instance.cols))
}

/// The command that replays any case from its folder.
pub(super) fn show_command(folder: &Path, case: &Case) -> String {
    let trust = if SolverName::of(case.variant.solver).program().is_some() { " --trust" } else { "" };
    format!("knightsweep show {} {}{trust}", shell_word(&folder_argument(folder)), case.id)
}

/// A folder's path as an argument, with `./` before it if it would look like an option.
pub(super) fn folder_argument(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    if folder.starts_with('-') { format!("./{folder}") } else { folder.into() }
}
