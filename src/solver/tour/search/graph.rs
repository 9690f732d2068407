//! A board as a graph with numbered vertices and edges.

use std::hint::select_unpredictable;

use super::index_vec::{Idx, IndexVec};
use crate::answer::Path;
use crate::board::{Board, Square, Wrap};
use crate::case::Task;
use crate::solver::{Budget, Stop};

/// A square, numbered in reading order, or the hub, which comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Vertex(pub u32);

impl Vertex {
    pub const NONE: Self = Self(u32::MAX);
}

impl Idx for Vertex {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A move, in either direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge(pub u32);

impl Edge {
    pub const NONE: Self = Self(u32::MAX);
}

impl Idx for Edge {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// With up to five edges a square, both directions of every edge still have 32-bit numbers.
const MAX_SQUARES: u64 = 400_000_000;

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub to: Vertex,
    pub edge: Edge,
}

impl Link {
    pub const NONE: Self = Self { to: Vertex::NONE, edge: Edge::NONE };
}

pub(super) struct EdgeGraph {
    squares: IndexVec<Vertex, Square>,
    pub start: Vertex,
    /// One more vertex, joined to the start and to every square where an open tour might end.
    /// It turns the open tours into the Hamiltonian cycles that use the graph's last edge.
    pub hub: Option<Vertex>,
    /// Whether every move changes colour, as on all flat boards.
    alternates: bool,
    ends: IndexVec<Edge, [Vertex; 2]>,
    /// Where each vertex's links begin, and the last one's end.
    bounds: IndexVec<Vertex, u32>,
    links: Vec<Link>,
}

impl EdgeGraph {
    pub const BYTES_PER_SQUARE: u64 = 140;

    /// The squares and the moves between them.
    pub fn of_moves(task: &Task, budget: &mut Budget) -> Result<Self, Stop> {
        Self::unlinked(task, budget)?.linked(budget)
    }

    /// The graph whose Hamiltonian cycles are the task's tours: with a hub if they are open.
    pub fn of_tours(task: &Task, budget: &mut Budget) -> Result<Self, Stop> {
        let mut graph = Self::unlinked(task, budget)?;
        if !task.closed {
            graph.add_hub(budget)?;
        }
        graph.linked(budget)
    }

    fn unlinked(task: &Task, budget: &mut Budget) -> Result<Self, Stop> {
        if task.board.square_count() > MAX_SQUARES {
            return Err(Stop::MemoryLimit);
        }
        let count = task.board.square_count() as u32;
        let mut squares = IndexVec::with_capacity(count);
        for square in task.board.squares() {
            budget.work(1)?;
            squares.push(square);
        }
        let start = Vertex(squares.partition_point(|&square| square < task.start) as u32);
        let ends = IndexVec::with_capacity(5 * count);
        let mut graph = Self {
            squares,
            start,
            hub: None,
            alternates: true,
            ends,
            bounds: IndexVec::with_capacity(0),
            links: Vec::new(),
        };
        match task.board.wrap() {
            Wrap::Flat => graph.add_flat_moves(budget)?,
            _ => graph.add_wrapped_moves(task.board, budget)?,
        }
        Ok(graph)
    }

    /// A move keeps reading order, so one cursor for each downward move finds all of its targets in a single pass.
    fn add_flat_moves(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let rank = |square: &Square| i64::from(square.row) << 32 | i64::from(square.col);
        let mut cursors = [(1, -2), (1, 2), (2, -1), (2, 1)].map(|(down, right): (i64, i64)| ((down << 32) + right, 0));
        for (square, from) in self.squares.iter().zip(0..) {
            budget.work(8)?;
            for (step, to) in &mut cursors {
                let target = rank(square) + *step;
                while self.squares.get(*to).is_some_and(|square| rank(square) < target) {
                    *to += 1;
                }
                if self.squares.get(*to).map(rank) == Some(target) {
                    self.ends.push([Vertex(from), Vertex(*to as u32)]);
                }
            }
        }
        Ok(())
    }

