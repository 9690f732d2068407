//! An order of the vertices, restated in terms of the slots that the open vertices hold in a state.

use super::graph::CountGraph;
use crate::solver::{Budget, Stop};

/// A set of slots.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots(u32);

impl Slots {
    #[inline]
    pub fn contains(self, slot: u32) -> bool {
        self.0 >> slot & 1 == 1
    }

    fn set(&mut self, slot: u32, is_member: bool) {
        self.0 &= !(1 << slot);
        self.0 |= u32::from(is_member) << slot;
    }
}

impl Iterator for Slots {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let slot = (self.0 != 0).then(|| self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}

/// Settling one vertex: choosing which of its moves to unsettled vertices a tour uses.
#[derive(Clone, Copy, Default)]
pub(super) struct FrontierStep {
    pub slot: u32,
    /// Its unsettled neighbours.
    pub onward: Slots,
    /// The start's slot, if this step opens the start.
    pub start: Option<u8>,
    pub may_end: Slots,
    /// The vertices that are left open with no unsettled neighbour, and with one.
    pub cornered: [Slots; 2],
    /// Whether any vertex that is left unsettled may end the tour.
    pub can_end_later: bool,
    /// Whether every vertex has been opened.
    pub can_finish: bool,
}

/// The steps of an order, and the number of slots that they use.
pub(super) fn plan(graph: &CountGraph, order: &[u32], budget: &mut Budget) -> Result<(Vec<FrontierStep>, u32), Stop> {
    let mut planner = Planner {
        graph,
        vertices: vec![PlannedVertex::default(); graph.len()],
        unopened: graph.len(),
        ends_left: graph.may_end.iter().filter(|&&may_end| may_end).count(),
        taken: Slots::default(),
        width: 0,
        step: FrontierStep::default(),
    };
    let mut steps = Vec::with_capacity(order.len());
    for &vertex in order {
        budget.work(16)?;
        steps.push(planner.settle(vertex as usize));
    }
    Ok((steps, planner.width))
}

#[derive(Clone, Copy, Default)]
struct PlannedVertex {
    slot: Option<u8>,
    is_settled: bool,
    settled_neighbours: u8,
}

struct Planner<'a> {
    graph: &'a CountGraph,
    vertices: Vec<PlannedVertex>,
    unopened: usize,
    ends_left: usize,
    taken: Slots,
    width: u32,
    /// The latest step, whose sets carry over to the next.
    step: FrontierStep,
}

impl Planner<'_> {
    fn settle(&mut self, vertex: usize) -> FrontierStep {
        self.step.onward = Slots::default();
        self.step.start = None;
        let slot = self.open(vertex);
        self.vertices[vertex].is_settled = true;
        for to in self.graph.neighbours(vertex).iter().map(|&to| to as usize) {
            if !self.vertices[to].is_settled {
                let onward = self.open(to);
                self.step.onward.set(onward, true);
                self.vertices[to].settled_neighbours += 1;
                let left = self.graph.neighbours(to).len() - usize::from(self.vertices[to].settled_neighbours);
                self.corner(onward, Some(left));
            }
        }
        self.corner(slot, None);
        self.taken.set(slot, false);
        self.ends_left -= usize::from(self.graph.may_end[vertex]);
        FrontierStep { slot, can_end_later: self.ends_left > 0, can_finish: self.unopened == 0, ..self.step }
    }

    /// A vertex's slot: the lowest free one, if it has none yet.
    fn open(&mut self, vertex: usize) -> u32 {
        if let Some(slot) = self.vertices[vertex].slot {
            return slot.into();
        }
        let slot = self.taken.0.trailing_ones();
        self.taken.set(slot, true);
        self.width = self.width.max(slot + 1);
        self.unopened -= 1;
        self.step.may_end.set(slot, self.graph.may_end[vertex]);
        if vertex == self.graph.start {
            self.step.start = Some(slot as u8);
        }
        self.vertices[vertex].slot = Some(slot as u8);
        slot
    }

    fn corner(&mut self, slot: u32, unsettled_neighbours: Option<usize>) {
        for (count, slots) in self.step.cornered.iter_mut().enumerate() {
            slots.set(slot, unsettled_neighbours == Some(count));
        }
    }
}
