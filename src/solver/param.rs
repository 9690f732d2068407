//! Solvers' parameters: their names and values, and the solver that a setting of them defines.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{About, Answer, Budget, Solver, Stop, Task};
use crate::text::{InputError, bail, grouped, input_error, is_number};

/// The character before each parameter in a solver's name, as in `warnsdorff:off@a=0.25@b=2`.
const PARAM_MARK: char = '@';

/// Checks a parameter's name and returns it in lower case, which is its canonical form.
pub(crate) fn param_name(typed: &str) -> Result<String, InputError> {
    let name = typed.trim().to_lowercase();
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    if name.starts_with(char::is_alphabetic) && name.chars().all(is_in_name) {
        return Ok(name);
    }
    Err(input_error!("`{typed}` cannot name a parameter; use a letter, and then letters, digits and `_`"))
}

/// The canonical names of the parameters that a solver in Rust declares, sorted. Panics on a bad name.
pub(crate) fn declared_names(typed: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let name = |typed: &str| param_name(typed).unwrap_or_else(|error| panic!("{error}"));
    let names: BTreeSet<_> = typed.into_iter().map(|typed| name(typed.as_ref())).collect();
    names.into_iter().collect()
}

/// Splits a solver's name before its first parameter.
pub(crate) fn split_setting(name: &str) -> (&str, &str) {
    name.split_at(name.find(PARAM_MARK).unwrap_or(name.len()))
}

/// The text of a parameter's value within a solver's name.
pub(crate) fn value_text<'a>(solver: &'a str, param: &str) -> Option<&'a str> {
    solver.split(PARAM_MARK).skip(1).find_map(|part| part.strip_prefix(param)?.strip_prefix('='))
}

/// The value of a parameter. It prints as it appears in a solver's name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ParamValue {
    /// Finite, and never -0.
    Number(f64),
    /// A word, which keeps its letter case. Only external programs take words other than the `all` of a [`Count`].
    Word(String),
}

impl ParamValue {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Word(_) => None,
        }
    }
}

impl FromStr for ParamValue {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        if is_number(text) {
            return parse_number(text).map(Self::Number);
        }
        let is_in_word = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        if text.contains("..") {
            Err(input_error!("`{text}` is a range, and a name holds one value; give ranges in a config's `params`"))
        } else if !text.is_empty() && text.chars().all(is_in_word) {
            Ok(Self::Word(text.into()))
        } else {
            Err(input_error!(
                "`{text}` is not a value; give a number such as 0.25, or a word of letters, digits, `-`, `_`, `.`"
            ))
        }
    }
}

fn parse_number(text: &str) -> Result<f64, InputError> {
    let digits = text.replace('_', "");
    let number = digits.parse().ok().filter(|number: &f64| number.is_finite());
    let number =
        number.ok_or_else(|| input_error!("`{text}` is not a number that a double holds; stay below 1e308"))?;
    if digits.parse::<i128>().is_ok_and(|whole| whole.unsigned_abs() > 1 << 53) {
        bail!("`{text}` is past 2^53, where a double drops digits; give a smaller number");
    }
    // Adding 0 turns -0 into 0, so that it has one name.
    Ok(number + 0.0)
}

impl fmt::Display for ParamValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 || (1e-6..1e16).contains(&number.abs()) => write!(out, "{number}"),
            Self::Number(number) => write!(out, "{number:e}"),
            Self::Word(word) => out.write_str(word),
        }
    }
}

/// The values of some parameters. It prints as the end of a solver's name: `@a=0.25@b=2`, or nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Setting(Vec<(String, ParamValue)>);

impl Setting {
    /// The setting of a solver that has no parameters.
    pub const NONE: &Self = &Self(Vec::new());

    pub fn get(&self, name: &str) -> Option<&ParamValue> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// The parameters and their values, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &ParamValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Adds a parameter, whose name must be [canonical](param_name).
    pub fn with(mut self, name: &str, value: ParamValue) -> Self {
        let index = self.0.partition_point(|(own, _)| own.as_str() < name);
        self.0.insert(index, (name.into(), value));
        self
    }

