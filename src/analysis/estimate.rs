//! One number for a group of cases, with how far it can be trusted: a share, a median cost or a mean answer.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::stats::{Interval, Mean, quantile, share_interval};
use super::{Dataset, Measure, Record, SolverKind, by_instance};
use crate::record::{AnswerSummary, Id, Status};
use crate::solver::Accuracy;
use crate::text::{InputError, normal_name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Share {
    /// The share if every unknown case fails.
    pub least: f64,
    /// The share if every unknown case succeeds.
    pub most: f64,
    /// A 95% interval that holds however the unknown cases go.
    pub interval: Interval,
}

impl Share {
    /// The share of the solvable cases that were solved. A skipped case is unknown.
    pub fn solved(data: &Dataset, records: &[&Record]) -> Option<Self> {
        let counts = |record: &&Record| record.is_supported() && data.is_solvable(record);
        let counted = Vec::from_iter(records.iter().copied().filter(counts));
        Self::of(data, &counted, |record| (record.status != Status::Skipped).then_some(record.status == Status::Solved))
    }

    fn opposite(self) -> Self {
        let interval = Interval { low: 1.0 - self.interval.high, high: 1.0 - self.interval.low };
        Self { least: 1.0 - self.most, most: 1.0 - self.least, interval }
    }

    /// The share of cases for which `succeeded` gives true. It gives None for a case whose outcome is unknown.
    ///
    /// Cases on one board are alike, so boards are the independent units. Cases that share one board speak of that
    /// board alone, and then its instances are the units; on one instance, the orders and seeds are.
    pub fn of(data: &Dataset, records: &[&Record], succeeded: impl Fn(&Record) -> Option<bool>) -> Option<Self> {
        let board = |record: &Record| u64::from(data.instance_info(record).board);
        let instance = |record: &Record| data.instance_info(record).content_hash;
        let variant = |record: &Record| data.variant(record).id(Id(0), 0).0;
        let keys: [&dyn Fn(&Record) -> u64; 3] = [&board, &instance, &variant];
        let first = records.first()?;
        let unit_of = keys.into_iter().find(|key| records.iter().any(|record| key(record) != key(first)));
        let unit_of = unit_of.unwrap_or(&board);

        let mut units: BTreeMap<u64, [Mean; 2]> = BTreeMap::new();
        for record in records {
            let [worst, best] = units.entry(unit_of(record)).or_default();
            worst.add(succeeded(record).unwrap_or(false).into());
            best.add(succeeded(record).unwrap_or(true).into());
        }
        let (worst, best): (Vec<Mean>, Vec<Mean>) = units.into_values().map(|[worst, best]| (worst, best)).unzip();
        let mut interval = share_interval(&worst)?;
        if worst != best {
            interval.high = interval.high.max(share_interval(&best)?.high);
        }
        Some(Self { least: Mean::merged(worst).value()?, most: Mean::merged(best).value()?, interval })
    }
}

/// What a case cost. Any answer ranks before a limit, and any limit before a failure. A case of unknown cost ranks
/// first, so that a median over it is a lower bound.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum CaseCost {
    /// The case was skipped.
    Unknown,
    Took(f64),
    /// The case hit a limit, so it needs more than this.
    Over(f64),
    /// The case hit a limit, and what it had spent is not known.
    Stopped,
    Failed,
}

impl CaseCost {
    /// The cost of a case that had `spent` so much when it ended. None for an answered case with no such value.
    pub fn of(record: &Record, spent: Option<f64>) -> Option<Self> {
        match record.status {
            Status::Solved | Status::NoTour => spent.map(Self::Took),
            // The limit is of wall time, and the case may have had far less on a CPU.
            Status::Timeout | Status::NodeLimit => Some(spent.map_or(Self::Stopped, Self::Over)),
            Status::Skipped => Some(Self::Unknown),
            _ => Some(Self::Failed),
        }
    }

