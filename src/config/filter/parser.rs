//! From the text of a condition to its tree.

use super::{Comparison, Condition, Number, Operation};
use crate::input::{InputError, parse_integer, refusal, unknown};

const MAX_NESTING: usize = 100;
/// A long chain of operators nests as deeply as brackets do.
const MAX_TOKENS: usize = 2_000;
const SYMBOLS: [&str; 25] = [
    "≤", "≥", "≠", "×", "^", "<=", ">=", "==", "!=", "<>", "&&", "||", "**", "//", "<", ">", "=", "!", "+", "-", "*",
    "/", "%", "(", ")",
];

pub(super) fn parse(text: &str, names: &[&str], texts: &[&str]) -> Result<Condition, InputError> {
    let mut parser = Parser { tokens: &tokens(text)?, names, texts, nesting: 0 };
    let condition = parser.either()?.condition()?;
    match parser.tokens.first() {
        Some(token) => Err(refusal!("unexpected `{token}` in the condition; join conditions with `and` or `or`")),
        None => Ok(condition),
    }
}

fn tokens(text: &str) -> Result<Vec<String>, InputError> {
    let (mut tokens, mut text) = (Vec::new(), text.trim_start());
    while let Some(first) = text.chars().next() {
        let word = text.find(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter)).unwrap_or(text.len());
        let length = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)).map_or(word, |symbol| symbol.len());
        let (token, length) = match first {
            '\'' | '"' => {
                let end =
                    text[1..].find(first).ok_or_else(|| refusal!("a {first} in the condition is never closed"))?;
                (text[..end + 2].to_owned(), end + 2)
            }
            _ if length > 0 => (text[..length].to_lowercase(), length),
            _ => {
                return Err(refusal!(
                    "unexpected {first:?} in the condition; use + - * / % **, comparisons, and, or, not"
                ));
            }
        };
        tokens.push(token);
        text = text[length..].trim_start();
        if tokens.len() > MAX_TOKENS {
            return Err(refusal!(
                "the condition is past the limit of {MAX_TOKENS} words and signs, or of {MAX_NESTING} levels of nesting"
            ));
        }
    }
    Ok(tokens)
}

/// Brackets may hold either kind, so the parser finds out as it goes.
enum Term {
    Condition(Condition),
    Number(Number),
}

impl Term {
    fn condition(self) -> Result<Condition, InputError> {
        match self {
            Self::Condition(condition) => Ok(condition),
            Self::Number(_) => Err(refusal!("a number is not a condition; compare it, as in `n % 2 == 1`")),
        }
    }

    fn number(self) -> Result<Number, InputError> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Condition(_) => Err(refusal!("a condition is not a number; join conditions with `and` or `or`")),
        }
    }

    fn apply(self, operation: Operation, right: Self) -> Result<Self, InputError> {
        Ok(Self::Number(Number::Apply(operation, Box::new([self.number()?, right.number()?]))))
    }
}

/// Recursive descent, with a method for each level of precedence from the loosest.
struct Parser<'a> {
    tokens: &'a [String],
    names: &'a [&'a str],
    texts: &'a [&'a str],
    nesting: usize,
}

type Parsed = Result<Term, InputError>;

