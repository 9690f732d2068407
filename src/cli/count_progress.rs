//! What `count` says on stderr while it works.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::console;
use crate::solver::{Progress, SharedProgress};
use crate::text::format_seconds;

const POLL: Duration = Duration::from_millis(100);
/// The pauses between lines of progress double, from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A solver's estimate is rough, so a count is called hopeless only at this many times its time limit.
const HOPELESS_FACTOR: f64 = 10.0;
const SECONDS_PER_YEAR: f64 = 365.0 * 24.0 * 3600.0;

/// Runs `work`, and meanwhile prints its progress.
pub(super) fn with_progress<T>(time_limit: Duration, work: impl FnOnce(&SharedProgress) -> T) -> T {
    let (shared, began) = (&SharedProgress::default(), Instant::now());
    std::thread::scope(|scope| {
        let (_sender, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut messages = ProgressMessages::new(time_limit);
            while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let Ok(progress) = shared.lock().map(|progress| Progress::clone(&progress)) else { break };
                messages.lines(&progress, began.elapsed()).into_iter().for_each(console::note);
            }
        });
        work(shared)
    })
}

/// Remembers which messages have been printed, and when the next is due.
struct ProgressMessages {
    time_limit: Duration,
    has_warned: bool,
    splits: u32,
    pause: Duration,
    next_line: Duration,
}

impl ProgressMessages {
    fn new(time_limit: Duration) -> Self {
        Self { time_limit, has_warned: false, splits: 0, pause: FIRST_PAUSE, next_line: FIRST_PAUSE }
    }

    fn lines(&mut self, progress: &Progress, spent: Duration) -> Vec<String> {
        let mut lines = Vec::new();
        let limit = self.time_limit.as_secs_f64();
        if !self.has_warned && progress.expected_seconds > HOPELESS_FACTOR * limit {
            self.has_warned = true;
            let (expected, limit) = (rough_time(progress.expected_seconds), format_seconds(limit));
            lines.push(format!(
                "this count looks hopeless: it is estimated to take {expected}, and its time limit is {limit}. \
                 Ctrl-C stops it"
            ));
        }
        if spent < self.next_line {
            return lines;
        }
        self.pause = LONGEST_PAUSE.min(2 * self.pause);
        self.next_line += self.pause;
        if progress.splits > self.splits {
            self.splits = progress.splits;
            lines.push("memory ran short, so some work is done again in smaller parts; more --memory is faster".into());
        }
        let spent = format_seconds(spent.as_secs() as f64);
        lines.push(match 100.0 * progress.share() {
            _ if progress.expected_seconds == 0.0 => format!("still counting after {spent}"),
            percent @ 1.0.. => format!("about {:.1}% counted in {spent}", percent.min(99.9)),
            percent @ 0.0001.. => format!("about {percent:.4}% counted in {spent}"),
            _ => format!("under 0.0001% counted in {spent}"),
        });
        lines
    }
}

fn rough_time(seconds: f64) -> String {
    match seconds / SECONDS_PER_YEAR {
        1000.0.. => "over a thousand years".into(),
        years @ 2.0.. => format!("about {years:.0} years"),
        _ => format!("about {}", format_seconds(seconds)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn progress(share: f64, expected_seconds: f64, splits: u32) -> Progress {
        let mut progress = Progress::default();
        progress.begin(share..1.0);
        progress.expected_seconds = expected_seconds;
        progress.splits = splits;
        progress
    }

    #[test]
    fn a_hopeless_count_is_named_at_once_and_only_once() {
        let mut messages = ProgressMessages::new(Duration::from_secs(3600));
        assert!(messages.lines(&progress(0.0, 7200.0, 0), POLL).is_empty());
        assert!(messages.lines(&progress(0.0, 1e50, 0), POLL)[0].contains("over a thousand years"));
        assert_eq!(messages.lines(&progress(1e-40, 1e50, 0), FIRST_PAUSE), ["under 0.0001% counted in 2 s"]);
    }

    #[test]
    fn the_share_falls_when_work_is_dropped_and_the_cause_is_given() {
        let mut messages = ProgressMessages::new(Duration::from_secs(3600));
        assert!(messages.lines(&progress(0.5, 600.0, 0), FIRST_PAUSE)[0].starts_with("about 50.0%"));
        let lines = messages.lines(&progress(0.125, 600.0, 1), 3 * FIRST_PAUSE);
        assert!(lines[0].starts_with("memory ran short") && lines[1].starts_with("about 12.5%"), "{lines:?}");
    }
}
