//! Compares names whatever their spelling, and suggests the nearest name for a wrong one.

use super::{InputError, input_error, parse_integer};

/// The form in which names are compared: lower case, no spaces, `-` for `_`, and `center` for `centre`.
pub(crate) fn normal_name(text: &str) -> String {
    compact(text).replace('_', "-").replace("centre", "center")
}

/// Splits `frame:1_0` into its normal name and its argument, if any, in lower case and without spaces.
///
/// The argument keeps its `_`, since it may be a number.
pub(crate) fn split_argument(text: &str) -> (String, Option<String>) {
    match text.split_once(':') {
        Some((name, argument)) => (normal_name(name), Some(compact(argument))),
        None => (normal_name(text), None),
    }
}

/// Whether two names differ only in spelling, as `Monte_Carlo:1e3` and `monte-carlo:1000` do.
pub(crate) fn same_name(one: &str, other: &str) -> bool {
    let numbered = |text| {
        let (name, argument) = split_argument(text);
        Some((name, parse_integer(&argument?).ok()?))
    };
    normal_name(one) == normal_name(other) || (numbered(one).is_some() && numbered(one) == numbered(other))
}

fn compact(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect()
}

/// The error for an unknown name of some `kind`. It suggests the nearest of `known`, or else lists them all.
pub(crate) fn unknown<S: AsRef<str>>(kind: &str, given: &str, known: &[S]) -> InputError {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let given: String = given.chars().take(60).collect();
    match nearest(&given, &known) {
        Some(name) => input_error!("unknown {kind} `{given}`; did you mean `{name}`?"),
        None => input_error!("unknown {kind} `{given}`; use one of: {}", known.join(", ")),
    }
}

/// The value that goes with a name of some `kind`, in any spelling.
pub(crate) fn choose<T: Clone>(kind: &str, given: &str, known: &[(&str, T)]) -> Result<T, InputError> {
    let found = known.iter().find(|(name, _)| normal_name(name) == normal_name(given));
    let names = || Vec::from_iter(known.iter().map(|(name, _)| name));
    found.map(|(_, value)| value.clone()).ok_or_else(|| unknown(kind, given, &names()))
}

/// The known name that `given` is probably a typo or an abbreviation of.
pub(crate) fn nearest<'a>(given: &str, known: &[&'a str]) -> Option<&'a str> {
    let typed = normal_name(given);
    known
        .iter()
        .map(|name| (strsim::damerau_levenshtein(&typed, &normal_name(name)), *name))
        .filter(|&(distance, name)| {
            (distance < typed.len() && distance <= name.len().div_ceil(3))
                || (typed.len() >= 4 && name.starts_with(&typed))
        })
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_in_a_name_may_have_any_spelling() {
        assert!(same_name("Monte_Carlo:1_000", "monte-carlo:1000") && same_name("a:b_c", "A:b-c"));
        assert!(!same_name("monte-carlo:1e4", "monte-carlo:1000") && !same_name("a:b", "a:c"));
    }

    #[test]
    fn a_near_miss_is_suggested_and_a_far_one_gets_the_list() {
        let known = ["dp", "warnsdorff", "backtracking"];
        assert!(unknown("solver", "Warnsdorf", &known).0.ends_with("did you mean `warnsdorff`?"));
        assert!(unknown("solver", "back", &known).0.ends_with("did you mean `backtracking`?"));
        assert!(unknown("solver", "magic", &known).0.ends_with("dp, warnsdorff, backtracking"));
    }
}
