//! The order of the slots in the cut.
//!
//! The right half has the left one's squares in reverse order, so a mirror must reverse them for the halves to be
//! alike. The squares whose degrees are known earliest go outermost. A split by those thins the most layers, and the
//! passes of a step that leaves the highest slots alone keep close together, so memory is freed soon.

use super::super::frontier::Moves;
use super::Plan;
use super::mirror::Mirror;
use crate::solver::tour::graph::Vertex;

/// Orders the left route's cut, and gives the right route its own.
pub(super) fn arrange(plan: &mut Plan, moves: &Moves, mirror: Option<&Mirror>) {
    let squares = plan.routes[0].cut.iter().filter(|&&vertex| Some(vertex) != moves.hub());
    let mut ranked = Vec::from_iter(squares.map(|&square| (worth_of_knowing(plan, moves, square), square)));
    ranked.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let (mut front, mut middle, mut back) = (Vec::new(), None, Vec::new());
    for (_, square) in ranked {
        match mirror.map(|mirror| mirror.of_vertex(square)) {
            None if front.len() > back.len() => back.push(square),
            None => front.push(square),
            Some(image) if image == square => middle = Some(square),
            Some(image) if image > square => {
                front.push(square);
                back.push(image);
            }
            Some(_) => {}
        }
    }
    let squares = front.into_iter().chain(middle).chain(back.into_iter().rev());
    plan.routes[1].cut = squares.clone().rev().chain(moves.hub()).collect();
    plan.routes[0].cut = squares.chain(moves.hub()).collect();
}

/// The cost of the steps after which a square's degree no longer changes, times the degrees that this rules out.
fn worth_of_knowing(plan: &Plan, moves: &Moves, square: Vertex) -> f64 {
    let (mut cost, mut ruled_out) = (0.0, 2 - moves.forced_degree(square) as usize);
    for (route, step_costs) in plan.routes.iter().zip(&plan.step_costs) {
        let free_links = moves.links(square).filter(|link| !moves.is_forced(link.edge));
        let steps = free_links.filter_map(|link| {
            let decided = route.decided.iter().position(|&edge| edge == link.edge);
            decided
                .map(|place| route.settled.len() + place)
                .or_else(|| route.settled.iter().rposition(|&at| at == link.to))
        });
        ruled_out = ruled_out.min(steps.clone().count());
        cost += step_costs[steps.max().unwrap_or(0)..].iter().sum::<f64>();
    }
    cost * ruled_out as f64
}
