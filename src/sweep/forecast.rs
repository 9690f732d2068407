//! The time that a sweep has left, where cases differ by orders of magnitude.
//!
//! Cases fall into classes by solver and by size, each twice the last. A class is priced at its own mean so far.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::plan::{CaseIndex, Plan, PlannedCase};

const SIZES: usize = u64::BITS as usize;

pub(super) struct Forecast {
    classes: Vec<Class>,
    /// Each worker has its own counters, so that tiny cases do not fight over a cache line.
    spent: Vec<Vec<Spent>>,
}

#[derive(Clone, Default)]
struct Class {
    cases: u64,
    /// The most seconds that a case's limits allow.
    ceiling: f64,
}

#[derive(Default)]
struct Spent {
    cases: AtomicU64,
    nanos: AtomicU64,
}

fn class_of(case: PlannedCase) -> usize {
    case.solver_index() * SIZES + case.size().ilog2() as usize
}

impl Forecast {
    pub fn new(plan: &Plan, cases: &[CaseIndex], jobs: usize) -> Self {
        let mut classes = vec![Class::default(); plan.solvers.len() * SIZES];
        for case in cases.iter().map(|&index| plan.case(index)) {
            let class = &mut classes[class_of(case)];
            class.cases += 1;
            class.ceiling = class.ceiling.max(case.settings().worst_seconds());
        }
        Self { spent: (0..jobs).map(|_| classes.iter().map(|_| Spent::default()).collect()).collect(), classes }
    }

    pub fn note(&self, worker: usize, case: PlannedCase, took: Duration) {
        let spent = &self.spent[worker][class_of(case)];
        spent.cases.fetch_add(1, Relaxed);
        spent.nanos.fetch_add(took.as_nanos() as u64, Relaxed);
    }

    pub fn done(&self) -> u64 {
        self.spent.iter().flatten().map(|spent| spent.cases.load(Relaxed)).sum()
    }

    /// None until every solver has finished a case.
    pub fn seconds_left(&self) -> Option<f64> {
        let seen: Vec<(u64, f64)> = (0..self.classes.len())
            .map(|class| {
                let total =
                    |of: fn(&Spent) -> &AtomicU64| self.spent.iter().map(|all| of(&all[class]).load(Relaxed)).sum();
                let nanos: u64 = total(|spent| &spent.nanos);
                (total(|spent| &spent.cases), nanos as f64 / 1e9)
            })
            .collect();
        let solvers = self.classes.chunks(SIZES).zip(seen.chunks(SIZES));
        let work: Option<f64> = solvers.map(|(classes, seen)| work_left(classes, seen)).sum();
        Some(work? / self.spent.len() as f64)
    }
}

/// One solver's seconds. A class with no case done yet is priced from the nearest that has, in proportion to size.
fn work_left(classes: &[Class], seen: &[(u64, f64)]) -> Option<f64> {
    let unfinished = classes.iter().enumerate().filter(|(size, class)| class.cases > seen[*size].0);
    unfinished
        .map(|(size, class)| {
            let nearest =
                (0..seen.len()).filter(|&other| seen[other].0 > 0).min_by_key(|other| other.abs_diff(size))?;
            let mean = seen[nearest].1 / seen[nearest].0 as f64;
            let each = (mean * 2f64.powi(size as i32 - nearest as i32)).min(class.ceiling.max(mean));
            Some(each * (class.cases - seen[size].0) as f64)
        })
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_cases_are_not_priced_as_the_small_ones_that_are_done() {
        let classes = |ceiling| [1000, 0, 0, 10].map(|cases| Class { cases, ceiling });
        assert_eq!(work_left(&classes(60.0), &[(0, 0.0); 4]), None);
        assert_eq!(work_left(&classes(60.0), &[(1000, 1000.0), (0, 0.0), (0, 0.0), (0, 0.0)]), Some(80.0));
        assert_eq!(work_left(&classes(2.0), &[(1000, 1000.0), (0, 0.0), (0, 0.0), (0, 0.0)]), Some(20.0));
        assert_eq!(work_left(&classes(60.0), &[(900, 900.0), (0, 0.0), (0, 0.0), (2, 100.0)]), Some(500.0));
    }
}
