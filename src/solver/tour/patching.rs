//! Karp's patching heuristic: cover the board with disjoint cycles, which is easy, and then merge them into one.
//!
//! 1. `Cover::greedy` covers the board with a few long paths, by Warnsdorff's rule. A vertex's neighbours in the cover
//!    are its partners, and a vertex with fewer than two is deficient, as in matching theory.
//! 2. `Augmenter` pairs off the deficient vertices by augmenting paths. That leaves cycles, and one path if the tour is
//!    open.
//! 3. `Components` merges those by 2-opt exchanges. Where no exchange exists, it forces in an edge that leaves the
//!    cycle and repairs the cover round it. Local search calls such a perturbation a kick.
//!
//! `pruned` takes the same steps inside a complete search, and its files `repair` and `factor` have diagrams of them.
//! This heuristic proves nothing and soon gives up. So it needs no numbered edges, hub or trail, which take most of
//! `pruned`'s time on an easy board.
//!
//! In the search for an augmenting path, the processor cannot predict whether a vertex has been seen. So the search
//! writes every vertex to its queue, and keeps only the new ones by adding 0 or 1 to the queue's length.

use std::hint::select_unpredictable;

use super::graph::{Graph, IndexVec, NONE, UnionFind, Vertex};
use crate::board::SeededRng;
use crate::solver::{Budget, Path, Stop, Task};

/// Covers the `Cover`, the augmenter's queues, the components (at worst one for each square) and the tour.
const BYTES_PER_SQUARE: u64 = 96;

/// Limits on the work that patching does before it gives up.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// How many covers to try. A cover that leads to a tour usually does so in few rounds.
    attempts: u32,
    /// How many rounds of merging and kicking each cover gets.
    rounds: u32,
    /// The searches for augmenting paths may visit this many times the number of vertices, in total for each cover.
    passes: u32,
}

impl Effort {
    /// Gives up in about the time that `pruned` takes on an easy board.
    pub const BRIEF: Self = Self { attempts: 1, rounds: 24, passes: 32 };
    /// For long narrow boards, where starting again is cheaper than repairing a bad cover.
    pub const PERSISTENT: Self = Self { attempts: 20, rounds: 10, passes: 6 };
}

/// Looks for a tour of a normalised task, and returns `None` on giving up. A node is an edge added to the cover.
pub(super) fn find(task: &Task, effort: Effort, budget: &mut Budget) -> Result<Option<Path>, Stop> {
    let (graph, mut rng) = (Graph::new(task, budget)?, super::rng("patching", task));
    for number in 0..effort.attempts {
        // Ties that go in reading order leave the fewest paths.
        let shuffle = if number == 0 { 0 } else { rng.bits() as u32 };
        let Some(cover) = Cover::greedy(&graph, shuffle, budget)? else { break };
        if let Some(tour) = patch(&graph, cover, effort, &mut rng, budget)? {
            return Ok(Some(tour));
        }
    }
    Ok(None)
}

/// Tries to turn one cover into a tour.
fn patch(
    graph: &Graph,
    mut cover: Cover,
    effort: Effort,
    rng: &mut SeededRng,
    budget: &mut Budget,
) -> Result<Option<Path>, Stop> {
    let mut augmenter = Augmenter::new(graph, effort.passes);
    if !augmenter.complete(&mut cover, budget)? {
        return Ok(None);
    }
    let mut components = Components::new(graph);
    for _ in 0..effort.rounds {
        components.label(&cover, budget)?;
        if components.merge(&mut cover, budget)? {
            return graph.path(cover.walk(cover.first()), budget).map(Some);
        }
        if augmenter.is_exhausted() {
            break;
        }
        components.kick(&mut cover, &mut augmenter, rng, budget)?;
    }
    Ok(None)
}

pub(super) fn memory(task: &Task) -> u64 {
    Graph::memory(task) + BYTES_PER_SQUARE * task.board.square_count() + 4096
}

/// Added to a vertex's count of unvisited neighbours to mark it as visited. It exceeds any piece's number of moves.
const VISITED: u8 = 128;

/// Disjoint paths and cycles that cover the board. A given start or end has the sentinel as one of its two partners.
struct Cover<'a> {
    graph: &'a Graph,
    /// Each vertex's partners. A missing one is `Vertex::NONE` and comes last.
    partners: IndexVec<Vertex, [Vertex; 2]>,
    /// Includes every deficient vertex, and may include vertices that no longer are.
    deficient: Vec<Vertex>,
    /// The number of missing partners, less one for each end of the tour that is not given.
    excess: i64,
    /// Ties go to the vertex whose number is least after an XOR with this mask.
    shuffle: u32,
}

