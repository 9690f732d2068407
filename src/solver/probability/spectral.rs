//! `spectral`: a Krylov method, whose cost stops growing with k.
//!
//! With A the matrix of a move, which is symmetric, and 1 the vector of ones, the walks from the start s number s·Aᵏ1.
//! That is split at j moves, the *lead*, with k - j = 2h even and B = A²:
//!
//! ```text
//! s·Aᵏ1  =  (Aʲs) · (Bʰ1)
//!            |       by `Lanczos`
//!            by `distribution_after`, a move at a time
//! ```
//!
//! After m steps, the Lanczos process has B as a tridiagonal matrix of m rows. Its eigenvalues can be raised to any
//! power h at no further cost, and for large h only the largest few matter, which are among the first to converge.
//!
//! That gives Bʰ1 with an error that is small beside its length, but not beside its entries in a corner or down a thin
//! arm. The lead is there to carry the piece out to where the entries are large. If rounding could still swamp the
//! answer, it is tried again with a lead six times as long.

use super::count::{SHRINK_BITS, TotalWalks, WalkCount, WideFloat};
use super::dp::{self, DP, TwoMoves};
use super::graph::{FoldedGraph, parity_after};
use super::pass::{CHUNK, Queries, filled, moves_per_scale_check, shrink_all, without_idle_moves};
use crate::solver::{About, Accuracy, Answer, Budget, Probability, Solver, Stop, Task};

/// The stated error is `BASE + PER_MOVE * k`: the largest eigenvalue is a double, and is raised to the power k.
const BASE: f64 = 1e-9;
const PER_MOVE: f64 = 4e-15;
/// Up to this many moves, `dp` is cheaper than the Lanczos process, and rounds an exact half of a percent correctly.
const MIN_LEAD: u64 = 32;
/// The most moves that are made one by one.
const MAX_LEAD: u64 = 1 << 17;
const MAX_STEPS: usize = 30_000;

pub(super) struct Spectral;

impl Solver for Spectral {
    fn about(&self) -> About {
        let accuracy = Accuracy::Relative { base: BASE, per_move: PER_MOVE };
        super::about("spectral", accuracy, "The Lanczos method, whose cost stops growing with k")
    }

    fn solve(&self, task: &Task, budget: &mut Budget) -> Result<Answer, Stop> {
        let task = &without_idle_moves(task);
        if task.k <= MIN_LEAD {
            return DP.solve(task, budget);
        }
        let graph = FoldedGraph::new(Queries::of(task), budget)?;
        let mut table = TwoMoves::new(Queries::of(task), &graph, budget)?;
        let mut lead = graph.radius().min(task.k.isqrt()).clamp(MIN_LEAD, MAX_LEAD);
        while lead + 1 < task.k {
            match attempt(&graph, table.as_mut(), task, lead + (task.k - lead) % 2, budget)? {
                Convergence::Converged(probability) => return Ok(Answer::Probability(probability)),
                Convergence::NotConverged => {
                    return Ok(Answer::GaveUp(None, "the Lanczos process did not converge".into()));
                }
                Convergence::LostInRounding if lead == MAX_LEAD => break,
                Convergence::LostInRounding => lead = MAX_LEAD.min(6 * lead),
            }
        }
        drop((graph, table));
        if task.k <= MAX_LEAD + 1 {
            return DP.solve(task, budget);
        }
        Ok(Answer::GaveUp(None, "rounding hides the start: it is too far from where the piece survives best".into()))
    }

    fn memory(&self, task: &Task) -> u64 {
        let task = without_idle_moves(task);
        let queries = Queries::of(&task);
        let direct = if task.k <= MAX_LEAD + 1 { dp::bytes(queries) } else { 0 };
        let rows = 3 * size_of::<TridiagonalRow>() as u64 * task.k.min(MAX_STEPS as u64);
        if task.k <= MIN_LEAD {
            direct
        } else {
            direct.max(FoldedGraph::bytes(queries, 6 * 8) + TwoMoves::bytes(queries) + rows)
        }
    }
}

enum Convergence {
    Converged(Probability),
    /// The answer is too small beside the rounding: the piece needs a longer lead.
    LostInRounding,
    NotConverged,
}

