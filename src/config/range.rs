//! Ranges and lists of numbers, such as `8..64 step 8`, `[1, "5..8"]` and `0..1 step 0.1`.

use std::collections::HashSet;
use std::iter::successors;
use std::str::FromStr;

use crate::text::{InputError, bail, check_list_commas, input_error, is_number, parse_integer};

/// A rising range of integers. Its values are not stored, so that its length can be checked before any memory is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct IntRange {
    first: u64,
    bound: u64,
    stride: Stride<u64>,
}

/// How a range gets from one value to the next: `step 8` or `times 2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stride<T> {
    Step(T),
    Times(T),
}

/// Text that may be a range, split into its parts. Integer and decimal ranges share this syntax.
struct RangeText<'a> {
    before_stride: &'a str,
    stride: Option<Stride<&'a str>>,
}

impl<'a> RangeText<'a> {
    /// Splits text that is already in lower case.
    fn of(text: &'a str) -> Self {
        match (text.split_once("step"), text.split_once("times")) {
            (Some((before_stride, step)), _) => Self { before_stride, stride: Some(Stride::Step(step)) },
            (_, Some((before_stride, factor))) => Self { before_stride, stride: Some(Stride::Times(factor)) },
            _ => Self { before_stride: text, stride: None },
        }
    }

    /// The first value and the bound, or `None` if the text is no range. Editors turn `..` and `-` into an ellipsis and
    /// dashes, so those count too.
    fn ends(&self) -> Option<(&'a str, &'a str)> {
        let split =
            ["..=", "...", "..", "…", "–", "—", "to", "-"].iter().find_map(|dots| self.before_stride.split_once(dots));
        // A minus sign may belong to a number.
        split.filter(|_| !is_number(self.before_stride)).map(|(first, bound)| (first.trim(), bound.trim()))
    }
}

impl IntRange {
    /// The first `count` integers from 0, for a count from 1 up.
    pub(super) fn below(count: u64) -> Self {
        Self { first: 0, bound: count - 1, stride: Stride::Step(1) }
    }

    pub fn values(self) -> impl Iterator<Item = u64> + Clone {
        let next = move |&value: &u64| match self.stride {
            Stride::Step(step) => value.checked_add(step),
            Stride::Times(factor) => value.checked_mul(factor),
        };
        successors(Some(self.first), next).take_while(move |&value| value <= self.bound)
    }

    pub fn count(self) -> u64 {
        match self.stride {
            Stride::Step(step) => ((self.bound - self.first) / step).saturating_add(1),
            Stride::Times(_) => self.values().count() as u64,
        }
    }

    pub fn first(self) -> u64 {
        self.first
    }

    pub fn last(self) -> u64 {
        match self.stride {
            Stride::Step(step) => self.bound - (self.bound - self.first) % step,
            Stride::Times(_) => self.values().last().unwrap_or(self.first),
        }
    }
}

impl From<u64> for IntRange {
    fn from(value: u64) -> Self {
        Self { first: value, bound: value, stride: Stride::Step(1) }
    }
}

impl FromStr for IntRange {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        check_list_commas(text)?;
        let typed = text.trim().to_lowercase();
        let range = RangeText::of(&typed);
        let stride = match range.stride {
            Some(Stride::Step(step)) => Some(Stride::Step(parse_integer(step)?)),
            Some(Stride::Times(factor)) => Some(Stride::Times(parse_integer(factor)?)),
            None => None,
        };
        let Some((first, bound)) = range.ends() else {
            return match stride {
                None => parse_integer(&typed).map(Self::from),
                Some(_) => Err(input_error!("`{text}` lacks an end; write a range like \"8..64 step 8\"")),
            };
        };
        if first.is_empty() || bound.is_empty() {
            bail!("`{text}` lacks an end; write a range like \"5..8\"");
        }
        let first = parse_integer(first)?;
        let bound = parse_integer(bound)?;
        match stride.unwrap_or(Stride::Step(1)) {
            _ if first > bound => Err(input_error!("`{text}` runs backwards; write \"{bound}..{first}\"")),
            Stride::Step(0) => Err(input_error!("`{text}` never advances; give a step from 1 up")),
            Stride::Times(0 | 1) => Err(input_error!("`{text}` never advances; give a factor from 2 up")),
            Stride::Times(_) if first == 0 => {
                Err(input_error!("`{text}` never leaves 0; write [0, \"1..{bound} times 2\"]"))
            }
            stride => Ok(Self { first, bound, stride }),
        }
    }
}

