//! Conditions over exact integers and texts.

use super::parser::parse;
use super::tree::{Comparison, Connective, Expr, Kind, Operator};
use super::{Mistake, Span};
use crate::input::{parse_integer, refusal, unknown};

/// A condition whose names are bound to places among some integers and some texts.
#[derive(Clone, Debug)]
pub(crate) struct Filter(Condition);

/// A variable's integer, which may be missing.
pub(crate) trait Value: Copy + Into<Option<i128>> {}

impl<T: Copy + Into<Option<i128>>> Value for T {}

impl Filter {
    /// Reads a condition over the variables in `integers` and `texts`. A text is tested as in `solver == 'dp'`.
    pub fn parse(text: &str, integers: &[&str], texts: &[&str]) -> Result<Self, Mistake> {
        Variables { integers, texts }.condition(&parse(text)?).map(Self)
    }

    /// Whether the condition names the integer at this place.
    pub fn reads(&self, place: usize) -> bool {
        self.0.reads(place)
    }

    /// Rewrites what the text at this place is compared with, so that it may be typed in any spelling.
    pub fn respell(&mut self, place: usize, respell: &impl Fn(&str) -> String) {
        self.0.respell(place, respell);
    }

    /// Whether the condition holds for these values, which are in the order of their names.
    ///
    /// A comparison with a missing integer is false.
    pub fn holds(&self, integers: &[impl Value], texts: &[&str]) -> Result<bool, Mistake> {
        self.0.holds(integers, texts).map_err(|span| {
            Mistake::at(span, refusal!("the condition divides by zero or overflows; guard it with `and`"))
        })
    }
}

#[derive(Clone, Debug)]
enum Condition {
    Not(Box<Condition>),
    Logic(Connective, Box<[Condition; 2]>),
    Compare(Integer, Vec<(Comparison, Integer)>),
    TextIs { place: usize, text: String },
}

#[derive(Clone, Debug)]
enum Integer {
    Constant(i128),
    Variable { place: usize },
    Arithmetic(Operator, Box<[Integer; 2]>, Span),
}

/// Binds a tree's names, and checks that conditions, integers and texts each stand where they belong.
struct Variables<'a> {
    integers: &'a [&'a str],
    texts: &'a [&'a str],
}

impl Variables<'_> {
    fn condition(&self, expr: &Expr) -> Result<Condition, Mistake> {
        // A text's name alone tests for `true`, as in `not closed`.
        if let Some(place) = self.text_place(expr) {
            return Ok(Condition::TextIs { place, text: "true".into() });
        }
        match &expr.kind {
            Kind::Not(inner) => Ok(Condition::Not(Box::new(self.condition(inner)?))),
            Kind::Logic(connective, both) => {
                let both = [self.condition(&both[0])?, self.condition(&both[1])?];
                Ok(Condition::Logic(*connective, Box::new(both)))
            }
            Kind::Compare(first, chain) => match self.text_place(first) {
                Some(place) => text_test(place, chain).ok_or_else(|| misused_text(self.texts[place], &expr.span)),
                None => self.comparison(first, chain),
            },
            _ => {
                self.integer(expr)?;
                Err(Mistake::at(&expr.span, refusal!("a number is not a condition; compare it, as in `n % 2 == 1`")))
            }
        }
    }

    fn comparison(&self, first: &Expr, chain: &[(Comparison, Expr)]) -> Result<Condition, Mistake> {
        let first = self.integer(first)?;
        let links = chain.iter().map(|(comparison, operand)| Ok((*comparison, self.integer(operand)?)));
        Ok(Condition::Compare(first, links.collect::<Result<_, _>>()?))
    }

    fn integer(&self, expr: &Expr) -> Result<Integer, Mistake> {
        let here = |cause| Mistake::at(&expr.span, cause);
        let arithmetic =
            |operator, left, right| Integer::Arithmetic(operator, Box::new([left, right]), expr.span.clone());
        match &expr.kind {
            Kind::Number(digits) => Ok(Integer::Constant(parse_integer(digits).map_err(here)?.into())),
            Kind::Name(name) => self.variable(name, &expr.span),
            Kind::Negate(inner) => Ok(arithmetic(Operator::Subtract, Integer::Constant(0), self.integer(inner)?)),
            Kind::Arithmetic(operator, both) => {
                Ok(arithmetic(*operator, self.integer(&both[0])?, self.integer(&both[1])?))
            }
            Kind::Call(name, _) => {
                Err(here(refusal!("`{name}(...)` calls a function, and `where` has none; use + - * / % and **")))
            }
            Kind::Text(_) => Err(here(refusal!("a number or a name belongs here; leave out the quotes"))),
            Kind::Compare(..) | Kind::Not(_) | Kind::Logic(..) => {
                Err(here(refusal!("a condition is not a number; join conditions with `and` or `or`")))
            }
        }
    }

    fn variable(&self, name: &str, span: &Span) -> Result<Integer, Mistake> {
        match self.integers.iter().position(|known| *known == name) {
            Some(place) => Ok(Integer::Variable { place }),
            None if self.texts.contains(&name) => Err(misused_text(name, span)),
            None => Err(Mistake::at(span, unknown("variable", name, &[self.integers, self.texts].concat()))),
        }
    }

    fn text_place(&self, expr: &Expr) -> Option<usize> {
        let Kind::Name(name) = &expr.kind else { return None };
        self.texts.iter().position(|known| known == name)
    }
}

