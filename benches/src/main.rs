//! Measures replay-runtime beside its peers. `cargo run --manifest-path benches/Cargo.toml` runs everything.

mod api;
mod build_cost;
mod cargo;
mod compare;
mod measure;
mod report;
mod scenario;
mod tools;
mod upstream;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::scenario::Scenario;
use crate::tools::Tool;

/// Measures replay-runtime beside its peers, each measurement in a fresh process.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    step: Option<Step>,
    #[command(flatten)]
    compare: compare::Options,
}

#[derive(Subcommand)]
enum Step {
    /// Count the crates that each tool adds to a reqwest project, and time cold builds and 500 annotated tests
    BuildCost(build_cost::Options),
    /// Record the cassette that a scenario replays
    Prepare { scenario: Scenario, tool: Tool },
    /// Take one measurement in this process, as under a profiler. Prints nanoseconds and peak bytes
    Measure { scenario: Scenario, tool: Tool },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.step {
        None if cli.compare.is_unfiltered() => {
            compare::run(&cli.compare)?;
            println!();
            build_cost::run(&build_cost::Options::default())
        }
        None => compare::run(&cli.compare),
        Some(Step::BuildCost(options)) => build_cost::run(&options),
        Some(Step::Prepare { scenario, tool }) => measure::prepare(scenario, tool),
        Some(Step::Measure { scenario, tool }) => {
            measure::measure(scenario, tool).map(|sample| println!("{sample}"))
        }
    }
}