/// The values of an integer axis, as listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Integers(pub Vec<IntRange>);

impl Integers {
    pub fn zero() -> Self {
        Self(vec![0.into()])
    }

    /// An upper bound on the number of values, since a value that is listed twice counts twice.
    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |sum, range| sum.saturating_add(range.count()))
    }

    pub fn largest(&self) -> u64 {
        self.0.iter().map(|range| range.last()).max().unwrap_or(0)
    }

    /// The values in the order listed, each once.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        let mut seen = HashSet::new();
        self.0.iter().flat_map(|range| range.values()).filter(move |&value| self.0.len() == 1 || seen.insert(value))
    }
}

/// Reads `5`, `5..8`, `5,8` or `[1, "5..8"]`.
impl FromStr for Integers {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        check_list_commas(text)?;
        list_items(text)?.into_iter().map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

/// The items of a list in one string, with or without its brackets and quotes.
pub(super) fn list_items(text: &str) -> Result<Vec<&str>, InputError> {
    let text = text.trim();
    let items = match text.strip_prefix('[') {
        Some(rest) => {
            rest.strip_suffix(']').ok_or_else(|| input_error!("`{text}` lacks its `]`; write \"{text}]\""))?
        }
        None => text,
    };
    let items = items.trim_end();
    let items = items.strip_suffix(',').unwrap_or(items).split(',');
    let items: Vec<_> = items.map(|item| item.trim().trim_matches(['"', '\''])).collect();
    if items.contains(&"") {
        bail!("`{text}` lacks a number; write one like 12, \"5..8\" or \"[5, 8]\"");
    }
    Ok(items)
}

/// A product is cut to this many digits. That is more than a double holds, and few enough that the next product fits in
/// an `i128`.
const MAX_DIGITS: u32 = 19;

/// The number `digits` × 10^`exponent`. Ranges are worked out in decimal, so that three steps of 0.1 make exactly 0.3.
///
/// The values become part of solvers' names, and so of case ids. They must never change from one release to the next.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    fn parse(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        if let Some(percent) = text.strip_suffix('%').filter(|percent| is_number(percent)) {
            return Self::parse(percent).map(|percent| Self { exponent: percent.exponent - 2, ..percent });
        }
        if !is_number(text) {
            bail!("`{text}` is not a number; write a range like \"0..1 step 0.25\"");
        }
        let number = Self::of_number(&text.replace('_', "")).filter(|number| number.fits() && number.is_in_range());
        number.ok_or_else(|| {
            input_error!("`{text}` is past what a double holds; give fewer digits or a smaller exponent")
        })
    }

    fn of_number(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = i32::from(exponent.parse::<i16>().ok()?) - i32::try_from(fraction.len()).ok()?;
        Some(Self { digits: format!("{whole}{fraction}").parse().ok()?, exponent })
    }

    fn fits(self) -> bool {
        self.digits.unsigned_abs() < 10u128.pow(MAX_DIGITS)
    }

    fn is_in_range(self) -> bool {
        self.digits == 0 || self.to_f64().is_normal()
    }

    /// The nearest double.
    fn to_f64(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().expect("it is written as a number")
    }

    /// The digits of this number when it is written with `exponent`, which must not be above its own.
    fn digits_at(self, exponent: i32) -> Option<i128> {
        self.digits.checked_mul(10i128.checked_pow(self.exponent.abs_diff(exponent))?)
    }

    fn times(self, factor: Self) -> Self {
        let mut product = Self { digits: self.digits * factor.digits, exponent: self.exponent + factor.exponent };
        while !product.fits() {
            product = Self { digits: product.digits / 10, exponent: product.exponent + 1 };
        }
        product
    }
}

