//! Runs the scenarios, each measurement in a process of its own.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::cargo::{Profile, stdout_of};
use crate::measure::Sample;
use crate::report::{self, Results};
use crate::scenario::{Scenario, Work};
use crate::tool::Tool;

/// A tool that has taken this long on a scenario is not run again.
const ENOUGH: Duration = Duration::from_secs(30);

/// Which measurements to take.
#[derive(Args)]
pub struct CompareOptions {
    /// Only these scenarios
    #[arg(long, short, value_delimiter = ',')]
    scenario: Vec<Scenario>,
    /// Only these tools
    #[arg(long, short, value_delimiter = ',')]
    tool: Vec<Tool>,
    /// Only this profile
    #[arg(long, short, value_delimiter = ',')]
    profile: Vec<Profile>,
    /// How many processes each median is taken from; fewer once they have taken 30 s
    #[arg(long, short, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

impl CompareOptions {
    pub fn is_unfiltered(&self) -> bool {
        self.scenario.is_empty() && self.tool.is_empty() && self.profile.is_empty()
    }
}

pub fn run(options: &CompareOptions) -> Result<()> {
    let cells: Vec<(Scenario, Tool)> = or_all(&options.scenario)
        .iter()
        .flat_map(|&scenario| scenario.tools.iter().map(move |&tool| (scenario, tool)))
        .filter(|(_, tool)| or_all(&options.tool).contains(tool))
        .collect();
    let mut prepared = BTreeSet::new();
    let mut results = Results::new();
    // Release goes first, because it prepares the cassettes sooner.
    for &profile in or_all(&options.profile).iter().rev() {
        let program = profile.build()?;
        for &(scenario, tool) in &cells {
            let replays = tool != Tool::Floor && scenario.work != Work::Record;
            if replays && prepared.insert((tool, scenario.shape, scenario.calls)) {
                step(&program, "prepare", scenario, tool)?;
            }
        }
        eprintln!("{}", profile.name());
        for (&(scenario, tool), samples) in
            cells.iter().zip(sample(&program, &cells, options.runs)?)
        {
            results.insert((profile, scenario.name, tool), median(samples));
        }
    }
    report::print(&results);
    Ok(())
}

/// The values chosen with a filter, or all of them without one.
pub fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    if chosen.is_empty() {
        T::value_variants()
    } else {
        chosen
    }
}

/// Each round goes through the whole table, so that a slow minute of the machine doesn't fall on
/// one tool or one size.
fn sample(program: &Path, cells: &[(Scenario, Tool)], runs: u16) -> Result<Vec<Vec<Sample>>> {
    let mut samples: Vec<Vec<Sample>> = vec![Vec::new(); cells.len()];
    for round in 1..=runs {
        eprintln!("  round {round} of {runs}");
        for (&(scenario, tool), taken) in cells.iter().zip(&mut samples) {
            if taken.iter().map(|sample| sample.time).sum::<Duration>() < ENOUGH {
                taken.push(step(program, "measure", scenario, tool)?.parse()?);
            }
        }
    }
    Ok(samples)
}

fn step(program: &Path, step: &str, scenario: Scenario, tool: Tool) -> Result<String> {
    stdout_of(Command::new(program).args([step, scenario.name, tool.name()]))
}

fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by_key(|sample| sample.time);
    samples[samples.len() / 2]
}
