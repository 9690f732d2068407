//! The learnt clauses, with two watched literals each. Every tour makes at least one literal of each clause true.
//!
//! A clause watches its first two literals, and is looked at only when one of those becomes false. Unless the other is
//! true, it then watches a literal that is not false instead. If there is none, the other is implied:
//!
//! ```text
//! [a b | c d]    b and c false       becomes [a d | c b]
//! [a d | c b]    d false as well     implies a, or is a conflict if a is false
//! ```
//!
//! A backjump only unassigns literals, so it leaves the watches as they are. The clauses that watch a literal are a
//! linked list, from `heads` through the `next` that has the literal's place in each clause.

use super::literal::Literal;
use crate::solver::tour::graph::{Edge, IndexVec};
use crate::solver::{Budget, Stop};

/// Counted from 1, so that a table of zeros, which costs nothing until it is touched, holds empty lists.
pub(super) type ClauseId = u32;

/// The bytes that clauses may hold before they ask the budget for more.
pub(super) const FIRST_ALLOWANCE: u64 = 1 << 20;

#[derive(Default)]
struct Clause {
    literals: Box<[Literal]>,
    /// The next clause in the list of each watched literal.
    next: [ClauseId; 2],
}

impl Clause {
    fn bytes(&self) -> u64 {
        (4 * size_of::<Self>() + size_of_val(&*self.literals)) as u64
    }
}

/// A place in the list of the clauses that watch a false literal.
pub(super) struct Watch {
    falsified: Literal,
    previous: ClauseId,
    current: ClauseId,
}

pub(super) struct Clauses {
    clauses: IndexVec<ClauseId, Clause>,
    /// The first clause that watches each literal.
    heads: IndexVec<Literal, ClauseId>,
    bytes: u64,
    allowance: u64,
}

impl Clauses {
    pub fn new(edge_count: u32) -> Self {
        let mut clauses = IndexVec::with_capacity(0);
        clauses.push(Clause::default());
        Self { clauses, heads: IndexVec::filled(0, 2 * edge_count), bytes: 0, allowance: FIRST_ALLOWANCE }
    }

    pub fn literals(&self, clause: ClauseId) -> &[Literal] {
        &self.clauses[clause].literals
    }

    pub fn latest_first(&self) -> impl ExactSizeIterator<Item = &[Literal]> {
        self.clauses.iter().skip(1).rev().map(|clause| &*clause.literals)
    }

    /// Adds a clause of two literals or more.
    pub fn add(&mut self, literals: Box<[Literal]>, budget: &mut Budget) -> Result<ClauseId, Stop> {
        let id = self.clauses.count();
        let mut next = [0; 2];
        for (next, &watched) in next.iter_mut().zip(&literals[..2]) {
            *next = self.heads[watched];
            self.heads[watched] = id;
        }
        self.clauses.push(Clause { literals, next });
        self.bytes += self.clauses[id].bytes();
        if self.bytes > self.allowance {
            budget.reserve(self.bytes)?;
            self.allowance += self.bytes;
        }
        Ok(id)
    }

    /// Drops the longer half of the clauses. No decision may be in force.
    pub fn reduce(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut old = self.clauses.split_off(1);
        for clause in &old {
            for &watched in &clause.literals[..2] {
                self.heads[watched] = 0;
            }
        }
        old.sort_by_key(|clause| clause.literals.len());
        old.truncate(old.len() / 2);
        self.bytes = 0;
        for clause in old.into_iter().rev() {
            self.add(clause.literals, budget)?;
        }
        Ok(())
    }

    #[inline]
    pub fn watch(&self, falsified: Literal) -> Watch {
        Watch { falsified, previous: 0, current: self.heads[falsified] }
    }

    /// Moves watches on to other literals, up to the next clause that has only one left, and returns both.
    #[inline]
    pub fn next_unit(
        &mut self,
        watch: &mut Watch,
        taken: &IndexVec<Edge, Option<bool>>,
        budget: &mut Budget,
    ) -> Result<Option<(ClauseId, Literal)>, Stop> {
        let holds = |literal: Literal| taken[literal.edge()] == Some(literal.takes());
        while watch.current != 0 {
            let id = watch.current;
            let Clause { literals, next } = &mut self.clauses[id];
            budget.work(literals.len() as u64)?;
            if literals[0] == watch.falsified {
                literals.swap(0, 1);
                next.swap(0, 1);
            }
            watch.current = next[1];
            if holds(literals[0]) {
                watch.previous = id;
                continue;
            }
            let Some(spare) = (2..literals.len()).find(|&place| !holds(!literals[place])) else {
                watch.previous = id;
                return Ok(Some((id, literals[0])));
            };
            literals.swap(1, spare);
            next[1] = self.heads[literals[1]];
            self.heads[literals[1]] = id;
            match watch.previous {
                0 => self.heads[watch.falsified] = watch.current,
                previous => self.clauses[previous].next[1] = watch.current,
            }
        }
        Ok(None)
    }
}
