//! The masks and solvers that a config names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::document::{Parsed, Value};
use super::external::{self, Declared};
use super::rule::{self, DeclaredRule};
use super::{Contender, Snapshot};
use crate::board::Mask;
use crate::case::Problem;
use crate::external::Program;
use crate::input::{InputError, normal_name, refusal};
use crate::solver::{EXTERNAL, Registry, SolverName};

/// Where the things that a config names come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Disk,
    Snapshot,
}

pub(super) struct Names<'a> {
    /// With the config's rules.
    registry: Registry,
    snapshot: &'a Snapshot,
    origin: Origin,
    /// Under their paths as the config has them.
    pub masks: BTreeMap<String, Arc<Mask>>,
    pub programs: Vec<Declared>,
    pub rules: Vec<DeclaredRule>,
}

impl<'a> Names<'a> {
    pub fn new(registry: &Registry, snapshot: &'a Snapshot, origin: Origin) -> Self {
        let registry = registry.clone();
        Self { registry, snapshot, origin, masks: BTreeMap::new(), programs: Vec::new(), rules: Vec::new() }
    }

    /// Takes in the tables under `external`.
    pub fn declare(&mut self, tables: Value) -> Parsed<()> {
        let folder = self.snapshot.folder().join(".");
        external::declare(tables, &std::path::absolute(&folder).unwrap_or(folder), &mut self.programs)
    }

    /// Takes in the tables under `rule`.
    pub fn declare_rules(&mut self, tables: Value) -> Parsed<()> {
        self.rules.extend(rule::declare(tables, &self.snapshot.config, &mut self.registry)?);
        Ok(())
    }

    /// The solver of a name without parameters, which awaits their values if it has any.
    pub fn solver(&self, name: &str, problem: Problem) -> Result<Contender, InputError> {
        let normal = normal_name(name);
        match SolverName::of(&normal).program() {
            Some(name) => Ok(external::find(&self.programs, name, problem, |draft| self.identify(draft))?.into()),
            _ if self.programs.iter().any(|one| one.is_called(&normal))
                && self.registry.unset_solver(name).is_err() =>
            {
                Err(refusal!("a program's name has a prefix; write `{EXTERNAL}:{}`", name.trim()))
            }
            _ => {
                let solver = Contender::from(self.registry.unset_solver(name)?);
                self.registry.check_problem(problem, &solver.about)?;
                Ok(solver)
            }
        }
    }

    fn identify(&self, program: &Program) -> Result<u64, InputError> {
        match self.origin {
            Origin::Disk => program.fingerprint(),
            Origin::Snapshot => (self.snapshot.programs.get(program.name()))
                .and_then(|digits| u64::from_str_radix(digits, 16).ok())
                .ok_or_else(|| refusal!("the saved sweep lacks the fingerprint of `{}`", program.name())),
        }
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
