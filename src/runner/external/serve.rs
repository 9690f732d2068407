//! Both ends of `knightsweep serve`: answering requests with a solver of this build, and calling another build's.

use std::io::{self, BufRead, Write};
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Identity, Program, ProgramSpec, Protocol, Template};
use crate::board::{Board, Mask, MoveOrder, Piece, Shape, Square, Wrap};
use crate::record::{Case, Instance};
use crate::runner::executor::{Attempt, Executor, InProcess, Measurement, NoAnswer};
use crate::runner::platform::usable_memory;
use crate::solver::notation::write_json_with_path;
use crate::solver::param::Setting;
use crate::solver::{About, Answer, Limits, NEVER_INTERRUPTED, Problem, Solver, Stop, Task, TourCount, check_k};
use crate::text::{InputError, bail, input_error};

/// The time limit of a request that has no `time_limit_s`, which is as good as none.
const LONGEST_SOLVE: Duration = Duration::from_secs(1 << 28);

#[derive(Deserialize)]
struct Request {
    case_id: Option<String>,
    problem: String,
    #[serde(default)]
    board_shape: String,
    mask: Vec<String>,
    start_row: Option<u32>,
    start_col: Option<u32>,
    k: Option<u64>,
    closed: Option<bool>,
    order: Option<String>,
    seed: Option<u64>,
    piece: Option<String>,
    end_row: Option<u32>,
    end_col: Option<u32>,
    node_limit: Option<u64>,
    time_limit_s: Option<f64>,
    /// The solves to time together.
    iterations: Option<NonZero<u64>>,
}

/// Answers each line of `requests` with a line, until they end. A bad request gets an `error` reply.
pub(crate) fn serve(solver: Arc<dyn Solver>, requests: impl BufRead, out: &mut dyn Write) -> io::Result<()> {
    let mut responder =
        Responder { problems: solver.about().problems, executor: InProcess(solver), memory: usable_memory() };
    for line in requests.lines() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let request = serde_json::from_str(&line).map_err(|fault| input_error!("the request is malformed: {fault}"));
        match request.and_then(|request| responder.reply(&request)) {
            Ok(reply) => writeln!(out, "{reply}")?,
            Err(cause) => writeln!(out, "{}", json!({ "status": "error", "detail": cause.0 }))?,
        }
        out.flush()?;
    }
    Ok(())
}

struct Responder {
    problems: Vec<Problem>,
    executor: InProcess,
    memory: u64,
}

impl Responder {
    fn reply(&mut self, request: &Request) -> Result<String, InputError> {
        let Some(problem) = Problem::named(&request.problem).filter(|problem| self.problems.contains(problem)) else {
            return Ok(json!({ "case_id": request.case_id, "status": "unsupported" }).to_string());
        };
        let board = request.board()?;
        let piece = request.piece.as_ref().map_or(Ok(Piece::KNIGHT.clone()), |name| name.parse())?;
        let task = &request.task(problem, &board, &piece)?;
        let spare_memory = self.memory.checked_sub(self.executor.0.memory(task));
        let spare_memory = spare_memory.ok_or_else(|| input_error!("the case needs more memory than is free"))?;
        let time = request.time_limit_s.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let limits = Limits { time: time.unwrap_or(LONGEST_SOLVE).min(LONGEST_SOLVE), nodes: request.node_limit };
        let iterations = request.iterations.map_or(1, NonZero::get);
        let attempt =
            Attempt { iterations, spare_memory, ..Attempt::new(&Case::BLANK, task, limits, &NEVER_INTERRUPTED) };
        Ok(format_reply(&self.executor.measure(&attempt), request, &board))
    }
}

impl Request {
    fn task<'a>(&self, problem: Problem, board: &'a Board, piece: &'a Piece) -> Result<Task<'a>, InputError> {
        let square = |name: &str, row, col| match (row, col) {
            (None, None) => Ok(None),
            (Some(row), Some(col)) if board.contains(Square::new(row, col)) => Ok(Some(Square::new(row, col))),
            (Some(row), Some(col)) => Err(input_error!("the mask has no square {}", Square::new(row, col))),
            _ => Err(input_error!("the request must have both `{name}_row` and `{name}_col`, or neither")),
        };
        let start = square("start", self.start_row, self.start_col)?;
        let end = square("end", self.end_row, self.end_col)?;
        let closed = self.closed.unwrap_or(false);
        if problem == Problem::Probability && start.is_none() {
            bail!("a probability needs `start_row` and `start_col`");
        }
        if end.is_some() && (closed || problem == Problem::Probability) {
            bail!("only an open tour has an end; leave out `end_row` and `end_col`");
        }
        Ok(Task {
            problem,
            piece,
            end,
            k: check_k(self.k.unwrap_or(0))?,
            seed: self.seed.unwrap_or(0),
            order: self.order.as_ref().map_or(Ok(MoveOrder::READING), |order| order.parse())?,
            ..Task::tour_from(board, start, closed)
        })
    }

