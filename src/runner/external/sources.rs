//! Finds the code that a program's own files bring in: imports, headers, wrapped scripts and the sources of its build.
//!
//! No language is parsed. A file of code counts if a file that already counts mentions its stem as a word, as in
//! `import helper`, `#include "helper.h"` or `python3 helper.py`. That errs towards running cases again. The search
//! looks only beside the files that count and in the folders that they mention, so a large tree costs little.
//!
//! What a build compiles is left out, since a compiler may write other bytes each time. Any other file that a source
//! names in full is data. That is kept apart from the code, since only a run can tell an input from a log.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::Program;
use crate::runner::platform::process::is_executable;
use crate::text::read_start;

/// The extensions of code, and the whole names of the files that describe a build.
const CODE: &str = "adb ads asm awk bash bat c c++ cc cjs clj cmake cpp cs csproj cu cuh cxx dart def erl ex exs \
    f f03 f90 f95 fs go gradle groovy h h++ hh hpp hs hxx inc inl ipp java jl js jsx kt kts lisp lua m mjs mk ml mli \
    mzn nim pas php pl pm ps1 pxd py pyx r rb rkt rs s scala scm sh swift tcl tpp ts tsx zig zsh \
    cargo.toml cmakelists.txt gnumakefile go.mod makefile meson.build package.json pom.xml";
/// The extensions of compiled code.
const COMPILED: &str = "class dll dylib jar pyd so wasm";
/// The extensions of the files that are never a program's input.
const NOT_DATA: &str = "a err log md o out pyc";
/// The extensions and names of the files that hold shell commands.
const SHELL: &str = "bash bat cmake mk ps1 sh zsh cmakelists.txt gnumakefile makefile";
/// Build tools, each with the extensions and names of the files that it reads without being told.
const TOOLS: [(&str, &str); 10] = [
    ("cargo", "cargo.toml rs"),
    ("cmake", "cmakelists.txt"),
    ("dotnet", "cs csproj fs"),
    ("go", "go go.mod"),
    ("gradle gradlew mvn sbt", "gradle java kt kts pom.xml scala"),
    ("make gmake", "gnumakefile makefile"),
    ("meson", "meson.build"),
    ("npm tsc yarn", "js package.json ts"),
    ("swift", "swift"),
    ("zig", "zig"),
];
/// The stems of the files that a language loads when their folder is named.
const ENTRY_POINTS: [&str; 4] = ["__init__", "__main__", "index", "mod"];
/// A folder that holds one of these is made by a tool: results, a build's cache, or a Python environment.
const GENERATED_FOLDER_MARKERS: [&str; 4] = ["timings.csv", "CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg"];
/// Files in these folders never count, since they differ from machine to machine.
const SYSTEM_FOLDERS: [&str; 8] = ["/bin", "/dev", "/etc", "/lib", "/opt", "/proc", "/sys", "/usr"];
/// Only the start of a larger file is searched for words. All of it is hashed.
const SEARCHED_BYTES: u64 = 4 << 20;