impl Parser<'_> {
    /// Takes the next token if `meaning` knows it.
    fn take<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let known = meaning(self.tokens.first()?)?;
        self.tokens = &self.tokens[1..];
        Some(known)
    }

    fn skip(&mut self, spellings: &[&str]) -> bool {
        self.take(|token| spellings.contains(&token).then_some(())).is_some()
    }

    fn nested(&mut self, level: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == MAX_NESTING {
            return Err(refusal!("the condition is past the limit of {MAX_NESTING} levels of nesting"));
        }
        self.nesting += 1;
        let term = level(self);
        self.nesting -= 1;
        term
    }

    fn either(&mut self) -> Parsed {
        let mut term = self.both()?;
        while self.skip(&["or", "||"]) {
            term = Term::Condition(Condition::Or(Box::new([term.condition()?, self.both()?.condition()?])));
        }
        Ok(term)
    }

    fn both(&mut self) -> Parsed {
        let mut term = self.negation()?;
        while self.skip(&["and", "&&"]) {
            term = Term::Condition(Condition::And(Box::new([term.condition()?, self.negation()?.condition()?])));
        }
        Ok(term)
    }

    fn negation(&mut self) -> Parsed {
        if self.skip(&["not", "!"]) {
            return Ok(Term::Condition(Condition::Not(Box::new(self.nested(Self::negation)?.condition()?))));
        }
        let texts = self.texts;
        if let Some(place) = self.take(|token| texts.iter().position(|name| *name == token)) {
            return self.text_test(place).map(Term::Condition);
        }
        let first = self.sum()?;
        let mut chain = Vec::new();
        while let Some(compare) = self.take(comparison) {
            chain.push((compare, self.sum()?.number()?));
        }
        Ok(if chain.is_empty() { first } else { Term::Condition(Condition::Compare(first.number()?, chain)) })
    }

    /// What follows a text's name. The name alone tests for `true`, as in `not closed`.
    fn text_test(&mut self, place: usize) -> Result<Condition, InputError> {
        let name = self.texts[place];
        let misused = || refusal!("`{name}` holds text; test it as in `{name} == '...'` or `{name} != '...'`");
        let differs = self.skip(&["!=", "<>", "≠"]);
        if !differs && !self.skip(&["==", "="]) {
            let alone = self.tokens.first().is_none_or(|next| ["and", "&&", "or", "||", ")"].contains(&next.as_str()));
            return alone.then(|| Condition::Is(place, "true".into())).ok_or_else(misused);
        }
        let text = self.take(|token| match token.chars().next()? {
            '\'' | '"' => Some(token[1..token.len() - 1].to_owned()),
            first => first.is_alphanumeric().then(|| token.to_owned()),
        });
        let same = Condition::Is(place, text.ok_or_else(misused)?);
        Ok(if differs { Condition::Not(Box::new(same)) } else { same })
    }

    fn sum(&mut self) -> Parsed {
        self.chain(Self::product, &[("+", i128::checked_add), ("-", i128::checked_sub)])
    }

    fn product(&mut self) -> Parsed {
        let (multiply, divide) = (i128::checked_mul, i128::checked_div_euclid);
        self.chain(
            Self::power,
            &[("*", multiply), ("×", multiply), ("/", divide), ("//", divide), ("%", i128::checked_rem_euclid)],
        )
    }

    fn chain(&mut self, operand: fn(&mut Self) -> Parsed, operations: &[(&str, Operation)]) -> Parsed {
        let mut term = operand(self)?;
        while let Some((_, operation)) = self.take(|token| operations.iter().find(|(sign, _)| *sign == token)) {
            term = term.apply(*operation, operand(self)?)?;
        }
        Ok(term)
    }

    fn power(&mut self) -> Parsed {
        if self.skip(&["-"]) {
            return Term::Number(Number::Constant(0)).apply(i128::checked_sub, self.nested(Self::power)?);
        }
        let base = self.atom()?;
        if self.skip(&["**", "^"]) {
            return base.apply(|base, power| base.checked_pow(power.try_into().ok()?), self.nested(Self::power)?);
        }
        Ok(base)
    }

    fn atom(&mut self) -> Parsed {
        if self.skip(&["("]) {
            let inner = self.nested(Self::either)?;
            return if self.skip(&[")"]) { Ok(inner) } else { Err(refusal!("a `(` in the condition lacks its `)`")) };
        }
        let token = self.take(|token| Some(token.to_owned()));
        let token = token.ok_or_else(|| refusal!("the condition ends too soon; write one like `m <= n`"))?;
        Ok(Term::Number(match self.names.iter().position(|name| *name == token) {
            Some(place) => Number::Variable(place),
            None if token.starts_with(char::is_alphabetic) => {
                return Err(unknown("variable", &token, &[self.names, self.texts].concat()));
            }
            None if token.starts_with(char::is_numeric) => Number::Constant(parse_integer(&token)?.into()),
            None => return Err(refusal!("unexpected `{token}` in the condition, where a number or a name belongs")),
        }))
    }
}

fn comparison(token: &str) -> Option<Comparison> {
    Some(match token {
        "<" => i128::lt,
        "<=" | "≤" => i128::le,
        ">" => i128::gt,
        ">=" | "≥" => i128::ge,
        "==" | "=" => i128::eq,
        "!=" | "<>" | "≠" => i128::ne,
        _ => return None,
    })
}