/// The test that `chain` makes of the text at `place`, if it is one `==` or `!=`. A single word needs no quotes.
fn text_test(place: usize, chain: &[(Comparison, Expr)]) -> Option<Condition> {
    let [(comparison, operand)] = chain else { return None };
    let (Kind::Text(text) | Kind::Name(text) | Kind::Number(text)) = &operand.kind else { return None };
    let same = Condition::TextIs { place, text: text.clone() };
    match comparison {
        Comparison::Equal => Some(same),
        Comparison::NotEqual => Some(Condition::Not(Box::new(same))),
        _ => None,
    }
}

fn misused_text(name: &str, span: &Span) -> Mistake {
    Mistake::at(span, refusal!("`{name}` holds text; test it as in `{name} == '...'` or `{name} != '...'`"))
}

/// Why an integer has no value.
enum Gap<'a> {
    Missing,
    Undefined(&'a Span),
}

impl Condition {
    fn respell(&mut self, wanted: usize, respell: &impl Fn(&str) -> String) {
        match self {
            Self::Not(inner) => inner.respell(wanted, respell),
            Self::Logic(_, both) => both.iter_mut().for_each(|side| side.respell(wanted, respell)),
            Self::TextIs { place, text } if *place == wanted => *text = respell(text),
            Self::TextIs { .. } | Self::Compare(..) => {}
        }
    }

    fn reads(&self, place: usize) -> bool {
        match self {
            Self::Not(inner) => inner.reads(place),
            Self::Logic(_, both) => both.iter().any(|one| one.reads(place)),
            Self::Compare(first, chain) => first.reads(place) || chain.iter().any(|(_, operand)| operand.reads(place)),
            Self::TextIs { .. } => false,
        }
    }

    /// The error is the place of arithmetic that has no result.
    fn holds(&self, integers: &[impl Value], texts: &[&str]) -> Result<bool, &Span> {
        Ok(match self {
            Self::Not(inner) => !inner.holds(integers, texts)?,
            Self::Logic(Connective::And, both) => both[0].holds(integers, texts)? && both[1].holds(integers, texts)?,
            Self::Logic(Connective::Or, both) => both[0].holds(integers, texts)? || both[1].holds(integers, texts)?,
            Self::TextIs { place, text } => texts[*place].eq_ignore_ascii_case(text),
            Self::Compare(first, chain) => match chain_holds(first, chain, integers) {
                Ok(truth) => truth,
                Err(Gap::Missing) => false,
                Err(Gap::Undefined(span)) => return Err(span),
            },
        })
    }
}

fn chain_holds<'a>(
    first: &'a Integer,
    chain: &'a [(Comparison, Integer)],
    integers: &[impl Value],
) -> Result<bool, Gap<'a>> {
    let mut left = first.value(integers)?;
    for (comparison, operand) in chain {
        let right = operand.value(integers)?;
        if !comparison.holds(left, right) {
            return Ok(false);
        }
        left = right;
    }
    Ok(true)
}

impl Integer {
    fn reads(&self, wanted: usize) -> bool {
        match self {
            Self::Constant(_) => false,
            Self::Variable { place } => *place == wanted,
            Self::Arithmetic(_, both, _) => both.iter().any(|one| one.reads(wanted)),
        }
    }

    fn value(&self, integers: &[impl Value]) -> Result<i128, Gap<'_>> {
        match self {
            Self::Constant(number) => Ok(*number),
            Self::Variable { place } => integers[*place].into().ok_or(Gap::Missing),
            Self::Arithmetic(operator, both, span) => {
                apply(*operator, both[0].value(integers)?, both[1].value(integers)?).ok_or(Gap::Undefined(span))
            }
        }
    }
}

fn apply(operator: Operator, left: i128, right: i128) -> Option<i128> {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide | Operator::WholeDivide => left.checked_div_euclid(right),
        Operator::Remainder => left.checked_rem_euclid(right),
        Operator::Power => left.checked_pow(right.try_into().ok()?),
    }
}
