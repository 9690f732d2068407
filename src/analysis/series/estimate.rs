//! One number for a group of cases, with how far it can be trusted.

use crate::analysis::stats::{Interval, Mean, clustered_wilson, quantile, wilson};
use crate::analysis::{BriefAnswer, CaseCost, CostSummary, Dataset, Measure, Record, group_by};
use crate::input::{InputError, normal_name};
use crate::record::Status;

/// What a figure shows.
#[derive(Clone)]
pub(crate) struct Quantity {
    pub measure: Measure,
    /// Whether it is the logarithm of a probability or a count, which holds one that a double cannot.
    pub is_logarithm: bool,
}

/// Why an estimate is no plain value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The true value is higher, since the middle case hit a limit.
    LowerBound,
    /// A limit left no value at all.
    Limited,
    Failed,
    /// There was nothing to find.
    Impossible,
}

#[derive(Clone, Copy)]
pub(crate) struct Estimate<'a> {
    pub value: Option<f64>,
    /// A share's 95% interval, a median's quartiles, or the least and the most behind a mean.
    pub spread: Option<Interval>,
    pub mark: Option<Mark>,
    /// The cases that it rests on, or for an answer the instances.
    pub count: u64,
    /// How many more have no value.
    pub lacking: u64,
    /// The median case, or one that was not solved, or else the first.
    pub example: &'a Record,
}

impl Quantity {
    /// Besides the measures, it knows the logarithms, and the name that a report's CSVs have for the time.
    pub fn named(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let (measure, is_logarithm) = match (Measure::named(text, data), normal_name(text).as_str()) {
            (Err(_), "seconds") => (Measure::Time, false),
            (Err(_), "log10-probability") => (Measure::Probability, true),
            (Err(_), "log10-tours") => (Measure::Tours, true),
            (measure, _) => (measure?, false),
        };
        Ok(Self { measure, is_logarithm })
    }

    /// Whether it is what a solver spends, which a limit cuts short.
    pub fn is_cost(&self) -> bool {
        self.measure.only_grows()
    }

    /// Whether it belongs to the instance, whichever solver finds it.
    pub fn is_answer(&self) -> bool {
        matches!(self.measure, Measure::Exists | Measure::Probability | Measure::Tours)
    }

