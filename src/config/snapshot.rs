//! A config together with all that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::Fault;
use crate::external::{Identity, Program};
use crate::input::InputError;
use crate::param::split_setting;

/// All that fixes a sweep's cases, so that it can be planned again far from its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The config file. Its folder is where masks are found and external programs run.
    pub path: PathBuf,
    pub config: String,
    /// The rows of each mask, under its path as the config has it.
    pub masks: BTreeMap<String, String>,
    /// The paths that each folder or pattern gave.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub folders: BTreeMap<String, Vec<String>>,
    /// The fingerprint of each external program, in hex, under its name.
    pub programs: BTreeMap<String, String>,
    /// The same for [the code that they show indirectly](Identity::indirect), where there is any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub indirect_files: BTreeMap<String, String>,
}

impl Snapshot {
    /// Whether two snapshots differ at most in where the config lay.
    pub fn has_content_of(&self, other: &Self) -> bool {
        (&self.config, &self.masks, &self.programs) == (&other.config, &other.masks, &other.programs)
            && self.folders == other.folders
            && self.has_programs_of(other)
    }

    /// Whether no program's indirect files are known to differ between them.
    pub fn has_programs_of(&self, other: &Self) -> bool {
        self.indirect_files
            .iter()
            .all(|(name, hash)| other.indirect_files.get(name).is_none_or(|theirs| theirs == hash))
    }

    pub(super) fn record_programs(&mut self, programs: &[Arc<Program>]) {
        let entry = |program: &Program, hash: u64| (program.name().into(), format!("{hash:016x}"));
        self.programs = programs.iter().map(|program| entry(program, program.about.fingerprint)).collect();
        let with_indirect = programs.iter().filter(|program| program.indirect_hash != 0);
        self.indirect_files = with_indirect.map(|program| entry(program, program.indirect_hash)).collect();
    }

    /// That of `external:NAME`. A setting has its program's, unless it has files of its own.
    pub fn identity(&self, name: &str) -> Option<Identity> {
        let name = if self.programs.contains_key(name) { name } else { split_setting(name).0 };
        let hash = |hashes: &BTreeMap<String, String>| u64::from_str_radix(hashes.get(name)?, 16).ok();
        Some(Identity { fingerprint: hash(&self.programs)?, indirect: hash(&self.indirect_files).unwrap_or(0) })
    }

    pub fn lines(&self) -> Lines {
        Lines { breaks: self.config.match_indices('\n').map(|(byte, _)| byte).collect() }
    }

    /// A fault's message, with the config's line and a mark under the mistake.
    pub fn explain(&self, Fault { span, cause }: Fault) -> InputError {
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

/// Finds the line that holds a byte of a config.
pub(crate) struct Lines {
    breaks: Vec<usize>,
}

impl Lines {
    /// The line's number, from 1.
    pub fn at(&self, byte: usize) -> usize {
        self.breaks.partition_point(|&line_break| line_break < byte) + 1
    }
}