/// Makes `lead` moves one by one and the rest, an even number, by the Lanczos process.
///
/// It stops when the truncation is within a tenth of the stated error, and the estimate has moved by at most half of
/// that error since the last check.
fn attempt(
    graph: &FoldedGraph,
    table: Option<&mut TwoMoves>,
    task: &Task,
    lead: u64,
    budget: &mut Budget,
) -> Result<Convergence, Stop> {
    let Distribution { chances: start_vector, log2_length } =
        match distribution_after::<f64>(graph, task, lead, budget)? {
            Some(distribution) => distribution,
            None => {
                distribution_after::<WideFloat>(graph, task, lead, budget)?.expect("a wide count does not overflow")
            }
        };
    let allowed = BASE + PER_MOVE * task.k as f64;
    let mut lanczos = Lanczos::new(graph, table, task, &start_vector, budget)?;
    let (mut next_check, mut last_log2) = (8, f64::NAN);
    while lanczos.steps() < MAX_STEPS {
        lanczos.step(budget)?;
        if lanczos.steps() < next_check && !lanczos.is_complete() {
            continue;
        }
        let Some(Estimate { log2, truncation, rounding }) = lanczos.estimate((task.k - lead) / 2, budget)? else {
            break;
        };
        if lanczos.is_complete() || truncation <= allowed / 10.0 {
            // Past a thousandth, the error is no longer a small change to the answer, however large k is.
            if rounding > (allowed / 2.0).min(1e-3) {
                return Ok(Convergence::LostInRounding);
            } else if lanczos.is_complete() || (log2 - last_log2).abs() <= allowed / 2.0 {
                let log2 = log2 + log2_length;
                return Ok(Convergence::Converged(Probability::scaled(
                    (log2 - log2.floor()).exp2(),
                    log2.floor() as i64,
                )));
            }
        }
        // A check costs the square of the steps, so checks are rare until convergence is near.
        let growth = if truncation > 0.1 { next_check / 2 } else { next_check / 5 };
        next_check += 2 + growth;
        last_log2 = log2;
    }
    Ok(Convergence::NotConverged)
}

/// The distribution of the piece's position: a unit vector of chances, and the base 2 logarithm of their true length.
struct Distribution {
    chances: Vec<f64>,
    log2_length: f64,
}

/// The distribution of the piece's position after `moves`.
///
/// None if a count overflows. No count may underflow, since even the least may lead to where the piece survives best.
fn distribution_after<C: WalkCount + Into<WideFloat>>(
    graph: &FoldedGraph,
    task: &Task,
    moves: u64,
    budget: &mut Budget,
) -> Result<Option<Distribution>, Stop> {
    let mut counts = graph.zeros::<C>(budget)?;
    let start = graph.node(0, task.start);
    counts[0][start] = C::one();
    let mut all = TotalWalks::of(task.piece, moves);
    for made in 1..=moves {
        graph.gather(&mut counts, made, C::cost(made), budget)?;
        if (moves - made).is_multiple_of(moves_per_scale_check(task.piece)) {
            let counts = &mut counts[parity_after(made)];
            if counts.iter().any(WalkCount::overflowed) {
                return Ok(None);
            } else if WalkCount::needs_shrinking(counts.iter()) {
                shrink_all(counts, budget)?;
                all.shrunk_bits += SHRINK_BITS;
            }
        }
    }
    let counts = counts[parity_after(moves)].iter().map(|count| -> WideFloat { count.clone().into() });
    let top = counts.clone().fold(0, |top, count| count.exponent.max(top));
    let mut chances: Vec<f64> = counts.map(|count| count.in_units_of(top)).collect();
    let weights: Vec<f64> = graph.weights(moves).map(f64::from).collect();
    let length = dot(&weights, &chances, &chances, budget)?.sqrt();
    chances.iter_mut().for_each(|chance| *chance /= length);
    // The start's node stands for all its images, each with a piece on it.
    let pieces = graph.weights(0).nth(start).map_or(1.0, f64::from);
    let log2_length = (length / pieces).log2() + (top as f64 - all.log2());
    Ok(Some(Distribution { chances, log2_length }))
}

/// Ritz values this close, relatively, are copies of one eigenvalue.
const SAME_VALUE: f64 = 1e-13;

/// u·Bʰ1 for a unit vector u, and how far to trust it.
#[derive(Clone, Copy, Debug)]
struct Estimate {
    /// The base 2 logarithm of u·Bʰ1 as a share of all the walks of 2h moves.
    pub log2: f64,
    /// A bound on what further steps could add to Bʰ1, relative to its length.
    pub truncation: f64,
    /// The relative error that rounding may have caused, beyond that of the largest eigenvalue.
    pub rounding: f64,
}

