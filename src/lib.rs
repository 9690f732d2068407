//! A parallel benchmarking harness for knight's tours and for the chance that a knight stays on the board.

mod analysis;
mod answer;
mod board;
mod case;
mod check;
mod cli;
mod cluster;
mod config;
mod draws;
mod executor;
mod export;
mod expr;
mod external;
mod heap;
mod input;
mod metrics;
mod notation;
mod param;
mod plan;
mod platform;
mod record;
mod report;
mod run;
mod solver;
mod spell;
mod store;
mod sweep;
mod table;

pub use answer::{Answer, Path, Probability, TourCount};
pub use board::{Board, Piece, Square};
pub use case::{Problem, Task};
pub use cli::main;
pub use heap::CountingAllocator;
pub use input::InputError;
pub use solver::{About, Budget, Candidate, Registry, Solver, Stop};
