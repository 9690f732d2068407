//! A user's program as a solver: a process for each sample, with JSON in and JSON out.

mod call;
mod identity;
mod reply;
mod session;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::case::{Problem, Task};
use crate::executor::Executor;
use crate::solver::{About, SolverName};

/// An `[external.NAME]` table.
#[derive(Clone)]
pub(crate) struct Program {
    pub about: About,
    /// At least one word.
    pub command: Vec<String>,
    /// What the program depends on, beside the files that its command names.
    pub files: Vec<String>,
    /// The config's folder, as an absolute path.
    pub folder: PathBuf,
}

impl Program {
    /// The NAME of its table.
    pub fn name(&self) -> &str {
        SolverName::of(&self.about.name).program().unwrap_or_default()
    }

    /// The command's first word, unless the PATH is to be searched for it.
    fn own_path(&self) -> Option<PathBuf> {
        let word = &self.command[0];
        (Path::new(word).components().count() > 1).then(|| self.folder.join(word))
    }

    fn launcher(&self) -> Command {
        let mut command = Command::new(self.own_path().unwrap_or_else(|| self.command[0].as_str().into()));
        command.args(&self.command[1..]).current_dir(&self.folder);
        command
    }

    pub fn executor(self: &Arc<Self>) -> Box<dyn Executor> {
        Box::new(call::ProcessPerSample(self.clone()))
    }

    /// What the harness holds: the request, the reply and its path. The program's own memory is unknown.
    pub fn memory(&self, task: &Task) -> u64 {
        let request = u64::from(task.board.rows()) * (u64::from(task.board.cols()) + 3);
        2 * (request + longest_reply(task))
    }
}

/// Output past this many bytes is taken for endless. There is room for a path with every number on an indented line.
fn longest_reply(task: &Task) -> u64 {
    (1 << 20) + if task.problem == Problem::Tour { 80 * task.board.square_count() } else { 0 }
}
