//! The command line, with the built-in solvers.

use std::alloc::System;
use std::process::ExitCode;

use knightsweep::{CountingAllocator, Registry};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new(System);

fn main() -> ExitCode {
    knightsweep::main(Registry::default())
}
