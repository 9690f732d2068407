//! Building a program, and the command and the folder with which it starts for a case.
//!
//! A plain `build` runs once, in the config's folder. A `source`, and a `build` with placeholders, are built when a
//! case first needs them, each in a temporary folder. So builds for several sizes cannot overwrite each other, and one
//! that fails costs only its own cases.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, io};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::language::{Language, SourceFile};
use super::messages::{decode, shortened};
use super::template::{CaseValues, Template};
use super::{Program, Source};
use crate::record::NOT_BUILT;
use crate::runner::executor::NoAnswer;
use crate::runner::platform::process::{Launch, Output, ProcessGroup};
use crate::solver::{Answer, Stop};
use crate::text::{InputError, bail, command_line, format_duration, input_error};

const POLL: Duration = Duration::from_millis(10);
/// How much of a failed build's output is shown, and how much of it a row keeps. A compiler names the cause first.
const SHOWN_BYTES: usize = 8000;
const KEPT_BYTES: usize = 300;
/// How long a command that builds a `source` may take, since someone's file must not hold up the others.
const SOURCE_BUILD_TIME: Duration = Duration::from_secs(120);

/// The builds in temporary folders, under the words that tell them apart. None stands for one that has yet to end.
pub(crate) type Builds = Mutex<HashMap<Vec<String>, Arc<Mutex<Option<Result<TempDir, BuildFailure>>>>>>;

#[derive(Clone)]
pub(crate) enum BuildFailure {
    Interrupted,
    /// How the command ended, and what it printed.
    Failed {
        ending: String,
        printed: String,
    },
}

impl From<io::Error> for BuildFailure {
    fn from(cause: io::Error) -> Self {
        Self::Failed { ending: format!("could not run: {cause}"), printed: String::new() }
    }
}

impl BuildFailure {
    /// What a case gets in place of an answer: the compiler's words from its first error on.
    pub(super) fn outcome(&self) -> Result<Answer, NoAnswer> {
        let Self::Failed { ending, printed } = self else { return Err(Stop::Interrupted.into()) };
        let error = printed.find("error:").and_then(|error| printed[..error].rfind('\n'));
        let words = match printed[error.unwrap_or(0)..].trim() {
            "" => format!("the build {ending}"),
            words => shortened(words.as_bytes(), KEPT_BYTES),
        };
        Ok(Answer::Error(format!("{NOT_BUILT}{words}").into()))
    }
}

impl Program {
    /// Runs the program's plain `build`, if it has one. An interrupt ends the build early, and is not a failure.
    pub fn build(&self, interrupt: &AtomicBool) -> Result<(), InputError> {
        let (spec, name) = (&self.spec, &self.about.name);
        if !spec.has_plain_build() {
            return Ok(());
        }
        spec.check_env()?;
        let command = command_line(&spec.build);
        match self.run_build(spec.build.clone(), &spec.folder, interrupt) {
            Err(BuildFailure::Interrupted) => return Ok(()),
            Err(BuildFailure::Failed { ending, printed }) => {
                bail!("the build of {name} failed, so nothing was run. `{command}` {ending}\n{printed}")
            }
            Ok(()) => {}
        }
        self.check_present(&self.words())
            .map_err(|cause| input_error!("after `{command}`, {name} cannot start: {cause}"))
    }

    /// How to start the program for a case. It is built first, if it has to be.
    pub(super) fn launch(&self, case: &CaseValues, interrupt: &AtomicBool) -> Result<Launch, BuildFailure> {
        let spec = &self.spec;
        let fill = |template: &Template| template.fill(&self.setting, Some(case));
        let env = spec.env.iter().map(|(name, value)| (name.clone(), fill(value))).collect();
        let mut launch = Launch { words: spec.command.iter().map(fill).collect(), env, folder: spec.folder.clone() };
        if let Some(source) = &spec.source {
            let key = vec![self.about.name.clone()];
            let folder = self.built_once(key, |folder| self.build_source(&self.file(source, folder), interrupt))?;
            launch.words = self.file(source, &folder).run_command();
        } else if !spec.case_build.is_empty() {
            let words = Vec::from_iter(spec.case_build.iter().map(fill));
            let key = [&words[..], &[self.identity.code.to_string()]].concat();
            let folder = self.built_once(key, |folder| self.build_copy(words, folder, interrupt))?;
            launch.folder = path_in_copy(&folder, &spec.folder.canonicalize()?);
        }
        Ok(launch)
    }

