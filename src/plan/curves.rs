//! Decides which cases `skip_after` skips.
//!
//! A *curve* is the cases of one solver, order and seed that differ only in size, or only in k. Those at one size make
//! a *level*. A curve is *cut* once enough levels in a row have had every case hit a limit, and all its later levels are
//! skipped. A limit on an instance without a tour says nothing of the solver's reach, so a level that has only such
//! instances is passed over. A case waits for as long as the levels below it might still cut its curve, so what is
//! skipped depends only on how cases end, and never on the order in which they ran.
//!
//! ```text
//! skip_after = 2     size 5    size 10   size 20   size 40   size 80
//! at first           runs      runs      waits     waits     waits
//! then               solved    timeout   runs      waits     waits
//! then               solved    timeout   timeout   skipped   skipped
//! ```

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::Xxh3;

use super::{CaseIndex, Plan, PlannedCase};
use crate::record::Status;
use crate::solver::check::{Existence, Verdict};
use crate::solver::{Answer, BUILT_IN, Budget, NEVER_INTERRUPTED, Problem, Task};

/// Whether a larger board has a tour is judged by quick tests alone, without a search.
const MOST_SEARCHED_SQUARES: u64 = 10_000;
const SEARCH_NODES: u64 = 100_000;
/// Far longer than [`SEARCH_NODES`] take, so that the node limit always ends the search first.
const SEARCH_TIME: Duration = Duration::from_secs(60);
const SURVEY_TIME: Duration = Duration::from_millis(250);

/// The curves of a plan that are not yet settled, and how far each has come.
#[derive(Clone, Default)]
pub(crate) struct Curves {
    curves: Vec<SkipCurve>,
    /// Each level's part of `members`.
    levels: Vec<Range<u32>>,
    members: Vec<CaseIndex>,
    /// For each level, whether none of its instances has a tour. This is worked out once all its cases have hit a limit.
    is_impossible: Vec<Option<bool>>,
    /// For each case, the number of curves on which it waits. Empty if there is no curve.
    waits: Vec<u8>,
}

#[derive(Clone)]
struct SkipCurve {
    skip_after: u32,
    /// The curve's levels from the first one that is not yet settled.
    open: Range<u32>,
    /// How many levels in a row hit a limit just below the open levels.
    streak: u32,
    /// The first level that still waits on this curve.
    first_waiting: u32,
}

/// What a call of [`Curves::decide`] has newly decided.
#[derive(Default)]
pub(crate) struct Decided {
    /// Cases that wait no longer, whether they have a status or not.
    pub released: Vec<CaseIndex>,
    /// Cases that had no status, and are now `skipped`.
    pub skipped: Vec<CaseIndex>,
}

/// A forecast of the cases that a sweep would skip, and of how long the others would wait.
#[derive(Default)]
pub(crate) struct SkipForecast {
    /// Sorted by index.
    pub skipped: Vec<CaseIndex>,
    /// For each case, the number of rounds for which it waits.
    rounds: Vec<u32>,
}

impl SkipForecast {
    pub fn skips(&self, case: CaseIndex) -> bool {
        self.skipped.binary_search(&case).is_ok()
    }

    pub fn round(&self, case: CaseIndex) -> u32 {
        self.rounds.get(case as usize).copied().unwrap_or(0)
    }
}

/// A case on one of its curves, which is known by a hash.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    curve: u64,
    level: u64,
    case: CaseIndex,
}

impl Plan {
    pub fn has_skips(&self) -> bool {
        self.sweep.blocks.iter().any(|block| block.settings.skip_after.is_some())
    }

    /// The most bytes that [`Plan::curves`] takes.
    pub fn curve_bytes(&self) -> u64 {
        let per_curve = size_of::<Point>() + size_of::<Range<u32>>() + size_of::<CaseIndex>();
        u64::from(self.has_skips()) * u64::from(self.case_count()) * 2 * per_curve as u64
    }

    pub fn curves(&self) -> Curves {
        if !self.has_skips() {
            return Curves::default();
        }
        let mut points = Vec::new();
        for case in self.cases().filter(|case| case.settings().skip_after.is_some()) {
            // A time-out under one limit tells nothing of a case under another.
            let settings = case.settings();
            let shared = (case.family(), case.solver_index(), settings.limits, settings.skip_after);
            let board = case.planned_board();
            let mut add = |curve, level| points.push(Point { curve, level, case: case.index });
            add(hash(&(&shared, case.instance.k)), board.square_count());
            if case.problem() == Problem::Probability {
                add(hash(&(&shared, "k", board.spec.sides())), case.instance.k);
            }
        }
        points.sort_unstable();
        let mut curves = Curves { waits: vec![0; self.cases.len()], ..Curves::default() };
        for points in points.chunk_by(|one, next| one.curve == next.curve) {
            curves.add(points, self.case(points[0].case));
        }
        curves
    }
}

