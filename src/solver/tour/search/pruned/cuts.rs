//! Arguments about the whole board, each a depth-first search after Tarjan. They apply while no guess is in force.

use super::super::graph::{Graph, Link, Vertex};
use super::super::table::{NONE, Table};
use super::choices::{Choices, Claim, Reason};
use super::factor::Factor;
use super::proof::{Conflict, Halt, Rule};
use crate::solver::{Budget, Stop};

/// A node on the path of a depth-first search.
struct Frame {
    node: u32,
    /// How many of its links have been tried.
    tried: u32,
    /// The earliest visit that it or a descendant has a link to.
    low: u32,
}

/// Fails unless the edges that remain hold the graph together without any one vertex, as a cycle does.
pub(super) fn check_cuts(graph: &Graph, choices: &Choices, budget: &mut Budget) -> Result<(), Halt> {
    let refute = |rule| Err(Conflict { rule, claims: Vec::new() }.into());
    let mut visits = Table::filled(0, graph.vertex_count());
    let (mut clock, mut blocks) = (1, 0);
    visits[0] = clock;
    let mut path = vec![Frame { node: 0, tried: 0, low: clock }];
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
        if choices.taken(link.edge) == Some(false) {
            continue;
        }
        if visits[link.to] == 0 {
            clock += 1;
            visits[link.to] = clock;
            path.push(Frame { node: link.to, tried: 0, low: clock });
        } else {
            frame.low = frame.low.min(visits[link.to]);
        }
    }
    match blocks {
        _ if clock < graph.vertex_count() => refute(Rule::Disconnected),
        2.. => refute(Rule::CutSquare),
        _ => Ok(()),
    }
}

/// Settles the edges on which all 2-factors agree: those on no cycle that alternates with the complete `factor`.
pub(super) fn settle_rigid_edges(
    graph: &Graph,
    factor: &Factor,
    choices: &mut Choices,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let components = Alternation { graph, factor, choices }.components(budget)?;
    for edge in 0..graph.edge_count() {
        budget.work(2)?;
        let ([a, b], inside) = (graph.ends(edge), factor.has(edge));
        if choices.is_open(edge) && components[node(a, inside)] != components[node(b, !inside)] {
            choices.assert(Claim::new(edge, inside), Reason::Given);
        }
    }
    Ok(())
}

/// A vertex that is to be left by an edge inside the factor, or by one outside it.
fn node(vertex: Vertex, inside: bool) -> u32 {
    2 * vertex + u32::from(inside)
}

/// The directed graph of [`node`]s whose walks are the alternating walks along open edges.
struct Alternation<'a> {
    graph: &'a Graph,
    factor: &'a Factor<'a>,
    choices: &'a Choices<'a>,
}

impl Alternation<'_> {
    fn next_successor(&self, frame: &mut Frame) -> Option<u32> {
        let (vertex, inside) = (frame.node / 2, frame.node % 2 == 1);
        let leads_on = |link: &&Link| self.choices.is_open(link.edge) && self.factor.holds(vertex, link.edge) == inside;
        let untried = self.graph.links(vertex)[frame.tried as usize..].iter();
        untried.inspect(|_| frame.tried += 1).find(leads_on).map(|link| node(link.to, !inside))
    }

    /// Labels the strongly connected components.
    fn components(&self, budget: &mut Budget) -> Result<Table<u32>, Stop> {
        let count = 2 * self.graph.vertex_count();
        // The time of a node's visit; once it has a component, a label above all times.
        let mut marks = Table::filled(0, count);
        let (mut clock, mut unplaced, mut path) = (0, Vec::new(), Vec::<Frame>::new());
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
                    path.push(Frame { node, tried: 0, low: clock });
                    continue;
                }
                Some(node) => marks[node],
                None => {
                    let Frame { node, low, .. } = path.pop().expect("a node has run out of successors");
                    if low == marks[node] {
                        let first = unplaced.iter().rposition(|&other| other == node).unwrap_or_default();
                        unplaced.drain(first..).for_each(|member| marks[member] = NONE - node);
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
