//! The JSON that a program exchanges with knightsweep: writing a request, and finding and reading the reply.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::num::NonZero;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Program;
use super::messages::{decode, excerpt, shortened};
use super::process::{BadOutput, OwnFigures, Usage};
use crate::record::{CsvSchema, Outcome, ResultRow, Results, Role};
use crate::runner::executor::{Attempt, Measurement};
use crate::runner::platform::process::Output;
use crate::solver::check::path_of_reading;
use crate::solver::notation::ParsedPath;
use crate::solver::param::{ParamValue, Setting, split_setting};
use crate::solver::{Answer, Budget, Path, Probability, Problem, Stop, Task, TourCount};
use crate::text::parse_scaled;

/// One line of JSON with the case's columns and limits, the moves in its order, its solver's parameters, and the mask.
pub(super) fn request(attempt: &Attempt, budget: &mut Budget) -> Result<Vec<u8>, Stop> {
    let row = ResultRow { case: *attempt.case, limits: attempt.limits, outcome: Outcome::default() };
    let mut line = Vec::with_capacity(1024);
    for column in Results::columns().filter(|column| column.role != Role::Outcome) {
        put_field(&mut line, column.name, &Results::cell(&row, column).json());
    }
    put_field(&mut line, "moves", &Vec::from_iter(attempt.task.steps()));
    if attempt.iterations > 1 {
        put_field(&mut line, "iterations", &attempt.iterations);
    }
    // One process may serve several settings, so the case's own name tells which.
    let setting: Setting = split_setting(row.case.variant.solver).1.parse().unwrap_or_default();
    put_field(&mut line, "params", &Value::from_iter(setting.iter().map(|(name, value)| (name, json(value)))));
    // The mask may be vast, so it is written row by row.
    line.extend(br#","mask":["#);
    for (number, marks) in attempt.task.board.mask_rows().enumerate() {
        budget.work(marks.len() as u64)?;
        write!(line, "{}\"{marks}\"", if number == 0 { "" } else { "," }).ok();
    }
    line.extend(b"]}\n");
    Ok(line)
}

fn put_field(line: &mut Vec<u8>, name: &str, value: &impl serde::Serialize) {
    line.extend([if line.is_empty() { b"{\"" } else { b",\"" }, name.as_bytes(), b"\":"].concat());
    serde_json::to_writer(line, value).expect("memory takes any write");
}

/// A parameter as JSON. A whole number is written as an integer, so that a program can count with it.
fn json(value: &ParamValue) -> Value {
    match *value {
        ParamValue::Number(number) if number as i64 as f64 == number => (number as i64).into(),
        ParamValue::Number(number) => number.into(),
        ParamValue::Word(ref word) => word.as_str().into(),
    }
}

const NO_REPLY: &str = "no line begins with a reply, which is a JSON object with just one of `path`, `probability`, \
    `tours` and `status`; for other output, use protocol = \"text\"";
const KEPT_DETAIL_BYTES: usize = 200;
/// An object with none of these keys is a log line, and not a reply.
const ANSWER_KEYS: [&str; 4] = ["path", "probability", "tours", "status"];
/// The keys by which a program reports its own time, with the nanoseconds in each one's unit.
const TIME_KEYS: [(&str, f64); 4] = [("elapsed_ns", 1.0), ("elapsed_us", 1e3), ("elapsed_ms", 1e6), ("elapsed_s", 1e9)];

/// The keys of a reply that knightsweep reads. Most numbers are doubles, since many languages print no other kind.
#[derive(Default)]
pub(super) struct Reply {
    case_id: Option<String>,
    status: Option<ReplyStatus>,
    path: Option<Vec<[f64; 2]>>,
    probability: Option<f64>,
    tours: Option<TourCount>,
    detail: Option<String>,
    figures: OwnFigures,
    /// What a function returned, as JSON.
    returned: Option<String>,
    /// A key that looks like a time, in no known unit.
    unread_time: Option<String>,
    /// The solves that `elapsed` covers. Only `serve` is trusted with this key.
    iterations: Option<NonZero<u64>>,

    /// The logarithm of a probability that underflowed to 0. Only `serve` is trusted with this key.
    log10_probability: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReplyStatus {
    Solved,
    NoTour,
    GaveUp,
    Unsupported,
    Timeout,
    NodeLimit,
    Error,
}

type Fields<'a> = BTreeMap<Cow<'a, str>, &'a RawValue>;

impl Reply {
    /// The one reply among all that a program printed. It begins a line, and may take several.
    pub fn find_in(stdout: &[u8]) -> Result<Self, BadOutput> {
        let text = decode(stdout);
        let text = text.trim();
        if text.is_empty() {
            return Err(BadOutput::Unreadable("the program printed nothing".into()));
        }
        let replies = Self::all_in(text);
        if replies.iter().filter(|reply| reply.is_ok()).count() > 1 {
            return Err(unreadable("the program printed more than one reply", text));
        }
        replies.into_iter().max_by_key(Result::is_ok).unwrap_or_else(|| Err(unreadable(NO_REPLY, text)))
    }

    /// Tries each line as the start of a reply, in linear time.
    ///
    /// An object that is malformed may run over many lines, and a reply may be among them, so they are tried too.
    /// But an inner object that was still open at the fault would only run to that fault again, and is passed over.
    fn all_in(text: &str) -> Vec<Result<Self, BadOutput>> {
        let (mut rest, mut replies, mut broken) = (text, Vec::new(), HashSet::new());
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let (reply, extent) = if broken.contains(&start) { (None, Err(0)) } else { Self::at_start_of(rest) };
            replies.extend(reply);
            rest = match extent {
                Ok(length) => &rest[length..],
                Err(fault) => {
                    broken.extend(open_braces(&rest.as_bytes()[..fault]).into_iter().map(|brace| start + brace));
                    rest.split_once('\n').map_or("", |(_, next)| next)
                }
            };
            rest = rest.trim_start();
        }
        replies
    }

    /// The reply on one line, or None if it is a log line.
    pub fn on_line(line: &[u8]) -> Option<Result<Self, BadOutput>> {
        Self::at_start_of(decode(line).trim()).0
    }

    /// The reply that begins a text, if one seems to. With it comes the length of the JSON object there, or else the
    /// number of bytes before the fault.
    fn at_start_of(text: &str) -> (Option<Result<Self, BadOutput>>, Result<usize, usize>) {
        if !text.starts_with('{') {
            return (None, Err(0));
        }
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Fields>();
        match stream.next() {
            Some(Ok(fields)) => {
                let is_reply = ANSWER_KEYS.iter().any(|&key| fields.contains_key(key));
                let reply = is_reply.then(|| Self::of(&fields).map_err(|fault| unreadable(&fault, text)));
                (reply, Ok(stream.byte_offset()))
            }
            Some(Err(fault)) => {
                let read: String = text.split_inclusive('\n').take(fault.line().max(1)).collect();
                let has_key = |key| read.contains(&format!("{key}\"")) || read.contains(&format!("'{key}'"));
                let is_meant = ANSWER_KEYS.into_iter().any(has_key);
                (is_meant.then(|| Err(unreadable(&diagnose(&read, &fault), text))), Err(bytes_before(&fault, text)))
            }
            None => (None, Err(0)),
        }
    }

    fn of(fields: &Fields) -> Result<Self, String> {
        let mut reply = Self { returned: fields.get("returned").map(|raw| raw.get().into()), ..Self::default() };
        for (key, raw) in fields.iter().map(|(key, raw)| (&**key, raw.get())).filter(|(_, raw)| *raw != "null") {
            match key {
                "case_id" => reply.case_id = serde_json::from_str(raw).ok(),
                "status" => reply.status = parse_value(key, raw, "solved, no_tour, gave_up or unsupported, in quotes")?,
                "path" => reply.path = Some(serde_json::from_str(raw).map_err(|_| diagnose_path(raw))?),
                "probability" => reply.probability = parse_value(key, raw, "a number such as 0.25, with no quotes")?,
                "tours" => reply.tours = Some(tour_count(raw.trim_matches('"'))?),
                "detail" => reply.detail = Some(parse_value(key, raw, "a string")?),
                "nodes" if let Ok(nodes) = whole_count(raw) => reply.figures.nodes = nodes,
                "nodes" => reply.figures.nodes = parse_amount(key, raw)? as u64,
                "iterations" => reply.iterations = raw.parse().ok(),
                "log10_probability" => reply.log10_probability = raw.parse().ok(),
                "metrics" => {
                    let metrics: BTreeMap<String, f64> =
                        parse_value(key, raw, "an object of numbers, as in {\"restarts\": 3}")?;
                    metrics.iter().try_for_each(|(name, &value)| reply.figures.metrics.insert(name, value))?;
                }
                _ => match TIME_KEYS.iter().find(|(known, _)| *known == key) {
                    Some(_) if key != "elapsed_ns" && fields.contains_key("elapsed_ns") => {}
                    Some(&(_, unit)) => reply.figures.elapsed = parse_elapsed(key, raw, unit)?,
                    None if looks_like_a_time(key) => reply.unread_time = Some(key.into()),
                    None => {}
                },
            }
        }
        Ok(reply)
    }

    /// Turns a reply, or the reason why it cannot be read, into a measurement.
    pub fn into_measurement(
        reply: Result<Self, BadOutput>,
        usage: Usage,
        output: &Output,
        program: &Program,
        attempt: &Attempt,
    ) -> Measurement {
        let mut reply = match reply {
            Ok(reply) => reply,
            Err(fault) => return usage.measurement(fault.outcome(output)),
        };
        if let Some(key) = reply.unread_time.as_ref().filter(|_| reply.figures.elapsed.is_none()) {
            let (name, _) = split_setting(&program.about.name);
            let key = excerpt(key);
            program.notice(format!(
                "{name} replies with `{key}`, which is not read; to time itself, it must call that `elapsed_ns`"
            ));
        }
        if !program.spec.is_served {
            (reply.iterations, reply.log10_probability) = (None, None);
        }
        let mut figures = std::mem::take(&mut reply.figures);
        let iterations = reply.iterations.filter(|_| figures.elapsed.is_some());
        let has_answer = reply.path.is_some() || reply.probability.is_some() || reply.tours.is_some();
        let result = match (reply.status, attempt.limits.nodes, &reply.returned) {
            (Some(ReplyStatus::NodeLimit), Some(limit), _) => {
                figures.nodes = limit;
                Err(Stop::NodeLimit.into())
            }
            (Some(ReplyStatus::Timeout), ..) => Err(Stop::Timeout.into()),
            (Some(ReplyStatus::Solved), _, Some(json)) if !has_answer => {
                super::call::answer(json, &program.spec, attempt.task).or_else(|fault| fault.outcome(output))
            }
            _ => reply.answer(attempt).or_else(|fault| fault.outcome(output)),
        };
        let measurement = figures.measurement(usage, result, attempt.limits);
        Measurement { can_batch: iterations.is_some(), iterations: iterations.map_or(1, NonZero::get), ..measurement }
    }

    fn answer(self, Attempt { case, task, .. }: &Attempt) -> Result<Answer, BadOutput> {
        if let Some(other) = self.case_id.filter(|id| *id != case.id.to_string()) {
            return Err(BadOutput::Unreadable(format!("the reply is to another case, {}", excerpt(other))));
        }
        let detail = self.detail.map(|detail| shortened(detail.as_bytes(), KEPT_DETAIL_BYTES));
        let path = self.path.filter(|path| !path.is_empty() || matches!(self.status, None | Some(ReplyStatus::Solved)));
        let path = path.map(|coordinates| to_path(&coordinates, task)).transpose()?;
        // `tours` is ignored unless the case asks for a count.
        let tours = self.tours.filter(|_| task.problem == Problem::Count);
        Ok(match (self.status.unwrap_or(ReplyStatus::Solved), path, self.probability, tours) {
            (ReplyStatus::Solved, Some(path), None, None) => Answer::Tour(path),
            (ReplyStatus::Solved, None, Some(probability), None) => {
                // Adding 0 turns -0 into 0.
                let plain = Probability::from(probability + 0.0);
                Answer::Probability(Probability { log10: self.log10_probability.unwrap_or(plain.log10), ..plain })
            }
            (ReplyStatus::Solved, None, None, Some(tours)) => tours.into(),
            (ReplyStatus::NoTour, None, None, tours) if tours.iter().all(|tours| tours.to_u64() == Some(0)) => {
                no_tour(detail)
            }
            (ReplyStatus::GaveUp, path, None, None) => Answer::GaveUp(path, detail.unwrap_or_default().into()),
            (ReplyStatus::Unsupported, None, None, None) => Answer::Unsupported(detail.unwrap_or_default().into()),
            (ReplyStatus::Error, ..) => {
                Answer::Error(detail.unwrap_or_else(|| "the program replied `error`, with no `detail`".into()).into())
            }
            _ => {
                let keys = "`path`, `probability`, `tours` and `status`";
                let fault = format!("the reply must hold just one of {keys}, to suit a {} case", task.problem);
                return Err(BadOutput::Unreadable(fault));
            }
        })
    }
}

fn looks_like_a_time(key: &str) -> bool {
    key.starts_with("elapsed") || key == "time" || (key.starts_with("time_") && key != "time_limit_s")
}

/// An error that quotes the start of what the program printed.
fn unreadable(fault: &str, printed: &str) -> BadOutput {
    // The fault may quote a key or a value of any length.
    let fault = shortened(fault.as_bytes(), KEPT_DETAIL_BYTES);
    BadOutput::Unreadable(format!("{fault}; it printed `{}`", excerpt(printed)))
}

fn bytes_before(fault: &serde_json::Error, text: &str) -> usize {
    if fault.is_eof() {
        return text.len();
    }
    let earlier_lines = text.split_inclusive('\n').take(fault.line().saturating_sub(1));
    earlier_lines.map(str::len).sum::<usize>() + fault.column().saturating_sub(1)
}

/// The positions of the objects that the first part of a JSON text opens and does not close.
fn open_braces(json: &[u8]) -> Vec<usize> {
    let (mut open, mut is_in_string) = (Vec::new(), false);
    let mut bytes = json.iter().enumerate();
    while let Some((position, byte)) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => _ = bytes.next(),
            b'{' if !is_in_string => open.push(position),
            b'}' if !is_in_string => _ = open.pop(),
            _ => {}
        }
    }
    open
}