impl<'a> Cover<'a> {
    /// Covers the board by Warnsdorff's rule, starting a new path at the first unvisited square after each dead end.
    /// Returns `None` if the degrees alone rule out a tour.
    fn greedy(graph: &'a Graph, shuffle: u32, budget: &mut Budget) -> Result<Option<Self>, Stop> {
        let count = graph.vertex_count();
        let mut degrees: IndexVec<Vertex, u8> = graph.vertices().map(|vertex| graph.degree(vertex) as u8).collect();
        let ends = if graph.closed { 0 } else { 2 };
        let is_one_end = graph.end.is_some() && graph.end == graph.start;
        if count < 3 || is_one_end || degrees.iter().filter(|&&degree| degree < 2).count() > ends {
            return Ok(None);
        }
        let partners = IndexVec::filled([Vertex::NONE; 2], count);
        let mut cover =
            Self { graph, partners, deficient: Vec::new(), excess: 2 * i64::from(count) - ends as i64, shuffle };
        let given_ends = graph.start.into_iter().chain(graph.end).filter(|_| !graph.closed);
        for end in given_ends.clone() {
            cover.partners[end][0] = cover.sentinel();
            degrees[end] += VISITED;
        }
        for end in given_ends {
            cover.extend(end, &mut degrees, budget)?;
        }
        for first in graph.vertices() {
            if degrees[first] < VISITED {
                degrees[first] += VISITED;
                cover.extend(first, &mut degrees, budget)?;
                cover.deficient.push(first);
            }
        }
        Ok(Some(cover))
    }

    /// Extends a path from `at` until it meets a dead end, always moving to the neighbour with the fewest unvisited
    /// neighbours.
    fn extend(&mut self, mut at: Vertex, degrees: &mut IndexVec<Vertex, u8>, budget: &mut Budget) -> Result<(), Stop> {
        loop {
            let mut least = u64::MAX;
            for &to in self.graph.neighbours(at) {
                let degree = degrees[to] - 1;
                degrees[to] = degree;
                least = least.min(u64::from(degree) << 32 | u64::from(to.0 ^ self.shuffle));
            }
            if least >> 32 >= u64::from(VISITED) {
                self.deficient.push(at);
                return Ok(());
            }
            budget.node()?;
            let next = Vertex(least as u32 ^ self.shuffle);
            degrees[next] += VISITED;
            self.link(at, next);
            at = next;
        }
    }

    /// A vertex that is no square, and stands before a given start and after a given end.
    #[inline]
    fn sentinel(&self) -> Vertex {
        Vertex(self.graph.square_count())
    }

    #[inline]
    fn partners(&self, vertex: Vertex) -> [Vertex; 2] {
        self.partners[vertex]
    }

    /// A vertex's partners, without the sentinel.
    #[inline]
    fn square_partners(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> + use<> {
        let sentinel = self.sentinel();
        self.partners[vertex].into_iter().filter(move |&partner| partner < sentinel)
    }

    #[inline]
    fn is_deficient(&self, vertex: Vertex) -> bool {
        self.partners[vertex][1] == Vertex::NONE
    }

    #[inline]
    fn link(&mut self, a: Vertex, b: Vertex) {
        for (end, partner) in [(a, b), (b, a)] {
            debug_assert!(self.is_deficient(end) && self.partners[end][0] != partner);
            self.partners[end] = [partner, self.partners[end][0]];
        }
        self.excess -= 2;
    }

    #[inline]
    fn unlink(&mut self, a: Vertex, b: Vertex) {
        for (end, partner) in [(a, b), (b, a)] {
            let [first, second] = self.partners[end];
            self.partners[end] = [select_unpredictable(first == partner, second, first), Vertex::NONE];
        }
        self.excess += 2;
    }

    /// The tour's first vertex: the given start, or else an end of the cover's only path. `excess` must be 0.
    fn first(&self) -> Vertex {
        let free_end = || self.deficient.iter().copied().find(|&vertex| self.is_deficient(vertex));
        self.graph.start.or_else(free_end).expect("a path has ends")
    }

    /// The vertices of the cycle through `first`, or of the path that begins at `first`, in order.
    #[inline]
    fn walk(&self, first: Vertex) -> impl Iterator<Item = Vertex> {
        let [one, other] = self.partners[first];
        let mut previous = one.max(other);
        let mut at = first;
        let sentinel = self.sentinel();
        std::iter::from_fn(move || {
            let vertex = Some(at).filter(|&at| at < sentinel)?;
            let [one, other] = self.partners[vertex];
            let next = select_unpredictable(one == previous, other, one);
            previous = vertex;
            at = if next == first { sentinel } else { next };
            Some(vertex)
        })
    }
}

/// In Edmonds' terms, the search reaches a vertex as outer if it would need a new partner, and as inner if it would
/// have to give one up.
const OUTER: u8 = 1;
const INNER: u8 = 2;

/// An entry of the outer or the inner queue. `parent` is the index, in the other queue, of the vertex that led here.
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

/// Finds augmenting paths in a cover by breadth-first search.
struct Augmenter<'a> {
    graph: &'a Graph,
    /// The `OUTER` and `INNER` bits of each vertex. The sentinel always has both, so that no search enters it.
    seen: IndexVec<Vertex, u8>,
    outer: Queue,
    inner: Queue,
    /// The latest augmenting path, from its last vertex back to the root.
    path: Vec<Vertex>,
    visits_left: i64,
}

