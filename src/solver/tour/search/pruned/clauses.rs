//! What the search has learnt: clauses, of whose claims every tour meets at least one.
//!
//! A clause watches its first two claims, and is looked at only when one of those is refuted.

use super::super::table::Table;
use super::choices::Claim;
use crate::solver::{Budget, Stop};

/// Counted from 1, so that a table of zeros, which costs nothing until it is touched, holds empty lists.
pub(super) type ClauseId = u32;

/// The bytes that clauses may hold before they ask the budget for more.
pub(super) const FIRST_ALLOWANCE: u64 = 1 << 20;

#[derive(Default)]
struct Clause {
    claims: Box<[Claim]>,
    /// The next clause in the list of each watched claim.
    next: [ClauseId; 2],
}

impl Clause {
    fn bytes(&self) -> u64 {
        (4 * size_of::<Self>() + size_of_val(&*self.claims)) as u64
    }
}

/// A place in the list of the clauses that watch a refuted claim.
pub(super) struct Watch {
    refuted: Claim,
    previous: ClauseId,
    current: ClauseId,
}

pub(super) struct Clauses {
    clauses: Table<Clause>,
    /// The first clause that watches each claim.
    heads: Table<ClauseId>,
    bytes: u64,
    allowance: u64,
}

impl Clauses {
    pub fn new(edge_count: u32) -> Self {
        let mut clauses = Table::with_capacity(0);
        clauses.push(Clause::default());
        Self { clauses, heads: Table::filled(0, 2 * edge_count), bytes: 0, allowance: FIRST_ALLOWANCE }
    }

    pub fn claims(&self, clause: ClauseId) -> &[Claim] {
        &self.clauses[clause].claims
    }

    pub fn latest_first(&self) -> impl ExactSizeIterator<Item = &[Claim]> {
        self.clauses.iter().skip(1).rev().map(|clause| &*clause.claims)
    }

    /// Adds a clause of two claims or more.
    pub fn add(&mut self, claims: Box<[Claim]>, budget: &mut Budget) -> Result<ClauseId, Stop> {
        let id = self.clauses.count();
        let next = [0, 1].map(|place| std::mem::replace(&mut self.heads[claims[place].index()], id));
        self.clauses.push(Clause { claims, next });
        self.bytes += self.clauses[id].bytes();
        if self.bytes > self.allowance {
            budget.reserve(self.bytes)?;
            self.allowance += self.bytes;
        }
        Ok(id)
    }

    /// Drops the longer half of the clauses. No guess may be in force.
    pub fn forget_half(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut old = self.clauses.split_off(1);
        for clause in &old {
            clause.claims[..2].iter().for_each(|claim| self.heads[claim.index()] = 0);
        }
        old.sort_by_key(|clause| clause.claims.len());
        old.truncate(old.len() / 2);
        self.bytes = 0;
        old.into_iter().rev().try_for_each(|clause| self.add(clause.claims, budget).map(drop))
    }

    #[inline]
    pub fn watch(&self, refuted: Claim) -> Watch {
        Watch { refuted, previous: 0, current: self.heads[refuted.index()] }
    }

    /// Moves clauses on to other claims, up to the next clause that has only one claim left, which it returns.
    #[inline]
    pub fn next_unit(
        &mut self,
        watch: &mut Watch,
        taken: &Table<Option<bool>>,
        budget: &mut Budget,
    ) -> Result<Option<(ClauseId, Claim)>, Stop> {
        let holds = |claim: Claim| taken[claim.edge()] == Some(claim.takes());
        while watch.current != 0 {
            let id = watch.current;
            let Clause { claims, next } = &mut self.clauses[id];
            budget.work(claims.len() as u64)?;
            if claims[0] == watch.refuted {
                claims.swap(0, 1);
                next.swap(0, 1);
            }
            watch.current = next[1];
            if holds(claims[0]) {
                watch.previous = id;
                continue;
            }
            let Some(spare) = (2..claims.len()).find(|&place| !holds(!claims[place])) else {
                watch.previous = id;
                return Ok(Some((id, claims[0])));
            };
            claims.swap(1, spare);
            next[1] = std::mem::replace(&mut self.heads[claims[1].index()], id);
            match watch.previous {
                0 => self.heads[watch.refuted.index()] = watch.current,
                previous => self.clauses[previous].next[1] = watch.current,
            }
        }
        Ok(None)
    }
}
