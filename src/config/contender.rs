//! A solver as a sweep names it.

use std::sync::Arc;

use crate::case::Task;
use crate::executor::{Executor, InProcess, catch_panic};
use crate::external::Program;
use crate::input::InputError;
use crate::param::Setting;
use crate::solver::{About, Solver, solver_at};

/// A solver of a sweep, in this process or not.
#[derive(Clone)]
pub(crate) struct Contender {
    pub about: About,
    method: Method,
}

#[derive(Clone)]
enum Method {
    Solver(Arc<dyn Solver>),
    Program(Arc<Program>),
}

impl Contender {
    /// The solver at a setting of the parameters in its `about`.
    pub(super) fn at(&self, setting: &Setting) -> Result<Self, InputError> {
        Ok(match &self.method {
            Method::Solver(solver) => solver_at(solver, setting)?.into(),
            Method::Program(program) => Arc::new(program.at(setting)?).into(),
        })
    }

    pub fn executor(&self) -> Box<dyn Executor> {
        match &self.method {
            Method::Solver(solver) => Box::new(InProcess(solver.clone())),
            Method::Program(program) => program.executor(),
        }
    }

    /// The most bytes that a solve holds, from above.
    pub fn memory(&self, task: &Task) -> u64 {
        match &self.method {
            // A panic here will come again in `solve`, or not matter.
            Method::Solver(solver) => catch_panic(|| solver.memory(task)).unwrap_or(0),
            Method::Program(program) => program.memory(task),
        }
    }

    /// The user's program, if it is one.
    pub fn program(&self) -> Option<&Arc<Program>> {
        match &self.method {
            Method::Solver(_) => None,
            Method::Program(program) => Some(program),
        }
    }
}

impl From<Arc<dyn Solver>> for Contender {
    fn from(solver: Arc<dyn Solver>) -> Self {
        Self { about: solver.about(), method: Method::Solver(solver) }
    }
}

impl From<Arc<Program>> for Contender {
    fn from(program: Arc<Program>) -> Self {
        Self { about: program.about.clone(), method: Method::Program(program) }
    }
}