/// The rising values of a range such as `-1..1 step 0.1`, but at most `max_count`. Returns `None` if the text is no
/// range.
pub(super) fn decimal_range(text: &str, max_count: usize) -> Result<Option<Vec<f64>>, InputError> {
    let typed = text.trim().to_lowercase();
    let range = RangeText::of(&typed);
    let Some((first, bound)) = range.ends().filter(|(first, bound)| is_range(&typed, first, bound)) else {
        return Ok(None);
    };
    if first.is_empty() || bound.is_empty() {
        bail!("`{text}` lacks an end; write a range like \"0..1 step 0.25\"");
    }
    let ends = [Decimal::parse(first)?, Decimal::parse(bound)?];
    if ends[0].to_f64() > ends[1].to_f64() {
        bail!("`{text}` runs backwards; write \"{bound}..{first}\"");
    }
    let values = match range.stride {
        Some(Stride::Step(step)) => stepped(ends, Decimal::parse(step)?, max_count),
        Some(Stride::Times(factor)) => multiplied(ends, Decimal::parse(factor)?, max_count),
        None if ends.iter().all(|end| end.to_f64().fract() == 0.0) => stepped(ends, Decimal::parse("1")?, max_count),
        None => Err("lacks a step; add one, as in \"0.1..0.5 step 0.1\""),
    };
    values.map(Some).map_err(|cause| input_error!("`{text}` {cause}"))
}

/// Whether the text is a range, and not a word that contains `to` or `-`, as `auto` and `top-2` do.
fn is_range(text: &str, first: &str, bound: &str) -> bool {
    text.contains("..") || [first, bound].iter().all(|end| is_number(end.trim().trim_end_matches('%')))
}

fn stepped([first, bound]: [Decimal; 2], step: Decimal, max_count: usize) -> Result<Vec<f64>, &'static str> {
    if step.digits <= 0 {
        return Err("never advances; give a step above 0");
    }
    let exponent = first.exponent.min(bound.exponent).min(step.exponent);
    let [Some(first), Some(bound), Some(step)] = [first, bound, step].map(|number| number.digits_at(exponent)) else {
        return Err("has a step too fine for its ends; give a larger one");
    };
    let all = successors(Some(first), |digits| digits.checked_add(step)).take_while(|&digits| digits <= bound);
    Ok(all.take(max_count).map(|digits| Decimal { digits, exponent }.to_f64()).collect())
}

