//! The expression language of `where` and of formulas.
//!
//! The parser turns text into a syntax tree that knows neither its variables nor its kind of number. Two evaluators
//! give the tree a meaning: [`Filter`] binds its names and keeps integers exact, and [`Formula`] compiles it to
//! [`Steps`] over doubles.

mod filter;
mod formula;
mod parser;

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::text::InputError;
pub(crate) use filter::{Filter, Number, Variable};
pub(crate) use formula::{DEAD_ENDS, DEPTHS, Formula, FormulaParameter, Slot, Steps, VariableSet};

/// A range of bytes in an expression's text.
pub(crate) type Span = Range<usize>;

/// What is wrong with an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ExprError {
    pub span: Span,
    pub cause: InputError,
}

impl ExprError {
    fn at(span: &Span, cause: InputError) -> Self {
        Self { span: span.clone(), cause }
    }

    /// The message, above the expression's text with a mark under the mistake.
    pub fn explain(self, text: &str) -> InputError {
        let snippet = Snippet::source(text).annotation(AnnotationKind::Primary.span(self.span));
        let report = Renderer::plain().render(&[Level::ERROR.primary_title(&self.cause.0).element(snippet)]);
        InputError(report.trim_start_matches("error: ").into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;

    fn holds(text: &str) -> Result<bool, ExprError> {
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
            "2 ** 3 ** 2 == 512 and -7 // 2 == -4 and -7 % 2 == 1",
            "80e-1 == n and 1E+3 == 1_000",
            "n in (7, m + 5) and m IN [1..3, 9,] and n not in (1..7, 9) and n in 8..9 and 10%m == 1",
        ] {
            assert_eq!(holds(text), Ok(true), "{text}");
            assert_eq!(holds(&format!("not ({text})")), Ok(false), "{text}");
        }
    }

    #[test]
    fn texts_and_missing_numbers_can_be_tested() {
        let holds = |text| {
            let numbers = ["n", "k", "holes"].map(Variable::Number);
            let texts = ["shape", "closed", "solver"].map(Variable::Text);
            let filter = Filter::with_decimals(text, &[numbers, texts].concat())?;
            let numbers = [Some(Number::Integer(8)), None, Some(Number::Decimal(0.07))];
            let texts = ["mask:2×3 or É", "true", "monte-carlo:1e3@a=2"];
            filter.holds_for(&|index| numbers[index], &|index, text| texts[index - 3].eq_ignore_ascii_case(text))
        };
        for text in [
            "shape == 'mask:2×3 or É' and n ≥ 8",
            "shape != torus",
            "closed and closed = TRUE",
            "not k + 1 > 0",
            "shape != or and shape != 12 and shape != balanced-holes",
            "holes == 7% and holes in (5%..7%) and holes < 0.125 and n / 16.5 > 0 and holes not in 0.1..0.2",
            "solver in (dp, monte-carlo:1e3@a=2) and solver not in ['dp', or] and not k not in (1, 2)",
        ] {
            assert_eq!(holds(text), Ok(true), "{text}");
        }
        for (text, cause) in [("shape > 3", "holds text"), ("shape == 'a", "never closed"), ("shap = 1", "`shape`?")] {
            assert!(holds(text).unwrap_err().cause.0.contains(cause), "{text}");
        }
    }

    #[test]
    fn mistakes_name_their_cause_and_their_place() {
        for (text, marked, cause) in [
            ("m > 1 and n % 2", "n % 2", "compare it"),
            ("m < ", "", "ends too soon"),
            ("m < (n", "(", "lacks its `)`"),
            ("m < n)", ")", "lacks its `(`"),
            ("m ≤ É", "É", "unknown variable `é`"),
            ("1 + n / (m - 3) > 1", "n / (m - 3)", "divides by zero"),
            ("m < n 7", "7", "unexpected `7`"),
            ("m < 1.5", "1.5", "fraction"),
            ("m < 1e-3", "1e-3", "fraction"),
            ("(m < n) + 1 > 0", "(m < n)", "not a number"),
            ("abs(m - n) < 2", "abs(m - n)", "`where` has none"),
            ("m ? n", "?", "unexpected '?'"),
            (&"(".repeat(101), "(", "limit of 100 levels"),
            (&"1+".repeat(5000), "1", "limit of 2000"),
        ] {
            let mistake = holds(text).unwrap_err();
            assert!(mistake.cause.0.contains(cause), "{text}: {}", mistake.cause);
            assert_eq!(&text[mistake.span], marked, "{text}");
        }
        assert_eq!(holds(&format!("{}1 == 998", "1+".repeat(997))), Ok(true));
    }

    #[test]
    fn a_mistake_is_shown_with_a_mark_under_it() {
        let text = "m < rows + 1";
        let shown = holds(text).unwrap_err().explain(text).0;
        assert!(shown.ends_with("| m < rows + 1\n  |     ^^^^"), "{shown}");
    }

    /// With `x` = -7, `y` = 2 and every parameter 0.5.
    fn value(text: &str) -> Result<f64, ExprError> {
        Ok(Formula::parse(text, &["x", "y"])?.value(&[-7.0, 2.0], |_| 0.5))
    }

    #[test]
    fn formulas_have_the_values_that_python_gives() {
        for (text, expected) in [
            ("x / y", -3.5),
            ("x // y", -4.0),
            ("7 // -y", -4.0),
            ("x % y", 1.0),
            ("7 % -y", -1.0),
            ("x % -y", -1.0),
            ("1 // 0.1", 9.0),
            ("1 % 0.1", 0.09999999999999995),
            ("-y ** 2 + x ** y + y ** -1 + 2 ^ 3 ^ y", 557.5),
            ("0.1 + 0.2 + 0.3", 0.6000000000000001),
            ("0.1 + (0.2 + 0.3)", 0.6),
            ("1e16 + a - 1e16", 0.0),
            ("ABS(x) + sqrt(y * 8) + floor(x * a)", 7.0),
            ("min(3, x, y) * max(x, .5, 1_0e-1)", -7.0),
            ("if(x < y <= 2 and not a == 1, 10, 20) + if(x > 0 or 1 < y < 2, 1, 2)", 12.0),
            ("if(y == 2, 1, sqrt(x))", 1.0),
            ("min(1, sqrt(x))", 1.0),
            ("+y", 2.0),
        ] {
            assert_eq!(value(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn what_python_refuses_is_infinite_or_not_a_number() {
        for text in ["sqrt(x)", "x ** a", "0 / 0", "x % 0", "0 // 0", "min(sqrt(x), 1)"] {
            assert!(value(text).unwrap().is_nan(), "{text}");
        }
        for text in ["y / 0", "y // 0", "0 ** -1", "10 ** 400"] {
            assert_eq!(value(text), Ok(f64::INFINITY), "{text}");
        }
    }

    #[test]
    fn a_formula_lists_its_parameters_and_has_one_wording_for_any_spacing() {
        let formula = Formula::parse("B*x + a**b", &["x", "y"]).unwrap();
        let parameters = formula.parameters().iter().map(|parameter| (&*parameter.name, parameter.span.clone()));
        assert_eq!(Vec::from_iter(parameters), [("b", 0..1), ("a", 6..7)]);
        assert_eq!(
            formula.normalised_text(),
            Formula::parse(" b * x\n+a ** b", &["x", "y"]).unwrap().normalised_text()
        );
        assert_ne!(formula.normalised_text(), Formula::parse("b*x + a*b", &["x", "y"]).unwrap().normalised_text());
    }

    #[test]
    fn constants_are_folded_and_repeats_are_worked_out_once() {
        let formula = Formula::parse("(x - 2 * 3) * (x - 6) + sqrt(4)", &["x"]).unwrap();
        assert_eq!(formula.steps(|_| true).len(), 3);
    }

    #[test]
    fn mistakes_in_formulas_name_their_cause_and_their_place() {
        for (text, marked, cause) in [
            ("1 + sqr(x)", "sqr(x)", "did you mean `sqrt`"),
            ("x (y + 1)", "x (y + 1)", "write `x * (`"),
            ("abs(x, y)", "abs(x, y)", "`abs(x)`"),
            ("min(x)", "min(x)", "`min(x, y, ...)`"),
            ("if(x, 1, 2)", "x", "compare it"),
            ("(x < y) * 2", "(x < y)", "if(test, 1, 0)"),
            ("x if y > 0 else 1", "if", "`if(test, yes, no)`"),
            ("abs + 1", "abs", "is a function"),
            ("2x", "2x", "not a number"),
            ("1e999", "1e999", "too large"),
            ("x * 0,5", ",", "with a point"),
            ("(x * 0,5)", ",", "with a point"),
            ("max(x y)", "y", "unexpected `y`"),
            ("max(x, y", "(", "lacks its `)`"),
            ("math.pi", "math.pi", "cannot name"),
            ("'x'", "'x'", "quotes"),
            ("", "", "ends too soon"),
        ] {
            let mistake = value(text).unwrap_err();
            assert!(mistake.cause.0.contains(cause), "{text}: {}", mistake.cause);
            assert_eq!(&text[mistake.span], marked, "{text}");
        }
        assert_eq!(value(&format!("{}y", "y+".repeat(999))), Ok(2000.0));
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn any_text_is_refused_or_has_an_opposite(text in "(m|n|0|9e18|not |and | or |[-+*/%^()<=!é ]){0,9}") {
            match holds(&text) {
                Ok(truth) => prop_assert_eq!(holds(&format!("not ({text})")), Ok(!truth)),
                Err(mistake) => prop_assert!(mistake.clone().explain(&text).0.starts_with(&mistake.cause.0)),
            }
        }
    }
}
