//! `init`: writes a starter config.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;

use super::console::{self, Exit};
use crate::input::refusal;
use crate::spell::command_line;

const STARTER: &str = include_str!("../../configs/quick.toml");

/// Write a commented starter config, which runs in seconds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  knightsweep init sweep.toml")]
pub(super) struct Args {
    /// The file to write; it must not exist
    file: PathBuf,
}

pub(super) fn run(Args { file }: Args) -> anyhow::Result<Exit> {
    let name = file.display().to_string();
    let created = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&file));
    if created.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::AlreadyExists) {
        return Err(refusal!("{name} exists already, and `init` never overwrites; give another name").into());
    }
    created.and_then(|mut file| file.write_all(STARTER.as_bytes())).with_context(|| format!("cannot write {name}"))?;
    console::note(format!("wrote {name}; next: {}", command_line(["knightsweep", "run", &name])));
    Ok(Exit::Done)
}
