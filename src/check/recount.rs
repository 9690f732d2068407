//! Counts and proofs of no tour, worked out again in the plainest way where that is cheap.
//!
//! The solvers that decide tours call [`Existence`](super::Existence), so it cannot be their check. Nothing here does.

use super::existence::{DEAD_END, DEAD_ENDS, DISCONNECTED, RARER_COLOUR, UNEVEN_COLOURS};
use super::moves::{MoveTable, area};
use crate::board::{Board, Square};

/// The most rows times columns on which a proof is gone through again.
const MOST_AREA: u64 = 1024;
/// The placements that a search may make: enough to count from any square of 5x5, and to find most small tours.
const COUNTING_NODES: u64 = 300_000;
const REFUTING_NODES: u64 = 3_000;

/// The number of tours, if a short search finds them all.
pub(crate) fn recount(board: &Board, start: Square, closed: bool) -> Option<u64> {
    const MOST_SQUARES: u64 = 30;
    let table = (board.square_count() <= MOST_SQUARES && area(board) <= MOST_AREA).then(|| MoveTable::of(board))?;
    let search = Enumeration::run(&table, start, closed, COUNTING_NODES)?;
    (search.nodes_left > 0).then_some(search.tours)
}

/// Passes a built-in solver's proof of no tour, unless what it says of the board is false or a short search finds a tour.
pub(crate) fn check_proof(board: &Board, start: Square, closed: bool, proof: &str) -> Result<(), String> {
    if area(board) > MOST_AREA {
        return Ok(());
    }
    let surplus = || board.squares().map(|at| if is_same_colour(at, start) { 1 } else { -1 }).sum::<i64>();
    let table = || MoveTable::of(board);
    let holds = match proof {
        UNEVEN_COLOURS => surplus().abs() > i64::from(!closed),
        RARER_COLOUR => surplus() < 0,
        DISCONNECTED => !is_connected(&table()),
        DEAD_END => closed && !dead_ends(&table()).is_empty(),
        DEAD_ENDS => dead_ends(&table()).iter().filter(|&&end| end != start).count() >= 2,
        _ if board.square_count() > u64::BITS.into() => true,
        _ => Enumeration::run(&table(), start, closed, REFUTING_NODES).is_none_or(|search| search.tours == 0),
    };
    if holds { Ok(()) } else { Err(format!("claims no tour, but a second look finds this untrue: {proof}")) }
}

fn is_same_colour(one: Square, other: Square) -> bool {
    (one.row + one.col + other.row + other.col).is_multiple_of(2)
}

fn is_connected(table: &MoveTable) -> bool {
    let (mut is_reached, mut stack) = (vec![false; table.squares.len()], vec![0]);
    while let Some(at) = stack.pop() {
        if !is_reached[at] {
            is_reached[at] = true;
            stack.extend(table.neighbours(at));
        }
    }
    !is_reached.contains(&false)
}

/// The squares with fewer than two neighbours.
fn dead_ends(table: &MoveTable) -> Vec<Square> {
    let is_dead_end = |&at: &usize| table.neighbours(at).min() == table.neighbours(at).max();
    (0..table.squares.len()).filter(is_dead_end).map(|at| table.squares[at]).collect()
}

/// Depth-first search on a board of up to 64 squares, which are bits.
struct Enumeration {
    neighbours: Vec<u64>,
    /// Where a tour may end.
    ends: u64,
    nodes_left: u64,
    tours: u64,
}

impl Enumeration {
    fn run(table: &MoveTable, start: Square, closed: bool, nodes: u64) -> Option<Self> {
        let (squares, start) = (table.squares.len(), table.number(start));
        let all = u64::MAX >> u64::BITS.checked_sub(squares as u32)?;
        let neighbours = Vec::from_iter((0..squares).map(|at| table.neighbours(at).fold(0, |set, to| set | 1 << to)));
        let ends = match closed {
            true if squares < 3 => 0,
            true => neighbours[start],
            false => all,
        };
        let mut search = Self { neighbours, ends, nodes_left: nodes, tours: 0 };
        search.extend(start, all ^ 1 << start);
        Some(search)
    }

    fn extend(&mut self, at: usize, free: u64) {
        if self.nodes_left == 0 {
            return;
        }
        self.nodes_left -= 1;
        if free == 0 {
            self.tours += self.ends >> at & 1;
            return;
        }
        // A free square with one way in must be the last, so two of them end the branch.
        let has_one_way = |&square: &usize| (self.neighbours[square] & (free | 1 << at)).count_ones() < 2;
        if members(free).filter(has_one_way).nth(1).is_none() {
            members(self.neighbours[at] & free).for_each(|to| self.extend(to, free ^ 1 << to));
        }
    }
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    let without_lowest = |&set: &u64| Some(set & set.wrapping_sub(1));
    let sets = std::iter::successors(Some(set), without_lowest).take_while(|&set| set != 0);
    sets.map(|set| set.trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_counts_are_the_published_ones() {
        let board = Board::new("rect", 5, 5, 0).unwrap();
        assert_eq!(board.squares().map(|start| recount(&board, start, false).unwrap()).sum::<u64>(), 1728);
        assert_eq!(recount(&Board::new("rect", 3, 10, 0).unwrap(), Square::new(0, 0), true), Some(32));
        assert_eq!(recount(&Board::new("torus", 5, 5, 0).unwrap(), Square::new(0, 0), false), None);
    }

    #[test]
    fn each_proof_passes_where_it_is_true_and_fails_where_it_is_not() {
        let passes = |(rows, cols), col, closed, proof| {
            check_proof(&Board::new("rect", rows, cols, 0).unwrap(), Square::new(0, col), closed, proof).is_ok()
        };
        for (sides, col, closed, proof) in [
            ((5, 5), 0, true, UNEVEN_COLOURS),
            ((5, 5), 1, false, RARER_COLOUR),
            ((3, 3), 0, false, DISCONNECTED),
            ((2, 5), 0, true, DEAD_END),
            ((2, 5), 0, false, DEAD_ENDS),
            ((3, 4), 1, false, "a theorem"),
        ] {
            assert!(passes(sides, col, closed, proof), "{proof}");
            assert!(!passes((3, 4), 0, false, proof), "{proof}");
        }
    }
}
