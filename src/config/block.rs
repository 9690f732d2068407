//! A block of a config: a problem and its axes.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::document::{Key, Parsed, Section, Value, is_key};
use super::params::ParamAxis;
use super::solvers::SolverAxes;
use super::{Contender, Fault, IntRange, Integers, Names, Settings, Where, params, settings};
use crate::board::{BoardName, Mask, MoveOrder, Shape, Sides, Start};
use crate::case::{MAX_K, MAX_SEED, Problem};
use crate::input::{InputError, is_number, normal_name, refusal, unknown};
use crate::spell::grouped;

pub(super) const AXES: [Key; 13] = [
    ("n", &[]),
    ("m", &[]),
    ("k", &[]),
    ("boards", &["board"]),
    ("shapes", &["shape"]),
    ("starts", &["start"]),
    ("solvers", &["solver"]),
    params::KEY,
    ("orders", &["order"]),
    ("seeds", &["seed"]),
    ("board_seeds", &["board_seed"]),
    ("closed", &[]),
    ("where", &[]),
];

/// The product of its axes.
pub(crate) struct Block {
    pub problem: Problem,
    /// Where the block begins in the config.
    pub span: Range<usize>,
    pub shapes: Vec<Shape>,
    pub sizes: Sizes,
    pub board_seeds: Integers,
    pub starts: Vec<Start>,
    /// Just 0 but for a probability.
    pub ks: Integers,
    pub closed: Vec<bool>,
    /// Each at one setting of its parameters.
    pub solvers: Vec<Contender>,
    /// As listed, before `params` multiplies them.
    pub solver_names: Vec<String>,
    pub params: Vec<ParamAxis>,
    /// By their [ranks](MoveOrder::rank).
    pub orders: Integers,
    pub seeds: Integers,
    pub filter: Option<Where>,
    pub settings: Settings,
    /// The keys that were given but multiply no case.
    pub idle_keys: Vec<&'static str>,
}

pub(crate) enum Sizes {
    /// Each of `m` rows by each of `n` columns, or n by n without `m`.
    Product {
        m: Option<Integers>,
        n: Integers,
    },
    Listed(Vec<Listed>),
}

/// An item of `boards`.
#[derive(Clone)]
pub(crate) enum Listed {
    Sides(Sides),
    Mask(Arc<Mask>),
}

impl Block {
    pub(super) fn parse(
        problem: Problem,
        block: Value,
        outer: Settings,
        names: &mut Names,
        config: &str,
    ) -> Parsed<Self> {
        let foreign = if problem == Problem::Probability { "closed" } else { "k" };
        let keys: Vec<Key> = AXES.into_iter().filter(|key| !is_key(key, foreign)).chain(settings::KEYS).collect();
        let section = block.section(&keys, |key| {
            (key == foreign).then(|| refusal!("`{key}` does not apply to a [[{problem}]] block; remove it"))
        })?;
        let filter = section.with("where", |value| Where::parse(value, problem, config))?;
        let ks = match section.with("k", |value| integers(value, check_k))? {
            None if problem == Problem::Probability => {
                return Err(block.fault(refusal!("this block lacks `k`, the number of moves; add, say, k = \"1..10\"")));
            }
            ks => ks.unwrap_or_else(Integers::zero),
        };
        let seeds = |key| Ok(section.with(key, |value| integers(value, check_seed))?.unwrap_or_else(Integers::zero));
        let SolverAxes { names: solver_names, params, contenders } =
            SolverAxes::parse(block, &section, problem, names)?;
        let mut parsed = Self {
            problem,
            span: block.span(),
            shapes: distinct(
                section.with("shapes", |value| each_name(value, str::parse))?.unwrap_or(vec![Shape::Rect]),
            ),
            sizes: parse_sizes(block, &section, filter.is_some(), names)?,
            board_seeds: seeds("board_seeds")?,
            starts: distinct(section.with("starts", parse_starts)?.unwrap_or(vec![Start::Corner])),
            ks,
            closed: distinct(
                section.with("closed", |value| value.read_each(parse_closed))?.map_or(vec![false], |all| all.concat()),
            ),
            solvers: contenders,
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

    pub fn fault(&self, cause: InputError) -> Fault {
        Fault { span: self.span.clone(), cause }
    }

    /// The keys whose values multiply no case.
    pub fn unused_axes(&self) -> impl Iterator<Item = &'static str> {
        let used = [
            ("shapes", self.uses_shapes()),
            ("board_seeds", self.uses_board_seeds()),
            ("orders", self.solvers.iter().any(|solver| solver.about.ordered)),
            ("seeds", self.solvers.iter().any(|solver| solver.about.seeded)),
        ];
        used.into_iter().filter(|(_, used)| !used).map(|(key, _)| key)
    }

    pub fn uses_board_seeds(&self) -> bool {
        let has_holes = self.uses_shapes() && self.shapes.iter().any(|shape| shape.is_seeded());
        has_holes || self.starts.contains(&Start::Random)
    }

    /// A mask has its own shape.
    fn uses_shapes(&self) -> bool {
        match &self.sizes {
            Sizes::Product { .. } => true,
            Sizes::Listed(all) => all.iter().any(|one| matches!(one, Listed::Sides(_))),
        }
    }
}

fn distinct<T: Copy + Eq + Hash>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    values.into_iter().filter(|value| seen.insert(*value)).collect()
}

