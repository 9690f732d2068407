//! Finds the answer in the output of a `text` program, which knows nothing of knightsweep.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::json::{no_tour, tour_count};
use super::messages::{decode, excerpt};
use super::output_file::OutputFile;
use super::process::{BadOutput, OwnFigures, Usage};
use super::{Program, ProgramSpec, longest_reply};
use crate::runner::executor::{Attempt, Measurement};
use crate::runner::platform::process::Output;
use crate::solver::check::{check_path_of, check_tour_of, path_of_reading};
use crate::solver::notation::{check_length, read_tour};
use crate::solver::param::split_setting;
use crate::solver::{Answer, Probability, Problem, Task, TourCount};
use crate::text::parse_duration;

const SHOWN_NUMBERS: usize = 6;

/// A number as in `0.25`, `2.5e-3`, `25 %`, `3/16`, `1,728` or `nan`, in the one group.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)
        \.{2,} | -{2,}    # A row of dots or dashes is not the point or the sign of what follows.
        | (
            -? (?: \d+ (?:[.,_/]\d+)* | \.\d+ ) (?: \.? e [-+]? \d+ )? (?: \x20* % )?
            | \b (?: nan | inf | infinity ) \b
        )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Reads the answer and the figures from what a program printed, and from its `output_file` if it has one.
pub(super) fn measurement(
    program: &Program,
    output: &Output,
    file: Option<&OutputFile>,
    usage: Usage,
    attempt: &Attempt,
) -> Measurement {
    let (spec, task) = (&*program.spec, attempt.task);
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| plain_text(bytes));
    let written = file.map(|file| file.read(longest_reply(task)).map(|bytes| plain_text(&bytes)));
    let all = format!("{stderr}\n{stdout}\n{}", written.iter().flatten().join(""));
    let text = written.unwrap_or(Ok(stdout)).map(|text| without_figures(text, spec));
    let answer = answer(spec, text, &all.to_lowercase(), task).map_err(|fault| match fault {
        BadOutput::Unreadable(_) if task.problem == Problem::Tour && has_tour(&stderr, task) => {
            BadOutput::Unreadable("the program printed its tour on stderr; print it on stdout".into())
        }
        fault => fault,
    });
    let is_solved = matches!(&answer, Ok(answer) if !matches!(answer, Answer::GaveUp(..) | Answer::NoTour(_)));
    let (figures, answer) = match own_figures(program, &all, is_solved) {
        Ok(figures) => (figures, answer),
        Err(fault) => (OwnFigures::default(), answer.and(Err(BadOutput::Unreadable(fault)))),
    };
    figures.measurement(usage, answer.or_else(|fault| fault.outcome(output)), attempt.limits)
}

/// An output without a terminal's escape codes, whose digits are no part of the answer.
fn plain_text(bytes: &[u8]) -> String {
    anstream::adapter::strip_str(&decode(bytes)).to_string()
}

fn has_tour(text: &str, task: &Task) -> bool {
    let reading = check_length(text, task.board).ok().and_then(|()| read_tour(text, task));
    reading.is_some_and(|reading| reading.legal_length(task) as u64 == task.board.square_count())
}

/// Takes the program's time, nodes and metrics out of a text, so that only the answer's number is left.
fn without_figures(text: String, spec: &ProgramSpec) -> String {
    let patterns = spec.elapsed.iter().chain(&spec.nodes).chain(spec.metrics.iter().map(|(_, pattern)| pattern));
    let erase = |text: String, pattern: &Regex| pattern.replace_all(&text, "").into_owned();
    if spec.answer.is_some() { text } else { patterns.fold(text, erase) }
}

