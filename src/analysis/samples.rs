//! From a case's rows of `timings.csv` to its time, memory and metrics.

use itertools::Itertools;

use super::dataset::{Numbered, number_name};
use super::stats::quantile;
use crate::record::{Sample, Status};
use crate::solver::metrics;
use crate::store::RunEntry;

/// A sample, with the index of the run that took it.
pub(super) struct RunSample {
    pub sample: Sample,
    pub run: u32,
}

/// What a case's samples show. Its numbers come only from the samples that ended as the case did.
#[derive(Default)]
pub(crate) struct SampleSummary {
    pub count: u32,
    /// The number of samples that the clock could resolve.
    pub(super) timed_count: u32,
    /// The median, or 0 if no sample has a time.
    cpu_seconds: f64,
    /// The median, or 0 if no sample has a time.
    wall_seconds: f64,
    /// The CPU seconds of the fastest and the slowest sample.
    cpu_range: [f32; 2],
    /// The highest peak of any sample.
    pub peak_bytes: Option<u64>,
    /// The median of each metric, after the number of its name in the dataset.
    metrics: Box<[(u32, f64)]>,
    /// None if the case has no sample at all.
    pub(super) source: Option<SampleSource>,
}

/// The runs that a case's samples come from, as indices into the dataset's runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SampleSource {
    pub first_run: u32,
    /// A run with another set-up that added samples later, or else `first_run` again.
    pub other_run: u32,
    /// Whether the first sample's wall and CPU times are the same number.
    pub has_equal_times: bool,
}

impl SampleSummary {
    /// Sums up the samples of a case that ended with `status`. New metrics are added to `metric_names`.
    pub(super) fn new(
        all: &[RunSample],
        status: Status,
        runs: &[RunEntry],
        metric_names: &mut Numbered<String>,
    ) -> Self {
        let samples = || all.iter().map(|it| &it.sample).filter(|sample| sample.status == status);
        let mut cpu_times = samples().filter_map(|sample| seconds(sample.cpu_ns)).collect_vec();
        let mut wall_times = samples().filter_map(|sample| seconds(sample.wall_ns)).collect_vec();
        Self {
            count: samples().count() as u32,
            timed_count: cpu_times.len() as u32,
            cpu_seconds: quantile(&mut cpu_times, 0.5).unwrap_or(0.0),
            wall_seconds: quantile(&mut wall_times, 0.5).unwrap_or(0.0),
            // The quantile has sorted the times.
            cpu_range: [cpu_times.first(), cpu_times.last()].map(|time| time.map_or(0.0, |&time| time as f32)),
            peak_bytes: samples().filter_map(|sample| sample.peak_bytes).max(),
            metrics: median_metrics(samples(), metric_names),
            source: SampleSource::of(all, runs),
        }
    }

    pub fn cpu_seconds(&self) -> Option<f64> {
        (self.cpu_seconds > 0.0).then_some(self.cpu_seconds)
    }

    pub fn wall_seconds(&self) -> Option<f64> {
        (self.wall_seconds > 0.0).then_some(self.wall_seconds)
    }

    /// The CPU seconds of the fastest and the slowest sample.
    pub fn cpu_range(&self) -> [f64; 2] {
        if self.timed_count > 1 { self.cpu_range.map(f64::from) } else { [self.cpu_seconds; 2] }
    }

    pub fn metric(&self, number: u32) -> Option<f64> {
        self.metrics.iter().find(|(own, _)| *own == number).map(|&(_, median)| median)
    }
}

/// None where the clock could not resolve the solve.
fn seconds(nanoseconds: f64) -> Option<f64> {
    (nanoseconds > 0.0 && nanoseconds.is_finite()).then_some(nanoseconds / 1e9)
}

fn median_metrics<'a>(samples: impl Iterator<Item = &'a Sample>, names: &mut Numbered<String>) -> Box<[(u32, f64)]> {
    let values = samples.flat_map(|sample| metrics::read(&sample.metrics));
    let mut values = values.map(|(name, value)| (number_name(names, name), value)).collect_vec();
    values.sort_by_key(|&(metric, _)| metric);
    let median = |same: &[(u32, f64)]| {
        let mut numbers = same.iter().map(|&(_, value)| value).collect_vec();
        Some((same[0].0, quantile(&mut numbers, 0.5)?))
    };
    values.chunk_by(|one, next| one.0 == next.0).filter_map(median).collect()
}

impl SampleSource {
    fn of(samples: &[RunSample], runs: &[RunEntry]) -> Option<Self> {
        let first = samples.iter().rfind(|it| it.sample.repetition == 0).or(samples.first())?;
        let run = |it: &RunSample| &runs[it.run as usize];
        let other = samples.iter().rfind(|it| it.run != first.run && !run(it).has_setup_of(run(first)));
        let has_equal_times = first.sample.cpu_ns == first.sample.wall_ns;
        Some(Self { first_run: first.run, other_run: other.unwrap_or(first).run, has_equal_times })
    }
}
