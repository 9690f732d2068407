//! The `construct` solver, which builds a knight's tour of a rectangle in linear time from stored blocks.
//!
//! The board is divided into a small core round the start, and equal tiles. A stored tour of the core is extended one
//! tile at a time, by replacing one of its moves with a stored detour through the next tile. The replaced move is
//! called a splice, and `tile` shows why a suitable one exists. Each detour has splices of its own, so the tour can
//! grow along a whole line of tiles, called an arm. The core has an arm on each side, and the tiles above and below the
//! core have arms to their left and right. An arm's moves repeat every two tiles, so nearly all of a large tour is
//! written by copying.
//!
//! Parberry (1997) and Lin and Wei (2005) also build tours from small blocks. The layout and its names are particular
//! to this solver.

mod blocks;
#[cfg(test)]
mod generator;
mod tile;

use std::ops::Range;

use crate::board::{Board, Move, Square};
use crate::solver::check::{Existence, Verdict};
use crate::solver::{About, Answer, Budget, Path, Problem, Solver, Stop, Task};
use tile::{ArmGrowth, ArmLengths, BlockId, Splice, Symmetry, Tile, TilePoint, centred, growth, landing};

/// Decides every rectangle from every start. It counts one node for each square of the tour.
pub(super) struct Construct;

impl Solver for Construct {
    fn about(&self) -> About {
        About::new("construct", &[Problem::Tour], "Linear-time construction on rectangles, from any start")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let Task { board, start, closed, .. } = *task;
        if !board.is_rectangle() {
            return Ok(Answer::Unsupported("the board is not a rectangle".into()));
        }
        let existence = Existence::of(board);
        if let Some(Verdict::NoTour(proof)) = existence.verdict(board, start, closed) {
            return Ok(Answer::NoTour(proof.into()));
        }
        budget.spend(board.square_count())?;
        let tiling = Tiling::of(board, start);
        let moves = write_tour(&tiling.core(), tiling.arms, board.square_count() as usize, budget)?;
        Ok(Answer::Tour(Path::from_moves(start, moves)))
    }

    fn memory(&self, task: &Task) -> u64 {
        const TILES: u64 = 4096;
        if task.board.is_rectangle() { task.board.square_count() + TILES } else { 0 }
    }
}

/// The division of a rectangle into a core and arms, for a start that has a tour.
struct Tiling {
    block: BlockId,
    /// The symmetry that maps the stored block onto the core.
    symmetry: Symmetry,
    /// The start's position in the core.
    start: TilePoint,
    arms: ArmLengths,
}

impl Tiling {
    fn of(board: &Board, start: Square) -> Self {
        let AxisSplit { length: rows, start: row, tiles: above_and_below } =
            split_axis(board.rows(), board.cols(), start.row);
        let AxisSplit { length: cols, start: col, tiles: left_and_right } =
            split_axis(board.cols(), board.rows(), start.col);
        let has_cycle = Existence::of(board).verdict(board, start, true) == Some(Verdict::Tour);

        // Blocks are stored with no more rows than columns, and with the start in the top left quarter.
        let down = (rows, row.min(rows - 1 - row));
        let across = (cols, col.min(cols - 1 - col));
        let ((short, from_long_side), (long, from_short_side)) = (down.min(across), down.max(across));
        let start = centred([rows, cols], [row as i32, col as i32]);
        Self {
            block: if has_cycle {
                BlockId::Cycle(short as u8, long as u8)
            } else {
                BlockId::Path(short as u8, long as u8, from_long_side as u8, from_short_side as u8)
            },
            symmetry: Symmetry {
                transposes: down > across,
                signs: start.map(|offset| if offset > 0 { -1 } else { 1 }),
            },
            start,
            arms: ArmLengths([above_and_below, left_and_right]),
        }
    }

    /// The tour of the core from the start. A closed tour includes its closing move.
    fn core(&self) -> Tile {
        let mut core = self.block.tile(self.symmetry);
        core.rotate_to(self.start);
        core
    }
}

/// The division of one axis of the board into the core and tiles.
struct AxisSplit {
    /// The core's length.
    length: u32,
    /// The start's position in the core.
    start: u32,
    /// The numbers of tiles before and after the core.
    tiles: [u32; 2],
}

