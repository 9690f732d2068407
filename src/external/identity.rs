//! Whether a program is there, and which version of it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::Program;
use crate::input::{InputError, refusal};
use crate::platform::process::{find_on_path, is_executable};

/// An interpreter's first operand that ends so is a file that must exist.
const SCRIPT_ENDINGS: [&str; 12] = ["jar", "java", "jl", "js", "lua", "mjs", "php", "pl", "py", "R", "rb", "sh"];

impl Program {
    /// A hash of the command and of the files that it or `files` names, if the program can be run.
    ///
    /// What is found on the PATH is left out, since every machine has its own `python3`, and so is the config's folder.
    pub fn fingerprint(&self) -> Result<u64, InputError> {
        self.check_present()?;
        let words = self.command.iter().fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash));
        let operands = self.command.iter().skip(usize::from(self.own_path().is_none()));
        let named = operands.flat_map(|word| word.split_once('=').map(|(_, value)| value).into_iter().chain([&**word]));
        let mut names: Vec<&str> = named.filter(|name| self.folder.join(name).is_file()).collect();
        names.extend(self.files.iter().map(String::as_str));
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| self.folder.join(name)).try_fold(words, |hash, path| {
            hash_file(&path, hash).map_err(|cause| refusal!("cannot read {}: {cause}", path.display()))
        })
    }

    /// Checks that its files are still those that its cases were planned with.
    pub fn check_unchanged(&self) -> Result<(), InputError> {
        let is_same = self.fingerprint()? == self.about.fingerprint;
        is_same.then_some(()).ok_or_else(|| refusal!("its files have changed since its cases were planned"))
    }

    fn check_present(&self) -> Result<(), InputError> {
        let (word, folder) = (&self.command[0], self.folder.display());
        match self.own_path() {
            Some(path) if is_executable(&path) => self.check_interpreter(&path)?,
            Some(path) if path.is_file() => {
                return Err(refusal!("{word} is not executable; `chmod +x` it, or put its interpreter before it"));
            }
            Some(_) => {
                return Err(refusal!("there is no program {word}; paths start from the config's folder, {folder}"));
            }
            None if find_on_path(word, &self.folder).is_some() => {}
            None if self.folder.join(word).is_file() => {
                return Err(refusal!("`{word}` is not on the PATH; for the file beside the config, write ./{word}"));
            }
            None => return Err(refusal!("there is no program `{word}` on the PATH; install it, or give its path")),
        }
        let script = self.command[1..].iter().find(|word| !word.starts_with('-')).filter(|word| is_script(word));
        match script.into_iter().chain(&self.files).find(|name| !self.folder.join(name).is_file()) {
            Some(name) if self.folder.join(name).is_dir() => {
                Err(refusal!("{name} is a folder; list its files instead"))
            }
            Some(name) => Err(refusal!("there is no file {name}; paths start from the config's folder, {folder}")),
            None => Ok(()),
        }
    }

    /// The program on a script's `#!` line must be there too.
    fn check_interpreter(&self, script: &Path) -> Result<(), InputError> {
        let mut start = Vec::new();
        // A program may be executable and yet not readable; hashing it will say so.
        File::open(script).and_then(|file| file.take(256).read_to_end(&mut start)).ok();
        let start = String::from_utf8_lossy(&start);
        let line = start.strip_prefix("#!").and_then(|rest| rest.split('\n').next()).unwrap_or_default();
        let missing = match line.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            [first, ..] if !is_executable(&self.folder.join(first)) => first,
            ["/usr/bin/env", name] if !name.starts_with('-') && find_on_path(name, &self.folder).is_none() => name,
            _ => return Ok(()),
        };
        let fix = if missing.ends_with('\r') { "save it with Unix line ends" } else { "install it, or mend that line" };
        Err(refusal!("there is no program {missing:?}, which the first line of {} names; {fix}", self.command[0]))
    }
}

fn is_script(word: &str) -> bool {
    let ending = Path::new(word).extension().and_then(|ending| ending.to_str());
    // A line for a shell, a class path or a pattern is no file's name.
    !word.contains([' ', '\n', ':', '=', '*']) && ending.is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending))
}

fn hash_file(path: &Path, seed: u64) -> io::Result<u64> {
    let (mut file, mut hasher) = (BufReader::new(File::open(path)?), Xxh3::with_seed(seed));
    while let block @ [_, ..] = file.fill_buf()? {
        hasher.update(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(hasher.digest())
}
