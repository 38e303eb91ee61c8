//! Starting a test's process, and taking over its verdict.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::{io, thread};

use super::job::{Ending, Job};
use super::output;
use super::selection::{Selection, Start, cannot_start};
use super::variables::{self, unset};
use crate::broker::Broker;
use crate::broker::rehearsal::{Failure, Lessons, Stage, Trial};
use crate::cassette::Surroundings;
use crate::exchange::Error;
use crate::harness::environment::RERUN_VARIABLE;
use crate::harness::shared;
use crate::harness::test::{Test, Verdict};
use crate::host::clock;

/// How many of a failed rehearsal's last lines its report shows.
const LINES_SHOWN: usize = 30;

/// How a test is run again.
#[derive(Clone)]
struct Rerun {
    id: String,
    selection: Selection,
}

/// Rehearses one test.
struct Reruns {
    rerun: Rerun,
    /// To a thread that began before the test did. A process inherits the system call filter of the
    /// thread that starts it, and the test's own ends with the test.
    starter: mpsc::Sender<Box<dyn FnOnce() + Send>>,
}

/// Whether a replay needs what this process does not have.
pub(super) fn needs_process(surroundings: &Surroundings) -> bool {
    (surroundings.clock.is_some() && clock::IS_MOVABLE) || unset(surroundings).next().is_some()
}

/// Lets a run that may change its cassette rehearse the result.
pub(super) fn offer_rehearsal(test: &Test, broker: &Broker) -> Result<(), Error> {
    let may_change = broker.mode().records() || broker.is_under_review();
    if may_change && broker.settings().rehearse == Some(true) {
        broker.rehearse_on(Arc::new(Reruns::new(test)?));
    }
    Ok(())
}

pub(super) fn replay(test: &Test, surroundings: &Surroundings) -> Result<Verdict, Error> {
    let variables = Vec::from_iter(unset(surroundings).map(as_text));
    let print = &mut |text: &str| print!("{text}");
    Ok(
        match Rerun::of(test).run(&variables, &Job::Replay, output::is_captured(), print)? {
            Ending::Passed(_) => Verdict::Passed,
            Ending::Panicked(message) => Verdict::Panicked(Box::new(message)),
            Ending::Failed(Failure::Calls(report) | Failure::Test(report)) => {
                Verdict::Failed(report)
            }
        },
    )
}

impl Rerun {
    fn of(test: &Test) -> Self {
        Self {
            id: test.id(),
            selection: Selection::of(test),
        }
    }

    fn run(
        &self,
        variables: &[(&str, &str)],
        job: &Job,
        takes_errors: bool,
        print: &mut dyn FnMut(&str),
    ) -> Result<Ending, Error> {
        let prepare = |command: &mut Command| {
            command.envs(variables.iter().copied());
            command.env(RERUN_VARIABLE, &self.id).env_remove("RECORD");
        };
        let exit = self.selection.run(Start {
            prepare: &prepare,
            input: Some(job.to_bytes()?),
            takes_errors,
            print,
        })?;
        let status = exit.status;
        if let Some(output) = &exit.instead_of_the_test {
            return Err(self.selection.unreached(&exit, output, "rehearse"));
        }
        let early = || {
            Failure::Test(format!(
                "the test's process ended before the test did ({status})"
            ))
        };
        Ok(exit
            .result
            .and_then(Ending::read)
            .unwrap_or_else(|| Ending::Failed(early())))
    }

    fn rehearse(&self, trial: Trial) -> Result<Result<Lessons, Failure>, Error> {
        let surroundings = trial.cassette.surroundings.clone();
        let mut variables = vec![("RUST_BACKTRACE", "0")];
        variables.extend(unset(&surroundings).map(as_text));
        if trial.is_without_secrets {
            variables.extend(surroundings.variables.iter().map(as_text));
        }
        let job = Job::Rehearse(Box::new(trial), shared::unsaved());
        let mut printed = String::new();
        Ok(
            match self.run(&variables, &job, true, &mut |text| printed.push_str(text))? {
                Ending::Passed(lessons) => Ok(lessons),
                Ending::Failed(Failure::Test(report)) | Ending::Panicked(report) => {
                    let is_news = |line: &&str| !line.starts_with("note: run with `RUST_BACKTRACE");
                    let lines: Vec<_> = printed.trim().lines().filter(is_news).collect();
                    let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
                    Err(Failure::Test(format!("{last}\n{report}")))
                }
                Ending::Failed(failure) => Err(failure),
            },
        )
    }
}

impl Reruns {
    fn new(test: &Test) -> Result<Self, Error> {
        let (starter, starts) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let serve = move || starts.into_iter().for_each(|start| start());
        thread::Builder::new().spawn(serve).map_err(cannot_start)?;
        let rerun = Rerun::of(test);
        Ok(Self { rerun, starter })
    }
}

impl Stage for Reruns {
    fn moves_clock(&self) -> bool {
        clock::IS_MOVABLE
    }

    fn variables(&self, secrets: &[&[u8]], protocols: &[&str]) -> BTreeMap<String, String> {
        variables::find(secrets, protocols)
    }

    fn perform(&self, trial: &Trial) -> Result<Result<Lessons, Failure>, Error> {
        let (rerun, trial) = (self.rerun.clone(), trial.clone());
        let (sender, result) = mpsc::channel();
        let start = move || drop(sender.send(rerun.rehearse(trial)));
        // If the thread has gone, so has the sender, and nothing is received.
        let _ = self.starter.send(Box::new(start));
        result
            .recv()
            .map_err(|error| cannot_start(io::Error::other(error)))?
    }
}

fn as_text<'a>((name, value): (&'a String, &'a String)) -> (&'a str, &'a str) {
    (name, value)
}
