//! A function as a solver: its `call`, the exchange with the driver that calls it, and the meaning of what it returns.
//!
//! A driver is a `lines` program with a shorter request: the board's rows and columns, and then the call's arguments,
//! with spaces between them. For each request it loads the user's code afresh, prints the line `calling`, times the
//! call, and replies `{"status": "solved", "returned": VALUE, "elapsed_ns": TIME}` or with the status `error`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::ProgramSpec;
use super::json::{no_tour, tour_count};
use super::messages::excerpt;
use super::process::BadOutput;
use super::sources::regex;
use super::template::{CaseValues, Placeholders, Template, VARIABLES};
use super::text::half_unit;
use crate::board::Square;
use crate::solver::check::{check_path_of, check_tour_of, path_of_reading};
use crate::solver::notation::read_tour;
use crate::solver::param::Setting;
use crate::solver::{Answer, Path, Probability, Problem, Task};
use crate::text::{InputError, bail, input_error, is_number, nearest};

/// The line with which a driver says that the code is loaded, so that the time limit begins.
pub(super) const CALLING: &[u8] = b"calling";
const MAX_ARGUMENTS: usize = 32;
const EXAMPLE: &str = "call = \"knightProbability(n, k, start_row, start_col)\"";

/// A table's `call`.
pub(crate) struct Call {
    pub text: String,
    pub name: String,
    /// The class that stands before the name, or nothing.
    pub class: String,
    pub arguments: Vec<Template>,
    /// Whether the function returns a probability as a whole percentage.
    pub returns_percent: bool,
}

impl Call {
    /// `is_parameter` tells the names to which the config gives values.
    pub fn parse(text: &str, is_parameter: &dyn Fn(&str) -> bool) -> Result<Self, InputError> {
        static FORM: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?s)^\s*(?:([A-Za-z_]\w*)(?:\(\))?(?:\.|::))?([A-Za-z_]\w*)\s*\((.*)\)\s*$"));
        let parts = FORM.captures(text).ok_or_else(|| input_error!("`{text}` is not a call; write as in {EXAMPLE}"))?;
        let typed = split_arguments(&parts[3]);
        if typed.len() > MAX_ARGUMENTS {
            bail!("this call is past the limit of {MAX_ARGUMENTS} arguments");
        }
        Ok(Self {
            text: text.split_whitespace().collect(),
            name: parts[2].into(),
            class: parts.get(1).map_or("", |class| class.as_str()).into(),
            arguments: typed.into_iter().map(|text| parse_argument(text, is_parameter)).collect::<Result<_, _>>()?,
            returns_percent: false,
        })
    }

    pub(super) fn request(&self, setting: &Setting, case: &CaseValues) -> Vec<u8> {
        let values: String =
            self.arguments.iter().map(|value| format!(" {}", value.fill(setting, Some(case)))).collect();
        format!("{} {}{values}\n", case.task.board.rows(), case.task.board.cols()).into()
    }
}

/// The answer that a function's returned value stands for. `json` is that value as the reply has it.
pub(super) fn answer(json: &str, spec: &ProgramSpec, task: &Task) -> Result<Answer, BadOutput> {
    let unfit = |wanted: &str| BadOutput::Invalid(format!("returns {}, which is no {wanted}", excerpt(json)));
    // Drivers quote the numbers that JSON cannot hold.
    let number = json.trim_matches('"');
    match task.problem {
        Problem::Probability => probability(number.parse().map_err(|_| unfit("probability"))?, spec),
        Problem::Count if json == "null" => Ok(no_tour(None)),
        Problem::Count => tour_count(number).map(Answer::from).map_err(|_| unfit("exact count")),
        Problem::Tour => match tour(json, task).ok_or_else(|| unfit("numbered board or list of squares"))? {
            // Unless the function is a heuristic, a board that is not filled is a claim that there is no tour.
            Ok(Answer::GaveUp(..)) if !spec.is_heuristic => Ok(no_tour(None)),
            answer => answer,
        },
    }
}

fn probability(number: f64, spec: &ProgramSpec) -> Result<Answer, BadOutput> {
    let is_percent = spec.call().is_some_and(|call| call.returns_percent);
    if !is_percent && (2.0..=100.0).contains(&number) {
        let hint = "if that is a percentage, set returns = \"percent\"";
        return Err(BadOutput::Invalid(format!("the probability {number} is not between 0 and 1; {hint}")));
    }
    // Adding 0 turns -0 into 0.
    let value = 0.0 + if is_percent { number / 100.0 } else { number };
    let rounding = spec.decimals.map_or(0.0, |places| half_unit(places.into()));
    Ok(Answer::Probability(Probability { rounding, ..value.into() }))
}

/// Splits at the commas that stand in no brackets.
fn split_arguments(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter: char| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        letter == ',' && depth == 0
    };
    if list.trim().is_empty() { Vec::new() } else { list.split(is_separator).map(str::trim).collect() }
}

fn parse_argument(text: &str, is_parameter: &dyn Fn(&str) -> bool) -> Result<Template, InputError> {
    let text = text.trim_start_matches('{').trim_end_matches('}');
    if let Some(number) = text.parse::<f64>().ok().filter(|_| is_number(text)) {
        return Ok(Template::literal(&number.to_string()));
    }
    let argument = Template::parse(&format!("{{{text}}}"), Placeholders::Case)?;
    if !argument.is_one_word() {
        bail!("`{text}` cannot be an argument; give a number, or a formula such as `start_row + 1`");
    }
    let Some(unknown) = argument.params().find(|name| !is_parameter(name)).map(String::from) else {
        return Ok(argument);
    };
    let start = format!("start_{unknown}");
    Err(match VARIABLES.into_iter().find(|name| start.starts_with(name)).or(nearest(&unknown, &VARIABLES)) {
        Some(meant) => input_error!("unknown name `{unknown}` in `call`; did you mean `{meant}`?"),
        None => input_error!("unknown name `{unknown}` in `call`; use a parameter, or {}", VARIABLES.join(", ")),
    })
}

