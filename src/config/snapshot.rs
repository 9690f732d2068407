//! A config together with all that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::Fault;
use crate::input::InputError;

/// All that fixes a sweep's cases, so that it can be planned again far from its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The config file. Its folder is where masks are found and external programs run.
    pub path: PathBuf,
    pub config: String,
    /// The rows of each mask, under its path as the config has it.
    pub masks: BTreeMap<String, String>,
    /// The fingerprint of each external program, in hex, under its name.
    pub programs: BTreeMap<String, String>,
}

impl Snapshot {
    /// Whether two snapshots differ at most in where the config lay.
    pub fn has_content_of(&self, other: &Self) -> bool {
        (&self.config, &self.masks, &self.programs) == (&other.config, &other.masks, &other.programs)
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
