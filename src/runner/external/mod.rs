//! A user's program as a solver: its table in the config, and the checks that it can be started.

mod build;
mod call;
mod identity;
mod json;
mod language;
mod lines;
mod messages;
mod output_file;
mod process;
mod serve;
mod sources;
mod template;
mod text;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use call::Call;
pub(crate) use identity::{Identity, executable_hash};
pub(crate) use language::{FILE, Language, Source};
pub(crate) use messages::HIDDEN;
use parking_lot::Mutex;
use regex::Regex;
pub(crate) use serve::serve;
pub(crate) use template::{Placeholders, Template};
pub(crate) use text::half_unit;

use crate::runner::executor::{Executor, Measurement};
use crate::runner::platform::process::{Output, find_on_path, is_executable, own_path};
use crate::solver::check::{check_path_of, check_tour_of};
use crate::solver::param::Setting;
use crate::solver::{About, Answer, EXTERNAL, Problem, Task};
use crate::text::{InputError, bail, command_line, ensure, input_error, read_start, unknown};

const MAX_TRANSCRIPT_BYTES: usize = 100_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Protocol {
    /// A process for each sample, with JSON in and JSON out.
    #[default]
    Json,
    /// One process for many samples, with a line of JSON each way for each.
    Lines,
    /// A process for each sample, which knows nothing of knightsweep.
    Text,
}

/// An `[external.NAME]` table.
#[derive(Default)]
pub(crate) struct ProgramSpec {
    pub protocol: Protocol,
    /// The program and its arguments. It is empty only if there is a `source`.
    pub command: Vec<Template>,
    pub source: Option<Source>,
    /// The variables to add, sorted by name.
    pub env: Vec<(String, Template)>,
    pub stdin: Option<Template>,
    pub build: Vec<String>,
    /// The words of `build`, if any of them has a placeholder.
    pub case_build: Vec<Template>,
    pub builds: build::Builds,
    /// The file into which a `text` program writes its answer.
    pub output_file: Option<Template>,
    /// What the program depends on, beside the files that its command names.
    pub files: Vec<String>,
    /// The config's folder, as an absolute path.
    pub folder: PathBuf,
    /// The config file, which alone holds the values of `env`.
    pub config: PathBuf,
    pub warmup: u32,
    /// Whether the program is some build's `serve`, which times batches and gives logarithms.
    pub is_served: bool,
    pub exit_codes: Vec<i32>,
    pub memory: Option<u64>,
    /// A pattern whose one group finds the answer in a `text` program's output.
    pub answer: Option<Regex>,
    /// Patterns that find a `text` program's own time, nodes and metrics.
    pub elapsed: Option<Regex>,
    pub nodes: Option<Regex>,
    pub metrics: Vec<(String, Regex)>,
    /// Whether the program claims nothing when it finds no tour.
    pub is_heuristic: bool,
    /// The places to which a function or a `text` program rounds a probability.
    pub decimals: Option<u16>,
    /// The phrases that mean `no_tour` and `gave_up`, in lower case.
    pub no_tour: Vec<String>,
    pub gave_up: Vec<String>,
    /// Warnings about the program's replies that failed no case.
    pub notices: Mutex<BTreeSet<String>>,
    /// All that the program has printed, if a command has asked for that by putting an empty output here.
    pub transcript: Mutex<Option<Output>>,
}

/// A program at one setting of its parameters.
#[derive(Clone)]
pub(crate) struct Program {
    pub about: About,
    pub spec: Arc<ProgramSpec>,
    pub setting: Setting,
    /// The version that its cases were planned with.
    pub identity: Identity,
}

impl Program {
    /// The NAME of its table, with its setting.
    pub fn name(&self) -> &str {
        program_name(&self.about.name).unwrap_or(&self.about.name)
    }

    pub fn at(&self, setting: &Setting) -> Result<Self, InputError> {
        for param in self.spec.templates().flat_map(Template::numeric_params) {
            if let Some(word) = setting.get(param).filter(|value| value.number().is_none()) {
                bail!("`{param}` stands in a formula of {}, so it needs a number, not `{word}`", self.about.name);
            }
        }
        let about = self.about.at(setting)?;
        if let Some((files, chosen)) = self.spec.pattern_files().zip(setting.get(FILE).map(ToString::to_string)) {
            let names = Vec::from_iter(files.iter().map(|(name, _)| name));
            ensure!(names.contains(&&chosen), "{}", unknown("file", &chosen, &names));
        }
        Ok(Self { about, setting: setting.clone(), ..self.clone() })
    }