    /// These values, and those of `others` for the parameters that have none here.
    pub fn over(&self, others: &Self) -> Self {
        let missing = others.iter().filter(|(name, _)| self.get(name).is_none());
        missing.fold(self.clone(), |setting, (name, value)| setting.with(name, value.clone()))
    }

    /// The value of a parameter that a solver in Rust has declared.
    pub fn declared(&self, name: &str) -> f64 {
        let number = self.get(name).or_else(|| self.get(&name.to_lowercase())).and_then(ParamValue::number);
        number.unwrap_or_else(|| panic!("the parameter `{name}` was read, and never declared"))
    }
}

/// Reads `@a=0.25@b=2`, in any order and spelling.
impl FromStr for Setting {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let mut setting = Self::default();
        for part in text.split(PARAM_MARK).skip(1) {
            let Some((name, value)) = part.split_once('=').filter(|(_, value)| !value.trim().is_empty()) else {
                bail!("`@{part}` lacks a value; write each parameter as in `@a=0.25@b=2`");
            };
            let name = param_name(name)?;
            if setting.get(&name).is_some() {
                bail!("`{text}` gives `{name}` twice; keep one");
            }
            setting = setting.with(&name, value.parse()?);
        }
        Ok(setting)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|(name, value)| write!(out, "{PARAM_MARK}{name}={value}"))
    }
}

/// The value of a count that has no limit, which users write as `all`.
pub(crate) const ALL: u64 = u64::MAX;

/// A whole number in a solver's definition, which may be left to a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Fixed(u64),
    Param(String),
}

/// The values that a [`Count`] may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CountRange {
    /// What messages call the count.
    pub what: &'static str,
    pub least: u64,
    pub most: u64,
}

impl Count {
    pub fn parse(text: &str, range: CountRange) -> Result<Self, InputError> {
        let is_name = |name: &String| !name.eq_ignore_ascii_case("all");
        match param_name(text).ok().filter(is_name) {
            Some(name) => Ok(Self::Param(name)),
            None => range.check(&text.parse().map_err(|_| range.error(&text))?).map(Self::Fixed),
        }
    }

    pub fn fixed(&self) -> Option<u64> {
        if let Self::Fixed(count) = *self { Some(count) } else { None }
    }

    pub fn param(&self) -> Option<&str> {
        if let Self::Param(name) = self { Some(name) } else { None }
    }

    /// The count at a setting that [`solver_at`] has accepted.
    #[inline]
    pub fn at(&self, setting: &Setting) -> u64 {
        match self {
            Self::Fixed(count) => *count,
            Self::Param(name) => setting.get(name).and_then(ParamValue::number).map_or(ALL, |count| count as u64),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(ALL) => out.write_str("all"),
            Self::Fixed(count) => count.fmt(out),
            Self::Param(name) => name.fmt(out),
        }
    }
}

impl CountRange {
    fn check(self, value: &ParamValue) -> Result<u64, InputError> {
        match *value {
            ParamValue::Word(ref word) if self.most == ALL && word.eq_ignore_ascii_case("all") => Ok(ALL),
            ParamValue::Number(count)
                if count.fract() == 0.0 && (self.least as f64..=self.most as f64).contains(&count) =>
            {
                Ok(count as u64)
            }
            _ => Err(self.error(value)),
        }
    }

    fn error(self, value: &dyn fmt::Display) -> InputError {
        let Self { what, least, most } = self;
        let upper = if most == ALL { "up or \"all\"".into() } else { format!("to {}", grouped(most)) };
        input_error!(
            "{what} cannot be `{value}`; give a whole number from {least} {upper}, or a parameter that has one"
        )
    }
}

impl About {
    /// Each use of a parameter: its name, and its range if it is a count. Any other use needs a number.
    pub(crate) fn uses_of_params(&self) -> impl Iterator<Item = (String, Option<CountRange>)> {
        let is_unlisted = |name: &&String| self.param_uses.iter().all(|(listed, _)| listed != *name);
        self.params.iter().filter(is_unlisted).map(|name| (name.clone(), None)).chain(self.param_uses.iter().cloned())
    }

