//! A config's TOML as keys and values that know where they are in the file, so that an error can point at them.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::block::is_duration_key;
use crate::text::{InputError, check_list_commas, input_error, is_grouped, normal_name, parse_integer, unknown};

/// An error in a config, with the range of bytes that it points at.
#[derive(Clone, Debug)]
pub(crate) struct ConfigError {
    pub span: Range<usize>,
    pub cause: InputError,
}

impl ConfigError {
    pub(super) fn at(span: Range<usize>, cause: impl Display) -> Self {
        Self { span, cause: input_error!("{cause}") }
    }
}

pub(super) type Parsed<T> = Result<T, ConfigError>;

/// Where a config, and the things that it names, come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Disk,
    /// The copy in a results folder, which an earlier release may have written.
    Snapshot,
}

/// The spellings that earlier releases accepted, each with its key. Only a saved config may still have them.
const FORMER_KEYS: [(&str, &str); 14] = [
    ("probabilities", "probability"),
    ("tours", "tour"),
    ("counts", "count"),
    ("externals", "external"),
    ("rules", "rule"),
    ("formula", "key"),
    ("environment", "env"),
    ("parameters", "params"),
    ("parameter", "params"),
    ("warm_up", "warmup"),
    ("timelimit", "time_limit"),
    ("nodelimit", "node_limit"),
    ("minsample", "min_sample"),
    ("skipafter", "skip_after"),
];

/// Makes valid TOML of a config that an earlier release accepted, in which a bare `TRUE` or `False` may stand.
pub(super) fn migrate_booleans(text: &str) -> String {
    let mut migrated = text.to_owned();
    let (_, errors) = DeTable::parse_recoverable(text);
    for span in errors.iter().filter_map(toml::de::Error::span) {
        let word = text.get(span.clone()).unwrap_or_default().to_ascii_lowercase();
        if word == "true" || word == "false" {
            migrated.replace_range(span, &word);
        }
    }
    migrated
}

/// Parses the TOML. The root table gets an empty span at the start of the file.
pub(super) fn parse(text: &str) -> Parsed<Spanned<DeValue<'_>>> {
    let table = DeTable::parse(text).map_err(|error| {
        let span = error.span().unwrap_or(0..0);
        let line_start = text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        ConfigError { span, cause: explain_syntax(error.message(), line) }
    })?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

/// Adds the likeliest fix to the TOML parser's message about a line.
fn explain_syntax(message: &str, line: &str) -> InputError {
    let is_duplicate = message.contains("duplicate");
    let value = line.split_once('=').map(|(_, value)| value.split('#').next().unwrap_or(value));
    if let Some(value) = value.filter(|value| !is_duplicate && !value.contains(char::is_alphabetic)) {
        let points = if is_grouped(value.trim(), '.') { parse_integer(value).err() } else { None };
        if let Some(cause) = points.or(check_list_commas(value).err()) {
            return cause;
        }
    }
    let fix = match value {
        _ if line.contains(['“', '”', '‘', '’']) => "; use straight quotes (\"), not curly ones",
        None if is_duplicate => "; write every block with double brackets, as [[tour]]",
        Some(value) if value.contains('\\') => {
            "; put text that has a backslash in single quotes, or write a path with /"
        }
        Some(value) if ["TRUE", "True", "FALSE", "False"].iter().any(|word| value.contains(word)) => {
            "; write true and false in lower case"
        }
        Some(value) if !value.contains(['"', '\'']) && !is_duplicate => {
            "; put text, ranges and durations in quotes, as in n = \"5..8\", and a list in brackets"
        }
        _ => "",
    };
    input_error!("{message}{fix}")
}

/// Any value of a config: a table, a list or a single value.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    node: &'a Spanned<DeValue<'a>>,
    pub origin: Origin,
}

impl<'a> Value<'a> {
    pub fn new(node: &'a Spanned<DeValue<'a>>, origin: Origin) -> Self {
        Self { node, origin }
    }