    /// A case's cost in seconds of CPU time.
    pub fn time(record: &Record) -> Option<Self> {
        Self::of(record, record.seconds())
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Took(cost) | Self::Over(cost) => Some(cost),
            Self::Unknown | Self::Stopped | Self::Failed => None,
        }
    }

    pub fn rank(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }

    /// The quantile, and the greater of the two costs that it lies between. If that cost is only a bound, so is the
    /// quantile.
    pub(super) fn quantile(costs: &mut [Self], share: f64) -> Option<(Self, Self)> {
        let has_unknown = costs.contains(&Self::Unknown);
        let position = share * costs.len().checked_sub(1)? as f64;
        let (lesser, &mut above, _) = costs.select_nth_unstable_by(position.ceil() as usize, Self::rank);
        let below = if position.fract() > 0.0 { lesser.iter().copied().max_by(Self::rank)? } else { above };
        let between = |high: f64| {
            let low = below.value().unwrap_or(0.0).min(high);
            low + (high - low) * position.fract()
        };
        let quantile = match above {
            Self::Took(cost) if !has_unknown => Self::Took(between(cost)),
            Self::Took(cost) | Self::Over(cost) => Self::Over(between(cost)),
            Self::Unknown | Self::Stopped | Self::Failed => above,
        };
        Some((quantile, above))
    }
}

/// A user's solver may have any tolerance, so its probability ranks behind every computed one of a built-in solver.
const USERS_ERROR: f64 = 1e-6;

/// What a figure shows.
#[derive(Clone)]
pub(crate) struct Quantity {
    pub measure: Measure,
    /// Whether to show the logarithm of a probability or a count, which may lie outside the range of a double.
    pub is_logarithm: bool,
    /// Whether a case that gave up has the cost that it spent. Otherwise it ranks last, as a failure.
    pub counts_give_ups: bool,
}

/// Why an estimate is not a plain value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The true value may be higher, since the middle case hit a limit or some cases were skipped.
    LowerBound,
    /// A limit left no value at all.
    Limited,
    /// So many cases were skipped that there is no value.
    Skipped,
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
    /// The number of cases behind the value. For an answer, the number of instances.
    pub count: u64,
    /// The number of further cases or instances that have no value.
    pub lacking: u64,
    /// A case to show the reader: the median one, or one that was not solved, or else the first.
    pub example: &'a Record,
}

impl Quantity {
    pub fn of(measure: Measure) -> Self {
        Self { measure, is_logarithm: false, counts_give_ups: false }
    }

    /// Accepts a measure, its `log10_` form, or `seconds`, which is what a report's CSVs call the time.
    pub fn named(text: &str, data: &Dataset) -> Result<Self, InputError> {
        let (measure, is_logarithm) = match (Measure::named(text, data), normal_name(text).as_str()) {
            (Err(_), "seconds") => (Measure::Time, false),
            (Err(_), "log10-probability") => (Measure::Probability, true),
            (Err(_), "log10-tours") => (Measure::Tours, true),
            (measure, _) => (measure?, false),
        };
        Ok(Self { is_logarithm, ..Self::of(measure) })
    }

    /// Whether the quantity is something that a solver spends, which a limit cuts short.
    pub fn is_cost(&self) -> bool {
        self.measure.only_grows()
    }

    /// Whether the quantity belongs to the instance, whichever solver finds it.
    pub fn is_answer(&self) -> bool {
        matches!(self.measure, Measure::Exists | Measure::Probability | Measure::Tours)
    }

