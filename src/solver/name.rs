//! The parts of a solver's name.

/// The family of users' programs, as in `external:mine`. Configs define its members.
pub(crate) const EXTERNAL: &str = "external";

/// A name such as `dp`, `warnsdorff:roth+random` or `external:mine`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SolverName<'a> {
    pub family: &'a str,
    pub argument: Option<&'a str>,
}

impl<'a> SolverName<'a> {
    pub fn of(name: &'a str) -> Self {
        match name.split_once(':') {
            Some((family, argument)) => Self { family, argument: Some(argument) },
            None => Self { family: name, argument: None },
        }
    }

    /// The NAME of `external:NAME`.
    pub fn program(self) -> Option<&'a str> {
        self.argument.filter(|_| self.family == EXTERNAL)
    }
}
