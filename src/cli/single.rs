//! `tour`, `count` and `verify`, which ask about tours on one board, and the flags that they share with `probability`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::board::{BoardArgs, parse_seed};
use super::console::{self, Exit, Format, FormatArg};
use super::count_progress::with_progress;
use super::drawing::{SvgArg, drawable_path};
use super::plan::parse_memory;
use super::solvers::RulesArg;
use crate::board::{Board, End, MoveOrder, Piece, Square, Start};
use crate::config::{parse_node_limit, parse_time_limit};
use crate::experiment::{BoardSetup, SingleBoard};
use crate::record::{Case, CsvSchema, Outcome, ResultRow, Results, Status, Variant};
use crate::solver::check::{Checked, check_reading};
use crate::solver::notation::{check_length, read_tour, write_json_with_path};
use crate::solver::{Limits, Path, Problem, Registry, Task};
use crate::text::table::{Cell, Table, row, write_csv_line};
use crate::text::{InputError, STDIN, bail, counted, format_duration, input_error, read_text};

#[derive(clap::Args)]
pub(super) struct CaseArgs {
    #[command(flatten)]
    board: BoardArgs,
    #[command(flatten)]
    piece: PieceArg,
    /// The starting square: corner, center, random, all, any, a row and column from 0 (2,3), a chess square (e4), or a
    /// mark of the mask (mark:S)
    #[arg(long, default_value = "corner")]
    pub start: Start,
    /// Seed for a randomised solver
    #[arg(long, default_value = "0", value_parser = parse_seed)]
    pub seed: u64,
    /// The wall time that the solver may take
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = parse_time_limit)]
    time_limit: Duration,
    /// The most search nodes that the solver may visit
    // The full path keeps clap from taking this for an optional flag of plain numbers.
    #[arg(long, value_name = "NODES", default_value = "none", value_parser = parse_node_limit)]
    node_limit: std::option::Option<u64>,
    #[command(flatten)]
    pub output: FormatArg,
}

#[derive(clap::Args)]
pub(super) struct PieceArg {
    /// The piece: knight, camel, giraffe, zebra, antelope, wazir, king, fiveleaper, or leaps such as 2:5 and 1:2+0:3
    #[arg(long, default_value = "knight")]
    pub piece: Piece,
}

/// Which tours are meant, and how to look for them.
#[derive(clap::Args)]
pub(super) struct TourKindArgs {
    /// The order in which to try moves: `reading`, or a permutation of the digits 1 to 8
    #[arg(long, default_value = "reading")]
    order: MoveOrder,
    /// Only closed tours, which end one move away from the start
    #[arg(long)]
    closed: bool,
    /// Where an open tour ends: any, last (in reading order), all, or a square as for --start
    #[arg(long, default_value = "any")]
    pub end: End,
}

impl CaseArgs {
    /// Sets up the question, with `memory` bytes for a solve, or else all that is free. `end` may name a mark of the
    /// mask.
    pub fn single(&self, end: End, memory: Option<u64>) -> Result<SingleBoard, InputError> {
        SingleBoard::new(BoardSetup {
            spec: self.board.spec(self.start, end)?,
            board_seed: self.board.board_seed,
            piece: self.piece.piece.clone(),
            start: self.start,
            limits: Limits { time: self.time_limit, nodes: self.node_limit },
            memory,
        })
    }
}

impl TourKindArgs {
    pub fn tasks<'a>(&self, single: &'a SingleBoard, seed: u64) -> Result<impl Iterator<Item = Task<'a>>, InputError> {
        let (order, piece) = (self.order, &single.setup.piece);
        if order != MoveOrder::READING && !piece.has_orders() {
            bail!("{} moves go in reading order; leave out --order", piece.possessive());
        }
        Ok(single.tours(self.closed, self.end)?.map(move |task| Task { order, seed, ..task }))
    }
}

