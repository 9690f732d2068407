//! Timing the same few cases on pools of several sizes.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use super::{Pool, Record, Workload};
use crate::draws::Draws;
use crate::plan::{CaseIndex, Due, Plan};
use crate::record::Status;

/// Up to `count` cases of each solver and problem, drawn evenly, in a random order.
pub(crate) fn sample_cases(plan: &Plan, count: usize, seed: u64) -> Vec<CaseIndex> {
    let mut draws = Draws::new("calibrate", &[seed]);
    let mut reservoirs = BTreeMap::<_, (u64, Vec<CaseIndex>)>::new();
    for case in plan.cases() {
        let (seen, kept) = reservoirs.entry((case.problem(), case.solver_index())).or_default();
        *seen += 1;
        if kept.len() < count {
            kept.push(case.index);
        } else if let Some(slot) = kept.get_mut(draws.below(*seen) as usize) {
            *slot = case.index;
        }
    }
    let mut cases: Vec<_> = reservoirs.into_values().flat_map(|(_, kept)| kept).collect();
    draws.shuffle(&mut cases);
    cases
}

/// The CPU nanoseconds of each case while every worker is busy. A case whose work was not fixed, as after a time-out,
/// is left out. `interrupt` ends the pass early, and is set when it is over.
pub(crate) fn time_under_load(
    pool: &Pool,
    plan: &Plan,
    cases: &[CaseIndex],
    interrupt: &AtomicBool,
) -> HashMap<CaseIndex, f64> {
    let times = Mutex::new(HashMap::new());
    let sink = |_, Record { case, status, samples, .. }: Record| {
        let sample = samples.first().filter(|_| status.is_repeated() || status == Status::NodeLimit);
        let mut times = times.lock().unwrap_or_else(PoisonError::into_inner);
        times.entry(case.index).or_insert(sample.map(|sample| sample.cpu_ns));
        if times.len() == cases.len() {
            interrupt.store(true, SeqCst);
        }
    };
    // The copies keep the other workers busy until the slowest case is done.
    let cases = &cases.repeat(pool.jobs());
    pool.run(&Workload { plan, cases, due: &|_| Due::Everything, interrupt }, sink, drop);
    let times = times.into_inner().unwrap_or_else(PoisonError::into_inner);
    times.into_iter().filter_map(|(case, time)| Some((case, time.filter(|&time| time > 0.0)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::plan;

    #[test]
    fn every_solver_gets_its_share_of_a_seeded_sample() {
        let plan = plan("[[tour]]\nn = \"5..7\"\nsolvers = [\"warnsdorff\", \"warnsdorff:random\"]\nseeds = \"1..99\"")
            .unwrap();
        let cases = sample_cases(&plan, 5, 1);
        let of_solver = |solver| cases.iter().filter(|&&index| plan.case(index).solver_index() == solver).count();
        assert_eq!([of_solver(0), of_solver(1)], [3, 5]);
        assert_eq!(cases, sample_cases(&plan, 5, 1));
        assert_ne!(cases, sample_cases(&plan, 5, 2));
    }
}