    /// The estimate for one group of cases, sorted by instance. None if no case has a value.
    pub fn estimate<'a>(&self, data: &Dataset, records: &[&'a Record], with_impossible: bool) -> Option<Estimate<'a>> {
        let is_counted = |record: &&Record| (with_impossible && self.is_cost()) || data.is_solvable(record);
        let counted = || records.iter().copied().filter(is_counted);
        match self.measure {
            Measure::Exists => existence(data, records),
            Measure::Probability | Measure::Tours => self.mean_answer(data, records),
            Measure::Metric(..) => self.median(data, records),
            _ if counted().next().is_none() => Some(Estimate::marked(Mark::Impossible, records[0], 0)),
            Measure::Success | Measure::Failure => self.share_of_solvable(data, &Vec::from_iter(counted())),
            Measure::Coverage => mean_coverage(data, &Vec::from_iter(counted())),
            _ => self.median_cost(data, counted()),
        }
    }

    /// The share of some solvable cases that were solved, or for `failure` that were not.
    fn share_of_solvable<'a>(&self, data: &Dataset, solvable: &[&'a Record]) -> Option<Estimate<'a>> {
        let solved = Share::solved(data, solvable)?;
        let Share { least, most, interval } = if self.measure == Measure::Failure { solved.opposite() } else { solved };
        let count = solvable.len() as u64;
        if solvable.iter().all(|record| record.status == Status::Skipped) {
            return Some(Estimate::marked(Mark::Skipped, solvable[0], count));
        }
        let example = solvable.iter().find(|record| record.status != Status::Solved).unwrap_or(&solvable[0]);
        let mark = (least < most).then_some(Mark::LowerBound);
        Some(Estimate { value: Some(least), spread: Some(interval), mark, count, lacking: 0, example })
    }

    fn median_cost<'a>(
        &self,
        data: &Dataset,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Option<Estimate<'a>> {
        let cost = |record: &Record| match self.measure.of(data, record) {
            Some(spent) if self.counts_give_ups && record.status == Status::GaveUp => Some(CaseCost::Took(spent)),
            spent => CaseCost::of(record, spent),
        };
        let mut costs = Vec::from_iter(records.clone().filter_map(cost));
        let (median, middle) = CaseCost::quantile(&mut costs, 0.5)?;
        let example = records.clone().find(|record| cost(record) == Some(middle))?;
        let quartiles = match (CaseCost::quantile(&mut costs, 0.25)?.0, CaseCost::quantile(&mut costs, 0.75)?.0) {
            (CaseCost::Took(low), CaseCost::Took(high)) if costs.len() > 1 => Some([low, high]),
            _ if costs.len() == 1 && self.measure == Measure::Time && example.is_decided() => {
                Some(example.samples.cpu_range())
            }
            _ => None,
        };
        let spread = quartiles.map(|[low, high]| Interval { low, high });
        let mark = match median {
            CaseCost::Took(_) => None,
            CaseCost::Over(_) => Some(Mark::LowerBound),
            CaseCost::Unknown | CaseCost::Stopped | CaseCost::Failed => Some(Mark::of_unsolved(example)),
        };
        let (count, lacking) = (costs.len() as u64, (records.count() - costs.len()) as u64);
        Some(Estimate { value: median.value(), spread, mark, count, lacking, example })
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

    /// Each instance counts once, with the answer of its most accurate solver, or the mean over that solver's seeds.
    fn mean_answer<'a>(&self, data: &Dataset, records: &[&'a Record]) -> Option<Estimate<'a>> {
        let value = |record: &Record| match &record.answer {
            AnswerSummary::Probability(found) if self.is_logarithm => Some(found.log10),
            AnswerSummary::Tours(tours) if self.is_logarithm => Some(tours.log10()),
            _ => self.measure.of(data, record),
        };
        let (mut answers, mut example, mut lacking) = (Vec::new(), None, 0);
        for cases in by_instance(records) {
            let answered = cases.iter().copied().filter(|record| record.is_decided() && value(record).is_some());
            let Some(best) = answered.clone().min_by(|a, b| error_bound(data, a).total_cmp(&error_bound(data, b)))
            else {
                lacking += 1;
                continue;
            };
            example.get_or_insert(best);
            let is_sampled = best.probability().is_some_and(|found| found.std_error.is_some());
            let alike = answered.filter(|record| record.solver() == best.solver());
            let values = if is_sampled { alike.filter_map(value).collect() } else { Vec::from_iter(value(best)) };
            answers.push(self.mean(&values));
        }
        let Some(example) = example else { return Some(Estimate::unsolved(records)) };
        let (mean, count) = (self.mean(&answers), answers.len() as u64);
        if mean == f64::NEG_INFINITY {
            return Some(Estimate::marked(Mark::Impossible, example, count));
        }
        let [low, high] = [0.0, 1.0].map(|share| quantile(&mut answers, share).filter(|end| end.is_finite()));
        let spread = low.zip(high).filter(|_| count > 1).map(|(low, high)| Interval { low, high });
        Some(Estimate { value: Some(mean), spread, mark: None, count, lacking, example })
    }

    /// The mean of some values. If they are logarithms, the logarithm of the mean of the numbers behind them.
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
        match record.status {
            Status::Skipped => Self::Skipped,
            status if status.is_limit() => Self::Limited,
            _ => Self::Failed,
        }
    }
}

