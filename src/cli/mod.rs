//! The command line, which only parses arguments and prints. Commands that share their arguments share a file.

mod board;
mod cluster;
mod console;
mod count_progress;
mod drawing;
mod export;
mod help;
mod pilot;
mod plan;
mod plot;
mod probability;
mod progress;
mod report;
mod run;
mod show;
mod single;
mod solvers;
mod status;
mod stored;
mod timing;
mod tune;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use console::Exit;

use crate::solver::Registry;
use crate::store::StoreError;
use crate::text::InputError;

/// Benchmark solvers for knight's tours, and for a knight's chance of staying on the board
#[derive(Parser)]
#[command(name = "knightsweep", version, max_term_width = 120, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  knightsweep init sweep.toml         write a starter config
  knightsweep run sweep.toml          run it, or carry on where it stopped
  knightsweep report results/sweep    draw the figures
  knightsweep help plot               explain a command

Exit status: 0 done, 1 a negative outcome, 2 bad input, 3 stopped and resumable, 128 + N stopped by signal N.";

#[derive(Subcommand)]
enum Command {
    Init(run::InitArgs),
    Plan(plan::Args),
    Run(run::RunArgs),
    Tune(tune::Args),
    Status(status::StatusArgs),
    Compare(stored::CompareArgs),
    Grade(stored::GradeArgs),
    Report(report::Args),
    Plot(plot::Args),
    Export(export::Args),
    Diff(stored::DiffArgs),
    Duel(timing::DuelArgs),
    Show(show::Args),
    Calibrate(timing::CalibrateArgs),
    Submit(cluster::SubmitArgs),
    Merge(cluster::MergeArgs),
    Task(cluster::TaskArgs),
    Tour(single::TourArgs),
    Count(single::CountArgs),
    Probability(probability::Args),
    Verify(single::VerifyArgs),
    Board(board::Args),
    Solvers(solvers::SolversArgs),
    Serve(solvers::ServeArgs),
    Completions(help::CompletionsArgs),
    Man(help::ManArgs),
}

/// Runs the whole command line with the solvers of `registry`. Return its result from your own `main`.
pub fn main(registry: Registry) -> ExitCode {
    let mut cli = help::with_grouped_commands(Cli::command());
    let parsed = Cli::from_arg_matches(&cli.get_matches_mut());
    let Cli { command } = parsed.unwrap_or_else(|error| error.format(&mut cli).exit());
    let mut out = io::BufWriter::new(io::stdout());
    let outcome = dispatch(command, &registry, &mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?));
    ExitCode::from(outcome.unwrap_or_else(report_error).code())
}

fn dispatch(command: Command, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    crate::runner::platform::survive_file_size_limit()?;
    match command {
        Command::Init(args) => run::init(args),
        Command::Plan(args) => plan::run(args, registry, out),
        Command::Run(args) => run::run(args, registry, out),
        Command::Tune(args) => tune::run(args, registry, out),
        Command::Status(args) => status::status(args, out),
        Command::Compare(args) => stored::compare(args, out),
        Command::Grade(args) => stored::grade(args, out),
        Command::Report(args) => report::run(args, registry, out),
        Command::Plot(args) => plot::run(args, registry, out),
        Command::Export(args) => export::run(args, registry),
        Command::Diff(args) => stored::diff(args, out),
        Command::Duel(args) => timing::duel(args, registry, out),
        Command::Show(args) => show::run(args, registry, out),
        Command::Calibrate(args) => timing::calibrate(args, registry, out),
        Command::Submit(args) => cluster::submit(args, registry, out),
        Command::Merge(args) => cluster::merge(args, registry, out),
        Command::Task(args) => cluster::task(args, registry, out),
        Command::Tour(args) => single::tour(args, registry, out),
        Command::Count(args) => single::count(args, registry, out),
        Command::Probability(args) => probability::run(args, registry, out),
        Command::Verify(args) => single::verify(args, out),
        Command::Board(args) => board::run(args, out),
        Command::Solvers(args) => solvers::solvers(args, registry, out),
        Command::Serve(args) => solvers::serve(args, registry, out),
        Command::Completions(args) => help::completions(args, out),
        Command::Man(args) => help::man(args, out),
    }
}

fn report_error(error: anyhow::Error) -> Exit {
    // A closed pipe is no failure: the reader has all that it wants, as with `| head`.
    if error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    console::error(format!("{error:#}"));
    match error.downcast_ref() {
        Some(StoreError::Refused(_) | StoreError::Read { .. }) => Exit::BadInput,
        _ if error.is::<InputError>() => Exit::BadInput,
        _ => Exit::Negative,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_and_they_parse() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  knightsweep ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let words = shlex::split(example.split(['>', '|']).next().unwrap()).unwrap();
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
