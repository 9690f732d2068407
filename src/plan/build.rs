//! Lists the cases of a sweep, and drops those that are named twice.
//!
//! Plan order is that of these nested loops, of which the last runs fastest: block, piece, shape, size, seed of the
//! holes, start, k, `closed`, end, solver, move order, seed.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::boards::{BoardSet, PlannedBoard, PlannedSquare};
use super::limits::{self, MemoryBudget, Totals};
use super::{CaseEntry, InstanceEntry, Omissions, Plan};
use crate::board::{Board, BoardSpec, End, NumberedBoard, Piece, Shape, Sides, Square, Start};
use crate::config::{Block, ConfigError, Integers, ListedBoard, Sizes, Sweep};
use crate::record::StartKind;
use crate::runner::{CaseSettings, SolverHandle};
use crate::text::InputError;

/// Plans a sweep in `memory` bytes.
pub(super) fn plan(sweep: Sweep, memory: u64) -> Result<Plan, InputError> {
    let builder = Builder::build(&sweep.blocks, memory).map_err(|error| sweep.snapshot.explain(error))?;
    let skipped = Omissions {
        missing_starts: by_name(builder.missing_starts),
        missing_ends: by_name(builder.missing_ends),
        filtered: builder.filtered,
        repeated: builder.repeated,
    };
    Ok(Plan {
        sweep,
        skipped,
        solvers: builder.solvers.into_values().collect(),
        boards: builder.boards.boards,
        instances: builder.instances,
        settings: builder.settings.into_iter().collect(),
        cases: builder.cases,
    })
}

fn by_name(counts: HashMap<impl ToString, u64>) -> BTreeMap<String, u64> {
    counts.into_iter().map(|(square, count)| (square.to_string(), count)).collect()
}

/// The values of an axis in the order of their listing, each once.
pub(crate) fn distinct_values(integers: &Integers) -> Vec<u64> {
    let mut values = Vec::with_capacity(integers.count() as usize);
    values.extend(integers.0.iter().flat_map(|range| range.values()));
    if integers.0.len() > 1 {
        let mut seen = HashSet::with_capacity(values.len());
        values.retain(|&value| seen.insert(value));
    }
    values
}

/// A block with the values of its integer axes written out. An axis that multiplies nothing is empty.
pub(super) struct Axes<'a> {
    pub block: &'a Block,
    /// The values of `m`. Without any, the boards of `cols` are square.
    rows: Vec<u64>,
    cols: Vec<u64>,
    ks: Vec<u64>,
    pub board_seeds: Vec<u64>,
    pub orders: Vec<u64>,
    pub seeds: Vec<u64>,
}

impl<'a> Axes<'a> {
    fn new(block: &'a Block, memory: &mut MemoryBudget) -> Result<Self, ConfigError> {
        let mut values = |key, integers: Option<&Integers>| match integers {
            Some(integers) if !block.unused_axes().contains(&key) => {
                memory.take_for_axis(key, integers, block).map(|()| distinct_values(integers))
            }
            _ => Ok(Vec::new()),
        };
        let (m, n) = match &block.sizes {
            Sizes::Product { m, n } => (m.as_ref(), Some(n)),
            Sizes::Listed(_) => (None, None),
        };
        Ok(Self {
            block,
            rows: values("m", m)?,
            cols: values("n", n)?,
            ks: values("k", Some(&block.ks))?,
            board_seeds: values("board_seeds", Some(&block.board_seeds))?,
            orders: values("orders", Some(&block.orders))?,
            seeds: values("seeds", Some(&block.seeds))?,
        })
    }

