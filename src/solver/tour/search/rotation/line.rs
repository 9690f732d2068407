//! A path whose tail can be reversed in about the square root of its length.

use super::super::graph::Vertex;
use super::super::table::{NONE, Table};

/// A tail this short is reversed on the spot.
const SHORT_TAIL: u32 = 256;

/// A rotation: the path's end joins the pivot, and the vertex after the pivot becomes the end.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pivot: Vertex,
    pub end: Vertex,
    /// The place after the pivot's.
    first: u32,
}

/// Places from `first` to `last` that are to be reversed.
#[derive(Clone, Copy)]
struct Reversal {
    first: u32,
    last: u32,
}

impl Reversal {
    #[inline]
    fn apply(self, place: u32) -> u32 {
        if place.wrapping_sub(self.first) <= self.last - self.first { self.first + self.last - place } else { place }
    }
}

/// Reversals are noted, and carried out together when they have become too many to look through.
pub(super) struct Line {
    /// The path before the pending reversals, and each vertex's place on it.
    order: Table<Vertex>,
    places: Table<u32>,
    pending: Vec<Reversal>,
    /// The vertices before and after each one, in either order.
    beside: Table<[Vertex; 2]>,
    end: Vertex,
}

impl Line {
    pub fn new(vertex_count: u32) -> Self {
        Self {
            order: Table::with_capacity(vertex_count),
            places: Table::filled(NONE, vertex_count),
            pending: Vec::new(),
            beside: Table::filled([NONE; 2], vertex_count),
            end: NONE,
        }
    }

    pub fn len(&self) -> u32 {
        self.order.count()
    }

    #[inline]
    pub fn contains(&self, vertex: Vertex) -> bool {
        self.places[vertex] != NONE
    }

    pub fn push(&mut self, vertex: Vertex) {
        self.places[vertex] = self.len();
        self.order.push(vertex);
        if self.end != NONE {
            self.relink(self.end, NONE, vertex);
            self.relink(vertex, NONE, self.end);
        }
        self.end = vertex;
    }

    /// Removes the end from a path of two vertices or more.
    pub fn pop(&mut self) {
        self.settle();
        self.order.pop();
        let (old, end) = (self.end, self.order[self.len() - 1]);
        self.relink(end, old, NONE);
        (self.places[old], self.beside[old], self.end) = (NONE, [NONE; 2], end);
    }

    pub fn end(&self) -> Vertex {
        self.end
    }

    #[inline]
    pub fn are_consecutive(&self, a: Vertex, b: Vertex) -> bool {
        self.beside[a].contains(&b)
    }

    #[inline]
    pub fn beside(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> {
        self.beside[vertex].into_iter().filter(|&other| other != NONE)
    }

    fn relink(&mut self, vertex: Vertex, old: Vertex, new: Vertex) {
        let pair = &mut self.beside[vertex];
        pair[usize::from(pair[0] != old)] = new;
    }

    /// The rotations about these vertices of the path, none of which is the end.
    pub fn turns(&self, vertices: [Vertex; 8]) -> [Turn; 8] {
        let through = |places: [u32; 8], reversal: &Reversal| places.map(|place| reversal.apply(place));
        let places =
            self.pending.iter().fold(vertices.map(|vertex| self.places[vertex]), through).map(|place| place + 1);
        let stored = self.pending.iter().rfold(places, through);
        std::array::from_fn(|lane| Turn { pivot: vertices[lane], end: self.order[stored[lane]], first: places[lane] })
    }

    /// Carries out a rotation, and returns the steps of work that this and the next look-up cost.
    pub fn rotate(&mut self, Turn { pivot, end, first }: Turn) -> u64 {
        self.relink(pivot, end, self.end);
        self.relink(self.end, NONE, pivot);
        self.relink(end, pivot, NONE);
        self.end = end;
        let last = self.len() - 1;
        if self.pending.is_empty() && last - first < SHORT_TAIL {
            self.order.split_at_mut(first as usize).1.reverse();
            return self.renumber(first);
        }
        self.pending.push(Reversal { first, last });
        if 3 * self.pending.len().pow(2) > self.order.len() { self.settle() } else { 2 * self.pending.len() as u64 }
    }

    pub fn into_vertices(mut self) -> impl Iterator<Item = Vertex> {
        self.settle();
        std::mem::take(&mut *self.order).into_iter()
    }

    /// Carries out the pending reversals. Between their bounds, the path is made of stretches of the stored one.
    fn settle(&mut self) -> u64 {
        let Some(first) = self.pending.iter().map(|reversal| reversal.first).min() else { return 0 };
        let stored = self.order.split_off(first as usize);
        while self.order.len() < first as usize + stored.len() {
            let (mut place, mut forward) = (self.len(), true);
            let mut length = first + stored.len() as u32 - place;
            for &Reversal { first, last } in self.pending.iter().rev() {
                let room = match (place < first, place > last, forward) {
                    (true, _, true) => first - place,
                    (_, true, false) => place - last,
                    (true, ..) | (_, true, _) => length,
                    (.., true) => last - place + 1,
                    (.., false) => place - first + 1,
                };
                length = length.min(room);
                if (first..=last).contains(&place) {
                    (place, forward) = (first + last - place, !forward);
                }
            }
            let (place, length) = ((place - first) as usize, length as usize);
            if forward {
                self.order.extend(&stored[place..place + length]);
            } else {
                self.order.extend(stored[place + 1 - length..=place].iter().rev());
            }
        }
        self.pending.clear();
        self.renumber(first)
    }

    fn renumber(&mut self, first: u32) -> u64 {
        for place in first..self.len() {
            self.places[self.order[place]] = place;
        }
        u64::from(self.len() - first) / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draws::Draws;

    #[test]
    fn a_line_agrees_with_a_plain_vector() {
        let mut draws = Draws::new("line", &[]);
        let (mut line, mut plain) = (Line::new(3000), vec![0, 1]);
        line.push(0);
        line.push(1);
        for vertex in 2..3000 {
            line.push(vertex);
            plain.push(vertex);
            let place = draws.below(u64::from(vertex) - 1) as usize;
            line.rotate(line.turns([plain[place]; 8])[7]);
            plain[place + 1..].reverse();
            assert_eq!(plain.last(), Some(&line.end()));
            assert!(line.are_consecutive(plain[place], plain[place + 1]));
        }
        assert!(line.into_vertices().eq(plain));
    }
}
