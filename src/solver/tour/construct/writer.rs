//! Writing a tour's moves in order, straight into the answer.

use std::ops::Range;

use super::arm::ArmTile;
use super::tile::{Arms, Port, Tile};
use crate::board::Move;
use crate::solver::{Budget, Stop};

/// The most moves in one copy: few enough that its source stays in the cache.
const LONGEST_COPY: usize = 1 << 14;
/// About how many moves are copied in a step of the budget's.
const MOVES_PER_STEP: usize = 8;

/// The moves of the tour of `squares` squares that a core and its arms make.
pub(super) fn tour(core: &Tile, arms: Arms, squares: usize, budget: &mut Budget) -> Result<Vec<Move>, Stop> {
    let mut writer = TourWriter { moves: Vec::with_capacity(squares), budget };
    writer.stretch(&core.moves, 0..core.moves.len(), &core.ports(arms), arms)?;
    // A path leaves out the move that closes a cycle.
    writer.moves.truncate(squares - 1);
    Ok(writer.moves)
}

struct TourWriter<'a, 'b> {
    moves: Vec<Move>,
    budget: &'a mut Budget<'b>,
}

impl TourWriter<'_, '_> {
    /// Writes a range of a tile's moves, with an arm in place of each port.
    fn stretch(&mut self, steps: &[Move], range: Range<usize>, ports: &[Port], arms: Arms) -> Result<(), Stop> {
        let mut next = range.start;
        for &port in ports.iter().filter(|port| range.contains(&port.index)) {
            self.moves.extend_from_slice(&steps[next..port.index]);
            self.arm(steps[port.index], port, arms)?;
            next = port.index + 1;
        }
        self.moves.extend_from_slice(&steps[next..range.end]);
        Ok(())
    }

    /// Writes the way out to an arm's last tile, that tile's unused port, and the way back.
    ///
    /// A tile's onward port is the one that it replaces, perhaps mirrored or reversed. Doing either twice undoes it,
    /// so odd and even tiles are all that there are.
    fn arm(&mut self, step: Move, port: Port, arms: Arms) -> Result<(), Stop> {
        let length = arms.length(port.side) as usize;
        let branches = if port.side.axis == 0 { Arms([[0, 0], arms.0[1]]) } else { Arms::default() };
        let odd = &ArmTile::new(step, port, branches);
        let differs = length > 1 && odd.onward_step() != step;
        let even = if differs { &ArmTile::new(odd.onward_step(), port, branches) } else { odd };
        let from_last = if length % 2 == 1 { [odd, even] } else { [even, odd] };

        self.alternate([odd, even], ArmTile::way_out, length, branches)?;
        self.moves.push(from_last[0].onward_step());
        self.alternate(from_last, ArmTile::way_back, length, branches)
    }

    /// Writes one way through `length` tiles, taking two tiles by turns.
    fn alternate(
        &mut self,
        [first, second]: [&ArmTile; 2],
        way: fn(&ArmTile) -> Range<usize>,
        length: usize,
        branches: Arms,
    ) -> Result<(), Stop> {
        let begin = self.moves.len();
        self.stretch(&first.moves, way(first), &first.ports, branches)?;
        let first_moves = self.moves.len() - begin;
        if length > 1 && !std::ptr::eq(first, second) {
            self.stretch(&second.moves, way(second), &second.ports, branches)?;
            let pair_moves = self.moves.len() - begin;
            return self.repeat(begin, length / 2 * pair_moves + length % 2 * first_moves);
        }
        self.repeat(begin, length * first_moves)
    }

    /// Repeats the moves from `begin` on until there are `total` of them.
    fn repeat(&mut self, begin: usize, total: usize) -> Result<(), Stop> {
        let period = self.moves.len() - begin;
        let mut written = period;
        while written < total {
            let phase = written % period;
            let count = (total - written).min(written - phase).min(LONGEST_COPY);
            self.budget.work((count / MOVES_PER_STEP) as u64)?;
            self.moves.extend_from_within(begin + phase..begin + phase + count);
            written += count;
        }
        Ok(())
    }
}
