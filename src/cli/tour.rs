//! `tour`: one tour.

use std::io::{self, Write};

use super::console::{self, Exit, Format};
use super::single::{CaseArgs, Single, explain, json_fields};
use crate::answer::{Answer, Path};
use crate::board::{Board, MoveOrder, Square};
use crate::case::{Problem, Task};
use crate::record::{ResultRow, Status};
use crate::solver::Registry;

/// Find one tour, or show that there is none
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep tour 8 --start e4 --closed
  knightsweep tour 12x20 --shape frame --solver warnsdorff:roth --format json")]
pub(super) struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// One of those that `solvers` lists
    #[arg(long, default_value = "auto")]
    solver: String,
    /// The order in which to try moves: `reading`, or the digits 1 to 8
    #[arg(long, default_value = "reading")]
    order: MoveOrder,
    /// End a move away from the start
    #[arg(long)]
    closed: bool,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let single = Single::new(&args.case, Problem::Tour, &args.solver, registry)?;
    let (board, format) = (&single.board, args.case.output.format);
    let (mut tours, mut failures) = (0, 0);
    for start in single.starts() {
        let task = Task { order: args.order, seed: args.case.seed, ..Task::tour(board, start, args.closed) };
        let (outcome, answer) = single.solve(task);
        let row = single.row(&task, outcome);
        let path = match (row.outcome.status, &answer) {
            (Status::Solved, Some(Answer::Tour(path))) | (Status::GaveUp, Some(Answer::GaveUp(Some(path), _))) => {
                Some(path)
            }
            _ => None,
        };
        let tour = path.filter(|_| row.outcome.status == Status::Solved);
        if format == Format::Json {
            write_json(&row, board, path, out)?;
        } else if let Some(tour) = tour {
            write!(out, "{}", if tours > 0 { "\n" } else { "" })?;
            write_grid(board, tour, format, out)?;
        } else {
            console::note(explain(&row));
        }
        *if tour.is_some() { &mut tours } else { &mut failures } += 1;
    }
    Ok(Exit::negative_if(failures > 0))
}

/// The path is streamed, since a large one would not fit in memory as JSON values.
fn write_json(row: &ResultRow, board: &Board, path: Option<&Path>, out: &mut dyn Write) -> io::Result<()> {
    let fields = serde_json::Value::from(json_fields(row)).to_string();
    write!(out, "{},\"path\":", fields.strip_suffix('}').unwrap_or(&fields))?;
    let Some(path) = path else { return writeln!(out, "null}}") };
    for (number, Square { row, col }) in path.squares(board).enumerate() {
        write!(out, "{}[{row},{col}]", if number == 0 { '[' } else { ',' })?;
    }
    writeln!(out, "]}}")
}

fn write_grid(board: &Board, tour: &Path, format: Format, out: &mut dyn Write) -> io::Result<()> {
    const NO_SQUARE: u32 = u32::MAX;
    let cols = board.cols() as usize;
    let mut numbers = vec![NO_SQUARE; board.rows() as usize * cols];
    tour.squares(board).zip(0..).for_each(|(at, number)| numbers[at.row as usize * cols + at.col as usize] = number);
    let (width, gap, blank) = match format {
        Format::Csv => (0, b',', ""),
        _ => ((board.square_count() - 1).to_string().len(), b' ', "#"),
    };
    let (mut line, mut digits) = (Vec::new(), itoa::Buffer::new());
    for row in numbers.chunks(cols) {
        line.clear();
        for &number in row {
            let cell = if number == NO_SQUARE { blank } else { digits.format(number) };
            line.extend(std::iter::repeat_n(b' ', width.saturating_sub(cell.len())).chain(cell.bytes()).chain([gap]));
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}
