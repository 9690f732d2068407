//! Solvers by name.

use std::sync::Arc;

use super::{About, Solver, probability, tour};
use crate::input::{InputError, normal_name, refusal, unknown};

type Make = dyn Fn(&str, &Registry) -> Result<Arc<dyn Solver>, InputError> + Send + Sync;

/// A solver, and the variants of it that are named with an argument, as in `warnsdorff:roth`.
pub(crate) struct Family {
    pub plain: Arc<dyn Solver>,
    pub variants: Option<Variants>,
}

pub(crate) struct Variants {
    /// How the argument is written in a listing, as in `WALKS`.
    pub syntax: &'static str,
    /// Arguments that cover the variants' code, for the contract test.
    pub examples: &'static [&'static str],
    make: Box<Make>,
}

impl Family {
    pub fn of(solver: impl Solver) -> Self {
        Self { plain: Arc::new(solver), variants: None }
    }

    /// Lets the name take an argument, which `make` gets in lower case and without spaces.
    pub fn with_variants<S: Solver>(
        self,
        syntax: &'static str,
        examples: &'static [&'static str],
        make: fn(&str, &Registry) -> Result<S, InputError>,
    ) -> Self {
        let make: Box<Make> = Box::new(move |argument, registry| Ok(Arc::new(make(argument, registry)?)));
        Self { variants: Some(Variants { syntax, examples, make }), ..self }
    }
}

/// The solvers that configs and commands can name. The default has the built-in ones.
pub struct Registry {
    families: Vec<(About, Family)>,
}

impl Default for Registry {
    fn default() -> Self {
        let families = probability::families().into_iter().chain(tour::families());
        Self { families: families.map(|family| (family.plain.about(), family)).collect() }
    }
}

impl Registry {
    /// The solver of this name, as in `dp` or `warnsdorff:roth+random`.
    pub fn solver(&self, name: &str) -> Result<Arc<dyn Solver>, InputError> {
        let normal = normal_name(name);
        let (head, argument) = normal.split_once(':').map_or((&*normal, None), |(head, rest)| (head, Some(rest)));
        let Some((_, family)) = self.families.iter().find(|(about, _)| about.name == head) else {
            let names: Vec<_> = self.families.iter().map(|(about, _)| &about.name).collect();
            return Err(unknown("solver", head, &names));
        };
        match (argument, &family.variants) {
            (None, _) => Ok(family.plain.clone()),
            (Some(argument), Some(variants)) => (variants.make)(argument, self),
            (Some(_), None) => Err(refusal!("`{head}` takes no argument; write just `{head}`")),
        }
    }

    pub(crate) fn families(&self) -> &[(About, Family)] {
        &self.families
    }
}
