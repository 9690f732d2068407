//! The tiles of an arm: stored detours, turned to fit the port that they replace.

use std::ops::Range;

use super::block_id::BlockId;
use super::tile::{Arms, Port, Symmetry, landing};
use crate::board::Move;

/// A detour, and where its own arms join it.
pub(super) struct ArmTile {
    pub moves: Vec<Move>,
    pub ports: Vec<Port>,
    /// The index of the port that leads further along the arm.
    onward: usize,
}

impl ArmTile {
    /// The walk that can stand in for the move `step` at a port, with room for `branches` to either side.
    pub fn new(step: Move, Port { side, breadth, .. }: Port, branches: Arms) -> Self {
        let leaves_corner = (landing([0, 0], step)[side.axis] < 0) == side.is_high;
        let symmetry = Symmetry::onto(if leaves_corner { step } else { opposite(step) });
        let tile = BlockId::Detour(breadth as u8).tile(symmetry);
        // Ports are chosen before any reversal, so that both directions use the same ones.
        let ports = tile.ports(branches.with(side, 1));
        let onward = ports.iter().find(|port| port.side == side).expect("a detour passes a far corner").index;
        let arm_tile = Self { moves: tile.moves, ports, onward };
        if leaves_corner { arm_tile } else { arm_tile.reversed() }
    }

    fn reversed(mut self) -> Self {
        let last = self.moves.len() - 1;
        self.moves.reverse();
        self.moves.iter_mut().for_each(|step| *step = opposite(*step));
        self.ports.reverse();
        self.ports.iter_mut().for_each(|port| port.index = last - port.index);
        Self { onward: last - self.onward, ..self }
    }

    pub fn onward_step(&self) -> Move {
        self.moves[self.onward]
    }

    pub fn way_out(&self) -> Range<usize> {
        0..self.onward
    }

    pub fn way_back(&self) -> Range<usize> {
        self.onward + 1..self.moves.len()
    }
}

fn opposite(step: Move) -> Move {
    Move::ALL[(step.index() + 4) % 8]
}