/// Why a row has no answer, and what might get one.
pub(super) fn explain(ResultRow { case, outcome, limits }: &ResultRow) -> String {
    let (solver, squares, time) = (case.variant.solver, case.instance.squares, format_duration(limits.time));
    let what = match (outcome.status, outcome.visited) {
        (Status::NoTour, _) => format!("there is no tour {}", case.instance.format_ends()),
        (Status::GaveUp, Some(visited)) => format!("{solver} gave up after {visited} of {squares} squares"),
        (Status::GaveUp, None) => format!("{solver} gave up"),
        (Status::Timeout, _) => {
            format!("{solver} reached the time limit of {time}; raise --time-limit, or try another --solver")
        }
        (Status::NodeLimit, _) => format!("{solver} reached the node limit; raise --node-limit"),
        (Status::MemoryLimit, _) => format!("{solver} would need more memory than is free or allowed"),
        (Status::Unsupported, _) => format!("{solver} does not apply here"),
        (status, _) => format!("{solver} ended as `{}`", status.name()),
    };
    if outcome.detail.is_empty() { what } else { format!("{what}: {}", outcome.detail) }
}

/// Find one tour, or show that there is none
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep tour 8 --start e4 --closed --svg tour.svg
  knightsweep tour 10 --piece zebra --start any
  knightsweep tour 12x20 --shape frame --solver warnsdorff:roth --format json")]
pub(super) struct TourArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// The solver; `knightsweep solvers` lists them
    #[arg(long, default_value = "auto")]
    solver: String,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    tours: TourKindArgs,
    #[command(flatten)]
    svg: SvgArg,
}

pub(super) fn tour(args: TourArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let solver = args.rules.solver(&args.solver, Problem::Tour, registry)?;
    let single = args.case.single(args.tours.end, None)?;
    let (board, format) = (&single.board, args.case.output.format);
    let mut inputs = args.case.board.inputs();
    if let Some(config) = &args.rules.config {
        inputs.add(config, "the config");
    }
    args.svg.admit(board, &inputs)?;
    if args.svg.is_given() && (args.case.start == Start::All || args.tours.end == End::All) {
        bail!("--svg draws one path; give one square as --start or --end, in place of `all`");
    }
    let (mut tours, mut failures) = (0, 0);
    for task in args.tours.tasks(&single, args.case.seed)? {
        let (row, answer) = single.solve(&solver, task, single.setup.limits, None);
        let path = drawable_path(row.outcome.status, answer.as_ref());
        args.svg.draw(&row, board, path)?;
        let tour = path.filter(|_| row.outcome.status == Status::Solved);
        if format == Format::Json {
            write_tour_json(&row, board, path, out)?;
        } else if let Some(tour) = tour {
            write!(out, "{}", if tours > 0 { "\n" } else { "" })?;
            write_grid(board, tour, format, out)?;
        } else {
            console::note(explain(&row));
        }
        if tour.is_some() { tours += 1 } else { failures += 1 }
    }
    Ok(Exit::negative_if(failures > 0))
}

/// Prints a row and its path as JSON.
pub(super) fn write_tour_json(
    row: &ResultRow,
    board: &Board,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut fields = Results::json(row);
    let Some(path) = path else {
        fields.insert("path".into(), Value::Null);
        return writeln!(out, "{}", Value::from(fields));
    };
    write_json_with_path(&Value::from(fields).to_string(), path.squares(board), out)?;
    writeln!(out)
}

