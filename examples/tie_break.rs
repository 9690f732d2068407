//! The whole command line, with a Warnsdorff tie-break of your own.
//!
//! ```sh
//! cargo run --release --example tie_break -- tour 20 --solver warnsdorff:edge
//! ```
//!
//! Configs can name it too: alone, in a chain such as `warnsdorff:edge+random`, or with `warnsdorff-backtracking`.

use std::process::ExitCode;

use knightsweep::{Candidate, Registry};

/// Of the squares that tie, those with the least key stay.
fn distance_to_edge(&Candidate { board, square, .. }: &Candidate) -> i64 {
    let rows = square.row.min(board.rows() - 1 - square.row);
    let cols = square.col.min(board.cols() - 1 - square.col);
    rows.min(cols).into()
}

fn main() -> ExitCode {
    knightsweep::main(Registry::default().with_tie_break("edge", "The nearest to an edge", distance_to_edge))
}