/// Reads the keys `elapsed`, `nodes` and `metrics`. A program that `is_solved` must have printed its time.
fn own_figures(program: &Program, printed: &str, is_solved: bool) -> Result<OwnFigures, String> {
    let spec = &program.spec;
    let find = |key: &str, pattern: &Regex| {
        let found = last_group(pattern, printed).map(str::trim);
        if found.is_none() && is_solved {
            let (name, _) = split_setting(&program.about.name);
            program.notice(format!("`{key}` matches nothing in some outputs of {name}"));
        }
        found
    };
    let mut figures = OwnFigures::default();
    if let Some(pattern) = &spec.elapsed {
        figures.elapsed = match last_group(pattern, printed).map(str::trim) {
            None if is_solved => return Err("`elapsed` matches nothing that the program printed".into()),
            None => None,
            Some(time) if time.ends_with(char::is_alphabetic) => {
                let elapsed = parse_duration(time).map_err(|cause| format!("in the group of `elapsed`, {cause}"))?;
                // A time of 0 only says that the program's clock is too coarse.
                Some(elapsed).filter(|elapsed| !elapsed.is_zero())
            }
            Some(time) => Err(format!("the group of `elapsed` is `{}`; let it hold the unit too", excerpt(time)))?,
        };
    }
    let unreadable = |key: &str, text: &str| format!("the group of `{key}` is `{}`, which is no number", excerpt(text));
    if let Some(text) = spec.nodes.as_ref().and_then(|pattern| find("nodes", pattern)) {
        figures.nodes = count(text).ok().and_then(|nodes| nodes.to_u64()).ok_or_else(|| unreadable("nodes", text))?;
    }
    for (name, pattern) in &spec.metrics {
        if let Some(text) = find(name, pattern) {
            figures.metrics.insert(name, text.parse().map_err(|_| unreadable(name, text))?)?;
        }
    }
    Ok(figures)
}

fn last_group<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    pattern.captures_iter(text).last().map(|found| found.get(1).map_or("", |group| group.as_str()))
}

/// The answer in `output`. `said` is all that the program printed, in lower case, and may have one of its phrases.
fn answer(spec: &ProgramSpec, output: Result<String, BadOutput>, said: &str, task: &Task) -> Result<Answer, BadOutput> {
    let says = |phrases: &[String]| phrases.iter().any(|phrase| said.contains(phrase));
    let says_no_tour = task.problem != Problem::Probability && says(&spec.no_tour);
    let says_gave_up = says(&spec.gave_up);
    let text = output.as_deref().map_err(BadOutput::clone).and_then(|output| answer_text(spec, output));
    if task.problem == Problem::Tour {
        check_length(said, task.board).map_err(|cause| BadOutput::Unreadable(format!("the output {cause}")))?;
        let reading = text.as_ref().ok().and_then(|text| read_tour(text, task));
        let path = reading.map(|reading| path_of_reading(task, &reading).map_err(BadOutput::Invalid));
        return match path {
            // A program may say that it is stuck, and then try again.
            Some(Ok(path)) if check_tour_of(task, &path).is_ok() => Ok(Answer::Tour(path)),
            _ if says_gave_up => {
                let so_far = path.and_then(Result::ok).filter(|path| check_path_of(task, path).is_ok());
                Ok(Answer::GaveUp(so_far, "".into()))
            }
            _ if says_no_tour => Ok(no_tour(None)),
            Some(path) => path.map(Answer::Tour),
            None if spec.is_heuristic && !has_tour(said, task) => Ok(Answer::GaveUp(None, "it printed no tour".into())),
            None => Err(not_found("tour of this board, nor a phrase of `no_tour` or `gave_up`,", spec, text?)),
        };
    }
    if says_gave_up {
        return Ok(Answer::GaveUp(None, "".into()));
    } else if says_no_tour {
        return Ok(no_tour(None));
    }
    let text = text?;
    let number = only_number(text, spec)?;
    if task.problem == Problem::Count {
        return count(number).map(Answer::from).map_err(BadOutput::Unreadable);
    }
    probability(number, spec.decimals).map(Answer::Probability).ok_or_else(|| not_found("probability", spec, text))
}

/// The group of the last match of `answer`, or without that key, all the output.
fn answer_text<'a>(spec: &ProgramSpec, stdout: &'a str) -> Result<&'a str, BadOutput> {
    if stdout.trim().is_empty() {
        return Err(BadOutput::Unreadable("the program printed nothing".into()));
    }
    let Some(pattern) = &spec.answer else { return Ok(stdout) };
    last_group(pattern, stdout).ok_or_else(|| {
        BadOutput::Unreadable(format!("`answer` matches nothing; the program printed `{}`", excerpt(stdout)))
    })
}

