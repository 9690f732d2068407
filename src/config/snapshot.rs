//! The copy of a config, and of the things that it names, that a results folder keeps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{ConfigError, secrets};
use crate::runner::external::{Identity, Program, executable_hash, program_name};
use crate::solver::About;
use crate::solver::param::split_setting;
use crate::text::InputError;

/// Hashes in hex, by the program's name and then the file's key.
pub(crate) type DataHashes = BTreeMap<String, BTreeMap<String, String>>;

/// Everything that determines a sweep's cases, so that the sweep can be planned again without its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The config file. Its folder is where masks are found and external programs run.
    pub path: PathBuf,
    #[serde(with = "secrets")]
    pub config: String,
    /// The rows of each mask, under its path as the config has it.
    pub masks: BTreeMap<String, String>,
    /// The paths that each folder or pattern gave.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub folders: BTreeMap<String, Vec<String>>,
    /// The fingerprint of each external program, in hex, under its name.
    pub programs: BTreeMap<String, String>,
    /// A hash of all the source files of each program, in hex.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
    /// A hash in hex of the smaller set of source files that earlier releases recorded, for each program that has such
    /// files.
    #[serde(rename = "indirect_files", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub older_sources: BTreeMap<String, String>,
    /// The hashes of each program's [data files](Program::data_files).
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data_files: DataHashes,
    /// The data files that were written during a run of this folder, and so count as a program's output. Each keeps the
    /// hash that it had before, because the ids of rows that were retired earlier contain that hash.
    #[serde(skip)]
    pub outputs: DataHashes,
    /// Whether the folder's last run crashed, in which case `outputs` may lack some files.
    #[serde(skip)]
    pub has_crashed: bool,
    /// The solvers that run a user's Rust code, by their names without parameters.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rust_solvers: BTreeMap<String, RustSolver>,
}

/// The version of a solver that is compiled into a user's binary, as hashes in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RustSolver {
    fingerprint: String,
    executable: String,
}

impl Snapshot {
    /// Whether two snapshots are the same but for the path of the config.
    pub fn has_content_of(&self, other: &Self) -> bool {
        // The programs' fingerprints cover the values that are hidden.
        (&self.masks, &self.folders, &self.programs) == (&other.masks, &other.folders, &other.programs)
            && (self.config == other.config || secrets::hide(&self.config) == secrets::hide(&other.config))
            && self.has_programs_of(other)
    }

    /// Whether the users' code is the same in both snapshots, as far as both have a record of it.
    pub fn has_programs_of(&self, other: &Self) -> bool {
        let programs = self.programs.keys().map(|name| (self.identity(name), other.identity(name)));
        let solvers = self.rust_solvers.keys().map(|name| (self.solver_identity(name), other.solver_identity(name)));
        programs.chain(solvers).filter_map(|(own, theirs)| own.zip(theirs)).all(|(own, theirs)| own.has_code_of(theirs))
    }

    pub(super) fn record_programs(&mut self, programs: &[Arc<Program>]) {
        let hashes = |hash: fn(Identity) -> u64| {
            let known = programs.iter().filter(|program| hash(program.identity) != 0);
            known.map(|program| (program.name().into(), hex(hash(program.identity)))).collect()
        };
        self.programs = hashes(|identity| identity.fingerprint);
        self.sources = hashes(|identity| identity.code);
        self.older_sources = hashes(|identity| identity.older_code);
    }

    pub(super) fn record_data(&mut self, program: &Program) {
        let hashes = BTreeMap::from_iter(program.data_hashes().map(|(file, hash)| (file, hex(hash))));
        if !hashes.is_empty() {
            self.data_files.insert(program.name().into(), hashes);
        }
    }

    /// A hash of the data files that a solver reads, or 0 if there are none. A file in `outputs` counts with the hash
    /// given there.
    pub fn input_hash(&self, solver: &str, outputs: &DataHashes) -> u64 {
        let Some(name) = program_name(solver).map(|name| self.recorded_name(name)) else { return 0 };
        let files = [&self.data_files, outputs].into_iter().filter_map(|hashes| hashes.get(name)).flatten();
        BTreeMap::from_iter(files).into_values().filter_map(|hash| from_hex(hash)).fold(0, u64::wrapping_add)
    }

    pub(super) fn record_rust_solver(&mut self, about: &About) {
        let Some(executable) = executable_hash() else { return };
        let version = RustSolver { fingerprint: hex(about.fingerprint), executable: hex(executable) };
        self.rust_solvers.insert(split_setting(&about.name).0.into(), version);
    }

    /// The users' Rust solvers that were planned with another binary than this one.
    pub fn rebuilt_solvers(&self) -> impl Iterator<Item = &str> {
        let rebuilt = self.rust_solvers.iter().filter(|(_, solver)| from_hex(&solver.executable) != executable_hash());
        rebuilt.map(|(name, _)| name.as_str())
    }

    /// The name under which a program is recorded. That includes its setting only if the setting has files of its own.
    fn recorded_name<'a>(&self, name: &'a str) -> &'a str {
        if self.programs.contains_key(name) { name } else { split_setting(name).0 }
    }

    /// The identity of `external:NAME`.
    pub fn identity(&self, name: &str) -> Option<Identity> {
        let name = self.recorded_name(name);
        let hash = |hashes: &BTreeMap<String, String>| from_hex(hashes.get(name)?);
        Some(Identity {
            fingerprint: hash(&self.programs)?,
            code: hash(&self.sources).unwrap_or(0),
            older_code: hash(&self.older_sources).unwrap_or(0),
        })
    }

    /// The identity of a solver, by its name in a row. A built-in solver has none.
    pub fn solver_identity(&self, solver: &str) -> Option<Identity> {
        if let Some(name) = program_name(solver) {
            return self.identity(name);
        }
        let RustSolver { fingerprint, executable } = self.rust_solvers.get(split_setting(solver).0)?;
        Some(Identity { fingerprint: from_hex(fingerprint)?, code: from_hex(executable)?, older_code: 0 })
    }

    pub fn lines(&self) -> LineIndex {
        LineIndex { breaks: self.config.match_indices('\n').map(|(byte, _)| byte).collect() }
    }

    /// Renders an error with the config's line and a mark under the mistake.
    pub fn explain(&self, ConfigError { span, cause }: ConfigError) -> InputError {
        let span = self.config.floor_char_boundary(span.start)..self.config.ceil_char_boundary(span.end);
        let path = self.path.to_string_lossy();
        let snippet = Snippet::source(&self.config).path(&*path).annotation(AnnotationKind::Primary.span(span));
        let report = Renderer::plain().render(&[Level::ERROR.primary_title(&cause.0).element(snippet)]);
        InputError(report.trim_start_matches("error: ").into())
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

fn from_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// Finds the line that holds a byte of a config.
pub(crate) struct LineIndex {
    breaks: Vec<usize>,
}

impl LineIndex {
    /// The line's number, from 1.
    pub fn at(&self, byte: usize) -> usize {
        self.breaks.partition_point(|&line_break| line_break < byte) + 1
    }
}