    /// Calls `visit` for each shape and size that `where` lets through, with the values of k that pass on it.
    /// Returns the number of pairs of a board and a k that `where` drops.
    pub fn for_each_size(
        &self,
        mut visit: impl FnMut(&BoardSpec, &[u64]) -> Result<(), ConfigError>,
    ) -> Result<u64, ConfigError> {
        let block = self.block;
        let listed_ks = block.ks.count();
        let (mut filtered, mut passing) = (0, Vec::new());
        // The sides may be past the limits, as long as `where` drops them.
        let mut filter = |m: u64, n: u64, spec: &dyn Fn() -> Result<BoardSpec, InputError>| {
            let mut ks = &self.ks[..];
            if let Some(condition) = &block.filter {
                let count_squares = || spec().map_or(m.saturating_mul(n), |spec| spec.square_count());
                let squares = if condition.reads_squares { count_squares() } else { 0 };
                if condition.reads_k {
                    passing.clear();
                    passing.reserve_exact(ks.len());
                    for &k in ks {
                        if condition.holds(m, n, squares, k)? {
                            passing.push(k);
                        }
                    }
                    ks = &passing;
                } else if !condition.holds(m, n, squares, 0)? {
                    ks = &[];
                }
                filtered += listed_ks - ks.len() as u64;
            }
            if ks.is_empty() { Ok(()) } else { visit(&spec().map_err(|cause| block.error(cause))?, ks) }
        };
        let shaped = |shape: Shape, m, n| move || Sides::new(m, n).map(|sides| BoardSpec::Shaped(shape, sides));
        for (shape_index, &shape) in block.shapes.iter().enumerate() {
            match &block.sizes {
                Sizes::Product { m: None, .. } => {
                    self.cols.iter().try_for_each(|&n| filter(n, n, &shaped(shape, n, n)))?
                }
                Sizes::Product { .. } => {
                    for (&m, &n) in self.rows.iter().cartesian_product(&self.cols) {
                        filter(m, n, &shaped(shape, m, n))?;
                    }
                }
                Sizes::Listed(all) => {
                    for listed in all {
                        let spec = match listed {
                            ListedBoard::Sides(sides) => BoardSpec::Shaped(shape, *sides),
                            // A mask has its own shape, so it comes once.
                            ListedBoard::Mask(mask) if shape_index == 0 => BoardSpec::Mask(mask.clone()),
                            ListedBoard::Mask(_) => continue,
                        };
                        let Sides { rows, cols } = spec.sides();
                        filter(rows.into(), cols.into(), &|| Ok(spec.clone()))?;
                    }
                }
            }
        }
        Ok(filtered)
    }
}

/// The values of `closed` and `ends` as one axis, since a closed tour has no end of its own. Each item is whether the
/// tour is closed, the index of its end, and the end.
pub(super) fn listed_endings(block: &Block) -> impl Iterator<Item = (bool, u32, End)> {
    block.closed.iter().flat_map(|&closed| {
        let ends = if closed { &[End::Any][..] } else { &block.ends };
        ends.iter().zip(0..).map(move |(&end, index)| (closed, index, end))
    })
}

/// One way for a tour to end on one board. The fields are those of [`InstanceEntry`].
#[derive(Clone, Copy)]
pub(super) struct Ending {
    closed: bool,
    end: u32,
    end_square: Option<PlannedSquare>,
}

/// A block with one of its pieces: all that is the same on each of its boards.
struct Section<'a> {
    axes: &'a Axes<'a>,
    /// The indices of the block, of the piece in it, and of the block's settings.
    block: u32,
    piece: u32,
    settings: u32,
    solvers: Vec<SolverAxes<'a>>,
}

/// A solver with the move orders and seeds that multiply its cases.
struct SolverAxes<'a> {
    solver: u32,
    orders: Option<&'a [u64]>,
    seeds: &'a [u64],
}

#[derive(Default)]
struct Builder {
    boards: BoardSet,
    instances: Vec<InstanceEntry>,
    cases: Vec<CaseEntry>,
    settings: IndexSet<CaseSettings>,
    solvers: IndexMap<String, SolverHandle>,
    /// Whether the sweep names two ends, which may be one square. Ends are then compared by their coordinates.
    has_several_ends: bool,
    missing_starts: HashMap<Start, u64>,
    missing_ends: HashMap<End, u64>,
    filtered: u64,
    repeated: u64,
}

impl Builder {
    fn build(blocks: &[Block], memory: u64) -> Result<Self, ConfigError> {
        limits::check_lengths(blocks)?;
        let mut memory = MemoryBudget::new(memory);
        let mut totals = Totals::default();
        let mut all_axes = Vec::new();
        for block in blocks {
            let axes = Axes::new(block, &mut memory)?;
            totals.add(&axes, &mut memory)?;
            all_axes.push(axes);
        }

        let ends = blocks.iter().flat_map(listed_endings).map(|(_, _, end)| end);
        let mut builder = Self {
            boards: BoardSet::new(totals.board_capacity(), memory.cache_bytes()),
            instances: Vec::with_capacity(totals.instances as usize),
            cases: Vec::with_capacity(totals.cases as usize),
            has_several_ends: !ends.filter(|&end| end != End::Any).all_equal(),
            ..Self::default()
        };
        for (axes, block) in all_axes.iter().zip(0..) {
            for (piece, piece_index) in axes.block.pieces.iter().zip(0..) {
                let solvers = axes.block.solvers.iter().map(|it| builder.solver_axes(it, piece, axes)).collect();
                let settings = builder.settings.insert_full(axes.block.settings).0 as u32;
                builder.add_section(&Section { axes, block, piece: piece_index, settings, solvers })?;
            }
        }
        debug_assert!(builder.instances.len() as u64 <= totals.instances && builder.cases.len() as u64 <= totals.cases);

        // Two fixed starts may be one square, as `4,4` and `e4` are on 8x8.
        let may_repeat_a_start = |block: &Block| block.starts.iter().filter(|start| start.is_fixed()).count() > 1;
        if builder.boards.has_repeats || blocks.iter().any(may_repeat_a_start) {
            builder.drop_repeats(blocks);
        }
        Ok(builder)
    }

