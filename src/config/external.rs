//! Reads the `[external.NAME]` tables, which make users' programs into solvers.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use toml::Spanned;

use super::document::{ConfigError, Origin, Parsed, Section, Value, parse};
use super::solvers::check_unreserved;
use super::strategies::named_tables;
use crate::runner::external::{Identity, Placeholders, Program, ProgramSpec, Protocol, Template};
use crate::solver::param::{Setting, param_name};
use crate::solver::{About, EXTERNAL, Problem, Scope, is_plain_name};
use crate::text::{InputError, input_error, normal_name, parse_integer, parse_size, unknown};

const KEYS: [&str; 17] = [
    "command",
    "protocol",
    "build",
    "files",
    "env",
    "params",
    "seeded",
    "ordered",
    "tolerance",
    "memory",
    "exit_codes",
    "warmup",
    "stdin",
    "answer",
    "decimals",
    "no_tour",
    "gave_up",
];
const PROTOCOLS: [(&str, Protocol); 3] =
    [("json", Protocol::Json), ("lines", Protocol::Lines), ("text", Protocol::Text)];
/// The keys that only one protocol has, each with that protocol.
const PROTOCOL_KEYS: [(&str, &str); 6] = [
    ("warmup", "lines"),
    ("stdin", "text"),
    ("answer", "text"),
    ("decimals", "text"),
    ("no_tour", "text"),
    ("gave_up", "text"),
];
const DEFAULT_TOLERANCE: f64 = 1e-9;
const MAX_WARMUP: u64 = 1_000_000;
const MAX_DECIMALS: u64 = 300;
const EXAMPLE: &str = "[external.mine], then command = [\"python3\", \"my_solver.py\"]";

/// Reads the tables under `external`, without looking at the programs' files. `params` are the parameters to
/// which the blocks give values.
pub(super) fn declare(top: &Section, config: &Path, params: &BTreeSet<String>) -> Parsed<Vec<Program>> {
    let mut all = Vec::new();
    for (name, table) in named_tables(top, EXTERNAL, EXAMPLE)? {
        let name = check_name(&name, &all).map_err(|cause| ConfigError { span: name.span(), cause })?;
        all.push(parse_program(&name, table, config, params)?);
    }
    Ok(all)
}

/// An `[external.NAME]` table, read only as far as its protocol.
pub(super) struct ProgramTable<'a> {
    pub name: &'a str,
    pub protocol: Protocol,
    pub table: Value<'a>,
}

/// The program tables of a config that has already been accepted. Nothing in them is checked.
pub(super) fn program_tables(root: Value<'_>) -> Vec<ProgramTable<'_>> {
    let mut programs = Vec::new();
    for (name, table) in root.values_of(EXTERNAL).into_iter().flat_map(Value::entries).flatten() {
        let given = table.values_of("protocol").into_iter().find_map(|value| value.read(parse_protocol).ok());
        let (_, protocol) = given.unwrap_or(PROTOCOLS[0]);
        programs.push(ProgramTable { name: name.into_inner(), protocol, table });
    }
    programs
}

/// The name and the protocol of each program of a saved config.
pub(crate) fn protocols(config: &str) -> Vec<(String, Protocol)> {
    let Ok(root) = parse(config) else { return Vec::new() };
    let programs = program_tables(Value::new(&root, Origin::Snapshot));
    programs.into_iter().map(|program| (program.name.into(), program.protocol)).collect()
}

pub(super) fn has_name(program: &Program, name: &str) -> bool {
    normal_name(program.name()) == normal_name(name)
}

/// The program that a block calls `external:NAME`.
pub(super) fn find<'a>(all: &'a [Program], name: &str) -> Result<&'a Program, InputError> {
    all.iter().find(|program| has_name(program, name)).ok_or_else(|| match all {
        [] => input_error!("the config has no table for `{EXTERNAL}:{name}`; add one such as {EXAMPLE}"),
        _ => unknown("external program", name, &Vec::from_iter(all.iter().map(Program::name))),
    })
}

fn check_name(name: &Spanned<&str>, others: &[Program]) -> Result<String, InputError> {
    let name = *name.get_ref();
    match others.iter().find(|other| has_name(other, name)) {
        Some(other) => Err(input_error!("`{name}` and `{}` are spellings of one name; rename one", other.name())),
        None if is_plain_name(name) => Ok(name.into()),
        None => Err(input_error!("`{name}` cannot name a program; use letters, digits, `-` and `_`")),
    }
}

