//! What a program prints, as an answer.

use std::time::Duration;

use serde::Deserialize;

use super::session::one_line;
use crate::answer::{Answer, Path};
use crate::board::Square;
use crate::case::Task;
use crate::check::check_path;

const SHOWN_BYTES: usize = 60;
const KEPT_DETAIL_BYTES: usize = 200;

/// Other keys are the program's own business. Numbers are doubles, since many languages print no other kind.
#[derive(Deserialize)]
pub(super) struct Reply {
    status: Option<Claim>,
    path: Option<Vec<[f64; 2]>>,
    probability: Option<f64>,
    detail: Option<String>,
    nodes: Option<f64>,
    elapsed_ns: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Claim {
    Solved,
    NoTour,
    GaveUp,
    Unsupported,
}

/// Why a reply holds no [`Answer`].
pub(super) enum Flaw {
    Garbled(String),
    /// The first bad move of a path that no [`Path`] can hold.
    Illegal(String),
}

impl Reply {
    pub fn parse(stdout: &[u8]) -> Result<Self, Flaw> {
        let text = stdout.strip_prefix("\u{feff}".as_bytes()).unwrap_or(stdout).trim_ascii();
        let garbled = |fault: &str| Flaw::Garbled(format!("{fault}; it printed `{}`", excerpt(text, SHOWN_BYTES)));
        let reply: Self = match text {
            [] => return Err(Flaw::Garbled("the program printed nothing".into())),
            [b'{', ..] => serde_json::from_slice(text).map_err(|fault| {
                garbled(&format!(
                    "the reply is malformed: {}",
                    excerpt(fault.to_string().as_bytes(), KEPT_DETAIL_BYTES)
                ))
            })?,
            _ => return Err(garbled("the reply must be one JSON object, with all other output on stderr")),
        };
        if reply.nodes.iter().chain(&reply.elapsed_ns).any(|number| *number < 0.0) {
            return Err(garbled("the reply's `nodes` and `elapsed_ns` cannot be negative"));
        }
        Ok(reply)
    }

    pub fn nodes(&self) -> u64 {
        self.nodes.unwrap_or(0.0) as u64
    }

    pub fn elapsed(&self) -> Option<Duration> {
        self.elapsed_ns.map(|nanos| Duration::from_nanos(nanos.round() as u64))
    }

    pub fn answer(self, task: &Task) -> Result<Answer, Flaw> {
        let detail = self.detail.map(|detail| excerpt(detail.as_bytes(), KEPT_DETAIL_BYTES));
        let path = self.path.filter(|path| !path.is_empty() || matches!(self.status, None | Some(Claim::Solved)));
        let path = path.map(|places| to_path(&places, task)).transpose()?;
        Ok(match (self.status.unwrap_or(Claim::Solved), path, self.probability) {
            (Claim::Solved, Some(path), None) => Answer::Tour(path),
            // Adding 0 turns -0 into 0.
            (Claim::Solved, None, Some(probability)) => Answer::Probability((probability + 0.0).into()),
            // No such claim reaches a row unless the referee bears it out.
            (Claim::NoTour, None, None) => Answer::NoTour(detail.map_or("confirmed by auto".into(), Into::into)),
            (Claim::GaveUp, path, None) => Answer::GaveUp(path, detail.unwrap_or_default().into()),
            (Claim::Unsupported, None, None) => Answer::Unsupported(detail.unwrap_or_default().into()),
            _ => {
                return Err(Flaw::Garbled("the reply must hold just one of `path`, `probability` and `status`".into()));
            }
        })
    }
}

fn to_path(places: &[[f64; 2]], task: &Task) -> Result<Path, Flaw> {
    let index = |number: f64| Some(number as u32).filter(|&index| f64::from(index) == number);
    let squares: Vec<Square> =
        places.iter().map_while(|&[row, col]| Some(Square::new(index(row)?, index(col)?))).collect();
    let (number, last, path) = (squares.len(), squares.last().copied(), Path::from(squares));
    let Some(stray) = places.get(number) else { return Ok(path) };
    let [row, col] = stray.map(|number| format!("{number:?}").trim_end_matches(".0").to_owned());
    Err(Flaw::Illegal(match last {
        None => format!("the path begins on ({row}, {col}), not on the start {}", task.start),
        Some(from) => check_path(task.board, task.start, &path)
            .err()
            .unwrap_or_else(|| format!("move {number}, {from} to ({row}, {col}), leaves the board")),
    }))
}

fn excerpt(text: &[u8], most_bytes: usize) -> String {
    if text.len() > most_bytes { one_line(&text[..most_bytes]) + "..." } else { one_line(text) }
}
