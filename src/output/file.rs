//! Writing the files that a user asks for: whole or not at all, and never over one that cannot be made again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use tempfile::{NamedTempFile, TempPath};

use crate::config::{Snapshot, Sweep};
use crate::solver::Registry;
use crate::store::{Manifest, config_locations, first_bytes, is_results_file, results_files};
use crate::text::{InputError, bail, input_error};

/// A file that may be written. Creating an `Output` only checks the path, so a command does it before its long work.
pub(crate) struct Output {
    /// The path as the user typed it.
    path: PathBuf,
    destination: Destination,
}

enum Destination {
    /// A regular file, which may not exist yet, by a path without symbolic links. It is replaced by a rename.
    File(PathBuf),
    /// A pipe, a device or an open descriptor, which cannot be replaced.
    Stream,
    Stdout,
}

impl Output {
    /// A file that the user named. It may replace anything but an input or a sweep's results.
    pub fn named(path: &Path, inputs: &Inputs) -> Result<Self, InputError> {
        let name = path.display();
        let unwritable = |cause: io::Error| input_error!("cannot write {name}: {cause}");
        let links = follow_links(path).map_err(unwritable)?;
        let real = links.last().expect("the list starts with the path itself");
        if links.iter().any(|link| is_results_file(link)) {
            bail!("{name} is a results folder's own file; give another name");
        }
        if let Some(role) = inputs.role_of(real) {
            bail!("that would overwrite {name}, which is {role}; give another name");
        }
        let is_folder = real.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let destination = match links.iter().find_map(|link| descriptor(link)) {
            Some(1) => Destination::Stdout,
            Some(_) => Destination::Stream,
            None if is_folder => bail!("{name} is a folder; give the name of a file"),
            None if real.exists() && !real.is_file() => Destination::Stream,
            None => {
                check_writable(real).map_err(unwritable)?;
                Destination::File(real.clone())
            }
        };
        Ok(Self { path: path.into(), destination })
    }

    /// A file whose name the command chose. It may replace only a file whose first bytes `is_ours` recognises.
    pub fn unnamed(path: &Path, inputs: &Inputs, is_ours: fn(&str) -> bool) -> Result<Self, InputError> {
        let output = Self::named(path, inputs)?;
        let is_free =
            matches!(&output.destination, Destination::File(real) if !real.exists() || is_ours(&first_bytes(real)));
        if is_free {
            return Ok(output);
        }
        Err(input_error!(
            "that would replace {}, which this command did not write; move it away, or choose another --out",
            path.display()
        ))
    }

    /// Writes the file with what `fill` puts into it.
    pub fn write<T>(&self, fill: impl FnOnce(&mut File) -> io::Result<T>) -> anyhow::Result<T> {
        let (staged, value) = self.stage(fill).with_context(|| self.failure())?;
        self.commit(staged).with_context(|| self.failure())?;
        Ok(value)
    }

    /// Writes files that belong together. None is replaced until all are whole.
    pub fn write_together(files: &[(Self, Vec<u8>)]) -> anyhow::Result<()> {
        let mut staged = Vec::new();
        for (output, content) in files {
            let (path, ()) = output.stage(|file| file.write_all(content)).with_context(|| output.failure())?;
            staged.push((output, path));
        }
        staged.into_iter().try_for_each(|(output, path)| output.commit(path).with_context(|| output.failure()))
    }

