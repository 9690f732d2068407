//! Counting tours one by one, by a depth-first search that prunes dead ends. Its memory is linear in the size of the
//! board.

use crate::solver::tour::graph::{Graph, IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// The progress is reported after this many nodes, and each time after as many more.
const NODES_PER_REPORT: u64 = 1 << 22;
const SECONDS_PER_NODE: f64 = 4e-8;

/// A vertex of the path.
struct Frame {
    at: Vertex,
    /// A bit for each of its neighbours that the path may move to, and has yet to.
    untried: u64,
    /// The share of the whole search that lies behind each of its moves, if all branches are alike.
    share: f64,
}

/// The number of tours of a graph of two vertices or more. A node is a placement after the start.
///
/// The count cannot overflow, since each tour takes at least one node and nodes are also counted in 64 bits.
pub(super) fn count(mut graph: Graph, budget: &mut Budget) -> Result<u64, Stop> {
    let given_start = graph.start;
    let share_of_start = if given_start.is_some() { 1.0 } else { 1.0 / f64::from(graph.vertex_count()) };
    let (mut tours, mut done) = (0, 0.0);
    for start in graph.vertices().filter(|&start| given_start.is_none_or(|given| given == start)) {
        graph.start = Some(start);
        let mut rest = Unvisited::whole(&graph, budget)?;
        let mut path = Vec::with_capacity(graph.vertex_count() as usize);
        path.push(rest.enter(start, share_of_start, &mut done));
        while let Some(frame) = path.last_mut() {
            if frame.untried == 0 {
                rest.put_back(frame.at);
                path.pop();
                continue;
            }
            let to = graph.neighbours(frame.at)[frame.untried.trailing_zeros() as usize];
            frame.untried &= frame.untried - 1;
            budget.node()?;
            budget.work(graph.degree(to).into())?;
            let next = rest.enter(to, frame.share, &mut done);
            path.push(next);
            tours += u64::from(rest.size == 0);
            if budget.nodes().is_multiple_of(NODES_PER_REPORT) {
                report(done, budget);
            }
        }
    }
    Ok(tours)
}

fn report(done: f64, budget: &Budget) {
    budget.report(|progress| {
        progress.begin(done..done);
        progress.expected_seconds = budget.nodes() as f64 * SECONDS_PER_NODE / done;
    });
}

/// The vertices that the path has yet to visit.
struct Unvisited<'a> {
    graph: &'a Graph,
    vertices: IndexVec<Vertex, PathVertex>,
    size: u32,
    /// The number of unvisited vertices on which the tour may end.
    ends: usize,
    /// The sum of the unvisited vertices' penalties.
    penalty: u32,
}

#[derive(Clone, Copy)]
struct PathVertex {
    is_free: bool,
    may_end: bool,
    free_neighbours: u8,
}

impl PathVertex {
    /// The consequence if the path does not move to this vertex next: 0 for none, 1 if the vertex must then be the
    /// tour's last, and 2 if no tour is then possible.
    #[inline]
    fn penalty(self) -> u32 {
        let penalty = if self.free_neighbours == 1 && self.may_end { 1 } else { 2 };
        if self.is_free && self.free_neighbours < 2 { penalty } else { 0 }
    }
}

impl<'a> Unvisited<'a> {
    fn whole(graph: &'a Graph, budget: &mut Budget) -> Result<Self, Stop> {
        let size = graph.vertex_count();
        let mut rest = Self { graph, vertices: IndexVec::with_capacity(size), size, ends: 0, penalty: 0 };
        for index in graph.vertices() {
            budget.work(4)?;
            let may_end = graph.may_end(index);
            let vertex = PathVertex { is_free: true, may_end, free_neighbours: graph.degree(index) as u8 };
            rest.ends += usize::from(may_end);
            rest.penalty += vertex.penalty();
            rest.vertices.push(vertex);
        }
        Ok(rest)
    }

    /// Whether the path may move to `to`. The move must leave a square to end on, and at most one square that has to be
    /// the last.
    #[inline]
    fn allows(&self, to: Vertex) -> bool {
        let vertex = self.vertices[to];
        let keeps_an_end = self.ends > usize::from(vertex.may_end && self.size > 1);
        vertex.is_free && keeps_an_end && self.penalty - vertex.penalty() <= 1
    }

    /// Moves to a vertex that has this `share` of the search behind it. At a dead end the share is added to `done`.
    fn enter(&mut self, at: Vertex, share: f64, done: &mut f64) -> Frame {
        self.take(at);
        let neighbours = self.graph.neighbours(at).iter().rev();
        let untried = neighbours.fold(0, |bits, &to| bits << 1 | u64::from(self.allows(to)));
        if untried == 0 {
            *done += share;
        }
        Frame { at, untried, share: share / f64::from(untried.count_ones()) }
    }

    fn take(&mut self, index: Vertex) {
        self.size -= 1;
        self.ends -= usize::from(self.vertices[index].may_end);
        self.change(index, |vertex| vertex.is_free = false);
        for &to in self.graph.neighbours(index) {
            self.change(to, |vertex| vertex.free_neighbours -= 1);
        }
    }

    fn put_back(&mut self, index: Vertex) {
        self.size += 1;
        self.ends += usize::from(self.vertices[index].may_end);
        self.change(index, |vertex| vertex.is_free = true);
        for &to in self.graph.neighbours(index) {
            self.change(to, |vertex| vertex.free_neighbours += 1);
        }
    }

    #[inline]
    fn change(&mut self, index: Vertex, change: impl FnOnce(&mut PathVertex)) {
        let vertex = &mut self.vertices[index];
        self.penalty -= vertex.penalty();
        change(vertex);
        self.penalty += vertex.penalty();
    }
}
