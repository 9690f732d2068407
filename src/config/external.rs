//! Reads the `[external.NAME]` tables, which make users' programs into solvers.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::document::{ConfigError, Origin, Parsed, Section, Value, parse};
use super::resolver::Listings;
use super::solvers::check_unreserved;
use super::strategies::named_tables;
use crate::runner::external::{
    Call, FILE, Identity, Language, Placeholders, Program, ProgramSpec, Protocol, Source, Template,
};
use crate::solver::metrics::Metrics;
use crate::solver::param::{Setting, param_name};
use crate::solver::{About, EXTERNAL, Problem, Scope, is_plain_name};
use crate::text::{InputError, choose, input_error, normal_name, parse_size, parse_within, unknown};

const KEYS: [&str; 25] = [
    "command",
    "source",
    "call",
    "returns",
    "heuristic",
    "output_file",
    "elapsed",
    "nodes",
    "metrics",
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
const FLAGS: [(&str, bool); 2] = [("true", true), ("false", false)];

/// The keys that only `text` programs have.
const TEXT_KEYS: [&str; 9] =
    ["stdin", "answer", "decimals", "no_tour", "gave_up", "output_file", "elapsed", "nodes", "metrics"];
const DEFAULT_TOLERANCE: f64 = 1e-9;
const MAX_WARMUP: u64 = 1_000_000;
const MAX_DECIMALS: u64 = 300;
const EXAMPLE: &str = "[external.mine], then command = [\"python3\", \"my_solver.py\"]";

/// What a program's table is read against.
pub(super) struct Context<'a> {
    pub config: &'a Path,
    /// The parameters to which the blocks give values.
    pub params: &'a BTreeSet<String>,
    pub listings: &'a mut Listings,
    pub warnings: &'a mut Vec<ConfigError>,
}

/// Reads the tables under `external`. It lists the files of a pattern, but reads no program's files.
pub(super) fn declare(top: &Section, mut context: Context) -> Parsed<Vec<Program>> {
    let mut all = Vec::new();
    for (name, table) in named_tables(top, EXTERNAL, EXAMPLE)? {
        let refuse = |cause| Err(ConfigError::at(name.span(), cause));
        let name = *name.get_ref();
        if let Some(other) = all.iter().find(|other| has_name(other, name)) {
            return refuse(format!("`{name}` and `{}` are spellings of one name; rename one", other.name()));
        } else if !is_plain_name(name) {
            return refuse(format!("`{name}` cannot name a program; use letters, digits, `-` and `_`"));
        }
        all.push(parse_program(name, table, &mut context)?);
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
        programs.push(ProgramTable {
            name: name.into_inner(),
            protocol: protocol_of(table).unwrap_or_default(),
            table,
        });
    }
    programs
}

