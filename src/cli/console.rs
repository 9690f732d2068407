//! The output formats, messages and exit statuses that every command shares.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::experiment::StopReason;
use crate::text::table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Done,
    /// The command worked, but has no tour to print or found a wrong answer or a change; or a write failed.
    Negative,
    BadInput,
    /// The sweep stopped early or lacks shards, and the same command resumes it.
    Resumable,
    Signal(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Negative => 1,
            Self::BadInput => 2,
            Self::Resumable => 3,
            Self::Signal(number) => 128 + number,
        }
    }

    pub fn negative_if(is_negative: bool) -> Self {
        if is_negative { Self::Negative } else { Self::Done }
    }
}

impl From<StopReason> for Exit {
    fn from(reason: StopReason) -> Self {
        match reason {
            StopReason::Deadline => Self::Resumable,
            StopReason::Signal(number) => Self::Signal(number),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// The `--format` flag.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct FormatArg {
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

impl Format {
    pub fn write(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => out.write_all(table.text().as_bytes()),
            Self::Json => table.json_rows().try_for_each(|row| writeln!(out, "{row}")),
            Self::Csv => out.write_all(&table.csv()),
        }
    }
}

/// Prints a line on stderr. A sweep must outlive its terminal, so a failure to print is ignored.
pub(super) fn note(message: impl Display) {
    let line = format!("{message}\n");
    anstream::stderr().write_all(line.as_bytes()).ok();
}

pub(super) fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub(super) fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    note(format!("{style}{label}:{style:#} {message}"));
}