    fn add_wrapped_moves(&mut self, board: &Board, budget: &mut Budget) -> Result<(), Stop> {
        for from in self.vertices() {
            budget.work(32)?;
            let targets = board.neighbours(self.squares[from]).map(|to| Vertex(to.row * board.cols() + to.col));
            for to in targets.filter(|&to| to > from) {
                self.alternates &= self.is_dark(from) != self.is_dark(to);
                self.ends.push([from, to]);
            }
        }
        Ok(())
    }

    fn add_hub(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let squares = self.squares.count();
        let hub = Vertex(squares);
        // An even number of squares is an odd number of moves, which ends on the other colour.
        let ends_dark = self.is_dark(self.start) != squares.is_multiple_of(2);
        for last in (0..squares).map(Vertex) {
            budget.work(1)?;
            if last != self.start && (!self.alternates || self.is_dark(last) == ends_dark) {
                self.ends.push([last, hub]);
            }
        }
        self.ends.push([self.start, hub]);
        self.hub = Some(hub);
        Ok(())
    }

    /// Sorts the edges' ends by vertex, by counting.
    fn linked(mut self, budget: &mut Budget) -> Result<Self, Stop> {
        self.bounds = IndexVec::filled(0, self.vertex_count() + 1);
        for &[a, b] in self.ends.iter() {
            budget.work(1)?;
            self.bounds[a] += 1;
            self.bounds[b] += 1;
        }
        self.links.reserve_exact(2 * self.ends.len());
        let mut total = 0;
        for bound in self.bounds.iter_mut() {
            budget.work(8)?;
            total += *bound;
            *bound = total;
            self.links.resize(total as usize, Link { to: Vertex(0), edge: Edge(0) });
        }
        for edge in self.edges().rev() {
            budget.work(2)?;
            let [a, b] = self.ends[edge];
            for (from, to) in [(a, b), (b, a)] {
                self.bounds[from] -= 1;
                self.links[self.bounds[from] as usize] = Link { to, edge };
            }
        }
        Ok(self)
    }

    pub fn vertex_count(&self) -> u32 {
        self.squares.count() + u32::from(self.hub.is_some())
    }

    pub fn edge_count(&self) -> u32 {
        self.ends.count()
    }

    #[inline]
    pub fn vertices(&self) -> impl Iterator<Item = Vertex> + use<> {
        (0..self.vertex_count()).map(Vertex)
    }

    #[inline]
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = Edge> + use<> {
        (0..self.edge_count()).map(Edge)
    }

    /// Whether a square differs in colour from the top left corner.
    #[inline]
    pub fn is_dark(&self, square: Vertex) -> bool {
        let Square { row, col } = self.squares[square];
        (row + col) % 2 == 1
    }

    /// Whether two neighbours are squares of different colours.
    #[inline]
    pub fn changes_colour(&self, a: Vertex, b: Vertex) -> bool {
        a.max(b).0 < self.squares.count() && (self.alternates || self.is_dark(a) != self.is_dark(b))
    }

    #[inline]
    pub fn ends(&self, edge: Edge) -> [Vertex; 2] {
        self.ends[edge]
    }

    /// The end of an edge that is not `from`.
    #[inline]
    pub fn other_end(&self, edge: Edge, from: Vertex) -> Vertex {
        let [a, b] = self.ends[edge];
        select_unpredictable(a == from, b, a)
    }

    #[inline]
    pub fn links(&self, vertex: Vertex) -> &[Link] {
        &self.links[self.bounds[vertex] as usize..self.bounds[Vertex(vertex.0 + 1)] as usize]
    }

    #[inline]
    pub fn neighbours(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> {
        self.links(vertex).iter().map(|link| link.to)
    }

    #[inline]
    pub fn edge_between(&self, a: Vertex, b: Vertex) -> Option<Edge> {
        // The hub has the highest number, and too many links to look through.
        self.links(a.min(b)).iter().find(|link| link.to == a.max(b)).map(|link| link.edge)
    }

    pub fn path(&self, vertices: impl Iterator<Item = Vertex>, budget: &mut Budget) -> Result<Path, Stop> {
        let mut squares = Vec::with_capacity(self.squares.len());
        for vertex in vertices {
            budget.work(2)?;
            squares.push(self.squares[vertex]);
        }
        Ok(squares.into())
    }
}
