//! What is measured of a case.

use super::{CaseColumn, Dataset, Record};
use crate::record::Status;
use crate::solver::Problem;
use crate::text::{InputError, bail, unknown};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Measure {
    /// 1 if the case was solved, and else 0. An impossible case has no value.
    Success,
    /// 1 minus `Success`.
    Failure,
    /// The share of the squares that the path visited. An impossible case has no value.
    Coverage,
    /// 1 if any row of the sweep shows that the instance has a tour, and 0 if one shows that it has none.
    Exists,
    /// CPU seconds.
    Time,
    Wall,
    Nodes,
    /// Peak bytes.
    Memory,
    Probability,
    Tours,
    /// A solver's own metric: the name of its column, and its number in the dataset.
    Metric(String, u32),
}

/// Each measure with its name, the name of its column in `export` or `compare`, and its label.
const BUILT_IN: [(Measure, &str, &str, &str); 10] = [
    (Measure::Success, "success", "success_rate", "share solved"),
    (Measure::Failure, "failure", "failure", "share not solved"),
    (Measure::Coverage, "coverage", "coverage", "share of the squares visited"),
    (Measure::Exists, "exists", "tour_exists", "share with a tour"),
    (Measure::Time, "time", "cpu_s", "CPU time"),
    (Measure::Wall, "wall", "wall_s", "wall time"),
    (Measure::Nodes, "nodes", "nodes", "nodes"),
    (Measure::Memory, "memory", "peak_bytes", "peak memory"),
    (Measure::Probability, "probability", "probability", "probability"),
    (Measure::Tours, "tours", "tours", "tours"),
];

impl Measure {
    pub fn named(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let typed = text.trim().to_lowercase().replace('-', "_");
        let metric = |column: CaseColumn| Some(Self::Metric(column.name().into(), column.metric()?));
        let metrics = CaseColumn::all(data).into_iter().filter_map(metric);
        let all = Vec::from_iter(BUILT_IN.into_iter().map(|(measure, ..)| measure).chain(metrics));
        let by_column = || BUILT_IN.into_iter().find(|(_, _, column, _)| *column == typed).map(|(measure, ..)| measure);
        let found = all.iter().find(|measure| measure.name().to_lowercase() == typed).cloned().or_else(by_column);
        found.ok_or_else(|| unknown("measure", text, &Vec::from_iter(all.iter().map(Self::name))))
    }

    pub(super) fn built_in_names<'a>() -> [&'a str; BUILT_IN.len()] {
        BUILT_IN.map(|(_, name, ..)| name)
    }

    /// Like [`Self::named`], but accepts only a cost, of which ratios can be taken.
    pub fn named_cost(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let measure = Self::named(text, data)?;
        if !measure.only_grows() && !matches!(measure, Self::Metric(..)) {
            let name = measure.name();
            bail!("`{name}` is no cost, so it has no ratios; use time, wall, nodes, memory or a metric");
        }
        if data.records.iter().all(|record| measure.of(data, record).is_none()) && measure != Self::Time {
            bail!("no case here has a value for `{}`; choose another measure", measure.name());
        }
        Ok(measure)
    }

    pub fn name(&self) -> &str {
        self.name_and_label()[0]
    }

    pub fn label(&self) -> &str {
        self.name_and_label()[1]
    }

    fn name_and_label(&self) -> [&str; 2] {
        match self {
            Self::Metric(name, _) => [name; 2],
            _ => BUILT_IN.iter().find(|(own, ..)| own == self).map_or([""; 2], |&(_, name, _, label)| [name, label]),
        }
    }

    /// Whether it tells how well a solver did, so that impossible cases are left out.
    pub fn is_achievement(&self) -> bool {
        matches!(self, Self::Success | Self::Failure | Self::Coverage)
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Time | Self::Wall)
    }

    /// Whether the value of a case that hit a limit is a lower bound on what it needs. A metric may go either way.
    pub fn only_grows(&self) -> bool {
        matches!(self, Self::Time | Self::Wall | Self::Nodes | Self::Memory)
    }

    /// A case's value, however it ended.
    pub fn of(&self, data: &Dataset, record: &Record) -> Option<f64> {
        match self {
            Self::Success if !record.is_supported() || !data.is_solvable(record) => None,
            Self::Success => Some(f64::from(record.status == Status::Solved)),
            Self::Failure => Self::Success.of(data, record).map(|success| 1.0 - success),
            Self::Coverage => data.coverage(record).filter(|_| data.is_solvable(record)),
            Self::Exists => match data.problem(record) {
                Problem::Probability => None,
                Problem::Tour => data.instance_info(record).solvable.map(f64::from),
                Problem::Count => record.tours().map(|tours| f64::from(tours.to_u64() != Some(0))),
            },
            Self::Time => record.seconds(),
            Self::Wall => record.samples.wall_seconds(),
            Self::Nodes => record.nodes.map(|nodes| nodes as f64),
            Self::Memory => record.samples.peak_bytes.map(|bytes| bytes as f64),
            Self::Probability => record.probability().map(|found| found.value),
            Self::Tours => record.tours().map(|tours| tours.to_f64()),
            Self::Metric(_, number) => record.samples.metric(*number),
        }
    }
}
