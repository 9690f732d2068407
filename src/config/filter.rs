//! The `where` language: integer arithmetic and comparisons, with `and`, `or` and `not`.

use crate::input::{InputError, parse_integer, refusal, unknown};

const MAX_NESTING: usize = 100;
/// A long chain of operators nests as deeply as brackets do.
const MAX_TOKENS: usize = 2_000;
const SYMBOLS: [&str; 25] = [
    "≤", "≥", "≠", "×", "^", "<=", ">=", "==", "!=", "<>", "&&", "||", "**", "//", "<", ">", "=", "!", "+", "-", "*",
    "/", "%", "(", ")",
];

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
        let mut parser = Parser { tokens: &tokens(text)?, names, texts, nesting: 0 };
        let condition = parser.either()?.condition()?;
        match parser.tokens.first() {
            Some(token) => Err(refusal!("unexpected `{token}` in the condition; join conditions with `and` or `or`")),
            None => Ok(Self(condition)),
        }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    fn holds(text: &str) -> Result<bool, InputError> {
        Filter::parse(text, &["m", "n"])?.holds(&[3, 8])
    }

    #[test]
    fn precedence_is_the_usual_one() {
        for text in [
            "m + 1 * 2 == 5",
            "n - m - 1 = 4",
            "N / M == 2 AND n % m == 2",
            "not m > n and (m == 1 or (n + 1) * 2 == 18)",
            "m == 3 or m == 4 and n == 0",
            "2 < m <= n < 1e3",
            "-m ** 2 == -9 && 2 ^ m == n",
            "m == 3 or n / 0 == 1",
        ] {
            assert_eq!(holds(text), Ok(true), "{text}");
            assert_eq!(holds(&format!("not ({text})")), Ok(false), "{text}");
        }
    }

    #[test]
    fn texts_and_missing_numbers_can_be_tested() {
        let holds = |text| {
            let filter = Filter::parse_with_texts(text, &["n", "k"], &["shape", "closed"])?;
            filter.holds_with_texts(&[Some(8), None], &["mask:2×3 or É", "true"])
        };
        for text in
            ["shape == 'mask:2×3 or É' and n ≥ 8", "shape != torus", "closed and closed = TRUE", "not k + 1 > 0"]
        {
            assert_eq!(holds(text), Ok(true), "{text}");
        }
        for (text, cause) in [("shape > 3", "holds text"), ("shape == 'a", "never closed"), ("shap = 1", "`shape`?")] {
            assert!(holds(text).unwrap_err().0.contains(cause), "{text}");
        }
    }

    #[test]
    fn faults_name_their_cause() {
        for (text, cause) in [
            ("n % 2", "compare it"),
            ("m <", "ends too soon"),
            ("(m < n", "lacks its `)`"),
            ("x > 1", "unknown variable `x`"),
            ("n / (m - 3) > 1", "divides by zero"),
            ("m < n n", "unexpected `n`"),
            (&"(".repeat(101), "limit of 100 levels"),
            (&"1+".repeat(5000), "limit of 2000"),
        ] {
            assert!(holds(text).unwrap_err().0.contains(cause), "{text}");
        }
        assert_eq!(holds(&format!("{}1 == 998", "1+".repeat(997))), Ok(true));
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn any_text_is_refused_or_has_an_opposite(text in "(m|n|0|9e18|not |and | or |[-+*/%^()<=!é ]){0,9}") {
            if let Ok(truth) = holds(&text) {
                prop_assert_eq!(holds(&format!("not ({text})")), Ok(!truth));
            }
        }
    }
}
