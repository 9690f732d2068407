//! The settings that a block may override.

use std::num::NonZeroU32;
use std::time::Duration;

use super::document::{Key, Parsed, Section, is_key};
use crate::case::Limits;
use crate::input::{InputError, normal_name, parse_duration, parse_integer, refusal};
use crate::spell::grouped;

pub(crate) const MAX_REPEATS: u64 = 1_000_000;

const TIME_LIMIT: Key = ("time_limit", &["timelimit"]);
const MIN_SAMPLE: Key = ("min_sample", &["minsample"]);
pub(super) const KEYS: [Key; 5] =
    [("repeats", &["repeat"]), TIME_LIMIT, ("node_limit", &["nodelimit"]), MIN_SAMPLE, ("skip_after", &["skipafter"])];

pub(super) fn is_duration_key(typed: &str) -> bool {
    is_key(&TIME_LIMIT, typed) || is_key(&MIN_SAMPLE, typed)
}

/// How a case is limited and timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Settings {
    pub limits: Limits,
    pub repeats: u32,
    /// Shorter solves run in a batch until a sample is this long.
    pub min_sample: Duration,
    /// After this many sizes in a row at a limit, the larger ones are skipped.
    pub skip_after: Option<NonZeroU32>,
}

impl Default for Settings {
    fn default() -> Self {
        let limits = Limits { time: Duration::from_secs(10), nodes: None };
        Self { limits, repeats: 3, min_sample: Duration::from_micros(50), skip_after: None }
    }
}

impl Settings {
    /// For an answer alone: one solve, and no batch.
    pub fn once(limits: Limits) -> Self {
        Self { limits, repeats: 1, min_sample: Duration::ZERO, skip_after: None }
    }

    pub(super) fn overridden_by(self, section: &Section) -> Parsed<Self> {
        let time = section.with("time_limit", |value| value.read(parse_time_limit))?;
        let nodes = section.with("node_limit", |value| value.read(parse_node_limit))?;
        Ok(Self {
            limits: Limits { time: time.unwrap_or(self.limits.time), nodes: nodes.unwrap_or(self.limits.nodes) },
            repeats: section.with("repeats", |value| value.read(parse_repeats))?.unwrap_or(self.repeats),
            min_sample: section.with("min_sample", |value| value.read(parse_duration))?.unwrap_or(self.min_sample),
            skip_after: section.with("skip_after", |value| value.read(parse_skip_after))?.unwrap_or(self.skip_after),
        })
    }

    /// About the longest that a case can take: each sample all but reaching the time limit.
    pub fn worst_seconds(self) -> f64 {
        self.limits.time.max(self.min_sample).as_secs_f64() * f64::from(self.repeats)
    }

    /// The larger of each setting, for a case that two blocks name.
    pub fn larger(self, other: Self) -> Self {
        let nodes = self.limits.nodes.zip(other.limits.nodes).map(|(one, other)| one.max(other));
        Self {
            limits: Limits { time: self.limits.time.max(other.limits.time), nodes },
            repeats: self.repeats.max(other.repeats),
            min_sample: self.min_sample.max(other.min_sample),
            skip_after: self.skip_after.zip(other.skip_after).map(|(one, other)| one.max(other)),
        }
    }
}

pub(crate) fn parse_time_limit(text: &str) -> Result<Duration, InputError> {
    match parse_duration(text)? {
        Duration::ZERO => Err(refusal!("a time limit of 0 lets nothing run; give a longer one, such as 10s")),
        limit => Ok(limit),
    }
}

pub(crate) fn parse_node_limit(text: &str) -> Result<Option<u64>, InputError> {
    if normal_name(text) == "none" {
        return Ok(None);
    }
    match parse_integer(text)? {
        0 => Err(refusal!("a node limit of 0 lets nothing run; give one from 1 up, or \"none\"")),
        limit => Ok(Some(limit)),
    }
}

fn parse_skip_after(text: &str) -> Result<Option<NonZeroU32>, InputError> {
    if ["none", "never", "false"].contains(&normal_name(text).as_str()) {
        return Ok(None);
    }
    let sizes = NonZeroU32::new(parse_integer(text)?.try_into().unwrap_or(u32::MAX));
    sizes
        .map(Some)
        .ok_or_else(|| refusal!("skipping after 0 sizes would run nothing; give a number from 1 up, or \"none\""))
}

fn parse_repeats(text: &str) -> Result<u32, InputError> {
    match parse_integer(text)? {
        0 => Err(refusal!("`repeats` is the number of timed samples; give one from 1 up")),
        repeats @ ..=MAX_REPEATS => Ok(repeats as u32),
        _ => Err(refusal!("`{text}` is past the limit of {} repeats", grouped(MAX_REPEATS))),
    }
}
