//! A progress bar on a terminal, and a plain line now and then anywhere else.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use crate::run::Progress;
use crate::spell::{grouped, spell_seconds};

/// Plain lines come ever more slowly, down to one in this many seconds.
const SLOWEST_LINES: u64 = 120;
const MOST_FAULTS_SHOWN: u64 = 20;

pub(super) struct Meter {
    bar: ProgressBar,
    total: u64,
    began: Instant,
    /// The seconds after which the next plain line is due.
    next_line: AtomicU64,
    faults: AtomicU64,
}

impl Meter {
    pub fn new(total: u64, quiet: bool) -> Self {
        let has_bar = !quiet && std::io::stderr().is_terminal();
        let bar = if has_bar { ProgressBar::new(total) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{wide_bar} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
        // A terminal that cannot draw hides the bar too.
        let next_line = AtomicU64::new(if !quiet && bar.is_hidden() { 1 } else { u64::MAX });
        Self { bar: bar.with_style(style), total, began: Instant::now(), next_line, faults: AtomicU64::new(0) }
    }

    pub fn show(&self, Progress { done, seconds_left }: Progress) {
        let elapsed = self.began.elapsed().as_secs();
        let left = seconds_left.map_or(String::new(), |left| format!(", about {} left", spell_seconds(left.ceil())));
        let (percent, spent) = (100 * done / self.total.max(1), spell_seconds(elapsed as f64));
        let line = format!("{}/{} cases ({percent}%) in {spent}{left}", grouped(done), grouped(self.total));
        if elapsed >= self.next_line.load(Relaxed) {
            self.next_line.store(elapsed + elapsed.min(SLOWEST_LINES), Relaxed);
            console::note(&line);
        }
        self.bar.set_position(done);
        self.bar.set_message(line);
    }

    /// Reports a fault at once, unless there have been so many that more would bury the log.
    pub fn fault(&self, message: impl FnOnce() -> String) {
        match self.faults.fetch_add(1, Relaxed) {
            ..MOST_FAULTS_SHOWN => self.bar.suspend(|| console::error(message())),
            MOST_FAULTS_SHOWN => self.bar.suspend(|| console::note("more faults follow; see results.csv")),
            _ => {}
        }
    }

    pub fn had_fault(&self) -> bool {
        self.faults.load(Relaxed) > 0
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
