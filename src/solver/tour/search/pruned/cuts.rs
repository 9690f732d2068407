//! Arguments about the whole graph, each a depth-first search after Tarjan. They apply at decision level 0 alone, and
//! so need give no reasons.
//!
//! A cycle through every vertex stays connected without any one of them, so the edges that are not left must form a
//! biconnected graph.
//!
//! Any two 2-factors differ by closed walks whose edges lie in one and in the other by turns. So an edge on no such
//! walk is in every 2-factor or in none. Splitting each vertex in two, by the kind of edge that must leave it, makes
//! those walks the cycles of a directed graph, and an edge between two of its strongly connected components is on none.

use super::assignment::{Assignment, Reason};
use super::factor::Factor;
use super::literal::Literal;
use super::proof::{Conflict, Halt, Refutation};
use crate::solver::tour::graph::{EdgeGraph, IndexVec, NONE, Vertex};
use crate::solver::{Budget, Stop};

/// A node on the path of a depth-first search.
struct TarjanFrame<N> {
    node: N,
    /// How many of its links have been tried.
    tried: u32,
    /// The earliest visit that it or a descendant has a link to.
    low: u32,
}

/// Fails unless the edges that remain hold the graph together without any one vertex, as a cycle does.
pub(super) fn check_cuts(graph: &EdgeGraph, assignment: &Assignment, budget: &mut Budget) -> Result<(), Halt> {
    let refute = |refutation| Err(Conflict { refutation, literals: Vec::new() }.into());
    let mut visits = IndexVec::<Vertex, u32>::filled(0, graph.vertex_count());
    let (mut clock, mut blocks) = (1, 0);
    visits[Vertex(0)] = clock;
    let mut path = vec![TarjanFrame { node: Vertex(0), tried: 0, low: clock }];
    while let Some(frame) = path.last_mut() {
        budget.work(2)?;
        let Some(link) = graph.links(frame.node).get(frame.tried as usize) else {
            let low = frame.low;
            path.pop();
            if let Some(parent) = path.last_mut() {
                blocks += u32::from(low >= visits[parent.node]);
                parent.low = parent.low.min(low);
            }
            continue;
        };
        frame.tried += 1;
        if assignment.taken(link.edge) == Some(false) {
            continue;
        }
        if visits[link.to] == 0 {
            clock += 1;
            visits[link.to] = clock;
            path.push(TarjanFrame { node: link.to, tried: 0, low: clock });
        } else {
            frame.low = frame.low.min(visits[link.to]);
        }
    }
    match blocks {
        _ if clock < graph.vertex_count() => refute(Refutation::Disconnected),
        2.. => refute(Refutation::CutSquare),
        _ => Ok(()),
    }
}

/// The sets of squares that the moves which remain connect, without the help of a hub.
pub(super) struct Parts {
    pub labels: IndexVec<Vertex, u32>,
    pub count: u32,
}

impl Parts {
    pub fn of(graph: &EdgeGraph, assignment: &Assignment, budget: &mut Budget) -> Result<Self, Stop> {
        let (mut labels, mut count, mut stack) = (IndexVec::filled(NONE, graph.square_count()), 0, Vec::new());
        for root in (0..graph.square_count()).map(Vertex) {
            if labels[root] != NONE {
                continue;
            }
            labels[root] = count;
            stack.push(root);
            while let Some(from) = stack.pop() {
                budget.work(8)?;
                for link in graph.links(from) {
                    if !graph.is_hub(link.to) && labels[link.to] == NONE && assignment.taken(link.edge) != Some(false) {
                        labels[link.to] = count;
                        stack.push(link.to);
                    }
                }
            }
            count += 1;
        }
        Ok(Self { labels, count })
    }
}

/// Settles the edges on which all 2-factors agree: those on no cycle that alternates with the complete `factor`.
pub(super) fn settle_rigid_edges(
    graph: &EdgeGraph,
    factor: &Factor,
    assignment: &mut Assignment,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let components = Alternation { graph, factor, assignment }.components(budget)?;
    for edge in graph.edges() {
        budget.work(2)?;
        let ([a, b], inside) = (graph.ends(edge), factor.has(edge));
        if assignment.is_unassigned(edge) && components[node(a, inside)] != components[node(b, !inside)] {
            assignment.assign(Literal::new(edge, inside), Reason::DecisionOrFact);
        }
    }
    Ok(())
}

/// A vertex that is to be left by an edge inside the factor, or by one outside it.
fn node(vertex: Vertex, inside: bool) -> u32 {
    2 * vertex.0 + u32::from(inside)
}

/// The directed graph of [`node`]s whose walks are the alternating walks along unassigned edges.
struct Alternation<'a> {
    graph: &'a EdgeGraph,
    factor: &'a Factor<'a>,
    assignment: &'a Assignment<'a>,
}

impl Alternation<'_> {
    fn next_successor(&self, frame: &mut TarjanFrame<u32>) -> Option<u32> {
        let (vertex, inside) = (Vertex(frame.node / 2), frame.node % 2 == 1);
        for link in &self.graph.links(vertex)[frame.tried as usize..] {
            frame.tried += 1;
            if self.assignment.is_unassigned(link.edge) && self.factor.holds(vertex, link.edge) == inside {
                return Some(node(link.to, !inside));
            }
        }
        None
    }

    /// Labels the strongly connected components.
    fn components(&self, budget: &mut Budget) -> Result<IndexVec<u32, u32>, Stop> {
        let count = 2 * self.graph.vertex_count();
        // The time of a node's visit; once it has a component, a label above all times.
        let mut marks = IndexVec::filled(0, count);
        let (mut clock, mut unplaced, mut path) = (0, Vec::new(), Vec::<TarjanFrame<u32>>::new());
        let mut roots = 0..count;
        loop {
            budget.work(8)?;
            let next = match path.last_mut() {
                Some(frame) => self.next_successor(frame),
                None if roots.is_empty() => return Ok(marks),
                None => roots.next(),
            };
            let low = match next {
                Some(node) if marks[node] == 0 => {
                    clock += 1;
                    marks[node] = clock;
                    unplaced.push(node);
                    path.push(TarjanFrame { node, tried: 0, low: clock });
                    continue;
                }
                Some(node) => marks[node],
                None => {
                    let TarjanFrame { node, low, .. } = path.pop().expect("a node has run out of successors");
                    if low == marks[node] {
                        let first = unplaced.iter().rposition(|&other| other == node).unwrap_or_default();
                        for member in unplaced.drain(first..) {
                            marks[member] = NONE - node;
                        }
                    }
                    low
                }
            };
            if let Some(frame) = path.last_mut() {
                frame.low = frame.low.min(low);
            }
        }
    }
}