    /// The request's board. A mask cannot show wrapping, so that comes from `board_shape`.
    fn board(&self) -> Result<Board, InputError> {
        let board = Mask::restore("request".as_ref(), &self.mask.join("\n"))?.board;
        let wrap = match self.board_shape.parse() {
            Ok(Shape::Cylinder) => Wrap::Cylinder,
            Ok(Shape::Torus) => Wrap::Torus,
            Ok(Shape::Mobius) => Wrap::Mobius,
            _ => return Ok(board),
        };
        Ok(Board::full(board.rows(), board.cols(), wrap))
    }
}

fn format_reply(measurement: &Measurement, request: &Request, board: &Board) -> String {
    let with_status = |status: &str, detail: &str| json!({ "status": status, "detail": detail });
    let (answer, path) = match &measurement.result {
        Ok(Answer::Tour(path)) => (json!({ "status": "solved" }), Some(path)),
        Ok(Answer::Probability(probability)) if probability.value == 0.0 && probability.log10.is_finite() => {
            (json!({ "probability": 0.0, "log10_probability": probability.log10 }), None)
        }
        Ok(Answer::Probability(probability)) => (json!({ "probability": probability.value }), None),
        Ok(Answer::NoTour(proof)) => (with_status("no_tour", proof), None),
        Ok(Answer::GaveUp(path, reason)) => (with_status("gave_up", reason), path.as_ref()),
        Ok(Answer::Unsupported(reason)) => (with_status("unsupported", reason), None),
        Ok(Answer::Error(reason)) => (with_status("error", reason), None),
        Ok(count) => {
            let digits = |tours: TourCount| tours.to_u64().map_or_else(|| tours.to_string().into(), Value::from);
            (json!({ "tours": count.tours().map(digits) }), None)
        }
        Err(NoAnswer::Stopped(Stop::Timeout, _)) => (with_status("timeout", ""), None),
        Err(NoAnswer::Stopped(Stop::NodeLimit, _)) => (with_status("node_limit", ""), None),
        Err(_) => (with_status("error", "the case needs more memory than is free"), None),
    };
    let mut fields = Map::from_iter([("case_id".into(), json!(request.case_id))]);
    fields.extend(answer.as_object().cloned().unwrap_or_default());
    fields.insert("nodes".into(), measurement.nodes.into());
    fields.insert("iterations".into(), measurement.iterations.into());
    fields.insert("elapsed_ns".into(), (measurement.cpu.as_nanos() as u64).into());
    fields.insert("metrics".into(), Value::from_iter(measurement.metrics.iter()));
    let object = Value::from(fields).to_string();
    let Some(path) = path else { return object };
    let mut line = Vec::new();
    write_json_with_path(&object, path.squares(board), &mut line).expect("writing to memory cannot fail");
    String::from_utf8(line).expect("JSON is text")
}

const FIRST_REPLY_TIME: Duration = Duration::from_secs(5);

impl Program {
    /// The solver that `about` describes, through the `serve` of `binary`. `rules` is a config that defines its rules.
    /// Both paths are absolute.
    pub fn served(binary: &Path, about: &About, rules: Option<&Path>) -> Self {
        let mut words = vec![binary.to_string_lossy(), "serve".into(), "--solver".into(), about.name.as_str().into()];
        if let Some(config) = rules {
            words.extend(["--config".into(), config.to_string_lossy()]);
        }
        let spec = ProgramSpec {
            protocol: Protocol::Lines,
            command: words.iter().map(|word| Template::literal(word)).collect(),
            folder: ".".into(),
            warmup: 1,
            is_served: true,
            exit_codes: vec![0],
            ..ProgramSpec::default()
        };
        Self { about: about.clone(), spec: Arc::new(spec), setting: Setting::default(), identity: Identity::default() }
    }

    /// Checks that the program starts and replies, by asking it for a tour of one square.
    pub fn check_replies(self: &Arc<Self>, interrupt: &AtomicBool) -> Result<(), String> {
        let board = Board::full(1, 1, Wrap::Flat);
        let instance = Instance { board_shape: "rect", rows: 1, cols: 1, squares: 1, ..Instance::BLANK };
        let (case, task) = (Case { instance, ..Case::BLANK }, Task::tour(&board, Square::new(0, 0), false));
        let attempt = Attempt::new(&case, &task, Limits { time: FIRST_REPLY_TIME, nodes: None }, interrupt);
        match attempt.run(&mut *self.executor()).result {
            Ok(Answer::Error(fault)) => Err(fault.into()),
            Err(NoAnswer::Stopped(Stop::Timeout, _)) => Err("it does not reply".into()),
            _ => Ok(()),
        }
    }
}
