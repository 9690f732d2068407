//! Which row a case gets when several folders have one.

use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::record::{Outcome, ResultRow, Status};
use crate::store::survey::Survey;
use crate::store::{StoreError, read_results};

/// How much a row tells. Only an answer is the same on every machine.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    #[default]
    NeverRan,
    CutShort,
    Answer,
}

/// The best of a case's rows so far.
#[derive(Clone, Copy, Default)]
struct Leader {
    worth: Worth,
    digest: u64,
    folder: u16,
    /// Whether a finished run of this very sweep had the case, so that it has all the samples that it could get.
    is_settled: bool,
}

pub(super) struct Election(Vec<Leader>);

impl Election {
    /// Reads each folder, with whether it is a finished run of this sweep, and refuses answers that conflict.
    pub fn hold(survey: &mut Survey, cases: u32, folders: &[(&Path, bool)]) -> Result<Self, StoreError> {
        let mut leaders = vec![Leader::default(); cases as usize];
        let (mut first_conflict, mut conflicts) = (None, 0u64);
        for (&(path, is_finished), folder) in folders.iter().zip(0..) {
            read_results(path, |row| {
                let Some(leader) = leaders.get_mut(survey.rank(row.case.id) as usize) else { return };
                let (worth, digest) = (worth(&row), digest(&row.outcome));
                leader.is_settled |= is_finished;
                if worth > leader.worth {
                    *leader = Leader { worth, digest, folder, ..*leader };
                } else if worth == Worth::Answer && digest != leader.digest {
                    conflicts += 1;
                    first_conflict.get_or_insert_with(|| (row.case.id, [folders[usize::from(leader.folder)].0, path]));
                }
            })?;
        }
        let Some((id, rivals)) = first_conflict else { return Ok(Self(leaders)) };
        let mut message = String::from("the folders hold conflicting answers, so nothing was merged:\n");
        for folder in rivals {
            read_results(folder, |row| {
                if row.case.id == id {
                    message += &format!("  {}: {}: {}\n", folder.display(), row.case, describe(&row.outcome));
                }
            })?;
        }
        Err(StoreError::Refused(format!(
            "{message}Conflicts in all: {conflicts}. Another build, an unseeded random solver or an edit can cause \
             them: leave out one folder, or redo its rows with `run --rerun SOLVER`"
        )))
    }

    /// Whether no other row of its case tells more.
    pub fn admits(&self, rank: u32, row: &ResultRow) -> bool {
        worth(row) == self.0[rank as usize].worth
    }

    pub fn is_settled(&self, rank: usize) -> bool {
        self.0[rank].is_settled
    }

    pub fn never_ran(&self, rank: usize) -> bool {
        self.0[rank].worth == Worth::NeverRan
    }
}

fn worth(row: &ResultRow) -> Worth {
    match row.outcome.status {
        Status::MemoryLimit => Worth::NeverRan,
        Status::Timeout | Status::NodeLimit | Status::Error => Worth::CutShort,
        _ => Worth::Answer,
    }
}

fn digest(Outcome { status, probability, visited, tour_exists, tours, nodes, detail }: &Outcome) -> u64 {
    let chance = probability.as_ref().map(|p| [p.value, p.log10, p.percent.into(), p.std_error.unwrap_or(-1.0)]);
    let counts = [Some(*status as u64), *visited, tour_exists.map(u64::from), *tours, *nodes];
    let numbers =
        counts.map(|count| count.unwrap_or(u64::MAX)).into_iter().chain(chance.into_iter().flatten().map(f64::to_bits));
    numbers.fold(xxh3_64(detail.as_bytes()), |hash, number| xxh3_64_with_seed(&number.to_le_bytes(), hash))
}

fn describe(outcome: &Outcome) -> String {
    let counts = [("visited", outcome.visited), ("nodes", outcome.nodes)];
    let counts = counts.into_iter().filter_map(|(name, count)| Some(format!("{name} {}", count?)));
    let detail = Some(outcome.detail.to_string()).filter(|detail| !detail.is_empty());
    [outcome.spell_answer()].into_iter().chain(counts).chain(detail).collect::<Vec<_>>().join(", ")
}
