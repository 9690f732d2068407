//! Reads a TOML config into a validated [`Sweep`].

mod block;
mod document;
mod excerpt;
mod external;
mod range;
mod resolver;
pub(crate) mod secrets;
mod snapshot;
mod solvers;
mod strategies;

use std::path::Path;
use std::sync::Arc;

pub(crate) use block::{Block, ListedBoard, MAX_REPEATS, Sizes, check_seed, parse_node_limit, parse_time_limit};
pub(crate) use document::ConfigError;
use document::{Origin, Parsed, Section, Value, is_key};
pub(crate) use external::protocols;
use itertools::Itertools;
pub(crate) use range::Integers;
use resolver::Resolver;
pub(crate) use snapshot::{DataHashes, Snapshot};
use strategies::RULE;

use crate::runner::external::Program;
use crate::runner::{CaseSettings, SolverHandle};
use crate::solver::param::split_setting;
use crate::solver::{EXTERNAL, Problem, Registry, STRATEGY};
use crate::text::{InputError, STDIN, bail, input_error, read_text};

const MAX_FILE_BYTES: u64 = 16_000_000;
const BLOCKS: [&str; 3] = ["probability", "tour", "count"];

/// A config that has passed every check short of planning.
pub(crate) struct Sweep {
    /// The blocks, in the order of the file.
    pub blocks: Vec<Block>,
    /// The external programs that some block uses. A setting whose parameters choose other files counts as a program of
    /// its own.
    pub programs: Vec<Arc<Program>>,
    pub snapshot: Snapshot,
    /// Remarks on things that were accepted, but that the user may not have meant.
    pub warnings: Vec<ConfigError>,
}

impl Sweep {
    /// Reads a config and the files that it names.
    pub fn load(path: &Path, registry: &Registry) -> Result<Self, InputError> {
        Self::parse(read(path)?, Origin::Disk, registry)
    }

    /// Rebuilds the sweep from a snapshot. No file is needed, but the hidden values of `env` are taken from the config
    /// file if it still exists.
    pub fn restore(mut snapshot: Snapshot, registry: &Registry) -> Result<Self, InputError> {
        snapshot.config = secrets::reveal(&snapshot.config, &snapshot.path);
        Self::parse(snapshot, Origin::Snapshot, registry)
    }

    /// Each problem's solvers, in the order in which the config names them.
    pub fn solvers(&self) -> impl Iterator<Item = (Problem, &str)> {
        let named = self.blocks.iter().flat_map(|block| block.solvers.iter().map(|solver| (block.problem, solver)));
        named.map(|(problem, solver)| (problem, solver.about.name.as_str())).unique()
    }

    fn parse(mut snapshot: Snapshot, origin: Origin, registry: &Registry) -> Result<Self, InputError> {
        let mut resolver = Resolver::new(registry, &snapshot, origin);
        let (blocks, warnings) =
            parse_blocks(&snapshot.config, origin, &mut resolver).map_err(|error| snapshot.explain(error))?;
        let programs: Vec<_> = resolver.identified.into_inner().into_values().collect();
        (snapshot.masks, snapshot.folders) = resolver.masks.saved();
        snapshot.record_programs(&programs);
        if origin == Origin::Disk {
            programs.iter().for_each(|program| snapshot.record_data(program));
            let solvers = blocks.iter().flat_map(|block| &block.solvers);
            for solver in solvers.filter(|solver| registry.runs_users_code(&solver.about)) {
                snapshot.record_rust_solver(&solver.about);
            }
        }
        snapshot.path = std::path::absolute(&snapshot.path).unwrap_or(snapshot.path);
        Ok(Self { blocks, programs, snapshot, warnings })
    }
}

/// Reads a config's blocks in the order of the file, and returns them with any warnings.
fn parse_blocks(text: &str, origin: Origin, resolver: &mut Resolver) -> Parsed<(Vec<Block>, Vec<ConfigError>)> {
    let root = document::parse(text)?;
    let root = Value::new(&root, origin);
    let top = top_section(root)?;
    let settings = CaseSettings::default().overridden_by(&top)?;
    resolver.square_marks = top.read("square_marks", str::parse)?;
    resolver.declare(root)?;

    let mut tables = Vec::new();
    for problem in Problem::ALL {
        for value in top.all(problem.name()) {
            tables.extend(value.items()?.into_iter().map(|table| (problem, table)));
        }
    }
    if tables.is_empty() {
        return Err(root.error("the config has no block; add [[probability]], [[tour]] or [[count]]"));
    }
    tables.sort_by_key(|(_, table)| table.span().start);
    let mut blocks = Vec::new();
    for (problem, table) in tables {
        blocks.push(Block::parse(problem, table, settings, resolver, text)?);
    }

    let mut warnings = root.warnings();
    warnings.append(&mut resolver.warnings);
    warnings.extend(blocks.iter().flat_map(|block| &block.params).filter_map(|axis| axis.unused_warning()));
    Ok((blocks, warnings))
}

/// Checks the keys at the top of a config.
fn top_section(root: Value) -> Parsed<Section> {
    let keys = [&BLOCKS[..], &block::SETTINGS, &["square_marks", EXTERNAL, RULE, STRATEGY]].concat();
    root.section(&keys, |key| {
        let is_axis = block::AXES.iter().any(|axis| is_key(axis, key));
        is_axis.then(|| {
            input_error!("`{key}` belongs in a block; put a line such as [[tour]] or [[probability]] above it")
        })
    })
}

/// Adds a config's rules and strategies to a copy of the registry.
pub(crate) fn with_strategies_of(path: &Path, registry: &Registry) -> Result<Registry, InputError> {
    Ok(declared_in(&read(path)?, registry)?.registry)
}

/// Finds a solver by its whole name, which may be one of a config's programs.
pub(crate) fn solver_of(
    path: &Path,
    name: &str,
    problem: Problem,
    registry: &Registry,
) -> Result<SolverHandle, InputError> {
    let (snapshot, (name, setting)) = (read(path)?, split_setting(name));
    let resolver = declared_in(&snapshot, registry)?;
    resolver.solver_at(&resolver.solver(name, problem)?, &setting.parse()?)
}

/// Reads the tables of a config that define solvers, and none of its blocks.
fn declared_in<'a>(snapshot: &'a Snapshot, registry: &Registry) -> Result<Resolver<'a>, InputError> {
    let mut resolver = Resolver::new(registry, snapshot, Origin::Disk);
    let declared = document::parse(&snapshot.config).and_then(|root| resolver.declare(Value::new(&root, Origin::Disk)));
    declared.map(|()| resolver).map_err(|error| snapshot.explain(error))
}

fn read(path: &Path) -> Result<Snapshot, InputError> {
    if path == Path::new(STDIN) {
        bail!("a config is read again later, so it cannot come from standard input; give a file");
    }
    Ok(Snapshot { path: path.into(), config: read_text(path, MAX_FILE_BYTES)?, ..Snapshot::default() })
}