fn split_axis(length: u32, breadth: u32, start: u32) -> AxisSplit {
    let ArmGrowth { shortest_core, tile_length } = growth(breadth);
    let tiles = length.saturating_sub(shortest_core) / tile_length;
    let before = tiles.min(start / tile_length);
    AxisSplit {
        length: length - tiles * tile_length,
        start: start - before * tile_length,
        tiles: [before, tiles - before],
    }
}

/// One tile of an arm: a stored detour, transformed to fit the splice that it replaces, and the splices where further
/// arms join it.
struct ArmTile {
    moves: Vec<Move>,
    splices: Vec<Splice>,
    /// The index in `moves` of the splice that leads to the arm's next tile.
    onward: usize,
}

impl ArmTile {
    /// The detour that replaces the move `step` at a splice, with splices for the side arms in `branches`.
    fn new(step: Move, Splice { side, breadth, .. }: Splice, branches: ArmLengths) -> Self {
        let leaves_corner = (landing([0, 0], step)[side.axis] < 0) == side.is_high;
        let symmetry = Symmetry::onto(if leaves_corner { step } else { opposite(step) });
        let tile = BlockId::Detour(breadth as u8).tile(symmetry);
        // Splices are chosen before any reversal, so that both directions use the same ones.
        let splices = tile.splices(branches.with(side, 1));
        let onward = splices.iter().find(|splice| splice.side == side).expect("a detour passes a far corner").index;
        let arm_tile = Self { moves: tile.moves, splices, onward };
        if leaves_corner { arm_tile } else { arm_tile.reversed() }
    }

    fn reversed(mut self) -> Self {
        let last = self.moves.len() - 1;
        self.moves.reverse();
        self.moves.iter_mut().for_each(|step| *step = opposite(*step));
        self.splices.reverse();
        self.splices.iter_mut().for_each(|splice| splice.index = last - splice.index);
        Self { onward: last - self.onward, ..self }
    }

    fn onward_step(&self) -> Move {
        self.moves[self.onward]
    }

    fn outward_range(&self) -> Range<usize> {
        0..self.onward
    }

    fn return_range(&self) -> Range<usize> {
        self.onward + 1..self.moves.len()
    }
}

fn opposite(step: Move) -> Move {
    Move::ALL[(step.index() + 4) % 8]
}

/// The most moves in one copy, which is few enough for the source to stay in the cache.
const LONGEST_COPY: usize = 1 << 14;
/// Roughly how many moves can be copied in one step of `Budget::work`.
const MOVES_PER_STEP: usize = 8;

/// Writes out the moves of the tour that a core and its arms make, on a board of `squares` squares.
fn write_tour(core: &Tile, arms: ArmLengths, squares: usize, budget: &mut Budget) -> Result<Vec<Move>, Stop> {
    let mut writer = TourWriter { moves: Vec::with_capacity(squares), budget };
    writer.write_range(&core.moves, 0..core.moves.len(), &core.splices(arms), arms)?;
    // A `Path` omits the move that closes a cycle.
    writer.moves.truncate(squares - 1);
    Ok(writer.moves)
}

struct TourWriter<'a, 'b> {
    moves: Vec<Move>,
    budget: &'a mut Budget<'b>,
}

impl TourWriter<'_, '_> {
    /// Writes a range of a tile's moves, with an arm in place of each splice.
    fn write_range(
        &mut self,
        steps: &[Move],
        range: Range<usize>,
        splices: &[Splice],
        arms: ArmLengths,
    ) -> Result<(), Stop> {
        let mut next = range.start;
        for &splice in splices.iter().filter(|splice| range.contains(&splice.index)) {
            self.moves.extend_from_slice(&steps[next..splice.index]);
            self.write_arm(steps[splice.index], splice, arms)?;
            next = splice.index + 1;
        }
        self.moves.extend_from_slice(&steps[next..range.end]);
        Ok(())
    }