    pub fn executor(self: &Arc<Self>) -> Box<dyn Executor> {
        match self.spec.protocol {
            Protocol::Json | Protocol::Text => Box::new(process::ProcessPerSample(self.clone())),
            Protocol::Lines => Box::new(lines::KeptProcess::of(self.clone())),
        }
    }

    /// Whether one executor can serve both programs, because their settings differ only in the requests.
    pub fn shares_executor_with(&self, other: &Self) -> bool {
        let is_fixed = || self.spec.source.is_none() && self.spec.templates().all(Template::is_literal);
        Arc::ptr_eq(&self.spec, &other.spec) && (self.setting == other.setting || is_fixed())
    }

    /// The bytes that the program may take, plus those that knightsweep holds for the request, the reply and its path.
    pub fn memory(&self, task: &Task) -> u64 {
        let request = u64::from(task.board.rows()) * (u64::from(task.board.cols()) + 3);
        (2 * (request + longest_reply(task))).saturating_add(self.spec.memory.unwrap_or(0))
    }

    /// The command with its parameters' values. What differs from case to case stays a placeholder. For a `source`, it is
    /// the compiler or interpreter, and the file.
    pub fn words(&self) -> Vec<String> {
        match self.source_file() {
            Some((path, language)) => vec![language.tools()[0].into(), path.into()],
            None => self.spec.command.iter().map(|word| word.fill(&self.setting, None)).collect(),
        }
    }

    fn source_file(&self) -> Option<(&str, Language)> {
        let path = self.spec.source.as_ref()?.path(&self.setting)?;
        Some((path, Language::of(path)?))
    }

    fn notice(&self, message: String) {
        self.spec.notices.lock().insert(message);
    }

    /// Applies `heuristic` to what the program answered, and hides the values of `env`.
    fn finish(&self, mut measurement: Measurement, task: &Task) -> Measurement {
        let spec = &self.spec;
        let is_stuck = |path| check_tour_of(task, path).is_err() && check_path_of(task, path).is_ok();
        let is_stuck = spec.is_heuristic && matches!(&measurement.result, Ok(Answer::Tour(path)) if is_stuck(path));
        measurement.result = measurement.result.map(|answer| match answer {
            Answer::NoTour(_) if spec.is_heuristic && task.problem == Problem::Tour => Answer::GaveUp(None, "".into()),
            Answer::Tour(path) if is_stuck => Answer::GaveUp(Some(path), "".into()),
            Answer::Error(fault) if let Some(hint) = spec.shell_hint() => {
                Answer::Error(format!("{fault}; {hint}").into())
            }
            answer => answer,
        });
        spec.hide_env(measurement)
    }
}

impl ProgramSpec {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        let env = self.env.iter().map(|(_, value)| value);
        let arguments = self.call().into_iter().flat_map(|call| &call.arguments);
        let optional = [&self.stdin, &self.output_file].into_iter().flatten();
        self.command.iter().chain(env).chain(optional).chain(&self.case_build).chain(arguments)
    }

    pub fn call(&self) -> Option<&Call> {
        self.source.as_ref()?.call.as_ref()
    }

    /// If `source` is a pattern, each file's value of `file` and its path.
    pub fn pattern_files(&self) -> Option<&[(String, String)]> {
        self.source.as_ref()?.files.as_deref()
    }

    /// Whether it has a `build` that runs once, in the config's folder.
    pub fn has_plain_build(&self) -> bool {
        !self.build.is_empty() && self.case_build.is_empty()
    }

    /// A hint, if a word of the command looks meant for a shell.
    pub fn shell_hint(&self) -> Option<String> {
        let is_redirection =
            |word: &&str| word.trim_start_matches(['1', '2', '&']).starts_with(['<', '>']) || *word == "|";
        let word = self.command.iter().map(|word| word.text.as_str()).find(is_redirection)?;
        Some(format!(
            "no shell reads `command`, so `{word}` reaches the program as an argument; give its input as `stdin`, and \
             read a file that it writes with `output_file`"
        ))
    }

    /// Adds to the transcript, if there is one.
    fn record(&self, printed: &Output) {
        if let Some(transcript) = &mut *self.transcript.lock() {
            for (all, new) in [(&mut transcript.stdout, &printed.stdout), (&mut transcript.stderr, &printed.stderr)] {
                all.extend(new.iter().take(MAX_TRANSCRIPT_BYTES - all.len()));
            }
        }
    }
}

