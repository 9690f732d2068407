//! The working folder of a sample whose program writes its answer into a file.

use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

use super::process::BadOutput;
use crate::runner::platform::link;
use crate::runner::platform::process::Launch;
use crate::text::{format_size, read_start};

pub(super) struct OutputFile {
    name: String,
    folder: TempDir,
}

impl OutputFile {
    /// Moves a launch into a new folder, so that neither another worker's file nor an old one can pass for the answer.
    /// The folder has links to all else that the usual one holds, which keeps the program's relative paths working.
    pub fn new(name: String, launch: &mut Launch) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("knightsweep-sample-").tempdir()?;
        let (mut usual, mut own) = (launch.folder.clone(), folder.path().to_owned());
        for part in Path::new(&name).iter().filter(|part| *part != ".") {
            fs::create_dir_all(&own)?;
            for entry in fs::read_dir(&usual).into_iter().flatten().flatten().filter(|entry| entry.file_name() != part)
            {
                link(&entry.path(), &own.join(entry.file_name()))?;
            }
            usual.push(part);
            own.push(part);
        }
        for word in launch.words.iter_mut().filter(|word| word.starts_with("../")) {
            *word = launch.folder.join(&word).display().to_string();
        }
        launch.folder = folder.path().into();
        Ok(Self { name, folder })
    }

    pub fn read(&self, max_bytes: u64) -> Result<Vec<u8>, BadOutput> {
        let (name, path) = (&self.name, self.folder.path().join(&self.name));
        if !path.is_file() {
            return Err(BadOutput::Unreadable(format!("the program did not write {name} in its working folder")));
        }
        match read_start(&path, max_bytes + 1) {
            bytes if bytes.is_empty() => Err(BadOutput::Unreadable(format!("the program left {name} empty"))),
            bytes if bytes.len() as u64 <= max_bytes => Ok(bytes),
            _ => Err(BadOutput::Unreadable(format!("{name} has more than {}", format_size(max_bytes)))),
        }
    }
}
