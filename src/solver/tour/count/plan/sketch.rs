//! From a list of squares to two routes and their cost.

use super::super::frontier::{MAX_WIDTH, Moves};
use super::estimate::Estimate;
use super::mirror::Mirror;
use super::{Plan, cut};
use crate::solver::tour::graph::{Edge, IndexVec, Link, Vertex};
use crate::solver::{Budget, Stop};

/// The cost of the join, for each state of a half's last layer.
const JOIN_COST: f64 = 6.0;
/// A sketch with this many vertices open at once is past mending.
const HOPELESS_WIDTH: usize = 2 * MAX_WIDTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

/// The squares are settled in turn, each on the side of its settled neighbours, or on its own if it has none. Those
/// with settled neighbours on both sides are the cut.
#[derive(Clone)]
pub(super) struct Sketch<'a> {
    pub squares: Vec<(Vertex, Side)>,
    /// If there is one, each square also stands for its image, on the other side.
    mirror: Option<&'a Mirror>,
}

impl<'a> Sketch<'a> {
    /// The left half follows the order. The right one is its image, or else follows it from its end.
    pub fn of_order(order: &[Vertex], mirror: Option<&'a Mirror>) -> Self {
        let mut squares = Vec::with_capacity(order.len());
        if let Some(mirror) = mirror {
            let mut is_listed = IndexVec::filled(false, order.len() as u32);
            for &square in order {
                if !is_listed[square] {
                    is_listed[mirror.of_vertex(square)] = true;
                    squares.push((square, Side::Left));
                }
            }
            squares.shrink_to_fit();
        } else {
            let ends = order.iter().zip(order.iter().rev());
            squares
                .extend(ends.flat_map(|(&first, &last)| [(first, Side::Left), (last, Side::Right)]).take(order.len()));
        }
        Self { squares, mirror }
    }

    /// One sweep over the whole board, which suits a small one with no symmetry.
    pub fn one_sided(order: &[Vertex]) -> Self {
        Self { squares: order.iter().map(|&square| (square, Side::Left)).collect(), mirror: None }
    }
}

/// Works out sketches, in buffers that serve again.
pub(super) struct Drafter<'a> {
    moves: &'a Moves<'a>,
    /// The side that has settled each vertex.
    sides: IndexVec<Vertex, Option<Side>>,
    estimates: [Estimate<'a>; 2],
    plan: Plan,
}

impl<'a> Drafter<'a> {
    pub fn new(moves: &'a Moves<'a>) -> Self {
        let plan = Plan { routes: Default::default(), step_costs: Default::default(), cost: 0.0, width: 0 };
        let sides = IndexVec::filled(None, moves.graph.vertex_count());
        Self { moves, sides, estimates: [(); 2].map(|()| Estimate::new(moves)), plan }
    }

    /// Infinite for a hopeless sketch.
    pub fn cost(&mut self, sketch: &Sketch, budget: &mut Budget) -> Result<f64, Stop> {
        self.sides.fill(None);
        for side in 0..2 {
            self.estimates[side].restart();
            self.plan.step_costs[side].clear();
            self.plan.routes[side].settled.clear();
            self.plan.routes[side].decided.clear();
        }
        budget.work(4 * self.sides.len() as u64)?;
        for &(square, side) in &sketch.squares {
            budget.work(32)?;
            self.place(square, side, sketch.mirror);
            if self.estimates.iter().any(|estimate| estimate.width > HOPELESS_WIDTH) {
                return Ok(f64::INFINITY);
            }
        }
        let cut = &mut self.plan.routes[0].cut;
        cut.clear();
        cut.extend(self.moves.graph.vertices().filter(|&vertex| self.sides[vertex].is_none()));
        if cut.len() > HOPELESS_WIDTH {
            return Ok(f64::INFINITY);
        }
        self.plan.width = self.estimates.iter().fold(cut.len(), |width, estimate| width.max(estimate.width));
        self.share_out_edges(sketch.mirror);
        let [left, right] = self.estimates.each_ref().map(|estimate| estimate.states());
        let sweeps = self.plan.step_costs.iter().flatten().sum::<f64>();
        let sharing = if sketch.mirror.is_some() { 0.5 } else { 1.0 };
        self.plan.cost = sharing * (sweeps + JOIN_COST * (left + right));
        // Steers a sketch that is too wide towards one that is not.
        Ok(self.plan.cost * (1u64 << self.plan.width.saturating_sub(MAX_WIDTH).min(32)) as f64)
    }