/// Prints the board with each square's move number, or a dot where the path did not reach.
pub(super) fn write_grid(board: &Board, tour: &Path, format: Format, out: &mut dyn Write) -> io::Result<()> {
    const NO_SQUARE: u32 = u32::MAX;
    const STRANDED: u32 = u32::MAX - 1;
    let cols = board.cols() as usize;
    let index = |square: Square| square.row as usize * cols + square.col as usize;
    let mut numbers = vec![NO_SQUARE; board.rows() as usize * cols];
    if tour.visited() < board.square_count() {
        board.squares().for_each(|square| numbers[index(square)] = STRANDED);
    }
    tour.squares(board).zip(0..).for_each(|(square, number)| numbers[index(square)] = number);
    let (width, gap, blank) = match format {
        Format::Csv => (0, ',', ""),
        _ => ((board.square_count() - 1).to_string().len(), ' ', "#"),
    };
    for row in numbers.chunks(cols) {
        for (col, &number) in row.iter().enumerate() {
            let end = if col + 1 < cols { gap } else { '\n' };
            match number {
                NO_SQUARE => write!(out, "{blank:>width$}{end}")?,
                STRANDED => write!(out, "{:>width$}{end}", ".")?,
                _ => write!(out, "{number:>width$}{end}")?,
            }
        }
    }
    Ok(())
}

/// Count the tours
///
/// Tours are directed: a closed one counts once each way round, and with `--start any` once from each of its squares.
#[derive(clap::Args)]
#[command(mut_arg("time_limit", |limit| limit.default_value("1h")), after_help = "\
Examples:
  knightsweep count 6 --closed
  knightsweep count 5 --start any
  knightsweep count 3x100 --end last --format json
  knightsweep count 4 --piece king --start all")]
pub(super) struct CountArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// The solver; `knightsweep solvers` lists them
    #[arg(long, default_value = "pruned")]
    solver: String,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    tours: TourKindArgs,
    /// The memory that the count may take [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

pub(super) fn count(args: CountArgs, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let solver = args.rules.solver(&args.solver, Problem::Count, registry)?;
    let single = args.case.single(args.tours.end, args.memory)?;
    let format = args.case.output.format;
    let tasks = args.tours.tasks(&single, args.case.seed)?;
    let is_one_of_many = args.case.start == Start::All || args.tours.end == End::All;
    if format == Format::Csv {
        write_csv_line(Results::names().map(Cell::from), out)?;
    }
    let limits = single.setup.limits;
    let mut is_complete = true;
    for task in tasks {
        let task = Task { problem: Problem::Count, ..task };
        let (row, _) = with_progress(limits.time, |progress| single.solve(&solver, task, limits, Some(progress)));
        write_count(&row, format, is_one_of_many, out)?;
        out.flush()?;
        if row.outcome.tours.is_none() {
            console::note(explain(&row));
            is_complete = false;
        }
    }
    Ok(Exit::negative_if(!is_complete))
}

fn write_count(row: &ResultRow, format: Format, is_one_of_many: bool, out: &mut dyn Write) -> std::io::Result<()> {
    match (format, &row.outcome.tours) {
        (Format::Json, _) => writeln!(out, "{}", serde_json::Value::from(Results::json(row))),
        (Format::Csv, _) => write_csv_line(Results::cells(row), out),
        (Format::Text, Some(tours)) if is_one_of_many => writeln!(out, "{}: {tours}", row.case.instance.format_ends()),
        (Format::Text, Some(tours)) => writeln!(out, "{tours}"),
        (Format::Text, None) => Ok(()),
    }
}

const MAX_FILE_BYTES: u64 = 256_000_000;
/// The limits of `verify`, which solves nothing and needs them only to make the board.
const LIMITS: Limits = Limits { time: Duration::from_secs(60), nodes: None };

/// Check a tour that was found elsewhere
///
/// The tour is a numbered board, or a list of pairs, of chess squares or of square numbers, with any text around it.
/// If the file has several, each must be a legal path, and the last is the answer.
///
/// Exit status: 0 for a tour, 1 for a path that is not a tour, 2 if no path can be read from the file.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep verify 8 tour.txt --closed --svg tour.svg
  knightsweep verify puzzle.txt solution.txt --square-marks x --start mark:S
  knightsweep verify 10 - --piece zebra")]