impl<'a> Estimate<'a> {
    /// The estimate for cases of which none has a value.
    fn unsolved(records: &[&'a Record]) -> Self {
        Self::marked(Mark::of_unsolved(records[0]), records[0], 0)
    }

    fn marked(mark: Mark, example: &'a Record, count: u64) -> Self {
        Self { value: None, spread: None, mark: Some(mark), count, lacking: 0, example }
    }
}

/// About the most by which a case's probability can be off.
fn error_bound(data: &Dataset, record: &Record) -> f64 {
    let k = data.instance(record).k.unwrap_or(0) as f64;
    match data.solver_kinds[record.solver()] {
        SolverKind::BuiltIn(Accuracy::Relative { base, per_move }) => (base + per_move * k).min(USERS_ERROR / 2.0),
        SolverKind::BuiltIn(Accuracy::Sampled { walks }) => 1.0 / (walks as f64).sqrt(),
        SolverKind::Linked | SolverKind::Program(_) => USERS_ERROR + data.outcome(record).rounding().unwrap_or(0.0),
    }
}

fn mean_coverage<'a>(data: &Dataset, solvable: &[&'a Record]) -> Option<Estimate<'a>> {
    let covered = Vec::from_iter(solvable.iter().filter_map(|&record| Some((record, data.coverage(record)?))));
    let Some(&(example, low)) = covered.iter().min_by(|one, other| one.1.total_cmp(&other.1)) else {
        return Some(Estimate::unsolved(solvable));
    };
    let shares = || covered.iter().map(|&(_, share)| share);
    let spread = (covered.len() > 1).then(|| Interval { low, high: shares().fold(low, f64::max) });
    let (count, lacking) = (covered.len() as u64, (solvable.len() - covered.len()) as u64);
    Some(Estimate { value: shares().collect::<Mean>().value(), spread, mark: None, count, lacking, example })
}

/// The share of the decided instances that have a tour. The hard ones that stay undecided are no random sample, so
/// the interval allows for all of them to go either way.
fn existence<'a>(data: &Dataset, records: &[&'a Record]) -> Option<Estimate<'a>> {
    let has_tour = |record: &Record| Measure::Exists.of(data, record).map(|exists| exists > 0.0);
    let witness =
        |cases: &[&'a Record]| cases.iter().copied().find(|case| has_tour(case).is_some()).unwrap_or(cases[0]);
    let instances = Vec::from_iter(by_instance(records).map(witness));
    let decided: Mean = instances.iter().filter_map(|record| has_tour(record)).map(f64::from).collect();
    let (count, lacking) = (decided.count as u64, instances.len() as u64 - decided.count as u64);
    let example = instances.iter().copied().find(|record| has_tour(record).is_some());
    let Some(example) = example else { return Some(Estimate::unsolved(records)) };
    let spread = Some(Share::of(data, &instances, has_tour)?.interval);
    Some(Estimate { value: decided.value(), spread, mark: None, count, lacking, example })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Fake, dataset};

    #[test]
    fn a_median_counts_limits_and_failures_as_the_slowest() {
        for (status, expected) in [(Status::Timeout, CaseCost::Over(4.0)), (Status::GaveUp, CaseCost::Failed)] {
            let lost = |side| Fake::tour("a", side, 4.0).ending(status);
            let data = dataset([lost(5), Fake::tour("a", 6, 2.0), Fake::tour("a", 7, 1.0), lost(8), lost(9)]);
            let times = |count| Vec::from_iter(data.records[..count].iter().filter_map(CaseCost::time));
            let median = |count| CaseCost::quantile(&mut times(count), 0.5).unwrap().0;
            assert_eq!((median(3), median(5)), (CaseCost::Took(2.0), expected));
        }
    }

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
        let of_three = |sums: [f64; 3]| share_interval(&sums.map(|sum| Mean { sum, count: 1.0 })).unwrap();
        let expected = Interval { low: of_three([1.0, 0.0, 0.0]).low, high: of_three([1.0, 0.0, 1.0]).high };
        assert_eq!((found.value, found.spread, found.count, found.lacking), (Some(0.5), Some(expected), 2, 1));
        assert_eq!(estimate("success", &data).value, Some(0.25));
    }
}
