//! The answer in the output of a program that knows nothing of knightsweep.

use super::Recipe;
use super::excerpt::excerpt;
use super::reply::{Flaw, no_tour};
use super::values::tour_count;
use crate::answer::{Answer, Probability, TourCount};
use crate::case::{Problem, Task};
use crate::check::{check_path_of, check_tour_of, path_of_reading};
use crate::notation::read_tour;
use crate::platform::process::Output;

pub(super) fn answer(recipe: &Recipe, output: &Output, task: &Task) -> Result<Answer, Flaw> {
    let stdout = String::from_utf8_lossy(&output.stdout);
    let said = format!("{stdout}\n{}", String::from_utf8_lossy(&output.stderr)).to_lowercase();
    let says = |phrases: &[String]| phrases.iter().any(|phrase| said.contains(phrase));
    let (says_no_tour, says_gave_up) =
        (task.problem != Problem::Probability && says(&recipe.no_tour), says(&recipe.gave_up));
    let lacking = |what: &str, fix: &str| {
        Flaw::Garbled(match stdout.trim() {
            "" => "the program printed nothing".into(),
            printed => {
                format!("found no {what} in the output{fix}; it printed `{}`", excerpt(printed))
            }
        })
    };
    if task.problem == Problem::Tour {
        let path = read_tour(&stdout, task).map(|reading| path_of_reading(task, &reading).map_err(Flaw::Illegal));
        return match path {
            // A program may say that it is stuck, and then try again.
            Some(Ok(path)) if check_tour_of(task, &path).is_ok() => Ok(Answer::Tour(path)),
            _ if says_gave_up => {
                let so_far = path.and_then(Result::ok).filter(|path| check_path_of(task, path).is_ok());
                Ok(Answer::GaveUp(so_far, "".into()))
            }
            _ if says_no_tour => Ok(no_tour(None)),
            Some(path) => path.map(Answer::Tour),
            None => Err(lacking("tour of this board", ", nor a phrase of `no_tour` or `gave_up`")),
        };
    }
    match last_number(&stdout) {
        _ if says_gave_up => Ok(Answer::GaveUp(None, "".into())),
        _ if says_no_tour => Ok(no_tour(None)),
        Some(number) if task.problem == Problem::Count => count(number).map(Answer::from).map_err(Flaw::Garbled),
        Some(number) => probability(number).map(Answer::Probability).ok_or_else(|| lacking("probability", "")),
        None => Err(lacking("number", "")),
    }
}

/// The last stretch that holds a digit, as in `0.25`, `2.5e-3`, `25 %`, `3/16` or `1,728`.
fn last_number(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let last_digit = bytes.iter().rposition(u8::is_ascii_digit)?;
    let is_digit = |place: Option<usize>| place.and_then(|place| bytes.get(place)).is_some_and(u8::is_ascii_digit);
    let belongs = |place: usize| {
        let before = place.checked_sub(1);
        match bytes[place] {
            b'0'..=b'9' => true,
            b'.' => is_digit(Some(place + 1)) && before.is_none_or(|before| bytes[before] != b'.'),
            b',' | b'_' | b'/' | b'e' | b'E' => is_digit(before),
            b'+' | b'-' => before.is_some_and(|before| bytes[before] | 32 == b'e' && is_digit(before.checked_sub(1))),
            _ => false,
        }
    };
    let start = (0..=last_digit).rev().take_while(|&place| belongs(place)).last()?;
    let start = if text[..start].ends_with('-') && !text[..start].ends_with("--") { start - 1 } else { start };
    let percent =
        text[last_digit + 1..].find('%').filter(|&gap| text[last_digit + 1..][..gap].trim_matches(' ').is_empty());
    Some(&text[start..=last_digit + percent.map_or(0, |gap| gap + 1)])
}

fn count(number: &str) -> Result<TourCount, String> {
    let is_grouped = |mark: char| number.contains(mark) && number.split(mark).skip(1).all(|group| group.len() == 3);
    let mark = [',', '.'].into_iter().find(|&mark| is_grouped(mark) && !number.ends_with(".000"));
    tour_count(&mark.map_or(number.into(), |mark| number.replace(mark, "")))
        .map_err(|fault| format!("{fault}; it printed {number}"))
}

/// Right to the digits that it shows.
fn probability(number: &str) -> Option<Probability> {
    if let Some((numerator, denominator)) = number.split_once('/') {
        return Some((numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?).into());
    }
    let (digits, shift) = number.strip_suffix('%').map_or((number, 0), |percent| (percent.trim_end(), -2));
    let digits = digits.replace(',', ".").to_lowercase();
    let (mantissa, exponent) = digits.split_once('e').unwrap_or((&digits, "0"));
    let exponent = exponent.parse::<i32>().ok()?.checked_add(shift)?;
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    // Adding 0 turns -0 into 0.
    let value = format!("{mantissa}e{exponent}").parse::<f64>().ok()? + 0.0;
    // A bare 0 or 1 is no rounding, or it would be right for half of all questions.
    let is_bare = decimals == 0 && exponent == 0;
    let rounding =
        if is_bare { 0.0 } else { format!("5e{}", i64::from(exponent) - decimals as i64 - 1).parse().ok()? };
    Some(Probability { rounding, ..value.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_is_read_with_the_digits_that_it_shows() {
        for (text, value, rounding) in [
            ("n = 8, k = 3\nP = 0.250.\n", 0.25, 5e-4),
            ("after 3 moves: 12.5 %", 0.125, 5e-4),
            ("25%", 0.25, 5e-3),
            ("chance=1.5E-07", 1.5e-7, 5e-9),
            ("Chance...0,25", 0.25, 5e-3),
            ("3/16", 0.1875, 0.0),
            ("-.5", -0.5, 0.05),
            ("0", 0.0, 0.0),
        ] {
            let read = probability(last_number(text).unwrap()).unwrap();
            assert_eq!((read.value, read.rounding), (value, rounding), "{text}");
        }
        for (text, tours) in [
            ("5x5: 1,728 tours.", 1728),
            ("6.637.920", 6_637_920),
            ("304.000", 304),
            ("18446744073709551615", u64::MAX),
        ] {
            assert_eq!(count(last_number(text).unwrap()), Ok(tours.into()));
        }
        assert!(count("1.2915658669929761e19").unwrap_err().contains("lost its last digits"));
        assert_eq!(last_number("none"), None);
    }
}
