//! `rotation`: Warnsdorff's greedy rule, with Pósa's rotations to get out of dead ends.
//!
//! When the path's end has no unvisited neighbour, it joins a visited one, and the part after that neighbour is
//! reversed. The path keeps its squares and gets another end. Rotations steer the end towards the nearest unvisited
//! square or, to close a tour, towards the start.

mod compass;
mod line;

use compass::Compass;
use line::Line;

use super::graph::{Graph, Vertex};
use super::table::Table;
use crate::answer::Answer;
use crate::case::{Problem, Task};
use crate::draws::Draws;
use crate::solver::{About, Budget, Solver, Stop};

/// Rotations without a longer path before giving up: this many, and some more for each square.
const PATIENCE: u64 = 2000;
const PATIENCE_PER_SQUARE: u64 = 4;

pub(super) struct Rotation;

impl Solver for Rotation {
    fn about(&self) -> About {
        About::new("rotation", &[Problem::Tour], "Greedy, with repair by path rotation; for large irregular boards")
            .seeded()
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let graph = Graph::of_moves(task, budget)?;
        let mut walk = Walk::new(&graph, super::draws("rotation", task), budget)?;
        let failure = walk.run(task.closed, budget)?;
        let path = graph.path(walk.line.into_vertices(), budget)?;
        Ok(match failure {
            None => Answer::Tour(path),
            Some(reason) => Answer::GaveUp(Some(path), reason.into()),
        })
    }

    fn memory(&self, task: &Task) -> u64 {
        (Graph::BYTES_PER_SQUARE + 40) * task.board.square_count() + 4096
    }
}

struct Walk<'a> {
    graph: &'a Graph,
    line: Line,
    end: Vertex,
    /// Each vertex's number of unvisited neighbours.
    degrees: Table<u8>,
    compass: Compass<'a>,
    /// How often the end has been on each vertex, which makes it shun a place where it is getting nowhere.
    wear: Table<u32>,
    worn: Vec<Vertex>,
    draws: Draws,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, draws: Draws, budget: &mut Budget) -> Result<Self, Stop> {
        let count = graph.vertex_count();
        let mut degrees = Table::with_capacity(count);
        for vertex in 0..count {
            budget.work(1)?;
            degrees.push(graph.links(vertex).len() as u8);
        }
        let (line, compass, wear) = (Line::new(count), Compass::new(graph), Table::filled(0, count));
        Ok(Self { graph, line, end: graph.start, degrees, compass, wear, worn: Vec::new(), draws })
    }

    /// Returns why it gave up, if it did.
    fn run(&mut self, closed: bool, budget: &mut Budget) -> Result<Option<&'static str>, Stop> {
        let start = self.graph.start;
        self.visit(start, budget)?;
        while self.line.len() < self.graph.vertex_count() {
            if let Some(next) = self.greedy_move() {
                self.visit(next, budget)?;
                continue;
            }
            self.compass.point_at(self.end);
            let target = self.compass.nearest(|vertex| !self.line.contains(vertex), budget)?;
            let is_free = |walk: &Self| walk.degrees[walk.end] > 0;
            if !target.map_or(Ok(false), |target| self.steer(target, is_free, budget))? {
                return Ok(Some("no rotation reached an unvisited square"));
            }
        }
        let is_closed = |walk: &Self| walk.line.len() > 2 && walk.graph.edge_between(walk.end, start).is_some();
        Ok((closed && !self.steer(start, is_closed, budget)?).then_some("no rotation closed the path"))
    }

    fn visit(&mut self, vertex: Vertex, budget: &mut Budget) -> Result<(), Stop> {
        budget.node()?;
        self.line.push(vertex);
        self.end = vertex;
        self.graph.links(vertex).iter().for_each(|link| self.degrees[link.to] -= 1);
        budget.work(8)
    }

    /// The unvisited neighbour with the fewest unvisited neighbours. Ties go to the first in reading order, which
    /// sweeps the board and strands few squares.
    fn greedy_move(&self) -> Option<Vertex> {
        let neighbours = self.graph.links(self.end).iter().map(|link| link.to);
        neighbours.filter(|&to| !self.line.contains(to)).min_by_key(|&to| (self.degrees[to], to))
    }

    /// Rotates towards `target` until `arrived` holds, and tells whether it came to that.
    fn steer(&mut self, target: Vertex, arrived: impl Fn(&Self) -> bool, budget: &mut Budget) -> Result<bool, Stop> {
        self.compass.point_at(target);
        self.worn.drain(..).for_each(|vertex| self.wear[vertex] = 0);
        for _ in 0..PATIENCE + PATIENCE_PER_SQUARE * u64::from(self.graph.vertex_count()) {
            if arrived(self) {
                return Ok(true);
            }
            let Some((place, end)) = self.best_rotation(budget)? else { break };
            budget.node()?;
            budget.work(self.line.reverse_from(place))?;
            self.end = end;
            if self.wear[end] == 0 {
                self.worn.push(end);
            }
            self.wear[end] += 1;
        }
        Ok(false)
    }

    /// The place from which to reverse the path, and the end that it then has.
    fn best_rotation(&mut self, budget: &mut Budget) -> Result<Option<(u32, Vertex)>, Stop> {
        let links = self.graph.links(self.end);
        let Some(any) = links.first() else { return Ok(None) };
        let pivots = std::array::from_fn(|lane| links.get(lane).unwrap_or(any).to);
        let mut best = None;
        for (place, end) in self.line.successors(pivots).into_iter().take(links.len()) {
            if end != self.end {
                let distance = self.compass.distance(end, budget)?;
                let cost = u64::from(distance) + u64::from(self.wear[end]) + self.draws.below(4);
                if best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, (place, end)));
                }
            }
        }
        Ok(best.map(|(_, rotation)| rotation))
    }
}
