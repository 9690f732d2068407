//! `spectral`: a Krylov method, whose cost stops growing with k.
//!
//! With A the matrix of a move, the walks from the start s number (Aʲs)·Aᵏ⁻ʲ1. The Lanczos process gives the second
//! factor with an error that is small beside its length, but not beside its entries in a corner or down a thin arm.
//! So the first j moves are made one by one, to carry the knight out to where the entries are large.

mod lanczos;
mod tridiagonal;

use super::count::{Count, SHRINK_BITS, Wide};
use super::dp::{self, Dp, TwoMoves};
use super::graph::{Graph, side_after};
use super::pass::{MOVES_PER_LOOK, Survey, shortened, shrink_all};
use crate::answer::{Answer, Probability};
use crate::case::Task;
use crate::solver::{About, Accuracy, Budget, Solver, Stop};
use lanczos::{Estimate, Lanczos, dot};
use tridiagonal::Row;

/// The stated error is `BASE + PER_MOVE * k`: the largest eigenvalue is a double, and is raised to the power k.
const BASE: f64 = 1e-9;
const PER_MOVE: f64 = 4e-15;
/// Up to this many moves, making them all is cheaper than the process, and exact on every half of a percent.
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
        let task = &shortened(task);
        if task.k <= MIN_LEAD {
            return Dp.solve(task, budget);
        }
        let graph = Graph::new(Survey::of(task), budget)?;
        let mut table = TwoMoves::new(Survey::of(task), &graph, budget)?;
        let mut lead = graph.radius().min(task.k.isqrt()).clamp(MIN_LEAD, MAX_LEAD);
        while lead + 1 < task.k {
            match attempt(&graph, table.as_mut(), task, lead + (task.k - lead) % 2, budget)? {
                Outcome::Found(probability) => return Ok(Answer::Probability(probability)),
                Outcome::Unsettled => return Ok(Answer::GaveUp(None, "the Lanczos process did not converge".into())),
                Outcome::Drowned if lead == MAX_LEAD => break,
                Outcome::Drowned => lead = MAX_LEAD.min(6 * lead),
            }
        }
        drop((graph, table));
        if task.k <= MAX_LEAD + 1 {
            return Dp.solve(task, budget);
        }
        Ok(Answer::GaveUp(None, "rounding hides the start: it is too far from where the knight survives best".into()))
    }

    fn memory(&self, task: &Task) -> u64 {
        let task = shortened(task);
        let survey = Survey::of(&task);
        let direct = if task.k <= MAX_LEAD + 1 { dp::bytes(survey) } else { 0 };
        let rows = 3 * size_of::<Row>() as u64 * task.k.min(MAX_STEPS as u64);
        if task.k <= MIN_LEAD {
            direct
        } else {
            direct.max(Graph::bytes(survey, 6 * 8) + TwoMoves::bytes(survey) + rows)
        }
    }
}

enum Outcome {
    Found(Probability),
    /// The answer is too small beside the rounding: the knight needs a longer lead.
    Drowned,
    Unsettled,
}

/// Makes `lead` moves one by one and the rest, an even number, by the Lanczos process.
///
/// It stops when the truncation is within a tenth of the stated error and the estimate has moved by no more than
/// half of it since the last look.
fn attempt(
    graph: &Graph,
    table: Option<&mut TwoMoves>,
    task: &Task,
    lead: u64,
    budget: &mut Budget,
) -> Result<Outcome, Stop> {
    let (reading, log2_length) = match spread::<f64>(graph, task, lead, budget)? {
        Some(spread) => spread,
        None => spread::<Wide>(graph, task, lead, budget)?.expect("a wide count does not overflow"),
    };
    let allowed = BASE + PER_MOVE * task.k as f64;
    let mut lanczos = Lanczos::new(graph, table, task.k, &reading, budget)?;
    let (mut next_look, mut last_log2) = (8, f64::NAN);
    while lanczos.steps() < MAX_STEPS {
        lanczos.step(budget)?;
        if lanczos.steps() < next_look && !lanczos.is_complete() {
            continue;
        }
        let Some(Estimate { log2, truncation, rounding }) = lanczos.estimate((task.k - lead) / 2, budget)? else {
            break;
        };
        if lanczos.is_complete() || truncation <= allowed / 10.0 {
            // Past a thousandth, the error is no longer a small change to the answer, however large k is.
            if rounding > (allowed / 2.0).min(1e-3) {
                return Ok(Outcome::Drowned);
            } else if lanczos.is_complete() || (log2 - last_log2).abs() <= allowed / 2.0 {
                let log2 = log2 + log2_length;
                return Ok(Outcome::Found(Probability::scaled((log2 - log2.floor()).exp2(), log2.floor() as i64)));
            }
        }
        // A look costs the square of the steps, so they are rare until the end is in sight.
        let growth = if truncation > 0.1 { next_look / 2 } else { next_look / 5 };
        (next_look, last_log2) = (next_look + 2 + growth, log2);
    }
    Ok(Outcome::Unsettled)
}

/// Where the knight is after `moves`: a unit vector of chances, and the base 2 logarithm of their true length.
/// None if a count overflows. No count may underflow, since even the least may lead to where the knight survives best.
fn spread<C: Count + Into<Wide>>(
    graph: &Graph,
    task: &Task,
    moves: u64,
    budget: &mut Budget,
) -> Result<Option<(Vec<f64>, f64)>, Stop> {
    let mut counts = graph.zeros::<C>(budget)?;
    let start = graph.node(0, task.start);
    counts[0][start] = C::one();
    let mut halvings = 3 * moves;
    for made in 1..=moves {
        graph.gather(&mut counts, made, C::cost(made), budget)?;
        if (moves - made).is_multiple_of(MOVES_PER_LOOK) {
            let counts = &mut counts[side_after(made)];
            if counts.iter().any(Count::overflowed) {
                return Ok(None);
            } else if Count::needs_shrinking(counts.iter()) {
                shrink_all(counts, budget)?;
                halvings -= SHRINK_BITS;
            }
        }
    }
    let counts = counts[side_after(moves)].iter().map(|count| -> Wide { count.clone().into() });
    let top = counts.clone().fold(0, |top, count| count.exponent.max(top));
    let mut chances: Vec<f64> = counts.map(|count| count.in_units_of(top)).collect();
    let weights: Vec<f64> = graph.weights(moves).map(f64::from).collect();
    let length = dot(&weights, &chances, &chances, budget)?.sqrt();
    chances.iter_mut().for_each(|chance| *chance /= length);
    // The start's node stands for all its images, each with a knight on it.
    let knights = graph.weights(0).nth(start).map_or(1.0, f64::from);
    Ok(Some((chances, (length / knights).log2() + (top - halvings as i64) as f64)))
}
