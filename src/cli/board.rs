//! `board`: prints a board as a mask file, or as the graph of a piece's moves.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::console::{self, Exit};
use super::single::PieceArg;
use crate::board::{
    Board, BoardName, BoardSpec, End, Legend, Mask, NumberedBoard, Piece, Shape, SquareMarks, Start, Wrap,
};
use crate::config::check_seed;
use crate::output::Inputs;
use crate::runner::platform::usable_memory;
use crate::text::{InputError, STDIN, bail, grouped, input_error, parse_integer};

/// A TSP file has a length for each pair of squares, which makes 100 MB at this many.
const MAX_TSP_SQUARES: u64 = 10_000;

/// Print a board as a mask file, or its moves as a graph
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep board 9 --shape diamond
  knightsweep board 12x20 --shape holes:10% --board-seed 7 > holes.txt
  knightsweep board puzzle.txt --square-marks xS
  knightsweep board 10 --piece zebra --format hcp > zebra.hcp")]
pub(super) struct Args {
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    piece: PieceArg,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: BoardFormat,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum BoardFormat {
    #[default]
    Text,
    Json,
    Csv,
    /// The graph of moves for TSPLIB's Hamiltonian cycle problem, which LKH reads
    Hcp,
    /// The graph of moves as TSPLIB's travelling salesman problem, which Concorde reads
    Tsp,
    /// The graph of moves as DIMACS `p edge`
    Dimacs,
}

/// The arguments that name one board.
#[derive(clap::Args)]
pub(super) struct BoardArgs {
    /// A side (8), rows x columns (3x10), a mask file, or - for a mask on standard input
    board: BoardName,
    /// The board's shape: rect, cylinder, torus, mobius, diamond, disc, triangle, cross, ell, frame:W, holes:P or
    /// balanced-holes:P [default: rect]
    #[arg(long)]
    shape: Option<Shape>,
    /// The characters that mark squares in the mask; any other character is a hole
    #[arg(long, value_name = "CHARS", allow_hyphen_values = true)]
    square_marks: Option<SquareMarks>,
    /// Seed for the random holes and for a random start
    #[arg(long, value_name = "SEED", default_value = "0", value_parser = parse_seed)]
    pub board_seed: u64,
}

pub(super) fn parse_seed(text: &str) -> Result<u64, InputError> {
    check_seed(parse_integer(text)?)
}

impl BoardArgs {
    /// The board that the arguments name. `start` and `end` may name marks of a mask file.
    pub fn spec(&self, start: Start, end: End) -> Result<BoardSpec, InputError> {
        match (&self.board, self.shape) {
            (BoardName::Sides(_), _) if self.square_marks.is_some() => {
                Err(input_error!("only a mask file has marks; leave out --square-marks"))
            }
            (BoardName::Sides(sides), shape) => Ok(BoardSpec::Shaped(shape.unwrap_or(Shape::Rect), *sides)),
            (BoardName::File(path), _) if path.is_dir() => Err(input_error!(
                "{} is a folder; give one of its files, or sweep them all with `boards` in a config",
                path.display()
            )),
            (BoardName::File(path), None | Some(Shape::Rect)) => {
                let mask = Mask::read(path, &Legend::new(self.square_marks.clone(), &[start], &[end]))?;
                Ok(BoardSpec::Mask(Arc::new(mask)))
            }
            (BoardName::File(_), Some(_)) => Err(input_error!("a mask file has its own shape; leave out --shape")),
        }
    }

    /// The mask file, if there is one, as an input that no output may replace.
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        if let BoardName::File(mask) = &self.board {
            inputs.add(mask, "the board's mask");
        }
        inputs
    }

