//! Filling a cover's vacancies by augmenting paths, as `pruned::repair` describes them.
//!
//! Whether a breadth-first search has seen a vertex cannot be predicted. So it writes every vertex to its queue, and
//! keeps only the new ones by adding 0 or 1 to the length.

use super::cover::Cover;
use crate::solver::tour::graph::{Graph, IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// A vertex is reached as needing a partner, or with one to spare.
const NEEDING: u8 = 1;
const SPARING: u8 = 2;

/// A vertex in one queue, and the place in the other of the vertex that led to it.
#[derive(Clone, Copy)]
struct Visit {
    vertex: Vertex,
    parent: u32,
}

struct Queue {
    visits: Vec<Visit>,
    len: usize,
}

impl Queue {
    fn new(vertex_count: u32) -> Self {
        Self { visits: vec![Visit { vertex: Vertex(0), parent: 0 }; vertex_count as usize + 1], len: 0 }
    }
}

pub(super) struct Augmenter<'a> {
    graph: &'a Graph,
    /// The ways in which each vertex has been reached. The outside has both, always.
    seen: IndexVec<Vertex, u8>,
    needing: Queue,
    sparing: Queue,
    /// From the last vertex back to the root.
    path: Vec<Vertex>,
    visits_left: i64,
}

impl<'a> Augmenter<'a> {
    /// It gives up once its searches have covered the board `passes` times.
    pub fn new(graph: &'a Graph, passes: u32) -> Self {
        let count = graph.vertex_count();
        let mut seen = IndexVec::filled(0, count + 1);
        seen[Vertex(count)] = NEEDING | SPARING;
        let (needing, sparing) = (Queue::new(count), Queue::new(count));
        Self { graph, seen, needing, sparing, path: Vec::new(), visits_left: i64::from(passes) * i64::from(count) }
    }

    pub fn is_spent(&self) -> bool {
        self.visits_left <= 0
    }

    /// Tells whether it could fill every vacancy but those of the free ends.
    pub fn complete(&mut self, cover: &mut Cover, budget: &mut Budget) -> Result<bool, Stop> {
        // A root that fails will be a free end, if the tour has one left.
        let mut free_ends = if self.graph.closed {
            0
        } else {
            [self.graph.start, self.graph.end].iter().filter(|end| end.is_none()).count()
        };
        for place in 0..cover.lacking.len() {
            let root = cover.lacking[place];
            while cover.excess > 0 && cover.lacks(root) {
                if !self.augment(root, &[], cover, budget)? {
                    let Some(left) = free_ends.checked_sub(1) else { return Ok(false) };
                    free_ends = left;
                    break;
                }
            }
        }
        Ok(cover.excess == 0)
    }

    /// Gives `root` one more partner, changing none of the `pinned` vertices. Tells whether it could.
    pub fn augment(
        &mut self,
        root: Vertex,
        pinned: &[Vertex],
        cover: &mut Cover,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        if self.is_spent() {
            return Ok(false);
        }
        pinned.iter().for_each(|&vertex| self.seen[vertex] = NEEDING | SPARING);
        let found = self.search(root, cover, budget)?;
        pinned.iter().for_each(|&vertex| self.seen[vertex] = 0);
        self.visits_left -= self.needing.len as i64;
        for queue in [&mut self.needing, &mut self.sparing] {
            queue.visits[..queue.len].iter().for_each(|visit| self.seen[visit.vertex] = 0);
            queue.len = 0;
        }
        if found {
            budget.spend(self.path.len() as u64 / 2)?;
            self.path[1..].chunks_exact(2).for_each(|pair| cover.part(pair[0], pair[1]));
            self.path.chunks_exact(2).for_each(|pair| cover.join(pair[0], pair[1]));
        }
        Ok(found)
    }

    /// Searches a level at a time, and leaves what it finds in `path`.
    fn search(&mut self, root: Vertex, cover: &Cover, budget: &mut Budget) -> Result<bool, Stop> {
        self.seen[root] = NEEDING | SPARING;
        self.needing.visits[0] = Visit { vertex: root, parent: 0 };
        self.needing.len = 1;
        let mut expanded = 0;
        while expanded < self.needing.len {
            let first_new = self.sparing.len;
            budget.work(8 * (self.needing.len - expanded) as u64)?;
            self.offer_moves(expanded, cover);
            expanded = self.needing.len;
            let mut place = first_new;
            while let Some(last) = self.release_partners(place, cover) {
                if self.trace(last) {
                    return Ok(true);
                }
                place = last + 1;
            }
        }
        Ok(false)
    }

    /// Queues the neighbours that the needing vertices from this place on could take.
    fn offer_moves(&mut self, first: usize, cover: &Cover) {
        let (seen, queue, mut len) = (self.seen.as_mut_slice(), &mut self.sparing.visits[..], self.sparing.len);
        for (visit, parent) in self.needing.visits[first..self.needing.len].iter().zip(first as u32..) {
            let [one, other] = cover.partners(visit.vertex);
            for &vertex in self.graph.neighbours(visit.vertex) {
                let mark = &mut seen[vertex.0 as usize];
                let is_new = (*mark & SPARING == 0) & (vertex != one) & (vertex != other);
                *mark |= SPARING * u8::from(is_new);
                queue[len] = Visit { vertex, parent };
                len += usize::from(is_new);
            }
        }
        self.sparing.len = len;
    }

    /// Queues the partners of the sparing vertices from this place on, up to one that has a vacancy instead.
    fn release_partners(&mut self, first: usize, cover: &Cover) -> Option<usize> {
        let (seen, queue, mut len) = (self.seen.as_mut_slice(), &mut self.needing.visits[..], self.needing.len);
        let mut last = None;
        for (visit, parent) in self.sparing.visits[first..self.sparing.len].iter().zip(first as u32..) {
            if cover.lacks(visit.vertex) {
                last = Some(parent as usize);
                break;
            }
            for vertex in cover.partners(visit.vertex) {
                let mark = &mut seen[vertex.0 as usize];
                queue[len] = Visit { vertex, parent };
                len += usize::from(*mark & NEEDING == 0);
                *mark |= NEEDING;
            }
        }
        self.needing.len = len;
        last
    }

    /// Collects the path to a place in the sparing queue, and tells whether its moves are distinct.
    fn trace(&mut self, mut place: usize) -> bool {
        self.path.clear();
        loop {
            let sparing = self.sparing.visits[place];
            let needing = self.needing.visits[sparing.parent as usize];
            self.path.extend([sparing.vertex, needing.vertex]);
            if sparing.parent == 0 {
                break;
            }
            place = needing.parent as usize;
        }
        // Only an odd cycle can lead a path back over its own move.
        if self.graph.is_bipartite() {
            return true;
        }
        let mut moves: Vec<_> = self.path.windows(2).map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1]))).collect();
        moves.sort_unstable();
        moves.is_sorted_by(|a, b| a < b)
    }
}
