//! Eigenvalues of a symmetric tridiagonal matrix, by the QL algorithm with implicit shifts.

use crate::solver::{Budget, Stop};

/// Two or three are usual.
const MAX_SWEEPS: u32 = 60;

/// A row of the matrix, or once it is diagonal an eigenvalue.
#[derive(Clone, Copy, Debug)]
pub(super) struct TridiagonalRow {
    pub diagonal: f64,
    /// What joins this row to the next.
    pub off_diagonal: f64,
    /// Entries of three vectors, which end up as their products with the eigenvector.
    pub probes: [f64; 3],
}

/// Rotates the matrix, which has no negative eigenvalue, until it is diagonal. Says whether it got there.
pub(super) fn diagonalise(rows: &mut [TridiagonalRow], budget: &mut Budget) -> Result<bool, Stop> {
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

/// One QL step on a block with no negligible join, with Wilkinson's shift: chases a bulge from its foot to its head.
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