pub(super) struct VerifyArgs {
    #[command(flatten)]
    board: BoardArgs,
    /// The tour, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    piece: PieceArg,
    /// Where the tour must begin: any, or one square as for `tour --start`
    #[arg(long, default_value = "any")]
    start: Start,
    /// Where the tour must end: any, last (in reading order), or one square
    #[arg(long, default_value = "any")]
    end: End,
    /// Require a closed tour, which ends one move away from its start
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    svg: SvgArg,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn verify(args: VerifyArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    if args.start == Start::All || args.end == End::All {
        bail!("one tour has one start and one end; give a square or `any` in place of `all`");
    }
    if args.board.reads_stdin() && args.file == std::path::Path::new(STDIN) {
        bail!("standard input can hold the board or the tour; give the other as a file");
    }
    let single = SingleBoard::new(BoardSetup {
        spec: args.board.spec(args.start, args.end)?,
        board_seed: args.board.board_seed,
        piece: args.piece.piece,
        start: args.start,
        limits: LIMITS,
        memory: None,
    })?;
    let mut inputs = args.board.inputs();
    inputs.add(&args.file, "the tour to check");
    args.svg.admit(&single.board, &inputs)?;
    let task = single.tours(args.closed, args.end)?.next().expect("there is a start and an end");
    let text = read_text(&args.file, MAX_FILE_BYTES)?;
    check_length(&text, task.board)
        .map_err(|cause| input_error!("{} {cause}; keep only the tour", args.file.display()))?;
    let reading = read_tour(&text, &task).ok_or_else(|| {
        input_error!(
            "{} cannot be read as a tour of this {}x{} board; give the board with each square's move number, pairs \
             such as (0, 0) (1, 2), squares such as a1 b3, or square numbers such as 1 7 9",
            args.file.display(),
            task.board.rows(),
            task.board.cols()
        )
    })?;
    let checked = check_reading(&task, &reading);
    draw_checked(&args.svg, &args.file, &single, &task, &checked)?;
    match args.output.format {
        Format::Text => writeln!(out, "{}", format_verdict(&checked))?,
        format => format.write(&verdict_table(&checked, &task), out)?,
    }
    Ok(Exit::negative_if(checked.fault.is_some()))
}

/// Draws the path as far as it is legal, with the file's name where a solver's would be.
fn draw_checked(
    svg: &SvgArg,
    file: &std::path::Path,
    single: &SingleBoard,
    task: &Task,
    checked: &Checked,
) -> anyhow::Result<()> {
    let name = file.file_name().filter(|&name| name != STDIN).map_or("the path".into(), |name| name.to_string_lossy());
    let instance = single.instance(&Task { closed: checked.is_closed || task.closed, ..*task });
    let case = Case { instance, variant: Variant { solver: &name, order: None, seed: None }, ..Case::BLANK };
    let outcome = Outcome::bare(if checked.fault.is_none() { Status::Solved } else { Status::Invalid }, "");
    svg.draw(&ResultRow { case, outcome, limits: LIMITS }, task.board, Some(&checked.legal.clone().into()))
}

fn format_verdict(Checked { legal, is_closed, fault }: &Checked) -> String {
    match (fault, legal.first().zip(legal.last())) {
        (None, Some((first, last))) => {
            let kind = if *is_closed { "a closed" } else { "an open" };
            format!("{kind} tour of {}, from {first} to {last}", counted(legal.len(), "square"))
        }
        (fault, _) => format!("not a tour: {}", fault.as_deref().unwrap_or_default()),
    }
}

/// The verdict as one row. The start, the end and `visited` describe the path as far as it is legal.
fn verdict_table(Checked { legal, is_closed, fault }: &Checked, task: &Task) -> Table {
    let columns = ["is_tour", "closed", "visited", "squares", "start_row", "start_col", "end_row", "end_col", "fault"];
    let mut table = Table::new(columns);
    let [start, end] = [legal.first(), legal.last()].map(|at| row![at.map(|at| at.row), at.map(|at| at.col)]);
    let head = row![fault.is_none(), fault.is_none().then_some(*is_closed), legal.len(), task.board.square_count()];
    table.push([head, start, end, row![fault.clone()]].concat());
    table
}
