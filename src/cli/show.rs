//! `show`: runs one stored case again, and draws its path.

use std::io::{self, Write};
use std::path::PathBuf;

use super::console::{self, Exit, Format, FormatArg};
use super::drawing::{SvgArg, drawable_path};
use super::single::{write_grid, write_tour_json};
use crate::analysis::is_changed;
use crate::board::Board;
use crate::experiment::{Replayer, StoredCase, stored_plan};
use crate::output::{Inputs, describe, describe_variant, direct_command};
use crate::record::{AnswerSummary, CaseId, CsvSchema, Outcome, ResultRow, Results, Status};
use crate::runner::external::Program;
use crate::solver;
use crate::solver::{NEVER_INTERRUPTED, Registry};
use crate::store::Manifest;
use crate::text::table::{Cell, write_csv_line};
use crate::text::{InputError, bail, command_line, counted, input_error};

/// Run a stored case again, and draw its path or where it got stuck
///
/// The exit status is 1 if the case fails, or has another answer than before.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep show results/quick c0123456789abcdef --svg path.svg")]
pub(super) struct Args {
    /// A results folder
    #[arg(value_parser = super::run::parse_folder)]
    dir: PathBuf,
    /// The case's id, from the first column of results.csv
    case_id: CaseId,
    /// Run the user's program that the folder names, if the case is an `external:` solver's
    #[arg(long)]
    trust: bool,
    /// Also print all that the program printed
    #[arg(long = "output")]
    prints_output: bool,
    #[command(flatten)]
    svg: SvgArg,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let manifest = Manifest::read(&args.dir)?;
    let StoredCase { outcome: ref stored, limits, is_rounded } = StoredCase::find(&args.dir, args.case_id)?;
    let plan = stored_plan(manifest, registry)?;
    let mut replayer = Replayer::new(&plan);
    let unplanned = || input_error!("the folder's config does not plan {}; run it again", args.case_id);
    let planned = replayer.find(args.case_id).ok_or_else(unplanned)?;
    let program = planned.solver_handle().program();
    program.map_or(Ok(()), |program| prepare_trusted_program(program, args.trust))?;
    if args.prints_output {
        let program = program.ok_or_else(|| input_error!("--output needs a case of an `external:` solver"))?;
        *program.spec.transcript.lock() = Some(Default::default());
    }
    args.svg.admit(replayer.board(planned), &Inputs::of_folder(&args.dir, registry))?;

    let (outcome, answer, board) = replayer.solve(planned, limits);
    let row = ResultRow { case: planned.case(), outcome, limits };
    let path = drawable_path(row.outcome.status, answer.as_ref());
    args.svg.draw(&row, board, path)?;
    match args.output.format {
        Format::Text => write_text(&row, stored, board, path, out)?,
        Format::Json => write_tour_json(&row, board, path, out)?,
        Format::Csv => {
            write_csv_line(Results::names().map(Cell::from), out)?;
            write_csv_line(Results::cells(&row), out)?;
        }
    }
    if let Some(program) = program {
        let mut stderr = io::stderr();
        write_transcript(program, if args.output.format == Format::Text { out } else { &mut stderr })?;
    }
    let (old, new) = (AnswerSummary::from(stored), AnswerSummary::from(&row.outcome));
    let differs = !is_rounded && is_changed((stored.status, &old), (row.outcome.status, &new));
    if is_rounded {
        console::warning("the stored row lost digits when another program saved it; `run` works it out again");
    } else if differs {
        console::warning(format!("the stored row has another answer: {stored}"));
    }
    Ok(Exit::negative_if(differs || row.outcome.status.is_failure()))
}

/// Builds and checks a program that a results folder names, but only with `--trust`: the folder may be someone else's.
pub(super) fn prepare_trusted_program(program: &Program, is_trusted: bool) -> Result<(), InputError> {
    if !is_trusted {
        let commands = [program.spec.build.clone(), program.words()].into_iter().filter(|words| !words.is_empty());
        let variables = program.spec.env.iter().map(|(name, _)| format!("{name}=... "));
        let command = String::from_iter(variables) + &Vec::from_iter(commands.map(command_line)).join(" && ");
        let folder = program.spec.folder.display();
        bail!("solving again runs `{command}` in {folder}; add --trust to allow that");
    }
    program.build(&NEVER_INTERRUPTED)?;
    program.check_unchanged().map_err(|cause| input_error!("cannot run {} again: {cause}", program.about.name))
}

/// Writes what a program printed, if that was kept. A function prints to stderr, and its driver has stdout.
fn write_transcript(program: &Program, out: &mut dyn Write) -> io::Result<()> {
    let Some(output) = program.spec.transcript.lock().take() else { return Ok(()) };
    let streams = match program.spec.call() {
        Some(_) => vec![("printed", output.stderr)],
        None => vec![("stdout", output.stdout), ("stderr", output.stderr)],
    };
    for (name, bytes) in streams {
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        match text.trim_end() {
            "" => writeln!(out, "\n{name}: nothing")?,
            text => writeln!(out, "\n{name}:\n{text}")?,
        }
    }
    Ok(())
}

fn write_text(
    row: &ResultRow,
    stored: &Outcome,
    board: &Board,
    path: Option<&solver::Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let ResultRow { case, outcome, limits } = row;
    writeln!(out, "case:    {}: {}", case.instance.problem, describe(&case.instance))?;
    writeln!(out, "solver:  {}", describe_variant(&case.variant))?;
    writeln!(out, "stored:  {stored}\nreplay:  {outcome}")?;
    if let Some(command) = direct_command(case, *limits) {
        writeln!(out, "command: {command}")?;
    }
    let Some(path) = path else { return Ok(()) };
    writeln!(out)?;
    write_grid(board, path, Format::Text, out)?;
    let Some(last) = path.squares(board).last().filter(|_| outcome.status == Status::GaveUp) else { return Ok(()) };
    match (board.square_count().saturating_sub(path.visited()), case.instance.end()) {
        (0, Some(end)) => writeln!(out, "\nIt stuck at {last}, which is not the end {end}."),
        (0, None) => writeln!(out, "\nIt stuck at {last}, which is no move from the start."),
        (left, _) => writeln!(out, "\nIt stuck at {last} and stranded {}, marked with a dot.", counted(left, "square")),
    }
}