/// By default, a function is called by a driver that speaks `lines`, and a `source` without one is a program as it is.
fn protocol_of(table: Value) -> Parsed<Protocol> {
    match ["protocol", "call", "source"].map(|key| table.values_of(key).first().copied()) {
        [Some(given), ..] => given.read(|text| choose("protocol", text, &PROTOCOLS)),
        [_, Some(_), _] => Ok(Protocol::Lines),
        [.., Some(_)] => Ok(Protocol::Text),
        _ => Ok(Protocol::Json),
    }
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

fn parse_program(name: &str, table: Value, context: &mut Context) -> Parsed<Program> {
    let section = table.section(&KEYS, |_| None)?;
    let spec = parse_spec(table, &section, context)?;
    if let Some((hint, command)) = spec.shell_hint().zip(section.get("command")?) {
        context.warnings.push(command.error(hint));
    }
    let flag = |key, variable| {
        let is_implied = spec.templates().any(|template| template.has_variable(variable));
        Ok(section.read(key, |text| choose("value", text, &FLAGS))?.unwrap_or(is_implied))
    };
    let tolerance = section.read("tolerance", parse_tolerance)?.unwrap_or(DEFAULT_TOLERANCE);
    let mut params =
        BTreeSet::from_iter(section.with("params", |list| list.read_each(param_name))?.unwrap_or_default());
    params.extend(spec.templates().flat_map(Template::params).map(String::from));
    params.extend(spec.pattern_files().map(|_| FILE.into()));
    params.iter().try_for_each(|name| check_unreserved(name, table.origin)).map_err(|cause| table.error(cause))?;
    let is_given_start = spec.templates().any(Template::has_start);
    let about = About {
        scope: Scope { any_start: !is_given_start, ..Scope::WHOLE },
        seeded: flag("seeded", "seed")?,
        ordered: flag("ordered", "order")?,
        params: params.into_iter().collect(),
        ..About::new(&format!("{EXTERNAL}:{name}"), &Problem::ALL, "The user's own program").tolerance(tolerance)
    };
    Ok(Program { about, spec: Arc::new(spec), setting: Setting::default(), identity: Identity::default() })
}

fn parse_spec(table: Value, section: &Section, context: &mut Context) -> Parsed<ProgramSpec> {
    let protocol = section.get("protocol").and(protocol_of(table))?;
    check_keys_agree(table, section, protocol.into())?;
    let (config, declared) = (context.config, context.params);
    let template = |text: &str| parse_template(text, protocol, declared);
    let build_word = |text: &str| Template::parse(text, Placeholders::Build(&|name| declared.contains(name)));
    let build = section.with("build", |value| parse_command("build", value))?.unwrap_or_default();
    let case_build = section.with("build", |list| list.read_each(build_word))?.unwrap_or_default();
    let is_built_by_case = !case_build.iter().all(Template::is_literal);
    // Whatever its protocol, the command may name what was built for the case.
    let command_word =
        |text: &str| if is_built_by_case && protocol != Protocol::Text { build_word(text) } else { template(text) };
    let command =
        section.with("command", |value| parse_command("command", value).and(value.read_each(command_word)))?;
    let source = section.with("source", |value| parse_source(value, section, context))?;
    let is_percent = source.iter().flat_map(|source| &source.call).any(|call| call.returns_percent);
    let phrases = |key| Ok(section.with(key, |list| list.read_each(parse_phrase))?.unwrap_or_default());
    let pattern = |key| section.with(key, |value| value.read(|text| parse_pattern(key, text)));
    let exit_code = |text: &str| parse_within(text, 0..=255, "for an exit status");
    let decimals = section.read("decimals", |text| parse_within(text, 1..=MAX_DECIMALS, "decimal places"))?;
    Ok(ProgramSpec {
        protocol,
        command: command.unwrap_or_default(),
        source,
        env: section.with("env", |table| parse_env(table, template))?.unwrap_or_default(),
        stdin: section.read("stdin", template)?,
        build,
        case_build: if is_built_by_case { case_build } else { Vec::new() },
        output_file: section.with("output_file", |value| value.read(|text| template(relative_file(text)?)))?,
        files: section.with("files", words)?.unwrap_or_default(),
        folder: config.parent().unwrap_or(config).into(),
        config: config.into(),
        warmup: section.read("warmup", |text| parse_within(text, 0..=MAX_WARMUP, "requests"))?.unwrap_or(1),
        exit_codes: section.with("exit_codes", |list| list.read_each(exit_code))?.unwrap_or(vec![0]),
        memory: section.read("memory", parse_memory)?,
        answer: pattern("answer")?,
        elapsed: pattern("elapsed")?,
        nodes: pattern("nodes")?,
        metrics: section.with("metrics", parse_metrics)?.unwrap_or_default(),
        is_heuristic: section.read("heuristic", |text| choose("value", text, &FLAGS))?.unwrap_or(false),
        decimals: decimals.or(is_percent.then_some(2)),
        no_tour: phrases("no_tour")?,
        gave_up: phrases("gave_up")?,
        ..ProgramSpec::default()
    })
}

/// Refuses a key that the table's other keys leave no use for.
fn check_keys_agree(table: Value, section: &Section, protocol: &str) -> Parsed<()> {
    let has = |key| section.all(key).next().is_some();
    if has("source") {
        for key in ["command", "build"] {
            section.refuse(key, "`source` stands in place of `command` and `build`; keep one or the other")?;
        }
    } else {
        section.refuse("call", "`call` needs the function's file; give it as `source`, in place of `command`")?;
        if !has("command") {
            return Err(table.error(format!("this program lacks `command` or `source`; write {EXAMPLE}")));
        }
    }
    if has("call") {
        section.refuse("protocol", "a function is called, and needs no `protocol`; remove it")?;
    } else {
        section.refuse("returns", "`returns` belongs with `call`; for a printed percentage, set decimals = 2")?;
    }
    let owned = TEXT_KEYS.into_iter().map(|key| (key, "text")).chain([("warmup", "lines")]);
    for (key, owner) in owned.filter(|(_, owner)| *owner != protocol) {
        match key {
            "decimals" if has("call") => {}
            _ if has("call") => {
                section.refuse(key, format!("`{key}` belongs to a whole program; remove it, or `call`"))?
            }
            _ => section
                .refuse(key, format!("`{key}` belongs to protocol = \"{owner}\"; add that, or remove the key"))?,
        }
    }
    Ok(())
}

fn parse_source(value: Value, section: &Section, context: &mut Context) -> Parsed<Source> {
    let is_parameter = |name: &str| context.params.contains(name);
    let mut call = section.with("call", |value| value.read(|text| Call::parse(text, &is_parameter)))?;
    if let Some(call) = &mut call {
        call.returns_percent =
            section.read("returns", |text| choose("kind of number", text, &[("percent", ())]))?.is_some();
    }
    let text = value.read(word)?;
    let extensions = Language::EXTENSIONS;
    let Some(paths) = value.read(|text| context.listings.list(text))? else {
        let unknown = value.error(format!("the extension names the language, and must be {extensions}"));
        return Language::of(&text).map(|_| Source { text, files: None, call }).ok_or(unknown);
    };
    let (sources, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| Language::of(path).is_some());
    if !others.is_empty() {
        let others = others.join(", ");
        context.warnings.push(value.error(format!("these files are left out, as none is {extensions}: {others}")));
    }
    let files = Source::name_files(&text, &sources).map_err(|cause| value.error(cause))?;
    Ok(Source { text, files: Some(files), call })
}

fn relative_file(text: &str) -> Result<&str, InputError> {
    let is_below = Path::new(text).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    match Path::new(text).file_name() {
        Some(_) if is_below => Ok(text),
        _ => Err(input_error!("each sample has a working folder of its own, so name a file in it, as in \"tour.txt\"")),
    }
}

fn parse_metrics(table: Value) -> Parsed<Vec<(String, Regex)>> {
    let entries = table.entries_like("metrics", r"metrics = { restarts = '(\d+) restarts' }")?;
    let (mut metrics, mut checked) = (Vec::new(), Metrics::default());
    for (key, value) in entries {
        let name = *key.get_ref();
        checked.insert(name, 0.0).map_err(|cause| ConfigError::at(key.span(), cause))?;
        metrics.push((name.to_owned(), value.read(|text| parse_pattern(name, text))?));
    }
    metrics.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(metrics)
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

/// Unlike other lists, a list of words may be empty.
fn words(list: Value) -> Parsed<Vec<String>> {
    if list.is_list() && list.items().is_err() { Ok(Vec::new()) } else { list.read_each(word) }
}

fn parse_command(key: &str, value: Value) -> Parsed<Vec<String>> {
    let command = words(value)?;
    match command.first() {
        Some(line) if !value.is_list() && line.contains(' ') => {
            let words = shlex::split(line).unwrap_or_default();
            Err(value.error(format!("no shell reads `{key}`, so give it as a list of words: {words:?}")))
        }
        Some(program) if !program.is_empty() => Ok(command),
        _ => Err(value.error(format!("`{key}` must begin with a program; write {EXAMPLE}"))),
    }
}

fn parse_env(table: Value, template: impl Fn(&str) -> Result<Template, InputError>) -> Parsed<Vec<(String, Template)>> {
    let mut env = Vec::new();
    for (key, value) in table.entries_like("env", r#"env = { THREADS = "1" }"#)? {
        let name = *key.get_ref();
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) || !name.chars().all(is_in_name) {
            let rule = "use letters, digits and `_`, and do not begin with a digit";
            return Err(ConfigError::at(key.span(), format!("`{name}` cannot name a variable; {rule}")));
        }
        env.push((name.to_owned(), value.read(&template)?));
    }
    env.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(env)
}

fn parse_tolerance(text: &str) -> Result<f64, InputError> {
    let tolerance = text.trim().parse().ok().filter(|tolerance: &f64| tolerance.is_finite() && *tolerance >= 0.0);
    tolerance.ok_or_else(|| input_error!("`{text}` is not a tolerance; give a relative error from 0 up, as in 1e-6"))
}

fn parse_memory(text: &str) -> Result<u64, InputError> {
    let bytes = Some(parse_size(text)?).filter(|&bytes| bytes >= 1_000_000);
    bytes.ok_or_else(|| input_error!("no program fits in `{text}`; give a size with its unit, as in \"2GB\""))
}

fn parse_pattern(key: &str, text: &str) -> Result<Regex, InputError> {
    let pattern = RegexBuilder::new(text).multi_line(true).crlf(true).build().map_err(|error| {
        // Only the last line of the error has the cause. The others repeat the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        input_error!("`{key}` is not a regular expression: {cause}")
    })?;
    match pattern.captures_len() - 1 {
        0 => Err(input_error!(r"`{key}` needs round brackets around the value, as in 'chance: (\S+)'")),
        1 => Ok(pattern),
        groups => {
            Err(input_error!("`{key}` has {groups} groups; keep one for the value, and write the others as (?:...)"))
        }
    }
}

fn parse_phrase(text: &str) -> Result<String, InputError> {
    let phrase = Some(text.trim().to_lowercase()).filter(|phrase| !phrase.is_empty());
    phrase.ok_or_else(|| input_error!("an empty phrase would match every output; give the program's own words"))
}