    pub fn reads_stdin(&self) -> bool {
        matches!(&self.board, BoardName::File(path) if path == Path::new(STDIN))
    }
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let spec = args.board.spec(Start::Any, End::Any)?;
    spec.check_fits(usable_memory())?;
    let (board, piece) = (spec.board(args.board.board_seed), &args.piece.piece);
    if board.wrap() != Wrap::Flat && matches!(args.format, BoardFormat::Text | BoardFormat::Csv | BoardFormat::Json) {
        console::warning(format!(
            "a mask cannot hold the wrap of a {}, and reads back as a flat board; --format hcp, tsp and dimacs keep its moves",
            spec.shape_name()
        ));
    }
    match args.format {
        BoardFormat::Text => board.mask_rows().try_for_each(|row| writeln!(out, "{row}"))?,
        BoardFormat::Csv => board.mask_rows().try_for_each(|row| {
            let cells: Vec<_> = row.chars().map(|mark| if mark == '.' { "1" } else { "0" }).collect();
            writeln!(out, "{}", cells.join(","))
        })?,
        BoardFormat::Json => write_json(&spec, &board, args.board.board_seed, out)?,
        BoardFormat::Hcp => write_hcp(&graph_name(&spec, piece), &NumberedBoard::new(board), piece, out)?,
        BoardFormat::Tsp if board.square_count() > MAX_TSP_SQUARES => {
            let (squares, limit) = (grouped(board.square_count()), grouped(MAX_TSP_SQUARES));
            bail!("{squares} squares are past the limit of {limit} for tsp; use --format hcp");
        }
        BoardFormat::Tsp => write_tsp(&graph_name(&spec, piece), &NumberedBoard::new(board), piece, out)?,
        BoardFormat::Dimacs => write_dimacs(&graph_name(&spec, piece), &NumberedBoard::new(board), piece, out)?,
    }
    Ok(Exit::Done)
}

fn write_json(spec: &BoardSpec, board: &Board, board_seed: u64, out: &mut dyn Write) -> io::Result<()> {
    let head = json!({
        "board_shape": spec.shape_name(),
        "rows": board.rows(),
        "cols": board.cols(),
        "squares": board.square_count(),
        "board_seed": spec.is_seeded().then_some(board_seed),
    });
    // The mask may be far larger than the board, so it is written a row at a time.
    write!(out, "{},\"mask\":[", head.to_string().trim_end_matches('}'))?;
    for (index, row) in board.mask_rows().enumerate() {
        write!(out, "{}\"{row}\"", if index > 0 { "," } else { "" })?;
    }
    writeln!(out, "]}}")
}

/// A name for the graph in one plain word, as the programs that read it need.
fn graph_name(spec: &BoardSpec, piece: &Piece) -> String {
    let name = format!("{piece}-{}-{}x{}", spec.shape_name(), spec.sides().rows, spec.sides().cols);
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-")
}

/// Each move once, as a pair of squares that are numbered from 1 in reading order.
fn edges<'a>(numbered: &'a NumberedBoard, piece: &'a Piece) -> impl Iterator<Item = (u32, u32)> + 'a {
    let board = &*numbered.board;
    board.squares().zip(1..).flat_map(move |(square, from)| {
        let neighbours = board.neighbours_by(square, piece.steps().iter().copied());
        neighbours.map(move |to| (from, numbered.index_of(to) + 1)).filter(|(from, to)| from < to)
    })
}

fn write_hcp(name: &str, numbered: &NumberedBoard, piece: &Piece, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "NAME : {name}\nTYPE : HCP\nDIMENSION : {}", numbered.board.square_count())?;
    writeln!(out, "EDGE_DATA_FORMAT : EDGE_LIST\nEDGE_DATA_SECTION")?;
    edges(numbered, piece).try_for_each(|(from, to)| writeln!(out, "{from} {to}"))?;
    writeln!(out, "-1\nEOF")
}

/// A move has the length 1 and any other pair 2, so a round trip as long as the count of squares is a closed tour.
fn write_tsp(name: &str, numbered: &NumberedBoard, piece: &Piece, out: &mut dyn Write) -> io::Result<()> {
    let count = numbered.board.square_count() as u32;
    writeln!(out, "NAME : {name}\nTYPE : TSP\nDIMENSION : {count}")?;
    writeln!(out, "EDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : UPPER_ROW\nEDGE_WEIGHT_SECTION")?;
    let mut edges = edges(numbered, piece).peekable();
    for from in 1..count {
        let mut lengths = vec!["2"; (count - from) as usize];
        while let Some((_, to)) = edges.next_if(|edge| edge.0 == from) {
            lengths[(to - from - 1) as usize] = "1";
        }
        writeln!(out, "{}", lengths.join(" "))?;
    }
    writeln!(out, "EOF")
}

fn write_dimacs(name: &str, numbered: &NumberedBoard, piece: &Piece, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "c {name}\np edge {} {}", numbered.board.square_count(), edges(numbered, piece).count())?;
    edges(numbered, piece).try_for_each(|(from, to)| writeln!(out, "e {from} {to}"))
}
