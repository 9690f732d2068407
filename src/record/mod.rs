//! A case and what came of it, as the CSVs record them.

mod id;
mod schema;

use std::borrow::Cow;
use std::fmt;

use strum::{EnumString, IntoStaticStr, VariantArray};

pub(crate) use id::{CaseId, Id, IdLookup, IdMap, InstanceId};
pub(crate) use schema::{Column, ColumnType, CsvSchema, FORMAT_VERSION, ResultRow, Results, Role, SampleRow, Timings};

use crate::board::{BoardSpec, MoveOrder, Piece, Sides, Square, Start};
use crate::solver::{Probability, Problem, TourCount};
use crate::text::{counted, grouped};

/// The `piece` of a case that names none.
pub(crate) const KNIGHT: &str = "knight";
/// The start of `detail` for an answer that no built-in solver could confirm or refute.
pub(crate) const UNCONFIRMED: &str = "unconfirmed";
/// How the detail of an `error` begins if the program could not be built or loaded. The drivers write it too.
pub(crate) const NOT_BUILT: &str = "not built: ";
/// The start of `detail` for a probability that a program rounded. The largest rounding error follows it.
pub(crate) const ROUNDED: &str = "as printed, to within ";

/// How a case ended.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Solved,
    NoTour,
    GaveUp,
    Timeout,
    NodeLimit,
    MemoryLimit,
    Unsupported,
    Invalid,
    Error,
    /// Not run, since smaller cases like it hit their limits.
    Skipped,
}

impl Status {
    pub const ALL: [Self; 10] = *Self::VARIANTS.as_array().expect("the length is right");

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the solver came to its own end with a sound answer, so that the case gets all its samples.
    pub fn is_repeated(self) -> bool {
        matches!(self, Self::Solved | Self::NoTour | Self::GaveUp)
    }

    /// Whether a limit ended the case, or is assumed to have.
    pub fn is_limit(self) -> bool {
        matches!(self, Self::Timeout | Self::NodeLimit | Self::MemoryLimit | Self::Skipped)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Invalid | Self::Error)
    }
}

/// The `start` column: how the start square was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum StartKind {
    Corner,
    Center,
    Random,
    All,
    Fixed,
    Any,
}

impl From<Start> for StartKind {
    fn from(start: Start) -> Self {
        match start {
            Start::Corner => Self::Corner,
            Start::Center => Self::Center,
            Start::Random => Self::Random,
            Start::All => Self::All,
            Start::Any => Self::Any,
            Start::At(_) | Start::Chess { .. } | Start::Mark(_) => Self::Fixed,
        }
    }
}

/// A question: a case without its solver, order and seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instance<'a> {
    pub problem: Problem,
    pub board_shape: &'a str,
    pub rows: u32,
    pub cols: u32,
    pub squares: u64,
    /// The seed that drew the holes or the start, if one did.
    pub board_seed: Option<u64>,
    pub start: StartKind,
    /// The start square, or (0, 0) if the start is `any`.
    pub square: Square,
    pub k: Option<u64>,
    pub closed: Option<bool>,
    pub piece: &'a str,
    pub end_row: Option<u32>,
    pub end_col: Option<u32>,
}

impl<'a> Instance<'a> {
    /// Each column at its default, to be filled in.
    pub const BLANK: Self = Self {
        problem: Problem::Tour,
        board_shape: "",
        rows: 0,
        cols: 0,
        squares: 0,
        board_seed: None,
        start: StartKind::Corner,
        square: Square::new(0, 0),
        k: None,
        closed: None,
        piece: KNIGHT,
        end_row: None,
        end_col: None,
    };

    /// An instance on a board with this shape and number of squares. The seed is left out unless it drew something.
    pub fn on(spec: &BoardSpec, board_shape: &'a str, squares: u64, board_seed: u64, start: Start) -> Self {
        let Sides { rows, cols } = spec.sides();
        let board_seed = (spec.is_seeded() || start == Start::Random).then_some(board_seed);
        Self { board_shape, rows, cols, squares, board_seed, start: start.into(), ..Self::BLANK }
    }