/// The Lanczos process for B, the matrix of two moves, from the vector of ones. B has no negative eigenvalue, so only
/// one end of its spectrum matters. The ones overlap every part of the graph, so no slowly decaying part can be missed.
/// Only the last two vectors are kept: the bound on the truncation rests on the recurrence alone, and holds after they
/// have lost their orthogonality.
struct Lanczos<'a> {
    graph: &'a FoldedGraph,
    /// A faster B than the graph's, where there is one.
    table: Option<&'a mut TwoMoves>,
    /// A number of moves that reaches the whole parity class on which the vectors lie.
    moves: u64,
    /// The number of pairs of moves, which bounds the norm of B.
    move_pairs: f64,
    weights: Vec<f64>,
    start_vector: &'a [f64],
    ones_length: f64,
    previous: Vec<f64>,
    current: Vec<f64>,
    products: [Vec<f64>; 2],
    /// B in the basis of the vectors so far. Each row's last probe is its vector's product with `start_vector`.
    rows: Vec<TridiagonalRow>,
}

impl<'a> Lanczos<'a> {
    /// Starts the process on the parity class reached after the task's moves. `start_vector` is the unit vector u of
    /// [`Estimate`].
    pub fn new(
        graph: &'a FoldedGraph,
        table: Option<&'a mut TwoMoves>,
        &Task { k, piece, .. }: &Task,
        start_vector: &'a [f64],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let weights: Vec<f64> = graph.weights(k).map(f64::from).collect();
        let ones_length = weights.iter().sum::<f64>().sqrt();
        let mut current = filled(weights.len(), 1.0 / ones_length, budget)?;
        current[0] = 0.0;
        let (previous, products) = (filled(weights.len(), 0.0, budget)?, graph.zeros(budget)?);
        let moves = 2 * graph.radius() + k % 2;
        let (move_pairs, rows) = (piece.steps().len().pow(2) as f64, Vec::new());
        Ok(Self {
            graph,
            table,
            moves,
            move_pairs,
            weights,
            start_vector,
            ones_length,
            previous,
            current,
            products,
            rows,
        })
    }

    pub fn steps(&self) -> usize {
        self.rows.len()
    }

    /// Whether the vectors so far span all that B can make of them.
    pub fn is_complete(&self) -> bool {
        self.rows.last().is_some_and(|row| row.off_diagonal <= 4.0 * f64::EPSILON * row.diagonal)
    }

    pub fn step(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let parity = parity_after(self.moves);
        if let Some(table) = &mut self.table {
            table.multiply(&self.current, &mut self.products[parity], budget)?;
        } else {
            std::mem::swap(&mut self.products[parity], &mut self.current);
            self.graph.gather(&mut self.products, self.moves + 1, 1, budget)?;
            std::mem::swap(&mut self.products[parity], &mut self.current);
            self.graph.gather(&mut self.products, self.moves, 1, budget)?;
        }

        let next = &mut self.products[parity];
        subtract(next, self.rows.last().map_or(0.0, |row| row.off_diagonal), &self.previous, budget)?;
        let diagonal = dot(&self.weights, next, &self.current, budget)?;
        subtract(next, diagonal, &self.current, budget)?;
        let off_diagonal = dot(&self.weights, next, next, budget)?.sqrt();
        let projection = dot(&self.weights, self.start_vector, &self.current, budget)?;
        self.rows.push(TridiagonalRow { diagonal, off_diagonal, probes: [0.0, 0.0, projection] });

        std::mem::swap(&mut self.previous, &mut self.current);
        let scale = off_diagonal.recip();
        self.current.iter_mut().zip(next).for_each(|(current, next)| *current = *next * scale);
        Ok(())
    }

    /// Estimates u·Bʰ1 for h = `power` from the steps so far. `None` if diagonalising their matrix does not converge.
    pub fn estimate(&self, power: u64, budget: &mut Budget) -> Result<Option<Estimate>, Stop> {
        let (mut pairs, last) = (self.rows.clone(), self.rows.len() - 1);
        pairs[0].probes[0] = 1.0;
        pairs[last].probes[1] = self.rows[last].off_diagonal;
        if !diagonalise(&mut pairs, budget)? {
            return Ok(None);
        }
        let power = power as f64;
        let top = pairs.iter().fold(0.0, |top, pair| pair.diagonal.max(top));
        let (mut projection, mut length_squared, mut residual, mut error_lifetime) = (0.0, 0.0, 0.0, 1.0f64);
        for TridiagonalRow { diagonal, probes: [weight, residual_weight, start_vector], .. } in pairs {
            let gap = ((top - diagonal) / top).min(1.0);
            let log_decay = power * (-gap).ln_1p();
            // 1 + r + r² + ... over all the powers, for the ratio r to the largest eigenvalue.
            let series = if gap == 0.0 { power } else { -log_decay.exp_m1() / gap };
            projection += weight * start_vector * log_decay.exp();
            length_squared += (weight * log_decay.exp()).powi(2);
            residual += weight * residual_weight * series / top;
            if gap > SAME_VALUE {
                error_lifetime = error_lifetime.max(series);
            }
        }
        let length = length_squared.sqrt();
        Ok(Some(Estimate {
            log2: power * (top / self.move_pairs).log2() + (projection.abs() * self.ones_length).log2(),
            truncation: residual.abs() / length,
            // Each step's rounding error persists for `error_lifetime` powers, and may all lie along `start_vector`.
            rounding: f64::EPSILON * (1.0 + length * error_lifetime) / projection.max(0.0),
        }))
    }
}

