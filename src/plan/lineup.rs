//! The solvers, orders and seeds that meet an instance.

use std::collections::HashMap;

use crate::board::MoveOrder;
use crate::config::{Block, Contender, Settings};
use crate::solver::About;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub solver: u32,
    pub order: Option<MoveOrder>,
    pub seed: Option<u64>,
    pub settings: Settings,
}

pub(super) type Lineup = Vec<Entry>;

/// The length of a block's lineup, without making it.
pub(super) fn lineup_size(block: &Block) -> u64 {
    block.solvers.iter().map(|solver| &solver.about).fold(0, |sum, about| {
        let orders = if about.ordered { block.orders.len() as u64 } else { 1 };
        sum.saturating_add(orders.saturating_mul(if about.seeded { block.seeds.count() } else { 1 }))
    })
}

#[derive(Default)]
pub(super) struct Lineups {
    pub solvers: Vec<Contender>,
    pub all: Vec<Lineup>,
    /// Blocks overlap on many instances in the same way, so each overlap is worked out once.
    overlaps: HashMap<(u32, u32), (u32, u32)>,
}

impl Lineups {
    /// Adds a block's lineup, and gives its place.
    pub fn add_block(&mut self, block: &Block) -> u32 {
        let mut lineup = Vec::new();
        for contender in block.solvers.iter().cloned() {
            let About { ordered, seeded, .. } = contender.about;
            let known = self.solvers.iter().position(|known| known.about.name == contender.about.name);
            let solver = known.unwrap_or(self.solvers.len()) as u32;
            self.solvers.extend(known.is_none().then_some(contender));
            for order in axis(ordered, block.orders.iter().copied()) {
                let entry = |seed| Entry { solver, order, seed, settings: block.settings };
                lineup.extend(axis(seeded, block.seeds.values()).map(entry));
            }
        }
        self.add(lineup)
    }

    /// Where one instance meets two lineups: the earlier under the larger limits, and the later without their common cases.
    pub fn overlap(&mut self, earlier: u32, later: u32) -> (u32, u32) {
        if let Some(&known) = self.overlaps.get(&(earlier, later)) {
            return known;
        }
        let key = |entry: &Entry| (entry.solver, entry.order, entry.seed);
        let mut raised = self.all[earlier as usize].clone();
        let places: HashMap<_, _> = raised.iter().map(key).zip(0..).collect();
        let mut rest = self.all[later as usize].clone();
        rest.retain(|entry| {
            let Some(&place) = places.get(&key(entry)) else { return true };
            let twin: &mut Entry = &mut raised[place];
            twin.settings = twin.settings.larger(entry.settings);
            false
        });
        let both = (self.add(raised), self.add(rest));
        self.overlaps.insert((earlier, later), both);
        both
    }

    fn add(&mut self, lineup: Lineup) -> u32 {
        self.all.push(lineup);
        self.all.len() as u32 - 1
    }
}

/// An axis multiplies only the solvers that use it; the others get one empty cell.
fn axis<T>(used: bool, values: impl Iterator<Item = T>) -> impl Iterator<Item = Option<T>> {
    values.take(if used { usize::MAX } else { 1 }).map(move |value| used.then_some(value))
}
