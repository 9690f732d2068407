//! The table of `dp`, and the order in which its cells are worked out.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::kernel::{Kernel, King, Leap, Stencil, Strip};
use super::layout::{Ghost, LANES, PlaneLayout, Reach, deep_sweep};
use crate::board::{Piece, Square};
use crate::solver::probability::count::{TotalWalks, WalkCount};
use crate::solver::probability::geometry::{Colouring, Fold, hull, overlap};
use crate::solver::probability::pass::{Queries, WalkTable, filled, shrink_all};
use crate::solver::{Budget, Stop};

/// The rows that a sweep takes at a time, so that neighbouring strips meet in the first-level cache. It is even.
const BAND: usize = 64;
/// Moves between two trims of the strips to the reach.
const MOVES_PER_TRIM: u64 = 8;

/// Two planes, for the walks of an even number of moves and of an odd number.
struct PlanePair {
    /// The plane that is up to date, and the colour that it holds.
    current: usize,
    colour: usize,
    cells: Vec<f64>,
    /// Where the first plane begins, which is on a cache line.
    origin: usize,
}

impl PlanePair {
    /// The walks of no moves from the squares of one colour.
    fn new(colour: usize, layout: &PlaneLayout, masks: &[u8], budget: &mut Budget) -> Result<Self, Stop> {
        let mut cells = filled(2 * layout.plane_len() + LANES, 0.0, budget)?;
        let origin = LANES - cells.as_ptr().addr() / size_of::<f64>() % LANES;
        let (height, strips) = (layout.height(), layout.strips());
        let plane = &mut cells[origin + LANES..];
        for (row, cells) in plane.chunks_exact_mut(layout.stride).take(height).enumerate() {
            for (strip, lanes) in cells.as_chunks_mut::<LANES>().0[..strips].iter_mut().enumerate() {
                budget.work(1)?;
                let mask = masks[(colour * strips + strip) * height + row];
                *lanes = std::array::from_fn(|lane| if mask >> lane & 1 == 1 { f64::one() } else { 0.0 });
            }
        }
        Ok(Self { current: 0, colour, cells, origin })
    }
}

/// The number of walks from each square of a layout.
pub(super) struct ColourTable {
    layout: PlaneLayout,
    piece: Piece,
    level: Level,
    masks: Vec<u8>,
    ghosts: [Vec<Ghost>; 2],
    /// The rows of each strip that still matter.
    spans: Vec<Range<usize>>,
    /// One pair for a single question, and two where both colours are asked for at once.
    pairs: Vec<PlanePair>,
    moves_left: u64,
    /// The moves left when the spans are next trimmed.
    next_trim: u64,
}

impl ColourTable {
    /// An upper bound on the table's bytes. It assumes no fold, since a layout is folded only if that makes it no
    /// larger.
    pub fn bytes(queries: Queries, reach: &Reach) -> u64 {
        let layout = PlaneLayout::new(queries.board, *reach, Fold::none(queries.board), deep_sweep(reach.bounds));
        let cells = 2 * layout.plane_len() + LANES;
        // A fold's ghosts take less than half a byte for each cell of the whole, and the masks an eighth.
        let per_cell = first_colours(queries, &layout).len() * size_of::<f64>() + 2;
        (cells * per_cell + 16 * layout.strips() + 32 * queries.piece.steps().len() + 256) as u64
    }

    pub fn new(queries: Queries, layout: PlaneLayout, level: Level, budget: &mut Budget) -> Result<Self, Stop> {
        let masks = layout.masks(queries.board, budget)?;
        let pairs = first_colours(queries, &layout).map(|colour| PlanePair::new(colour, &layout, &masks, budget));
        let pairs = pairs.collect::<Result<_, _>>()?;
        let spans = (0..layout.strips()).map(|strip| {
            let occupied = |colour: usize| {
                let masks = &masks[(colour * layout.strips() + strip) * layout.height()..][..layout.height()];
                let first = masks.iter().position(|&mask| mask != 0).unwrap_or(0);
                first..masks.iter().rposition(|&mask| mask != 0).map_or(0, |last| last + 1)
            };
            budget.work(16 + layout.height() as u64 / 4)?;
            Ok(overlap((0..layout.colouring().colours()).map(occupied).fold(0..0, hull), layout.rows_kept(strip)))
        });
        let spans = spans.collect::<Result<_, _>>()?;
        let (ghosts, k) = (layout.ghosts(queries.board, budget)?, queries.last_k());
        Ok(Self {
            layout,
            piece: queries.piece.clone(),
            level,
            masks,
            ghosts,
            spans,
            pairs,
            moves_left: k,
            next_trim: k,
        })
    }

    /// The plane that is up to date, in a table of one question.
    pub fn plane(&mut self) -> &mut [f64] {
        let (PlanePair { current, cells, origin, .. }, len) = (&mut self.pairs[0], self.layout.plane_len());
        &mut cells[*origin + *current * len..][..len]
    }

    /// Two more moves, in a table whose reach does not depend on the moves left.
    pub fn step_twice(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.moves_left = 2;
        self.advance(0, 2, budget)
    }

    /// Drops the rows that the moves left cannot bring back to the start.
    fn trim(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.next_trim = self.moves_left.saturating_sub(MOVES_PER_TRIM);
        if self.layout.exceeds_reach(self.moves_left - 1) {
            for (strip, span) in self.spans.iter_mut().enumerate().filter(|(_, span)| span.start < span.end) {
                budget.work(8)?;
                *span = overlap(span.clone(), self.layout.rows_in_reach(strip, self.moves_left - 1));
            }
        }
        Ok(())
    }

