//! A block of a config, such as `[[tour]]`: its axes, its `where` and its settings.

use std::hash::Hash;
use std::num::NonZeroU32;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::document::{ConfigError, ExpressionSpan, Origin, Parsed, Section, Value, is_key};
use super::range::{IntRange, Integers, decimal_range};
use super::resolver::Resolver;
use super::solvers::{ParamAxis, SolverAxes};
use crate::board::{BoardName, End, Legend, Mask, MoveOrder, Piece, Shape, Sides, Start};
use crate::runner::{CaseSettings, SolverHandle};
use crate::solver::expr::{ExprError, Filter};
use crate::solver::{Limits, MAX_SEED, Problem, check_k};
use crate::text::{
    InputError, bail, ensure, grouped, input_error, is_number, normal_name, parse_duration, parse_integer,
    parse_within, unknown,
};

pub(super) const AXES: [&str; 16] = [
    "pieces",
    "n",
    "m",
    "k",
    "boards",
    "square_marks",
    "shapes",
    "starts",
    "solvers",
    "params",
    "orders",
    "seeds",
    "board_seeds",
    "closed",
    "ends",
    "where",
];
pub(super) const SETTINGS: [&str; 5] = ["repeats", "time_limit", "node_limit", "min_sample", "skip_after"];

/// A block of a config. Its cases are all the combinations of the values of its axes.
pub(crate) struct Block {
    pub problem: Problem,
    /// Where the block begins in the config.
    pub span: Range<usize>,
    pub pieces: Vec<Piece>,
    pub shapes: Vec<Shape>,
    pub sizes: Sizes,
    pub board_seeds: Integers,
    pub starts: Vec<Start>,
    /// The numbers of moves of a probability block. Other blocks have just 0.
    pub ks: Integers,
    pub closed: Vec<bool>,
    /// The ends of the open tours. If `all` is among them, single squares are left out, since `all` covers them.
    pub ends: Vec<End>,
    /// Every solver at every setting of its parameters.
    pub solvers: Vec<SolverHandle>,
    /// The solvers' names as the config lists them, before `params` multiplies them.
    pub solver_names: Vec<String>,
    pub params: Vec<ParamAxis>,
    /// The move orders, as their [ranks](crate::board::MoveOrder::rank).
    pub orders: Integers,
    pub seeds: Integers,
    pub filter: Option<Condition>,
    pub settings: CaseSettings,
    /// The keys that were given but multiply no case.
    pub idle_keys: Vec<&'static str>,
}

/// The board sizes of a block, from `m` and `n` or from `boards`.
pub(crate) enum Sizes {
    /// Each of `m` rows by each of `n` columns, or n by n without `m`.
    Product {
        m: Option<Integers>,
        n: Integers,
    },
    Listed(Vec<ListedBoard>),
}

/// An item of `boards`.
#[derive(Clone)]
pub(crate) enum ListedBoard {
    Sides(Sides),
    Mask(Arc<Mask>),
}

impl Block {
    pub(super) fn parse(
        problem: Problem,
        block: Value,
        outer: CaseSettings,
        resolver: &mut Resolver,
        config: &str,
    ) -> Parsed<Self> {
        let inapplicable: &[&str] = if problem == Problem::Probability { &["closed", "ends"] } else { &["k"] };
        let keys: Vec<_> = AXES.into_iter().chain(SETTINGS).filter(|key| !inapplicable.contains(key)).collect();
        let section = block.section(&keys, |key| {
            let is_inapplicable = inapplicable.iter().any(|inapplicable| is_key(inapplicable, key));
            is_inapplicable.then(|| input_error!("`{key}` does not apply to a [[{problem}]] block; remove it"))
        })?;
        let starts = section.with("starts", |value| parse_starts(value, problem))?.unwrap_or(vec![Start::Corner]);
        let mut ends = section.with("ends", parse_squares)?.unwrap_or(vec![End::Any]);
        if ends.contains(&End::All) {
            ends.retain(|end| matches!(end, End::All | End::Any));
        }
        let square_marks = section.read("square_marks", str::parse)?;
        let legend = Legend::new(square_marks.or(resolver.square_marks.clone()), &starts, &ends);
        let filter = section.with("where", |value| Condition::parse(value, problem, config))?;
        let ks = match section.with("k", |value| integers(value, check_k))? {
            None if problem == Problem::Probability => {
                Err(block.error("this block lacks `k`, the number of moves; add, say, k = \"1..10\""))?
            }
            ks => ks.unwrap_or_else(Integers::zero),
        };
        let seeds = |key| Ok(section.with(key, |value| integers(value, check_seed))?.unwrap_or_else(Integers::zero));
        let SolverAxes { names: solver_names, params, solvers } =
            SolverAxes::parse(block, &section, problem, resolver)?;
        let shapes = section.with("shapes", |value| each_name(value, shapes_of))?;
        let mut parsed = Self {
            problem,
            span: block.span(),
            pieces: section.with("pieces", parse_pieces)?.unwrap_or(vec![Piece::KNIGHT.clone()]),
            shapes: shapes.map_or(vec![Shape::Rect], |lists| unique(lists.concat())),
            sizes: parse_sizes(block, &section, filter.is_some(), &legend, resolver)?,
            board_seeds: seeds("board_seeds")?,
            starts,
            ends,
            ks,
            closed: section.with("closed", parse_closed)?.unwrap_or(vec![false]),
            solvers,
            solver_names,
            params,
            orders: section.with("orders", parse_orders)?.unwrap_or(Integers(vec![rank_of(MoveOrder::READING)])),
            seeds: seeds("seeds")?,
            filter,
            settings: outer.overridden_by(&section)?,
            idle_keys: Vec::new(),
        };
        parsed.idle_keys = parsed.unused_axes().filter(|key| section.all(key).next().is_some()).collect();
        Ok(parsed)
    }

