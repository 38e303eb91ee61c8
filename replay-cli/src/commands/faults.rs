//! `cargo cassette faults`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::Args;
use replay_runtime::__cli::InjectionPlan;

use crate::failure::{Failure, Result, Status};
use crate::signals;
use crate::sweep::{Selection, Suite, Sweep, describe, summary};

const EXAMPLES: &str = "\
Examples:
  cargo cassette faults
  cargo cassette faults -p shop --test api checkout
  cargo cassette faults --exact pays --only 2:lost --debugger 'rust-gdb --args'";

/// Many runs only wait, for a backoff or a timeout, and need no core of their own.
const WAITING_RUNS: usize = 6;
/// How many more may sit out a call that gets no answer. Each takes some megabytes.
const SILENT_RUNS: usize = 100;

/// Fail each recorded call in turn, and report how the code mishandles it
///
/// Each #[cassette] test is replayed once for each call and fault, offline, and no cassette is
/// written. The exit code is 1 for a panic in the package's own code, a hang, an endless retry or
/// an unsafe retry, unless the setting `accept_findings` names it. It is also 1 if a test fails
/// even with no fault, and so can't be swept.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Faults {
    #[command(flatten)]
    selection: Selection,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Make this many runs at once [default: the number of cores, plus 6]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop a run after this long [default: 10, plus 5 times the test's normal time]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Report a client that waits this long for an answer as having no timeout; 0 turns that off
    #[arg(long, value_name = "SECONDS", default_value = "32", value_parser = seconds_or_zero)]
    patience: Duration,
    /// Also fail the calls that are like another, and those to the application under test
    #[arg(long)]
    every_call: bool,
    /// Make one run of one test, and show its output
    #[arg(long, value_name = "CALL:FAULT")]
    only: Option<InjectionPlan>,
    /// Start that run with this command, and with no time limit
    #[arg(
        long,
        value_name = "COMMAND",
        requires = "only",
        conflicts_with = "json"
    )]
    debugger: Option<String>,
    /// Given by Cargo, which runs this command in the place of each test executable.
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    describe: Vec<PathBuf>,
}

impl Faults {
    pub(crate) fn run(self) -> Result<Status> {
        if let Some(executable) = self.describe.first() {
            return describe(executable.clone()).map(|()| Status::Success);
        }
        let suite = Suite::build(&self.selection)?;
        if let (Some(plan), Some(debugger)) = (&self.only, &self.debugger) {
            return suite.only_test()?.debug(plan, debugger);
        }
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let sweep = Sweep {
            suite: &suite,
            jobs: self.jobs.map_or(cores + WAITING_RUNS, NonZeroUsize::get),
            // Tests that can't overlap at all need `--jobs 1`.
            most_waiting: if self.jobs == NonZeroUsize::new(1) {
                0
            } else {
                SILENT_RUNS
            },
            timeout: self.timeout,
            patience: self.patience,
            fails_every_call: self.every_call,
        };
        let work = async {
            match &self.only {
                Some(plan) => sweep.one(plan).await,
                None => sweep.all().await,
            }
        };
        // Dropping the work kills the runs, which a terminal's signals don't reach.
        let results = signals::catching(async |mut signals| {
            tokio::select! {
                results = work => results,
                _ = signals.next() => Err(Failure::finding("interrupted")),
            }
        })?;
        if self.json {
            summary::print_json(&results)?;
        } else {
            summary::print(&results)?;
        }
        Ok(results.status())
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = seconds_or_zero(text).ok().filter(|own| !own.is_zero());
    duration.ok_or("expected a number of seconds above 0")
}

fn seconds_or_zero(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|own| Duration::try_from_secs_f32(own).ok());
    let is_sane = |own: &Duration| own.as_secs() <= u32::MAX.into();
    duration
        .filter(is_sane)
        .ok_or("expected a number of seconds")
}
