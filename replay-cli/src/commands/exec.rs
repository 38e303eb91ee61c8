//! `cargo cassette exec`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use clap::Args;
use replay_runtime::__cli::{
    Variables, finish_without_saving, intercepting_by_default, intercepts, missing_variables,
    rehearse_program, reviewed, run_program,
};
use replay_runtime::http::Listen;
use replay_runtime::{Broker, BrokerBuilder, Mode};

use crate::failure::{Failure, Result, Status};
use crate::output::terminal;
use crate::project::files;
use crate::{program, session, signals};

const EXAMPLES: &str = "\
Examples:
  RECORD=1 cargo cassette exec api.json -- curl https://api.example.com/users
  cargo cassette exec api.json -- python3 sync.py
  cargo cassette exec api.json --rehearse -- node sync.js";

/// Record or replay a program's calls, HTTPS included
///
/// The cassette is saved only if the program succeeds. The exit code is the program's, or 1 if it
/// succeeded although a call missed, was refused or was left out. Every connection is caught, and
/// what can't be recorded is blocked (in full on Linux only).
#[derive(Clone, Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Exec {
    /// The cassette
    file: PathBuf,
    /// Let the program leave recorded calls out, and make the others in any order
    #[arg(long)]
    allow_unused: bool,
    /// Under RECORD=auto, remove the recorded calls that the program leaves out
    #[arg(long, conflicts_with = "allow_unused")]
    strict: bool,
    /// Catch every connection, even if cassette.toml has `intercept = false`
    #[arg(long)]
    intercept: bool,
    /// Only set the proxy variables. A program that ignores them goes live
    #[arg(long, conflicts_with = "intercept")]
    no_intercept: bool,
    /// Before a recording is saved, run the program again offline, and learn what it makes up
    #[arg(long)]
    rehearse: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub(crate) fn run(self) -> Result<Status> {
        let broker = self.builder()?.build()?;
        if self.rehearse {
            let (first, second) = (self.clone(), self.clone());
            let builder = move || first.builder().map_err(|failure| failure.to_string());
            rehearse_program(&broker, builder, move |broker, variables| {
                second.rehearse(broker, variables)
            });
        }
        let exit = run_behind(&broker, self.command(missing_variables(&broker)))?;
        if exit.success() {
            return session::finish(&broker).inspect_err(|_| session::tell_of_pending(&broker));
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
        session::tell_of_pending(&broker);
        Ok(Status::Child(program::exit_code(exit)))
    }

    fn builder(&self) -> Result<BrokerBuilder> {
        // The program's arguments may hold a secret, so no report repeats them.
        let flags = [
            (self.allow_unused, " --allow-unused"),
            (self.intercept, " --intercept"),
            (self.no_intercept, " --no-intercept"),
            (self.rehearse, " --rehearse"),
        ];
        let flags: String = flags.iter().filter(|own| own.0).map(|own| own.1).collect();
        let rerun = format!(
            "cargo cassette exec {}{flags} -- COMMAND",
            session::quoted(&self.file)
        );
        let settings = intercepting_by_default(files::settings_for(&self.file)?);
        let mut builder = session::builder(&self.file, "exec", settings)?.rerun(rerun);
        // Several programs may add to one cassette, and none should remove another's calls unasked.
        if self.allow_unused || (Mode::from_env()? == Mode::Auto && !self.strict) {
            builder = builder.allow_unused(true);
        }
        if self.intercept || self.no_intercept {
            builder = builder.intercept(self.intercept);
        }
        Ok(reviewed(builder, Path::new("."), &self.file))
    }

    fn command(&self, variables: Variables) -> Command {
        let mut command = program::command(&self.command);
        command.envs(variables);
        command
    }

    /// Runs the program again. Its output has been shown once, so only its errors are.
    fn rehearse(&self, broker: &Broker, variables: Variables) -> std::result::Result<(), String> {
        let mut command = self.command(variables);
        command
            .env_remove("RECORD")
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        let exit = run_behind(broker, command).map_err(|failure| failure.to_string())?;
        exit.success()
            .then_some(())
            .ok_or_else(|| format!("the program ended with {exit}"))
    }
}

/// Runs a program whose calls go to `broker`.
fn run_behind(broker: &Broker, mut command: Command) -> Result<ExitStatus> {
    if intercepts(broker) {
        return run_program(broker, command, run_to_its_end)?;
    }
    command.envs(Listen::new().with_broker(broker.clone()).proxy()?.env());
    run_to_its_end(command)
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