fn subtract(from: &mut [f64], times: f64, vector: &[f64], budget: &mut Budget) -> Result<(), Stop> {
    from.iter_mut().zip(vector).for_each(|(from, entry)| *from -= times * entry);
    budget.work(from.len() as u64 / 4)
}

/// The weighted product of two vectors. Summing by halves keeps the rounding from growing with their length.
fn dot(weights: &[f64], a: &[f64], b: &[f64], budget: &mut Budget) -> Result<f64, Stop> {
    let len = weights.len();
    if len > CHUNK / 4 {
        let (weights, more) = weights.split_at(len / 2);
        let (a, more_a) = a.split_at(len / 2);
        let (b, more_b) = b.split_at(len / 2);
        return Ok(dot(weights, a, b, budget)? + dot(more, more_a, more_b, budget)?);
    }
    budget.work(len as u64 / 4)?;
    let (weights, rest) = weights.as_chunks::<8>();
    let (a, rest_a) = a.as_chunks::<8>();
    let (b, rest_b) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for ((weights, a), b) in weights.iter().zip(a).zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * a[lane] * b[lane]);
    }
    let rest = rest.iter().zip(rest_a).zip(rest_b).map(|((weight, a), b)| weight * a * b);
    Ok(rest.chain(sums).sum())
}

/// The limit on QL sweeps for one eigenvalue. Two or three usually suffice.
const MAX_SWEEPS: u32 = 60;

/// A row of a symmetric tridiagonal matrix. Once the matrix is diagonalised, `diagonal` is an eigenvalue.
#[derive(Clone, Copy, Debug)]
struct TridiagonalRow {
    pub diagonal: f64,
    /// The entry that couples this row to the next.
    pub off_diagonal: f64,
    /// Entries of three vectors, which end up as their products with the eigenvector.
    pub probes: [f64; 3],
}

/// Diagonalises a matrix with no negative eigenvalue, by the QL algorithm with implicit shifts. Returns whether it
/// converged.
fn diagonalise(rows: &mut [TridiagonalRow], budget: &mut Budget) -> Result<bool, Stop> {
    let norm = rows.iter().fold(0.0, |norm, row| row.diagonal.max(norm));
    let negligible = |row: &TridiagonalRow| row.off_diagonal.abs() <= f64::EPSILON * norm;
    for first in 0..rows.len() {
        for sweeps in 0.. {
            let joined = rows[first..rows.len() - 1].iter().take_while(|row| !negligible(row)).count();
            if joined == 0 {
                break;
            } else if sweeps == MAX_SWEEPS {
                return Ok(false);
            }
            budget.work(4 * joined as u64)?;
            sweep(&mut rows[first..=first + joined]);
        }
    }
    Ok(true)
}

/// One QL step with Wilkinson's shift, on a block with no negligible off-diagonal entry. It chases a bulge from the
/// last row to the first.
fn sweep(block: &mut [TridiagonalRow]) {
    let last = block.len() - 1;
    let slope = (block[1].diagonal - block[0].diagonal) / (2.0 * block[0].off_diagonal);
    let shift = block[0].diagonal - block[0].off_diagonal / (slope + (slope * slope + 1.0).sqrt().copysign(slope));
    let (mut sin, mut cos, mut moved, mut pivot) = (1.0, 1.0, 0.0, block[last].diagonal - shift);
    for index in (0..last).rev() {
        let [upper, lower] = block[index..].first_chunk_mut().expect("a row below");
        let (bulge, join) = (sin * upper.off_diagonal, cos * upper.off_diagonal);
        let length = (bulge * bulge + pivot * pivot).sqrt();
        (sin, cos) = if length == 0.0 { (0.0, 1.0) } else { (bulge / length, pivot / length) };
        let diagonal = lower.diagonal - moved;
        let turn = (upper.diagonal - diagonal) * sin + 2.0 * cos * join;
        moved = sin * turn;
        pivot = cos * turn - join;
        lower.diagonal = diagonal + moved;
        lower.off_diagonal = length;
        for (upper, lower) in upper.probes.iter_mut().zip(&mut lower.probes) {
            (*upper, *lower) = (cos * *upper - sin * *lower, sin * *upper + cos * *lower);
        }
    }
    block[0].diagonal -= moved;
    block[0].off_diagonal = pivot;
    block[last].off_diagonal = 0.0;
}
