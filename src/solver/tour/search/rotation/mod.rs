//! `rotation`: Warnsdorff's greedy rule, with Pósa's rotations to get out of dead ends.
//!
//! When the path's end has no unvisited neighbour, it joins a visited one, and the part after that neighbour is
//! reversed. The path keeps its squares and gets another end. Rotations steer the end towards the nearest unvisited
//! square or, to close a tour, towards the start. Where that fails, the path backs off a little and takes another way.

mod compass;
mod line;

use compass::Compass;
use line::{Line, Turn};

use super::graph::{Graph, Vertex};
use super::table::Table;
use crate::answer::Answer;
use crate::case::{Problem, Task};
use crate::draws::Draws;
use crate::solver::{About, Budget, Solver, Stop};

/// A rotation's cost is its end's distance times this, plus that end's wear, plus a draw below this.
const DISTANCE_WEIGHT: u64 = 4;
/// Steering has failed once the end has been on one square this often.
const MAX_WEAR: u8 = 32;

/// How hard to try.
#[derive(Clone, Copy)]
pub(super) struct Rotation {
    /// How often to back off after steering has failed.
    setbacks: u32,
    /// The rotations allowed for every 16 squares, on top of a few for any board.
    turns_per_16_squares: u64,
}

impl Rotation {
    pub const THOROUGH: Self = Self { setbacks: 32, turns_per_16_squares: 256 };
    /// Gives up in about the time that the complete search would take.
    pub const BRIEF: Self = Self { setbacks: 0, turns_per_16_squares: 4 };

    fn turns(self, squares: u32) -> u64 {
        (u64::from(squares) / 16 + 64) * self.turns_per_16_squares
    }
}

impl Solver for Rotation {
    fn about(&self) -> About {
        About::new("rotation", &[Problem::Tour], "Greedy, with repair by path rotation; for large irregular boards")
            .seeded()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let graph = Graph::of_moves(task, budget)?;
        let mut walk = Walk::new(&graph, self.turns(graph.vertex_count()), super::draws("rotation", task), budget)?;
        let toured = walk.run(task.closed, self.setbacks, budget)?;
        let path = graph.path(walk.line.into_vertices(), budget)?;
        Ok(if toured { Answer::Tour(path) } else { Answer::GaveUp(Some(path), "rotations led nowhere".into()) })
    }

    fn memory(&self, task: &Task) -> u64 {
        (Graph::BYTES_PER_SQUARE + 50) * task.board.square_count() + 4096
    }
}

