//! The frontier method: settle the vertices in turn, and merge the choices of moves that have the same future.
//!
//! Every tour is a Hamiltonian cycle of the graph with its hub. A vertex is *settled* once all its moves are chosen,
//! and *open* while it is not but some move of its has been decided. The chosen moves form disjoint paths, and how they
//! can be completed depends only on a *state*: the degrees of the open vertices, which are its *pattern*, and which of
//! those with one move end the same path, which is its *matching*.
//!
//! ```text
//! a - . - c - . - e      b - . - f      d        a to f are open
//!
//! pattern 1 1 2 0 1 1    ends a b e f   matching (0 2)(1 3)
//! ```
//!
//! A [`Layer`] lists the states that some steps can leave, sorted by pattern, each with the number of ways to reach it.
//! A choice of moves changes every pattern in the same way, and keeps their order. So the next layer is a merge of one
//! pass over this layer for each choice: memory is read and written in order, and freed behind the last pass. Only the
//! matchings of one pattern meet in a table, which is small enough for the cache.

mod layer;
mod matching;
mod merger;
mod meter;
mod moves;
mod orders;
mod pattern;
mod route;
mod step;
mod sweep;
mod tables;

pub(crate) use layer::{Group, Layer};
pub(crate) use matching::{Relink, matchings};
pub(crate) use merger::{Limbs, Merger};
pub(crate) use meter::Meter;
pub(crate) use moves::Moves;
pub(crate) use orders::sweep_orders;
pub(crate) use pattern::{MAX_WIDTH, Pattern};
pub(crate) use route::{Route, Stepper};
pub(crate) use step::Step;
pub(crate) use sweep::Sweeper;
