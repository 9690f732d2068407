//! The squares that the queries depend on, as a graph that is folded by symmetry and ordered by distance from the
//! starts. The solver `exact` tabulates big integers on this graph, and `dp` and `spectral` use it with doubles.

use num_bigint::BigUint;

use super::count::{TotalWalks, WalkCount};
use super::geometry::{Colouring, Fold, Window, steps_of};
use super::pass::{CHUNK, Queries, Sink, Tabulation, WalkTable, filled, shrink_all, tabulate};
use crate::board::{Board, Square, Step, Wrap};
use crate::solver::{Accuracy, Budget, Stop};

/// The squares where the piece may be with an even number of the moves made, or else with an odd number. A square may
/// be in both. Node 0 stands for everything off the board.
struct ParityClass {
    squares: Vec<Square>,
    /// The nodes of the other parity that each node's moves land on, in groups of eight. Node 0 pads the last group.
    targets: Vec<[u32; 8]>,
    /// The node of each square of the window.
    nodes: Vec<u32>,
}

pub(super) struct FoldedGraph {
    fold: Fold,
    window: Window,
    /// The number of groups of eight targets that each node has.
    eights: usize,
    classes: [ParityClass; 2],
    /// How many nodes of each parity are within 0, 1, 2... moves of a start.
    levels: Vec<[u32; 2]>,
}

impl FoldedGraph {
    /// An upper bound on the bytes of the queries' graph, if the caller keeps `per_node` more bytes for each node.
    pub fn bytes(queries: Queries, per_node: u64) -> u64 {
        let Queries { board, piece, starts, .. } = queries;
        let (area, nodes) = match (board.wrap(), starts) {
            (Wrap::Flat, [_]) => {
                // A fold may move the start away from an edge, and so widen its window.
                let reach = |side: u32| u64::from(side).min(2 * queries.distance() + 1);
                let squares = queries.window().area().min(board.square_count());
                let has_one_parity = queries.ks.len() == 1 && Colouring::of(piece) == Colouring::Alternates;
                (reach(board.rows()) * reach(board.cols()), if has_one_parity { squares } else { 2 * squares })
            }
            (Wrap::Flat, _) => (Window::whole(board).area(), 2 * board.square_count()),
            _ => (board.rows().into(), u64::from(board.rows()) + 1),
        };
        // A node's square, targets and level, in vectors that may be half empty.
        let own = 2 * (16 + 32 * piece.steps().len().div_ceil(8) as u64);
        (nodes + 8).saturating_mul(per_node.saturating_add(own)).saturating_add(8 * area)
    }

    pub fn new(queries: Queries, budget: &mut Budget) -> Result<Self, Stop> {
        let (board, k) = (queries.board, queries.last_k());
        let fold = Fold::of(board, queries.window().area().saturating_mul(k + 32), budget)?;
        let window = match queries.starts {
            &[start] => Window::around(board, fold.apply(start), queries.distance()).overlap(fold.window(0)),
            _ => fold.window(0),
        };
        let steps = steps_of(queries.piece);
        let eights = steps.len().div_ceil(8);
        let empty_class = || ParityClass {
            squares: vec![Square::new(0, 0)],
            targets: vec![[0; 8]; eights],
            nodes: vec![0; window.area() as usize],
        };
        let mut graph = Self { fold, classes: [empty_class(), empty_class()], window, eights, levels: Vec::new() };
        let start_parities = if queries.mixes_parities() { 2 } else { 1 };
        for parity in 0..start_parities {
            for &start in queries.starts {
                budget.work(4)?;
                graph.add(parity, fold.apply(start));
            }
        }
        while graph.classes.iter().any(|class| class.targets.len() < eights * class.squares.len()) {
            graph.link_level(board, steps, graph.levels.len() as u64 != k, budget)?;
        }
        Ok(graph)
    }