/// A pattern for files, as in `*.c`.
static WILDCARD: LazyLock<Regex> = LazyLock::new(|| regex(r"\*\.([\w+]+)"));
/// A line that imports something.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| regex(r".*(?:import|include|require).*"));
/// A file that a command writes.
static WRITTEN: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?:\s-o\s|[\s\d>]>)\s*["']?([\w./+-]+)"#));
/// A file that code opens for writing, as in `open("model.c", "w")`.
static OPENED: LazyLock<Regex> = LazyLock::new(|| regex(r#"open\(\s*["']([\w./+-]+)["'],\s*["'][wa][bt+]*["']"#));
/// A file that is loaded as code, whatever its name.
static LOADED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?m)(?:^\s*(?:#\s*include|-?include|source|\.)\s|\b(?:sh|bash|python3?)\s|\brequire\()\s*["'<]?([\w./+-]+)"#,
    )
});

impl Program {
    /// The files that the program's table names, and all the code that they bring in.
    pub fn sources(&self) -> BTreeSet<PathBuf> {
        self.search().sources
    }

    /// The other files that the program's sources name, which it may read or write. The key is a hash of the path from
    /// the config's folder, since the manifest keeps it and the path may be a value of `env`.
    pub fn data_files(&self) -> BTreeMap<String, PathBuf> {
        let search = self.search();
        let config = canonical(&self.spec.config);
        let files = search.candidates.iter().filter(|path| search.is_data(path)).map(|path| canonical(path));
        let files = files.filter(|file| *file != config && !search.sources.contains(file));
        let key = |file: &Path| xxh3_64(search.relative(file).unwrap_or(file).as_os_str().as_encoded_bytes());
        files.map(|file| (format!("{:016x}", key(&file)), file)).collect()
    }

    fn search(&self) -> Search {
        let spec = &self.spec;
        let mut search =
            Search { root: canonical(&spec.folder), is_built: !spec.build.is_empty(), ..Search::default() };
        let pattern_files = spec.pattern_files().into_iter().flatten();
        search.pattern_files.extend(pattern_files.map(|(_, path)| canonical(&spec.folder.join(path))));
        search.words.extend(ENTRY_POINTS.map(String::from));
        let root = search.root.clone();
        let words = spec.templates().map(|template| template.fill(&self.setting, None));
        let table = Vec::from_iter(words.chain(spec.build.iter().cloned()));
        let text = table.join(" ");
        search.read_commands(&text, &root);
        search.read(&text, &root);
        if !search.is_built {
            search.names.extend(names_in(&text).map(String::from));
        }
        search.list(root.clone());
        for name in self.named_files().into_iter().chain(self.indirect_files()) {
            search.add(canonical(&root.join(name)));
        }
        search.follow_mentions();
        // A file may have been taken before the command that writes it was read.
        search.sources.retain(|file| !search.written.contains(file));
        search
    }
}

/// The state of the search for one program's sources.
///
/// Reading a source adds to the words seen so far, and makes candidates of the files beside it and in the folders that
/// it mentions. A candidate that is code becomes a source once its stem is among the words, and is read in its turn.
/// When no more are found, the candidates whose whole names were seen are the program's data.
#[derive(Default)]
struct Search {
    /// The config's folder.
    root: PathBuf,
    /// Whether compiled code is made from the sources, and so is not a source itself.
    is_built: bool,
    sources: BTreeSet<PathBuf>,
    /// The words of the table and of the sources so far.
    words: HashSet<String>,
    /// The files of a `source` pattern, which are other people's solutions unless they are imported.
    pattern_files: HashSet<PathBuf>,
    /// The words of the lines that import something, and the file names of the classes that Java may find unasked.
    imported: HashSet<String>,
    /// The words that may be whole file names, in the sources that are not build scripts.
    names: HashSet<String>,
    /// The extensions and names that count without a mention, because a wildcard or a build tool reads them.
    implied_kinds: HashSet<String>,
    /// The files that some source gives the path of.
    mentioned_paths: HashSet<PathBuf>,
    /// The files that match [`LOADED`].
    loaded: HashSet<PathBuf>,
    /// The files that match [`WRITTEN`] or [`OPENED`].
    written: HashSet<PathBuf>,
    /// The folders that have been looked into.
    listed: HashSet<PathBuf>,
    /// The files and folders that have been seen, and not yet taken for sources.
    candidates: Vec<PathBuf>,
}

impl Search {
    /// Takes the candidates that now count, and reads them, until that brings in no more.
    fn follow_mentions(&mut self) {
        loop {
            let candidates = std::mem::take(&mut self.candidates);
            let (mut found, rest): (Vec<_>, _) = candidates.into_iter().partition(|path| self.counts_now(path));
            self.candidates = rest;
            if found.is_empty() {
                return;
            }
            found.sort();
            for path in found {
                if path.is_dir() { self.list_mentioned(&path) } else { self.add(canonical(&path)) }
            }
        }
    }

    /// Whether a candidate is a source, or a folder to look into, by what has been read so far.
    fn counts_now(&self, path: &Path) -> bool {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if !self.pattern_files.is_empty() && self.pattern_files.contains(&canonical(path)) {
            return words_in(&stem).all(|word| self.imported.contains(word))
                || self.imported.contains(&*file_name(path));
        }
        let is_mentioned = words_in(&stem).all(|word| self.words.contains(word));
        if is_mentioned || self.implied_kinds.iter().any(|kind| is_of_kind(path, kind)) {
            return path.is_dir() || (path.is_file() && self.is_code(path));
        }
        // A build tool looks in `src` and the folders below it without being told.
        let is_in_src =
            || path.ends_with("src") || self.relative(path).is_some_and(|path| path.iter().any(|name| name == "src"));
        !self.implied_kinds.is_empty() && is_in_src() && path.is_dir() && !path.is_symlink()
    }

    fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(&self.root).ok()
    }

    fn is_code(&self, path: &Path) -> bool {
        let file = canonical(path);
        if self.written.contains(&file) {
            return false;
        }
        let is_program = self.mentioned_paths.contains(&file) && is_bare_executable(path);
        let is_compiled = !self.is_built && (is_program || is_of_kind(path, COMPILED));
        is_compiled || is_of_kind(path, CODE) || self.loaded.contains(&file) || read_start(path, 2) == b"#!"
    }

    fn is_data(&self, path: &Path) -> bool {
        let is_named = self.names.contains(&*file_name(path));
        let is_made =
            || is_of_kind(path, NOT_DATA) || is_of_kind(path, COMPILED) || self.written.contains(&canonical(path));
        is_named && path.is_file() && !is_made() && !is_bare_executable(path)
    }

    /// Lists a folder that a source mentions, unless a tool made it or it belongs to the system.
    fn list_mentioned(&mut self, folder: &Path) {
        let folder = canonical(folder);
        let is_generated = GENERATED_FOLDER_MARKERS.iter().any(|mark| folder.join(mark).exists());
        if !is_generated && !folder.ends_with("node_modules") && !self.is_system_path(&folder) {
            self.list(folder);
        }
    }

    /// Makes candidates of a folder's entries, except for the hidden ones.
    fn list(&mut self, folder: PathBuf) {
        if self.listed.insert(folder.clone()) {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            self.candidates.extend(entries.filter(|path| !file_name(path).starts_with('.')));
        }
    }

    fn is_system_path(&self, path: &Path) -> bool {
        !path.starts_with(&self.root) && SYSTEM_FOLDERS.iter().any(|system| path.starts_with(system))
    }

    /// Makes a file a source, and records what it mentions.
    fn add(&mut self, file: PathBuf) {
        if !self.sources.insert(file.clone()) {
            return;
        }
        let bytes = read_start(&file, SEARCHED_BYTES);
        // A Java class names the classes that it uses. The words in other binaries are noise.
        if bytes.contains(&0) && !is_of_kind(&file, "class") {
            return;
        }
        let text = String::from_utf8_lossy(&bytes);
        let folder = file.parent().unwrap_or(&file);
        self.imported.extend(IMPORT.find_iter(&text).flat_map(|line| words_in(line.as_str())).map(String::from));
        if is_of_kind(&file, "java") {
            let is_foreign = |word: &&str| !text.contains(&format!("class {word}"));
            let classes = HashSet::<_>::from_iter(words_in(&text)).into_iter().filter(is_foreign);
            self.imported.extend(classes.map(|class| format!("{class}.java")));
        }
        let is_shell = is_of_kind(&file, SHELL) || file.extension().is_none();
        if is_shell {
            self.read_commands(&text, folder);
        }
        // A build's script names what it makes, which may differ each time.
        if !(self.is_built && (is_shell || is_of_kind(&file, "py"))) {
            self.names.extend(names_in(&text).map(String::from));
        }
        self.read(&text, folder);
        self.list(folder.into());
        // Python finds a neighbouring folder from its own path, with no `..` to show for it.
        if text.contains("__file__") {
            self.list_mentioned(&folder.join(".."));
        }
    }

    /// Records the words and the paths that a text in `folder` mentions.
    fn read(&mut self, text: &str, folder: &Path) {
        // A compiler's `-Iinclude` mentions `include`.
        let text = &text.replace(" -I", " ");
        self.words.extend(words_in(text).map(String::from));
        // A path may start from the file's own folder, or from the config's, where the program runs.
        for base in BTreeSet::from([folder.to_owned(), self.root.clone()]) {
            self.written.extend(files_matching(&OPENED, text, &base));
            self.loaded.extend(files_matching(&LOADED, text, &base));
            for name in BTreeSet::from_iter(paths_in(text)) {
                self.follow_path(base.join(name));
                // In `$HERE/../lib` or `$(dirname $0)/solver`, what looks like an absolute path is not.
                self.follow_path(base.join(name.trim_start_matches('/')));
            }
        }
    }

    /// Makes a candidate of the file at a mentioned path, or of the entries of the folder there.
    fn follow_path(&mut self, path: PathBuf) {
        if path.is_dir() {
            self.list_mentioned(&path);
        } else if path.is_file()
            && !self.is_system_path(&canonical(&path))
            && self.mentioned_paths.insert(canonical(&path))
        {
            self.candidates.push(path);
        }
    }

    /// Records the files that shell commands write, and those that they read by a wildcard or through a build tool.
    fn read_commands(&mut self, text: &str, folder: &Path) {
        for base in [folder, &self.root] {
            self.written.extend(files_matching(&WRITTEN, text, base));
        }
        self.implied_kinds.extend(groups(&WILDCARD, text).map(str::to_lowercase));
        let commands = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words = HashSet::<_>::from_iter(commands.flat_map(words_in));
        for (_, kinds) in TOOLS.iter().filter(|(tools, _)| tools.split(' ').any(|tool| words.contains(tool))) {
            self.implied_kinds.extend(kinds.split(' ').map(String::from));
        }
    }
}

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

fn groups<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The files below `base` whose names the group of `pattern` finds in `text`.
fn files_matching(pattern: &Regex, text: &str, base: &Path) -> Vec<PathBuf> {
    groups(pattern, text).map(|name| canonical(&base.join(name))).collect()
}

fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_.+-".contains(letter))
}

/// What looks like a path in a text, as `./solver`, `../lib` and `..` do.
fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split(|letter: char| !letter.is_alphanumeric() && !"_./+-".contains(letter));
    names.filter(|name| *name == ".." || (name.contains('/') && !name.trim_matches('/').is_empty()))
}

/// Whether a file has one of these extensions or whole names, in any letter case. Spaces separate them.
fn is_of_kind(path: &Path, kinds: &str) -> bool {
    kinds.split(' ').any(|kind| {
        // A file called `m` must not pass for one that ends in `.m`.
        let is_whole_name = kind.contains('.') || kind.ends_with("makefile");
        let has_name = is_whole_name && file_name(path).eq_ignore_ascii_case(kind);
        has_name || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind))
    })
}

fn is_bare_executable(path: &Path) -> bool {
    path.extension().is_none() && is_executable(path)
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The canonical path of a file that exists, or else the path as given.
fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