    fn solver_axes<'a>(&mut self, solver: &SolverHandle, piece: &Piece, axes: &'a Axes) -> SolverAxes<'a> {
        SolverAxes {
            solver: self.solvers.insert_full(solver.about.name.clone(), solver.clone()).0 as u32,
            orders: (solver.about.ordered && piece.has_orders()).then_some(&axes.orders),
            seeds: if solver.about.seeded { &axes.seeds } else { &[0] },
        }
    }

    fn add_section(&mut self, section: &Section) -> Result<(), ConfigError> {
        let block = section.axes.block;
        let earlier_cases = self.cases.len();
        let mut has_an_end = false;
        let filtered = section.axes.for_each_size(|spec, ks| {
            let shape_name = self.boards.shape_name(spec);
            let seeds = if spec.is_seeded() { &section.axes.board_seeds[..] } else { &[0] };
            for &seed in seeds {
                let board = self.boards.index_of(spec, &shape_name, seed);
                limits::check_boards(self.boards.boards.len() as u64, block)?;
                has_an_end |= self.add_board(section, board, ks);
            }
            Ok(())
        })?;
        self.filtered += filtered;
        if self.cases.len() > earlier_cases {
            return Ok(());
        }
        let key = if has_an_end { "starts" } else { "ends" };
        Err(block
            .error(format!("this block has no case: none of its boards has a square of `{key}`, which count from 0,0")))
    }

    /// Adds a section's instances and cases on one board. Returns false if the board has none of the block's ends.
    fn add_board(&mut self, section: &Section, board_index: u32, ks: &[u64]) -> bool {
        let board = LazyBoard { planned: &self.boards.boards[board_index as usize], made: OnceCell::new() };
        let endings = board.endings(section.axes.block, self.has_several_ends, &mut self.missing_ends);
        if endings.is_empty() {
            return false;
        }
        let earlier_cases = self.cases.len();
        board.for_each_start(section.axes, &mut self.missing_starts, |start, start_square, board_seed| {
            for (&k, &Ending { closed, end, end_square }) in ks.iter().cartesian_product(&endings) {
                section.add_cases(self.instances.len() as u32, &mut self.cases);
                let Section { block, piece, .. } = *section;
                let board = board_index;
                let instance =
                    InstanceEntry { block, board, piece, start, start_square, board_seed, k, closed, end, end_square };
                self.instances.push(instance);
            }
        });
        if self.cases.len() > earlier_cases + 1 {
            self.boards.cache_if_room(board_index);
        }
        true
    }

    /// Keeps each case where it is first named, under the largest of the settings of all the blocks that name it.
    fn drop_repeats(&mut self, blocks: &[Block]) {
        let Self { cases, instances, settings, .. } = self;
        let key = |case: &CaseEntry| case_key(case, &instances[case.instance as usize], blocks);
        let hasher = DefaultHashBuilder::default();
        // The table holds indices into the part of `cases` that is kept.
        let mut seen = HashTable::<u32>::with_capacity(cases.len());
        for next in 0..cases.len() {
            let (case, kept) = (cases[next], seen.len());
            let wanted = key(&case);
            let is_wanted = |&index: &u32| key(&cases[index as usize]) == wanted;
            let rehash = |&index: &u32| hasher.hash_one(key(&cases[index as usize]));
            match seen.entry(hasher.hash_one(&wanted), is_wanted, rehash) {
                Entry::Vacant(slot) => {
                    slot.insert(kept as u32);
                    cases[kept] = case;
                }
                Entry::Occupied(slot) => {
                    let first = &mut cases[*slot.get() as usize];
                    let larger = settings[first.settings as usize].larger(settings[case.settings as usize]);
                    first.settings = settings.insert_full(larger).0 as u32;
                }
            }
        }
        self.repeated = (cases.len() - seen.len()) as u64;
        cases.truncate(seen.len());
        cases.shrink_to_fit();
    }
}

