//! Hashes a program's table and the files that it names, to tell the program's versions apart.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::{Program, Protocol};
use crate::runner::platform::process::{is_executable, own_path};
use crate::text::{InputError, input_error};

/// Hashes that tell the versions of a user's code apart. Moving the config's folder changes none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    /// A hash of a program's table and of the files that it names, which goes into its cases' ids.
    pub fingerprint: u64,
    /// A hash of all its code: a program's [sources](Program::sources), or the binary that holds a solver in Rust.
    /// Ids must stay as earlier releases made them, so the manifest keeps this instead. 0 if it is not recorded.
    pub code: u64,
    /// A hash of the [fewer files](Program::indirect_files) that earlier releases recorded, or 0 if there are none.
    pub older_code: u64,
}

impl Identity {
    /// Whether two versions have the same code, as far as both have a record of it.
    pub fn has_code_of(self, other: Self) -> bool {
        match (self.code, other.code) {
            (0, _) => self.older_code == 0 || self.older_code == other.older_code,
            (_, 0) => other.older_code == 0 || other.older_code == self.older_code,
            (own, theirs) => own == theirs,
        }
    }
}

/// A hash of the running binary, if it can be read.
pub(crate) fn executable_hash() -> Option<u64> {
    static HASH: LazyLock<Option<u64>> = LazyLock::new(|| hash_file(&std::env::current_exe().ok()?, 0).ok());
    *HASH
}

impl Program {
    /// Hashes the program's files as they are now, after checking that it can be run or built.
    pub fn identify(&self) -> Result<Identity, InputError> {
        let spec = &self.spec;
        self.check_present(&if spec.build.is_empty() { self.words() } else { spec.build.clone() })?;
        let mut words = Vec::from_iter(spec.command.iter().map(|word| word.text.clone()));
        // A key at its default adds nothing, so that a table keeps the ids that it had before there was such a key.
        let mut add = |key: &str, value: &str| words.push(format!("\0{key}\0{value}"));
        spec.build.iter().for_each(|word| add("build", word));
        spec.env.iter().for_each(|(name, value)| add(name, &value.text));
        spec.stdin.iter().for_each(|stdin| add("stdin", &stdin.text));
        // A variable of `env` has no space in its name, so it cannot pass for one of these keys.
        spec.answer.iter().for_each(|pattern| add("answer pattern", pattern.as_str()));
        spec.decimals.iter().for_each(|places| add("decimal places", &places.to_string()));
        spec.output_file.iter().for_each(|file| add("output file", &file.text));
        spec.elapsed.iter().for_each(|pattern| add("elapsed pattern", pattern.as_str()));
        spec.nodes.iter().for_each(|pattern| add("nodes pattern", pattern.as_str()));
        spec.metrics.iter().for_each(|(name, pattern)| add(&format!("metric {name}"), pattern.as_str()));
        self.source_file().iter().for_each(|(_, language)| add("source language", language.tools()[0]));
        if let Some(call) = spec.call() {
            add(if call.returns_percent { "call for percent" } else { "call for" }, &call.text);
        }
        if spec.is_heuristic {
            add("is heuristic", "");
        }
        if spec.protocol != Protocol::Json {
            add("protocol", spec.protocol.into());
        }
        let table = words.iter().fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash));
        let older_code = self.hash_files(self.indirect_files(), 0)?;
        // A file that cannot be read is not one that the program reads.
        let sources = BTreeSet::from_iter(self.sources().iter().filter_map(|path| hash_source(path).ok()));
        let code = sources.iter().fold(table, |hash, source| xxh3_64_with_seed(&source.to_le_bytes(), hash));
        Ok(Identity { fingerprint: self.hash_files(self.named_files(), table)?, code, older_code })
    }

    /// A hash of each of the program's [data files](Self::data_files).
    pub fn data_hashes(&self) -> impl Iterator<Item = (String, u64)> {
        self.data_files().into_iter().filter_map(|(name, path)| Some((name, hash_source(&path).ok()?)))
    }

    /// Checks that the program has not changed since its cases were planned.
    pub fn check_unchanged(&self) -> Result<(), InputError> {
        self.spec.check_env()?;
        let now = self.identify()?;
        if now.fingerprint == self.identity.fingerprint && now.has_code_of(self.identity) {
            return Ok(());
        }
        let env = if self.spec.env.is_empty() { "" } else { " or the values of its `env`" };
        Err(input_error!("its files{env} have changed since its cases were planned"))
    }

    /// Whether a parameter may choose one of its files, so that each setting has an identity of its own.
    pub fn has_files_by_setting(&self) -> bool {
        let words = self.spec.command.iter().chain(&self.spec.case_build).filter(|word| word.params().next().is_some());
        let mut chosen = words.map(|word| word.fill(&self.setting, None));
        let has_extension =
            |word: &str| word.split('.').skip(1).any(|extension| extension.starts_with(char::is_alphabetic));
        let has_words = || self.setting.iter().any(|(_, value)| value.number().is_none());
        self.spec.pattern_files().is_some()
            || chosen.any(|word| word.contains('/') || has_extension(&word) || has_words())
    }

    /// A warning, if an edit of the program would go unnoticed.
    pub fn unwatched_warning(&self) -> Option<String> {
        let is_build_script = |path: &PathBuf| !self.spec.build.is_empty() && path.extension() == Some("sh".as_ref());
        let has_source = !self.sources().iter().all(is_build_script);
        let is_chosen =
            !self.about.params.is_empty() && self.spec.command.iter().any(|word| word.params().next().is_some());
        let name = &self.about.name;
        (!has_source && !is_chosen).then(|| {
            format!("{name} names no file that can be watched, so an edit would keep its old rows; list its sources under `files`")
        })
    }

    fn hash_files(&self, names: BTreeSet<String>, seed: u64) -> Result<u64, InputError> {
        names.iter().map(|name| self.spec.folder.join(name)).try_fold(seed, |hash, path| {
            hash_file(&path, hash).map_err(|cause| input_error!("cannot read {}: {cause}", path.display()))
        })
    }
}

