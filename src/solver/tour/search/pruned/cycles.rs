//! Merging the cycles of a 2-factor.

use super::super::graph::{Edge, Graph, Link, Vertex};
use super::super::table::{NONE, Table};
use super::choices::Choices;
use super::factor::Factor;
use crate::solver::{Budget, Stop};

#[derive(Clone, Copy)]
struct Cycle {
    member: Vertex,
    length: u32,
    /// The cycle that it was merged into, or itself.
    parent: u32,
}

pub(super) struct Cycles<'a> {
    graph: &'a Graph,
    /// The cycle of each vertex, before merging.
    labels: Table<u32>,
    cycles: Table<Cycle>,
}

impl<'a> Cycles<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, labels: Table::filled(0, graph.vertex_count()), cycles: Table::with_capacity(0) }
    }

    /// Merges cycles wherever two open edges of each can be swapped for two between them.
    /// Returns a vertex of each cycle that remains, the shortest cycle first.
    pub fn merge(&mut self, factor: &mut Factor, choices: &Choices, budget: &mut Budget) -> Result<Vec<Vertex>, Stop> {
        self.label(factor, budget)?;
        // Every edge between two cycles has an end outside the longest.
        let longest = (0..self.cycles.count()).max_by_key(|&cycle| self.cycles[cycle].length);
        let mut count = self.cycles.count();
        for vertex in 0..self.graph.vertex_count() {
            if count == 1 {
                break;
            }
            if Some(self.labels[vertex]) == longest {
                continue;
            }
            budget.work(16)?;
            for &link in self.graph.links(vertex) {
                if self.are_apart(vertex, link.to) && self.swap(vertex, link, factor, choices) {
                    budget.spend(2)?;
                    self.unite(vertex, link.to);
                    count -= 1;
                }
            }
        }
        let roots = self.cycles.iter().zip(0..).filter(|(cycle, label)| cycle.parent == *label);
        let mut remaining: Vec<_> = roots.map(|(cycle, _)| cycle).collect();
        remaining.sort_by_key(|cycle| cycle.length);
        Ok(remaining.iter().map(|cycle| cycle.member).collect())
    }

    /// Lists the edges that leave the cycle through `member`.
    pub fn exits(&mut self, member: Vertex, factor: &Factor, budget: &mut Budget) -> Result<Vec<Edge>, Stop> {
        let mut exits = Vec::new();
        for vertex in factor.cycle(member) {
            budget.work(16)?;
            let links = self.graph.links(vertex).iter();
            exits.extend(links.filter(|link| self.are_apart(vertex, link.to)).map(|link| link.edge));
        }
        Ok(exits)
    }

    fn label(&mut self, factor: &Factor, budget: &mut Budget) -> Result<(), Stop> {
        self.labels.fill(NONE);
        self.cycles.clear();
        for member in 0..self.graph.vertex_count() {
            if self.labels[member] == NONE {
                let mut cycle = Cycle { member, length: 0, parent: self.cycles.count() };
                for vertex in factor.cycle(member) {
                    budget.work(2)?;
                    self.labels[vertex] = cycle.parent;
                    cycle.length += 1;
                }
                self.cycles.push(cycle);
            }
        }
        Ok(())
    }

    /// Brings `link` into the factor, if it is a side of a quadrilateral of open edges with two sides in the factor.
    fn swap(&self, from: Vertex, link: Link, factor: &mut Factor, choices: &Choices) -> bool {
        if !choices.is_open(link.edge) {
            return false;
        }
        let open_pair = |vertex| factor.edges(vertex).filter(|side| choices.is_open(side.edge));
        let found = open_pair(from).find_map(|near| {
            open_pair(link.to).find_map(|far| {
                let opposite = self.graph.edge_between(near.to, far.to).filter(|&edge| choices.is_open(edge))?;
                Some(([near.edge, far.edge], [link.edge, opposite]))
            })
        });
        let Some((old, new)) = found else { return false };
        old.into_iter().for_each(|edge| factor.remove(edge));
        new.into_iter().for_each(|edge| factor.insert(edge));
        true
    }

    #[inline]
    fn are_apart(&mut self, a: Vertex, b: Vertex) -> bool {
        self.labels[a] != self.labels[b] && self.root(a) != self.root(b)
    }

    fn root(&mut self, vertex: Vertex) -> u32 {
        let mut label = self.labels[vertex];
        while self.cycles[label].parent != label {
            let grandparent = self.cycles[self.cycles[label].parent].parent;
            self.cycles[label].parent = grandparent;
            label = grandparent;
        }
        label
    }

    fn unite(&mut self, a: Vertex, b: Vertex) {
        let mut roots = [self.root(a), self.root(b)];
        roots.sort_by_key(|&root| self.cycles[root].length);
        let [shorter, longer] = roots;
        self.cycles[shorter].parent = longer;
        self.cycles[longer].length += self.cycles[shorter].length;
    }
}
