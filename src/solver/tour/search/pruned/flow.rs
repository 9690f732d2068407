//! Filling a 2-factor in bulk by the push-relabel method.
//!
//! Holes and slanted borders leave regions short of one colour, and hundreds of vacancies must then cross the board.
//! A search for each would cover the board each time. Here they all run down one table of distances.

use std::collections::VecDeque;

use super::super::graph::{Graph, Link, Vertex};
use super::super::table::{NONE, Table};
use super::choices::Choices;
use super::factor::Factor;
use crate::solver::{Budget, Stop};

/// Moves the vacancies of dark vertices to those of light ones, along open edges that change colour.
pub(super) fn drain(graph: &Graph, factor: &mut Factor, choices: &Choices, budget: &mut Budget) -> Result<(), Stop> {
    let squares = factor.lacking.iter().filter(|&&vertex| Some(vertex) != graph.hub);
    let (sources, sinks): (Vec<_>, Vec<_>) = squares.partition(|&&vertex| graph.is_dark(vertex));
    let heights = Table::filled(NONE, graph.vertex_count());
    let mut flow = Flow { graph, factor, choices, heights, sources: sources.into(), sinks };
    while !flow.sources.is_empty() {
        flow.measure(budget)?;
        for _ in 0..graph.vertex_count() / 2 {
            let Some(source) = flow.sources.pop_front() else { break };
            flow.push(source, budget)?;
        }
    }
    Ok(())
}

struct Flow<'a, 'g> {
    graph: &'a Graph,
    factor: &'a mut Factor<'g>,
    choices: &'a Choices<'a>,
    /// At most the length of the shortest alternating path to a sink, and `NONE` if there is none.
    heights: Table<u32>,
    sources: VecDeque<Vertex>,
    sinks: Vec<Vertex>,
}

impl Flow<'_, '_> {
    #[inline]
    fn carries(&self, from: Vertex, link: Link) -> bool {
        self.choices.is_open(link.edge) && self.graph.changes_colour(from, link.to)
    }

    /// Makes the heights exact.
    fn measure(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.heights.fill(NONE);
        self.sinks.retain(|&sink| self.factor.lacks(sink));
        self.sinks.iter().for_each(|&sink| self.heights[sink] = 0);
        let mut queue = VecDeque::from(self.sinks.clone());
        while let Some(light) = queue.pop_front() {
            budget.work(16)?;
            let height = self.heights[light];
            for &link in self.graph.links(light) {
                if self.heights[link.to] != NONE || self.factor.holds(light, link.edge) || !self.carries(light, link) {
                    continue;
                }
                self.heights[link.to] = height + 1;
                for onward in self.factor.edges(link.to) {
                    if self.heights[onward.to] == NONE && self.carries(link.to, onward) {
                        self.heights[onward.to] = height + 2;
                        queue.push_back(onward.to);
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives `source` an edge to its lowest neighbour, which passes the vacancy on unless it had one too.
    fn push(&mut self, source: Vertex, budget: &mut Budget) -> Result<(), Stop> {
        while self.factor.lacks(source) {
            budget.work(16)?;
            let spare = self.graph.links(source).iter().copied().filter(|link| !self.factor.holds(source, link.edge));
            let Some(link) = self.lowest(source, spare) else {
                self.factor.lacking.push(source);
                break;
            };
            let (light, height) = (link.to, self.heights[link.to]);
            self.heights[source] = height + 1;
            if !self.factor.lacks(light) {
                let old = self.lowest(light, self.factor.edges(light));
                self.heights[light] = old.map_or(NONE, |old| height.max(self.heights[old.to] + 1));
                let Some(old) = old.filter(|_| self.heights[light] == height) else { continue };
                self.factor.remove(old.edge);
                self.sources.push_back(old.to);
            }
            budget.node()?;
            self.factor.insert(link.edge);
        }
        Ok(())
    }

    fn lowest(&self, from: Vertex, links: impl Iterator<Item = Link>) -> Option<Link> {
        let usable = links.filter(|&link| self.heights[link.to] != NONE && self.carries(from, link));
        usable.min_by_key(|link| self.heights[link.to])
    }
}