/// A hash of a file's name and content, wherever it lies.
fn hash_source(path: &Path) -> io::Result<u64> {
    hash_file(path, xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes()))
}

fn hash_file(path: &Path, seed: u64) -> io::Result<u64> {
    let mut hasher = Xxh3::with_seed(seed);
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hasher.digest())
}

// Stored ids and manifests hold hashes of the files that the rest of this module finds, so its rules must not change.

/// If an interpreter's first operand has one of these extensions, it is a file that must exist.
const SCRIPT_EXTENSIONS: [&str; 12] = ["jar", "java", "jl", "js", "lua", "mjs", "php", "pl", "py", "R", "rb", "sh"];
/// A file with one of these extensions is code, and never a log or other output of a program.
const OTHER_CODE_EXTENSIONS: [&str; 12] = ["awk", "c", "cc", "cpp", "cs", "cxx", "go", "h", "hs", "kt", "rs", "ts"];
/// What is added to a module's name to find it, as for `python3 -m mine`, `java Mine` or `node mine`.
const MODULE_EXTENSIONS: [&str; 3] = [".py", ".class", ".js"];

impl Program {
    /// The files that `files` lists, and those that a word of the build names, or without a build a word of the
    /// command.
    pub(super) fn named_files(&self) -> BTreeSet<String> {
        let spec = &self.spec;
        let mut names = self.files_among(&if spec.build.is_empty() { self.words() } else { spec.build.clone() });
        // What a build may have made is no part of the ids, which must be the same before and after it.
        names.retain(|name| spec.build.is_empty() || !(self.runs(name) || self.is_build_output(name)));
        names.into_iter().chain(spec.files.iter().cloned()).collect()
    }