    /// Fills a temporary file, which is deleted unless it is committed.
    fn stage<T>(&self, fill: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<(TempPath, T)> {
        let mut file = match &self.destination {
            Destination::File(real) => temporary_beside(real)?,
            Destination::Stream | Destination::Stdout => NamedTempFile::new()?,
        };
        let value = fill(file.as_file_mut())?;
        Ok((file.into_temp_path(), value))
    }

    fn commit(&self, staged: TempPath) -> io::Result<()> {
        let mut stream: Box<dyn Write> = match &self.destination {
            Destination::File(real) => return Ok(staged.persist(real)?),
            Destination::Stream => Box::new(File::options().append(true).open(&self.path)?),
            // Opening stdout again by name would give it a second position, and the command's own output would overwrite it.
            Destination::Stdout => Box::new(io::stdout()),
        };
        io::copy(&mut File::open(&staged)?, &mut stream)?;
        stream.flush()
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// Checks that both the file and its folder can be written, since a rename alone would ignore the file's permissions.
fn check_writable(file: &Path) -> io::Result<()> {
    match File::options().append(true).open(file) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    let folder = file.ancestors().find(|folder| folder.is_dir()).unwrap_or(file);
    tempfile::tempfile_in(folder).map(drop)
}

/// An empty file that can be renamed to `file`, with the permissions of `file` or else those of any new file.
fn temporary_beside(file: &Path) -> io::Result<NamedTempFile> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let temporary = tempfile::Builder::new().prefix(".knightsweep-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(earlier) = file.metadata() {
        // Some file systems, such as FAT, have no permissions to set.
        temporary.as_file().set_permissions(earlier.permissions()).ok();
    }
    Ok(temporary)
}

/// The most symbolic links to follow, which is also the limit of Linux.
const MAX_LINKS: usize = 40;

/// The path, and then the target of each symbolic link in turn. Each is absolute, with no link among its folders.
fn follow_links(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut links = Vec::new();
    let mut next = std::path::absolute(path)?;
    while links.len() < MAX_LINKS {
        let link = match (next.parent(), next.file_name()) {
            (Some(folder), Some(name)) => real_folder(folder).join(name),
            _ => real_folder(&next),
        };
        links.push(link.clone());
        let Ok(target) = link.read_link() else { return Ok(links) };
        next = link.with_file_name(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Resolves an absolute path a part at a time, since `missing/../results` is `results` once `missing` has been made.
fn real_folder(folder: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in folder.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

/// The file descriptor that is named by a path such as `/dev/fd/1` or `/proc/PID/fd/1`, which is where `/dev/stdout` leads.
fn descriptor(path: &Path) -> Option<u32> {
    let folder = path.parent()?;
    let lists_descriptors = folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"));
    path.file_name()?.to_str()?.parse().ok().filter(|_| lists_descriptors)
}

const PROGRAM_FILE: &str = "a file of one of the sweep's programs";

/// The files that a command or its sweep reads, which no output may replace. Each canonical path maps to the file's
/// role, for the error message.
#[derive(Default)]
pub(crate) struct Inputs(HashMap<PathBuf, &'static str>);

impl Inputs {
    /// A sweep's config, its masks and its programs' files.
    pub fn of_sweep(sweep: &Sweep) -> Self {
        let mut inputs = Self::default();
        inputs.add_config(&sweep.snapshot);
        inputs.add_programs(sweep);
        inputs
    }

    /// A results folder's files, and the inputs of its sweep wherever the project now lies.
    pub fn of_folder(folder: &Path, registry: &Registry) -> Self {
        let mut inputs = Self::default();
        // A folder's files may be links to files that lie outside any results folder.
        results_files(folder).for_each(|file| inputs.add(&file, "one of the folder's results"));
        // The command itself reports a folder that it cannot read.
        let Ok(manifest) = Manifest::read(folder) else { return inputs };
        for path in config_locations(folder, &manifest.sweep.path) {
            let snapshot = Snapshot { path, ..manifest.sweep.clone() };
            inputs.add_config(&snapshot);
            if !snapshot.programs.is_empty()
                && let Ok(sweep) = Sweep::restore(snapshot, registry)
            {
                inputs.add_programs(&sweep);
            }
        }
        inputs
    }

    pub fn of_folders(folders: &[PathBuf], registry: &Registry) -> Self {
        Self(folders.iter().flat_map(|folder| Self::of_folder(folder, registry).0).collect())
    }

    pub fn add(&mut self, file: &Path, role: &'static str) {
        if let Ok(real) = file.canonicalize()
            && real.is_file()
        {
            self.0.entry(real).or_insert(role);
        }
    }

    fn role_of(&self, file: &Path) -> Option<&'static str> {
        self.0.get(&file.canonicalize().ok()?).copied()
    }

    fn add_config(&mut self, snapshot: &Snapshot) {
        self.add(&snapshot.path, "the sweep's config");
        for mask in snapshot.masks.keys() {
            self.add(&snapshot.folder().join(mask), "one of the sweep's masks");
        }
    }

    fn add_programs(&mut self, sweep: &Sweep) {
        for program in &sweep.programs {
            for file in program.sources().iter().chain(program.data_files().values()) {
                self.add(file, PROGRAM_FILE);
            }
            let spec = &program.spec;
            let words = [program.words(), spec.build.clone(), spec.files.clone()].concat();
            for word in &words {
                let parts = word.split(|letter: char| letter.is_whitespace() || "=<>;|&'\"".contains(letter));
                for name in parts.chain([word.as_str()]) {
                    self.add(&spec.folder.join(name), PROGRAM_FILE);
                }
            }
        }
    }
}