impl<'a> Augmenter<'a> {
    /// The augmenter gives up once its searches have visited `passes` times the number of vertices.
    fn new(graph: &'a Graph, passes: u32) -> Self {
        let count = graph.vertex_count();
        let mut seen = IndexVec::filled(0, count + 1);
        seen[Vertex(count)] = OUTER | INNER;
        let (outer, inner) = (Queue::new(count), Queue::new(count));
        Self { graph, seen, outer, inner, path: Vec::new(), visits_left: i64::from(passes) * i64::from(count) }
    }

    fn is_exhausted(&self) -> bool {
        self.visits_left <= 0
    }

    /// Gives every vertex two partners, apart from the tour's free ends. Returns whether that succeeded.
    fn complete(&mut self, cover: &mut Cover, budget: &mut Budget) -> Result<bool, Stop> {
        // A vertex with no augmenting path becomes an end of the tour, if a free end is left.
        let mut free_ends = if self.graph.closed {
            0
        } else {
            [self.graph.start, self.graph.end].iter().filter(|end| end.is_none()).count()
        };
        for index in 0..cover.deficient.len() {
            let root = cover.deficient[index];
            while cover.excess > 0 && cover.is_deficient(root) {
                if !self.augment(root, &[], cover, budget)? {
                    let Some(left) = free_ends.checked_sub(1) else { return Ok(false) };
                    free_ends = left;
                    break;
                }
            }
        }
        Ok(cover.excess == 0)
    }

    /// Gives `root` one more partner without changing those of the `pinned` vertices. Returns whether that succeeded.
    fn augment(
        &mut self,
        root: Vertex,
        pinned: &[Vertex],
        cover: &mut Cover,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        if self.is_exhausted() {
            return Ok(false);
        }
        pinned.iter().for_each(|&vertex| self.seen[vertex] = OUTER | INNER);
        let found = self.search(root, cover, budget)?;
        pinned.iter().for_each(|&vertex| self.seen[vertex] = 0);
        self.visits_left -= self.outer.len as i64;
        for queue in [&mut self.outer, &mut self.inner] {
            queue.visits[..queue.len].iter().for_each(|visit| self.seen[visit.vertex] = 0);
            queue.len = 0;
        }
        if found {
            budget.spend(self.path.len() as u64 / 2)?;
            self.path[1..].chunks_exact(2).for_each(|pair| cover.unlink(pair[0], pair[1]));
            self.path.chunks_exact(2).for_each(|pair| cover.link(pair[0], pair[1]));
        }
        Ok(found)
    }

    /// Searches one level at a time. Returns whether it found an augmenting path, which it leaves in `self.path`.
    fn search(&mut self, root: Vertex, cover: &Cover, budget: &mut Budget) -> Result<bool, Stop> {
        self.seen[root] = OUTER | INNER;
        self.outer.visits[0] = Visit { vertex: root, parent: 0 };
        self.outer.len = 1;
        let mut expanded = 0;
        while expanded < self.outer.len {
            let first_new = self.inner.len;
            budget.work(8 * (self.outer.len - expanded) as u64)?;
            self.expand_outer(expanded, cover);
            expanded = self.outer.len;
            let mut index = first_new;
            while let Some(last) = self.expand_inner(index, cover) {
                if self.trace(last) {
                    return Ok(true);
                }
                index = last + 1;
            }
        }
        Ok(false)
    }