/// Whether the case asks for a tour that is shown not to exist: by a search on a small board, and by the quick
/// arguments on a larger one. Their work is counted and not timed, so every machine and shard gets the same answer.
fn has_no_tour(case: PlannedCase) -> bool {
    if case.problem() != Problem::Tour {
        return false;
    }
    let mut held = None;
    let task = case.task(case.board(&mut held));
    if task.board.square_count() > MOST_SEARCHED_SQUARES {
        let existence = Existence::survey_within(&task, SURVEY_TIME, &NEVER_INTERRUPTED);
        return matches!(existence.and_then(|known| known.decide(&task)), Some(Verdict::NoTour(_)));
    }
    let auto = BUILT_IN.solver("auto").expect("auto is built in");
    let mut budget = Budget::until(Instant::now() + SEARCH_TIME, Some(SEARCH_NODES), u64::MAX, &NEVER_INTERRUPTED);
    matches!(auto.solve(&Task { seed: 0, ..task }, &mut budget), Ok(Answer::NoTour(_)))
}

/// A hash that is the same on every machine of one byte order, so that all machines agree on the shards.
pub(super) fn hash(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest()
}

impl Curves {
    fn add(&mut self, points: &[Point], case: PlannedCase) {
        let levels = points.chunk_by(|one, next| one.level == next.level);
        let skip_after = case.settings().skip_after.map_or(u32::MAX, u32::from);
        if levels.clone().count() <= skip_after as usize {
            return;
        }
        let first = self.levels.len() as u32;
        for level in levels {
            let start = self.members.len() as u32;
            self.members.extend(level.iter().map(|point| point.case));
            self.levels.push(start..self.members.len() as u32);
            self.is_impossible.push(None);
        }
        points.iter().for_each(|point| self.waits[point.case as usize] += 1);
        let open = first..self.levels.len() as u32;
        self.curves.push(SkipCurve { skip_after, open, streak: 0, first_waiting: first });
    }

    /// Whether a case waits on smaller ones.
    pub fn holds(&self, case: CaseIndex) -> bool {
        self.waits.get(case as usize).is_some_and(|&waits| waits > 0)
    }

    /// Takes in the statuses so far, and adds `skipped` to those that they decide.
    pub fn decide(&mut self, plan: &Plan, statuses: &mut [Option<Status>]) -> Decided {
        self.decide_by(&|case| has_no_tour(plan.case(case)), statuses)
    }

    fn decide_by(&mut self, has_no_tour: &dyn Fn(CaseIndex) -> bool, statuses: &mut [Option<Status>]) -> Decided {
        let mut decided = Decided::default();
        let mut curves = std::mem::take(&mut self.curves);
        // A skip on one curve may cut another.
        loop {
            let skipped = decided.skipped.len();
            curves.retain_mut(|curve| self.advance(curve, has_no_tour, statuses, &mut decided));
            if decided.skipped.len() == skipped {
                self.curves = curves;
                return decided;
            }
        }
    }

    /// What would happen if each case without a status ended as `guess` says, on an instance with a tour.
    pub fn forecast_skips(
        mut self,
        mut statuses: Vec<Option<Status>>,
        guess: impl Fn(CaseIndex) -> Status,
    ) -> SkipForecast {
        let mut released = Vec::from_iter((0..self.waits.len() as u32).filter(|&case| !self.holds(case)));
        let mut foreseen = SkipForecast { skipped: Vec::new(), rounds: vec![0; self.waits.len()] };
        for round in 0.. {
            for &case in &released {
                statuses[case as usize].get_or_insert_with(|| guess(case));
            }
            let decided = self.decide_by(&|_| false, &mut statuses);
            foreseen.skipped.extend(decided.skipped);
            released = decided.released;
            released.iter().for_each(|&case| foreseen.rounds[case as usize] = round);
            if released.is_empty() {
                break;
            }
        }
        foreseen.skipped.sort_unstable();
        foreseen
    }

