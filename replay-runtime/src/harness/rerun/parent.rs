//! Starting a test's process, and taking over its verdict.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::mpsc;
use std::{env, io, thread};

use super::job::{Ending, Job};
use super::output;
use super::variables::{self, unset};
use crate::broker::rehearsal::{Failure, Lessons, Stage, Trial};
use crate::cassette::Surroundings;
use crate::exchange::{Error, ErrorKind};
use crate::harness::environment::RERUN_VARIABLE;
use crate::harness::shared;
use crate::harness::test::{Test, Verdict};
use crate::host::clock;

/// How many of a failed rehearsal's last lines its report shows.
const LINES_SHOWN: usize = 30;

/// How a test is run again.
#[derive(Clone)]
struct Rerun {
    path: &'static str,
    /// What selects it among the executable's tests.
    arguments: Vec<std::ffi::OsString>,
}

/// Rehearses one test.
pub(super) struct Reruns {
    rerun: Rerun,
    /// To a thread that began before the test did. A process inherits the system call filter of the
    /// thread that starts it, and the test's own ends with the test.
    starter: mpsc::Sender<Box<dyn FnOnce() + Send>>,
}

/// Whether a replay needs what this process does not have.
pub(super) fn needs_process(surroundings: &Surroundings) -> bool {
    (surroundings.clock.is_some() && clock::IS_MOVABLE) || unset(surroundings).next().is_some()
}

pub(super) fn replay(test: &Test, surroundings: &Surroundings) -> Result<Verdict, Error> {
    let rerun = Rerun::of(test);
    let mut command = rerun.command()?;
    command.envs(unset(surroundings));
    let print = &mut |text: &str| print!("{text}");
    Ok(
        match rerun.run(command, &Job::Replay, output::is_captured(), print)? {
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
        let mut arguments = Vec::from_iter(env::args_os().skip(1));
        if !test.is_doctest() {
            // The attribute may be on a function that a test calls. Its thread has the test's name.
            let thread = thread::current();
            let name = thread.name().filter(|name| *name != "main");
            let name = name.unwrap_or(test.name_in_crate());
            arguments = [name, "--exact", "--nocapture", "--include-ignored"]
                .map(Into::into)
                .into();
        }
        let path = test.path();
        Self { path, arguments }
    }

    fn command(&self) -> Result<Command, Error> {
        let mut command = Command::new(env::current_exe().map_err(cannot_start)?);
        command
            .args(&self.arguments)
            .env(RERUN_VARIABLE, self.path)
            .env_remove("RECORD");
        // A doctest with a harness of its own is given no `--nocapture`.
        command.env("RUST_TEST_NOCAPTURE", "1");
        Ok(command)
    }

    fn run(
        &self,
        command: Command,
        job: &Job,
        takes_errors: bool,
        print: &mut dyn FnMut(&str),
    ) -> Result<Ending, Error> {
        let exit = output::run(command, Some(job.to_bytes()?), takes_errors, print);
        let exit = exit.map_err(cannot_start)?;
        let status = exit.status;
        if let Some(output) = exit.instead_of_the_test {
            let report = format!(
                "the test executable was run again for {}, and did not get to it ({status}).\n  \
                 Put the attribute on a `#[test]` itself, or give it `rehearse = false`.\n{output}",
                self.path
            );
            return Err(Error::new(ErrorKind::Io, report));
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
        let mut command = self.command()?;
        command.env("RUST_BACKTRACE", "0");
        let surroundings = &trial.cassette.surroundings;
        command.envs(unset(surroundings));
        if trial.is_without_secrets {
            command.envs(&surroundings.variables);
        }
        let job = Job::Rehearse(Box::new(trial), shared::unsaved());
        let mut printed = String::new();
        Ok(
            match self.run(command, &job, true, &mut |text| printed.push_str(text))? {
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
    pub(super) fn new(test: &Test) -> Result<Self, Error> {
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

fn cannot_start(error: io::Error) -> Error {
    let report = format!("can't run the test executable again: {error}");
    Error::new(ErrorKind::Io, report)
}