    /// This instance with its question. Of `k` and `closed`, only the one that the problem has is kept.
    pub fn asking(self, problem: Problem, piece: &'a Piece, k: u64, closed: bool) -> Self {
        let (k, closed) = if problem == Problem::Probability { (Some(k), None) } else { (None, Some(closed)) };
        Self { problem, piece: piece.name(), k, closed, ..self }
    }

    /// None if the start is `any`.
    pub fn start_square(&self) -> Option<Square> {
        (self.start != StartKind::Any).then_some(self.square)
    }

    pub fn end(&self) -> Option<Square> {
        Some(Square::new(self.end_row?, self.end_col?))
    }

    /// This instance with the given start and end squares.
    pub fn between(self, start: Option<Square>, end: Option<Square>) -> Self {
        let square = start.unwrap_or(Self::BLANK.square);
        Self { square, end_row: end.map(|end| end.row), end_col: end.map(|end| end.col), ..self }
    }

    /// As in `from (0, 0)` or `from any square to (7, 7)`.
    pub fn format_ends(&self) -> String {
        let start = self.start_square().map_or("any square".into(), |start| start.to_string());
        format!("from {start}{}", self.end().map_or(String::new(), |end| format!(" to {end}")))
    }
}

/// Who answers: a solver, with an order and a seed where it uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variant<'a> {
    pub solver: &'a str,
    pub order: Option<MoveOrder>,
    pub seed: Option<u64>,
}

/// The columns that begin both CSVs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Case<'a> {
    pub id: CaseId,
    pub instance_id: InstanceId,
    pub instance: Instance<'a>,
    pub variant: Variant<'a>,
}

impl Case<'_> {
    pub const BLANK: Self = Self {
        id: id::Id(0),
        instance_id: id::Id(0),
        instance: Instance::BLANK,
        variant: Variant { solver: "", order: None, seed: None },
    };
}

/// As in `warnsdorff on rect 8x8 from (0, 0), closed (c0123456789abcdef)`.
impl fmt::Display for Case<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Instance { board_shape, rows, cols, k, closed, piece, .. } = self.instance;
        write!(out, "{} on {board_shape} {rows}x{cols} {}", self.variant.solver, self.instance.format_ends())?;
        if piece != KNIGHT {
            write!(out, ", {piece}")?;
        }
        k.iter().try_for_each(|k| write!(out, ", k = {k}"))?;
        write!(out, "{} ({})", if closed == Some(true) { ", closed" } else { "" }, self.id)
    }
}

/// A checked answer, or the reason that there is none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub status: Status,
    pub probability: Option<Probability>,
    /// The squares of the tour, or of the path of a solver that gave up.
    pub visited: Option<u64>,
    /// What this answer or a linear-time test shows, so it may be true after `gave_up`.
    pub tour_exists: Option<bool>,
    pub tours: Option<TourCount>,
    pub nodes: Option<u64>,
    pub detail: Cow<'static, str>,
    /// The last square of the tour, or of the path of a solver that gave up. Rows of the first two formats have none.
    pub last_row: Option<u32>,
    pub last_col: Option<u32>,
}

impl Outcome {
    /// Whether the solver had an answer, which a check with more time might confirm.
    pub fn is_unconfirmed(&self) -> bool {
        self.status == Status::GaveUp && self.detail.starts_with(UNCONFIRMED)
    }

    /// The most by which a program's printing may have moved its probability.
    pub fn rounding(&self) -> Option<f64> {
        self.detail.strip_prefix(ROUNDED)?.parse().ok()
    }

    /// Whether an earlier release gave up on this count because it passed 2^64.
    pub fn is_overflowed_count(&self) -> bool {
        self.status == Status::GaveUp && self.detail == "the count does not fit in 64 bits"
    }

    pub fn last_square(&self) -> Option<Square> {
        Some(Square::new(self.last_row?, self.last_col?))
    }

    pub fn with_last_square(self, last: Option<Square>) -> Self {
        Self { last_row: last.map(|last| last.row), last_col: last.map(|last| last.col), ..self }
    }

    /// A status and its reason, with every other cell empty.
    pub fn bare(status: Status, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { status, detail: detail.into(), ..Self::default() }
    }

