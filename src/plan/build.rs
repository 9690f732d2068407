//! From a sweep to its plan, with the cheapest checks first.

use super::Plan;
use super::boards::{Boards, PlannedBoard};
use super::census::{self, Site, Totals};
use super::layout::{BlockAxes, Layout, Visit};
use super::limits::{check_boards, check_cases, check_lengths};
use super::lineup::Solvers;
use super::overlap;
use super::room::{Burden, Room};
use super::skipped::Skipped;
use super::subset::{Omissions, Subset};
use crate::config::{Block, Fault, Sweep};
use crate::input::{InputError, refusal};

/// Plans a sweep in `memory` bytes.
pub(super) fn plan(sweep: Sweep, memory: u64) -> Result<Plan, InputError> {
    let explain = |fault| sweep.snapshot.explain(fault);
    let mut room = Room::new(memory);
    let Outline { layout, boards, solvers, totals } = Outline::of(&sweep.blocks, &mut room).map_err(explain)?;
    let mut missing = MissingStarts::new(&totals);
    for (visits, block) in layout.visits.chunk_by(|one, next| one.block == next.block).zip(&sweep.blocks) {
        missing.find(block, layout.axes_of(&visits[0]), visits, &boards, &mut room).map_err(explain)?;
    }
    let MissingStarts { omissions, mut skipped, .. } = missing;
    let overlaps = overlap::resolve(&sweep.blocks, &layout, &boards, omissions, &mut room).map_err(explain)?;
    skipped.repeated = overlaps.repeated;
    let cases = Subset::without(overlaps.omissions);
    Ok(Plan {
        case_count: cases.rank(layout.mention_count()),
        largest_instance: overlaps.largest_instance,
        raised: overlaps.raised,
        solvers: solvers.all,
        sweep,
        boards,
        skipped,
        layout,
        cases,
    })
}

/// All that is known before a board is made.
struct Outline {
    layout: Layout,
    boards: Vec<PlannedBoard>,
    solvers: Solvers,
    totals: Totals,
}

impl Outline {
    fn of(blocks: &[Block], room: &mut Room) -> Result<Self, Fault> {
        check_lengths(blocks)?;
        let (mut layout, mut solvers, mut totals) = (Layout::default(), Solvers::default(), Totals::default());
        let mut boards = Boards::new(room);
        for block in blocks {
            let axes = BlockAxes::new(block, &mut solvers);
            let sites = census::sites(block, &axes, &mut layout.ks, &mut totals, room)?;
            if sites.is_empty() {
                return Err(block.fault(refusal!("this block has no case: its `where` lets none through; loosen it")));
            }
            for site in &sites {
                site.spec.check_fits(room.total).map_err(|cause| block.fault(cause))?;
                add_visits(site, &axes, &mut layout, &mut boards, room).map_err(|burden| room.refuse(burden, block))?;
                check_boards(boards.all.len() as u64, block)?;
            }
            room.discard(sites);
            layout.blocks.push(axes);
        }
        Ok(Self { layout, boards: boards.finish(room), solvers, totals })
    }
}

/// Adds a visit to each board of a site, for the block that comes next in the layout.
fn add_visits(
    site: &Site,
    axes: &BlockAxes,
    layout: &mut Layout,
    boards: &mut Boards,
    room: &mut Room,
) -> Result<(), Burden> {
    let mut add = |holes_seed| {
        let visit = Visit {
            first: layout.mention_count(),
            openings: site.openings,
            mentions_per_opening: layout.ks[site.ks as usize].len() * axes.mentions_per_k(),
            block: layout.blocks.len() as u32,
            board: boards.index_of(&site.spec, holes_seed, axes.all.is_some(), room)?,
            ks: site.ks,
        };
        room.push(&mut layout.visits, visit, Burden::Boards)
    };
    if site.spec.is_seeded() { axes.board_seeds.values().try_for_each(add) } else { add(0) }
}

/// Finds the fixed starts that boards lack. Only here does planning draw holes.
struct MissingStarts {
    omissions: Omissions,
    /// The bytes that are booked for the omissions.
    booked: u64,
    skipped: Skipped,
    /// The cases known to have their start.
    cases: u64,
}

impl MissingStarts {
    fn new(totals: &Totals) -> Self {
        let skipped = Skipped { filtered: totals.filtered, ..Skipped::default() };
        Self { omissions: Omissions::default(), booked: 0, skipped, cases: totals.sure_cases }
    }

    fn find(
        &mut self,
        block: &Block,
        axes: &BlockAxes,
        visits: &[Visit],
        boards: &[PlannedBoard],
        room: &mut Room,
    ) -> Result<(), Fault> {
        let mut boards_lacking = vec![0; block.starts.len()];
        for visit in visits {
            let planned = &boards[visit.board as usize];
            let mut drawn = None;
            let mut has = |square| {
                planned
                    .spec
                    .contains(square)
                    .unwrap_or_else(|| drawn.get_or_insert_with(|| planned.board()).contains(square))
            };
            for (index, start) in block.starts.iter().enumerate().filter(|(_, start)| start.is_fixed()) {
                if start.fixed_square(planned.spec.sides().rows).is_some_and(&mut has) {
                    self.cases += u64::from(visit.mentions_per_opening);
                    check_cases(self.cases, block)?;
                    continue;
                }
                boards_lacking[index] += 1;
                let mentions = visit.mentions_of(axes.first_opening(index, planned));
                let bytes = Omissions::bytes(mentions.end);
                room.book(bytes - self.booked, Burden::MissingStarts).map_err(|burden| room.refuse(burden, block))?;
                self.booked = bytes;
                self.omissions.add(mentions);
            }
        }
        if boards_lacking.iter().all(|&count| count == visits.len() as u64) {
            let cause =
                refusal!("this block has no case: none of its boards has a square of `starts`, which count from 0,0");
            return Err(block.fault(cause));
        }
        for (start, count) in block.starts.iter().zip(boards_lacking).filter(|&(_, count)| count > 0) {
            *self.skipped.missing_starts.entry(start.to_string()).or_default() += count;
        }
        Ok(())
    }
}
