//! `dp`: the fastest tabulation. It works on one colour at a time, on one part of a symmetric board, and only
//! on the squares in reach of the start.

mod kernel;
mod layout;
mod reach;
mod table;
#[cfg(test)]
mod tests;
mod two_moves;

use fearless_simd::Level;

use super::count::Wide;
use super::graph::GraphTable;
use super::pass::{Sink, Survey, shortened, solve_by, tabulate};
use crate::answer::Answer;
use crate::board::Wrap;
use crate::case::Task;
use crate::solver::{About, Budget, Solver, Stop};
use layout::Layout;
use reach::Reach;
use table::ColourTable;
pub(super) use two_moves::TwoMoves;

/// A node of a graph costs about as much as this many cells of a vectorised table.
const CELLS_PER_NODE: u64 = 16;

pub(super) struct Dp;

impl Solver for Dp {
    fn about(&self) -> About {
        super::about(
            "dp",
            super::SUMMED,
            "The fastest tabulation: vectorised, and cut down by colour, symmetry and reach",
        )
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        solve_by(pass, &shortened(task), budget)
    }

    fn memory(&self, task: &Task) -> u64 {
        bytes(Survey::of(&shortened(task)))
    }
}

/// The bytes of the first attempt. Each further one asks the budget for what it needs beyond that.
pub(super) fn bytes(survey: Survey) -> u64 {
    if suits_graph(survey) {
        GraphTable::<f64>::bytes(survey)
    } else {
        ColourTable::bytes(survey, &Reach::likely(survey))
    }
}

/// A wrapped board folds into one column, and a board that is mostly holes would leave the vectors empty.
fn suits_graph(survey: Survey) -> bool {
    survey.board.wrap() != Wrap::Flat || survey.board.square_count() * CELLS_PER_NODE < survey.window().area()
}

pub(super) fn pass(survey: Survey, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    let mut held = bytes(survey);
    let mut hold = |bytes: u64, budget: &mut Budget| {
        let before = held;
        held = held.max(bytes);
        budget.reserve(held - before)
    };
    let mut rest;
    if suits_graph(survey) {
        rest = tabulate(GraphTable::<f64>::new(survey, budget)?, survey, budget, sink)?;
    } else {
        let reach = Reach::likely(survey);
        if reach.meets_no_edge(survey, budget)? {
            survey.ks.iter().for_each(|_| sink(1.0.into()));
            return Ok(());
        }
        rest = tabulate_colours(survey, reach, budget, sink)?;
        if let Some(survey) = rest.filter(|_| reach.floor() > 0.0) {
            hold(ColourTable::bytes(survey, &Reach::full(survey)), budget)?;
            rest = tabulate_colours(survey, Reach::full(survey), budget, sink)?;
        }
    }
    if let Some(survey) = rest {
        hold(GraphTable::<Wide>::bytes(survey), budget)?;
        tabulate(GraphTable::<Wide>::new(survey, budget)?, survey, budget, sink)?;
    }
    Ok(())
}

fn tabulate_colours<'a>(
    survey: Survey<'a>,
    reach: Reach,
    budget: &mut Budget,
    sink: Sink,
) -> Result<Option<Survey<'a>>, Stop> {
    let layout = Layout::plan(survey, reach, budget)?;
    tabulate(ColourTable::new(survey, layout, Level::new(), budget)?, survey, budget, sink)
}