/// What follows `external:` in a solver's name.
pub(crate) fn program_name(solver: &str) -> Option<&str> {
    solver.strip_prefix(EXTERNAL)?.strip_prefix(':')
}

/// Output past this many bytes is taken for endless. There is room for a path with every number on an indented line.
fn longest_reply(task: &Task) -> u64 {
    (1 << 20) + if task.problem == Problem::Tour { 80 * task.board.square_count() } else { 0 }
}

impl Program {
    /// Checks that the program is already built, for a command that must not build it.
    pub fn check_built(&self) -> Result<(), InputError> {
        let name = &self.about.name;
        let command = command_line(&self.spec.build);
        let folder = self.spec.folder.display();
        match self.check_present(&self.words()) {
            _ if !self.spec.case_build.is_empty() => Ok(()),
            Err(_) if !self.spec.build.is_empty() => Err(input_error!(
                "{name} has not been built, and `plan` builds nothing; first run `{command}` in {folder}"
            )),
            checked => checked,
        }
    }

    /// Checks that the program's command or build can start, as far as no placeholder hides that.
    fn check_present(&self, words: &[String]) -> Result<(), InputError> {
        let (word, here) = (&words[0], &self.spec.folder);
        let origin = format!("paths start from the config's folder, {}", here.display());
        if let Some((path, language)) = self.source_file() {
            ensure!(here.join(path).is_file(), "there is no file {path}; {origin}");
            if let Some(tool) = language.tools().iter().find(|tool| find_on_path(tool, here).is_none()) {
                bail!("{path} needs `{tool}`, which is not on the PATH; install it");
            }
        }
        match own_path(here, word) {
            _ if word.contains('{') => {}
            Some(path) if is_executable(&path) => self.check_interpreter(word, &path)?,
            Some(path) if path.is_file() => {
                bail!("{word} is not executable; `chmod +x` it, or put its interpreter before it");
            }
            Some(_) => {
                bail!("there is no program {word}; {origin}");
            }
            None if find_on_path(word, here).is_some() || self.spec.env.iter().any(|(name, _)| name == "PATH") => {}
            None if here.join(word).is_file() => {
                bail!("`{word}` is not on the PATH; for the file beside the config, write ./{word}");
            }
            None => bail!("there is no program `{word}` on the PATH; install it, or give its path"),
        }
        let script = words[1..].iter().find(|word| !word.starts_with('-')).filter(|word| identity::is_script(word));
        let script = script.filter(|script| !self.is_build_output(script) || words != self.spec.build);
        match script.into_iter().chain(&self.spec.files).find(|name| !here.join(name).is_file()) {
            Some(name) if here.join(name).is_dir() => Err(input_error!("{name} is a folder; list its files instead")),
            Some(name) => Err(input_error!("there is no file {name}; {origin}")),
            None => Ok(()),
        }
    }

    /// Checks that the interpreter on a script's `#!` line exists.
    fn check_interpreter(&self, word: &str, script: &Path) -> Result<(), InputError> {
        // A program may be executable and yet not readable; hashing it will say so.
        let start = read_start(script, 256);
        let start = String::from_utf8_lossy(&start);
        let line = start.strip_prefix("#!").and_then(|rest| rest.split('\n').next()).unwrap_or_default();
        let missing = match line.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            [first, ..] if !is_executable(&self.spec.folder.join(first)) => first,
            ["/usr/bin/env", name] if !name.starts_with('-') && find_on_path(name, &self.spec.folder).is_none() => name,
            _ => return Ok(()),
        };
        let fix =
            if missing.ends_with('\r') { "save it with Unix line ends" } else { "install it, or correct that line" };
        Err(input_error!("there is no program {missing:?}, which the first line of {word} names; {fix}"))
    }
}
