//! The `where` language: integer arithmetic and comparisons, with `and`, `or` and `not`.

mod parser;
#[cfg(test)]
mod tests;

use crate::input::{InputError, refusal};

/// A condition over named integers and texts.
#[derive(Clone, Debug)]
pub(crate) struct Filter(Condition);

#[derive(Clone, Debug)]
enum Condition {
    Not(Box<Condition>),
    And(Box<[Condition; 2]>),
    Or(Box<[Condition; 2]>),
    /// A chain such as `3 <= m < n`.
    Compare(Number, Vec<(Comparison, Number)>),
    /// The text at this place is this one.
    Is(usize, String),
}

/// Why a number has no value.
enum Gap {
    EmptyCell,
    Arithmetic,
}

#[derive(Clone, Debug)]
enum Number {
    Constant(i128),
    Variable(usize),
    Apply(Operation, Box<[Number; 2]>),
}

type Comparison = fn(&i128, &i128) -> bool;
type Operation = fn(i128, i128) -> Option<i128>;

impl Filter {
    /// Reads a condition over the variables in `names`.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, InputError> {
        Self::parse_with_texts(text, names, &[])
    }

    /// Reads a condition that may also test the variables in `texts`, as in `solver == 'dp'`.
    pub fn parse_with_texts(text: &str, names: &[&str], texts: &[&str]) -> Result<Self, InputError> {
        parser::parse(text, names, texts).map(Self)
    }

    /// Whether the condition holds for these values, which are in the order of the names.
    pub fn holds(&self, values: &[i128]) -> Result<bool, InputError> {
        self.holds_with_texts(values, &[])
    }

    /// A comparison with a missing number is false.
    pub fn holds_with_texts(&self, values: &[impl Value], texts: &[&str]) -> Result<bool, InputError> {
        let truth = self.0.holds(values, texts);
        truth.ok_or_else(|| refusal!("the condition divides by zero or overflows; guard it with `and`"))
    }
}

/// A variable's integer, which may be missing.
pub(crate) trait Value: Copy + Into<Option<i128>> {}

impl<T: Copy + Into<Option<i128>>> Value for T {}

impl Condition {
    fn holds(&self, values: &[impl Value], texts: &[&str]) -> Option<bool> {
        Some(match self {
            Self::Not(inner) => !inner.holds(values, texts)?,
            Self::And(both) => both[0].holds(values, texts)? && both[1].holds(values, texts)?,
            Self::Or(both) => both[0].holds(values, texts)? || both[1].holds(values, texts)?,
            Self::Is(place, text) => texts[*place].eq_ignore_ascii_case(text),
            Self::Compare(first, chain) => match first.begins(chain, values) {
                Ok(truth) => truth,
                Err(Gap::EmptyCell) => false,
                Err(Gap::Arithmetic) => return None,
            },
        })
    }
}

impl Number {
    fn value(&self, values: &[impl Value]) -> Result<i128, Gap> {
        match self {
            Self::Constant(number) => Ok(*number),
            Self::Variable(place) => values[*place].into().ok_or(Gap::EmptyCell),
            Self::Apply(operation, both) => {
                operation(both[0].value(values)?, both[1].value(values)?).ok_or(Gap::Arithmetic)
            }
        }
    }

    /// Whether this begins a chain of comparisons that all hold.
    fn begins(&self, chain: &[(Comparison, Number)], values: &[impl Value]) -> Result<bool, Gap> {
        let mut left = self.value(values)?;
        for (compare, right) in chain {
            let right = right.value(values)?;
            if !compare(&left, &right) {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }
}