fn parse_program(name: &str, table: Value, config: &Path, declared: &BTreeSet<String>) -> Parsed<Program> {
    let section = table.section(&KEYS, |_| None)?;
    let spec = parse_spec(table, &section, config, declared)?;
    let flag = |key, variable| {
        let is_implied = spec.templates().any(|template| template.has_variable(variable));
        Ok(section.with(key, |value| value.read(parse_flag))?.unwrap_or(is_implied))
    };
    let tolerance = section.with("tolerance", |value| value.read(parse_tolerance))?.unwrap_or(DEFAULT_TOLERANCE);
    let mut params =
        BTreeSet::from_iter(section.with("params", |list| list.read_each(param_name))?.unwrap_or_default());
    params.extend(spec.templates().flat_map(Template::params).map(String::from));
    params.iter().try_for_each(|name| check_unreserved(name, table.origin)).map_err(|cause| table.error(cause))?;
    let is_given_start = spec.templates().any(|text| text.has_variable("start_row") || text.has_variable("start_col"));
    let about = About {
        scope: Scope { any_start: !is_given_start, ..Scope::WHOLE },
        seeded: flag("seeded", "seed")?,
        ordered: flag("ordered", "order")?,
        params: params.into_iter().collect(),
        ..About::new(&format!("{EXTERNAL}:{name}"), &Problem::ALL, "The user's own program").tolerance(tolerance)
    };
    Ok(Program { about, spec: Arc::new(spec), setting: Setting::default(), identity: Identity::default() })
}

fn parse_spec(table: Value, section: &Section, config: &Path, declared: &BTreeSet<String>) -> Parsed<ProgramSpec> {
    let (protocol_name, protocol) =
        section.with("protocol", |value| value.read(parse_protocol))?.unwrap_or(PROTOCOLS[0]);
    for (key, owner) in PROTOCOL_KEYS.into_iter().filter(|(_, owner)| *owner != protocol_name) {
        if let Some(value) = section.get(key)? {
            return Err(
                value.error(input_error!("`{key}` belongs to protocol = \"{owner}\"; add that, or remove the key"))
            );
        }
    }
    let template = |text: &str| parse_template(text, protocol, declared);
    let command = section.with("command", |value| parse_command("command", value).and(value.read_each(template)))?;
    let phrases = |key| Ok(section.with(key, |list| list.read_each(parse_phrase))?.unwrap_or_default());
    Ok(ProgramSpec {
        protocol,
        command: command.ok_or_else(|| table.error(input_error!("this program lacks `command`; write {EXAMPLE}")))?,
        env: section.with("env", |table| parse_env(table, template))?.unwrap_or_default(),
        stdin: section.with("stdin", |value| value.read(template))?,
        build: section.with("build", |value| parse_command("build", value))?.unwrap_or_default(),
        files: section.with("files", words)?.unwrap_or_default(),
        folder: config.parent().unwrap_or(config).into(),
        config: config.into(),
        warmup: section.with("warmup", |value| value.read(parse_warmup))?.unwrap_or(1),
        is_served: false,
        exit_codes: section.with("exit_codes", |list| list.read_each(parse_exit_code))?.unwrap_or(vec![0]),
        memory: section.with("memory", |value| value.read(parse_memory))?,
        answer: section.with("answer", |value| value.read(parse_answer))?,
        decimals: section.with("decimals", |value| value.read(parse_decimals))?,
        no_tour: phrases("no_tour")?,
        gave_up: phrases("gave_up")?,
        notices: Default::default(),
    })
}

/// Reads a text with placeholders. `declared` are the parameters to which the blocks give values.
pub(super) fn parse_template(
    text: &str,
    protocol: Protocol,
    declared: &BTreeSet<String>,
) -> Result<Template, InputError> {
    let placeholders = match protocol {
        Protocol::Json => Placeholders::Declared(&|name| declared.contains(name)),
        Protocol::Lines => Placeholders::Parameters,
        Protocol::Text => Placeholders::Case,
    };
    Template::parse(&word(text)?, placeholders)
}

fn word(text: &str) -> Result<String, InputError> {
    if text.contains('\0') { Err(input_error!("remove the NUL character")) } else { Ok(text.into()) }
}

