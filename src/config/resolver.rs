//! Finds the solvers, programs and masks that a config names, on disk or in a saved snapshot.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{ConfigError, Origin, Parsed, Value};
use super::solvers::params_given;
use super::strategies::{self, DeclaredFormula};
use super::{Snapshot, external, top_section};
use crate::board::{Legend, Mask, SquareMarks};
use crate::runner::SolverHandle;
use crate::runner::external::{Language, Program, Source};
use crate::solver::param::Setting;
use crate::solver::{About, EXTERNAL, Problem, Registry, SolverName};
use crate::text::{InputError, STDIN, bail, ensure, input_error, normal_name};

/// Turns the names in a config into solvers and masks, and remembers what it found for the snapshot.
pub(super) struct Resolver<'a> {
    /// The registry, with the config's rules and strategies added.
    pub registry: Registry,
    snapshot: &'a Snapshot,
    origin: Origin,
    pub masks: Masks<'a>,
    /// The `square_marks` at the top of the config, for the blocks that give none.
    pub square_marks: Option<SquareMarks>,
    /// The programs of all `[external.NAME]` tables. Their files have not been looked at.
    declared: Vec<Program>,
    /// The programs whose files have been hashed, by name. A setting whose parameters choose other files has an entry
    /// of its own.
    pub identified: RefCell<BTreeMap<String, Arc<Program>>>,
    pub formulas: Vec<DeclaredFormula>,
    pub warnings: Vec<ConfigError>,
}

impl<'a> Resolver<'a> {
    pub fn new(registry: &Registry, snapshot: &'a Snapshot, origin: Origin) -> Self {
        Self {
            registry: registry.clone(),
            snapshot,
            origin,
            masks: Masks::new(snapshot, origin),
            square_marks: None,
            declared: Vec::new(),
            identified: RefCell::default(),
            formulas: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Reads the tables that define rules, strategies and programs.
    pub fn declare(&mut self, root: Value) -> Parsed<()> {
        self.formulas = strategies::declare(root, &self.snapshot.config, &mut self.registry)?;
        let config = std::path::absolute(&self.snapshot.path).unwrap_or_else(|_| self.snapshot.path.clone());
        let (listings, warnings) = (&mut self.masks.listings, &mut self.warnings);
        let context = external::Context { config: &config, params: &params_given(root), listings, warnings };
        self.declared = external::declare(&top_section(root)?, context)?;
        Ok(())
    }

    /// Finds the solver with this name. Any parameters that it has are still without values.
    pub fn solver(&self, name: &str, problem: Problem) -> Result<SolverHandle, InputError> {
        let normal = normal_name(name);
        let Some(name) = SolverName::of(&normal).program() else {
            let solver = self.registry.unset_solver(name).map(SolverHandle::from);
            let is_program = solver.is_err() && self.declared.iter().any(|it| external::has_name(it, &normal));
            ensure!(!is_program, "a program's name has a prefix; write `{EXTERNAL}:{}`", name.trim());
            return solver.and_then(|solver| self.registry.check_problem(problem, &solver.about).map(|()| solver));
        };
        let program = external::find(&self.declared, name)?;
        match &program.spec.source {
            Some(Source { files: Some(files), text, .. }) if files.is_empty() => {
                let (extensions, folder) = (Language::EXTENSIONS, program.spec.folder.display());
                bail!("`{text}` gives no {extensions} file; paths count from the config's folder, {folder}")
            }
            // Each file of a pattern is identified on its own.
            Some(Source { files: Some(_), .. }) => Ok(Arc::new(program.clone()).into()),
            _ => self.identify(program),
        }
    }

    /// Gives a solver's parameters their values.
    pub fn solver_at(&self, solver: &SolverHandle, setting: &Setting) -> Result<SolverHandle, InputError> {
        let solver = solver.at(setting)?;
        match solver.program().filter(|program| program.has_files_by_setting()) {
            Some(program) => self.identify(program),
            None => Ok(solver),
        }
    }

    /// Hashes a program's files, or takes the hashes from the snapshot. This is done only once a block uses the
    /// program, so an unused table may name missing files.
    fn identify(&self, program: &Program) -> Result<SolverHandle, InputError> {
        let name = program.name();
        if let Some(known) = self.identified.borrow().get(name) {
            return Ok(known.clone().into());
        }
        let identity = match (self.origin, self.snapshot.identity(name)) {
            (Origin::Disk, _) => program.identify()?,
            (_, saved) => saved.ok_or_else(|| input_error!("the saved sweep lacks the fingerprint of `{name}`"))?,
        };
        let about = About { fingerprint: identity.fingerprint, ..program.about.clone() };
        let program = Arc::new(Program { about, identity, ..program.clone() });
        self.identified.borrow_mut().insert(name.into(), program.clone());
        Ok(program.into())
    }
}

/// The masks that a config names, one by one or by the folder.
pub(super) struct Masks<'a> {
    snapshot: &'a Snapshot,
    origin: Origin,
    /// The masks under their paths from the config's folder, each with the legend by which it was last read.
    read: BTreeMap<String, (Arc<Mask>, Legend)>,
    /// The path of the first mask with each stem.
    stems: HashMap<String, String>,
    listings: Listings,
}

impl<'a> Masks<'a> {
    pub fn new(snapshot: &'a Snapshot, origin: Origin) -> Self {
        let saved = (origin == Origin::Snapshot).then(|| snapshot.folders.clone());
        let listings = Listings { base: snapshot.folder().into(), saved, found: BTreeMap::new() };
        Self { snapshot, origin, read: BTreeMap::new(), stems: HashMap::new(), listings }
    }

