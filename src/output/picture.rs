//! The picture of one case's path.

use super::draw::{BoardPath, Scene, draw_board};
use super::words::{describe, describe_variant};
use crate::board::Board;
use crate::record::{ResultRow, Status};
use crate::solver::Path;
use crate::text::InputError;

/// Draws a case's board with its path, if it has one. The default title names the case and its ending.
pub(crate) fn draw_case(
    row: &ResultRow,
    board: &Board,
    path: Option<&Path>,
    title: Option<&str>,
) -> Result<Scene, InputError> {
    let (instance, status) = (&row.case.instance, row.outcome.status);
    let ending =
        if status == Status::Solved { String::new() } else { format!(": {}", status.name().replace('_', " ")) };
    let default_title = format!("{} on {}{ending}", describe_variant(&row.case.variant), describe(instance));
    let path = &Vec::from_iter(path.into_iter().flat_map(|path| path.squares(board)));
    let (piece, closed) = (&instance.piece.parse()?, instance.closed == Some(true));
    Ok(draw_board(title.unwrap_or(&default_title), &BoardPath { board, piece, path, closed, end: instance.end() }))
}