fn not_found(what: &str, spec: &ProgramSpec, text: &str) -> BadOutput {
    let source = if spec.answer.is_some() { "the group of `answer`" } else { "the output" };
    BadOutput::Unreadable(format!("found no {what} in {source}, which is `{}`", excerpt(text.trim())))
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    NUMBER.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

fn only_number<'a>(text: &'a str, spec: &ProgramSpec) -> Result<&'a str, BadOutput> {
    let mut found = numbers(text);
    let first = found.next().ok_or_else(|| not_found("number", spec, text))?;
    if found.next().is_none() {
        return Ok(first);
    }
    let public = spec.hide_env_in(text);
    let mut shown = Vec::from_iter(numbers(&public).take(SHOWN_NUMBERS + 1).map(excerpt));
    if let Some(last) = shown.get_mut(SHOWN_NUMBERS) {
        *last = "and more".into();
    }
    let shown = shown.join(", ");
    Err(BadOutput::Unreadable(match spec.answer {
        Some(_) => format!("the group of `answer` holds several numbers ({shown}); narrow it to one"),
        None => format!(
            r"the output holds several numbers ({shown}); choose one with the key `answer`, as in answer = 'result: (\S+)'"
        ),
    }))
}

fn count(number: &str) -> Result<TourCount, String> {
    let is_grouped = |mark: char| number.contains(mark) && number.split(mark).skip(1).all(|group| group.len() == 3);
    let mark = [',', '.'].into_iter().find(|&mark| is_grouped(mark) && !number.ends_with(".000"));
    tour_count(&mark.map_or(number.into(), |mark| number.replace(mark, "")))
        .map_err(|fault| format!("{fault}; it printed {}", excerpt(number)))
}

/// The probability, with the rounding of the digits that it shows. `decimals` is the key of that name.
fn probability(number: &str, decimals: Option<u16>) -> Option<Probability> {
    if let Some((numerator, denominator)) = number.split_once('/') {
        return Some((numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?).into());
    }
    let (digits, shift) = number.strip_suffix('%').map_or((number, 0), |percent| (percent.trim_end(), -2));
    let digits = digits.replace(',', ".").to_lowercase();
    let (mantissa, exponent) = digits.split_once('e').unwrap_or((&digits, "0"));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) + shift;
    // Adding 0 turns -0 into 0.
    let value = format!("{mantissa}e{exponent}").parse::<f64>().ok()? + 0.0;
    let fraction = mantissa.split_once('.').map_or("", |(_, fraction)| fraction);
    let shown_places = fraction.len() as i64 - exponent;
    let places_without_zeros = fraction.trim_end_matches('0').len() as i64 - exponent;
    let rounding = match decimals.map(i64::from) {
        Some(declared) if shown_places == 0 => half_unit(declared),
        // Zeros after the declared places are padding, as in 0.060000.
        Some(declared) => half_unit(shown_places.min(declared.max(places_without_zeros))),
        // A bare 0 or 1 is exact, or it would be right for half of all questions.
        None if shown_places == 0 => 0.0,
        None => half_unit(shown_places),
    };
    let mut probability = Probability { rounding, ..value.into() };
    if value < f64::MIN_POSITIVE {
        probability.log10 = mantissa.parse::<f64>().ok()?.log10() + exponent as f64;
    }
    Some(probability)
}

/// The most that rounding to this many decimal places can change a number.
pub(crate) fn half_unit(places: i64) -> f64 {
    // Unlike `powi`, parsing gives the nearest double.
    format!("5e{}", -places - 1).parse().expect("this is a number")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> &str {
        let [number] = Vec::from_iter(numbers(text))[..] else { panic!("{text} is not one number") };
        number
    }

    #[test]
    fn a_number_is_read_with_the_digits_that_it_shows() {
        for (text, value, rounding) in [
            ("P = 0.250.\n", 0.25, 5e-4),
            ("in the end: 12.5 %", 0.125, 5e-4),
            ("25%", 0.25, 5e-3),
            ("chance=1.5E-07", 1.5e-7, 5e-9),
            ("1.e-3", 1e-3, 5e-4),
            ("Chance...0,25", 0.25, 5e-3),
            ("info--0.25", 0.25, 5e-3),
            ("3/16", 0.1875, 0.0),
            ("-.5", -0.5, 0.05),
            ("0", 0.0, 0.0),
        ] {
            let read = probability(number(text), None).unwrap();
            assert_eq!((read.value, read.rounding), (value, rounding), "{text}");
        }
        for (text, tours) in
            [("1,728 tours.", 1728), ("6.637.920", 6_637_920), ("304.000", 304), ("18446744073709551615", u64::MAX)]
        {
            assert_eq!(count(number(text)), Ok(tours.into()));
        }
        assert!(count("1.2915658669929761e19").unwrap_err().contains("lost its last digits"));
    }
}
