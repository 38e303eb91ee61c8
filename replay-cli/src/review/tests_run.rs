//! Running the user's tests under review.

use std::ffi::OsString;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};

use clap::Args;
use replay_runtime::__cli::{PLAN_VARIABLE, Proposals, REVIEW_VARIABLE};

use crate::failure::{Failure, Result};
use crate::program;
use crate::project::flags::{Features, options, switches};
use crate::project::workspace::{cargo, cargo_missing};

/// Which tests are run.
#[derive(Debug, Args)]
pub(crate) struct Tests {
    /// Review only the tests whose names hold one of these
    #[arg(value_name = "TESTNAME", conflicts_with = "command")]
    names: Vec<String>,
    /// Test this package
    #[arg(short, long, value_name = "NAME", conflicts_with = "command")]
    package: Vec<String>,
    /// Test all packages of the workspace
    #[arg(long, conflicts_with = "command")]
    workspace: bool,
    /// Run only this test target
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    test: Vec<String>,
    #[command(flatten)]
    features: Features,
    /// Run the tests with this command [default: cargo test]
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// How the tests have ended.
pub(crate) struct Ending {
    pub(crate) has_passed: bool,
    /// Both of their streams.
    pub(crate) output: String,
}

impl Tests {
    /// Whether the user has asked for only some tests.
    pub(crate) fn are_chosen(&self) -> bool {
        !(self.names.is_empty() && self.package.is_empty() && self.test.is_empty())
    }

    /// Shows Cargo's progress and errors, which [`Self::run`] would hide.
    pub(crate) fn build(&self) -> Result<()> {
        if self.command.is_empty() {
            let built = self.cargo_test().args(["--no-run", "--quiet"]).status();
            if !built.map_err(cargo_missing)?.success() {
                return Err(Failure::finding("the tests do not build"));
            }
        }
        Ok(())
    }

    /// Only those go live that `session` has an order for, whatever `RECORD` says.
    pub(crate) fn run(&self, session: &Proposals) -> Result<Ending> {
        let mut command = match &self.command[..] {
            [] => self.cargo_test(),
            words => program::command(words),
        };
        if self.command.is_empty() {
            command
                .args(["--no-fail-fast", "--quiet", "--"])
                .args(&self.names);
        }
        command
            .env("RECORD", "replay")
            .env_remove(PLAN_VARIABLE)
            .env(REVIEW_VARIABLE, &session.0);
        // A file with no name, since a test may print a secret, and may leave a process behind that
        // would keep a pipe open.
        let ran = tempfile::tempfile().and_then(|mut log| {
            command
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log.try_clone()?);
            let (exit, mut output) = (command.status()?, Vec::new());
            log.rewind()?;
            log.read_to_end(&mut output)?;
            Ok((exit, output))
        });
        let (exit, output) = ran.map_err(|error| {
            Failure::misuse(format!(
                "can't run {}: {error}",
                command.get_program().display()
            ))
        })?;
        Ok(Ending {
            has_passed: exit.success(),
            output: String::from_utf8_lossy(&output).into_owned(),
        })
    }

    fn cargo_test(&self) -> Command {
        let mut command = cargo();
        command.arg("test").args(self.features.flags());
        command.args(switches([("--workspace", self.workspace)]));
        command.args(options("--package", &self.package).chain(options("--test", &self.test)));
        command
    }
}