    /// For each outer vertex from index `first` on, queues as inner its unseen neighbours that are not its partners.
    fn expand_outer(&mut self, first: usize, cover: &Cover) {
        let seen = self.seen.as_mut_slice();
        let queue = &mut self.inner.visits[..];
        let mut len = self.inner.len;
        for (visit, parent) in self.outer.visits[first..self.outer.len].iter().zip(first as u32..) {
            let [one, other] = cover.partners(visit.vertex);
            for &vertex in self.graph.neighbours(visit.vertex) {
                let mark = &mut seen[vertex.0 as usize];
                let is_new = (*mark & INNER == 0) & (vertex != one) & (vertex != other);
                *mark |= INNER * u8::from(is_new);
                queue[len] = Visit { vertex, parent };
                len += usize::from(is_new);
            }
        }
        self.inner.len = len;
    }

    /// For each inner vertex from index `first` on, queues its partners as outer. Stops at a deficient inner vertex,
    /// which ends an augmenting path, and returns its index.
    fn expand_inner(&mut self, first: usize, cover: &Cover) -> Option<usize> {
        let seen = self.seen.as_mut_slice();
        let queue = &mut self.outer.visits[..];
        let mut len = self.outer.len;
        let mut last = None;
        for (visit, parent) in self.inner.visits[first..self.inner.len].iter().zip(first as u32..) {
            if cover.is_deficient(visit.vertex) {
                last = Some(parent as usize);
                break;
            }
            for vertex in cover.partners(visit.vertex) {
                let mark = &mut seen[vertex.0 as usize];
                queue[len] = Visit { vertex, parent };
                len += usize::from(*mark & OUTER == 0);
                *mark |= OUTER;
            }
        }
        self.outer.len = len;
        last
    }

    /// Collects the path from the root to an entry of the inner queue. Returns whether it uses no edge twice.
    fn trace(&mut self, mut index: usize) -> bool {
        self.path.clear();
        loop {
            let inner = self.inner.visits[index];
            let outer = self.outer.visits[inner.parent as usize];
            self.path.extend([inner.vertex, outer.vertex]);
            if inner.parent == 0 {
                break;
            }
            index = outer.parent as usize;
        }
        // Only an odd cycle can make a path repeat an edge.
        if self.graph.is_bipartite() {
            return true;
        }
        let mut moves: Vec<_> = self.path.windows(2).map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1]))).collect();
        moves.sort_unstable();
        moves.is_sorted_by(|a, b| a < b)
    }
}

/// The most kicks to try on one component in a round.
const MAX_KICKS: usize = 4;

/// The cycles and the path of a cover, and which of them have been merged.
struct Components<'a> {
    graph: &'a Graph,
    /// The component of each vertex, before merging.
    labels: IndexVec<Vertex, u32>,
    /// The vertices, grouped by component. Component `i` has those from `bounds[i]` up to `bounds[i + 1]`.
    members: Vec<Vertex>,
    bounds: Vec<usize>,
    merged: UnionFind,
    longest: u32,
}

impl<'a> Components<'a> {
    fn new(graph: &'a Graph) -> Self {
        let count = graph.vertex_count();
        let labels = IndexVec::filled(NONE, count);
        let members = Vec::with_capacity(count as usize);
        Self { graph, labels, members, bounds: Vec::new(), merged: UnionFind::default(), longest: 0 }
    }

    /// Finds the cover's components afresh.
    fn label(&mut self, cover: &Cover, budget: &mut Budget) -> Result<(), Stop> {
        self.labels.fill(NONE);
        self.members.clear();
        self.merged.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for first in [cover.first()].into_iter().chain(self.graph.vertices()) {
            if self.labels[first] != NONE {
                continue;
            }
            let (label, before) = (self.merged.len(), self.members.len());
            for vertex in cover.walk(first) {
                self.labels[vertex] = label;
                self.members.push(vertex);
            }
            budget.work((self.members.len() - before) as u64)?;
            self.merged.add((self.members.len() - before) as u32);
            self.bounds.push(self.members.len());
            if self.members.len() == self.labels.len() {
                break;
            }
        }
        self.longest = (0..self.merged.len()).max_by_key(|&label| self.merged.size(label)).unwrap_or(0);
        Ok(())
    }

    /// Makes 2-opt exchanges out of each component until it is merged with the longest. Returns whether one component
    /// is left.
    fn merge(&mut self, cover: &mut Cover, budget: &mut Budget) -> Result<bool, Stop> {
        for label in 0..self.merged.len() {
            for index in self.member_range(label) {
                if self.merged.same_set(label, self.longest) {
                    break;
                }
                let vertex = self.members[index];
                budget.work(16)?;
                for &to in self.graph.neighbours(vertex) {
                    if self.are_apart(label, to) && self.exchange(vertex, to, cover) {
                        budget.spend(2)?;
                        self.merged.union(label, self.labels[to]);
                    }
                }
            }
        }
        let root = self.merged.root(self.longest);
        Ok(self.merged.size(root) == self.graph.vertex_count())
    }