    pub fn span(self) -> Range<usize> {
        self.node.span()
    }

    pub fn error(self, cause: impl Display) -> ConfigError {
        ConfigError::at(self.span(), cause)
    }

    pub fn is_table(self) -> bool {
        self.node.get_ref().is_table()
    }

    pub fn is_list(self) -> bool {
        self.node.get_ref().is_array()
    }

    pub fn is_number(self) -> bool {
        self.node.get_ref().is_integer() || self.node.get_ref().is_float()
    }

    /// A string, number or boolean as text, so that quotes around a value never matter.
    pub fn text(self) -> Parsed<Cow<'a, str>> {
        Ok(match self.node.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().into(),
            DeValue::Integer(_) => return Err(self.error("write this number in decimal")),
            DeValue::Float(number) => self.ambiguous_thousands().unwrap_or(number.as_str()).into(),
            DeValue::Boolean(truth) => truth.to_string().into(),
            other => return Err(self.error(format!("a single value belongs here, not this {}", other.type_str()))),
        })
    }

    /// For a bare number such as `1.000`, the digits before the point. TOML reads it as 1, but its writer may have
    /// meant a thousand.
    fn ambiguous_thousands(self) -> Option<&'a str> {
        let number = self.node.get_ref().as_float()?.as_str();
        number.strip_suffix(".000").filter(|_| is_grouped(number, '.'))
    }

    /// Warns of each bare number such as `1.000` in this value, at any depth. Durations are exempt, since they often
    /// have decimals.
    pub fn warnings(self) -> Vec<ConfigError> {
        if let Some(units) = self.ambiguous_thousands() {
            return vec![self.error(format!("`{units}.000` is read as {units}; write {units}000 if you meant that"))];
        }
        match self.node.get_ref() {
            DeValue::Array(items) => items.iter().flat_map(|item| Self::new(item, self.origin).warnings()).collect(),
            DeValue::Table(_) => {
                let entries = self.entries().unwrap_or_default().into_iter();
                let counts = entries.filter(|(key, _)| !is_duration_key(key.get_ref()));
                counts.flat_map(|(_, value)| value.warnings()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Reads a single value with `read`, whose error then points at the value.
    pub fn read<T>(self, read: impl FnOnce(&str) -> Result<T, InputError>) -> Parsed<T> {
        read(&self.text()?).map_err(|cause| self.error(cause))
    }

    /// The items of a list, or else the one value.
    pub fn items(self) -> Parsed<Vec<Self>> {
        match self.node.get_ref() {
            DeValue::Array(items) if items.is_empty() => {
                Err(self.error("this list is empty; give a value, or leave the key out"))
            }
            DeValue::Array(items) => Ok(items.iter().map(|item| Self::new(item, self.origin)).collect()),
            _ => Ok(vec![self]),
        }
    }

    /// Reads each of the [items](Self::items) with `read`.
    pub fn read_each<T>(self, mut read: impl FnMut(&str) -> Result<T, InputError>) -> Parsed<Vec<T>> {
        self.items()?.into_iter().map(|item| item.read(&mut read)).collect()
    }

    /// A table's keys as they were written, each with its value.
    pub fn entries(self) -> Parsed<Vec<(Spanned<&'a str>, Self)>> {
        let not_a_table = || self.error("a block belongs here: a line such as [[tour]], then keys");
        let mut entries = Vec::new();
        for (key, value) in self.node.get_ref().as_table().ok_or_else(not_a_table)? {
            entries.push((Spanned::new(key.span(), key.get_ref().as_ref()), Self::new(value, self.origin)));
        }
        entries.sort_by_key(|(key, _)| key.span().start);
        Ok(entries)
    }

    /// The [entries](Self::entries) of a key's table. `example` shows how such a table is written.
    pub fn entries_like(self, key: &str, example: &str) -> Parsed<Vec<(Spanned<&'a str>, Self)>> {
        self.entries().map_err(|_| self.error(format!("`{key}` is a table; write {example}")))
    }

    /// A table's values under every spelling of a key. Nothing is checked, and what is no table has no values.
    pub fn values_of(self, key: &str) -> Vec<Self> {
        let entries = self.entries().unwrap_or_default().into_iter();
        entries.filter(|(typed, _)| is_key(key, typed.get_ref())).map(|(_, value)| value).collect()
    }

    /// Checks that a table has only these `keys`. `misplaced` explains a key that belongs in another table.
    pub fn section(self, keys: &[&'static str], misplaced: impl Fn(&str) -> Option<InputError>) -> Parsed<Section<'a>> {
        let mut values = Vec::new();
        for (entry, value) in self.entries()? {
            let typed = *entry.get_ref();
            let refuse = |cause| Err(ConfigError { span: entry.span(), cause });
            let Some(&key) = keys.iter().find(|key| is_key(key, typed)) else {
                return refuse(misplaced(typed).unwrap_or_else(|| unknown("key", typed, keys)));
            };
            if self.origin == Origin::Disk && is_former_key(key, typed) {
                return refuse(input_error!("unknown key `{typed}`; did you mean `{key}`?"));
            }
            values.push((key, value));
        }
        Ok(Section(values))
    }
}

/// Whether `typed` names this key, in any letter case, in the singular or in a former spelling.
pub(super) fn is_key(key: &str, typed: &str) -> bool {
    let normal = normal_key(typed);
    key == normal || key.strip_suffix('s') == Some(&normal) || is_former_key(key, typed)
}

fn is_former_key(key: &str, typed: &str) -> bool {
    FORMER_KEYS.contains(&(&normal_key(typed), key))
}

fn normal_key(typed: &str) -> String {
    normal_name(typed).replace('-', "_")
}

/// A table whose keys are all known.
pub(super) struct Section<'a>(Vec<(&'static str, Value<'a>)>);

impl<'a> Section<'a> {
    /// The values under every spelling of a key.
    pub fn all(&self, name: &str) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().filter(move |(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// The value of a key, which must not be given in two spellings.
    pub fn get(&self, name: &str) -> Parsed<Option<Value<'a>>> {
        match self.all(name).nth(1) {
            Some(again) => Err(again.error(format!("`{name}` is given twice, in two spellings; keep one"))),
            None => Ok(self.all(name).next()),
        }
    }

    /// Reads a key's single value, if it has one.
    pub fn read<T>(&self, name: &str, read: impl FnOnce(&str) -> Result<T, InputError>) -> Parsed<Option<T>> {
        self.with(name, |value| value.read(read))
    }

    /// Refuses a key, if it is given.
    pub fn refuse(&self, name: &str, cause: impl Display) -> Parsed<()> {
        self.all(name).next().map_or(Ok(()), |value| Err(value.error(cause)))
    }

    /// Reads a key's value if it has one.
    pub fn with<T>(&self, name: &str, read: impl FnOnce(Value<'a>) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(name)?.map(read).transpose()
    }
}

/// Where a formula or a condition stands in the config, so that an error in it can be marked in the config's own line.
pub(super) struct ExpressionSpan {
    span: Range<usize>,
    /// The byte at which the expression begins. It is `None` if the config writes it with escapes, which shift the
    /// offsets.
    text_start: Option<usize>,
}

impl ExpressionSpan {
    pub fn of(value: Value, config: &str) -> Parsed<Self> {
        let span = value.span();
        let text_start = config[span.clone()].find(&*value.text()?).map(|offset| span.start + offset);
        Ok(Self { span, text_start })
    }

    pub fn error(&self, span: &Range<usize>, cause: impl Display) -> ConfigError {
        let span = self.text_start.map_or(self.span.clone(), |start| start + span.start..start + span.end);
        ConfigError::at(span, cause)
    }
}
