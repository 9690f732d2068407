//! Stopping a sweep on a signal or at a set time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use super::console::{self, Exit};
use crate::platform::stop_signals;

const POLL: Duration = Duration::from_millis(10);
/// How long a clean stop may take. What is finished is flushed well before this.
const GRACE: Duration = Duration::from_millis(750);

#[derive(Clone)]
pub(super) struct Stopper {
    /// Tells the workers to stop, for whatever reason.
    pub interrupt: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    deadline: Option<Instant>,
}

impl Stopper {
    /// The folder is safe at every instant, so if a solver or a long read holds up the stop,
    /// a watchdog says `last_words` and ends the process.
    pub fn install(stop_after: Option<Duration>, last_words: String) -> io::Result<Self> {
        Self::with_farewell(stop_after, last_words, |_| {})
    }

    /// The same, with something more for the watchdog to do before it ends the process.
    pub fn with_farewell(
        stop_after: Option<Duration>,
        last_words: String,
        farewell: impl FnOnce(Exit) + Send + 'static,
    ) -> io::Result<Self> {
        let deadline = stop_after.map(|time| Instant::now() + time);
        let stopper = Self { interrupt: Arc::default(), signal: Arc::default(), deadline };
        for signal in stop_signals() {
            signal_hook::flag::register_usize(signal, stopper.signal.clone(), signal as usize)?;
            signal_hook::flag::register(signal, stopper.interrupt.clone())?;
        }
        let watched = stopper.clone();
        thread::Builder::new().name("watchdog".into()).spawn(move || {
            let exit = loop {
                match watched.reason() {
                    Some(exit) => break exit,
                    None => thread::sleep(POLL),
                }
            };
            watched.interrupt.store(true, SeqCst);
            thread::sleep(GRACE);
            console::note(last_words);
            farewell(exit);
            std::process::exit(exit.code().into());
        })?;
        Ok(stopper)
    }

    /// The exit status, once a stop has been asked for.
    pub fn reason(&self) -> Option<Exit> {
        match self.signal.load(SeqCst) {
            0 => self.deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Exit::Resumable),
            signal => Some(Exit::Signal(signal as u8)),
        }
    }
}