    /// What a decided case claims, to go into a sentence. A count stands as in the CSV, so that it can be searched for.
    pub fn format_answer(&self) -> String {
        match AnswerSummary::from(self) {
            AnswerSummary::Tours(tours) => format_tours(&tours.to_string()),
            probability @ AnswerSummary::Probability(_) => probability.to_string(),
            _ => if self.status == Status::NoTour { "no tour" } else { "a tour" }.into(),
        }
    }
}

/// One timing, per solve.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sample {
    /// How this solve ended. Only the samples that ended as their case did are its times.
    pub status: Status,
    /// The sample's number, from 0.
    pub repetition: u32,
    pub iterations: u64,
    pub wall_ns: f64,
    pub cpu_ns: f64,
    pub peak_bytes: Option<u64>,
    pub metrics: Cow<'static, str>,
}

impl Sample {
    pub const BLANK: Self = Self {
        status: Status::Solved,
        repetition: 0,
        iterations: 1,
        wall_ns: 0.0,
        cpu_ns: 0.0,
        peak_bytes: None,
        metrics: Cow::Borrowed(""),
    };

    /// Whether the sample timed out with under half of its time on a CPU, so that the machine may be to blame.
    pub fn is_starved(&self) -> bool {
        self.status == Status::Timeout && self.cpu_ns < self.wall_ns / 2.0
    }
}

/// The part of a row that answers the question.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AnswerSummary {
    Nothing,
    /// The number of squares of a path, and the last of them.
    Path(u64, Option<Square>),
    Probability(Box<Probability>),
    Tours(Box<TourCount>),
}

impl From<&Outcome> for AnswerSummary {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome { probability: Some(probability), .. } => Self::Probability(Box::new(probability.clone())),
            Outcome { tours: Some(tours), .. } => Self::Tours(Box::new(tours.clone())),
            Outcome { visited: Some(squares), .. } => Self::Path(*squares, outcome.last_square()),
            _ => Self::Nothing,
        }
    }
}

impl TourCount {
    /// A 64-bit hash of the count, which is the count itself if that fits.
    pub(crate) fn digest(&self) -> u64 {
        self.to_u64().unwrap_or_else(|| xxhash_rust::xxh3::xxh3_64(&self.0.to_bytes_le()))
    }

    /// The nearest double, or infinity.
    pub(crate) fn to_f64(&self) -> f64 {
        self.to_u64().map_or_else(|| self.to_string().parse().unwrap_or(f64::INFINITY), |tours| tours as f64)
    }
}

impl AnswerSummary {
    /// As in `gave_up, 61 visited`.
    pub fn with_status(&self, status: Status) -> String {
        if *self == Self::Nothing { status.name().into() } else { format!("{}, {self}", status.name()) }
    }
}

impl fmt::Display for AnswerSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Nothing => Ok(()),
            Self::Probability(tiny) if tiny.value == 0.0 && tiny.log10.is_finite() => write!(out, "10^{}", tiny.log10),
            Self::Probability(probability) => write!(out, "{:?}", probability.value),
            Self::Path(squares, _) => write!(out, "{} visited", grouped(*squares)),
            Self::Tours(tours) if let Some(tours) = tours.to_u64() => out.write_str(&counted(tours, "tour")),
            Self::Tours(tours) => write!(out, "{tours} tours"),
        }
    }
}

/// A count may have a million digits, so a message leaves out the middle of a long one.
fn format_tours(digits: &str) -> String {
    const DIGITS_AT_EACH_END: usize = 40;
    if digits.len() <= 2 * DIGITS_AT_EACH_END {
        return format!("{digits} tours");
    }
    let head = &digits[..DIGITS_AT_EACH_END];
    let tail = &digits[digits.len() - DIGITS_AT_EACH_END..];
    format!("{head}...{tail} tours ({} digits)", digits.len())
}

/// As in `gave_up, 61 visited, 61 nodes, dead end`.
impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&AnswerSummary::from(self).with_status(self.status))?;
        self.nodes.iter().try_for_each(|&nodes| write!(out, ", {}", counted(nodes, "node")))?;
        if self.detail.is_empty() { Ok(()) } else { write!(out, ", {}", self.detail) }
    }
}