    /// The cases are one group's, by instance. None if they have nothing to tell.
    pub fn estimate<'a>(&self, data: &Dataset, records: &[&'a Record], with_impossible: bool) -> Option<Estimate<'a>> {
        let is_counted = |record: &&Record| (with_impossible && self.is_cost()) || data.is_solvable(record);
        let counted = || records.iter().copied().filter(is_counted);
        match self.measure {
            Measure::Exists => existence(data, records),
            Measure::Probability | Measure::Tours => self.mean_answer(data, records),
            Measure::Metric(..) => self.median(data, records),
            _ if counted().next().is_none() => Some(Estimate::marked(Mark::Impossible, records[0], 0)),
            Measure::Success => success(counted()),
            _ => self.median_cost(data, counted()),
        }
    }

    fn median_cost<'a>(
        &self,
        data: &Dataset,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Option<Estimate<'a>> {
        let cost = |record: &Record| CaseCost::of(record, self.measure.of(data, record));
        let mut costs = Vec::from_iter(records.clone().filter_map(cost));
        let CostSummary { median, middle, mut quartiles } = CostSummary::of(&mut costs)?;
        let example = records.clone().find(|record| cost(record) == Some(middle))?;
        if costs.len() == 1 && self.measure == Measure::Time && example.is_decided() {
            let [low, high] = data.extremes(example);
            quartiles = Some(Interval { low, high });
        }
        let mark = match median {
            CaseCost::Took(_) => None,
            CaseCost::Over(_) => Some(Mark::LowerBound),
            CaseCost::Skipped | CaseCost::Failed => Some(Mark::of_unsolved(example)),
        };
        let (count, lacking) = (costs.len() as u64, (records.count() - costs.len()) as u64);
        Some(Estimate { value: median.value(), spread: quartiles, mark, count, lacking, example })
    }

    fn median<'a>(&self, data: &Dataset, records: &[&'a Record]) -> Option<Estimate<'a>> {
        let mut values = Vec::from_iter(records.iter().filter_map(|record| self.measure.of(data, record)));
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| quantile(&mut values, share));
        let middle = *values.get(values.len() / 2)?;
        Some(Estimate {
            value: median,
            spread: low.zip(high).filter(|_| values.len() > 1).map(|(low, high)| Interval { low, high }),
            mark: None,
            count: values.len() as u64,
            lacking: (records.len() - values.len()) as u64,
            example: records.iter().find(|record| self.measure.of(data, record) == Some(middle))?,
        })
    }

    /// Each instance counts once, with a computed answer if it has one and the mean of its sampled ones if not.
    fn mean_answer<'a>(&self, data: &Dataset, records: &[&'a Record]) -> Option<Estimate<'a>> {
        let is_sampled =
            |record: &&Record| matches!(data.answer(record), BriefAnswer::Probability { sampled: true, .. });
        let value = |record: &Record| match data.answer(record) {
            BriefAnswer::Probability { log10, .. } if self.is_logarithm => Some(log10),
            count @ BriefAnswer::Tours(_) if self.is_logarithm => count.log10_tours().or(Some(f64::NEG_INFINITY)),
            _ => self.measure.of(data, record),
        };
        let (mut answers, mut example, mut lacking) = (Vec::new(), None, 0);
        for cases in records.chunk_by(|a, b| a.question == b.question) {
            let answered = cases.iter().copied().filter(|record| record.is_decided() && value(record).is_some());
            let Some(mut best) = group_by(answered, is_sampled).into_values().next() else {
                lacking += 1;
                continue;
            };
            best.truncate(if is_sampled(&best[0]) { usize::MAX } else { 1 });
            example.get_or_insert(best[0]);
            answers.push(self.mean(&Vec::from_iter(best.into_iter().filter_map(value))));
        }
        let Some(example) = example else {
            return Some(Estimate::marked(Mark::of_unsolved(records[0]), records[0], 0));
        };
        let (mean, count) = (self.mean(&answers), answers.len() as u64);
        if mean == f64::NEG_INFINITY {
            return Some(Estimate::marked(Mark::Impossible, example, count));
        }
        let [low, high] = [0.0, 1.0].map(|share| quantile(&mut answers, share).filter(|end| end.is_finite()));
        let spread = low.zip(high).filter(|_| count > 1).map(|(low, high)| Interval { low, high });
        Some(Estimate { value: Some(mean), spread, mark: None, count, lacking, example })
    }

    /// For logarithms, that of the mean of the numbers behind them.
    fn mean(&self, values: &[f64]) -> f64 {
        let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let count = values.len() as f64;
        match self.is_logarithm {
            true if most.is_finite() => {
                most + (values.iter().map(|it| 10f64.powf(it - most)).sum::<f64>() / count).log10()
            }
            _ => values.iter().sum::<f64>() / count,
        }
    }
}

impl Mark {
    fn of_unsolved(record: &Record) -> Self {
        if record.status.is_limit() { Self::Limited } else { Self::Failed }
    }
}

impl<'a> Estimate<'a> {
    fn marked(mark: Mark, example: &'a Record, count: u64) -> Self {
        Self { value: None, spread: None, mark: Some(mark), count, lacking: 0, example }
    }
}

fn success<'a>(solvable: impl Iterator<Item = &'a Record>) -> Option<Estimate<'a>> {
    let (mut solved, mut count, mut first, mut unsolved) = (0, 0, None, None);
    for record in solvable {
        count += 1;
        first.get_or_insert(record);
        if record.status == Status::Solved { solved += 1 } else { _ = unsolved.get_or_insert(record) }
    }
    let (value, spread) = (Some(solved as f64 / count as f64), wilson(solved, count));
    Some(Estimate { value, spread, mark: None, count, lacking: 0, example: unsolved.or(first)? })
}

