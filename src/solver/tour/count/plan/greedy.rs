//! An order that always settles the square that adds the fewest states.

use super::super::frontier::Moves;
use super::estimate::Estimate;
use crate::solver::tour::graph::{IndexVec, Vertex};
use crate::solver::{Budget, Stop};

/// On a larger board it takes too long, and strays from the plain sweeps to no purpose.
const MOST_SQUARES: u32 = 128;

/// None if the board is too large.
pub(super) fn order(moves: &Moves, budget: &mut Budget) -> Result<Option<Vec<Vertex>>, Stop> {
    if moves.graph.square_count() > MOST_SQUARES {
        return Ok(None);
    }
    let mut estimate = Estimate::new(moves);
    estimate.restart();
    let mut is_settled = IndexVec::filled(false, moves.graph.vertex_count());
    let mut order = Vec::new();
    loop {
        budget.work(moves.graph.edge_count().into())?;
        let onward = |square| moves.links(square).filter(|link| !is_settled[link.to]);
        let growth = |square| {
            onward(square).map(|link| estimate.growth_at(link.to, link.edge)).product::<f64>() / estimate.factor(square)
        };
        let unsettled = moves.squares().filter(|&square| !is_settled[square]);
        let best = unsettled.map(|square| (growth(square), square)).min_by(|(one, _), (other, _)| one.total_cmp(other));
        let Some((_, square)) = best else { return Ok(Some(order)) };
        onward(square).for_each(|link| estimate.touch(link.to, link.edge));
        estimate.end_step(Some(square));
        is_settled[square] = true;
        order.push(square);
    }
}