    fn file<'a>(&'a self, source: &'a Source, build_folder: &'a Path) -> SourceFile<'a> {
        let path = source.path(&self.setting).expect("a solver's setting names one of the files");
        let language = Language::of(path).expect("the config has checked the extension");
        let (call, setting, config_folder) = (source.call.as_ref(), &self.setting, &*self.spec.folder);
        SourceFile { language, path, call, setting, config_folder, build_folder }
    }

    /// The temporary folder of the build with this key. The first worker to ask makes it, and the others wait.
    fn built_once(
        &self,
        key: Vec<String>,
        build: impl FnOnce(&Path) -> Result<(), BuildFailure>,
    ) -> Result<PathBuf, BuildFailure> {
        let entry = self.spec.builds.lock().entry(key).or_default().clone();
        let mut entry = entry.lock();
        if matches!(*entry, None | Some(Err(BuildFailure::Interrupted))) {
            let folder = tempfile::Builder::new().prefix("knightsweep-build-").tempdir()?;
            *entry = Some(build(folder.path()).map(|()| folder));
            if let Some(Err(BuildFailure::Failed { printed, .. })) = &*entry {
                self.spec.record(&Output { stdout: Vec::new(), stderr: printed.clone().into() });
            }
        }
        let built = entry.as_ref().expect("the build has just ended").as_ref();
        built.map(|folder| folder.path().into()).map_err(BuildFailure::clone)
    }

    /// Builds a file as it is, or else with the imports of an online judge, which could clash with its own names.
    fn build_source(&self, file: &SourceFile, interrupt: &AtomicBool) -> Result<(), BuildFailure> {
        let attempt = |as_judge| {
            let mut commands = file.prepare_build(as_judge)?.into_iter();
            commands.try_for_each(|words| self.run_build(words, &self.spec.folder, interrupt))
        };
        attempt(false).or_else(|_| attempt(true)).map_err(|failure| match failure {
            BuildFailure::Failed { ending, printed } => BuildFailure::Failed { ending, printed: file.tidy(&printed) },
            BuildFailure::Interrupted => failure,
        })
    }

    /// Runs a build on copies of the program's files, which keep their places in relation to each other.
    fn build_copy(&self, words: Vec<String>, root: &Path, interrupt: &AtomicBool) -> Result<(), BuildFailure> {
        let original = self.spec.folder.canonicalize()?;
        let home = path_in_copy(root, &original);
        fs::create_dir_all(&home)?;
        for file in self.sources().into_iter().chain(self.data_files().into_values()) {
            let copy = path_in_copy(root, &file);
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::copy(file, copy)?;
        }
        // The build may write into a folder that holds no source, as with `-o bin/tour`.
        for folder in words.iter().flat_map(|word| Path::new(word).ancestors()) {
            if let Some(folder) = original.join(folder).canonicalize().ok().filter(|folder| folder.is_dir()) {
                fs::create_dir_all(path_in_copy(root, &folder))?;
            }
        }
        self.run_build(words, &home, interrupt)
    }

    fn run_build(&self, words: Vec<String>, folder: &Path, interrupt: &AtomicBool) -> Result<(), BuildFailure> {
        let env = self.spec.env.iter().filter(|(_, value)| value.is_literal());
        let env = env.map(|(name, value)| (name.clone(), value.fill(&self.setting, None))).collect();
        let (mut group, mut pipes) = ProcessGroup::spawn(&Launch { words, env, folder: folder.into() })?;
        let (began, mut output) = (Instant::now(), Output::default());
        let is_overdue = || self.spec.source.is_some() && began.elapsed() > SOURCE_BUILD_TIME;
        pipes.send(Vec::new(), true);
        loop {
            let has_exited = group.has_exited();
            let is_active = pipes.transfer(if has_exited { Duration::ZERO } else { POLL }, &mut output);
            output.stdout.append(&mut output.stderr);
            output.stdout.truncate(SHOWN_BYTES);
            if (has_exited && !is_active) || interrupt.load(Relaxed) || is_overdue() {
                break;
            }
        }
        let ending = match group.end()?.status {
            _ if interrupt.load(Relaxed) => return Err(BuildFailure::Interrupted),
            status if status.success() => return Ok(()),
            _ if is_overdue() => format!("took over {}", format_duration(SOURCE_BUILD_TIME)),
            status => format!("ended with {status}"),
        };
        Err(BuildFailure::Failed { ending, printed: decode(&output.stdout).trim_end().into() })
    }
}

/// Where an absolute path lies in a copy of the file system that has its top at `root`.
fn path_in_copy(root: &Path, path: &Path) -> PathBuf {
    root.join(PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_)))))
}