fn words(list: Value) -> Parsed<Vec<String>> {
    if list.is_empty_list() {
        return Ok(Vec::new());
    }
    list.read_each(word)
}

fn parse_command(key: &str, value: Value) -> Parsed<Vec<String>> {
    let command = words(value)?;
    match command.first() {
        Some(line) if !value.is_list() && line.contains(' ') => {
            let words = shlex::split(line).unwrap_or_default();
            Err(value.error(input_error!("no shell reads `{key}`, so give it as a list of words: {words:?}")))
        }
        Some(program) if !program.is_empty() => Ok(command),
        _ => Err(value.error(input_error!("`{key}` must begin with a program; write {EXAMPLE}"))),
    }
}

fn parse_env(table: Value, template: impl Fn(&str) -> Result<Template, InputError>) -> Parsed<Vec<(String, Template)>> {
    let entries = table
        .entries()
        .map_err(|_| table.error(input_error!("`env` is a table; write env = {{ THREADS = \"1\" }}")))?;
    let mut env = Vec::new();
    for (key, value) in entries {
        let name = *key.get_ref();
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) || !name.chars().all(is_in_name) {
            let cause = input_error!(
                "`{name}` cannot name a variable; use letters, digits and `_`, and do not begin with a digit"
            );
            return Err(ConfigError { span: key.span(), cause });
        }
        env.push((name.to_owned(), value.read(&template)?));
    }
    env.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(env)
}

fn parse_protocol(text: &str) -> Result<(&'static str, Protocol), InputError> {
    let known = PROTOCOLS.into_iter().find(|(name, _)| *name == normal_name(text));
    known.ok_or_else(|| unknown("protocol", text, &PROTOCOLS.map(|(name, _)| name)))
}

fn parse_flag(text: &str) -> Result<bool, InputError> {
    normal_name(text).parse().map_err(|_| unknown("value", text, &["true", "false"]))
}

fn parse_tolerance(text: &str) -> Result<f64, InputError> {
    let tolerance = text.trim().parse().ok().filter(|tolerance: &f64| tolerance.is_finite() && *tolerance >= 0.0);
    tolerance.ok_or_else(|| input_error!("`{text}` is not a tolerance; give a relative error from 0 up, as in 1e-6"))
}

fn parse_warmup(text: &str) -> Result<u32, InputError> {
    match parse_integer(text)? {
        requests @ ..=MAX_WARMUP => Ok(requests as u32),
        _ => Err(input_error!("`{text}` is past the limit of {MAX_WARMUP} requests for `warmup`")),
    }
}

fn parse_exit_code(text: &str) -> Result<i32, InputError> {
    match parse_integer(text)? {
        code @ ..=255 => Ok(code as i32),
        _ => Err(input_error!("an exit status is at most 255")),
    }
}

fn parse_memory(text: &str) -> Result<u64, InputError> {
    let bytes = Some(parse_size(text)?).filter(|&bytes| bytes >= 1_000_000);
    bytes.ok_or_else(|| input_error!("no program fits in `{text}`; give a size with its unit, as in \"2GB\""))
}

fn parse_answer(text: &str) -> Result<Regex, InputError> {
    let pattern = RegexBuilder::new(text).multi_line(true).crlf(true).build().map_err(|error| {
        // Only the last line of the error has the cause. The others repeat the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        input_error!("`answer` is not a regular expression: {cause}")
    })?;
    match pattern.captures_len() - 1 {
        0 => Err(input_error!(r"`answer` needs round brackets around the answer, as in 'chance: (\S+)'")),
        1 => Ok(pattern),
        groups => {
            Err(input_error!("`answer` has {groups} groups; keep one for the answer, and write the others as (?:...)"))
        }
    }
}

fn parse_decimals(text: &str) -> Result<u16, InputError> {
    match parse_integer(text)? {
        places @ 1..=MAX_DECIMALS => Ok(places as u16),
        _ => Err(input_error!("`decimals` must be from 1 to {MAX_DECIMALS}; a whole percentage has 2")),
    }
}

fn parse_phrase(text: &str) -> Result<String, InputError> {
    let phrase = Some(text.trim().to_lowercase()).filter(|phrase| !phrase.is_empty());
    phrase.ok_or_else(|| input_error!("an empty phrase would match every output; give the program's own words"))
}
