//! A config's TOML as keys and values that know their place in the file.

use std::borrow::Cow;
use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::input::{InputError, normal_name, refusal, unknown};

/// A mistake, and the bytes of the config that hold it.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub span: Range<usize>,
    pub cause: InputError,
}

pub(super) type Parsed<T> = Result<T, Fault>;

/// A key's name, and the other names that people give it.
pub(super) type Key = (&'static str, &'static [&'static str]);

/// Lowers a bare `TRUE` or `False`, which TOML refuses though the CSVs spell it so. No byte moves.
pub(super) fn lower_booleans(text: &str) -> String {
    let mut lowered = text.to_owned();
    for span in DeTable::parse_recoverable(text).1.iter().filter_map(toml::de::Error::span) {
        let word = text.get(span.clone()).unwrap_or_default().to_ascii_lowercase();
        if word == "true" || word == "false" {
            lowered.replace_range(span, &word);
        }
    }
    lowered
}

pub(super) fn parse(text: &str) -> Parsed<Spanned<DeValue<'_>>> {
    let table = DeTable::parse(text).map_err(|error| {
        let span = error.span().unwrap_or(0..0);
        let line_start = text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let fix = match line.split_once('=') {
            _ if line.contains(['“', '”', '‘', '’']) => "; use straight quotes (\"), not curly ones",
            None if error.message().contains("duplicate") => "; write every block with double brackets, as [[tour]]",
            Some((_, value)) if value.contains('\\') => "; write a path with / or in single quotes",
            Some((_, value)) if !value.contains(['"', '\'']) && !error.message().contains("duplicate") => {
                "; put text, ranges and durations in quotes, as in n = \"5..8\", and a list in brackets"
            }
            _ => "",
        };
        Fault { span, cause: refusal!("{}{fix}", error.message()) }
    })?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a>(pub &'a Spanned<DeValue<'a>>);

impl<'a> Value<'a> {
    pub fn span(self) -> Range<usize> {
        self.0.span()
    }

    pub fn fault(self, cause: InputError) -> Fault {
        Fault { span: self.span(), cause }
    }

    pub fn is_number(self) -> bool {
        self.0.get_ref().is_integer() || self.0.get_ref().is_float()
    }

    /// A string, number or boolean as text, so that quotes around a value never matter.
    pub fn text(self) -> Parsed<Cow<'a, str>> {
        Ok(match self.0.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().into(),
            DeValue::Integer(_) => return Err(self.fault(refusal!("write this number in decimal"))),
            DeValue::Float(number) => number.as_str().into(),
            DeValue::Boolean(truth) => truth.to_string().into(),
            other => return Err(self.fault(refusal!("a single value belongs here, not this {}", other.type_str()))),
        })
    }

    pub fn read<T>(self, read: impl FnOnce(&str) -> Result<T, InputError>) -> Parsed<T> {
        read(&self.text()?).map_err(|cause| self.fault(cause))
    }

    /// The items of a list, or else the one value.
    pub fn items(self) -> Parsed<Vec<Self>> {
        match self.0.get_ref() {
            DeValue::Array(items) if items.is_empty() => {
                Err(self.fault(refusal!("this list is empty; give a value, or leave the key out")))
            }
            DeValue::Array(items) => Ok(items.iter().map(Self).collect()),
            _ => Ok(vec![self]),
        }
    }

    pub fn read_each<T>(self, mut read: impl FnMut(&str) -> Result<T, InputError>) -> Parsed<Vec<T>> {
        self.items()?.into_iter().map(|item| item.read(&mut read)).collect()
    }

    /// A table's keys as they were written, each with its value.
    pub fn entries(self) -> Parsed<Vec<(Spanned<&'a str>, Self)>> {
        let table = self.0.get_ref().as_table();
        let table =
            table.ok_or_else(|| self.fault(refusal!("a block belongs here: a line such as [[tour]], then keys")))?;
        let mut entries: Vec<_> =
            table.iter().map(|(key, value)| (Spanned::new(key.span(), key.get_ref().as_ref()), Self(value))).collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        Ok(entries)
    }

    /// A table's values under the names in `keys`. `elsewhere` explains a key that belongs in another table.
    pub fn section(self, keys: &[Key], elsewhere: impl Fn(&str) -> Option<InputError>) -> Parsed<Section<'a>> {
        let named = |(key, value): (Spanned<&str>, Self)| {
            let typed = normal_name(key.get_ref()).replace('-', "_");
            match keys.iter().find(|key| is_key(key, &typed)) {
                Some((name, _)) => Ok((*name, value)),
                None => {
                    let names: Vec<_> = keys.iter().map(|(name, _)| *name).collect();
                    let cause = elsewhere(&typed).unwrap_or_else(|| unknown("key", key.get_ref(), &names));
                    Err(Fault { span: key.span(), cause })
                }
            }
        };
        self.entries()?.into_iter().map(named).collect::<Parsed<_>>().map(Section)
    }
}

pub(super) fn is_key((name, aliases): &Key, typed: &str) -> bool {
    *name == typed || aliases.contains(&typed)
}

/// A table whose keys are all known.
pub(super) struct Section<'a>(Vec<(&'static str, Value<'a>)>);

impl<'a> Section<'a> {
    /// The values under every spelling of a key.
    pub fn all(&self, name: &str) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().filter(move |(key, _)| *key == name).map(|(_, value)| *value)
    }

    pub fn get(&self, name: &str) -> Parsed<Option<Value<'a>>> {
        match self.all(name).nth(1) {
            Some(again) => Err(again.fault(refusal!("`{name}` is given twice, in two spellings; keep one"))),
            None => Ok(self.all(name).next()),
        }
    }

    /// Reads a key's value if it has one.
    pub fn with<T>(&self, name: &str, read: impl FnOnce(Value<'a>) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(name)?.map(read).transpose()
    }
}
