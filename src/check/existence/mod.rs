//! Arguments that tell, in linear time or less, whether a tour exists.

mod graph;
mod rectangle;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crate::board::{Board, Square, Wrap};
use graph::{Degrees, Graph};

/// What a quick argument shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Tour,
    /// There is no tour, and this names the proof.
    NoTour(&'static str),
}

const TOO_FEW_SQUARES: &str = "a closed tour needs three squares";
pub(super) const DISCONNECTED: &str = "connectivity: some squares cannot be reached";
pub(super) const UNEVEN_COLOURS: &str = "colour count: one colour has too many squares";
pub(super) const RARER_COLOUR: &str = "colour count: the start is on the rarer colour";
const FOUR_LINES: &str = "four lines: a tour must begin and end on the outer two";
pub(super) const DEAD_END: &str = "degrees: a closed tour cannot pass a dead end";
pub(super) const DEAD_ENDS: &str = "degrees: two dead ends besides the start";
const DEAD_END_COLOUR: &str = "degrees: a dead end is not of the last square's colour";
const FORCED_MOVES: &str = "degrees: squares with two neighbours force three moves at one square";

/// What the arguments need to know of one board, for every start.
#[derive(Clone, Debug)]
pub(crate) struct Existence(Summary);

#[derive(Clone, Debug)]
enum Summary {
    /// The sides say all that a look at each square would.
    Sides,
    /// The proof that no start has a tour.
    Refuted(&'static str),
    /// A connected board, with its squares of the corner's colour less the others.
    Connected { surplus: i64, degrees: Degrees },
}

impl Existence {
    /// Sums up a board in about this much time, or not at all. The work is counted and not timed, so that the same
    /// boards are summed up on every machine.
    pub fn within(board: &Board, time: Duration, interrupt: &AtomicBool) -> Option<Self> {
        let nanos_per_step = if board.wrap() == Wrap::Flat { 4 } else { 32 };
        let mut steps_left = (time.as_nanos() / nanos_per_step) as u64;
        let work = |steps| {
            steps_left = steps_left.checked_sub(steps).ok_or(())?;
            if interrupt.load(Relaxed) { Err(()) } else { Ok(()) }
        };
        Self::try_of(board, work).ok()
    }

    /// For a board that is known to be quick.
    pub fn of(board: &Board) -> Self {
        let Ok(existence) = Self::try_of(board, |_| Ok::<_, std::convert::Infallible>(()));
        existence
    }

    /// Sums up a board: at once if it is a rectangle or a wide wrapped board, else in linear time.
    /// It tells `work` often of the steps taken, and stops at its first error.
    pub fn try_of<E>(board: &Board, mut work: impl FnMut(u64) -> Result<(), E>) -> Result<Self, E> {
        if sides_suffice(board) {
            return Ok(Self(Summary::Sides));
        }
        let surplus = colour_surplus(board, &mut work)?;
        if board.wrap() == Wrap::Flat && surplus.abs() > 1 {
            return Ok(Self(Summary::Refuted(UNEVEN_COLOURS)));
        }
        let graph = Graph::of(board, &mut work)?;
        let degrees = graph.degrees(&mut work)?;
        let connected = graph.floods_whole_board(&mut work)?;
        Ok(Self(if connected { Summary::Connected { surplus, degrees } } else { Summary::Refuted(DISCONNECTED) }))
    }

    /// The bytes that summing up this board takes, from above.
    pub fn memory(board: &Board) -> u64 {
        if sides_suffice(board) { 0 } else { Graph::memory(board) }
    }

