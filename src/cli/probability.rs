//! `probability`: the chance of staying on the board, printed as rows, or as a line, a curve or grids.

use std::io::{self, Write};

use super::console::{self, Exit, Format};
use super::single::{CaseArgs, explain};
use super::solvers::RulesArg;
use crate::board::{End, Square, Start};
use crate::config::Integers;
use crate::experiment::Probabilities;
use crate::record::{CsvSchema, Outcome, ResultRow, Results};
use crate::solver::{Probability, Problem, Registry, Task, check_k};
use crate::text::counted;
use crate::text::table::{Cell, Table, row, write_csv_line};

/// Find the chance that a randomly moving piece stays on the board
///
/// `dp`, `dp-plain` and `exact` answer a range of k and `--start all` from one pass. The other solvers take the
/// questions one by one. The time limit covers them all.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep probability 8 --k 30 --start e2
  knightsweep probability 8 --k 0..50 --solver exact
  knightsweep probability 9 --k 10 --shape disc --start all
  knightsweep probability 100 --k 1e12 --format json")]
pub(super) struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// The number of moves, a range such as 0..50 or "1..1e6 times 10", or a list such as "[10, 100]"
    #[arg(short, long, allow_hyphen_values = true)]
    k: Integers,
    /// The solver; `knightsweep solvers` lists them [default: dp, and spectral for a k that dp could not finish]
    #[arg(long)]
    solver: Option<String>,
    #[command(flatten)]
    rules: RulesArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    check_k(args.k.largest())?;
    let solver = args.solver.map(|name| args.rules.solver(&name, Problem::Probability, registry)).transpose()?;
    let single = args.case.single(End::Any, None)?;
    let answers = Probabilities::find(single, &args.k, args.case.seed, solver)?;
    write_answers(&answers, &args.case, out)?;
    explain_gaps(&answers);
    Ok(Exit::negative_if(answers.outcomes.iter().any(|outcome| outcome.status.is_failure())))
}

/// Says on stderr why the first question without an answer has none.
fn explain_gaps(answers: &Probabilities) {
    let questions = answers.outcomes.len();
    let mut gaps = (0..questions).filter(|&question| answers.outcomes[question].probability.is_none());
    let Some(first) = gaps.next() else { return };
    let cause = explain(&answers.row(first));
    let Task { k, start, .. } = answers.task(first);
    if questions == 1 {
        console::note(cause);
    } else {
        let (gaps, questions) = (1 + gaps.count(), counted(questions, "question"));
        console::note(format!("no answer to {gaps} of {questions}, first at k = {k} from {start}: {cause}"));
    }
}

fn write_answers(answers: &Probabilities, case: &CaseArgs, out: &mut dyn Write) -> io::Result<()> {
    match (case.output.format, &answers.outcomes[..]) {
        (Format::Json, _) => rows(answers).try_for_each(|row| write_json(&row, out)),
        (Format::Csv, _) => write_csv(answers, out),
        (Format::Text, _) if case.start == Start::All => write_grids(answers, out),
        (Format::Text, [only]) => write_line(only, out),
        (Format::Text, _) => Format::Text.write(&curve(answers), out),
    }
}

/// The answers as rows, in a sweep's order: by start, then by k.
fn rows(answers: &Probabilities) -> impl Iterator<Item = ResultRow<'_>> {
    let starts = answers.starts.len();
    (0..starts)
        .flat_map(move |start| (start..answers.outcomes.len()).step_by(starts))
        .map(|question| answers.row(question))
}

fn fraction(outcome: &Outcome) -> Option<String> {
    Some(outcome.probability.as_ref()?.fraction.as_ref()?.to_string())
}

fn write_json(row: &ResultRow, out: &mut dyn Write) -> io::Result<()> {
    let mut fields = Results::json(row);
    fields.insert("fraction".into(), fraction(&row.outcome).into());
    writeln!(out, "{}", serde_json::Value::from(fields))
}

/// Writes row by row, since a grid may have millions.
fn write_csv(answers: &Probabilities, out: &mut dyn Write) -> io::Result<()> {
    // `fraction` comes before the columns of later formats, so that its position never changes.
    let position = Results::columns().filter(|column| column.since == 1).count();
    let mut names = Vec::from_iter(Results::names().map(Cell::from));
    names.insert(position, "fraction".into());
    write_csv_line(names, out)?;
    for row in rows(answers) {
        let mut cells = Vec::from_iter(Results::cells(&row));
        cells.insert(position, fraction(&row.outcome).into());
        write_csv_line(cells, out)?;
    }
    Ok(())
}

fn write_line(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let Some(probability) = &outcome.probability else { return Ok(()) };
    let error = probability.std_error.map_or(String::new(), |error| format!(" ± {error:.1e}"));
    let fraction = fraction(outcome).map_or(String::new(), |fraction| format!(" = {fraction}"));
    writeln!(out, "{}{error}{fraction} ({}%)", outcome.format_answer(), probability.percent)
}

/// A row for each k that has an answer, without the columns that this solver leaves empty.
fn curve(answers: &Probabilities) -> Table {
    let first = answers.outcomes.iter().find_map(|outcome| outcome.probability.as_ref());
    let extra = match first {
        Some(Probability { std_error: Some(_), .. }) => Some("std_error"),
        Some(Probability { fraction: Some(_), .. }) => Some("fraction"),
        _ => None,
    };
    let mut table = Table::new(["k", "probability", "log10_probability", "percent"].into_iter().chain(extra));
    for (&k, outcome) in answers.ks.iter().zip(&answers.outcomes) {
        if let Some(Probability { value, log10, percent, std_error, .. }) = outcome.probability {
            let extra = std_error.map(Cell::from).or_else(|| fraction(outcome).map(Cell::from));
            table.push(row![k, value, log10, percent].into_iter().chain(extra));
        }
    }
    table
}

/// The board for each k, with `#` for no square and `?` for no answer.
fn write_grids(answers: &Probabilities, out: &mut dyn Write) -> io::Result<()> {
    let board = &answers.single.board;
    let grids = answers.ks.iter().zip(answers.outcomes.chunks(answers.starts.len()));
    for (&k, outcomes) in grids.filter(|(_, outcomes)| outcomes.iter().any(|outcome| outcome.probability.is_some())) {
        if answers.ks.len() > 1 {
            writeln!(out, "{}k = {k}", if k == answers.ks[0] { "" } else { "\n" })?;
        }
        let is_small = |found: &Probability| found.log10.is_finite() && found.log10 < -3.0;
        let scientific = outcomes.iter().flat_map(|outcome| &outcome.probability).any(is_small);
        let format_cell = |outcome: &Outcome| {
            outcome.probability.as_ref().map_or("?".into(), |found| format_short(found, scientific))
        };
        let cells: Vec<String> = outcomes.iter().map(format_cell).collect();
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        let mut cells = cells.iter();
        for row in 0..board.rows() {
            for col in 0..board.cols() {
                let cell =
                    board.contains(Square::new(row, col)).then(|| cells.next()).flatten().map_or("#", |cell| cell);
                write!(out, "{cell:>width$}{}", if col + 1 < board.cols() { ' ' } else { '\n' })?;
            }
        }
    }
    Ok(())
}

/// The fraction if there is one, else about six digits.
fn format_short(probability: &Probability, scientific: bool) -> String {
    let Probability { value, log10, fraction, .. } = probability;
    match fraction {
        Some(fraction) => fraction.to_string(),
        None if !scientific => format!("{value:.6}"),
        None if log10.is_infinite() => "0".into(),
        None if *value > 0.0 => format!("{value:.5e}"),
        None => format!("10^{log10:.5}"),
    }
}
