//! Choosing the order in which the frontier method settles the vertices. It decides the cost: on 6x6, reading order
//! meets over twenty times as many states as the order found here.

use super::graph::CountGraph;
use crate::solver::{Budget, Stop};

/// How far a greedy choice may run ahead of its sweep. Far is best on plump boards, and near on long ones.
const WINDOWS: [usize; 2] = [64, 28];
/// The most roots to sweep from, and the most vertices to visit in sweeps past the first two.
const ROOTS: usize = 32;
const SWEPT_VERTICES: usize = 1 << 16;
/// A further trial is worth its time while the best order's cost is this much for each vertex and trial so far.
const COST_OF_A_TRIAL: u128 = 1 << 14;
/// Weights are in these parts of a bit.
const PARTS: i32 = 8;

/// The cheapest of some greedy orders that never have more than `max_width` vertices open, if there is one.
pub(super) fn choose(graph: &CountGraph, max_width: usize, budget: &mut Budget) -> Result<Option<Vec<u32>>, Stop> {
    let by_distance = breadth_first(graph, 0, budget)?;
    let from_both_ends = by_distance.iter().zip(by_distance.iter().rev()).flat_map(|(&near, &far)| [near, far]);
    let (mut best, mut best_cost, mut effort) = (None, u128::MAX, 0);
    for root in from_both_ends.take((SWEPT_VERTICES / graph.len()).clamp(2, ROOTS)) {
        let sweep = breadth_first(graph, root, budget)?;
        for window in WINDOWS {
            if effort > best_cost {
                return Ok(best);
            }
            effort += COST_OF_A_TRIAL * graph.len() as u128;
            let mut greedy = GreedyOrder::new(graph);
            while greedy.width <= max_width && greedy.cost < best_cost {
                budget.work(8 * window as u64)?;
                let Some(vertex) = greedy.best_next(&sweep, window) else {
                    (best, best_cost) = (Some(greedy.order), greedy.cost);
                    break;
                };
                greedy.settle(vertex);
            }
        }
    }
    Ok(best)
}

/// The vertices of a connected graph by their distance from a root.
fn breadth_first(graph: &CountGraph, root: u32, budget: &mut Budget) -> Result<Vec<u32>, Stop> {
    let mut seen = vec![false; graph.len()];
    let mut queue = Vec::with_capacity(graph.len());
    seen[root as usize] = true;
    queue.push(root);
    for place in 0..graph.len() {
        budget.work(4)?;
        for &to in graph.neighbours(queue[place] as usize) {
            if !seen[to as usize] {
                seen[to as usize] = true;
                queue.push(to);
            }
        }
    }
    Ok(queue)
}

/// About the logarithm of the factor by which a vertex multiplies the states. Few settled neighbours leave it few
/// pasts, and few unsettled ones leave few of those a future.
fn weight(settled: usize, unsettled: usize) -> i32 {
    match (settled, unsettled) {
        (0, _) => 0,
        (_, 0) => 3,
        (1, _) | (_, 1) => 12,
        _ => 14,
    }
}

/// An order in the making.
struct GreedyOrder<'a> {
    graph: &'a CountGraph,
    order: Vec<u32>,
    is_settled: Vec<bool>,
    settled_neighbours: Vec<u8>,
    /// The place in the sweep of the first unsettled vertex.
    swept: usize,
    /// The unsettled vertices with a settled neighbour: their number and their weight.
    open: usize,
    weight: i32,
    /// The most vertices that were open at once.
    width: usize,
    /// An estimate of the states so far.
    cost: u128,
}

impl<'a> GreedyOrder<'a> {
    fn new(graph: &'a CountGraph) -> Self {
        let (is_settled, settled_neighbours) = (vec![false; graph.len()], vec![0; graph.len()]);
        let order = Vec::with_capacity(graph.len());
        Self { graph, order, is_settled, settled_neighbours, swept: 0, open: 0, weight: 0, width: 0, cost: 0 }
    }

    /// Of the sweep's next vertices, the one that adds the least weight. The root comes first.
    fn best_next(&mut self, sweep: &[u32], window: usize) -> Option<usize> {
        self.swept += sweep[self.swept..].iter().position(|&vertex| !self.is_settled[vertex as usize])?;
        let window = if self.order.is_empty() { 1 } else { window };
        let near = sweep[self.swept..].iter().take(window).map(|&vertex| vertex as usize);
        near.filter(|&vertex| !self.is_settled[vertex]).min_by_key(|&vertex| self.weight_added(vertex))
    }

    fn weight_added(&self, vertex: usize) -> i32 {
        let weight_with = |vertex: usize, more: usize| {
            let settled = usize::from(self.settled_neighbours[vertex]) + more;
            weight(settled, self.graph.neighbours(vertex).len() - settled)
        };
        let unsettled = self.graph.neighbours(vertex).iter().map(|&to| to as usize).filter(|&to| !self.is_settled[to]);
        unsettled.map(|to| weight_with(to, 1) - weight_with(to, 0)).sum::<i32>() - weight_with(vertex, 0)
    }

    fn settle(&mut self, vertex: usize) {
        self.weight += self.weight_added(vertex);
        // About 2 to the power of the weight in bits, taken as linear between whole bits.
        self.cost += ((PARTS + self.weight % PARTS) as u128) << (self.weight / PARTS);
        self.open += usize::from(self.settled_neighbours[vertex] == 0);
        for &to in self.graph.neighbours(vertex).iter().filter(|&&to| !self.is_settled[to as usize]) {
            self.open += usize::from(self.settled_neighbours[to as usize] == 0);
            self.settled_neighbours[to as usize] += 1;
        }
        self.width = self.width.max(self.open);
        self.open -= 1;
        self.is_settled[vertex] = true;
        self.order.push(vertex as u32);
    }
}
