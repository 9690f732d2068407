//! `board`: prints a board as a mask file.

use std::io::Write;
use std::sync::Arc;

use serde_json::json;

use super::console::{Exit, Format, FormatArg};
use crate::board::{BoardName, BoardSpec, Mask, Shape};
use crate::config::check_seed;
use crate::input::{InputError, parse_integer, refusal};
use crate::platform::usable_memory;

/// Print a board as a mask file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep board 9 --shape diamond
  knightsweep board 12x20 --shape holes:10% --board-seed 7 > holes.txt")]
pub(super) struct Args {
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    output: FormatArg,
}

/// The arguments that name one board.
#[derive(clap::Args)]
pub(super) struct BoardArgs {
    /// A side (8), rows x columns (3x10), or a mask file
    board: BoardName,
    /// rect, cylinder, torus, mobius, diamond, disc, triangle, cross, ell, frame:W, holes:P or balanced-holes:P
    /// [default: rect]
    #[arg(long)]
    shape: Option<Shape>,
    /// Draws the holes and a random start
    #[arg(long, value_name = "SEED", default_value = "0", value_parser = parse_seed)]
    pub board_seed: u64,
}

pub(super) fn parse_seed(text: &str) -> Result<u64, InputError> {
    check_seed(parse_integer(text)?)
}

impl BoardArgs {
    pub fn spec(&self) -> Result<BoardSpec, InputError> {
        match (&self.board, self.shape) {
            (BoardName::Sides(sides), shape) => Ok(BoardSpec::Shaped(shape.unwrap_or(Shape::Rect), *sides)),
            (BoardName::File(path), None | Some(Shape::Rect)) => Ok(BoardSpec::Mask(Arc::new(Mask::read(path)?))),
            (BoardName::File(_), Some(_)) => Err(refusal!("a mask file has its own shape; leave out --shape")),
        }
    }
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let spec = args.board.spec()?;
    spec.check_fits(usable_memory())?;
    let board = spec.board(args.board.board_seed);
    match args.output.format {
        Format::Text => board.mask_rows().try_for_each(|row| writeln!(out, "{row}"))?,
        Format::Csv => board.mask_rows().try_for_each(|row| {
            let cells: Vec<_> = row.chars().map(|mark| if mark == '.' { "1" } else { "0" }).collect();
            writeln!(out, "{}", cells.join(","))
        })?,
        Format::Json => {
            let head = json!({
                "board_shape": spec.shape_name(),
                "rows": board.rows(),
                "cols": board.cols(),
                "squares": board.square_count(),
                "board_seed": spec.is_seeded().then_some(args.board.board_seed),
            });
            // The mask may be far larger than the board, so it is written a row at a time.
            write!(out, "{},\"mask\":[", head.to_string().trim_end_matches('}'))?;
            for (place, row) in board.mask_rows().enumerate() {
                write!(out, "{}\"{row}\"", if place > 0 { "," } else { "" })?;
            }
            writeln!(out, "]}}")?;
        }
    }
    Ok(Exit::Done)
}