    /// Checks that the values of `setting` suit the uses that a solver in Rust makes of them.
    pub(crate) fn check_values(&self, setting: &Setting) -> Result<(), InputError> {
        for (param, range) in self.uses_of_params() {
            match (setting.get(&param), range) {
                (Some(value), Some(range)) => {
                    range
                        .check(value)
                        .map_err(|cause| input_error!("`{}` has `{param}` = {value}, but {cause}", self.name))?;
                }
                (Some(ParamValue::Word(word)), None) => {
                    let name = &self.name;
                    bail!("`{name}` needs a number for `{param}`, not `{word}`; only programs take words");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The solver's parameters that `setting` gives no value. Fails if `setting` has one that the solver lacks.
    pub(crate) fn unset_params(&self, setting: &Setting) -> Result<Vec<&str>, InputError> {
        let name = &self.name;
        match setting.iter().find(|(given, _)| !self.params.iter().any(|own| own == given)) {
            Some(_) if self.params.is_empty() => Err(input_error!("`{name}` has no parameters; leave out `{setting}`")),
            Some((given, _)) => {
                Err(input_error!("`{name}` has no parameter `{given}`; it has: {}", self.params.join(", ")))
            }
            None => Ok(self.params.iter().map(String::as_str).filter(|own| setting.get(own).is_none()).collect()),
        }
    }

    /// Describes the solver at a setting, which must give each of its parameters and no other.
    pub(crate) fn at(&self, setting: &Setting) -> Result<Self, InputError> {
        let (name, unset) = (&self.name, self.unset_params(setting)?);
        if let Some(first) = unset.first() {
            let example = unset.iter().fold(setting.clone(), |all, param| all.with(param, ParamValue::Number(1.0)));
            bail!("`{name}` lacks a value for `{first}`; write it as in `{name}{example}`");
        }
        Ok(Self { name: format!("{name}{setting}"), params: Vec::new(), ..self.clone() })
    }
}

/// Wraps `solver` so that every task carries this setting of its parameters.
pub(crate) fn solver_at(solver: &Arc<dyn Solver>, setting: &Setting) -> Result<Arc<dyn Solver>, InputError> {
    let unset = solver.about();
    let about = unset.at(setting)?;
    unset.check_values(setting)?;
    if setting == Setting::NONE {
        return Ok(solver.clone());
    }
    Ok(Arc::new(SolverWithSetting { solver: solver.clone(), about, setting: setting.clone() }))
}

struct SolverWithSetting {
    solver: Arc<dyn Solver>,
    about: About,
    setting: Setting,
}

impl Solver for SolverWithSetting {
    fn about(&self) -> About {
        self.about.clone()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        self.solver.solve(&Task { setting: &self.setting, ..*task }, budget)
    }

    fn memory(&self, task: &Task) -> u64 {
        self.solver.memory(&Task { setting: &self.setting, ..*task })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_has_one_name_for_every_spelling() {
        for (typed, name) in [
            ("", ""),
            ("@B=2.0 @ a = .250", "@a=0.25@b=2"),
            ("@a=-0.0@b=+1e3@c=1_000", "@a=0@b=1000@c=1000"),
            ("@a=0.00000001@b=-2e20@c=1e-6", "@a=1e-8@b=-2e20@c=0.000001"),
            ("@mode=Fast-2.x@inf=inf", "@inf=inf@mode=Fast-2.x"),
        ] {
            let setting: Setting = typed.parse().unwrap();
            assert_eq!(setting.to_string(), name);
            assert_eq!(name.parse(), Ok(setting));
        }
    }

    #[test]
    fn a_bad_setting_is_refused_with_the_cause() {
        for (typed, cause) in [
            ("@a", "lacks a value"),
            ("@a=", "lacks a value"),
            ("@a=1@A=2", "twice"),
            ("@1a=2", "cannot name"),
            ("@a=0..1", "is a range"),
            ("@a=0,5", "such as 0.25"),
            ("@a=x y", "is not a value"),
            ("@a=1e999", "1e308"),
            ("@a=9007199254740993", "2^53"),
        ] {
            assert!(typed.parse::<Setting>().unwrap_err().0.contains(cause), "{typed}");
        }
    }
}
