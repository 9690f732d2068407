//! Conditions, and their faults.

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
    for text in ["shape == 'mask:2×3 or É' and n ≥ 8", "shape != torus", "closed and closed = TRUE", "not k + 1 > 0"]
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