    /// Whether the board that was summed up has a tour from `start`, if a quick argument tells. Rectangles always do.
    pub fn verdict(&self, board: &Board, start: Square, closed: bool) -> Option<Verdict> {
        if closed && board.square_count() < 3 {
            return Some(Verdict::NoTour(TOO_FEW_SQUARES));
        }
        if board.is_rectangle() {
            let obstacle = rectangle::obstacle(board.rows(), board.cols(), start, closed);
            return Some(obstacle.map_or(Verdict::Tour, Verdict::NoTour));
        }
        let from_degrees = match &self.0 {
            Summary::Sides => None,
            Summary::Refuted(proof) => Some(Verdict::NoTour(proof)),
            Summary::Connected { surplus, degrees } => colour_obstacle(board, *surplus, degrees, start, closed)
                .or_else(|| degree_obstacle(degrees, start, closed))
                .map(Verdict::NoTour)
                .or(degrees.is_one_line.then_some(Verdict::Tour)),
        };
        from_degrees.or_else(|| wrapped_verdict(board, start, closed))
    }
}

/// A wrapped board with both sides from 3 up is too rich in moves for a look at each square to pay.
fn sides_suffice(board: &Board) -> bool {
    board.is_rectangle() || (board.is_full() && board.rows().min(board.cols()) >= 3)
}

/// 1 for the colour of the top left corner, and -1 for the other.
fn colour(square: Square) -> i64 {
    1 - 2 * i64::from((square.row + square.col) % 2)
}

fn colour_surplus<E>(board: &Board, work: &mut impl FnMut(u64) -> Result<(), E>) -> Result<i64, E> {
    (0..board.rows()).try_fold(0, |surplus, row| {
        let runs = board.runs(row);
        work(runs.len() as u64 + 1)?;
        let odd_runs = runs.iter().filter(|run| run.len() % 2 == 1);
        Ok(surplus + odd_runs.map(|run| colour(Square::new(row, run.start))).sum::<i64>())
    })
}

/// A tour of a flat board alternates colours. Those wrapped boards on which it does have as many of each.
fn colour_obstacle(
    board: &Board,
    surplus: i64,
    degrees: &Degrees,
    start: Square,
    closed: bool,
) -> Option<&'static str> {
    let last_colour = if surplus == 0 { -colour(start) } else { surplus };
    if board.wrap() != Wrap::Flat {
        None
    } else if closed {
        (surplus != 0).then_some(UNEVEN_COLOURS)
    } else if surplus == -colour(start) {
        Some(RARER_COLOUR)
    } else {
        degrees.dead_ends.iter().any(|&end| end != start && colour(end) != last_colour).then_some(DEAD_END_COLOUR)
    }
}

/// A square with one neighbour is an end of the tour. One with two uses both moves, or is an end and spares one.
fn degree_obstacle(degrees: &Degrees, start: Square, closed: bool) -> Option<&'static str> {
    if closed {
        return if degrees.dead_ends.is_empty() {
            (degrees.excess > 0).then_some(FORCED_MOVES)
        } else {
            Some(DEAD_END)
        };
    }
    let far_ends = degrees.dead_ends.iter().filter(|&&end| end != start).count();
    let spared = u64::from(degrees.crowding.contains(&start)) + u64::from(far_ends == 0);
    if far_ends > 1 { Some(DEAD_ENDS) } else { (degrees.excess > spared).then_some(FORCED_MOVES) }
}

/// A wrapped board has every move of its rectangle, and looks the same from every column, or on a torus every square.
fn wrapped_verdict(board: &Board, start: Square, closed: bool) -> Option<Verdict> {
    let (rows, cols) = (board.rows(), board.cols());
    let (row, keeps_rows_and_colours) = match board.wrap() {
        Wrap::Flat => return None,
        Wrap::Cylinder => (start.row, cols % 2 == 0),
        Wrap::Mobius => (start.row, (rows + cols) % 2 == 1),
        Wrap::Torus => (0, false),
    };
    if rows == 4 && keeps_rows_and_colours && (closed || rectangle::is_inner_of_four(row)) {
        return Some(Verdict::NoTour(FOUR_LINES));
    }
    let has_tour = |col| rectangle::obstacle(rows, cols, Square::new(row, col), closed).is_none();
    (0..cols.min(2)).any(has_tour).then_some(Verdict::Tour)
}