/// The values of a range with `times`. They are multiplied up from the end that is nearer to 0.
fn multiplied([first, bound]: [Decimal; 2], factor: Decimal, max_count: usize) -> Result<Vec<f64>, &'static str> {
    if factor.to_f64() <= 1.0 {
        return Err("never advances; give a factor above 1");
    }
    if first.digits <= 0 && bound.digits >= 0 {
        return Err("holds 0, which stays 0 under any factor; list 0 separately, as in [0, \"0.01..1 times 10\"]");
    }
    let (near, far) = if first.digits > 0 { (first, bound.to_f64()) } else { (bound, first.to_f64()) };
    let all = successors(Some(near), |value| Some(value.times(factor))).map(Decimal::to_f64);
    let mut values: Vec<f64> = all.take_while(|value| value.abs() <= far.abs()).take(max_count).collect();
    values.sort_by(f64::total_cmp);
    Ok(values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    #[test]
    fn ranges_include_both_ends_in_every_spelling() {
        let values = |text: &str| text.parse::<IntRange>().unwrap().values().collect::<Vec<_>>();
        for text in ["5..8", "5..=8", "5-8", " 5 .. 8 ", "5 to 8", "5–8", "5..8 STEP 1"] {
            assert_eq!(values(text), [5, 6, 7, 8], "{text}");
        }
        assert_eq!(values("8..30 step 8"), [8, 16, 24]);
        assert_eq!(values("1..1e3 times 10"), [1, 10, 100, 1000]);
        assert_eq!(values("2_0e-1"), [2]);
    }

    #[test]
    fn faults_name_their_cause() {
        for (text, cause) in [
            ("8..5", "backwards"),
            ("5..", "lacks an end"),
            ("1..9 step 0", "never advances"),
            ("0..9 times 2", "never leaves 0"),
            ("1..1.000", "1000 or 1"),
            ("-3", "negative"),
        ] {
            assert!(text.parse::<IntRange>().unwrap_err().0.contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn any_text_is_refused_or_knows_its_length(text in r"(0|3|17|18446744073709551615|\.\.|-|e|\.| step | times |é){1,6}") {
            if let Some(range) = text.parse::<IntRange>().ok().filter(|range| range.count() < 1000) {
                prop_assert_eq!(range.values().count() as u64, range.count());
                prop_assert_eq!(range.values().last(), Some(range.last()));
            }
        }
    }

    fn values(text: &str) -> Result<Vec<u64>, InputError> {
        text.parse::<Integers>().map(|list| list.values().collect())
    }

    #[test]
    fn lists_are_read_with_or_without_brackets() {
        for (text, listed) in [
            ("[10, 100]", &[10, 100][..]),
            ("[10,100,]", &[10, 100]),
            ("10, 100", &[10, 100]),
            ("10,100,1000", &[10, 100, 1000]),
            ("0,100", &[0, 100]),
            ("1e3,500", &[1000, 500]),
            ("1_000,500", &[1000, 500]),
            ("01,02", &[1, 2]),
            ("8,5", &[8, 5]),
            ("[1, \"5..8\", '6']", &[1, 5, 6, 7, 8]),
            ("1..4 times 2,7-8", &[1, 2, 4, 7, 8]),
        ] {
            assert_eq!(values(text).as_deref(), Ok(listed), "{text}");
        }
        for (text, cause) in [("[]", "lacks a number"), ("1,,2", "lacks a number"), ("[1, 2", "lacks its `]`")] {
            assert!(values(text).unwrap_err().0.contains(cause), "{text}");
        }
    }

    #[test]
    fn what_may_be_a_thousands_separator_is_refused_with_advice_that_works() {
        for (text, advice) in [
            ("10,100", &["10100", "\"[10, 100]\""][..]),
            ("1,000", &["1000"]),
            ("1,00,000", &["100000"]),
            ("500,1,000", &["\"500,1000\""]),
            ("1..1,000 step 5", &["\"1..1000 step 5\""]),
            ("1..2,500", &["\"1..2500\"", "\"[1..2, 500]\""]),
            ("[1,000, \"2,000..3,000\"]", &["\"[1000, 2000..3000]\""]),
            ("1.000", &["1000", "1"]),
            ("[5, 2.500]", &["2500"]),
        ] {
            let message = values(text).unwrap_err().0;
            for advised in advice {
                assert!(message.contains(&format!(" {advised}")), "{message}");
                assert!(values(advised.trim_matches('"')).is_ok(), "{advised}");
            }
        }
    }

    #[test]
    fn values_are_the_decimals_that_a_person_would_write() {
        for (text, values) in [
            ("0..0.5 step 0.1", &[0.0, 0.1, 0.2, 0.3, 0.4, 0.5][..]),
            ("-0.3 .. .31 STEP 0.15", &[-0.3, -0.15, 0.0, 0.15, 0.3]),
            ("-3..-1", &[-3.0, -2.0, -1.0]),
            ("0..7% step 3.5%", &[0.0, 0.035, 0.07]),
            ("1-3", &[1.0, 2.0, 3.0]),
            ("1e-3 to 3e-3 step 1e-3", &[0.001, 0.002, 0.003]),
            ("0.001..1 times 10", &[0.001, 0.01, 0.1, 1.0]),
            ("1..1.331 times 1.1", &[1.0, 1.1, 1.21, 1.331]),
            ("-5..-0.5 times 2", &[-4.0, -2.0, -1.0, -0.5]),
            ("0..1e30", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ] {
            assert_eq!(decimal_range(text, 7), Ok(Some(values.into())), "{text}");
        }
        assert_eq!(decimal_range("1..2 times 1.0001", 10_000).unwrap().unwrap().len(), 6932);
    }

    #[test]
    fn numbers_and_words_are_no_ranges() {
        for text in ["-3", "1e-3", "auto", "top-2", "2-opt", "stepwise", "sometimes", "-O2"] {
            assert_eq!(decimal_range(text, 7), Ok(None), "{text}");
        }
    }

    #[test]
    fn a_faulty_decimal_range_is_refused_with_its_cause() {
        for (text, cause) in [
            ("1..-1", "write \"-1..1\""),
            ("0.5..", "lacks an end"),
            ("0.1..0.5", "lacks a step"),
            ("0..1 step -0.1", "never advances"),
            ("1..9 times 0.5", "never advances"),
            ("-1..1 times 2", "holds 0"),
            ("0..1 by 0.1", "not a number"),
            ("0..1e400", "past what a double holds"),
            ("0..1e30 step 1e-30", "too fine"),
        ] {
            assert!(decimal_range(text, 7).unwrap_err().0.contains(cause), "{text}");
        }
    }
}
