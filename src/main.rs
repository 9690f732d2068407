//! The command line, with the built-in solvers.

fn main() -> std::process::ExitCode {
    knightsweep::main(knightsweep::Registry::default())
}
