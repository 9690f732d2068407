//! One handle for Rust solvers and users' programs, and the executors that a worker keeps for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::executor::{Executor, InProcess, catch_panic};
use super::external::{Program, ProgramSpec, Protocol};
use crate::solver::param::Setting;
use crate::solver::{About, Solver, Task, solver_at};
use crate::text::InputError;

/// A solver of a sweep: Rust code in this process, or a user's program.
#[derive(Clone)]
pub(crate) struct SolverHandle {
    pub about: About,
    /// Whether a user wrote it, so that the built-in solvers must check its claims.
    pub is_refereed: bool,
    implementation: Implementation,
}

#[derive(Clone)]
enum Implementation {
    Solver(Arc<dyn Solver>),
    Program(Arc<Program>),
}

impl SolverHandle {
    /// The solver at a setting of the parameters in its `about`.
    pub fn at(&self, setting: &Setting) -> Result<Self, InputError> {
        Ok(match &self.implementation {
            Implementation::Solver(solver) => solver_at(solver, setting)?.into(),
            Implementation::Program(program) => Arc::new(program.at(setting)?).into(),
        })
    }

    pub fn executor(&self) -> Box<dyn Executor> {
        match &self.implementation {
            Implementation::Solver(solver) => Box::new(InProcess(solver.clone())),
            Implementation::Program(program) => program.executor(),
        }
    }

    /// An upper bound on the bytes that a solve holds.
    pub fn memory(&self, task: &Task) -> u64 {
        match &self.implementation {
            // A panic in the estimate is ignored. If it matters, `solve` will panic too, and that is reported.
            Implementation::Solver(solver) => catch_panic(|| solver.memory(task)).unwrap_or(0),
            Implementation::Program(program) => program.memory(task),
        }
    }

    /// The user's program, if it is one.
    pub fn program(&self) -> Option<&Arc<Program>> {
        match &self.implementation {
            Implementation::Solver(_) => None,
            Implementation::Program(program) => Some(program),
        }
    }

    /// The table of the user's program, if the probabilities that it gives may be rounded.
    pub(super) fn rounding_program(&self) -> Option<&ProgramSpec> {
        let spec = &*self.program()?.spec;
        (spec.protocol == Protocol::Text || spec.decimals.is_some()).then_some(spec)
    }
}

impl From<Arc<dyn Solver>> for SolverHandle {
    fn from(solver: Arc<dyn Solver>) -> Self {
        let about = solver.about();
        Self { is_refereed: !about.is_built_in(), about, implementation: Implementation::Solver(solver) }
    }
}

impl From<Arc<Program>> for SolverHandle {
    fn from(program: Arc<Program>) -> Self {
        Self { about: program.about.clone(), is_refereed: true, implementation: Implementation::Program(program) }
    }
}

/// The most executors of programs that a worker keeps. Each may hold a process, and a sweep may have thousands of
/// settings.
const MOST_PROGRAMS: usize = 16;

/// The executors that one worker has made so far.
#[derive(Default)]
pub(crate) struct Executors {
    /// Keyed by the solver's index in the plan.
    in_process: BTreeMap<usize, Box<dyn Executor>>,
    /// Ordered from the least to the most recently used.
    programs: Vec<(Arc<Program>, Box<dyn Executor>)>,
}

impl Executors {
    /// The executor of the solver at this index in the plan, which is made on first use.
    pub fn of(&mut self, index: usize, solver: &SolverHandle) -> &mut dyn Executor {
        let Some(program) = solver.program() else {
            return &mut **self.in_process.entry(index).or_insert_with(|| solver.executor());
        };
        match self.programs.iter().position(|(other, _)| other.shares_executor_with(program)) {
            Some(known) => self.programs[known..].rotate_left(1),
            None => self.programs.push((program.clone(), solver.executor())),
        }
        if self.programs.len() > MOST_PROGRAMS {
            self.programs.remove(0);
        }
        let last = self.programs.len() - 1;
        &mut *self.programs[last].1
    }
}