    /// The other files that the table shows: in a shell line, as a module, or in the command of a program with a build.
    pub(super) fn indirect_files(&self) -> BTreeSet<String> {
        let is_built = !self.spec.build.is_empty();
        let words = self.words().into_iter().skip(1).chain(self.spec.build.iter().skip(1).cloned());
        let is_break = |letter: char| !letter.is_alphanumeric() && !"._-+/".contains(letter);
        let mut names = if is_built { self.files_among(&self.words()) } else { BTreeSet::new() };
        // Compiled files are left out, since a compiler may write other bytes each time.
        names
            .retain(|name| extension(name) != "jar" && (is_code(name) || !is_executable(&self.spec.folder.join(name))));
        for word in words {
            let quoted = shlex::split(&word).unwrap_or_default();
            for part in word.split(is_break).chain(quoted.iter().map(String::as_str)).filter(|part| !part.is_empty()) {
                let path = self.spec.folder.join(part);
                // A program at an absolute path, such as /bin/cat, differs from machine to machine.
                let is_own_program =
                    !is_built && part.contains('/') && Path::new(part).is_relative() && is_executable(&path);
                if (is_code(part) && path.is_file()) || is_own_program {
                    names.insert(part.to_owned());
                }
                names.extend(self.module_files(part).into_iter().filter(|name| !is_built || is_code(name)));
            }
        }
        let named = Vec::from_iter(self.named_files().into_iter().map(|name| self.spec.folder.join(name)));
        names.retain(|name| !named.contains(&self.spec.folder.join(name)) && !self.is_build_output(name));
        names
    }

    fn files_among(&self, words: &[String]) -> BTreeSet<String> {
        // What is found on the PATH is left out, since every machine has its own `python3`.
        let operands = words.iter().skip(usize::from(own_path(&self.spec.folder, &words[0]).is_none()));
        let named = operands.flat_map(|word| word.split_once('=').map(|(_, value)| value).into_iter().chain([&**word]));
        named.filter(|name| self.spec.folder.join(name).is_file()).map(String::from).collect()
    }

    pub(super) fn is_build_output(&self, name: &str) -> bool {
        let words = Vec::from_iter(self.spec.build.iter().flat_map(|word| word.split_whitespace()));
        let is_named = |word: &str| self.spec.folder.join(word) == self.spec.folder.join(name);
        words.windows(2).any(|pair| ["-o", "--output", "--outfile", "-d", ">"].contains(&pair[0]) && is_named(pair[1]))
    }

    /// Whether the command names this file too.
    fn runs(&self, name: &str) -> bool {
        let path = self.spec.folder.join(name);
        self.words().iter().any(|word| self.spec.folder.join(word) == path)
    }

    /// The file of a module with this dotted name, or all the Python of its package.
    fn module_files(&self, name: &str) -> Vec<String> {
        if name.contains('/') || name.starts_with(['.', '-']) {
            return Vec::new();
        }
        let (stem, package) = (name.replace('.', "/"), name.split('.').next().unwrap_or(name));
        let mut files = Vec::from_iter(MODULE_EXTENSIONS.map(|extension| format!("{stem}{extension}")));
        files.retain(|file| self.spec.folder.join(file).is_file());
        let has = |file: &str| self.spec.folder.join(package).join(file).is_file();
        if has("__main__.py") || has("__init__.py") {
            add_python_below(&self.spec.folder, package, &mut files);
        }
        files
    }
}

fn add_python_below(root: &Path, folder: &str, files: &mut Vec<String>) {
    for entry in std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
        let name = format!("{folder}/{}", entry.file_name().display());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_python_below(root, &name, files);
        } else if name.ends_with(".py") {
            files.push(name);
        }
    }
}

fn extension(word: &str) -> &str {
    Path::new(word).extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

pub(super) fn is_script(word: &str) -> bool {
    // A line for a shell, a class path, a pattern or a placeholder is no file's name.
    !word.contains([' ', '\n', ':', '=', '*', '{']) && SCRIPT_EXTENSIONS.contains(&extension(word))
}

fn is_code(name: &str) -> bool {
    SCRIPT_EXTENSIONS.contains(&extension(name)) || OTHER_CODE_EXTENSIONS.contains(&extension(name))
}