    /// Releases or skips the cases of a curve that the statuses decide. Returns false once no case waits on the curve.
    fn advance(
        &mut self,
        curve: &mut SkipCurve,
        has_no_tour: &dyn Fn(CaseIndex) -> bool,
        statuses: &mut [Option<Status>],
        decided: &mut Decided,
    ) -> bool {
        // `possible` counts the levels in a row that may yet all hit a limit, and `certain` those that already have.
        let mut possible = curve.streak;
        let mut certain = curve.streak;
        let mut level = curve.open.start;
        let mut is_settled = true;
        while level < curve.open.end && possible < curve.skip_after {
            if level == curve.first_waiting {
                self.release(level, decided);
                curve.first_waiting += 1;
            }
            let level_statuses = || self.cases(level).iter().map(|&case| statuses[case as usize]);
            let is_whole = level_statuses().all(|status| status.is_some());
            let may_be_limited = level_statuses().flatten().all(Status::is_limit);
            if !(is_whole && may_be_limited && self.is_impossible(level, has_no_tour)) {
                possible = if may_be_limited { possible + 1 } else { 0 };
                certain = if may_be_limited && is_whole { certain + 1 } else { 0 };
            }
            level += 1;
            is_settled &= is_whole || !may_be_limited;
            if is_settled {
                (curve.open.start, curve.streak) = (level, certain);
            }
        }
        if certain < curve.skip_after {
            return curve.first_waiting < curve.open.end;
        }
        for level in level..curve.open.end {
            for &case in self.cases(level) {
                if statuses[case as usize].is_none() {
                    statuses[case as usize] = Some(Status::Skipped);
                    decided.skipped.push(case);
                }
            }
        }
        false
    }

    fn is_impossible(&mut self, level: u32, has_no_tour: &dyn Fn(CaseIndex) -> bool) -> bool {
        let known = self.is_impossible[level as usize];
        let answer = known.unwrap_or_else(|| self.cases(level).iter().all(|&case| has_no_tour(case)));
        *self.is_impossible[level as usize].insert(answer)
    }

    fn release(&mut self, level: u32, decided: &mut Decided) {
        let Range { start, end } = self.levels[level as usize];
        for &case in &self.members[start as usize..end as usize] {
            self.waits[case as usize] -= 1;
            if self.waits[case as usize] == 0 {
                decided.released.push(case);
            }
        }
    }

    fn cases(&self, level: u32) -> &[CaseIndex] {
        let Range { start, end } = self.levels[level as usize];
        &self.members[start as usize..end as usize]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::board::strategies::seeded;
    use crate::plan::tests::plan;

    /// The skipped cases by their definition, on a grid of sides by ks with two board seeds.
    fn skips_by_definition(hits_limit: &[bool], skip_after: usize) -> Vec<CaseIndex> {
        let index = |side: usize, seed: usize, k: usize| (side * 2 + seed) * 5 + k;
        let mut is_skipped = [false; 50];
        for (side, k) in (0..5).flat_map(|side| (0..5).map(move |k| (side, k))) {
            let is_limited =
                |side, k| (0..2).all(|seed| is_skipped[index(side, seed, k)] || hits_limit[index(side, seed, k)]);
            let is_cut = |below: Vec<bool>| below.windows(skip_after).any(|run| !run.contains(&false));
            let is_past_cut = is_cut((0..side).map(|side| is_limited(side, k)).collect())
                || is_cut((0..k).map(|k| is_limited(side, k)).collect());
            (0..2).for_each(|seed| is_skipped[index(side, seed, k)] = is_past_cut);
        }
        (0..50).filter(|&case| is_skipped[case as usize]).collect()
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn the_same_cases_are_skipped_in_whatever_order_they_end(
            hits_limit in prop::collection::vec(prop::bool::weighted(0.7), 50), skip_after in 1..4usize, picks: [u8; 50],
        ) {
            let config = format!("[[probability]]\nn = '5..9'\nshapes = 'holes:0.1'\nboard_seeds = [1, 2]\nk = '1..5'\nskip_after = {skip_after}");
            let plan = plan(&config).unwrap();
            let mut curves = plan.curves();
            let ending = |case: CaseIndex| if hits_limit[case as usize] { Status::NodeLimit } else { Status::Solved };
            let foreseen = curves.clone().forecast_skips(vec![None; 50], ending).skipped;
            let (mut statuses, mut ready) = ([None; 50], Vec::new());
            for pick in picks {
                ready.extend(curves.decide(&plan, &mut statuses).released);
                if !ready.is_empty() {
                    let case = ready.swap_remove(usize::from(pick) % ready.len());
                    prop_assert_eq!(statuses[case as usize].replace(ending(case)), None);
                }
            }
            let expected = skips_by_definition(&hits_limit, skip_after);
            prop_assert!(!statuses.contains(&None));
            prop_assert_eq!(&Vec::from_iter((0..50).filter(|&case| statuses[case as usize] == Some(Status::Skipped))), &expected);
            prop_assert_eq!(foreseen, expected);
        }
    }
}