    /// An error that points at this block.
    pub fn error(&self, cause: impl std::fmt::Display) -> ConfigError {
        ConfigError::at(self.span.clone(), cause)
    }

    /// The keys whose values multiply no case.
    pub fn unused_axes(&self) -> impl Iterator<Item = &'static str> {
        let has_holes = self.shapes.iter().any(|shape| shape.is_seeded());
        let has_orders = self.pieces.iter().any(Piece::has_orders);
        let used = [
            ("shapes", self.uses_shapes()),
            ("square_marks", self.has_listed(|one| matches!(one, ListedBoard::Mask(_)))),
            ("board_seeds", self.starts.contains(&Start::Random) || (self.uses_shapes() && has_holes)),
            ("ends", self.closed.contains(&false)),
            ("orders", has_orders && self.solvers.iter().any(|solver| solver.about.ordered)),
            ("seeds", self.solvers.iter().any(|solver| solver.about.seeded)),
        ];
        used.into_iter().filter(|(_, used)| !used).map(|(key, _)| key)
    }

    /// Whether some board is given by its sides. `shapes` does not apply to a mask.
    fn uses_shapes(&self) -> bool {
        matches!(self.sizes, Sizes::Product { .. }) || self.has_listed(|one| matches!(one, ListedBoard::Sides(_)))
    }

    fn has_listed(&self, test: impl Fn(&ListedBoard) -> bool) -> bool {
        matches!(&self.sizes, Sizes::Listed(all) if all.iter().any(test))
    }
}

/// The most shapes that one range may give.
const MAX_SHAPES: usize = 100_000;

/// Keeps the first of equal values, in the order given.
fn unique<T: Clone + Eq + Hash>(values: Vec<T>) -> Vec<T> {
    values.into_iter().unique().collect()
}

/// Reads a list of names, also where one string holds several between commas.
fn each_name<T>(value: Value, read: impl Fn(&str) -> Result<T, InputError>) -> Parsed<Vec<T>> {
    let lists = value.read_each(|text| split_names(text).into_iter().map(&read).collect::<Result<Vec<T>, _>>())?;
    Ok(lists.into_iter().flatten().collect())
}

/// Splits a list of names at its commas. A comma inside a number, as in `holes:0,05`, stays, so that the reader of that
/// number can explain the mistake.
pub(super) fn split_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut start = 0;
    for (comma, _) in text.match_indices(',') {
        let argument = text[start..comma].rsplit_once([':', '=']).map(|(_, argument)| argument.replace(',', ""));
        let next = text[comma + 1..].split([',', '%', '@']).next().unwrap_or_default();
        let is_in_number = argument.is_some_and(|argument| is_number(&argument)) && is_number(next);
        if !is_in_number {
            names.push(&text[start..comma]);
            start = comma + 1;
        }
    }
    names.push(&text[start..]);
    names
}

/// Reads an axis of integers. `check` sees only the first and last value of each range.
fn integers(value: Value, check: impl Fn(u64) -> Result<u64, InputError>) -> Parsed<Integers> {
    let checked = |text: &str| {
        let Integers(ranges) = text.parse()?;
        for range in &ranges {
            check(range.first())?;
            check(range.last())?;
        }
        Ok(ranges)
    };
    Ok(Integers(value.read_each(checked)?.concat()))
}

