//! `cargo cassette exec`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use clap::Args;
use replay_runtime::__cli::{finish_without_saving, intercepts, run_program};
use replay_runtime::Mode;
use replay_runtime::http::Listen;

use crate::failure::{Failure, Result, Status};
use crate::output::terminal;
use crate::{session, signals};

const EXAMPLES: &str = "\
Examples:
  RECORD=1 cargo cassette exec api.json -- curl https://api.example.com/users
  cargo cassette exec api.json --strict -- python3 sync.py
  cargo cassette exec api.json --intercept -- node sync.js";

/// Run a program behind the proxy, HTTPS included
///
/// The cassette is saved only if the program succeeds. The exit code is the program's, or 1 if it
/// succeeded although a call missed or was refused. A program that ignores the proxy variables
/// needs --intercept.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Exec {
    /// The cassette
    file: PathBuf,
    /// Fail if the program leaves a recorded call unused
    #[arg(long)]
    strict: bool,
    /// Catch every connection, and block what can't be recorded (in full on Linux only)
    #[arg(long)]
    intercept: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub(crate) fn run(self) -> Result<Status> {
        // The program's arguments may hold a secret, so no report repeats them.
        let flag = if self.intercept { " --intercept" } else { "" };
        let rerun = format!(
            "cargo cassette exec {}{flag} -- COMMAND",
            session::quoted(&self.file)
        );
        let mut builder = session::builder(&self.file, "exec")?.rerun(rerun);
        if !self.strict {
            builder = builder.allow_unused(true);
        }
        if self.intercept {
            builder = builder.intercept(true);
        }
        let broker = builder.build()?;

        let mut command = Command::new(executable(&self.command[0]));
        command.args(&self.command[1..]);
        let exit = if intercepts(&broker) {
            run_program(&broker, command, run_to_its_end)??
        } else {
            command.envs(Listen::new().with_broker(broker.clone()).proxy()?.env());
            run_to_its_end(command)?
        };
        if exit.success() {
            return session::finish(&broker);
        }
        if let Err(fault) = finish_without_saving(&broker) {
            terminal::error(fault);
        }
        if matches!(broker.mode(), Mode::Record | Mode::Auto) {
            terminal::warning(format!(
                "{} was not written, since the program failed",
                self.file.display()
            ));
        }
        Ok(Status::Child(exit_code(exit)))
    }
}

fn run_to_its_end(command: Command) -> Result<ExitStatus> {
    let program = command.get_program().display().to_string();
    let failure = |error| Failure::misuse(format!("can't run {program}: {error}"));
    signals::catching(async |mut signals| {
        let mut command = tokio::process::Command::from(command);
        let mut child = command.spawn().map_err(failure)?;
        loop {
            tokio::select! {
                exit = child.wait() => return exit.map_err(failure),
                stop = signals.next() => signals::forward(stop, &child),
            }
        }
    })
}

/// On Windows, `Command` looks only for an `.exe`, and programs such as npm are `.cmd` files.
fn executable(program: &OsStr) -> PathBuf {
    #[cfg(windows)]
    if let Ok(found) = which::which(program) {
        return found;
    }
    program.into()
}

/// As a shell gives it.
fn exit_code(exit: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&exit) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    exit.code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}