    /// Writes an arm: the moves out to its last tile, that tile's unreplaced splice, and the moves back.
    ///
    /// A tile's onward splice is the same move as the one that it replaces, perhaps mirrored or reversed. Doing either
    /// twice undoes it, so an arm has only two kinds of tile, odd and even.
    fn write_arm(&mut self, step: Move, splice: Splice, arms: ArmLengths) -> Result<(), Stop> {
        let length = arms.length(splice.side) as usize;
        let branches = if splice.side.axis == 0 { ArmLengths([[0, 0], arms.0[1]]) } else { ArmLengths::default() };
        let odd = &ArmTile::new(step, splice, branches);
        let differs = length > 1 && odd.onward_step() != step;
        let even = if differs { &ArmTile::new(odd.onward_step(), splice, branches) } else { odd };
        let from_last = if length % 2 == 1 { [odd, even] } else { [even, odd] };

        self.write_alternating([odd, even], ArmTile::outward_range, length, branches)?;
        self.moves.push(from_last[0].onward_step());
        self.write_alternating(from_last, ArmTile::return_range, length, branches)
    }

    /// Writes the outward or the return moves through `length` tiles, which alternate between `first` and `second`.
    fn write_alternating(
        &mut self,
        [first, second]: [&ArmTile; 2],
        range_of: fn(&ArmTile) -> Range<usize>,
        length: usize,
        branches: ArmLengths,
    ) -> Result<(), Stop> {
        let begin = self.moves.len();
        self.write_range(&first.moves, range_of(first), &first.splices, branches)?;
        let first_moves = self.moves.len() - begin;
        if length > 1 && !std::ptr::eq(first, second) {
            self.write_range(&second.moves, range_of(second), &second.splices, branches)?;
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::board::strategies::seeded;
    use crate::board::{Board, Square, Wrap};
    use crate::solver::check::check_tour_of;

    fn solve(board: &Board, start: Square, closed: bool) -> (Answer, u64) {
        let mut budget = Budget::new(Duration::from_secs(3600));
        (Construct.solve(&Task::tour(board, start, closed), &mut budget).unwrap(), budget.nodes())
    }

    /// Asserts that the solver gives a valid tour wherever the existence theorems promise one, and their proof
    /// everywhere else.
    fn assert_decides(board: &Board, start: Square) {
        for closed in [false, true] {
            let case = format_args!("{}x{} from {start}, closed {closed}", board.rows(), board.cols());
            match (solve(board, start, closed), Existence::of(board).verdict(board, start, closed)) {
                ((Answer::Tour(path), nodes), Some(Verdict::Tour)) => {
                    assert_eq!(check_tour_of(&Task::tour(board, start, closed), &path), Ok(()), "{case}");
                    assert_eq!(nodes, board.square_count(), "{case}");
                }
                ((Answer::NoTour(detail), 0), Some(Verdict::NoTour(proof))) => assert_eq!(detail, proof),
                other => panic!("{case}: {other:?}"),
            }
        }
    }

    fn assert_decides_every_rectangle_to(side: u32) {
        for (rows, cols) in (1..=side).flat_map(|rows| (1..=side).map(move |cols| (rows, cols))) {
            let board = Board::full(rows, cols, Wrap::Flat);
            board.squares().for_each(|start| assert_decides(&board, start));
        }
    }

    #[test]
    fn every_rectangle_to_24x24_is_decided_from_every_start() {
        assert_decides_every_rectangle_to(24);
    }

    #[test]
    #[ignore = "checks 2.6 million tours; run it with --release"]
    fn every_rectangle_to_50x50_is_decided_from_every_start() {
        assert_decides_every_rectangle_to(50);
    }

    #[test]
    fn other_boards_are_unsupported() {
        for shape in ["torus", "ell"] {
            let (answer, _) = solve(&Board::new(shape, 8, 8, 0).unwrap(), Square::new(0, 0), false);
            assert!(matches!(answer, Answer::Unsupported(_)), "{shape}");
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn large_and_long_thin_rectangles_are_decided(
            (short, long) in prop_oneof![(3..=12u32, 25..20_000u32), (25..400u32, 25..400u32)],
            upright: bool, row: Index, col: Index,
        ) {
            let (rows, cols) = if upright { (long, short) } else { (short, long) };
            let start = Square::new(row.index(rows as usize) as u32, col.index(cols as usize) as u32);
            assert_decides(&Board::full(rows, cols, Wrap::Flat), start);
        }
    }
}