/// A program's claim that there is no tour. The default detail holds, since the claim reaches a row only if the referee
/// confirms it.
pub(super) fn no_tour(detail: Option<String>) -> Answer {
    Answer::NoTour(detail.map_or("confirmed by auto".into(), Into::into))
}

fn to_path(pairs: &[[f64; 2]], task: &Task) -> Result<Path, BadOutput> {
    let whole = |number: f64| Some(number as i32).filter(|&whole| f64::from(whole) == number);
    let coordinates = Vec::from_iter(pairs.iter().map_while(|&[row, col]| Some([whole(row)?, whole(col)?])));
    let fault =
        pairs.get(coordinates.len()).map(|[row, col]| format!("the path has ({row:?}, {col:?}), which is no square"));
    path_of_reading(task, &ParsedPath { coordinates, flaw: fault, ..ParsedPath::default() }).map_err(BadOutput::Invalid)
}

const DECIMAL_COMMA: &str = "a number has a decimal comma; print it with a point, as under LC_ALL=C";

/// Parses the value of a key. `wanted` describes a right value, for the error message.
fn parse_value<T: DeserializeOwned>(key: &str, raw: &str, wanted: &str) -> Result<T, String> {
    serde_json::from_str(raw).map_err(|_| match raw.starts_with('"') && has_decimal_comma(raw) {
        true => DECIMAL_COMMA.into(),
        false => format!("the reply is malformed: `{key}` must be {wanted}"),
    })
}