    /// The plan of a sketch that is not hopeless.
    pub fn plan(mut self, sketch: &Sketch, budget: &mut Budget) -> Result<Plan, Stop> {
        self.cost(sketch, budget)?;
        cut::arrange(&mut self.plan, self.moves, sketch.mirror);
        Ok(self.plan)
    }

    fn place(&mut self, square: Vertex, side: Side, mirror: Option<&Mirror>) {
        let image = mirror.map(|mirror| mirror.of_vertex(square));
        let is_open_to = |side: &Side| {
            let is_barred = |to: Vertex| self.sides[to] == Some(side.other()) || Some(to) == image;
            image != Some(square) && !self.moves.links(square).any(|link| is_barred(link.to))
        };
        if let Some(side) = [side, side.other()].into_iter().find(is_open_to) {
            self.settle(square, side);
            image.into_iter().for_each(|image| self.settle(image, side.other()));
        }
    }

    fn settle(&mut self, square: Vertex, side: Side) {
        let estimate = &mut self.estimates[side as usize];
        for Link { to, edge } in self.moves.links(square).filter(|link| self.sides[link.to].is_none()) {
            estimate.touch(to, edge);
        }
        estimate.end_step(Some(square));
        self.sides[square] = Some(side);
        self.plan.routes[side as usize].settled.push(square);
        self.plan.step_costs[side as usize].push(estimate.states());
    }

    /// Gives each edge within the cut to the side where it adds the fewest states.
    fn share_out_edges(&mut self, mirror: Option<&Mirror>) {
        let moves = self.moves;
        let mut own_images = Vec::new();
        for place in 0..self.plan.routes[0].cut.len() {
            let from = self.plan.routes[0].cut[place];
            // An edge goes with its higher end, so that those of the hub come together.
            for Link { to, edge } in moves.links(from).filter(|link| link.to < from) {
                if self.sides[to].is_some() {
                    continue;
                }
                match mirror.and_then(|mirror| mirror.of_edge(moves, edge)) {
                    None => self.decide(edge, self.cheaper_side(edge)),
                    Some(image) if image == edge => own_images.push(edge),
                    Some(image) if image > edge => {
                        let side = self.cheaper_side(edge);
                        self.decide(edge, side);
                        self.decide(image, side.other());
                    }
                    Some(_) => {}
                }
            }
        }
        // These part the halves, so they come last.
        own_images.into_iter().for_each(|edge| self.decide(edge, self.cheaper_side(edge)));
    }

    fn cheaper_side(&self, edge: Edge) -> Side {
        let [left, right] = self.estimates.each_ref().map(|estimate| estimate.states() * estimate.growth(edge));
        if left <= right { Side::Left } else { Side::Right }
    }

    fn decide(&mut self, edge: Edge, side: Side) {
        let estimate = &mut self.estimates[side as usize];
        self.moves.graph.ends(edge).into_iter().for_each(|end| estimate.touch(end, edge));
        estimate.end_step(None);
        let (decided, costs) = (&mut self.plan.routes[side as usize].decided, &mut self.plan.step_costs[side as usize]);
        let higher_end = |edge: Edge| self.moves.graph.ends(edge)[1];
        if decided.last().is_some_and(|&last| higher_end(last) == higher_end(edge)) {
            // The two are one step.
            costs.last_mut().into_iter().for_each(|cost| *cost = 0.0);
        }
        decided.push(edge);
        costs.push(estimate.states());
    }
}
