//! Filling a 2-factor in bulk by the push-relabel method.
//!
//! Holes and slanted borders leave regions short of one colour, and hundreds of vacancies must then cross the board. A
//! search for each would cover the board each time. Here they all run down one table of heights, each a lower bound on
//! the distance to a light vertex with a vacancy. A push moves the vacancy of a dark `source` two steps, with `=` for
//! the factor's edges:
//!
//! ```text
//! source - light = old     to     source = light - old
//! ```
//!
//! What cannot be pushed anywhere stays in `Factor::lacking`, for `repair` to explain.

use std::collections::VecDeque;

use super::assignment::Assignment;
use super::factor::Factor;
use crate::solver::tour::graph::{EdgeGraph, IndexVec, Link, NONE, Vertex};
use crate::solver::{Budget, Stop};

/// Moves the vacancies of dark vertices to those of light ones, along unassigned edges that change colour.
pub(super) fn drain(
    graph: &EdgeGraph,
    factor: &mut Factor,
    assignment: &Assignment,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let squares = factor.lacking.iter().filter(|&&vertex| !graph.is_hub(vertex));
    let (sources, sinks): (Vec<_>, Vec<_>) = squares.partition(|&&vertex| graph.is_dark(vertex));
    let heights = IndexVec::filled(NONE, graph.vertex_count());
    let mut flow = Flow { graph, factor, assignment, heights, sources: sources.into(), sinks };
    while !flow.sources.is_empty() {
        flow.relabel_globally(budget)?;
        for _ in 0..graph.vertex_count() / 2 {
            let Some(source) = flow.sources.pop_front() else { break };
            flow.push(source, budget)?;
        }
    }
    Ok(())
}

struct Flow<'a, 'g> {
    graph: &'a EdgeGraph,
    factor: &'a mut Factor<'g>,
    assignment: &'a Assignment<'a>,
    /// At most the length of the shortest alternating path to a sink, and `NONE` if there is none.
    heights: IndexVec<Vertex, u32>,
    sources: VecDeque<Vertex>,
    sinks: Vec<Vertex>,
}

impl Flow<'_, '_> {
    #[inline]
    fn carries(&self, from: Vertex, link: Link) -> bool {
        self.assignment.is_unassigned(link.edge) && self.graph.changes_colour(from, link.to)
    }

    /// Makes the heights exact, by a breadth-first search from the sinks.
    fn relabel_globally(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.heights.fill(NONE);
        self.sinks.retain(|&sink| self.factor.lacks(sink));
        for &sink in &self.sinks {
            self.heights[sink] = 0;
        }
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
                let Some(old) = old else { continue };
                if self.heights[light] != height {
                    // Relabelled: another neighbour may now be the lowest.
                    continue;
                }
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