/// Reads a list of names, also where one string holds several between commas.
fn each_name<T>(value: Value, read: impl Fn(&str) -> Result<T, InputError>) -> Parsed<Vec<T>> {
    let lists = value.read_each(|text| split_names(text).into_iter().map(&read).collect::<Result<Vec<T>, _>>())?;
    Ok(lists.into_iter().flatten().collect())
}

/// Splits at commas, but for one inside a number, as in `holes:0,05`, which that number's reader explains.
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

pub(crate) fn check_k(k: u64) -> Result<u64, InputError> {
    if k <= MAX_K { Ok(k) } else { Err(refusal!("k = {k} is past the limit of {} moves", grouped(MAX_K))) }
}

pub(crate) fn check_seed(seed: u64) -> Result<u64, InputError> {
    if seed <= MAX_SEED { Ok(seed) } else { Err(refusal!("seed {seed} is past the limit of {MAX_SEED} (2^53 - 1)")) }
}

fn parse_sizes(block: Value, section: &Section, filtered: bool, names: &mut Names) -> Parsed<Sizes> {
    let side = |value| integers(value, |side| Sides::new(side.min(1), 1).map(|_| side));
    match (section.get("boards")?, section.get("m")?, section.get("n")?) {
        (Some(boards), None, None) => {
            let listed = boards.read_each(|text| match text.parse()? {
                BoardName::Sides(sides) => Ok(Listed::Sides(sides)),
                BoardName::File(path) => names.mask(&path).map(Listed::Mask),
            });
            listed.map(Sizes::Listed)
        }
        (Some(boards), ..) => {
            Err(boards.fault(refusal!("`boards` stands in place of `m` and `n`; keep one or the other")))
        }
        (None, rows, Some(cols)) => {
            let (m, n) = (rows.map(side).transpose()?, side(cols)?);
            // A filter may drop the largest board; the plan then judges those that are left.
            if !filtered {
                Sides::new(m.as_ref().unwrap_or(&n).largest(), n.largest()).map_err(|cause| cols.fault(cause))?;
            }
            Ok(Sizes::Product { m, n })
        }
        (None, _, None) => Err(block.fault(refusal!("this block lacks `n` or `boards`; add, say, n = \"5..8\""))),
    }
}

fn parse_starts(value: Value) -> Parsed<Vec<Start>> {
    let square = |pair: Value| match pair.items()?[..] {
        [row, col] => format!("{},{}", row.text()?, col.text()?).parse().map_err(|cause| pair.fault(cause)),
        _ => Err(pair.fault(refusal!("a square is a row and a column; write several as [[2, 3], [4, 5]]"))),
    };
    let items = value.items()?;
    // Bare numbers name no start, so together they can only be one square.
    if items.iter().all(|item| item.is_number()) {
        return Ok(vec![square(value)?]);
    }
    items
        .into_iter()
        .map(|item| if item.0.get_ref().is_array() { square(item) } else { item.read(str::parse) })
        .collect()
}

fn parse_closed(text: &str) -> Result<&'static [bool], InputError> {
    match normal_name(text).as_str() {
        "true" | "yes" | "1" => Ok(&[true]),
        "false" | "no" | "0" => Ok(&[false]),
        "both" => Ok(&[false, true]),
        _ => Err(unknown("value of `closed`", text, &["true", "false", "both"])),
    }
}

fn parse_orders(value: Value) -> Parsed<Integers> {
    let ranks = |text: &str| match normal_name(text).as_str() {
        "all" => Ok(IntRange::below(MoveOrder::COUNT.into())),
        _ => text.parse().map(rank_of),
    };
    Ok(Integers(distinct(each_name(value, ranks)?)))
}

fn rank_of(order: MoveOrder) -> IntRange {
    u64::from(order.rank()).into()
}