    /// Finds the targets of the outermost nodes, with new nodes for them if the graph still `grows`.
    fn link_level(&mut self, board: &Board, steps: &[Step], grows: bool, budget: &mut Budget) -> Result<(), Stop> {
        let level = self.classes.each_ref().map(|class| class.squares.len() as u32);
        self.levels.push(level);
        for (parity, end) in level.into_iter().enumerate() {
            for node in self.classes[parity].targets.len() / self.eights..end as usize {
                let from = self.classes[parity].squares[node];
                for steps in steps.chunks(8) {
                    budget.work(32)?;
                    let mut targets = [0; 8];
                    for (target, &step) in targets.iter_mut().zip(steps) {
                        *target = match board.landing(from, step).map(|to| self.fold.apply(to)) {
                            Some(to) if grows => self.add(1 - parity, to),
                            Some(to) if self.window.contains(to) => self.classes[1 - parity].nodes[self.index(to)],
                            _ => 0,
                        };
                    }
                    self.classes[parity].targets.push(targets);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn index(&self, kept: Square) -> usize {
        let (row, col) = self.window.within(kept);
        row * self.window.cols.len() + col
    }

    #[inline]
    fn add(&mut self, parity: usize, kept: Square) -> u32 {
        let index = self.index(kept);
        let ParityClass { squares, nodes, .. } = &mut self.classes[parity];
        if nodes[index] == 0 {
            nodes[index] = squares.len() as u32;
            squares.push(kept);
        }
        nodes[index]
    }

    /// The node of a start, when it is reached after `moves`.
    pub fn node(&self, moves: u64, start: Square) -> usize {
        self.classes[parity_after(moves)].nodes[self.index(self.fold.apply(start))] as usize
    }

    /// The number of moves to the farthest node.
    pub fn radius(&self) -> u64 {
        self.levels.len() as u64 - 1
    }

    /// How many squares each node stands for, in the parity class reached after `moves`. With these weights the matrix
    /// of moves is symmetric.
    pub fn weights(&self, moves: u64) -> impl ExactSizeIterator<Item = u8> {
        let squares = self.classes[parity_after(moves)].squares.iter().enumerate();
        squares.map(|(node, &square)| if node == 0 { 0 } else { self.fold.weight(square) })
    }

    /// A zero for each node of both parities.
    pub fn zeros<C: WalkCount>(&self, budget: &mut Budget) -> Result<[Vec<C>; 2], Stop> {
        let [even, odd] = self.classes.each_ref().map(|class| class.squares.len());
        Ok([filled(even, C::ZERO, budget)?, filled(odd, C::ZERO, budget)?])
    }

    /// Sets each node that the piece can be on after `moves` to the sum of its targets' values. Adding eight values
    /// takes `cost` steps of the budget.
    pub fn gather<C: WalkCount>(
        &self,
        values: &mut [Vec<C>; 2],
        moves: u64,
        cost: u64,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let parity = parity_after(moves);
        let [sums, terms] = values.get_disjoint_mut([parity, 1 - parity]).expect("there are two parities");
        let reached = self.levels[moves.min(self.radius()) as usize][parity] as usize;
        let (terms, chunk) = (&terms[..], if cost < 16 { CHUNK } else { 1 });
        let (eights, targets) = (self.eights, &self.classes[parity].targets);
        for (sums, targets) in sums[..reached].chunks_mut(chunk).zip(targets.chunks(chunk * eights)) {
            budget.work((sums.len() * eights) as u64 * cost)?;
            if eights == 1 {
                for (sum, targets) in sums.iter_mut().zip(targets) {
                    *sum = C::sum(targets.map(|node| &terms[node as usize]));
                }
            } else {
                for (sum, targets) in sums.iter_mut().zip(targets.as_flattened().chunks(8 * eights)) {
                    *sum = C::sum_of(targets.len(), |index| &terms[targets[index] as usize]);
                }
            }
        }
        Ok(())
    }
}

pub(super) fn parity_after(moves: u64) -> usize {
    (moves % 2) as usize
}

/// A table of a graph's nodes, which leaves out those too far from the starts to matter any more.
pub(super) struct GraphTable<C> {
    graph: FoldedGraph,
    counts: [Vec<C>; 2],
    moves_left: u64,
}

impl<C: WalkCount> GraphTable<C> {
    pub fn bytes(queries: Queries) -> u64 {
        FoldedGraph::bytes(queries, size_of::<C>() as u64)
    }

    pub fn new(queries: Queries, budget: &mut Budget) -> Result<Self, Stop> {
        let graph = FoldedGraph::new(queries, budget)?;
        let mut counts = graph.zeros(budget)?;
        for chunk in counts[parity_after(queries.last_k())][1..].chunks_mut(CHUNK) {
            budget.work(chunk.len() as u64 * C::cost(0))?;
            chunk.fill(C::one());
        }
        Ok(Self { graph, counts, moves_left: queries.last_k() })
    }
}

impl<C: WalkCount> WalkTable for GraphTable<C> {
    type WalkCount = C;

    fn advance(&mut self, made: u64, moves: u64, budget: &mut Budget) -> Result<(), Stop> {
        for _ in 0..moves {
            self.moves_left -= 1;
            self.graph.gather(&mut self.counts, self.moves_left, C::cost(made), budget)?;
        }
        Ok(())
    }

    fn at(&self, start: Square) -> &C {
        &self.counts[parity_after(self.moves_left)][self.graph.node(self.moves_left, start)]
    }

    fn shrink(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        shrink_all(&mut self.counts[parity_after(self.moves_left)], budget)
    }
}

pub(super) const EXACT: Tabulation = Tabulation {
    name: "exact",
    summary: "The tabulation in big integers; gives the fraction in lowest terms",
    // The fraction is exact; this is the rounding of `value`, or of `log10` below the range of a double.
    accuracy: Accuracy::Relative { base: 1e-15, per_move: 1e-15 },
    pass: exact_pass,
    bytes: exact_bytes,
    skips_idle_moves: true,
};

fn exact_bytes(queries: Queries) -> u64 {
    let all = TotalWalks::of(queries.piece, 0);
    let count = |k: u64| k * all.bits_per_move() / 8 + 32;
    // A fraction holds its denominator's odd part too.
    let terms = if queries.piece.steps().len().is_power_of_two() { 1 } else { 2 };
    let answers = queries.ks.iter().fold(0u64, |sum, &k| sum.saturating_add(terms * count(k)));
    let answers = answers.saturating_mul(queries.starts.len() as u64);
    // A count lies in a vector that may be half empty. Sums and the reduction of a fraction hold a few more.
    let node = size_of::<BigUint>() as u64 + 2 * count(queries.last_k());
    FoldedGraph::bytes(queries, node).saturating_add(answers).saturating_add(8 * node)
}

fn exact_pass(queries: Queries, budget: &mut Budget, sink: Sink) -> Result<(), Stop> {
    tabulate(GraphTable::<BigUint>::new(queries, budget)?, queries, budget, sink).map(drop)
}
