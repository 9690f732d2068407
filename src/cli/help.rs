//! The overview in `--help`, and the `completions` and `man` commands.

use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Cli;
use super::console::Exit;
use crate::output::{Inputs, Output};

const GROUPS: [(&str, &[&str]); 6] = [
    ("Run a sweep", &["init", "plan", "run", "status"]),
    ("Read its results", &["compare", "grade", "plot", "report", "export", "show"]),
    ("Judge a variant or a build", &["tune", "duel", "diff", "calibrate"]),
    ("Ask one question", &["tour", "count", "probability", "verify", "board"]),
    ("Use a cluster", &["submit", "merge"]),
    ("Look things up", &["solvers", "man", "completions"]),
];

/// Replaces clap's flat list of the commands with one that is grouped by what a user is doing.
pub(super) fn with_grouped_commands(cli: Command) -> Command {
    let (heading, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let width = cli.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut page = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (group, names) in GROUPS {
        _ = writeln!(page, "{heading}{group}:{heading:#}");
        for name in names {
            let about = cli.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            _ = writeln!(page, "  {literal}{name:width$}{literal:#}  {about}");
        }
        page.push('\n');
    }
    _ = write!(page, "{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    cli.help_template(StyledStr::from(page))
}

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  knightsweep completions bash > ~/.local/share/bash-completion/completions/knightsweep"
)]
pub(super) struct CompletionsArgs {
    /// The shell to print the script for
    shell: clap_complete::Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  knightsweep man | man -l -\n  knightsweep man --out ~/.local/share/man/man1")]
pub(super) struct ManArgs {
    /// Write the man page into this folder instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn completions(args: CompletionsArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "knightsweep", &mut script);
    out.write_all(&script)?;
    Ok(Exit::Done)
}

pub(super) fn man(args: ManArgs, out: &mut dyn Write) -> anyhow::Result<Exit> {
    match args.out {
        Some(folder) => write_man_pages(&folder)?,
        None => Man::new(Cli::command()).render(out)?,
    }
    Ok(Exit::Done)
}

fn write_man_pages(folder: &Path) -> anyhow::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut pages = Vec::new();
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()).chain([&cli]) {
        let (page, mut content) = (Man::new(command.clone()), Vec::new());
        page.render(&mut content)?;
        pages.push((Output::unnamed(&folder.join(page.get_filename()), &Inputs::default(), is_man_page)?, content));
    }
    Output::write_together(&pages)
}

fn is_man_page(start: &str) -> bool {
    start.starts_with(r".ie \n(.g") && start.contains("\n.TH knightsweep")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_one_line_of_a_narrow_terminal() {
        let page = with_grouped_commands(Cli::command()).render_help().to_string();
        let cli = Cli::command();
        let shown = Vec::from_iter(cli.get_subcommands().filter(|command| !command.is_hide_set()));
        for command in &shown {
            let about = command.get_about().unwrap().to_string();
            let is_own = |line: &&str| line.trim().strip_prefix(command.get_name()).map(str::trim) == Some(&about);
            let lines = Vec::from_iter(page.lines().filter(is_own));
            assert!(matches!(lines[..], [line] if line.len() <= 80), "{}: {lines:?}", command.get_name());
        }
        let listed: usize = GROUPS.iter().map(|(_, names)| names.len()).sum();
        assert_eq!(listed, shown.len());
    }
}
