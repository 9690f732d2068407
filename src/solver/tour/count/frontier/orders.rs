//! Plain orders in which to settle the squares.

use super::Moves;
use crate::solver::tour::graph::{IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// The squares by rows, by columns, and by their distance from an outlying square, which follows bends and wraps.
pub(crate) fn sweep_orders(moves: &Moves, budget: &mut Budget) -> Result<[Vec<Vertex>; 3], Stop> {
    let from_first = breadth_first(moves, Vertex(0), budget)?;
    let outlier = from_first[from_first.len() - 1];
    drop(from_first);
    Ok([moves.squares().collect(), by_columns(moves, budget)?, breadth_first(moves, outlier, budget)?])
}

/// Sorts by counting.
fn by_columns(moves: &Moves, budget: &mut Budget) -> Result<Vec<Vertex>, Stop> {
    let mut order = Vec::from_iter(moves.squares());
    let mut sorted = order.clone();
    let widest = order.iter().map(|&square| moves.graph.square(square).col).max().unwrap_or(0);
    for shift in (0..u32::BITS).step_by(8).take_while(|&shift| widest >> shift > 0) {
        let digit = |square: Vertex| usize::from((moves.graph.square(square).col >> shift) as u8);
        let mut places = [0; 257];
        order.iter().for_each(|&square| places[digit(square) + 1] += 1);
        (1..places.len()).for_each(|digit| places[digit] += places[digit - 1]);
        for &square in &order {
            budget.work(2)?;
            sorted[places[digit(square)]] = square;
            places[digit(square)] += 1;
        }
        std::mem::swap(&mut order, &mut sorted);
    }
    Ok(order)
}

/// Squares that the root does not reach come last.
fn breadth_first(moves: &Moves, root: Vertex, budget: &mut Budget) -> Result<Vec<Vertex>, Stop> {
    let mut is_seen = IndexVec::filled(false, moves.graph.vertex_count());
    if let Some(hub) = moves.hub() {
        is_seen[hub] = true;
    }
    let mut queue = Vec::with_capacity(is_seen.len());
    let mut visited = 0;
    for first in std::iter::once(root).chain(moves.squares()) {
        if !std::mem::replace(&mut is_seen[first], true) {
            queue.push(first);
        }
        while let Some(&vertex) = queue.get(visited) {
            budget.work(8)?;
            visited += 1;
            for link in moves.links(vertex) {
                if !std::mem::replace(&mut is_seen[link.to], true) {
                    queue.push(link.to);
                }
            }
        }
    }
    Ok(queue)
}
