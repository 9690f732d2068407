//! The `[external.NAME]` tables: users' programs as solvers.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use toml::Spanned;

use super::document::{Fault, Key, Parsed, Value};
use crate::case::Problem;
use crate::external::Program;
use crate::input::{InputError, normal_name, refusal, unknown};
use crate::solver::{About, EXTERNAL, is_plain_name};

pub(super) const KEY: Key = (EXTERNAL, &["externals"]);
const KEYS: [Key; 5] = [("command", &[]), ("files", &["file"]), ("seeded", &[]), ("ordered", &[]), ("tolerance", &[])];
const DEFAULT_TOLERANCE: f64 = 1e-9;
const EXAMPLE: &str = "[external.mine], then command = [\"python3\", \"my_solver.py\"]";

/// A program's files are looked at only once a block names it.
pub(super) struct Declared {
    draft: Program,
    pub used: OnceCell<Arc<Program>>,
}

impl Declared {
    pub fn is_called(&self, name: &str) -> bool {
        normal_name(self.draft.name()) == normal_name(name)
    }
}

/// Adds the tables under `external` to `all`.
pub(super) fn declare(tables: Value, folder: &Path, all: &mut Vec<Declared>) -> Parsed<()> {
    let misshapen = |value: Value| value.fault(refusal!("a program needs a table with its name: {EXAMPLE}"));
    for (name, table) in tables.entries().map_err(|_| misshapen(tables))? {
        table.entries().map_err(|_| misshapen(table))?;
        let name = check_name(&name, all).map_err(|cause| Fault { span: name.span(), cause })?;
        all.push(Declared { draft: parse_program(&name, table, folder)?, used: OnceCell::new() });
    }
    Ok(())
}

fn check_name(name: &Spanned<&str>, others: &[Declared]) -> Result<String, InputError> {
    let name = *name.get_ref();
    match others.iter().find(|other| other.is_called(name)) {
        Some(other) => Err(refusal!("`{name}` and `{}` are spellings of one name; rename one", other.draft.name())),
        None if is_plain_name(name) => Ok(name.into()),
        None => Err(refusal!("`{name}` cannot name a program; use letters, digits, `-` and `_`")),
    }
}

fn parse_program(name: &str, table: Value, folder: &Path) -> Parsed<Program> {
    let section = table.section(&KEYS, |_| None)?;
    let flag = |key| Ok(section.with(key, |value| value.read(parse_flag))?.unwrap_or(false));
    let tolerance = section.with("tolerance", |value| value.read(parse_tolerance))?.unwrap_or(DEFAULT_TOLERANCE);
    let about = About {
        seeded: flag("seeded")?,
        ordered: flag("ordered")?,
        ..About::new(&format!("{EXTERNAL}:{name}"), &[Problem::Probability, Problem::Tour], "The user's own program")
            .tolerance(tolerance)
    };
    let command = section.with("command", parse_command)?;
    let command = command.ok_or_else(|| table.fault(refusal!("this program lacks `command`; write {EXAMPLE}")))?;
    let files = section.with("files", words)?.unwrap_or_default();
    Ok(Program { about, command, files, folder: folder.into() })
}

fn words(list: Value) -> Parsed<Vec<String>> {
    if list.0.get_ref().as_array().is_some_and(|items| items.is_empty()) {
        return Ok(Vec::new());
    }
    list.read_each(|word| if word.contains('\0') { Err(refusal!("remove the NUL character")) } else { Ok(word.into()) })
}

fn parse_command(value: Value) -> Parsed<Vec<String>> {
    let command = words(value)?;
    match command.first() {
        Some(line) if !value.0.get_ref().is_array() && line.contains(' ') => {
            let words = shlex::split(line).unwrap_or_default();
            Err(value.fault(refusal!("no shell reads `command`, so give it as a list of words: {words:?}")))
        }
        Some(program) if !program.is_empty() => Ok(command),
        _ => Err(value.fault(refusal!("`command` must begin with a program; write {EXAMPLE}"))),
    }
}

fn parse_flag(text: &str) -> Result<bool, InputError> {
    normal_name(text).parse().map_err(|_| unknown("value", text, &["true", "false"]))
}

fn parse_tolerance(text: &str) -> Result<f64, InputError> {
    let tolerance = text.trim().parse().ok().filter(|tolerance: &f64| tolerance.is_finite() && *tolerance >= 0.0);
    tolerance.ok_or_else(|| refusal!("`{text}` is no tolerance; give a relative error from 0 up, as in 1e-6"))
}

/// The program that a block calls `external:NAME`, with its fingerprint from `identify`.
pub(super) fn find(
    all: &[Declared],
    name: &str,
    problem: Problem,
    identify: impl FnOnce(&Program) -> Result<u64, InputError>,
) -> Result<Arc<Program>, InputError> {
    let Some(Declared { draft, used }) = all.iter().find(|one| one.is_called(name)) else {
        return Err(match all {
            [] => refusal!("the config has no table for `{EXTERNAL}:{name}`; add one such as {EXAMPLE}"),
            _ => unknown("external program", name, &all.iter().map(|one| one.draft.name()).collect::<Vec<_>>()),
        });
    };
    if !draft.about.problems.contains(&problem) {
        return Err(refusal!("an external program cannot answer {problem} cases; a solver written in Rust can"));
    } else if let Some(program) = used.get() {
        return Ok(program.clone());
    }
    let about = About { fingerprint: identify(draft)?, ..draft.about.clone() };
    Ok(used.get_or_init(|| Arc::new(Program { about, ..draft.clone() })).clone())
}