/// The answer that a returned board or list of squares stands for. None if the value is neither.
fn tour(json: &str, task: &Task) -> Option<Result<Answer, BadOutput>> {
    let reading = read_tour(json, task).map(|reading| path_of_reading(task, &reading));
    let is_tour = matches!(&reading, Some(Ok(path)) if check_tour_of(task, path).is_ok());
    let value: Value = serde_json::from_str(json).ok()?;
    if is_nothing(&value) {
        return Some(Ok(no_tour(None)));
    }
    if !is_tour && let Some(so_far) = unfilled_board(&value, task) {
        let path = Some(Path::from(so_far)).filter(|path| path.visited() > 0 && check_path_of(task, path).is_ok());
        return Some(Ok(Answer::GaveUp(path, "".into())));
    }
    reading.map(|path| path.map(Answer::Tour).map_err(BadOutput::Invalid))
}

/// Whether a value is one of the usual ways to return no tour, such as `null`, `false`, `[]` or `[[-1]]`.
fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.iter().all(is_nothing),
        Value::Number(number) => number.as_f64() < Some(0.0),
        _ => value == "",
    }
}

/// If a value is a board on which some square has no number, the numbered squares in their order.
fn unfilled_board(value: &Value, task: &Task) -> Option<Vec<Square>> {
    let (board, rows) = (task.board, value.as_array()?);
    let is_row = |row: &Value| row.as_array().is_some_and(|row| row.len() == board.cols() as usize);
    let cells = match rows.iter().all(is_row) {
        true => Vec::from_iter(rows.iter().filter_map(Value::as_array).flatten()),
        false => Vec::from_iter(rows.iter().filter(|cell| cell.is_number() || cell.is_null())),
    };
    if cells.len() as u64 != u64::from(board.rows()) * u64::from(board.cols()) {
        return None;
    }
    let number = |square: Square| cells[square.row as usize * board.cols() as usize + square.col as usize].as_f64();
    // A board that is numbered from 1 has 0 for a blank.
    let has_many_zeros = board.squares().filter(|&square| number(square) == Some(0.0)).nth(1).is_some();
    let is_from_one = has_many_zeros || task.given_start().is_some_and(|start| number(start) == Some(1.0));
    let first = Some(f64::from(u8::from(is_from_one)));
    let mut numbered = Vec::from_iter(board.squares().filter(|&square| number(square) >= first));
    numbered.sort_by_key(|&square| number(square).map(|number| number as u64));
    (numbered.len() as u64 != board.square_count()).then_some(numbered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Board;

    fn meaning(json: &str) -> String {
        let board = Board::new("rect", 3, 4, 0).unwrap();
        match tour(json, &Task::tour(&board, Square::new(0, 0), false)) {
            Some(Ok(Answer::Tour(path))) => format!("path of {}", path.visited()),
            Some(Ok(Answer::GaveUp(path, _))) => format!("unfilled after {}", path.map_or(0, |path| path.visited())),
            Some(Ok(Answer::NoTour(_))) => "none".into(),
            _ => "unfit".into(),
        }
    }

    #[test]
    fn a_returned_board_or_list_is_read_in_each_usual_form() {
        for (json, expected) in [
            ("[[0,3,6,9],[11,8,1,4],[2,5,10,7]]", "path of 12"),
            ("[[1, 4, 7, 10], [12, 9, 2, 5], [3, 6, 11, 8]]", "path of 12"),
            ("[1,4,7,10,12,9,2,5,3,6,11,8]", "path of 12"),
            ("[[0,0],[1,2],[2,0],[0,1],[1,3],[2,1],[0,2],[2,3],[1,1],[0,3],[2,2],[1,0]]", "path of 12"),
            ("[[1,4,7,10],[0,9,2,5],[3,6,11,8]]", "unfilled after 11"),
            ("[[0,-1,-1,-1],[-1,-1,1,-1],[2,-1,-1,null]]", "unfilled after 3"),
            ("[[0,0,0,0],[0,0,0,0],[0,0,0,0]]", "unfilled after 0"),
            ("[[-1]]", "none"),
            ("[]", "none"),
            ("null", "none"),
            ("true", "unfit"),
        ] {
            assert_eq!(meaning(json), expected, "{json}");
        }
    }

    #[test]
    fn a_call_has_formulas_for_arguments_and_its_mistakes_are_named() {
        let parse = |text| Call::parse(text, &|name| name == "a");
        let call = parse("Solution().f(N, {k}, min(a, start_row + 1), 2, start_square)").unwrap();
        assert_eq!((call.class.as_str(), call.name.as_str(), call.arguments.len()), ("Solution", "f", 5));
        for (text, advice) in [
            ("f", "is not a call"),
            ("f(n); system(x)", "n); system(x"),
            ("f(n, column)", "did you mean `start_col`"),
            ("f(mask)", "cannot be an argument"),
            ("f(n,, k)", "cannot be an argument"),
        ] {
            let error = parse(text).err().unwrap().0;
            assert!(error.contains(advice), "{error}");
        }
    }
}