    /// Takes several steps on one trip through a pair of planes: in each band of rows, each step trails the one before
    /// it by a move's rows. The lag is one row more where that keeps the bands on whole pairs of rows.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        kernel: &impl Kernel,
        pair: usize,
        steps: usize,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let PlanePair { current, colour, cells, origin } = &mut self.pairs[pair];
        let (height, stride, len) = (self.layout.height(), self.layout.stride, self.layout.plane_len());
        let plane = &mut cells[*origin + *current * len..][..len];
        for &Ghost { index, source } in &self.ghosts[*colour] {
            plane[index as usize] = plane[source as usize];
        }
        let (first, second) = cells[*origin..].split_at_mut(len);
        let (lanes, colouring) = (self.layout.lanes(), self.layout.colouring());
        let reach = self.piece.reach() as usize;
        let lag = reach + colouring.after(reach % 2, 1);
        let cost = kernel.cost();
        for top in (*colour..height + lag * steps).step_by(BAND) {
            for step in 0..steps {
                let reads_first = (*current + step).is_multiple_of(2);
                let (from, to) = if reads_first { (&*first, &mut *second) } else { (&*second, &mut *first) };
                let written = colouring.after(*colour, step as u64 + 1);
                let band = top.saturating_sub(lag * step)..(top + BAND).saturating_sub(lag * step);
                for (strip, span) in self.spans.iter().enumerate() {
                    let rows = overlap(span.clone(), band.clone());
                    budget.work(1 + rows.len() as u64 * cost)?;
                    if !rows.is_empty() {
                        let masks = &self.masks[(written * self.spans.len() + strip) * height..][..height];
                        let (origin, lanes) = ((strip + 1) * LANES, lanes - strip * LANES);
                        let strip = Strip { from, to, colour: written, origin, masks, stride: stride as u32, lanes };
                        kernel.step(simd, strip, rows);
                    }
                }
            }
        }
        *current = (*current + steps) % 2;
        *colour = colouring.after(*colour, steps as u64);
        Ok(())
    }

    /// Makes `moves` moves. Each kernel gets a function of its own, as its loops would lose registers to the others.
    #[inline(never)]
    fn advance_by(&mut self, kernel: &impl Kernel, moves: u64, budget: &mut Budget) -> Result<(), Stop> {
        dispatch!(self.level, simd => self.advance_with(simd, kernel, moves, budget))
    }

    #[inline(always)]
    fn advance_with<S: Simd>(
        &mut self,
        simd: S,
        kernel: &impl Kernel,
        moves: u64,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let end = self.moves_left - moves;
        while self.moves_left > end {
            if self.moves_left <= self.next_trim {
                self.trim(budget)?;
            }
            let steps = (self.moves_left - end).min(self.layout.sweep.into());
            for pair in 0..self.pairs.len() {
                self.sweep(simd, kernel, pair, steps as usize, budget)?;
            }
            self.moves_left -= steps;
        }
        Ok(())
    }
}

/// The colours that the queries' walks end on, where the tabulation begins.
fn first_colours(queries: Queries, layout: &PlaneLayout) -> Range<usize> {
    let colouring = layout.colouring();
    match queries.starts {
        &[start] if colouring != Colouring::Alternates || !queries.mixes_parities() => {
            let colour = colouring.after(layout.index(layout.fold.apply(start)).0, queries.last_k());
            colour..colour + 1
        }
        _ => 0..colouring.colours(),
    }
}

impl WalkTable for ColourTable {
    type WalkCount = f64;

    fn advance(&mut self, _: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop> {
        match self.piece.leaps() {
            [(1, 2)] => self.advance_by(&Leap::<1, 2>, moves, budget),
            [(1, 3)] => self.advance_by(&Leap::<1, 3>, moves, budget),
            [(1, 4)] => self.advance_by(&Leap::<1, 4>, moves, budget),
            [(1, 5)] => self.advance_by(&Leap::<1, 5>, moves, budget),
            [(2, 3)] => self.advance_by(&Leap::<2, 3>, moves, budget),
            [(2, 4)] => self.advance_by(&Leap::<2, 4>, moves, budget),
            [(2, 5)] => self.advance_by(&Leap::<2, 5>, moves, budget),
            [(3, 4)] => self.advance_by(&Leap::<3, 4>, moves, budget),
            [(3, 5)] => self.advance_by(&Leap::<3, 5>, moves, budget),
            [(4, 5)] => self.advance_by(&Leap::<4, 5>, moves, budget),
            [(0, 1), (1, 1)] => self.advance_by(&King, moves, budget),
            _ => self.advance_by(&Stencil::new(&self.piece, &self.layout), moves, budget),
        }
    }

    fn at(&self, start: Square) -> &f64 {
        let (colour, index) = self.layout.index(self.layout.fold.apply(start));
        let pair = self.pairs.iter().find(|pair| pair.colour == colour).expect("a pair of planes ends on each start");
        &pair.cells[pair.origin + pair.current * self.layout.plane_len() + index]
    }

    /// Shrinks both planes, since cells out of reach keep their last counts, and those must stay negligible.
    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.pairs.iter_mut().try_for_each(|pair| shrink_all(&mut pair.cells, budget))
    }

    fn is_unreliable(&self, count: &f64, all: TotalWalks) -> bool {
        let floor = self.layout.reach.floor();
        count.overflowed() || (floor > 0.0 && count.share(all).value < floor)
    }
}