pub(crate) fn check_seed(seed: u64) -> Result<u64, InputError> {
    ensure!(seed <= MAX_SEED, "seed {seed} is past the limit of {MAX_SEED} (2^53 - 1)");
    Ok(seed)
}

fn parse_sizes(
    block: Value,
    section: &Section,
    filtered: bool,
    legend: &Legend,
    resolver: &mut Resolver,
) -> Parsed<Sizes> {
    // A side that is too long is not refused here, since `where` may drop it.
    let check_side = |side| {
        ensure!(side > 0, "a board with a side of 0 has no square; give sides from 1 up");
        Ok(side)
    };
    let side = |value| integers(value, check_side);
    match (section.get("boards")?, section.get("m")?, section.get("n")?) {
        (Some(boards), None, None) => {
            let mut listed = Vec::new();
            for item in boards.items()? {
                match item.read(str::parse)? {
                    BoardName::Sides(sides) => listed.push(ListedBoard::Sides(sides)),
                    BoardName::File(path) => {
                        let found = resolver.masks.find(&path, legend).map_err(|cause| item.error(cause))?;
                        listed.extend(found.into_iter().map(ListedBoard::Mask));
                    }
                }
            }
            Ok(Sizes::Listed(listed))
        }
        (Some(boards), ..) => Err(boards.error("`boards` stands in place of `m` and `n`; keep one or the other")),
        (None, rows, Some(cols)) => {
            let m = rows.map(side).transpose()?;
            let n = side(cols)?;
            // A `where` may drop the largest board, so in that case the planner checks the boards that are left.
            if !filtered {
                Sides::new(m.as_ref().unwrap_or(&n).largest(), n.largest()).map_err(|cause| cols.error(cause))?;
            }
            Ok(Sizes::Product { m, n })
        }
        (None, _, None) => Err(block.error("this block lacks `n` or `boards`; add, say, n = \"5..8\"")),
    }
}

/// Reads one shape, or a shape for each number of a range, as in `holes:0%..30% step 2%`.
fn shapes_of(text: &str) -> Result<Vec<Shape>, InputError> {
    let (name, argument) = text.split_once(':').unwrap_or((text, ""));
    let Some(numbers) = decimal_range(argument, MAX_SHAPES + 1)? else { return Ok(vec![text.parse()?]) };
    if numbers.len() > MAX_SHAPES {
        bail!("`{text}` is past the limit of {} shapes; give a larger step", grouped(MAX_SHAPES));
    }
    numbers.iter().map(|number| format!("{name}:{number}").parse()).collect()
}

fn parse_pieces(value: Value) -> Parsed<Vec<Piece>> {
    // A piece never contains a comma, so `1:2,0:3` is two pieces. `split_names` would take `2,0` for a number.
    let lists = value.read_each(|text| text.split(',').map(str::parse).collect::<Result<Vec<Piece>, _>>())?;
    Ok(unique(lists.concat()))
}

fn parse_starts(value: Value, problem: Problem) -> Parsed<Vec<Start>> {
    let starts = parse_squares(value)?;
    if problem == Problem::Probability && starts.contains(&Start::Any) {
        return Err(value.error("a probability depends on its start; give \"all\" for one from each square"));
    }
    Ok(starts)
}

/// Reads `starts` or `ends`.
fn parse_squares<T: FromStr<Err = InputError> + Clone + Eq + Hash>(value: Value) -> Parsed<Vec<T>> {
    let items = value.items()?;
    // A number alone is no start, so a list of numbers such as `[2, 3]` can only be one square.
    if items.iter().all(|item| item.is_number()) {
        return Ok(vec![parse_square(value)?]);
    }
    let square = |item: Value| if item.is_list() { parse_square(item) } else { item.read(str::parse) };
    Ok(unique(items.into_iter().map(square).collect::<Parsed<Vec<T>>>()?))
}

fn parse_square<T: FromStr<Err = InputError>>(pair: Value) -> Parsed<T> {
    let [row, col] = pair.items()?[..] else {
        return Err(pair.error("a square is a row and a column; write several as [[2, 3], [4, 5]]"));
    };
    format!("{},{}", row.text()?, col.text()?).parse().map_err(|cause| pair.error(cause))
}

