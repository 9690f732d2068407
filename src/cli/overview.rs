//! The first page of `--help`, which lists the commands by what a user is doing.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Run a sweep", &["init", "plan", "run", "status"]),
    ("Read its results", &["compare", "plot", "report", "export", "show"]),
    ("Judge a variant or a build", &["tune", "duel", "diff", "calibrate", "serve"]),
    ("Ask one question", &["tour", "count", "probability", "verify", "board"]),
    ("Use a cluster", &["submit", "merge", "task"]),
    ("Look things up", &["solvers", "man", "completions"]),
];

/// Replaces clap's flat list of the commands.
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

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_has_one_line_of_a_narrow_terminal() {
        let page = with_grouped_commands(Cli::command()).render_help().to_string();
        for command in Cli::command().get_subcommands() {
            let about = command.get_about().unwrap().to_string();
            let is_own = |line: &&str| line.trim().strip_prefix(command.get_name()).map(str::trim) == Some(&about);
            let lines = Vec::from_iter(page.lines().filter(is_own));
            assert!(matches!(lines[..], [line] if line.len() <= 80), "{}: {lines:?}", command.get_name());
        }
        let listed: usize = GROUPS.iter().map(|(_, names)| names.len()).sum();
        assert_eq!(listed, Cli::command().get_subcommands().count());
    }
}
