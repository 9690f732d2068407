//! The `--svg` flag of `tour` and `show`.

use std::path::PathBuf;

use anyhow::Context;

use crate::answer::{Answer, Path};
use crate::board::Board;
use crate::input::{InputError, refusal};
use crate::record::{ResultRow, Status};
use crate::report::{MAX_DRAWN_SQUARES, describe, describe_variant, draw_board};
use crate::spell::grouped;

#[derive(clap::Args)]
pub(super) struct SvgArg {
    /// Also draw the board with the path, or with where the solver stuck and the squares it stranded
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

/// The path of a tour that passed the check, or of a solver that gave up.
pub(super) fn sound_path(status: Status, answer: Option<&Answer>) -> Option<&Path> {
    match (status, answer?) {
        (Status::Solved, Answer::Tour(path)) | (Status::GaveUp, Answer::GaveUp(Some(path), _)) => Some(path),
        _ => None,
    }
}

impl SvgArg {
    pub fn is_given(&self) -> bool {
        self.svg.is_some()
    }

    /// Refuses a drawing that no viewer would open, before any solving is spent on it.
    pub fn admit(&self, board: &Board) -> Result<(), InputError> {
        if self.is_given() && board.square_count() > MAX_DRAWN_SQUARES {
            let limit = grouped(MAX_DRAWN_SQUARES);
            return Err(refusal!("the board is past the limit of {limit} squares for --svg; use --format json"));
        }
        Ok(())
    }

    pub fn draw(&self, row: &ResultRow, board: &Board, path: Option<&Path>) -> anyhow::Result<()> {
        let Some(file) = &self.svg else { return Ok(()) };
        let (instance, status) = (&row.case.instance, row.outcome.status);
        let ending =
            if status == Status::Solved { String::new() } else { format!(": {}", status.name().replace('_', " ")) };
        let title = format!("{} on {}{ending}", describe_variant(&row.case.variant), describe(instance));
        let squares: Vec<_> = path.into_iter().flat_map(|path| path.squares(board)).collect();
        let svg = draw_board(&title, board, &squares, instance.closed == Some(true));
        std::fs::write(file, svg.into_string()).with_context(|| format!("cannot write {}", file.display()))
    }
}
