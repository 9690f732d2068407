//! Writing a file on another thread, since that takes about as long as spelling its lines.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

const WAITING_BUFFERS: usize = 8;

pub(super) struct BackgroundWriter {
    full: SyncSender<Vec<u8>>,
    emptied: Receiver<Vec<u8>>,
    thread: JoinHandle<io::Result<()>>,
}

impl BackgroundWriter {
    pub fn start(file: &File) -> io::Result<Self> {
        let ((full, to_write), (give_back, emptied)) =
            (mpsc::sync_channel::<Vec<u8>>(WAITING_BUFFERS), mpsc::channel());
        let mut file = file.try_clone()?;
        let thread = thread::Builder::new().spawn(move || {
            for mut buffer in to_write {
                file.write_all(&buffer)?;
                buffer.clear();
                give_back.send(buffer).ok();
            }
            Ok(())
        })?;
        Ok(Self { full, emptied, thread })
    }

    /// Takes the bytes, and leaves an empty buffer. False once a write has failed, which [`Self::finish`] then tells.
    pub fn write(&self, buffer: &mut Vec<u8>) -> bool {
        self.full.send(std::mem::replace(buffer, self.emptied.try_recv().unwrap_or_default())).is_ok()
    }

    /// Waits until all is written.
    pub fn finish(self) -> io::Result<()> {
        drop(self.full);
        self.thread.join().expect("writing does not panic")
    }
}