    /// A file's mask, or those of a folder or a pattern in name order.
    pub fn find(&mut self, path: &Path, legend: &Legend) -> Result<Vec<Arc<Mask>>, InputError> {
        let item = path.to_string_lossy().into_owned();
        let listed = self.listings.list(&item)?;
        if listed.as_ref().is_some_and(Vec::is_empty) {
            let base = std::path::absolute(self.snapshot.folder().join(".")).unwrap_or_default();
            bail!("`{item}` gives no mask file; paths count from the config's folder, {}", base.display());
        }
        listed.unwrap_or(vec![item]).into_iter().map(|name| self.mask(name, legend)).collect()
    }

    fn mask(&mut self, name: String, legend: &Legend) -> Result<Arc<Mask>, InputError> {
        if let Some((mask, _)) = self.read.get(&name).filter(|(_, known)| known == legend) {
            return Ok(mask.clone());
        }
        let mask = match self.origin {
            Origin::Disk => Mask::read(&self.snapshot.folder().join(&name), legend)?,
            Origin::Snapshot => {
                Mask::restore(name.as_ref(), self.snapshot.masks.get(&name).map_or("", String::as_str))?
            }
        };
        let stem = &mask.stem;
        let first = self.stems.entry(stem.clone()).or_insert_with(|| name.clone());
        match self.read.get(first).filter(|(other, _)| **other != mask) {
            Some(_) if *first == name => Err(input_error!(
                "two blocks read {name} with different marks and get different boards, but the CSVs would call both \
                 `mask:{stem}`; copy it under another name for one of them"
            )),
            Some(_) => {
                Err(input_error!("{name} and {first} differ, but the CSVs would call both `mask:{stem}`; rename one"))
            }
            None => {
                let mask = Arc::new(mask);
                self.read.insert(name, (mask.clone(), legend.clone()));
                Ok(mask)
            }
        }
    }

    /// The masks and the folders, as a snapshot keeps them.
    pub fn saved(self) -> (BTreeMap<String, String>, BTreeMap<String, Vec<String>>) {
        (self.read.into_iter().map(|(name, (mask, _))| (name, mask.saved())).collect(), self.listings.found)
    }
}

/// The files of the folders and patterns that a config names.
pub(super) struct Listings {
    /// The config's folder.
    base: PathBuf,
    /// The listings of a saved sweep, which stand in for the disk.
    saved: Option<BTreeMap<String, Vec<String>>>,
    found: BTreeMap<String, Vec<String>>,
}

impl Listings {
    /// None if `item` is a single file.
    pub fn list(&mut self, item: &str) -> Result<Option<Vec<String>>, InputError> {
        let listed =
            self.saved.as_ref().map_or_else(|| list(&self.base, item), |saved| Ok(saved.get(item).cloned()))?;
        self.found.extend(listed.clone().map(|names| (item.into(), names)));
        Ok(listed)
    }
}

/// Lists the files of a folder or a pattern as paths from `base`, without hidden ones. Returns `None` if `item` is a
/// single file.
fn list(base: &Path, item: &str) -> Result<Option<Vec<String>>, InputError> {
    if item == STDIN {
        bail!("a config is read again later, so it takes no file from standard input; name one");
    }
    let base = std::path::absolute(base.join(".")).unwrap_or(base.into());
    let escaped = |path: &Path| PathBuf::from(glob::Pattern::escape(&path.to_string_lossy()));
    let pattern = match base.join(item) {
        folder if folder.is_dir() => escaped(&folder).join("*"),
        path if !path.exists() && item.contains(['*', '?', '[']) => escaped(&base).join(item),
        _ => return Ok(None),
    };
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(&pattern.to_string_lossy(), options);
    let mut names = Vec::new();
    for path in matches.map_err(|error| input_error!("`{item}` is not a valid pattern: {}", error.msg))? {
        let path = path.map_err(|error| input_error!("cannot read {}: {}", error.path().display(), error.error()))?;
        if !path.is_dir() {
            names.push(path.strip_prefix(&base).unwrap_or(&path).to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(Some(names))
}
