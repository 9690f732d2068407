//! The course of a sweep over the graph, and its restatement as steps.

use super::step::Colours;
use super::{Moves, Pattern, Step};
use crate::solver::tour::graph::{Edge, IndexVec, Link, NONE, Vertex};

/// A sweep settles some squares, and then decides some edges between the vertices that stay open.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    pub settled: Vec<Vertex>,
    pub decided: Vec<Edge>,
    /// The vertices that are open at the end, in the order of their slots. The hub is the last.
    pub cut: Vec<Vertex>,
}

/// The degrees with which a vertex can still come to what it needs.
#[derive(Clone, Copy)]
struct Bounds {
    least: i32,
    most: i32,
}

/// The steps of a route, which must never have more than [`MAX_WIDTH`](super::MAX_WIDTH) vertices open.
pub(crate) struct Stepper<'a> {
    moves: &'a Moves<'a>,
    route: &'a Route,
    taken: usize,
    /// Each vertex's place among the settled and then the cut. Slots are in this order.
    places: IndexVec<Vertex, u32>,
    bounds: IndexVec<Vertex, Bounds>,
    open: Vec<Vertex>,
    unopened: u32,
    /// How many more of the settled squares are dark than light.
    dark_surplus: i32,
}

impl<'a> Stepper<'a> {
    pub fn new(moves: &'a Moves<'a>, route: &'a Route) -> Self {
        let graph = moves.graph;
        let mut places = IndexVec::filled(NONE, graph.vertex_count());
        for (&vertex, place) in route.settled.iter().chain(&route.cut).zip(0..) {
            places[vertex] = place;
        }
        let bounds_of =
            |vertex| Bounds { least: 2 - moves.degree(vertex) as i32, most: 2 - moves.forced_degree(vertex) as i32 };
        let (bounds, unopened) = (graph.vertices().map(bounds_of).collect(), graph.vertex_count());
        Self { moves, route, taken: 0, places, bounds, open: Vec::new(), unopened, dark_surplus: 0 }
    }

    /// Before the first step, holds a vertex of the cut to one degree at the route's end.
    pub fn aim(&mut self, vertex: Vertex, degree: i32) {
        let mut aimed = Bounds { least: degree, most: degree };
        for Link { to, edge } in self.moves.links(vertex) {
            if (self.places[to] as usize) < self.route.settled.len() || self.route.decided.contains(&edge) {
                aimed.least -= 1;
                aimed.most -= i32::from(self.moves.is_forced(edge));
            }
        }
        let Bounds { least, most } = self.bounds[vertex];
        self.bounds[vertex] = Bounds { least: least.max(aimed.least), most: most.min(aimed.most) };
    }

    /// The edges from a settled square to the vertices that come after it.
    pub fn onward(&self, square: Vertex) -> impl Iterator<Item = Link> + Clone {
        self.moves.links(square).filter(move |link| self.places[link.to] > self.places[square])
    }

    pub fn place(&self, vertex: Vertex) -> u32 {
        self.places[vertex]
    }

    /// After the last step, the slots of the cut that no step has opened.
    pub fn unopened_slots(&self) -> u64 {
        let slots = self.route.cut.iter().enumerate().filter(|(_, vertex)| !self.open.contains(vertex));
        slots.map(|(slot, _)| 1 << (2 * slot)).sum()
    }

    fn step(&mut self, from: Vertex, links: &[Link], settles: bool) -> Step {
        let touched = || std::iter::once(from).chain(links.iter().map(|link| link.to));
        let mut step = Step { settles, ..Step::default() };
        for vertex in touched() {
            if let Err(slot) = self.slot(vertex) {
                self.open.insert(slot, vertex);
                self.unopened -= 1;
                step.opened = Pattern(step.opened).widened(1 << (2 * slot)).0 | 1 << (2 * slot);
            }
        }
        step.from = self.slot_bit(from);
        for &Link { to, edge } in links {
            let is_forced = self.moves.is_forced(edge);
            step.onward |= self.slot_bit(to);
            step.forced |= if is_forced { self.slot_bit(to) } else { 0 };
            for vertex in [from, to] {
                self.bounds[vertex].least += 1;
                self.bounds[vertex].most += i32::from(is_forced);
            }
        }
        for vertex in touched().skip(settles.into()) {
            let (bit, Bounds { least, most }) = (self.slot_bit(vertex), self.bounds[vertex]);
            step.needed |= bit * Pattern::of_degree(0, least).0;
            step.barred |= bit * (3 & !Pattern::of_degree(0, most).0);
        }
        step.colours = self.colours(from, links);
        if settles {
            self.open.remove(0);
            self.dark_surplus += if self.moves.graph.is_dark(from) { 1 } else { -1 };
        }
        Step { finished: (self.unopened == 0).then(|| Pattern::full(self.open.len())), ..step }
    }

    fn colours(&self, from: Vertex, links: &[Link]) -> Option<Colours> {
        let graph = self.moves.graph;
        let hub =
            self.moves.hub().filter(|&hub| self.moves.has_unlike_ends && links.iter().any(|link| link.to == hub))?;
        let slots_of = |is_dark: bool| {
            let squares = self.open.iter().filter(|&&vertex| vertex != hub && graph.is_dark(vertex) == is_dark);
            squares.map(|&square| 3 * self.slot_bit(square)).sum()
        };
        let is_dark = graph.is_dark(from);
        let surplus = if is_dark { self.dark_surplus } else { -self.dark_surplus };
        Some(Colours { hub: self.slot_bit(hub), alike: slots_of(is_dark), unlike: slots_of(!is_dark), surplus })
    }

    /// An open vertex's slot, or the one that a vertex would get.
    fn slot(&self, vertex: Vertex) -> Result<usize, usize> {
        self.open.binary_search_by_key(&self.places[vertex], |&open| self.places[open])
    }

    fn slot_bit(&self, vertex: Vertex) -> u64 {
        1 << (2 * self.slot(vertex).expect("the vertex is open"))
    }
}

impl Iterator for Stepper<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let Route { settled, decided, .. } = self.route;
        let step = match settled.get(self.taken) {
            Some(&square) => self.step(square, &Vec::from_iter(self.onward(square)), true),
            None => {
                let edge = *decided.get(self.taken - settled.len())?;
                let mut ends = self.moves.graph.ends(edge);
                ends.sort_by_key(|&end| self.places[end]);
                self.step(ends[0], &[Link { to: ends[1], edge }], false)
            }
        };
        self.taken += 1;
        Some(step)
    }
}
