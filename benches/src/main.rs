//! Measures replay-runtime beside its peers. `cargo run --manifest-path benches/Cargo.toml` runs
//! everything.

mod api;
mod build_cost;
mod cargo;
mod compare;
mod faults;

mod measure;
mod overlap;
mod process;
mod rehearsal;
mod report;
mod scenario;
mod tool;
mod tools;
mod upstream;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::scenario::Scenario;
use crate::tool::Tool;

/// Measures replay-runtime beside its peers, each measurement in a fresh process.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<BenchCommand>,
    #[command(flatten)]
    compare: compare::CompareOptions,
}

/// What to do, other than comparing the tools.
#[derive(Subcommand)]
enum BenchCommand {
    /// Count the crates that each tool adds to a reqwest project, and time cold builds and 500
    /// annotated tests
    BuildCost(build_cost::BuildCostOptions),
    /// Time `cargo cassette faults` over suites of 10 and 100 calls
    Faults(faults::FaultsOptions),

    /// Time the replay of calls that overlapped
    Overlap(overlap::OverlapOptions),
    /// Time whole tests, under nextest and `cargo test`, beside wiremock and reqwest-vcr
    Process(process::ProcessOptions),
    /// Time a recording with and without its rehearsal
    Rehearsal(rehearsal::RehearsalOptions),
    /// Record the cassette that a scenario replays
    Prepare { scenario: Scenario, tool: Tool },
    /// Take one measurement in this process, as under a profiler. Prints nanoseconds and peak bytes
    Measure { scenario: Scenario, tool: Tool },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.command {
        None if cli.compare.is_unfiltered() => {
            process::run(&process::ProcessOptions::default())?;
            println!();
            compare::run(&cli.compare)?;
            println!();

            overlap::run(&overlap::OverlapOptions::default())?;
            println!();
            rehearsal::run(&rehearsal::RehearsalOptions::default())?;
            println!();
            faults::run(&faults::FaultsOptions::default())?;
            println!();
            build_cost::run(&build_cost::BuildCostOptions::default())
        }
        None => compare::run(&cli.compare),
        Some(BenchCommand::BuildCost(options)) => build_cost::run(&options),
        Some(BenchCommand::Faults(options)) => faults::run(&options),

        Some(BenchCommand::Overlap(options)) => overlap::run(&options),
        Some(BenchCommand::Process(options)) => process::run(&options),
        Some(BenchCommand::Rehearsal(options)) => rehearsal::run(&options),
        Some(BenchCommand::Prepare { scenario, tool }) => measure::prepare(scenario, tool),
        Some(BenchCommand::Measure { scenario, tool }) => {
            measure::measure(scenario, tool).map(|sample| println!("{sample}"))
        }
    }
}