struct Walk<'a> {
    graph: &'a Graph,
    line: Line,
    /// Each vertex's number of unvisited neighbours.
    degrees: Table<u8>,
    compass: Compass<'a>,
    /// How often the end has been on each vertex, which makes it shun a place where it is getting nowhere.
    wear: Table<u8>,
    worn: Vec<Vertex>,
    turns_left: u64,
    draws: Draws,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, turns_left: u64, draws: Draws, budget: &mut Budget) -> Result<Self, Stop> {
        let count = graph.vertex_count();
        let mut degrees = Table::with_capacity(count);
        for vertex in 0..count {
            budget.work(1)?;
            degrees.push(graph.links(vertex).len() as u8);
        }
        let (line, compass, wear) = (Line::new(count), Compass::new(graph), Table::filled(0, count));
        Ok(Self { graph, line, degrees, compass, wear, worn: Vec::new(), turns_left, draws })
    }

    /// Tells whether the path became a tour.
    fn run(&mut self, closed: bool, setbacks: u32, budget: &mut Budget) -> Result<bool, Stop> {
        self.visit(self.graph.start, budget)?;
        for setback in 0..setbacks {
            if self.advance(closed, budget)? {
                return Ok(true);
            }
            if self.turns_left == 0 {
                return Ok(false);
            }
            self.back_off(4 << (setback % 8), budget)?;
        }
        self.advance(closed, budget)
    }

    /// Goes on until the path is a tour, or rotations do not help.
    fn advance(&mut self, closed: bool, budget: &mut Budget) -> Result<bool, Stop> {
        while self.line.len() < self.graph.vertex_count() {
            if let Some(next) = self.greedy_move() {
                self.visit(next, budget)?;
                continue;
            }
            let (graph, line) = (self.graph, &self.line);
            let target = self.compass.find(line, |vertex| may_enter(graph, line, vertex), budget)?;
            if !target.map_or(Ok(false), |target| self.steer(target, |walk| walk.greedy_move().is_some(), budget))? {
                return Ok(false);
            }
        }
        let start = self.graph.start;
        let is_closed = |walk: &Self| walk.line.len() > 2 && walk.graph.edge_between(walk.line.end(), start).is_some();
        Ok(!closed || self.steer(start, is_closed, budget)?)
    }

    /// Takes back up to `most` moves, and makes a random one.
    fn back_off(&mut self, most: u64, budget: &mut Budget) -> Result<(), Stop> {
        for _ in 0..(1 + self.draws.below(most)).min(u64::from(self.line.len()) - 1) {
            self.graph.neighbours(self.line.end()).for_each(|to| self.degrees[to] += 1);
            self.line.pop();
        }
        let moves = self.graph.neighbours(self.line.end()).filter(|&to| may_enter(self.graph, &self.line, to));
        moves.min_by_key(|_| self.draws.bits()).map_or(Ok(()), |next| self.visit(next, budget))
    }

    fn visit(&mut self, vertex: Vertex, budget: &mut Budget) -> Result<(), Stop> {
        budget.node()?;
        self.line.push(vertex);
        self.graph.neighbours(vertex).for_each(|to| self.degrees[to] -= 1);
        budget.work(8)
    }

    /// The unvisited neighbour with the fewest unvisited neighbours. Ties go to the first in reading order, which
    /// sweeps the board and strands few squares.
    fn greedy_move(&self) -> Option<Vertex> {
        let moves = self.graph.neighbours(self.line.end()).filter(|&to| may_enter(self.graph, &self.line, to));
        moves.min_by_key(|&to| (self.degrees[to], to))
    }

    /// Rotates towards `target` until `arrived` holds, and tells whether it came to that.
    fn steer(&mut self, target: Vertex, arrived: impl Fn(&Self) -> bool, budget: &mut Budget) -> Result<bool, Stop> {
        self.compass.point_at(target);
        self.worn.drain(..).for_each(|vertex| self.wear[vertex] = 0);
        while !arrived(self) {
            let Some(turn) =
                self.best_turn(budget)?.filter(|turn| self.wear[turn.end] < MAX_WEAR && self.turns_left > 0)
            else {
                return Ok(false);
            };
            self.turns_left -= 1;
            budget.node()?;
            budget.work(self.line.rotate(turn))?;
            if self.wear[turn.end] == 0 {
                self.worn.push(turn.end);
            }
            self.wear[turn.end] += 1;
        }
        Ok(true)
    }

    /// The rotation that brings the end nearest to the target, with some noise.
    fn best_turn(&mut self, budget: &mut Budget) -> Result<Option<Turn>, Stop> {
        let end = self.line.end();
        let (mut pivots, mut count) = ([self.graph.start; 8], 0);
        for pivot in
            self.graph.neighbours(end).filter(|&to| self.line.contains(to) && !self.line.are_consecutive(end, to))
        {
            pivots[count] = pivot;
            count += 1;
        }
        if count == 0 {
            return Ok(None);
        }
        let turns = self.line.turns(pivots);
        let turns = turns[..count].iter();
        self.compass.measure(&self.line, turns.clone().map(|turn| turn.end), budget)?;
        let cost = |turn: &Turn| {
            u64::from(self.compass.distance(turn.end)) * DISTANCE_WEIGHT
                + u64::from(self.wear[turn.end])
                + self.draws.below(DISTANCE_WEIGHT)
        };
        Ok(turns.copied().min_by_key(cost))
    }
}

/// Whether a vertex is unvisited. One with a single neighbour must wait to be the last, since no rotation leaves it.
fn may_enter(graph: &Graph, line: &Line, vertex: Vertex) -> bool {
    !line.contains(vertex) && (graph.links(vertex).len() > 1 || line.len() + 1 == graph.vertex_count())
}
