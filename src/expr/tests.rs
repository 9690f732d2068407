//! Conditions, and their faults.

use proptest::prelude::*;

use super::*;
use crate::board::strategies::seeded;

fn holds(text: &str) -> Result<bool, Mistake> {
    Filter::parse(text, &["m", "n"], &[])?.holds(&[3, 8], &[])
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
    ] {
        assert_eq!(holds(text), Ok(true), "{text}");
        assert_eq!(holds(&format!("not ({text})")), Ok(false), "{text}");
    }
}

#[test]
fn texts_and_missing_numbers_can_be_tested() {
    let holds = |text| {
        let filter = Filter::parse(text, &["n", "k"], &["shape", "closed"])?;
        filter.holds(&[Some(8), None], &["mask:2×3 or É", "true"])
    };
    for text in [
        "shape == 'mask:2×3 or É' and n ≥ 8",
        "shape != torus",
        "closed and closed = TRUE",
        "not k + 1 > 0",
        "shape != or and shape != 12",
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