fn parse_closed(value: Value) -> Parsed<Vec<bool>> {
    let truths = |text: &str| match normal_name(text).as_str() {
        "true" => Ok(vec![true]),
        "false" => Ok(vec![false]),
        "both" => Ok(vec![false, true]),
        // Earlier releases accepted these words too.
        word @ ("yes" | "1" | "no" | "0") if value.origin == Origin::Snapshot => Ok(vec![matches!(word, "yes" | "1")]),
        _ => Err(unknown("value of `closed`", text, &["true", "false", "both"])),
    };
    Ok(unique(value.read_each(truths)?.concat()))
}

fn parse_orders(value: Value) -> Parsed<Integers> {
    let ranks = |text: &str| match normal_name(text).as_str() {
        "all" => Ok(IntRange::below(MoveOrder::COUNT.into())),
        _ => text.parse().map(rank_of),
    };
    Ok(Integers(unique(each_name(value, ranks)?)))
}

fn rank_of(order: MoveOrder) -> IntRange {
    u64::from(order.rank()).into()
}

const VARIABLES: [&str; 4] = ["m", "n", "squares", "k"];
const SQUARES_INDEX: usize = 2;
const K_INDEX: usize = 3;

/// A block's `where`: a condition over `m`, `n`, `squares` and, in a probability block, `k`.
pub(crate) struct Condition {
    filter: Filter,
    pub text: String,
    pub reads_squares: bool,
    pub reads_k: bool,
    position: ExpressionSpan,
}

impl Condition {
    fn parse(value: Value, problem: Problem, config: &str) -> Parsed<Self> {
        let variables = if problem == Problem::Probability { &VARIABLES[..] } else { &VARIABLES[..K_INDEX] };
        let text = value.text()?;
        let position = ExpressionSpan::of(value, config)?;
        let filter = Filter::parse(&text, variables).map_err(|error| position.error(&error.span, error.cause))?;
        let (reads_squares, reads_k) = (filter.reads(SQUARES_INDEX), filter.reads(K_INDEX));
        Ok(Self { reads_squares, reads_k, filter, text: text.to_lowercase(), position })
    }

    pub fn holds(&self, m: u64, n: u64, squares: u64, k: u64) -> Result<bool, ConfigError> {
        let verdict = self.filter.holds(&[m, n, squares, k].map(i128::from));
        verdict.map_err(|ExprError { span, cause }| self.position.error(&span, format!("on {m}x{n}, {cause}")))
    }
}

pub(crate) const MAX_REPEATS: u64 = 1_000_000;

pub(super) fn is_duration_key(typed: &str) -> bool {
    is_key("time_limit", typed) || is_key("min_sample", typed)
}

impl CaseSettings {
    /// These settings, with any that the section gives in their place.
    pub(super) fn overridden_by(self, section: &Section) -> Parsed<Self> {
        let time = section.read("time_limit", parse_time_limit)?;
        let nodes = section.read("node_limit", parse_node_limit)?;
        let repeats = section.read("repeats", |text| parse_within(text, 1..=MAX_REPEATS, "repeats"))?;
        Ok(Self {
            limits: Limits { time: time.unwrap_or(self.limits.time), nodes: nodes.unwrap_or(self.limits.nodes) },
            repeats: repeats.unwrap_or(self.repeats),
            min_sample: section.read("min_sample", parse_duration)?.unwrap_or(self.min_sample),
            skip_after: section.with("skip_after", parse_skip_after)?.unwrap_or(self.skip_after),
        })
    }
}

pub(crate) fn parse_time_limit(text: &str) -> Result<Duration, InputError> {
    match parse_duration(text)? {
        Duration::ZERO => Err(input_error!("a time limit of 0 lets nothing run; give a longer one, such as 10s")),
        limit => Ok(limit),
    }
}

pub(crate) fn parse_node_limit(text: &str) -> Result<Option<u64>, InputError> {
    if normal_name(text) == "none" {
        return Ok(None);
    }
    parse_within(text, 1..=u64::MAX, "nodes").map(Some)
}

fn parse_skip_after(value: Value) -> Parsed<Option<NonZeroU32>> {
    match normal_name(&value.text()?).as_str() {
        "none" => Ok(None),
        // Earlier releases accepted these words too.
        "never" | "false" if value.origin == Origin::Snapshot => Ok(None),
        "never" | "false" => Err(value.error("`skip_after` is a number of sizes, or \"none\"")),
        _ => match value.read(parse_integer)?.try_into().unwrap_or(u32::MAX) {
            0 => Err(value.error("skipping after 0 sizes would run nothing; give a number from 1 up, or \"none\"")),
            sizes => Ok(NonZeroU32::new(sizes)),
        },
    }
}