    /// Forces in an edge out of each component that would not merge. The repairs may split other components, so `label`
    /// must be called next.
    fn kick(
        &mut self,
        cover: &mut Cover,
        augmenter: &mut Augmenter,
        rng: &mut SeededRng,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        for label in 0..self.merged.len() {
            if self.merged.same_set(label, self.longest) {
                continue;
            }
            let member_range = self.member_range(label);
            let middle = member_range.start + rng.below(member_range.len() as u64) as usize;
            let mut kicks = 0;
            for index in (middle..member_range.end).chain(member_range.start..middle) {
                budget.work(16)?;
                let (vertex, bits) = (self.members[index], rng.bits());
                let exits = self.graph.neighbours(vertex).iter().copied().filter(|&to| self.are_apart(label, to));
                let Some(to) = exits.min_by_key(|to| bits.wrapping_mul(u64::from(to.0) + 1)) else { continue };
                let Some(dropped) = self.partners_to_drop([vertex, to], bits, cover) else { continue };
                if force_in([vertex, to], dropped, cover, augmenter, budget)? {
                    self.merged.union(label, self.labels[to]);
                    break;
                }
                kicks += 1;
                if kicks == MAX_KICKS {
                    break;
                }
            }
        }
        Ok(())
    }

    fn member_range(&self, label: u32) -> std::ops::Range<usize> {
        self.bounds[label as usize]..self.bounds[label as usize + 1]
    }

    #[inline]
    fn are_apart(&mut self, label: u32, vertex: Vertex) -> bool {
        label != self.labels[vertex] && !self.merged.same_set(label, self.labels[vertex])
    }

    /// A 2-opt exchange: links the neighbours `a` and `b` if a partner of one is a neighbour of a partner of the other.
    /// Returns whether it did.
    fn exchange(&self, a: Vertex, b: Vertex, cover: &mut Cover) -> bool {
        let mut pairs = cover.square_partners(a).flat_map(|near| cover.square_partners(b).map(move |far| (near, far)));
        let Some((near, far)) = pairs.find(|&(near, far)| self.graph.are_neighbours(near, far)) else { return false };
        cover.unlink(a, near);
        cover.unlink(b, far);
        cover.link(a, b);
        cover.link(near, far);
        true
    }

    /// Chooses the partner that each end of an edge gives up to make room for it. A deficient end gives up none, and a
    /// partner with only two neighbours is never chosen. Returns `None` if the edge cannot be forced in.
    fn partners_to_drop(&self, [a, b]: [Vertex; 2], bits: u64, cover: &Cover) -> Option<[Option<Vertex>; 2]> {
        let room = |end: Vertex| {
            let spare = cover.square_partners(end).filter(|&partner| self.graph.degree(partner) > 2);
            let drawn = spare.max_by_key(|partner| bits.wrapping_mul(u64::from(partner.0) + 1));
            if cover.is_deficient(end) { Some(None) } else { drawn.map(Some) }
        };
        // An earlier kick may have linked `a` and `b`, or made them the two ends of the path.
        let is_stale = cover.partners(a).contains(&b) || cover.is_deficient(a) && cover.is_deficient(b);
        if is_stale { None } else { Some([room(a)?, room(b)?]) }
    }
}

/// Adds an edge to the cover and repairs the damage by an augmenting path. If there is none, it restores the cover and
/// returns false.
fn force_in(
    ends: [Vertex; 2],
    dropped: [Option<Vertex>; 2],
    cover: &mut Cover,
    augmenter: &mut Augmenter,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    budget.node()?;
    let broken = ends.into_iter().zip(dropped).filter_map(|(end, partner)| Some((end, partner?)));
    for (end, partner) in broken.clone() {
        cover.unlink(end, partner);
        cover.deficient.push(partner);
    }
    cover.link(ends[0], ends[1]);
    let root = dropped[0].or(dropped[1]).expect("one end of the edge gave up a partner");
    if cover.excess == 0 || augmenter.augment(root, &ends, cover, budget)? {
        return Ok(true);
    }
    cover.unlink(ends[0], ends[1]);
    broken.for_each(|(end, partner)| cover.link(end, partner));
    Ok(false)
}