fn parse_amount(key: &str, raw: &str) -> Result<f64, String> {
    let amount: f64 = parse_value(key, raw, "a number")?;
    if amount < 0.0 { Err(format!("the reply's `{key}` cannot be negative")) } else { Ok(amount) }
}

/// A number of tours, however many digits it has.
pub(super) fn tour_count(text: &str) -> Result<TourCount, String> {
    text.parse().or_else(|_| whole_count(text).map(TourCount::from))
}

/// Parses a count, and refuses one that has lost digits.
fn whole_count(text: &str) -> Result<u64, String> {
    let count =
        parse_scaled(text, 1).filter(|count| count.exact).ok_or("a count must be a whole number from 0 up")?.whole;
    if count > 1 << 53 && text.contains(['.', 'e', 'E']) {
        return Err("the count has been through a double, and lost its last digits; print it as an integer".into());
    }
    count.try_into().map_err(|_| "so large a count must be printed in plain digits".into())
}

/// Parses a program's own time. 0 gives None, since it only says that the program's clock is too coarse.
fn parse_elapsed(key: &str, raw: &str, nanos_per_unit: f64) -> Result<Option<Duration>, String> {
    let nanos = parse_amount(key, raw)? * nanos_per_unit;
    if nanos < 10.0 && nanos.fract() != 0.0 {
        return Err(format!(
            "`{key}` is {raw}, which is quicker than any solve; if that is in seconds, call it `elapsed_s`"
        ));
    }
    Ok((nanos > 0.0).then(|| Duration::from_nanos(nanos.round() as u64)))
}

