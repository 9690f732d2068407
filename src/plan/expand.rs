//! An outline to a plan, with each case once.

use super::lineup::Lineups;
use super::outline::Outline;
use super::{Group, Plan};
use crate::config::Sweep;
use crate::record::{IdMap, InstanceId};

#[derive(Default)]
struct Expansion {
    lineups: Lineups,
    groups: Vec<Group>,
    /// Each instance's latest group.
    latest: IdMap<InstanceId, u32>,
    /// For a group that is not its instance's first, the one before.
    before: std::collections::HashMap<u32, u32>,
    cases: u32,
    repeated: u64,
}

pub(super) fn expand(sweep: Sweep, Outline { boards, openings, mut skipped }: Outline) -> Plan {
    let mut expansion = Expansion::default();
    let lineups: Vec<u32> = sweep.blocks.iter().map(|block| expansion.lineups.add_block(block)).collect();
    let block_ks: Vec<Vec<u64>> = sweep.blocks.iter().map(|block| block.ks.values().collect()).collect();
    for opening in openings {
        let (block, board) = (opening.block as usize, &boards[opening.board as usize]);
        let whole = opening.square.is_none().then(|| board.board());
        for square in whole.iter().flat_map(|board| board.squares()).chain(opening.square) {
            for &k in opening.ks.as_deref().unwrap_or(&block_ks[block]) {
                for &closed in &sweep.blocks[block].closed {
                    let group = Group {
                        id: InstanceId::default(),
                        first_case: expansion.cases,
                        lineup: lineups[block],
                        board: opening.board,
                        problem: sweep.blocks[block].problem,
                        start: opening.start,
                        closed,
                        square,
                        board_seed: opening.board_seed,
                        k,
                    };
                    expansion.add(Group { id: group.instance(board).id(board.spec.content_hash()), ..group });
                }
            }
        }
    }
    let Expansion { lineups, groups, cases, repeated, .. } = expansion;
    skipped.repeated = repeated;
    Plan { sweep, boards, solvers: lineups.solvers, skipped, groups, lineups: lineups.all, case_count: cases }
}

impl Expansion {
    fn add(&mut self, mut group: Group) {
        let named = self.lineups.all[group.lineup as usize].len();
        let mut earlier = self.latest.get(&group.id).copied();
        while let Some(place) = earlier {
            let twin = &mut self.groups[place as usize];
            (twin.lineup, group.lineup) = self.lineups.overlap(twin.lineup, group.lineup);
            earlier = self.before.get(&place).copied();
        }
        let left = self.lineups.all[group.lineup as usize].len();
        self.repeated += (named - left) as u64;
        if left > 0 {
            let place = self.groups.len() as u32;
            self.before.extend(self.latest.insert(group.id, place).map(|before| (place, before)));
            self.groups.push(group);
            self.cases += left as u32;
        }
    }
}
