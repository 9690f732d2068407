//! The masks and solvers that a config names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Snapshot;
use crate::board::Mask;
use crate::case::Problem;
use crate::input::{InputError, refusal};
use crate::solver::{Registry, Solver};

/// Where the things that a config names come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Disk,
    Snapshot,
}

pub(super) struct Names<'a> {
    registry: &'a Registry,
    snapshot: &'a Snapshot,
    origin: Origin,
    /// Under their paths as the config has them.
    pub masks: BTreeMap<String, Arc<Mask>>,
}

impl<'a> Names<'a> {
    pub fn new(registry: &'a Registry, snapshot: &'a Snapshot, origin: Origin) -> Self {
        Self { registry, snapshot, origin, masks: BTreeMap::new() }
    }

    pub fn solver(&self, name: &str, problem: Problem) -> Result<Arc<dyn Solver>, InputError> {
        self.registry.solver_of(problem, name)
    }

    pub fn mask(&mut self, path: &Path) -> Result<Arc<Mask>, InputError> {
        let name = path.to_string_lossy().into_owned();
        if let Some(mask) = self.masks.get(&name) {
            return Ok(mask.clone());
        }
        let mask = match self.origin {
            Origin::Disk => Mask::read(&self.snapshot.folder().join(path))?,
            Origin::Snapshot => Mask::parse(path, self.snapshot.masks.get(&name).map_or("", String::as_str))?,
        };
        if let Some((other, _)) =
            self.masks.iter().find(|(_, other)| other.stem == mask.stem && other.hash != mask.hash)
        {
            let stem = &mask.stem;
            return Err(refusal!("{name} and {other} differ, but the CSVs would call both `mask:{stem}`; rename one"));
        }
        Ok(self.masks.entry(name).or_insert(Arc::new(mask)).clone())
    }
}