/// Why a text that was meant for a reply is no JSON, given the lines up to the fault.
fn diagnose(read: &str, fault: &serde_json::Error) -> String {
    let line = read.lines().last().unwrap_or_default().as_bytes();
    let near = &line[fault.column().saturating_sub(3).min(line.len())..fault.column().min(line.len())];
    match near {
        _ if has_decimal_comma(&String::from_utf8_lossy(near)) => DECIMAL_COMMA.into(),
        [.., b'\''] => "the reply is malformed: JSON has double quotes; in Python, print json.dumps(reply)".into(),
        [.., b'('] => "the reply is malformed: JSON has no round brackets; write a square as [row, col]".into(),
        _ if fault.is_eof() => "the reply is malformed: it ends too soon, or is not on one line".into(),
        _ => format!("the reply is malformed: {fault}"),
    }
}

/// Why a `path` is no list of pairs.
fn diagnose_path(raw: &str) -> String {
    match serde_json::from_str::<Vec<Vec<Option<f64>>>>(raw) {
        Ok(rows) if rows.iter().all(|row| row.len() == rows[0].len()) => {
            "`path` is a numbered grid; list the squares in order as [row, col], or use protocol = \"text\"".into()
        }
        _ => "`path` must list the squares in order, each as [row, col]".into(),
    }
}

fn has_decimal_comma(text: &str) -> bool {
    text.as_bytes().windows(3).any(|near| near[0].is_ascii_digit() && near[1] == b',' && near[2].is_ascii_digit())
}