/// The share of the decided instances that have a tour. The hard ones that stay undecided are no random sample, so
/// the interval allows for all of them to go either way.
fn existence<'a>(data: &Dataset, records: &[&'a Record]) -> Option<Estimate<'a>> {
    let has_tour = |record: &Record| Measure::Exists.of(data, record).map(|exists| exists > 0.0);
    let witness =
        |cases: &[&'a Record]| cases.iter().copied().find(|case| has_tour(case).is_some()).unwrap_or(cases[0]);
    let instances = Vec::from_iter(records.chunk_by(|a, b| a.question == b.question).map(witness));
    let decided: Mean = instances.iter().filter_map(|record| has_tour(record)).map(f64::from).collect();
    let (count, lacking) = (decided.count as u64, instances.len() as u64 - decided.count as u64);
    let Some(example) = instances.iter().copied().find(|record| has_tour(record).is_some()) else {
        return Some(Estimate::marked(Mark::of_unsolved(records[0]), records[0], 0));
    };
    let boards = group_by(instances.iter().copied(), |record| data.question(record).board);
    let interval = |undecided: bool| {
        let share =
            |board: &Vec<&Record>| board.iter().map(|it| f64::from(has_tour(it).unwrap_or(undecided))).collect();
        let units: Vec<Mean> = boards.values().map(share).collect();
        let all = Mean::merged(units.iter().copied());
        // The starts on one board are alike, so they are not as many trials.
        let is_clustered = 1 < boards.len() && boards.len() < instances.len();
        if is_clustered { clustered_wilson(&units) } else { wilson(all.sum as u64, all.count as u64) }
    };
    let spread = Some(Interval { low: interval(false)?.low, high: interval(true)?.high });
    Some(Estimate { value: decided.value(), spread, mark: None, count, lacking, example })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};

    fn estimate<'a>(name: &str, data: &'a Dataset) -> Estimate<'a> {
        Quantity::named(name, data).unwrap().estimate(data, &Vec::from_iter(&data.records), false).unwrap()
    }

    #[test]
    fn a_time_out_is_a_lower_bound_and_never_the_end_of_a_band() {
        let data = |timeouts| {
            let status = |side| if side + timeouts > 9 { Status::Timeout } else { Status::Solved };
            dataset((5..10).map(|side| Fake::tour("a", side, side.into()).ending(status(side))))
        };
        for (timeouts, mark, spread) in
            [(1, None, Some((6.0, 8.0))), (2, None, None), (3, Some(Mark::LowerBound), None)]
        {
            let data = data(timeouts);
            let found = estimate("time", &data);
            assert_eq!((found.value, found.mark, found.spread.map(|it| (it.low, it.high))), (Some(7.0), mark, spread));
            assert_eq!(data.instance(found.example).cols, 7);
        }
    }

    #[test]
    fn an_instance_counts_once_and_an_undecided_one_widens_the_interval() {
        let lost = |solver, side, status| Fake::tour(solver, side, 1.0).ending(status);
        let data = dataset([
            Fake::tour("a", 5, 1.0),
            lost("b", 5, Status::GaveUp),
            lost("c", 5, Status::GaveUp),
            lost("a", 6, Status::NoTour),
            lost("a", 7, Status::Timeout),
        ]);
        let found = estimate("exists", &data);
        let expected = Interval { low: wilson(1, 3).unwrap().low, high: wilson(2, 3).unwrap().high };
        assert_eq!((found.value, found.spread, found.count, found.lacking), (Some(0.5), Some(expected), 2, 1));
        assert_eq!(estimate("success", &data).value, Some(0.25));
    }
}