/// A value that two cases share exactly if they have the same id. Unlike the id, it needs no holes to be drawn.
fn case_key<'a>(case: &CaseEntry, instance: &InstanceEntry, blocks: &'a [Block]) -> impl Hash + Eq + use<'a> {
    let block = &blocks[instance.block as usize];
    let subject = (block.problem, block.pieces[instance.piece as usize].leaps(), instance.board);
    let start = (StartKind::from(block.starts[instance.start as usize]), instance.start_square, instance.board_seed);
    let goal = (instance.k, instance.closed, instance.end_square);
    (subject, start, goal, case.solver, case.order, case.seed)
}

impl Section<'_> {
    fn add_cases(&self, instance: u32, cases: &mut Vec<CaseEntry>) {
        for &SolverAxes { solver, orders, seeds } in &self.solvers {
            let settings = self.settings;
            let mut add =
                |order| cases.extend(seeds.iter().map(|&seed| CaseEntry { instance, solver, settings, order, seed }));
            match orders {
                Some(ranks) => ranks.iter().for_each(|&rank| add(Some(rank as u16))),
                None => add(None),
            }
        }
    }
}

/// A board on which a block's starts and ends are looked up. It is made only if they need it, and then once.
struct LazyBoard<'a> {
    planned: &'a PlannedBoard,
    made: OnceCell<Arc<Board>>,
}

impl LazyBoard<'_> {
    fn board(&self) -> &Arc<Board> {
        self.made.get_or_init(|| self.planned.board())
    }

    /// The square that a start other than `all` names, if the board has it.
    fn square(&self, start: Start) -> Option<PlannedSquare> {
        match start {
            Start::Corner | Start::Any => Some(PlannedSquare::Corner),
            Start::Center => Some(PlannedSquare::Center),
            Start::Random => Some(PlannedSquare::Random),
            _ => self.planned.spec.fixed_square(start).filter(|&square| self.contains(square)).map(PlannedSquare::At),
        }
    }

    fn contains(&self, square: Square) -> bool {
        self.planned.spec.contains(square).unwrap_or_else(|| self.board().contains(square))
    }

    /// Calls `add` with the index, the square and the board seed of each start, and counts the others in `missing`.
    ///
    /// On a board without holes, `random` takes the first board seed where it is listed, and the others at the end.
    fn for_each_start(
        &self,
        axes: &Axes,
        missing: &mut HashMap<Start, u64>,
        mut add: impl FnMut(u32, PlannedSquare, u64),
    ) {
        let PlannedBoard { spec, seed, .. } = self.planned;
        let numbered = LazyCell::new(|| NumberedBoard::new(spec.board(*seed)));
        let random_square = |seed| PlannedSquare::At(numbered.square(Start::random_index(&numbered.board, seed)));
        let mut random_index = None;
        for (&start, index) in axes.block.starts.iter().zip(0..) {
            if start == Start::All {
                self.board().squares().for_each(|square| add(index, PlannedSquare::At(square), *seed));
            } else if start == Start::Random && !spec.is_seeded() {
                add(index, random_square(axes.board_seeds[0]), axes.board_seeds[0]);
                random_index = Some(index);
            } else if let Some(square) = self.square(start) {
                add(index, square, *seed);
            } else {
                *missing.entry(start).or_default() += 1;
            }
        }
        if let Some(index) = random_index {
            axes.board_seeds[1..].iter().for_each(|&seed| add(index, random_square(seed), seed));
        }
    }

    /// The ways in which a block's tours end here. The ends that the board lacks are counted in `missing`.
    /// A second name for one square is left out, since the CSVs know an end only by its square.
    fn endings(&self, block: &Block, needs_coordinates: bool, missing: &mut HashMap<End, u64>) -> Vec<Ending> {
        let (mut endings, mut seen) = (Vec::new(), HashSet::new());
        for (closed, index, end) in listed_endings(block) {
            let ending = |end_square| Ending { closed, end: index, end_square };
            let square = match end {
                End::Any => {
                    endings.push(ending(None));
                    continue;
                }
                End::All => {
                    endings.extend(self.board().squares().map(|square| ending(Some(PlannedSquare::At(square)))));
                    continue;
                }
                End::Last => Some(PlannedSquare::Last),
                End::At(start) => self.square(start),
            };
            let Some(mut square) = square else {
                *missing.entry(end).or_default() += 1;
                continue;
            };
            if needs_coordinates {
                square = PlannedSquare::At(self.planned.square_on(square, || self.board().clone()));
            }
            if seen.insert(square) {
                endings.push(ending(Some(square)));
            }
        }
        endings
    }
}
